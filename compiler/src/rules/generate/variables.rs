//! The table of names: which are declared, which are special, and which surely hold numbers.

use std::collections::BTreeSet;

use rollvm::rules::internal::{
    Declarations, Home, Party, Shape, Trigger, Type, Variable, VariableId,
};

use super::calls::{INDEX, arguments};
use crate::emit::Map;
use crate::rules::document::Node;
use crate::rules::schema::{Counter, Schema};
use crate::rules::types::Field;

pub(super) struct Names {
    table: Vec<Variable>,
    ids: Map<String, VariableId>,
    /// The names that some local may hide, or `None` if any may be.
    hidden: Option<BTreeSet<String>>,
}

impl Names {
    pub fn new(schema: &Schema<'_>) -> Self {
        let mut names =
            Self { table: Vec::new(), ids: Map::default(), hidden: locals(schema.root) };
        for variable in &schema.variables {
            let Field { name, shape } = &variable.field;
            let home = match shape {
                None => Home::Datatype,
                Some(_) if variable.is_players => Home::Player,
                Some(_) => Home::Global,
            };
            names.add(name, home, shape.clone().unwrap_or_default());
        }
        names
    }

    fn add(&mut self, name: &str, home: Home, shape: Shape) -> VariableId {
        let id = VariableId::new(self.table.len());
        self.table.push(Variable { name: name.to_owned(), home, shape });
        self.ids.insert(name.to_owned(), id);
        id
    }

    /// The id of any name, which is added if it is new.
    pub fn id(&mut self, name: &str, schema: &Schema<'_>) -> VariableId {
        let known = self.ids.get(name).copied();
        known.unwrap_or_else(|| self.add(name, undeclared_home(name, schema), Shape::default()))
    }

    pub fn home(&self, name: &str, schema: &Schema<'_>) -> Home {
        let known = self.ids.get(name).map(|id| self.table[id.index()].home);
        known.unwrap_or_else(|| undeclared_home(name, schema))
    }

    /// The type of a declared variable or a counter.
    pub fn kind(&self, name: &str, schema: &Schema<'_>) -> Option<Type> {
        match self.home(name, schema) {
            Home::Global | Home::Player => Some(self.table[self.ids.get(name)?.index()].shape.kind),
            Home::Counter(_, counter) => Some(schema.counters[counter.index()].shape.kind),
            _ => None,
        }
    }

    /// Whether reading a name always gives a number. Locals have no type, so it must never be one.
    pub fn is_numeric(&self, name: &str, schema: &Schema<'_>) -> bool {
        self.kind(name, schema).is_some_and(Type::is_numeric)
            && self.hidden.as_ref().is_some_and(|hidden| !hidden.contains(name))
    }

    /// The declared variables whose names start with `prefix`.
    pub fn declared<'n>(&'n self, prefix: &'n str) -> impl Iterator<Item = &'n str> + Clone {
        let declared =
            self.table.iter().filter(|it| matches!(it.home, Home::Global | Home::Player));
        declared.map(|it| it.name.as_str()).filter(move |name| name.starts_with(prefix))
    }

    /// The variables, counters and triggers, as they are stored.
    pub fn declarations(mut self, schema: &Schema<'_>) -> Declarations {
        let mut triggers = Vec::new();
        for (name, flat) in &schema.triggers.entries {
            let shaped = flat.iter().filter_map(|it| Some((&it.name, it.shape.clone()?)));
            let fields = shaped.map(|(name, shape)| (self.id(name, schema), shape)).collect();
            triggers.push(Trigger { name: (*name).to_owned(), fields });
        }
        let counter = |(name, Counter { shape, .. }): &(&str, Counter<'_>)| Variable {
            name: (*name).to_owned(),
            home: Home::Global,
            shape: shape.clone(),
        };
        let counters = schema.counters.entries.iter().map(counter).collect();
        Declarations { variables: self.table, counters, triggers, ..Declarations::default() }
    }
}

/// The instance that a name such as `self.Charge` starts with, and the rest of the name.
pub(super) fn party(name: &str) -> Option<(Party, &str)> {
    let own = name.strip_prefix("self.").map(|rest| (Party::Own, rest));
    own.or_else(|| Some((Party::Target, name.strip_prefix("target.")?)))
}

fn undeclared_home(name: &str, schema: &Schema<'_>) -> Home {
    if let Some((party, counter)) = party(name) {
        return match schema.counters.place(counter) {
            Some(place) => Home::Counter(party, VariableId::new(place)),
            None if counter == "id" => Home::Id(party),
            None => Home::Undeclared,
        };
    }
    match name {
        "player" => Home::PlayerName,
        "player_pos" => Home::PlayerPosition,
        "player_x" => Home::PlayerAxis(0),
        "player_y" => Home::PlayerAxis(1),
        "player_z" => Home::PlayerAxis(2),
        "time" => Home::Time,
        "random" => Home::Random,
        "self" => Home::Id(Party::Own),
        "target" => Home::Id(Party::Target),
        "targets" => Home::Targets,
        _ if name.starts_with("data.") => Home::Data,
        _ if name.starts_with("subject.") => Home::Subject,
        _ => Home::Undeclared,
    }
}

/// Every name that anything in the file could make a local of.
fn locals(root: Node<'_>) -> Option<BTreeSet<String>> {
    let (mut found, mut unread) = (BTreeSet::from([INDEX.to_owned()]), vec![root]);
    while let Some(node) = unread.pop() {
        if node.is_list() {
            unread.extend(node.items());
        } else if node.is_table() {
            let text = |key| node.get(key).and_then(Node::as_str);
            if let (Some(name), Some(scope)) = (text("var").or(text("name")), text("scope"))
                && !["auto", "global", "player"].contains(&scope)
            {
                found.insert((!name.contains('{')).then(|| name.trim().to_owned())?);
            }
            let args = node.get("args").and_then(|args| arguments(args).ok()).unwrap_or_default();
            found.extend(args.iter().map(|argument| argument.name.to_owned()));
            unread.extend(node.entries().unwrap_or_default());
        }
    }
    Some(found)
}
