//! Where a trace's dice stand in their formula, and under which label. Both come from the source
//! positions of instructions, so stripped bytecode has neither.

use std::ops::Range;

use crate::Program;
use crate::base::map::Map;
use crate::bytecode::{Op, TextId, Unit};
use crate::ir::Mention;
use crate::roll::roller::{Owner, Record};

/// How far past some dice the group that takes them is looked for.
const REACH: usize = 256;

/// The nearest label around each of these, within the same macro.
#[derive(Default)]
pub(super) struct Places {
    dice: Map<Owner, TextId>,
    mentions: Map<usize, TextId>,
}

impl Places {
    fn of(unit: &Unit) -> Self {
        let (mut places, mut unlabelled) = (Self::default(), Vec::new());
        for (at, (&op, &position)) in unit.code.iter().zip(&unit.positions.ops).enumerate() {
            match op {
                Op::Roll(id) | Op::Throw(id) => unlabelled.push((at, Some(Owner::Pool(id)))),
                Op::Tally(id) => unlabelled.push((at, Some(Owner::Group(id)))),
                Op::Call(_) => unlabelled.push((at, None)),
                // Code is postfix, so what a label covers is the latest that has none.
                Op::Label(label) | Op::LabelThrown(label) => {
                    let is_covered = |(at, _): &mut (usize, _)| {
                        position.locate(unit.positions.ops[*at]).is_some()
                    };
                    while let Some((at, owner)) = unlabelled.pop_if(is_covered) {
                        places.mentions.insert(at, label);
                        places.dice.extend(owner.map(|owner| (owner, label)));
                    }
                }
                _ => {}
            }
        }
        places
    }
}

impl Program {
    /// The label on some dice, or else on the name that led to them.
    pub(crate) fn label_of(&self, record: &Record) -> Option<&str> {
        let places = self.0.places.get_or_init(|| Box::new(Places::of(self.unit())));
        let mention = || places.mentions.get(&(record.mention.0 as usize));
        places.dice.get(&record.owner).or_else(mention).map(|&label| &self.unit().texts[label])
    }

    /// The bytes of a result's clause that a mention stands for.
    pub(crate) fn span_of(&self, mention: Mention, result: usize) -> Option<Range<usize>> {
        let unit = self.unit();
        let (clause, text) =
            (unit.positions.clauses.get(result)?, &unit.texts[unit.results[result].clause]);
        // A macro whose dice a group takes is written out in place, and so points outside the clause.
        let later = unit.code.iter().zip(&unit.positions.ops).skip(mention.0 as usize).take(REACH);
        let mut later =
            later.enumerate().filter(|(on, (op, _))| *on == 0 || matches!(op, Op::Tally(_)));
        let span = later.find_map(|(_, (_, &position))| clause.locate(position))?;
        // Offsets count the file, where a formula may have been spelt with escapes.
        (clause.length as usize == text.len() && text.get(span.clone()).is_some()).then_some(span)
    }
}
