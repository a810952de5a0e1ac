//! Where the table lies in a sheet, judged from its first rows.
//!
//! The columns that most rows fill are shown to the judge of delimited text, which finds the titles and the header.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::rows::{Row, Rows};
use crate::Problem;
use crate::delimited::sniff::{self, Judge, Verdict};
use crate::error::shown;

/// The most rows that are judged, and the most values in them.
const HEAD_ROWS: usize = 1000;
const HEAD_VALUES: usize = 1 << 19;

pub struct Layout<'a> {
    /// The sheet's columns that are the table's, in order, each with its name.
    pub columns: BTreeMap<usize, Option<String>>,
    pub header: bool,
    /// The rows of data that were read to learn this.
    pub body: Vec<Row<'a>>,
    pub notices: Vec<String>,
}

impl<'a> Layout<'a> {
    /// Takes the first `rows` and judges them, unless there are none.
    pub fn take(rows: &mut Rows<'a, '_>, judge: &Judge<'_>) -> Result<Option<Self>, Problem> {
        let (mut head, mut values) = (Vec::new(), 0);
        while head.len() < HEAD_ROWS
            && values < HEAD_VALUES
            && let Some(row) = rows.next()?
        {
            values += row.values.len();
            head.push(row);
        }
        Ok((!head.is_empty()).then(|| Self::of(head, judge)))
    }

    fn of(mut head: Vec<Row<'a>>, judge: &Judge<'_>) -> Self {
        let usual = usual_columns(&head);
        let shown_rows = head.iter().enumerate().filter_map(|(index, row)| as_text(index, row, &usual));
        let sample: Vec<sniff::Row<'_>> = shown_rows.take((2 * HEAD_VALUES).div_ceil(usual.len())).collect();
        let sample = &sample[judge.titles(&sample, usual.len())..];
        let header = judge.options.header.unwrap_or_else(|| judge.verdict(sample) != Verdict::Data);
        let start = sample[0].lines.start;
        let units = (header && judge.gives_units(sample)).then(|| sample[1].lines.start);

        let titles = head[..start].last().map(|last| {
            let (first, title) = (head[0].number, shown(&head[0].values[0].1.spelled()));
            match last.number {
                last if last == first => format!("skipped row {first} above the table: `{title}`"),
                last => format!("skipped rows {first} to {last} above the table, from `{title}`"),
            }
        });
        let units_notice = units.map(|index| format!("skipped row {}, which gives units", head[index].number));
        let notices = titles.into_iter().chain(units_notice).collect();
        let body = head.split_off(units.unwrap_or(start) + usize::from(header));
        let names = head.get(start).into_iter().flat_map(|row| &row.values);
        let mut columns: BTreeMap<usize, Option<String>> = usual.iter().map(|&column| (column, None)).collect();
        columns.extend(names.map(|(column, name)| (*column, Some(name.spelled().into()))));

        // A column without a name belongs to the table if it has values and no empty column sets it apart.
        let filled: BTreeSet<usize> = body.iter().flat_map(|row| &row.values).map(|value| value.0).collect();
        let [first, last] =
            [columns.keys().next(), columns.keys().next_back()].map(|end| *end.expect("a usual column"));
        let first = (0..first).rev().take_while(|column| filled.contains(column)).last().unwrap_or(first);
        let last = (last + 1..).take_while(|column| filled.contains(column)).last().unwrap_or(last);
        // Without names, columns go by their places, so an empty one is kept.
        for column in (first..=last).filter(|column| !header || filled.contains(column)) {
            columns.entry(column).or_default();
        }
        Self { columns, header, body, notices }
    }
}

/// Returns the columns that are filled over half as often as the fullest, from the first long row on.
fn usual_columns(head: &[Row<'_>]) -> Vec<usize> {
    let longest = head.iter().map(|row| row.values.len()).max().unwrap_or(0);
    let mut counts = BTreeMap::<usize, usize>::new();
    for (column, _) in head.iter().skip_while(|row| 2 * row.values.len() <= longest).flat_map(|row| &row.values) {
        *counts.entry(*column).or_default() += 1;
    }
    let most = counts.values().copied().max().unwrap_or(0);
    counts.into_iter().filter(|(_, count)| 2 * count > most).map(|(column, _)| column).collect()
}

/// Returns some `columns` of a row as text, with the row's `index` as its line, unless they are all blank.
fn as_text<'r>(index: usize, row: &'r Row<'_>, columns: &[usize]) -> Option<sniff::Row<'r>> {
    let mut cells = vec![Cow::Borrowed(""); columns.len()];
    for (column, value) in &row.values {
        columns.binary_search(column).into_iter().for_each(|place| cells[place] = value.spelled());
    }
    let mut row = sniff::Row { cells, lines: index..index + 1, text: "" };
    // A title in delimited text is a line of one field.
    if row.reach() == 1 {
        row.cells.truncate(1);
    }
    (row.reach() > 0).then_some(row)
}
