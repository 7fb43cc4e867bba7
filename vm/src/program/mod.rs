//! A compiled formula: verified bytecode and its register code, shared and immutable.

pub(crate) mod inputs;
pub(crate) mod library;

use std::fmt;
use std::sync::Arc;

use crate::base::value::Kind;
use crate::bytecode::{Language, Op, Position, Verified};
use crate::interp::chain::Chain;
use crate::ir::{Instr, Options, Plan, lower};
use crate::{Error, Inputs};

/// A formula that is ready to roll. Cloning is cheap, and clones may go to other threads.
#[derive(Clone)]
pub struct Program(Arc<Compiled>);

struct Compiled {
    unit: Verified,
    plan: Plan,
    optimized: bool,
    /// A shorter way to run the plan, for a program without inputs or effects.
    chain: Option<Chain>,
}

impl Program {
    pub(crate) fn new(unit: Verified, optimize: bool) -> Result<Self, Error> {
        if unit.language != Language::Formula {
            return Err(Error::new("wrong-kind", "this is a script or a rule set, not a formula"));
        }
        let plan = lower(&unit, Options { optimize, bound: &[] });
        let is_plain = unit.globals == 0 && unit.results[0].kind != Kind::Text;
        let chain = is_plain.then(|| Chain::of(&plan)).flatten();
        Ok(Self(Arc::new(Compiled { unit, plan, optimized: optimize, chain })))
    }

    /// A fresh set of values for its inputs, none of them set.
    #[inline]
    pub fn inputs(&self) -> Inputs {
        Inputs::new(self)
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

    /// Its bytecode and register code side by side, for people to read. The layout may change.
    pub fn disassemble(&self) -> String {
        crate::ir::disasm::disassemble(self.unit(), self.plan(), |_| None)
    }

    #[inline]
    pub(crate) fn unit(&self) -> &Verified {
        &self.0.unit
    }

    #[inline]
    pub(crate) fn plan(&self) -> &Plan {
        &self.0.plan
    }

    #[inline]
    pub(crate) fn chain(&self) -> Option<&Chain> {
        self.0.chain.as_ref()
    }

    #[inline]
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Register code with these inputs' values built in.
    pub(crate) fn specialize(&self, bound: &[Option<f64>]) -> Plan {
        lower(self.unit(), Options { optimize: self.0.optimized, bound })
    }

    /// An upper estimate of the memory that it holds.
    pub(crate) fn bytes(&self) -> usize {
        let (unit, plan) = (self.unit(), self.plan());
        let pools = unit.pools.iter().map(|site| {
            let faces = site.dice.faces.as_ref().map_or(0, |faces| 4 + faces.listed().count());
            64 + 24 * faces + 4 * site.dice.steps.len()
        });
        let asked = unit.groups.iter().flat_map(|site| &site.dice.questions);
        let tables = pools.sum::<usize>() + asked.map(|steps| 96 + 4 * steps.len()).sum::<usize>();
        let names = unit.inputs.len() + unit.results.len() + unit.functions.len();
        // Growing by doubling can leave each table twice as large as its contents.
        size_of::<Compiled>()
            + 2 * (unit.code.len() * (size_of::<Op>() + size_of::<Position>())
                + plan.code.len() * (size_of::<Instr>() + 8)
                + plan.args.len() * 16
                + unit.texts.bytes()
                + tables
                + names * 64)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Program")?;
        f.debug_list().entries(self.clauses()).finish()
    }
}
