//! Running tuned code, as a chain of small functions that each end by calling the next.
//!
//! One loop over every instruction must save and load all the CPU's registers for each roll, which
//! takes longer than a small formula does. Here each instruction has a handler that is
//! [`Core::step_alone`] cut down to one case, and the optimiser turns its last call into a jump.
//! Rust does not promise that, so a chain sees only a window of the code. At the window's end, or at
//! a jump back, it pauses, and a loop starts the next chain. The stack is bounded either way.

use super::tuned::{Core, Next};
use crate::Seeded;
use crate::base::number::Binary;
use crate::bytecode::Unit;
use crate::ir::graph::Goal;
use crate::ir::kernel::{KernelForm, Reading, Stages};
use crate::ir::operand::AnyOperand;
use crate::ir::tuned::{Tuned, TunedOp};
use crate::roll::draws::Draws;

/// The most handlers in one chain.
const WINDOW: usize = 256;
/// What a chain returns if it has paused or given up. No valid number is NaN.
const STOPPED: f64 = f64::NAN;

/// Runs the first of these links, and goes on to the others.
type Handler = fn(&[Link], &mut Core, &mut Seeded) -> f64;

struct Link {
    handler: Handler,
    op: TunedOp,
    pc: u32,
}

pub(crate) struct Threaded {
    /// A `GiveUp` follows the code, so that every instruction has a next.
    links: Box<[Link]>,
    /// The first link's handler, if all the links fit in one window. If not, one that pauses.
    entry: Handler,
    /// The most steps that the interpreter would take, apart from those that fuel stands for.
    steps: u64,
    traces: bool,
}

impl Threaded {
    pub fn new(Tuned { ops, steps }: Tuned, goal: Goal) -> Self {
        let traces = goal == Goal::Trace;
        let links = ops.into_iter().chain([TunedOp::GiveUp]).zip(0..);
        let mut links: Box<[Link]> =
            links.map(|(op, pc)| Link { handler: pause_here, op, pc }).collect();
        for pc in 1..links.len() {
            let (op, next) = (&links[pc - 1].op, &links[pc].op);
            links[pc - 1].handler = match (traces, op.is_returned_by(next)) {
                (true, _) => handler::<true, false>(op),
                (false, true) => handler::<false, true>(op),
                (false, false) => handler::<false, false>(op),
            };
        }
        Self {
            entry: if links.len() <= WINDOW { links[0].handler } else { pause_here },
            links,
            steps,
            traces,
        }
    }

    pub fn ops(&self) -> impl Iterator<Item = &TunedOp> {
        self.links[..self.links.len() - 1].iter().map(|link| &link.op)
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + size_of_val(&*self.links)
            + self.ops().map(TunedOp::boxed_bytes).sum::<usize>()
    }

    /// Roughly the dice and steps that the last run took.
    pub fn work(&self, core: &Core) -> u64 {
        self.steps + core.allowance.fuel - core.fuel
    }

    /// Runs on the seeded generator, with the inputs in the frame. Returns the last result, or else
    /// gives up and leaves the generator as it was.
    #[inline(always)]
    pub fn run_seeded(&self, unit: &Unit, core: &mut Core, seeded: &mut Seeded) -> Option<f64> {
        self.start(core)?;
        // As one value, the state would be copied by wide loads. Those stall on the narrow stores of
        // the last roll, for a third of the time that a small formula takes.
        let [a, b, c, d] = seeded.words();
        let result = (self.entry)(&self.links, core, seeded);
        if !result.is_nan() {
            return Some(result);
        }
        std::hint::cold_path();
        self.carry_on(unit, core, seeded).or_else(|| rewind(seeded, a, b, c, d))
    }

    #[inline(always)]
    fn start(&self, core: &mut Core) -> Option<()> {
        core.fuel = core.allowance.fuel;
        (self.steps <= core.allowance.steps).then_some(())
    }

    #[inline(never)]
    fn carry_on(&self, unit: &Unit, core: &mut Core, seeded: &mut Seeded) -> Option<f64> {
        while let Some(pc) = core.paused_at.take() {
            let mut links = &self.links[pc as usize..];
            if let [Link { op: op @ TunedOp::General(_), .. }, rest @ ..] = links {
                let stepped = if self.traces {
                    core.step::<true>(op, unit, seeded)
                } else {
                    core.step::<false>(op, unit, seeded)
                };
                links = if stepped.is_some() { rest } else { break };
            }
            let result = (links[0].handler)(&links[..links.len().min(WINDOW)], core, seeded);
            if !result.is_nan() {
                return Some(result);
            }
        }
        None
    }

    /// Runs on any other source, in a plain loop.
    #[inline]
    pub fn run<const TRACE: bool>(
        &self,
        unit: &Unit,
        core: &mut Core,
        draws: &mut impl Draws,
    ) -> Option<f64> {
        self.start(core)?;
        let mut pc = 0usize;
        loop {
            match core.step::<TRACE>(&self.links[pc].op, unit, draws)? {
                Next::On | Next::Wrote(_) => pc += 1,
                Next::By(by) => pc = pc.wrapping_add_signed(by as isize),
                Next::Return(result) => return Some(result),
            }
        }
    }
}

