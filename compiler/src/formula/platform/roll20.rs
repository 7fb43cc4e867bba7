//! Roll20, as its Dice Reference describes it.
//!
//! `>` and `<` include their number, and modifiers run in a fixed order, however they are written.

use rollvm::internal::{Action, Binary, Compare, End, ExplodeMode, Modifier, Point, Retry, Unary};

use super::code::{Code, Members, Sort, Test};
use super::reader::{Function, Platform, Product, Read, Reader, Sum};
use super::references::References;
use crate::source::Span;

pub(super) static ROLL20: Platform = Platform {
    name: "Roll20",
    references: References::Braces,
    ignores_case: true,
    products: &[
        ("*", Product::Plain(Binary::Multiply)),
        ("/", Product::Plain(Binary::Divide)),
        ("%", Product::Remainder),
    ],
    has_powers: true,
    functions: &[
        ("floor", Function::One(Unary::Floor)),
        ("ceil", Function::One(Unary::Ceil)),
        ("round", Function::Round),
        ("abs", Function::One(Unary::Abs)),
    ],
    lists_in_braces: true,
    has_markup: true,
    marks_comments: false,
    has_emphasis: false,
    asides: &[],
    dice,
    list,
    comparison,
    result: |_, total| total,
};

/// The longest first.
const NAMES: [(&str, Modifier); 16] = [
    ("!!", Modifier::Explode(ExplodeMode::Compound, None)),
    ("!p", Modifier::Explode(ExplodeMode::Penetrate, None)),
    ("!", Modifier::Explode(ExplodeMode::Separate, None)),
    ("ro", Modifier::Reroll(Retry::Once, None)),
    ("r", Modifier::Reroll(Retry::UntilSettled, None)),
    ("kh", Modifier::Keep(End::Highest, ())),
    ("kl", Modifier::Keep(End::Lowest, ())),
    ("k", Modifier::Keep(End::Highest, ())),
    ("dh", Modifier::Drop(End::Highest, ())),
    ("dl", Modifier::Drop(End::Lowest, ())),
    ("d", Modifier::Drop(End::Lowest, ())),
    ("cs", Modifier::Critical(None)),
    ("cf", Modifier::Fumble(None)),
    ("sa", Modifier::Sort(End::Lowest)),
    ("sd", Modifier::Sort(End::Highest)),
    ("s", Modifier::Sort(End::Lowest)),
];

/// The modifiers of some dice or of a group.
#[derive(Default)]
struct Modifiers {
    /// In the order that they act.
    steps: Vec<(Modifier, Option<Code>)>,
    success: Option<Test>,
    failure: Option<Test>,
}

impl Modifiers {
    fn add_to(self, members: Members) -> Members {
        let members = self
            .steps
            .into_iter()
            .fold(members, |members, (step, number)| members.add(step, number));
        let members = self
            .success
            .into_iter()
            .fold(members, |members, test| members.add_test(Modifier::Success, test));
        self.failure
            .into_iter()
            .fold(members, |members, test| members.add_test(Modifier::Failure, test))
    }

    fn is_empty(&self) -> bool {
        self.steps.is_empty() && self.success.is_none()
    }
}

fn dice(reader: &mut Reader<'_, '_>, count: Code, start: usize) -> Read<Code> {
    let whole = |number: Code| match number.literal() {
        Some(literal) => number.beside((literal + 0.5).floor()),
        None => number.nearest(),
    };
    let sides = if reader.takes("f") { None } else { Some(whole(reader.sides()?)) };
    let (count, modifiers, span) = (whole(count), modifiers(reader)?, reader.since(start));
    // A die with no sides is how people write a 0 that counts as a roll.
    let pool = match sides {
        None => Members::listed(count, -1..2),
        Some(sides) if sides.literal().is_some_and(|sides| sides != 0.0) => {
            Members::numbered(count, sides)
        }
        Some(sides)
            if sides.literal().is_some()
                && count.sort == Sort::Number
                && modifiers.success.is_none() =>
        {
            let mut zero = Code::number(0.0, span);
            zero.sort = Sort::Sum;
            return Ok(zero);
        }
        Some(sides) if modifiers.success.is_some() => Members::numbered(count, sides),
        Some(sides) => {
            let (slot, zero, two) = (reader.slot(), sides.beside(0.0), sides.beside(2.0));
            let or_any = Code::read(slot, sides.span).binary(Binary::Or, two);
            Members::numbered(
                count.binary(Binary::Multiply, sides.saved(slot).compare(Compare::NotEqual, zero)),
                or_any,
            )
        }
    };
    Ok(modifiers.add_to(pool).close(span))
}

