//! Small, varied and mostly valid formulas, chosen by a string of bytes. The fuzzer shares this.

/// The formula that these bytes choose. Running out of them chooses the simplest option.
pub fn formula(bytes: &[u8]) -> String {
    write(Writer::new(bytes))
}

/// The same, with pools as values, loops, caps, conditions, tables and joined text too.
pub fn formula_with_pools(bytes: &[u8]) -> String {
    write(Writer { pools: true, ..Writer::new(bytes) })
}

/// The same, with the inputs `a`, `b` and `c` wherever a number may stand.
pub fn formula_with_inputs(bytes: &[u8]) -> String {
    write(Writer { inputs: true, ..Writer::new(bytes) })
}

/// Two macros that come back to their own arguments, a long else-if chain, and two results of one roll.
pub fn formula_with_returns(bytes: &[u8]) -> String {
    let mut writer = Writer::new(bytes);
    let mut clauses = vec!["n = 2, hp = 1, p = 1d2".to_owned()];
    writer.params = true;
    for name in ["go", "on"] {
        let ends = writer.pick(&["1d4 > 1", "1d2 + x > 2 || 1d3 > 1", "1d6 <> x"]);
        let (stop, step) = (
            writer.expression(1),
            writer.pick(&["", "1 + ", "x + ", "-1 + ", "1d2 + ", "0.5 + ", "1 - "]),
        );
        let (next, argument) =
            (writer.pick(&["go", "on"]), writer.pick(&["x", "1", "1d2", "3 - x"]));
        clauses.push(format!("{name}(x) = {ends} -> {stop} ; {step}{next}({argument})"));
    }
    let arms = (1..=9).map(|arm| {
        format!(
            "x {} {arm} -> {} ; ",
            writer.pick(&["==", "==", "<=", "<", ">=", "<>"]),
            writer.leaf()
        )
    });
    clauses.push(format!("arms(x) = {}0", String::from_iter(arms)));
    let results = [
        "go(1)",
        "go(1d2)",
        "go(1) + on(2)",
        "arms(1d12)",
        "arms(2d6 / 2)",
        "arms(go(p[0])), p[0]",
        "go(p{0}), p{0}",
        "r = 1d10, arms(r[0]), r[0] % 2",
    ];
    clauses.push(writer.pick(&results).to_owned());
    clauses.join(", ")
}

fn write(mut writer: Writer<'_>) -> String {
    let mut clauses = vec!["n = 2".to_owned(), "hp = 1".to_owned()];
    let pool = writer.dice(0) + &writer.modifiers(0);
    clauses.push(format!("p = {pool}"));
    if writer.pools {
        clauses.push("spread({q}) = nth(q, 1) - nth(q, max(1, count(q)))".to_owned());
        clauses.push(r#"runes = 2d{"a", "2 a, b", ""}"#.to_owned());
    }
    for index in 0..writer.below(3) {
        clauses.push(format!("m{index} = {}", writer.expression(2)));
        writer.macros += 1;
    }
    writer.params = true;
    let (stop, step) = (writer.expression(1), writer.expression(1));
    clauses.push(format!("g(x) = x <= 0 -> {stop} ; {step} + g(x - 1)"));
    clauses.push(format!("h(x) = {}", writer.expression(1)));
    (writer.params, writer.macros) = (false, writer.macros | CALLS);
    for _ in 0..1 + writer.below(5) / 4 {
        let repeat = writer.pick(&["", "", "", "", "", "", "", "2#"]);
        let mut clause = format!("{repeat}{}", writer.expression(if writer.pools { 2 } else { 3 }));
        if writer.pools && writer.below(6) == 1 {
            // It can always hold, so that no test waits for a limit.
            clause += &format!(" given {} > 1 || 1d4 > 1", writer.expression(1));
        }
        clauses.push(clause);
    }
    clauses.join(", ")
}

/// Set in `macros` once the macros with parameters are defined.
const CALLS: usize = 8;

struct Writer<'a> {
    bytes: std::slice::Iter<'a, u8>,
    macros: usize,
    params: bool,
    inputs: bool,
    pools: bool,
}

