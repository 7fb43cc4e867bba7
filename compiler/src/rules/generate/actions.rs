//! The actions of a `do`. Those that call a function are in `calls`.

use rollvm::internal::{did_you_mean, quoted};
use rollvm::rules::internal::{Change, Command, Home, Native, Place, Type, Value, Write};

use super::Generator;
use super::calls::Effect;
use super::values::Operand;
use super::variables::party;
use crate::rules::checked::Checked;
use crate::rules::document::Node;
use crate::rules::names::{check_dotted, check_free, missing_parameter, suggestion, unknown};
use crate::rules::reserved::{ACTIONS, Action};
use crate::rules::schema::Params;

#[rustfmt::skip]
const CHANGES: [(&str, Change); 11] = [
    ("set", Change::Set), ("add", Change::Add), ("sub", Change::Subtract),
    ("mul", Change::Multiply), ("div", Change::Divide), ("mod", Change::Remainder),
    ("min", Change::Min), ("max", Change::Max), ("append", Change::Append),
    ("toggle", Change::Toggle), ("scale", Change::Scale),
];

const PLACES: [(&str, Place); 4] = [
    ("auto", Place::Auto),
    ("global", Place::Global),
    ("player", Place::Player),
    ("local", Place::Local),
];

fn with_common_keys<'k>(keys: impl IntoIterator<Item = &'k str>) -> Vec<&'k str> {
    keys.into_iter().chain(["type", "when"]).collect()
}

