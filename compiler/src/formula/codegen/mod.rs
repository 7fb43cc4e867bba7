//! From checked postfix to bytecode. Each macro becomes one function; the VM decides what to inline.
//!
//! Only what cannot be a function is written out in place: a macro with several results, and one
//! whose dice a group needs.

mod dice;
mod held;
mod loops;
mod names;
mod tables;

use std::ops::Range;

use rollvm::internal::{
    Binary, Function, FunctionId, Kind as ValueKind, Local, Op, Output, PoolFunction, Position,
    TextId, Variables,
};
use smallvec::SmallVec;

use self::dice::Again;
use self::loops::Loop;
use self::names::Memory;
pub(super) use self::names::Variable;
use super::ast::{Kind, NodeId};
use super::check::{Findings, Instance, Manner, Role, Type};
use super::resolve::{DefId, Resolved};
use crate::diagnostic::Report;
use crate::dialect::Choices;
use crate::emit::{Emitter, Map};
use crate::source::Span;

/// Writing a macro out in place recurses on the Rust stack, so it stops at this depth.
const MOST_EXPANSIONS: usize = 48;

type Locals = SmallVec<[Local; 4]>;

/// What a formula became, or several.
#[derive(Default)]
pub(super) struct Generated {
    /// The function of each formula.
    pub mains: SmallVec<[FunctionId; 1]>,
    pub results: SmallVec<[Output; 1]>,
    /// Where the clause of each result lies.
    pub clauses: SmallVec<[Position; 1]>,
    /// For each formula, the index just past its results.
    pub results_ends: SmallVec<[u32; 1]>,
    /// The inputs and written names, in order of first use.
    pub variables: Vec<Variable>,
    /// The macros that are used, each with a function that is it or has it written out.
    pub macros: Vec<(FunctionId, DefId)>,
}

/// One evaluation of a macro's body.
struct MacroScope {
    def: DefId,
    /// The parameters of its family, then its own.
    params: Locals,
    manner: Manner,
    instances: Map<(Instance, Manner), Memory>,
}

impl MacroScope {
    fn new(def: DefId, params: Locals, manner: Manner) -> Self {
        Self { def, params, manner, instances: Map::default() }
    }

    /// The same macro and parameters, with instances of its own.
    fn afresh(&self) -> Self {
        Self::new(self.def, self.params.clone(), self.manner)
    }
}

/// What a function is for: one clause of a definition, rolled in one manner.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Callee {
    def: DefId,
    clause: usize,
    manner: Manner,
}

struct Generator<'a, 'g> {
    program: &'g Resolved<'a>,
    findings: &'g Findings,
    dialect: &'static Choices,
    emitter: &'g mut Emitter,
    report: &'g mut Report,
    out: Generated,
    functions: Map<Callee, FunctionId>,
    unwritten: Vec<(Callee, FunctionId)>,
    /// Indices into `out.variables`.
    variables: Map<DefId, usize>,
    global_instances: Map<(Instance, Manner), Memory>,
    /// How to throw again each pool that waits for its group.
    thrown: Vec<Again>,
    /// Where each held pool that waits for its group is kept.
    held: Vec<Local>,
    /// Each open loop, by the node that starts its body.
    loops: Map<NodeId, Loop>,
    /// Where each value that a node saves or binds is kept.
    bound: Map<NodeId, Local>,
    expansions: usize,
    /// How many tables are open, counting those around a macro that is written out.
    open_tables: usize,
    /// Whether a result is on the stack, to be yielded if another follows.
    has_result: bool,
}

