//! The verifier: one linear pass that proves a unit safe to lower and run.
//!
//! It proves that every index points at something, that no stack underflows or reaches below its
//! block, that blocks nest and leave the same on every path, that each function returns one result,
//! and that formulas hold nothing dynamic. It does not prove termination: the limits see to that.

use std::ops::Deref;

use smallvec::SmallVec;

use super::isa::{StackEffect, StackEffects};
use super::scope::{Reference, Scope};
use super::{
    Constant, Function, FunctionId, GroupId, Language, MAX_OPS, Op, PoolId, Site, TextId, Unit,
    Variables,
};
use crate::dice::{Group, Pool, PoolFunction};
use crate::{Error, Limits, Result};

/// A unit that has passed [`verify`].
#[derive(Debug)]
pub struct Verified(Box<Unit>);

impl Verified {
    /// The unit with other limits, on which nothing proved depends.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.0.limits = limits;
        self
    }
}

impl Deref for Verified {
    type Target = Unit;

    #[inline]
    fn deref(&self) -> &Unit {
        &self.0
    }
}

type Check = Result<(), &'static str>;

fn require(holds: bool, problem: &'static str) -> Check {
    if holds { Ok(()) } else { Err(problem) }
}

/// Checks a unit from any source.
pub fn verify(unit: impl Into<Box<Unit>>) -> Result<Verified> {
    let unit = unit.into();
    let results = [unit.results.len()];
    verify_formulas(&unit, &results[..usize::from(unit.language == Language::Formula)])?;
    Ok(Verified(unit))
}

/// Checks a unit whose first functions are formulas. `ends` has the index just past the results of
/// each.
pub(super) fn verify_formulas(unit: &Unit, ends: &[usize]) -> Result<()> {
    check_tables(unit).and_then(|()| check_formulas(unit, ends)).map_err(Error::bad_bytecode)?;
    let mut reuse = Reuse::of(unit);
    for id in (0..unit.functions.len()).map(FunctionId::new) {
        let scope = Scope { unit, function: unit.functions[id.index()], formulas: ends.len() };
        let start = || id.index().checked_sub(1).map_or(0, |before| ends[before]);
        let results_left = ends.get(id.index()).map_or(0, |end| end - start() - 1);
        let mut check = FunctionCheck { results_left, ..FunctionCheck::default() };
        for at in unit.body(id) {
            let has_a_place = matches!(unit.code[at], Op::Given | Op::Throw(_) | Op::Roll(_));
            let placed = if has_a_place { check_place(id, at, &scope) } else { Ok(()) };
            let stepped = check.step(unit.code[at], &scope).and(placed);
            stepped.and_then(|()| reuse.spend(unit.code[at], unit)).map_err(|problem| {
                Error::bad_bytecode(format_args!("{problem}, at instruction {at}"))
            })?;
        }
        check.finish(&scope.function).map_err(Error::bad_bytecode)?;
    }
    Ok(())
}

/// What a unit's instructions may still read from its pools and groups. Without this, a small file
/// could use one huge group a million times, and take hours to verify and all memory to lower.
struct Reuse {
    breadth: usize,
    /// A compiler writes an instruction to store each answer, so it cannot run out of these.
    answers: usize,
}

impl Reuse {
    /// A compiler uses a pool or group 16 times inside four criticals, and never more.
    const MOST_USES: usize = 16;

    fn of(unit: &Unit) -> Self {
        let pools: usize = unit.pools.iter().map(|site| site.dice.modifiers.len()).sum();
        let groups: usize = unit.groups.iter().map(|site| site.dice.breadth()).sum();
        let breadth = (pools + groups + unit.code.len()).saturating_mul(Self::MOST_USES);
        Self { breadth, answers: MAX_OPS }
    }

    /// Pays for an instruction whose operands exist.
    fn spend(&mut self, op: Op, unit: &Unit) -> Check {
        const PROBLEM: &str = "a large pool or group is used too often";
        self.breadth = self.breadth.checked_sub(unit.breadth(op)).ok_or(PROBLEM)?;
        if let Op::Tally(id) = op {
            let answers = unit.groups[id.index()].dice.questions.len();
            self.answers = self.answers.checked_sub(answers).ok_or(PROBLEM)?;
        }
        Ok(())
    }
}