/// The body of every handler. One that `ENDS` does the `Return` that follows it.
#[inline(always)]
fn handle<const ENDS: bool>(
    links: &[Link],
    core: &mut Core,
    seeded: &mut Seeded,
    step: impl FnOnce(&TunedOp, &mut Core, &mut Seeded) -> Option<Next>,
) -> f64 {
    let [link, next, ..] = links else { return pause(links, 0, core) };
    let Some(stepped) = step(&link.op, core, seeded) else { return STOPPED };
    match stepped {
        Next::Wrote(result) if ENDS => result as f64,
        Next::On | Next::Wrote(_) => (next.handler)(&links[1..], core, seeded),
        Next::By(by) => match links.get(by as usize..) {
            Some(rest @ [next, ..]) => (next.handler)(rest, core, seeded),
            _ => pause(links, by, core),
        },
        Next::Return(result) => result,
    }
}

#[inline(never)]
fn rewind(seeded: &mut Seeded, a: u64, b: u64, c: u64, d: u64) -> Option<f64> {
    *seeded = Seeded::from_words([a, b, c, d]);
    None
}

fn pause_here(links: &[Link], core: &mut Core, _: &mut Seeded) -> f64 {
    pause(links, 0, core)
}

#[cold]
#[inline(never)]
fn pause(links: &[Link], by: i32, core: &mut Core) -> f64 {
    core.paused_at = links.first().map(|link| link.pc.wrapping_add_signed(by));
    STOPPED
}

/// The handler for an instruction. Each case gets code of its own, so a common one is listed apart
/// if knowing more about it saves work.
fn handler<const TRACE: bool, const ENDS: bool>(op: &TunedOp) -> Handler {
    macro_rules! cases {
        ($($case:pat,)*) => {
            match op {
                TunedOp::General(_) => pause_here,
                $($case => |links, core, seeded| {
                    // Matching again is what lets the compiler drop all the other cases.
                    handle::<ENDS>(links, core, seeded, |op, core, seeded| match op {
                        $case => core.step_alone::<TRACE>(op, seeded),
                        _ => None,
                    })
                },)*
            }
        };
    }
    macro_rules! kernel {
        ($dice:ident, $reading:ident) => {
            TunedOp::Kernel {
                form: KernelForm { dice: Stages::$dice, reading: Reading::$reading },
                ..
            }
        };
    }
    use Binary::{Add, Divide, Multiply, Subtract};
    cases! {
        TunedOp::Move { .. }, TunedOp::Add { .. }, TunedOp::Subtract { .. }, TunedOp::Multiply { .. }, TunedOp::Scale { .. },
        TunedOp::Min { .. }, TunedOp::Max { .. }, TunedOp::Clamp { .. }, TunedOp::Count { .. }, TunedOp::Select { .. },
        TunedOp::Checked { op: Add, .. }, TunedOp::Checked { op: Multiply, .. }, TunedOp::Checked { .. },

        TunedOp::Real { op: Add, .. }, TunedOp::Real { op: Subtract, .. }, TunedOp::Real { op: Multiply, .. },
        TunedOp::Real { op: Divide, .. }, TunedOp::Real { .. },
        TunedOp::Product { floor: true, a: AnyOperand { is_whole: true, .. }, b: AnyOperand { is_whole: true, .. }, .. },
        TunedOp::Product { .. },
        TunedOp::Function { .. }, TunedOp::Compare { .. }, TunedOp::Convert { .. },

        TunedOp::Die { .. }, TunedOp::Sum { .. },
        kernel!(Bare, Score), kernel!(Bare, TwoCounts), kernel!(Bare, KeepOne), kernel!(Bare, DropOne),
        kernel!(Bare, Summary), kernel!(Bare, Reaches), kernel!(Listed, Sum), kernel!(Clamped, Sum), kernel!(Rerolled, Sum),
        kernel!(Rerolled, DropOne), kernel!(Exploded, Sum), kernel!(Exploded, Score),
        TunedOp::Kernel { .. },

        TunedOp::Branch { .. }, TunedOp::MoveJump { .. }, TunedOp::Jump { .. }, TunedOp::GiveUp,
        TunedOp::Return(AnyOperand { is_whole: true, .. }), TunedOp::Return(_), TunedOp::Pay { .. }, TunedOp::Start { .. },
        TunedOp::Label(..), TunedOp::LabelThrown(_), TunedOp::Yield(_), TunedOp::Effect(..),
    }
}

#[cfg(test)]
mod tests {
    use crate::Vm;
    use crate::testing::program;

    #[test]
    fn a_chain_pauses_and_carries_on_past_its_window() {
        let terms = vec!["max(1d1, a)"; super::WINDOW].join(" + ");
        let (program, mut vm) = (program(&format!("it = 3 #+ ({terms})")), Vm::seeded(1));
        let mut inputs = program.inputs();
        inputs.set("a", 2.0).unwrap();
        assert_eq!(vm.eval(&program, &inputs), Ok(6.0 * super::WINDOW as f64));
        assert_eq!(vm.roads.general_rolls, 0);
    }
}
