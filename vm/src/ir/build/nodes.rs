//! What each instruction of the general code becomes: nothing, or nodes.

use smallvec::{SmallVec, smallvec};

use super::paths::{Known, Made, Path};
use super::{Builder, Frame};
use crate::base::number::{Binary, Compare, Unary};
use crate::bytecode::{GroupId, PoolId};
use crate::dice::{End, Faces, Modifier, Shape, cost};
use crate::ir::Declined;
use crate::ir::bounds::{Bounds, Outcome};
use crate::ir::forecast::{Cost, Forecast};
use crate::ir::graph::{Args, Goal, Node, Op};
use crate::ir::kernel::MOST_POSITIONS;
use crate::ir::plan::{Arg, Instr, Reg, Run};

type Numbers = SmallVec<[Known; 4]>;

/// Arithmetic on one or two numbers. A function of one ignores the second.
#[derive(Clone, Copy)]
struct Sum {
    op: Op,
    pair: [Known; 2],
}

impl Sum {
    fn binary(op: Binary, a: Known, b: Known) -> Self {
        Self { op: Op::Binary(op), pair: [a, b] }
    }

    /// The arithmetic that an instruction does, with the register for its result.
    fn of(instr: Instr, frame: Frame, path: &Path) -> Option<(Reg, Self)> {
        let (dst, op, pair) = match instr {
            Instr::Unary { op, dst, a } => (dst, Op::Unary(op), [a, Arg::ZERO]),
            Instr::Binary { op, dst, a, b } => (dst, Op::Binary(op), [a, b]),
            Instr::Compare { op, dst, a, b } => (dst, Op::Compare(op), [a, b]),
            _ => return None,
        };
        let [a, b] = pair.map(|arg| path.read(arg, frame));
        // The inverse of a power of two is exact, and multiplying is faster.
        let is_power = |x: &f64| (1..32).any(|bits| *x == f64::from(1u32 << bits));
        let sum = match (
            op,
            b.arg.constant().filter(|_| op == Op::Binary(Binary::Divide)).filter(is_power),
        ) {
            (_, Some(power)) => Self::binary(Binary::Multiply, a, Known::constant(1.0 / power)),
            (Op::Binary(Binary::Multiply), _) if a.arg.constant().is_some() => {
                Self { op, pair: [b, a] }
            }
            _ => Self { op, pair: [a, b] },
        };
        Some((dst, sum))
    }

    fn outcome(self) -> Outcome {
        let [a, b] = self.pair.map(|known| known.bounds);
        match self.op {
            Op::Unary(op) => Bounds::unary(op, a),
            Op::Binary(op) => Bounds::binary(op, a, b),
            Op::Compare(op) => Outcome::sure(match Bounds::decide(op, a, b) {
                Some(holds) => Bounds::only(holds.into()),
                None => Bounds::wholes(0.0, 1.0),
            }),
            op => unreachable!("{op:?} is not arithmetic on two numbers"),
        }
    }

    /// The operand that it gives unchanged, if that is all it does.
    fn operand(self) -> Option<Known> {
        let [a, b] = self.pair;
        let is = |known: Known, number| known.arg == Arg::Const(number);
        let at_most = |a: Known, b: Known| a.bounds.high <= b.bounds.low;
        match self.op {
            Op::Unary(Unary::Floor | Unary::Ceil | Unary::Round) if a.bounds.whole => Some(a),
            Op::Unary(Unary::Abs) if a.bounds.low >= 0.0 => Some(a),
            Op::Binary(Binary::Add | Binary::Subtract | Binary::Or) if is(b, 0.0) => Some(a),
            Op::Binary(Binary::Add | Binary::Or) if is(a, 0.0) => Some(b),
            Op::Binary(Binary::Multiply | Binary::Divide) if is(b, 1.0) => Some(a),
            Op::Binary(Binary::Multiply | Binary::And) if is(a, 1.0) => Some(b),
            Op::Binary(Binary::Min) if at_most(a, b) => Some(a),
            Op::Binary(Binary::Min) if at_most(b, a) => Some(b),
            Op::Binary(Binary::Max) if at_most(a, b) => Some(b),
            Op::Binary(Binary::Max) if at_most(b, a) => Some(a),
            _ => None,
        }
    }
}

