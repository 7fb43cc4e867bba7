//! Calls: how many arguments they have, and the types of the functions that yield to users' names.

use rollvm::internal::{counted, listed, quoted};

use super::{Checker, Type};
use crate::formula::ast::{Kind, NodeId};
use crate::formula::lex::Yielding;

impl Checker<'_, '_> {
    pub(super) fn function(&mut self, node: NodeId, function: Yielding, args: &[NodeId]) -> Type {
        match (function, args) {
            (Yielding::Crit | Yielding::Maxed, &[x]) => self.out.nodes[x].ty,
            (Yielding::Clamp, &[_, low, high]) => {
                let [low, high] = [low, high].map(|end| self.out.nodes[end].constant);
                if low.zip(high).is_some_and(|(low, high)| low > high) {
                    let message =
                        "the low end is above the high end, so this is always the high one";
                    let help = "write `clamp(x, low, high)`".to_owned();
                    self.warn("empty-clamp", self.span(node), message, help);
                }
                self.strict(args, Type::Number)
            }
            (Yielding::Crit | Yielding::Maxed | Yielding::Clamp, _) => {
                self.refuse_arguments(node, function.params(), args.len());
                Type::Invalid
            }
        }
    }

    pub(super) fn refuse_arguments(&mut self, call: NodeId, params: &[&str], given: usize) {
        let (ast, span) = (&self.program.ast, self.span(call));
        let Kind::Name(index) = ast.nodes[call].kind else { return };
        let (name, is_own) =
            (&ast.names[index as usize].name, self.program.function(call).is_none());
        self.fail(|text| {
            let wanted = counted(params.len(), "argument", "arguments");
            let message = format!("{} takes {wanted}, not {given}", quoted(name));
            let hides = (is_own && Yielding::named(name).is_some()).then_some(
                "your own definition hides the built-in function: to use that, rename yours",
            );
            let listed = || format!("its parameters are {}", listed(params.iter().copied()));
            let help = (!params.is_empty()).then(listed).or(hides.map(str::to_owned));
            text.error("wrong-arguments", span, message).maybe_help(help)
        });
    }
}
