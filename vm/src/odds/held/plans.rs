//! What each handle stands for. Equal pools have equal handles, so that rows which hold them merge.

use std::cell::RefCell;
use std::rc::Rc;

use super::bits;
use super::question::Question;
use crate::Result;
use crate::base::map::Map;
use crate::bytecode::{PoolId, Unit};
use crate::cost::odds as price;
use crate::dice::PoolFunction;
use crate::dice::held::{self, Operands};
use crate::odds::meter::{Lease, Meter};
use crate::odds::table::Table;
use crate::odds::weight::Weight;

/// Numbers and handles are kept as their bits.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Plan {
    /// These faces, from the highest down.
    Known(Vec<u64>),
    /// Some pool that has these answers to these questions.
    Answered(Rc<[Question]>, Vec<u64>),
    /// A pool with these numbers, not yet rolled.
    Thrown(PoolId, Vec<u64>),
    /// Another pool, and so many more dice with each of these distributions.
    Dice(u64, Vec<(usize, usize)>),
    /// So many dice that show a face, and so many of each of these distributions, which are all lower.
    Topped { face: u64, shown: usize, below: Vec<(usize, usize)> },
    /// A function of other pools.
    Made(Question, Vec<u64>),
}

struct Entry {
    plan: Rc<Plan>,
    /// How many parts of it are still to be rolled or worked out.
    parts: usize,
    most_dice: u64,
    _lease: Lease,
}

pub(in crate::odds) struct Plans<W> {
    entries: RefCell<Vec<Entry>>,
    handles: RefCell<Map<Rc<Plan>, f64>>,
    dice: RefCell<Vec<(Table<W>, Lease)>>,
}

impl<W: Weight> Plans<W> {
    pub fn new() -> Self {
        let (entries, handles, dice) = Default::default();
        Self { entries, handles, dice }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entries.borrow().is_empty()
    }

    fn read<T>(&self, handle: f64, part: impl FnOnce(&Entry) -> T) -> Option<T> {
        self.entries.borrow().get(held::index_of(handle)?).map(part)
    }

    pub(super) fn get(&self, handle: f64) -> Rc<Plan> {
        self.read(handle, |entry| Rc::clone(&entry.plan))
            .unwrap_or_else(|| Rc::new(Plan::Known(Vec::new())))
    }

    pub(super) fn parts(&self, handle: f64) -> usize {
        self.read(handle, |entry| entry.parts).unwrap_or(0)
    }

    pub(super) fn most_dice(&self, handle: f64) -> u64 {
        self.read(handle, |entry| entry.most_dice).unwrap_or(0)
    }

    /// The faces of a pool that is known.
    pub(super) fn faces(&self, handle: f64) -> Vec<f64> {
        let Plan::Known(faces) = &*self.get(handle) else { return Vec::new() };
        faces.iter().copied().map(f64::from_bits).collect()
    }

    pub(super) fn add(&self, plan: Plan, most_dice: u64, meter: &Meter) -> Result<f64> {
        let parts_of = |&handle: &u64| self.parts(f64::from_bits(handle));
        let (words, parts) = match &plan {
            Plan::Known(faces) if faces.is_empty() => return Ok(0.0),
            Plan::Known(faces) => (faces.len(), 0),
            Plan::Answered(_, answers) => (8 * answers.len(), 0),
            Plan::Thrown(_, numbers) => (numbers.len(), 1),
            Plan::Dice(pool, dice) => (2 * dice.len(), 1 + parts_of(pool)),
            Plan::Topped { below, .. } => (2 * below.len(), 1),
            Plan::Made(_, pools) => (8, 1 + pools.iter().map(parts_of).sum::<usize>()),
        };
        meter.spend(words + 2 * price::SETUP_TURNS, price::TEST)?;
        if let Some(&known) = self.handles.borrow().get(&plan) {
            return Ok(known);
        }
        // Pools that grow leave holes in memory as large as themselves.
        let (plan, _lease) = (Rc::new(plan), meter.lease(price::TABLE_BYTES + 16 * words as u64)?);
        meter.spend(1, price::LOOK_UP)?;
        let handle = held::handle(self.entries.borrow().len());
        self.handles.borrow_mut().insert(Rc::clone(&plan), handle);
        self.entries.borrow_mut().push(Entry { plan, parts, most_dice, _lease });
        Ok(handle)
    }

    pub(super) fn add_known(&self, faces: &[f64], meter: &Meter) -> Result<f64> {
        self.add(Plan::Known(bits(faces)), faces.len() as u64, meter)
    }

    /// The index of a die with this distribution.
    pub(super) fn add_die(&self, die: Table<W>, meter: &Meter) -> Result<usize> {
        let mut dice = self.dice.borrow_mut();
        meter.spend(dice.len() + die.len(), price::TEST)?;
        if let Some(known) = dice.iter().position(|(known, _)| *known == die) {
            return Ok(known);
        }
        let lease = meter.lease(die.bytes())?;
        dice.push((die, lease));
        Ok(dice.len() - 1)
    }

    pub(super) fn die(&self, index: usize) -> Table<W> {
        self.dice.borrow()[index].0.clone()
    }

    /// A pool with one more die, of the distribution with this index.
    pub(super) fn with_die(&self, pool: f64, die: usize, meter: &Meter) -> Result<f64> {
        let (base, mut dice) = match &*self.get(pool) {
            Plan::Dice(base, dice) => (*base, dice.clone()),
            _ => (pool.to_bits(), Vec::new()),
        };
        match dice.binary_search_by_key(&die, |&(kind, _)| kind) {
            Ok(at) => dice[at].1 += 1,
            Err(at) => dice.insert(at, (die, 1)),
        }
        self.add(Plan::Dice(base, dice), self.most_dice(pool).saturating_add(1), meter)
    }

    /// A function of pools that are settled, as the roller gives it. The inner error is the roll's.
    pub(super) fn apply(
        &self,
        question: &Question,
        pools: &[f64],
        unit: &Unit,
        meter: &Meter,
    ) -> Result<Result<f64>> {
        if let Plan::Answered(asked, answers) = &*self.get(pools[0]) {
            meter.spend(asked.len(), price::TEST)?;
            if question.function == PoolFunction::Sets {
                let (mut asked, answers): (Vec<Question>, _) = asked
                    .iter()
                    .cloned()
                    .zip(answers.iter().copied())
                    .filter(|(it, _)| it.of_sets)
                    .unzip();
                asked.iter_mut().for_each(|it| it.of_sets = false);
                return self
                    .add(Plan::Answered(asked.into(), answers), self.most_dice(pools[0]), meter)
                    .map(Ok);
            }
            let found =
                asked.iter().position(|it| it == question).expect("every later question was asked");
            return Ok(Ok(f64::from_bits(answers[found])));
        }
        // Both are copied, and what is made of them is copied once more.
        let dice: u64 = pools.iter().map(|&pool| self.most_dice(pool)).sum();
        meter.fit(1, dice.saturating_mul(4 * 8))?;
        let [a, b] = [0, 1].map(|at| pools.get(at).map_or_else(Vec::new, |&pool| self.faces(pool)));
        meter.spend((a.len() + b.len()) * (1 + question.modifiers().len()), price::WEIGHT)?;
        let (mut made, number) = (Vec::new(), question.number());
        let operands = Operands {
            pools: [&a, &b],
            number,
            question: question.modifiers(),
            texts: &unit.texts,
        };
        match question.function.apply(operands, &mut made) {
            Ok(_) if question.function.gives_pool() => self.add_known(&made, meter).map(Ok),
            result => Ok(result),
        }
    }
}
