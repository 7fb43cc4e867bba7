//! The five ways to call a function, and what can be learnt from who calls whom.

use std::collections::{BTreeMap, BTreeSet};

use rollvm::internal::{FunctionId, Op, ValueLocal, Variables, quoted};
use rollvm::rules::internal::{Arithmetic, CallSite, Comparison, MOST_REPEATS, Native, Value};

use super::Generator;
use crate::diagnostic::{Diagnostic, Report};
use crate::rules::checked::Checked;
use crate::rules::document::Node;
use crate::rules::names::{check_name, suggestion};
use crate::rules::schema::Schema;

/// The local that `repeat` sets.
pub(super) const INDEX: &str = "index";

/// What a list of actions belongs to, which decides what it may do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Caller {
    Rule,
    /// A place among the rules.
    Function(usize),
    Condition,
    /// An operation, an `also` or a counter.
    Operation,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect {
    Waits,
    CallsHost,
}

impl Caller {
    /// The error if it may not have an effect, given the name of the action or function that has it.
    fn refusal(self, effect: Effect, culprit: Node<'_>) -> Option<Diagnostic> {
        let (code, rule, help) = match (self, effect) {
            (Self::Condition | Self::Operation, Effect::Waits) => (
                "cannot-wait",
                "a row cannot wait",
                "send a signal, and wait in the rule that receives it",
            ),
            (Self::Condition, Effect::CallsHost) => (
                "host-in-condition",
                "a condition cannot call the host",
                "have the host supply the fact with the event",
            ),
            _ => return None,
        };
        Some(culprit.error(code, format!("{rule}, as {} does", culprit.quote())).with_help(help))
    }
}

/// What is learnt across all bodies, however often each is compiled.
pub(super) struct CallGraph<'a> {
    /// For each rule that is a function: who calls it, and one place where.
    callers: Vec<BTreeMap<Caller, Node<'a>>>,
    /// For each, the names of its parameters.
    params: Vec<Option<BTreeSet<&'a str>>>,
    effects: BTreeSet<(usize, Effect)>,
    /// The offsets of the values that have been warned about.
    warned: BTreeSet<u32>,
}

impl<'a> CallGraph<'a> {
    pub fn new(schema: &Schema<'a>) -> Self {
        let params = |node: Node<'a>| {
            Some(node.get("params")?.names().ok()?.iter().map(|&(name, _)| name).collect())
        };
        Self {
            callers: vec![BTreeMap::new(); schema.rules.len()],
            params: schema.rules.iter().map(|rule| params(rule.node)).collect(),
            effects: BTreeSet::new(),
            warned: BTreeSet::new(),
        }
    }

    pub fn is_first_warning(&mut self, node: Node<'_>) -> bool {
        self.warned.insert(node.span.start)
    }

    pub fn note(&mut self, caller: Caller, effect: Effect, node: Node<'_>) -> Checked<()> {
        if let Caller::Function(place) = caller {
            self.effects.insert((place, effect));
        }
        caller.refusal(effect, node).map_or(Ok(()), Err)
    }

    pub fn check(mut self, schema: &Schema<'a>, report: &mut Report) {
        let mut unread: Vec<_> = self.effects.iter().copied().collect();
        while let Some((callee, effect)) = unread.pop() {
            for (&caller, node) in &self.callers[callee] {
                if let Caller::Function(place) = caller {
                    unread.extend(self.effects.insert((place, effect)).then_some((place, effect)));
                } else if let Some(error) = caller.refusal(effect, *node) {
                    report.push(error);
                }
            }
        }
        // An action with an error may be the very one that calls a function.
        for &(name, place) in &schema.functions.entries {
            if let Some(node) = schema.rules[place].node.get("name")
                && self.callers[place].is_empty()
                && !report.has_errors()
            {
                report.warn(|| {
                    let message = format!("the function {} is never called", quoted(name));
                    let warning = node.error("unused-function", message).into_warning();
                    warning.with_help("call it from an action, or remove it")
                });
            }
        }
    }
}

pub(super) struct Argument<'a> {
    pub name: &'a str,
    node: Node<'a>,
    /// Its part of the node, if that is one text with all of them in it.
    template: Option<&'a str>,
}

/// Reads `{amount="2+3"}`, or the same as `"amount=2+3, …"`.
pub(super) fn arguments<'a>(args: Node<'a>) -> Checked<Vec<Argument<'a>>> {
    let Some(text) = args.as_str() else {
        let argument = |node: Node<'a>| Argument { node, name: node.key, template: None };
        return Ok(args.entries()?.into_iter().map(argument).collect());
    };
    let pairs = text.split(',').filter(|pair| !pair.trim().is_empty()).map(|pair| {
        let (name, template) =
            pair.split_once('=').ok_or_else(|| args.needs("`name=value` pairs"))?;
        Ok(Argument { name: name.trim(), node: args, template: Some(template.trim()) })
    });
    pairs.collect()
}

