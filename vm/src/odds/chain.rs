//! Solving macros that come back to the same arguments, in place of unrolling them.
//!
//! In `go = 1d50 == 1 -> 1 ; 1 + go`, the call is the last thing done, apart from adding a number to it. So
//! the odds X of the call obey X = (1 one time in 50) + (X moved up by 1, the other 49 times). Each set of
//! arguments that can be reached has such an *equation*, in terms of others. They are solved by putting one
//! into another, and an equation that then mentions itself is a geometric series.

use std::collections::BTreeMap;

use super::dice::Problem;
use super::flow::{CallKey, Evaluation, Flow};
use super::meter::{Lease, Losses, unbounded};
use super::onwards::Onwards;
use super::sums::whole_magnitude;
use super::table::{Table, TableBuilder};
use super::weight::Weight;
use crate::Result;
use crate::base::map::Map;
use crate::base::number;
use crate::cost::odds as price;

/// With more sets of arguments than this, there is most likely no end to them.
const MOST_EQUATIONS: usize = 1 << 16;

/// A call's odds: its own outcomes, and those of other calls with numbers added.
struct Equation<W> {
    own: Table<W>,
    /// For each other call, the weight of going on to it with each number added.
    others: BTreeMap<usize, Table<W>>,
    losses: Losses,
    lease: Option<Lease>,
}

/// Finds the odds of a call, and of all that it leads to. Returns false if they cannot be solved so.
pub(super) fn solve<W: Weight>(flow: &mut Flow<'_, W>, first: Option<CallKey>) -> Result<bool> {
    let Some((keys, mut equations)) = gather(flow, Vec::from_iter(first))? else {
        return Ok(false);
    };
    let (problem, order) = (flow.problem, last_first(&equations));
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &call)| places[call] = place);
    for &call in &order {
        // Each that is put in mentions only later ones, so this ends.
        let earlier = |it: &Equation<W>| {
            it.others.keys().map(|&other| places[other]).filter(|&it| it < places[call]).min()
        };
        while let Some(place) = earlier(&equations[call]) {
            substitute(&mut equations, call, order[place], problem)?;
        }
        if !equations[call].close(call, problem)? {
            return Ok(false);
        }
    }
    for &call in order.iter().rev() {
        while let Some(&other) = equations[call].others.keys().next() {
            substitute(&mut equations, call, other, problem)?;
        }
    }
    for (key, Equation { own, losses, .. }) in keys.into_iter().zip(equations) {
        if flow.whole_summary(&key).is_none() {
            flow.remember_solved(key, own, losses)?;
        }
    }
    Ok(true)
}

type System<W> = (Vec<CallKey>, Vec<Equation<W>>);

