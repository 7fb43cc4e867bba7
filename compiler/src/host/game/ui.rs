//! Plain objects for `ui`. They remember what a script tells them, and draw nothing.

use std::collections::BTreeMap;

use rollvm::Error;
use rollvm::script::{Call, Callback, Object, Value};

use super::state::Values;

pub const ROOT: Object = Object(0);

/// Finding a child takes a look at its siblings, so their number is bounded.
const MOST_COMPONENTS: usize = 20_000;
/// A button's callbacks, in the order that a press calls them.
const HANDLERS: [&str; 3] = ["setdown", "setup", "setpressed"];

#[derive(Debug, Default)]
struct Place {
    parent: Option<Object>,
    children: Vec<Object>,
}

#[derive(Debug)]
pub struct Ui {
    /// Every component that has not been recycled.
    tree: BTreeMap<Object, Place>,
    members: Values,
    /// The highest number in use.
    last: Object,
}

fn folder(object: Object) -> String {
    format!("{}.", object.0)
}

impl Ui {
    pub fn new(memory_bytes: usize, last: Object) -> Self {
        Self { tree: BTreeMap::new(), members: Values::new(memory_bytes), last }
    }

    /// Runs a function of `ui`, if it is one that makes or removes components.
    pub fn call(
        &mut self,
        function: &str,
        args: &[Value<'static>],
    ) -> Result<Option<Value<'static>>, Error> {
        Ok(Some(match function {
            "addpanel" | "addbutton" | "addtext" | "addanim" | "addcanvas" => {
                let object = self.make(ROOT)?;
                if let ("addtext", [text]) = (function, args) {
                    self.set(object, "text", text.clone())?;
                }
                object.into()
            }
            // The game has eight of its own.
            "addstyle" => 9.into(),
            "clear" => {
                self.clear(ROOT);
                Value::Null
            }
            _ => return Ok(None),
        }))
    }

    fn make(&mut self, parent: Object) -> Result<Object, Error> {
        let made = Object(self.last.0.wrapping_add(1).max(1));
        self.attach(made, parent, None)?;
        self.last = made;
        Ok(made)
    }

    fn attach(&mut self, child: Object, parent: Object, at: Option<usize>) -> Result<(), Error> {
        // A component that was recycled comes back if it is used again.
        let grows = !self.tree.contains_key(&child) || !self.tree.contains_key(&parent);
        if grows && self.tree.len() > MOST_COMPONENTS {
            let error = Error::new(
                "out-of-memory",
                format!("there are more than {MOST_COMPONENTS} components"),
            );
            return Err(error.with_help("make them once, or call `ui.Clear()` first"));
        }
        self.detach(child);
        self.tree.entry(child).or_default().parent = Some(parent);
        let children = &mut self.tree.entry(parent).or_default().children;
        children.insert(at.unwrap_or(usize::MAX).min(children.len()), child);
        Ok(())
    }

    fn detach(&mut self, child: Object) {
        let parent = self.tree.get_mut(&child).and_then(|place| place.parent.take());
        if let Some(Place { children, .. }) = parent.and_then(|parent| self.tree.get_mut(&parent)) {
            children.iter().rposition(|&it| it == child).map(|at| children.remove(at));
        }
    }

    /// Recycles all that lies in a component.
    fn clear(&mut self, object: Object) {
        let mut gone = self
            .tree
            .get_mut(&object)
            .map(|place| std::mem::take(&mut place.children))
            .unwrap_or_default();
        while let Some(child) = gone.pop() {
            gone.extend(self.tree.remove(&child).unwrap_or_default().children);
            self.members.remove_all(&folder(child));
        }
    }

    fn recycle(&mut self, object: Object) {
        self.clear(object);
        self.detach(object);
        self.tree.remove(&object);
        self.members.remove_all(&folder(object));
    }

    pub fn set(&mut self, object: Object, name: &str, value: Value<'static>) -> Result<(), Error> {
        self.members.set(folder(object) + name, value)
    }

    /// What was written, or else what a new component has.
    pub fn member(&self, object: Object, name: &str) -> Option<Value<'_>> {
        let place = self.tree.get(&object);
        self.members.get(&(folder(object) + name)).or_else(|| {
            Some(match name {
                "parent" => place?.parent?.into(),
                "children" => Value::Array(
                    place.iter().flat_map(|it| &it.children).map(|&it| it.into()).collect(),
                ),
                "lines" => Value::Array(
                    self.member(object, "text")?
                        .to_string()
                        .split("\\n")
                        .flat_map(str::lines)
                        .map(|it| it.to_owned().into())
                        .collect(),
                ),
                "absolutex" | "absolutey" => {
                    self.member(object, name.trim_start_matches("absolute"))?
                }
                "x" | "y" | "frame" | "duration" | "pivotx" | "pivoty" => 0.into(),
                "w" | "h" => 5.into(),
                "style" => 1.into(),
                "clip" | "flipx" | "flipy" | "loop" | "playing" | "paused" | "gamepause"
                | "playonstart" => false.into(),
                "text" => "".into(),
                "visible" => "inherit".into(),
                "anchor" | "dock" => "center_center".into(),
                "ax" | "ay" | "dx" | "dy" => "center".into(),
                "align" => "left".into(),
                "color" | "tcolor" | "bcolor" | "hcolor" => "#ffffff".into(),
                "sound" => "confirm".into(),
                "blend" => "opaque".into(),
                _ => return None,
            })
        })
    }

    pub fn call_method(
        &mut self,
        object: Object,
        call: &Call<'_>,
    ) -> Result<Option<Value<'static>>, Error> {
        let index = |value: &Value<'_>| {
            if let &Value::Int(at) = value { usize::try_from(at).ok() } else { None }
        };
        match (call.name, call.args) {
            ("add", [Value::Object(child), at @ ..]) => {
                self.attach(*child, object, at.first().and_then(index))?
            }
            ("remove", [Value::Object(child)]) => self.recycle(*child),
            ("remove", [at])
                if let Some(&child) =
                    index(at).and_then(|at| self.tree.get(&object)?.children.get(at)) =>
            {
                self.recycle(child)
            }
            ("add" | "remove", _) => {
                return Err(Error::new(
                    "wrong-arguments",
                    format!("`{}` needs a component", call.spelling),
                ));
            }
            ("clear", _) => self.clear(object),
            ("recycle", _) => self.recycle(object),
            ("addlayer", _) => return Ok(Some(self.make(object)?.into())),
            ("play" | "stop", _) => self.set(object, "playing", (call.name == "play").into())?,
            ("get", _) => return Ok(Some(" ".into())),
            ("pause" | "load" | "set" | "setfg" | "setbg", _) => {}
            (name, [function]) if HANDLERS.contains(&name) => {
                self.set(object, &format!("{name}()"), function.clone())?
            }
            _ => return Ok(None),
        }
        Ok(Some(Value::Null))
    }

    /// The first button with this text, and the callbacks that pressing it calls.
    pub fn button(&self, text: &str) -> Option<(Object, Vec<Callback>)> {
        let callback = |object, handler| match self.member(object, &format!("{handler}()")) {
            Some(Value::Function(callback, _)) => Some(callback),
            _ => None,
        };
        let shows = |&&object: &&Object| {
            self.member(object, "text").is_some_and(|it| it.to_string() == text)
        };
        let callbacks = |&object| {
            (object, Vec::from_iter(HANDLERS.iter().filter_map(|it| callback(object, it))))
        };
        self.tree.keys().filter(shows).map(callbacks).find(|(_, callbacks)| !callbacks.is_empty())
    }
}
