//! Formulas that share one unit, so that a library stores each macro once.
//!
//! The unit's first functions are its formulas. Taking one out copies only what it reaches, in the
//! order that a compiler would have made it, so it is as if that formula had been compiled alone.

use std::sync::Arc;

use super::verify::verify_formulas;
use super::{
    Effect, Function, FunctionId, Global, GroupId, Input, Language, Op, Output, PoolId, Position,
    Site, TextId, Unit, Verified, verify,
};
use crate::base::map::{Map, Set};
use crate::base::wire::wire_fields;
use crate::dice::{Faces, Pool};
use crate::{Error, Result};

/// What a shared unit holds.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub formulas: Vec<Formula>,
    /// The macros that each function is or writes out in place, in order of function.
    pub macros: Vec<(FunctionId, TextId)>,
}

wire_fields!(Contents { formulas, macros });

/// One of a shared unit's formulas.
#[derive(Clone, Debug)]
pub struct Formula {
    pub name: String,
    /// The index in the unit's results just past its own.
    pub results_end: u32,
}

wire_fields!(Formula { name, results_end });

/// A shared unit that has passed the verifier.
#[derive(Clone, Debug)]
pub struct Shared {
    pub(crate) unit: Unit,
    pub(crate) contents: Contents,
    /// The index of the input, and of the effect, whose value a global holds.
    inputs: Map<Global, usize>,
    effects: Map<Global, usize>,
    /// It is an input of every formula, even one that does not read it.
    unknown: Option<usize>,
}

impl Shared {
    /// Checks a unit and its contents from any source.
    pub fn new(unit: Unit, contents: Contents) -> Result<Self> {
        let Contents { formulas, macros } = &contents;
        let ends: Vec<usize> = formulas.iter().map(|it| it.results_end as usize).collect();
        let is_named = |(_, name): &(FunctionId, TextId)| name.index() < unit.texts.len();
        if unit.language != Language::Formula || !macros.iter().all(is_named) {
            return Err(Error::bad_bytecode("the contents do not fit their unit"));
        }
        verify_formulas(&unit, &ends)?;
        let inputs = unit.inputs.iter().map(|input| input.global).zip(0..).collect();
        let effects = unit.effects.iter().map(|effect| effect.value).zip(0..).collect();
        let unknown = unit.inputs.iter().position(|input| input.unknown);
        Ok(Self { unit, contents, inputs, effects, unknown })
    }

    /// One formula, as a unit of its own.
    pub(crate) fn take(&self, formula: usize) -> Result<Verified> {
        let mut copier = Copier::new(self);
        copier.function(FunctionId::new(formula));
        copier.copy_code(formula)?;
        copier.copy_names();
        verify(copier.unit)
    }

    /// Each formula's inputs, in order of name. This takes time in proportion to its answer, and
    /// gives up if `visits` run out.
    pub(crate) fn inputs_of_each(&self, visits: &mut usize) -> Option<Vec<Vec<&Input>>> {
        let unit = &self.unit;
        let mut callers = vec![Vec::new(); unit.functions.len()];
        let mut readers = vec![Vec::new(); unit.inputs.len()];
        for user in 0..unit.functions.len() {
            for op in &unit.code[unit.body(FunctionId::new(user))] {
                let users = match op {
                    Op::Call(callee) => &mut callers[callee.index()],
                    Op::GetGlobal(global) | Op::SetGlobal(global)
                        if let Some(&input) = self.inputs.get(global) =>
                    {
                        &mut readers[input]
                    }
                    _ => continue,
                };
                users.extend((users.last() != Some(&user)).then_some(user));
            }
        }
        let mut each = vec![Vec::new(); self.contents.formulas.len()];
        self.unknown.inspect(|&unknown| readers[unknown].extend(0..each.len()));
        let mut last_seen = vec![usize::MAX; callers.len()];
        for (input, mut waiting) in readers.into_iter().enumerate() {
            while let Some(user) = waiting.pop() {
                *visits = visits.checked_sub(1)?;
                if std::mem::replace(&mut last_seen[user], input) != input {
                    each.get_mut(user).into_iter().for_each(|its| its.push(&unit.inputs[input]));
                    waiting.extend(&callers[user]);
                }
            }
        }
        Some(each)
    }
}