/// Checks the instructions that may stand only before certain others.
fn check_place(function: FunctionId, at: usize, scope: &Scope<'_>) -> Check {
    let (unit, body) = (scope.unit, scope.unit.body(function));
    let is_deck = |id: PoolId| unit.pools.get(id.index()).is_some_and(|site| site.dice.is_deck);
    let holds = |id: GroupId| {
        unit.groups
            .get(id.index())
            .is_some_and(|site| site.dice.function() == Some(PoolFunction::Hold))
    };
    let fits = match unit.code[at..body.end] {
        [Op::Given] => function.index() >= scope.formulas && scope.function.values.is_none(),
        [Op::Given, ..] => false,
        [Op::Throw(_), Op::Tally(group), ..] if holds(group) => true,
        [Op::Throw(pool) | Op::Roll(pool), ..] => !is_deck(pool),
        _ => true,
    };
    require(fits, "a misplaced instruction")
}

fn check_formulas(unit: &Unit, ends: &[usize]) -> Check {
    let formulas = unit.functions.get(..ends.len()).ok_or("a formula has no code")?;
    require(formulas.iter().all(|it| it.numbers.params == 0), "a formula takes arguments")?;
    let has_results = ends.first() != Some(&0) && ends.is_sorted_by(|a, b| a < b);
    require(has_results && ends.last() <= Some(&unit.results.len()), "a formula has no result")
}

fn check_tables(unit: &Unit) -> Check {
    require(unit.code.len() <= MAX_OPS, "too many instructions")?;
    // Variables cost memory and time without costing bytes, so each must be paid for by code.
    let most = unit.code.len() + 2 * (unit.inputs.len() + unit.effects.len());
    require(unit.globals as usize <= most, "too many variables")?;
    check_functions(unit)?;

    let scope = &Scope { unit, function: Function::default(), formulas: 0 };
    let text = |id: TextId| id.exists(scope);
    let pool = |site: &Site<Pool>| {
        text(site.notation) && site.owner.is_none_or(text) && site.dice.is_well_formed()
    };
    let group = |site: &Site<Group>| {
        text(site.notation) && site.owner.is_none_or(text) && site.dice.is_well_formed()
    };
    require(unit.pools.iter().all(pool), "a malformed pool")?;
    require(unit.groups.iter().all(group), "a malformed group")?;
    require(unit.macros.iter().copied().all(text), "a macro has no name")?;
    require(unit.results.iter().all(|result| text(result.clause)), "a result has no name")?;
    for constant in &unit.constants {
        match *constant {
            Constant::Text(id) => require(text(id), "a constant has no text")?,
            Constant::Number(x) => require(x.exists(scope), "a constant is out of range")?,
            _ => {}
        }
    }
    for effect in &unit.effects {
        let placed = effect.value.exists(scope) && effect.written.exists(scope);
        require(text(effect.name) && placed, "a malformed effect")?;
    }
    let mut taken = vec![false; if unit.inputs.is_empty() { 0 } else { unit.globals as usize }];
    for input in &unit.inputs {
        let named = text(input.name) && input.near.is_none_or(text);
        let valid = input.global.exists(scope) && input.default.is_none_or(|x| x.exists(scope));
        require(named && valid, "a malformed input")?;
        let shared = std::mem::replace(&mut taken[input.global.index()], true);
        require(!shared, "two inputs share a variable")?;
    }
    let ordered = unit.inputs.is_sorted_by(|a, b| unit.texts[a.name] < unit.texts[b.name]);
    require(ordered, "inputs are out of order")
}

