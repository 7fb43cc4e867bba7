//! Values and conditions: templates, rolls, and the tests of a `when`.

use std::borrow::Cow;

use rollvm::internal::{Op, quoted};
use rollvm::rules::internal::{
    Comparison, Native, Number, Scalar, Term, Type, Value, calculate, postfix,
};

use super::Generator;
use crate::diagnostic::Report;
use crate::formula::{self, Placement, Text};
use crate::rules::checked::Checked;
use crate::rules::document::Node;
use crate::rules::schema::Variant;
use crate::rules::sheet::Cells;
use crate::rules::template::{Binding, Piece, split};

/// The parameters of the variant that is being compiled.
#[derive(Clone, Copy)]
pub(super) struct Bindings<'a, 'g> {
    pub variant: &'g Variant<'a>,
    /// Absent while it is checked without a row.
    pub cells: Option<&'g Cells<'a>>,
}

/// A value that has been read and not yet emitted.
pub(super) enum Operand<'a> {
    Known(Value),
    /// Its pieces, and whether it is calculated if it is a sum.
    Template(Vec<Piece>, bool),
    Roll(Node<'a>),
    /// `List` or `Count`, with its arguments.
    Native(Native, Vec<Self>),
}

struct Compared<'a> {
    left: Operand<'a>,
    how: Comparison,
    right: Operand<'a>,
}

/// One test of a `when`.
enum Test<'a> {
    Compare(Compared<'a>),
    /// It is a parameter's doing, so the row needs no code for it.
    Decided(bool),
}

#[rustfmt::skip]
const COMPARISONS: [(&str, Comparison); 13] = [
    ("==", Comparison::Equal), ("!=", Comparison::NotEqual), ("<", Comparison::Less),
    ("<=", Comparison::AtMost), (">", Comparison::Greater), (">=", Comparison::AtLeast),
    ("contains", Comparison::Contains), ("starts_with", Comparison::StartsWith),
    ("in", Comparison::In), ("=", Comparison::Equal),
    // An enum's values cannot be signs, so these let a parameter choose the comparison.
    ("Exactly", Comparison::Equal), ("AtMost", Comparison::AtMost), ("AtLeast", Comparison::AtLeast),
];

