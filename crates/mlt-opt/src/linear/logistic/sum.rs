//! A sum whose rounding error does not grow with the number of terms.

/// Terms that are added plainly before their total joins the compensated sum.
const RUN: usize = 16;

/// A bound on the error of a [`Sum`], relative to the sum of its terms' sizes.
pub(in crate::linear) const SUM_ERROR: f64 = (RUN / 2 + 2) as f64 * f64::EPSILON;

/// A running total, with what rounding took from it (Knuth's two-sum).
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::linear) struct Sum {
    total: f64,
    lost: f64,
}

impl Sum {
    #[inline(always)]
    pub fn add(&mut self, term: f64) {
        let total = self.total + term;
        let taken = total - self.total;
        self.lost += (self.total - (total - taken)) + (term - taken);
        self.total = total;
    }

    /// Adds every `stride`th of the `terms`, starting with the first.
    #[inline(always)]
    pub fn add_every(&mut self, stride: usize, terms: &[f64]) {
        terms.chunks(RUN * stride).for_each(|run| self.add(run.iter().step_by(stride).sum()));
    }

    /// Adds to each of the `sums` its own column of the `terms`, which are stored one row after another.
    #[inline(always)]
    pub fn add_columns(sums: &mut [Self], terms: &[f64]) {
        const LANES: usize = 8;
        let width = sums.len();
        let (whole, rest) = sums.as_chunks_mut::<LANES>();
        for run in terms.chunks(RUN * width) {
            for (at, sums) in whole.iter_mut().enumerate() {
                let mut totals = [0.0; LANES];
                for row in run.chunks_exact(width) {
                    totals.iter_mut().zip(&row[at * LANES..][..LANES]).for_each(|(total, term)| *total += term);
                }
                sums.iter_mut().zip(totals).for_each(|(sum, total)| sum.add(total));
            }
        }
        rest.iter_mut().zip(width - width % LANES..).for_each(|(sum, column)| sum.add_every(width, &terms[column..]));
    }

    pub fn merge(&mut self, other: Self) {
        self.add(other.total);
        self.lost += other.lost;
    }

    pub fn value(self) -> f64 {
        self.total + self.lost
    }
}
