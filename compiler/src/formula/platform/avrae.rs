//! Avrae, as its `d20` library reads a roll.
//!
//! Each modifier has a selector, and neighbours with one name are one step that acts on every die that
//! any of their selectors picks.

use rollvm::internal::{
    Binary, Compare, End, ExplodeMode, Modifier, Per, Point, Retry, Unary, Verb,
};

use super::code::{Code, Members, Test};
use super::reader::{Platform, Product, Read, Reader, Sum};
use super::references::References;
use crate::source::Span;

pub(super) static AVRAE: Platform = Platform {
    name: "Avrae",
    references: References::None,
    ignores_case: false,
    products: &[
        ("*", Product::Plain(Binary::Multiply)),
        ("//", Product::RoundedDown),
        ("/", Product::Plain(Binary::Divide)),
        ("%", Product::Plain(Binary::Remainder)),
    ],
    has_powers: false,
    functions: &[],
    lists_in_braces: false,
    has_markup: false,
    marks_comments: false,
    has_emphasis: true,
    asides: &["adv", "dis"],
    dice,
    list,
    comparison,
    result,
};

#[derive(Clone, Copy, PartialEq)]
enum Operator {
    Keep,
    Drop,
    Reroll(Retry),
    /// One more die, if any is picked.
    Add,
    Explode,
    Clamp(Modifier),
}

const OPERATORS: [(&str, Operator); 8] = [
    ("k", Operator::Keep),
    ("p", Operator::Drop),
    ("rr", Operator::Reroll(Retry::UntilSettled)),
    ("ro", Operator::Reroll(Retry::Once)),
    ("ra", Operator::Add),
    ("e", Operator::Explode),
    ("mi", Operator::Clamp(Modifier::Min(()))),
    ("ma", Operator::Clamp(Modifier::Max(()))),
];

#[derive(Clone, Copy, PartialEq)]
enum By {
    Value(Compare),
    Rank(End),
}

struct Selector {
    by: By,
    number: Code,
}

fn dice(reader: &mut Reader<'_, '_>, mut count: Code, start: usize) -> Read<Code> {
    let is_written =
        reader.written(count.span).bytes().all(|byte| byte.is_ascii_digit() || byte == b'd');
    if !is_written {
        return Err(reader.refuse(
            count.span,
            "in Avrae, a count of dice is plain digits",
            "write the number itself",
        ));
    }
    reader.limit_count(&count, 1000.0)?;
    if reader.takes("%") {
        let tens = Members::listed(count, (0..10).map(|digit| 10 * digit));
        return Ok(modified(reader, tens, &OPERATORS)?.close(reader.since(start)));
    }
    let mut sides = reader.needed_amount("the die's sides")?;
    let is_check =
        reader.operands == 0 && (count.literal(), sides.literal()) == (Some(1.0), Some(20.0));
    let mut advantage = None;
    if let Some((word, _)) = reader.aside.filter(|_| is_check) {
        advantage = Some(if reader.written(word) == "adv" { End::Highest } else { End::Lowest });
        (count, reader.aside) = (count.beside(2.0), Some((word, true)));
    } else if count.literal() == Some(0.0) {
        // The sides matter only to a die that is rolled.
        sides = sides.beside(sides.literal().unwrap_or(1.0).max(1.0));
    }
    let one = count.beside(1.0);
    let pool = advantage.into_iter().fold(Members::numbered(count, sides), |pool, end| {
        pool.add(Modifier::Keep(end, ()), Some(one.clone()))
    });
    Ok(modified(reader, pool, &OPERATORS)?.close(reader.since(start)))
}

/// `(a, b)` and `(a,)` are sets. `(a)` is only brackets, and a modifier reaches through them.
fn list(reader: &mut Reader<'_, '_>, items: Vec<Sum>, start: usize) -> Read<Code> {
    let span = reader.since(start);
    let has_comma = reader.written(Span::new(start, reader.at - 1)).trim_end().ends_with(',');
    let mut items = Vec::from_iter(items.into_iter().map(Sum::total));
    let members = match items.pop() {
        Some(only) if items.is_empty() && !has_comma => {
            if !reader.sees("k") && !reader.sees("p") {
                return Ok(only.over(span));
            }
            only.reopen().unwrap_or_else(|value| Members::totals(vec![value], span))
        }
        last => Members::totals(items.into_iter().chain(last).collect(), span),
    };
    Ok(modified(reader, members, &OPERATORS[..2])?.close(reader.since(start)))
}

fn modified(
    reader: &mut Reader<'_, '_>,
    mut members: Members,
    allowed: &[(&str, Operator)],
) -> Read<Members> {
    let mut start = reader.at;
    while let Some(operator) = reader.one_of(allowed) {
        let name = reader.written(reader.since(start));
        let mut selectors = vec![selector(reader)?];
        while !matches!(operator, Operator::Clamp(_)) && reader.takes(name) {
            selectors.push(selector(reader)?);
        }
        members = step(reader, members, operator, selectors, reader.since(start))?;
        start = reader.at;
    }
    Ok(members)
}

