//! Code for a script's files, functions and statements.
//!
//! Every function takes its instance as value 0. Every statement is a `Try` block, which costs
//! nothing until an error abandons it.

mod expression;
mod names;

use rollvm::internal::wire::Wire;
use rollvm::internal::{
    Bytes, Constant, ConstantId, Function, FunctionId, Language, Op, ValueLocal, Variables,
    Verified, quoted,
};
use rollvm::script::internal::{self, Declarations, NameId, Native, is_marker};

use self::names::{FileScope, FunctionScope};
use super::ast::{self, Expr, Kind, Over, Statement};
use super::load::{ParsedFile, too_large};
use crate::diagnostic::Report;
use crate::emit::{Emitter, Map};
use crate::formula::Environment;
use crate::source::Span;

const THIS: ValueLocal = ValueLocal(0);

pub(super) fn generate(
    files: &[ParsedFile],
    environment: &Environment,
    report: &mut Report,
) -> Option<Verified> {
    let mut emitter = Emitter::default();
    (emitter.unit.language, emitter.unit.limits) = (Language::Script, environment.settings.limits);
    let members = files
        .iter()
        .flat_map(|file| file.tree.members.iter().map(|&name| (file.lines.get(name), ())));
    let mut generator = Generator {
        environment,
        report,
        joiner: emitter.declare(function_of(2)),
        emitter,
        declarations: Declarations::default(),
        names: Map::default(),
        constants: Map::default(),
        members: members.collect(),
        file: &files[0],
        outer: FileScope::default(),
        scope: FunctionScope::default(),
    };
    generator.write_joiner();
    files.iter().for_each(|file| generator.file(file));
    let Generator { mut emitter, declarations, .. } = generator;
    if report.has_errors() {
        return None;
    }
    if declarations.is_too_large() {
        report.push(too_large(files[0].lines.source.name.as_deref().unwrap_or_default()));
        return None;
    }
    emitter.unit.declarations = Bytes(declarations.to_wire());
    emitter.finish().map_err(|error| report.push(error)).ok()
}

fn function_of(params: usize) -> Function {
    let params = params as u32;
    Function { values: Some(Variables { params, count: params }), ..Function::default() }
}

struct Generator<'a> {
    environment: &'a Environment,
    report: &'a mut Report,
    emitter: Emitter,
    declarations: Declarations,
    names: Map<String, NameId>,
    /// Each constant, by its bytes.
    constants: Map<Vec<u8>, ConstantId>,
    /// Every member that any file assigns to.
    members: Map<&'a str, ()>,
    /// The function that joins text and an object.
    joiner: FunctionId,
    file: &'a ParsedFile,
    outer: FileScope<'a>,
    scope: FunctionScope<'a>,
}

impl<'a> Generator<'a> {
    /// A native cannot carry on after calling `ToString`, so `+` hands that case to this function.
    fn write_joiner(&mut self) {
        self.emitter.function().name = Some(self.emitter.intern("+"));
        for side in [0, 1] {
            self.emitter.op(Op::GetValue(ValueLocal(side)));
            self.native(Native::Show, 0, 1);
        }
        self.native(Native::Concat, 0, 2);
    }

    fn file(&mut self, file: &'a ParsedFile) {
        self.file = file;
        self.outer = FileScope::default();
        let mut named = Vec::new();
        for (index, function) in file.tree.functions.iter().enumerate() {
            let name = function.name.map(|name| self.text(name));
            let label =
                name.or((index == 0).then_some(&*file.path)).map(|name| self.emitter.intern(name));
            let id = self
                .emitter
                .declare(Function { name: label, ..function_of(1 + function.params.len()) });
            self.outer.ids.push(id);
            let Some(name) = name else { continue };
            named.push((self.name(name), id));
            if self.outer.functions.insert(name, id).is_some() {
                let said = format!("{} is defined again, which replaces the first", quoted(name));
                self.report.warn(|| file.lines.warning("duplicate-name", function.span, said));
            }
        }
        self.outer.variables = self.origins(&file.tree.functions[0]);
        for (index, function) in file.tree.functions.iter().enumerate() {
            self.function(index, function);
        }
        self.declarations.files.push(internal::File {
            path: file.path.clone(),
            body: self.outer.ids[0],
            slots: std::mem::take(&mut self.outer.slot_names),
            functions: named,
        });
    }

