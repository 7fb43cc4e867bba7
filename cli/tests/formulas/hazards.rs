//! Bad lines, hostile text, closed pipes and failing disks.

use std::io::{BufRead, BufReader, Write};

use rollvm::internal::is_unprintable;

use crate::{Desk, Ran};

#[test]
fn a_stream_answers_each_line_at_once_and_survives_bad_ones() {
    let desk = Desk::new();
    let mut child =
        desk.command(&["roll", "-", "--json", "--max-formula-bytes", "100"]).spawn().unwrap();
    let (mut stdin, mut stdout) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
    let long = "1".repeat(101) + "\n";
    let exchanges: [(&[u8], &str); 6] = [
        (b"\xef\xbb\xbf2d1\r\n", r#""value":2"#),
        (b"1d6 +\n", "syntax"),
        (b"\n  \n\xff\n", "bad-encoding"),
        (long.as_bytes(), "line-too-long"),
        (b"1 / (1d1 - 1)\r", "division-by-zero"),
        (b"2d1\n", r#""value":2"#),
    ];
    for (line, expected) in exchanges {
        let mut reply = String::new();
        stdin.write_all(line).unwrap();
        stdout.read_line(&mut reply).unwrap();
        assert!(reply.contains(expected), "{reply}");
    }
    drop(stdin);
    assert_eq!(child.wait().unwrap().code(), Some(1));

    let utf16: Vec<u8> = "\u{feff}３d1\r\n4d1".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let values: Vec<_> = desk
        .feed(&["roll", "-", "--json"], utf16)
        .json()
        .iter()
        .map(|reply| reply["results"][0]["value"].clone())
        .collect();
    assert_eq!(values, [3, 4]);
}

#[test]
fn an_encoding_can_be_named_for_files_and_streams() {
    let desk = Desk::new();
    desk.write("a.roll", b"\xc8\xfb = 3");
    let args = ["roll", "-", "-f", "a.roll", "--json", "--encoding", "cp949"];
    let reply = &desk.feed(&args, b"\xc8\xfb + 1\n").json()[0];
    assert_eq!(reply["results"][0]["value"], 4);
    assert_eq!(reply["warnings"], serde_json::json!([]));
    assert_eq!(desk.run(&["roll", "1", "--encoding", "klingon"]).status, 2);
}

#[test]
fn users_text_stays_text() {
    let desk = Desk::new();
    let nasty = "\x1b[2J\u{9b}\u{202e}</text><script>&";
    let formula =
        format!("1d2[{}] == 1 -> \"{nasty}\" ; \"=1+1\" // {nasty}", nasty.replace('[', ""));
    desk.write("a.roll", format!("x = {formula}"));
    let commands: [&[&str]; 9] = [
        &["roll", &formula, "-n", "9", "--seed", "1"],
        &["roll", &formula, "--json"],
        &["odds", &formula, "--svg", "a.svg"],
        &["odds", &formula, "--csv"],
        &["disasm", "a.roll"],
        &["roll", nasty],
        &["roll", "1", "-f", nasty],
        &["roll", "1d6", "--dice", nasty],
        &["roll", "1", "--seed", nasty],
    ];
    for args in commands {
        let Ran { stdout, stderr, .. } = desk.run(args);
        assert!(
            !(stdout.clone() + &stderr).contains(|c| c != '\n' && is_unprintable(c)),
            "{stdout:?} {stderr:?}"
        );
    }
    let svg = std::fs::read_to_string(desk.path("a.svg")).unwrap();
    assert!(
        svg.contains("&lt;script&gt;&amp;") && !svg.contains("<script") && !svg.contains('\x1b')
    );
    assert!(desk.run(&["odds", &formula, "--csv"]).stdout.contains(",\"'=1+1\","));
    assert!(desk.run(&["odds", "--csv", "--", "-1d2"]).stdout.contains("\n\"'-1d2\",-2,"));
}

#[test]
fn a_huge_roll_is_abbreviated_except_in_json() {
    let desk = Desk::new();
    assert!(desk.run(&["roll", "100000d6 + 5000 #+ 1d6"]).stdout.len() < 3000);
    assert_eq!(
        desk.run(&["roll", "100000d6", "--json"]).json()[0]["results"][0]["pools"][0]["dice"]
            .as_array()
            .unwrap()
            .len(),
        100_000
    );
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for args in [
        &["roll", "1d6", "-n", "1e15"][..],
        &["roll", "1d6", "-n", "1e15", "--json"],
        &["odds", "1d99999", "--csv"],
    ] {
        let desk = Desk::new();
        let mut child = desk.command(args).spawn().unwrap();
        drop(child.stdout.take());
        let ran: Ran = child.wait_with_output().unwrap().into();
        assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
    }
}

#[test]
fn a_failed_compile_leaves_every_file_as_it_was() {
    let desk = Desk::new();
    desk.write("good.roll", "x = 1d6").write("bad.roll", "x = 1d6 +").write("old.rbc", "old");
    let attempts = [
        ["bad.roll", "old.rbc"],
        ["bad.roll", "new.rbc"],
        ["good.roll", "no/such/folder.rbc"],
        ["good.roll", "good.roll"],
        ["good.roll", "bad.roll"],
        ["good.roll", "."],
    ];
    for [source, output] in attempts {
        let ran = desk.run(&["compile", source, "-o", output]);
        assert!(ran.status == 1 && ran.stderr.starts_with("error["), "{output}: {}", ran.stderr);
    }
    assert_eq!(std::fs::read_dir(desk.path("")).unwrap().count(), 3);
    assert_eq!(
        ["old.rbc", "good.roll"].map(|name| std::fs::read_to_string(desk.path(name)).unwrap()),
        ["old", "x = 1d6"]
    );
}

/// A limit on file size stands in for a full disk when its signal is ignored, and for a kill in the
/// middle of the write when it is not.
#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_leaves_the_old_file_whole() {
    let desk = Desk::new();
    desk.write("big.roll", (0..500).map(|n| format!("x{n} = {n}d6\n")).collect::<String>())
        .write("old.rbc", "old");
    for (setup, status) in [("trap '' XFSZ;", 1), ("", -1)] {
        let script =
            format!("{setup} ulimit -f 4; ulimit -c 0; exec \"$0\" compile big.roll -o old.rbc");
        let mut shell = std::process::Command::new("sh");
        let ran: Ran = shell
            .args(["-c", &script, env!("CARGO_BIN_EXE_rollvm")])
            .current_dir(desk.path(""))
            .output()
            .unwrap()
            .into();
        assert_eq!(
            (ran.status, std::fs::read_to_string(desk.path("old.rbc")).unwrap().as_str()),
            (status, "old"),
            "{}",
            ran.stderr
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn devices_are_refused_without_hanging() {
    let desk = Desk::new();
    desk.write("a.roll", "import \"/dev/zero\"");
    assert_eq!(
        desk.run(&["roll", "1", "-f", "/dev/zero", "--json"]).json()[0]["error"]["code"],
        "file-too-large"
    );
    assert_eq!(
        desk.run(&["roll", "1", "-f", "a.roll", "--json"]).json()[0]["error"]["code"],
        "unreadable-file"
    );
    let full: Ran = desk
        .command(&["roll", "1"])
        .stdout(std::fs::File::create("/dev/full").unwrap())
        .output()
        .unwrap()
        .into();
    assert!(full.status == 1 && full.stderr.contains("cannot write the output"));
}

/// Runs a command, and presses Ctrl-C as soon as it listens for that.
#[cfg(target_os = "linux")]
fn interrupted(args: &[&str]) -> Ran {
    let desk = Desk::new();
    let child = desk.command(args).spawn().unwrap();
    // The kernel lists the signals that a process catches, and SIGINT is the second bit.
    let catches_interrupts = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
        u64::from_str_radix(caught.trim(), 16).unwrap() & 2 != 0
    };
    while !catches_interrupts() {
        std::thread::yield_now();
    }
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .status()
        .unwrap();
    child.wait_with_output().unwrap().into()
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_stops_odds() {
    let ran = interrupted(&["odds", "30000d100", "--max-odds-steps", "1000T", "--json"]);
    assert_eq!((ran.status, &ran.json()[0]["error"]["code"]), (130, &"cancelled".into()));
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_prints_the_result_so_far() {
    let ran = interrupted(&["sim", "3d6", "-n", "1e15", "--json"]);
    let reply = &ran.json()[0];
    let counts = reply["results"][0]["outcomes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|pair| pair[1].as_u64().unwrap());
    assert_eq!(
        (ran.status, &reply["partial"], reply["n"].as_u64()),
        (130, &true.into(), Some(counts.sum()))
    );
}
