//! Single cells of comma-separated output.

/// Appends a text, in quotes if it needs them.
///
/// Unless `raw`, a text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers such as `-1` and
/// `+1` get none. A formula that has leading apostrophes gets one more, so that different texts stay different.
///
/// ```
/// let mut out = Vec::new();
/// mlt_io::push_text(&mut out, "=SUM(A1,A2)", false);
/// assert_eq!(out, b"\"'=SUM(A1,A2)\"");
/// ```
pub fn push_text(out: &mut Vec<u8>, text: &str, raw: bool) {
    let quoted = text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r'));
    out.extend(quoted.then_some(b'"'));
    out.extend((!raw && formula(text).is_some()).then_some(b'\''));
    if quoted {
        out.extend_from_slice(text.replace('"', "\"\"").as_bytes());
        out.push(b'"');
    } else {
        out.extend_from_slice(text.as_bytes());
    }
}

/// Returns what follows the leading apostrophes of a text, if a spreadsheet would run that as a formula.
///
/// A text and what [`push_text`] makes of it have the same formula, so this joins written cells to their originals.
///
/// ```
/// assert_eq!(["=A1", "'=A1", "'tis", "-1"].map(mlt_io::formula), [Some("=A1"), Some("=A1"), None, None]);
/// ```
pub fn formula(text: &str) -> Option<&str> {
    let bare = text.trim_start_matches('\'');
    let is_padding = |letter: char| (letter.is_whitespace() || letter.is_control()) && !matches!(letter, '\t' | '\r');
    let mut letters = bare.trim_start_matches(is_padding).chars();
    let runs = match letters.next()? {
        '=' | '@' | '\t' | '\r' | '＝' | '＠' | '＋' | '－' => true,
        '+' | '-' => !is_harmless_after_sign(letters.as_str()),
        _ => false,
    };
    runs.then_some(bare)
}

/// Tells whether a text is nothing, or a number in any of its usual spellings.
fn is_harmless_after_sign(rest: &str) -> bool {
    let is_numeral = rest.contains(|letter: char| letter.is_ascii_digit())
        && rest.chars().all(|letter| letter.is_ascii_digit() || ".,%$€£".contains(letter));
    rest.is_empty() || is_numeral || !rest.starts_with(['+', '-']) && fast_float2::parse(rest).is_ok_and(f64::is_finite)
}

/// Appends the shortest text that reads back as `value`. A whole number has no `.0`.
pub fn push_number(out: &mut Vec<u8>, value: f64) {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(value);
    out.extend_from_slice(text.strip_suffix(".0").unwrap_or(text).as_bytes());
}
