//! Preparing a program for lanes: its graph, a column for each value, and a way to roll each pool.
//!
//! Lanes keep no budget. They take a program only if no limit can stop it, and where that depends
//! on a column, only the rows whose inputs are small enough. The rest go to the scalar engine. That
//! choice never looks at a die, so it cannot bias a sample.

use super::shorts::FAR;
use super::vector::VectorKernel;
use crate::Limits;
use crate::base::number;
use crate::bytecode::Unit;
use crate::cost::Spending;
use crate::dice::Redraws;
use crate::ir::bounds::Bounds;
use crate::ir::graph::{Assumptions, Exit, Goal, Graph, Node, NodeOp};
use crate::ir::kernel::{Kernel, KernelSite, Rounding};
use crate::ir::live::{Lifetimes, Registers};
use crate::ir::operand::Operand;
use crate::ir::{self, Arg, Declined, Reg};
use crate::sample::subject::{Refusal, Subject, TableMaker};
use crate::sample::table::DrawTable;
use crate::sample::{BLOCK, WORK_BETWEEN_STOPS};

/// The most columns and results that lanes will hold, at 2 KiB each.
const MOST_COLUMNS: usize = 1024;
/// Each draw from a table is off by a few parts in 10^16, and one sample must stay within 10^-12.
const MOST_TABLE_DRAWS: u64 = 256;
/// How large any input may be. Sums of such numbers need no check.
const WIDEST: f64 = (1u64 << 40) as f64;
/// How large an input may be that sets the depth of a recursion, and how many are tried for that.
const RECURSION_CEILING: f64 = 4.0;
const MOST_TRIES: usize = 8;
/// How large the inputs that set a roll's cost may be, most generous first.
const CEILINGS: [f64; 5] = [16384.0, 1024.0, 128.0, 32.0, 8.0];

pub(in crate::sample) struct LaneCode {
    pub(super) graph: Graph,
    /// For each value, its column.
    pub(super) columns: Vec<usize>,
    pub(super) width: usize,
    /// Ascending. Each has a column too, after those of the values.
    pub(super) constants: Vec<f64>,
    /// For each node of each block, how it is rolled.
    pub(super) ways: Vec<Vec<Way>>,
    /// For each block, its index in the graph's order.
    pub(super) positions: Vec<usize>,
    /// The most lanes to run at once, so that a caller can stop soon.
    pub batch: usize,
}

/// The means of rolling a pool. The first that it has is used, and the general roller has the rest.
pub(super) struct Way {
    pub table: Option<DrawTable>,
    /// The sides of a plain sum that is too wide for its kernel's vectors.
    pub wide_sides: Option<u32>,
    pub kernel: Option<LaneKernel>,
}

pub(super) struct LaneKernel {
    /// Its operands count from register 1 through `numbers`.
    pub kernel: Kernel,
    pub numbers: Vec<(Arg, Rounding)>,
    pub vector: Option<VectorKernel>,
}

impl LaneCode {
    /// `bound` has the value of each input, or `None` where that comes from a column.
    pub fn new(
        subject: &Subject,
        bound: &[Option<f64>],
        tables: &TableMaker<'_>,
    ) -> Result<Self, Refusal> {
        let (unit, lowered, limits) =
            (subject.program.unit(), &subject.code.lowered, &subject.limits);
        let graph = within_limits(subject, bound)?;
        let (columns, width) = give_columns(&graph, bound.len());
        let args = graph.in_order().flat_map(|block| {
            block.nodes.iter().flat_map(|node| &node.args).chain(block.exit.args())
        });
        let mut constants: Vec<f64> = args.filter_map(|arg| arg.constant()).collect();
        constants.sort_unstable_by(f64::total_cmp);
        constants.dedup();
        if width + constants.len() + unit.results.len() > MOST_COLUMNS {
            return Err(Declined::TooLarge.into());
        }
        let (mut ways, mut draws) = (Vec::from_iter(graph.blocks.iter().map(|_| Vec::new())), 0u64);
        let mut positions = vec![0; graph.blocks.len()];
        for (position, &id) in graph.order.iter().enumerate() {
            let block = graph.block(id);
            positions[id.index()] = position;
            for node in &block.nodes {
                let mut way = Way::of(
                    KernelSite { unit, lowered, graph: &graph, goal: Goal::Results, node },
                    limits,
                );
                if !way.beats_a_table() && draws.saturating_add(block.runs) <= MOST_TABLE_DRAWS {
                    way.table = table_for(node, tables);
                }
                draws += if way.table.is_some() { block.runs } else { 0 };
                ways[id.index()].push(way);
            }
        }
        let mut code = Self { graph, columns, width, constants, ways, positions, batch: BLOCK };
        // Vectors take no less time for fewer lanes, so only dice that may not fit them count.
        let is_long = |node: &Node| {
            matches!(node.op, NodeOp::Roll(_) | NodeOp::Throw(_))
                && code.graph.bounds(node.args[0]).high >= FAR.into()
        };
        if code.slow_pools() > 0
            || code
                .nodes()
                .any(|(node, way)| is_long(node) && way.table.is_none() && way.wide_sides.is_none())
        {
            let work = code.cost().dice.saturating_add(code.cost().steps);
            code.batch = (WORK_BETWEEN_STOPS / work.max(1)).clamp(1, BLOCK as u64) as usize;
        }
        Ok(code)
    }

