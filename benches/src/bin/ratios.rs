//! Prints the tables of `docs/performance.md`. Name sections to run only those: `games`, `pools`, `levels`, `programs`,
//! `setup`, `threads`, `icepool`, `growth`.

use std::collections::BTreeMap;
use std::process::Command;

use rollvm::Sampler;
use rollvm_benches::contenders::{self, program};
use rollvm_benches::entities::Crowd;
use rollvm_benches::timing::{Time, Work, race, repeating};
use rollvm_benches::workloads::{POOLS, PROGRAMS, Workload};
use rollvm_benches::{games, growth, peers};

/// One workload's times, from one race.
struct Row {
    name: &'static str,
    times: BTreeMap<&'static str, Time>,
}

impl Row {
    fn new(
        name: &'static str,
        contenders: impl IntoIterator<Item = (&'static str, Work<'static>)>,
    ) -> Self {
        let (names, mut work): (Vec<_>, Vec<_>) = contenders.into_iter().unzip();
        Self { name, times: names.into_iter().zip(race(&mut work)).collect() }
    }

    fn nanos(&self, contender: &str) -> Option<f64> {
        match contender {
            "best peer" => ["xdy", "tyche", "caith"]
                .into_iter()
                .filter_map(|peer| self.nanos(peer))
                .reduce(f64::min),
            _ => self.times.get(contender).map(|time| time.nanos),
        }
    }
}

/// A number to three significant digits or so.
fn brief(number: f64) -> String {
    format!("{number:.*}", usize::from(number < 100.0) + usize::from(number < 10.0))
}

fn line(cells: impl IntoIterator<Item = impl AsRef<str>>) {
    println!(
        "| {} |",
        cells.into_iter().map(|cell| cell.as_ref().to_owned()).collect::<Vec<_>>().join(" | ")
    );
}

fn heading(first: &str, columns: &[&str]) {
    println!();
    line([first].iter().chain(columns));
    line(["---"].into_iter().chain(columns.iter().map(|_| "--:")));
}

/// Each contender's time in a unit of so many nanoseconds.
fn times(rows: &[Row], unit: (&str, f64), columns: &[&str]) {
    heading(unit.0, columns);
    for row in rows {
        let cells = columns.iter().map(|column| {
            row.nanos(column).map_or("–".to_owned(), |nanos| brief(nanos / unit.1))
        });
        line([format!("`{}`", row.name)].into_iter().chain(cells));
    }
    let mut spreads: Vec<f64> =
        rows.iter().flat_map(|row| row.times.values().map(|time| time.spread)).collect();
    spreads.sort_by(f64::total_cmp);
    let percent = |share: f64| {
        format!("{:.0}%", 100.0 * spreads[((spreads.len() - 1) as f64 * share) as usize])
    };
    println!("\nInterquartile spread: {} typical, {} at worst.", percent(0.5), percent(1.0));
}

#[derive(Clone, Copy, PartialEq)]
enum Measure {
    Speed,
    Time,
}

fn ratios(rows: &[Row], pairs: &[(&str, &str)]) {
    compare(rows, pairs, Measure::Speed);
}

/// Each path's speed or time over its rival's: the geometric mean, and the worst row.
fn compare(rows: &[Row], pairs: &[(&str, &str)], measure: Measure) {
    let is_speed = measure == Measure::Speed;
    heading(if is_speed { "Speed of" } else { "Time of" }, &["against", "mean", "worst", "on"]);
    let shown = |speed: f64| format!("{}×", brief(if is_speed { speed } else { 1.0 / speed }));
    for (ours, theirs) in pairs {
        let each: Vec<(f64, &str)> = rows
            .iter()
            .filter_map(|row| Some((row.nanos(theirs)? / row.nanos(ours)?, row.name)))
            .collect();
        let mean = (each.iter().map(|ratio| ratio.0.ln()).sum::<f64>() / each.len() as f64).exp();
        let (worst, name) =
            each.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("some row has both");
        line([
            format!("`{ours}`"),
            theirs.to_string(),
            shown(mean),
            shown(worst),
            format!("`{name}`"),
        ]);
    }
}

