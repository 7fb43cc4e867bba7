//! Player scripts: Stonescript, run one frame at a time.
//!
//! A [`Script`] is compiled once and never changes. A [`Runtime`] holds the variables of one run of
//! it, and the game takes part as a [`Host`].
//!
//! ```
//! use rollvm::script::{Host, Print, Runtime};
//!
//! struct Log(Vec<String>);
//!
//! impl Host for Log {
//!     fn print(&mut self, print: &Print<'_>) {
//!         self.0.push(print.text.to_owned());
//!     }
//! }
//!
//! let source = "var frames = 0\nframes++\n>Frame @frames@";
//! let script = rollvm_compiler::Compiler::new().compile_script("main.txt", source)?.output;
//! let (mut runtime, mut log) = (Runtime::seeded(&script, 42), Log(Vec::new()));
//! runtime.frame(&mut log)?;
//! runtime.frame(&mut log)?;
//! assert_eq!(log.0, ["Frame 1", "Frame 2"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arrays;
mod big;
mod crossing;
mod fallbacks;
mod format;
mod frame;
mod heap;
mod host;
mod lasting;
mod layout;
mod math;
mod methods;
mod names;
mod native;
mod objects;
mod operators;
mod outside;
mod print;
mod save;
mod strings;
mod work;

use std::fmt;
use std::sync::Arc;

use self::frame::Frame;
use self::heap::{Heap, Val};
pub use self::host::{Call, Callback, Host, Object, Value};
use self::lasting::Lasting;
use self::layout::Layout;
use self::native::Native;
pub use self::print::{Color, Origin, Place, Print};
use self::work::Work;
use crate::base::limits::Budget;
use crate::bytecode::{FunctionId, Language};
use crate::dynamic::{Module, RunContext, Runner, Stop};
use crate::{DiceSource, Error, Limits, Result, Seeded};

/// What the compiler needs to build a script. This is not public API.
#[doc(hidden)]
pub mod internal {
    pub use super::layout::{Declarations, File, FileId, NameId, SlotId};
    pub use super::names::has_fallback;
    pub use super::names::{command, is_namespace, is_numeric_state, is_reserved, is_state};
    pub use super::native::Native;
    pub use super::print::is_marker;
    pub use super::save::reseal;
    use super::{Language, Module, Result, Script};
    use crate::bytecode::Verified;

    /// Checks a script's declarations and lowers its code.
    pub fn script(unit: Verified) -> Result<Script> {
        Script::new(Module::new(unit, Language::Script)?)
    }

    /// A script's bytecode.
    pub fn unit_of(script: &Script) -> &Verified {
        &script.0.module.unit
    }
}

/// A compiled script with all that it imports. It is immutable, `Send`, `Sync` and cheap to clone.
#[derive(Clone)]
pub struct Script(Arc<Layout>);

impl Script {
    fn new(module: Module) -> Result<Self> {
        Ok(Self(Arc::new(Layout::new(module)?)))
    }

    /// Loads and verifies an `.rbc` file.
    ///
    /// ```
    /// # let compiled = rollvm_compiler::Compiler::new().compile_script("main.txt", ">Hi")?;
    /// # let bytes = compiled.output.to_bytes();
    /// let script = rollvm::script::Script::from_bytes(&bytes)?;
    /// assert_eq!(script.files().collect::<Vec<_>>(), ["main"]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the bytes are damaged, from a newer release, or not a script.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::new(Module::from_bytes(bytes, Language::Script)?)
    }

    /// The script as an `.rbc` file, which every later release can load.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.module.to_bytes(true)
    }

    /// As [`to_bytes`](Self::to_bytes), without source positions, so that errors name no line.
    pub fn to_stripped_bytes(&self) -> Vec<u8> {
        self.0.module.to_bytes(false)
    }

    /// The main file and then each imported one, as an `import` would name them.
    pub fn files(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.files.iter().map(|file| file.path.as_str())
    }

    /// Its bytecode and register code side by side, for people. The layout may change.
    pub fn disassemble(&self) -> String {
        use crate::base::message::{printable, shortened};

        let Layout { module, names, files, .. } = &*self.0;
        let entry = |kind: &str, index: usize, text: &str| {
            format!("{kind} {index} {}\n", printable(&shortened(text, 80)))
        };
        let files = files.iter().enumerate().map(|(index, file)| entry("file", index, &file.path));
        let names =
            names.iter().enumerate().map(|(index, name)| entry("name", index, &name.written));
        let native = |number| Native::numbered(number).map(|native| format!("{native:?}"));
        let code = crate::ir::disasm::disassemble(&module.unit, &module.lowered, native);
        files.chain(names).chain([code]).collect()
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Script").field(&self.files().collect::<Vec<_>>()).finish()
    }
}

/// One run of a script: its variables, its dice and its limits. A new run starts with a new one.
#[derive(Clone)]
pub struct Runtime<S = Seeded> {
    script: Script,
    source: S,
    limits: Limits,
    runner: Runner<Val>,
    heap: Heap,
    lasting: Lasting,
}

