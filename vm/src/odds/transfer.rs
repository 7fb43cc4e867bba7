//! What one instruction does to a state: computing, branching, or drawing.

use std::collections::BTreeMap;
use std::rc::Rc;

use smallvec::SmallVec;

use super::live::Live;
use super::meter::{Losses, Meter};
use super::pool::Outcomes;
use super::state::{Joint, Regs, Source, State};
use super::sums::{convolve, whole_magnitude};
use super::switch::Switch;
use super::table::{Table, TableBuilder};
use super::weight::Weight;
use crate::Result;
use crate::base::number::{self, Binary};
use crate::cost::odds as price;
use crate::cost::{self, Spending};
use crate::ir::{Arg, Reg};

/// The states that leave an instruction, each with where it goes.
pub(super) type Onward<W> = SmallVec<[(usize, State<W>); 2]>;

/// One instruction being applied.
pub(super) struct Transfer<'a, W> {
    pub state: State<W>,
    pub losses: &'a mut Losses,
    /// Whether a register is read after this instruction.
    pub is_live: &'a dyn Fn(Reg) -> bool,
    pub meter: &'a Meter<'a>,
}

/// The distinct values that some arguments take.
pub(super) struct Cases<'m, W> {
    joint: Joint<W>,
    cells: SmallVec<[Source; 4]>,
    keys: TableBuilder<'m, W>,
}

impl<W: Weight> Cases<'_, W> {
    pub fn keys(&self) -> impl Iterator<Item = &[f64]> {
        self.keys.table().rows().map(|(key, _)| key)
    }

    /// Each of those, with its weight.
    pub fn table(&self) -> &Table<W> {
        self.keys.table()
    }
}

impl<'a, W: Weight> Transfer<'a, W> {
    /// The columns of a joint that outlive the instruction, with their registers.
    fn survivors(&self, joint: &Joint<W>, written: &[Reg]) -> (SmallVec<[usize; 4]>, Regs) {
        joint
            .regs()
            .enumerate()
            .filter(|(_, reg)| (self.is_live)(*reg) && !written.contains(reg))
            .unzip()
    }

    /// The distribution of an argument that is independent of all else, and is read for the last time.
    pub fn last_use(&self, arg: Arg, written: &[Reg]) -> Option<&Table<W>> {
        let reg = arg.reg().filter(|reg| written.contains(reg) || !(self.is_live)(*reg))?;
        self.state.alone(reg)
    }

    /// Forgets what the instruction overwrites, along with all that is dead.
    fn overwrite(&mut self, written: &[Reg]) -> Result<()> {
        self.state.retain(|reg| (self.is_live)(reg) && !written.contains(&reg), self.meter)
    }

    /// Sets a register to a function of two arguments.
    pub fn compute(
        &mut self,
        dst: Reg,
        [a, b]: [Arg; 2],
        mut f: impl FnMut(f64, f64) -> Result<f64>,
    ) -> Result<()> {
        let joint = self.state.gather(&[a, b]);
        let (a, b, total) = (joint.cell(a), joint.cell(b), joint.total());
        let (columns, mut regs) = self.survivors(&joint, &[dst]);
        let keeps_result = (self.is_live)(dst);
        regs.extend(keeps_result.then_some(dst));
        let mut table = TableBuilder::new(regs.len(), total.clone(), self.meter);
        let mut failures = Losses::default();
        joint.for_each(self.meter, |row, weight| match f(a.of(row), b.of(row)) {
            Ok(result) => {
                let kept = columns.iter().map(|&column| row[column]);
                table.add(kept.chain(keeps_result.then_some(result)), weight).map(drop)
            }
            Err(error) => {
                failures.fail(weight.over(&total), || error);
                self.meter.spend(1, price::FAILURE)
            }
        })?;
        if failures.error.is_some() {
            self.losses.absorb(&failures, self.state.probability());
        }
        self.overwrite(&[dst])?;
        self.state.insert(regs, table.finish(), self.meter)
    }

    pub fn binary(&mut self, op: Binary, dst: Reg, a: Arg, b: Arg) -> Result<()> {
        if matches!(op, Binary::Add | Binary::Subtract)
            && a != b
            && self.add_alone(op, dst, a, b)?
        {
            return Ok(());
        }
        // These call into `libm`, so they cost more than a row is charged.
        let (meter, extra) = (
            self.meter,
            if matches!(op, Binary::Power | Binary::Remainder) { price::SLOW_NUMBER } else { 0 },
        );
        self.compute(dst, [a, b], |a, b| {
            _ = meter.spend(1, extra);
            op.apply(a, b)
        })
    }

