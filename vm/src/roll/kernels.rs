//! Running kernels for single rolls. Each must make the same draws and leave the same trace as
//! [`Roller::roll`], or give up by returning `None`.
//!
//! Without a trace, dice stream past a few running totals and are never stored. With one, dice that
//! change once drawn are laid in the roller, for the general roller's own passes to change them.

use super::draws::{Draws, Paid, Supply};
use super::folds::{Count, Extreme, Fold, Score, Sum};
use super::ranks::{self, Cut, Reacher};
use super::roller::{self, Roller};
use crate::base::number::Binary;
use crate::dice::{Caps, End, ExplodeMode, Retry, Rolled};
use crate::ir::kernel::{Again, Kernel, KernelForm, Question, Reading, Stages};
use crate::ir::operand::{Band, BandPoint, Frame};
use crate::{Error, Fate};

/// Runs a kernel. Returns its first answer, and writes the others to their registers. Its form is
/// passed apart so that a caller who knows it gets code for that form alone.
#[inline(always)]
pub(crate) fn run<const TRACE: bool>(
    kernel: &Kernel,
    form: KernelForm,
    mut supply: Supply<'_, impl Draws>,
    frame: &mut Frame,
    roller: &mut Roller,
) -> Option<i64> {
    let dice = supply.pay(kernel.count.get(frame), kernel.sides.get(frame), kernel.pool)?;
    let first = roller.dice.len();
    let mut throw =
        Throw::<_, TRACE> { kernel, stages: form.dice, dice, supply, frame, roller, first };
    let answer = match form.reading {
        Reading::Sum => throw.roll(Sum::default())?.total,
        Reading::Score => throw.roll(Score::of(kernel.questions.first()?, throw.frame))?.total,
        Reading::TwoCounts => throw.two_counts()?,
        Reading::Summary => throw.summary()?,
        Reading::KeepOne => throw.extreme::<true>()?,
        Reading::DropOne => throw.extreme::<false>()?,
        Reading::Reaches if Reacher::can_hold(dice.count, dice.size) => throw.reaches()?,
        // A copy goes to the call, so that the original need not be in memory.
        Reading::Reaches | Reading::Ranks => Throw::<_, TRACE> { ..throw }.ranks()?,
    };
    if TRACE {
        dice.record(roller);
    }
    Some(answer)
}

/// One roll of a kernel.
struct Throw<'a, 's, D, const TRACE: bool> {
    kernel: &'a Kernel,
    stages: Stages,
    dice: Paid,
    supply: Supply<'s, D>,
    frame: &'a mut Frame,
    roller: &'a mut Roller,
    /// Where its dice start in the roller.
    first: usize,
}

impl<D: Draws, const TRACE: bool> Throw<'_, '_, D, TRACE> {
    #[inline(always)]
    fn two_counts(&mut self) -> Option<i64> {
        let [first, second] = &*self.kernel.questions else { return None };
        let count = |question: &Question| Count::of(question.success.band(self.frame));
        let (answer, other) = self.roll((count(first), count(second)))?;
        self.frame[usize::from(second.dst)] = other.found;
        Some(answer.found)
    }

    #[inline(always)]
    fn summary(&mut self) -> Option<i64> {
        let (mut band, mut end) = (Band::EMPTY, End::Highest);
        for question in &self.kernel.questions {
            match question.keep {
                Some(keep) => end = keep.end,
                None if question.success.is_some() => band = question.success.band(self.frame),
                None => {}
            }
        }
        let (sum, (count, extreme)) =
            self.roll((Sum::default(), (Count::of(band), Extreme::at(end))))?;
        self.answer(
            #[inline(always)]
            |question, _| match question.keep {
                Some(_) => (extreme.value(), None),
                None => (if question.success.is_some() { count.found } else { sum.total }, None),
            },
        )
    }

    #[inline(always)]
    fn extreme<const KEEPS: bool>(&mut self) -> Option<i64> {
        let keeps_highest = self.kernel.questions.first()?.keep?.end == End::Highest;
        let end = if keeps_highest == KEEPS { End::Highest } else { End::Lowest };
        let (sum, extreme) = self.roll((Sum::default(), Extreme::at(end)))?;
        if TRACE {
            ranks::mark_one::<KEEPS>(&mut self.roller.dice[self.first..], extreme.value() as f64);
        }
        Some(if KEEPS { extreme.value() } else { sum.total - extreme.value() })
    }

    #[inline(always)]
    fn reaches(&mut self) -> Option<i64> {
        self.check_keeps()?;
        let reaching = self.roll(Reacher::default())?.finish();
        self.answer(
            #[inline(always)]
            |question, frame| {
                let keep = question.keep.as_ref().filter(|_| TRACE);
                (reaching.answer(question, frame), keep.map(|keep| reaching.cut(keep, frame)))
            },
        )
    }

    #[inline(never)]
    fn ranks(mut self) -> Option<i64> {
        self.check_keeps()?;
        let mut values = std::mem::take(&mut self.roller.wholes);
        values.clear();
        let mut values = self.roll(values)?;
        let answer = self.answer(|question, frame| ranks::answer(&mut values, question, frame));
        self.roller.wholes = values;
        answer
    }

