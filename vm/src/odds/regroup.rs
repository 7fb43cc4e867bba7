//! Folding instances in as they are rolled.
//!
//! In `s[0] + s[1] + s[2] + s[3] >= 50 && max(s[0], s[1], s[2], s[3]) >= 15`, each instance lives on until the
//! `max`, so a state would have a row for every combination of them. But a maximum, or a sum of whole
//! numbers, can be taken in any order and cannot fail. So its steps are moved up to where its terms are
//! made, and only the two running results stay alive.

use super::live::{Liveness, SharedGlobals};
use super::meter::Meter;
use crate::Result;
use crate::base::number::{Binary, LARGEST};
use crate::bytecode::{FunctionId, Unit};
use crate::ir::bounds::Bounds;
use crate::ir::forecast::Forecast;
use crate::ir::{Arg, Instr, Items, Pc, Reg, RegisterCode};

/// With fewer terms than this, their combinations are no burden.
const MANY_TERMS: usize = 4;
/// Looking for the terms takes time with the square of the code.
const MOST_CODE: usize = 600;

/// A number that goes into a fold.
struct Term {
    /// The instruction that makes it.
    made: usize,
    reg: Reg,
    /// A comparison of it with a constant, which is the term in its place.
    test: Option<Instr>,
}

struct Regrouper<'a> {
    unit: &'a Unit,
    lowered: &'a RegisterCode,
    liveness: Liveness<'a>,
    /// For each instruction: whether it goes, and what follows it.
    is_gone: Vec<bool>,
    added: Vec<Vec<Instr>>,
}

/// The formula's code with its long folds moved up, if it has any.
pub(super) fn regrouped(
    unit: &Unit,
    lowered: &RegisterCode,
    meter: &Meter,
) -> Result<Option<RegisterCode>> {
    let (main, shared) = (lowered.routines[0], SharedGlobals::of(lowered));
    let code = &lowered.code[main.code.range()];
    let folds = code.iter().filter(|it| {
        matches!(it, Instr::Binary { op: Binary::Add | Binary::Min | Binary::Max, .. })
    });
    let is_plain = |instr: &Instr| !matches!(instr, Instr::Repeat { .. });
    if folds.count() < MANY_TERMS || code.len() > MOST_CODE || !code.iter().all(is_plain) {
        return Ok(None);
    }
    meter.spend(code.len() * code.len(), code.len() as u64 / 16)?;
    let liveness = Liveness::new(FunctionId(0), lowered, &shared, meter)?;
    let (is_gone, added) = (vec![false; lowered.code.len()], vec![Vec::new(); lowered.code.len()]);
    let (mut regrouper, mut registers) =
        (Regrouper { unit, lowered, liveness, is_gone, added }, main.registers);
    for pc in main.code.range().rev() {
        registers += 2 * u32::from(regrouper.move_up(pc, [registers, registers + 1].map(Reg)));
    }
    Ok((registers > main.registers).then(|| regrouper.rewrite(registers)))
}