pub(super) fn generate(
    program: &Resolved<'_>,
    findings: &Findings,
    dialect: &'static Choices,
    emitter: &mut Emitter,
    report: &mut Report,
) -> Generated {
    let mains = (0..program.formulas).map(|_| emitter.declare(Function::default())).collect();
    let mut generator = Generator {
        program,
        findings,
        dialect,
        emitter,
        report,
        out: Generated { mains, ..Generated::default() },
        functions: Map::default(),
        unwritten: Vec::new(),
        variables: Map::default(),
        global_instances: Map::default(),
        thrown: Vec::new(),
        held: Vec::new(),
        loops: Map::default(),
        bound: Map::default(),
        expansions: 0,
        open_tables: 0,
        has_result: false,
    };
    generator.declare_unknown();
    for formula in 0..program.formulas {
        let nodes = program.defs[formula].results.iter().map(|clause| clause.nodes.len());
        generator.emitter.write_to(generator.out.mains[formula]);
        generator.emitter.reserve(nodes.sum());
        generator.has_result = false;
        generator.results(&mut MacroScope::new(DefId(formula), SmallVec::new(), Manner::default()));
        generator.out.results_ends.push(generator.out.results.len() as u32);
    }
    while let Some((Callee { def, clause, manner }, function)) = generator.unwritten.pop() {
        generator.emitter.write_to(function);
        let params = (0..generator.emitter.function().numbers.params).map(Local).collect();
        let nodes = program.defs[def.0].results[clause].nodes.clone();
        generator.nodes(nodes, &mut MacroScope::new(def, params, manner));
    }
    generator.out
}

impl Generator<'_, '_> {
    /// Emits each result of the scope's definition.
    fn results(&mut self, scope: &mut MacroScope) {
        let def = &self.program.defs[scope.def.0];
        for (index, clause) in def.results.iter().enumerate() {
            let root = clause.root();
            let mut shown = None;
            for _ in 0..clause.repeat {
                if self.is_stuck() {
                    return;
                }
                if std::mem::take(&mut self.has_result) {
                    self.emitter.op(Op::Yield);
                }
                let is_apart = clause.repeat > 1 || !self.dialect.clauses_share_instances;
                let mut own = is_apart.then(|| scope.afresh());
                let scope = own.as_mut().unwrap_or(scope);
                if self.findings.nodes[root].has_several_results() {
                    self.nodes(clause.nodes.start..root, scope);
                    self.expand(root, scope, Self::results);
                    continue;
                }
                // Only a whole function can be tried again.
                if clause.repeat > 1 || self.program.ast.nodes[root].kind == Kind::Given {
                    self.emitter.ops(scope.params.iter().map(|&param| Op::Get(param)));
                    self.call(Callee { def: scope.def, clause: index, manner: scope.manner });
                } else {
                    self.nodes(clause.nodes.clone(), scope);
                }
                let (span, texts) = (def.text.trimmed(clause.span), &mut self.emitter.unit.texts);
                let shown = *shown.get_or_insert_with(|| texts.push(def.text.typed(span)));
                self.out
                    .clauses
                    .push(self.emitter.position(def.text.file.as_ref(), def.text.file_range(span)));
                self.out.results.push(Output { clause: shown, kind: self.kind_of(root) });
                self.has_result = true;
            }
        }
    }

    fn kind_of(&self, node: NodeId) -> ValueKind {
        match self.findings.nodes[node].ty {
            Type::Bool => ValueKind::Bool,
            Type::Text => ValueKind::Text,
            _ => ValueKind::Number,
        }
    }

    fn is_stuck(&self) -> bool {
        self.emitter.is_full() || self.report.has_errors()
    }

    fn refuse(
        &mut self,
        code: &'static str,
        node: NodeId,
        scope: &MacroScope,
        message: &str,
        help: &str,
    ) {
        let (text, span) = (self.program.defs[scope.def.0].text, self.program.ast.nodes[node].span);
        self.report.push(text.error(code, span, message).with_help(help));
    }