impl Runtime {
    /// A run whose `rng` and rolls come from the frozen stream for this seed.
    pub fn seeded(script: &Script, seed: u64) -> Self {
        Self::new(script, Seeded::new(seed))
    }

    /// Its variables, callbacks and dice, as versioned JSON. The game's objects are saved as their numbers.
    ///
    /// ```
    /// use rollvm::script::Runtime;
    ///
    /// let script = rollvm_compiler::Compiler::new().compile_script("main.txt", "var seen = []")?.output;
    /// let save = Runtime::seeded(&script, 1).save();
    /// assert_eq!(Runtime::load(&script, &save)?.save(), save);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn save(&self) -> Vec<u8> {
        save::write(&self.script.0, &self.heap, &self.lasting, &self.source)
    }

    /// A run that carries on from a [save](Self::save). The script may have been edited since.
    ///
    /// # Errors
    /// `damaged-save` or `newer-version`; or `script-changed` if it holds an instance of a file, or a
    /// function, that the script no longer has.
    pub fn load(script: &Script, save: &[u8]) -> Result<Self> {
        let mut run = Self::seeded(script, 0);
        run.source = save::read(&script.0, &mut run.heap, &mut run.lasting, save)?;
        Ok(run)
    }
}

impl<S: DiceSource> Runtime<S> {
    /// A run that takes its dice from this source. `rng` is a die of 10,000 sides, less one.
    pub fn new(script: &Script, source: S) -> Self {
        let mut heap = Heap::default();
        let (lasting, constants) = Lasting::new(&script.0, &mut heap);
        let (limits, runner) =
            (script.0.module.unit.limits, Runner::new(constants, heap::VAL_BYTES));
        Self { script: script.clone(), source, limits, runner, heap, lasting }
    }

    /// The run with other limits than its script's compiler had.
    /// Those on steps and dice apply to each frame.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Its source of dice.
    pub fn source(&mut self) -> &mut S {
        &mut self.source
    }

    /// The bytes of values that it holds, counting garbage that it has yet to free.
    pub fn memory_bytes(&self) -> usize {
        self.heap.bytes()
    }

    /// Runs the main file from top to bottom. An error in one statement goes to [`Host::error`].
    ///
    /// # Errors
    /// If the frame ended early: `too-many-steps`, `too-deep`, `out-of-memory` or `too-many-errors`.
    /// What it had done by then stands, and the next frame can run.
    pub fn frame(&mut self, host: &mut dyn Host) -> Result<()> {
        let main = self.lasting.begin();
        self.run(self.script.0.files[0].body, [main], &mut Budget::new(&self.limits), host)
            .map(drop)
    }

    /// Calls a function that the script gave the game, between frames and within a frame's limits.
    ///
    /// # Errors
    /// As for [`frame`](Self::frame); or `not-a-function`, if it has been released.
    pub fn call_back(
        &mut self,
        callback: Callback,
        args: &[Value<'_>],
        host: &mut dyn Host,
    ) -> Result<Value<'static>> {
        let Some(&Val::Function(at)) = self.heap.lent.functions.get(&callback) else {
            return Err(Error::new(
                "not-a-function",
                format!("the script has no callback {}", callback.0),
            ));
        };
        let (bound, budget) = (*self.heap.function(at), &mut Budget::new(&self.limits));
        let mut values = vec![bound.this];
        for arg in args {
            let value = self.work(budget, &mut values).import(arg)?;
            values.push(value);
        }
        values.resize(self.script.0.params(bound.function), Val::Null);
        self.lasting.begin();
        let result = self.run(bound.function, values, budget, host)?;
        self.work(budget, &mut vec![result]).export_last(host.has_objects())
    }

    /// Lets the script free a callback that the game no longer needs, with all that only it holds.
    pub fn release(&mut self, callback: Callback) {
        self.heap.release(callback);
    }

    /// The game's objects that the script still holds, in order.
    pub fn objects(&self) -> Vec<Object> {
        save::objects(&self.heap, &self.lasting)
    }

    fn work<'a>(&'a mut self, budget: &'a mut Budget, args: &'a mut Vec<Val>) -> Work<'a> {
        Work {
            layout: &self.script.0,
            heap: &mut self.heap,
            budget,
            registers: &[],
            this: Val::Unset,
            args,
        }
    }

    fn run(
        &mut self,
        function: FunctionId,
        args: impl IntoIterator<Item = Val>,
        budget: &mut Budget,
        host: &mut dyn Host,
    ) -> Result<Val> {
        let layout = &*self.script.0;
        let natives = &mut Frame::new(layout, &mut self.heap, &mut self.lasting, host);
        let run =
            &mut RunContext { module: &layout.module, natives, source: &mut self.source, budget };
        Ok(if let Stop::Returned(value) = self.runner.call(function, args, run)? {
            value
        } else {
            Val::Null
        })
    }
}

impl<S> fmt::Debug for Runtime<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runtime").field("script", &self.script).finish_non_exhaustive()
    }
}