impl<'a> Generator<'a, '_> {
    fn binding(&self, name: &str) -> Binding {
        let Some(Bindings { variant, cells }) = self.params else { return Binding::Free };
        let Some(param) = variant.params.get(name).or_else(|| self.schema.shared.get(name)) else {
            return Binding::Free;
        };
        cells.map_or(Binding::Pending, |cells| {
            Binding::Given(cells.get(name).or(param.default.as_ref()).cloned().unwrap_or_default())
        })
    }

    /// What the row gives for a name, if that is a parameter.
    fn given(&mut self, name: &str) -> Checked<Option<Value>> {
        let Binding::Given(value) = self.binding(name) else { return Ok(None) };
        self.spend(value.bytes())?;
        Ok(Some(value))
    }

    fn pieces(&mut self, template: &str) -> Checked<Vec<Piece>> {
        self.spend(16 + template.len())?;
        // One long cell can fill any number of holes, so each is paid for before it is filled.
        let mut paid = Ok(());
        let pieces = split(template, &mut |name| match self.binding(name) {
            _ if paid.is_err() => Binding::Pending,
            Binding::Given(value) => {
                paid = self.spend(16 + value.bytes());
                Binding::Given(value)
            }
            binding => binding,
        });
        paid.map(|()| pieces)
    }

    /// A text that must be known by now, such as a name. `None` if it depends on a row to come.
    pub(super) fn word(&mut self, node: Node<'a>) -> Checked<Option<String>> {
        self.spelt(node.str()?)
    }

    pub(super) fn spelt(&mut self, template: &str) -> Checked<Option<String>> {
        let text = |piece: Piece| match piece {
            Piece::Text(text) => Some(text),
            Piece::Given(value) => Some(value.text().into_owned()),
            Piece::Name(name) => Some(format!("{{{name}}}")),
            Piece::Pending => None,
        };
        let word: Option<String> = self.pieces(template)?.into_iter().map(text).collect();
        Ok(word.map(|word| word.trim().to_owned()))
    }

    /// What a word stands for. `None` if it depends on a row to come.
    pub(super) fn choose<T: Copy>(
        &mut self,
        node: Node<'a>,
        what: &str,
        choices: &[(&str, T)],
    ) -> Checked<Option<T>> {
        self.word(node)?.map(|word| node.choice(&word, what, choices)).transpose()
    }

    pub(super) fn operand(&mut self, node: Node<'a>) -> Checked<Operand<'a>> {
        self.operand_for(node, None)
    }

    /// A value that is meant for a type. A position is never calculated, even `1 -2 -3`.
    pub(super) fn operand_for(
        &mut self,
        node: Node<'a>,
        kind: Option<Type>,
    ) -> Checked<Operand<'a>> {
        self.spend(16)?;
        if let Some(template) = node.as_str() {
            let calculates = kind.is_none_or(|it| it.scalar != Scalar::Position);
            return self.template(template, calculates, node);
        }
        if node.is_list() {
            let items = node.items().into_iter().map(|item| self.operand_for(item, kind));
            return Ok(list(items.collect::<Checked<_>>()?));
        }
        if !node.is_table() {
            self.spend(node.span.range().len())?;
            return node.literal().map(Operand::Known);
        }
        if let Some(counted) = node.get("count") {
            node.allow(&["count", "in"], "a count")?;

            let list = |it: Node<'a>| {
                if it.is_table() { Err(it.needs("a list")) } else { self.operand(it) }
            };
            let lists = [counted].into_iter().chain(node.get("in")).map(list);
            return Ok(Operand::Native(Native::Count, lists.collect::<Checked<_>>()?));
        }
        node.allow(&["roll", "text", "count"], "a value")?;
        match (node.get("roll"), node.get("text")) {
            (Some(roll), None) => Ok(Operand::Roll(roll)),
            (None, Some(text)) => self.template(text.str()?, false, text),
            _ => Err(node.needs("either `roll` or `text`")),
        }
    }

    pub(super) fn template(
        &mut self,
        template: &str,
        calculates: bool,
        node: Node<'a>,
    ) -> Checked<Operand<'a>> {
        let pieces = self.pieces(template)?;
        let Some(known) = pieces.iter().map(known).collect::<Option<Vec<_>>>() else {
            return Ok(Operand::Template(pieces, calculates));
        };
        if !calculates {
            return Ok(Operand::Known(Value::join(&known)));
        }
        let mut length = 0;
        let value = calculate(&known, |sum| {
            length = sum;
            Ok(())
        });
        self.spend(8 * length)?;
        value.map(Operand::Known).map_err(|error| node.blame(error))
    }

    pub(super) fn value(&mut self, node: Node<'a>) -> Checked<()> {
        let operand = self.operand(node)?;
        self.push(&operand)
    }

    /// A value that must be a number, which is checked now if it can be.
    pub(super) fn number(&mut self, node: Node<'a>) -> Checked<Option<Number>> {
        let operand = self.operand(node)?;
        self.push(&operand)?;
        // What a parameter makes of it is left to the rule for computed values.
        let is_literal = node.as_str().is_none_or(|text| !text.contains('{'));
        let (Operand::Known(value), true) = (&operand, is_literal) else { return Ok(None) };
        value.number().map_err(|it| node.blame(it))?.map(Some).ok_or_else(|| node.needs("a number"))
    }

    pub(super) fn seconds(&mut self, node: Node<'a>) -> Checked<()> {
        match self.number(node)? {
            Some(seconds) if seconds < Number::ZERO => Err(node.needs("0 or more seconds")),
            _ => Ok(()),
        }
    }

    pub(super) fn push(&mut self, operand: &Operand<'a>) -> Checked<()> {
        match operand {
            Operand::Known(value) => self.constant(value),
            Operand::Template(pieces, calculates) => self.push_template(pieces, *calculates),
            Operand::Roll(formula) => self.push_roll(*formula)?,
            Operand::Native(native, args) => {
                args.iter().try_for_each(|arg| self.push(arg))?;
                self.native(*native, 0, args.len());
            }
        }
        Ok(())
    }

    pub(super) fn get(&mut self, name: &str) {
        let id = self.names.id(name, self.schema);
        self.native(Native::Get, id.0, 0);
    }

    fn push_piece(&mut self, piece: &Piece) {
        match piece {
            Piece::Name(name) => self.get(name),
            _ => self.constant(&known(piece).unwrap_or_default()),
        }
    }

    fn push_template(&mut self, pieces: &[Piece], calculates: bool) {
        let Some(terms) = self.sum(pieces).filter(|_| calculates) else {
            pieces.iter().for_each(|piece| self.push_piece(piece));
            let native = if calculates { Native::Calculate } else { Native::Join };
            return self.native(native, 0, pieces.len());
        };
        let mut holes = pieces.iter().filter(|piece| !matches!(piece, Piece::Text(_)));
        for term in &terms {
            match *term {
                Term::Numeral(numeral) => self.constant(&Value::new(numeral)),
                Term::Hole => holes.next().into_iter().for_each(|hole| self.push_piece(hole)),
                Term::Apply(arithmetic) => self.native(Native::Arithmetic, arithmetic as u32, 2),
            }
        }
        if terms.len() > 1 {
            self.native(Native::Round, 0, 1);
        }
    }

    /// The template as arithmetic, if it is a sum whatever its names hold.
    pub(super) fn sum<'p>(&self, pieces: &'p [Piece]) -> Option<Vec<Term<'p>>> {
        let part = |piece: &'p Piece| match piece {
            Piece::Text(text) => Some(Some(text.as_str())),
            Piece::Given(Value::Number(_)) => Some(None),
            Piece::Name(name) if self.names.is_numeric(name, self.schema) => Some(None),
            _ => None,
        };
        postfix(pieces.iter().map(part).collect::<Option<Vec<_>>>()?)
    }

    fn push_roll(&mut self, node: Node<'a>) -> Checked<()> {
        let Some(formula) = self.word(node)? else {
            self.constant(&Value::Empty);
            return Ok(());
        };
        let limit = self.environment.settings.limits.formula_bytes;
        if formula.len() > limit {
            let message = format!("the roll is over the limit of {limit} bytes");
            return Err(node.error("formula-too-long", message));
        }
        if !self.tables.rolls.contains_key(&formula) {
            self.spend(64 * (16 + formula.len()))?;
            let (inside, whole) = (node.span.start as usize + 1, node.span.range());
            let is_verbatim =
                node.source.text.get(inside..).is_some_and(|it| it.starts_with(&formula));
            let placement =
                if is_verbatim { Placement::From(inside) } else { Placement::Within(whole) };
            let text = Text::new(Cow::Borrowed(&formula), Some(node.source.clone()), placement);
            let mut found = Report::default();
            let embedded = formula::embed(&text, self.environment, &mut self.emitter, &mut found);
            let compiled = found.finish(embedded).map_err(|error| error.errors()[0].clone())?;
            compiled.warnings.into_iter().for_each(|warning| self.report.push(warning));
            self.tables.rolls.insert(formula.clone(), compiled.output);
        }
        let roll = &self.tables.rolls[&formula];
        let (function, kind) = (roll.function, roll.kind);
        for (name, default) in roll.inputs.clone() {
            self.spend(16 + name.len())?;
            match self.given(&name)? {
                Some(value) => self.constant(&value),
                None => self.get(&name),
            }
            if let Some(default) = default {
                self.constant(&Value::new(&default.to_string()));
                self.native(Native::Otherwise, 0, 2);
            }
            self.emitter.op(Op::ToNumber);
        }
        self.emitter.ops([Op::Call(function), Op::ToValue(kind)]);
        Ok(())
    }

    /// Writes what `inside` writes, to run only if the table's `when` holds.
    pub(super) fn guarded(
        &mut self,
        table: Node<'a>,
        inside: impl FnOnce(&mut Self, Node<'a>) -> Checked<()>,
    ) -> Checked<()> {
        let mut nodes = table.items_of("when");
        // A single test need not be wrapped in a list of them.
        if nodes.first().is_some_and(|first| !first.is_list() && !first.is_table()) {
            nodes = Vec::from_iter(table.get("when"));
        }
        let tests =
            nodes.into_iter().map(|node| self.read_test(node)).collect::<Checked<Vec<_>>>()?;
        if tests.iter().any(|test| matches!(test, Test::Decided(false))) {
            return Ok(());
        }
        let mut blocks = 0;
        for test in &tests {
            if let Test::Compare(compared) = test {
                self.open_if(compared)?;
                blocks += 1;
            }
        }
        inside(self, table)?;
        self.close(blocks);
        Ok(())
    }

    fn open_if(&mut self, Compared { left, how, right }: &Compared<'a>) -> Checked<()> {
        self.push(left)?;
        self.push(right)?;
        self.test(Native::Compare, *how as u32, 2);
        Ok(())
    }

    /// Opens the block of a `branch`.
    pub(super) fn open_branch(&mut self, action: Node<'a>) -> Checked<()> {
        let compared = self.comparison(sides(action, "`branch`")?)?;
        self.open_if(&compared)
    }

    fn read_test(&mut self, node: Node<'a>) -> Checked<Test<'a>> {
        let is_flag = |word: Node<'_>| word.as_str() == Some("flag");
        let compared = match node.items()[..] {
            _ if node.get("type").is_some_and(is_flag) || node.get("flag").is_some() => {
                node.allow(&["type", "flag", "name", "value"], "a flag")?;
                let name =
                    node.get("flag").map_or_else(|| node.require("name", "this flag"), Ok)?;
                self.flag(name, node.get("value").is_none() || node.switch("value")?)?
            }
            _ if node.is_table() => {
                node.allow(&["type", "left", "cmp", "right"], "a comparison")?;
                node.get("type")
                    .map(|it| it.choice(it.str()?, "test", &[("compare", ())]))
                    .transpose()?;
                self.comparison(sides(node, "this comparison")?)?
            }
            [word, name] if is_flag(word) => self.flag(name, true)?,
            [word, name, wanted]
                if is_flag(word) && matches!(wanted.literal(), Ok(Value::Bool(_))) =>
            {
                self.flag(name, wanted.literal()?.is_true())?
            }
            [left, comparison, right] => self.comparison([left, comparison, right])?,
            _ => return Err(node.needs(r#"tests such as ["{hp}", ">", "0"] or ["flag", "NAME"]"#)),
        };
        let has_row = self.params.is_some_and(|params| params.cells.is_some());
        Ok(match (&compared.left, &compared.right) {
            (Operand::Known(left), Operand::Known(right)) if has_row => {
                Test::Decided(compared.how.holds(left, right).map_err(|error| node.blame(error))?)
            }
            _ => Test::Compare(compared),
        })
    }

    fn flag(&mut self, name: Node<'a>, wanted: bool) -> Checked<Compared<'a>> {
        let piece = match self.word(name)? {
            Some(word) if word.contains('{') => {
                let message = format!("a flag is named without braces, unlike {}", quoted(&word));
                return name.refuse("bad-name", message, "write its name alone");
            }
            Some(word) => self.given(&word)?.map_or(Piece::Name(word), Piece::Given),
            None => Piece::Pending,
        };
        let how = if wanted { Comparison::Equal } else { Comparison::NotEqual };
        let left = Operand::Template(vec![piece], false);
        Ok(Compared { left, how, right: Operand::Known(Value::Bool(true)) })
    }

    fn comparison(&mut self, [left, how, right]: [Node<'a>; 3]) -> Checked<Compared<'a>> {
        let how = self.choose(how, "comparison", &COMPARISONS)?.unwrap_or(Comparison::Equal);
        let kind = |node: Node<'_>| match node.as_str()?.strip_prefix('{')?.strip_suffix('}')? {
            "player_pos" => Some(Type::of(Scalar::Position)),
            name => self.names.kind(name, self.schema),
        };
        let (left_kind, right_kind) = (kind(left), kind(right));
        let left = self.operand_for(left, right_kind)?;
        Ok(Compared { left, how, right: self.operand_for(right, left_kind)? })
    }
}

fn sides<'a>(table: Node<'a>, whose: &str) -> Checked<[Node<'a>; 3]> {
    let key = |key| table.require(key, whose);
    Ok([key("left")?, key("cmp")?, key("right")?])
}

fn known(piece: &Piece) -> Option<Value> {
    match piece {
        Piece::Text(text) => Some(Value::new(text)),
        Piece::Given(value) => Some(value.clone()),
        Piece::Name(_) | Piece::Pending => None,
    }
}

fn list(items: Vec<Operand<'_>>) -> Operand<'_> {
    let known =
        |item: &Operand<'_>| if let Operand::Known(it) = item { Some(it.clone()) } else { None };
    match items.iter().map(known).collect::<Option<Vec<_>>>() {
        Some(values) => Operand::Known(Value::list(values)),
        None => Operand::Native(Native::List, items),
    }
}
