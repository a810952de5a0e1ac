//! Cells that are shown as percentages. A sheet stores `12%` as 0.12, and its CSV file has `12%`.
//!
//! `calamine` gives a cell's format or its formula, but not both. So a workbook with such a format takes a further pass.

use std::ops::RangeInclusive;

use super::damaged;
use super::rows::{COLUMNS, Workbook};
use crate::Problem;
use crate::typed::guarded;

/// For each column, the runs of rows that are shown as percentages, in order.
#[derive(Default)]
pub struct Percents(Vec<Vec<RangeInclusive<u32>>>);

impl Percents {
    pub fn find(workbook: &mut Workbook<'_>, sheet: &str) -> Result<Self, Problem> {
        guarded(damaged, || {
            let mut cells = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
            let formats = cells.styles().iter().map(|style| style.number_format.as_ref());
            let styles: Vec<bool> = formats.map(|own| own.is_some_and(|own| is_percent(&own.format_code))).collect();
            if !styles.contains(&true) {
                return Ok(Self::default());
            }
            let mut columns = vec![Vec::<RangeInclusive<u32>>::new(); COLUMNS];
            while let Some((row, column, style)) = cells.next_style_id().map_err(damaged)? {
                let Some(runs) = columns.get_mut(column as usize).filter(|_| styles[style]) else { continue };
                match runs.last_mut() {
                    Some(run) if row <= *run.end() => {}
                    Some(run) if row - 1 == *run.end() => *run = *run.start()..=row,
                    _ => runs.push(row..=row),
                }
            }
            Ok(Self(columns))
        })
    }

    /// Tells whether a cell is one of them. Rows and columns count from 0.
    pub fn has(&self, (row, column): (u32, u32)) -> bool {
        let run = self.0.get(column as usize).and_then(|runs| runs.get(runs.partition_point(|run| *run.end() < row)));
        run.is_some_and(|run| run.contains(&row))
    }
}

/// Tells whether a format multiplies by 100: it has a `%` that is not quoted, escaped or in brackets.
fn is_percent(format: &str) -> bool {
    let mut letters = format.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '%' => return true,
            '"' => letters.find(|&letter| letter == '"'),
            '[' => letters.find(|&letter| letter == ']'),
            '\\' | '_' | '*' => letters.next(),
            _ => None,
        };
    }
    false
}
