//! Distributions as tables, charts and CSV.

use std::sync::Mutex;

use rollvm_compiler::Compiler;
use rollvm_compiler::host::{Failure, Job, Method, Session, Simulation, Sweep, TextOptions};

use crate::{code, job, json};

fn swept(formula: &str, range: std::ops::RangeInclusive<i64>) -> Job {
    Session::new(Compiler::new()).prepare(formula, Sweep::new("x", range).as_ref()).unwrap()
}

fn csv(job: &Job, method: Method) -> String {
    job.analyse(method).unwrap().output.csv().unwrap().to_string()
}

#[test]
fn csv_has_a_row_for_each_outcome() {
    assert_eq!(
        csv(&job("1d2"), Method::Fractions),
        "result,outcome,probability,at_least,at_most,numerator,denominator\n\
         \"1d2\",1,0.5,1,0.5,1,2\n\"1d2\",2,0.5,0.5,1,1,2\n"
    );
}

#[test]
fn users_text_stays_text() {
    let job = job("\"=1;<b>\u{1b}\"");
    assert!(
        csv(&job, Method::Odds).ends_with("\"\"\"=1;<b>\\u{1b}\"\"\",\"'=1;<b>\\u{1b}\",1,,\n")
    );
    let analysis = job.analyse(Method::Odds).unwrap().output;
    assert!(analysis.svg().contains("&lt;b&gt;") && !analysis.svg().contains(['\x1b']));
    assert!(!analysis.text(&TextOptions::default()).contains('\x1b'));
}

#[test]
fn a_table_fits_any_width() {
    let analysis = job("4d6kh3").analyse(Method::Odds).unwrap().output;
    let mut options = TextOptions::default();
    for (width, most) in [(0, 20), (50, 50), (usize::MAX, 200)] {
        options.width = width;
        let widest = analysis.text(&options).lines().map(|line| line.chars().count()).max();
        assert!(widest.unwrap() <= most, "{width}");
    }
}

#[test]
fn a_grid_keeps_its_titles_at_any_width() {
    let joint = job("1d2, 1d2").joint(Method::Odds, |_, _| true).unwrap().output;
    let mut options = TextOptions::default();
    options.width = 0;
    assert!(joint.text(&options).starts_with("down: 1d2\nacross: 1d2\n"));
}

#[test]
fn a_decimal_falls_in_the_row_that_starts_with_it() {
    let analysis = job("(1d300 - 1) / 100").analyse(Method::Odds).unwrap().output;
    let text = analysis.text(&TextOptions::default());
    let rows = text.lines().filter(|line| line.contains("..<"));
    let chances = Vec::from_iter(rows.filter_map(|row| row.split_whitespace().nth(1)));
    // Each tenth holds ten of the 300 hundredths.
    assert_eq!(chances, ["3.33%"; 30]);
}

#[test]
fn a_sweep_answers_each_value_in_turn() {
    let mut means = Vec::new();
    let analysed = swept("1d2 + x", 1..=3).analyse_with(
        Method::Odds,
        |_, _| true,
        |reply| {
            means.push((json(&reply)["inputs"]["x"].as_i64(), reply.output.results()[0].mean()));
            Ok::<_, Failure>(())
        },
    );
    assert_eq!(means, [1, 2, 3].map(|x| (Some(x), Some(x as f64 + 1.5))));
    assert_eq!(analysed.unwrap().output.csv().unwrap().to_string().lines().count(), 4);
}

#[test]
fn a_sweep_has_limits() {
    assert!(swept("x", 1..=10_000).analyse(Method::Odds).is_ok());
    assert_eq!(code(swept("x", 0..=10_000).analyse(Method::Odds)), "sweep-too-long");
    assert_eq!(code(swept("x", i64::MIN..=i64::MAX).analyse(Method::Odds)), "sweep-too-long");

    let wide = swept("100#x, x", 1..=1).analyse(Method::Odds).unwrap().output;
    assert_eq!(wide.csv().err().unwrap().code(), "sweep-too-long");
    assert!(wide.text(&TextOptions::default()).contains("the JSON has"));
}

#[test]
fn a_simulation_counts_across_a_sweep_and_stops_on_request() {
    const EACH: u64 = 10_000_000;
    let told = Mutex::new(Vec::new());
    let progress = |done, total| {
        told.lock().unwrap().push(total);
        done <= EACH
    };
    let method = Method::Simulation(Simulation::new(EACH, 1));
    let found = swept("1d6 + x", 1..=3).analyse_with(method, progress, |_| Ok::<_, Failure>(()));
    let analysis = found.unwrap().output;
    assert!(analysis.answer().is_partial() && analysis.answer().footnote().contains("PARTIAL"));
    assert_eq!(json(analysis.answer())["inputs"]["x"], 2);
    assert_eq!(told.into_inner().unwrap().last(), Some(&(3 * EACH)));
}

#[test]
fn a_sweep_that_is_stopped_keeps_its_rows_and_says_so() {
    let mut session = rollvm_compiler::host::Session::new(rollvm_compiler::Compiler::new());
    let job = session.prepare("ac = ?, 1d20 >= ac", None).unwrap();
    let found = job.analyse_with(
        Method::Odds,
        |done, _| done < 3,
        |_| Ok::<_, rollvm_compiler::host::Failure>(()),
    );
    let analysis = found.unwrap().output;
    assert_eq!(analysis.csv().unwrap().to_string().lines().count(), 4);
    assert!(analysis.answer().is_partial() && analysis.answer().footnote().starts_with("PARTIAL"));
}