    /// Adds by convolution, if both sides are whole, independent of all else, and used up.
    fn add_alone(&mut self, op: Binary, dst: Reg, a: Arg, b: Arg) -> Result<bool> {
        let constants = [a, b].map(|arg| arg.constant().map(|number| Table::certain(&[number])));
        let side = |arg: Arg| self.last_use(arg, &[dst]);
        let (Some(left), Some(right)) =
            (constants[0].as_ref().or(side(a)), constants[1].as_ref().or(side(b)))
        else {
            return Ok(false);
        };
        self.meter.spend(left.len() + right.len(), price::TEST)?;
        if !whole_magnitude(left)
            .zip(whole_magnitude(right))
            .is_some_and(|(a, b)| number::in_range(a + b))
        {
            return Ok(false);
        }
        let negated = (op == Binary::Subtract).then(|| Table {
            cells: right.cells.iter().map(|x| 0.0 - x).collect(),
            ..right.clone()
        });
        let sum = convolve(left, negated.as_ref().unwrap_or(right), self.meter)?;
        self.state.gather(&[a, b]);
        self.overwrite(&[dst])?;
        self.state.insert(SmallVec::from_slice(&[dst]), sum, self.meter)?;
        Ok(true)
    }

    /// Divides the state into where a test holds and where it does not, each with what is live there.
    pub fn branch(
        mut self,
        [a, b]: [Arg; 2],
        test: impl Fn(f64, f64) -> bool,
        live: [Live<'_>; 2],
    ) -> Result<[State<W>; 2]> {
        let joint = self.state.gather(&[a, b]);
        let (a, b, meter) = (joint.cell(a), joint.cell(b), self.meter);
        let mut sides = live.map(|live| {
            let (columns, regs): (SmallVec<[usize; 4]>, Regs) =
                joint.regs().enumerate().filter(|(_, reg)| live.has(*reg)).unzip();
            (TableBuilder::new(regs.len(), joint.total(), meter), columns, regs)
        });
        joint.for_each(meter, |row, weight| {
            let (table, columns, _) = &mut sides[usize::from(!test(a.of(row), b.of(row)))];
            table.add(columns.iter().map(|&column| row[column]), weight).map(drop)
        })?;
        let mut states = [self.state.clone(), self.state];
        // A test that always goes one way tells nothing, so its factors can stay as they were.
        let decided =
            sides.iter().position(|(table, ..)| table.table().len() == 0).map(|never| 1 - never);
        for (index, (table, _, regs)) in
            sides.into_iter().enumerate().filter(|&(index, _)| Some(index) != decided)
        {
            states[index].insert(regs, table.finish(), meter)?;
        }
        if let Some(always) = decided {
            states[always].put_back(joint);
        }
        Ok(states)
    }

    /// Divides the state among the arms of a chain of tests.
    pub fn switch(mut self, switch: &Switch) -> Result<Onward<W>> {
        let (tested, meter) = (Arg::Reg(switch.reg), self.meter);
        let values = self.state.marginal(tested, meter)?.sorted(meter)?.cells;
        let (choices, joint) = (switch.choices(&values, meter)?, self.state.gather(&[tested]));
        let (cell, regs) = (joint.cell(tested), Regs::from_iter(joint.regs()));
        let mut tables = BTreeMap::new();
        joint.for_each(meter, |row, weight| {
            meter.spend(1, price::LOOK_UP)?;
            let arm = choices[values.partition_point(|&value| value < cell.of(row))];
            let table = tables
                .entry(arm)
                .or_insert_with(|| TableBuilder::new(regs.len(), joint.total(), meter));
            table.add(row.iter().copied(), weight).map(drop)
        })?;
        let state_of = |(arm, table): (usize, TableBuilder<'_, W>)| {
            meter.spend(self.state.size() + 1, price::SMALL_TABLE)?;
            let (mut state, to) = (self.state.clone(), switch.arms[arm]);
            // The first test has been paid for.
            let tests = arm.min(switch.arms.len() - 2) as u64;
            state.spending = state.spending.then(Spending::steps(tests * cost::INSTRUCTION));
            state.insert(regs.clone(), table.finish(), meter)?;
            Ok((to, state))
        };
        tables.into_iter().map(state_of).collect()
    }

    pub fn cases(&mut self, args: &[Arg]) -> Result<Cases<'a, W>> {
        self.meter.spend(args.len(), price::GLANCE * self.state.size() as u64)?;
        let joint = self.state.gather(args);
        let cells: SmallVec<[Source; 4]> = args.iter().map(|&arg| joint.cell(arg)).collect();
        let mut keys = TableBuilder::new(args.len(), joint.total(), self.meter);
        joint.for_each(self.meter, |row, weight| {
            keys.add(cells.iter().map(|cell| cell.of(row)), weight).map(drop)
        })?;
        Ok(Cases { joint, cells, keys })
    }

