//! Joining texts, for every row of a state.

use super::dice::Problem;
use super::transfer::Transfer;
use super::weight::Weight;
use crate::base::value::Kind;
use crate::bytecode::Joined;
use crate::cost::odds as price;
use crate::cost::{self, Spending};
use crate::ir::{Arg, Reg};
use crate::{Limits, Result};

impl Problem<'_> {
    pub(super) fn join<W: Weight>(
        &self,
        transfer: &mut Transfer<'_, W>,
        dst: Reg,
        [left, right]: [Kind; 2],
        args: [Arg; 2],
        joined: &mut Joined,
    ) -> Result<()> {
        // These are the texts of every roll together, so it is the meter that limits their memory.
        let limits = Limits { memory_bytes: usize::MAX, ..*self.limits };
        let (mut longest, mut paid) = (0, Ok(()));
        transfer.compute(dst, args, |a, b| {
            if paid.is_err() {
                return Ok(0.0);
            }
            let before = joined.bytes();
            let made = joined.join([(left, a), (right, b)], self.unit, &limits);
            let bytes = made.as_ref().map_or(limits.text_bytes, |&(_, bytes)| bytes);
            longest = longest.max(bytes);
            paid = self.meter.spend(1, 2 * price::LOOK_UP + 2 * bytes as u64);
            paid =
                paid.clone().and_then(|()| self.meter.keep(2 * (joined.bytes() - before) as u64));
            made.map(|(text, _)| text)
        })?;
        transfer.state.spending =
            transfer.state.spending.then(Spending::steps(cost::of_join(longest)));
        paid
    }
}
