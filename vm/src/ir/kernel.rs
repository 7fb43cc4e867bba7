//! The pools that have a fast form, in whole numbers that may be known only when they are rolled.
//!
//! A kernel draws dice, then rerolls or explodes them, then clamps them, and then answers questions
//! that each keep some and add or count those. Any stage may be missing. Single rolls and lanes each
//! have their own way to run one, and leave every other pool to the general roller.

use std::fmt;

use super::graph::{Goal, Graph, Node, NodeOp};
use super::operand::{BandPoint, Operand};
use super::registers::{Arg, PoolUse, RegisterCode};
use crate::base::number::{self, Binary, Compare};
use crate::bytecode::{PoolId, Unit};
use crate::dice::{
    self, Action, End, ExplodeMode, Modifier, Pool, Retry, Selection, Shape, Target,
};

/// The most positions of a listed die, each of which takes a place in a table.
pub(super) const MOST_POSITIONS: u32 = 1024;
/// No die counts for more than this, so that no total can overflow.
const MOST_VALUE: f64 = (1u64 << 32) as f64;

#[derive(Debug)]
pub(crate) struct Kernel {
    pub pool: PoolUse,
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

pub(crate) type Keep = dice::Keep<Operand>;

/// Why a pool or group is left to the general roller.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NoKernel {
    NotOnePool,
    Faces,
    Computed,
    Numbers,
    Modifiers,
}

