//! The acceptance cases. Their expected values come from rpg-dice-roller, roll-a-d6, icepool, brute
//! force and the language's rules, and never from rollvm.

use serde_json::{Value, json};

use crate::Desk;

const SAMPLES: f64 = 100_000.0;

fn check_all(cases: &str) {
    for case in cases.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let desk = Desk::new();
        for (name, text) in case["files"].as_object().into_iter().flatten() {
            desk.write(name, encode(text.as_str().unwrap(), case["encoding"].as_str()));
        }
        if let Some(source) = case["compile"].as_str() {
            assert_eq!(desk.run(&["compile", source, "-o", "out.rbc"]).status, 0);
            std::fs::remove_file(desk.path(source)).unwrap();
        }
        let run = Run { desk, case: &case };
        for command in list(&case["commands"]) {
            match command.as_str().unwrap() {
                "roll" => run.roll(),
                "odds" => run.odds(),
                _ => run.sim(),
            }
        }
    }
}

fn encode(text: &str, encoding: Option<&str>) -> Vec<u8> {
    match encoding.unwrap_or("utf-8") {
        "utf-8-sig" => format!("\u{feff}{text}").into(),
        "utf-16" => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "cp949" => encoding_rs::EUC_KR.encode(text).0.into(),
        "cp1252" => encoding_rs::WINDOWS_1252.encode(text).0.into(),
        _ => text.into(),
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Whether a reply matches. An expected 1 or 0 also accepts a boolean.
fn matches(found: &Value, expected: &Value, tolerance: f64) -> bool {
    match (found, expected) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| matches(a, b, tolerance))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys())
                && a.values().zip(b.values()).all(|(a, b)| matches(a, b, tolerance))
        }
        (_, Value::Number(b)) => found
            .as_f64()
            .or(found.as_bool().map(f64::from))
            .is_some_and(|a| (a - b.as_f64().unwrap()).abs() <= tolerance),
        _ => found == expected,
    }
}

struct Run<'a> {
    desk: Desk,
    case: &'a Value,
}

