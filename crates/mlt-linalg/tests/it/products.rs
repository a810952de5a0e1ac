use mlt_core::Features;
use mlt_linalg::{Frame, Precision, Residuals, Shifted, Target, moments};

use crate::{assert_near, normals, sum};

/// Returns matrices of every layout, in shapes that leave every kind of remainder.
fn layouts() -> Vec<Features<'static>> {
    let mut all = Vec::new();
    for (rows, columns) in [(1, 1), (7, 3), (70, 16), (131, 23), (2_500, 63), (300, 141)] {
        let values = normals(1, rows * columns);
        all.push(Features::dense(values.iter().map(|&v| v as f32).collect::<Vec<_>>(), rows, columns).unwrap());
        let indices: Vec<u32> = (0..rows * columns).map(|at| (2 * (at % columns) + at / columns % 2) as u32).collect();
        let starts: Vec<usize> = (0..=rows).map(|row| row * columns).collect();
        all.push(Features::sparse(starts, indices, values.clone(), 2 * columns).unwrap());
        let codes =
            |row: usize| [(columns + row % 3) as f64, if row % 5 == 1 { -1.0 } else { (columns + 3 + row % 2) as f64 }];
        let cells: Vec<f64> =
            values.chunks(columns).enumerate().flat_map(|(row, v)| [v, &codes(row)].concat()).collect();
        all.push(Features::dense(cells, rows, columns + 2).unwrap().coded((columns, 2), columns + 5).unwrap());
        all.push(Features::dense(values, rows, columns).unwrap());
    }
    all
}

/// Writes out every row, less the shift.
fn written(x: &Features<'_>, shift: &[f64]) -> Vec<Vec<f64>> {
    let row = |index| {
        let mut values = vec![0.0; x.n_columns()];
        x.row(index).write(&mut values);
        values.iter_mut().zip(shift).for_each(|(value, shift)| *value -= shift);
        values
    };
    (0..x.n_rows()).map(row).collect()
}

#[test]
fn moments_match_plain_sums() {
    for all in layouts() {
        let chosen: Vec<u32> = (0..all.n_rows() as u32).rev().filter(|row| row % 10 != 3).collect();
        let x = all.select(&chosen);
        let (rows, columns, y) = (x.n_rows(), x.n_columns(), normals(2, x.n_rows()));
        let weights: Vec<f64> = (1..=rows).map(|row| (row % 4) as f64).collect();
        let frame = Frame::guess(&x, Some(&weights), true);
        let (shifted, total) = (written(&x, &frame.shift), sum(rows, |i| weights[i]));
        let z = |i: usize, j: usize| shifted[i][j] * frame.scale[j];
        let mean = |term: &dyn Fn(usize) -> f64| sum(rows, |i| weights[i] * term(i)) / total;
        for precision in [Precision::Single, Precision::Double] {
            let target = Target { values: &y, shift: 1.0, scale: 2.0 };
            let found = moments(&x, &frame, Some(&weights), Some(target), Some(precision));
            assert_eq!(found.weight, total);
            for j in 0..columns {
                assert_near(found.means[j], mean(&|i| z(i, j)), 1e-13);
                assert_near(found.cross[j], mean(&|i| z(i, j) * (y[i] - 1.0) * 2.0), 1e-13);
                assert_eq!(
                    found.largest[j],
                    (0..rows).map(|i| z(i, j).abs() * weights[i].min(1.0)).fold(0.0, f64::max)
                );
                for k in 0..columns {
                    let allowed = precision.error(rows) * (found.squares[j] * found.squares[k]).sqrt();
                    assert_near(found.gram[j * columns + k], mean(&|i| z(i, j) * z(i, k)), allowed);
                }
            }
        }
    }
}

#[test]
fn a_sweep_matches_plain_products() {
    for x in layouts() {
        let (rows, columns, shift) = (x.n_rows(), x.n_columns(), normals(3, x.n_dense_columns()));
        let z = written(&x, &shift);
        for outputs in [1, 2, 10, 37] {
            let (w, r) = (normals(4, outputs * columns), normals(5, rows * outputs));
            let (mut gradient, mut scores) = (vec![1.0; w.len()], Vec::new());
            Shifted::new(&x, &shift).sweep(0..rows, outputs, Some(&w), Some(&mut gradient), &mut |tile, values| {
                scores.extend_from_slice(values);
                values.copy_from_slice(&r[tile.start * outputs..tile.end * outputs]);
            });
            for k in 0..outputs {
                (0..rows).for_each(|i| {
                    assert_near(scores[i * outputs + k], sum(columns, |j| z[i][j] * w[k * columns + j]), 1e-12)
                });
                (0..columns).for_each(|j| {
                    assert_near(gradient[k * columns + j], 1.0 + sum(rows, |i| z[i][j] * r[i * outputs + k]), 1e-11)
                });
            }
        }
    }
}

#[test]
fn compensated_residuals_match_integer_arithmetic() {
    // Products need 80 bits, and the targets cancel all but the last 27.
    let (rows, columns) = (50, 11);
    let whole = |seed, count| -> Vec<f64> { normals(seed, count).iter().map(|v| (v * 1e12).round()).collect() };
    let (values, w) = (whole(6, rows * columns), whole(7, columns));
    let scores: Vec<i128> =
        values.chunks(columns).map(|row| row.iter().zip(&w).map(|(&x, &w)| x as i128 * w as i128).sum()).collect();
    let residual = |row: usize| scores[row] + 5 - scores[row] as f64 as i128;
    let x = Features::dense(&values, rows, columns).unwrap();
    let found =
        Residuals::new(&x, &Vec::from_iter(w.iter().map(|&w| w.into())), 5.0.into(), &|row| (scores[row] as f64, 3.0));
    assert_eq!(found.sum.value(), (0..rows).map(|row| 3 * residual(row)).sum::<i128>() as f64);
    for (j, product) in found.products.iter().enumerate() {
        assert_eq!(
            product.value(),
            (0..rows).map(|row| 3 * residual(row) * values[row * columns + j] as i128).sum::<i128>() as f64
        );
    }
}

#[test]
fn long_rows_are_scored_by_a_few_coefficients() {
    let (rows, columns) = (6, 9001);
    let (x, shift) = (Features::dense(normals(1, rows * columns), rows, columns).unwrap(), normals(2, columns));
    let w: Vec<f64> = (0..columns).map(|j| if j % 500 == 0 { 1.0 + j as f64 } else { 0.0 }).collect();
    let mut scores = Vec::new();
    Shifted::new(&x, &shift).sweep(0..rows, 1, Some(&w), None, &mut |_, values| scores.extend_from_slice(values));
    assert_eq!(scores.len(), rows);
    for (score, z) in scores.into_iter().zip(written(&x, &shift)) {
        assert_near(score, sum(columns, |j| z[j] * w[j]), 1e-9);
    }
}
