//! What people type for other rollers, and how to say it here. The first row that works is used.

/// One habit, and the help for it.
pub(super) struct Habit {
    /// The codes of the diagnostics that it can cause.
    pub codes: &'static [&'static str],
    /// A pattern that ignores case, and may name [`PARTS`]. It must overlap the fault.
    /// Its group `it` is what an offer replaces, or else all of it is.
    pub typed: &'static str,
    /// Why it does not work. This must make sense without the offers.
    pub why: &'static str,
    /// Each thing that may have been meant, and its spelling.
    pub offers: &'static [(&'static str, &'static str)],
}

/// Loose shapes of the language's parts, each in terms of later ones. They only find a habit: it is
/// the compiler that decides whether a rewrite is offered.
pub(super) const PARTS: [(&str, &str); 8] = [
    ("<POOL>", r"(?:<DICE>[\w!<>=]*)"),
    ("<DICE>", r"(?:(?:\b\d+|\b|<PARENS>)d(?:\d+|%|f|<PARENS>))"),
    ("<TERM>", r"(?:<NAME>?<PARENS>|(?:<LETTER>|[\d.%!])+)"),
    ("<POINT>", r"(?:[<>=]{1,2}(?:-?\d+|<PARENS>))"),
    ("<PARENS>", r"(?:\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))"),
    ("<NUMBER>", r"(?:\b\d+(?:\.\d+)?)"),
    ("<NAME>", r"(?:<LETTER>(?:<LETTER>|[\d.])*)"),
    ("<LETTER>", r"[a-z_\x{aa}-\x{10ffff}]"),
];

const SYNTAX: &[&str] = &["syntax"];
const OR_A_CALL: &[&str] = &["syntax", "unknown-function"];
const OR_A_NAME: &[&str] = &["syntax", "missing-input", "undeclared-name"];
const LABEL: &[&str] = &["syntax", "missing-input", "label-as-number"];
const COMMA: &[&str] = &["syntax", "wrong-arguments", "decimal-comma"];
const WRITE: &str = "write";

macro_rules! habits {
    ($($codes:expr, $typed:literal, $why:literal $(, $lead:expr => $spelling:literal)*;)*) => {
        &[$(Habit { codes: $codes, typed: $typed, why: $why, offers: &[$(($lead, $spelling)),*] }),*]
    };
}

