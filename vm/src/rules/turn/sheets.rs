//! The natives that only rows need: chance, targets and retriggers.

use std::num::NonZeroU32;

use super::{Holder, Turn};
use crate::base::limits::Budget;
use crate::bytecode::FunctionId;
use crate::cost::dynamic as price;
use crate::roll::roller::RollContext;
use crate::rules::declarations::{Party, Pick};
use crate::rules::number::{Arithmetic, Number};
use crate::rules::output::Output;
use crate::rules::state::{Entry, Name, entry_bytes};
use crate::rules::value::Value;
use crate::{DiceSource, Error, Result};

/// The most replays of one subject.
const MOST_RETRIGGERS: i64 = 8;

/// What a scope chooses from.
struct Candidates {
    ids: Vec<Value>,
    /// The place of the row's own instance, if it is among them.
    own: Option<usize>,
    /// The place of the first that comes after that instance.
    next: Option<usize>,
}

impl Turn<'_> {
    /// The running row, as `first_only` tells one from another.
    pub(super) fn row(&self) -> (FunctionId, Holder) {
        (self.context.calls.first().map(|call| call.function).unwrap_or_default(), self.holder)
    }

    /// The id of the instance or subject whose row is running.
    pub(super) fn own_id(&self) -> Option<&Name> {
        match self.holder {
            Holder::Nobody => None,
            Holder::Instance(at) => Some(&self.state.instances.entries[at].name),
            Holder::Subject(at, _) => self.subjects[at].id.as_ref(),
        }
    }

    pub(super) fn target_ids(&self) -> &[Value] {
        match &self.targets {
            Value::Empty => &[],
            Value::List(list) => &list.items,
            one => std::slice::from_ref(one),
        }
    }

    /// The place of the instance that `self` or `target` stands for.
    pub(super) fn instance(&self, party: Party) -> Option<usize> {
        match (party, self.holder) {
            (Party::Own, Holder::Instance(at)) => Some(at),
            (Party::Own, _) => None,
            (Party::Target, _) => self.state.instances.place(&self.target_ids().first()?.text()),
        }
    }

    pub(super) fn chance(
        &mut self,
        args: &[Value],
        rolling: &mut RollContext<'_, impl DiceSource>,
    ) -> Result<bool> {
        let scale = args[2].number()?.unwrap_or(Number::ONE);
        let top = args[0].amount()?.apply(Arithmetic::Multiply, scale)?;
        let sides = u32::try_from(args[1].amount()?.truncated()).ok().and_then(NonZeroU32::new);
        let sides = sides.ok_or_else(|| Error::bad_bytecode("a chance has no denominator"))?;
        let hits = Number::from(rolling.choose(sides)?) < top;
        if !hits {
            let chance = (top.to_f64(), sides.get().into());
            self.say(Output::Miss { chance, by: self.by() }, rolling.budget)?;
        }
        Ok(hits)
    }

    pub(super) fn pick_items(
        &self,
        pick: Pick,
        args: &[Value],
        rolling: &mut RollContext<'_, impl DiceSource>,
    ) -> Result<Value> {
        self.pay_to_split(&args[1], rolling.budget)?;
        let ids = args[1].items().into_owned();
        let own = self.own_id().map(|id| Value::new(id));
        let own = ids.iter().position(|id| Some(id) == own.as_ref());
        Candidates { ids, own, next: own.map(|own| own + 1) }.pick(pick, &args[0], rolling)
    }

    pub(super) fn pick_instances(
        &self,
        pick: Pick,
        args: &[Value],
        rolling: &mut RollContext<'_, impl DiceSource>,
    ) -> Result<Value> {
        if pick == Pick::Own {
            return self.only(self.own_id().map(|id| Value::new(id)), rolling.budget);
        }
        let (group, own) = (args.get(1).map(Value::text), self.instance(Party::Own));
        let mut candidates = Candidates { ids: Vec::new(), own: None, next: None };
        for (at, Entry { name: id, item: instance }) in
            self.state.instances.entries.iter().enumerate()
        {
            self.pay(entry_bytes(id), rolling.budget)?;
            if group.is_none() || group.as_deref() == instance.group.as_deref() {
                let place = Some(candidates.ids.len());
                candidates.own = candidates.own.or(place.filter(|_| own == Some(at)));
                candidates.next =
                    candidates.next.or(place.filter(|_| own.is_some_and(|own| at > own)));
                candidates.ids.push(Value::new(id));
            }
        }
        candidates.pick(pick, &args[0], rolling)
    }

    /// A subject without an id goes by its index.
    pub(super) fn pick_subject(&self, budget: &mut Budget) -> Result<Value> {
        let id = |at: usize| match &self.subjects[at].id {
            Some(id) => Value::new(id),
            None => Number::from(at as u32).into(),
        };
        self.only(self.subject.map(id), budget)
    }

    fn only(&self, target: Option<Value>, budget: &mut Budget) -> Result<Value> {
        let list = Value::list(target);
        self.pay(list.bytes(), budget).map(|()| list)
    }

    pub(super) fn retrigger(&mut self, times: &Value) -> Result<()> {
        self.retriggers =
            (self.retriggers + times.amount()?.truncated().max(0)).min(MOST_RETRIGGERS);
        Ok(())
    }
}

impl Candidates {
    fn pick(
        self,
        pick: Pick,
        count: &Value,
        rolling: &mut RollContext<'_, impl DiceSource>,
    ) -> Result<Value> {
        let Self { mut ids, own, next } = self;
        let count = count.amount()?.truncated().clamp(0, ids.len() as i64) as usize;
        let at = |place: Option<usize>| place.and_then(|place| ids.get(place)).cloned();
        match pick {
            Pick::Own => return Ok(Value::list(at(own))),
            Pick::Next => return Ok(Value::list(at(next))),
            Pick::All => {}
            Pick::Others => drop(own.map(|own| ids.remove(own))),
            Pick::First => ids.truncate(count),
            Pick::Random => {
                // Each draw is over those that remain, which must keep their order.
                for taken in 0..count {
                    let remaining = &mut ids[taken..];
                    rolling
                        .budget
                        .spend_steps(1 + (remaining.len() / price::MOVES_PER_STEP) as u64)?;
                    let sides = NonZeroU32::new(remaining.len() as u32).unwrap_or(NonZeroU32::MIN);
                    remaining[..=rolling.choose(sides)? as usize].rotate_right(1);
                }
                ids.truncate(count);
            }
        }
        Ok(Value::list(ids))
    }
}
