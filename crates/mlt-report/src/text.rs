//! Text made safe and short enough for a page. Escaping is maud's job.

/// The most characters kept of a name.
pub(crate) const NAME: usize = 300;
/// The most characters kept of a paragraph.
pub(crate) const PROSE: usize = 20_000;

/// Keeps at most `most` characters, without those that XML forbids or that reverse the text around them.
pub(crate) fn clean(text: impl Into<String>, most: usize) -> String {
    let text = text.into();
    let mut allowed = text.chars().filter(|&c| match c {
        '\n' | '\t' => true,
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => false,
        _ => !c.is_control(),
    });
    let mut kept: String = allowed.by_ref().take(most).collect();
    kept.extend(allowed.next().map(|_| '…'));
    kept
}

/// Cleans a name.
pub(crate) fn name(text: impl Into<String>) -> String {
    clean(text, NAME)
}

/// Estimates the width of a text in ems. Empirical, and on the wide side of common sans-serif fonts.
pub(crate) fn ems(text: &str) -> f64 {
    text.chars().map(advance).sum()
}

fn advance(c: char) -> f64 {
    match c {
        'i' | 'j' | 'l' | 'I' | ' ' | '\u{a0}' | '.' | ',' | ':' | ';' | '\'' | '|' => 0.31,
        'f' | 'r' | 't' | '(' | ')' | '[' | ']' | '-' | '/' | '!' => 0.4,
        'm' | 'M' | 'W' | '%' | '@' | '…' | '—' | '\u{2e80}'.. => 1.0,
        'w' | '<' | '>' | '=' | '+' | '&' | '#' | '−' | '≤' | '≥' => 0.84,
        _ if c.is_uppercase() => 0.73,
        _ => 0.62,
    }
}

/// Shortens a text to a width in ems. The middle goes, since long names often differ only at their ends.
pub(crate) fn shorten(text: &str, room: f64) -> String {
    if ems(text) <= room {
        return text.to_owned();
    }
    let fitting = |chars: &mut dyn Iterator<Item = char>, share: f64| -> Vec<char> {
        let mut left = (room - advance('…')) * share;
        let fits = |&c: &char| {
            left -= advance(c);
            left >= 0.0
        };
        chars.take_while(fits).collect()
    };
    let (head, tail) = (fitting(&mut text.chars(), 0.65), fitting(&mut text.chars().rev(), 0.35));
    head.into_iter().chain(['…']).chain(tail.into_iter().rev()).collect()
}

/// Breaks a text at spaces into at most `most` lines of a width in ems. The last line takes whatever is left.
pub(crate) fn wrap(text: &str, room: f64, most: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_ascii_whitespace() {
        let full = lines.len() == most;
        match lines.last_mut() {
            Some(line) if full || ems(line) + advance(' ') + ems(word) <= room => *line += &format!(" {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

/// Writes a number with as few digits as name it exactly, and with an exponent unless it is `plain`.
pub(crate) fn exact(value: f64, plain: bool) -> String {
    if value == 0.0 {
        return "0".into();
    }
    let mut digits = if plain { format!("{}", value.abs()) } else { format!("{:e}", value.abs()) };
    let whole = digits.find('.').unwrap_or(digits.len());
    if plain && whole > 4 {
        (1..whole).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, ','));
    }
    format!("{}{digits}", if value < 0.0 { "−" } else { "" }).replace('-', "−").trim_end_matches("e0").into()
}

/// Tells whether a number of this size reads well without an exponent.
pub(crate) fn is_plain(value: f64) -> bool {
    (1e-4..1e7).contains(&value.abs())
}

/// Writes a number to three significant digits, or to the unit if that keeps more.
pub(crate) fn rounded(value: f64) -> String {
    let short = match value.abs() {
        100.0..1e7 => value.round(),
        _ => format!("{value:.2e}").parse().ok().filter(|short: &f64| short.is_finite()).unwrap_or(value),
    };
    exact(short, is_plain(short))
}

/// Says how much of something is shown, if not all of it is.
pub(crate) fn shown(kept: usize, all: usize, things: &str) -> Option<String> {
    (kept < all).then(|| format!("Showing {} of {} {things}.", exact(kept as f64, true), exact(all as f64, true)))
}
