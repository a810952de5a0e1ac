use mlt_core::{Rng, Seed};

use super::*;

const ROWS: usize = 700;
const QUERIES: usize = 40;

/// Draws one value, given the row and the column.
type Draw = fn(&mut Rng, usize, usize) -> f64;

fn values(rows: usize, columns: usize, draw: Draw) -> Vec<f64> {
    let mut rng = Seed::default().nth(columns as u64).rng();
    (0..rows * columns).map(|at| draw(&mut rng, at / columns, at % columns)).collect()
}

fn dense(values: &[f64], columns: usize) -> Features<'static> {
    Features::dense(values.to_vec(), values.len() / columns, columns).unwrap()
}

fn sparse(values: &[f64], columns: usize) -> Features<'static> {
    let stored: Vec<usize> = (0..values.len()).filter(|&at| values[at] != 0.0).collect();
    let starts: Vec<usize> =
        (0..=values.len() / columns).map(|row| stored.partition_point(|&at| at < row * columns)).collect();
    let (indices, entries): (Vec<u32>, Vec<f64>) = stored.iter().map(|&at| ((at % columns) as u32, values[at])).unzip();
    Features::sparse(starts, indices, entries, columns).unwrap()
}

/// Sorts all rows by a squared distance, and keeps the first `k` for each query.
fn by_sorting(rows: usize, queries: usize, k: usize, square: impl Fn(usize, usize) -> f64) -> Vec<u32> {
    let nearest = |query| {
        let mut all: Vec<(f64, u32)> = (0..rows).map(|row| (square(query, row), row as u32)).collect();
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        all.into_iter().take(k).map(|(_, row)| row)
    };
    (0..queries).flat_map(nearest).collect()
}

fn rows_of(found: &[Neighbour]) -> Vec<u32> {
    found.iter().map(|neighbour| neighbour.row).collect()
}

#[test]
fn whole_numbers_are_ranked_as_by_sorting_in_any_layout_offset_and_units() {
    let few: Draw = |rng, _, _| rng.below(3) as f64;
    let rare: Draw = |rng, _, _| if rng.below(90) == 0 { 1.0 + rng.below(3) as f64 } else { 0.0 };
    for (columns, draw) in [(1, few), (3, few), (8, few), (9, few), (37, few), (12, rare), (300, rare)] {
        let all = values(ROWS + QUERIES, columns, draw);
        let row = |row: usize| &all[row * columns..][..columns];
        let square = |query, other| row(ROWS + query).iter().zip(row(other)).map(|(a, b)| (a - b) * (a - b)).sum();
        let expected = by_sorting(ROWS, QUERIES, 7, square);
        for (offset, unit) in [(0.0, 1.0), (1e9, 1.0), (0.0, 2_f64.powi(-1000)), (0.0, 2_f64.powi(1000))] {
            let moved: Vec<f64> = all.iter().map(|value| offset + value * unit).collect();
            let (stored, queries) = moved.split_at(ROWS * columns);
            for (stored, queries) in
                [(dense(stored, columns), dense(queries, columns)), (sparse(stored, columns), sparse(queries, columns))]
            {
                let found = Index::new(&stored, None).unwrap().nearest_to_each(&queries, 7).unwrap();
                assert_eq!(rows_of(&found), expected, "{columns} columns, offset {offset}, unit {unit:e}");
                assert_eq!(found[6].distance, square(0, expected[6] as usize).sqrt() * unit);
            }
        }
    }
}

