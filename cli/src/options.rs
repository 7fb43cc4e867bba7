//! Options that several commands share, and how their values are spelt.

use std::ffi::OsString;
use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, CommandFactory};
use rollvm::{Error, Limits};
use rollvm_compiler::host::{Failure, Job, Line, Session, Sweep};
use rollvm_compiler::{Compiler, Dialect, Encoding, plain};

use crate::io::disk;

/// Hides a formula's leading `-` from the option parser. No real argument can hold a NUL.
const SHIELD: char = '\0';

/// Shields each argument such as `-1d6`, which starts like an option but has no letter to name one.
pub fn shield_formulas<C: CommandFactory>(mut args: Vec<OsString>) -> Vec<OsString> {
    let cli = C::command();
    let command = args.get(1).and_then(|name| cli.find_subcommand(name));
    let Some(mut command) =
        command.filter(|c| c.get_positionals().any(|arg| arg.get_id() == "formula")).cloned()
    else {
        return args;
    };
    // Until it is built, its flags are listed among the options that take values.
    command.build();
    let takes_value = |typed: &str| {
        command.get_opts().any(|option| {
            option.get_long().is_some_and(|long| typed.strip_prefix("--") == Some(long))
                || option.get_short().is_some_and(|short| typed == format!("-{short}"))
        })
    };
    let mut is_value = false;
    for arg in args.iter_mut().skip(2).take_while(|arg| *arg != "--") {
        let typed = arg.to_string_lossy().into_owned();
        let after_dashes = typed.trim_start_matches('-');
        let is_option = after_dashes.starts_with(|c: char| c.is_ascii_alphabetic());
        if typed.starts_with('-') && !is_option && !is_value {
            *arg = format!("{SHIELD}{typed}").into();
        }
        is_value = !is_value && takes_value(&typed);
    }
    args
}

/// The formula that some arguments spell.
pub fn joined(words: &[String]) -> String {
    words.join(" ").replace(SHIELD, "")
}

#[derive(Args)]
pub struct Formula {
    /// The formula, which may span several arguments. With an .rbc file, the name of an entry
    #[arg(id = "formula", value_name = "FORMULA", required = true)]
    pub words: Vec<String>,
    /// Go through each whole value of an input, both ends included
    #[arg(long, value_name = "NAME=LO..HI", value_parser = sweep)]
    pub sweep: Option<Sweep>,
    #[command(flatten)]
    pub setup: Setup,
}

/// What formulas are compiled and rolled against.
#[derive(Args, Clone, Default)]
pub struct Setup {
    /// Load formulas (.roll, .json, .rbc) or tables (.md, .csv, .tsv, .json); with NAME=, as the collection @NAME
    #[arg(short, long = "file", value_name = "[NAME=]FILE", value_hint = clap::ValueHint::FilePath)]
    pub files: Vec<String>,
    /// Give an input a value
    #[arg(long = "set", value_name = "NAME=NUMBER", value_parser = setting)]
    pub sets: Vec<(String, f64)>,
    /// Define a macro, or the notation that a dialect's reference holds, as in scale.monk.die=d8
    #[arg(long = "define", value_name = "NAME=TEXT")]
    pub definitions: Vec<String>,
    #[command(flatten)]
    pub language: Language,
}

impl Setup {
    pub fn session(&self, sweep: Option<&Sweep>) -> Result<Session, Failure> {
        let (mut compiler, limits) = (self.language.compiler(), self.language.limits.get());
        sweep.inspect(|sweep| compiler.declare_input(sweep.name()));
        let mut session = Session::new(compiler);
        self.sets.iter().for_each(|(name, value)| session.set(name, *value));
        for argument in &self.files {
            // `Defender=goblin.roll` is a collection and a path, unless a file has that very name.
            let is_name = |name: &str| !name.is_empty() && !name.contains(['/', '\\']);
            let split = argument.split_once('=').filter(|(name, _)| is_name(name));
            let (collection, path) = split.filter(|_| !Path::new(argument).exists()).unzip();
            let file = disk::open(path.unwrap_or(argument), &limits)?;
            session.load(&file, collection, disk::resolver(limits))?;
        }
        for typed in &self.definitions {
            session.define(typed)?.ok_or_else(|| {
                Error::new("syntax", "--define needs a definition")
                    .with_help("write NAME=TEXT, as in hit=1d20+5, with backticks around a name that has signs or looks like dice")
            })?;
        }
        Ok(session)
    }

    /// The job of a command that takes one formula.
    pub fn job(&self, words: &[String], sweep: Option<&Sweep>) -> Result<Job, Failure> {
        self.session(sweep)?.with_unused_warnings().prepare(&joined(words), sweep)
    }
}

#[derive(Args, Clone, Default)]
pub struct Language {
    /// How to read formulas
    #[arg(long, default_value = Dialect::default().name(), value_parser = dialect())]
    dialect: Dialect,
    /// Read what is not UTF-8 as cp949, windows-1252, utf-16le or the like [default: a guess]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<Encoding>,
    #[command(flatten)]
    pub limits: LimitFlags,
}

impl Language {
    pub fn compiler(&self) -> Compiler {
        let compiler = Compiler::new().with_dialect(self.dialect).with_limits(self.limits.get());
        self.encoding.into_iter().fold(compiler, Compiler::with_encoding)
    }

    /// The formulas on standard input.
    pub fn typed_lines(&self) -> Result<impl Iterator<Item = Result<Line, Error>> + use<>, Error> {
        disk::typed_lines(self.limits.get().formula_bytes, self.encoding)
    }
}

