//! Which registers still matter at each instruction. Forgetting the others is what lets states merge.

use smallvec::SmallVec;

use super::meter::{Lease, Meter};
use crate::Result;
use crate::bytecode::{FunctionId, Global};
use crate::cost::odds as price;
use crate::ir::{Arg, Instr, Reg, RegisterCode};

/// The globals that called functions read or write. A call takes all of them as further arguments,
/// and gives the written ones as further results.
#[derive(Default)]
pub(super) struct SharedGlobals {
    pub all: Vec<Global>,
    pub written: Vec<Global>,
    /// For joint odds, the registers that hold the earlier results until the last is known.
    pub results: Vec<Reg>,
}

impl SharedGlobals {
    pub fn of(lowered: &RegisterCode) -> Self {
        let mut shared = Self::default();
        for instr in &lowered.code {
            match *instr {
                Instr::GetGlobal { global, .. } => shared.all.push(global),
                Instr::SetGlobal { global, .. } => shared.written.push(global),
                _ => {}
            }
        }
        shared.all.extend(&shared.written);
        for globals in [&mut shared.all, &mut shared.written] {
            globals.sort_unstable();
            globals.dedup();
        }
        shared
    }
}

/// One routine's registers, widened with a spare and with the shared globals.
pub(super) struct Liveness<'a> {
    lowered: &'a RegisterCode,
    shared: &'a SharedGlobals,
    is_main: bool,
    /// For a pool's total, between rolling it and adding it.
    pub spare: Reg,
    start: usize,
    words: usize,
    /// For each instruction and then the end, a set of the registers that are read before written.
    live: Vec<u64>,
    _lease: Lease,
}

/// A set of registers.
#[derive(Clone, Copy)]
pub(super) struct Live<'a>(&'a [u64]);

impl Live<'_> {
    pub fn has(self, reg: Reg) -> bool {
        self.0[reg.index() / 64] >> (reg.index() % 64) & 1 == 1
    }
}

/// Where control may go from an instruction.
pub(super) fn successors(mut instr: Instr, pc: usize) -> impl Iterator<Item = usize> {
    let next = (!matches!(instr, Instr::Jump { .. })).then_some(pc + 1);
    next.into_iter().chain(instr.target_mut().map(|to| to.index()))
}

impl<'a> Liveness<'a> {
    pub fn new(
        function: FunctionId,
        lowered: &'a RegisterCode,
        shared: &'a SharedGlobals,
        meter: &Meter,
    ) -> Result<Self> {
        let routine = lowered.routines[function.index()];
        let (code, is_main) = (routine.code.range(), function.0 == 0);
        let globals = shared.all.last().filter(|_| !is_main).map_or(0, |last| last.index() + 1);
        let words = (routine.registers as usize + 1 + globals).div_ceil(64);
        let _lease = meter.lease(8 * words as u64 * (code.len() as u64 + 1))?;
        let live = vec![0; words * (code.len() + 1)];
        let mut liveness = Self {
            lowered,
            shared,
            is_main,
            spare: Reg(routine.registers),
            start: code.start,
            words,
            live,
            _lease,
        };
        let has_loops =
            lowered.code[code.clone()].iter().any(|instr| matches!(instr, Instr::Again { .. }));
        // Each further pass carries reads back round one more level of loops.
        while liveness.pass(code.clone(), meter)? && has_loops {}
        Ok(liveness)
    }

    fn pass(&mut self, code: std::ops::Range<usize>, meter: &Meter) -> Result<bool> {
        let (mut changed, mut live) = (false, SmallVec::<[u64; 4]>::new());
        for pc in code.rev() {
            let instr = self.lowered.code[pc];
            let (reads, writes) = (self.reads(&instr), self.writes(&instr));
            meter
                .spend(self.words + reads.len() + writes.len() + price::SETUP_TURNS, price::TEST)?;
            live.clear();
            live.resize(self.words, 0);
            for after in successors(instr, pc) {
                live.iter_mut().zip(self.before(after).0).for_each(|(word, after)| *word |= after);
            }
            writes.iter().for_each(|reg| live[reg.index() / 64] &= !(1 << (reg.index() % 64)));
            let reads = reads.iter().filter_map(|arg| arg.reg());
            reads.for_each(|reg| live[reg.index() / 64] |= 1 << (reg.index() % 64));
            let known = &mut self.live[(pc - self.start) * self.words..][..self.words];
            changed |= *known != *live;
            known.copy_from_slice(&live);
        }
        Ok(changed)
    }

    pub fn before(&self, pc: usize) -> Live<'_> {
        Live(&self.live[(pc - self.start) * self.words..][..self.words])
    }

    pub fn global(&self, global: Global) -> Reg {
        Reg(if self.is_main { global.0 } else { self.spare.0 + 1 + global.0 })
    }

    pub fn reads(&self, instr: &Instr) -> SmallVec<[Arg; 4]> {
        let mut reads = self.lowered.reads(instr);
        if self.is_main && matches!(instr, Instr::Return { .. }) {
            reads.insert_many(0, self.shared.results.iter().map(|&result| Arg::Reg(result)));
        }
        let globals = match instr {
            Instr::GetGlobal { global, .. } => std::slice::from_ref(global),
            Instr::Call { .. } => &self.shared.all,
            Instr::Return { .. } if !self.is_main => &self.shared.written,
            _ => &[],
        };
        reads.extend(globals.iter().map(|&global| Arg::Reg(self.global(global))));
        reads
    }

    pub fn writes(&self, instr: &Instr) -> SmallVec<[Reg; 4]> {
        let mut writes = self.lowered.writes(instr);
        let globals = match instr {
            Instr::SetGlobal { global, .. } => std::slice::from_ref(global),
            Instr::Call { .. } => &self.shared.written,
            _ => &[],
        };
        writes.extend(globals.iter().map(|&global| self.global(global)));
        writes
    }
}
