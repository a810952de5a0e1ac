use mlt_core::Seed;
use pulp::Simd;

use super::product::Job;
use super::{Multiply, Start, sparse, transpose};

/// Returns values of which about half are 0.
fn values(len: usize, seed: u64) -> Vec<f32> {
    let mut rng = Seed::from(seed).rng();
    (0..len).map(|_| if rng.uniform() < 0.5 { 0.0 } else { rng.normal() as f32 }).collect()
}

fn products_equal_plain_chains(simd: impl Simd, step: fn(f32, f32, f32) -> f32) {
    let shapes = [1, 2, 3, 8, 13, 23].into_iter().flat_map(|rows| [1, 5, 300].map(|depth| (rows, depth)));
    for ((rows, depth), columns) in shapes.flat_map(|shape| [1, 10, 32, 61, 499].map(|columns| (shape, columns))) {
        let (a, b, old) = (values(rows * depth, 1), values(depth * columns, 2), values(rows * columns, 3));
        let starts = [Start::Zero, Start::Row(&old[..columns]), Start::Kept];
        for (start, a_strides) in starts.into_iter().flat_map(|start| [(start, (depth, 1)), (start, (1, rows))]) {
            let (product, mut c) = (Multiply { a: &a, a_strides, b: &b, rows, depth, columns }, old.clone());
            simd.vectorize(Job { product, start, c: &mut c, scratch: &mut [f32::NAN; Multiply::SCRATCH] });
            for (entry, found) in c.iter().enumerate() {
                let (i, j) = (entry / columns, entry % columns);
                let first = match start {
                    Start::Zero => 0.0,
                    Start::Row(row) => row[j],
                    Start::Kept => old[entry],
                };
                let add = |sum, k: usize| step(a[i * a_strides.0 + k * a_strides.1], b[k * columns + j], sum);
                let expected = (0..depth).fold(first, add) + 0.0;
                assert_eq!(found.to_bits(), expected.to_bits(), "{rows} x {depth} x {columns}, entry {entry}");
            }
        }
    }
    skipping_changes_no_bit(simd);
}

/// Compares with products of one row each, which [`products_equal_plain_chains`] vouches for.
fn skipping_changes_no_bit(simd: impl Simd) {
    let (rows, depth, columns) = (37, 150, 275);
    let (b, old, scratch) = (values(depth * columns, 2), values(rows * columns, 3), &mut [f32::NAN; Multiply::SCRATCH]);
    // Rows are unrelated, or in threes with the same zeros; the first is all zeros, and the last holds a NaN.
    for alike in [1, 3] {
        let (all, kept) = (values(rows * depth, 4), values(rows * depth, 5));
        let is_kept = |at: usize| at >= depth && kept[at / depth / alike * depth + at % depth].abs() > 0.3;
        let mut a: Vec<f32> = (0..rows * depth).map(|at| if is_kept(at) { all[at] + 0.25 } else { -0.0 }).collect();
        a[rows * depth - 1] = f32::NAN;
        let (mut turned, mut expected) = (a.clone(), old.clone());
        transpose(&a, depth, (rows, depth), &mut turned, rows);
        for (a, c) in a.chunks(depth).zip(expected.chunks_mut(columns)) {
            let product = Multiply { a, a_strides: (depth, 1), b: &b, rows: 1, depth, columns };
            simd.vectorize(Job { product, start: Start::Kept, c, scratch });
        }
        assert!(expected[(rows - 1) * columns..].iter().all(|entry| entry.is_nan()));
        for (a, a_strides) in [(&a, (depth, 1)), (&turned, (1, rows))] {
            let (product, mut c) = (Multiply { a, a_strides, b: &b, rows, depth, columns }, old.clone());
            assert!(sparse::pays(&product) || cfg!(not(target_arch = "x86_64")));
            simd.vectorize(Job { product, start: Start::Kept, c: &mut c, scratch });
            assert!(c.iter().zip(&expected).all(|(c, e)| c.to_bits() == e.to_bits() || c.is_nan() && e.is_nan()));
        }
    }
}

#[test]
fn zeros_are_skipped_only_where_there_are_many() {
    let pays = |a| sparse::pays(&Multiply { a, a_strides: (128, 1), b: &[], rows: 64, depth: 128, columns: 0 });
    let [few, many] = [1, 7].map(|zeros| (0..64 * 128).map(|at| f32::from(at % 8 >= zeros)).collect::<Vec<_>>());
    assert!(!pays(&few) && pays(&many));
}

#[test]
fn every_instruction_set_gives_the_bits_of_a_plain_chain() {
    products_equal_plain_chains(pulp::Scalar, |a, b, sum| a * b + sum);
    #[cfg(target_arch = "x86_64")]
    {
        pulp::x86::V3::try_new().into_iter().for_each(|simd| products_equal_plain_chains(simd, f32::mul_add));
        pulp::x86::V4::try_new().into_iter().for_each(|simd| products_equal_plain_chains(simd, f32::mul_add));
    }
    #[cfg(target_arch = "aarch64")]
    pulp::aarch64::Neon::try_new().into_iter().for_each(|simd| products_equal_plain_chains(simd, f32::mul_add));
}

#[test]
fn transposition_swaps_rows_and_columns_and_leaves_the_gaps() {
    for (rows, columns) in [(1, 1), (4, 8), (7, 3), (9, 14)] {
        let (from, mut to) = (values(rows * 20, 4), vec![7.0; columns * 11]);
        transpose(&from, 20, (rows, columns), &mut to, 11);
        for (entry, &found) in to.iter().enumerate() {
            assert_eq!(found, if entry % 11 < rows { from[entry % 11 * 20 + entry / 11] } else { 7.0 });
        }
    }
}