    /// Whether nothing that some cases depend on outlives an instruction that writes this register.
    pub fn uses_up(&self, cases: &Cases<'_, W>, dst: Reg) -> bool {
        self.survivors(&cases.joint, &[dst]).0.is_empty()
    }

    /// As [`draw`](Self::draw), given the mixture of all the cases, which it [uses up](Self::uses_up).
    pub fn draw_mixed(&mut self, mixed: Outcomes<W>, dst: Reg) -> Result<()> {
        self.losses.absorb(&mixed.losses, self.state.probability());
        self.state.spending = self.state.spending.then(mixed.spending);
        self.overwrite(&[dst])?;
        self.state.insert(SmallVec::from_slice(&[dst]), mixed.table, self.meter)
    }

    /// Undoes [`cases`](Self::cases).
    pub fn postpone(&mut self, cases: Cases<'_, W>) {
        self.state.put_back(cases.joint);
    }

    /// Sets registers to a random draw. `outcomes` has its distribution in each case, with a column
    /// for each of `dsts`.
    pub fn draw(
        &mut self,
        cases: Cases<'_, W>,
        mut outcomes: Vec<Rc<Outcomes<W>>>,
        dsts: &[Reg],
    ) -> Result<()> {
        let Cases { joint, cells, mut keys } = cases;
        let (elsewhere, total) = (self.state.probability(), joint.total());
        for (outcome, (_, weight)) in outcomes.iter().zip(keys.table().rows()) {
            self.losses.absorb(&outcome.losses, elsewhere * weight.over(&total));
        }
        let spending =
            outcomes.iter().fold(Spending::default(), |most, outcome| most.or(outcome.spending));
        self.state.spending = self.state.spending.then(spending);
        // A call's result may be sent to a global that it also writes, and then the result stands.
        let is_kept =
            |&(index, reg): &(usize, Reg)| !dsts[..index].contains(&reg) && (self.is_live)(reg);
        let (drawn, drawn_regs): (SmallVec<[usize; 4]>, Regs) =
            dsts.iter().copied().enumerate().filter(is_kept).unzip();

        if let Some(only) = outcomes.pop_if(|_| keys.table().len() == 1) {
            self.state.put_back(joint);
            self.overwrite(dsts)?;
            let table = match Rc::try_unwrap(only) {
                Ok(owned) if drawn.len() == dsts.len() => owned.table,
                Ok(owned) => owned.table.project(&drawn, self.meter)?,
                Err(shared) => shared.table.project(&drawn, self.meter)?,
            };
            return self.state.insert(drawn_regs, table, self.meter);
        }
        let (columns, mut regs) = self.survivors(&joint, dsts);
        regs.extend(drawn_regs);
        let mut table = TableBuilder::new(regs.len(), W::one(), self.meter);
        joint.for_each(self.meter, |row, weight| {
            let outcome =
                &outcomes[keys.add(cells.iter().map(|cell| cell.of(row)), W::zero())?].table;
            let factor = table.align(&total.times(&outcome.total))?.times(&weight);
            outcome.rows().try_for_each(|(results, share)| {
                let kept = columns.iter().map(|&column| row[column]);
                table
                    .add(
                        kept.chain(drawn.iter().map(|&column| results[column])),
                        share.times(&factor),
                    )
                    .map(drop)
            })
        })?;
        self.overwrite(dsts)?;
        self.state.insert(regs, table.finish(), self.meter)
    }
}