#[test]
fn no_filter_loses_a_row_on_awkward_data_with_any_instructions() {
    let draws: [Draw; 8] = [
        |rng, _, _| rng.normal(),
        |rng, _, _| rng.normal() / rng.uniform().powi(3),
        |rng, _, column| rng.normal() * 0.1_f64.powi(column as i32 % 20),
        |rng, row, _| (row % 3) as f64 * 1e7 + rng.normal(),
        |rng, row, _| rng.normal() * 10_f64.powi(row as i32 % 7 * 60 - 180),
        |rng, row, _| if row % 50 == 0 { f64::MAX.copysign(rng.normal()) } else { rng.normal() },
        |rng, row, column| ((row % 97) as f64 * 0.1 + column as f64).sin() + 1e-7 * rng.normal(),
        |rng, row, _| if rng.below(70) == 0 { rng.normal() * 10_f64.powi(row as i32 % 3 * 200 - 200) } else { 0.0 },
    ];
    for ((kind, draw), columns) in
        draws.into_iter().enumerate().flat_map(|draw| [2, 7, 11, 150].map(|columns| (draw, columns)))
    {
        let all = values(ROWS + QUERIES, columns, draw);
        let layout = if kind == 7 { sparse } else { dense };
        let (stored, queries) = (layout(&all[..ROWS * columns], columns), dense(&all[(ROWS - 9) * columns..], columns));
        let scales: Vec<f64> = (0..columns).map(|column| [1.0, 0.3, 0.0, 7.0][column % 4]).collect();
        let metric = Metric::new(&stored, &scales);
        let expected =
            by_sorting(ROWS, queries.n_rows(), 4, |query, row| metric.square(queries.row(query), stored.row(row)));
        for bytes in Bytes::available() {
            let index = Index::with_bytes(stored.clone(), Some(&scales), bytes).unwrap();
            let found = index.nearest_to_each(&queries, 4).unwrap();
            assert_eq!(rows_of(&found), expected, "kind {kind}, {columns} columns, {bytes:?}");
            assert_eq!(found[0].distance, 0.0, "the first query is a stored row");
            let mut alone = [Neighbour::NONE; 4];
            for (query, found) in found.chunks(4).enumerate().step_by(5) {
                index.nearest(queries.row(query), &mut alone).unwrap();
                assert_eq!(alone, found);
            }
        }
    }
}

#[test]
fn products_of_bytes_are_exact_at_the_extremes() {
    for (bytes, count) in Bytes::available().flat_map(|bytes| (1..=bytes::TILE).map(move |count| (bytes, count))) {
        let (mut rng, most) = (Seed::default().rng(), bytes.levels() as i8);
        let leaf: Vec<u8> = (0..LEAF * 20).map(|_| [255, 255, 1, 77][rng.below(4)]).collect();
        let queries: Vec<[i8; 20]> = (0..count).map(|_| [0; 20].map(|_| [most, -most, 3][rng.below(3)])).collect();
        let mut out = [[0; LEAF]; bytes::TILE];
        bytes.dots(&leaf, &queries.iter().map(|query| &query[..]).collect::<Vec<_>>(), &mut out);
        for (query, out) in queries.iter().zip(out) {
            let product =
                |row: usize, j: usize| i32::from(leaf[(j / 4 * LEAF + row) * 4 + j % 4]) * i32::from(query[j]);
            assert_eq!(out, std::array::from_fn(|row| (0..20).map(|j| product(row, j)).sum()), "{bytes:?}");
        }
    }
}

#[test]
fn coded_and_single_precision_rows_equal_their_written_form() {
    let cells = values(ROWS, 3, |rng, _, column| match column {
        0 => rng.below(64) as f64 / 16.0,
        _ if rng.below(5) == 0 => -1.0,
        _ => (6 * column - 5 + rng.below(6)) as f64,
    });
    let coded = dense(&cells, 3).coded((1, 2), 13).unwrap();
    let mut written = vec![0.0; ROWS * 13];
    written.chunks_mut(13).enumerate().for_each(|(row, out)| coded.row(row).write(out));
    let single = Features::dense(written.iter().map(|&value| value as f32).collect::<Vec<_>>(), ROWS, 13).unwrap();
    let layouts = [dense(&written, 13), coded, single];
    let found =
        |stored, queries: &Features<'_>| Index::new(stored, None).unwrap().nearest_to_each(&queries.slice(0..50), 9);
    for (stored, queries) in layouts.iter().flat_map(|stored| layouts.iter().map(move |queries| (stored, queries))) {
        assert_eq!(found(stored, queries), found(&layouts[0], &layouts[0]));
    }
}