fn check_functions(unit: &Unit) -> Check {
    let is_formula = unit.language == Language::Formula;
    // Each parameter takes an instruction to pass. A function that nothing calls is still lowered in a
    // script, so the limit is on all of them together.
    let (mut start, mut params_left) = (0, MAX_OPS);
    for function in &unit.functions {
        let length = function.end.checked_sub(start).ok_or("functions are out of order")?;
        params_left = params_left
            .checked_sub(function.numbers.params as usize)
            .ok_or("too many parameters")?;
        let fits = |variables: Variables| {
            variables.count.checked_sub(variables.params).is_some_and(|own| own <= length)
        };
        require(fits(function.numbers) && function.values.is_none_or(fits), "too many variables")?;
        require(function.name.is_none_or(|id| id.index() < unit.texts.len()), "a missing name")?;
        if let Some(values) = function.values {
            require(!is_formula, "a formula has dynamic values")?;
            require(function.numbers.params == 0, "a function mixes kinds of argument")?;
            require(values.params <= 1 << 8, "too many parameters")?;
        }
        start = function.end;
    }
    require(start as usize == unit.code.len(), "functions do not cover the code")
}

/// The height of each stack.
#[derive(Clone, Copy, Default, PartialEq)]
struct Heights {
    numbers: usize,
    thrown: usize,
    values: usize,
}

struct OpenBlock {
    opener: Op,
    floor: Heights,
    /// The heights at the end of the first arm, once an `Else` is seen.
    first_arm: Option<Heights>,
}

/// The state of the pass through one function.
#[derive(Default)]
struct FunctionCheck {
    heights: Heights,
    blocks: SmallVec<[OpenBlock; 2]>,
    open_loops: usize,
    results_left: usize,
}

impl FunctionCheck {
    fn step(&mut self, op: Op, scope: &Scope<'_>) -> Check {
        // A function of values can be suspended or abandoned, which would strand a thrown pool.
        let misplaced = match scope.function.values {
            Some(_) => matches!(op, Op::Throw(_)),
            None => op.is_dynamic(),
        };
        require(!misplaced, "a misplaced instruction")?;
        self.apply(&op.effects(scope).ok_or("an operand points at nothing")?)?;
        let empty = self.heights == Heights::default();
        match op {
            Op::If | Op::Repeat => self.open(op),
            Op::Loop | Op::Try => {
                require(empty, "a statement starts inside an expression")?;
                self.open_loops += usize::from(op == Op::Loop);
                self.open(op);
            }
            Op::Else => {
                let block = self.blocks.last_mut().ok_or("an Else has no If")?;
                require(block.opener == Op::If && block.first_arm.is_none(), "an Else has no If")?;
                block.first_arm = Some(std::mem::replace(&mut self.heights, block.floor));
            }
            Op::End => self.close()?,
            Op::Break | Op::Continue => require(self.open_loops > 0 && empty, "a stray jump")?,
            Op::Return => require(empty, "a return inside an expression")?,
            Op::SetValue(_) => require(self.heights.values == 0, "a write inside an expression")?,
            Op::Yield => {
                require(self.blocks.is_empty() && empty, "a result inside an expression")?;
                self.results_left = self.results_left.checked_sub(1).ok_or("too many results")?;
            }
            _ => {}
        }
        Ok(())
    }

    fn apply(&mut self, effects: &StackEffects) -> Check {
        let floor = self.blocks.last().map_or(Heights::default(), |block| block.floor);
        let apply = |height: &mut usize, floor: usize, (pops, pushes): StackEffect| {
            require(*height - floor >= pops, "a stack underflows")?;
            *height = *height - pops + pushes;
            require(*height <= MAX_OPS, "a stack is too tall")
        };
        apply(&mut self.heights.numbers, floor.numbers, effects.numbers)?;
        apply(&mut self.heights.thrown, floor.thrown, effects.thrown)?;
        apply(&mut self.heights.values, floor.values, effects.values)
    }

    fn open(&mut self, opener: Op) {
        self.blocks.push(OpenBlock { opener, floor: self.heights, first_arm: None });
    }

    fn close(&mut self) -> Check {
        let OpenBlock { opener, floor, first_arm } =
            self.blocks.pop().ok_or("an End has no block")?;
        self.open_loops -= usize::from(opener == Op::Loop);
        let with_result = Heights { numbers: floor.numbers + 1, ..floor };
        let allowed = self.heights == floor || self.heights == with_result;
        require(allowed && self.heights == first_arm.unwrap_or(floor), "a block is unbalanced")
    }

