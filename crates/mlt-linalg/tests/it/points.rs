//! Kernel blocks and products against the kernel's own formula.

use std::sync::Arc;

use mlt_core::{Features, Kernel, StandardKernel};
use mlt_linalg::{Frame, Points, Precision, thin_product};

use crate::{assert_near, normals, sum};

const KERNELS: [StandardKernel; 3] = [
    StandardKernel::Gaussian { gamma: 0.02 },
    StandardKernel::Polynomial { gamma: 0.1, offset: 1.0, degree: 3 },
    StandardKernel::Linear,
];

/// Hides a kernel's fast path.
#[derive(Debug)]
struct Plain(StandardKernel);

impl Kernel for Plain {
    fn value(&self, a: &[f64], b: &[f64]) -> f64 {
        self.0.value(a, b)
    }
}

fn sparse(values: &[f64], columns: usize) -> Features<'static> {
    let stored: Vec<usize> = (0..values.len()).filter(|&at| values[at] != 0.0).collect();
    let starts = (0..=values.len() / columns).map(|row| stored.partition_point(|&at| at < row * columns));
    let (indices, entries): (Vec<u32>, Vec<f64>) = stored.iter().map(|&at| ((at % columns) as u32, values[at])).unzip();
    Features::sparse(starts.collect::<Vec<_>>(), indices, entries, columns).unwrap()
}

#[test]
fn blocks_and_products_match_the_formula_in_every_layout() {
    for (rows, columns) in [(1, 1), (37, 150), (700, 5), (1100, 9)] {
        // Odd columns are rarely non-zero.
        let keep = |(at, value): (usize, f64)| if at % columns % 2 == 0 || value > 1.5 { value } else { 0.0 };
        let values: Vec<f64> = normals(1, rows * columns).into_iter().enumerate().map(keep).collect();
        let frame = Frame { shift: vec![0.5], scale: (0..columns).map(|j| 1.0 + (j % 3) as f64 / 3.0).collect() };
        let see = |at: usize| (values[at] - [0.5, 0.0][(at % columns).min(1)]) * frame.scale[at % columns];
        let seen: Vec<f64> = (0..values.len()).map(see).collect();
        let layouts = [Features::dense(&values, rows, columns).unwrap(), sparse(&values, columns)];
        let (all, alpha): (Vec<u32>, _) = ((0..rows as u32).collect(), normals(2, 2 * rows));
        let some: Vec<u32> = all.iter().rev().step_by(rows.div_ceil(7)).copied().collect();
        let kernels = KERNELS.map(|kernel| Arc::new(kernel) as Arc<dyn Kernel>);
        for kernel in kernels.into_iter().chain([Arc::new(Plain(KERNELS[1])) as _]) {
            let k = |i: usize, j: usize| kernel.value(&seen[i * columns..][..columns], &seen[j * columns..][..columns]);
            let points = Points::new(&layouts[1], Some(&frame), kernel.clone()).unwrap();
            for (precision, rounding) in [(Precision::Single, 2e-6), (Precision::Double, points.rounding())] {
                let (panel, mut block) = (points.panel(&all, precision), vec![0.0_f64; some.len() * rows]);
                points.block(&some, &panel, &mut block);
                let (halved, mut product) = (points.symmetric_product(&panel, &alpha), vec![0.0; 2 * some.len()]);
                points.product(&some, &panel, &alpha, &mut product);
                let square = points.square::<f64>(&all, precision);
                let kept = thin_product(&Features::dense(&square, rows, rows).unwrap(), &alpha);
                let from_square = points.product_from(&square, &all, &alpha[rows..]);
                assert!(points.block_of(&layouts[0].select(&some), &panel) == block);
                for (at, i) in some.iter().map(|&i| i as usize).enumerate() {
                    let allowed = |j: usize| rounding * (k(i, i) * k(j, j)).sqrt();
                    (0..rows).for_each(|j| assert_near(block[at * rows + j], k(i, j), allowed(j)));
                    let expected = sum(rows, |j| k(i, j) * alpha[rows + j]);
                    for found in [product[2 * at + 1], halved[rows + i], kept[2 * i + 1], from_square[i]] {
                        assert_near(found, expected, sum(rows, |j| allowed(j) * alpha[rows + j].abs()));
                    }
                    for x in &layouts {
                        let (mut alone, mut batch) = ([0.0; 2], vec![0.0; product.len()]);
                        points.product_of_row(x.row(i), &panel, &alpha, &mut alone);
                        points.product_of(&x.select(&some), &panel, &alpha, &mut batch);
                        assert!(batch == product && alone == product[2 * at..][..2], "{kernel:?}: the bits differ");
                    }
                }
            }
        }
    }
}

#[test]
fn points_far_from_the_origin_keep_their_distances() {
    // Among many zeros, the column is kept as a list.
    for zeros in [0, 5, 100] {
        let values = [vec![1e9, 1e9 + 1.0, 1e9 + 10.0, 1e9 + 11.0], vec![0.0; zeros]].concat();
        let points = Points::new(&sparse(&values, 1), None, Arc::new(KERNELS[0])).unwrap();
        for (precision, allowed) in [(Precision::Single, 3e-7), (Precision::Double, 3e-16)] {
            let mut row = [0.0_f64; 4];
            points.block(&[1], &points.panel(&[0, 1, 2, 3], precision), &mut row);
            assert_eq!(row[1], 1.0);
            for (found, square) in row.into_iter().zip([1.0, 0.0, 81.0, 100.0_f64]) {
                assert_near(found, (-0.02 * square).exp(), allowed);
            }
        }
    }
}
