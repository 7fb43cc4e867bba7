//! Saves. `data/saved.json` is never made again: every release must carry on from it.

use rollvm::script::Runtime;
use rollvm::script::internal::reseal;

use crate::{Recorder, compile};

const SOURCE: &str = include_str!("data/saved.txt");
/// After one frame, with the seed 1.
const V1: &str = include_str!("data/saved.json");

fn next_frame(source: &str, save: &[u8]) -> Result<String, &'static str> {
    let mut runtime =
        Runtime::load(&compile(source).unwrap().output, save).map_err(|it| it.code())?;
    Ok(Recorder::default().frame(&mut runtime).join("; "))
}

fn save_of(source: &str) -> Vec<u8> {
    let mut runtime = Runtime::seeded(&compile(source).unwrap().output, 1);
    Recorder::default().frame(&mut runtime);
    runtime.save()
}

#[test]
fn version_1_carries_on_as_if_it_had_never_stopped() {
    let mut steady = Runtime::seeded(&compile(SOURCE).unwrap().output, 1);
    let [_, second] = [(); 2].map(|()| Recorder::default().frame(&mut steady).join("; "));
    assert!(second.starts_with(">2; >2 [0.1, Infinity, null, True, é, math.Abs, 1, 2] 2 -12345678912345678912300 3 3 kept "), "{second}");
    assert_eq!(next_frame(SOURCE, V1.as_bytes()), Ok(second));
}

#[test]
fn a_save_loads_under_an_edited_script() {
    let save = save_of("var a = 1\nvar gone = 2\na += 10");
    assert_eq!(next_frame("var fresh = 5\nvar a = 1\n>@a@ @fresh@", &save), Ok(">11 5".into()));
    let save = save_of("func F()\n  return 1\nvar f = F\nvar g = func()\n  return 2");
    let edited = "var g = func()\n  return 4\nfunc F()\n  return 3\nvar f\n>@f()@ @g()@";
    assert_eq!(next_frame(edited, &save), Ok(">3 4".into()));
    let reordered = format!("var h = func()\n  return 5\n{edited}");
    assert_eq!(next_frame(&reordered, &save), Ok(">3 4".into()));
    for source in [edited.replace("F()", "E()"), edited.replace("var g", "var h")] {
        assert_eq!(next_frame(&source, &save), Err("script-changed"));
    }
    let made = "func Make()\n  return func()\n    return 1\nvar f = Make()";
    assert_eq!(
        next_frame(&format!("var h = func()\n{made}"), &save_of(made)),
        Err("script-changed")
    );
    assert_eq!(next_frame(">no part", V1.as_bytes()), Err("script-changed"));
}

#[test]
fn a_damaged_save_is_refused() {
    let altered = |from, to| V1.replacen(from, to, 1).into_bytes();
    for (save, code) in [
        (Vec::new(), "damaged-save"),
        (V1.as_bytes()[..200].to_vec(), "damaged-save"),
        (altered("kept", "lost"), "damaged-save"),
        (altered("rollvm-script", "rollvm-save"), "damaged-save"),
        (altered("\"version\":1", "\"version\":2"), "newer-version"),
        (reseal(&altered("{\"cell\":", "{\"cell\":99")).unwrap(), "damaged-save"),
    ] {
        assert_eq!(next_frame(SOURCE, &save), Err(code));
    }
}
