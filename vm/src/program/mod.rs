//! A compiled formula: verified bytecode and its register code, shared and immutable.

mod fitting;
pub(crate) mod inputs;
pub(crate) mod library;
pub(crate) mod outlook;
mod places;

use std::fmt;
use std::sync::{Arc, OnceLock};

use self::fitting::Fittings;
use self::places::Places;
use crate::base::value::Kind;
use crate::bytecode::{Language, Op, Position, Verified};
use crate::interp::code::{Code, InputKind};
use crate::ir::graph::Goal;
use crate::ir::{Instr, Options, RegisterCode, lower};
use crate::{Error, Inputs, Limits, Result};

/// A formula that is ready to roll. Cloning is cheap, and clones may go to other threads.
#[derive(Clone)]
pub struct Program(Arc<Compiled>);

struct Compiled {
    unit: Verified,
    code: Code,
    effort: Effort,
    /// Whether its limits are not the defaults.
    is_limited: bool,
    fittings: Fittings,
    /// Made when a trace is first asked for a label.
    places: OnceLock<Box<Places>>,
}

/// How far a program is optimised. Tests compare all three.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effort {
    /// Each instruction of the bytecode is run as it stands.
    None,
    /// Constants are folded and calls inlined, but only the general interpreter rolls it.
    General,
    /// All of that, and tuned code.
    Full,
}

impl Effort {
    fn code(self, unit: &Verified, bound: &[Option<f64>]) -> Code {
        Code::new(lower(unit, Options { optimize: self != Self::None, bound }), self == Self::Full)
    }
}

impl Program {
    pub(crate) fn new(unit: Verified, effort: Effort) -> Result<Self> {
        if unit.language != Language::Formula {
            return Err(Error::new("wrong-kind", "this is a script or a rule set, not a formula"));
        }
        let (code, is_limited) = (effort.code(&unit, &[]), unit.limits != Limits::DEFAULT);
        let (fittings, places) = Default::default();
        Ok(Self(Arc::new(Compiled { unit, code, effort, is_limited, fittings, places })))
    }

    /// A fresh set of values for its inputs, none of them set.
    #[inline]
    pub fn inputs(&self) -> Inputs {
        Inputs::of(self)
    }

    /// The limits that it runs within, which are those of its compiler or library.
    pub fn limits(&self) -> &Limits {
        &self.unit().limits
    }

    #[inline]
    pub(crate) fn is_limited(&self) -> bool {
        self.0.is_limited
    }

    /// Each of its results as written.
    pub fn clauses(&self) -> impl ExactSizeIterator<Item = &str> {
        let unit = self.unit();
        unit.results.iter().map(|result| &unit.texts[result.clause])
    }

    /// The input that it declares as unknown, with `name = ?`.
    pub fn unknown(&self) -> Option<&str> {
        let unit = self.unit();
        unit.inputs.iter().find(|input| input.unknown).map(|input| &unit.texts[input.name])
    }

    /// Refuses a program whose first result cannot be returned as an `f64`.
    #[inline]
    pub(crate) fn expect_number(&self) -> Result<()> {
        if self.unit().results[0].kind == Kind::Text { Err(text_result()) } else { Ok(()) }
    }

    #[inline]
    pub(crate) fn unit(&self) -> &Verified {
        &self.0.unit
    }

    #[inline]
    pub(crate) fn lowered(&self) -> &RegisterCode {
        &self.0.code.lowered
    }

    #[inline]
    pub(crate) fn code(&self) -> &Code {
        &self.0.code
    }

    /// A number that no other program has while this one exists.
    #[inline]
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// Register code with these inputs' values built in.
    pub(crate) fn specialize(&self, bound: &[Option<f64>]) -> Code {
        self.0.effort.code(self.unit(), bound)
    }

    /// An upper estimate of the memory that it holds.
    pub(crate) fn bytes(&self) -> usize {
        let (unit, lowered) = (self.unit(), self.lowered());
        let pools = unit.pools.iter().map(|site| {
            let faces = site.dice.faces.as_ref().map_or(0, |faces| 4 + faces.listed().count());
            64 + 24 * faces + 4 * site.dice.modifiers.len()
        });
        let asked = unit.groups.iter().flat_map(|site| &site.dice.questions);
        let tables = pools.sum::<usize>() + asked.map(|steps| 96 + 4 * steps.len()).sum::<usize>();
        let names = unit.inputs.len() + unit.results.len() + unit.functions.len();
        // The largest form of tuned code stands for all that may yet be made.
        let (inputs, forms) =
            if unit.inputs.is_empty() { (InputKind::Small, 3) } else { (InputKind::Any, 6) };
        let tuned = self.code().tuned(unit, Goal::Trace, inputs).map_or(0, |tuned| tuned.bytes());
        // Growing by doubling can leave each table twice as large as its contents.
        size_of::<Compiled>()
            + forms * tuned
            + 2 * (unit.code.len() * (size_of::<Op>() + size_of::<Position>())
                + lowered.code.len() * (size_of::<Instr>() + 8)
                + lowered.args.len() * 16
                + unit.texts.bytes()
                + tables
                + names * 64)
    }
}

#[cold]
fn text_result() -> Error {
    Error::new("text-result", "the result is text, not a number")
        .with_help("use `roll`, `eval_all`, a histogram or odds")
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Program")?;
        f.debug_list().entries(self.clauses()).finish()
    }
}
