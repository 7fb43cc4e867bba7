//! What each instruction of the general code becomes: nothing, or nodes.

use smallvec::{SmallVec, smallvec};

use super::GraphBuilder;
use super::paths::{Computed, Known, Path};
use crate::base::decimal::{EXACT_PARTS, as_fraction};
use crate::base::number::{self, Binary, Compare, Unary};
use crate::bytecode::{GroupId, PoolId};
use crate::cost;
use crate::dice::{End, Faces, Keep, Shape};
use crate::ir::Declined;
use crate::ir::bounds::{Bounds, Estimate};
use crate::ir::forecast::{Cost, Forecast};
use crate::ir::graph::{Args, Goal, Node, NodeOp};
use crate::ir::kernel::MOST_POSITIONS;
use crate::ir::registers::{Arg, Instr, Items, Mention, Reg};

type KnownArgs = SmallVec<[Known; 4]>;

/// Arithmetic on one or two numbers. A function of one ignores the second.
#[derive(Clone, Copy)]
struct Calculation {
    op: NodeOp,
    pair: [Known; 2],
}

impl Calculation {
    fn binary(op: Binary, a: Known, b: Known) -> Self {
        Self { op: NodeOp::Binary(op), pair: [a, b] }
    }

    /// The arithmetic that an instruction does, with the register for its result.
    fn of(instr: Instr, path: &Path) -> Option<(Reg, Self)> {
        let (dst, op, pair) = match instr {
            Instr::Unary { op, dst, a } => (dst, NodeOp::Unary(op), [a, Arg::ZERO]),
            Instr::Binary { op, dst, a, b } => (dst, NodeOp::Binary(op), [a, b]),
            Instr::Compare { op, dst, a, b } => (dst, NodeOp::Compare(op), [a, b]),
            _ => return None,
        };
        let [a, b] = pair.map(|arg| path.read(arg));
        // The inverse of a small power of two is exact, and multiplying is faster.
        let is_power =
            |x: &f64| *x > 1.0 && number::is_whole(*x) && number::is_whole(EXACT_PARTS / x);
        let sum = match (
            op,
            b.arg.constant().filter(|_| op == NodeOp::Binary(Binary::Divide)).filter(is_power),
        ) {
            (_, Some(power)) => Self::binary(Binary::Multiply, a, Known::constant(1.0 / power)),
            (NodeOp::Binary(Binary::Multiply), _) if a.arg.constant().is_some() => {
                Self { op, pair: [b, a] }
            }
            _ => Self { op, pair: [a, b] },
        };
        Some((dst, sum))
    }