    fn finish(&self, function: &Function) -> Check {
        let values = usize::from(function.values.is_some());
        require(self.blocks.is_empty(), "a block has no End")?;
        require(self.results_left == 0, "too few results")?;
        let expected = Heights { numbers: 1 - values, thrown: 0, values };
        require(self.heights == expected, "a function does not leave one result")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bytecode::Local;
    use crate::dice::{End, Members, Modifier};
    use crate::testing::program;

    fn problem(code: &[Op]) -> Option<String> {
        problem_in(Unit::clone(program("it = 1").unit()), code)
    }

    fn problem_in(mut unit: Unit, code: &[Op]) -> Option<String> {
        unit.functions.truncate(1);
        (unit.code, unit.functions[0].end) = (code.to_vec(), code.len() as u32);
        verify(unit).err().map(|error| error.message().to_owned())
    }

    #[test]
    fn each_kind_of_fault_is_named() {
        use Op::{Drop, Else, End, If, Int};
        assert_eq!(problem(&[Int(1), If, Int(2), Else, Int(3), End]), None);
        for (code, cause) in [
            (&[Drop][..], "a stack underflows"),
            (&[Int(1), Int(1), If, Drop, End], "a stack underflows"),
            (&[Int(1), If, Int(2), End], "a block is unbalanced"),
            (&[Int(1), Int(1), If], "a block has no End"),
            (&[Int(1), Int(2)], "does not leave one result"),
            (&[Op::Get(Local(7))], "an operand points at nothing"),
            (&[Op::Loop, End, Int(1)], "a misplaced instruction"),
        ] {
            assert!(problem(code).is_some_and(|problem| problem.contains(cause)), "{code:?}");
        }
    }

    #[test]
    fn a_large_pool_may_be_used_only_as_often_as_criticals_need() {
        let mut unit = Unit::clone(program("it = 1d6").unit());
        unit.pools[0].dice.modifiers.resize(10_000, Modifier::Sort(End::Lowest));
        let roll = [Op::Int(1), Op::Int(6), Op::Roll(PoolId(0)), Op::Drop];
        let rolling =
            |times| problem_in(unit.clone(), &[roll.repeat(times), vec![Op::Int(0)]].concat());
        assert_eq!(rolling(16), None);
        assert!(rolling(17).is_some_and(|problem| problem.contains("used too often")));
    }

    #[test]
    fn groups_cannot_pass_endless_answers_to_one_another() {
        const ANSWERS: usize = MAX_OPS / 4 - 1;
        let mut unit = Unit::clone(program("it = 1").unit());
        let site = |members, questions| {
            let dice = Group { members, questions: vec![Vec::new(); questions] };
            Site { dice, notation: TextId(0), owner: None }
        };
        unit.groups =
            vec![site(Members::Pools(0), ANSWERS), site(Members::Totals(ANSWERS as u32), 1)];
        let pair = [Op::Tally(GroupId(0)), Op::Tally(GroupId(1)), Op::Drop];
        let passing =
            |times| problem_in(unit.clone(), &[pair.repeat(times), vec![Op::Int(0)]].concat());
        assert_eq!(passing(4), None);
        assert!(passing(5).is_some_and(|problem| problem.contains("used too often")));
    }

    #[test]
    fn the_limit_on_parameters_is_for_all_functions_together() {
        let accepts = |each: [usize; 2]| {
            let function = |(params, end)| {
                let numbers = Variables { params: params as u32, count: params as u32 };
                Function { numbers, end, ..Function::default() }
            };
            let functions = each.into_iter().zip(1..).map(function).collect();
            let (language, code) = (Language::Script, vec![Op::Int(0); 2]);
            verify(Unit { language, code, functions, ..Unit::default() }).is_ok()
        };
        assert!(accepts([MAX_OPS - 1, 1]) && !accepts([MAX_OPS - 1, 2]));
    }
}
