//! The pools that have a fast form, in whole numbers that may be known only when they are rolled.
//!
//! A kernel draws dice, then rerolls or explodes them, then clamps them, and then answers questions
//! that each keep some and add or count those. Any stage may be missing. Single rolls and lanes each
//! have their own way to run one, and leave every other pool to the general roller.

use super::graph::{Goal, Graph, Node, NodeOp};
use super::operand::{BandPoint, Operand};
use super::registers::{Arg, RegisterCode};
use crate::base::number::{self, Compare};
use crate::bytecode::{PoolId, Unit};
use crate::dice::{self, End, ExplodeMode, Modifier, Pool, Retry, Shape};

/// The most positions of a listed die, each of which takes a place in a table.
pub(super) const MOST_POSITIONS: u32 = 1024;
/// No die counts for more than this, so that no total can overflow.
const MOST_VALUE: f64 = (1u64 << 32) as f64;

#[derive(Debug)]
pub(crate) struct Kernel {
    pub pool: PoolId,
    pub count: Operand,
    /// The sides, or the positions of a listed die.
    pub sides: Operand,
    pub listed: Option<Listed>,
    pub again: Again,
    pub clamp: Option<Clamp>,
    /// There is at least one.
    pub questions: Box<[Question]>,
    pub form: KernelForm,
}

/// The least and the most that a die counts for.
pub(crate) type Clamp = [Operand; 2];

#[derive(Debug)]
pub(crate) struct Listed {
    /// The face at each position.
    pub faces: Box<[i32]>,
    pub lowest: i64,
    pub highest: i64,
}

/// Which dice are drawn again.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Again {
    Never,
    Reroll(Retry, BandPoint),
    Explode(ExplodeMode, BandPoint),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Question {
    pub keep: Option<Keep>,
    pub success: BandPoint,
    pub failure: BandPoint,
    /// The register for its answer, in tuned code.
    pub dst: u8,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Keep {
    /// The end whose dice stay.
    pub end: End,
    /// Whether the number says how many go, and not how many stay.
    pub drops: bool,
    pub number: Operand,
}

/// What a kernel needs, in brief. The common forms have code that is compiled for them alone.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub(crate) struct KernelForm {
    pub dice: Stages,
    pub reading: Reading,
}

/// What happens to the dice before they are read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stages {
    /// Nothing: they are numbered, and drawn once.
    Bare,
    Listed,
    Rerolled,
    /// They explode with no penalty, and it does not matter to which die an extra one belongs.
    Exploded,
    Clamped,
    /// More than one of those, or another explosion.
    Mixed,
}

/// What must be remembered of the dice, as they go by, to answer the questions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reading {
    Sum,
    Score,
    /// Two counts of successes, and nothing else.
    TwoCounts,
    /// The sum and one extreme, to keep only that die.
    KeepOne,
    /// The same, to drop only that die.
    DropOne,
    /// The sum, one count of successes and one extreme, for questions that each want one of them.
    Summary,
    /// How many dice reach each face, if they are few and small. No question has failures.
    Reaches,
    /// Every die.
    Ranks,
}

/// How a fraction becomes the whole number that has the same effect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rounding {
    Down,
    Up,
    /// There is none.
    Exact,
}

/// Gives the operand that holds a value as a whole number.
pub(crate) type Locate<'a> = dyn FnMut(Arg, Rounding) -> Operand + 'a;

/// What a kernel is made from.
#[derive(Clone, Copy)]
pub(crate) struct KernelSite<'a> {
    pub unit: &'a Unit,
    pub lowered: &'a RegisterCode,
    pub graph: &'a Graph,
    pub goal: Goal,
    /// A roll, or a tally.
    pub node: &'a Node,
}

