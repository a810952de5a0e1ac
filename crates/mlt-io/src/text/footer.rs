//! Notes below a table, such as `Source: ...`.
//!
//! A row of data may have its first cell alone, too. So a footer must say what it is or be a sentence that is set apart,
//! and the table's own first column must not end in sentences.

use crate::error::shown;

/// A footer has at most this many lines, empty ones among them.
pub const MOST_LINES: usize = 40;

/// Tells whether a text starts as notes do.
pub fn is_marked(text: &str) -> bool {
    const WORDS: &str = "source,sources,data source,note,notes,footnote,footnotes,remarks,last updated,generated,exported,\
                         quelle,quellen,anmerkung,hinweis,stand,fuente,fonte,nota,bron";
    let is_word = |(start, _): (&str, _)| WORDS.split(',').any(|word| word.eq_ignore_ascii_case(start.trim_end()));
    text.split_once(':').is_some_and(is_word) || text.starts_with(['*', '#', '©', '†']) && is_sentence(text)
}

fn is_sentence(text: &str) -> bool {
    text.split_whitespace().nth(2).is_some() && text.contains(char::is_alphabetic)
}

/// Returns the notice, if the last `lines` of a file, which have a text at their start and are otherwise no rows, are a
/// footer. The `first` of them `is_apart` if an empty line precedes it. `above` is the first cell of the last row.
pub fn notice(above: &str, first: &str, is_apart: bool, lines: usize) -> Option<String> {
    let is_footer = match is_marked(first) {
        true => is_apart || !is_sentence(above) && !is_marked(above),
        false => is_apart && is_sentence(first) && !is_sentence(above),
    };
    is_footer.then(|| match lines {
        1 => format!("skipped a line below the table: `{}`", shown(first)),
        _ => format!("skipped {lines} lines below the table, from `{}`", shown(first)),
    })
}
