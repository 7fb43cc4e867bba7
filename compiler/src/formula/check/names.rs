//! The facts about a name where it is used, and the faults of definitions.

use rollvm::internal::{listed, nearest, quoted};

use super::{Checker, Facts, OWN_PARAM, SEVERAL, SHARED_PARAM, Type, VARIES};
use crate::emit::Map;
use crate::formula::ast::{Form, NodeId};
use crate::formula::lex::{FUNCTIONS, Yielding};
use crate::formula::resolve::{DefId, Meaning, Target};

impl Checker<'_, '_> {
    pub(super) fn name(&mut self, node: NodeId, index: usize, is_root: bool) -> Facts {
        let program = self.program;
        let used = &program.ast.names[index];
        let (name, span) = (|| quoted(&used.name), self.span(node));
        let id = match program.targets[index] {
            Target::Def(id) => id,
            Target::Function(_) => unreachable!("a function is no definition"),
            Target::Param(place) => {
                if !matches!(used.form, Form::Call(None) | Form::Local(_)) {
                    self.fail(|text| {
                        let message = format!("{} is a parameter, so it can only be read", name());
                        let help = "it keeps the value that it had at the call";
                        text.error("bad-parameter", span, message).with_help(help)
                    });
                }
                let shared = program.defs[program.defs[self.def.0].family.0].params.len();
                let traits = if place < shared { SHARED_PARAM } else { OWN_PARAM };
                let param = program.param(self.def, node).expect("it is a parameter");
                return Facts { ty: self.param_type(param), traits, ..Facts::default() };
            }
        };
        let (def, mut facts) = (&program.defs[id.0], self.out.defs[id.0]);
        let given = if let Form::Call(Some(args)) = used.form { args as usize } else { 0 };
        if def.meaning == Meaning::Undefined && matches!(used.form, Form::Call(Some(_))) {
            let store = self.store;
            self.fail(|text| {
                let defined = program.defs.iter().filter(|def| !def.params.is_empty());
                let built_in = FUNCTIONS.map(|(name, _)| name).into_iter();
                let built_in = built_in.chain(Yielding::ALL.map(|(_, name, _)| name));
                let known = built_in.chain(store.names_around(&used.name));
                let near = nearest(&used.name, known.chain(defined.map(|def| &*def.name)));
                let help = near.map(|it| {
                    text.suggest(format!("did you mean {}?", quoted(it)), used.span, it, it)
                });
                let rows = "a table has rows, as in `table(1d6, 1..4: \"miss\", 5..: \"hit\")`";
                let help = used.name.eq_ignore_ascii_case("table").then(|| rows.into()).or(help);
                text.error(
                    "unknown-function",
                    used.span,
                    format!("there is no function named {}", name()),
                )
                .with_help("to multiply, write `*`")
                .maybe_help(help)
            });
            facts.ty = Type::Invalid;
        } else if given != def.params.len()
            && !(program.implied.contains_key(&node) && self.takes_numbers(id))
        {
            self.refuse_arguments(node, &def.params, given);
        }
        if facts.has(SEVERAL)
            && !(is_root && matches!(used.form, Form::Call(_)) && !def.uses.written)
        {
            self.fail(|text| {
                let message = format!("{} has several results, so it is not one value", name());
                let help = "roll it as a clause of its own, or add its repeats up with `#+`";
                text.error("several-results", span, message).with_help(help)
            });
            facts.traits &= !SEVERAL;
        }
        if facts.has(SHARED_PARAM) && def.family != program.defs[self.def.0].family {
            self.fail(|text| {
                let parent = quoted(&program.defs[def.family.0].name);
                let message =
                    format!("{} uses a parameter of {parent}, so only {parent} can use it", name());
                let help = "make it a macro with parameters of its own";
                text.error("bad-parameter", span, message).with_help(help)
            });
            facts.traits &= !SHARED_PARAM;
        }
        if def.uses.written {
            if facts.ty.is_text() && matches!(used.form, Form::Write(_)) {
                let message = || format!("{} is text, so it cannot be changed", name());
                self.fail(|text| text.error("type-mismatch", span, message()));
            }
            facts.ty = facts.ty.or(Type::Number);
            facts.traits |= VARIES;
        }
        facts
    }

    /// Reports a macro that cannot finish without using itself.
    pub(super) fn refuse_cycle(&mut self) {
        let program = self.program;
        let hangs = |id: &DefId| !program.is_formula(*id) && self.out.defs[id.0].ty == Type::Never;
        let Some(mut id) = program.reached.iter().copied().find(hangs) else { return };
        let (mut path, mut places) = (Vec::new(), Map::default());
        while places.insert(id, path.len()).is_none() {
            path.push(id);
            let mut used =
                program.nodes_of(id).filter_map(|node| program.named(node)).map(|(id, _)| id);
            id = used.find(hangs).unwrap_or(id);
        }
        let def = &program.defs[id.0];
        let others = path.iter().skip_while(|&&other| other != id).skip(1);
        let others = listed(others.map(|other| &*program.defs[other.0].name));
        self.text = def.text;
        self.fail(|text| {
            let through = if others.is_empty() { others } else { format!(", through {others}") };
            let help = "give it a way out, as in `n <= 0 -> 0 ; …`";
            let message = format!("{} always uses itself{through}", quoted(&def.name));
            text.error("endless-macro", def.span, message).with_help(help)
        });
    }

    pub(super) fn refuse_second_unknown(&mut self) {
        let defs = self.program.reached.iter().map(|id| &self.program.defs[id.0]);
        let mut unknowns = defs.filter(|def| def.meaning == Meaning::Unknown);
        let Some((first, second)) = unknowns.next().zip(unknowns.next()) else { return };
        self.fail(|_| {
            let message = "a roll can have only one unknown";
            let error = second.text.error("several-unknowns", second.span, message);
            let error = error.related(first.text.locate(first.span), "this is the first");
            error.with_help("give the others values")
        });
    }
}
