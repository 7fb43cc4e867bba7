//! A chat message in, and a reply out.

use rollvm::Roll;
use rollvm::internal::Markdown;

use crate::diagnostic::{CompileError, Diagnostic};
use crate::dialect::Dialect;
use crate::formula::{doubt_comment, split_message};

/// A roll as people ask for it in a chat: perhaps a command, then a formula, then perhaps some words.
///
/// ```
/// use rollvm::{Scripted, Vm};
///
/// let message = rollvm_compiler::Message::new("/r 1d20+5 stealth check");
/// assert_eq!((message.formula(), message.comment()), ("1d20+5", Some("stealth check")));
///
/// let (program, mut vm) = (rollvm_compiler::compile(message.formula())?, Vm::new(Scripted::new([11])));
/// let roll = vm.roll(&program, &program.inputs())?;
/// assert_eq!(message.reply(&roll, &[], 2000), "1d20 (11) + 5 = 16 — stealth check");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Message {
    start: usize,
    formula: String,
    comment: String,
    warning: Option<Diagnostic>,
}

impl Message {
    /// Reads a message. A leading `/roll`, `/r`, `!roll` or `!r` is dropped. Words that would change
    /// the roll, as in `4d6 kh3` or `1d20 adv`, are left in the formula, which then fails to compile.
    pub fn new(text: &str) -> Self {
        Self::in_dialect(text, Dialect::default())
    }

    /// As [`new`](Self::new), for a formula in a dialect.
    pub fn in_dialect(text: &str, dialect: Dialect) -> Self {
        Self::among_names(text, dialect, |_| false)
    }

    /// As [`new`](Self::new), where a message may be a name of several words, such as a table's.
    pub(crate) fn among_names(
        text: &str,
        dialect: Dialect,
        is_name: impl FnOnce(&str) -> bool,
    ) -> Self {
        let end = text.trim_end().len();
        let text = without_command(text.trim()).trim_start();
        let (formula, comment) =
            split_message(text, dialect).filter(|_| !is_name(text)).unwrap_or((text, ""));
        let [formula, comment] = [formula, comment].map(|part| part.trim().to_owned());
        Self { start: end - text.len(), warning: doubt_comment(&comment), formula, comment }
    }

    /// What there is to roll.
    pub fn formula(&self) -> &str {
        &self.formula
    }

    /// The offset of its formula in the text, which a diagnostic's span leaves out.
    pub fn start(&self) -> usize {
        self.start
    }

    /// The words after the formula, as they were typed.
    pub fn comment(&self) -> Option<&str> {
        Some(&*self.comment).filter(|comment| !comment.is_empty())
    }

    /// A warning, if the comment holds dice, a bonus or advantage.
    pub fn warning(&self) -> Option<&Diagnostic> {
        self.warning.as_ref()
    }

    /// The roll's [Markdown](Roll::markdown) with the comment, and then the first of the formula's
    /// warnings or its own, all within the budget.
    pub fn reply(&self, roll: &Roll<'_>, warnings: &[Diagnostic], budget: usize) -> String {
        let mut words = String::new();
        let warning = warnings.first().or(self.warning()).map(Diagnostic::with_its_help);
        for (lead, text) in [(" — ", self.comment()), ("\n⚠ ", warning.as_deref())] {
            let shown = text.map(|text| escape_markdown(text, (budget / 4).saturating_sub(3)));
            words.extend(
                shown.filter(|shown| !shown.is_empty()).map(|shown| format!("{lead}{shown}")),
            );
        }
        roll.markdown(budget - words.encode_utf16().count()) + &words
    }
}

fn without_command(text: &str) -> &str {
    let Some(command) = text.strip_prefix(['/', '!', '／', '！']) else { return text };
    let rest = command.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    let word = &command[..command.len() - rest.len()];
    if ["roll", "r"].iter().any(|known| known.eq_ignore_ascii_case(word)) { rest } else { text }
}

/// Any text as one line of Markdown that shows just that text, with no link or mention. It is cut
/// short if it would be longer than `budget`, in characters or in UTF-16 units.
///
/// ```
/// assert_eq!(rollvm_compiler::escape_markdown("**1d6** is my best roll", 16), r"\*\*1d6\*\* is …");
/// ```
pub fn escape_markdown(text: &str, budget: usize) -> String {
    let mut out = Markdown::new(budget);
    out.plain_within(text, budget);
    out.text
}

impl Diagnostic {
    /// Its message and help, [escaped](escape_markdown) for a chat.
    pub fn markdown(&self, budget: usize) -> String {
        escape_markdown(&self.with_its_help(), budget)
    }
}

impl CompileError {
    /// Its first error, as [`Diagnostic::markdown`] gives it.
    pub fn markdown(&self, budget: usize) -> String {
        self.errors()[0].markdown(budget)
    }
}
