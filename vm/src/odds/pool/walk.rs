//! Feeding [readings](super::streams) every way that their sources can fall, one face at a time.
//!
//! A state is how many dice of each kind are still to be placed, and what the readings remember. At each
//! face, the change of a memory is worked out once for each count of dice, so that the inner loop is one
//! look-up and one product.

use smallvec::SmallVec;

use super::Solver;
use super::mixture::{Alike, KindCounts};
use super::ranks::Part;
use super::streams::{Face, Reading};
use crate::Result;
use crate::cost::odds as price;
use crate::odds::meter::Meter;
use crate::odds::table::{Table, TableBuilder};
use crate::odds::weight::Weight;

const UNKNOWN: u32 = u32::MAX;

/// Dice of one kind and source that may show the current face.
struct Splitting<W> {
    source: usize,
    /// What one of them adds to a state's number, and how many numbers of them there can be.
    place: usize,
    radix: usize,
    /// For each number of them still to be placed, the weight of each number showing the face.
    shares: Vec<Vec<W>>,
}

/// The memories after a face, and which comes of which.
struct Changes<'a, 'm, W> {
    readings: &'a [Reading<'a>],
    before: &'a Table<W>,
    after: TableBuilder<'m, W>,
    /// For each count of dice from each source, and each memory before: the memory after.
    known: Vec<Vec<u32>>,
    row: Vec<f64>,
}

impl<W: Weight> Changes<'_, '_, W> {
    #[inline(never)]
    fn find(&mut self, face: &Face<'_>, memory: usize) -> Result<u32> {
        self.row.copy_from_slice(self.before.row(memory));
        let mut cells = &mut self.row[..];
        self.readings.iter().try_for_each(|reading| reading.read(face, &mut cells))?;
        Ok(self.after.add(self.row.iter().copied(), W::zero())? as u32)
    }
}

/// What each of these counts for in a number that holds them all, and then how many such numbers there are.
fn places(counts: impl Iterator<Item = usize>, meter: &Meter) -> Result<Vec<usize>> {
    let mut places = vec![1usize];
    counts.for_each(|count| places.push(places[places.len() - 1].saturating_mul(count + 1)));
    meter.fit(places[places.len() - 1], 2 * price::WEIGHT_BYTES).map(|()| places)
}

/// Takes a part past a face. A deck passes each of its copies of that card.
fn shares<W: Weight>(
    part: &mut Part<W>,
    face: usize,
    dice: &[bool],
    meter: &Meter,
) -> Result<Vec<Vec<W>>> {
    let mut shares =
        Vec::from_iter(dice.iter().map(|&is_possible| vec![W::one(); is_possible.into()]));
    while part.faces.get(part.passed).is_some_and(|side| side.face == face) {
        for (left, so_far) in shares.iter_mut().enumerate().filter(|(_, it)| !it.is_empty()) {
            meter.spend(so_far.len() * (left + price::SETUP_TURNS), price::WEIGHT)?;
            meter.fit(dice.len() * dice.len(), W::BYTES)?;
            let mut after = vec![W::zero(); left + 1];
            for (shown, weight) in so_far.iter().enumerate().filter(|(_, it)| !it.is_zero()) {
                let more = after[shown..].iter_mut().zip(part.split(left - shown));
                more.for_each(|(sum, share)| sum.add(&weight.times(&share)));
            }
            *so_far = after;
        }
        part.passed += 1;
    }
    Ok(shares)
}

