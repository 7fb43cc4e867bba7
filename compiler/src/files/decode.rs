//! Bytes to text, for every file and stream: a byte order mark, else UTF-8, else the encoding that
//! the caller names, else a guess.

use std::str::FromStr;

use encoding_rs::{EUC_KR, UTF_8};
use rollvm::Error;
use rollvm::internal::quoted;

use crate::diagnostic::{Diagnostic, Report};

const HELP: &str = "save it as UTF-8, or name its encoding with `Compiler::with_encoding`";

/// A character encoding, for [`Compiler::with_encoding`](crate::Compiler::with_encoding). It is
/// parsed from any of the web's labels, such as `utf-16le`, `cp949`, `shift_jis` or `windows-1252`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(pub(super) &'static encoding_rs::Encoding);

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(label: &str) -> Result<Self, Error> {
        // The web has no `cp` label for Windows' East Asian code pages.
        let pages = [("cp932", "sjis"), ("cp936", "gbk"), ("cp949", "korean"), ("cp950", "big5")];
        let page = pages.into_iter().find(|(page, _)| page.eq_ignore_ascii_case(label));
        let known = page.map_or(label, |(_, known)| known).as_bytes();
        encoding_rs::Encoding::for_label_no_replacement(known).map(Self).ok_or_else(|| {
            Error::new("bad-encoding", format!("there is no encoding named {}", quoted(label)))
        })
    }
}

impl Encoding {
    /// The encoding of some bytes, unless that takes a guess. No text holds a NUL.
    pub(super) fn of(bytes: &[u8], named: Option<Self>) -> Option<Self> {
        let marked = encoding_rs::Encoding::for_bom(bytes).map(|(encoding, _)| Self(encoding));
        let is_utf8 = || !bytes.contains(&0) && str::from_utf8(bytes).is_ok();
        marked.or_else(|| is_utf8().then_some(Self(UTF_8))).or(named)
    }

    fn name(self) -> &'static str {
        if self.0 == EUC_KR { "CP949" } else { self.0.name() }
    }
}

/// Decodes without replacing anything. `what` names the bytes in an error.
pub(super) fn decode(
    bytes: &[u8],
    encoding: Option<Encoding>,
    what: &str,
) -> Result<String, Error> {
    let refusal = |problem: &str| Error::new("bad-encoding", format!("{what} is not {problem}"));
    let encoding = encoding.ok_or_else(|| refusal("text in a known encoding").with_help(HELP))?;
    // Spans count a file as UTF-8, so only that encoding's mark stays in the text.
    let mark = encoding_rs::Encoding::for_bom(bytes).filter(|&(marked, _)| marked != UTF_8);
    let body = &bytes[mark.map_or(0, |(_, length)| length)..];
    // The decoders' tables would be a sixth of the web page's first download, which reads no files.
    let text = match cfg!(rollvm_small) {
        true => str::from_utf8(body).ok().map(Into::into),
        false => encoding.0.decode_without_bom_handling_and_without_replacement(body),
    };
    match text {
        Some(text) if !text.contains('\0') => Ok(text.into_owned()),
        _ => Err(refusal(&format!("valid {}", encoding.name())).with_help(HELP)),
    }
}

/// Decodes a whole file, which is enough to guess from. A guess is a warning.
pub(super) fn decode_file(
    path: &str,
    bytes: &[u8],
    named: Option<Encoding>,
    report: &mut Report,
) -> Result<String, Error> {
    let known = Encoding::of(bytes, named);
    let guessed = if known.is_none() { guess(bytes) } else { None };
    let text = decode(bytes, known.or(guessed), &quoted(path))?;
    if let Some(name) = guessed.map(Encoding::name) {
        let message = format!("{} is not UTF-8, so it was read as {name}", quoted(path));
        let warning = Diagnostic::warning("guessed-encoding", message).in_file(path);
        report.push(warning.with_help(format!("if that is wrong, {HELP}")));
    }
    Ok(text)
}

#[cfg(feature = "encodings")]
fn guess(bytes: &[u8]) -> Option<Encoding> {
    let mut detector = chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    (!bytes.contains(&0)).then(|| Encoding(detector.guess(None, chardetng::Utf8Detection::Deny)))
}

#[cfg(not(feature = "encodings"))]
fn guess(_: &[u8]) -> Option<Encoding> {
    None
}