impl KernelSite<'_> {
    pub fn has_kernel(self) -> bool {
        self.build(&mut |_, _| Operand::reg(1)).is_some()
    }

    /// The node's kernel. If it has none, `locate` is never called.
    pub fn kernel(self, locate: &mut Locate<'_>) -> Option<Kernel> {
        self.has_kernel().then(|| self.build(locate)).flatten()
    }

    fn build(self, locate: &mut Locate<'_>) -> Option<Kernel> {
        let (id, group) = match self.node.op {
            NodeOp::Roll(pool) => (pool, None),
            NodeOp::Tally { group, thrown } => match self.lowered.thrown[thrown.range()] {
                [dice] => (dice.pool, Some(&self.unit.groups[group.index()].dice)),
                _ => return None,
            },
            _ => return None,
        };
        let pool = &self.unit.pools[id.index()].dice;
        let (asked, own) = self.node.args.split_at(group.map_or(0, |group| group.numbers()));
        let mut reader = KernelReader { site: self, locate, args: own.iter() };
        let (mut kernel, rest) = reader.dice(id, pool)?;
        kernel.questions = match group {
            None => [reader.question(&rest)?].into(),
            Some(group) if rest.is_empty() => {
                reader.args = asked.iter();
                let question = |modifiers: &Vec<Modifier>| {
                    let modifiers = reader.fill(modifiers)?;
                    reader.question(&modifiers)
                };
                group.questions.iter().map(question).collect::<Option<_>>()?
            }
            Some(_) => return None,
        };
        let reading = kernel.least_reading();
        kernel.form = KernelForm { dice: kernel.stages(reading), reading };
        Some(kernel)
    }
}

/// Goes through a node's numbers in order.
struct KernelReader<'a, 'b> {
    site: KernelSite<'a>,
    locate: &'a mut Locate<'b>,
    args: std::slice::Iter<'a, Arg>,
}

impl KernelReader<'_, '_> {
    fn next(&mut self) -> Arg {
        self.args.next().copied().unwrap_or(Arg::ZERO)
    }

    fn whole(&mut self, arg: Arg, rounding: Rounding) -> Option<Operand> {
        let Arg::Const(number) = arg else { return Some((self.locate)(arg, rounding)) };
        let whole = if rounding == Rounding::Up { number.ceil() } else { number.floor() };
        (rounding != Rounding::Exact || whole == number).then_some(Operand::constant(whole as i64))
    }

    fn point(&mut self, dice::Point { compare, number }: dice::Point<Arg>) -> Option<BandPoint> {
        let rounding = match compare {
            Compare::Equal | Compare::NotEqual => Rounding::Exact,
            Compare::Less | Compare::AtLeast => Rounding::Up,
            Compare::AtMost | Compare::Greater => Rounding::Down,
        };
        Some(BandPoint::new(compare, self.whole(number, rounding)?))
    }

    /// The steps with their numbers, leaving out those that only change how dice are shown.
    fn fill(&mut self, modifiers: &[Modifier]) -> Option<Vec<Modifier<Arg>>> {
        let mut filled: Vec<_> =
            modifiers.iter().map(|modifier| modifier.fill(&mut || self.next())).collect();
        filled.retain(|modifier| modifier.counts() || !modifier.comes_last());
        (filled.len() == modifiers.len() || self.site.goal != Goal::Trace).then_some(filled)
    }

    /// A kernel with no questions yet, and the steps that are left for one.
    fn dice(&mut self, id: PoolId, pool: &Pool) -> Option<(Kernel, Vec<Modifier<Arg>>)> {
        let count = self.next();
        let count = self.whole(count, Rounding::Down)?;
        let listed = match pool.faces.as_deref() {
            Some(faces) => Some(Listed::of(Shape::Listed(faces))?),
            None => None,
        };
        let (sides, ends) = match &listed {
            Some(listed) => (
                Operand::constant(listed.faces.len() as i64),
                [listed.lowest, listed.highest].map(Operand::constant),
            ),
            None => {
                let sides = self.next();
                let sides = self.whole(sides, Rounding::Down)?;
                (sides, [Operand::constant(1), sides])
            }
        };
        let (counts, passes): (Vec<_>, Vec<_>) =
            self.fill(&pool.modifiers)?.into_iter().partition(Modifier::counts);
        let (again, passes) = self.again(&passes, ends, listed.is_none())?;
        let (clamp, passes) = self.clamp(passes)?;
        let (questions, form) =
            (Box::default(), KernelForm { dice: Stages::Mixed, reading: Reading::Ranks });
        let kernel = Kernel { pool: id, count, sides, listed, again, clamp, questions, form };
        Some((kernel, [passes, &counts].concat()))
    }

