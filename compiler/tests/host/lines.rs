//! Streams, however they are encoded and wherever their reads end.

use std::io::BufReader;

use rollvm_compiler::host::LineReader;

/// Each line's number and its text or error code, which must not depend on the size of a read.
fn read(bytes: &[u8], encoding: Option<&str>) -> String {
    let [small, large] = [3, 4096].map(|size| {
        let named = encoding.map(|label| label.parse().unwrap());
        let mut lines = LineReader::new(BufReader::with_capacity(size, bytes), 8, named);
        let lines = std::iter::from_fn(|| lines.next_line().unwrap()).map(|line| {
            format!("{}:{} ", line.number, line.text.unwrap_or_else(|error| error.code().into()))
        });
        lines.collect::<String>()
    });
    assert_eq!(small, large);
    small.trim_end().to_owned()
}

#[test]
fn every_line_ending_counts_once() {
    assert_eq!(read("\u{feff}a\r\n\r\n é\r \nz".as_bytes(), None), "1:a 3: é 5:z");
}

#[test]
fn a_bad_line_spoils_no_other() {
    assert_eq!(
        read(b"12345678\n123456789\n\xe9\nz", None),
        "1:12345678 2:line-too-long 3:bad-encoding 4:z"
    );
    assert_eq!(read(b"\xff\xfe\x00\xd8\n\0z\0\n\0y", None), "1:bad-encoding 2:z 3:bad-encoding");
}

#[test]
fn utf16_needs_a_mark_or_a_name() {
    // The second character holds the byte of a line feed.
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
    assert_eq!(read(&wide("\u{feff}a上\r\n😀"), None), "1:a上 2:😀");
    assert_eq!(read(&wide("a上\r\n😀"), Some("utf-16be")), "1:a上 2:😀");
    assert_eq!(read(&wide("a"), None), "1:bad-encoding");
}

#[test]
fn a_named_encoding_is_for_the_lines_that_are_not_utf8() {
    assert_eq!(read(b"\xc8\xfb\n\xed\x9e\x98", Some("cp949")), "1:힘 2:힘");
}
