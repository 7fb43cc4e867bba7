//! The distribution of the live registers on one path, as a product of independent factors.
//!
//! Registers share a factor only once something has made them depend on one another, so rolls that
//! wait on the stack do not multiply each other's cost.

use std::rc::Rc;

use smallvec::SmallVec;

use super::meter::{Lease, Meter};
use super::table::{Table, TableBuilder};
use super::weight::{Chance, Weight};
use crate::Result;
use crate::cost::Spending;
use crate::cost::odds as price;
use crate::ir::{Arg, Reg};

pub(super) type Regs = SmallVec<[Reg; 4]>;

/// The joint distribution of some registers. Within a branch, it holds only the rows that lead there.
struct Factor<W> {
    regs: Regs,
    table: Table<W>,
    /// The sum of its weights.
    sum: W,
    _lease: Lease,
}

#[derive(Clone)]
pub(super) struct State<W> {
    factors: SmallVec<[Rc<Factor<W>>; 4]>,
    /// What is left by factors whose registers have all died.
    scale: Chance<W>,
    pub spending: Spending,
}

/// Factors taken out of a state, to be read together.
pub(super) struct Joint<W>(SmallVec<[Rc<Factor<W>>; 2]>);

/// Where a number is in a [`Joint`]'s rows.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Column(usize),
    Const(f64),
}

impl Source {
    #[inline]
    pub fn of(self, row: &[f64]) -> f64 {
        match self {
            Self::Column(column) => row[column],
            Self::Const(number) => number,
        }
    }
}

impl<W: Weight> State<W> {
    pub fn new() -> Self {
        Self { factors: SmallVec::new(), scale: Chance::certain(), spending: Spending::default() }
    }

    /// How much work it is to look through.
    pub fn size(&self) -> usize {
        self.factors.iter().map(|factor| factor.regs.len()).sum()
    }

    pub fn is_impossible(&self) -> bool {
        self.scale.weight.is_zero()
    }

    pub fn probability(&self) -> f64 {
        let factors = self.factors.iter().map(|factor| factor.sum.over(&factor.table.total));
        factors.product::<f64>() * self.scale.weight.over(&self.scale.total)
    }

    /// Adds registers that are independent of the rest.
    pub fn insert(&mut self, regs: Regs, table: Table<W>, meter: &Meter) -> Result<()> {
        let sum = table.sum();
        if regs.is_empty() || sum.is_zero() {
            self.rescale(&sum, &table.total);
        } else {
            let _lease = meter.lease(table.bytes())?;
            self.factors.push(Rc::new(Factor { regs, table, sum, _lease }));
        }
        Ok(())
    }

    fn rescale(&mut self, weight: &W, total: &W) {
        if weight != total {
            self.scale = Chance {
                weight: self.scale.weight.times(weight),
                total: self.scale.total.times(total),
            };
        }
    }

    /// Forgets every register that is not live.
    pub fn retain(&mut self, is_live: impl Fn(Reg) -> bool, meter: &Meter) -> Result<()> {
        let stale = self.take(|factor| !factor.regs.iter().all(|&reg| is_live(reg)));
        for factor in stale.0 {
            let live = (0..factor.regs.len()).filter(|&column| is_live(factor.regs[column]));
            let columns: SmallVec<[usize; 4]> = live.collect();
            if columns.is_empty() {
                self.rescale(&factor.sum, &factor.table.total);
                continue;
            }
            let regs = columns.iter().map(|&column| factor.regs[column]).collect();
            self.insert(regs, factor.table.project(&columns, meter)?, meter)?;
        }
        Ok(())
    }

    fn take(&mut self, wanted: impl Fn(&Rc<Factor<W>>) -> bool) -> Joint<W> {
        let mut taken = SmallVec::new();
        self.factors.retain(|factor| {
            let is_wanted = wanted(factor);
            taken.extend(is_wanted.then(|| Rc::clone(factor)));
            !is_wanted
        });
        Joint(taken)
    }

    /// Takes out the factors that these arguments are in.
    pub fn gather(&mut self, args: &[Arg]) -> Joint<W> {
        self.take(|factor| factor.regs.iter().any(|&reg| args.contains(&Arg::Reg(reg))))
    }

    pub fn put_back(&mut self, joint: Joint<W>) {
        self.factors.extend(joint.0);
    }

    /// Whether a register passes a test in any row.
    pub fn holds_any(&self, reg: Reg, test: impl Fn(f64) -> bool, meter: &Meter) -> Result<bool> {
        let place = |factor: &Rc<Factor<W>>| factor.regs.iter().position(|&own| own == reg);
        let Some((factor, column)) = self.factors.iter().find_map(|it| Some((it, place(it)?)))
        else {
            return Ok(false);
        };
        meter.spend(factor.table.len(), price::TEST)?;
        Ok(factor.table.rows().any(|(row, _)| test(row[column])))
    }

    /// The table of the factor that is this register and nothing else.
    pub fn alone(&self, reg: Reg) -> Option<&Table<W>> {
        self.factors.iter().find(|factor| factor.regs[..] == [reg]).map(|factor| &factor.table)
    }

    /// The distribution of some arguments, whose weights add up to the chance of this path.
    pub fn into_table(mut self, args: &[Arg], meter: &Meter) -> Result<Table<W>> {
        self.retain(|reg| args.contains(&Arg::Reg(reg)), meter)?;
        let mut table = TableBuilder::new(args.len(), W::one(), meter);
        Joint(self.factors.into_iter().collect()).pour(args, &self.scale, &mut table, meter)?;
        Ok(table.finish())
    }

