//! Rows of a few columns: the columns are the tree's axes, and a leaf's distances are all computed exactly.

use mlt_core::Features;
use mlt_core::parallel::Blocks;
use mlt_core::simd::vectorized;

use super::metric::{Metric, term, total_of_eight};
use super::tree::{Cloud, LEAF, Point, Tree};

/// The most columns.
pub(super) const NARROW: usize = 8;

/// The columns of each leaf in turn.
#[derive(Debug)]
pub(super) struct Narrow {
    columns: Vec<[f64; LEAF]>,
    axes: usize,
}

impl Narrow {
    pub fn new(x: &Features<'_>, metric: &Metric) -> (Tree, Self) {
        let (axes, mut weights) = (x.n_columns().max(1), Point::default());
        weights[..x.n_columns()].copy_from_slice(&metric.weights);
        let mut coordinates = vec![0.0; x.n_rows() * axes];
        Blocks::new(x.n_rows(), 4 * axes).for_each_mut(&mut coordinates, axes, |rows, out| {
            rows.zip(out.chunks_exact_mut(axes)).for_each(|(row, out)| x.row(row).write(&mut out[..x.n_columns()]));
        });
        let cloud = Cloud { coordinates: &coordinates, axes, weights, margins: &[] };
        let tree = Tree::new(&cloud);
        let mut columns = vec![[0.0; LEAF]; tree.root().leaves * axes];
        Blocks::new(tree.root().leaves, 4 * LEAF * axes).for_each_mut(&mut columns, axes, |leaves, out| {
            for (leaf, out) in leaves.zip(out.chunks_exact_mut(axes)) {
                for (lane, &row) in tree.rows_of(leaf).iter().enumerate() {
                    out.iter_mut().zip(cloud.point(row)).for_each(|(column, &value)| column[lane] = value);
                }
            }
        });
        (tree, Self { columns, axes })
    }

    /// Writes the squared distances from `point` to a leaf's rows, and returns a bit for each that is at most `most`.
    pub fn squares(&self, leaf: usize, (point, weights): (&Point, &Point), most: f64, out: &mut [f64; LEAF]) -> u64 {
        let columns = &self.columns[leaf * self.axes..][..self.axes];
        vectorized(
            #[inline(always)]
            || {
                match self.axes {
                    1 => squares::<1>(columns, point, weights, out),
                    2 => squares::<2>(columns, point, weights, out),
                    3 => squares::<3>(columns, point, weights, out),
                    4 => squares::<4>(columns, point, weights, out),
                    5 => squares::<5>(columns, point, weights, out),
                    6 => squares::<6>(columns, point, weights, out),
                    7 => squares::<7>(columns, point, weights, out),
                    _ => squares::<NARROW>(columns, point, weights, out),
                }
                at_most(out, most)
            },
        )
    }
}

/// Returns a bit for each of a leaf's `values` that is at most `most`.
#[inline(always)]
pub(super) fn at_most<T: PartialOrd + Copy>(values: &[T; LEAF], most: T) -> u64 {
    let mut bits = 0;
    for (lane, &value) in values.iter().enumerate() {
        bits |= u64::from(value <= most) << lane;
    }
    bits
}

#[inline(always)]
fn squares<const AXES: usize>(columns: &[[f64; LEAF]], point: &Point, weights: &Point, out: &mut [f64; LEAF]) {
    let columns = &columns[..AXES];
    for lane in 0..LEAF {
        let mut terms = [0.0; NARROW];
        for axis in 0..AXES {
            terms[axis] = term(point[axis], columns[axis][lane], weights[axis]);
        }
        out[lane] = total_of_eight(terms);
    }
}
