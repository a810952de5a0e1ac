//! A last row that is the total of the others.
//!
//! A label alone is not enough, since `Total` may name a company or a class. The row's cells must bear it out.

use mlt_core::table::{Cell, Texts};

use super::gather::{Draft, replace_texts};
use crate::values::date::is_date;
use crate::values::number::{Mark, UNITS, undressed};

/// How far a total may be from the sum, as a share of it. The cells may have been rounded after they were added up.
const SLACK: f64 = 0.005;
/// So many rows of a file's last table show that a value which outweighs them all is a total.
const ROWS_TO_OUTWEIGH: usize = 100;

/// Tells whether `text` is what spreadsheets and people call a total.
pub fn is_label(text: &str) -> bool {
    const LABELS: [&str; 8] = ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal"];
    LABELS.iter().any(|label| label.eq_ignore_ascii_case(text.trim_end_matches([':', ' '])))
}

impl Draft {
    /// Drops the last row if it is plainly a total, and warns if it only has the label of one. It must be the file's
    /// last, and its texts must not have been settled. `is_whole` tells whether these are all the file's rows.
    pub fn drop_total(&mut self, is_whole: bool) -> Option<String> {
        let (width, last) = (self.columns.len(), self.cells.len() / self.columns.len() - 1);
        let cell = |row: usize, column: usize| Cell::unpack(self.cells[row * width + column]);
        let text = |row, column: usize| match cell(row, column) {
            Cell::Text(index) => Some(self.columns[column].texts.get(index)),
            _ => None,
        };
        let first = (0..width).find(|&column| cell(last, column) != Cell::Missing);
        let own = first.and_then(|column| Some((column, text(last, column).filter(|text| is_label(text))?)));
        let label = own.map(|own| own.1).or(self.unread_label.as_deref())?.to_owned();
        let mut stands_out = false;
        if let Some((column, _)) = own {
            if (0..last).any(|row| cell(row, column) == cell(last, column)) {
                return None;
            }
            let is_value = |row| matches!(cell(row, column), Cell::Number(_)) || text(row, column).is_some_and(is_date);
            stands_out = last > 1 && (0..last).all(|row| is_value(row) || cell(row, column) == Cell::Missing);
        }
        // A label with nothing beside it in the columns that are read is no row of data either.
        let filled = |row: usize| (0..width).filter(|&column| cell(row, column) != Cell::Missing).count();
        stands_out |= last > 1 && filled(last) == usize::from(own.is_some()) && filled(last - 1) > filled(last) + 1;
        let vote = |column| [Mark::Point, Mark::Comma].map(|mark| self.vote(column, mark, is_whole)).into_iter().max();
        let line = self.line(last);
        if !(stands_out || last > 1 && (0..width).filter_map(vote).flatten().sum::<isize>() > 0) {
            return Some(format!("line {line} starts with `{label}` but is read as data; delete it if it is a total"));
        }
        let row = self.cells.split_off(last * width);
        row.into_iter().enumerate().for_each(|(column, cell)| self.forget(column, Cell::unpack(cell)));
        Some(format!("skipped line {line}, which starts with `{label}` and is the total of the others"))
    }

    /// Returns 1 if a column's last number is the sum of the others, of which several are not 0; 0 if it is their mean, or
    /// too few show anything; and otherwise −1.
    fn vote(&self, column: usize, mark: Mark, is_whole: bool) -> Option<isize> {
        let amount = |text: &str| mark.grouped(&undressed(text, text.chars().find(|sign| UNITS.contains(sign))));
        let mut numbers = self.column(column).map(|cell| match cell {
            Cell::Number(value) => Some(value).filter(|value| value.is_finite()),
            Cell::Text(index) => amount(self.columns[column].texts.get(index)),
            Cell::Missing => None,
        });
        let total = numbers.next_back()??;
        let (rows, count, sum, size) = numbers.flatten().fold((0.0, 0, 0.0, 0.0), |(rows, count, sum, size), value| {
            (rows + 1.0, count + usize::from(value != 0.0), sum + value, size + value.abs())
        });
        let is_near = |value: f64| (total - value).abs() <= SLACK * total.abs();
        Some(match is_whole {
            true if count > 1 && total != 0.0 && is_near(sum) => 1,
            true => -isize::from(count > 0 && !is_near(sum) && !is_near(sum / rows)),
            false => isize::from(count >= ROWS_TO_OUTWEIGH && total.abs() >= size),
        })
    }

    /// Drops the text of a `cell` that has been removed from a column, unless another cell has it.
    fn forget(&mut self, column: usize, cell: Cell) {
        let Cell::Text(gone) = cell else { return };
        if self.column(column).all(|other| other != cell) {
            let (old, mut kept) = (&self.columns[column].texts, Texts::default());
            old.iter().zip(0..).filter(|own| own.1 != gone).for_each(|own| _ = kept.push(own.0));
            self.columns[column].texts = kept;
            let moved = |index: usize| Cell::Text(index as u32 - u32::from(index as u32 > gone));
            replace_texts(&mut self.cells, self.columns.len(), column, moved);
        }
    }
}
