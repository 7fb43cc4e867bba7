//! Putting questions to plans, by turning them into streams and readings.

use super::Holder;
use super::plans::Plan;
use super::question::Question;
use crate::Result;
use crate::dice::question::{Total, descending};
use crate::dice::{End, Modifier, PoolFunction};
use crate::odds::dice::{Problem, reader};
use crate::odds::pool::peel::Peeled;
use crate::odds::pool::streams::{ENDLESS, Reading, Source, Stream};
use crate::odds::pool::{Outcomes, Solver};
use crate::odds::table::TableBuilder;
use crate::odds::weight::Weight;

/// Whether keeps count only from the highest die, and so need not know how many dice there are.
fn counts_from_the_top(keeps: &[Modifier<f64>]) -> bool {
    keeps.iter().filter_map(Modifier::keep).all(|keep| (keep.end == End::Highest) != keep.drops)
}

/// One walk being set up.
struct Layout<'m, W> {
    solver: Solver<'m, W>,
    sources: Vec<Source<W>>,
}

impl<W> Layout<'_, W> {
    fn add(&mut self, source: Source<W>) -> Stream {
        self.sources.push(source);
        Stream::Source(self.sources.len() - 1)
    }
}

fn kept(stream: Stream, keeps: Vec<Modifier<f64>>) -> Stream {
    if keeps.is_empty() { stream } else { Stream::Keep(Box::new(stream), keeps) }
}

