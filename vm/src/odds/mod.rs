//! Exact odds, from register code alone.
//!
//! Take `r = 1d4, r[0] > 2 -> 1d2 + r[0] ; 0`. The state is a table of the live registers, with a
//! weight for each row, and each instruction turns one table into the next:
//!
//! ```text
//! r0 = Roll 1d4          r0: 1, 2, 3, 4     a quarter each
//! Jump @4 unless r0 > 2  r0: 3, 4           the other half waits at @4, with nothing live
//! r1 = Roll 1d2 + r0     r1: 4, 5, 6        1/8, 1/4, 1/8: r0 has died, so rows have merged
//! Jump @5
//! r1 = 0                 r1: 0              a half
//! Return r1              r1: 0, 4, 5, 6     where the paths join, their rows are added
//! ```
//!
//! [`flow`] takes states through the code, [`transfer`] applies one instruction, and [`pool`] gives
//! the odds of each pool without listing its combinations. Nothing is approximated silently: what an
//! endless chain leaves out is reported as the tail, and work past the budget is an error.

mod chain;
mod dice;
mod flow;
mod held;
mod joint;
mod live;
mod meter;
mod onwards;
mod pool;
mod regroup;
mod state;
mod sums;
mod switch;
mod table;
mod text;
mod transfer;
mod weight;

pub(crate) use self::dice::Problem;
use self::flow::{Flow, Solution};
use self::live::SharedGlobals;
pub(crate) use self::meter::{Meter, TOO_COSTLY};
pub(crate) use self::table::Table;
use self::weight::Weight;
use crate::bytecode::{Joined, PoolId};
use crate::cost::Spending;
use crate::stats::{Fractions, Origin, Tail, Weighted};
use crate::{Distribution, Inputs, Limits, Program, Result};

/// The most probability that may be left unlisted.
const MOST_TAIL: f64 = 1e-13;
/// How deep calls are followed at first.
const FIRST_DEPTH: usize = 24;

/// The distribution of each of a program's results.
///
/// ```
/// let program = rollvm_compiler::compile("4d6kh3")?;
/// let odds = program.odds(&program.inputs())?;
/// assert!((odds.first().at_least(18.0) - 21.0 / 1296.0).abs() < 1e-15);
/// assert_eq!(odds.first().quantile(0.5), Some(12.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Odds {
    results: Vec<Distribution>,
}

impl Odds {
    /// The distribution of the first result.
    pub fn first(&self) -> &Distribution {
        &self.results[0]
    }

    /// The distribution of each result, taken alone.
    pub fn results(&self) -> &[Distribution] {
        &self.results
    }
}

impl Program {
    /// Works out how likely each outcome is, in floating point and within the program's
    /// [limits](Self::limits).
    ///
    /// # Errors
    /// `odds-too-costly` past the budget. If any roll can fail, its error, with
    /// [`Error::probability`](crate::Error::probability).
    pub fn odds(&self, inputs: &Inputs) -> Result<Odds> {
        self.odds_within(inputs, self.limits())
    }

    /// As [`odds`](Self::odds), with other limits.
    pub fn odds_within(&self, inputs: &Inputs, limits: &Limits) -> Result<Odds> {
        self.odds_with(inputs, limits, |_| true)
    }

