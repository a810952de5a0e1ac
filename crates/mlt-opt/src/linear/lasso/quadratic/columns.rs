//! The Hessian `Zᵀ·diag(h)·Z` applied through the columns of `Z`, at a cost in proportion to a column's entries.
//!
//! The state is `t = h ∘ Zd` for each output. For a softmax, `h` is a row's share of the weight times its probabilities,
//! a row's Hessian is `diag(h) − hhᵀ/share`, and the state ends with `m = Σ t/share`, summed over the outputs.

use mlt_core::simd::{axpy_f32, dot_f32, vectorized};
use mlt_linalg::Precision;

use super::gather::Column;
use super::{Hessian, least_curvature, logistic_curvature};
use crate::linear::lasso::problem::{Point, Problem};
use crate::linear::outer::outer_products;

/// What a sparse entry costs beside a dense one. Empirical.
const SPARSE_WORK: usize = 6;
/// Running sums in a loop over a dense column.
const LANES: usize = 16;
/// The bytes of a cache line.
const LINE: usize = 64;

/// The Hessian of a working set.
pub(super) struct Products<'a> {
    /// Each coefficient's column and output. The levels follow them.
    members: Vec<(&'a Column, usize)>,
    ones: Column,
    rows: usize,
    /// `h` for one output after another; empty if it is `1/rows` throughout.
    curvatures: Vec<f64>,
    /// For a softmax, the reciprocal of each row's share, or 0.
    inverse_shares: Vec<f64>,
    /// The state, from `start` on, where a cache line begins. No result depends on `start`.
    padded: Vec<f64>,
    start: usize,
}

impl<'a> Products<'a> {
    pub fn new(problem: &Problem<'_>, point: &Point, members: impl Iterator<Item = (&'a Column, usize)>) -> Self {
        let (rows, outputs) = (problem.rows(), problem.outputs);
        let shares = (0..rows).map(|row| problem.share(row));
        let (curvatures, inverse_shares) = match &problem.classes {
            None if problem.columns.design.weights.is_none() => (Vec::new(), Vec::new()),
            None => (shares.collect(), Vec::new()),
            Some(_) if outputs == 1 => {
                (shares.enumerate().map(|(row, share)| share * logistic_curvature(point, row)).collect(), Vec::new())
            }
            Some(classes) => (
                softmax_curvatures(problem, point, &classes.labels),
                shares.map(|share| if share.is_normal() { share.recip() } else { 0.0 }).collect(),
            ),
        };
        let (ones, state) =
            (Column { values: vec![1.0; rows], ..Column::default() }, rows * outputs + inverse_shares.len());
        let mut padded = vec![0.0; state + LINE / size_of::<f64>()];
        let start = padded.as_ptr().addr().wrapping_neg() % LINE / size_of::<f64>();
        padded.truncate(start + state);
        Self { members: members.collect(), ones, rows, curvatures, inverse_shares, padded, start }
    }
}

/// Returns a coordinate's column, and where its output starts in the state.
fn locate<'a>(members: &[(&'a Column, usize)], ones: &'a Column, at: usize) -> (&'a Column, usize) {
    let (column, output) = members.get(at).copied().unwrap_or_else(|| (ones, at - members.len()));
    (column, output * ones.values.len())
}

fn softmax_curvatures(problem: &Problem<'_>, point: &Point, labels: &[u32]) -> Vec<f64> {
    let (rows, least) = (problem.rows(), least_curvature(point).max(1e-14));
    let mut curvatures = vec![0.0; point.slopes.len()];
    for (row, slopes) in point.slopes.chunks_exact(problem.outputs).enumerate() {
        let own = labels[row] as usize;
        let probability = |class: usize| f64::from(slopes[class]) + f64::from(u8::from(class == own)) + least;
        let factor = problem.share(row) / (0..slopes.len()).map(probability).sum::<f64>();
        (0..slopes.len()).for_each(|class| curvatures[class * rows + row] = factor * probability(class));
    }
    curvatures
}

impl Column {
    /// Returns the sum of `term(value, [a, b, c])` over the entries, with the three vectors taken at the entry's row.
    #[inline(always)]
    fn sum(&self, [a, b, c]: [&[f64]; 3], term: impl Fn(f64, [f64; 3]) -> f64) -> f64 {
        let at = |value: f32, row: usize| term(value.into(), [a[row], b[row], c[row]]);
        if let Some(rows) = &self.rows {
            return rows.iter().zip(&self.values).map(|(&row, &value)| at(value, row as usize)).sum();
        }
        let (values, rest) = self.values.as_chunks::<LANES>();
        let [a, b, c] = [a, b, c].map(|vector| vector.as_chunks::<LANES>().0);
        let sums = vectorized(
            #[inline(always)]
            || {
                let mut sums = [0.0; LANES];
                for (((values, a), b), c) in values.iter().zip(a).zip(b).zip(c) {
                    for lane in 0..LANES {
                        sums[lane] += term(values[lane].into(), [a[lane], b[lane], c[lane]]);
                    }
                }
                sums
            },
        );
        sums.iter().sum::<f64>()
            + rest.iter().zip(values.len() * LANES..).map(|(&value, row)| at(value, row)).sum::<f64>()
    }