    /// Writes out in place the macro that a node names. Its arguments are on the stack.
    fn expand(
        &mut self,
        node: NodeId,
        caller: &MacroScope,
        write: impl FnOnce(&mut Self, &mut MacroScope),
    ) {
        let Some((id, _)) = self.program.named(node) else { return };
        if self.expansions >= MOST_EXPANSIONS {
            let message = format!(
                "this macro has to be written out inside more than {MOST_EXPANSIONS} others"
            );
            let help = "a macro with several results, or whose dice a group uses, cannot recurse";
            return self.refuse("too-nested", node, caller, &message, help);
        }
        self.implied_arguments(node, caller);
        let params = self.bind_arguments(id, caller);
        self.out.macros.push((self.emitter.writing(), id));
        self.expansions += 1;
        write(self, &mut MacroScope::new(id, params, self.findings.manner(node, caller.manner)));
        self.expansions -= 1;
    }

    /// Moves a macro's arguments off the stack, and gives all of its parameters.
    fn bind_arguments(&mut self, id: DefId, caller: &MacroScope) -> Locals {
        let def = &self.program.defs[id.0];
        let own: Locals = def.params.iter().map(|_| self.emitter.local()).collect();
        self.emitter.ops(own.iter().rev().map(|&param| Op::Set(param)));
        let inherited = self.program.inherited(id);
        let mut params = match self.program.defs[caller.def.0].family == def.family {
            true if caller.params.len() >= inherited => {
                SmallVec::from_slice(&caller.params[..inherited])
            }
            // The checks have shown that a helper used from outside reads none of these.
            _ if inherited > 0 => SmallVec::from_elem(self.emitter.local(), inherited),
            _ => SmallVec::new(),
        };
        params.extend(own);
        params
    }

    /// Calls one clause of a definition, whose parameters are all on the stack.
    fn call(&mut self, callee: Callee) {
        let function = self.functions.get(&callee).copied().unwrap_or_else(|| {
            let (id, def) = (callee.def, &self.program.defs[callee.def.0]);
            let params = (self.program.inherited(id) + def.params.len()) as u32;
            // A function with no name is a result's own clause, and a trace places its dice there.
            let is_result =
                self.program.is_formula(id) || self.findings.defs[id.0].has_several_results();
            let name = (!is_result).then(|| self.emitter.intern(&def.name));
            let numbers = Variables { params, count: params };
            let function = self.emitter.declare(Function { name, numbers, ..Function::default() });
            self.functions.insert(callee, function);
            self.unwritten.push((callee, function));
            self.out.macros.extend(name.map(|_| (function, id)));
            function
        });
        self.emitter.op(Op::Call(function));
    }

    /// Emits a run of whole expressions.
    fn nodes(&mut self, nodes: Range<NodeId>, scope: &mut MacroScope) {
        let ast = &self.program.ast;
        let mut accumulators = Locals::new();
        // A question's numbers are evaluated where its pool is rolled, not where it is asked.
        let mut skipped = self.question_numbers(nodes.clone()).into_iter().peekable();
        let mut node = nodes.start;
        while node < nodes.end && !self.is_stuck() {
            while let Some(numbers) = skipped.next_if(|numbers| numbers.start <= node) {
                node = node.max(numbers.end);
            }
            if let Kind::Rows(table) = ast.nodes[node].kind {
                self.table(&ast.tables[table as usize], scope);
                node = ast.tables[table as usize].end;
            }
            self.point_at(scope, ast.nodes[node].span);
            if let Some(last) = self.known_count(node, scope) {
                node = last + 1;
                continue;
            }
            match self.findings.nodes[node].role {
                role @ (Role::Plain | Role::Held) => {
                    self.node(node, scope, &mut accumulators);
                    self.finish_value(node, scope);
                    if role == Role::Held {
                        let pool = self.emitter.local();
                        self.held.push(pool);
                        self.emitter.ops([Op::Set(pool), Op::Int(0)]);
                    }
                }
                Role::Dealt => self.deal(node, scope),
                Role::Thrown => {
                    self.throw(node, scope);
                    self.emitter.op(Op::Int(0));
                }
                Role::Asked => self.emitter.op(Op::Int(0)),
            }
            node += 1;
        }
    }