    #[inline(always)]
    pub(super) fn column(&self, arg: Arg) -> usize {
        match arg {
            Arg::Reg(value) => self.columns[value.index()],
            Arg::Const(number) => {
                self.width + self.constants.partition_point(|&known| known < number)
            }
        }
    }

    pub fn tables(&self) -> impl Iterator<Item = &DrawTable> {
        self.ways.iter().flatten().filter_map(|way| way.table.as_ref())
    }

    /// The most that a sample spends.
    pub fn cost(&self) -> Spending {
        self.graph.facts.cost.most
    }

    /// The largest that an input may be, either way, in a row that lanes take.
    pub fn ceiling(&self, input: usize) -> f64 {
        self.graph.values[input].high
    }

    /// How many of its pools are rolled one lane at a time.
    pub fn slow_pools(&self) -> usize {
        let rolls = self
            .nodes()
            .filter(|(node, _)| matches!(node.op, NodeOp::Roll(_) | NodeOp::Tally { .. }));
        rolls.filter(|(_, way)| way.table.is_none() && !way.has_vectors()).count()
    }

    fn nodes(&self) -> impl Iterator<Item = (&Node, &Way)> {
        self.graph
            .order
            .iter()
            .flat_map(|&id| self.graph.block(id).nodes.iter().zip(&self.ways[id.index()]))
    }
}

impl Way {
    fn of(site: KernelSite<'_>, limits: &Limits) -> Self {
        let kernel = LaneKernel::of(site);
        let is_wide = |way: &&LaneKernel| {
            way.vector.is_none() && way.kernel.is_plain() && matches!(site.node.op, NodeOp::Roll(_))
        };
        let sides = kernel.as_ref().filter(is_wide).and_then(|way| way.kernel.sides.as_constant());
        let wide_sides = sides
            .filter(|sides| (1..=limits.sides.into()).contains(sides))
            .map(|sides| sides as u32);
        Self { table: None, wide_sides, kernel }
    }

    fn has_vectors(&self) -> bool {
        self.wide_sides.is_some() || self.kernel.as_ref().is_some_and(|way| way.vector.is_some())
    }

    fn beats_a_table(&self) -> bool {
        let is_short = |way: &LaneKernel| {
            way.kernel.is_plain() && way.kernel.count.as_constant().is_some_and(|count| count <= 2)
        };
        self.has_vectors() && self.kernel.as_ref().is_some_and(is_short)
    }
}

impl LaneKernel {
    fn of(site: KernelSite<'_>) -> Option<Self> {
        let mut numbers = Vec::new();
        let kernel = site
            .kernel(&mut |arg, rounding| {
                numbers.push((arg, rounding));
                Operand::reg(numbers.len() as u8)
            })
            .ok()?;
        let vector = VectorKernel::of(&kernel);
        // Answers follow the numbers, in a frame that a byte indexes.
        let fits = numbers.len() + kernel.questions.len() <= u8::MAX.into();
        let mut this = Self { kernel, numbers, vector };
        for (question, dst) in this.kernel.questions.iter_mut().zip(this.numbers.len() + 1..) {
            question.dst = dst as u8;
        }
        fits.then_some(this)
    }
}