/// A formula being copied out. Each map gives the new id of an old one.
struct Copier<'a> {
    from: &'a Shared,
    unit: Unit,
    texts: Map<TextId, TextId>,
    functions: Map<FunctionId, FunctionId>,
    pools: Map<PoolId, PoolId>,
    groups: Map<GroupId, GroupId>,
    globals: Map<Global, Global>,
    files: Map<u32, u32>,
    /// The old id of each function.
    reached: Vec<FunctionId>,
    /// The old id of each global, with the instruction that first uses it.
    used: Vec<(Global, usize)>,
}

impl<'a> Copier<'a> {
    fn new(from: &'a Shared) -> Self {
        let (unit, texts, functions, pools, groups, globals, files, reached, used) =
            Default::default();
        Self { from, unit, texts, functions, pools, groups, globals, files, reached, used }
    }

    fn copy_code(&mut self, formula: usize) -> Result<()> {
        let Shared { unit: old, contents, .. } = self.from;
        let (mut bodies, mut waiting) = (Vec::new(), vec![0]);
        // A text's id decides where it comes among the outcomes, so texts must be met in this order.
        while let Some(index) = waiting.pop() {
            let known = self.reached.len();
            let body = old.body(self.reached[index]).map(|at| self.op(at));
            bodies.push((index, body.collect::<Result<Vec<Op>>>()?));
            waiting.extend(known..self.reached.len());
        }
        bodies.sort_by_key(|&(index, _)| index);
        for (index, body) in bodies {
            self.unit.code.extend(body);
            self.unit.functions[index].end = self.unit.code.len() as u32;
            for &position in old.positions.ops.get(old.body(self.reached[index])).unwrap_or(&[]) {
                let position = self.position(position);
                self.unit.positions.ops.push(position);
            }
        }
        let end_of = |formula: usize| contents.formulas[formula].results_end as usize;
        for result in formula.checked_sub(1).map_or(0, end_of)..end_of(formula) {
            let clause = self.text(old.results[result].clause);
            self.unit.results.push(Output { clause, ..old.results[result] });
            let position = old.positions.clauses.get(result).map(|&it| self.position(it));
            self.unit.positions.clauses.extend(position);
        }
        Ok(())
    }

    fn op(&mut self, at: usize) -> Result<Op> {
        Ok(match self.from.unit.code[at] {
            Op::Text(text) => Op::Text(self.text(text)),
            Op::Label(label) => Op::Label(self.text(label)),
            Op::LabelThrown(label) => Op::LabelThrown(self.text(label)),
            Op::GetGlobal(global) => Op::GetGlobal(self.global(global, at)),
            Op::SetGlobal(global) => Op::SetGlobal(self.global(global, at)),
            Op::Roll(pool) => Op::Roll(self.pool(pool)?),
            Op::Throw(pool) => Op::Throw(self.pool(pool)?),
            Op::Tally(group) => Op::Tally(self.group(group)),
            Op::Call(callee) => Op::Call(self.function(callee)),
            op @ (Op::Int(_)
            | Op::Number(_)
            | Op::Drop
            | Op::Get(_)
            | Op::Set(_)
            | Op::Unary(_)
            | Op::Binary(_)
            | Op::Compare(_)
            | Op::Join(..)
            | Op::Yield
            | Op::If
            | Op::Else
            | Op::End
            | Op::Repeat
            | Op::Given) => op,
            // The verifier lets none of these into a formula.
            op @ (Op::Loop
            | Op::Break
            | Op::Continue
            | Op::Try
            | Op::Return
            | Op::Constant(_)
            | Op::DropValue
            | Op::GetValue(_)
            | Op::SetValue(_)
            | Op::Native(..)
            | Op::Truth
            | Op::ToNumber
            | Op::ToValue(_)) => op,
        })
    }

