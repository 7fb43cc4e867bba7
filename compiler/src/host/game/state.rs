//! What the stand-in game remembers, in bounded memory: the frames' state, storage and the members of `ui`.

use std::collections::BTreeMap;

use rollvm::Error;
use rollvm::internal::quoted;
use rollvm::script::Value;
use rollvm::script::internal::is_numeric_state;
use serde_json::Value as Json;

/// Values by name.
#[derive(Debug)]
pub struct Values {
    values: BTreeMap<String, Value<'static>>,
    bytes: usize,
    limit: usize,
}

impl Values {
    pub fn new(limit: usize) -> Self {
        Self { values: BTreeMap::new(), bytes: 0, limit }
    }

    pub fn get(&self, key: &str) -> Option<Value<'_>> {
        self.values.get(key).map(|value| match value {
            Value::Text(text) => Value::from(&**text),
            _ => value.clone(),
        })
    }

    pub fn has(&self, key: &str) -> bool {
        self.values.contains_key(key)
    }

    /// The rest of each key that starts so.
    pub fn keys<'a>(&'a self, start: &str) -> impl Iterator<Item = &'a str> {
        let later = self.values.range(start.to_owned()..);
        later.map_while(move |(key, _)| key.strip_prefix(start))
    }

    /// Removes each key that starts so.
    pub fn remove_all(&mut self, start: &str) {
        let keys = Vec::from_iter(self.keys(start).map(|rest| format!("{start}{rest}")));
        keys.iter().for_each(|key| self.remove(key));
    }

    pub fn set(&mut self, key: String, value: Value<'static>) -> Result<(), Error> {
        let old = self.values.get(&key).map_or(0, |old| key.len() + bytes_of(old));
        let bytes = self.bytes - old + key.len() + bytes_of(&value);
        if bytes > self.limit {
            let message =
                format!("the stored values exceed the memory limit of {} bytes", self.limit);
            return Err(Error::new("out-of-memory", message));
        }
        self.bytes = bytes;
        self.values.insert(key, value);
        Ok(())
    }

    pub fn remove(&mut self, key: &str) {
        self.bytes -= self.values.remove(key).map_or(0, |old| key.len() + bytes_of(&old));
    }
}

fn bytes_of(value: &Value<'_>) -> usize {
    // A value, with its share of the table and of the allocator.
    const EACH: usize = 128;
    EACH + match value {
        Value::Text(text) => text.len(),
        Value::Array(items) => items.iter().map(bytes_of).sum(),
        _ => 0,
    }
}

fn bad_frame(problem: String) -> Error {
    Error::new("bad-frame", problem)
        .with_help(r#"write one flat object on each line, as in {"hp":7,"foe.distance":12}"#)
}

/// The names, in lower case, and values on one line of frames.
pub fn parse(line: &str) -> Result<Vec<(String, Value<'static>)>, Error> {
    let json = serde_json::from_str(line.trim()).map_err(|error| {
        let said = error.to_string();
        // The parser's own line number is always 1.
        let cause = said.split(" at line ").next().unwrap_or_default();
        bad_frame(format!("it is not JSON ({cause}, at column {})", error.column()))
    })?;
    let Json::Object(fields) = json else {
        return Err(bad_frame("it is not a JSON object".to_owned()));
    };
    let refuse = |key: &str, problem| Err(bad_frame(format!("{} {problem}", quoted(key))));
    // A time in milliseconds is too large for an integer, and becomes a `BigNumber` from its digits.
    let as_read = |key: &str, json: Json| match json {
        Json::Number(number) if key.eq_ignore_ascii_case("time.msbn") => number.to_string().into(),
        other => other,
    };
    let field = |(key, json): (String, Json)| match value(as_read(&key, json)) {
        // Compared with a number, such text would quietly be neither more nor less.
        Ok(Value::Text(_)) if is_numeric_state(&key) => {
            refuse(&key, "is a number or a boolean, so it takes no quotes")
        }
        Ok(value) => {
            Ok((if key.ends_with(')') { call_key(&key) } else { key.to_lowercase() }, value))
        }
        Err(problem) => refuse(&key, problem),
    };
    fields.into_iter().map(field).collect()
}

/// A call as a key, which is the same however its arguments are quoted and spaced.
pub fn call_key(call: &str) -> String {
    call.to_lowercase().replace(['"', ' '], "")
}

/// A warning if a number has been given as null.
pub fn doubt((key, value): &(String, Value<'_>)) -> Option<Error> {
    let message = || format!("{} is null and not a number, so it is read as 0", quoted(key));
    (*value == Value::Null && is_numeric_state(key)).then(|| Error::new("null-number", message()))
}

fn value(json: Json) -> Result<Value<'static>, &'static str> {
    Ok(match json {
        Json::Null => Value::Null,
        Json::Bool(holds) => holds.into(),
        Json::Number(number) => match number.as_f64() {
            Some(x) if number.is_f64() && (x as f32).is_finite() => (x as f32).into(),
            Some(x) if f64::from(x as i32) == x => (x as i32).into(),
            _ => return Err("does not fit in 32 bits"),
        },
        Json::String(text) => text.into(),
        Json::Array(items) => Value::Array(items.into_iter().map(value).collect::<Result<_, _>>()?),
        Json::Object(_) => return Err("holds an object, but keys must be flat"),
    })
}
