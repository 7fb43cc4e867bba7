//! What a rules file declares: its whole vocabulary, checked before anything that uses it is read.
//!
//! Actions and conditions stay as nodes, because a variant's are compiled afresh for each row.

use rollvm::Limits;
use rollvm::internal::quoted;
use rollvm::rules::internal::{Pick, Scalar, Shape, Type, Value};

use super::checked::Checked;
use super::document::Node;
use super::names::{Table, check_free, check_name};
use super::reserved::{ACTIONS, fixed};
use super::types::{Field, Types, spelling};
use crate::diagnostic::Report;

/// The condition that always holds, and the scope with no target.
pub(super) const ALWAYS: &str = "Always";
pub(super) const RUN: &str = "Run";
/// What `on` and `also` may name beside a trigger.
const FUNCTION: &str = "function";
const SIGNAL: &str = "signal";
pub(super) const CREATED: &str = "created";
/// Every row looks at each parameter of its variants.
const MOST_PARAMS: usize = 256;

pub(super) struct Schema<'a> {
    pub root: Node<'a>,
    pub types: Types<'a>,
    pub variables: Vec<Variable>,
    pub counters: Table<'a, Counter<'a>>,
    /// The `data.*` and `subject.*` fields of each.
    pub triggers: Table<'a, Vec<Field>>,
    pub commands: Table<'a, Params<'a>>,
    pub shared: Params<'a>,
    pub conditions: Table<'a, Variant<'a>>,
    pub operations: Table<'a, Variant<'a>>,
    pub scopes: Table<'a, Option<Scope<'a>>>,
    pub rules: Vec<Rule<'a>>,
    /// The place of each among the rules.
    pub functions: Table<'a, usize>,
}

pub(super) struct Variable {
    pub field: Field,
    pub is_players: bool,
}

pub(super) struct Counter<'a> {
    pub shape: Shape,
    pub node: Node<'a>,
}

pub(super) type Params<'a> = Table<'a, Param>;

pub(super) struct Param {
    pub kind: Type,
    pub is_optional: bool,
    pub default: Option<Value>,
}

/// A condition or an operation.
pub(super) struct Variant<'a> {
    /// Absent for the one that is built in.
    pub node: Option<Node<'a>>,
    pub params: Params<'a>,
    pub is_host: bool,
    pub each_target: bool,
    /// Actions for a trigger, or without one for a new instance.
    pub also: Vec<(Option<usize>, Node<'a>)>,
}

#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub from: Option<&'a str>,
    pub pick: Pick,
}

