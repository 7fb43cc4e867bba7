//! `rollvm run`, and scripts in the other commands, as a user meets them.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value as Json, json};
use tempfile::TempDir;

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn json(&self) -> Vec<Json> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn rollvm(folder: impl AsRef<Path>, args: &str, stdin: &str) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rollvm"));
    command.args(args.split(' ')).current_dir(&folder).env("NO_COLOR", "1");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { status: output.status.code().unwrap(), stdout, stderr }
}

fn run(source: &str, args: &str, stdin: &str) -> Outcome {
    rollvm(folder(&[("main.txt", source)]), &format!("run main.txt {args}"), stdin)
}

#[test]
fn json_has_a_line_for_each_frame() {
    let source = ">Hi @hp@\nequipl poison sword\n>o1,-2,#red,x\n>@DRAW.bg(1, 2, #red)@";
    let ran = run(source, "--json --frames -", "{\"HP\":3}\n{}\n");
    let out = json!([
        { "kind": "print", "text": "Hi 3" },
        { "kind": "command", "name": "equipL", "args": "poison sword" },
        { "kind": "print", "text": "x", "origin": "player", "x": 1, "y": -2, "color": "#red" },
        { "kind": "command", "name": "draw.Bg", "args": "1, 2, #red" },
        { "kind": "print", "text": "null" },
    ]);
    assert_eq!(ran.json(), [0, 1].map(|frame| json!({ "frame": frame, "out": out })));
    assert_eq!(ran.status, 0);
}

#[test]
fn a_run_goes_on_after_errors_and_ends_with_status_1() {
    let source = "var n = 0\nn++\n>@1 / (n - 1)@\nfor i = 0..1\n  ?n = 2\n    i = 0";
    let ran = run(source, "--json -n 3 --max-steps 1000", "");
    let frames = ran.json();
    assert_eq!(
        (&frames[0]["out"][0]["kind"], &frames[0]["out"][0]["line"]),
        (&json!("error"), &json!(3))
    );
    assert_eq!(frames[1]["out"][1]["code"], "too-many-steps");
    assert_eq!((&frames[2]["out"], ran.status), (&json!([{ "kind": "print", "text": "0" }]), 1));
    assert!(run(source, "-n 1", "").stderr.contains("main.txt, line 3"));
}

#[test]
fn a_bad_frame_is_named_by_its_line_and_changes_nothing() {
    let frames = "{\"hp\":1}\n\n{oops\n[1]\n{\"hp\":2,\"foe\":{}}\n{\"hp\":3000000000}\n{\"hp\":\"7\"}\n{}\n{\"hp\":null}";
    let ran = run(">@hp@", "--frames -", frames);
    assert_eq!((&*ran.stdout, ran.status), ("   0  > 1\n   1  > 1\n   2  > 0\n", 1));
    for said in ["line 3 of", "line 4 of", "line 5 of", "must be flat", "line 6 of", "no quotes"] {
        assert!(ran.stderr.contains(said), "{said} in {}", ran.stderr);
    }
    assert!(ran.stderr.contains("warning[null-number]: line 9 of"), "{}", ran.stderr);
}