impl Regrouper<'_> {
    /// The instruction that wrote a register on every path to this one.
    fn maker(&self, reg: Reg, before: usize) -> Option<usize> {
        let code = &self.lowered.code;
        let made = (0..before).rfind(|&pc| self.liveness.writes(&code[pc]).contains(&reg))?;
        let skips = |&(mut instr): &Instr| {
            instr.target_mut().is_some_and(|to| (made + 1..=before).contains(&to.index()))
        };
        (!code[..made].iter().any(skips)).then_some(made)
    }

    /// Whether a value is read by nothing but one instruction, which follows it with no jump between.
    fn is_only_for(&self, reg: Reg, made: usize, user: usize) -> bool {
        let (code, liveness) = (&self.lowered.code, &self.liveness);
        let reads =
            |instr| liveness.reads(instr).iter().filter(|&&arg| arg == Arg::Reg(reg)).count();
        code[made + 1..=user].iter().map(reads).sum::<usize>() == 1
            && code[made..user].iter().all(|&(mut instr)| instr.target_mut().is_none())
            && (!liveness.before(user + 1).has(reg) || liveness.writes(&code[user]).contains(&reg))
    }

    /// Whether an instruction always makes a whole number, and too small a one for a sum to fail.
    fn is_small(&self, made: usize) -> bool {
        match self.lowered.code[made] {
            Instr::Compare { .. } => true,
            Instr::Move { src: Arg::Reg(src), .. } => {
                self.maker(src, made).is_some_and(|it| self.is_small(it))
            }
            Instr::Roll { plus: Arg::Const(plus), dice, .. } => {
                let bounds = |arg: &Arg| arg.constant().map_or(Bounds::ANY, Bounds::only);
                let numbers =
                    Vec::from_iter(self.lowered.args[dice.args.range()].iter().map(bounds));
                let (_, total) =
                    Forecast::of_pool(&self.unit.pools[dice.pool.index()].dice, &numbers, 1e8);
                total.whole
                    && plus.fract() == 0.0
                    && total.high.max(-total.low) + plus.abs() < LARGEST / MOST_CODE as f64
            }
            _ => false,
        }
    }

    /// The terms of the fold that ends here, and the instructions that it is made of.
    fn terms(&self, op: Binary, last: usize) -> Option<(Vec<Term>, Vec<usize>)> {
        let (mut terms, mut steps, mut waiting) = (Vec::new(), Vec::new(), vec![last]);
        while let Some(user) = waiting.pop() {
            steps.push(user);
            for reg in self.lowered.reads(&self.lowered.code[user]).into_iter().map(Arg::reg) {
                let (reg, made) = reg.and_then(|reg| Some((reg, self.maker(reg, user)?)))?;
                match self.lowered.code[made] {
                    Instr::Binary { op: same, .. }
                        if same == op && self.is_only_for(reg, made, user) =>
                    {
                        waiting.push(made)
                    }
                    test @ Instr::Compare { a: Arg::Reg(tested), b: Arg::Const(_), .. }
                        if self.is_only_for(reg, made, user) =>
                    {
                        steps.push(made);
                        terms.push(Term {
                            made: self.maker(tested, made)?,
                            reg: tested,
                            test: Some(test),
                        });
                    }
                    _ if op != Binary::Add || self.is_small(made) => {
                        terms.push(Term { made, reg, test: None })
                    }
                    _ => return None,
                }
            }
        }
        Some((terms, steps))
    }

    /// Moves up the fold that ends here, if there is a long one, into two new registers.
    fn move_up(&mut self, last: usize, [result, spare]: [Reg; 2]) -> bool {
        let Instr::Binary { op: op @ (Binary::Add | Binary::Min | Binary::Max), dst, .. } =
            self.lowered.code[last]
        else {
            return false;
        };
        let Some((mut terms, steps)) =
            (!self.is_gone[last]).then(|| self.terms(op, last)).flatten()
        else {
            return false;
        };
        let is_shared = |term: &&Term| {
            term.test.is_some()
                || !steps
                    .iter()
                    .any(|&it| it > term.made && self.is_only_for(term.reg, term.made, it))
        };
        if terms.iter().filter(is_shared).count() < MANY_TERMS {
            return false;
        }
        steps.iter().for_each(|&step| self.is_gone[step] = true);
        terms.sort_by_key(|term| term.made);
        for (index, Term { made, reg, mut test }) in terms.into_iter().enumerate() {
            test.iter_mut().filter_map(Instr::dst_mut).for_each(|dst| *dst = spare);
            let term = Arg::Reg(if test.is_some() { spare } else { reg });
            let step = match index {
                0 => Instr::Move { dst: result, src: term },
                _ => Instr::Binary { op, dst: result, a: Arg::Reg(result), b: term },
            };
            self.added[made].extend(test.into_iter().chain([step]));
        }
        // A later fold may take this one as a term, and has already put its steps here.
        self.added[last].insert(0, Instr::Move { dst, src: Arg::Reg(result) });
        true
    }

    fn rewrite(self, registers: u32) -> RegisterCode {
        let old = self.lowered;
        let (mut new, mut places) =
            (RegisterCode { code: Vec::new(), origins: Vec::new(), ..old.clone() }, Vec::new());
        for (pc, added) in self.added.into_iter().enumerate() {
            places.push(new.code.len());
            new.code.extend((!self.is_gone[pc]).then_some(old.code[pc]).into_iter().chain(added));
            new.origins.resize(new.code.len(), old.origins[pc]);
        }
        places.push(new.code.len());
        new.code
            .iter_mut()
            .filter_map(Instr::target_mut)
            .for_each(|to| *to = Pc::new(places[to.index()]));
        for routine in &mut new.routines {
            routine.code =
                Items::new(places[routine.code.start as usize]..places[routine.code.end as usize]);
        }
        new.routines[0].registers = registers;
        new
    }
}
