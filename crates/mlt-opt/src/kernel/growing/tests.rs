use mlt_core::{Features, Seed};
use mlt_linalg::Cholesky;

use super::*;

const GAMMA: f64 = 3.0;
const OUTPUTS: usize = 3;

struct Plane(Vec<[f64; 2]>);

impl Plane {
    fn random(rows: usize) -> Self {
        let mut rng = Seed::from(5).rng();
        Self((0..rows).map(|_| [rng.uniform(), rng.uniform()]).collect())
    }

    fn square(&self, a: usize, b: usize) -> f64 {
        (self.0[a][0] - self.0[b][0]).powi(2) + (self.0[a][1] - self.0[b][1]).powi(2)
    }

    fn kernel(&self, a: usize, b: usize) -> f64 {
        1.0 + (-GAMMA * self.square(a, b)).exp()
    }

    fn grow(&self, centres: &[Centre], basis: usize, at_once: usize) -> Growing {
        let mut fit = Growing::new(self.0.len(), OUTPUTS, GAMMA, basis).unwrap();
        let x = Features::dense(self.0.as_flattened(), self.0.len(), 2).unwrap();
        centres.chunks(at_once).for_each(|centres| fit.add(centres, Distances::Rows { x: &x, scales: None }));
        fit
    }
}

fn centres(count: usize) -> Vec<Centre> {
    (0..count).map(|at| Centre { row: 7 * at, class: at % OUTPUTS, ridge: 0.05 + 0.01 * at as f64 }).collect()
}

fn scores(fit: &Growing, output: usize) -> Vec<f64> {
    let mut scores = vec![0.0; fit.rows];
    fit.map_scores(&mut scores, |_, scores| scores[output].into());
    scores
}

#[test]
fn the_basis_is_fitted_as_by_a_direct_solve() {
    let (plane, centres) = (Plane::random(700), centres(90));
    let fit = plane.grow(&centres, 90, 1);
    let entry = |a: &Centre, b: &Centre| plane.kernel(a.row, b.row) + if a == b { a.ridge } else { 0.0 };
    let matrix = centres.iter().flat_map(|a| centres.iter().map(move |b| entry(a, b))).collect();
    let cholesky = Cholesky::new(matrix, centres.len()).unwrap();
    for output in 0..OUTPUTS {
        let mut direct: Vec<f64> = centres.iter().map(|centre| f64::from(centre.class == output)).collect();
        cholesky.solve(&mut direct);
        // Single precision, times a condition number of about 3,000.
        for (found, expected) in fit.coefficients(output).iter().zip(direct) {
            assert!((found - expected).abs() < 1e-3, "{found}, not {expected}");
        }
    }
}

#[test]
fn the_scores_are_those_of_the_coefficients_beyond_the_basis_too() {
    let (plane, centres) = (Plane::random(700), centres(90));
    let fit = plane.grow(&centres, 20, 9);
    for output in 0..OUTPUTS {
        let alphas = fit.coefficients(output);
        for (row, found) in scores(&fit, output).into_iter().enumerate() {
            let expected: f64 = centres.iter().zip(&alphas).map(|(z, alpha)| alpha * plane.kernel(z.row, row)).sum();
            // Single precision, times the sum of the coefficients' sizes.
            assert!((found - expected).abs() < 1e-4, "row {row}: {found}, not {expected}");
        }
    }
}

#[test]
fn scores_ignore_the_order_of_rows_and_the_size_of_calls() {
    let (mut plane, mut centres) = (Plane::random(700), centres(90));
    let mut expected = scores(&plane.grow(&centres, 40, 1), 1);
    plane.0.reverse();
    expected.reverse();
    centres.iter_mut().for_each(|centre| centre.row = 699 - centre.row);
    assert_eq!(scores(&plane.grow(&centres, 40, 90), 1), expected);
}

#[test]
fn every_layout_gives_the_distances_of_the_rows_written_out() {
    // Each row has 35 numbers, half of them 0, and a category whose levels are the last two columns.
    let number =
        |row: usize, column: usize| ((row + column) % 2 * (row * column % 7)) as f64 - f64::from(column == row);
    let coded: Vec<f64> =
        (0..4).flat_map(|row| (0..35).map(move |at| number(row, at)).chain([[35.0, 36.0, -1.0, 36.0][row]])).collect();
    let coded = Features::dense(coded, 4, 36).unwrap().coded((35, 1), 37).unwrap();
    let mut dense = vec![0.0; 4 * 37];
    dense.chunks_exact_mut(37).enumerate().for_each(|(row, out)| coded.row(row).write(out));
    let narrow: Vec<f32> = dense.iter().map(|&value| value as f32).collect();
    let stored: Vec<usize> = (0..dense.len()).filter(|&at| dense[at] != 0.0).collect();
    let starts: Vec<usize> = (0..=4).map(|row| stored.partition_point(|&at| at < row * 37)).collect();
    let (columns, values): (Vec<u32>, Vec<f64>) = stored.iter().map(|&at| (at as u32 % 37, dense[at])).unzip();
    let layouts = [
        Features::dense(&dense[..], 4, 37).unwrap(),
        Features::dense(&narrow[..], 4, 37).unwrap(),
        Features::sparse(starts, columns, values, 37).unwrap(),
        coded,
    ];
    // Small whole numbers make every sum exact.
    let check = |distances: Distances<'_>, scales: &[f64]| {
        let mut found = [0.0; 4];
        distances.write(1, 0, &mut found);
        let square = |row: usize, at: usize| ((dense[row * 37 + at] - dense[37 + at]) * scales[at]).powi(2);
        assert_eq!(found, [0, 1, 2, 3].map(|row| (0..37).map(|at| square(row, at)).sum::<f64>()));
    };
    let scales: Vec<f64> = (1..=37).map(f64::from).collect();
    for x in &layouts {
        check(Distances::Rows { x, scales: None }, &[1.0; 37]);
        check(Distances::Rows { x, scales: Some(&scales) }, &scales);
    }
    check(Distances::Single { values: &narrow, columns: 37 }, &[1.0; 37]);
}
