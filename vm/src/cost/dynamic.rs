//! The prices of scripts and rules, in steps, and the memory that their values are taken to hold.

/// How many values a step clears in a new frame, or looks through in a short list.
pub(crate) const VALUES_PER_STEP: usize = 8;
/// How many small items a step moves along, or bytes of a name it hashes.
pub(crate) const MOVES_PER_STEP: usize = 16;

/// Copying this many bytes of a script's text takes about as long as an instruction.
pub(crate) const BYTES_COPIED_PER_STEP: usize = 64;
/// Searching, counting or changing the case of text is slower, as is all that rules do with it.
pub(crate) const BYTES_READ_PER_STEP: usize = 4;
/// How many bytes of text a step compares in a sort.
pub(crate) const BYTES_SORTED_PER_STEP: usize = 8;
/// How many values the collector looks at in a step.
pub(crate) const MARKS_PER_STEP: usize = 4;
pub(crate) const ALLOCATION: usize = 2;
/// Making or spelling one value, or one call of a mathematical function.
pub(crate) const VALUE: usize = 4;
/// What a print, command or call costs beyond its text. It bounds what a host has to hold for a frame.
pub(crate) const OUTPUT: usize = 32;

/// How many products of two words a step works out, in a big number.
pub(crate) const WORDS_MULTIPLIED_PER_STEP: usize = 4;

/// Reducing a fraction.
pub(crate) const FRACTION: u64 = 8;
/// Starting a rule.
pub(crate) const RUN: u64 = 4;

/// A cell of a script's heap before its contents: itself, and the allocator's share.
pub(crate) const CELL_BYTES: usize = 80;
/// A value in a script's register or array.
pub(crate) const VAL_BYTES: usize = 8;
/// A member that was added to a script's object.
pub(crate) const EXTRA_BYTES: usize = 12;
/// A function that a script's host may call back.
pub(crate) const CALLBACK_BYTES: usize = 96;
/// A value on its way to a script's host, in a list that may double.
pub(crate) const EXPORT_BYTES: usize = 64;
/// A value of a rule set, apart from its text.
pub(crate) const RULE_VALUE_BYTES: usize = 24;
/// An entry of a rule set's log, apart from its text.
pub(crate) const LOG_BYTES: usize = 128;
