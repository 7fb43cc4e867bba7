//! What the commands print. The JSON shapes and error codes here are promises: add, never change.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use crate::{Desk, Ran};

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("game.roll", "Str = 3\nammo = 2\nhit(ac) = 1d20 + Str >= ac\nshot = $ammo -= 1 ... 2d6ro1[pierce] + Str\n");
    desk
}

/// Splits a command line at spaces, except within single quotes.
fn words(line: &str) -> Vec<&str> {
    let parts = line.split('\'').enumerate();
    parts
        .flat_map(
            |(index, part)| {
                if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() }
            },
        )
        .collect()
}

fn snapshot(name: &str, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(concat!(env!("CARGO_MANIFEST_DIR"), "/../snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, text));
}

fn transcript(name: &str, lines: &[&str]) {
    let (desk, mut shown) = (desk(), String::new());
    for line in lines {
        let Ran { status, stdout, stderr } = desk.run(&words(line));
        let status = if status == 0 { String::new() } else { format!("[exit {status}]\n") };
        writeln!(shown, "$ rollvm {line}\n{stderr}{stdout}{status}").unwrap();
    }
    snapshot(name, &shown);
}

#[test]
fn rolls() {
    transcript(
        "terminal_rolls",
        &[
            "roll 4d6kh3 + 2 --seed 42",
            "roll -1d6 - 1 --dice 4",
            "roll '3d6r1!cs /* boom */, 4d10>=8f=1cf, {2d4min2, 9}k1' --dice 1,6,3,6,2,5,8,1,4,10,1,3",
            "roll shot -f game.roll --set Str=5 --set Sttr=1 --dice 1,4,2",
            "roll shot -f game.roll --set shot=1",
            "roll hit -f game.roll --sweep ac=10..20 --dice 12",
            "roll 200d1",
            "check game.roll",
            "compile game.roll -o game.rbc",
            "roll hit -f game.rbc",
            "roll hti -f game.rbc",
        ],
    );
}

#[test]
fn distributions() {
    transcript(
        "terminal_distributions",
        &[
            "odds 2d4 --exact",
            "odds '2d6, 1d12'",
            "odds 100d6",
            "odds 1d4!",
            "odds 'd{\"gold\":3,\"gem\"}'",
            "odds hit -f game.roll --sweep ac=14..16",
            "odds '2d6 + x, 1d12 + 2 * x' --sweep x=0..2",
            "odds 'r = 2d6 + x, r[0] > 11 -> \"crit\" ; r[0] > 9 -> \"hit\" ; r[0] > 6 -> \"graze\" ; \"miss\"' --sweep x=0..1",
            "odds '1 / (1d4 - x)' --sweep x=0..2",
            "sim 2d4 -n 500 --seed 1",
            "sim '1d2, 1d2' -n 100 --seed 1 --engine table",
            "odds 1d3 --exact --csv",
            "odds hit -f game.roll --sweep ac=14..15 --csv",
        ],
    );
}

#[test]
fn json_shapes() {
    transcript(
        "json_shapes",
        &[
            "roll --json 3d6kh2 --seed 42",
            "roll --json 'shot, {1d4, 2}k1 > 1, \"text\"' -f game.roll --dice 1,4,2,3",
            "roll --json 'ac = ?, 1d20 >= ac' --dice 9",
            "roll --json 2d6>=7 --dice 1,1",
            "odds --json 1d2",
            "odds --json --exact 'd{\"a\", \"b\":3}'",
            "odds --json '1d2 > x' --sweep x=1..1",
            "sim --json 1d1 -n 1000 --seed 42",
            "check --json game.roll",
            "compile --json game.roll -o game.rbc",
            "roll --json 'flor(1) +'",
            "roll --json hit -f game.roll",
            "odds --json '1 / (1d2 - 1)'",
            "sim --json '1 / (1d1 - 1)'",
        ],
    );
}

#[test]
fn help_names_our_flags_in_text_and_in_json() {
    let desk = desk();
    desk.write("old.roll", b"caf\xe9 = 1").write("wide.txt", b"x\0").write("text.rbc", "text");
    desk.write("a.toml", "").write("empty.txt", "").run(&[
        "compile",
        "game.roll",
        "-o",
        "game.rbc",
    ]);
    for (line, flag) in [
        ("roll 1 -f old.roll", "with --encoding"),
        ("check old.roll", "with --encoding"),
        ("check wide.txt", "with --encoding"),
        ("run empty.txt --frames wide.txt", "with --encoding"),
        ("fire a.toml --events wide.txt", "with --encoding"),
        ("check text.rbc", "with `rollvm compile`"),
        ("odds 1d4000000000", "many times, with `sim`"),
        ("odds 1d6! --exact", "leave out `--exact`"),
        ("roll 'a = ?, a + b' --sweep b=1..2", "--set one of them"),
        ("roll nothing -f game.rbc", "and --set its inputs"),
    ] {
        for json in ["", "--json"] {
            let Ran { stdout, stderr, .. } = desk.run(&words(&format!("{line} {json}")));
            assert!(stdout.contains(flag) || stderr.contains(flag), "{line}: {stdout}{stderr}");
        }
    }
    assert!(desk.run(&words("odds 100#x,x --sweep x=1..1 --csv")).stderr.contains("use --json"));
    assert!(desk.run(&words("odds 100#x,x --sweep x=1..1")).stdout.contains("--json has"));
}

/// Every string in the sources that is spelt as a code is: lower-case words joined by hyphens.
fn codes_in(folder: &Path, codes: &mut BTreeSet<String>) {
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_code = |text: &&str| {
        let is_other = text.starts_with("max-")
            || ["rollvm-save", "rollvm-script", "sans-serif"].contains(text);
        text.contains('-') && text.split('-').all(is_word) && !is_other
            || ["syntax", "usage"].contains(text)
    };
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        match std::fs::read_to_string(&path) {
            Ok(source) => codes.extend(source.split('"').filter(is_code).map(str::to_owned)),
            Err(_) => codes_in(&path, codes),
        }
    }
}

#[test]
fn error_codes() {
    let mut codes = BTreeSet::new();
    for package in ["vm", "compiler", "cli"] {
        codes_in(
            Path::new(&format!("{}/../{package}/src", env!("CARGO_MANIFEST_DIR"))),
            &mut codes,
        );
    }
    snapshot("error_codes", &codes.into_iter().collect::<Vec<_>>().join("\n"));
}

#[test]
fn charts() {
    let desk = desk();
    for (name, line) in [
        ("chart_bars", "odds 2d3"),
        ("chart_overlay", "odds '2d3, 1d6'"),
        ("chart_sweep", "odds hit -f game.roll --sweep ac=10..12"),
    ] {
        assert_eq!(desk.run(&words(&format!("{line} --svg chart.svg"))).status, 0);
        snapshot(name, &std::fs::read_to_string(desk.path("chart.svg")).unwrap());
    }
}

#[test]
fn tables_fit_the_terminal() {
    for (columns, line) in [40, 60, 120].into_iter().flat_map(|columns| {
        ["odds 4d6kh3", "odds '2d6, 1d12, 3d4'", "sim 100d6 -n 1000"].map(|line| (columns, line))
    }) {
        let ran: Ran = desk()
            .command(&words(line))
            .env("COLUMNS", columns.to_string())
            .output()
            .unwrap()
            .into();
        let widest = ran.stdout.lines().map(|line| line.chars().count()).max().unwrap();
        assert!(
            widest <= columns && ran.stdout.contains('█'),
            "{line} in {columns}:\n{}",
            ran.stdout
        );
    }
}

#[test]
fn colour_only_repeats_what_the_text_says() {
    let with = |variables: &[(&str, &str)]| -> Ran {
        desk()
            .command(&["roll", "4d6kh3!cs", "--seed", "3"])
            .envs(variables.iter().copied())
            .output()
            .unwrap()
            .into()
    };
    let (piped, coloured) = (with(&[]).stdout, with(&[("CLICOLOR_FORCE", "1")]).stdout);
    assert!(coloured.contains('\x1b') && !piped.contains('\x1b'));
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), piped);
    assert_eq!(with(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]).stdout, piped);
}