    fn function(&mut self, index: usize, function: &'a ast::Function) {
        self.emitter.write_to(self.outer.ids[index]);
        self.enter(function, index == 0);
        self.block(&function.body);
        self.at(function.span);
        self.result(None);
    }

    /// What a function returns. A file's body gives its instance.
    fn result(&mut self, value: Option<&'a Expr>) {
        match value {
            Some(value) => self.expression(value),
            None => self.constant(Constant::Null),
        }
        if self.scope.is_file {
            self.emitter.ops([Op::DropValue, Op::GetValue(THIS)]);
            self.native(Native::EndPass, 0, 1);
        }
    }

    fn block(&mut self, statements: &'a [Statement]) {
        let certain = self.scope.certain_count();
        for statement in statements {
            self.emitter.op(Op::Try);
            match statement {
                Statement::If { arms, otherwise } => self.branches(arms, otherwise.as_deref()),
                Statement::For { name, over, body } => self.for_loop(*name, over, body),
                _ => self.simple(statement),
            }
            self.emitter.op(Op::End);
        }
        self.scope.forget_since(certain);
    }

    #[inline(never)] // Its frame would otherwise be paid for at every level of blocks.
    fn simple(&mut self, statement: &'a Statement) {
        match *statement {
            Statement::Var(ref names) => {
                names.iter().for_each(|(name, value)| self.declare(*name, value.as_ref()))
            }
            Statement::Assign { ref target, op, ref value } => self.assign(target, op, value),
            Statement::Break(span) => self.leave_turn(Op::Break, span),
            Statement::Continue(span) => self.leave_turn(Op::Continue, span),
            Statement::Return(span, ref value) => {
                self.at(span);
                self.result(value.as_ref());
                self.emitter.op(Op::Return);
            }
            Statement::Do(ref call) => {
                self.expression(call);
                self.emitter.op(Op::DropValue);
            }
            Statement::Print(span, ref parts) => {
                let marker = self.text(span).chars().nth(1).filter(|&c| is_marker(c));
                self.output(Native::Print, marker.map_or(0, u32::from), parts, span);
            }
            Statement::Command(span, name, ref parts) => {
                let name = self.name(name);
                self.output(Native::Command, name.0, parts, span);
            }
            Statement::If { .. } | Statement::For { .. } => unreachable!("these have blocks"),
        }
    }

    fn output(&mut self, native: Native, operand: u32, parts: &'a [Expr], span: Span) {
        parts.iter().for_each(|part| self.shown(part));
        self.at(span);
        self.native(native, operand, parts.len());
        self.emitter.op(Op::DropValue);
    }

    fn branches(&mut self, arms: &'a [(Expr, Vec<Statement>)], otherwise: Option<&'a [Statement]>) {
        let mut open = 0;
        for (index, (condition, body)) in arms.iter().enumerate() {
            let is_last = index + 1 == arms.len() && otherwise.is_none();
            // With nothing else to run, each term of `&` can jump straight to the end.
            let terms = match &condition.kind {
                Kind::All(terms) if is_last => terms,
                _ => std::slice::from_ref(condition),
            };
            for term in terms {
                self.test(term);
                self.emitter.op(Op::If);
            }
            open += terms.len();
            self.block(body);
            self.emitter.ops((!is_last).then_some(Op::Else));
        }
        self.block(otherwise.unwrap_or_default());
        self.emitter.ops(std::iter::repeat_n(Op::End, open));
    }