fn table_for(node: &Node, tables: &TableMaker<'_>) -> Option<DrawTable> {
    let NodeOp::Roll(pool) = node.op else { return None };
    let numbers: Option<Vec<f64>> = node.args.iter().map(|arg| arg.constant()).collect();
    tables.of_pool(pool, &numbers?)
}

/// A graph whose worst case is within the limits, for the widest inputs that allow one.
fn within_limits(subject: &Subject, bound: &[Option<f64>]) -> Result<Graph, Refusal> {
    let (unit, lowered, limits) = (subject.program.unit(), &subject.code.lowered, &subject.limits);
    let build = |inputs: &[Bounds]| {
        let assumed =
            Assumptions { goal: Goal::Results, inputs, most_dice: number::LARGEST as u64 };
        let graph = ir::optimize(unit, lowered, assumed)?;
        let gives_up = graph.in_order().any(|block| matches!(block.exit, Exit::GiveUp));
        if gives_up { Err(Declined::Recursion) } else { Ok(graph) }
    };
    let fits = |graph: &Graph| {
        let most = graph.facts.cost.most;
        most.steps < u64::MAX
            && most.check(limits).is_ok()
            && graph.fuel.call_depth <= limits.call_depth
    };
    let either_way = |ceiling: f64| Bounds { low: -ceiling, high: ceiling, whole: false };
    let mut inputs: Vec<Bounds> =
        bound.iter().map(|value| value.map_or(either_way(WIDEST), Bounds::only)).collect();
    let columns = || (0..bound.len()).filter(|&input| bound[input].is_none());
    let graph = match build(&inputs) {
        // Recursion usually counts one input down.
        Err(Declined::Recursion) => {
            let mut tries = columns().take(MOST_TRIES).map(|input| {
                let mut narrowed = inputs.clone();
                narrowed[input] = either_way(RECURSION_CEILING);
                build(&narrowed).ok().map(|graph| (graph, narrowed))
            });
            let (graph, narrowed) = tries.find_map(|tried| tried).ok_or(Declined::Recursion)?;
            inputs = narrowed;
            graph
        }
        built => built?,
    };
    if fits(&graph) {
        return Ok(graph);
    }
    let nodes = graph.in_order().flat_map(|block| &block.nodes);
    let is_costly = graph.sources_of(nodes.flat_map(|node| numbers_that_cost(node, unit)).copied());
    let costly: Vec<usize> = columns().filter(|&input| is_costly[input]).collect();
    for ceiling in CEILINGS.into_iter().filter(|_| !costly.is_empty()) {
        costly
            .iter()
            .for_each(|&input| inputs[input] = either_way(ceiling.min(inputs[input].high)));
        if let Some(graph) = build(&inputs).ok().filter(fits) {
            return Ok(graph);
        }
    }
    Err(Refusal::MayReachLimit)
}

/// A loop's count, or a pool's. A pool's sides too, if they can make its chains longer.
fn numbers_that_cost<'a>(node: &'a Node, unit: &Unit) -> &'a [Arg] {
    match node.op {
        NodeOp::Turns { .. } => &node.args,
        NodeOp::Roll(pool) | NodeOp::Throw(pool) => {
            let pool = &unit.pools[pool.index()].dice;
            let chains = pool.faces.is_none()
                && pool
                    .modifiers
                    .iter()
                    .any(|modifier| modifier.traits().redraws != Redraws::Never);
            &node.args[..1 + usize::from(chains)]
        }
        _ => &[],
    }
}

/// The column of each value, and how many there are. Inputs take the first.
fn give_columns(graph: &Graph, inputs: usize) -> (Vec<usize>, usize) {
    let (lives, mut registers) = (Lifetimes::of(graph), Registers::default());
    let mut columns = vec![None; graph.values.len()];
    let mut give = |value: Reg, place: usize| {
        columns[value.index()].get_or_insert_with(|| registers.take(place, lives.last(value)));
    };
    (0..inputs).for_each(|input| give(Reg::new(input), 0));
    let mut place = 0;
    for block in graph.in_order() {
        for node in &block.nodes {
            place += 1;
            node.results.iter().for_each(|&value| give(value, place));
        }
        place += 1;
        if let Exit::Jump { to, .. } = block.exit {
            graph.block(to).params.iter().for_each(|&param| give(param, place));
        }
    }
    (columns.into_iter().map(Option::unwrap_or_default).collect(), registers.count())
}
