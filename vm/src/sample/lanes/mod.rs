//! A program's graph over a block of samples at once.
//!
//! Each value is a column, with a number for every lane. Each block of the graph has a mask of the
//! lanes that wait at it, and the earliest block with any always runs next. A value is written only
//! once, so arithmetic can ignore the mask: only jumps, faults and dice look at it.
//!
//! A pool's dice come from a stream of its own, keyed by the seed, the block of samples, the pool and
//! the turn of each loop around it. So what a lane draws never depends on its neighbours.

mod code;
mod column;
mod pools;
mod shorts;
mod tally;
mod vector;
mod wide;

use std::ops::Range;

use fearless_simd::Simd;
use smallvec::SmallVec;

pub(super) use self::code::LaneCode;
pub(super) use self::column::Mask;
use self::column::{Column, unswitch};
use self::pools::Scratch;
use super::BLOCK;
use super::streams::StreamKey;
use super::subject::Subject;
use crate::Error;
use crate::base::decimal::EXACT_PARTS;
use crate::base::number::{self, Binary, Compare, Unary};
use crate::ir::Arg;
use crate::ir::graph::{BlockId, Exit, Node, NodeOp};

/// A result is made in a spare column, and the box lets that be swapped into place.
type Movable = Box<Column>;

pub(super) struct LaneEngine {
    columns: LaneColumns,
    spares: Vec<Movable>,
    pub results: Vec<Movable>,
    /// For each block of the graph in order, the lanes that wait at it.
    waiting: Vec<Mask>,
    /// The lanes of the block that is running.
    awake: Mask,
    loops: Vec<LoopTurn>,
    /// The lowest lane that has failed. Those above it are abandoned.
    failure: Option<(usize, Error)>,
    scratch: Box<Scratch>,
}

struct LaneColumns {
    all: Vec<Movable>,
    /// For each, whether its lanes that are awake are known to be whole, and so need no mending.
    is_whole: Vec<bool>,
}

impl LaneColumns {
    #[inline(always)]
    fn source(&self, arg: Arg, code: &LaneCode) -> &Column {
        &self.all[code.column(arg)]
    }

    #[inline(always)]
    fn is_whole(&self, arg: Arg, code: &LaneCode) -> bool {
        self.is_whole[code.column(arg)]
    }

    /// The lanes in which a comparison holds.
    #[inline(always)]
    fn compare<S: Simd>(&self, simd: S, op: Compare, args: [Arg; 2], code: &LaneCode) -> Mask {
        let [a, b] = [self.source(args[0], code), self.source(args[1], code)];
        match self.is_whole(args[0], code) || self.is_whole(args[1], code) {
            true => column::compare(simd, op, [a, b]),
            false => Mask::matching(|lane| op.holds(a.0[lane], b.0[lane])),
        }
    }
}

/// What a node is run with.
#[derive(Clone, Copy)]
struct Job<'a> {
    subject: &'a Subject,
    code: &'a LaneCode,
    node: &'a Node,
}

/// A loop that is past its first turn.
struct LoopTurn {
    /// The position of the block that jumps back.
    end: usize,
    key: StreamKey,
}

impl LaneEngine {
    pub fn new(code: &LaneCode, results: usize) -> Self {
        let new = |count: usize| vec![Box::new(Column([0.0; BLOCK])); count];
        let constants = code.constants.iter().map(|&number| Box::new(Column([number; BLOCK])));
        let params = code.graph.in_order().map(|block| block.params.len()).max().unwrap_or(0);
        Self {
            columns: LaneColumns {
                all: new(code.width).into_iter().chain(constants).collect(),
                is_whole: vec![false; code.width]
                    .into_iter()
                    .chain(code.constants.iter().copied().map(number::is_whole))
                    .collect(),
            },
            spares: new(params.max(1)),
            results: new(results),
            waiting: vec![Mask::default(); code.graph.order.len()],
            awake: Mask::default(),
            loops: Vec::new(),
            failure: None,
            scratch: Box::default(),
        }
    }

    /// Gives these lanes each its row of the inputs. Returns those whose rows fit the code.
    #[inline(always)]
    pub fn load<S: Simd>(
        &mut self,
        simd: S,
        code: &LaneCode,
        lanes: Range<usize>,
        inputs: &[(usize, &[f64])],
    ) -> Mask {
        let mut fits = Mask::of(lanes.clone());
        for &(input, values) in inputs {
            let column = &mut *self.columns.all[input];
            column.0[lanes.clone()]
                .iter_mut()
                .zip(values)
                .for_each(|(lane, value)| *lane = value + 0.0);
            self.columns.is_whole[input] = column::are_multiples(simd, column, 1.0);
            fits = fits.and(column::within(simd, column, code.ceiling(input)));
        }
        fits
    }

