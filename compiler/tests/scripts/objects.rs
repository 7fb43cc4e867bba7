//! A host that has objects of its own, and keeps a script's functions.

use std::collections::BTreeMap;

use rollvm::Error;
use rollvm::script::{Call, Callback, Host, Object, Print, Runtime, Value};

use crate::compile;

/// Its objects remember their members, and object 0 is `ui.root`.
#[derive(Default)]
struct Game {
    members: BTreeMap<(Object, String), Value<'static>>,
    made: u32,
    hp: i32,
    callbacks: Vec<Callback>,
    told: Vec<String>,
}

impl Host for Game {
    fn has_objects(&self) -> bool {
        true
    }

    fn state(&mut self, name: &str) -> Option<Value<'_>> {
        [("ui.root", Object(0).into()), ("hp", self.hp.into())]
            .into_iter()
            .find(|it| it.0 == name)
            .map(|it| it.1)
    }

    fn set_state(&mut self, name: &str, value: Value<'static>) -> Result<bool, Error> {
        let ("hp", Value::Int(hp)) = (name, value) else { return Ok(false) };
        self.hp = hp;
        Ok(true)
    }

    fn call(&mut self, call: &Call<'_>) -> Result<Option<Value<'_>>, Error> {
        self.made += u32::from(call.name == "ui.add");
        Ok(match call.name {
            "ui.add" => Some(Object(self.made).into()),
            "math.tan" | "game.where" => Some(call.file.to_owned().into()),
            _ => None,
        })
    }

    fn member(&mut self, object: Object, name: &str) -> Option<Value<'_>> {
        self.members.get(&(object, name.to_owned())).cloned()
    }

    fn set_member(
        &mut self,
        object: Object,
        name: &str,
        value: Value<'static>,
    ) -> Result<bool, Error> {
        self.members.insert((object, name.to_owned()), value);
        Ok(name != "id")
    }

    fn call_method(&mut self, object: Object, call: &Call<'_>) -> Result<Option<Value<'_>>, Error> {
        let ("onpress", [Value::Function(callback, _)]) = (call.name, call.args) else {
            return Ok(None);
        };
        self.callbacks.push(*callback);
        Ok(Some((object.0 as i32).into()))
    }

    fn print(&mut self, print: &Print<'_>) {
        self.told.push(print.text.to_owned());
    }

    fn error(&mut self, error: Error) {
        self.told.push(error.code().to_owned());
    }
}

fn played(source: &str) -> (Runtime, Game) {
    let (mut runtime, mut game) =
        (Runtime::seeded(&compile(source).unwrap().output, 1), Game::default());
    runtime.frame(&mut game).unwrap();
    (runtime, game)
}

#[test]
fn members_are_read_and_written() {
    for (source, told) in [
        (
            "var a = ui.Add()\nvar b = a\na.W = 2\nb.w += 3\n>@a.w@ @a.h@ @a = b@ @a = ui.Add()@ @Type(a)@",
            "5 null True False object",
        ),
        (
            "ui.root.w = 2\nui.root.w *= 4\nui.root.box = ui.Add()\nui.root.box.x = 1\n>@ui.root.w@ @ui.root.box.x@",
            "8 1",
        ),
        ("ui.root.list = [1, 2]\n>@ui.root.list.Count()@", "2"),
        ("hp = 4\nhp += 2\n>@hp@\nmaxhp = 1\nfoe.hp = 1", "6; read-only; read-only"),
        ("var a = ui.Add()\na.id = 1\na.Explode()", "read-only; unknown-function"),
        (
            ">@game.Where()@ @math.Tan(0)@\nimport Part\n=== Part\n>@game.Where()@",
            "main main; Part",
        ),
    ] {
        assert_eq!(played(source).1.told.join("; "), told, "{source}");
    }
}

#[test]
fn a_callback_outlives_its_frame_and_a_save_until_it_is_released() {
    let source = "var b = ui.Add()\nvar part = new Part\nb.OnPress(part.Count)\nui.root.OnPress(part.Count)\npart = null\n\
                  for i = 1..5000\n  var garbage = [i]\n=== Part\nvar n = 0\nfunc Count(step, name)\n  n += step\n  return name + n";
    let (runtime, mut game) = played(source);
    let callback = game.callbacks[0];
    assert_eq!((&game.callbacks[..], runtime.objects()), (&[callback; 2][..], vec![Object(1)]));
    let mut runtime = Runtime::load(&compile(source).unwrap().output, &runtime.save()).unwrap();
    let mut call =
        |runtime: &mut Runtime| runtime.call_back(callback, &[2.into(), "n".into()], &mut game);
    assert_eq!([call(&mut runtime), call(&mut runtime)], [Ok("n2".into()), Ok("n4".into())]);
    runtime.release(callback);
    assert_eq!(call(&mut runtime).unwrap_err().code(), "not-a-function");
}