    fn node(&mut self, node: NodeId, scope: &mut MacroScope, accumulators: &mut Locals) {
        let (emitter, is_held) = (&mut *self.emitter, self.findings.nodes[node].is_held);
        match self.program.ast.nodes[node].kind {
            Kind::Binary(_) if is_held => self.apply(PoolFunction::Join),
            Kind::Pool(dice) if is_held => self.hold(node, dice as usize, false, scope),
            Kind::Each => self.open_loop(node, scope),
            Kind::Save => {
                let value = emitter.local();
                self.bound.insert(node, value);
                emitter.ops([Op::Set(value), Op::Get(value)]);
            }
            Kind::Bound(by) => emitter.op(Op::Get(self.bound[&(by as usize)])),
            Kind::EndEach(gather) => self.close_loop(node, gather),
            Kind::Join { .. } => {
                let parts = self.program.ast.operands_of(node);
                self.emitter.op(Op::Join(self.kind_of(parts[0]), self.kind_of(parts[1])));
            }
            Kind::Given => emitter.op(Op::Given),
            Kind::Number(number) => emitter.op(Op::number(number)),
            Kind::Text(span) => {
                let text = emitter.intern(&self.program.defs[scope.def.0].text.unquoted(span));
                emitter.op(Op::Text(text));
            }
            Kind::Name(name) => self.name(node, name as usize, scope),
            Kind::Unary(op) => emitter.op(Op::Unary(op)),
            Kind::Binary(op) => emitter.op(Op::Binary(op)),
            Kind::Compare(op) => emitter.op(Op::Compare(op)),
            Kind::Pool(dice) => self.roll(node, dice as usize, scope),
            Kind::Group(dice) => self.group(node, dice as usize, scope),
            Kind::Then | Kind::Shortcut(Binary::And) => emitter.op(Op::If),
            Kind::Else => emitter.op(Op::Else),
            // The only false number is 0, so `&&` need not keep its left side.
            Kind::EndShortcut(Binary::And) => emitter.ops([Op::Else, Op::Int(0), Op::End]),
            Kind::Shortcut(_) => {
                let left = emitter.local();
                emitter.ops([Op::Set(left), Op::Get(left), Op::If, Op::Get(left), Op::Else]);
            }
            Kind::EndIf | Kind::EndShortcut(_) => emitter.op(Op::End),
            Kind::Fold(op) => {
                let total = emitter.local();
                accumulators.push(total);
                let start = Op::Int(matches!(op, Binary::Multiply | Binary::And).into());
                emitter.ops([start, Op::Set(total), Op::Repeat, Op::Get(total)]);
            }
            Kind::EndFold(op) => {
                let total = accumulators.pop().expect("a fold's markers come in pairs");
                emitter.ops([Op::Binary(op), Op::Set(total), Op::End, Op::Get(total)]);
            }
            Kind::Discard => emitter.op(Op::Drop),
            Kind::Plus | Kind::EndSequence | Kind::Range | Kind::Rows(_) | Kind::Table(_) => {}
            Kind::Invalid(_) | Kind::Unknown => {
                unreachable!("code is generated only without errors")
            }
        }
    }

    /// Emits an instruction for each of a node's labels, and returns them.
    fn labels(&mut self, node: NodeId, def: DefId, op: fn(TextId) -> Op) -> Vec<Op> {
        let mut ops = Vec::new();
        if self.program.ast.labels.is_empty() || self.findings.nodes[node].ty.is_text() {
            return ops;
        }
        let mut seen = Map::default();
        for span in self.program.ast.labels_of(node) {
            let label = self.emitter.intern(self.program.defs[def.0].text.inside(span).trim());
            // The same label twice over is still one term.
            if seen.insert(label, ()).is_none() {
                self.emitter.op(op(label));
                ops.push(op(label));
            }
        }
        ops
    }

    fn point_at(&mut self, scope: &MacroScope, span: Span) {
        let text = self.program.defs[scope.def.0].text;
        self.emitter.at = self.emitter.position(text.file.as_ref(), text.file_range(span));
    }
}