    fn again<'s>(
        &mut self,
        passes: &'s [Modifier<Arg>],
        [lowest, highest]: [Operand; 2],
        is_numbered: bool,
    ) -> Option<(Again, &'s [Modifier<Arg>])> {
        let mut or_equal = |point: Option<dice::Point<Arg>>, number| match point {
            Some(point) => self.point(point),
            None => Some(BandPoint::new(Compare::Equal, number)),
        };
        Some(match *passes {
            [Modifier::Explode(mode, point), ref rest @ ..] => {
                (Again::Explode(mode, or_equal(point, highest)?), rest)
            }
            [Modifier::Reroll(retry, point), ref rest @ ..] => {
                // `r1r2` is how many people write `r<=2`.
                let names = |(modifier, face): &(&Modifier<Arg>, u32)| {
                    let point =
                        dice::Point { compare: Compare::Equal, number: Arg::Const((*face).into()) };
                    is_numbered && **modifier == Modifier::Reroll(retry, Some(point))
                };
                match passes.iter().zip(1..).take_while(names).count() {
                    0 | 1 => (Again::Reroll(retry, or_equal(point, lowest)?), rest),
                    faces => {
                        let point =
                            BandPoint::new(Compare::AtMost, Operand::constant(faces as i64));
                        (Again::Reroll(retry, point), &passes[faces..])
                    }
                }
            }
            _ => (Again::Never, passes),
        })
    }

    fn clamp<'s>(
        &mut self,
        passes: &'s [Modifier<Arg>],
    ) -> Option<(Option<Clamp>, &'s [Modifier<Arg>])> {
        let (least, most, rest) = match *passes {
            [Modifier::Min(least), Modifier::Max(most), ref rest @ ..] => {
                (Some(least), Some(most), rest)
            }
            [Modifier::Min(least), ref rest @ ..] => (Some(least), None, rest),
            [Modifier::Max(most), ref rest @ ..] => (None, Some(most), rest),
            _ => return Some((None, passes)),
        };
        let mut bound = |arg: Option<Arg>, sign: i64| match arg {
            Some(arg) if self.site.graph.bounds(arg).magnitude() > MOST_VALUE => None,
            Some(arg) => self.whole(arg, Rounding::Exact),
            None => Some(Operand::constant(sign << 53)),
        };
        Some((Some([bound(least, -1)?, bound(most, 1)?]), rest))
    }

    fn question(&mut self, modifiers: &[Modifier<Arg>]) -> Option<Question> {
        let mut question =
            Question { keep: None, success: BandPoint::NONE, failure: BandPoint::NONE, dst: 0 };
        for &modifier in modifiers {
            match modifier {
                Modifier::Keep(end, number) | Modifier::Drop(end, number)
                    if question.keep.is_none() =>
                {
                    let drops = matches!(modifier, Modifier::Drop(..));
                    let end =
                        if drops == (end == End::Lowest) { End::Highest } else { End::Lowest };
                    question.keep =
                        Some(Keep { end, drops, number: self.whole(number, Rounding::Down)? });
                }
                Modifier::Success(point) => question.success = self.point(point)?,
                Modifier::Failure(point) => question.failure = self.point(point)?,
                _ => return None,
            }
        }
        Some(question)
    }
}

impl Listed {
    fn of(shape: Shape<'_>) -> Option<Self> {
        let face = |position| {
            let face = shape.face(position);
            i32::try_from(face as i64).ok().filter(|_| number::is_whole(face))
        };
        let size = Some(shape.size()).filter(|&size| size <= MOST_POSITIONS)?;
        let faces = (0..size).map(face).collect::<Option<_>>()?;
        Some(Self { faces, lowest: shape.lowest() as i64, highest: shape.highest() as i64 })
    }
}

