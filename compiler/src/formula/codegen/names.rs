//! Code for names: calls, inputs, side effects and remembered instances.

use rollvm::internal::{Binary, Global, Local, Op, Unary};

use super::{Callee, Generator, MacroScope};
use crate::formula::ast::{Form, NodeId};
use crate::formula::check::{Instance, Manner};
use crate::formula::lex::{Write, Yielding};
use crate::formula::resolve::{DefId, Meaning, Target};

/// An input, or a name that is written.
#[derive(Clone, Copy)]
pub(in crate::formula) struct Variable {
    pub def: DefId,
    pub value: Global,
    /// Becomes 1 at the first write.
    pub written: Option<Global>,
}

/// Where an instance is kept.
#[derive(Clone)]
pub(super) struct Memory {
    /// Becomes 1 once it is rolled.
    rolled: Place,
    /// The answer to each question, and then its value if that is used.
    answers: Vec<Place>,
}

#[derive(Clone, Copy)]
enum Place {
    Local(Local),
    Global(Global),
}

impl Place {
    fn get(self) -> Op {
        match self {
            Self::Local(local) => Op::Get(local),
            Self::Global(global) => Op::GetGlobal(global),
        }
    }

    fn set(self) -> Op {
        match self {
            Self::Local(local) => Op::Set(local),
            Self::Global(global) => Op::SetGlobal(global),
        }
    }
}

impl Generator<'_, '_> {
    /// An unknown is an input even if nothing reads it, so that its range can be given.
    pub(super) fn declare_unknown(&mut self) {
        let program = self.program;
        if let Some(&id) =
            program.reached.iter().find(|id| program.defs[id.0].meaning == Meaning::Unknown)
        {
            self.variable(id);
        }
    }

    pub(super) fn name(&mut self, node: NodeId, index: usize, scope: &mut MacroScope) {
        match (self.program.targets[index], self.program.ast.names[index].form) {
            (Target::Param(place), _) => self.emitter.op(Op::Get(scope.params[place])),
            (Target::Def(id), Form::Call(_)) => {
                self.implied_arguments(node, scope);
                let manner = self.manner(node, scope);
                self.read(id, scope, manner);
            }
            (Target::Def(id), Form::Write(write)) => {
                // A critical doubles what is added to a name, and not what the name started as.
                let manner = Manner { crits: 0, ..self.manner(node, scope) };
                self.write(id, write, scope, manner);
            }
            // All their work is in how their argument is rolled.
            (Target::Function(Yielding::Crit | Yielding::Maxed), _) => {}
            (Target::Function(Yielding::Clamp), _) => {
                let high = self.emitter.local();
                let [raise, lower] = [Binary::Max, Binary::Min].map(Op::Binary);
                self.emitter.ops([Op::Set(high), raise, Op::Get(high), lower]);
            }
            _ if let Some(&(instance, question)) = self.findings.askers.get(&node) => {
                self.emitter.op(Op::Drop);
                self.recall(instance, Some(question), scope);
            }
            (Target::Function(function), _) => self.pool_function(node, function, scope),
            (Target::Def(_), Form::Local(_) | Form::Global(_)) => self.recall(node, None, scope),
        }
    }

    pub(super) fn implied_arguments(&mut self, node: NodeId, scope: &MacroScope) {
        for &input in self.program.implied.get(&node).into_iter().flatten() {
            self.read(input, scope, Manner::default());
        }
    }

    /// Evaluates a definition whose own arguments are on the stack.
    fn read(&mut self, id: DefId, scope: &MacroScope, manner: Manner) {
        let def = &self.program.defs[id.0];
        if def.meaning != Meaning::Macro {
            let value = self.variable(id).value;
            self.emitter.op(Op::GetGlobal(value));
            // A label on a default names the input, whatever its value.
            let starts = def.results.iter().map(|clause| clause.nodes.start);
            return starts.for_each(|node| _ = self.labels(node, id, Op::Label));
        }
        let variable = def.uses.written.then(|| self.variable(id));
        if let Some(Variable { value, written: Some(written), .. }) = variable {
            self.emitter.ops([Op::GetGlobal(written), Op::If, Op::GetGlobal(value), Op::Else]);
        }
        if self.program.inherited(id) > 0 {
            let params = self.bind_arguments(id, scope);
            self.emitter.ops(params.into_iter().map(Op::Get));
        }
        self.call(Callee { def: id, clause: 0, manner });
        self.emitter.ops(variable.map(|_| Op::End));
    }

    /// Writes a name with the value on the stack, and leaves its new value.
    fn write(&mut self, id: DefId, write: Write, scope: &MacroScope, manner: Manner) {
        if write == Write::Subtract {
            self.emitter.op(Op::Unary(Unary::Negate));
        }
        if write != Write::Set {
            self.read(id, scope, manner);
            self.emitter.op(Op::Binary(Binary::Add));
        }
        let Variable { value, written, .. } = self.variable(id);
        self.emitter.op(Op::SetGlobal(value));
        self.emitter
            .ops(written.into_iter().flat_map(|written| [Op::Int(1), Op::SetGlobal(written)]));
        self.emitter.op(Op::GetGlobal(value));
    }

    fn variable(&mut self, def: DefId) -> Variable {
        let index = *self.variables.entry(def).or_insert_with(|| {
            let value = self.emitter.global();
            let written = self.program.defs[def.0].uses.written.then(|| self.emitter.global());
            self.out.variables.push(Variable { def, value, written });
            self.out.variables.len() - 1
        });
        self.out.variables[index]
    }

    /// Rolls the instance that a node names, unless that is done, and gives the answer to one of its
    /// questions, or else its value.
    pub(super) fn recall(&mut self, node: NodeId, question: Option<usize>, scope: &mut MacroScope) {
        let named = self.program.named(node);
        let Some(instance) = named.and_then(|(id, form)| Instance::new(id, form, scope.def)) else {
            return;
        };
        let (questions, manner) = (&self.findings.questions[&instance], self.manner(node, scope));
        let count =
            questions.askers.len() + usize::from(questions.mentions > questions.askers.len());
        let emitter = &mut *self.emitter;
        let mut place = || match instance.owner {
            Some(_) => Place::Local(emitter.local()),
            None => Place::Global(emitter.global()),
        };
        let memories = if instance.owner.is_some() {
            &mut scope.instances
        } else {
            &mut self.global_instances
        };
        let fresh = || Memory { rolled: place(), answers: (0..count).map(|_| place()).collect() };
        let Memory { rolled, answers } =
            memories.entry((instance, manner)).or_insert_with(fresh).clone();

        self.emitter.ops([rolled.get(), Op::If, Op::Else]);
        if questions.askers.is_empty() {
            self.read(instance.of, scope, manner);
            self.emitter.op(answers[0].set());
        } else {
            let again = self.answer(node, instance, count, scope);
            self.emitter.ops(answers.iter().rev().map(|answer| answer.set()));
            let add = |answer: &Place| [answer.get(), Op::Binary(Binary::Add), answer.set()];
            self.again(&again, &answers.iter().rev().flat_map(add).collect::<Vec<_>>(), manner);
        }
        let wanted = answers[question.unwrap_or(count - 1)];
        self.emitter.ops([Op::Int(1), rolled.set(), Op::End, wanted.get()]);
    }
}
