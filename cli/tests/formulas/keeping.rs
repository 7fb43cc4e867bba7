//! Nothing is lost: sources are never overwritten, and what lasts in a session really does.

use serde_json::json;

use crate::Desk;

#[test]
fn no_output_replaces_a_source() {
    let desk = Desk::new();
    let files =
        [("d.roll", "import \"lib\"\nattack = bonus"), ("lib", "bonus = 1d4"), ("old.rbc", "x")];
    files.iter().for_each(|(name, text)| _ = desk.write(name, text));
    for line in [
        "odds attack -f d.roll --svg d.roll",
        "sim attack -f d.roll --svg ./lib",
        "odds 1d6 --svg old.rbc",
        "compile d.roll -o lib",
    ] {
        let ran = desk.run(&line.split(' ').collect::<Vec<_>>());
        assert!(ran.status == 1 && ran.stderr.contains("would destroy"), "{line}: {}", ran.stderr);
    }
    assert!(
        desk.feed(&["repl", "-f", "d.roll"], "odds attack --svg lib").stderr.contains("destroy")
    );
    for (name, text) in files {
        assert_eq!(std::fs::read_to_string(desk.path(name)).unwrap(), text);
    }
}

#[cfg(unix)]
#[test]
fn a_dangling_link_stays_a_link() {
    let desk = Desk::new();
    desk.write("a.roll", "x = 1d6").write("out/keep", "");
    std::os::unix::fs::symlink("real.rbc", desk.path("out/link.rbc")).unwrap();
    assert_eq!(desk.run(&["compile", "a.roll", "-o", "out/link.rbc"]).status, 0);
    assert!(desk.path("out/link.rbc").is_symlink() && desk.path("out/real.rbc").is_file());
}

#[test]
fn the_repl_keeps_each_rolls_effect_and_answers_in_the_form_asked() {
    let desk = Desk::new();
    let ran = desk.feed(&["repl"], "hp = 1d1 + 9\nroll $hp -= 1 -n 3\n");
    let values = ran.stdout.lines().filter_map(|line| line.split_once(" ←"));
    assert_eq!(values.map(|(value, _)| value).collect::<Vec<_>>(), ["9", "8", "7"]);
    let ran = desk.feed(&["repl"], "odds 1/0 --json\nsim 1 + --json\n");
    let codes: Vec<_> = ran.json().iter().map(|it| it["error"]["code"].clone()).collect();
    assert_eq!(codes, ["division-by-zero", "syntax"]);
}

#[cfg(unix)]
#[test]
fn the_repl_takes_paths_as_they_are_completed_or_quoted() {
    let desk = Desk::new();
    desk.write("my file.roll", "x = 1d6");
    let typed = "load my\\ file.roll\nload \"my file.roll\"\nodds x --svg \"a b.svg\"\nodds --svg=c\\ d.svg\nroll \"a  b\" == \"a b\"";
    let ran = desk.feed(&["repl"], typed);
    assert!(ran.status == 0 && ran.stdout.contains("false ←"), "{}{}", ran.stdout, ran.stderr);
    assert!(desk.path("a b.svg").exists() && desk.path("c d.svg").exists());
}

#[test]
fn a_flag_may_come_before_a_negative_formula() {
    let ran = Desk::new().run(&["roll", "--json", "-1d1"]);
    assert_eq!(ran.json()[0]["results"][0]["value"], -1);
}

#[test]
fn odds_and_sim_read_lines() {
    for command in ["odds", "sim"] {
        let ran = Desk::new().feed(&[command, "-", "--json"], "1d1\n\n1 +\n2d1\n");
        let means = ran.json().into_iter().map(|it| it["results"][0]["mean"].clone());
        assert_eq!((ran.status, means.collect()), (1, json!([1, null, 2])));
    }
}

#[test]
fn each_fraction_stands_beside_its_own_outcome() {
    let rows = |formula| {
        let text = Desk::new().run(&["odds", formula, "--exact"]).stdout;
        let rows = text.lines().skip_while(|line| !line.contains("exactly")).skip(1);
        let is_figure = |cell: &&str| cell.is_ascii() && !cell.ends_with('%');
        let row =
            |line: &str| line.split_whitespace().filter(is_figure).collect::<Vec<_>>().join(" ");
        rows.filter(|line| line.contains('%')).map(row).collect::<Vec<_>>()
    };
    assert_eq!(
        rows("d{1:1, 2:2} + 0.0000001, d{1:3, 2}"),
        ["1 0 3/4", "1.0000001 1/3 0", "2 0 1/4", "2.0000001 2/3 0"]
    );
    assert_eq!(rows(r#"d{"z": 3, "a"}"#), ["a 1/4", "z 3/4"]);
}

#[test]
fn csv_marks_what_a_spreadsheet_would_convert() {
    let converted =
        ["1-Jan", "Mar 5", "10 AM", "TRUE", "#N/A", "SEPT2", "5. Mai", "2026-01-02T03:04"];
    let kept = ["2d6", "May", "5 gold", "truly", "Market 5"];
    let faces = converted.iter().chain(&kept).map(|face| format!("\"{face}\""));
    let formula = format!("d{{{}}}", faces.collect::<Vec<_>>().join(","));
    let table = Desk::new().run(&["odds", &formula, "--csv"]).stdout;
    converted.iter().for_each(|face| assert!(table.contains(&format!(",\"'{face}\",")), "{face}"));
    kept.iter().for_each(|face| assert!(table.contains(&format!(",\"{face}\",")), "{face}"));
}

#[test]
fn an_empty_or_misnamed_file_is_named_as_the_cause() {
    let desk = Desk::new();
    ["e.roll", "e.json", "e.rbc", "e.toml", "e.txt"]
        .iter()
        .for_each(|name| _ = desk.write(name, ""));
    desk.write("x.roll.txt", "hit = 1d20 + 5").write("m.json.txt", r#"{"a": "1d6"}"#);
    for (line, cause) in [
        ("check e.roll", "is empty"),
        ("check e.json", "is empty"),
        ("check e.rbc", "is empty"),
        ("check e.toml", "is empty"),
        ("run e.txt --frames e.json", "`e.json` is empty"),
        ("check x.roll.txt", "rename it to `x.roll`"),
        ("roll hit -f x.roll", "saved as `x.roll.txt`"),
        ("roll a -f m.json.txt", "rename it to `m.json`"),
    ] {
        let said = desk.run(&line.split(' ').collect::<Vec<_>>()).stderr;
        assert!(said.contains(cause), "{line}: {said}");
    }
}