/// The equation of every call that these lead to, nearest first.
fn gather<W: Weight>(flow: &mut Flow<'_, W>, mut keys: Vec<CallKey>) -> Result<Option<System<W>>> {
    let Problem { unit, meter, limits, .. } = flow.problem;
    let mut known: Map<CallKey, usize> = keys.iter().cloned().zip(0..).collect();
    let (mut equations, mut depths, mut adds) = (Vec::new(), vec![0; keys.len()], false);
    while let Some(key) = keys.get(equations.len()).cloned() {
        let depth = depths[equations.len()];
        if depth > limits.call_depth || keys.len() > MOST_EQUATIONS || unit.is_given(key.function) {
            return Ok(None);
        }
        let mut evaluation = Evaluation::new(key.clone(), limits.call_depth);
        evaluation.onwards = Some(Onwards { calls: Vec::new(), is_unfit: false });
        match flow.whole_summary(&key) {
            Some(found) => {
                (evaluation.results, evaluation.losses) =
                    (vec![found.table.clone()], found.losses.clone())
            }
            None => flow.complete(&mut evaluation)?,
        }
        let Some(Onwards { calls, is_unfit: false }) = evaluation.onwards else { return Ok(None) };
        let mut others = BTreeMap::new();
        for (function, width, table) in &calls {
            for (row, weight) in table.rows() {
                meter.spend(1, price::LOOK_UP)?;
                let (key, added) = (CallKey::new(*function, &row[..*width]), &row[*width..]);
                // Only whole numbers can be added in any order.
                if !added.iter().all(|&it| number::is_whole(it) && it.abs() < 1e9) {
                    return Ok(None);
                }
                let index = *known.entry(key.clone()).or_insert_with(|| {
                    keys.push(key);
                    depths.push(depth + 1);
                    keys.len() - 1
                });
                let sum = added.iter().fold(0.0, |sum, number| sum + number);
                adds |= sum != 0.0;
                let other =
                    others.entry(index).or_insert_with(|| TableBuilder::new(1, W::one(), meter));
                other.mix_in(&Table::certain(&[sum]), weight, &table.total)?;
            }
        }
        let own =
            evaluation.results.pop().unwrap_or_else(|| Table::empty(1 + flow.shared.written.len()));
        let others = others.into_iter().map(|(index, other)| (index, other.finish())).collect();
        let mut equation = Equation { own, others, losses: evaluation.losses, lease: None };
        equation.pay(flow.problem)?;
        equations.push(equation);
    }
    let is_whole = |it: &Equation<W>| {
        it.own
            .project(&[0], meter)
            .is_ok_and(|it| whole_magnitude(&it).is_some_and(|most| most < 1e15))
    };
    Ok((!adds || equations.iter().all(is_whole)).then_some((keys, equations)))
}

/// The calls in an order that puts each after those that it leads to, unless they lead back to it.
fn last_first<W>(equations: &[Equation<W>]) -> Vec<usize> {
    let (mut order, mut is_met) = (Vec::new(), vec![false; equations.len()]);
    let mut path = Vec::from_iter(equations.first().map(|first| (0, first.others.keys())));
    is_met.iter_mut().take(1).for_each(|first| *first = true);
    while let Some((call, others)) = path.last_mut() {
        match others.find(|&&other| !std::mem::replace(&mut is_met[other], true)) {
            Some(&other) => path.push((other, equations[other].others.keys())),
            None => {
                order.push(*call);
                path.pop();
            }
        }
    }
    order
}

/// A table, together with another whose first column has each of these numbers added, by their weights.
fn with_moved<W: Weight>(
    base: &Table<W>,
    moved: &Table<W>,
    by: &Table<W>,
    problem: Problem<'_>,
) -> Result<Table<W>> {
    let mut sum = TableBuilder::new(moved.width, base.total.clone(), problem.meter);
    sum.mix_in(base, &W::one(), &W::one())?;
    if moved.len() > 0 {
        let factor = sum.align(&moved.total.times(&by.total))?;
        for (plus, share) in by.rows().map(|(plus, share)| (plus[0], share.times(&factor))) {
            for (row, weight) in moved.rows() {
                // What is only passed on may be a text or a held pool.
                let first = if plus == 0.0 { row[0] } else { number::checked(row[0] + plus)? };
                sum.add([first].into_iter().chain(row[1..].iter().copied()), weight.times(&share))?;
            }
        }
    }
    Ok(sum.finish())
}

/// Replaces a call's mention of another with the other's own equation.
fn substitute<W: Weight>(
    equations: &mut [Equation<W>],
    call: usize,
    other: usize,
    problem: Problem<'_>,
) -> Result<()> {
    let [into, from] =
        equations.get_disjoint_mut([call, other]).expect("an equation is not put into itself");
    let Some(by) = into.others.remove(&other) else { return Ok(()) };
    problem.meter.spend(1 + from.others.len() + into.others.len() / 16, price::LOOK_UP)?;
    into.own = with_moved(&into.own, &from.own, &by, problem)?;
    into.losses.absorb(&from.losses, by.probability());
    for (&next, onward) in &from.others {
        let base = into.others.entry(next).or_insert_with(|| Table::empty(1));
        *base = with_moved(base, onward, &by, problem)?;
    }
    into.pay(problem)
}

