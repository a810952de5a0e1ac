//! Choosing the bins from rows.

use std::ops::Range;

use mlt_core::parallel::Blocks;
use mlt_core::simd::prefetch;
use mlt_core::{Features, Row, Seed};

use super::column::{BYTE_BINS, Column, Run, runs};
use super::{Resolution, WIDE, cell};

/// The most rows that place the edges: about 256 for each bin.
const SAMPLE: usize = 1 << 16;
/// The bins that the columns of a wide sparse matrix share, in proportion to their entries.
const SPARSE_BINS: f64 = (1 << 17) as f64;
/// Columns that are copied out together: a cache line of a row.
const TOGETHER: usize = 8;
/// How many rows ahead memory is asked for. Empirical.
const AHEAD: usize = 16;
/// The cost of sorting, for each value, in multiply-adds.
const SORT_WORK: usize = 64;

/// Returns the bins of each cell of a dense or coded row.
pub(super) fn dense(x: &Features<'_>, rows: &[u32], weights: Option<&[f64]>, resolution: Resolution) -> Vec<Column> {
    let (numbers, cells) = (x.n_dense_columns(), x.entries_per_row());
    let sample = sample(rows);
    let own: Option<Vec<f64>> = weights.map(|weights| sample.iter().map(|&row| weights[row as usize]).collect());
    let learn = |group: Range<usize>| {
        let mut values = vec![0.0; group.len() * sample.len()];
        for (at, &row) in sample.iter().enumerate() {
            ask_for(x, sample.get(at + AHEAD), group.start);
            let row = x.row(row as usize);
            group.clone().enumerate().for_each(|(k, column)| values[k * sample.len() + at] = cell(row, column));
        }
        let mut found: Vec<_> = values.chunks(sample.len()).map(|values| runs(values, own.as_deref())).collect();
        if sample.len() < rows.len() {
            complete(x, rows, group.start, &mut found[..numbers.clamp(group.start, group.end) - group.start]);
        }
        let column = |(column, runs): (usize, Vec<Run>)| match column < numbers {
            true => Column::of_numbers(&runs, resolution.bins),
            false => Column::of_levels(runs, resolution.least_level * sample.len() as f64 / rows.len() as f64),
        };
        group.zip(found).map(column).collect::<Vec<_>>()
    };
    let blocks = Blocks::new(cells, SORT_WORK * sample.len()).at_least(TOGETHER / 2);
    let groups = |block: Range<usize>| block.clone().step_by(TOGETHER).map(move |at| at..block.end.min(at + TOGETHER));
    blocks.map(|block| groups(block).flat_map(&learn).collect::<Vec<_>>()).into_iter().flatten().collect()
}

/// Hints that the cells of a row, from `first` on, will soon be read.
#[inline(always)]
fn ask_for(x: &Features<'_>, row: Option<&u32>, first: usize) {
    match row.map(|&row| x.row(row as usize)) {
        Some(Row::Dense(values)) => prefetch(&values[first..values.len().min(first + TOGETHER)]),
        Some(Row::DenseF32(values)) => prefetch(&values[first..values.len().min(first + TOGETHER)]),
        _ => {}
    }
}

/// Returns one row from each of at most [`SAMPLE`] equal stretches, at a place that follows no period of the data.
fn sample(rows: &[u32]) -> Vec<u32> {
    let count = rows.len().min(SAMPLE);
    let pick = |at: usize| {
        let stretch = &rows[at * rows.len() / count..(at + 1) * rows.len() / count];
        stretch[Seed::default().nth(at as u64).bits() as usize % stretch.len()]
    };
    (0..count).map(pick).collect()
}

/// Adds the values that the sample missed to those columns, from `first` on, that have few.
fn complete(x: &Features<'_>, rows: &[u32], first: usize, found: &mut [Vec<Run>]) {
    let mut few: Vec<_> = (first..).zip(found).filter(|(_, runs)| runs.len() <= BYTE_BINS).collect();
    if few.is_empty() {
        return;
    }
    for (at, &row) in rows.iter().enumerate() {
        ask_for(x, rows.get(at + AHEAD), few[0].0);
        let row = x.row(row as usize);
        for (column, runs) in &mut few {
            let value = cell(row, *column);
            let at = runs.partition_point(|run| run.0 < value);
            if runs.get(at).is_none_or(|run| run.0 != value) && !value.is_nan() && runs.len() <= BYTE_BINS {
                runs.insert(at, (value, 0.0));
            }
        }
    }
}

/// Returns the bins of each column of a sparse matrix, in time and memory that follow its entries.
pub(super) fn sparse(x: &Features<'_>, rows: &[u32], weights: Option<&[f64]>, resolution: Resolution) -> Vec<Column> {
    let weight = |row: u32| weights.map_or(1.0, |weights| weights[row as usize]);
    let stored = |row: Row<'_>, visit: &mut dyn FnMut(usize, f64)| {
        row.for_each(|column, value| {
            if value != 0.0 {
                visit(column, value);
            }
        });
    };
    let mut starts = vec![0; x.n_columns() + 1];
    rows.iter().for_each(|&row| stored(x.row(row as usize), &mut |column, _| starts[column + 1] += 1));
    (0..x.n_columns()).for_each(|column| starts[column + 1] += starts[column]);
    let (entries, mut next) = (starts[x.n_columns()], starts.clone());
    let (mut values, mut own) = (vec![0.0; entries], weights.map(|_| vec![0.0; entries]));
    for &row in rows {
        stored(x.row(row as usize), &mut |column, value| {
            values[next[column]] = value;
            own.iter_mut().for_each(|own| own[next[column]] = weight(row));
            next[column] += 1;
        });
    }
    let total: f64 = rows.iter().map(|&row| weight(row)).sum();
    let learn = |column: usize| {
        let range = starts[column]..starts[column + 1];
        let own = own.as_ref().map(|own| &own[range.clone()]);
        let (is_wide, stored) = (x.n_columns() > WIDE, own.map_or(range.len() as f64, |own| own.iter().sum()));
        if is_wide && (range.is_empty() || stored < resolution.least_stored) {
            return Column::unused();
        }
        let mut runs = runs(&values[range.clone()], own);
        if range.len() < rows.len() {
            runs.insert(runs.partition_point(|run| run.0 < 0.0), (0.0, (total - stored).max(0.0)));
        }
        let share =
            (SPARSE_BINS * range.len() as f64 / entries.max(1) as f64).min(stored / resolution.least_stored / 2.0);
        Column::of_numbers(&runs, if is_wide { (3 + share as usize).min(resolution.bins) } else { resolution.bins })
    };
    let blocks = Blocks::new(x.n_columns(), SORT_WORK * entries / x.n_columns().max(1));
    blocks.map(|block| block.map(learn).collect::<Vec<_>>()).into_iter().flatten().collect()
}
