//! What parameters take: numbers, unless they are in braces or meet text.

use rollvm::internal::quoted;

use super::{Asking, Checker, Type};
use crate::formula::ast::{Form, NodeId};
use crate::formula::resolve::{DefId, Param, Resolved};
use crate::formula::store::Layers;

/// For each formula of a survey, whether the macro that it names is only a part for others to use:
/// one that takes dice or text, or gives symbols.
pub(in crate::formula) fn not_rollable(survey: &Resolved<'_>, store: Layers<'_>) -> Vec<bool> {
    if survey.formulas == 0 {
        return Vec::new();
    }
    let mut checker = Checker::new(survey, store, Asking::IfReached);
    if survey.ast.has_text() {
        checker.settle();
    }
    let is_part = |(id, _): (DefId, Form)| {
        !checker.takes_numbers(id) || checker.out.defs[id.0].ty == Type::Symbols
    };
    let named =
        |formula| survey.nodes_of(DefId(formula)).next_back().and_then(|at| survey.named(at));
    (0..survey.formulas).map(|formula| named(formula).is_some_and(is_part)).collect()
}

impl Checker<'_, '_> {
    pub(super) fn param_type(&self, param: Param) -> Type {
        self.text_params.get(&param).copied().unwrap_or(Type::Number)
    }

    /// Whether inputs could stand for all of a definition's parameters.
    pub(super) fn takes_numbers(&self, of: DefId) -> bool {
        let def = &self.program.defs[of.0];
        def.pool_params == 0
            && (0..def.params.len()).all(|index| self.param_type(Param { of, index }).is_number())
    }

    fn make_text(&mut self, param: Param) {
        let ty = if self.program.takes_pool(param) { Type::Symbols } else { Type::Text };
        if self.report.is_none() && self.text_params.insert(param, ty).is_none() {
            self.retyped.push(param.of);
        }
    }

    /// If `node` is a parameter, it is text where `other` is.
    pub(super) fn match_text(&mut self, node: NodeId, other: NodeId) {
        if let Some(param) = self.program.param(self.def, node)
            && self.out.nodes[other].ty.is_text()
        {
            self.make_text(param);
        }
    }

    /// The type of a name that gives this type once its operands are worked out.
    pub(super) fn arguments(&mut self, node: NodeId, args: &[NodeId], ty: Type) -> Type {
        let program = self.program;
        let call = program.named(node).filter(|(id, form)| {
            matches!(form, Form::Call(_)) && program.defs[id.0].params.len() == args.len()
        });
        let Some((of, _)) = call else { return self.strict(args, ty) };
        for (index, &arg) in args.iter().enumerate() {
            let (param, given) = (Param { of, index }, self.out.nodes[arg].ty);
            match program.takes_pool(param) {
                true => self.expect_pool(arg),
                false => self.expect_value(arg),
            }
            if given.is_text() {
                self.make_text(param);
            } else if given.is_number() && self.param_type(param).is_text() {
                let name = quoted(program.defs[of.0].params[index]);
                let message = format!("this is a number, but {name} takes text");
                self.mismatch(self.span(arg), &message, "a parameter is always one or the other");
            }
        }
        self.unless_hanging(args, ty)
    }
}
