//! Suggested fixes: words for people, and the same fixes as edits for an editor to make.

use std::ops::Range;

/// An edit that a [`Diagnostic`](super::Diagnostic)'s help suggests.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rewrite {
    /// The bytes to replace, in the text that the diagnostic's own span counts.
    pub span: Range<usize>,
    /// What replaces them.
    pub text: String,
    /// The rewritten part as the help quotes it, which suits a button.
    pub shown: String,
}

/// One or more suggestions.
#[derive(Clone, Default)]
pub(crate) struct Help {
    pub text: String,
    pub rewrites: Vec<Rewrite>,
}

impl Help {
    /// These suggestions, and then another.
    pub fn or(mut self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.text += if self.text.is_empty() || other.text.is_empty() { "" } else { "; " };
        self.text += &other.text;
        self.rewrites.extend(other.rewrites);
        self
    }
}

impl From<String> for Help {
    fn from(text: String) -> Self {
        Self { text, rewrites: Vec::new() }
    }
}

impl From<&str> for Help {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}
