//! Foundry Virtual Tabletop.
//!
//! Modifiers run as written. Some change which dice there are, and others only what those are
//! [worth](super::worth), which no later test can see.

use rollvm::internal::{Binary, Compare, End, ExplodeMode, Modifier, Per, Retry, Unary, quoted};

use super::code::{Code, Members, Sort, Test};
use super::reader::{Function, Platform, Product, Read, Reader, Sum};
use super::references::References;
use super::worth::{self, Worth};
use crate::source::Span;

pub(super) static FOUNDRY: Platform = Platform {
    name: "Foundry",
    references: References::Paths,
    ignores_case: true,
    products: &[
        ("*", Product::Plain(Binary::Multiply)),
        ("/", Product::Plain(Binary::Divide)),
        ("%", Product::Remainder),
    ],
    has_powers: false,
    functions: &[
        ("floor", Function::One(Unary::Floor)),
        ("ceil", Function::One(Unary::Ceil)),
        ("round", Function::Round),
        ("trunc", Function::Cut),
        ("min", Function::Extreme(Binary::Min)),
        ("max", Function::Extreme(Binary::Max)),
        ("clamp", Function::Clamp),
        ("abs", Function::One(Unary::Abs)),
        ("sign", Function::One(Unary::Sign)),
        ("pow", Function::Power),
        ("sqrt", Function::One(Unary::Sqrt)),
        ("exp", Function::One(Unary::Exp)),
        ("log", Function::One(Unary::Log)),
        ("sin", Function::One(Unary::Sin)),
        ("cos", Function::One(Unary::Cos)),
        ("tan", Function::One(Unary::Tan)),
    ],
    lists_in_braces: true,
    has_markup: false,
    marks_comments: true,
    has_emphasis: false,
    asides: &[],
    dice,
    list,
    comparison: |_, sum| Ok(sum),
    result: |_, total| total,
};

/// Each change of worth copies the code of those before it.
const MOST_MODIFIERS: usize = 100;

/// A modifier, as it is written.
#[derive(Clone)]
enum Step {
    Select(Modifier, Code),
    Again(Again),
    Worth(Worth),
    Margin(Test),
    /// A coin's call.
    Call(Test),
}

/// A reroll or an explosion.
#[derive(Clone)]
struct Again {
    explodes: bool,
    goes_on: bool,
    /// Absent for an explosion on the highest face.
    test: Option<Test>,
    cap: Option<Code>,
}

/// What is rolled, which decides the modifiers that it may have.
#[derive(Clone, Copy, PartialEq)]
enum Thing {
    Dice,
    Fate,
    Coins,
    List,
}

fn dice(reader: &mut Reader<'_, '_>, count: Code, start: usize) -> Read<Code> {
    reader.limit_count(&count, 999.0)?;
    let thing = reader.one_of(&[("f", Thing::Fate), ("c", Thing::Coins)]).unwrap_or(Thing::Dice);
    let sides = (thing == Thing::Dice).then(|| reader.sides()).transpose()?;
    let mut steps = steps(reader, thing, count.literal().map(|count| count.abs().ceil()))?;
    let margins = Vec::from_iter(steps.extract_if(.., |(step, _)| matches!(step, Step::Margin(_))));
    let (span, slot) = (reader.since(start), reader.slot());
    // A negative count rolls as many dice as a positive one, and negates them.
    let is_plain = count.literal().is_some_and(|count| count >= 0.0);
    let size =
        if is_plain { count.clone() } else { Code::read(slot, count.span).unary(Unary::Abs) };
    let pool = match (sides.clone(), size.unary(Unary::Ceil)) {
        (Some(sides), size) => Members::numbered(size, sides),
        (None, size) => Members::listed(size, if thing == Thing::Fate { -1..2 } else { 0..2 }),
    };
    let total = total(reader, pool, &steps, sides, span)?;
    let total = if is_plain { total } else { count.signed(slot, |_| total) };
    Ok(match margins.into_iter().next_back() {
        Some((Step::Margin(Test { compare: Compare::Less | Compare::AtMost, number }), _)) => {
            total.unary(Unary::Negate).binary(Binary::Add, number)
        }
        Some((Step::Margin(Test { number, .. }), _)) => total.binary(Binary::Subtract, number),
        _ => total,
    })
}

/// A list's modifiers act on the totals of its items, even if it has only one.
fn list(reader: &mut Reader<'_, '_>, items: Vec<Sum>, start: usize) -> Read<Code> {
    let (steps, span) =
        (steps(reader, Thing::List, Some(items.len() as f64))?, reader.since(start));
    let members = Members::totals(items.into_iter().map(Sum::total).collect(), span);
    total(reader, members, &steps, None, span)
}

