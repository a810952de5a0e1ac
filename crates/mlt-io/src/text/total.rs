//! A last row that is the total of the others.
//!
//! A label alone is not enough, since `Total` may name a company or a class. The row's cells must bear it out, as firmly
//! as the caller's [`TotalRow`] asks. Without a known label they must prove it. Rows of other statistics go with it.

use mlt_core::table::{Cell, Texts, find_column};

use super::gather::{Draft, replace_texts};
use super::summary;
use crate::values::date::is_date;
use crate::{Problem, TotalRow};
use mlt_core::number::{Mark, scaled, undressed, unit_of};

/// How far a total may be from the sum, as a share of it. The cells may have been rounded after they were added up.
const SLACK: f64 = 0.005;
/// So many rows of a file's last table show that a value which outweighs them all is a total.
const ROWS_TO_OUTWEIGH: usize = 100;
/// Fewer numbers than this add up to the next one by chance too often for that to be a proof.
const ROWS_TO_PROVE: usize = 5;
/// So many must add up to the last digit, where nothing else sets the row apart.
const ROWS_TO_PROVE_ALONE: usize = 20;
/// A number more than this many times the largest of its column is unlike the others.
const UNLIKE: f64 = 1.5;
/// The most rows of statistics below a table.
const MOST_SUMMARIES: usize = 8;

/// The judge of a file's last row.
pub struct Totals<'a> {
    rule: &'a TotalRow,
    /// `None` until a table has been delivered. Only a proof needs its columns' tallies, so they are otherwise left out.
    before: Option<Vec<Tally>>,
}

/// The numbers of one column.
#[derive(Default, Clone, Copy)]
struct Tally {
    rows: usize,
    /// The numbers that are not 0.
    count: usize,
    sum: f64,
    /// The sum and the largest of their sizes.
    size: f64,
    largest: f64,
}

/// What a cell of the last row is to the cells above it, from the least like a total to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    /// Their mean, or a sum of too little to show anything.
    Neither,
    /// A word, or a number like theirs.
    Ordinary,
    /// A number that is unlike theirs, but is not their sum.
    Unlike,
    Sum,
    /// Their sum, and not by chance.
    Proof,
}

impl Tally {
    fn with(self, value: f64) -> Self {
        let (rows, count) = (self.rows + 1, self.count + usize::from(value != 0.0));
        Self {
            rows,
            count,
            sum: self.sum + value,
            size: self.size + value.abs(),
            largest: self.largest.max(value.abs()),
        }
    }

    fn is_outweighed_by(self, total: f64) -> bool {
        self.count >= ROWS_TO_OUTWEIGH && total.abs() >= self.size
    }

    fn sign(self, total: f64) -> Sign {
        let is_near = |value: f64| (total - value).abs() <= SLACK * total.abs();
        let is_unlike = total.abs() > UNLIKE * self.largest;
        if self.count > 1 && total != 0.0 && is_near(self.sum) {
            // Numbers of both signs may add up to one like them, which must then match in more digits than chance gives.
            let is_exact = (10.0 * total).fract() != 0.0 && (total - self.sum).abs() <= 1e-12 * self.size;
            if (is_unlike || is_exact) && self.count >= ROWS_TO_PROVE { Sign::Proof } else { Sign::Sum }
        } else if is_near(self.sum) || is_near(self.sum / self.rows as f64) {
            Sign::Neither
        } else if is_unlike {
            Sign::Unlike
        } else {
            Sign::Ordinary
        }
    }
}

impl<'a> Totals<'a> {
    pub fn new(rule: &'a TotalRow) -> Self {
        Self { rule, before: None }
    }

    /// Takes note of the settled `cells` of a table that is not the file's last.
    pub fn count(&mut self, cells: &[f64], width: usize) {
        let tallies = self.before.get_or_insert_default();
        if matches!(self.rule, TotalRow::Proved { .. }) {
            tallies.resize(width, Tally::default());
            for row in cells.chunks_exact(width) {
                let numbers = tallies.iter_mut().zip(row).filter(|(_, value)| value.is_finite());
                numbers.for_each(|(tally, &value)| *tally = tally.with(value));
            }
        }
    }

