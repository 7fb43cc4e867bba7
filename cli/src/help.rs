//! The libraries know no flag or command, so this puts ours into their help.

use rollvm_compiler::Diagnostic;

/// For each code, or for any if it is empty: the libraries' words, and ours.
const WORDINGS: [[&str; 3]; 10] = [
    ["", "valid in the dialect", "valid with --dialect"],
    ["bad-encoding", "`Compiler::with_encoding`", "--encoding"],
    ["guessed-encoding", "`Compiler::with_encoding`", "--encoding"],
    ["missing-input", "define it as text", "give it text with --define"],
    ["not-bytecode", "by compiling its source", "with `rollvm compile`"],
    ["odds-too-costly", "in a simulation", "with `sim`"],
    ["several-unknowns", "set one of them", "--set one of them"],
    ["sweep-too-long", "the JSON", "--json"],
    ["unbounded-odds", "ask for decimals", "leave out `--exact`"],
    ["unknown-entry", "and set its inputs", "and --set its inputs"],
];

/// Our wording of the help for a code.
pub fn with_flags(code: &str, help: Option<&str>) -> Option<String> {
    let fitting = WORDINGS.iter().filter(|[known, ..]| known.is_empty() || *known == code);
    Some(fitting.fold(help?.to_owned(), |help, [_, theirs, ours]| help.replacen(theirs, ours, 1)))
}

pub fn name_flags(diagnostic: &mut Diagnostic) {
    if let Some(help) = with_flags(diagnostic.code(), diagnostic.help()) {
        diagnostic.set_help(help);
    }
}