impl<'a> Generator<'a, '_> {
    pub(super) fn actions_of(&mut self, table: Node<'a>) -> Checked<()> {
        self.actions(table.items_of("do"));
        Ok(())
    }

    pub(super) fn actions(&mut self, actions: Vec<Node<'a>>) {
        self.each(actions, |it, action| {
            if !action.is_table() {
                return Err(action.needs(r#"actions such as {type="wait", seconds=1}"#));
            }
            it.spend(64)?;
            it.point_at(action);
            it.guarded(action, Self::action)
        });
    }

    fn action(&mut self, node: Node<'a>) -> Checked<()> {
        let kind = node.require("type", "this action")?;
        let Some(name) = self.word(kind)? else { return Ok(()) };
        if let Some(params) = self.schema.commands.get(&name) {
            self.graph.note(self.caller, Effect::CallsHost, kind)?;
            return self.command(&name, params, node);
        }
        let Some(&(_, action, keys)) = ACTIONS.iter().find(|(it, ..)| *it == name) else {
            let known = ACTIONS.iter().map(|&(name, ..)| name).chain(self.schema.commands.names());
            let error = unknown("unknown-action", "action or command", &name, known);
            return Err(error.at(kind.location()));
        };
        let whose = quoted(&name);
        node.allow(&with_common_keys(keys.iter().copied()), &whose)?;
        let key = |key| node.require(key, &whose);
        match action {
            Action::SetVar => return self.set(key("var")?, node, None),
            Action::SetFlag => return self.set(key("name")?, node, Some(Value::Bool(true))),
            Action::Call => return self.call(key("function")?, node.get("args")),
            Action::Sequence => return self.sequence(key("functions")?),
            Action::Branch => return self.branch(node),
            Action::Repeat => return self.repeat(key("count")?, key("function")?),
            Action::ForEachPlayer => {
                return self.for_each_player(node.get("who"), key("function")?);
            }
            Action::Wait => {
                self.graph.note(self.caller, Effect::Waits, kind)?;
                self.seconds(key("seconds")?)?;
                self.statement(Native::Wait, 0, 1);
            }
            Action::Signal => {
                let name = self.template(key("name")?.str()?, false, node)?;
                self.push(&name)?;
                self.statement(Native::Signal, 0, 1);
            }
            Action::Retrigger => {
                match node.get("times") {
                    Some(times) => drop(self.number(times)?),
                    None => self.constant(&Value::new("1")),
                }
                self.statement(Native::Retrigger, 0, 1);
            }
        }
        Ok(())
    }

    /// Writes a variable or a flag. Only a flag has a default value.
    fn set(&mut self, target: Node<'a>, action: Node<'a>, default: Option<Value>) -> Checked<()> {
        let change = action
            .get("op")
            .map_or(Ok(Some(Change::Set)), |it| self.choose(it, "`op`", &CHANGES))?;
        let place = action.get("scope").map_or(Ok(None), |it| self.choose(it, "scope", &PLACES))?;
        let (name, is_flag) = (self.word(target)?, default.is_some());
        let kind = name.as_ref().and_then(|name| self.names.kind(name, self.schema));
        let value = match (action.get("value"), default) {
            _ if change == Some(Change::Toggle) => Operand::Known(Value::Empty),
            (Some(value), _) => self.operand_for(value, kind)?,
            (None, Some(default)) => Operand::Known(default),
            (None, None) if change.is_none() => Operand::Known(Value::Empty),
            (None, None) => return action.require("value", "`set_var`").map(drop),
        };
        self.push(&value)?;
        let times = action.get("times");
        if let Some(times) = times {
            if change.is_some_and(|change| change != Change::Scale) {
                return Err(times.key_error("unknown-key", r#"`times` goes only with op="scale""#));
            }
            self.number(times)?;
        }
        let (Some(name), Some(change)) = (name, change) else { return Ok(()) };
        let check = if is_flag { check_free } else { check_dotted };
        check(&name, || target.location())?;
        let write = self.target(&name, target, place.unwrap_or(Place::Auto), change)?;
        if let (Operand::Known(value), Some(kind), Change::Set, Some(node)) =
            (value, kind.filter(|_| write.place != Place::Local), change, action.get("value"))
        {
            self.warn_of_misfit(&name, kind, value, node)?;
        }
        let write = self.tables.writes.intern(write);
        self.statement(Native::Write, write, 1 + times.iter().len());
        Ok(())
    }

    /// Checks that a name can be written, and says where.
    fn target(
        &mut self,
        name: &str,
        node: Node<'a>,
        place: Place,
        change: Change,
    ) -> Checked<Write> {
        let schema = self.schema;
        match (self.names.home(name, schema), party(name)) {
            (Home::Counter(party, variable), _) => {
                return Ok(Write { place: Place::Counter(party), variable, change });
            }
            (Home::Datatype, _) => {
                let prefix = format!("{name}.");
                let message =
                    format!("{} is a datatype, so only its fields can be set", quoted(name));
                let help = suggestion(name, self.names.declared(&prefix));
                return Err(node.error("whole-datatype", message).with_help(help));
            }
            (Home::Data | Home::Subject, _) => {
                let message = format!("{} comes with the event, so it cannot be set", quoted(name));
                return node.refuse("read-only", message, "copy it into a local, and change that");
            }
            (Home::Undeclared | Home::Id(_), Some((_, counter))) => {
                schema.counters.find(counter, || node.location())?;
            }
            (Home::Undeclared, None) => self.warn_of_missing_field(name, node),
            _ => {}
        }
        Ok(Write { place, variable: self.names.id(name, schema), change })
    }

    fn warn_of_missing_field(&mut self, name: &str, node: Node<'a>) {
        let Some((whole, _)) = name.rsplit_once('.') else { return };
        if self.names.home(whole, self.schema) == Home::Datatype
            && self.graph.is_first_warning(node)
        {
            let message =
                format!("{} is no field, so this makes a new global variable", quoted(name));
            self.report.warn(|| {
                let help = did_you_mean(name, self.names.declared(whole));
                node.error("unknown-field", message).maybe_help(help).into_warning()
            });
        }
    }

    fn warn_of_misfit(
        &mut self,
        name: &str,
        kind: Type,
        value: Value,
        node: Node<'a>,
    ) -> Checked<()> {
        let types = &self.schema.types;
        if let (_, Some(misfit)) =
            kind.fit(value, &types.enums).map_err(|error| node.blame(error))?
            && self.graph.is_first_warning(node)
        {
            self.report.warn(|| types.explain(&misfit, name).at(node.location()).into_warning());
        }
        Ok(())
    }

    fn command(&mut self, name: &str, params: &Params<'a>, node: Node<'a>) -> Checked<()> {
        let whose = quoted(name);
        // Arguments can be set apart, for a command that has a parameter named `type` or `when`.
        let apart = node.get("args").filter(|_| params.get("args").is_none());
        if apart.is_some() {
            node.allow(&with_common_keys(["args"]), &whose)?;
        }
        let given = apart.unwrap_or(node);
        given.allow(&with_common_keys(params.names()), &whose)?;
        let mut args = Vec::new();
        for (key, param) in &params.entries {
            self.spend(16)?;
            let is_common = apart.is_none() && ["type", "when"].contains(key);
            let operand = match (given.get(key).filter(|_| !is_common), &param.default) {
                (Some(value), _) => self.operand_for(value, Some(param.kind))?,
                (None, Some(default)) => {
                    self.spend(default.bytes())?;
                    Operand::Known(default.clone())
                }
                (None, None) if param.is_optional => continue,
                (None, None) => {
                    let help = "give it a value, or declare its type with a `?`";
                    return Err(missing_parameter(name, key).at(node.location()).with_help(help));
                }
            };
            // An optional parameter of a variant may be passed on to an optional one of a command.
            if !(param.is_optional && matches!(operand, Operand::Known(Value::Empty))) {
                args.push((*key, param.kind, operand));
            }
        }
        self.send(name, args, false)
    }

    pub(super) fn send(
        &mut self,
        name: &str,
        args: Vec<(&str, Type, Operand<'a>)>,
        has_targets: bool,
    ) -> Checked<()> {
        for (name, _, operand) in &args {
            self.spend(32 + name.len())?;
            self.push(operand)?;
        }
        let params = args.iter().map(|&(name, kind, _)| (name.to_owned(), kind)).collect();
        let command =
            self.tables.commands.intern(Command { name: name.to_owned(), params, has_targets });
        self.statement(Native::Command, command, args.len());
        Ok(())
    }
}
