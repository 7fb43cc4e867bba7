//! Enums and datatypes, and the flattening of a datatype into dotted names.

use rollvm::Limits;
use rollvm::internal::{did_you_mean, quoted};
use rollvm::rules::internal::{Enum, EnumId, Misfit, Scalar, Shape, Type, Value};

use super::checked::Checked;
use super::document::Node;
use super::names::{Table, check_name, suggestion};
use crate::diagnostic::{Diagnostic, Report};
use crate::source::deepest;

const BUILT_IN: [(&str, Scalar); 7] = [
    ("bool", Scalar::Bool),
    ("int", Scalar::Int),
    ("float", Scalar::Float),
    ("string", Scalar::Text),
    ("player", Scalar::Text),
    ("actor", Scalar::Text),
    ("position", Scalar::Position),
];

/// Datatypes multiply as they nest, so what they flatten into has a limit of its own.
const MOST_FLAT_BYTES: usize = 8 << 20;
const FIELD_BYTES: usize = 64;
/// What a text is taken to hold beside its characters, which is the same on every machine.
const TEXT_BYTES: usize = 24;

#[derive(Clone, Copy)]
enum NamedType {
    Scalar(Scalar),
    /// A place among the datatypes.
    Datatype(usize),
}

/// What a variable or field is declared as.
#[derive(Clone)]
enum Declared {
    Plain(Shape),
    Datatype(usize),
}

struct Datatype<'a> {
    node: Node<'a>,
    fields: Vec<(&'a str, Declared)>,
}

/// A variable or a field of one, under its whole dotted name.
pub(super) struct Field {
    pub name: String,
    /// Absent for a datatype, whose fields follow.
    pub shape: Option<Shape>,
}

pub(super) struct Types<'a> {
    named: Table<'a, NamedType>,
    pub enums: Vec<Enum>,
    /// The value that each enum lists first.
    defaults: Vec<String>,
    datatypes: Vec<Datatype<'a>>,
    deepest: usize,
    flat_bytes: usize,
}

impl<'a> Types<'a> {
    pub fn read(root: Node<'a>, limits: &Limits, report: &mut Report) -> Self {
        let mut types = Self {
            named: Table::new("type", "unknown-type"),
            enums: Vec::new(),
            defaults: Vec::new(),
            datatypes: Vec::new(),
            deepest: deepest(limits),
            flat_bytes: 0,
        };
        for (name, scalar) in BUILT_IN {
            types.named.insert(name, NamedType::Scalar(scalar));
        }
        report.entries(root, "enums", |node, _| types.add_enum(node));
        report.entries(root, "types", |node, _| {
            types.name(node, NamedType::Datatype(types.datatypes.len()))?;
            types.datatypes.push(Datatype { node, fields: Vec::new() });
            Ok(())
        });
        report.each(0..types.datatypes.len(), |place, report| types.add_fields(place, report));
        if let Err(error) = types.refuse_cycles() {
            report.push(error);
            types.datatypes.iter_mut().for_each(|datatype| datatype.fields.clear());
        }
        types
    }

    fn name(&mut self, node: Node<'a>, meaning: NamedType) -> Checked<()> {
        check_name(node.key, || node.key_location())?;
        let Some(taken) = self.named.get(node.key) else {
            self.named.insert(node.key, meaning);
            return Ok(());
        };
        let is_enum = matches!(taken, NamedType::Scalar(Scalar::Enum(_)));
        let taken = if is_enum { "an enum" } else { "a built-in type" };
        let message = format!("{} is already the name of {taken}", quoted(node.key));
        node.refuse_key("duplicate-name", message, "give it another name")
    }