impl<'a> Writer<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self { bytes: bytes.iter(), macros: 0, params: false, inputs: false, pools: false }
    }

    fn below(&mut self, count: usize) -> usize {
        self.bytes.next().map_or(0, |&byte| usize::from(byte) % count)
    }

    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.below(options.len())]
    }

    /// Sometimes one of these, if the formula has inputs.
    fn with_input(&mut self, options: &[&'static str]) -> Option<&'static str> {
        (self.inputs && self.below(3) == 0).then(|| self.pick(options))
    }

    fn expression(&mut self, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.leaf() };
        if self.pools && self.below(2) == 1 {
            return self.of_pools(depth);
        }
        let choice = self.below(22);
        let mut inner = || self.expression(depth);
        match choice {
            0 | 1 => self.leaf(),
            2..=6 => {
                let (a, b) = (inner(), inner());
                let operators = [
                    "+", "+", "+", "-", "-", "*", "/", "%", ">>", "<<", "&&", "||", "==", "<>",
                    "<", ">=", "...",
                ];
                format!("({a} {} {b})", self.pick(&operators))
            }
            7 => format!("({} -> {} ; {})", inner(), inner(), inner()),
            8 => format!("({} > 1 -> {})", inner(), inner()),
            9 => format!(
                "{1}({0})",
                inner(),
                self.with_input(&["ceil", "floor", "1.5 * ", "a * ", "0.1 + ", "log"])
                    .unwrap_or_else(
                        || self.pick(&["-", "floor", "abs", "sign", "round", "sqrt", "2^"])
                    )
            ),
            10 => format!(
                "({2} {1} {0})",
                inner(),
                self.pick(&["#+", "#+", "#*", "#&", "#|"]),
                self.with_input(&["a", "b", "9"])
                    .unwrap_or_else(|| self.pick(&["2", "0", "n", "1d2", "hp"]))
            ),
            11 => format!(
                "(${1} {2} {0})",
                inner(),
                self.pick(&["hp", "hp", "n", "m0"]),
                self.pick(&[":=", "+=", "-="])
            ),
            12 => format!("({})[{}]", inner(), self.pick(&["fire", "cold"])),
            13 => format!("{{{}, {}, {}}}{}", inner(), inner(), self.leaf(), self.question()),
            14 => format!(
                "{{{}{} + {}}}{}",
                self.dice(depth),
                self.modifiers(0),
                self.dice(0),
                self.question()
            ),
            15 => format!("({{p{}}}{})", self.pick(&["[0]", "[0]", "{0}", ""]), self.question()),
            16 if self.macros & CALLS != 0 => {
                format!("{1}({0})", self.leaf(), self.pick(&["g", "h"]))
            }
            20 => {
                format!("{1}({0})", self.expression(depth), self.pick(&["crit", "crit", "maxed"]))
            }
            21 => format!("clamp({}, {}, 4)", self.expression(depth), self.leaf()),
            _ => format!(
                "({}{}{})",
                self.dice(depth),
                self.modifiers(depth),
                self.with_input(&["s>=(c)", "s<(b)f=(c)", "s<>(a)"])
                    .unwrap_or_else(|| self.pick(&["", "", "", ">=2", "=1", ">2f<2", "cssd"]))
            ),
        }
    }

    fn of_pools(&mut self, depth: usize) -> String {
        let (pool, gather) = (self.pool(depth), self.pick(&["sum", "max", "min"]));
        match self.below(16) {
            13 => self.table(depth),
            14 => format!("({} == {})", self.text(), self.text()),
            15 => format!("({} <> \"a1\" -> {})", self.text(), self.table(0)),
            11 => format!("{gather}(v in p[0]: count(p[0], v) * v - {})", self.leaf()),
            0 => pool,
            1 => format!("count({pool})"),
            2 => format!("count({pool}, {})", self.leaf()),
            3 | 4 => format!("nth({pool}, {})", self.pick(&["1", "2", "1d2", "n"])),
            5 => format!("straight({pool})"),
            6 => format!("beats({pool}, {})", self.pool(0)),
            7 => format!("{gather}(v in {pool}: v * {})", self.leaf()),
            8 => format!("{gather}(i in 1..{}: nth(p[0], i) - {})", self.leaf(), self.leaf()),
            9 => format!("({{pool({pool})}}{})", self.pick(&["k(1d2)", ">=(hp)", "dh1>1f=1", "s"])),
            10 => format!("spread({pool})"),
            _ => {
                let runes = self.pick(&["runes", "runes[0]", "without(runes, runes[0])"]);
                format!("count({runes}, {})", self.pick(&[r#""a""#, r#""b""#, r#"d{"a", "b"}"#]))
            }
        }
    }

    fn table(&mut self, depth: usize) -> String {
        let rows: [&[&str]; 4] =
            [&["..1", "2", "3.."], &["..0", "1..2", "3..9"], &["2..", "..1"], &["1", "2", "4"]];
        let subject = self.expression(depth);
        let rows = rows[self.below(4)].iter().map(|row| format!(", {row}: {}", self.leaf()));
        format!("table({subject}{})", String::from_iter(rows))
    }

    fn text(&mut self) -> String {
        let start =
            self.pick(&[r#""a""#, r#""""#, r#"d{"a", "a1"}"#, r#"table(1d2, 1: "a", 2: "")"#]);
        format!("{start} & {}{}", self.leaf(), self.pick(&["", r#" & """#, " & 1d2"]))
    }

    fn pool(&mut self, depth: usize) -> String {
        let deeper = depth.saturating_sub(1);
        match self.below(if depth == 0 { 7 } else { 13 }) {
            0 | 1 => self.dice(0),
            2 => self.dice(0) + &self.modifiers(0),
            3 | 4 => self.pick(&["p[0]", "p[0]", "p{0}", "p"]).to_owned(),
            5 => format!(
                "draw({}, d{})",
                self.pick(&["2", "3", "1d2"]),
                self.pick(&["3", "4", "{1..3: 2}", "{0: 3, 5}"])
            ),
            6 => format!("pool(i in 1..n: {})", self.leaf()),
            7 => format!("pool({} + {})", self.pool(deeper), self.pool(0)),
            8 => format!("sets({})", self.pool(deeper)),
            9 => format!("without({}, {})", self.pool(deeper), self.pool(0)),
            10 => {
                format!("{{pool({})}}{}", self.pool(deeper), self.pick(&["k1", "kl2", "dl(1d2)"]))
            }
            11 => format!("({} > 1 -> {})", self.leaf(), self.pool(deeper)),
            _ => format!("pool(v in {}: v % 2)", self.pool(deeper)),
        }
    }

    fn leaf(&mut self) -> String {
        if let Some(input) = self.with_input(&[
            "a",
            "b",
            "c",
            "a",
            "b",
            "c",
            "(a / 2)",
            "(b * c / 100)",
            "floor(a * 1.5 * b / 100)",
            "(c * -0.25 * 1d4 / 1.5)",
            "(1d4 / 2)",
            "(hp < 2 -> ($hp := 1) ; 0)",
            "1d20",
        ]) {
            return input.to_owned();
        }
        match self.below(8) {
            0 | 1 => self.pick(&["1", "0", "2", "3", "0.5", "0.1"]).to_owned(),
            2 => self.pick(&["n", "hp", "p[0]", "p{0}"]).to_owned(),
            3 | 4 if !self.macros.is_multiple_of(CALLS) => {
                format!(
                    "m{}{}",
                    self.below(self.macros % CALLS),
                    self.pick(&["", "[0]", "[0]", "[1]", "{0}"])
                )
            }
            5 if self.params => "x".to_owned(),
            _ => self.pick(&["1d2", "1d3", "1d4"]).to_owned(),
        }
    }

    fn dice(&mut self, depth: usize) -> String {
        if let Some(dice) = self.with_input(&[
            "(a)d6",
            "(a)d(b)",
            "2d(b)",
            "(c + 1)d10",
            "(a)dF",
            "2d{1:(a),3,6:(b)}",
        ]) {
            return dice.to_owned();
        }
        let count = match self.below(8) {
            7 if depth > 0 => format!("({})", self.leaf()),
            count => ["2", "1", "3", "2", "3", "4", "0", "2"][count].to_owned(),
        };
        let sides = [
            "3",
            "2",
            "4",
            "3",
            "F",
            "{1,1,4}",
            "{0:2,-1,2}",
            "{0.1,0.2,0.7}",
            "{1,500}",
            "{1:(n),2,4:(hp)}",
            "(n)",
        ];
        format!("{count}d{}", self.pick(&sides[..sides.len() - usize::from(depth == 0)]))
    }

    fn modifiers(&mut self, depth: usize) -> String {
        let modifiers = [
            "kh1", "kh2", "kl1", "kl2", "dl1", "dh1", "!o", "!o<2", "ro", "ro>1", "r", "r1r3", "u",
            "uo", "u>1", "min2", "max2", "min1.5", "!", "!!", "!p", "!!p", "!<2", "k(n)",
            "dl(1d2)",
        ];
        let choices = &modifiers[..modifiers.len() - if depth == 0 { 2 } else { 0 }];
        // A sort between modifiers keeps their names from running together.
        (0..[0, 1, 1, 1, 2, 2, 3][self.below(7)])
            .map(|_| {
                let variable = [
                    "kh(c)",
                    "dl(c)",
                    "ro<(c)",
                    "r(c)",
                    "!>(b)",
                    "min(c)",
                    "max(b)",
                    "min(c / 2)",
                    "kl(b / 2)",
                    "ro(a / 2)",
                ];
                if self.pools && self.below(3) == 1 {
                    return self
                        .pick(&[
                            "!@1", "!@@1", "!!@2", "!!p@@2", "ro<3@1", "r>1@2", "r@@1", "!@(n)@@1",
                        ])
                        .to_owned();
                }
                let modifier = self.with_input(&variable).unwrap_or_else(|| self.pick(choices));
                format!("{modifier}{}", self.pick(&["", "sa"]))
            })
            .collect()
    }

    fn question(&mut self) -> &'static str {
        if let Some(question) = self.with_input(&["k(c)", ">=(b)", "dh(c)<(b)"]) {
            return question;
        }
        self.pick(&["k1", "kh2", "kl1", "dl1", ">=2", "=1", "kh2>=2", ">2f<2", "dh1dl1", "s"])
    }
}