impl<'a, W: Weight> Holder<'a, '_, W> {
    fn layout(&self) -> Layout<'a, W> {
        Layout { solver: Solver::new(self.problem.meter, self.problem.cutoff), sources: Vec::new() }
    }

    fn finish(&self, mut layout: Layout<'_, W>, readings: &[Reading<'_>]) -> Result<Outcomes<W>> {
        let table = layout.solver.read(&layout.sources, readings)?;
        Ok(layout.solver.finish(table))
    }

    /// The pool whose sets a plan is.
    pub(super) fn under_sets(&self, pool: f64) -> Option<f64> {
        let Plan::Made(made, pools) = &*self.plans.get(pool) else { return None };
        (made.function == PoolFunction::Sets).then(|| f64::from_bits(pools[0]))
    }

    /// Every hand that a plan can be.
    pub(super) fn reveal(&self, pool: f64) -> Result<Outcomes<W>> {
        let (mut layout, inner) = (self.layout(), self.under_sets(pool));
        let stream = self.stream(inner.unwrap_or(pool), false, &mut layout)?;
        self.finish(layout, &[self.listing(stream, inner.is_some(), ENDLESS)])
    }

    /// Every way that a plan's highest dice can fall, or else every hand.
    pub(super) fn peel(&self, pool: f64) -> Result<Outcomes<W>> {
        let mut layout = self.layout();
        if self.under_sets(pool).is_none()
            && self.stream(pool, false, &mut layout)?.joined().is_some()
            && let Some(table) = layout.solver.peel(&layout.sources, self)?
        {
            return Ok(layout.solver.finish(table));
        }
        self.reveal(pool)
    }

    /// Reads a stream's highest dice, or its largest sets, as a pool that is known.
    fn listing(&self, stream: Stream, of_sets: bool, most: usize) -> Reading<'_> {
        let next = move |so_far, face, dice| {
            let mut faces = self.plans.faces(so_far);
            faces.extend(if of_sets {
                std::iter::repeat_n(dice as f64, 1)
            } else {
                std::iter::repeat_n(face, dice)
            });
            faces.sort_unstable_by(descending);
            self.plans.add_known(&faces[..most.min(faces.len())], self.problem.meter)
        };
        Reading::Fold(stream, Box::new(next))
    }

    /// The joint answers to questions about one plan, or the answer to one about two.
    pub(super) fn ask(&self, pools: &[f64], asked: &[Question]) -> Result<Outcomes<W>> {
        let (Problem { unit, meter, .. }, mut layout) = (self.problem, self.layout());
        if let [a, b] = *pools {
            let both = [self.stream(a, false, &mut layout)?, self.stream(b, false, &mut layout)?];
            return self.finish(layout, &[Reading::Beats(both)]);
        }
        let inner = self.under_sets(pools[0]);
        let of_dice = |question: &Question| inner.is_none() && !question.of_sets;
        let needs_size = asked.iter().any(|it| of_dice(it) && !counts_from_the_top(&it.keeps()));
        let stream = self.stream(inner.unwrap_or(pools[0]), needs_size, &mut layout)?;
        let reading =
            |question: &Question| match (question.score(unit), question.keeps(), stream.clone()) {
                (Some(score), keeps, stream) if of_dice(question) => {
                    Reading::Sum(kept(stream, keeps), score)
                }
                (None, _, stream) if of_dice(question) => Reading::Straight(stream),
                (Some(score), keeps, stream) if keeps.is_empty() => {
                    Reading::SumOfSets(stream, score)
                }
                (_, keeps, stream) if counts_from_the_top(&keeps) => {
                    self.listing(stream, true, Total::of(&keeps, ENDLESS).ranks.end)
                }
                (_, _, stream) => self.listing(stream, true, ENDLESS),
            };
        let readings = Vec::from_iter(asked.iter().map(reading));
        let read = self.finish(layout, &readings)?;
        if !readings.iter().any(|reading| matches!(reading, Reading::Fold(..))) {
            return Ok(read);
        }
        // What was listed has yet to be asked.
        let mut table = TableBuilder::new(asked.len(), read.table.total.clone(), meter);
        for (row, weight) in read.table.rows() {
            let answer = |at: usize| match readings[at] {
                Reading::Fold(..) => self.plans.apply(&asked[at], &row[at..=at], unit, meter)?,
                _ => Ok(row[at]),
            };
            table.add((0..asked.len()).map(answer).collect::<Result<Vec<_>>>()?, weight.clone())?;
        }
        Ok(Outcomes { table: table.finish(), ..read })
    }

    /// Whether the stream of a plan would have the same number of dice however its sources fall.
    fn has_fixed_size(&self, pool: f64) -> bool {
        let all =
            |pools: &[u64]| pools.iter().all(|&pool| self.has_fixed_size(f64::from_bits(pool)));
        match &*self.plans.get(pool) {
            Plan::Made(made, _) if made.function == PoolFunction::Sets => true,
            Plan::Made(made, pools) => made.function != PoolFunction::Without && all(pools),
            Plan::Dice(base, _) => all(&[*base]),
            Plan::Known(_) | Plan::Answered(..) | Plan::Thrown(..) | Plan::Topped { .. } => true,
        }
    }

    fn with_dice(
        &self,
        base: f64,
        dice: &[(usize, usize)],
        layout: &mut Layout<'_, W>,
    ) -> Result<Stream> {
        let base = self.stream(base, false, layout)?;
        let dice = dice.iter().map(|&(die, count)| (self.plans.die(die), count));
        let source = layout.solver.dice_source(dice)?;
        Ok(Stream::Join(Box::new([base, layout.add(source)])))
    }

    /// A plan as a stream. A part that cannot be one is listed instead, hand by hand.
    fn stream(&self, pool: f64, needs_size: bool, layout: &mut Layout<'_, W>) -> Result<Stream> {
        let plan = self.plans.get(pool);
        if self.under_sets(pool).is_some() || needs_size && !self.has_fixed_size(pool) {
            let Outcomes { table, losses, .. } = self.reveal(pool)?;
            let ways = table.rows().map(|(hand, weight)| (self.plans.faces(hand[0]), weight));
            let source = layout.solver.known_source(ways, &table.total)?;
            layout.solver.lose(&losses);
            return Ok(layout.add(source));
        }
        Ok(match &*plan {
            Plan::Known(_) | Plan::Answered(..) => {
                let source = layout
                    .solver
                    .known_source([(self.plans.faces(pool), &W::one())].into_iter(), &W::one())?;
                layout.add(source)
            }
            Plan::Thrown(id, numbers) => {
                let (numbers, spare) = (
                    Vec::from_iter(numbers.iter().copied().map(f64::from_bits)),
                    &mut Default::default(),
                );
                let thrown = self.problem.thrown(*id, &mut reader(&numbers), spare)?;
                let (source, keeps) = layout
                    .solver
                    .thrown_source(&thrown, self.problem.unit.pools[id.index()].dice.is_deck)?;
                kept(layout.add(source), keeps)
            }
            Plan::Dice(base, dice) => self.with_dice(f64::from_bits(*base), dice, layout)?,
            Plan::Topped { face, shown, below } => {
                self.with_dice(self.pool(f64::from_bits(*face), *shown, &[])?, below, layout)?
            }
            Plan::Made(made, pools) => {
                let mut part = |at: usize, needs_size| {
                    self.stream(f64::from_bits(pools[at]), needs_size, layout)
                };
                match made.function {
                    PoolFunction::Join => {
                        Stream::Join(Box::new([part(0, false)?, part(1, false)?]))
                    }
                    PoolFunction::Without => {
                        Stream::Without(Box::new([part(0, false)?, part(1, false)?]))
                    }
                    _ => kept(part(0, !counts_from_the_top(&made.keeps()))?, made.keeps()),
                }
            }
        })
    }
}