    /// Drops the last row of the file's last table if it is a total, which may leave no row, and returns the notice.
    /// The table's texts must not have been settled.
    pub fn judge(&self, draft: &mut Draft) -> Result<Option<String>, Problem> {
        if *self.rule == TotalRow::Keep {
            return Ok(None);
        }
        if let Some(first) = self.summary(draft) {
            let (line, rows) = (draft.line(first), draft.n_rows() - first);
            if matches!(self.rule, TotalRow::Proved { .. }) && !LastRow::at(draft, first).is_sums(self) {
                let label = LastRow::at(draft, first).word().unwrap_or_default().to_owned();
                return Err(Problem::AmbiguousTotal { line, label });
            }
            (0..rows).for_each(|_| draft.drop_last());
            return Ok(Some(format!(
                "skipped {rows} rows from line {line}, which sum up the others; --total-row keep reads them as data"
            )));
        }
        let row = LastRow::at(draft, draft.n_rows() - 1);
        let (line, above) = (draft.line(row.index), row.index);
        let Some(label) = row.label.map(str::to_owned) else {
            return Ok(row.is_sums(self).then(|| {
                draft.drop_last();
                format!("skipped line {line}, which holds the sums of the others; --total-row keep reads it as data")
            }));
        };
        let is_total = match self.rule {
            _ if above == 0 && self.before.is_none() => Some(false),
            TotalRow::Skip => Some(true),
            _ if row.recurs() => return Ok(None),
            TotalRow::Proved { needed } => row.is_proved(self.before.as_deref().unwrap_or_default(), needed.as_deref()),
            _ => Some(above > 1 && row.is_likely(self.before.is_none())),
        };
        Ok(Some(match is_total {
            None => return Err(Problem::AmbiguousTotal { line, label }),
            Some(false) => {
                format!("line {line} starts with `{label}` but is read as data; --total-row skip leaves it out")
            }
            Some(true) => {
                draft.drop_last();
                format!("skipped line {line}, which starts with `{label}` and is the total of the others")
            }
        }))
    }

    /// Returns the first of several last rows that are a total and other statistics, each with a label of its own.
    fn summary(&self, draft: &Draft) -> Option<usize> {
        let rows = (1..draft.n_rows()).rev().take(MOST_SUMMARIES).map(|index| LastRow::at(draft, index));
        if draft.unread_label.as_deref().is_some_and(|label| !summary::is_total(label)) {
            return rows.skip(1).find(|row| row.is_sums(self)).map(|row| row.index);
        }
        let rows = Vec::from_iter(rows.take_while(|row| row.word().is_some_and(summary::is_label) && !row.recurs()));
        let first = rows.last()?.index;
        (rows.len() > 1 && first > rows.len() && rows.iter().any(|row| row.label.is_some())).then_some(first)
    }
}

/// One of the last rows, which may start with the label of a total.
struct LastRow<'a> {
    draft: &'a Draft,
    index: usize,
    label: Option<&'a str>,
    /// The column of the word that it starts with, unless the label is in a column that is not read.
    column: Option<usize>,
}

impl<'a> LastRow<'a> {
    fn at(draft: &'a Draft, index: usize) -> Self {
        let first = draft.filled(index).next();
        let word = first.and_then(|column| draft.text(index, column)).filter(|text| is_word(text));
        let unread = draft.unread_label.as_deref().filter(|_| index + 1 == draft.n_rows());
        let [own, unread] = [word, unread].map(|text| text.filter(|text| summary::is_total(text)));
        let column = first.filter(|_| own.is_some() || word.is_some() && unread.is_none());
        Self { draft, index, label: own.or(unread), column }
    }

