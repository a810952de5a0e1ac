use std::f64::consts::PI;

use mlt_linalg::{Cholesky, Eigen, Svd, TallQr};

use crate::{assert_near, normals, sum};

/// Returns the matrix of second differences, with its eigenvalues from the smallest up.
fn differences(order: usize) -> (Vec<f64>, Vec<f64>) {
    let entry = |at: usize| [2.0, -1.0, 0.0][(at / order).abs_diff(at % order).min(2)];
    let value = |k: usize| 2.0 - 2.0 * (k as f64 * PI / (order + 1) as f64).cos();
    ((0..order * order).map(entry).collect(), (1..=order).map(value).collect())
}

#[test]
fn cholesky_solves_and_estimates_its_condition() {
    for order in [1, 20, 200] {
        let ((matrix, values), x) = (differences(order), normals(1, 3 * order));
        let mut b: Vec<f64> =
            x.chunks(order).flat_map(|x| matrix.chunks(order).map(|row| sum(order, |j| row[j] * x[j]))).collect();
        let factor = Cholesky::new(matrix, order).unwrap();
        assert_near(factor.inverse_norm(b[..order].to_vec()), sum(order, |j| b[j] * x[j]).sqrt(), 1e-10);
        factor.solve(&mut b);
        b.iter().zip(&x).for_each(|(&found, &x)| assert_near(found, x, 1e-10));
        assert!((0.2..1.001).contains(&(factor.condition() * values[0] / 2.0)));
    }
}

#[test]
fn a_full_matrix_of_several_panels_is_solved() {
    // The covariance of a random walk, `min(i, j) + 1`, has no entry of 0 in its factor.
    let (order, sides) = (701, 100);
    let matrix = Vec::from_iter((0..order * order).map(|at: usize| ((at / order).min(at % order) + 1) as f64));
    let x = normals(3, sides * order);
    let images = x.chunks(order).flat_map(|x| matrix.chunks(order).map(|row| sum(order, |j| row[j] * x[j])));
    let mut b = Vec::from_iter(images);
    let mut spoilt = matrix.clone();
    Cholesky::new(matrix, order).unwrap().solve(&mut b);
    b.iter().zip(&x).for_each(|(&found, &x)| assert!((found - x).abs() < 1e-8, "{found} for {x}"));
    spoilt[600 * order + 600] -= 2.0;
    assert!(Cholesky::new(spoilt, order).is_none());
}

#[test]
fn a_matrix_that_cannot_be_factorised_gives_none() {
    for order in [3, 200] {
        for entry in [-1.0, f64::NAN, f64::INFINITY] {
            let mut matrix = differences(order).0;
            matrix[order + 1] = entry;
            assert_eq!(Eigen::new(&matrix, order).is_some(), entry.is_finite());
            assert_eq!(Svd::new(&matrix, order, order).is_some(), entry.is_finite());
            assert!(Cholesky::new(matrix, order).is_none());
        }
    }
}

#[test]
fn spectra_match_the_closed_form() {
    for order in [1, 9, 150] {
        let (matrix, values) = differences(order);
        let (eigen, svd) = (Eigen::new(&matrix, order).unwrap(), Svd::new(&matrix, order, order).unwrap());
        for (k, value) in values.into_iter().enumerate() {
            assert_near(eigen.values[k], value, 1e-13);
            assert_near(svd.values[order - 1 - k], value, 1e-13);
        }
    }
    assert_near(Svd::new(&[1.0, 2.0, 2.0], 1, 3).unwrap().values[0], 3.0, 1e-15);
}

#[test]
fn the_triangle_of_merged_parts_has_the_gram_matrix_of_the_whole() {
    let (rows, columns) = (900, 7);
    let (a, mut parts) = (normals(2, rows * columns), [TallQr::new(columns), TallQr::new(columns)]);
    a.chunks(columns).enumerate().for_each(|(at, row)| parts[at / 600].push(row));
    let [mut whole, rest] = parts;
    whole.merge(rest);
    let r = whole.into_triangle();
    for (i, j) in (0..columns * columns).map(|at| (at / columns, at % columns)) {
        let product = |m: &[f64]| m.chunks(columns).map(|row| row[i] * row[j]).sum::<f64>();
        assert_near(product(&r), product(&a), 1e-11);
        assert!(i <= j || r[i * columns + j] == 0.0);
    }
}

#[test]
fn many_sides_are_solved_as_each_is_alone() {
    let factor = Cholesky::new(differences(50).0, 50).unwrap();
    let (mut together, mut alone) = (normals(9, 50 * 11), normals(9, 50 * 11));
    factor.solve(&mut together);
    alone.chunks_mut(50).for_each(|side| factor.solve(side));
    together.into_iter().zip(alone).for_each(|(found, expected)| assert_near(found, expected, 1e-9));
}