pub(super) const HABITS: &[Habit] = habits! {
    // Chat commands and character sheets.
    OR_A_CALL, r"(?:^|=)\s*(?<it>(?:[/!.?~][a-z]{1,12}\s+|[/!.?~$]?(?:roll|r)\s*|!)(?<a>(?:<DICE>|[(\[{@]).*))",
        "a chat command is no part of a formula", WRITE => "${a}";
    SYNTAX, r"^\s*[/!.](?:roll|r)\s+(?<a>.+)",
        "a chat command is no part of a formula", WRITE => "${a}";
    SYNTAX, r"\[\[\s*(?<a>(?:[^\[\]]|\[[^\[\]]*\])+?)\s*\]\]",
        "a roll within a roll takes parentheses", WRITE => "(${a})";
    SYNTAX, r"(?:[@$]\{|\?\{)(?:selected\||target\|)?(?<name>[^{}|]+)(?:\|[^{}]*)?\}(?<b>d\d+)",
        "an input is its bare name, `${name}`", WRITE => "(${name})${b}";
    SYNTAX, r"(?<a>\b\d*d)(?:@|[@?$]\{)(?<name><NAME>)(?:\|[^{}]*)?\}?",
        "an input is its bare name, `${name}`", WRITE => "${a}(${name})";
    SYNTAX, r"(?:[@$]\{|\?\{)(?:selected\||target\|)?(?<name>[^{}|]+)(?:\|[^{}]*)?\}",
        "an input is its bare name, `${name}`", WRITE => "${name}";
    SYNTAX, r"(?:^|[\s(,{+*/<>=-])(?<it>@(?<name><NAME>))",
        "an input is its bare name, `${name}`", WRITE => "${name}";

    // Square brackets around what is no label.
    LABEL, r"(?<a>\b\d*d|<PARENS>d)\[\s*(?<range>-?\d+\s*(?:-|\.\.+|:)\s*-?\d+)\s*\]",
        "square brackets make a label, and faces are listed as in `d{1,3,5}`",
        WRITE => "${a}{${range}}";
    LABEL, r"(?<a>\b\d*d|<PARENS>d)\[(?<b>[\d\s.+-]+(?:,[\d\s.+-]+)+)\]",
        "square brackets make a label", "to list faces, write" => "${a}{${b}}";
    LABEL, r"(?<a>\b\d*d)\[(?<texts>[^\[\],]+(?:,[^\[\],]+)+)\]",
        "square brackets make a label", "to list faces, write" => "${a}{${texts}}";
    LABEL, r"(?<a>\b\d*d|<PARENS>d|<POOL>)\[\s*(?<b>[<>=]*)\s*(?<c>[\d,]+)\s*\]",
        "square brackets make a label", WRITE => "${a}${b}${c}";
    LABEL, r"(?<a>\b\d*d|<PARENS>d)\[(?<b>[^\[\]]+)\]",
        "square brackets make a label", "for the sides, write" => "${a}(${b})",
        "to label twenty-sided dice, write" => "${a}20[${b}]";
    SYNTAX, r"(?<a><POOL>)\s*(?<b>\[[^\[\]]*\])(?<c>[a-z!][\w!<>=]*)",
        "a label comes after the modifiers", WRITE => "${a}${c}${b}";
    LABEL, r"\[\s*(?<a>[^\[\]]+?)\s*\](?<b>d[\d%f]+)",
        "square brackets make a label", "for the count, write" => "(${a})${b}";
    LABEL, r"\[\s*(?<a>(?:[\d(+-]|<DICE>|<NAME>\s*[(+*/-])[^\[\]]*)\]",
        "square brackets make a label", "for a value, write" => "(${a})";
    LABEL, r"\[\s*(?<name><NAME>(?: <NAME>)*)\s*\]",
        "square brackets make a label, which follows what it names",
        "for an input, write" => "${name}";

    // Numbers.
    COMMA, r"(?<a><DICE>[\w!<>=]*?(?<b>ro|r|c[sf])=?\d+),(?<c>\d+(?:,\d+)*[\w!<>=]*)",
        "a modifier takes one face", "for several faces, write" => "${a}${b}${c}";
    COMMA, r"(?<a><DICE>\w*![!po]*)(?<b>\d+)(?:,\d+)+",
        "a modifier takes one face", "for that face and higher ones, write" => "${a}>=${b}";
    COMMA, r"(?<a>(?:\b\d*d|\b)[1-9]\d{0,2}),(?<b>\d{3})(?:,(?<c>\d{3}))?(?:,(?<d>\d{3}))?(?<e>d\d+|\b)",
        "a comma separates values", "for one number, write" => "${a}${b}${c}${d}${e}",
        "for a decimal, write" => "${a}.${b}${c}${d}${e}";
    COMMA, r"\b(?<a>\d+),(?<b>\d+)\b",
        "a comma separates values", "for a decimal, write" => "${a}.${b}",
        "for two values, write" => "${a}, ${b}";
    SYNTAX, r"\b(?<a>\d{1,3})[_ '](?<b>\d{3})\b",
        "a number has no separators", WRITE => "${a}${b}";
    SYNTAX, r"\b\d*d100%",
        "percentile dice need no sign", WRITE => "1d100";
    &["syntax", "percent-as-remainder"], r"(?<percent><NUMBER>)\s*%\s*of\b(?<a>\s*<TERM>)",
        "`%` takes a remainder, so multiply by ${percent} instead", WRITE => "${percent} *${a}";
    &["syntax", "percent-as-remainder"], r"(?<it>[+-]\s*(?<percent><NUMBER>)\s*%)\s*(?:[+*/),-]|$)",
        "`%` takes a remainder: for a share of something, multiply it by ${percent}";
    &["syntax", "percent-as-remainder"], r"(?<it>(?<percent><NUMBER>)\s*%)\s*(?:[+*/),;<>-]|$)",
        "`%` takes a remainder", "for a percentage, write" => "${percent}";
    SYNTAX, r"(?<a><NUMBER>)e\+?(?<b>-?\d+)",
        "numbers have no exponents", WRITE => "${a} * 10^${b}";

    // Advantage, and other words for keeping.
    OR_A_NAME, r"\b1?d(?<a>\d+)(?<b>(?:\s*[+-]\s*<TERM>)*?)\s*(?:with\s+)?adv(?:antage)?\b",
        "advantage keeps the higher of two dice", WRITE => "2d${a}kh1${b}";
    OR_A_NAME, r"\b1?d(?<a>\d+)(?<b>(?:\s*[+-]\s*<TERM>)*?)\s*(?:with\s+)?dis(?:adv(?:antage)?)?\b",
        "disadvantage keeps the lower of two dice", WRITE => "2d${a}kl1${b}";
    OR_A_CALL, r"\badv(?:antage)?(?:\s+1?d(?<a>\d+)|\(1?d(?<b>\d+)(?<c>[^()]*)\))",
        "advantage keeps the higher of two dice", WRITE => "2d${a}${b}kh1${c}";
    OR_A_CALL, r"\bdis(?:adv(?:antage)?)?(?:\s+1?d(?<a>\d+)|\(1?d(?<b>\d+)(?<c>[^()]*)\))",
        "disadvantage keeps the lower of two dice", WRITE => "2d${a}${b}kl1${c}";
    SYNTAX, r"\b(?:adv(?:antage)?|dis(?:adv(?:antage)?)?)\b",
        "advantage is written `2d20kh1`, and disadvantage `2d20kl1`";
    OR_A_NAME, r"(?<a><POOL>)\s*-\s*(?<b>\d*)(?<lower>[lh])(?:ow(?:est)?|igh(?:est)?)?(?<d>\d*)\b",
        "a modifier drops dice", WRITE => "${a}d${lower}${b}${d}";
    SYNTAX, r"(?<a><POOL>)\s+(?<b>[kd])(?:eep|rop)\s+(?:the\s+)?(?:(?<c>[lh])(?:ow|igh)(?:est)?\b)?\s*(?<d>\d*)",
        "a modifier keeps or drops dice", WRITE => "${a}${b}${c}${d}";

    // Other letters for dice and modifiers.
    SYNTAX, r"\b(?<a>\d+)k(?<b>\d+)\b",
        "dice need a `d`", "to roll and keep, write" => "${a}d10!!k${b}",
        "for dice of so many sides, write" => "${a}d${b}";
    SYNTAX, r"\b(?<a>\d+)(?:[a-ce-wyz]|[\x{aa}-\x{10ffff}]{1,2})(?<b>\d+|%)",
        "dice need a `d`", WRITE => "${a}d${b}";
    &["missing-input"], r"(?:^|[\s(,{+*/=-])(?<it>[wtkкКдД](?<a>\d+))",
        "dice need a `d`", WRITE => "d${a}";
    OR_A_NAME, r"(?<a><DICE>)xo(?<b><POINT>|\d*)",
        "`xo` is not a modifier", "to explode once, write" => "${a}!o${b}";
    OR_A_NAME, r"(?<a><DICE>)x(?<b>\d+)\b",
        "`x` is neither an operator nor a modifier", "to multiply, write" => "${a}*${b}",
        "to explode, write" => "${a}!${b}";
    SYNTAX, r"(?:^|[,=])\s*(?<it>(?<a><POOL>)\s*x\s*(?<b>\d+))\s*$",
        "`x` is not an operator", "to multiply, write" => "${a}*${b}",
        "for separate results, write" => "${b}#${a}";
    OR_A_NAME, r"(?<a><DICE>[\w!]*?)(?:x|ie|e)(?<b><POINT>|\d+|\b|k\w*)",
        "dice explode with `!`", WRITE => "${a}!${b}";
    OR_A_NAME, r"(?<a><DICE>)[st](?<b>\d+)",
        "successes are counted with a compare point", WRITE => "${a}>=${b}";
    OR_A_NAME, r"(?<a><DICE>[\w!]*?)[st](?<b>\d+)",
        "successes are counted with a compare point", WRITE => "{${a}}>=${b}";
    OR_A_NAME, r"(?<a><DICE>[\w!]*?)mi(?<b>\d+)", "`min` raises dice", WRITE => "${a}min${b}";
    OR_A_NAME, r"(?<a><DICE>[\w!]*?)ma(?<b>\d+)", "`max` lowers dice", WRITE => "${a}max${b}";
    OR_A_NAME, r"(?<a><DICE>[\w!]*?)p(?<b>[lh]\d+)", "`d` drops dice", WRITE => "${a}d${b}";
    OR_A_NAME, r"(?<a><DICE>)[bh](?<b>\d*)\b", "`kh` keeps the highest", WRITE => "${a}kh${b}";
    OR_A_NAME, r"(?<a><DICE>)[wl](?<b>\d*)\b", "`kl` keeps the lowest", WRITE => "${a}kl${b}";
    &["no-sides"], r"\b[01]?d0\s*\+\s*(?<a><TERM>)",
        "a number needs no empty dice beside it", WRITE => "${a}";
    &["no-sides"], r"(?<a><TERM>)\s*\+\s*[01]?d0\b",
        "a number needs no empty dice beside it", WRITE => "${a}";
    &["no-sides"], r"\b0d0\b", "a die needs sides", "for nothing, write" => "0";

    // Parts of notation that stand apart.
    SYNTAX, r"\b(?<a>\d+)(?:\s+d\s*|d\s+)(?<b>\d+|%|f\b)",
        "notation has no spaces in it", WRITE => "${a}d${b}";
    SYNTAX, r"(?<a><DICE>)\s*(?<b>k[hl]?|d[lh])\s+(?<c>\d+)\b",
        "notation has no spaces in it", WRITE => "${a}${b}${c}";
    SYNTAX, r"(?<a><POOL>)\s+(?<b>(?:![!po]*|k[hlm]?|d[lh]|r[ro]?|uo?|ei|min|max|c[sf]|s[ad]?)(?:<POINT>|\d[\w!<>=]*)|![!po]*|k[hl]?\b|d[lh]\b|d[1-3]\b)",
        "a modifier must touch its dice", WRITE => "${a}${b}";
    SYNTAX, r"(?<a><NAME><PARENS>|<NAME>\[\d+\])\s*(?<b>d(?:\d+|%|f\b|<PARENS>))",
        "a count that is not a plain number needs parentheses", WRITE => "(${a})${b}";
    SYNTAX, r"(?<a>\b\d+d)(?<b><NAME><PARENS>|[a-z]{3}<NAME>?)",
        "sides that are not a plain number need parentheses", WRITE => "${a}(${b})";
    SYNTAX, r"(?:^|[\s(,{+*/=-])(?<it>(?<a><NAME>)\s+(?<b>d(?:\d+|%|<PARENS>)))",
        "a name as the count needs parentheses", WRITE => "(${a})${b}";

    // Repeats and products.
    SYNTAX, r"(?:^|[,=])\s*(?<it>(?<a>\d+)(?:\s*[x@]\s*|\s+)(?<b>\d*d[\d%f][\w!<>=]*|<PARENS>))",
        "`#` repeats a roll", "for separate results, write" => "${a}#${b}",
        "to multiply, write" => "${a}*${b}";
    OR_A_CALL, r"^\s*(?:x|rep(?:eat)?\s*)(?<a>\d+)\s+(?<b><POOL>)|\brepeat\((?<c>[^,]+),\s*(?<d>\d+)\)",
        "`#` repeats a roll", WRITE => "${a}${d}#${b}${c}";
    SYNTAX, r"\b(?<a>\d+)\s*\((?<b>[^()]*<DICE>[^()]*)\)",
        "a number before a bracket needs an operator",
        "to add up that many rolls, write" => "(${a} #+ ${b})",
        "to multiply one roll, write" => "${a} * (${b})";
    SYNTAX, r"(?<a><TERM>)(?:\s+x\s*|x\s+)(?<b><TERM>)|(?<c><PARENS>|<NUMBER>)x(?<d><TERM>)",
        "`x` is not an operator", "to multiply, write" => "${a}${c} * ${b}${d}";

    // Comparisons and logic.
    SYNTAX, r"(?<a><TERM>\s*)=(?<b>[<>])(?<c>\s*<TERM>)",
        "the operator is written `${b}=`", WRITE => "${a}${b}=${c}";
    SYNTAX, r"(?<a><TERM>)\s+(?:vs\.?|versus|against|dc)\s*(?:dc|ac)?\s*(?<b>\d+)",
        "a check is a comparison", WRITE => "${a} >= ${b}";
    SYNTAX, r"(?<a><TERM>)\s+(?:and|&)\s+(?<b><TERM>)", "\"and\" is `&&`", WRITE => "${a} && ${b}";
    SYNTAX, r"(?<a><TERM>)\s+(?:or|\|)\s+(?<b><TERM>)", "\"or\" is `||`", WRITE => "${a} || ${b}";
    SYNTAX, r"(?<a><TERM>)\s*\?\s*(?<b>[^?:]+?)\s*:\s*(?<c>.+)",
        "a conditional is `condition -> then ; else`", WRITE => "${a} -> ${b} ; ${c}";
    SYNTAX, r"(?<a><TERM>)\s*(?:===|=)\s*(?<b><TERM>)",
        "two values are compared with `==`", WRITE => "${a} == ${b}";

    SYNTAX, r"\b(?:sum|max|min|pool)\(\s*<NAME>\s+in\b[^:]*$",
        "a loop has a colon before its value, as in `sum(v in 3d6: v * v)`";
    &["unknown-function"], r"\bsum\((?<a><POOL>)\)",
        "dice are already their sum", WRITE => "(${a})";

    // Words after a roll. Any stray word looks like these, so they come last.
    SYNTAX, r"(?<it>(?<a><TERM>) +(?<b><LETTER>+(?: +<LETTER>+)*))\s*(?:[+,)-]|$)",
        "a name needs an operator before it", "for a label, write" => "${a} [${b}]";

    // What is legal here, but means something else elsewhere.
    &["mark-as-count"], r"(?<a><DICE>)cs(?<b><POINT>)cf(?<point><POINT>|\d+)",
        "compare points alone count, and braces around the dice keep their sum",
        "to count, write" => "${a}${b}f${point}";
    &["mark-as-count"], r"(?<a><DICE>)c[sf](?<point><POINT>|\d+)",
        "a compare point alone counts, and braces around the dice keep their sum",
        "to count, write" => "${a}${point}";
    &["mark-as-count"], r"(?<a><DICE>[\w!<>=]*?)c[sf](?<point><POINT>|\d+)",
        "a compare point alone counts, and braces around the dice keep their sum",
        "to count, write" => "{${a}}${point}";
};
