//! roll-a-d6's stored macro objects: `{"name": "formula"}`, where a number may stand for a formula.

use std::sync::Arc;

use super::text::Text;
use crate::diagnostic::{Diagnostic, Report};
use crate::source::Source;

#[cfg(not(feature = "json"))]
pub(super) fn definitions(source: &Arc<Source>, report: &mut Report) -> Vec<Text<'static>> {
    let message = "this build cannot read .json files, since it lacks the `json` feature";
    report.push(Diagnostic::error("bad-json", message).at(source.at(0..0)));
    Vec::new()
}

/// Each member as the text `name = formula`, with spans that point into the file.
#[cfg(feature = "json")]
pub(super) fn definitions(source: &Arc<Source>, report: &mut Report) -> Vec<Text<'static>> {
    let (offset, body) = source.body();
    match serde_json::from_str::<object::Members<'_>>(body) {
        Ok(members) => {
            let define = |(key, value)| object::definition(source, key, value, report);
            members.0.into_iter().filter_map(define).collect()
        }
        Err(cause) => {
            let line: usize =
                body.split_inclusive('\n').take(cause.line().saturating_sub(1)).map(str::len).sum();
            let at = offset + line + cause.column().saturating_sub(1);
            let message = match cause.is_data() {
                _ if source.is_blank() => {
                    "this is not a macro object: the file is empty".to_owned()
                }
                true => format!("this is not a macro object: {cause}"),
                false => format!("this is not valid JSON: {cause}"),
            };
            let error = Diagnostic::error("bad-json", message).at(source.at(at..at + 1));
            report.push(error.with_help(r#"macros are written `{"name": "formula", …}`"#));
            Vec::new()
        }
    }
}

#[cfg(feature = "json")]
mod object {
    use std::fmt;

    use rollvm::internal::quoted;
    use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
    use serde_json::value::RawValue;

    use super::*;
    use crate::formula::lex;
    use crate::formula::parse::head_at;
    use crate::formula::text::{Placement, fold};

    /// The keys and values as written, duplicates included.
    pub struct Members<'a>(pub Vec<(&'a RawValue, &'a RawValue)>);

    impl<'de> Deserialize<'de> for Members<'de> {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            deserializer.deserialize_map(Members(Vec::new()))
        }
    }

    impl<'de> Visitor<'de> for Members<'de> {
        type Value = Self;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object of names and formulas")
        }

        fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
            while let Some(member) = map.next_entry()? {
                self.0.push(member);
            }
            Ok(self)
        }
    }

    pub fn definition(
        source: &Arc<Source>,
        key: &RawValue,
        value: &RawValue,
        report: &mut Report,
    ) -> Option<Text<'static>> {
        let mut joined = Joined { source, text: String::new(), offsets: Vec::new() };
        let (key_range, value_range) = (source.range_of(key.get()), source.range_of(value.get()));
        joined.push_string(key);
        let name = quoted(&joined.text);
        if !is_head(&format!("{}=", fold(&joined.text))) {
            if lex::in_backticks(&fold(&joined.text)).is_none() {
                report.warn(|| {
                    Diagnostic::warning(
                        "bad-name",
                        format!("no formula can name {name}, so it is skipped"),
                    )
                    .at(source.at(key_range))
                    .with_help("a name is one line, with no backtick in it")
                });
                return None;
            }
            joined.text.insert(0, '`');
            joined.offsets.insert(0, key_range.start as u32);
            joined.push_at("`", key_range.end - 1);
        }
        joined.push_at("=", key_range.end - 1);
        if let Ok(number) = serde_json::from_str::<f64>(value.get()) {
            joined.push_at(&number.to_string(), value_range.start);
            joined.offsets.push(value_range.end as u32);
        } else if joined.push_string(value) {
            joined.offsets.push(value_range.end as u32 - 1);
        } else {
            let message = format!("{name} is neither a formula in quotes nor a number");
            report.error(|| Diagnostic::error("bad-json", message).at(source.at(value_range)));
            return None;
        }
        let placement = Placement::Mapped(joined.offsets);
        Some(Text::new(joined.text.into(), Some(Arc::clone(source)), placement))
    }

    /// Whether some text is the left side of a definition, up to its `=`.
    fn is_head(plain: &str) -> bool {
        let (token, span) = lex::token_after(plain, 0);
        head_at(plain, token, span).is_some_and(|(_, equals)| equals.end as usize == plain.len())
    }

    /// Unescaped text, with the offset in the file of each byte.
    struct Joined<'a> {
        source: &'a Source,
        text: String,
        offsets: Vec<u32>,
    }

    impl Joined<'_> {
        fn push_at(&mut self, text: &str, offset: usize) {
            self.text += text;
            self.offsets.resize(self.text.len(), offset as u32);
        }

        /// Appends a JSON string. Returns false for any other value.
        fn push_string(&mut self, raw: &RawValue) -> bool {
            let Ok(unescaped) = serde_json::from_str::<String>(raw.get()) else { return false };
            let mut at = self.source.range_of(raw.get()).start + 1;
            for c in unescaped.chars() {
                self.push_at(c.encode_utf8(&mut [0; 4]), at);
                at += match self.source.text.as_bytes()[at..] {
                    [b'\\', b'u', ..] => 6 * c.len_utf16(),
                    [b'\\', ..] => 2,
                    _ => c.len_utf8(),
                };
            }
            true
        }
    }
}
