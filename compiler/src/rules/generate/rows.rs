//! A row as a function: `first_only`, the condition, the chance, the targets, then the operation.

use rollvm::rules::internal::{
    Cue, Home, Native, Number, OwnerId, Pick, Scalar, TriggerId, Type, Value,
};

use super::Generator;
use super::calls::Caller;
use super::values::{Bindings, Operand};
use crate::rules::checked::Checked;
use crate::rules::schema::{Scope, Variant};
use crate::rules::sheet::{Cells, Row};
use crate::rules::types::Field;

/// The variable that multiplies every numerator, unless the file names another.
const CHANCE_SCALE: &str = "chance_scale";

impl<'a, 'g> Generator<'a, 'g> {
    /// Compiles every variant without a row, for the sake of its errors and warnings.
    pub(super) fn rehearse_variants(mut self) {
        let scratch = self.declare("");
        let tables = [
            (&self.schema.conditions, Caller::Condition),
            (&self.schema.operations, Caller::Operation),
        ];
        for (table, caller) in tables {
            self.each(&table.entries, |it, (name, variant)| {
                it.params = Some(Bindings { variant, cells: None });
                it.define(scratch, caller, |it| {
                    variant.node.map_or(Ok(()), |node| {
                        it.guarded(node, |it, _| it.operate(name, variant))
                    })?;
                    it.caller = Caller::Operation;
                    variant.also.iter().for_each(|(_, actions)| it.actions(actions.items()));
                    Ok(())
                })
            });
        }
    }