pub(super) struct Rule<'a> {
    pub node: Node<'a>,
    pub on: On<'a>,
    pub name: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum On<'a> {
    Trigger(usize),
    Signal(&'a str),
    Function(&'a str),
}

fn no_params<'a>() -> Params<'a> {
    Table::new("parameter", "stray-parameter")
}

fn named(node: Node<'_>) -> Checked<()> {
    check_name(node.key, || node.key_location())
}

fn unless_reserved(node: Node<'_>, is_reserved: bool, what: &str) -> Checked<()> {
    if !is_reserved {
        return named(node);
    }
    let message = format!("{} is built in, so {what} cannot have that name", quoted(node.key));
    node.refuse_key("duplicate-name", message, "give it another name")
}

impl<'a> Schema<'a> {
    pub fn read(root: Node<'a>, limits: &Limits, report: &mut Report) -> Self {
        #[rustfmt::skip]
        const KEYS: [&str; 13] = [
            "sheets", "enums", "types", "vars", "counters", "triggers", "commands", "shared",
            "conditions", "operations", "scopes", "rules", "chance_scale",
        ];
        report.keep(root.allow(&KEYS, "a rules file"));
        let mut schema = Self {
            root,
            types: Types::read(root, limits, report),
            variables: Vec::new(),
            counters: Table::new("counter", "unknown-counter"),
            triggers: Table::new("trigger", "unknown-trigger"),
            commands: Table::new("command", "unknown-action"),
            shared: no_params(),
            conditions: Table::new("condition", "unknown-condition"),
            operations: Table::new("operation", "unknown-operation"),
            scopes: Table::new("scope", "unknown-scope"),
            rules: Vec::new(),
            functions: Table::new("function", "unknown-function"),
        };
        let (node, is_host, each_target, also) = Default::default();
        let always = Variant { node, params: no_params(), is_host, each_target, also };
        schema.conditions.insert(ALWAYS, always);
        schema.scopes.insert(RUN, None);

        report.entries(root, "vars", |node, report| schema.add_variable(node, report));
        report.entries(root, "counters", |node, report| schema.add_counter(node, report));
        report.entries(root, "triggers", |node, report| schema.add_trigger(node, report));
        report.entries(root, "commands", |node, _| {
            let is_action = ACTIONS.iter().any(|(name, ..)| *name == node.key);
            unless_reserved(node, is_action, "a command")?;
            let declared =
                node.get("params").filter(|it| it.is_table() && it.get("type").is_none());
            schema.commands.insert(node.key, schema.params(Some(declared.unwrap_or(node)))?);
            Ok(())
        });
        report.each(root.get("shared"), |node, _| schema.add_shared(node));
        report.entries(root, "conditions", |node, _| {
            let variant = schema.variant(node, &["params", "when", "do", "also"])?;
            schema.conditions.insert(node.key, variant);
            Ok(())
        });
        report.entries(root, "operations", |node, _| {
            let variant =
                schema.variant(node, &["params", "do", "host", "args", "each_target", "also"])?;
            schema.operations.insert(node.key, variant);
            Ok(())
        });
        report.entries(root, "scopes", |node, _| schema.add_scope(node));
        report.each(root.items_of("rules"), |node, report| schema.add_rule(node, report));
        schema
    }

    fn add_variable(&mut self, node: Node<'a>, report: &mut Report) -> Checked<()> {
        let flat = self.types.flatten("", node, &["type", "init", "scope"], report)?;
        let choose =
            |it: Node<'a>| it.choice(it.str()?, "scope", &[("global", false), ("player", true)]);
        let is_players = node.get("scope").map_or(Ok(false), choose)?;
        self.variables.extend(flat.into_iter().map(|field| Variable { field, is_players }));
        Ok(())
    }

    fn add_counter(&mut self, node: Node<'a>, report: &mut Report) -> Checked<()> {
        named(node)?;
        let (spelling, init) = match node {
            _ if node.is_table() => {
                node.allow(&["init", "on", "when", "do", "type"], "a counter")?;
                for (key, needed) in [("on", "do"), ("do", "on")] {
                    node.get(key).map(|_| node.require(needed, &quoted(node.key))).transpose()?;
                }
                (node.get("type"), node.get("init"))
            }
            _ if node.as_str().is_some() => (Some(node), None),
            _ => (None, Some(node)),
        };
        let kind = match spelling {
            Some(spelling) => self.types.plain(spelling.str()?, spelling)?,
            None => Type::of(Scalar::Float),
        };
        let shape = self.types.shape(node.key, kind, init, report)?;
        self.counters.insert(node.key, Counter { shape, node });
        Ok(())
    }

    fn add_trigger(&mut self, node: Node<'a>, report: &mut Report) -> Checked<()> {
        unless_reserved(node, [FUNCTION, SIGNAL, CREATED].contains(&node.key), "a trigger")?;
        // It is declared even if it is faulty, so that its rules are not blamed too.
        self.triggers.insert(node.key, Vec::new());
        node.allow(&["data", "subject"], "a trigger")?;
        let mut flat = Vec::new();
        for part in ["data", "subject"].into_iter().filter_map(|key| node.get(key)) {
            // A part is a table of fields, or the name of a datatype that has them.
            let (prefix, fields) = match part.as_str() {
                Some(_) => (String::new(), vec![part]),
                None => (format!("{}.", part.key), part.entries()?),
            };
            for field in fields {
                flat.extend(self.types.flatten(&prefix, field, &["type", "init"], report)?);
            }
        }
        if let Some(bare) = flat.iter().find(|it| it.shape.is_some() && !it.name.contains('.')) {
            let part = node.get(&bare.name).unwrap_or(node);
            return Err(part.needs("a table of fields, or a datatype"));
        }
        self.triggers.insert(node.key, flat);
        Ok(())
    }

    fn params(&self, table: Option<Node<'a>>) -> Checked<Params<'a>> {
        let mut params = no_params();
        for node in table.map_or(Ok(Vec::new()), Node::entries)? {
            let spelling = spelling(node, &["type", "default", "init"])?;
            let (name, kind) =
                (node.key.trim_end_matches('?'), spelling.str()?.trim_end_matches('?'));
            check_name(name, || node.key_location())?;
            if params.entries.len() == MOST_PARAMS {
                let message =
                    format!("{} is past the limit of {MOST_PARAMS} parameters", quoted(name));
                return Err(node.key_error("program-too-large", message));
            }
            let is_marked = name != node.key || kind != spelling.str()?;
            let kind = self.types.plain(kind, spelling)?;
            let default = node.get("default").or(node.get("init")).map(|given| {
                match kind.fit(given.literal()?, &self.types.enums).map_err(|it| given.blame(it))? {
                    (_, Some(misfit)) => {
                        Err(self.types.explain(&misfit, name).at(given.location()))
                    }
                    (value, None) => Ok(value),
                }
            });
            let default = default.transpose()?;
            params
                .insert(name, Param { kind, is_optional: is_marked || default.is_some(), default });
        }
        Ok(params)
    }

    /// Reads a table of types, or a list of names that each hold a list of texts.
    fn add_shared(&mut self, node: Node<'a>) -> Checked<()> {
        if node.is_table() {
            self.shared = self.params(Some(node))?;
        } else {
            for (name, item) in node.names()? {
                check_name(name, || item.location())?;
                let kind = Type { scalar: Scalar::Text, is_list: true };
                self.shared.insert(name, Param { kind, is_optional: true, default: None });
            }
        }
        let Some(name) = self.shared.names().find(|it| fixed(it).is_some()) else { return Ok(()) };
        let message = format!("every sheet already has a column {}", quoted(name));
        node.refuse("duplicate-name", message, "give it another name")
    }

    fn variant(&self, node: Node<'a>, keys: &[&str]) -> Checked<Variant<'a>> {
        named(node)?;
        let whose = quoted(node.key);
        node.allow(keys, &whose)?;
        let is_host = node.switch("host")?;
        if let Some(stray) = node.get(if is_host { "do" } else { "args" }) {
            let message =
                format!("{whose} cannot have both {} and `host = {is_host}`", quoted(stray.key));
            let help = "an operation either has `do`, or goes to the host with any `args`";
            return stray.refuse_key("unknown-key", message, help);
        }
        let mut also = Vec::new();
        for actions in node.entries_of("also")? {
            let trigger = (actions.key != CREATED)
                .then(|| self.triggers.find(actions.key, || actions.key_location()));
            also.push((trigger.transpose()?, actions));
        }
        let (params, each_target) = (self.params(node.get("params"))?, node.switch("each_target")?);
        Ok(Variant { node: Some(node), params, is_host, each_target, also })
    }

    fn add_scope(&mut self, node: Node<'a>) -> Checked<()> {
        const PICKS: [(&str, Pick); 6] = [
            ("self", Pick::Own),
            ("all", Pick::All),
            ("others", Pick::Others),
            ("next", Pick::Next),
            ("first", Pick::First),
            ("random", Pick::Random),
        ];
        named(node)?;
        node.allow(&["from", "pick"], "a scope")?;
        let from = node.get("from").map(Node::str).transpose()?;
        let pick = node.get("pick").map(|it| it.choice(it.str()?, "pick", &PICKS)).transpose()?;
        let scope = match (from, pick) {
            (None, None) => None,
            (Some("self"), _) => Some(Scope { from: None, pick: Pick::Own }),
            _ => Some(Scope { from, pick: pick.unwrap_or(Pick::All) }),
        };
        self.scopes.insert(node.key, scope);
        Ok(())
    }

    fn add_rule(&mut self, node: Node<'a>, report: &mut Report) -> Checked<()> {
        let keys = ["on", "name", "params", "when", "do", "once", "cooldown", "permission"];
        node.allow(&keys, "a rule")?;
        let (on, name) =
            (node.require("on", "this rule")?, node.get("name").map(Node::str).transpose()?);
        let on = match on.str()? {
            SIGNAL => On::Signal(node.require("name", "this signal's rule")?.str()?),
            FUNCTION => On::Function(self.add_function(node, report)?),
            trigger => On::Trigger(self.triggers.find(trigger, || on.location())?),
        };
        if let Some(params) = node.get("params").filter(|_| !matches!(on, On::Function(_))) {
            let message = "only a function has `params`".to_owned();
            return params.refuse_key("unknown-key", message, "an event's values are `data.NAME`");
        }
        self.rules.push(Rule { node, on, name });
        Ok(())
    }

    fn add_function(&mut self, node: Node<'a>, report: &mut Report) -> Checked<&'a str> {
        let called = node.require("name", "this function")?;
        let name = called.str()?;
        check_free(name, || called.location())?;
        for (param, item) in node.get("params").map_or(Ok(Vec::new()), Node::names)? {
            check_name(param, || item.location())?;
        }
        if let Some(first) =
            self.functions.get(name).and_then(|&at| self.rules[at].node.get("name"))
        {
            return Err(called
                .error("duplicate-function", format!("two functions are named {}", quoted(name)))
                .related(first.location(), "the first is here")
                .with_help("rename one of them"));
        }
        for filter in ["once", "cooldown", "permission"].into_iter().filter_map(|key| node.get(key))
        {
            if is_on(filter)? {
                let message =
                    format!("the function {} ignores its {}", quoted(name), quoted(filter.key));
                let warning = filter.key_error("filter-on-function", message).into_warning();
                report.push(warning.with_help("move the filter to the rule that calls it"));
            }
        }
        self.functions.insert(name, self.rules.len());
        Ok(name)
    }
}

/// Whether a filter does anything: it is not `false`, 0 or empty.
pub(super) fn is_on(filter: Node<'_>) -> Checked<bool> {
    Ok(filter.is_table() || !matches!(&*filter.literal()?.text(), "false" | "0" | ""))
}
