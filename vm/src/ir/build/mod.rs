//! Building a graph, by following every path through a formula's general code.
//!
//! A path knows which value each register holds, and its bounds. It runs ahead through whatever needs
//! no code: moves, constants, sums already made, and tests that its bounds decide. It waits at the
//! first instruction that does need code, and only paths that wait at the same one are merged. That
//! one rule propagates copies and constants, and threads jumps. In `a > 1 && b > 1 -> x ; y`, the path
//! on which `a > 1` fails carries a 0 past the second test and waits at `y`, so no boolean is made.

mod calls;
mod loops;
mod nodes;
mod paths;

use std::collections::BTreeMap;

use self::paths::{Known, Path};
use super::Declined;
use super::bounds::Bounds;
use super::graph::{Assumptions, Exit, Goal, Graph, NodeOp};
use super::registers::{Instr, Mention, Reg, RegisterCode};
use crate::bytecode::{FunctionId, Unit};
use crate::cost;

/// The most instructions that all paths may follow together. That takes about a millisecond.
const MOST_WORK: usize = 20_000;
/// How many instructions may be copied, for the turns of a loop or the levels of a recursion.
const MOST_COPIED: usize = 1024;
/// Loops and calls recurse on the Rust stack, so they stop at this depth.
const MOST_NESTED: usize = 40;

pub(super) fn build(
    unit: &Unit,
    lowered: &RegisterCode,
    assumed: Assumptions<'_>,
) -> Result<Graph, Declined> {
    let mut builder = GraphBuilder {
        unit,
        lowered,
        assumed,
        graph: Graph { values: assumed.inputs.to_vec(), ..Graph::default() },
        work: 0,
        copied: 0,
        nested: 0,
        runs: 1,
        abandoned: None,
        first_result: None,
        mention: Mention::CALLER,
    };
    builder.spend(lowered.code.len() + lowered.routines[0].registers as usize)?;
    builder.formula()?;
    Ok(builder.graph)
}

struct GraphBuilder<'a> {
    unit: &'a Unit,
    lowered: &'a RegisterCode,
    assumed: Assumptions<'a>,
    graph: Graph,
    work: usize,
    copied: usize,
    nested: usize,
    /// The most times that the code being read runs in one roll.
    runs: u64,
    /// The most steps on any path that gave up.
    abandoned: Option<u64>,
    first_result: Option<Known>,
    /// The mention of the call being followed.
    mention: Mention,
}

/// The paths that wait at each instruction.
type Waiting = BTreeMap<usize, Vec<Path>>;

impl GraphBuilder<'_> {
    fn spend(&mut self, work: usize) -> Result<(), Declined> {
        self.work += work;
        if self.work > MOST_WORK { Err(Declined::TooLarge) } else { Ok(()) }
    }

    /// Whether so many more instructions may be copied.
    fn may_copy(&mut self, instructions: usize) -> bool {
        let fits = instructions <= MOST_COPIED - self.copied;
        self.copied += if fits { instructions } else { 0 };
        fits
    }

    fn formula(&mut self) -> Result<(), Declined> {
        let mut path = Path::new(self.new_block());
        path.regs.resize(self.lowered.routines[0].registers as usize, Known::ZERO);
        for (index, input) in self.unit.inputs.iter().enumerate() {
            path.regs[input.global.index()] =
                Known::value(Reg::new(index), self.assumed.inputs[index]).folded();
        }
        let (last, mut path) = self.routine(FunctionId(0), path)?.ok_or(Declined::Recursion)?;
        if self.assumed.goal != Goal::FirstResult {
            for global in self.unit.effects.iter().flat_map(|effect| [effect.value, effect.written])
            {
                let value = path.regs[global.index()].arg;
                self.push(&mut path, NodeOp::Effect(global), &[value], &[], 0);
            }
        }
        let returned = self.first_result.filter(|_| self.assumed.goal == Goal::FirstResult);
        self.close(&mut path, Exit::Return(returned.unwrap_or(last).arg));
        self.graph.fuel.steps = path.steps.max(self.abandoned.unwrap_or(0));
        let facts = &mut self.graph.facts;
        facts.results.push(last.bounds);
        facts.cost = path.cost;
        if self.abandoned.is_some() {
            facts.results.fill(Bounds::ANY);
            facts.cost = super::forecast::Cost::UNKNOWN;
        }
        Ok(())
    }

    /// Follows a routine to its result, unless every path gives up.
    fn routine(
        &mut self,
        function: FunctionId,
        path: Path,
    ) -> Result<Option<(Known, Path)>, Declined> {
        let code = self.lowered.routines[function.index()].code.range();
        let Instr::Return { src } = self.lowered.code[code.end - 1] else {
            unreachable!("a formula's routine ends with its one return")
        };
        Ok(self.follow(code.start, code.end - 1, path)?.map(|path| (path.read(src), path)))
    }

    /// Follows a path and all that branch from it, until they meet at `stop` and pay for it.
    fn follow(&mut self, start: usize, stop: usize, path: Path) -> Result<Option<Path>, Declined> {
        self.nested += 1;
        if self.nested > MOST_NESTED {
            return Err(Declined::TooLarge);
        }
        let (mut waiting, mut arrived) = (Waiting::new(), None);
        self.run_ahead(start, path, &mut waiting)?;
        // Jumps go forward, so every path that can reach the earliest instruction has done so.
        while let Some((pc, paths)) = waiting.pop_first() {
            self.spend(paths.len() * (1 + paths[0].size() / 8))?;
            let mut path = self.merge(paths);
            path.pay(cost::INSTRUCTION);
            if pc == stop {
                arrived = Some(path);
                break;
            }
            for (next, path) in self.write_code(pc, path)? {
                self.run_ahead(next, path, &mut waiting)?;
            }
        }
        self.nested -= 1;
        Ok(arrived)
    }

    fn run_ahead(
        &mut self,
        mut pc: usize,
        mut path: Path,
        waiting: &mut Waiting,
    ) -> Result<(), Declined> {
        while let Some(next) = self.pass_freely(pc, &mut path) {
            self.spend(1)?;
            path.pay(cost::INSTRUCTION);
            pc = next;
        }
        waiting.entry(pc).or_default().push(path);
        Ok(())
    }
}
