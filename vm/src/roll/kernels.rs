//! Running kernels for single rolls. Each must make the same draws and leave the same trace as
//! [`Tray::roll`], or give up by returning `None`.
//!
//! Without a trace, dice stream past a few running totals and are never stored. With one, dice that
//! change once drawn are laid in the tray, for the general roller's own passes to change them.

use super::draws::Draws;
use super::ranks::{self, Cut, Reacher};
use super::tray::{self, Owner, Rolled, Tray};
use crate::base::number::Binary;
use crate::bytecode::PoolId;
use crate::dice::{Chain, End, Retry};
use crate::ir::kernel::{Again, Form, Kernel, Question, Reading, Stages};
use crate::ir::tuned::{Band, Frame, Point};
use crate::{Error, Fate};

/// The dice of a roll in tuned code, and how many more it may draw.
pub(crate) struct Supply<'a, D> {
    pub draws: &'a mut D,
    pub fuel: &'a mut u64,
    pub most_sides: u64,
}

/// Some numbered or listed dice that have been paid for.
#[derive(Clone, Copy)]
pub(crate) struct Paid {
    count: usize,
    size: u32,
    pool: PoolId,
}

impl<D: Draws> Supply<'_, D> {
    /// Pays for dice, if their numbers are fit to roll.
    #[inline(always)]
    pub fn pay(&mut self, count: i64, sides: i64, pool: PoolId) -> Option<Paid> {
        // A number that is too small wraps round to one that is too large.
        *self.fuel = self.fuel.checked_sub(count as u64)?;
        let fits = (sides as u64).wrapping_sub(1) < self.most_sides;
        fits.then_some(Paid { count: count as usize, size: sides as u32, pool })
    }

    /// The sum of numbered dice.
    #[inline(always)]
    pub fn sum<const TRACE: bool>(&mut self, dice: Paid, tray: &mut Tray) -> Option<i64> {
        let mut total = 0;
        for _ in 0..dice.count {
            let face = self.face(dice, &[])?;
            total += face;
            if TRACE {
                tray.dice.push(Rolled::new(face as f64));
            }
        }
        if TRACE {
            tray.records.push((Owner::Pool(dice.pool), tray.dice.len()));
        }
        Some(total)
    }

    /// `faces` is empty for a numbered die.
    #[inline(always)]
    fn face(&mut self, dice: Paid, faces: &[i32]) -> Option<i64> {
        let position = self.draws.position(dice.size, dice.pool)?;
        Some(faces.get(position as usize).map_or(i64::from(position) + 1, |&face| face.into()))
    }

    #[inline(always)]
    fn extra(&mut self, dice: Paid, faces: &[i32]) -> Option<i64> {
        *self.fuel = self.fuel.checked_sub(1)?;
        self.face(dice, faces)
    }

    /// Runs a kernel. Returns its first answer, and writes the others to their registers. Its form
    /// is passed apart so that a caller who knows it gets code for that form alone.
    #[inline(always)]
    pub fn kernel<const TRACE: bool>(
        &mut self,
        kernel: &Kernel,
        form: Form,
        frame: &mut Frame,
        tray: &mut Tray,
    ) -> Option<i64> {
        let dice = self.pay(kernel.count.get(frame), kernel.sides.get(frame), kernel.pool)?;
        let throw = Throw { kernel, stages: form.dice, dice, first: tray.dice.len() };
        let answer = match form.reading {
            Reading::Sum => throw.sum::<TRACE>(self, frame, tray),
            Reading::Score => throw.score::<TRACE>(self, frame, tray),
            Reading::TwoCounts => throw.two_counts::<TRACE>(self, frame, tray),
            Reading::Summary => throw.summary::<TRACE>(self, frame, tray),
            Reading::KeepOne => throw.extreme::<TRACE, true>(self, frame, tray),
            Reading::DropOne => throw.extreme::<TRACE, false>(self, frame, tray),
            Reading::Reaches if Reacher::can_hold(dice.count, dice.size) => {
                throw.reaches::<TRACE>(self, frame, tray)
            }
            // Lending a copy keeps the original's address from escaping, and so out of memory.
            Reading::Reaches | Reading::Ranks => throw.ranks::<TRACE>(
                &mut Supply { draws: self.draws, fuel: self.fuel, ..*self },
                frame,
                tray,
            ),
        }?;
        if TRACE {
            tray.records.push((Owner::Pool(kernel.pool), tray.dice.len()));
        }
        Some(answer)
    }
}

/// One roll of a kernel.
#[derive(Clone, Copy)]
struct Throw<'k> {
    kernel: &'k Kernel,
    stages: Stages,
    dice: Paid,
    /// Where its dice start in the tray.
    first: usize,
}