impl Run<'_> {
    fn call(&self, command: &str, more: &[&str]) -> Vec<Value> {
        let given = list(&self.case["args"]).iter().map(|arg| arg.as_str().unwrap());
        let args: Vec<&str> = [command, "--json"]
            .into_iter()
            .chain(given)
            .chain(more.iter().copied())
            .chain(["--", self.case["formula"].as_str().unwrap()])
            .collect();
        let ran = self.desk.run(&args);
        let replies = ran.json();
        let (error, warnings) = (&replies[0]["error"], &replies[0]["warnings"]);
        let (id, is_flagged) = (&self.case["id"], self.case["flagged"] == true);
        let fails = self.case["error"] == true || is_flagged && list(warnings).is_empty();
        assert_eq!(ran.status, i32::from(fails), "case {id}: {}", ran.stdout);
        let said = if error.is_null() { warnings } else { error }.to_string();
        for text in list(&self.case["mentions"]) {
            assert!(said.contains(text.as_str().unwrap()), "case {id}: {said}");
        }
        replies
    }

    fn expect(&self, key: &str, found: impl FnOnce() -> Value, tolerance: f64) {
        if let Some(expected) = self.case.get(key) {
            let found = found();
            assert!(
                matches(&found, expected, tolerance),
                "case {}: {key} {found} is not {expected}",
                self.case["id"]
            );
        }
    }

    fn roll(&self) {
        let faces: Vec<String> = list(&self.case["dice"]).iter().map(Value::to_string).collect();
        let dice = format!("--dice={}", faces.join(","));
        let replies = self.call("roll", &[&dice[..]][..usize::from(!faces.is_empty())]);
        let (reply, tolerance) = (&replies[0], self.case["tolerance"].as_f64().unwrap_or(1e-9));
        let results = || replies.iter().flat_map(|reply| list(&reply["results"]));
        let shown = |die: &Value| {
            format!(
                "{}{}",
                die["value"],
                if list(&die["flags"]).contains(&json!("dropped")) { "d" } else { "" }
            )
        };
        self.expect(
            "values",
            || results().map(|result| result["value"].clone()).collect(),
            tolerance,
        );
        self.expect("warns", || json!(!list(&reply["warnings"]).is_empty()), 0.0);
        self.expect("effects", || reply["effects"].clone(), 0.0);
        self.expect("labels", || reply["results"][0]["labels"].clone(), 0.0);
        self.expect(
            "ranges",
            || {
                list(&reply["ranges"])
                    .iter()
                    .map(|r| json!([r["min"], r["max"], r["values"]]))
                    .collect()
            },
            0.0,
        );
        self.expect(
            "shown",
            || list(&reply["results"][0]["pools"][0]["dice"]).iter().map(shown).collect(),
            0.0,
        );
    }

    /// An outcome as a number. A text stands for its place among those expected.
    fn rank(&self, outcome: &Value) -> f64 {
        let place = || list(&self.case["outcomes"]).iter().position(|pair| pair[0] == *outcome);
        outcome.as_f64().unwrap_or_else(|| place().unwrap() as f64)
    }

    /// Each expected outcome, with its probability.
    fn outcomes(&self) -> Vec<(f64, f64)> {
        let probability =
            |written: &Value| match written.as_str().map(|text| text.split_once('/').ok_or(text)) {
                Some(Ok((numerator, denominator))) => {
                    numerator.parse::<f64>().unwrap() / denominator.parse::<f64>().unwrap()
                }
                Some(Err(decimal)) => decimal.parse().unwrap(),
                None => written.as_f64().unwrap(),
            };
        list(&self.case["outcomes"])
            .iter()
            .map(|pair| (self.rank(&pair[0]), probability(&pair[1])))
            .collect()
    }

    /// The greatest gap between the expected and the reported chance of at most each outcome.
    fn distance(&self, result: &Value, total: f64) -> f64 {
        let found = list(&result["outcomes"])
            .iter()
            .map(|pair| (self.rank(&pair[0]), -pair[1].as_f64().unwrap() / total));
        let mut changes: Vec<(f64, f64)> = self.outcomes().into_iter().chain(found).collect();
        changes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let gaps = changes.chunk_by(|a, b| a.0 == b.0).scan(0.0, |gap, same| {
            *gap += same.iter().map(|change| change.1).sum::<f64>();
            Some(gap.abs())
        });
        gaps.fold(0.0, f64::max)
    }

    fn odds(&self) {
        let result = &self.call("odds", &[])[0]["results"][0];
        let has_only_a_mean = self.case["outcomes"].is_null();
        assert!(has_only_a_mean || self.distance(result, 1.0) < 1e-11, "case {}", self.case["id"]);
        self.expect("mean", || result["mean"].clone(), 1e-7);
        if self.case["finite"] == true {
            self.expect(
                "outcomes",
                || self.call("odds", &["--exact"])[0]["results"][0]["outcomes"].clone(),
                0.0,
            );
        }
    }

    fn sim(&self) {
        // By the Dvoretzky-Kiefer-Wolfowitz inequality a fair sampler strays this far once in 10^9.
        let slack = (2e9f64.ln() / (2.0 * SAMPLES)).sqrt();
        for engine in ["table", "lanes", "scalar"] {
            let replies =
                self.call("sim", &["-n", &SAMPLES.to_string(), "--seed", "1", "--engine", engine]);
            assert!(
                self.distance(&replies[0]["results"][0], SAMPLES) < slack,
                "case {} on {engine}",
                self.case["id"]
            );
        }
    }
}

#[test]
fn dice() {
    check_all(include_str!("cases/dice.jsonl"));
}

#[test]
fn macros() {
    check_all(include_str!("cases/macros.jsonl"));
}

#[test]
fn files() {
    check_all(include_str!("cases/files.jsonl"));
}

#[test]
fn dice_odds() {
    check_all(include_str!("cases/dice-odds.jsonl"));
}

#[test]
fn macro_odds() {
    check_all(include_str!("cases/macro-odds.jsonl"));
}

#[test]
fn misreadings() {
    check_all(include_str!("cases/misreadings.jsonl"));
}

#[test]
fn games() {
    check_all(include_str!("cases/games.jsonl"));
}

#[test]
fn pools() {
    check_all(include_str!("cases/pools.jsonl"));
}

#[test]
fn tables() {
    check_all(include_str!("cases/tables.jsonl"));
}