impl fmt::Display for NoKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotOnePool => "it asks about totals or several pools",
            Self::Faces => "its faces are too many, or not small and whole",
            Self::Computed => "it is maxed, or has computed weights",
            Self::Numbers => "a modifier's number is a fraction, or may be huge",
            Self::Modifiers => "no kernel has these modifiers in this order",
        })
    }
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
    /// Why the node has no kernel, if it has none.
    pub fn refusal(self) -> Option<NoKernel> {
        self.kernel(&mut |_, _| Operand::reg(1)).err()
    }

    /// The node's kernel. `locate` may have been called even if it has none.
    pub fn kernel(self, locate: &mut Locate<'_>) -> Result<Kernel, NoKernel> {
        let (id, group) = match self.node.op {
            NodeOp::Roll(pool) => (pool, None),
            NodeOp::Tally { group, thrown } => match self.lowered.thrown[thrown.range()] {
                [dice] => (dice.pool, Some(&self.unit.groups[group.index()].dice)),
                _ => return Err(NoKernel::NotOnePool),
            },
            _ => return Err(NoKernel::NotOnePool),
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
                group.questions.iter().map(question).collect::<Result<_, _>>()?
            }
            Some(_) => return Err(NoKernel::Modifiers),
        };
        let reading = kernel.least_reading();
        kernel.form = KernelForm { dice: kernel.stages(reading), reading };
        Ok(kernel)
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

    fn whole(&mut self, arg: Arg, rounding: Rounding) -> Result<Operand, NoKernel> {
        let Arg::Const(number) = arg else { return Ok((self.locate)(arg, rounding)) };
        let whole = if rounding == Rounding::Up { number.ceil() } else { number.floor() };
        let fits = rounding != Rounding::Exact || whole == number;
        fits.then_some(Operand::constant(whole as i64)).ok_or(NoKernel::Numbers)
    }

    /// The dice that a modifier acts on, given the lowest and highest face.
    fn point(
        &mut self,
        modifier: Modifier<Arg>,
        ends: [Operand; 2],
    ) -> Result<BandPoint, NoKernel> {
        let dice::Point { compare, number } = match modifier.traits().target {
            Target::Point(point) => point,
            Target::Face(end) => {
                return Ok(BandPoint::new(Compare::Equal, ends[usize::from(end == End::Highest)]));
            }
            Target::Every | Target::None => return Err(NoKernel::Modifiers),
        };
        let rounding = match compare {
            Compare::Equal | Compare::NotEqual => Rounding::Exact,
            Compare::Less | Compare::AtLeast => Rounding::Up,
            Compare::AtMost | Compare::Greater => Rounding::Down,
        };
        Ok(BandPoint::new(compare, self.whole(number, rounding)?))
    }

    /// The modifiers with their numbers, leaving out those that only change how dice are shown.
    fn fill(&mut self, modifiers: &[Modifier]) -> Result<Vec<Modifier<Arg>>, NoKernel> {
        let mut filled: Vec<_> = modifiers.iter().map(|it| it.fill(&mut || self.next())).collect();
        // Without what parts them, two rerolls would be taken for one.
        let rerolls = |it: &Modifier<Arg>| matches!(it.traits().action, Action::Reroll(_));
        if filled.chunk_by(|a, b| rerolls(a) == rerolls(b)).filter(|run| rerolls(&run[0])).count()
            > 1
        {
            return Err(NoKernel::Modifiers);
        }
        filled.retain(|modifier| modifier.counts() || !modifier.traits().comes_last);
        let shows_all = filled.len() == modifiers.len() || self.site.goal != Goal::Trace;
        shows_all.then_some(filled).ok_or(NoKernel::Modifiers)
    }

    /// A kernel with no questions yet, and the modifiers that are left for one.
    fn dice(&mut self, id: PoolId, pool: &Pool) -> Result<(Kernel, Vec<Modifier<Arg>>), NoKernel> {
        if !pool.is_ordinary() {
            return Err(NoKernel::Computed);
        }
        let count = self.next();
        let count = self.whole(count, Rounding::Down)?;
        let listed = |faces| Listed::of(Shape::Listed(faces)).ok_or(NoKernel::Faces);
        let listed = pool.faces.as_deref().map(listed).transpose()?;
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
        let mut passes = &passes[..];
        let again = self.again(&mut passes, ends, listed.is_none())?;
        let clamp =
            match [self.bound(&mut passes, Binary::Max)?, self.bound(&mut passes, Binary::Min)?] {
                [None, None] => None,
                [least, most] => Some([
                    least.unwrap_or(Operand::constant(-1 << 53)),
                    most.unwrap_or(Operand::constant(1 << 53)),
                ]),
            };
        let (questions, form) =
            (Box::default(), KernelForm { dice: Stages::Mixed, reading: Reading::Ranks });
        let pool = PoolUse { id, mention: self.site.node.mention };
        let kernel = Kernel { pool, count, sides, listed, again, clamp, questions, form };
        Ok((kernel, [passes, &counts].concat()))
    }

    /// Takes an explosion or a reroll from the front of the passes.
    fn again(
        &mut self,
        passes: &mut &[Modifier<Arg>],
        ends: [Operand; 2],
        is_numbered: bool,
    ) -> Result<Again, NoKernel> {
        let Some(&first) = passes.first() else { return Ok(Again::Never) };
        let (again, taken) = match first.traits().action {
            Action::Explode(mode) => (Again::Explode(mode, self.point(first, ends)?), 1),
            Action::Reroll(retry) => {
                // `r1r2` is how many people write `r<=2`.
                let names = |(modifier, face): &(&Modifier<Arg>, u32)| {
                    let point =
                        dice::Point { compare: Compare::Equal, number: Arg::Const((*face).into()) };
                    is_numbered && **modifier == Modifier::Reroll(retry, Some(point))
                };
                match passes.iter().zip(1..).take_while(names).count() {
                    0 | 1 => (Again::Reroll(retry, self.point(first, ends)?), 1),
                    faces => {
                        let point =
                            BandPoint::new(Compare::AtMost, Operand::constant(faces as i64));
                        (Again::Reroll(retry, point), faces)
                    }
                }
            }
            Action::Select(_) | Action::Clamp(..) | Action::Unique(_) | Action::Cap(..) => {
                (Again::Never, 0)
            }
            Action::Picked(_) | Action::Pick(_) => (Again::Never, 0),
            Action::Success | Action::Failure | Action::Mark(_) | Action::Sort(_) => {
                (Again::Never, 0)
            }
        };
        *passes = &passes[taken..];
        Ok(again)
    }

    /// Takes a clamp by this operation from the front of the passes.
    fn bound(
        &mut self,
        passes: &mut &[Modifier<Arg>],
        wanted: Binary,
    ) -> Result<Option<Operand>, NoKernel> {
        let Some(Action::Clamp(op, bound)) = passes.first().map(|first| first.traits().action)
        else {
            return Ok(None);
        };
        if op != wanted {
            return Ok(None);
        } else if self.site.graph.bounds(bound).magnitude() > MOST_VALUE {
            return Err(NoKernel::Numbers);
        }
        *passes = &passes[1..];
        self.whole(bound, Rounding::Exact).map(Some)
    }

    fn question(&mut self, modifiers: &[Modifier<Arg>]) -> Result<Question, NoKernel> {
        let mut question =
            Question { keep: None, success: BandPoint::NONE, failure: BandPoint::NONE, dst: 0 };
        for &modifier in modifiers {
            match modifier.traits().action {
                Action::Select(Selection::Ranks(dice::Keep { end, drops, number }))
                    if question.keep.is_none() =>
                {
                    question.keep =
                        Some(Keep { end, drops, number: self.whole(number, Rounding::Down)? });
                }
                Action::Success => question.success = self.point(modifier, [Operand::ZERO; 2])?,
                Action::Failure => question.failure = self.point(modifier, [Operand::ZERO; 2])?,
                Action::Select(_)
                | Action::Clamp(..)
                | Action::Explode(_)
                | Action::Reroll(_)
                | Action::Unique(_)
                | Action::Cap(..)
                | Action::Picked(_)
                | Action::Pick(_)
                | Action::Mark(_)
                | Action::Sort(_) => return Err(NoKernel::Modifiers),
            }
        }
        Ok(question)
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