    /// Copies the inputs, effects and macros that the code has turned out to use.
    fn copy_names(&mut self) {
        let Shared { unit: old, contents, inputs, effects, unknown } = self.from;
        unknown.inspect(|&unknown| _ = self.global(old.inputs[unknown].global, usize::MAX));
        let among = |table: &Map<Global, usize>| {
            let found =
                self.used.iter().filter_map(|(global, at)| Some((*table.get(global)?, *at)));
            let mut found: Vec<(usize, usize)> = found.collect();
            found.sort_unstable();
            found
        };
        let (inputs, effects) = (among(inputs), among(effects));
        for (index, first_use) in inputs {
            let input = &old.inputs[index];
            let (name, near) = (self.text(input.name), input.near.map(|near| self.text(near)));
            let global = self.global(input.global, first_use);
            self.unit.inputs.push(Input { name, near, global, ..*input });
            // The unit knows only the first use by any of its formulas.
            let used = old.positions.ops.get(first_use).filter(|_| !input.unknown);
            let position = used.or(old.positions.inputs.get(index)).map(|&it| self.position(it));
            self.unit.positions.inputs.extend(position);
        }
        for (index, first_use) in effects {
            let Effect { name, value, written } = old.effects[index];
            let [value, written] = [value, written].map(|global| self.global(global, first_use));
            let name = self.text(name);
            self.unit.effects.push(Effect { name, value, written });
        }
        let mut named = Set::default();
        for function in std::mem::take(&mut self.reached) {
            let later =
                &contents.macros[contents.macros.partition_point(|(of, _)| *of < function)..];
            for &(_, name) in later.iter().take_while(|(of, _)| *of == function) {
                let name = self.text(name);
                self.unit.macros.extend(named.insert(name).then_some(name));
            }
        }
    }

    fn text(&mut self, old: TextId) -> TextId {
        *self.texts.entry(old).or_insert_with(|| self.unit.texts.push(&self.from.unit.texts[old]))
    }

    fn global(&mut self, old: Global, at: usize) -> Global {
        *self.globals.entry(old).or_insert_with(|| {
            self.used.push((old, at));
            self.unit.globals += 1;
            Global(self.unit.globals - 1)
        })
    }

    fn function(&mut self, old: FunctionId) -> FunctionId {
        if let Some(&new) = self.functions.get(&old) {
            return new;
        }
        let function = self.from.unit.functions[old.index()];
        let name = function.name.map(|name| self.text(name));
        self.unit.functions.push(Function { name, ..function });
        self.reached.push(old);
        *self.functions.entry(old).or_insert(FunctionId::new(self.reached.len() - 1))
    }

    fn site<T>(&mut self, old: &Site<T>, dice: T) -> Site<T> {
        let (notation, owner) = (self.text(old.notation), old.owner.map(|owner| self.text(owner)));
        Site { dice, notation, owner }
    }

    fn pool(&mut self, old: PoolId) -> Result<PoolId> {
        if let Some(&new) = self.pools.get(&old) {
            return Ok(new);
        }
        let site = &self.from.unit.pools[old.index()];
        let faces = match &site.dice.faces {
            Some(faces) if faces.is_text() => Some(self.text_faces(faces)?),
            faces => faces.clone(),
        };
        let site = self.site(site, Pool { faces, ..site.dice.clone() });
        self.unit.pools.push(site);
        Ok(*self.pools.entry(old).or_insert(PoolId::new(self.unit.pools.len() - 1)))
    }

    fn text_faces(&mut self, old: &Faces) -> Result<Arc<Faces>> {
        let texts = self.from.unit.texts.len();
        let face = |(id, weight): (f64, u32)| {
            ((id as usize) < texts).then(|| (self.text(TextId(id as u32)).0.into(), weight))
        };
        let faces: Option<Vec<(f64, u32)>> = old.listed().map(face).collect();
        let faces = faces.and_then(|faces| Faces::new(&faces, true));
        faces.map(Arc::new).ok_or_else(|| Error::bad_bytecode("a face has no text"))
    }

    fn group(&mut self, old: GroupId) -> GroupId {
        if let Some(&new) = self.groups.get(&old) {
            return new;
        }
        let site = &self.from.unit.groups[old.index()];
        let site = self.site(site, site.dice.clone());
        self.unit.groups.push(site);
        *self.groups.entry(old).or_insert(GroupId::new(self.unit.groups.len() - 1))
    }

    fn position(&mut self, old: Position) -> Position {
        let names = &self.from.unit.positions.files;
        let Some(name) = old.file.checked_sub(1).and_then(|file| names.get(file as usize)) else {
            return Position { file: 0, ..old };
        };
        let file = *self.files.entry(old.file).or_insert_with(|| {
            self.unit.positions.files.push(name.clone());
            self.unit.positions.files.len() as u32
        });
        Position { file, ..old }
    }
}