impl Throw<'_> {
    #[inline(always)]
    fn sum<const TRACE: bool>(
        self,
        supply: &mut Supply<'_, impl Draws>,
        frame: &Frame,
        tray: &mut Tray,
    ) -> Option<i64> {
        let mut total = 0;
        self.each::<TRACE>(
            supply,
            frame,
            tray,
            #[inline(always)]
            |value, counts, _| total += if counts { value } else { 0 },
        )?;
        Some(total)
    }

    #[inline(always)]
    fn score<const TRACE: bool>(
        self,
        supply: &mut Supply<'_, impl Draws>,
        frame: &Frame,
        tray: &mut Tray,
    ) -> Option<i64> {
        let (scoring, mut total) = (Scoring::of(self.kernel.questions.first()?, frame), 0);
        self.each::<TRACE>(
            supply,
            frame,
            tray,
            #[inline(always)]
            |value, counts, shown| {
                total += if counts { scoring.score(value) } else { 0 };
                scoring.mark(value, shown);
            },
        )?;
        Some(total)
    }

    #[inline(always)]
    fn two_counts<const TRACE: bool>(
        self,
        supply: &mut Supply<'_, impl Draws>,
        frame: &mut Frame,
        tray: &mut Tray,
    ) -> Option<i64> {
        let [first, second] = &*self.kernel.questions else { return None };
        let (bands, mut found) = ([first.success.band(frame), second.success.band(frame)], [0; 2]);
        self.each::<TRACE>(
            supply,
            frame,
            tray,
            #[inline(always)]
            |value, counts, _| {
                found[0] += i64::from(counts & bands[0].holds(value));
                found[1] += i64::from(counts & bands[1].holds(value));
            },
        )?;
        frame[usize::from(second.dst)] = found[1];
        Some(found[0])
    }

    #[inline(always)]
    fn summary<const TRACE: bool>(
        self,
        supply: &mut Supply<'_, impl Draws>,
        frame: &mut Frame,
        tray: &mut Tray,
    ) -> Option<i64> {
        let (mut band, mut flip) = (Band::EMPTY, 0);
        for question in &self.kernel.questions {
            match question.keep {
                Some(keep) => flip = -i64::from(keep.end == End::Lowest),
                None if question.success.is_some() => band = question.success.band(frame),
                None => {}
            }
        }
        let (mut total, mut found, mut greatest) = (0, 0, i64::MIN);
        self.each::<TRACE>(
            supply,
            frame,
            tray,
            #[inline(always)]
            |value, counts, _| {
                total += if counts { value } else { 0 };
                found += i64::from(counts & band.holds(value));
                greatest = greatest.max(if counts { value ^ flip } else { i64::MIN });
            },
        )?;
        let extreme = if self.dice.count == 0 { 0 } else { greatest ^ flip };
        // There are several questions, so none marks the dice.
        self.answer::<false>(
            frame,
            &mut [],
            #[inline(always)]
            |question, _| match question.keep {
                Some(_) => (extreme, None),
                None => (if question.success.is_some() { found } else { total }, None),
            },
        )
    }

    #[inline(always)]
    fn extreme<const TRACE: bool, const KEEPS: bool>(
        self,
        supply: &mut Supply<'_, impl Draws>,
        frame: &Frame,
        tray: &mut Tray,
    ) -> Option<i64> {
        let end = self.kernel.questions.first()?.keep?.end;
        // Inverting the bits reverses the order, so the die that is wanted is always the greatest.
        let flip = if (end == End::Highest) == KEEPS { 0 } else { -1 };
        let (mut total, mut greatest) = (0, i64::MIN);
        self.each::<TRACE>(
            supply,
            frame,
            tray,
            #[inline(always)]
            |value, counts, _| {
                total += if counts { value } else { 0 };
                greatest = greatest.max(if counts { value ^ flip } else { i64::MIN });
            },
        )?;
        let extreme = if self.dice.count == 0 { 0 } else { greatest ^ flip };
        if TRACE {
            ranks::mark_one::<KEEPS>(&mut tray.dice[self.first..], extreme as f64);
        }
        Some(if KEEPS { extreme } else { total - extreme })
    }

    #[inline(always)]
    fn reaches<const TRACE: bool>(
        self,
        supply: &mut Supply<'_, impl Draws>,
        frame: &mut Frame,
        tray: &mut Tray,
    ) -> Option<i64> {
        self.check_keeps(frame)?;
        let mut reacher = Reacher::default();
        self.each::<TRACE>(
            supply,
            frame,
            tray,
            #[inline(always)]
            |face, counts, _| reacher.add(if counts { face } else { 0 }),
        )?;
        let reaching = reacher.finish();
        self.answer::<TRACE>(
            frame,
            &mut tray.dice,
            #[inline(always)]
            |question, frame| {
                let keep = question.keep.as_ref().filter(|_| TRACE);
                (reaching.answer(question, frame), keep.map(|keep| reaching.cut(keep, frame)))
            },
        )
    }

    #[inline(never)]
    fn ranks<const TRACE: bool>(
        self,
        supply: &mut Supply<'_, impl Draws>,
        frame: &mut Frame,
        tray: &mut Tray,
    ) -> Option<i64> {
        self.check_keeps(frame)?;
        let mut values = std::mem::take(&mut tray.wholes);
        values.clear();
        let thrown = self.each::<TRACE>(
            supply,
            frame,
            tray,
            #[inline(always)]
            |value, counts, _| {
                if counts {
                    values.push(value)
                }
            },
        );
        tray.wholes = values;
        thrown?;
        self.answer::<TRACE>(frame, &mut tray.dice, |question, frame| {
            ranks::answer(&mut tray.wholes, question, frame)
        })
    }

    /// A negative keep is an error before any die is drawn.
    #[inline(always)]
    fn check_keeps(self, frame: &Frame) -> Option<()> {
        let mut keeps = self.kernel.questions.iter().filter_map(|question| question.keep.as_ref());
        keeps.all(|keep| keep.number.get(frame) >= 0).then_some(())
    }

    #[inline(always)]
    fn answer<const TRACE: bool>(
        self,
        frame: &mut Frame,
        dice: &mut [Rolled],
        mut ask: impl FnMut(&Question, &Frame) -> (i64, Option<Cut>),
    ) -> Option<i64> {
        let (first, others) = self.kernel.questions.split_first()?;
        for question in others {
            frame[usize::from(question.dst)] = ask(question, frame).0;
        }
        let (answer, cut) = ask(first, frame);
        // Several questions would contradict one another, so only a lone one marks the dice.
        if TRACE && others.is_empty() {
            cut.inspect(|cut| cut.mark(&mut dice[self.first..]));
            if first.success.is_some() {
                let (scoring, dice) = (Scoring::of(first, frame), dice[self.first..].iter_mut());
                dice.filter(|die| die.is_kept())
                    .for_each(|die| scoring.mark(die.value as i64, die));
            }
        }
        Some(answer)
    }

    /// Rolls the dice, and gives `take` each one's final value, and the die to mark. To spare a branch that cannot be
    /// predicted, it may also be given faces that were rerolled, with `false`.
    #[inline(always)]
    fn each<const TRACE: bool>(
        self,
        supply: &mut Supply<'_, impl Draws>,
        frame: &Frame,
        tray: &mut Tray,
        mut take: impl FnMut(i64, bool, &mut Rolled),
    ) -> Option<()> {
        let (kernel, stages) = (self.kernel, self.stages);
        let has = |stage| stages == stage || stages == Stages::Mixed;
        let (faces, ends) = match kernel.listed.as_ref().filter(|_| has(Stages::Listed)) {
            Some(listed) => (&*listed.faces, [listed.lowest, listed.highest]),
            None => (&[][..], [1, self.dice.size.into()]),
        };
        let clamp = kernel
            .clamp
            .filter(|_| has(Stages::Clamped))
            .map(|[least, most]| [least.get(frame), most.get(frame)]);
        let redraw = match kernel.again {
            Again::Reroll(retry, point) if has(Stages::Rerolled) => {
                Some(Redraw::of(point, retry == Retry::Once, false, 0, frame))
            }
            Again::Explode(chain, point) if has(Stages::Exploded) => {
                let penalty = if stages == Stages::Mixed { chain.penalty() as i64 } else { 0 };
                Some(Redraw::of(point, chain == Chain::Once, true, penalty, frame))
            }
            _ if matches!(stages, Stages::Rerolled | Stages::Exploded) => return None,
            _ => None,
        };
        // A band that holds both extremes may hold every face, and then the roll would never end.
        if redraw
            .is_some_and(|redraw| redraw.repeats.holds(ends[0]) & redraw.repeats.holds(ends[1]))
        {
            return None;
        }
        // Dice can be shown as they stream past, unless they are changed after they are drawn.
        let adds_dice = stages == Stages::Exploded && kernel.again.adds_dice();
        let is_changed = redraw.is_some() && !adds_dice || clamp.is_some();
        if TRACE && is_changed || stages == Stages::Mixed && kernel.compounds() {
            self.lay::<TRACE>(supply, faces, redraw, clamp, tray)?;
            tray.dice[self.first..].iter_mut().for_each(|die| take(die.value as i64, true, die));
            if !TRACE {
                tray.dice.truncate(self.first);
            }
            return Some(());
        }
        let clamped = |value: i64| clamp.map_or(value, |[least, most]| value.max(least).min(most));
        // The extra dice come after all the first ones. Which die each belongs to changes no total,
        // so it is enough to count how many are still owed.
        let mut owed = 0usize;
        for _ in 0..self.dice.count {
            let face = supply.face(self.dice, faces)?;
            let again = redraw.is_some_and(|redraw| redraw.trigger.holds(face));
            owed += usize::from(again);
            let mut shown = Rolled::new(face as f64);
            shown.mark_if(Fate::Exploded, again);
            take(clamped(face), !again | redraw.is_none_or(|redraw| redraw.stays), &mut shown);
            if TRACE {
                tray.dice.push(shown);
            }
        }
        let has_extras = owed > 0;
        while let Some(Redraw { repeats, stays, penalty, .. }) = redraw.filter(|_| owed > 0) {
            let face = supply.extra(self.dice, faces)?;
            owed -= usize::from(!repeats.holds(face));
            let mut shown = Rolled::new(face as f64);
            shown.mark_if(Fate::Extra, true);
            shown.mark_if(Fate::Exploded, repeats.holds(face));
            take(clamped(face - penalty), stays | !repeats.holds(face), &mut shown);
            if TRACE {
                tray.dice.push(shown);
            }
        }
        if TRACE && has_extras {
            tray.follow_parents(self.first, self.dice.count);
        }
        Some(())
    }

    #[inline(always)]
    fn lay<const TRACE: bool>(
        self,
        supply: &mut Supply<'_, impl Draws>,
        faces: &[i32],
        redraw: Option<Redraw>,
        clamp: Option<[i64; 2]>,
        tray: &mut Tray,
    ) -> Option<()> {
        let matches = |value: i64| redraw.is_some_and(|redraw| redraw.trigger.holds(value));
        let mut any_matches = false;
        for _ in 0..self.dice.count {
            let face = supply.face(self.dice, faces)?;
            any_matches |= matches(face);
            tray.dice.push(Rolled::new(face as f64));
        }
        let matches = |value: f64| matches(value as i64);
        let extra = || supply.extra(self.dice, faces).map(|face| face as f64).ok_or_else(giving_up);
        match self.kernel.again {
            Again::Reroll(retry, _) if any_matches => {
                tray.reroll::<TRACE>(self.first, retry, matches, extra).ok()?
            }
            Again::Explode(chain, _) if any_matches => {
                tray.explode(self.first, chain, matches, extra).ok()?
            }
            _ => {}
        }
        if let Some([least, most]) = clamp {
            tray::clamp(&mut tray.dice[self.first..], Binary::Max, least as f64);
            tray::clamp(&mut tray.dice[self.first..], Binary::Min, most as f64);
        }
        Some(())
    }
}

