//! Where a table starts, and whether its first row names the columns.

use std::borrow::Cow;

use foldhash::HashSet;
use mlt_core::spelling::is_placeholder;

use super::sample::Row;
use super::units::is_unit;
use crate::ReadOptions;
use crate::values::date::is_date;
use crate::values::missing::Missing;
use mlt_core::number::is_numeral;

/// The most rows above a table that are taken for titles.
const MOST_TITLES: usize = 50;
/// The longest text that is taken for a name without other evidence.
const LONGEST_NAME: usize = 50;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Data,
    /// Texts above texts, with nothing to show that they are of a kind.
    LikelyHeader,
    Header,
}

pub struct Judge<'a> {
    pub options: &'a ReadOptions,
    pub missing: &'a Missing,
}

impl Judge<'_> {
    /// Returns how many of `rows` lie above the table, whose rows have `width` cells.
    pub fn titles(&self, rows: &[Row<'_>], width: usize) -> usize {
        let is_full = |row: &Row<'_>| row.fits(width) && row.cells[1..width].iter().all(|cell| !cell.is_empty());
        let above = |starts: &dyn Fn(&Row<'_>) -> bool| rows.iter().take(MOST_TITLES).position(starts).unwrap_or(0);
        if let Some(at) = self.expected_header(rows, width) {
            return at;
        }
        // Anything may stand above a clear header, unless it is itself the header that the caller expects.
        let titles = above(&is_full);
        let is_named = |row: &Row<'_>| row.fits(width) && self.is_expected(row);
        if titles > 0 && !rows[..titles].iter().any(is_named) && self.verdict(&rows[titles..]) == Verdict::Header {
            return titles;
        }
        // A title that is as wide as the table, as any is above one column, is a comment or has an empty row below it.
        let is_apart = |above: &Row<'_>, row: &Row<'_>| {
            row.lines.start > above.lines.end || above.reach() == 0 || above.text.starts_with('#')
        };
        let starts = |&at: &usize| is_apart(&rows[at - 1], &rows[at]) && !rows[at].text.starts_with('#');
        if let Some(at) = (1..rows.len().min(MOST_TITLES)).find(starts)
            && self.options.header != Some(false)
            && is_full(&rows[at])
            && rows[..at].iter().all(|row| !is_named(row) && (row.reach() == 0 || self.is_word(&row.cells[0])))
            && (is_named(&rows[at]) || width == 1 && self.heads_column(rows, at))
        {
            return at;
        }
        // Otherwise only a comment or a lone text may, since a short row of data is an error.
        let is_lone = |row: &Row<'_>| row.cells.len() == 1 && !is_numeral(&row.cells[0]);
        above(&|row| row.fits(width) || !(is_lone(row) || row.text.starts_with('#')))
    }

    /// Finds a header below titles by the names that the caller will look for: it has more of them than any row above,
    /// and cannot be a row of data.
    fn expected_header(&self, rows: &[Row<'_>], width: usize) -> Option<usize> {
        let expected = self.expected();
        let count = |row: &Row<'_>| {
            row.filled().map(str::to_lowercase).filter(|cell| expected.contains(cell)).collect::<HashSet<_>>().len()
        };
        let may_be_title = |row: &&Row<'_>| row.reach() == 0 || row.filled().any(|cell| self.is_word(cell));
        let candidates = rows.iter().take(if expected.is_empty() { 0 } else { MOST_TITLES }).take_while(may_be_title);
        let (at, most) = candidates.map(count).enumerate().min_by_key(|&(_, count)| std::cmp::Reverse(count))?;
        let (row, body) = (&rows[at], &rows[at + 1..]);
        let names = || row.cells.iter().enumerate().filter(|(_, cell)| expected.contains(&cell.to_lowercase()));
        let heads_values =
            |(column, cell): (usize, &Cow<'_, str>)| self.is_word(cell) && self.holds_values(body, column);
        // Among words alone, one name may be a value. So may several, unless the first row has none.
        let is_header = at > 0
            && self.options.header != Some(false)
            && row.fits(width)
            && names().all(|(column, name)| self.present(body, column).all(|cell| cell != name))
            && match row.cells.iter().enumerate().any(heads_values) {
                true => most > 1 || !row.filled().any(is_value),
                false => most > 1 && count(&rows[0]) == 0,
            };
        is_header.then_some(at)
    }

    /// Tells whether the row `at` names a column of numbers or of a few classes, which holds nothing from above.
    fn heads_column(&self, rows: &[Row<'_>], at: usize) -> bool {
        let (above, body) = rows.split_at(at + 1);
        let distinct: HashSet<&str> = self.present(body, 0).collect();
        self.is_word(&rows[at].cells[0])
            && above.iter().all(|row| !distinct.contains(&*row.cells[0]))
            && (self.holds_values(body, 0) || (1..=body.len() / 5).contains(&distinct.len()))
    }

    /// Tells whether the first of `rows` is a header as R writes it: with no name for a first column of row names.
    pub fn lacks_first_name(&self, rows: &[Row<'_>], width: usize) -> bool {
        let [names, body @ ..] = rows else { return false };
        let mut row_names = HashSet::default();
        names.cells.len() + 1 == width
            && (width > 2 || names.text.starts_with('"') || self.is_expected(names))
            && names.cells.iter().all(|name| self.is_word(name))
            && body.first().is_some_and(|row| row.fits(width))
            && body.iter().all(|row| row_names.insert(&row.cells[0]))
            && self.verdict(body) != Verdict::Header
    }

    /// Judges the first of `rows` by the others.
    pub fn verdict(&self, rows: &[Row<'_>]) -> Verdict {
        let (first, body) = (&rows[0], &rows[1..]);
        let below = |column| self.present(body, column);
        let names = || first.cells[..first.reach()].iter().map(|cell| &**cell).enumerate();
        if self.is_expected(first)
            || names().any(|(column, name)| self.is_word(name) && self.holds_values(body, column))
            || is_counted(first, body)
        {
            return Verdict::Header;
        }
        // pandas leaves the first column unnamed.
        if names().any(|(column, name)| !(self.is_word(name) || column == 0 && name.is_empty())) {
            return Verdict::Data;
        }
        // A value of a category recurs below; a name does not.
        let votes = names().map(|(column, name)| {
            let distinct: HashSet<&str> = below(column).collect();
            let same_length = distinct.len() > 4 && distinct.iter().all(|cell| cell.len() == name.len());
            match 2 * distinct.len() <= below(column).count() {
                _ if distinct.contains(name) || same_length => -2,
                _ if name.chars().count() > LONGEST_NAME => -2,
                is_category => i32::from(is_category),
            }
        });
        if votes.sum::<i32>() >= 0 { Verdict::LikelyHeader } else { Verdict::Data }
    }

    /// Tells whether the second of `rows`, below their header, gives the units of the others: it has no value, it has
    /// a unit above numbers, and none of its words recurs below. Dashes above all the numbers say that there are none.
    pub fn gives_units(&self, rows: &[Row<'_>]) -> bool {
        let [names, first, body @ ..] = rows else { return false };
        let words = || first.cells.iter().enumerate().filter(|(_, cell)| !self.is_absent(cell));
        if words().any(|(_, cell)| is_value(cell)) {
            return false;
        }
        if words().next().is_none() {
            let is_dash = |cell: &str| !cell.is_empty() && cell.chars().all(|sign| "-–—".contains(sign));
            let is_numeric = |column: usize| self.present(body, column).next().is_some_and(is_numeral);
            let numeric = Vec::from_iter(first.cells.iter().enumerate().filter(|own| is_numeric(own.0)));
            return numeric.len() > 1 && numeric.iter().all(|own| is_dash(own.1));
        }
        // In a column that the caller reads as texts, such as a model's category, `L` is a value.
        let is_verbatim = |name: &str| self.options.verbatim.iter().any(|own| own.eq_ignore_ascii_case(name));
        let holds_amounts =
            |column| self.holds_values(body, column) && !names.cells.get(column).is_some_and(|name| is_verbatim(name));
        let units = words().filter(|&(column, word)| is_unit(word) && holds_amounts(column)).count();
        // Beside a single unit, a word above words may be the name of a row of data.
        (units > 1 || units == 1 && words().all(|(column, word)| is_unit(word) || self.holds_values(body, column)))
            && words().all(|(column, word)| self.present(body, column).all(|cell| cell != word))
    }

    /// Returns the cells of a column that are not missing.
    fn present<'r>(&self, rows: &'r [Row<'_>], column: usize) -> impl Iterator<Item = &'r str> {
        let cells = rows.iter().filter_map(move |row| row.cells.get(column));
        cells.map(|cell| &**cell).filter(|cell| !self.is_absent(cell))
    }

    fn holds_values(&self, rows: &[Row<'_>], column: usize) -> bool {
        self.present(rows, column).take(20).map(|cell| if is_value(cell) { 1 } else { -1 }).sum::<i32>() > 0
    }

    /// Tells whether the row holds a name that the caller will look for.
    pub fn is_expected(&self, row: &Row<'_>) -> bool {
        let names = self.expected();
        !names.is_empty() && row.filled().any(|cell| names.contains(&cell.to_lowercase()))
    }

    fn expected(&self) -> HashSet<String> {
        let names = self.options.expected.iter().filter(|name| !name.is_empty() && !is_numeral(name));
        names.map(|name| name.trim().to_lowercase()).collect()
    }

    fn is_absent(&self, cell: &str) -> bool {
        self.missing.is_text(cell) || is_placeholder(cell)
    }

    fn is_word(&self, cell: &str) -> bool {
        !self.is_absent(cell) && !is_value(cell)
    }
}

fn is_value(cell: &str) -> bool {
    // `Jan 2024` is as likely the name of a column.
    is_numeral(cell)
        || (cell.starts_with(|letter: char| letter.is_ascii_digit()) || cell.contains(',')) && is_date(cell)
}

/// Tells whether the names count up, as pandas' `0,1,2` and a row of years do, above rows that are nothing like them.
fn is_counted(first: &Row<'_>, body: &[Row<'_>]) -> bool {
    let skipped = usize::from(!is_numeral(&first.cells[0]));
    let names = &first.cells[skipped..first.reach().max(skipped)];
    let Some(Ok(start @ (0 | 1900..=2100))) = names.first().map(|name| name.parse::<usize>()) else { return false };
    let counts = names.len() >= 2 && names.iter().zip(start..).all(|(name, count)| *name == count.to_string());
    let is_near = |cell: &str| cell.parse::<usize>().is_ok_and(|value| value.abs_diff(start) <= 100 + names.len());
    let unlike = |row: &Row<'_>| {
        row.filled().skip(skipped).filter(|cell| !is_near(cell)).count() >= names.len().div_ceil(2).max(2)
    };
    let has_index = first.cells[0].is_empty() && start == 0 && body.iter().all(|row| !row.cells[0].is_empty());
    counts && body.len() > 1 && (has_index || body.iter().all(unlike))
}