    /// As [`odds_within`](Self::odds_within). `progress` is often told how many steps are done, and
    /// stops the work by returning false, with the error `cancelled`.
    ///
    /// ```
    /// let (program, limits) = (rollvm_compiler::compile("2000d20")?, rollvm::Limits::default());
    /// let odds = program.odds_with(&program.inputs(), &limits, |steps| steps < 5_000_000);
    /// assert_eq!(odds.unwrap_err().code(), "cancelled");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn odds_with(
        &self,
        inputs: &Inputs,
        limits: &Limits,
        progress: impl Fn(u64) -> bool,
    ) -> Result<Odds> {
        self.solve(inputs, limits, &progress, |_: Table<f64>, _| Ok(None))
    }

    /// As [`odds_within`](Self::odds_within), with [`Distribution::fractions`] too.
    ///
    /// # Errors
    /// Also `unbounded-odds`, if the roll can draw dice without end.
    #[cfg(feature = "exact")]
    pub fn exact_odds(&self, inputs: &Inputs, limits: &Limits) -> Result<Odds> {
        self.exact_odds_with(inputs, limits, |_| true)
    }

    /// As [`exact_odds`](Self::exact_odds), with the `progress` of [`odds_with`](Self::odds_with).
    #[cfg(feature = "exact")]
    pub fn exact_odds_with(
        &self,
        inputs: &Inputs,
        limits: &Limits,
        progress: impl Fn(u64) -> bool,
    ) -> Result<Odds> {
        let exact = self.solve(inputs, limits, &progress, fractions);
        // Recursion that is cut off may be endless, or may simply fail at the depth limit.
        exact.or_else(|error| match error.code() {
            meter::UNBOUNDED => self.odds_with(inputs, limits, progress).and(Err(error)),
            _ => Err(error),
        })
    }

    fn solve<W: Weight>(
        &self,
        inputs: &Inputs,
        limits: &Limits,
        progress: &dyn Fn(u64) -> bool,
        fractions: impl Fn(Table<W>, &Meter) -> Result<Option<Fractions>>,
    ) -> Result<Odds> {
        let (bound, meter) =
            (inputs.bind(self, &[])?, Meter::new(limits.odds_steps).with_progress(progress));
        let solution = self.solution::<W>(&bound, limits, &meter, false)?;
        let tail = solution.losses.tail + solution.losses.cut;
        // With nothing left unlisted, the outcomes themselves are the bounds.
        let extents = (tail > 0.0).then(|| self.extents(&bound));
        let origin = Origin::new(self, solution.joined);
        let distribution = |(index, table): (usize, Table<W>)| {
            let table = table.sorted(&meter)?;
            let outcomes = table.cells.iter().zip(table.chances(tail));
            let outcomes = outcomes.map(|(&value, weight)| Weighted { value, weight }).collect();
            let tail = Tail {
                chance: tail,
                within: extents.as_ref().map(|all| all[index]),
                given: solution.given[index],
            };
            Ok(Distribution::worked_out(&origin, index, outcomes, tail, fractions(table, &meter)?))
        };
        let results = solution.results.into_iter().enumerate().map(distribution);
        Ok(Odds { results: results.collect::<Result<_>>()? })
    }

    /// Solves it for these values of its inputs, unless some roll of it reaches a limit.
    fn solution<W: Weight>(
        &self,
        bound: &[Option<f64>],
        limits: &Limits,
        meter: &Meter,
        jointly: bool,
    ) -> Result<Solution<W>> {
        let specialized = (!bound.is_empty()).then(|| self.specialize(bound));
        let lowered = specialized.as_ref().map_or(self.lowered(), |code| &code.lowered);
        let (problem, globals) =
            (Problem::new(self.unit(), lowered, limits, meter), self.starting_globals(bound));
        let solution = problem.solve_as::<W>(&globals, jointly)?;
        // The worst case of endless recursion says nothing about how likely it is.
        if !solution.is_cut && !solution.is_endless {
            problem.check_limits(solution.spending, &globals)?;
        }
        Ok(solution)
    }

    /// The value that each global starts with, given those of the inputs.
    pub(crate) fn starting_globals(&self, bound: &[Option<f64>]) -> Vec<f64> {
        let mut globals = vec![0.0; self.unit().globals as usize];
        for (input, value) in self.unit().inputs.iter().zip(bound) {
            globals[input.global.index()] = value.unwrap_or_default();
        }
        globals
    }
}

/// A table's weights as fractions, once they are paid for.
#[cfg(feature = "exact")]
fn fractions(table: Table<dashu_int::UBig>, meter: &Meter) -> Result<Option<Fractions>> {
    use crate::cost::odds as price;

    let reducing = price::SLOW_NUMBER * Weight::product_cost(&table.total, &table.total);
    meter.spend(table.len(), price::FRACTION + reducing)?;
    meter.fit(table.len(), 8 * table.row_bytes())?;
    Ok(Some(Fractions { weights: table.weights, total: table.total }))
}