    /// The distribution of one argument, given this path.
    pub fn marginal(&mut self, arg: Arg, meter: &Meter) -> Result<Table<W>> {
        let joint = self.gather(&[arg]);
        let table = match (joint.cell(arg), &joint.0[..]) {
            (Source::Column(_), [factor]) if factor.regs.len() == 1 => factor.table.clone(),
            (Source::Column(column), [factor]) => factor.table.project(&[column], meter)?,
            (cell, _) => Table::certain(&[cell.of(&[])]),
        };
        self.put_back(joint);
        Ok(table.normalized())
    }

    /// The state where two paths meet. What neither path touched stays independent.
    pub fn join(mut self, mut other: Self, meter: &Meter) -> Result<Self> {
        meter.spend(self.factors.len(), other.factors.len() as u64)?;
        let lacks = |state: &Self, factor: &Rc<Factor<W>>| {
            !state.factors.iter().any(|own| Rc::ptr_eq(own, factor))
        };
        let ours = self.take(|factor| lacks(&other, factor));
        let theirs = other.take(|factor| lacks(&self, factor));
        let mut regs: Regs = ours.regs().chain(theirs.regs()).collect();
        regs.sort_unstable();
        regs.dedup();
        let args: SmallVec<[Arg; 4]> = regs.iter().map(|&reg| Arg::Reg(reg)).collect();
        let mut mixed = TableBuilder::new(regs.len(), W::one(), meter);
        ours.pour(&args, &self.scale, &mut mixed, meter)?;
        theirs.pour(&args, &other.scale, &mut mixed, meter)?;
        (self.scale, self.spending) = (Chance::certain(), self.spending.or(other.spending));
        self.insert(regs, mixed.finish(), meter)?;
        Ok(self)
    }
}

/// The paths that have reached one place, each with how many it merges. Only equal numbers of them merge
/// at once, since adding thousands to one table in turn would copy it thousands of times.
pub(super) struct Arrivals<W>(SmallVec<[(State<W>, usize); 1]>);

impl<W> Default for Arrivals<W> {
    fn default() -> Self {
        Self(SmallVec::new())
    }
}

impl<W: Weight> Arrivals<W> {
    pub fn add(&mut self, mut state: State<W>, meter: &Meter) -> Result<()> {
        let mut paths = 1;
        while self.0.last().is_some_and(|&(_, merged)| merged == paths) {
            let (earlier, _) = self.0.remove(self.0.len() - 1);
            (state, paths) = (earlier.join(state, meter)?, 2 * paths);
        }
        self.0.push((state, paths));
        Ok(())
    }

    pub fn merged(mut self, meter: &Meter) -> Result<State<W>> {
        let (last, _) = self.0.pop().expect("a place is waited at only once a path arrives");
        self.0.into_iter().try_rfold(last, |later, (earlier, _)| earlier.join(later, meter))
    }
}

impl<W: Weight> Joint<W> {
    pub fn regs(&self) -> impl Iterator<Item = Reg> {
        self.0.iter().flat_map(|factor| factor.regs.iter().copied())
    }

    /// Where an argument is. A register that nothing has written on this path is never used.
    pub fn cell(&self, arg: Arg) -> Source {
        match arg {
            Arg::Const(number) => Source::Const(number),
            Arg::Reg(reg) => {
                self.regs().position(|own| own == reg).map_or(Source::Const(0.0), Source::Column)
            }
        }
    }

    pub fn total(&self) -> W {
        self.0.iter().fold(W::one(), |total, factor| total.times(&factor.table.total))
    }

    /// Visits every combination of the factors' rows.
    #[inline]
    pub fn for_each(
        &self,
        meter: &Meter,
        mut visit: impl FnMut(&[f64], W) -> Result<()>,
    ) -> Result<()> {
        let Some((last, outer)) = self.0.split_last() else { return visit(&[], W::one()) };
        let rows =
            self.0.iter().fold(1usize, |rows, factor| rows.saturating_mul(factor.table.len()));
        meter.left_after(rows, price::ROW)?;
        let mut places = SmallVec::<[usize; 2]>::from_elem(0, outer.len());
        let mut row = SmallVec::<[f64; 8]>::new();
        loop {
            row.clear();
            let mut weight = W::one();
            for (factor, &place) in outer.iter().zip(&places) {
                row.extend_from_slice(factor.table.row(place));
                weight = weight.times(&factor.table.weights[place]);
            }
            let start = row.len();
            row.resize(start + last.regs.len(), 0.0);
            meter.spend(last.table.len() + outer.len(), price::TEST + row.len() as u64)?;
            for (cells, share) in last.table.rows() {
                row[start..].iter_mut().zip(cells).for_each(|(cell, value)| *cell = *value);
                visit(&row, weight.times(share))?;
            }
            let Some(turning) =
                (0..outer.len()).rfind(|&at| places[at] + 1 < outer[at].table.len())
            else {
                return Ok(());
            };
            places[turning] += 1;
            places[turning + 1..].fill(0);
        }
    }

    /// Adds the distribution of some arguments to a table, scaled by a chance.
    fn pour(
        &self,
        args: &[Arg],
        scale: &Chance<W>,
        into: &mut TableBuilder<'_, W>,
        meter: &Meter,
    ) -> Result<()> {
        meter.spend(args.len(), args.len() as u64)?;
        let cells: SmallVec<[Source; 4]> = args.iter().map(|&arg| self.cell(arg)).collect();
        let factor = into.align(&self.total().times(&scale.total))?.times(&scale.weight);
        self.for_each(meter, |row, weight| {
            into.add(cells.iter().map(|cell| cell.of(row)), weight.times(&factor)).map(drop)
        })
    }
}
