//! Calls: how many arguments they have, and the types of the functions that yield to users' names.

use rollvm::internal::{counted, listed, quoted};

use super::{Checker, DICE, OWN_PARAM, Role, SHARED_PARAM, Type};
use crate::formula::ast::{Kind, NodeId};
use crate::formula::lex::Yielding;

impl Checker<'_, '_> {
    pub(super) fn function(&mut self, node: NodeId, function: Yielding, args: &[NodeId]) -> Type {
        let params = function.params();
        if args.len() != params.len() && (function, args.len()) != (Yielding::Count, 1) {
            self.refuse_arguments(node, params, args.len());
            return Type::Invalid;
        }
        let is_question = function == Yielding::Count
            && matches!(*args, [dice, face] if self.ask_count(node, dice, face));
        if !is_question {
            args[..function.pools()].iter().for_each(|&pool| self.expect_pool(pool));
        }
        match (function, args) {
            (Yielding::Crit | Yielding::Maxed, &[x]) => {
                let facts = self.out.nodes[x];
                if facts.has(OWN_PARAM | SHARED_PARAM) && !facts.has(DICE) {
                    let message = "there are no dice here to change";
                    let help = "a parameter is rolled at the call, so put this around the argument";
                    self.warn("crit-without-dice", self.span(node), message, help.to_owned());
                }
                facts.ty
            }
            (Yielding::Pool, &[dice]) => self.out.nodes[dice].ty,
            (Yielding::Count | Yielding::Sets, &[_]) => self.unless_hanging(args, Type::Number),
            (Yielding::Count | Yielding::Without, &[dice, other]) => {
                self.match_text(dice, other);
                self.match_text(other, dice);
                if self.mixes_text(dice, other) {
                    let help = "text faces match only text";
                    self.mismatch(self.span(node), "this compares text with a number", help);
                }
                if function == Yielding::Count {
                    self.expect_value(other);
                }
                let is_symbols = function.gives_pool() && self.out.nodes[dice].ty.is_text();
                self.unless_hanging(args, if is_symbols { Type::Symbols } else { Type::Number })
            }
            (Yielding::Draw, &[count, deck]) => self.draw(count, deck),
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
            _ => self.strict(args, Type::Number),
        }
    }

    fn draw(&mut self, count: NodeId, deck: NodeId) -> Type {
        let die = self.single_pool(deck).filter(|_| self.instance(deck).is_none());
        let mut is_one =
            |at| *self.are_one_die.entry(at).or_insert_with(|| self.program.ast.is_one_die(at));
        if !die.is_some_and(|(at, die)| die.modifiers.is_empty() && is_one(at)) {
            let (span, message) = (self.span(deck), "a deck is one die, with no modifiers");
            let help = "its weights are copies, as in `draw(5, d{1..13: 4})`";
            self.fail(|text| text.error("bad-deck", span, message).with_help(help));
        }
        self.out.nodes[deck].role = Role::Dealt;
        let ty = match self.out.nodes[deck].ty {
            Type::Text if self.out.nodes[count].constant != Some(1.0) => Type::Symbols,
            ty => ty,
        };
        self.strict(&[count], ty)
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