    /// Rolls a sample in each of these lanes. On an error, the lanes below its own have results.
    #[inline(always)]
    pub fn run<S: Simd>(
        &mut self,
        simd: S,
        lanes: Mask,
        subject: &Subject,
        code: &LaneCode,
        key: StreamKey,
    ) -> Result<(), (usize, Error)> {
        let (mut position, mut results) = (0, 0);
        self.waiting[0] = lanes;
        self.loops.clear();
        while let Some(&id) = code.graph.order.get(position) {
            position += 1;
            self.awake = std::mem::take(&mut self.waiting[position - 1]);
            if let Some((lane, _)) = self.failure {
                self.awake = self.awake.and(Mask::below(lane));
            }
            if !self.awake.any() {
                continue;
            }
            while self.loops.pop_if(|turn| turn.end < position - 1).is_some() {}
            let (block, key) =
                (code.graph.block(id), self.loops.last().map_or(key, |turn| turn.key));
            for (index, node) in block.nodes.iter().enumerate() {
                let job = Job { subject, code, node };
                match node.op {
                    NodeOp::Roll(_) | NodeOp::Tally { .. } => {
                        let key = key.then(u64::from(id.0) << 32 | index as u64);
                        self.roll(simd, job, &code.ways[id.index()][index], key);
                    }
                    NodeOp::Yield => self.report(node.args[0], &mut results, code),
                    // A thrown pool is rolled by its tally, and the others are only for traces.
                    NodeOp::Throw(_)
                    | NodeOp::Label(_)
                    | NodeOp::LabelThrown(_)
                    | NodeOp::Effect(_) => {}
                    _ => self.compute(simd, job),
                }
            }
            match block.exit {
                Exit::Jump { to, ref args } => {
                    let goes_back = code.positions[to.index()] < position;
                    self.pass(simd, to, args, goes_back, code);
                    self.send(to, self.awake, code);
                    if goes_back {
                        self.loops.pop_if(|turn| turn.end == position - 1);
                        self.loops
                            .push(LoopTurn { end: position - 1, key: key.then(!u64::from(to.0)) });
                        position = code.positions[to.index()];
                    }
                }
                Exit::Branch { test, yes, no } => {
                    let holds = self.columns.compare(simd, test.op, test.args, code);
                    self.send(yes, self.awake.and(holds), code);
                    self.send(no, self.awake.without(holds), code);
                }
                Exit::Return(result) => self.report(result, &mut results, code),
                Exit::GiveUp => unreachable!("lanes decline a program that can give up"),
            }
        }
        self.failure.take().map_or(Ok(()), Err)
    }

    /// Has these lanes wait at a block.
    #[inline(always)]
    fn send(&mut self, to: BlockId, lanes: Mask, code: &LaneCode) {
        let waiting = &mut self.waiting[code.positions[to.index()]];
        *waiting = waiting.or(lanes);
    }

    /// Gives a block's parameters their arguments, all as if at once, in the lanes that are awake.
    #[inline(always)]
    fn pass<S: Simd>(
        &mut self,
        simd: S,
        to: BlockId,
        args: &[Arg],
        goes_back: bool,
        code: &LaneCode,
    ) {
        let params = || code.graph.block(to).params.iter().map(|param| code.columns[param.index()]);
        // The first lanes to come to a block, unless from a loop's end, can overwrite every lane.
        let position = code.positions[to.index()];
        let is_first = !self.waiting[position].any() && !goes_back;
        for ((param, &arg), spare) in params().zip(args).zip(&mut self.spares) {
            match self.columns.source(arg, code) {
                given if is_first => **spare = *given,
                given => column::blend(simd, spare, self.awake, [given, &self.columns.all[param]]),
            }
        }
        let given = SmallVec::<[bool; 8]>::from_iter(
            args.iter().map(|&arg| self.columns.is_whole(arg, code)),
        );
        for ((param, spare), is_whole) in params().zip(&mut self.spares).zip(given) {
            std::mem::swap(&mut self.columns.all[param], spare);
            self.columns.is_whole[param] = is_whole && (is_first || self.columns.is_whole[param]);
        }
    }

