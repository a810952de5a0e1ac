//! A table on a page.

use maud::{Markup, html};

use crate::text;

const MOST_ROWS: usize = 200;
const MOST_COLUMNS: usize = 24;
const LONGEST_CELL: usize = 1000;

/// Cells of text, capped in number and length.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Table {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    notes: Vec<String>,
}

impl Table {
    pub fn new(header: Vec<String>, rows: Vec<Vec<String>>) -> Self {
        let columns = rows.iter().map(Vec::len).fold(header.len(), usize::max);
        let notes = [text::shown(MOST_ROWS, rows.len(), "rows"), text::shown(MOST_COLUMNS, columns, "columns")];
        let kept =
            |row: Vec<String>| row.into_iter().take(MOST_COLUMNS).map(|c| text::clean(c, LONGEST_CELL)).collect();
        Self {
            header: kept(header),
            rows: rows.into_iter().take(MOST_ROWS).map(kept).collect(),
            notes: notes.into_iter().flatten().collect(),
        }
    }

    /// Tells whether most of a column is short numbers, which line up on the right.
    fn is_numeric(&self, column: usize) -> bool {
        let cells = || self.rows.iter().filter_map(|row| row.get(column)).filter(|cell| !cell.is_empty());
        let numbers = cells().filter(|cell| cell.trim_start_matches(['-', '−', '+']).starts_with(char::is_numeric));
        2 * numbers.count() > cells().count() && cells().all(|cell| cell.chars().count() <= 20)
    }

    pub fn markup(&self) -> Markup {
        let numeric: Vec<bool> = (0..MOST_COLUMNS).map(|column| self.is_numeric(column)).collect();
        let unbroken = |cell: &str| cell.split_whitespace().any(|word| word.chars().count() > 20);
        html! {
            div.table tabindex="0" {
                table {
                    @if self.header.iter().any(|name| !name.is_empty()) {
                        thead { tr {
                            @for (name, &number) in self.header.iter().zip(&numeric) {
                                th.number[number].long[unbroken(name)] scope="col" { (name) }
                            }
                        } }
                    }
                    tbody {
                        @for row in &self.rows {
                            tr {
                                @for (cell, &number) in row.iter().zip(&numeric) {
                                    td.number[number].long[unbroken(cell)] { (cell) }
                                }
                            }
                        }
                    }
                }
            }
            @if !self.notes.is_empty() { p.note { (self.notes.join(" ")) } }
        }
    }
}
