//! What is typed at the prompt: completing it, and splitting it into words and paths.

use rollvm_compiler::host::{as_typed, inline};
use rustyline::Context;
use rustyline::completion::{Completer, FilenameCompleter, Pair, unescape};

const COMMANDS: [&str; 9] = ["odds", "sim", "roll", "set", "unset", "load", "list", "help", "quit"];
/// What completion puts before a space in a path. On Windows it adds quotes instead.
const ESCAPE: Option<char> = if cfg!(windows) { None } else { Some('\\') };

/// The words of a line, each as it was typed. A space in quotes or after an escape ends none.
pub fn words(line: &str) -> Vec<&str> {
    let (mut quote, mut last) = (None, ' ');
    let words = line.split(|c| {
        let before = std::mem::replace(&mut last, c);
        match quote {
            Some(open) => quote = (c != open).then_some(open),
            // An apostrophe within a word opens nothing.
            None if c == '"' || c == '\'' && matches!(before, ' ' | '=') => quote = Some(c),
            None => return c == ' ' && Some(before) != ESCAPE,
        }
        false
    });
    words.filter(|word| !word.is_empty()).collect()
}

/// The path that was typed or completed.
pub fn path(typed: &str) -> String {
    match typed.strip_prefix('\'') {
        Some(quoted) => quoted.trim_end_matches('\'').to_owned(),
        None => unescape(typed.trim_matches('"'), ESCAPE).into_owned(),
    }
}

/// Completes the session's names, the commands, and paths after `load`.
pub struct Names(pub Vec<String>);

impl Completer for Names {
    type Candidate = Pair;

    fn complete(
        &self,
        line: &str,
        at: usize,
        context: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<Pair>)> {
        if line.trim_start_matches(':').starts_with("load ") {
            return FilenameCompleter::new().complete(line, at, context);
        }
        let is_in_backticks = line[..at].matches('`').count() % 2 == 1;
        let before = match line[..at].rsplit_once('`').filter(|_| is_in_backticks) {
            Some((before, _)) => before,
            None => line[..at].trim_end_matches(|c: char| c.is_alphanumeric() || "_.@".contains(c)),
        };
        let typed = line[before.len()..at].trim_start_matches('`');
        let commands = COMMANDS.into_iter().filter(|_| matches!(before, "" | ":"));
        let names = self.0.iter().map(String::as_str).chain(commands);
        let mut matching: Vec<&str> = names.filter(|name| name.starts_with(typed)).collect();
        matching.sort_unstable();
        matching.dedup();
        let pair = |name: &str| Pair {
            display: inline(name, 80),
            replacement: inline(&as_typed(name), 200),
        };
        Ok((before.len(), matching.into_iter().map(pair).collect()))
    }
}

impl rustyline::hint::Hinter for Names {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Names {}
impl rustyline::validate::Validator for Names {}
impl rustyline::Helper for Names {}