    /// Results are reported outside every branch, so all lanes that have not failed are awake.
    #[inline(always)]
    fn report(&mut self, result: Arg, reported: &mut usize, code: &LaneCode) {
        *self.results[*reported] = *self.columns.source(result, code);
        *reported += 1;
    }

    #[inline(always)]
    fn compute<S: Simd>(&mut self, simd: S, job: Job<'_>) {
        let Job { code, node, .. } = job;
        let (out, columns) = (&mut *self.spares[0], &self.columns);
        let source = |at: usize| columns.source(node.args[at.min(node.args.len() - 1)], code);
        let whole = |at: usize| columns.is_whole(node.args[at], code);
        let (a, b) = (source(0), source(1));
        match node.op {
            NodeOp::Unary(op) => unswitch!(op: Unary { Negate Floor Ceil Abs } else _ => {
                column::map(out, [a, a], #[inline(always)] |a, _| op.raw(a))
            }),
            NodeOp::Binary(op) => {
                unswitch!(op: Binary { Add Subtract Multiply Divide Min Max } else _ => {
                    column::map(out, [a, b], #[inline(always)] |a, b| op.unmended(a, b))
                });
                let is_right = !op.rounds()
                    || op != Binary::Power
                        && (whole(0) || column::are_multiples(simd, a, EXACT_PARTS))
                        && (whole(1) || column::are_multiples(simd, b, EXACT_PARTS));
                if !is_right {
                    column::map(out, [a, b], |a, b| op.raw(a, b));
                }
            }
            NodeOp::Compare(op) if !whole(0) && !whole(1) => {
                column::map(out, [a, b], |a, b| op.holds(a, b).into())
            }
            NodeOp::Select(op) if !whole(0) && !whole(1) => {
                let holds = columns.compare(simd, op, [node.args[0], node.args[1]], code);
                column::blend(simd, out, holds, [source(2), source(3)]);
            }
            NodeOp::Compare(op) => {
                unswitch!(op: Compare { Equal NotEqual Less AtMost Greater AtLeast } => {
                    column::map(out, [a, b], #[inline(always)] |a, b| if op.unmended(a, b) { 1.0 } else { 0.0 })
                })
            }
            NodeOp::Select(op) => {
                let (yes, no) = (source(2), source(3));
                unswitch!(op: Compare { Equal NotEqual Less AtMost Greater AtLeast } => {
                    for (lane, out) in out.0.iter_mut().enumerate() {
                        *out = std::hint::select_unpredictable(op.unmended(a.0[lane], b.0[lane]), yes.0[lane], no.0[lane]);
                    }
                })
            }
            _ => column::counts(out, a),
        }
        let is_whole = code.graph.bounds(Arg::Reg(node.results[0])).whole
            || match node.op {
                NodeOp::Unary(op) => matches!(op, Unary::Negate | Unary::Abs) && whole(0),
                NodeOp::Binary(op) => {
                    !matches!(op, Binary::Divide | Binary::Power) && whole(0) && whole(1)
                }
                NodeOp::Select(_) => whole(2) && whole(3),
                _ => false,
            };
        let can_fail = node.can_fail || !node.op.is_arithmetic();
        let valid = if can_fail { column::within(simd, out, number::LARGEST) } else { self.awake };
        let faults = self.awake.without(valid);
        if faults.any()
            && let Some(lane) = faults.lanes().next()
        {
            let (a, b) = (a.0[lane], b.0[lane]);
            let error = match node.op {
                NodeOp::Unary(op) => op.apply(a).err(),
                NodeOp::Binary(op) => op.apply(a, b).err(),
                _ => number::count(a).err(),
            };
            error.into_iter().for_each(|error| self.fail(lane, job, error));
        }
        let result = code.columns[node.results[0].index()];
        std::mem::swap(&mut self.columns.all[result], &mut self.spares[0]);
        self.columns.is_whole[result] = is_whole;
    }

    /// Only the lowest failure is reported, so no lane above it need go on.
    #[cold]
    fn fail(&mut self, lane: usize, Job { subject, node, .. }: Job<'_>, error: Error) {
        self.awake = self.awake.and(Mask::below(lane));
        let place = subject.program.unit().place(subject.code.lowered.op_of(node.pc));
        self.failure = Some((lane, error.at(place)));
    }
}