fn selector(reader: &mut Reader<'_, '_>) -> Read<Selector> {
    let kinds = [
        ("h", By::Rank(End::Highest)),
        ("l", By::Rank(End::Lowest)),
        ("<", By::Value(Compare::Less)),
        (">", By::Value(Compare::Greater)),
    ];
    let by = reader.one_of(&kinds).unwrap_or(By::Value(Compare::Equal));
    let number = reader.needed_amount("a number").map_err(|error| {
        error.with_help("a modifier needs a selector, as in `kh1`, `e6` or `ro<3`")
    })?;
    Ok(Selector { by, number })
}

fn step(
    reader: &Reader<'_, '_>,
    members: Members,
    operator: Operator,
    selectors: Vec<Selector>,
    span: Span,
) -> Read<Members> {
    let has_ranks = selectors.iter().any(|it| matches!(it.by, By::Rank(_)));
    let each = |members, modifier: &dyn Fn(usize, By) -> Modifier| {
        let add = |members: Members, (index, it): (usize, &Selector)| {
            members.add(modifier(index, it.by), Some(it.number.clone()))
        };
        selectors.iter().enumerate().fold(members, add)
    };
    let picked =
        |members: Members, verb| each(members.add(Modifier::Picked(verb), None), &|_, by| pick(by));
    Ok(match (operator, &selectors[..]) {
        (Operator::Keep, &[Selector { by: By::Rank(end), .. }]) => {
            each(members, &|_, _| Modifier::Keep(end, ()))
        }
        (Operator::Drop, &[Selector { by: By::Rank(end), .. }]) => {
            each(members, &|_, _| Modifier::Drop(end, ()))
        }
        (Operator::Keep, [_]) => each(members, &|_, by| Modifier::KeepIf(point(by))),
        (Operator::Drop, _) if !has_ranks => each(members, &|_, by| Modifier::DropIf(point(by))),
        (Operator::Reroll(retry), _) if !has_ranks => {
            each(members, &|_, by| Modifier::Reroll(retry, Some(point(by))))
        }
        (Operator::Keep, _) => picked(members, Verb::Keep),
        (Operator::Drop, _) => picked(members, Verb::Drop),
        (Operator::Reroll(Retry::Once), _) => picked(members, Verb::Reroll),
        (Operator::Explode, _) if !has_ranks => each(members, &|index, by| match index {
            0 => Modifier::Explode(ExplodeMode::Separate, Some(point(by))),
            _ => pick(by),
        }),
        (Operator::Add, _) => one_more(members, selectors),
        (Operator::Clamp(clamp), [Selector { by: By::Value(Compare::Equal), .. }]) => {
            each(members, &|_, _| clamp)
        }
        (Operator::Clamp(_), _) => {
            return Err(reader.text.error("syntax", span, "`mi` and `ma` take a plain number"));
        }
        (Operator::Reroll(Retry::UntilSettled), _) => {
            let error = reader.text.error(
                "endless-loop",
                span,
                "some die is always the highest or lowest, so the roll never ends",
            );
            return Err(error.with_help("reroll once, with `ro`"));
        }
        (Operator::Explode, _) => {
            return Err(reader.refuse(
                span,
                "exploding dice by their rank is not supported",
                "explode on a number, or add one die with `ra`",
            ));
        }
    })
}

fn point(by: By) -> Point {
    let compare = if let By::Value(compare) = by { compare } else { Compare::AtLeast };
    Point { compare, number: () }
}

fn pick(by: By) -> Modifier {
    if let By::Rank(end) = by { Modifier::PickEnd(end, ()) } else { Modifier::Pick(point(by)) }
}

fn one_more(members: Members, selectors: Vec<Selector>) -> Members {
    // A rank picks some die unless its number is 0, and no die is below 0.
    let mut tests = selectors.into_iter().map(|Selector { by, number }| match by {
        By::Value(compare) => Test { compare, number },
        By::Rank(_) if number.literal() == Some(0.0) => Test { compare: Compare::Less, number },
        By::Rank(_) => Test { compare: Compare::AtLeast, number: number.beside(0.0) },
    });
    let Some(first) = tests.next() else { return members };
    let one = first.number.beside(1.0);
    let exploded = members.add_test(|at| Modifier::Explode(ExplodeMode::Once, Some(at)), first);
    tests.fold(exploded.add(Modifier::Cap(Per::Pool, ()), Some(one)), |members, test| {
        members.add_test(Modifier::Pick, test)
    })
}

fn comparison(reader: &mut Reader<'_, '_>, mut left: Sum) -> Read<Sum> {
    while let Some(op) =
        reader.after_spaces(|it| it.comparison(&["==", "!=", "<=", ">=", "<", ">"]))
    {
        left = Sum::of(left.total().compare(op, reader.sum()?.total()));
    }
    Ok(left)
}

/// Only the total is cut toward zero.
fn result(reader: &mut Reader<'_, '_>, total: Code) -> Code {
    if let Some((word, false)) = reader.aside {
        let message = format!("{} changes nothing here", reader.text.quote(word));
        reader.warn("advantage-unused", word, message, "it needs `1d20` as the first term");
    }
    let has_fractions = reader.written(total.span).contains(['/', '.']);
    if has_fractions { total.signed(reader.slot(), |size| size.unary(Unary::Floor)) } else { total }
}
