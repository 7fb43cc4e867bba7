//! Modifiers that act on the union of several picks. Which dice those name can only be told from all
//! of their faces.

use super::mixture::{Alike, Hands, KindCounts, KindId, Mixture};
use super::{Pass, Solver};
use crate::Result;
use crate::cost::odds as price;
use crate::dice::Verb;
use crate::dice::question::{self, descending};
use crate::odds::weight::Weight;

impl<W: Weight> Solver<'_, W> {
    pub(super) fn picked(
        &mut self,
        hand: &KindCounts,
        verb: Verb,
        pass: Pass<'_>,
        die: KindId,
    ) -> Result<Hands<W>> {
        let (shown, mut after) = (self.reveal(hand, &[])?, Mixture::empty());
        let face = |part: &Alike| self.table(part.kind).cells[0];
        for (faces, weight) in shown.entries() {
            let mut parts = faces.parts().to_vec();
            self.meter.spend(parts.len(), price::BRANCH * pass.len() as u64)?;
            parts.sort_unstable_by(|a, b| descending(&face(a), &face(b)));
            let (mut left, mut above, size) = (KindCounts::new(), 0, faces.size());
            for part in &parts {
                let picked = question::picked(pass, face(part), &(above..above + part.count), size);
                left.add(part.kind, if verb == Verb::Keep { picked } else { part.count - picked });
                left.add(die, if verb == Verb::Reroll { picked } else { 0 });
                above += part.count;
            }
            after.add(left, weight, shown.total(), self.meter)?;
        }
        Ok(after)
    }
}