#[derive(Args)]
pub struct Root {
    /// The folder that a script's imports start from and stay inside [default: the script's own]
    #[arg(long, value_name = "FOLDER", value_hint = clap::ValueHint::DirPath)]
    pub root: Option<String>,
}

fn dialect() -> impl TypedValueParser<Value = Dialect> {
    PossibleValuesParser::new(Dialect::ALL.iter().map(|it| it.name())).try_map(|name| name.parse())
}

macro_rules! limit_flags {
    ($($flag:literal $field:ident $help:literal;)*) => {
        #[derive(Args, Clone, Default)]
        pub struct LimitFlags {$(
            #[arg(id = $flag, long = $flag, help = $help, value_name = "N", value_parser = count)]
            #[arg(help_heading = "Limits", hide_short_help = true)]
            $field: Option<u64>,
        )*}

        impl LimitFlags {
            pub fn get(&self) -> Limits {
                let mut limits = Limits::default();
                $(if let Some(most) = self.$field {
                    limits.$field = at_most(most);
                })*
                limits
            }
        }
    };
}

limit_flags! {
    "max-formula-bytes" formula_bytes "Bytes in one formula [default: 262144]";
    "max-file-bytes" file_bytes "Bytes in one source file [default: 4194304]";
    "max-nesting" nesting "Brackets or blocks inside one another, up to the default [default: 256]";
    "max-call-depth" call_depth "Macros or functions in progress at once [default: 1024]";
    "max-dice" dice "Dice in one roll [default: 1M]";
    "max-sides" sides "Sides of one die [default: 4294967295]";
    "max-steps" steps "Instructions in one roll, frame or event [default: 10M]";
    "max-memory-bytes" memory_bytes "Values held by a script or rule set, or all joined texts [default: 67108864]";
    "max-text-bytes" text_bytes "One joined text [default: 65536]";
    "max-odds-steps" odds_steps "Work for exact odds [default: 3G]";
    "max-outcomes" outcomes "Distinct outcomes in a histogram before it is binned [default: 1M]";
}

/// A limit beyond what its type can hold is no limit at all.
fn at_most<T: TryFrom<u64> + TryFrom<u32> + Default>(most: u64) -> T {
    T::try_from(most).ok().or_else(|| T::try_from(u32::MAX).ok()).unwrap_or_default()
}

#[derive(Args, Clone, Copy, Default)]
pub struct Seed {
    /// Make the dice repeatable [default: chosen at random]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

impl Seed {
    pub fn get(self) -> Result<u64, Error> {
        self.seed.map_or_else(getrandom::u64, Ok).map_err(|cause| {
            Error::new("no-randomness", format!("the system gave no random seed: {cause}"))
                .with_help("pass --seed")
        })
    }
}

pub fn sweep(typed: &str) -> Result<Sweep, String> {
    let typed = plain(typed);
    let shape = || "write NAME=LO..HI with whole numbers, as in ac=10..25".to_owned();
    let (name, range) = typed.split_once('=').ok_or_else(shape)?;
    let (low, high) = range.split_once("..").ok_or_else(shape)?;
    let [low, high] = [low, high].map(|end| end.trim().parse::<i64>().map_err(|_| shape()));
    Sweep::new(name.trim(), low?..=high?).ok_or("the low end comes first".to_owned())
}

pub fn setting(typed: &str) -> Result<(String, f64), String> {
    let typed = plain(typed);
    let shape = || {
        "write NAME=NUMBER, as in bonus=5; dice belong in the formula, or in --define".to_owned()
    };
    let (name, number) = typed.rsplit_once('=').ok_or_else(shape)?;
    let number = match number.trim() {
        "true" => 1.0,
        "false" => 0.0,
        number => number.parse().map_err(|_| shape())?,
    };
    Ok((name.trim().to_owned(), number))
}

/// A count as people write large ones: `1000`, `1_000`, `1e9`, `10M` or `2.5k`.
pub fn count(typed: &str) -> Result<u64, String> {
    let shape = || "write a whole number, such as 1000, 1e9 or 10M".to_owned();
    let typed = plain(typed).replace('_', "").to_ascii_lowercase();
    let suffixes = [('k', 3), ('m', 6), ('g', 9), ('b', 9), ('t', 12)];
    let suffixed =
        suffixes.iter().find_map(|&(suffix, zeros)| Some((typed.strip_suffix(suffix)?, zeros)));
    let (digits, zeros) = match (suffixed, typed.split_once('e')) {
        (Some(found), _) => found,
        (None, Some((digits, zeros))) => (digits, zeros.parse().map_err(|_| shape())?),
        (None, None) => (typed.as_str(), 0u32),
    };
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let zeros = zeros.checked_sub(fraction.len() as u32).ok_or_else(shape)?;
    let digits: u64 = format!("{whole}{fraction}").parse().map_err(|_| shape())?;
    10u64
        .checked_pow(zeros)
        .and_then(|scale| digits.checked_mul(scale))
        .ok_or("too large".to_owned())
}

/// As [`count`], but at least 1.
pub fn positive_count(typed: &str) -> Result<u64, String> {
    Some(count(typed)?).filter(|&count| count > 0).ok_or("it must be at least 1".to_owned())
}

#[cfg(test)]
mod tests {
    use super::count;

    #[test]
    fn counts_are_exact_or_refused() {
        for (typed, meant) in
            [("1e9", 1_000_000_000), ("10M", 10_000_000), ("2.5k", 2500), ("1_000", 1000)]
        {
            assert_eq!(count(typed), Ok(meant));
        }
        for typed in ["1.5", "1.000", "1,000", "-1", "1e30", "M", ""] {
            assert!(count(typed).is_err(), "{typed}");
        }
    }
}
