//! From declarations and rows to bytecode. Each rule, row and counter becomes one function of values.
//!
//! A variant is compiled twice over: once without a row, into a unit that is thrown away, so that
//! its faults are found even if no row uses it; then for each row, with that row's cells built in.

mod actions;
mod calls;
mod rows;
mod values;
mod variables;

use std::hash::Hash;

use rollvm::internal::wire::Wire;
use rollvm::internal::{
    Bytes, Constant, ConstantId, Function, FunctionId, Language, Op, Variables, Verified,
};
use rollvm::rules::internal::{
    CallSite, Command, Cue, Declarations, Listener, Native, SignalId, TriggerId, Value, Write,
};

use self::calls::{CallGraph, Caller};
use self::values::Bindings;
use self::variables::Names;
use super::checked::Checked;
use super::document::Node;
use super::schema::{On, Rule, Schema, is_on};
use super::sheet::{Row, operation_uses};
use crate::diagnostic::{Diagnostic, Report};
use crate::emit::{Emitter, Map};
use crate::formula::{Embedded, Environment};

/// A variant is read again for each row, so this bounds the reading, in bytes of source or the like.
const MOST_WORK: usize = 48 << 20;

/// Gives equal things one index.
struct Interner<T> {
    items: Vec<T>,
    places: Map<T, u32>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: Vec::new(), places: Map::default() }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    fn intern(&mut self, item: T) -> u32 {
        *self.places.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }
}

/// The tables that natives point into.
#[derive(Default)]
struct Tables {
    owners: Interner<String>,
    signals: Interner<String>,
    filters: Interner<String>,
    writes: Interner<Write>,
    calls: Interner<CallSite>,
    commands: Interner<Command>,
    listeners: Vec<Listener>,
    constants: Map<String, ConstantId>,
    rolls: Map<String, Embedded>,
}

struct Generator<'a, 'g> {
    schema: &'g Schema<'a>,
    environment: &'g Environment,
    graph: &'g mut CallGraph<'a>,
    report: &'g mut Report,
    emitter: Emitter,
    tables: Tables,
    names: Names,
    work: usize,
    /// What is being written.
    caller: Caller,
    row: Option<&'g Row<'a>>,
    params: Option<Bindings<'a, 'g>>,
    /// How many loops are open.
    loops: u32,
}

pub(super) fn generate<'a>(
    schema: &Schema<'a>,
    rows: &[Row<'a>],
    environment: &Environment,
    report: &mut Report,
) -> Option<Verified> {
    let mut graph = CallGraph::new(schema);
    Generator::new(schema, environment, &mut graph, report).rehearse_variants();
    let mut generator = Generator::new(schema, environment, &mut graph, report);
    generator.each(schema.rules.iter().enumerate(), |it, (place, rule)| it.rule(place, rule));
    generator.each(&schema.counters.entries, |it, (name, counter)| it.counter(name, counter.node));
    for row in rows {
        // A fault in a variant would be found again for each of its rows.
        if !generator.report.has_errors() {
            generator.each([row], Generator::row);
        }
    }
    let mut emitter = generator.finish(rows);
    emitter.unit.limits = environment.settings.limits;
    graph.check(schema, report);
    if report.has_errors() { None } else { report.keep(emitter.finish()) }
}

impl<'a, 'g> Generator<'a, 'g> {
    fn new(
        schema: &'g Schema<'a>,
        environment: &'g Environment,
        graph: &'g mut CallGraph<'a>,
        report: &'g mut Report,
    ) -> Self {
        let mut generator = Self {
            schema,
            environment,
            graph,
            report,
            emitter: Emitter::default(),
            tables: Tables::default(),
            names: Names::new(schema),
            work: 0,
            caller: Caller::Rule,
            row: None,
            params: None,
            loops: 0,
        };
        // The rules come first, so that a rule's place is the id of its function.
        for (place, rule) in schema.rules.iter().enumerate() {
            match rule.on {
                On::Function(name) => generator.declare(name),
                _ => generator.declare(&label(place)),
            };
        }
        generator
    }