    fn estimate(self) -> Estimate {
        let [a, b] = self.pair.map(|known| known.bounds);
        match self.op {
            NodeOp::Unary(op) => Bounds::unary(op, a),
            NodeOp::Binary(op) => Bounds::binary(op, a, b),
            NodeOp::Compare(op) => Estimate::sure(match Bounds::decide(op, a, b) {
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
            NodeOp::Unary(Unary::Floor | Unary::Ceil | Unary::Round) if a.bounds.whole => Some(a),
            NodeOp::Unary(Unary::Abs) if a.bounds.low >= 0.0 => Some(a),
            NodeOp::Binary(Binary::Add | Binary::Subtract | Binary::Or) if is(b, 0.0) => Some(a),
            NodeOp::Binary(Binary::Add | Binary::Or) if is(a, 0.0) => Some(b),
            NodeOp::Binary(Binary::Multiply | Binary::Divide) if is(b, 1.0) => Some(a),
            NodeOp::Binary(Binary::Multiply | Binary::And) if is(a, 1.0) => Some(b),
            NodeOp::Binary(Binary::Min) if at_most(a, b) => Some(a),
            NodeOp::Binary(Binary::Min) if at_most(b, a) => Some(b),
            NodeOp::Binary(Binary::Max) if at_most(a, b) => Some(b),
            NodeOp::Binary(Binary::Max) if at_most(b, a) => Some(a),
            _ => None,
        }
    }
}

impl GraphBuilder<'_> {
    /// Takes a path past an instruction, if that needs no code. Returns where it goes next.
    pub(super) fn pass_freely(&self, pc: usize, path: &mut Path) -> Option<usize> {
        match self.lowered.code[pc] {
            Instr::Move { dst, src } => path.write(dst, path.read(src)),
            Instr::GetGlobal { dst, global } => path.write(dst, path.regs[global.index()]),
            Instr::SetGlobal { global, src } => path.regs[global.index()] = path.read(src),
            Instr::Jump { to } => return Some(to.index()),
            Instr::Unless { op, a, b, to } => {
                let [a, b] = [a, b].map(|arg| path.read(arg).bounds);
                return Some(if Bounds::decide(op, a, b)? { pc + 1 } else { to.index() });
            }
            Instr::Label { .. } | Instr::LabelThrown { .. } if self.assumed.goal != Goal::Trace => {
            }
            instr => {
                let (dst, sum) = Calculation::of(instr, path)?;
                path.write(dst, self.already_known(sum, path)?);
            }
        }
        Some(pc + 1)
    }

    fn already_known(&self, sum: Calculation, path: &Path) -> Option<Known> {
        let (estimate, args) = (sum.estimate(), sum.pair.map(|known| known.arg));
        let constant = estimate.bounds.constant().filter(|_| !estimate.can_fail);
        constant.map(Known::constant).or_else(|| sum.operand()).or_else(|| {
            let computed = path
                .computed
                .iter()
                .find(|computed| computed.op == sum.op && computed.args == args)?;
            Some(self.known(path, Arg::Reg(computed.value)))
        })
    }

    /// Writes the code for an instruction. Returns the paths that leave it, and where each goes.
    pub(super) fn write_code(
        &mut self,
        pc: usize,
        mut path: Path,
    ) -> Result<SmallVec<[(usize, Path); 2]>, Declined> {
        let onward =
            |to: usize, path: Option<Path>| Ok(path.map(|path| (to, path)).into_iter().collect());
        match self.lowered.code[pc] {
            instr @ (Instr::Unary { .. } | Instr::Binary { .. } | Instr::Compare { .. }) => {
                if let Some((dst, sum)) = Calculation::of(instr, &path) {
                    let result = self.work_out(sum, &mut path, pc);
                    path.write(dst, result);
                }
            }
            Instr::Roll { dst, plus, dice } => {
                let (args, _, total) = self.throw(dice.pool, dice.args, &mut path);
                let total = self.push(&mut path, NodeOp::Roll(dice.pool), &args, &[total], pc)[0];
                let sum = Calculation::binary(Binary::Add, path.read(plus), total);
                let result = self.work_out(sum, &mut path, pc);
                path.write(dst, result);
            }
            Instr::Throw { dice } => {
                let (args, forecast, _) = self.throw(dice.pool, dice.args, &mut path);
                path.thrown.push(forecast);
                self.push(&mut path, NodeOp::Throw(dice.pool), &args, &[], pc);
            }
            Instr::Tally { group, args, thrown, dsts } => {
                let answers = self.tally(group, [args, thrown], &mut path, pc)?;
                for (&dst, answer) in self.lowered.dsts[dsts.range()].iter().zip(answers) {
                    path.write(dst, answer);
                }
            }
            Instr::Label { label, src } => {
                let term = path.read(src).arg;
                self.push(&mut path, NodeOp::Label(label), &[term], &[], pc);
            }
            Instr::LabelThrown { label } => {
                drop(self.push(&mut path, NodeOp::LabelThrown(label), &[], &[], pc))
            }
            Instr::Yield { src } => {
                let result = path.read(src);
                self.graph.facts.results.push(result.bounds);
                self.first_result.get_or_insert(result);
                if self.assumed.goal != Goal::FirstResult {
                    self.push(&mut path, NodeOp::Yield, &[result.arg], &[], pc);
                }
            }
            Instr::Unless { op, a, b, to } => {
                let pair = [a, b].map(|arg| path.read(arg));
                let [yes, no] = self.branch(path, op, pair);
                return Ok(smallvec![(pc + 1, yes), (to.index(), no)]);
            }
            Instr::Repeat { count, to, .. } => {
                let count = path.read(count);
                return onward(to.index(), self.repeat(pc..to.index(), count, path)?);
            }
            Instr::Call { dst, function, args, depth } => {
                let args = self.numbers(args, &path);
                let mention = self.mention_at(pc);
                let outer = std::mem::replace(&mut self.mention, mention);
                let returned = self.call(function, &args, depth as usize, path)?;
                self.mention = outer;
                let written = |(result, mut path): (Known, Path)| {
                    path.write(dst, result);
                    path
                };
                return onward(pc + 1, returned.map(written));
            }
            Instr::Join { .. } => return Err(Declined::JoinedText),
            Instr::Attempt | Instr::Given { .. } => return Err(Declined::Given),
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

    fn mention_at(&self, pc: usize) -> Mention {
        self.lowered.origins[pc].mention.or(self.mention)
    }

    /// Adds a node whose results have these bounds.
    pub(super) fn push(
        &mut self,
        path: &mut Path,
        op: NodeOp,
        args: &[Arg],
        bounds: &[Bounds],
        pc: usize,
    ) -> KnownArgs {
        let results: SmallVec<[Reg; 2]> =
            bounds.iter().map(|&bounds| self.graph.new_value(bounds)).collect();
        let known = results.iter().zip(bounds).map(|(&value, &bounds)| Known::value(value, bounds));
        let known = known.collect();
        let (args, mention) = (args.into(), self.mention_at(pc));
        self.open(path).nodes.push(Node { op, args, results, can_fail: false, pc, mention });
        known
    }

    /// Takes one from a loop's counter, which is above 0.
    pub(super) fn count_down(&mut self, counter: Known, path: &mut Path, pc: usize) -> Known {
        self.work_out(Calculation::binary(Binary::Add, counter, Known::constant(-1.0)), path, pc)
    }

    fn work_out(&mut self, sum: Calculation, path: &mut Path, pc: usize) -> Known {
        if let Some(known) = self.already_known(sum, path) {
            return known;
        }
        if let Some(([a, b], fraction)) = self.regrouped(sum, path) {
            let whole = self.work_out(Calculation::binary(Binary::Multiply, a, b), path, pc);
            return self.work_out(Calculation::binary(Binary::Multiply, whole, fraction), path, pc);
        }
        let (Estimate { bounds, can_fail }, args @ [a, b]) =
            (sum.estimate(), sum.pair.map(|known| known.arg));
        let (op, operands): (NodeOp, Args) = match sum.op {
            NodeOp::Unary(_) => (sum.op, smallvec![a]),
            NodeOp::Binary(Binary::And) => {
                (NodeOp::Select(Compare::Equal), smallvec![a, Arg::ZERO, Arg::ZERO, b])
            }
            NodeOp::Binary(Binary::Or) => {
                (NodeOp::Select(Compare::Equal), smallvec![a, Arg::ZERO, b, a])
            }
            op => (op, smallvec![a, b]),
        };
        let value = self.graph.new_value(bounds);
        self.open(path).nodes.push(Node {
            op,
            args: operands,
            results: smallvec![value],
            can_fail,
            pc,
            mention: Mention::CALLER,
        });
        path.remember(Computed { op: sum.op, args, value });
        Known::value(value, bounds)
    }

    /// The factors of `a * 1.5 * b`, if it is exact in any order. The whole ones are best taken first.
    fn regrouped(&self, sum: Calculation, path: &Path) -> Option<([Known; 2], Known)> {
        let ([first, b], product) = (sum.pair, NodeOp::Binary(Binary::Multiply));
        let is_first = |it: &&Computed| it.op == product && Arg::Reg(it.value) == first.arg;
        let [a, fraction] = path.computed.iter().filter(|_| sum.op == product).find(is_first)?.args;
        let (a, fraction) =
            (self.known(path, a), fraction.constant().filter(|&it| !number::is_whole(it))?);
        let most = a.bounds.magnitude()
            * b.bounds.magnitude().max(1.0)
            * f64::from(as_fraction(fraction)?.0);
        (a.bounds.whole && b.bounds.whole && number::in_range(most))
            .then_some(([a, b], Known::constant(fraction)))
    }

    fn numbers(&self, args: Items, path: &Path) -> KnownArgs {
        self.lowered.args[args.range()].iter().map(|&arg| path.read(arg)).collect()
    }

    /// Pays for a pool. Gives its numbers, its dice and their total.
    fn throw(&mut self, id: PoolId, args: Items, path: &mut Path) -> (Args, Forecast, Bounds) {
        let (pool, numbers) = (&self.unit.pools[id.index()].dice, self.numbers(args, path));
        let (args, bounds) = split(&numbers);
        let (dice, total) = Forecast::of_pool(pool, &bounds, self.assumed.most_dice as f64);
        // A kernel's table has a place for each position of a listed die.
        let places = |faces| {
            Faces::listed(faces)
                .count()
                .max(Shape::Listed(faces).size().min(MOST_POSITIONS) as usize)
        };
        self.work +=
            pool.modifiers.len() + pool.weights() + pool.faces.as_deref().map_or(0, places) / 16;
        path.steps =
            path.steps.saturating_add(cost::of_setup(&pool.modifiers) + cost::of_weights(pool));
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
        [args, thrown]: [Items; 2],
        path: &mut Path,
        pc: usize,
    ) -> Result<KnownArgs, Declined> {
        let (group, numbers) = (&self.unit.groups[id.index()].dice, self.numbers(args, path));
        if group.function().is_some() {
            return Err(Declined::HeldPools);
        }
        self.spend(numbers.len() + group.questions.len())?;
        let (mut args, bounds) = split(&numbers);
        let pools = path.thrown.split_off(path.thrown.len() - group.pools());
        let (answers, steps) = Forecast::of_group(group, &pools, &bounds);
        path.pay(cost::of_group(group, 0));
        path.cost = path.cost.then(Cost::steps(steps));
        pools.iter().for_each(|dice| self.note_rate(dice.rate + cost::of_each_member(group)));

        // The best or worst of some totals is plain arithmetic, unless it has to be shown.
        if let ([question], [first, rest @ .., kept]) = (&group.questions[..], &numbers[..])
            && let [modifier] = question[..]
            && let Some(Keep { end, drops: false, .. }) = modifier.keep()
            && kept.arg == Arg::Const(1.0)
            && self.assumed.goal != Goal::Trace
        {
            let op = if end == End::Highest { Binary::Max } else { Binary::Min };
            let better =
                |best, &total| self.work_out(Calculation::binary(op, best, total), path, pc);
            return Ok(smallvec![rest.iter().fold(*first, better)]);
        }
        for dice in &self.lowered.thrown[thrown.range()] {
            args.extend(self.numbers(dice.args, path).iter().map(|known| known.arg));
        }
        Ok(self.push(path, NodeOp::Tally { group: id, thrown }, &args, &answers, pc))
    }
}

fn split(numbers: &[Known]) -> (Args, SmallVec<[Bounds; 4]>) {
    numbers.iter().map(|known| (known.arg, known.bounds)).unzip()
}