impl Problem<'_> {
    fn solve<W: Weight>(self, globals: &[f64]) -> Result<Solution<W>> {
        self.solve_as(globals, false)
    }

    /// Solves a program for each result, or `jointly` for one table of them all.
    fn solve_as<W: Weight>(self, globals: &[f64], jointly: bool) -> Result<Solution<W>> {
        let mut code = regroup::regrouped(self.unit, self.lowered, self.meter)?;
        let mut shared = SharedGlobals::of(self.lowered);
        if jointly {
            shared.results = joint::keep_results(code.get_or_insert_with(|| self.lowered.clone()));
        }
        Problem { lowered: code.as_ref().unwrap_or(self.lowered), ..self }.deepen(globals, &shared)
    }

    /// Follows chains and recursion further, until little enough is left.
    fn deepen<W: Weight>(mut self, globals: &[f64], shared: &SharedGlobals) -> Result<Solution<W>> {
        let (limits, results) = (self.limits, self.unit.results.len() - shared.results.len());
        let mut depth =
            if W::EXACT { limits.call_depth } else { FIRST_DEPTH.min(limits.call_depth) };
        loop {
            let mut solution = Flow::<W>::solve(self, shared, globals, depth, chain::solve)?;
            let losses = &mut solution.losses;
            // With no result at all, everything was cut or failed, however it rounded.
            let is_cut_short = losses.cut >= MOST_TAIL / 2.0
                || solution.is_cut && solution.results.len() < results;
            if is_cut_short && depth < limits.call_depth {
                depth = depth.saturating_mul(2).min(limits.call_depth);
                continue;
            }
            if is_cut_short {
                losses.fail(losses.cut, || limits.too_deep());
            }
            if let Some(error) = losses.error.take() {
                return Err(error.with_probability(losses.failed.min(1.0)));
            }
            if losses.tail < MOST_TAIL / 2.0 {
                return Ok(solution);
            }
            self.cutoff *= MOST_TAIL / losses.tail / 100.0;
        }
    }

    /// Gives the error of a limit if some roll reaches it, given that none spends more than `most`.
    fn check_limits(self, most: Spending, globals: &[f64]) -> Result<()> {
        let audit = |spent: fn(Spending) -> u64, limit: u64| {
            let audited = || Self { audit: Some(spent), ..self }.solve::<f64>(globals);
            Ok::<_, crate::Error>(spent(most) > limit && spent(audited()?.spending) > limit)
        };
        if audit(|spent| spent.dice, self.limits.dice)? {
            return Err(self.limits.too_many_dice());
        }
        if audit(|spent| spent.steps, self.limits.steps)? {
            Err(self.limits.too_many_steps())
        } else {
            Ok(())
        }
    }

    /// The odds of a program of one result, if it can neither fail nor reach a limit outside its tail.
    pub(crate) fn of_safe_program(self, globals: &[f64]) -> Result<(Table<f64>, Joined)> {
        let mut solution = self.solve::<f64>(globals)?;
        solution.spending.check(self.limits)?;
        let odds = solution.results.pop().ok_or_else(|| self.limits.too_deep())?;
        Ok((odds.sorted(self.meter)?, solution.joined))
    }

    /// The odds of one pool that cannot fail.
    pub(crate) fn of_safe_pool(self, pool: PoolId, numbers: &[f64]) -> Option<Table<f64>> {
        // A program may draw from it many times, and their tails add up.
        let outcomes = Self { cutoff: 1e-22, ..self }.pool::<f64>(pool, numbers).ok()?;
        let is_safe = outcomes.losses.error.is_none() && outcomes.losses.tail < 1e-18;
        Some(outcomes.table).filter(|_| is_safe)?.normalized().sorted(self.meter).ok()
    }
}

#[cfg(test)]
mod tests {
    use crate::Limits;
    use crate::testing::program;

    fn odds(file: &str, steps: u64) -> Vec<(f64, f64)> {
        let (program, limits) = (program(file), Limits { odds_steps: steps, ..Limits::default() });
        let odds = program.odds_within(&program.inputs(), &limits).unwrap();
        odds.first().outcomes().map(|(value, p)| (value.as_number().unwrap(), p)).collect()
    }

    #[test]
    fn the_worked_example_is_true() {
        let expected = [(0.0, 0.5), (4.0, 0.125), (5.0, 0.25), (6.0, 0.125)];
        assert_eq!(odds("r = 1d4\nit = r[0] > 2 -> 1d2 + r[0] ; 0", 1 << 20), expected);
    }

    #[test]
    fn rolls_that_wait_on_the_stack_do_not_multiply_each_other() {
        let nested = (0..12).fold("1d20".to_owned(), |inner, _| format!("max(1d20, {inner})"));
        let (_, lowest) = odds(&format!("it = {nested}"), 1 << 20)[0];
        assert!((lowest * 20f64.powi(13) - 1.0).abs() < 1e-12);
    }

    #[test]
    fn checking_that_pools_end_is_paid_for_to_the_last_step() {
        // Each of the hundred pools takes 90,000 checks to be found endless.
        let rerolls = String::from_iter((1..=300).rev().map(|face| format!("r{face}")));
        let program = program(&format!("it = (1d100)d300{rerolls}"));
        let fault = |odds_steps| {
            let limits = Limits { odds_steps, ..Limits::default() };
            program.odds_within(&program.inputs(), &limits).unwrap_err().code()
        };
        assert_eq!([fault(500_000), fault(100_000_000)], ["odds-too-costly", "endless-loop"]);
    }

    #[test]
    fn each_call_is_worked_out_once() {
        let file = "g(n) = n <= 1 -> 1d2 ; max(g(n - 1), g(n - 1))\nit = g(20)";
        assert_eq!(odds(file, 1 << 20).last(), Some(&(2.0, 1.0)));
    }
}