    /// A negative keep is an error before any die is drawn.
    #[inline(always)]
    fn check_keeps(&self) -> Option<()> {
        let mut keeps = self.kernel.questions.iter().filter_map(|question| question.keep.as_ref());
        keeps.all(|keep| keep.number.get(self.frame) >= 0).then_some(())
    }

    #[inline(always)]
    fn answer(
        &mut self,
        mut ask: impl FnMut(&Question, &Frame) -> (i64, Option<Cut>),
    ) -> Option<i64> {
        let (first, others) = self.kernel.questions.split_first()?;
        for question in others {
            self.frame[usize::from(question.dst)] = ask(question, self.frame).0;
        }
        let (answer, cut) = ask(first, self.frame);
        // Several questions would contradict one another, so only a lone one marks the dice.
        if TRACE && others.is_empty() {
            let dice = &mut self.roller.dice[self.first..];
            cut.inspect(|cut| cut.mark(dice));
            if first.success.is_some() {
                let score = Score::of(first, self.frame);
                dice.iter_mut()
                    .filter(|die| die.is_kept())
                    .for_each(|die| score.mark(die.value as i64, die));
            }
        }
        Some(answer)
    }

    /// Draws, rerolls, explodes and clamps the dice, and folds what they come to.
    #[inline(always)]
    fn roll<F: Fold>(&mut self, mut fold: F) -> Option<F> {
        let (kernel, stages, frame) = (self.kernel, self.stages, &*self.frame);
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
            Again::Explode(mode, point) if has(Stages::Exploded) => {
                let penalty = if stages == Stages::Mixed { mode.penalty() as i64 } else { 0 };
                Some(Redraw::of(point, mode == ExplodeMode::Once, true, penalty, frame))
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
            self.lay(faces, redraw, clamp)?;
            for die in &mut self.roller.dice[self.first..] {
                fold.take(die.value as i64, true);
                fold.mark(die.value as i64, die);
            }
            if !TRACE {
                self.roller.dice.truncate(self.first);
            }
            return Some(fold);
        }
        let clamped = |value: i64| clamp.map_or(value, |[least, most]| value.max(least).min(most));
        // The extra dice come after all the first ones. Which die each belongs to changes no total,
        // so it is enough to count how many are still owed.
        let mut owed = 0usize;
        for _ in 0..self.dice.count {
            let face = self.supply.face(self.dice, faces)?;
            let again = redraw.is_some_and(|redraw| redraw.trigger.holds(face));
            owed += usize::from(again);
            fold.take(clamped(face), !again | redraw.is_none_or(|redraw| redraw.stays));
            self.show(face, again, false, &fold);
        }
        let has_extras = owed > 0;
        while let Some(Redraw { repeats, stays, penalty, .. }) = redraw.filter(|_| owed > 0) {
            let face = self.supply.extra(self.dice, faces)?;
            owed -= usize::from(!repeats.holds(face));
            fold.take(clamped(face - penalty), stays | !repeats.holds(face));
            self.show(face, repeats.holds(face), true, &fold);
        }
        if TRACE && has_extras {
            self.roller.follow_parents(self.first, self.dice.count);
        }
        Some(fold)
    }

    #[inline(always)]
    fn show(&mut self, face: i64, explodes: bool, is_extra: bool, fold: &impl Fold) {
        if TRACE {
            let mut die = Rolled::new(face as f64);
            die.mark_if(Fate::Exploded, explodes);
            die.mark_if(Fate::Extra, is_extra);
            fold.mark(face, &mut die);
            self.roller.dice.push(die);
        }
    }

    #[inline(always)]
    fn lay(
        &mut self,
        faces: &[i32],
        redraw: Option<Redraw>,
        clamp: Option<[i64; 2]>,
    ) -> Option<()> {
        let matches = |value: i64| redraw.is_some_and(|redraw| redraw.trigger.holds(value));
        let mut any_matches = false;
        for _ in 0..self.dice.count {
            let face = self.supply.face(self.dice, faces)?;
            any_matches |= matches(face);
            self.roller.dice.push(Rolled::new(face as f64));
        }
        let matches = |value: f64| matches(value as i64);
        let extra =
            || self.supply.extra(self.dice, faces).map(|face| face as f64).ok_or_else(giving_up);
        match self.kernel.again {
            Again::Reroll(retry, _) if any_matches => {
                self.roller.reroll::<TRACE>(self.first, retry, matches, extra).ok()?
            }
            Again::Explode(mode, _) if any_matches => {
                self.roller.explode::<TRACE>(self.first, mode, Caps::NONE, matches, extra).ok()?
            }
            _ => {}
        }
        if let Some([least, most]) = clamp {
            roller::clamp(&mut self.roller.dice[self.first..], Binary::Max, least as f64);
            roller::clamp(&mut self.roller.dice[self.first..], Binary::Min, most as f64);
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
    fn of(point: BandPoint, once: bool, stays: bool, penalty: i64, frame: &Frame) -> Self {
        let trigger = point.band(frame);
        Self { trigger, repeats: if once { Band::EMPTY } else { trigger }, stays, penalty }
    }
}