    /// Compiles each item, going on after an error until there are enough.
    fn each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut compile: impl FnMut(&mut Self, T) -> Checked<()>,
    ) {
        for item in items {
            if self.report.is_full() || self.work > MOST_WORK && self.report.has_errors() {
                return;
            }
            let compiled = self.spend(1).and_then(|()| compile(self, item));
            // A cell can spell a name within its variant, so either may be at fault.
            self.report.keep(compiled.map_err(|error| match self.row {
                Some(row) => error.related(row.location.clone(), "for this row"),
                None => error,
            }));
        }
    }

    fn spend(&mut self, work: usize) -> Checked<()> {
        self.work =
            if self.emitter.is_full() { usize::MAX } else { self.work.saturating_add(work) };
        if self.work <= MOST_WORK {
            return Ok(());
        }
        let message = "the rules and their rows are too large to compile";
        let help =
            "move the actions of a long variant into a function, which all its rows can share";
        Err(Diagnostic::error("program-too-large", message).with_help(help))
    }

    fn declare(&mut self, name: &str) -> FunctionId {
        let (name, values) = (Some(self.emitter.intern(name)), Some(Variables::default()));
        self.emitter.declare(Function { name, values, ..Function::default() })
    }

    /// Writes a function that has been declared.
    fn define(
        &mut self,
        function: FunctionId,
        caller: Caller,
        write: impl FnOnce(&mut Self) -> Checked<()>,
    ) -> Checked<()> {
        self.emitter.write_to(function);
        (self.caller, self.loops) = (caller, 0);
        write(self)?;
        self.constant(&Value::Empty);
        Ok(())
    }

    /// Writes a new function that runs on a cue.
    fn listener(
        &mut self,
        name: &str,
        cue: Cue,
        write: impl FnOnce(&mut Self) -> Checked<()>,
    ) -> Checked<()> {
        self.spend(64 + name.len())?;
        let function = self.declare(name);
        self.tables.listeners.push(Listener { cue, function });
        self.define(function, Caller::Operation, write)
    }

    fn rule(&mut self, place: usize, rule: &Rule<'a>) -> Checked<()> {
        let (function, node) = (FunctionId::new(place), rule.node);
        self.point_at(node);
        let cue = match rule.on {
            On::Function(_) => {
                return self.define(function, Caller::Function(place), |it| {
                    it.guarded(node, Self::actions_of)
                });
            }
            On::Trigger(trigger) => Cue::Rule(TriggerId::new(trigger)),
            On::Signal(name) => Cue::Signal(SignalId(self.tables.signals.intern(name.to_owned()))),
        };
        self.tables.listeners.push(Listener { cue, function });
        self.define(function, Caller::Rule, |it| {
            let (blocks, filter) = it.filters(place, rule)?;
            // A rule whose `when` fails has not used up its turn.
            it.guarded(node, |it, node| {
                filter.into_iter().for_each(|filter| it.statement(Native::Ran, filter, 0));
                it.actions_of(node)
            })?;
            it.close(blocks);
            Ok(())
        })
    }

    /// Opens a block for each filter. Returns how many, and the filter state that a run must note.
    fn filters(&mut self, place: usize, rule: &Rule<'a>) -> Checked<(usize, Option<u32>)> {
        let given = |key| match rule.node.get(key) {
            Some(filter) => Ok::<_, Diagnostic>(is_on(filter)?.then_some(filter)),
            None => Ok(None),
        };
        let permissions = given("permission")?.map(Node::items).unwrap_or_default();
        for permission in &permissions {
            self.constant(&Value::new(permission.str()?));
            self.test(Native::Permitted, 0, 1);
        }
        let (once, cooldown) = (rule.node.switch("once")?, given("cooldown")?);
        if !once && cooldown.is_none() {
            return Ok((permissions.len(), None));
        }
        // A name keeps a saved filter with its rule when other rules are added above it.
        let key = rule.name.filter(|_| matches!(rule.on, On::Trigger(_))).map(str::to_owned);
        let key = key.filter(|key| !self.tables.filters.places.contains_key(key));
        let filter = self.tables.filters.intern(key.unwrap_or_else(|| label(place)));
        let cooldown = cooldown.filter(|_| !once).map(|it| self.seconds(it)).transpose()?;
        self.test(Native::Ready, filter, cooldown.iter().len());
        Ok((permissions.len() + 1, Some(filter)))
    }

    fn counter(&mut self, name: &str, node: Node<'a>) -> Checked<()> {
        for (trigger, item) in node.get("on").map_or(Ok(Vec::new()), Node::names)? {
            let trigger = TriggerId::new(self.schema.triggers.find(trigger, || item.location())?);
            self.point_at(node);
            self.listener(name, Cue::Counter(trigger), |it| it.guarded(node, Self::actions_of))?;
        }
        Ok(())
    }

    fn finish(mut self, rows: &[Row<'a>]) -> Emitter {
        let (schema, tables) = (self.schema, self.tables);
        let uses = operation_uses(schema, rows);
        let declarations = Declarations {
            enums: schema.types.enums.clone(),
            owners: tables.owners.items,
            signals: tables.signals.items,
            listeners: tables.listeners,
            writes: tables.writes.items,
            calls: tables.calls.items,
            commands: tables.commands.items,
            filters: tables.filters.items,
            operations: schema.operations.names().map(str::to_owned).zip(uses).collect(),
            ..self.names.declarations(schema)
        };
        self.emitter.unit.language = Language::Rules;
        self.emitter.unit.declarations = Bytes(declarations.to_wire());
        self.emitter
    }

    fn point_at(&mut self, node: Node<'_>) {
        self.emitter.at = self.emitter.position(Some(node.source), node.span.range());
    }

    fn native(&mut self, native: Native, operand: u32, args: usize) {
        self.emitter.op(Op::Native(native as u8, operand, args as u32));
    }

    /// A native whose result is not wanted.
    fn statement(&mut self, native: Native, operand: u32, args: usize) {
        self.native(native, operand, args);
        self.emitter.op(Op::DropValue);
    }

    /// A native whose result decides whether a block runs.
    fn test(&mut self, native: Native, operand: u32, args: usize) {
        self.native(native, operand, args);
        self.emitter.ops([Op::Truth, Op::If]);
    }

    fn close(&mut self, blocks: usize) {
        self.emitter.ops(std::iter::repeat_n(Op::End, blocks));
    }

    fn constant(&mut self, value: &Value) {
        if let Value::List(list) = value {
            list.items.iter().for_each(|item| self.constant(item));
            return self.native(Native::List, 0, list.items.len());
        }
        let text = value.text();
        let id = self.tables.constants.get(&*text).copied().unwrap_or_else(|| {
            let constant = match (value, text.parse()) {
                (Value::Empty, _) => Constant::Null,
                (Value::Bool(holds), _) => Constant::Bool(*holds),
                (Value::Number(_), Ok(whole)) => Constant::Int(whole),
                // Text keeps the decimals exact, and is parsed once as the rules are loaded.
                _ => Constant::Text(self.emitter.intern(&text)),
            };
            let id = ConstantId::new(self.emitter.unit.constants.len());
            self.emitter.unit.constants.push(constant);
            self.tables.constants.insert(text.to_string(), id);
            id
        });
        self.emitter.op(Op::Constant(id));
        if let Value::Position(_) = value {
            self.native(Native::Position, 0, 1);
        }
    }
}

/// What the log calls a rule.
fn label(place: usize) -> String {
    format!("rules/{place}")
}