fn hot_loops() {
    const HOT_PATHS: [(&str, &str); 8] = [
        ("eval", "plain"),
        ("set + eval", "plain"),
        ("roll", "plain"),
        ("columns", "plain"),
        ("eval", "LuaJIT"),
        ("declared", "plain"),
        ("declared", "set + eval"),
        ("gathered", "plain"),
    ];
    let mut all = Vec::new();
    for (title, games) in
        [("Ten shapes", games::shapes()), ("The example games", games::examples())]
    {
        let row = |game: &games::Game| {
            let crowd = Crowd::new(game);
            Row::new(
                game.name,
                crowd.rolls().into_iter().chain([("LuaJIT", peers::luajit(&crowd))]),
            )
        };
        let rows: Vec<Row> = games.iter().map(row).collect();
        println!("\n{title}:");
        compare(&rows, &HOT_PATHS, Measure::Time);
        times(
            &rows,
            ("ns a roll", 1.0),
            &["plain", "LuaJIT", "eval", "set + eval", "declared", "roll", "columns", "gathered"],
        );
        all.extend(rows);
    }
    println!("\nAll twenty:");
    compare(&all, &HOT_PATHS, Measure::Time);
}

fn pools() {
    let row = |pool: &Workload| {
        let rivals = peers::rolls(pool).into_iter().chain([("floor", contenders::floor())]);
        Row::new(pool.name, contenders::rolls(pool).into_iter().chain(rivals))
    };
    let rows: Vec<Row> = POOLS.iter().map(row).collect();
    let mut pairs =
        ["roll", "eval", "cache", "sample", "fill"].map(|path| (path, "best peer")).to_vec();
    pairs.extend([("eval", "plain"), ("fill", "plain"), ("fill", "floor")]);
    ratios(&rows, &pairs);
    times(
        &rows,
        ("ns a roll", 1.0),
        &["xdy", "tyche", "caith", "plain", "roll", "eval", "cache", "sample", "fill", "floor"],
    );
}

/// Bulk sampling on each instruction set that this CPU has.
fn levels() {
    let names: Vec<&'static str> =
        rollvm::internal::cpu_path_names().into_iter().map(|name| &*name.leak()).collect();
    let row = |pool: &Workload| {
        let ours =
            names.iter().enumerate().map(|(path, &name)| (name, contenders::fill_on(pool, path)));
        Row::new(pool.name, ours.chain(peers::rolls(pool)))
    };
    let rows: Vec<Row> = POOLS.iter().map(row).collect();
    ratios(&rows, &Vec::from_iter(names.iter().map(|&name| (name, "best peer"))));
}

fn programs() {
    let rows: Vec<Row> =
        PROGRAMS.iter().map(|program| Row::new(program.name, contenders::rolls(program))).collect();
    println!("\nWith a whole table:");
    ratios(&rows[..3], &[("fill", "plain")]);
    println!("\nWithout:");
    ratios(&rows[3..], &[("fill", "eval"), ("fill", "plain")]);
    times(&rows, ("ns a roll", 1.0), &["plain", "roll", "eval", "fill"]);
}

fn setup() {
    let row = |each: &Workload| {
        Row::new(
            each.name,
            contenders::preparations(each).into_iter().chain(peers::preparations(each)),
        )
    };
    let rows: Vec<Row> = POOLS.iter().chain(&PROGRAMS).map(row).collect();
    ratios(
        &rows,
        &[
            ("compile", "xdy compile"),
            ("compile", "tyche parse"),
            ("odds", "xdy odds"),
            ("exact", "xdy odds"),
        ],
    );
    times(
        &rows,
        ("µs", 1e3),
        &["xdy compile", "tyche parse", "compile", "xdy odds", "odds", "exact", "sampler"],
    );
}

