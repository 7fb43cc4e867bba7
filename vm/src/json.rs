//! The JSON shapes of traces, distributions and errors. Keys may be added, but never changed.

use std::ops::Range;

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::base::number;
use crate::{
    Bounds, Distribution, Error, Fate, Histogram, Joint, Odds, OwnedRoll, Roll, RollResult,
    RolledDie, RolledPool, SweepRange, Value,
};

/// Serialises the items that a function gives as a list, without collecting them.
pub(crate) struct List<F>(pub F);

impl<F: Fn() -> I, I: Iterator<Item: Serialize>> Serialize for List<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq((self.0)())
    }
}

/// Serialises named numbers as an object.
struct Named<F>(F);

impl<'a, F: Fn() -> I, I: Iterator<Item = (&'a str, f64)>> Serialize for Named<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map((self.0)().map(|(name, number)| (name, Value::Number(number))))
    }
}

/// Implements `Serialize` as an object. A key marked `?` is left out when its value is `None`.
macro_rules! object {
    ($type:ty, |$this:ident| { $($key:literal: $value:expr,)* $(?$optional:literal: $maybe:expr,)* }) => {
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let $this = self;
                let length = [$($key),*].len() $(+ usize::from($maybe.is_some()))*;
                let mut map = serializer.serialize_map(Some(length))?;
                $(map.serialize_entry($key, &$value)?;)*
                $(if let Some(value) = $maybe {
                    map.serialize_entry($optional, &value)?;
                })*
                map.end()
            }
        }
    };
}

/// Whole numbers have no fraction.
impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Number(x) if number::in_range(x) && number::is_whole(x) => {
                serializer.serialize_i64(x as i64)
            }
            Self::Number(x) => serializer.serialize_f64(x),
            Self::Bool(holds) => serializer.serialize_bool(holds),
            Self::Text(text) => serializer.serialize_str(text),
        }
    }
}

impl Serialize for Fate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

object!(Roll<'_>, |roll| {
    "results": List(|| roll.results()),
    "effects": Named(|| roll.effects()),
});

impl Serialize for OwnedRoll {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_roll().serialize(serializer)
    }
}

object!(RollResult<'_>, |result| {
    "value": result.value(),
    "text": result.to_string(),
    "clause": result.clause(),
    "labels": Named(|| result.labels()),
    "pools": List(|| result.pools().filter(|pool| !pool.is_group())),
    ?"groups": result.pools().any(|pool| pool.is_group())
        .then_some(List(|| result.pools().filter(RolledPool::is_group))),
});

object!(RolledPool<'_>, |pool| {
    "notation": pool.notation(),
    "dice": List(|| pool.dice()),
    "total": pool.total(),
    ?"macro": pool.in_macro(),
    ?"span": pool.span().map(|span| [span.start, span.end]),
    ?"label": pool.label(),
});

object!(RolledDie<'_>, |die| {
    "value": die.value(),
    "flags": List(|| die.fates()),
    ?"sides": die.sides(),
    ?"chain": (die.chain().len() > 0).then_some(List(|| die.chain().map(Value::Number))),
    ?"replaced": die.is(Fate::Rerolled).then_some(List(|| die.replaced().map(Value::Number))),
});

object!(SweepRange<'_>, |range| {
    "min": range.min,
    "max": range.max,
    "values": range.values,
    "effects": Named(|| range.effects.iter().copied()),
});

/// What JSON says about an error, whether the compiler or the VM found it.
#[allow(missing_docs)] // Not public API.
pub struct ErrorJson<'a> {
    pub code: &'static str,
    pub message: &'a str,
    pub file: Option<&'a str>,
    pub line: Option<u32>,
    pub span: Option<Range<usize>>,
    pub help: Option<&'a str>,
    /// The error of a run, which may know how likely it is or which sample met it.
    pub cause: Option<&'a Error>,
}

object!(ErrorJson<'_>, |error| {
    "code": error.code,
    "message": error.message,
    ?"file": error.file,
    ?"line": error.line,
    ?"span": error.span.as_ref().map(|span| [span.start, span.end]),
    ?"help": error.help,
    ?"probability": error.cause.and_then(Error::probability),
    ?"sample": error.cause.and_then(Error::sample),
});

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (code, message, help) = (self.code(), self.message(), self.help());
        let (file, line, span) = (self.file(), self.line(), self.span());
        ErrorJson { code, message, file, line, span, help, cause: Some(self) }.serialize(serializer)
    }
}

object!(Odds, |odds| {
    "results": odds.results(),
});

object!(Histogram, |histogram| {
    "n": histogram.samples(),
    "engine": histogram.engine().name(),
    "results": histogram.results(),
    ?"partial": histogram.is_partial().then_some(true),
});

object!(Distribution, |odds| {
    "clause": odds.clause(),
    "mean": odds.mean().map(Value::Number),
    "stddev": odds.stddev().map(Value::Number),
    "min": odds.min().map(Value::Number),
    "max": odds.max().map(Value::Number),
    "quantiles": odds.min().map(|_| QUANTILES.map(|share| (share, odds.quantile(share).map(Value::Number)))),
    "outcomes": Outcomes(odds),
    ?"bounds": odds.bounds(),
    ?"given": odds.given(),
    ?"tail": odds.samples().is_none().then(|| Value::Number(odds.tail())),
    ?"stderr": odds.samples().map(|_| odds.stderr().map(Value::Number)),
    ?"bin_width": odds.bin_width().map(Value::Number),
});

object!(Joint, |joint| {
    "clauses": List(|| joint.clauses()),
    "outcomes": JointOutcomes(joint),
    ?"tail": joint.samples().is_none().then(|| Value::Number(joint.tail())),
    ?"n": joint.samples(),
});

/// Pairs of a list of results and its count, fraction or probability.
struct JointOutcomes<'a>(&'a Joint);

impl Serialize for JointOutcomes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let rows = self.0.rows().map(|(row, _)| row);
        match (self.0.counts(), self.0.fractions()) {
            (Some(counts), _) => serializer.collect_seq(rows.zip(counts)),
            (_, Some(fractions)) => serializer.collect_seq(rows.zip(fractions)),
            _ => serializer.collect_seq(self.0.rows().map(|(row, p)| (row, Value::Number(p)))),
        }
    }
}

/// The least and the greatest, with null for a side that has no end.
impl Serialize for Bounds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [self.min(), self.max()].map(|end| end.map(Value::Number)).serialize(serializer)
    }
}

const QUANTILES: [f64; 5] = [0.05, 0.25, 0.5, 0.75, 0.95];

/// Pairs of an outcome and its count, fraction or probability.
struct Outcomes<'a>(&'a Distribution);

impl Serialize for Outcomes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let values = self.0.outcomes().map(|(value, _)| value);
        match (self.0.counts(), self.0.fractions()) {
            (Some(counts), _) => serializer.collect_seq(values.zip(counts)),
            (_, Some(fractions)) => serializer.collect_seq(values.zip(fractions)),
            _ => serializer
                .collect_seq(self.0.outcomes().map(|(value, p)| (value, Value::Number(p)))),
        }
    }
}