impl Again {
    /// Whether the pool can end with more dice than it started with.
    #[inline(always)]
    pub fn adds_dice(self) -> bool {
        matches!(self, Self::Explode(mode, _) if !mode.compounds())
    }

    /// The faces that are drawn again, if a die can be drawn any number of times.
    #[inline(always)]
    pub fn endless_on(self) -> Option<BandPoint> {
        match self {
            Self::Never | Self::Reroll(Retry::Once, _) | Self::Explode(ExplodeMode::Once, _) => {
                None
            }
            Self::Reroll(_, point) | Self::Explode(_, point) => Some(point),
        }
    }
}

impl Kernel {
    /// Whether it only adds up numbered dice.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.form == KernelForm { dice: Stages::Bare, reading: Reading::Sum }
    }

    /// Whether a chain must be added into one die. In a plain sum that changes nothing.
    #[inline(always)]
    pub fn compounds(&self) -> bool {
        self.form.dice == Stages::Mixed
            && matches!(self.again, Again::Explode(mode, _) if mode.compounds())
            && (self.clamp.is_some() || self.form.reading != Reading::Sum)
    }

    pub fn bytes(&self) -> usize {
        let faces = self.listed.as_ref().map_or(0, |listed| size_of_val(&*listed.faces));
        size_of::<Self>() + faces + size_of_val(&*self.questions)
    }

    fn stages(&self, reading: Reading) -> Stages {
        match (&self.listed, self.again, self.clamp) {
            (None, Again::Never, None) => Stages::Bare,
            (Some(_), Again::Never, None) => Stages::Listed,
            (None, Again::Reroll(..), None) => Stages::Rerolled,
            (None, Again::Explode(ExplodeMode::Separate | ExplodeMode::Once, _), None) => {
                Stages::Exploded
            }
            (None, Again::Explode(ExplodeMode::Compound, _), None) if reading == Reading::Sum => {
                Stages::Exploded
            }
            (None, Again::Never, Some(_)) => Stages::Clamped,
            _ => Stages::Mixed,
        }
    }

    fn wants_a_summary(&self) -> bool {
        let asking =
            |test: fn(&Question) -> bool| self.questions.iter().filter(|asked| test(asked)).count();
        let is_other = |asked: &Question| {
            let keeps_one = |keep: Keep| {
                !keep.drops && keep.number == Operand::constant(1) && !asked.success.is_some()
            };
            asked.failure.is_some() || !asked.keep.is_none_or(keeps_one)
        };
        asking(|asked| asked.success.is_some()) <= 1
            && asking(|asked| asked.keep.is_some()) <= 1
            && asking(is_other) == 0
    }

    fn least_reading(&self) -> Reading {
        let only_counts = |asked: Question| {
            asked.keep.is_none() && asked.success.is_some() && !asked.failure.is_some()
        };
        let is_simple = |asked: &Question| {
            !asked.failure.is_some()
                && !matches!(asked.success.parts(), Some((Compare::NotEqual, _)))
        };
        let shows_faces = matches!(self.stages(Reading::Ranks), Stages::Bare | Stages::Rerolled);
        let ranked = if shows_faces && self.questions.iter().all(is_simple) {
            Reading::Reaches
        } else {
            Reading::Ranks
        };
        match self.questions[..] {
            [Question { keep: None, success, .. }] if success.is_some() => Reading::Score,
            [Question { keep: None, .. }] => Reading::Sum,
            [
                Question {
                    keep: Some(Keep { drops, number, .. }), success: BandPoint::NONE, ..
                },
            ] => {
                let count = self.count.as_constant().filter(|_| !self.again.adds_dice());
                let named = number.as_constant().filter(|&named| named >= 0);
                let others = count.zip(named).map(|(count, named)| count - named);
                match if drops { (others, named) } else { (named, others) } {
                    (Some(1), _) => Reading::KeepOne,
                    (_, Some(1)) => Reading::DropOne,
                    _ => ranked,
                }
            }
            [first, second] if only_counts(first) && only_counts(second) => Reading::TwoCounts,
            _ if self.wants_a_summary() => Reading::Summary,
            _ => ranked,
        }
    }
}