#[test]
fn every_command_has_examples_and_completes() {
    let (desk, commands) = (
        desk(),
        ["roll", "odds", "sim", "repl", "compile", "check", "disasm", "run", "fire", "completions"],
    );
    let scripts = ["bash", "zsh", "fish"].map(|shell| desk.run(&["completions", shell]).stdout);
    for command in commands {
        assert!(
            desk.run(&[command, "--help"]).stdout.contains(&format!("rollvm {command} ")),
            "{command}"
        );
        assert!(
            desk.run(&[command, "--help"]).stdout.contains("Examples:")
                && scripts.iter().all(|script| script.contains(command))
        );
    }
    assert_eq!([desk.run(&["roll"]).status, desk.run(&["sim", "1", "-n", "0"]).status], [2, 2]);
    assert_eq!(
        desk.run(&["roll", "--json", "--seed", "x", "1"]).json()[0]["error"]["code"],
        "usage"
    );
}

#[test]
fn the_repl_remembers_definitions_and_effects() {
    let session = "hp = 10\nhit = $hp -= 3d1\nhit\nroll -n 2\nhp\nhp = 5\nhp + \n1d2 + hp\nodds\nset x=2\nx * 2\nload game.roll\nf(n) = n * Str\nsim f(2) -n 10 --seed 1\nquit\n1";
    let ran = desk().feed(&["repl", "--seed", "1"], session);
    snapshot("repl_session", &format!("{}{}", ran.stdout, ran.stderr));
}