    /// Adds `term(value, [a, b])` to `out` at each entry's row, with the two vectors taken there.
    #[inline(always)]
    fn spread(&self, out: &mut [f64], [a, b]: [&[f64]; 2], term: impl Fn(f64, [f64; 2]) -> f64) {
        if let Some(rows) = &self.rows {
            for (row, &value) in rows.iter().map(|&row| row as usize).zip(&self.values) {
                out[row] += term(value.into(), [a[row], b[row]]);
            }
            return;
        }
        vectorized(
            #[inline(always)]
            || {
                for (((out, &value), &a), &b) in out.iter_mut().zip(&self.values).zip(a).zip(b) {
                    *out += term(value.into(), [a, b]);
                }
            },
        );
    }
}

impl Hessian for Products<'_> {
    fn centre(&self, at: usize) -> f64 {
        self.members[at].0.centre
    }

    fn diagonal(&self, at: usize) -> f64 {
        let (column, start) = locate(&self.members, &self.ones, at);
        if self.curvatures.is_empty() {
            return column.sum([&self.padded; 3], |z, _| z * z) / self.rows as f64;
        }
        let h = &self.curvatures[start..];
        if self.inverse_shares.is_empty() {
            return column.sum([h; 3], |z, [h, ..]| z * z * h);
        }
        column.sum([h, &self.inverse_shares, h], |z, [h, inverse, _]| z * z * h * (1.0 - h * inverse))
    }

    fn product(&self, at: usize) -> f64 {
        let (column, start) = locate(&self.members, &self.ones, at);
        let t = &self.padded[self.start + start..][..self.rows];
        if !self.inverse_shares.is_empty() {
            let (h, m) = (&self.curvatures[start..], &self.padded[self.start + self.curvatures.len()..]);
            column.sum([t, h, m], |z, [t, h, m]| z * (t - h * m))
        } else if column.rows.is_none() {
            dot_f32(&column.values, t)
        } else {
            column.sum([t; 3], |z, [t, ..]| z * t)
        }
    }

    fn add(&mut self, at: usize, change: f64) {
        let (column, start) = locate(&self.members, &self.ones, at);
        if self.curvatures.is_empty() {
            let (change, t) = (change / self.rows as f64, &mut self.padded[self.start..]);
            return match &column.rows {
                None => axpy_f32(change, &column.values, t),
                Some(rows) => {
                    rows.iter().zip(&column.values).for_each(|(&i, &z)| t[i as usize] += change * f64::from(z))
                }
            };
        }
        let (h, (t, m)) = (&self.curvatures[start..], self.padded[self.start..].split_at_mut(self.curvatures.len()));
        column.spread(&mut t[start..], [h; 2], |z, [h, _]| change * z * h);
        if !m.is_empty() {
            column.spread(m, [h, &self.inverse_shares], |z, [h, inverse]| change * z * h * inverse);
        }
    }

    fn costs(&self, at: usize) -> [usize; 2] {
        let column = locate(&self.members, &self.ones, at).0;
        [column.values.len() * if column.rows.is_some() { SPARSE_WORK } else { 1 }; 2]
    }

    fn block(&self, coordinates: &[usize]) -> Option<Vec<f64>> {
        let dense = |&at: &usize| Some(locate(&self.members, &self.ones, at).0).filter(|column| column.rows.is_none());
        let columns: Vec<&Column> = coordinates.iter().map(dense).collect::<Option<_>>()?;
        let (order, even) = (columns.len(), (self.rows as f64).recip());
        (self.inverse_shares.is_empty() && order > 0).then(|| {
            outer_products((self.rows, order), Precision::Double, |rows, out| {
                for (row, out) in rows.zip(out.chunks_exact_mut(order)) {
                    let root = self.curvatures.get(row).unwrap_or(&even).sqrt();
                    out.iter_mut().zip(&columns).for_each(|(out, column)| *out = root * f64::from(column.values[row]));
                }
            })
        })
    }

    fn state(&mut self) -> &mut [f64] {
        &mut self.padded[self.start..]
    }
}
