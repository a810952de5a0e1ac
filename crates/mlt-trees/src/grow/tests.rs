use mlt_core::{Dataset, Features, Result, Seed};

use super::{Criterion, Gini, Grower, Grown, Growth, Newton, Rule, Squared};
use crate::bins::{Binned, Codes, Resolution};

fn binned(x: Features<'_>, resolution: Option<Resolution>) -> Result<Binned> {
    let (resolution, targets) = (resolution.unwrap_or(Resolution::exact(&x)), vec![0.0; x.n_rows()]);
    Binned::new(&Dataset::numbers(x, targets)?, resolution)
}

fn grow(x: &Binned, criterion: &impl Criterion, leaves: usize) -> Grown {
    let growth = Growth { leaves, ..Growth::default() };
    Grower::default().grow(x, criterion, (0..x.n_rows as u32).collect(), &growth, Seed::default())
}

fn root_threshold(tree: &Grown) -> Option<(usize, f64)> {
    let (split, _) = tree.nodes[0].split?;
    if let Rule::UpTo { threshold, .. } = split.rule { Some((split.column, threshold)) } else { None }
}

#[test]
fn thresholds_neither_round_nor_overflow() -> Result<()> {
    let close = [1.0000000000000002, 1.0000000000000004];
    for pair in [close, [0.0, 1e-9], [1e308, 1.7e308], [f64::MIN, f64::MAX], [0.0, 5e-324], [-5e-324, -0.0]] {
        let tree = grow(&binned(Features::dense(&pair, 2, 1)?, None)?, &Gini::new(&[0, 1], 2, None), usize::MAX);
        assert!(root_threshold(&tree).is_some_and(|(_, threshold)| pair[0] <= threshold && threshold < pair[1]));
    }
    Ok(())
}

#[test]
fn xor_is_fitted_and_the_earliest_column_wins_a_tie() -> Result<()> {
    let x = binned(Features::dense(&[0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0], 4, 2)?, None)?;
    let by_class = grow(&x, &Gini::new(&[0, 1, 1, 0], 2, None), usize::MAX);
    for tree in [by_class, grow(&x, &Squared::new(&[0.0, 1.0, 1.0, 0.0], None), usize::MAX)] {
        assert_eq!((tree.leaves().count(), root_threshold(&tree)), (4, Some((0, 0.5))));
    }
    Ok(())
}

/// Returns the greatest fall in squared error that any split of `rows` gives, by trying them all.
fn best_fall(columns: &[&[f64]], y: &[f64], rows: &[u32]) -> f64 {
    let tries = columns.iter().flat_map(|x| rows.iter().flat_map(move |&at| [(x, at, false), (x, at, true)]));
    let falls = tries.map(|(x, at, gap_left)| {
        let is_left = |&&row: &&u32| x[row as usize] <= x[at as usize] || (gap_left && x[row as usize].is_nan());
        let (left, right): (Vec<u32>, Vec<u32>) = rows.iter().partition(is_left);
        error(y, rows) - error(y, &left) - error(y, &right)
    });
    falls.fold(0.0, f64::max)
}

fn error(y: &[f64], rows: &[u32]) -> f64 {
    let mean = rows.iter().map(|&row| y[row as usize]).sum::<f64>() / rows.len() as f64;
    rows.iter().map(|&row| (y[row as usize] - mean).powi(2)).sum()
}

#[test]
fn every_split_is_the_best_that_a_full_search_finds() -> Result<()> {
    const ROWS: usize = 300;
    let mut rng = Seed::from(1).rng();
    for fineness in [3.0, 1e6] {
        let mut draw = || if rng.below(12) == 0 { f64::NAN } else { (fineness * rng.normal()).round() };
        let values: Vec<f64> = (0..3 * ROWS).map(|_| draw()).collect();
        let columns: Vec<&[f64]> = values.chunks(ROWS).collect();
        let labels: Vec<u32> = (0..ROWS).map(|row| u32::from(values[row] > fineness * rng.normal())).collect();
        let y: Vec<f64> = labels.iter().map(|&label| label.into()).collect();
        let terms: Vec<i64> = labels.iter().map(|&label| Newton::pack(label as i32 * 999, 1000)).collect();
        let newton = Newton { terms: &terms, counts: None, scales: (1.0, 1.0), l2: 0.0 };
        let x = binned(Features::column_major(&values, ROWS, 3)?, None)?;
        for tree in
            [grow(&x, &Gini::new(&labels, 2, None), 40), grow(&x, &Squared::new(&y, None), 40), grow(&x, &newton, 40)]
        {
            assert_eq!(tree.leaves().count(), 40);
            for (at, node) in tree.nodes.iter().enumerate() {
                let (own, rows) = (|node| error(&y, tree.rows_of(node)), tree.rows_of(at));
                match node.split {
                    // Packed gains are compared to 15 bits.
                    Some((_, left)) => {
                        assert!(own(at) - own(left) - own(left + 1) > 0.9999 * best_fall(&columns, &y, rows) - 1e-9)
                    }
                    None => assert!(rows.iter().all(|&row| tree.leaf_of(&x, row) == at)),
                }
            }
        }
    }
    Ok(())
}