#[test]
fn joint_odds_in_each_form() {
    let (desk, two) = (Desk::new(), r#"p = 2d2, nth(p[0], 1), d{"a", "=b"}"#);
    let shown = |more: &[&str]| desk.run(&[more, &["--joint"]].concat()).stdout;
    let grid = shown(&["odds", two]);
    assert!(
        grid.contains("down: nth(p[0], 1)\n") && grid.contains("2  37.50%  37.50%\n"),
        "{grid}"
    );
    assert!(shown(&["odds", two, "--exact", "--csv"]).contains("\n1,\"'=b\",0.125,1,8\n"));
    assert!(shown(&["odds", two, "--exact", "--json"]).contains(r#"[[2,"a"],"3/8"]"#));
    let rows = shown(&["sim", "1, 2, 3", "-n", "10", "--seed", "1"]);
    assert!(rows.contains("1  2  3  100.00%\n") && rows.contains("10 rolls, seed 1"), "{rows}");
    assert!(shown(&["odds", "x, 1", "--json", "--sweep", "x=1..2"]).contains("cannot be swept"));
}

#[test]
fn a_trace_shows_sets_cancelled_dice_and_symbols() {
    let shown = |formula, dice| Desk::new().run(&["roll", formula, "--dice", dice]).stdout;
    assert!(shown("sets(4d6)", "2,5,2,2").contains("sets(4d6): 3×2 1×5\n"));
    assert!(shown(r#"count(2d{"a, a", ""}, "a")"#, r#""a, a","""#).starts_with("2 ←"));
    assert!(shown("without(2d6, 1d6)", "2,5,5").contains("without(2d6, 1d6): (5) 2\n"));
    assert!(shown(r#"count(2d{"2 hit", "miss"})"#, "2 hit,miss").contains(": \"2 hit\" miss\n"));
}

#[test]
fn odds_warn_when_the_unlisted_tail_would_move_the_mean() {
    let warns =
        |formula| Desk::new().run(&["odds", "--json", formula]).stdout.contains("heavy-tail");
    assert!(warns("g = 1d2 == 1 -> 1 ; 1.9 * g, g") && warns("g = 1d2 == 1 -> 1 ; 2 * g, g"));
    assert!(
        !["100 * 1d6!", "g = 1d50 == 1 -> 1 ; 1 + g, g", "1d2! > 30", "1d6"].into_iter().any(warns)
    );
}