impl Builder<'_> {
    /// Takes a path past an instruction, if that needs no code. Returns where it goes next.
    pub(super) fn pass_freely(&self, pc: usize, frame: Frame, path: &mut Path) -> Option<usize> {
        match self.plan.code[pc] {
            Instr::Move { dst, src } => path.write(dst, frame, path.read(src, frame)),
            Instr::GetGlobal { dst, global } => path.write(dst, frame, path.regs[global.index()]),
            Instr::SetGlobal { global, src } => path.regs[global.index()] = path.read(src, frame),
            Instr::Jump { to } => return Some(to.index()),
            Instr::Unless { op, a, b, to } => {
                let [a, b] = [a, b].map(|arg| path.read(arg, frame).bounds);
                return Some(if Bounds::decide(op, a, b)? { pc + 1 } else { to.index() });
            }
            Instr::Label { .. } | Instr::LabelThrown { .. } if self.assumed.goal != Goal::Trace => {
            }
            instr => {
                let (dst, sum) = Sum::of(instr, frame, path)?;
                path.write(dst, frame, self.already_known(sum, path)?);
            }
        }
        Some(pc + 1)
    }

    fn already_known(&self, sum: Sum, path: &Path) -> Option<Known> {
        let (outcome, args) = (sum.outcome(), sum.pair.map(|known| known.arg));
        let constant = outcome.bounds.constant().filter(|_| !outcome.can_fail);
        constant.map(Known::constant).or_else(|| sum.operand()).or_else(|| {
            let made = path.made.iter().find(|made| made.op == sum.op && made.args == args)?;
            Some(self.known(path, Arg::Reg(made.value)))
        })
    }

    /// Writes the code for an instruction. Returns the paths that leave it, and where each goes.
    pub(super) fn write_code(
        &mut self,
        pc: usize,
        frame: Frame,
        mut path: Path,
    ) -> Result<SmallVec<[(usize, Path); 2]>, Declined> {
        let onward =
            |to: usize, path: Option<Path>| Ok(path.map(|path| (to, path)).into_iter().collect());
        match self.plan.code[pc] {
            instr @ (Instr::Unary { .. } | Instr::Binary { .. } | Instr::Compare { .. }) => {
                if let Some((dst, sum)) = Sum::of(instr, frame, &path) {
                    let result = self.work_out(sum, &mut path, pc);
                    path.write(dst, frame, result);
                }
            }
            Instr::Roll { dst, plus, dice } => {
                let (args, _, total) = self.throw(dice.pool, dice.args, frame, &mut path);
                let total = self.push(&mut path, Op::Roll(dice.pool), &args, &[total], pc)[0];
                let sum = Sum::binary(Binary::Add, path.read(plus, frame), total);
                let result = self.work_out(sum, &mut path, pc);
                path.write(dst, frame, result);
            }
            Instr::Throw { dice } => {
                let (args, forecast, _) = self.throw(dice.pool, dice.args, frame, &mut path);
                path.thrown.push(forecast);
                self.push(&mut path, Op::Throw(dice.pool), &args, &[], pc);
            }
            Instr::Tally { group, args, thrown, dsts } => {
                let answers = self.tally(group, [args, thrown], frame, &mut path, pc)?;
                for (&dst, answer) in self.plan.dsts[dsts.range()].iter().zip(answers) {
                    path.write(dst, frame, answer);
                }
            }
            Instr::Label { label, src } => {
                let term = path.read(src, frame).arg;
                self.push(&mut path, Op::Label(label), &[term], &[], pc);
            }
            Instr::LabelThrown { label } => {
                drop(self.push(&mut path, Op::LabelThrown(label), &[], &[], pc))
            }
            Instr::Yield { src } => {
                let result = path.read(src, frame);
                self.graph.facts.results.push(result.bounds);
                self.first_result.get_or_insert(result);
                if self.assumed.goal != Goal::FirstResult {
                    self.push(&mut path, Op::Yield, &[result.arg], &[], pc);
                }
            }
            Instr::Unless { op, a, b, to } => {
                let pair = [a, b].map(|arg| path.read(arg, frame));
                let [yes, no] = self.branch(path, op, pair);
                return Ok(smallvec![(pc + 1, yes), (to.index(), no)]);
            }
            Instr::Repeat { count, to, .. } => {
                let count = path.read(count, frame);
                return onward(to.index(), self.repeat(pc..to.index(), count, frame, path)?);
            }
            Instr::Call { dst, function, args, depth } => {
                let args = self.numbers(args, frame, &path);
                let returned = self.call(function, &args, depth as usize, frame, path)?;
                let written = |(mut path, result): (Path, Known)| {
                    path.write(dst, frame, result);
                    path
                };
                return onward(pc + 1, returned.map(written));
            }
            Instr::Move { .. }
            | Instr::GetGlobal { .. }
            | Instr::SetGlobal { .. }
            | Instr::Jump { .. }
            | Instr::Again { .. }
            | Instr::Return { .. }
            | Instr::Value(_) => unreachable!("no path waits here for code"),
        }
        onward(pc + 1, Some(path))
    }

    /// Adds a node whose results have these bounds.
    pub(super) fn push(
        &mut self,
        path: &mut Path,
        op: Op,
        args: &[Arg],
        bounds: &[Bounds],
        pc: usize,
    ) -> Numbers {
        let results: SmallVec<[Reg; 2]> =
            bounds.iter().map(|&bounds| self.graph.new_value(bounds)).collect();
        let known = results.iter().zip(bounds).map(|(&value, &bounds)| Known::value(value, bounds));
        let known = known.collect();
        self.open(path).nodes.push(Node { op, args: args.into(), results, can_fail: false, pc });
        known
    }

    /// Takes one from a loop's counter, which is above 0.
    pub(super) fn count_down(&mut self, counter: Known, path: &mut Path, pc: usize) -> Known {
        self.work_out(Sum::binary(Binary::Add, counter, Known::constant(-1.0)), path, pc)
    }

    fn work_out(&mut self, sum: Sum, path: &mut Path, pc: usize) -> Known {
        if let Some(known) = self.already_known(sum, path) {
            return known;
        }
        let (Outcome { bounds, can_fail }, args @ [a, b]) =
            (sum.outcome(), sum.pair.map(|known| known.arg));
        let (op, operands): (Op, Args) = match sum.op {
            Op::Unary(_) => (sum.op, smallvec![a]),
            Op::Binary(Binary::And) => {
                (Op::Select(Compare::Equal), smallvec![a, Arg::ZERO, Arg::ZERO, b])
            }
            Op::Binary(Binary::Or) => (Op::Select(Compare::Equal), smallvec![a, Arg::ZERO, b, a]),
            op => (op, smallvec![a, b]),
        };
        let value = self.graph.new_value(bounds);
        self.open(path).nodes.push(Node {
            op,
            args: operands,
            results: smallvec![value],
            can_fail,
            pc,
        });
        path.remember(Made { op: sum.op, args, value });
        Known::value(value, bounds)
    }

    fn numbers(&self, args: Run, frame: Frame, path: &Path) -> Numbers {
        self.plan.args[args.range()].iter().map(|&arg| path.read(arg, frame)).collect()
    }

    /// Pays for a pool. Gives its numbers, its dice and their total.
    fn throw(
        &mut self,
        id: PoolId,
        args: Run,
        frame: Frame,
        path: &mut Path,
    ) -> (Args, Forecast, Bounds) {
        let (pool, numbers) = (&self.unit.pools[id.index()].dice, self.numbers(args, frame, path));
        let (args, bounds) = split(&numbers);
        let (dice, total) = Forecast::of_pool(pool, &bounds, self.assumed.most_dice as f64);
        // A kernel's table has a place for each position of a listed die.
        let places = |faces| {
            Faces::listed(faces)
                .count()
                .max(Shape::Listed(faces).size().min(MOST_POSITIONS) as usize)
        };
        self.work += pool.modifiers.len() + pool.faces.as_deref().map_or(0, places) / 16;
        path.steps = path.steps.saturating_add(cost::of_pool(&pool.modifiers));
        path.cost = path.cost.then(dice.cost);
        self.note_rate(dice.rate);
        (args, dice, total)
    }

    fn note_rate(&mut self, steps_for_each_die: u64) {
        let most = &mut self.graph.fuel.steps_for_each_die;
        *most = steps_for_each_die.max(*most);
    }

    fn tally(
        &mut self,
        id: GroupId,
        [args, thrown]: [Run; 2],
        frame: Frame,
        path: &mut Path,
        pc: usize,
    ) -> Result<Numbers, Declined> {
        let (group, numbers) =
            (&self.unit.groups[id.index()].dice, self.numbers(args, frame, path));
        self.spend(numbers.len() + group.questions.len())?;
        let (mut args, bounds) = split(&numbers);
        let pools = path.thrown.split_off(path.thrown.len() - group.pools());
        let (answers, steps) = Forecast::of_group(group, &pools, &bounds);
        path.pay(cost::of_group(group));
        path.cost = path.cost.then(Cost::steps(steps));
        pools.iter().for_each(|dice| self.note_rate(dice.rate + cost::of_each_member(group)));

        // The best or worst of some totals is plain arithmetic, unless it has to be shown.
        if let ([question], [first, rest @ .., kept]) = (&group.questions[..], &numbers[..])
            && let [Modifier::Keep(end, ())] = question[..]
            && kept.arg == Arg::Const(1.0)
            && self.assumed.goal != Goal::Trace
        {
            let op = if end == End::Highest { Binary::Max } else { Binary::Min };
            let better = |best, &total| self.work_out(Sum::binary(op, best, total), path, pc);
            return Ok(smallvec![rest.iter().fold(*first, better)]);
        }
        for dice in &self.plan.thrown[thrown.range()] {
            args.extend(self.numbers(dice.args, frame, path).iter().map(|known| known.arg));
        }
        Ok(self.push(path, Op::Tally { group: id, thrown }, &args, &answers, pc))
    }
}

fn split(numbers: &[Known]) -> (Args, SmallVec<[Bounds; 4]>) {
    numbers.iter().map(|known| (known.arg, known.bounds)).unzip()
}