fn modifiers(reader: &mut Reader<'_, '_>) -> Read<Modifiers> {
    let (mut found, mut again) = (Modifiers::default(), None);
    loop {
        let start = reader.at;
        if let Some(named) = reader.one_of(&NAMES) {
            found.steps.push(step(reader, named, start)?);
            let action = named.traits().action;
            let is_second = matches!(action, Action::Explode(_) | Action::Reroll(_))
                && again
                    .replace(action)
                    .is_some_and(|first| first != action || !matches!(first, Action::Reroll(_)));
            if is_second {
                let message = "it is not known how Roll20 combines this with the explosion or reroll before it";
                return Err(reader.refuse(reader.since(start), message, "use one of them"));
            }
        } else if reader.takes("m") {
            reader.number(false)?;
            if reader.takes("t") || point(reader, false)?.is_some() {
                let help = "in the standard dialect, `sets(5d6)` gives the size of each match";
                return Err(reader.refuse(
                    reader.since(start),
                    "counting matches is not supported",
                    help,
                ));
            }
        } else if found.success.is_some() && found.failure.is_none() && reader.takes("f") {
            found.failure =
                Some(point(reader, true)?.ok_or_else(|| reader.expected("a compare point"))?);
        } else if let Some(test) = point(reader, false)? {
            if found.success.replace(test).is_some() {
                return Err(reader.text.error(
                    "syntax",
                    reader.since(start),
                    "these dice are already counted",
                ));
            }
        } else {
            found.steps.sort_by_key(|(step, _)| match step {
                Modifier::Explode(..) | Modifier::Reroll(..) => 0,
                Modifier::Keep(..) => 1,
                _ => 2,
            });
            return Ok(found);
        }
    }
}

/// Reads the number or point of a modifier that starts at an offset.
fn step(
    reader: &mut Reader<'_, '_>,
    named: Modifier,
    start: usize,
) -> Read<(Modifier, Option<Code>)> {
    if named.selects() {
        return Ok((named, reader.amount()?.or(Some(Code::number(1.0, reader.since(start))))));
    }
    let test = if matches!(named, Modifier::Sort(_)) { None } else { point(reader, true)? };
    let (at, number) =
        test.map(|it| (Point { compare: it.compare, number: () }, it.number)).unzip();
    Ok((named.with_point(at), number))
}

/// Reads a compare point, which may or may not be a bare number.
fn point(reader: &mut Reader<'_, '_>, may_be_bare: bool) -> Read<Option<Test>> {
    let start = reader.at;
    let compare = match reader.comparison(&["<=", ">=", "=", "<", ">"]) {
        Some(Compare::Less) => Compare::AtMost,
        Some(Compare::Greater) => Compare::AtLeast,
        Some(Compare::Equal) => Compare::Equal,
        Some(_) => {
            let (span, help) = (reader.since(start), "its `>` and `<` include the number already");
            return Err(reader.refuse(
                span,
                format!("Roll20 has no {}", reader.text.quote(span)),
                help,
            ));
        }
        None if may_be_bare => {
            return Ok(reader.amount()?.map(|number| Test { compare: Compare::Equal, number }));
        }
        None => return Ok(None),
    };
    let (is_negative, number) = (reader.takes("-"), reader.needed_amount("a number")?);
    Ok(Some(Test {
        compare,
        number: if is_negative { number.unary(Unary::Negate) } else { number },
    }))
}

fn list(reader: &mut Reader<'_, '_>, mut items: Vec<Sum>, start: usize) -> Read<Code> {
    let (first, modifiers, span) = (reader.at, modifiers(reader)?, reader.since(start));
    if !modifiers.steps.iter().all(|(step, _)| step.suits_groups()) {
        let error = reader.text.error(
            "syntax",
            reader.since(first),
            "a group can only keep, drop and count",
        );
        return Err(error.with_help("put the modifier on the dice inside the braces"));
    }
    if let Some(only) = (items.len() == 1).then(|| items.pop()).flatten() {
        return one_item(reader, only, modifiers, span);
    }
    let items = Vec::from_iter(items.into_iter().map(Sum::total));
    if let Some(other) = items.iter().find(|item| item.sort != items[0].sort) {
        let message = "Roll20 cannot mix numbers, sums of dice and counts in one group";
        return Err(reader.refuse(
            other.span,
            message,
            "put each roll in `[[…]]`, or add `0d0` to a number",
        ));
    }
    Ok(modifiers.add_to(Members::totals(items, span)).close(span))
}

