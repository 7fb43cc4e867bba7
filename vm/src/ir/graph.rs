//! A formula as blocks of values that are each written once: what the optimiser works on.
//!
//! Blocks are listed so that every jump goes forward, except the one that closes a loop. Where paths
//! meet, the block takes parameters, and each jump to it gives their arguments.

use smallvec::SmallVec;

use super::bounds::Bounds;
use super::forecast::Cost;
use super::registers::{Arg, Items, Mention, Reg};
use crate::base::number::{Binary, Compare, Unary};
use crate::base::wire::ids;
use crate::bytecode::{Global, GroupId, PoolId, TextId};

ids! {
    /// A block of a graph.
    BlockId "b";
}

pub(crate) type Args = SmallVec<[Arg; 4]>;

/// How much of a roll its caller will look at. The dice are drawn whatever that is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Goal {
    FirstResult,
    /// The results and effects.
    Results,
    /// Those, the labels and the fate of each die.
    Trace,
}

/// What a graph is built for.
#[derive(Clone, Copy)]
pub(crate) struct Assumptions<'a> {
    pub goal: Goal,
    /// The bounds of each input, which become the first values.
    pub inputs: &'a [Bounds],
    /// A roll that draws more dice than this never finishes in this code.
    pub most_dice: u64,
}

#[derive(Default)]
pub(crate) struct Graph {
    pub blocks: Vec<Block>,
    /// The blocks that are in use, in order.
    pub order: Vec<BlockId>,
    /// The bounds of each value, wherever it is used.
    pub values: Vec<Bounds>,
    pub facts: Facts,
    pub fuel: Fuel,
}

/// What is true of every roll of a program.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// The bounds of each result.
    pub results: Vec<Bounds>,
    /// The most that the general interpreter spends.
    pub cost: Cost,
}

/// What the general interpreter can spend, in parts that can be paid in advance. Each loop adds
/// the steps of its [`NodeOp::Turns`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Fuel {
    pub steps: u64,
    pub steps_for_each_die: u64,
    pub call_depth: usize,
}

#[derive(Clone, Default)]
pub(crate) struct Block {
    pub params: Vec<Reg>,
    pub nodes: Vec<Node>,
    pub exit: Exit,
    /// The most times that it runs in one roll.
    pub runs: u64,
}

#[derive(Clone)]
pub(crate) struct Node {
    pub op: NodeOp,
    pub args: Args,
    pub results: SmallVec<[Reg; 2]>,
    pub can_fail: bool,
    /// The instruction of the general code that it stands for.
    pub pc: usize,
    pub mention: Mention,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NodeOp {
    Unary(Unary),
    Binary(Binary),
    Compare(Compare),
    /// The third argument if the first two compare this way, or else the fourth.
    Select(Compare),
    /// A number as the count of a loop, each of whose turns takes at most so many steps.
    Turns {
        steps: u64,
    },
    Roll(PoolId),
    Throw(PoolId),
    /// The group's numbers are followed by those of each pool that it takes. General code lists them.
    Tally {
        group: GroupId,
        thrown: Items,
    },
    Label(TextId),
    LabelThrown(TextId),
    Yield,
    /// Reports the value that a global ends with.
    Effect(Global),
}

impl NodeOp {
    /// Whether all that it does is work out a number.
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Self::Unary(_) | Self::Binary(_) | Self::Compare(_) | Self::Select(_))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Condition {
    pub op: Compare,
    pub args: [Arg; 2],
}

#[derive(Clone, Default)]
pub(crate) enum Exit {
    Jump {
        to: BlockId,
        args: Args,
    },
    /// Nothing else leads to either block, so they take no parameters.
    Branch {
        test: Condition,
        yes: BlockId,
        no: BlockId,
    },
    Return(Arg),
    /// The roll recurses deeper than the graph follows.
    #[default]
    GiveUp,
}

impl Exit {
    pub fn args(&self) -> &[Arg] {
        match self {
            Self::Jump { args, .. } => args,
            Self::Branch { test, .. } => &test.args,
            Self::Return(result) => std::slice::from_ref(result),
            Self::GiveUp => &[],
        }
    }

    pub fn args_mut(&mut self) -> &mut [Arg] {
        match self {
            Self::Jump { args, .. } => args,
            Self::Branch { test, .. } => &mut test.args,
            Self::Return(result) => std::slice::from_mut(result),
            Self::GiveUp => &mut [],
        }
    }
}

impl Graph {
    pub fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id.index()]
    }

    pub fn in_order(&self) -> impl DoubleEndedIterator<Item = &Block> {
        self.order.iter().map(|&id| self.block(id))
    }

    pub fn bounds(&self, arg: Arg) -> Bounds {
        match arg {
            Arg::Reg(value) => self.values[value.index()],
            Arg::Const(number) => Bounds::only(number),
        }
    }

    pub(super) fn new_value(&mut self, bounds: Bounds) -> Reg {
        self.values.push(bounds);
        Reg::new(self.values.len() - 1)
    }
}