    fn add_enum(&mut self, node: Node<'a>) -> Checked<()> {
        let listed = match node.literal()? {
            list @ Value::List(_) => list,
            text => Value::list(text.items().iter().cloned()),
        };
        let mut values: Vec<String> = listed.items().iter().map(|it| it.text().into()).collect();
        self.name(node, NamedType::Scalar(Scalar::Enum(EnumId::new(self.enums.len()))))?;
        self.defaults.push(values.first().cloned().unwrap_or_default());
        values.sort();
        values.dedup();
        let is_empty = values.is_empty();
        self.enums.push(Enum { name: node.key.to_owned(), values });
        if is_empty {
            let message = format!("the enum {} has no values", quoted(node.key));
            return node.refuse_key("empty-enum", message, r#"list some, as in ["a", "b"]"#);
        }
        Ok(())
    }

    fn add_fields(&mut self, place: usize, report: &mut Report) -> Checked<()> {
        let node = self.datatypes[place].node;
        let fields = node.entries()?;
        if fields.is_empty() {
            let message = format!("the datatype {} has no fields", quoted(node.key));
            return node.refuse_key("empty-datatype", message, r#"add some, as in {hp="int"}"#);
        }
        report.each(fields, |field, report| {
            let declared = self.declared(field, &["type", "init"], report)?;
            self.datatypes[place].fields.push((field.key, declared));
            Ok(())
        });
        Ok(())
    }

    /// A depth-first walk with a stack of its own, since a chain of datatypes can be any length.
    fn refuse_cycles(&self) -> Checked<()> {
        let count = self.datatypes.len();
        let (mut next_field, mut is_open) = (vec![0; count], vec![false; count]);
        for start in 0..count {
            let mut path = vec![start];
            while let Some(&outer) = path.last() {
                let field = self.datatypes[outer].fields.get(next_field[outer]);
                (is_open[outer], next_field[outer]) = (field.is_some(), next_field[outer] + 1);
                match field {
                    None => drop(path.pop()),
                    Some(&(_, Declared::Datatype(inner))) if is_open[inner] => {
                        return Err(self.cycle(inner, outer));
                    }
                    Some(&(_, Declared::Datatype(inner))) => path.push(inner),
                    Some(_) => {}
                }
            }
        }
        Ok(())
    }

    fn cycle(&self, inner: usize, outer: usize) -> Diagnostic {
        let (node, through) = (self.datatypes[inner].node, self.datatypes[outer].node.key);
        let through =
            if inner == outer { String::new() } else { format!(", through {}", quoted(through)) };
        let message = format!("the datatype {} contains itself{through}", quoted(node.key));
        let help = "make one of these fields a name or an id instead";
        node.key_error("datatype-cycle", message).with_help(help)
    }

    /// What a spelling such as `int`, `Job[]` or `Hero` means.
    fn meaning(&self, spelling: &str, node: Node<'a>) -> Checked<(NamedType, bool)> {
        let element = spelling.trim().strip_suffix("[]");
        let place = self.named.find(element.unwrap_or(spelling).trim(), || node.location())?;
        Ok((self.named[place], element.is_some()))
    }

    /// A type that is no datatype, as parameters and the items of lists must be.
    pub fn plain(&self, spelling: &str, node: Node<'a>) -> Checked<Type> {
        if let (NamedType::Scalar(scalar), is_list) = self.meaning(spelling, node)? {
            return Ok(Type { scalar, is_list });
        }
        let message =
            format!("a list or parameter cannot hold the datatype in {}", quoted(spelling));
        node.refuse("whole-datatype", message, "use one for each of its fields")
    }

    /// Reads `"int"` or `{type="int", init=20}`.
    fn declared(
        &mut self,
        node: Node<'a>,
        keys: &[&str],
        report: &mut Report,
    ) -> Checked<Declared> {
        check_name(node.key, || node.key_location())?;
        let spelling = spelling(node, keys)?;
        let init = node.get("init");
        let (NamedType::Datatype(place), false) = self.meaning(spelling.str()?, spelling)? else {
            let kind = self.plain(spelling.str()?, spelling)?;
            return self.shape(node.key, kind, init, report).map(Declared::Plain);
        };
        if let Some(init) = init {
            let message = format!("{} is a datatype, so its `init` is not used", quoted(node.key));
            let help = format!("give each field of {} an `init`", spelling.quote());
            report.push(init.key_error("unused-init", message).with_help(help).into_warning());
        }
        Ok(Declared::Datatype(place))
    }

    /// A type with the initial value that is given, or else its default.
    pub fn shape(
        &mut self,
        name: &str,
        kind: Type,
        init: Option<Node<'a>>,
        report: &mut Report,
    ) -> Checked<Shape> {
        let given = init.map(|init| Ok::<_, Diagnostic>((init, init.literal()?))).transpose()?;
        let Some((init, value)) = given.filter(|(_, value)| *value != Value::Empty) else {
            let default = match kind.scalar {
                Scalar::Text => "",
                Scalar::Bool => "false",
                Scalar::Int | Scalar::Float => "0",
                Scalar::Position => "0 0 0",
                Scalar::Enum(id) => &self.defaults[id.index()],
            };
            let init = Vec::from_iter((!kind.is_list).then(|| default.to_owned()));
            self.flat_bytes += default.len();
            return self.check_size().map(|()| Shape { kind, init });
        };
        let (value, misfit) = kind.fit(value, &self.enums).map_err(|error| init.blame(error))?;
        match misfit {
            Some(misfit) if misfit.is_outside_enum() => {
                report.warn(|| self.explain(&misfit, name).at(init.location()).into_warning());
            }
            Some(misfit) => return Err(self.explain(&misfit, name).at(init.location())),
            None => {}
        }
        let items = if kind.is_list { value.items().into_owned() } else { vec![value] };
        Ok(Shape { kind, init: items.iter().map(|item| item.text().into_owned()).collect() })
    }

    pub fn explain(&self, misfit: &Misfit, name: &str) -> Diagnostic {
        let help = match misfit.wanted {
            Scalar::Enum(id) => {
                let values = self.enums[id.index()].values.iter().map(String::as_str);
                Some(suggestion(&misfit.value.text(), values))
            }
            Scalar::Bool => did_you_mean(&misfit.value.text(), ["true", "false"]),
            _ => None,
        };
        Diagnostic::from(misfit.describe(name, &self.enums)).maybe_help(help)
    }

    /// The names that a variable or field stands for, each starting with `prefix`.
    pub fn flatten(
        &mut self,
        prefix: &str,
        node: Node<'a>,
        keys: &[&str],
        report: &mut Report,
    ) -> Checked<Vec<Field>> {
        let declared = self.declared(node, keys, report)?;
        let (mut unread, mut flat) =
            (vec![(format!("{prefix}{}", node.key), &declared, 0)], Vec::new());
        while let Some((name, declared, depth)) = unread.pop() {
            if depth > self.deepest {
                let message =
                    format!("{} nests deeper than the limit of {}", quoted(node.key), self.deepest);
                return Err(node.key_error("too-deep", message));
            }
            let shape = match declared {
                Declared::Plain(shape) => Some(shape),
                Declared::Datatype(place) => {
                    for (field, declared) in self.datatypes[*place].fields.iter().rev() {
                        self.flat_bytes += FIELD_BYTES + name.len() + field.len();
                        self.check_size().map_err(|error| error.at(node.key_location()))?;
                        unread.push((format!("{name}.{field}"), declared, depth + 1));
                    }
                    None
                }
            };
            let init = shape.iter().flat_map(|shape| &shape.init);
            self.flat_bytes += init.map(|text| TEXT_BYTES + text.len()).sum::<usize>();
            self.check_size().map_err(|error| error.at(node.key_location()))?;
            flat.push(Field { name, shape: shape.cloned() });
        }
        Ok(flat)
    }

    fn check_size(&self) -> Checked<()> {
        if self.flat_bytes <= MOST_FLAT_BYTES {
            return Ok(());
        }
        let message = format!("the variables flatten into more than {} MiB", MOST_FLAT_BYTES >> 20);
        Err(Diagnostic::error("program-too-large", message).with_help("nest fewer datatypes"))
    }

    /// The names of all types, and the values of all enums.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let values = self.enums.iter().flat_map(|known| &known.values).map(String::as_str);
        values.chain(self.named.names().map(|name| -> &str { name }))
    }
}

/// The node that spells the type of a declaration, which is a text or a table with these keys.
pub(super) fn spelling<'a>(node: Node<'a>, keys: &[&str]) -> Checked<Node<'a>> {
    if !node.is_table() {
        return node.as_str().map(|_| node).ok_or_else(|| {
            node.needs("a type")
                .with_help(r#"write "int", or {type="int", init=20} to give it a value"#)
        });
    }
    node.allow(keys, &quoted(node.key))?;
    node.require("type", &quoted(node.key))
}