/// A point that touches a sum tests it as if it were in braces.
fn comparison(reader: &mut Reader<'_, '_>, sum: Sum) -> Read<Sum> {
    let Some(test) = point(reader, false)? else {
        doubt_count(reader, &sum);
        return Ok(sum);
    };
    if let Some((_, last)) = sum.0.last().filter(|(_, it)| it.has_dice() && !it.has_one_die())
        && reader.written(last.span).ends_with(')')
    {
        let message = "it is not known whether Roll20 tests these dice or their total";
        return Err(reader.refuse(last.span, message, "to test the total, put them in `[[…]]`"));
    }
    let failure = if reader.takes("f") {
        Some(point(reader, true)?.ok_or_else(|| reader.expected("a compare point"))?)
    } else {
        None
    };
    let span = reader.since(sum.0[0].1.span.start as usize);
    one_item(reader, sum, Modifiers { steps: Vec::new(), success: Some(test), failure }, span)
        .map(Sum::of)
}

/// Warns of `5+1d20>15` and `1d100<50+10`, whose points belong to the dice, though they look like that of
/// `1d20+5>15`.
fn doubt_count(reader: &mut Reader<'_, '_>, sum: &Sum) {
    let terms = || sum.0.iter().map(|(_, term)| term);
    let is_bare =
        |it: &Code| it.sort == Sort::Count && !reader.written(it.span).starts_with(['(', '{']);
    let [has_sum, has_number] =
        [Sort::Sum, Sort::Number].map(|sort| terms().any(|it| it.sort == sort));
    let last = terms().next_back().filter(|it| is_bare(it) && has_sum);
    let check = terms().find(|it| is_bare(it) && has_number && it.looks_like_a_check());
    if let Some(count) = last.or(check) {
        let help = "to test the total, put the whole sum in `[[…]]`; to keep the count, put it in parentheses";
        reader.warn(
            "count-in-arithmetic",
            count.span,
            "this counts these dice alone, and then adds".to_owned(),
            help,
        );
    }
}

/// A group of one item. It keeps and drops single dice, and tests each die with the item's numbers added.
fn one_item(
    reader: &mut Reader<'_, '_>,
    item: Sum,
    mut modifiers: Modifiers,
    span: Span,
) -> Read<Code> {
    let dice = || item.0.iter().map(|(_, term)| term).filter(|term| term.has_dice());
    if modifiers.is_empty() {
        return Ok(item.total().over(span));
    } else if dice().count() <= 1 && dice().all(Code::has_one_die) && modifiers.steps.is_empty() {
        return Ok(modifiers.add_to(Members::totals(vec![item.total()], span)).close(span));
    }
    let (mut pools, mut rest, mut is_subtracted) = (Vec::new(), Code::number(0.0, span), false);
    for (op, term) in item.0 {
        if !term.has_dice() {
            rest = rest.binary(op, term);
            continue;
        }
        is_subtracted |= op == Binary::Subtract;
        let has_room = pools.is_empty() || modifiers.success.is_none();
        let fits = term.is_pool() && has_room && (!is_subtracted || modifiers.steps.is_empty());
        if !fits {
            let message = "it is not known how a group of one item reaches these dice in Roll20";
            return Err(reader.refuse(
                term.span,
                message,
                "to use their total, put them in `[[…]]`",
            ));
        }
        pools.push(term);
    }
    let Some(pools) = pools.into_iter().reduce(|sum, pool| sum.binary(Binary::Add, pool)) else {
        return Ok(modifiers.add_to(Members::totals(vec![rest], span)).close(span));
    };
    if modifiers.success.is_none() {
        return Ok(modifiers.add_to(Members::dice_of(pools)).close(span).binary(Binary::Add, rest));
    }
    for test in modifiers.success.iter_mut().chain(&mut modifiers.failure) {
        test.number = test.number.clone().binary(Binary::Subtract, rest.clone());
        if is_subtracted {
            *test = Test {
                compare: test.compare.mirrored(),
                number: test.number.clone().unary(Unary::Negate),
            };
        }
    }
    Ok(modifiers.add_to(Members::dice_of(pools)).close(span))
}