impl<W: Weight> Solver<'_, W> {
    pub(super) fn walk(&self, hands: &[&KindCounts], readings: &[Reading<'_>]) -> Result<Table<W>> {
        let meter = self.meter;
        let parts = hands
            .iter()
            .zip(0..)
            .flat_map(|(hand, source)| hand.parts().iter().map(move |&it| (it, source)));
        let (dice, sources): (Vec<Alike>, Vec<usize>) = parts.unzip();
        let (mut walk, sizes) =
            (self.lay_out(&dice, false)?, Vec::from_iter(hands.iter().map(|it| it.size())));
        // Dice whose face is known need no place in a state.
        let is_known = |at: usize| self.table(dice[at].kind).len() == 1;
        let states =
            places((0..dice.len()).map(|at| if is_known(at) { 0 } else { dice[at].count }), meter)?;
        let (counts, last) = (places(sizes.iter().copied(), meter)?, states[dice.len()] - 1);
        let [cells, steps] = readings
            .iter()
            .map(Reading::cost)
            .fold([0; 2], |all, it| [all[0] + it[0], all[1] + it[1]]);
        let cost = W::product_cost(&walk.total, &walk.total) + 1;

        let (mut memories, mut weights) =
            (Table::<W>::certain(&vec![0.0; cells]), vec![Vec::new(); last + 1]);
        weights[last].push(W::one());
        for (face, &value) in walk.values.iter().enumerate() {
            meter.spend(
                2 * last + dice.len() + counts[hands.len()] + price::SETUP_TURNS,
                price::WEIGHT,
            )?;
            let (mut fixed, mut splitting) =
                (SmallVec::<[usize; 4]>::from_elem(0, hands.len()), Vec::new());
            for (at, part) in walk.parts.iter_mut().enumerate() {
                let (source, place, radix) = (sources[at], states[at], dice[at].count + 1);
                if part.faces.get(part.passed).is_none_or(|side| side.face != face) {
                } else if is_known(at) {
                    fixed[source] += dice[at].count;
                } else {
                    let mut left = vec![false; radix];
                    (0..=last)
                        .filter(|&it| !weights[it].is_empty())
                        .for_each(|it| left[it / place % radix] = true);
                    splitting.push(Splitting {
                        source,
                        place,
                        radix,
                        shares: shares(part, face, &left, meter)?,
                    });
                }
            }
            let (after, known) =
                (TableBuilder::new(cells, W::one(), meter), vec![Vec::new(); counts[hands.len()]]);
            let mut changes =
                Changes { readings, before: &memories, after, known, row: vec![0.0; cells] };
            let (mut next, mut held) = (vec![Vec::new(); last + 1], 0);
            for (state, row) in weights.iter().enumerate().filter(|(_, row)| !row.is_empty()) {
                let live =
                    Vec::from_iter(row.iter().enumerate().filter(|(_, weight)| !weight.is_zero()));
                let choices = SmallVec::<[_; 4]>::from_iter(
                    splitting.iter().map(|it| &it.shares[state / it.place % it.radix]),
                );
                let ways =
                    choices.iter().fold(1usize, |ways, shares| ways.saturating_mul(shares.len()));
                meter.spend(row.len(), price::GLANCE)?;
                meter.spend(
                    ways,
                    price::BRANCH * (1 + choices.len() as u64) + cost * live.len() as u64,
                )?;
                for mut way in 0..ways {
                    let (mut shown, mut to, mut share) = (fixed.clone(), state, W::one());
                    for (kind, shares) in splitting.iter().zip(&choices) {
                        let count = way % shares.len();
                        (way, to, share) = (
                            way / shares.len(),
                            to - count * kind.place,
                            share.times(&shares[count]),
                        );
                        shown[kind.source] += count;
                    }
                    if share.is_zero() {
                        continue;
                    }
                    let count: usize =
                        shown.iter().zip(&counts).map(|(dice, place)| dice * place).sum();
                    let (mut known, to) =
                        (std::mem::take(&mut changes.known[count]), &mut next[to]);
                    let before = known.len() + to.len();
                    known.resize(memories.len(), UNKNOWN);
                    for &(memory, weight) in &live {
                        if known[memory] == UNKNOWN {
                            meter.spend(steps + shown.iter().sum::<usize>() / 4, price::GLANCE)?;
                            known[memory] = changes
                                .find(&Face { value, shown: &shown, sizes: &sizes }, memory)?;
                        }
                        if to.len() <= known[memory] as usize {
                            to.resize(changes.after.table().len(), W::zero());
                        }
                        to[known[memory] as usize].add(&weight.times(&share));
                    }
                    held += known.len() + to.len() - before;
                    meter.spend(known.len() + to.len() - before, 1)?;
                    meter.fit(held, 2 * (W::BYTES + 8 * walk.total.words()))?;
                    changes.known[count] = known;
                }
            }
            (memories, weights) = (changes.after.finish(), next);
        }
        let mut answers = TableBuilder::new(readings.len(), walk.total, meter);
        for (memory, weight) in
            weights[0].iter().enumerate().filter(|(_, weight)| !weight.is_zero())
        {
            let ends = readings.iter().scan(0, |end, reading| {
                *end += reading.cost()[0];
                Some(memories.row(memory)[*end - 1])
            });
            answers.add(ends, weight.clone())?;
        }
        Ok(answers.finish())
    }
}