/// Reads the modifiers of so many dice, if that is known.
fn steps(
    reader: &mut Reader<'_, '_>,
    thing: Thing,
    mut left: Option<f64>,
) -> Read<Vec<(Step, Span)>> {
    let mut steps: Vec<(Step, Span)> = Vec::new();
    while reader.rest().starts_with(|c: char| c.is_ascii_alphabetic()) {
        let start = reader.at;
        let (step, span) = (step(reader)?, reader.since(start));
        let refuse = |message: &str, help: &str| Err(reader.refuse(span, message, help));
        let has_counted =
            || steps.iter().any(|(step, _)| matches!(step, Step::Worth(it) if it.counts()));
        match (&step, thing) {
            _ if steps.len() == MOST_MODIFIERS => {
                return refuse("these dice have more than the limit of 100 modifiers", "use fewer");
            }
            (Step::Select(_, number), _) if number.literal() == Some(0.0) => {
                return refuse(
                    "Foundry would take this 0 for a 1",
                    "write the number that is meant",
                );
            }
            (Step::Select(Modifier::Drop(..), number), _)
                if left
                    .zip(number.literal())
                    .is_some_and(|(left, gone)| gone >= left && left > 0.0) =>
            {
                return refuse(
                    "this drops everything, and Foundry would then drop nothing",
                    "drop fewer",
                );
            }
            (Step::Worth(Worth::Deduct { test: None, .. }), _) if !has_counted() => {
                return refuse(
                    "no die has failed yet, so this changes nothing",
                    "say which faces fail, as in `df=1`",
                );
            }
            (Step::Select(select, number), Thing::Dice | Thing::Fate | Thing::List) => {
                let keeps = matches!(select, Modifier::Keep(..));
                left = left
                    .zip(number.literal())
                    .map(|(left, named)| if keeps { left.min(named) } else { left - named });
            }
            (Step::Again(again), Thing::Dice) => left = left.filter(|_| !again.explodes),
            (Step::Again(Again { explodes: false, .. }), Thing::Fate)
            | (Step::Worth(Worth::Successes(_) | Worth::Failures(_)), Thing::List)
            | (Step::Worth(_) | Step::Margin(_), Thing::Dice)
            | (Step::Call(_), Thing::Coins) => {}
            _ => {
                return refuse(
                    "Foundry would ignore this modifier here",
                    "remove it, or put it on numbered dice",
                );
            }
        }
        steps.push((step, span));
    }
    if reader.rest().starts_with(['<', '>', '=', '!']) {
        let help = "count with `cs`, as in `5d10cs>=8`, and explode with `x`";
        return Err(reader.refuse(
            reader.next_word(),
            "Foundry would ignore a sign that follows no modifier's name",
            help,
        ));
    }
    Ok(steps)
}

fn step(reader: &mut Reader<'_, '_>) -> Read<Step> {
    let start = reader.at;
    let name = reader.take_while(|c| c.is_ascii_alphabetic()).to_ascii_lowercase();
    let (named, first) = (reader.since(start), reader.amount()?);
    let compared = reader.comparison(&["<=", ">=", "=", "<", ">"]);
    let (cap, test) = match compared {
        Some(compare) => (first, Some(Test { compare, number: reader.needed_amount("a number")? })),
        None => (None, first.map(|number| Test { compare: Compare::Equal, number })),
    };
    let (span, one) = (reader.since(start), Code::number(1.0, named));
    let again = |explodes: bool, goes_on, test: Option<Test>| {
        let test =
            test.or((!explodes).then(|| Test { compare: Compare::Equal, number: one.clone() }));
        Step::Again(Again { explodes, goes_on, test, cap: cap.clone() })
    };
    let select = |modifier, test: Option<Test>| {
        Step::Select(modifier, test.map_or(one.clone(), |it| it.number))
    };
    Ok(match (name.as_str(), test, compared.is_some()) {
        ("r" | "rr", test, _) => again(false, name == "rr", test),
        ("x" | "xo", test, _) => again(true, name == "x", test),
        ("k" | "kh", number, false) => select(Modifier::Keep(End::Highest, ()), number),
        ("kl", number, false) => select(Modifier::Keep(End::Lowest, ()), number),
        ("d" | "dl", number, false) => select(Modifier::Drop(End::Lowest, ()), number),
        ("dh", number, false) => select(Modifier::Drop(End::Highest, ()), number),
        ("min", Some(test), false) => {
            Step::Worth(Worth::Clamp(Test { compare: Compare::Less, ..test }))
        }
        ("max", Some(test), false) => {
            Step::Worth(Worth::Clamp(Test { compare: Compare::Greater, ..test }))
        }
        ("even" | "odd", None, _) => Step::Worth(Worth::Parity((name == "odd").into())),
        ("c", Some(test), false) if matches!(test.number.literal(), Some(0.0 | 1.0)) => {
            Step::Call(test)
        }
        ("cs", Some(test), _) if cap.is_none() => Step::Worth(Worth::Successes(test)),
        ("cf", Some(test), _) if cap.is_none() => Step::Worth(Worth::Failures(test)),
        ("df" | "sf", test, _) if cap.is_none() => {
            Step::Worth(Worth::Deduct { test, by_face: name == "sf" })
        }
        ("ms", Some(test), _) if cap.is_none() => Step::Margin(test),
        ("cs" | "cf", None, _) => {
            let message = format!("in Foundry, a bare {} matches no die", quoted(&name));
            return Err(reader.refuse(span, message, "say which faces count, as in `cs>=8`"));
        }
        _ => {
            let help = match name.as_str() {
                "ro" => "`r` alone rerolls once",
                _ => "a modifier needs its number before the next one, as in `4d6x6kh3`",
            };
            return Err(reader.refuse(
                span,
                format!("{} is not one of Foundry's modifiers", reader.text.quote(span)),
                help,
            ));
        }
    })
}