impl<'a> Generator<'a, '_> {
    /// The functions that a slot names. Those that depend on a row to come are left out.
    fn functions(&mut self, slot: Node<'a>) -> Checked<Vec<(String, Node<'a>)>> {
        let mut names = Vec::new();
        for item in slot.items() {
            let word = self.word(item)?.unwrap_or_default();
            let words = word.split([',', ';', ' ']).filter(|name| !name.is_empty());
            names.extend(words.map(|name| (name.to_owned(), item)));
        }
        Ok(names)
    }

    fn resolve(&mut self, name: &str, node: Node<'a>) -> Checked<usize> {
        let functions = &self.schema.functions;
        let place = functions[functions.find(name, || node.location())?];
        self.graph.callers[place].entry(self.caller).or_insert(node);
        Ok(place)
    }

    /// The one function in a slot, if it has one.
    fn function(&mut self, slot: Node<'a>) -> Checked<Option<usize>> {
        match &self.functions(slot)?[..] {
            [] => Ok(None),
            [(name, node)] => self.resolve(name, *node).map(Some),
            _ => {
                let message =
                    format!("{} takes one function, not {}", quoted(slot.key), slot.quote());
                slot.refuse("several-functions", message, "call them in turn with `sequence`")
            }
        }
    }

    /// As [`function`](Self::function), for a slot that only a parameter may leave empty.
    fn required_function(&mut self, slot: Node<'a>) -> Checked<Option<usize>> {
        let is_spelt_by_row = slot.as_str().is_some_and(|text| text.contains('{'));
        match self.function(slot)? {
            None if !is_spelt_by_row => Err(slot.needs("the name of a function")),
            found => Ok(found),
        }
    }

    /// Calls a function whose arguments are on the stack.
    fn invoke(&mut self, function: usize, locals: &[&str], sets_player: bool) {
        let count = locals.len() + usize::from(sets_player);
        let locals = locals.iter().map(|name| self.names.id(name, self.schema)).collect();
        let site = CallSite { function: FunctionId::new(function), locals, sets_player };
        let site = self.tables.calls.intern(site);
        self.statement(Native::Call, site, count);
        self.statement(Native::Leave, 0, 0);
    }

    pub(super) fn call(&mut self, slot: Node<'a>, args: Option<Node<'a>>) -> Checked<()> {
        let Some(function) = self.required_function(slot)? else { return Ok(()) };
        self.spend(args.and_then(Node::as_str).map_or(0, str::len))?;
        let args = args.map_or(Ok(Vec::new()), arguments)?;
        for &Argument { name, node, template } in &args {
            check_name(name, || node.key_location())?;
            let operand = match template {
                Some(template) => self.template(template, true, node)?,
                None => self.operand(node)?,
            };
            self.spend(name.len())?;
            self.push(&operand)?;
            let is_stray =
                self.graph.params[function].as_ref().is_some_and(|it| !it.contains(name));
            if is_stray && self.graph.is_first_warning(node) {
                let known = self.graph.params[function].iter().flatten().copied();
                self.report.warn(|| {
                    let message = format!("{} has no parameter {}", slot.quote(), quoted(name));
                    node.key_error("stray-argument", message)
                        .with_help(suggestion(name, known))
                        .into_warning()
                });
            }
        }
        self.invoke(function, &args.iter().map(|it| it.name).collect::<Vec<_>>(), false);
        Ok(())
    }

    pub(super) fn sequence(&mut self, slot: Node<'a>) -> Checked<()> {
        for (name, node) in self.functions(slot)? {
            let function = self.resolve(&name, node)?;
            self.invoke(function, &[], false);
        }
        Ok(())
    }

    pub(super) fn branch(&mut self, action: Node<'a>) -> Checked<()> {
        self.open_branch(action)?;
        for (side, closer) in [("then", Op::Else), ("else", Op::End)] {
            if let Some(function) = action.get(side).map_or(Ok(None), |slot| self.function(slot))? {
                self.invoke(function, &[], false);
            }
            self.emitter.op(closer);
        }
        Ok(())
    }

    pub(super) fn repeat(&mut self, count: Node<'a>, slot: Node<'a>) -> Checked<()> {
        let Some(function) = self.required_function(slot)? else { return Ok(()) };
        let literal = self.number(count)?.map(|count| count.whole().unwrap_or(0));
        if literal.is_some_and(|count| !(1..=MOST_REPEATS).contains(&count)) {
            let message =
                format!("`repeat` counts from 1 to {MOST_REPEATS}, not {}", count.quote());
            return count.refuse("bad-count", message, "for more, repeat a function that repeats");
        }
        self.native(Native::Indices, 0, 1);
        self.for_each(|it| {
            it.invoke(function, &[INDEX], false);
            Ok(())
        })
    }

    pub(super) fn for_each_player(&mut self, who: Option<Node<'a>>, slot: Node<'a>) -> Checked<()> {
        let Some(function) = self.required_function(slot)? else { return Ok(()) };
        let who = self.template(who.map_or(Ok("all"), Node::str)?, false, slot)?;
        self.push(&who)?;
        self.native(Native::Players, 0, 1);
        self.for_each(|it| {
            it.invoke(function, &[], true);
            Ok(())
        })
    }

    /// Takes a list off the stack, and runs `body` with each item on it in turn.
    ///
    /// The loop keeps its place in values, since numbers do not last across a `wait`.
    pub(super) fn for_each(&mut self, body: impl FnOnce(&mut Self) -> Checked<()>) -> Checked<()> {
        let (list, index) = (ValueLocal(2 * self.loops), ValueLocal(2 * self.loops + 1));
        let values = self.emitter.function().values.get_or_insert(Variables::default());
        values.count = values.count.max(index.0 + 1);

        self.emitter.op(Op::SetValue(list));
        self.constant(&Value::new("0"));
        self.emitter.ops([Op::SetValue(index), Op::Loop, Op::GetValue(index), Op::GetValue(list)]);
        self.native(Native::Count, 0, 1);
        self.test(Native::Compare, Comparison::AtLeast as u32, 2);
        self.emitter.ops([Op::Break, Op::End, Op::GetValue(list), Op::GetValue(index)]);
        self.native(Native::Item, 0, 2);

        self.loops += 1;
        body(self)?;
        self.loops -= 1;

        self.emitter.op(Op::GetValue(index));
        self.constant(&Value::new("1"));
        self.native(Native::Arithmetic, Arithmetic::Add as u32, 2);
        self.emitter.ops([Op::SetValue(index), Op::End]);
        Ok(())
    }
}