    fn word(&self) -> Option<&'a str> {
        self.draft.text(self.index, self.column?)
    }

    /// Returns the columns in which the row has a value beside its label.
    fn beside(&self) -> impl Iterator<Item = usize> {
        self.draft.filled(self.index).filter(|&column| Some(column) != self.column)
    }

    /// Tells whether another row has the label too.
    fn recurs(&self) -> bool {
        let cell = |row, column| self.draft.cell(row, column);
        self.column.is_some_and(|column| (0..self.index).any(|row| cell(row, column) == cell(self.index, column)))
    }

    /// Tells whether the label stands among numbers or dates.
    fn stands_out(&self) -> bool {
        let is_other = |row, column| self.draft.text(row, column).is_some_and(|text| !is_date(text));
        self.column.is_some_and(|column| !(0..self.index).any(|row| is_other(row, column)))
    }

    /// Returns a column's last number under each decimal mark that reads it, with the tally of those above it.
    fn readings(&self, column: usize, before: Tally) -> impl Iterator<Item = (f64, Tally)> {
        self.readings_of_last(usize::MAX, column, before)
    }

    /// Is [`readings`](Self::readings), with so many of the `rows` above at most.
    fn readings_of_last(&self, rows: usize, column: usize, before: Tally) -> impl Iterator<Item = (f64, Tally)> {
        [Mark::Point, Mark::Comma].into_iter().filter_map(move |mark| {
            let amount = |text: &str| Some(scaled(mark.grouped(&undressed(text, unit_of(text)))?, text));
            let mut numbers = (0..=self.index).map(|row| match self.draft.cell(row, column) {
                Cell::Number(value) => Some(value).filter(|value| value.is_finite()),
                Cell::Text(index) => amount(self.draft.columns[column].texts.get(index)),
                Cell::Missing => None,
            });
            Some((numbers.next_back()??, numbers.rev().take(rows).flatten().fold(before, Tally::with)))
        })
    }

    /// Tells whether more speaks for a total than against it. `is_whole` tells whether the table is the whole file.
    fn is_likely(&self, is_whole: bool) -> bool {
        // A label with nothing beside it in the columns that are read is no row of data.
        let is_alone = self.beside().next().is_none()
            && self.draft.filled(self.index - 1).count() > 1 + usize::from(self.column.is_some());
        let vote = |(total, tally): (f64, Tally)| match tally.sign(total) {
            _ if !is_whole => isize::from(tally.is_outweighed_by(total)),
            Sign::Sum | Sign::Proof => 1,
            sign => -isize::from(sign != Sign::Neither && tally.count > 0),
        };
        let votes = self.beside().filter_map(|column| self.readings(column, Tally::default()).map(vote).max());
        self.stands_out() || is_alone || votes.sum::<isize>() > 0
    }

    /// Tells whether a row is a total whatever its label: a sum that is no chance, and beside it only sums, means and
    /// blanks.
    fn is_sums(&self, totals: &Totals<'_>) -> bool {
        // The nearest rows rule nearly every row out, so that no whole column is added up.
        let towers = |column| {
            let mut nearest = self.readings_of_last(ROWS_TO_OUTWEIGH, column, Tally::default());
            nearest.any(|(total, tally)| tally.count > 0 && total.abs() > UNLIKE * tally.largest)
        };
        if !self.beside().any(towers) || self.recurs() {
            return false;
        }
        let has_blanks =
            self.draft.filled(self.index - 1).any(|column| self.draft.cell(self.index, column) == Cell::Missing);
        let (may_be_rounded, mut is_proved) = (has_blanks && !matches!(totals.rule, TotalRow::Proved { .. }), false);
        let least = if has_blanks { ROWS_TO_PROVE } else { ROWS_TO_PROVE_ALONE };
        let fits = self.beside().all(|column| {
            let before = totals.before.as_ref().map_or(Some(Tally::default()), |all| all.get(column).copied());
            self.readings(column, before.unwrap_or_default()).any(|(total, tally)| {
                let is_exact = (total - tally.sum).abs() <= 1e-12 * tally.size;
                let (sign, outweighs) = (tally.sign(total), before.is_none() && tally.is_outweighed_by(total));
                is_proved |= sign == Sign::Proof && tally.count >= least && (is_exact || may_be_rounded);
                is_proved |= outweighs && may_be_rounded;
                outweighs || !matches!(sign, Sign::Ordinary | Sign::Unlike)
            })
        });
        fits && is_proved
    }

    /// Tells whether the row is a total, if its cells leave no doubt. `before` tallies the file's earlier tables.
    fn is_proved(&self, before: &[Tally], needed: Option<&str>) -> Option<bool> {
        let sign = |column: usize| {
            let readings = self.readings(column, before.get(column).copied().unwrap_or_default());
            readings.map(|(total, tally)| tally.sign(total)).max().unwrap_or(Sign::Ordinary)
        };
        let (signs, columns) = (self.beside().map(sign).collect::<Vec<_>>(), &self.draft.columns);
        match signs.iter().max() {
            None => (Some(find_column(columns, columns.len(), needed?).ok()?) != self.column).then_some(true),
            Some(Sign::Proof) if !signs.contains(&Sign::Ordinary) && !signs.contains(&Sign::Unlike) => Some(true),
            Some(Sign::Ordinary) if !self.stands_out() => Some(false),
            Some(_) => None,
        }
    }
}

/// Tells whether `text` is neither an amount nor a date.
fn is_word(text: &str) -> bool {
    !text.contains(|letter: char| letter.is_ascii_digit())
}

impl Draft {
    fn n_rows(&self) -> usize {
        self.cells.len() / self.columns.len()
    }

    fn cell(&self, row: usize, column: usize) -> Cell {
        Cell::unpack(self.cells[row * self.columns.len() + column])
    }

    fn text(&self, row: usize, column: usize) -> Option<&str> {
        if let Cell::Text(index) = self.cell(row, column) { Some(self.columns[column].texts.get(index)) } else { None }
    }

    /// Returns the columns in which a row has a value.
    fn filled(&self, row: usize) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(move |&column| self.cell(row, column) != Cell::Missing)
    }

    fn drop_last(&mut self) {
        let row = self.cells.split_off(self.cells.len() - self.columns.len());
        row.into_iter().enumerate().for_each(|(column, cell)| self.forget(column, Cell::unpack(cell)));
    }

    /// Drops the text of a `cell` that has been removed from a column, unless another cell has it.
    fn forget(&mut self, column: usize, cell: Cell) {
        let Cell::Text(gone) = cell else { return };
        if self.column(column).all(|other| other != cell) {
            let (old, mut kept) = (&self.columns[column].texts, Texts::default());
            old.iter().zip(0..).filter(|own| own.1 != gone).for_each(|own| _ = kept.push(own.0));
            kept.set_percent(old.is_percent());
            self.columns[column].texts = kept;
            let moved = |index: usize| Cell::Text(index as u32 - u32::from(index as u32 > gone));
            replace_texts(&mut self.cells, self.columns.len(), column, moved);
        }
    }
}
