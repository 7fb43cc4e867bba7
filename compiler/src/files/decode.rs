//! Bytes to text, for every kind of file: a byte order mark, then strict UTF-8, then a guess.

use std::sync::Arc;

use rollvm::Limits;
use rollvm::internal::quoted;

use crate::diagnostic::{Diagnostic, Report};
use crate::source::Source;

/// Decodes a file, or reports why it cannot be read. A guessed encoding is a warning.
pub(super) fn decode(
    name: &str,
    bytes: &[u8],
    limits: &Limits,
    report: &mut Report,
) -> Option<Arc<Source>> {
    let limit = limits.file_bytes.min(u32::MAX as usize / 4);
    let fault = |code, problem: &str| {
        Diagnostic::error(code, format!("{} {problem}", quoted(name))).in_file(name)
    };
    if bytes.len() > limit {
        report.push(fault("file-too-large", &format!("is over the file limit of {limit} bytes")));
        return None;
    }
    let decoded = match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Err("is in UTF-32"),
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes, None),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes, None),
        _ if bytes.contains(&0) => unmarked_utf16(bytes),
        _ => match str::from_utf8(bytes) {
            Ok(text) => Ok((text.to_owned(), None)),
            Err(_) if bytes.starts_with("\u{feff}".as_bytes()) => Err("is damaged UTF-8"),
            Err(_) => legacy(bytes),
        },
    };
    match decoded {
        Ok((text, guess)) => {
            if let Some(encoding) = guess {
                let message =
                    format!("{} is not UTF-8, so it was read as {encoding}", quoted(name));
                let warning = Diagnostic::warning("guessed-encoding", message).in_file(name);
                report.push(warning.with_help("if that is wrong, save the file as UTF-8"));
            }
            Some(Source::new(Some(name), text))
        }
        Err(problem) => {
            report
                .push(fault("bad-encoding", problem).with_help("save it as plain text, in UTF-8"));
            None
        }
    }
}

/// The text and the encoding, if that was a guess; or what is wrong with the file.
type Decoded = Result<(String, Option<&'static str>), &'static str>;

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16, guess: Option<&'static str>) -> Decoded {
    let (pairs, odd) = bytes.as_chunks();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    match text {
        Ok(text) if odd.is_empty() && !text.contains('\0') => Ok((text, guess)),
        _ if guess.is_some() => Err("is not text"),
        _ => Err("is damaged UTF-16"),
    }
}

/// Source is largely ASCII, so in UTF-16 its zero bytes crowd one side of each pair.
fn unmarked_utf16(bytes: &[u8]) -> Decoded {
    let zeros = |side: usize| bytes.iter().skip(side).step_by(2).filter(|&&byte| byte == 0).count();
    match (zeros(0), zeros(1)) {
        (even, odd) if odd > 4 * even + bytes.len() / 8 => {
            utf16(bytes, u16::from_le_bytes, Some("UTF-16LE"))
        }
        (even, odd) if even > 4 * odd + bytes.len() / 8 => {
            utf16(bytes, u16::from_be_bytes, Some("UTF-16BE"))
        }
        _ => Err("is not text"),
    }
}

#[cfg(feature = "encodings")]
fn legacy(bytes: &[u8]) -> Decoded {
    use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
    use encoding_rs::{EUC_KR, WINDOWS_1252};

    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    let guess = detector.guess(None, Utf8Detection::Deny);
    // A few short names mislead the detector, so the two code pages that we promise come first.
    // Accents in Western text stand alone, whereas Korean bytes come in pairs that spell syllables.
    let strictly = |encoding: &'static encoding_rs::Encoding| {
        encoding.decode_without_bom_handling_and_without_replacement(bytes)
    };
    let common_pairs = bytes.iter().filter(|&&byte| byte >= 0xa1).count();
    let is_korean = strictly(EUC_KR).is_some_and(|text| {
        let syllables = text.chars().filter(|c| ('가'..='힣').contains(c)).count();
        let others = text.chars().filter(|c| !c.is_ascii()).count() - syllables;
        syllables > 4 * others && 2 * common_pairs > 3 * syllables
    });
    let high = || bytes.iter().filter(|byte| !byte.is_ascii()).count();
    let (encoding, name) = match guess {
        _ if is_korean || guess == EUC_KR => (EUC_KR, "CP949"),
        _ if guess.is_single_byte() && high() < 8 => (WINDOWS_1252, WINDOWS_1252.name()),
        _ => (guess, guess.name()),
    };
    let text = strictly(encoding).ok_or("is in no encoding that could be recognised")?;
    Ok((text.into_owned(), Some(name)))
}

#[cfg(not(feature = "encodings"))]
fn legacy(_: &[u8]) -> Decoded {
    Err("is not UTF-8 or UTF-16")
}
