//! Following the calls that lowering did not inline, which are nearly always recursion.
//!
//! The first few levels are written out, since few rolls go deeper. A roll that does gives up, and
//! is made again by the general interpreter.

use super::GraphBuilder;
use super::paths::{CallFrame, Known, Path};
use crate::bytecode::FunctionId;
use crate::cost;
use crate::ir::Declined;
use crate::ir::graph::Exit;

const MOST_LEVELS: usize = 8;

impl GraphBuilder<'_> {
    /// Follows a call that is `depth` deeper than its caller, as the limit counts.
    pub(super) fn call(
        &mut self,
        function: FunctionId,
        args: &[Known],
        depth: usize,
        mut path: Path,
    ) -> Result<Option<(Known, Path)>, Declined> {
        let caller = path.frame;
        let routine = self.lowered.routines[function.index()];
        let size = routine.code.range().len() + routine.registers as usize;
        if caller.level == MOST_LEVELS || !self.may_copy(size) {
            self.abandoned = self.abandoned.max(Some(path.steps));
            self.close(&mut path, Exit::GiveUp);
            return Ok(None);
        }
        let frame = CallFrame {
            base: path.regs.len(),
            depth: caller.depth + depth,
            level: caller.level + 1,
        };
        self.graph.fuel.call_depth = self.graph.fuel.call_depth.max(frame.depth);
        path.pay(args.len() as u64 / cost::ARGS_PER_STEP);
        path.regs.extend(args);
        path.regs.resize(frame.base + routine.registers as usize, Known::ZERO);
        path.frame = frame;
        let mut returned = self.routine(function, path)?;
        if let Some((_, path)) = &mut returned {
            path.regs.truncate(frame.base);
            path.frame = caller;
        }
        Ok(returned)
    }
}