#[test]
fn files_from_windows_editors_work() {
    let encodings: [fn(&str) -> Vec<u8>; 2] = [
        |text| text.as_bytes().to_vec(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for encode in encodings {
        let folder = folder(&[("Lib/Pet.txt", ">pet")]);
        let source = "\u{feff}?foe = é\r\n\t>@foe@\r\nimport lib\\pet\r\n";
        fs::write(folder.path().join("MAIN.TXT"), encode(source)).unwrap();
        fs::write(folder.path().join("f.jsonl"), encode("\u{feff}{\"foe\":\"Épée\"}\r\n")).unwrap();
        let ran = rollvm(&folder, "run MAIN.TXT --frames f.jsonl", "");
        assert_eq!(ran.stdout, "   0  > Épée\n   0  > pet\n", "{}", ran.stderr);
    }
}

#[test]
fn storage_lasts_and_is_bounded() {
    let source = "storage.Incr(n)\nstorage.Set(a, [storage.Get(a, 0)])\n\
                  >@storage.Get(n)@ @storage.Get(a)@ @storage.Has(b)@ @storage.Keys()@";
    assert_eq!(
        run(source, "-n 2", "").stdout,
        "   0  > 1 [0] False [a, n]\n   1  > 2 [[0]] False [a, n]\n"
    );
    let ran = run("for i = 1..9999\n  storage.Set(i, i)", "--json --max-memory-bytes 50000", "");
    assert_eq!(ran.json()[0]["out"][0]["code"], "out-of-memory");
}

#[test]
fn imports_stay_inside_the_root() {
    let folder = folder(&[
        ("top.txt", ">top"),
        ("game/main.txt", "import top\nimport game/main"),
        ("game/climb.txt", "import ../top"),
        ("game/linked.txt", "import link"),
    ]);
    let code = |args| rollvm(&folder, args, "").json()[0]["error"]["code"].clone();
    assert_eq!(code("run game/main.txt --json"), "unreadable-file");
    assert_eq!(code("check game/climb.txt --json"), "import-outside-root");
    assert_eq!(rollvm(&folder, "run game/main.txt --root game/..", "").stdout, "   0  > top\n");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../top.txt", folder.path().join("game/link.txt")).unwrap();
        assert!(rollvm(&folder, "run game/linked.txt", "").stderr.contains("outside the root"));
    }
}

#[test]
fn bytecode_runs_without_its_sources() {
    let sources = folder(&[("main.stone", "import A"), ("A.txt", ">@rng@ @roll(\"3d6\")@")]);
    assert_eq!(rollvm(&sources, "check main.stone --json", "").json()[0]["imports"], json!(["A"]));
    assert_eq!(rollvm(&sources, "compile main.stone -o out.rbc", "").status, 0);
    let from_source = rollvm(&sources, "run main.stone -n 3 --seed 5", "").stdout;
    fs::remove_file(sources.path().join("A.txt")).unwrap();
    assert_eq!(rollvm(&sources, "run out.rbc -n 3 --seed 5", "").stdout, from_source);
    assert_ne!(rollvm(&sources, "run out.rbc -n 3 --seed 6", "").stdout, from_source);
    assert!(rollvm(&sources, "disasm out.rbc", "").stdout.contains("Import"));
}

#[test]
fn a_scripts_text_cannot_drive_the_terminal() {
    for args in ["-n 1", "--screen", "--json"] {
        let ran = run(">a\x1b[2J\u{9b}\nplay \x1b]0;\n>@1 - \"\x1b\"@", args, "");
        assert!(ran.stdout.contains("[2J"), "{args}");
        assert!(!(ran.stdout + &ran.stderr).contains(['\x1b', '\u{9b}']), "{args}");
    }
}

#[test]
fn the_screen_clips_and_layers() {
    let source = ">gone\ndraw.Clear()\ndraw.Box(0, 0, 6, 3, #red, 3)\n>`1,1,abcd\n>`1,1,#X\n\
                  >`-1,3,x한글\n>`1,3,y\n>`7,0,@draw.GetSymbol(2, 1)@@screen.w@toolong\n\
                  >c2147483647,-2147483648,far\ndraw.Bg(-5, -5, #blue, 2147483647, 2147483647)";
    let ran = run(source, "--screen --frames -", "{\"screen.w\":12}");
    assert_eq!(ran.stdout, "frame 0\n+----+ X12to\n|aXcd|\n+----+\n y글\n");
}

#[test]
fn a_frame_may_draw_only_so_many_cells() {
    let errors = |times: u32| {
        let source = format!("for i = 1..{times}\n  draw.Bg(0, 0, #red, 100, 100)");
        run(&source, "--screen --frames -", "{\"screen.w\":100,\"screen.h\":100}").stderr
    };
    assert_eq!(errors(1000), "");
    assert!(errors(1001).contains("limit of 10000000 cells"));
}

#[test]
fn the_examples_run() {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/scripts");
    let combat = rollvm(examples, "run combat.txt --frames fight.jsonl --seed 1", "");
    let campfire = rollvm(examples, "run campfire.txt -n 300 --screen --seed 1", "");
    assert_eq!((&*combat.stderr, &*campfire.stderr), ("", ""));
    let last = &campfire.stdout[campfire.stdout.rfind("frame").unwrap()..];
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../snapshots");
    insta::with_settings!({ snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("script_examples", format!("{}\n{last}", combat.stdout));
    });
}

#[test]
fn frames_answer_calls_and_press_buttons() {
    let script = "var b = ui.AddButton()\nb.text = Go\nb.SetPressed(Pressed)\nfunc Pressed(it)\n  >@it.text@ @it.parent = ui.root@ @ui.root.children.Count()@\n\
                  >@item.GetCooldown(\"mask\")@ @item.GetCooldown(bash)@\nstorage.Set(k, 1)\nimport Part";
    let folder = folder(&[("main.txt", script), ("Part.txt", ">@storage.Keys()@")]);
    let frames = "{}\n{\"item.GetCooldown()\":5,\"item.GetCooldown(\\\"mask\\\")\":9,\"ui.press\":\"Go\"}\n{}";
    let played = rollvm(&folder, "run main.txt --frames -", frames);
    let prints =
        Vec::from_iter(played.stdout.lines().filter_map(|line| Some(line.split_once("> ")?.1)));
    assert_eq!(
        (played.status, prints),
        (0, vec!["0 0", "[]", "Go True 1", "9 5", "[]", "9 5", "[]"])
    );
}

#[test]
fn a_run_is_saved_and_carried_on() {
    let folder = folder(&[(
        "main.txt",
        "var n = 0\nvar old = ui.AddPanel()\nn++\n>@n@ @old = ui.AddPanel()@",
    )]);
    rollvm(&folder, "run main.txt -n 3 --save run.json", "");
    assert!(
        rollvm(&folder, "run main.txt --load run.json --save run.json", "")
            .stdout
            .contains("> 4 False")
    );
    let before = fs::read(folder.path().join("run.json")).unwrap();
    assert_eq!(rollvm(&folder, "run main.txt --frames none.jsonl --save run.json", "").status, 1);
    assert_eq!(fs::read(folder.path().join("run.json")).unwrap(), before);
}

#[test]
fn a_save_holds_every_frame_though_nobody_reads_the_log() {
    let frames = "{}\n".repeat(20_000);
    let folder = folder(&[("main.txt", "var n = 0\nn++\n>@n@"), ("f.jsonl", &frames)]);
    for frames in ["--frames f.jsonl", "-n 20000"] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rollvm"));
        command
            .current_dir(&folder)
            .args(format!("run main.txt {frames} --save s.json").split(' '));
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        drop(child.stdout.take());
        assert!(child.wait().unwrap().success());
        let next = rollvm(&folder, "run main.txt --load s.json", "").stdout;
        assert!(next.ends_with("> 20001\n"), "{frames}: {next}");
    }
}

#[test]
fn recycled_components_count_again_once_they_are_added() {
    let script = "var all = []\nfor i = 1..20001\n  var made = ui.AddPanel()\n  made.Recycle()\n  all.Add(made)\n\
                  for old : all\n  ui.root.Add(old)\n>@ui.root.children.Count()@";
    assert!(run(&script.replace("20001", "20000"), "-n 1", "").stdout.ends_with("> 20000\n"));
    assert!(run(script, "-n 1", "").stderr.contains("20000 components"));
}