    pub(super) fn row(&mut self, row: &'g Row<'a>) -> Checked<()> {
        let schema = self.schema;
        self.row = Some(row);
        let owner = OwnerId(self.tables.owners.intern(row.owner.clone()));
        let name = format!("{}/{}", row.owner, row.order);
        let bind = |variant, cells| Bindings { variant, cells: Some(cells) };
        let condition = bind(&schema.conditions[row.condition.variant], &row.condition.cells);
        let operation = bind(&schema.operations[row.operation.variant], &row.operation.cells);

        self.listener(&name, Cue::Row(owner, TriggerId::new(row.trigger)), |it| {
            it.point_at_row(row);
            if row.first_only {
                it.test(Native::Unmatched, 0, 0);
            }
            (it.params, it.caller) = (Some(condition), Caller::Condition);
            match condition.variant.node {
                Some(node) => it.guarded(node, |it, _| it.matched(row, condition, operation))?,
                None => it.matched(row, condition, operation)?,
            }
            it.close(row.first_only.into());
            Ok(())
        })?;
        for params in [condition, operation] {
            for (trigger, actions) in &params.variant.also {
                let cue =
                    trigger.map_or(Cue::Created(owner), |it| Cue::Also(owner, TriggerId::new(it)));
                self.params = Some(params);
                self.listener(&name, cue, |it| {
                    it.actions(actions.items());
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    fn point_at_row(&mut self, row: &Row<'a>) {
        self.emitter.at =
            self.emitter.position(Some(&row.location.source), row.location.range.clone());
    }

    /// All that follows once the condition has held.
    fn matched(
        &mut self,
        row: &Row<'a>,
        condition: Bindings<'a, 'g>,
        operation: Bindings<'a, 'g>,
    ) -> Checked<()> {
        if row.first_only {
            self.statement(Native::Matched, 0, 0);
        }
        condition.variant.node.map(|node| self.actions_of(node)).transpose()?;
        (self.params, self.caller) = (None, Caller::Operation);
        self.point_at_row(row);
        if let Some((top, bottom)) = row.chance {
            self.constant(&top.into());
            self.constant(&bottom.into());
            self.chance_scale()?;
            self.test(Native::Chance, 0, 3);
        }
        let scope = self.schema.scopes[row.scope];
        scope.map(|scope| self.targets(scope, row)).transpose()?;
        self.params = Some(operation);
        let (name, _) = self.schema.operations.entries[row.operation.variant];
        let aimed = |it: &mut Self| {
            it.statement(Native::Aim, 0, 1);
            it.operate(name, operation.variant)
        };
        match (scope, operation.variant.each_target) {
            (Some(_), true) => self.for_each(aimed)?,
            (Some(_), false) => aimed(self)?,
            (None, true) => {}
            (None, false) => self.operate(name, operation.variant)?,
        }
        self.close(row.chance.iter().len());
        Ok(())
    }

    fn chance_scale(&mut self) -> Checked<()> {
        match self.schema.root.get(CHANCE_SCALE) {
            None => self.get(CHANCE_SCALE),
            Some(node) => match node.as_str().filter(|it| it.starts_with(char::is_alphabetic)) {
                Some(name) => {
                    self.spend(name.len())?;
                    self.get(name);
                }
                None => self.value(node)?,
            },
        }
        Ok(())
    }

    /// Pushes the list of a row's targets.
    fn targets(&mut self, Scope { from, pick }: Scope<'a>, row: &Row<'a>) -> Checked<()> {
        self.spend(from.map_or(0, str::len))?;
        if from == Some("subject") {
            let is_none = matches!(pick, Pick::Others | Pick::Next);
            self.native(if is_none { Native::List } else { Native::PickSubject }, 0, 0);
            return Ok(());
        }
        self.constant(&row.scope_count.unwrap_or(Number::ONE).into());
        let Some(from) = from.filter(|from| !["instances", "owners"].contains(from)) else {
            self.native(Native::PickInstances, pick as u32, 1);
            return Ok(());
        };
        match self.list_named(from, row)? {
            Some(list) => {
                self.get(&list);
                self.native(Native::PickItems, pick as u32, 2);
            }
            None => {
                let group = ["group.", "group:"].iter().find_map(|it| from.strip_prefix(it));
                self.constant(&Value::new(group.unwrap_or(from)));
                self.native(Native::PickInstances, pick as u32, 2);
            }
        }
        Ok(())
    }

    /// The list that a scope's `from` names. Any other word is a group.
    fn list_named(&mut self, from: &str, row: &Row<'a>) -> Checked<Option<String>> {
        if let Some(name) = from.strip_prefix('{').and_then(|it| it.strip_suffix('}')) {
            return Ok(Some(name.trim().to_owned()));
        }
        let is_list = self.names.kind(from, self.schema).is_some_and(|kind| kind.is_list);
        if is_list || matches!(self.names.home(from, self.schema), Home::Data | Home::Subject) {
            return Ok(Some(from.to_owned()));
        }
        let (field, fields) = (format!("data.{from}"), &self.schema.triggers[row.trigger]);
        self.spend(fields.len())?;
        let is_field = |it: &Field| it.name == field && it.shape.iter().any(|it| it.kind.is_list);
        Ok(fields.iter().any(is_field).then_some(field))
    }

    /// A variant's `do`, or its command to the host.
    fn operate(&mut self, name: &str, variant: &'g Variant<'a>) -> Checked<()> {
        let Some(node) = variant.node else { return Ok(()) };
        if !variant.is_host {
            return self.actions_of(node);
        }
        let (no_cells, shared) = (Cells::default(), &self.schema.shared.entries);
        let cells = self.params.and_then(|params| params.cells).unwrap_or(&no_cells);
        let shared = shared.iter().filter(|(name, _)| variant.params.get(name).is_none());
        let mut args = Vec::new();
        for (key, param) in variant.params.entries.iter().chain(shared) {
            let value = cells.get(key).or(param.default.as_ref());
            self.spend(4 + value.map_or(0, Value::bytes))?;
            if let Some(value) =
                value.filter(|_| node.get("args").is_none_or(|it| it.get(key).is_none()))
            {
                args.push((*key, param.kind, Operand::Known(value.clone())));
            }
        }
        for extra in node.entries_of("args")? {
            let operand = self.operand(extra)?;
            let scalar = match &operand {
                Operand::Template(pieces, true) if self.sum(pieces).is_some() => Scalar::Float,
                Operand::Known(Value::Number(_)) => Scalar::Float,
                _ => Scalar::Text,
            };
            args.push((extra.key, Type::of(scalar), operand));
        }
        self.send(name, args, true)
    }
}
