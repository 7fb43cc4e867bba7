//! The commonest shape of program, run without registers: fused pools added up, and a constant.
//!
//! What such a program spends and the range of its total are known beforehand, so it is checked
//! once and then summed in whole numbers. It is the interpreter's result by a shorter road.

use smallvec::SmallVec;

use crate::base::limits::Budget;
use crate::base::number::{self, Binary};
use crate::interp::Machine;
use crate::ir::{Arg, Instr, Plan};
use crate::roll::quick::{Form, Fused};
use crate::roll::tray::Hand;
use crate::{DiceSource, Error, Limits, Program};

/// With terms no larger than these, and so few of them, no total comes near 2^53.
const MOST_LINKS: usize = 16;
const MOST_SIDES: u32 = 1 << 16;
const MOST_DICE: u32 = 1 << 16;

#[derive(Debug, Default)]
pub(crate) struct Chain {
    links: SmallVec<[Link; 2]>,
    constant: i64,
    /// The most that it needs. Dice are paid for as they are rolled, since explosions add to them.
    steps: u64,
    sides: u32,
}

#[derive(Clone, Copy, Debug)]
struct Link {
    pool: Fused,
    role: Role,
    /// Its instruction, for pointing an error at its source.
    pc: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Added,
    Subtracted,
    /// The total so far is its count, as in `(1d4)d6`, and it replaces that total.
    Counted,
}

impl Chain {
    /// The chain that a plan is, if it is one.
    pub fn of(plan: &Plan) -> Option<Self> {
        let (mut chain, mut total) = (Self::default(), None);
        let whole = |x: f64| (number::is_whole(x) && x.abs() < 1e12).then_some(x as i64);
        let mut code = plan.code.iter().zip(0..).peekable();
        while let Some((instr, pc)) = code.next().filter(|next| next.1 < MOST_LINKS as u32) {
            chain.steps += 1;
            let so_far = |arg: Arg| Some(arg) == total.map(Arg::Reg);
            total = Some(match *instr {
                Instr::Roll { dst, plus, dice, quick: Some(quick) }
                    if quick.sides <= MOST_SIDES =>
                {
                    let subtraction = code.next_if(|(next, _)| {
                        matches!(**next, Instr::Binary { op: Binary::Subtract, a, b, .. }
                            if so_far(a) && b == Arg::Reg(dst) && a != b && plus == Arg::ZERO)
                    });
                    let (role, count) = match (quick.count, subtraction) {
                        (Some(count), Some(_)) => (Role::Subtracted, count),
                        (Some(count), None) if so_far(plus) || total.is_none() => {
                            (Role::Added, count)
                        }
                        (None, None) if so_far(plan.args[dice.args.start as usize]) => {
                            (Role::Counted, chain.most_as_count()?)
                        }
                        _ => return None,
                    };
                    if role == Role::Counted || !so_far(plus) {
                        chain.constant += whole(plus.constant()?)?;
                    }
                    let pool =
                        Fused { pool: dice.pool, form: quick.form, count, sides: quick.sides };
                    chain.add(Link { pool, role, pc })?;
                    chain.steps += u64::from(subtraction.is_some());
                    subtraction
                        .and_then(|(next, _)| plan.writes(next).first().copied())
                        .unwrap_or(dst)
                }
                Instr::Binary { op, dst, a, b: Arg::Const(b) } if so_far(a) => {
                    chain.constant += match op {
                        Binary::Add => whole(b)?,
                        Binary::Subtract => -whole(b)?,
                        _ => return None,
                    };
                    dst
                }
                Instr::Return { src } if so_far(src) => return Some(chain),
                _ => return None,
            });
        }
        None
    }

    /// The greatest total so far, if it is sure to be a valid count.
    fn most_as_count(&self) -> Option<u32> {
        let [Link { pool, .. }] = self.links[..] else { return None };
        pool.count
            .checked_mul(pool.sides)
            .filter(|_| self.constant == 0 && pool.form != Form::Explode)
    }

    fn add(&mut self, link: Link) -> Option<()> {
        if link.pool.count > MOST_DICE {
            return None;
        }
        self.steps += link.pool.steps();
        self.sides = self.sides.max(link.pool.sides);
        self.links.push(link);
        Some(())
    }

    /// Whether it is within these limits. If not, the interpreter must find where it fails.
    #[inline(always)]
    pub fn fits(&self, limits: &Limits) -> bool {
        (self.steps <= limits.steps) & (self.sides <= limits.sides)
    }

    #[inline(always)]
    pub fn run<const TRACE: bool>(
        &self,
        program: &Program,
        machine: &mut Machine,
        source: &mut impl DiceSource,
        limits: &Limits,
    ) -> Result<f64, Error> {
        let hand = &mut Hand { unit: program.unit(), source, budget: &mut Budget::new(limits) };
        let mut total = 0i64;
        for link in &self.links {
            let mut pool = link.pool;
            if link.role == Role::Counted {
                pool.count = std::mem::take(&mut total) as u32;
            }
            let paid = hand.budget.spend_dice(pool.count.into());
            let rolled = match paid.and_then(|()| machine.tray.roll_fused::<TRACE>(&pool, hand)) {
                Ok(rolled) => rolled as i64,
                Err(error) => {
                    return Err(machine.abandon(
                        error,
                        program.unit(),
                        program.plan(),
                        link.pc as usize + 1,
                    ));
                }
            };
            total += if link.role == Role::Subtracted { -rolled } else { rolled };
        }
        Ok((total + self.constant) as f64)
    }
}