fn threads() {
    let cases = [
        ("8d6", "8d6", 200_000_000),
        ("two results", "1d20 + 5, 2d6 + 3", 30_000_000),
        ("wide", PROGRAMS[3].formula, 60_000_000),
    ];
    let row = |(name, formula, samples): (_, &str, u64)| {
        let work = |threads| {
            let sampler = Sampler::new(&program(formula), &program(formula).inputs(), 1).unwrap();
            repeating(move || sampler.histogram_with(samples, threads, |_| true).unwrap())
        };
        // Two runs that share nothing show the most that this machine's second core can give.
        let halves = [1, 2]
            .map(|seed| Sampler::new(&program(formula), &program(formula).inputs(), seed).unwrap());
        let apart = repeating(move || {
            std::thread::scope(|scope| {
                scope.spawn(|| halves[0].histogram(samples / 2).unwrap());
                halves[1].histogram(samples / 2).unwrap()
            })
        });
        let mut row = Row::new(
            name,
            [("one thread", work(1)), ("two threads", work(2)), ("two apart", apart)],
        );
        row.times.values_mut().for_each(|time| time.nanos /= samples as f64);
        row
    };
    let rows = cases.map(row);
    ratios(&rows, &[("two threads", "one thread"), ("two apart", "one thread")]);
    times(&rows, ("ns a roll, counted", 1.0), &["one thread", "two threads", "two apart"]);
}

fn icepool() {
    beside_icepool(&["1000d6", "100d20kh50", "10d10!!k5"].map(|formula| (formula, formula)));
    beside_icepool(&[
        ("widest set", "nth(sets(30d10), 1)"),
        ("straight", "straight(20d20)"),
        ("without", "without(10d6, 10d6)"),
        ("beats", "beats(10d10, 10d10)"),
        ("poker", "s = sets(draw(5, d{1..13: 4})), 10 * nth(s[0], 1) + nth(s[0], 2)"),
        (
            "symbols",
            r#"p = 12d{"2 hit", "2 hit, surge", "hit", "hit, surge", "surge", ""},
               count(p[0], "hit") + 2 * min(count(p[0], "surge"), 3)"#,
        ),
    ]);
}

fn beside_icepool(questions: &[(&'static str, &str)]) {
    let row = |&(name, formula): &(&'static str, &str)| {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/icepool_times.py");
        let ours = program(formula);
        let mean = ours.odds(&ours.inputs()).unwrap().first().mean().unwrap();
        let measure = |_| {
            let printed = String::from_utf8(
                Command::new("python3").args([script, name]).output().ok()?.stdout,
            )
            .ok()?;
            let (seconds, theirs) = printed.trim().split_once(' ')?;
            assert!(
                (theirs.parse::<f64>().ok()? - mean).abs() < 1e-8,
                "the means of {formula} differ"
            );
            Some(seconds.parse::<f64>().ok()? * 1e9)
        };
        let mut nanos: Vec<f64> = (0..3).map(measure).collect::<Option<_>>()?;
        nanos.sort_by(f64::total_cmp);
        let mut row =
            Row::new(name, [("odds", repeating(move || ours.odds(&ours.inputs()).unwrap()))]);
        row.times
            .insert("icepool", Time { nanos: nanos[1], spread: (nanos[2] - nanos[0]) / nanos[1] });
        Some(row)
    };
    let Some(rows) = questions.iter().map(row).collect::<Option<Vec<_>>>() else {
        return println!("\nSkipped icepool: install it with `pip install icepool==2.1.3`.");
    };
    ratios(&rows, &[("odds", "icepool")]);
    times(&rows, ("ms", 1e6), &["icepool", "odds"]);
}

fn growth() {
    heading("Growth", &["N", "µs", "µs at 10 N", "ratio"]);
    for (name, size, work) in growth::CASES {
        let times = race(&mut [work(size), work(10 * size)]);
        let (small, large) = (times[0].nanos / 1e3, times[1].nanos / 1e3);
        line([
            name.to_owned(),
            size.to_string(),
            brief(small),
            brief(large),
            format!("{}×", brief(large / small)),
        ]);
    }
}

fn main() {
    let sections: [(&str, fn()); 8] = [
        ("games", hot_loops),
        ("pools", pools),
        ("levels", levels),
        ("programs", programs),
        ("setup", setup),
        ("threads", threads),
        ("icepool", icepool),
        ("growth", growth),
    ];
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    println!("CPU path: {}", rollvm::internal::cpu_path_names()[0]);
    for (name, section) in sections
        .into_iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name))
    {
        println!("\n## {name}");
        section();
    }
}
