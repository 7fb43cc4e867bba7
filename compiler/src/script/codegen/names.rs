//! What a name means, and the code that reads, declares and assigns it.
//!
//! The language resolves a name each time it is evaluated. Here each name gets the few places that
//! it could be in, and a place that is still unset at run time passes on to the next.

use rollvm::internal::{Constant, FunctionId, Op, ValueLocal, quoted};
use rollvm::script::internal::{NameId, Native, SlotId, is_reserved};

use super::{Generator, THIS};
use crate::emit::Map;
use crate::script::ast::{Expr, Function, Kind, Origin, Suffix};
use crate::script::lex::literal;
use crate::source::Span;

/// The names of the file being written.
#[derive(Default)]
pub(super) struct FileScope<'a> {
    /// The code of each function of its tree.
    pub ids: Vec<FunctionId>,
    pub functions: Map<&'a str, FunctionId>,
    /// What its top level declares or assigns.
    pub variables: Map<&'a str, Origin>,
    pub slot_names: Vec<Option<NameId>>,
    slots: Map<NameId, SlotId>,
}

/// The names of the function being written.
#[derive(Default)]
pub(super) struct FunctionScope<'a> {
    /// Whether it is a file's top level, whose only locals are loop variables.
    pub is_file: bool,
    loops: Vec<(&'a str, ValueLocal)>,
    locals: Map<&'a str, Local>,
    /// The locals that are set on every path to here, in the order that they were.
    certain: Vec<&'a str>,
    /// Where each parameter and each `var` so far is.
    declared: Map<&'a str, Span>,
}

#[derive(Clone, Copy)]
struct Local {
    /// It is made on first use, since bytecode may not have more variables than code.
    register: Option<ValueLocal>,
    origin: Origin,
    is_certain: bool,
}

impl<'a> FunctionScope<'a> {
    pub fn is_in_loop(&self) -> bool {
        !self.loops.is_empty()
    }

    pub fn close_loop(&mut self) {
        self.loops.pop();
    }

    pub fn certain_count(&self) -> usize {
        self.certain.len()
    }

    /// Ends a block, which may not have run.
    pub fn forget_since(&mut self, count: usize) {
        for name in self.certain.drain(count..) {
            self.locals.entry(name).and_modify(|local| local.is_certain = false);
        }
    }

    fn make_certain(&mut self, name: &'a str) {
        if let Some(local) = self.locals.get_mut(name).filter(|local| !local.is_certain) {
            local.is_certain = true;
            self.certain.push(name);
        }
    }
}

/// The first place to look for a name.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Local(ValueLocal),
    /// A local whose `var` may not have run.
    MaybeLocal(ValueLocal),
    Function(FunctionId),
    Variable(SlotId),
    Literal(Constant),
    /// Host state, a built-in or a bare word.
    Outside,
}

impl Meaning {
    pub fn may_be_unset(self) -> bool {
        matches!(self, Self::MaybeLocal(_) | Self::Variable(_) | Self::Outside)
    }
}