#[test]
fn very_many_sparse_columns_grow_the_tree_of_their_dense_form() -> Result<()> {
    let (rows, columns, mut rng) = (400, 1500, Seed::from(2).rng());
    let draw = |at: usize| if rng.below(3 + at % columns / 4) == 0 { [-1.0, 1.0][rng.below(2)] } else { 0.0 };
    let values: Vec<f64> = (0..rows * columns).map(draw).collect();
    let stored: Vec<usize> = (0..values.len()).filter(|&at| values[at] != 0.0).collect();
    let starts: Vec<usize> = (0..=rows).map(|row| stored.partition_point(|&at| at < row * columns)).collect();
    let (indices, entries): (Vec<u32>, Vec<f64>) = stored.iter().map(|&at| ((at % columns) as u32, values[at])).unzip();
    let sparse = binned(Features::sparse(starts, indices, entries, columns)?, None)?;
    assert!(matches!(sparse.codes, Codes::Sparse(_)));
    let y: Vec<f64> = values.chunks(columns).map(|row| row[0] - row[5] + rng.normal()).collect();
    let (dense, squared) = (binned(Features::dense(&values, rows, columns)?, None)?, Squared::new(&y, None));
    assert_eq!(grow(&sparse, &squared, 50), grow(&dense, &squared, 50));
    let terms = Vec::from_iter(y.iter().map(|y| Newton::pack((1000.0 * y) as i32, 1 + rng.below(500) as i32)));
    let newton = Newton { terms: &terms, counts: None, scales: (1000.0, 250.0), l2: 1.0 };
    assert_eq!(grow(&sparse, &newton, 50), grow(&dense, &newton, 50));
    Ok(())
}

#[test]
fn with_many_classes_every_split_is_the_best_that_a_full_search_finds() -> Result<()> {
    let (rows, classes, mut rng) = (240, 20, Seed::from(4).rng());
    let values: Vec<f64> = (0..2 * rows).map(|_| (40.0 * rng.normal()).round()).collect();
    let labels: Vec<u32> = (0..rows).map(|row| (values[row].abs() / 8.0) as u32 % 17 + rng.below(4) as u32).collect();
    let tree = grow(&binned(Features::column_major(&values, rows, 2)?, None)?, &Gini::new(&labels, classes, None), 60);
    // Gini impurity is the squared error of the classes' indicators.
    let indicator = |class| Vec::from_iter(labels.iter().map(|&label| f64::from(label == class)));
    let indicators = Vec::from_iter((0..classes as u32).map(indicator));
    let impurity = |rows: &[u32]| indicators.iter().map(|y| error(y, rows)).sum::<f64>();
    for (at, left) in (0..tree.nodes.len()).filter_map(|at| Some((at, tree.nodes[at].split?.1))) {
        let (own, found) = (tree.rows_of(at), impurity(tree.rows_of(left)) + impurity(tree.rows_of(left + 1)));
        for (x, cut) in values.chunks(rows).flat_map(|x| own.iter().map(move |&row| (x, x[row as usize]))) {
            let (left, right): (Vec<u32>, Vec<u32>) = own.iter().partition(|&&row| x[row as usize] <= cut);
            assert!(found <= impurity(&left) + impurity(&right) + 1e-9);
        }
    }
    Ok(())
}

#[test]
fn bins_share_the_rows_evenly_and_miss_no_rare_value() -> Result<()> {
    let (rows, mut rng) = (200_000, Seed::from(3).rng());
    let row = |row: usize| [rng.normal().max(0.0), if row < 20 { row as f64 } else { -1.0 }];
    let x = binned(Features::dense((0..rows).flat_map(row).collect::<Vec<_>>(), rows, 2)?, Some(Resolution::BYTE))?;
    assert_eq!((x.bins.columns[0].gap(), x.bins.columns[1].gap()), (255, 21));
    let mut counts = [0; 255];
    (0..rows as u32).for_each(|row| counts[x.code(row, 0)] += 1);
    // Half of the rows are 0. The others make 394 a bin, give or take the sample's 30.
    assert!(counts[1..].iter().all(|count| (250..550).contains(count)), "{counts:?}");
    Ok(())
}