impl<W: Weight> Equation<W> {
    /// Counts its memory. What is endless already may first lose its unlikeliest rows.
    fn pay(&mut self, problem: Problem<'_>) -> Result<()> {
        let (mut bytes, is_endless) = (price::CALL_BYTES, self.losses.tail > 0.0);
        for table in self.others.values_mut().chain([&mut self.own]) {
            self.losses.tail += if is_endless && table.len() > 64 {
                table.prune(problem.cutoff / 1000.0)
            } else {
                0.0
            };
            bytes += table.bytes();
        }
        self.lease = None;
        problem.meter.lease(bytes).map(|lease| self.lease = Some(lease))
    }

    /// Takes out its mention of itself. Returns false if it cannot.
    fn close(&mut self, call: usize, problem: Problem<'_>) -> Result<bool> {
        let Some(round) = self.others.remove(&call) else { return Ok(true) };
        let (still, moving) =
            (round.filter(|by, _| by[0] == 0.0), round.filter(|by, _| by[0] != 0.0));
        let Losses { tail, cut, failed, .. } = self.losses;
        let ends = self.others.values().chain([&self.own]).map(Table::probability).sum::<f64>()
            + tail
            + cut
            + failed;
        if ends == 0.0 {
            self.losses.fail(1.0, || problem.limits.too_deep());
            return Ok(true);
        }
        // The weight of each number being added before it stops going round, over that of its stopping.
        let (visits, lost) = match (W::EXACT, moving.len()) {
            (true, 0) => {
                let mut total = still.total.clone();
                total.remove(&still.sum());
                (Table { weights: vec![still.total], total, ..Table::certain(&[0.0]) }, 0.0)
            }
            (true, _) => return Err(unbounded()),
            (false, _) => {
                let Some(found) = visits(&moving, ends, problem)? else { return Ok(false) };
                found
            }
        };
        for table in self.others.values_mut().chain([&mut self.own]) {
            *table = with_moved(&Table::empty(table.width), table, &visits, problem)?;
        }
        let losses =
            std::mem::replace(&mut self.losses, Losses { tail: lost, ..Losses::default() });
        self.losses.absorb(&losses, visits.probability());
        self.pay(problem).map(|()| true)
    }
}

/// How often a round starts with each number added so far, and the chance of the numbers left out. Each
/// round adds one of `steps`, or `ends`, or else adds nothing. It is `None` if steps go both ways.
fn visits<W: Weight>(
    steps: &Table<W>,
    ends: f64,
    problem: Problem<'_>,
) -> Result<Option<(Table<W>, f64)>> {
    let sign = steps.cells.first().map_or(1.0, |step| step.signum());
    if steps.cells.iter().any(|step| step.signum() != sign) {
        return Ok(None);
    }
    // This is 1 less the chance of adding nothing, without the subtraction that would lose its digits.
    let changes = ends + steps.probability();
    let (mut arriving, mut visits, mut left) =
        (BTreeMap::from([(0u64, 1.0)]), Table::empty(1), 1.0);
    while let Some((sum, chance)) = arriving.pop_first() {
        problem.meter.spend(steps.len() + arriving.len() + 1, price::BRANCH)?;
        problem.meter.fit(visits.len(), 2 * price::WEIGHT_BYTES)?;
        visits.cells.push(sign * sum as f64 + 0.0);
        visits.weights.push(W::approximately(chance / changes));
        for (step, weight) in steps.rows() {
            *arriving.entry(sum + step[0].abs() as u64).or_default() +=
                chance / changes * weight.over(&steps.total);
        }
        left = arriving.values().fold(0.0, |all, chance| all + chance);
        if left < problem.cutoff {
            break;
        }
    }
    Ok(Some((visits, left)))
}