/// Stops one of the general roller's passes. No one sees it, since the roll is then made again.
#[cold]
fn giving_up() -> Error {
    Error::new("too-many-dice", "tuned code can draw no more")
}

/// A reroll or an explosion, as what it does to a stream of faces.
#[derive(Clone, Copy)]
struct Redraw {
    /// The first faces that bring another.
    trigger: Band,
    /// The later faces that do.
    repeats: Band,
    /// Whether such a face still counts.
    stays: bool,
    /// What each later face loses.
    penalty: i64,
}

impl Redraw {
    #[inline(always)]
    fn of(point: Point, once: bool, stays: bool, penalty: i64, frame: &Frame) -> Self {
        let trigger = point.band(frame);
        Self { trigger, repeats: if once { Band::EMPTY } else { trigger }, stays, penalty }
    }
}

/// The successes and failures of a question. With none, nothing scores.
#[derive(Clone, Copy)]
pub(super) struct Scoring {
    success: Band,
    failure: Band,
}

impl Scoring {
    #[inline(always)]
    pub fn of(question: &Question, frame: &Frame) -> Self {
        Self { success: question.success.band(frame), failure: question.failure.band(frame) }
    }

    #[inline(always)]
    pub fn score(self, value: i64) -> i64 {
        let success = self.success.holds(value);
        i64::from(success) - i64::from(!success & self.failure.holds(value))
    }

    #[inline(always)]
    fn mark(self, value: i64, die: &mut Rolled) {
        let success = self.success.holds(value);
        die.mark_if(Fate::Success, success);
        die.mark_if(Fate::Failure, !success & self.failure.holds(value));
    }
}
