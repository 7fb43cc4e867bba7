//! Pools on lanes: a draw from a table, a kernel in vectors, or a scalar roll one lane at a time.

use fearless_simd::Simd;

use super::code::{LaneKernel, Way};
use super::column::{self, Mask};
use super::vector::Vectors;
use super::wide;
use super::{Job, LaneEngine};
use crate::base::limits::Budget;
use crate::base::number;
use crate::ir::Arg;
use crate::ir::graph::{Node, NodeOp};
use crate::ir::kernel::Rounding;
use crate::ir::operand::Frame;
use crate::ir::tuned::MOST_DICE;
use crate::roll::draws::Supply;
use crate::roll::kernels;
use crate::roll::roller::{RollContext, Roller};
use crate::sample::BLOCK;
use crate::sample::streams::StreamKey;
use crate::sample::subject::Subject;
use crate::{Result, Seeded};

pub(super) struct Scratch {
    vectors: Vectors,
    frame: Frame,
    roller: Roller,
    /// The answers of one lane.
    answers: Vec<f64>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self {
            vectors: Vectors::default(),
            frame: [0; _],
            roller: Roller::default(),
            answers: Vec::new(),
        }
    }
}

impl LaneEngine {
    /// Writes the answers of a roll or a tally, for each lane that is awake.
    #[inline(always)]
    pub(super) fn roll<S: Simd>(&mut self, simd: S, job: Job<'_>, way: &Way, key: StreamKey) {
        let Job { subject, code, node } = job;
        let column = |answer: usize| code.columns[node.results[answer].index()];
        for (answer, &value) in node.results.iter().enumerate() {
            self.columns.is_whole[column(answer)] = code.graph.bounds(Arg::Reg(value)).whole;
        }
        if let Some(table) = &way.table {
            let (mut bits, out) = ([0; BLOCK], &mut self.columns.all[column(0)].0);
            key.seeder().streams().fill(simd, &mut bits);
            table.look_up(&bits, out);
            return table.escapes(
                simd,
                &bits,
                #[inline(always)]
                |lane| out[lane] = table.escaped(key.then(lane as u64).word()),
            );
        }
        let mut slow = self.awake;
        if let Some(LaneKernel { kernel, numbers, vector: Some(vector) }) = &way.kernel {
            let (vectors, mut lanes) = (&mut self.scratch.vectors, self.awake);
            for (index, &(arg, rounding)) in numbers.iter().enumerate() {
                let source = self.columns.source(arg, code);
                vectors.take_number(simd, index, source, rounding);
                if rounding == Rounding::Exact {
                    lanes = lanes.and(column::wholes(simd, source));
                }
            }
            slow =
                slow.without(vector.roll(simd, kernel, vectors, lanes, subject.limits.sides, key));
            for answer in 0..node.results.len() {
                vectors.give_answer(answer, &mut self.columns.all[column(answer)]);
            }
        }
        if let Some(sides) = way.wide_sides {
            let (counts, out) = (self.columns.source(node.args[0], code), &mut self.spares[0]);
            slow = slow.without(wide::sum(simd, counts, sides, self.awake, key, out));
            std::mem::swap(&mut self.columns.all[column(0)], out);
        }
        if slow.any() {
            self.roll_each(slow, job, way, key);
        }
    }

    #[inline(never)]
    fn roll_each(&mut self, lanes: Mask, job: Job<'_>, way: &Way, key: StreamKey) {
        let Job { subject, code, node } = job;
        for lane in lanes.lanes() {
            let (source, columns) = (key.then(lane as u64).seeder().scalar(), &self.columns);
            let read = |arg| columns.source(arg, code).0[lane];
            let by_kernel = way
                .kernel
                .as_ref()
                .and_then(|kernel| self.scratch.by_kernel(kernel, read, source.clone(), subject));
            if by_kernel.is_none()
                && let Err(error) = self.scratch.by_general_roller(node, read, source, subject)
            {
                return self.fail(lane, job, error);
            }
            for (answer, &number) in node.results.iter().zip(&self.scratch.answers) {
                self.columns.all[code.columns[answer.index()]].0[lane] = number;
            }
        }
    }
}

impl Scratch {
    fn by_kernel(
        &mut self,
        way: &LaneKernel,
        read: impl Fn(Arg) -> f64,
        mut draws: Seeded,
        subject: &Subject,
    ) -> Option<()> {
        for (reg, &(arg, rounding)) in self.frame[1..].iter_mut().zip(&way.numbers) {
            *reg = match rounding {
                Rounding::Down => read(arg).floor() as i64,
                Rounding::Up => read(arg).ceil() as i64,
                Rounding::Exact => Some(read(arg)).filter(|&exact| number::is_whole(exact))? as i64,
            };
        }
        let supply = Supply {
            draws: &mut draws,
            fuel: &mut { MOST_DICE },
            most_sides: subject.limits.sides.into(),
        };
        let first = kernels::run::<false>(
            &way.kernel,
            way.kernel.form,
            supply,
            &mut self.frame,
            &mut self.roller,
        )?;
        let others =
            way.kernel.questions[1..].iter().map(|question| self.frame[usize::from(question.dst)]);
        self.answers.clear();
        self.answers.extend([first].into_iter().chain(others).map(|answer| answer as f64));
        Some(())
    }

    fn by_general_roller(
        &mut self,
        node: &Node,
        read: impl Fn(Arg) -> f64,
        mut source: Seeded,
        subject: &Subject,
    ) -> Result<()> {
        let (unit, budget) = (subject.program.unit(), &mut Budget::new(&subject.limits));
        let rolling = &mut RollContext { unit, source: &mut source, budget };
        let mut args = node.args.iter().copied().map(&read);
        self.roller.clear();
        self.answers.clear();
        match node.op {
            NodeOp::Roll(pool) => self.answers.push(self.roller.roll::<false>(
                pool,
                || args.next().unwrap_or(0.0),
                rolling,
            )?),
            NodeOp::Tally { group, thrown } => {
                let mut own = args.clone().skip(unit.groups[group.index()].dice.numbers());
                for dice in &subject.code.lowered.thrown[thrown.range()] {
                    self.roller.throw::<false>(dice.pool, || own.next().unwrap_or(0.0), rolling)?;
                }
                self.roller.tally::<false>(
                    group,
                    || args.next().unwrap_or(0.0),
                    unit,
                    rolling.budget,
                )?;
                self.answers.extend(&self.roller.answers);
            }
            op => unreachable!("{op:?} rolls nothing"),
        }
        Ok(())
    }
}