#[test]
fn only_admitted_rows_are_found() {
    for columns in [2, 20, 400] {
        let x = sparse(&values(200, columns, |rng, _, column| if column < 2 { rng.normal() } else { 0.0 }), columns);
        let index = Index::new(&x, None).unwrap();
        let found = index.nearest_among(&x, 3, &|query, row| (row as usize) < query).unwrap();
        let square =
            |query, row| if row < query { index.metric.square(x.row(query), x.row(row)) } else { f64::INFINITY };
        assert_eq!(rows_of(&found[9..]), by_sorting(200, 200, 3, square)[9..]);
        assert_eq!(rows_of(&found[3..6]), [0, u32::MAX, u32::MAX]);
    }
}

#[test]
fn a_search_among_many_rows_of_few_kinds_or_columns_looks_at_few() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    let copies: Draw = |_, row, column| ((row % 5) * column) as f64;
    for (columns, draw) in
        [(3, (|rng, _, _| rng.normal()) as Draw), (3, copies), (12, copies), (40, |rng, _, _| rng.normal())]
    {
        let (x, looks) = (dense(&values(20_000, columns, draw), columns), AtomicUsize::new(0));
        let admits = |_, _| looks.fetch_add(1, Relaxed) < usize::MAX;
        Index::new(&x, None).unwrap().nearest_among(&x.slice(0..100), 5, &admits).unwrap();
        assert!(looks.load(Relaxed) < 100 * 400, "{columns} columns: {looks:?} rows pass the filters");
    }
}

#[test]
fn a_warm_query_allocates_nothing() {
    for columns in [2, 20, 400] {
        let x = sparse(&values(ROWS, columns, |rng, _, column| if column < 3 { rng.normal() } else { 0.0 }), columns);
        let (index, mut out) = (Index::new(&x, None).unwrap(), [Neighbour::NONE; 30]);
        index.nearest(x.row(0), &mut out).unwrap();
        let all = || (0..50).for_each(|row| index.nearest(x.row(row), &mut out).unwrap());
        assert_eq!(allocation_counter::measure(all).count_total, 0);
    }
}

#[test]
fn bad_requests_are_errors() {
    let x = dense(&[1.0, 2.0, f64::NAN, 4.0], 1);
    assert!(matches!(Index::new(&x.select(&[0, 2]), None), Err(Error::NotFinite { row: 3, column: 1, .. })));
    assert!(Index::new(&x.select(&[]), None).is_err());
    for scales in [&[-1.0][..], &[f64::NAN], &[f64::INFINITY], &[1.0, 1.0]] {
        assert!(Index::new(&x.slice(0..2), Some(scales)).is_err());
    }
    let index = Index::new(&x.slice(0..2), None).unwrap();
    assert!(matches!(index.nearest_to_each(&x, 1), Err(Error::NotFinite { row: 3, .. })));
    assert!([0, 3].iter().all(|&k| index.nearest_to_each(&x.slice(0..1), k).is_err()));
    assert_eq!(index.nearest_to_each(&x.slice(0..0), 1), Ok(Vec::new()));
    for query in [Row::Dense(&[]), Row::Dense(&[f64::INFINITY]), Row::Sparse { indices: &[1], values: &[1.0] }] {
        assert!(index.nearest(query, &mut [Neighbour::NONE]).is_err());
    }
    let no_columns = Features::dense(Vec::<f64>::new(), 3, 0).unwrap();
    let found = Index::new(&no_columns, None).unwrap().nearest_to_each(&no_columns.slice(0..1), 2).unwrap();
    assert_eq!(rows_of(&found), [0, 1]);
}