/// What some members come to after these steps.
fn total(
    reader: &mut Reader<'_, '_>,
    mut members: Members,
    steps: &[(Step, Span)],
    sides: Option<Code>,
    span: Span,
) -> Read<Code> {
    let mut changes = Vec::new();
    for (index, (step, written)) in steps.iter().enumerate() {
        let later = &steps[index + 1..];
        let is_recounted =
            || later.iter().any(|(step, _)| matches!(step, Step::Worth(it) if it.counts()));
        match step {
            Step::Select(select, number) => members = members.add(*select, Some(number.clone())),
            Step::Again(again) if changes.is_empty() || is_recounted() => {
                members = again.add_to(members, reader, *written)?
            }
            Step::Again(again) => {
                return again.after_worth(
                    reader,
                    members.close(span),
                    changes,
                    later,
                    sides,
                    *written,
                );
            }
            Step::Worth(change) => changes.push(change.clone()),
            Step::Call(side) => changes.push(Worth::Successes(side.clone())),
            Step::Margin(_) => {}
        }
    }
    Ok(worth::of_pool(members, &changes, reader.slot(), span))
}

impl Again {
    fn add_to(&self, mut pool: Members, reader: &Reader<'_, '_>, span: Span) -> Read<Members> {
        let is_ranged = self.test.as_ref().is_some_and(|test| test.compare != Compare::Equal);
        // Foundry takes the earliest dice, and lines up new ones where we do not.
        let takes_turns = !self.explodes && is_ranged && self.cap.is_some();
        if takes_turns && (self.goes_on || !pool.dice.modifiers.is_empty()) {
            let message =
                "a capped reroll of several faces is supported only as `r`, before other modifiers";
            return Err(reader.refuse(span, message, "reroll one face, as in `rr2=1`"));
        }
        if !self.explodes && matches!(pool.dice.modifiers.last(), Some(Modifier::Reroll(..))) {
            // Our rerolls would unite, so a minimum that changes no die parts them.
            pool = pool.add(Modifier::Min(()), Some(Code::number(-1.0, span)));
        }
        let modifier = |at| match (self.explodes, self.goes_on) {
            (true, true) => Modifier::Explode(ExplodeMode::Separate, at),
            (true, false) => Modifier::Explode(ExplodeMode::Once, at),
            (false, true) => Modifier::Reroll(Retry::UntilSettled, at),
            (false, false) => Modifier::Reroll(Retry::Once, at),
        };
        pool = match self.test.clone() {
            Some(test) => pool.add_test(|at| modifier(Some(at)), test),
            None => pool.add(modifier(None), None),
        };
        let cap = Modifier::Cap(if takes_turns { Per::Turns } else { Per::Pool }, ());
        Ok(self.cap.iter().fold(pool, |pool, most| pool.add(cap, Some(most.clone()))))
    }

    /// The total of a pool whose dice already have a worth, which the new ones do not share.
    fn after_worth(
        &self,
        reader: &mut Reader<'_, '_>,
        pool: Code,
        mut changes: Vec<Worth>,
        later: &[(Step, Span)],
        sides: Option<Code>,
        span: Span,
    ) -> Read<Code> {
        const HELP: &str = "to treat all of the dice alike, put the reroll or explosion first";
        let change = |(step, _): &(Step, Span)| {
            if let Step::Worth(it) = step { Some(it.clone()) } else { None }
        };
        let (Some(later), Some(sides), None) = (
            later.iter().map(change).collect::<Option<Vec<_>>>(),
            sides.filter(|it| it.sort == Sort::Number),
            &self.cap,
        ) else {
            return Err(reader.refuse(
                span,
                "new dice after a count or a clamp are not supported here",
                HELP,
            ));
        };
        reader.warn(
            "late-dice",
            span,
            "the modifiers before this do not reach its new dice".to_owned(),
            HELP,
        );
        let (slot, mut fresh) = (reader.slot(), Members::numbered(pool.beside(1.0), sides.clone()));
        if self.goes_on {
            fresh = self.add_to(fresh, reader, span)?;
        }
        let (fresh, face) =
            (worth::of_pool(fresh, &later, reader.slot(), pool.span), Code::read(slot, span));
        changes.extend(later);
        let own = worth::of_face(&changes, &face);
        let drawn = if self.explodes { own.clone().binary(Binary::Add, fresh) } else { fresh };
        let test = self.test.clone().unwrap_or(Test { compare: Compare::Equal, number: sides });
        Ok(pool.sum_of_each(slot, test.of(face).choose(drawn, own)))
    }
}