    fn for_loop(&mut self, name: Span, over: &'a Over, body: &'a [Statement]) {
        let variable = self.start_loop(over);
        self.emitter.ops([Op::SetValue(variable), Op::GetValue(variable)]);
        self.native(Native::IsSet, 0, 1);
        self.emitter.ops([Op::Truth, Op::If]);
        self.open_loop(name, variable);
        self.block(body);
        self.scope.close_loop();
        self.at(name);
        self.emitter.ops([Op::Continue, Op::End, Op::Break, Op::End]);
    }

    /// Opens a loop, as far as working out its variable's next value. Returns that variable.
    #[inline(never)] // As for `simple`.
    fn start_loop(&mut self, over: &'a Over) -> ValueLocal {
        let variable = self.local();
        match over {
            Over::Range(first, last) => {
                let bounds = [first, last].map(|bound| Op::GetValue(self.saved(bound)));
                self.at(first.span.to(last.span));
                self.native(Native::Unset, 0, 0);
                self.emitter.ops([Op::SetValue(variable), Op::Loop, Op::GetValue(variable)]);
                self.emitter.ops(bounds);
                self.native(Native::Step, 0, 3);
            }
            Over::Array(items) => {
                let (array, index) = (self.saved(items), self.local());
                self.at(items.span);
                self.constant(Constant::Int(-1));
                self.emitter.ops([Op::SetValue(index), Op::Loop, Op::GetValue(index)]);
                self.constant(Constant::Int(1));
                self.operator(Native::Add);
                self.emitter.ops([Op::SetValue(index), Op::GetValue(array), Op::GetValue(index)]);
                self.native(Native::Each, 0, 2);
            }
        }
        variable
    }

    fn leave_turn(&mut self, op: Op, span: Span) {
        self.at(span);
        if self.scope.is_in_loop() {
            return self.emitter.op(op);
        }
        let said = format!(
            "{} is not inside a `for` loop, so it acts as `return`",
            quoted(self.text(span))
        );
        self.report.warn(|| self.file.lines.warning("outside-loop", span, said));
        self.result(None);
        self.emitter.op(Op::Return);
    }

    /// Works a value out into a new local.
    fn saved(&mut self, value: &'a Expr) -> ValueLocal {
        self.expression(value);
        self.save()
    }

    fn save(&mut self) -> ValueLocal {
        let local = self.local();
        self.emitter.op(Op::SetValue(local));
        local
    }

    fn local(&mut self) -> ValueLocal {
        let values = self.emitter.function().values.get_or_insert_default();
        values.count += 1;
        ValueLocal(values.count - 1)
    }

    fn text(&self, span: Span) -> &'a str {
        self.file.lines.get(span)
    }

    /// Says where the next instructions come from.
    fn at(&mut self, span: Span) {
        let lines = &self.file.lines;
        self.emitter.at = self.emitter.position(Some(&lines.source), lines.range(span));
    }

    fn native(&mut self, native: Native, operand: u32, args: usize) {
        self.emitter.op(Op::Native(native as u8, operand, args as u32));
    }

    /// An infix operator, on the two values on the stack.
    fn operator(&mut self, native: Native) {
        self.native(native, if native == Native::Add { self.joiner.0 } else { 0 }, 2);
    }

    fn constant(&mut self, constant: Constant) {
        let constants = &mut self.emitter.unit.constants;
        let id = *self.constants.entry(constant.to_wire()).or_insert_with(|| {
            constants.push(constant);
            ConstantId::new(constants.len() - 1)
        });
        self.emitter.op(Op::Constant(id));
    }

    fn name(&mut self, name: &str) -> NameId {
        if let Some(&id) = self.names.get(name) {
            return id;
        }
        let id = NameId::new(self.declarations.names.len());
        self.declarations.names.push(name.to_owned());
        self.names.insert(name.to_owned(), id);
        id
    }
}