impl<'a> Generator<'a> {
    pub(super) fn origins(&self, function: &Function) -> Map<&'a str, Origin> {
        let mut origins = Map::default();
        for &(name, origin) in &function.variables {
            let known = origins.entry(self.text(name)).or_insert(origin);
            *known = origin.max(*known);
        }
        origins
    }

    /// Starts on a function.
    pub(super) fn enter(&mut self, function: &Function, is_file: bool) {
        self.scope = FunctionScope { is_file, ..FunctionScope::default() };
        if is_file {
            return;
        }
        for (name, origin) in self.origins(function) {
            // Assigning to a name creates a local only if the file has no such variable.
            if origin != Origin::Assigned || !self.outer.variables.contains_key(name) {
                self.scope.locals.insert(name, Local { register: None, origin, is_certain: false });
            }
        }
        for (index, &param) in function.params.iter().enumerate() {
            let register = Some(ValueLocal::new(1 + index));
            let local = Local { register, origin: Origin::Var, is_certain: true };
            self.scope.locals.insert(self.text(param), local);
            self.scope.declared.insert(self.text(param), param);
        }
    }

    pub(super) fn open_loop(&mut self, span: Span, variable: ValueLocal) {
        let (name, lines) = (self.text(span), &self.file.lines);
        let first = self.scope.declared.get(name);
        if first.is_some() || self.scope.loops.iter().any(|&(open, _)| open == name) {
            self.report.warn(|| {
                let said = format!("{} is already declared, and the loop hides it", quoted(name));
                let error = lines.warning("duplicate-name", span, said);
                let error =
                    error.with_help("a loop declares its own variable, so give it a new name");
                first.into_iter().fold(error, |error, &first| {
                    error.related(lines.locate(first), "declared here")
                })
            });
        }
        self.scope.loops.push((name, variable));
    }

    pub(super) fn meaning(&mut self, name: &str) -> Meaning {
        if let Some(&(_, variable)) = self.scope.loops.iter().rfind(|&&(open, _)| open == name) {
            return Meaning::Local(variable);
        }
        if let Some(&Local { register, is_certain, .. }) = self.scope.locals.get(name) {
            let register = register.unwrap_or_else(|| self.local());
            if let Some(local) = self.scope.locals.get_mut(name) {
                local.register = Some(register);
            }
            let meaning = if is_certain { Meaning::Local } else { Meaning::MaybeLocal };
            return meaning(register);
        }
        if let Some(&function) = self.outer.functions.get(name) {
            return Meaning::Function(function);
        }
        match literal(name) {
            _ if self.outer.variables.contains_key(name) => Meaning::Variable(self.slot(name)),
            _ if name.eq_ignore_ascii_case("this") => Meaning::Local(THIS),
            Some(value) => Meaning::Literal(value),
            // Another file may give this one's instance a variable of that name.
            _ if self.members.contains_key(name) => Meaning::Variable(self.slot(name)),
            _ => Meaning::Outside,
        }
    }

    fn slot(&mut self, name: &str) -> SlotId {
        let name = self.name(name);
        let FileScope { slots, slot_names, .. } = &mut self.outer;
        *slots.entry(name).or_insert_with(|| {
            slot_names.push(Some(name));
            SlotId::new(slot_names.len() - 1)
        })
    }

    /// Pushes what the script itself has for a name, which may be unset.
    pub(super) fn peek(&mut self, name: &str, meaning: Meaning) {
        match meaning {
            Meaning::Local(local) => self.emitter.op(Op::GetValue(local)),
            Meaning::MaybeLocal(local) => {
                self.emitter.ops([Op::GetValue(local), Op::GetValue(THIS)]);
                self.named(Native::Local, name, 2);
            }
            Meaning::Function(function) => self.of_this(Native::Bind, function.0),
            Meaning::Variable(slot) => self.of_this(Native::Peek, slot.0),
            Meaning::Literal(constant) => self.constant(constant),
            Meaning::Outside => self.native(Native::Unset, 0, 0),
        }
    }

    /// Pushes a name's value.
    pub(super) fn read(&mut self, name: &str) {
        match self.meaning(name) {
            Meaning::Variable(slot) => self.of_this(Native::Variable, slot.0),
            Meaning::Outside => self.named(Native::State, name, 0),
            meaning => {
                self.peek(name, meaning);
                if meaning.may_be_unset() {
                    self.named(Native::State, name, 1);
                }
            }
        }
    }

    pub(super) fn named(&mut self, native: Native, name: &str, args: usize) {
        let name = self.name(name);
        self.native(native, name.0, args);
    }

    fn of_this(&mut self, native: Native, operand: u32) {
        self.emitter.op(Op::GetValue(THIS));
        self.native(native, operand, 1);
    }

    /// Writes what `value` pushes to a variable of the instance.
    fn store(&mut self, slot: SlotId, value: impl FnOnce(&mut Self)) {
        self.emitter.op(Op::GetValue(THIS));
        value(self);
        self.native(Native::Store, slot.0, 2);
        self.emitter.op(Op::DropValue);
    }

    pub(super) fn declare(&mut self, span: Span, value: Option<&'a Expr>) {
        let name = self.text(span);
        let push = |this: &mut Self| match value {
            Some(value) => this.expression(value),
            None => this.constant(Constant::Null),
        };
        self.at(span);
        // One in a loop is new at each turn, so it does not stand in the way of a later loop.
        if !self.scope.is_in_loop() {
            self.scope.declared.entry(name).or_insert(span);
        }
        if let Meaning::Local(local) | Meaning::MaybeLocal(local) = self.meaning(name) {
            push(self);
            self.emitter.op(Op::SetValue(local));
            return self.scope.make_certain(name);
        }
        let slot = self.slot(name);
        if self.scope.is_in_loop() {
            return self.store(slot, push);
        }
        let has_run = SlotId::new(self.outer.slot_names.len());
        self.outer.slot_names.push(None);
        self.of_this(Native::IsNew, has_run.0);
        self.emitter.ops([Op::Truth, Op::If]);
        self.store(slot, push);
        self.store(has_run, |this| this.constant(Constant::Bool(true)));
        self.emitter.op(Op::End);
    }

    pub(super) fn assign(&mut self, target: &'a Expr, op: Option<Native>, value: &'a Expr) {
        match &target.kind {
            Kind::Suffixed(base, suffixes) => self.assign_part(base, suffixes, op, value),
            _ => self.assign_name(target.span, op, value),
        }
    }

    /// Pushes what is assigned: the value, or for `+=` and its like, that applied to what `old` pushes.
    fn new_value(
        &mut self,
        target: Span,
        op: Option<Native>,
        value: &'a Expr,
        old: impl FnOnce(&mut Self),
    ) {
        if op.is_some() {
            old(self);
        }
        self.expression(value);
        self.at(target.to(value.span));
        op.into_iter().for_each(|op| self.operator(op));
    }

    fn assign_name(&mut self, span: Span, op: Option<Native>, value: &'a Expr) {
        let name = self.text(span);
        let meaning = self.meaning(name);
        let in_file = self.outer.variables.get(name).copied();
        let origin = match meaning {
            Meaning::Variable(_) => in_file,
            _ => self.scope.locals.get(name).map(|local| local.origin),
        };
        if origin == Some(Origin::Const) {
            return self.refuse_change(span, "a constant");
        }
        self.at(span);
        let push = |this: &mut Self| this.new_value(span, op, value, |this| this.read(name));
        if !is_reserved(name) || !meaning.may_be_unset() {
            return self.write_name(span, meaning, push);
        }
        // It is the game's state, unless a variable hides that by now.
        push(self);
        let value = Op::GetValue(self.save());
        self.at(span);
        self.peek(name, meaning);
        self.native(Native::IsSet, 0, 1);
        self.emitter.ops([Op::Truth, Op::If]);
        self.write_name(span, meaning, |this| this.emitter.op(value));
        self.emitter.op(Op::Else);
        self.native(Native::Unset, 0, 0);
        self.emitter.op(value);
        self.named(Native::SetMember, name, 2);
        self.emitter.ops([Op::DropValue, Op::End]);
    }

    /// Writes what `push` pushes to one of the script's own names.
    fn write_name(&mut self, span: Span, meaning: Meaning, push: impl FnOnce(&mut Self)) {
        let name = self.text(span);
        let in_file = self.outer.variables.get(name).copied();
        match meaning {
            Meaning::MaybeLocal(local) if in_file.is_some() => {
                push(self);
                let (value, slot) = (Op::GetValue(self.save()), self.slot(name));
                self.emitter.op(Op::GetValue(local));
                self.native(Native::IsSet, 0, 1);
                self.emitter.ops([Op::Truth, Op::If, value, Op::SetValue(local), Op::Else]);
                self.store(slot, |this| this.emitter.op(value));
                self.emitter.op(Op::End);
            }
            Meaning::Local(local) | Meaning::MaybeLocal(local) => {
                push(self);
                self.emitter.op(Op::SetValue(local));
                if !is_reserved(name) {
                    self.scope.make_certain(name);
                }
            }
            Meaning::Variable(slot) => self.store(slot, push),
            _ => self.refuse_change(span, "a function"),
        }
    }

    fn refuse_change(&mut self, span: Span, what: &str) {
        let said = format!("{} is {what}, so it cannot be changed", quoted(self.text(span)));
        self.report.error(|| self.file.lines.error("read-only", span, said));
    }

    /// Assigns to a member or an element. What holds it is worked out once.
    fn assign_part(
        &mut self,
        base: &'a Expr,
        suffixes: &'a [Suffix],
        op: Option<Native>,
        value: &'a Expr,
    ) {
        let Some((last, before)) = suffixes.split_last() else { return };
        let (mut holder, target) = (Vec::new(), base.span.to(last.span()));
        let mut path = self.walk(base, before);
        let (read, write, operand) = match last {
            Suffix::Member(member) => {
                let member = self.text(*member);
                if self.is_own_constant(base, before, member) {
                    return self.refuse_change(last.span(), "a constant");
                }
                self.hold(&mut path);
                holder.push(Op::GetValue(self.save()));
                (Native::Member, Native::SetMember, self.name(&path.with(member)).0)
            }
            Suffix::Index(index) => {
                self.settle(&mut path);
                holder.extend([self.save(), self.saved(index)].map(Op::GetValue));
                (Native::Element, Native::SetElement, 0)
            }
            Suffix::Call(..) => unreachable!("a call is never a target"),
        };
        self.emitter.ops(holder.clone());
        self.new_value(target, op, value, |this| {
            this.at(target);
            this.emitter.ops(holder.clone());
            this.native(read, operand, holder.len());
            // A member of host state reads as unset, and the host may not let it be written.
            if read == Native::Member {
                this.native(Native::Writable, operand, 1);
            }
        });
        self.at(target);
        self.native(write, operand, holder.len() + 1);
        self.emitter.op(Op::DropValue);
    }

    fn is_own_constant(&self, base: &Expr, between: &[Suffix], member: &str) -> bool {
        between.is_empty()
            && self.text(base.span).eq_ignore_ascii_case("this")
            && self.outer.variables.get(member) == Some(&Origin::Const)
    }
}
