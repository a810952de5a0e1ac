//! k-means: centres that locally minimise `Σᵢ minⱼ ‖s ∘ (xᵢ − cⱼ)‖²`, for column scales `s`.
//!
//! Lloyd's iteration (1982) from greedy k-means++ starts. Bounds and single precision spare most of the distances, yet
//! every label is that of a full search in double precision. Beyond the input it keeps a few numbers a row.

mod centres;
mod lloyd;
pub(crate) mod repair;
mod scattered;
mod search;
pub(crate) mod seeding;
mod space;
#[cfg(test)]
mod tests;

use mlt_core::parallel::Blocks;
use mlt_core::{Context, Features, Fit, Result, Status, Stop, check};

pub use self::centres::Centres;
pub(crate) use self::lloyd::LAST_REPAIRS;
use self::lloyd::Lloyd;
use self::space::Space;

/// The most values in all centres together.
pub(crate) const MOST_VALUES: usize = 1 << 28;
/// The default number of starts shares about this many multiply-adds an iteration.
const STARTS_WORK: usize = 1 << 25;

/// The settings of k-means.
///
/// ```
/// use mlt_core::{Context, Features};
/// use mlt_unsup::KMeans;
/// let x = Features::dense(&[0.0, 1.0, 10.0, 11.0], 4, 1)?;
/// let clusters = KMeans::new(2).fit(&x, &Context::default())?.model;
/// assert_eq!((clusters.sizes(), clusters.cost()), (&[2, 2][..], 1.0));
/// assert!(KMeans::new(5).fit(&x, &Context::default()).is_err());
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct KMeans {
    k: usize,
    init: Option<Vec<f64>>,
    max_iter: usize,
    tolerance: f64,
    starts: Option<usize>,
    scales: Option<Vec<f64>>,
}

impl KMeans {
    /// Asks for `k` clusters. Fewer distinct rows than that give fewer clusters.
    pub fn new(k: usize) -> Self {
        Self { k, init: None, max_iter: 300, tolerance: 1e-6, starts: None, scales: None }
    }

    /// Starts once, from these `k` centres in the units of the input, one after another.
    #[must_use]
    pub fn init(self, init: Option<Vec<f64>>) -> Self {
        Self { init, ..self }
    }

    /// Sets the most iterations of a start; each assigns the rows, then moves the centres. The default is 300.
    #[must_use]
    pub fn max_iter(self, max_iter: usize) -> Self {
        Self { max_iter, ..self }
    }

    /// Stops once moving the centres lowers the cost by less than this share of it, as estimated from some rows. The
    /// default is `1e-6`; 0 runs until no row changes its cluster.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Sets the number of random starts, of which the best is kept. The default falls from 10 to 1 as the work grows.
    #[must_use]
    pub fn starts(self, starts: impl Into<Option<usize>>) -> Self {
        Self { starts: starts.into(), ..self }
    }

    /// Multiplies each column by its scale inside the distance. Centres stay in the units of the input.
    #[must_use]
    pub fn scales(self, scales: Option<Vec<f64>>) -> Self {
        Self { scales, ..self }
    }

    /// Clusters the rows. If cancelled, it returns the best centres so far.
    ///
    /// # Errors
    /// If `k` is 0 or above the number of rows, a setting is out of range or has the wrong length, or a value is not
    /// finite.
    pub fn fit(&self, x: &Features<'_>, cx: &Context<'_>) -> Result<Fit<Clusters>> {
        // From inside the pool, the many short parallel steps need not wake a thread each.
        let is_large = Blocks::new(x.n_rows(), x.entries_per_row() + 8).count() > 1;
        if is_large { rayon::scope(|_| self.fit_here(x, cx)) } else { self.fit_here(x, cx) }
    }

    fn fit_here(&self, x: &Features<'_>, cx: &Context<'_>) -> Result<Fit<Clusters>> {
        let (k, columns) = (self.k, x.n_columns());
        check_shape(k, x.n_rows(), columns, self.init.as_ref().map(Vec::len))?;
        check::non_negative("tolerance", self.tolerance)?;
        let scales = centres::checked_scales(self.scales.clone(), columns)?;
        let given = self.init.clone().map(|init| Centres::new(init, columns, Some(scales.clone()))).transpose()?;
        let space = Space::new(x, &scales);
        let work = x.n_rows().saturating_mul(k + 8).saturating_mul(space.row_work() + 4);
        let starts = count_starts(self.starts, given.is_some(), work)?;
        let (mut best, mut cancelled) = (None::<(f64, Lloyd<'_>, Status)>, false);
        for start in 0..starts {
            let done =
                |iteration: usize| (start as f64 + iteration as f64 / self.max_iter.max(1) as f64) / starts as f64;
            let mut rng = cx.seed().derive("k-means").nth(start as u64).rng();
            let centres = given.clone().unwrap_or_else(|| seeding::start(&space, k, &mut rng, cx, done(0)));
            let mut lloyd = Lloyd::new(&space, centres);
            let is_cancelled = |iteration| cx.report("clustering", done(iteration)).is_break();
            let status = lloyd.run(self.max_iter, self.tolerance, is_cancelled)?;
            let cost = lloyd.cost(space.unit);
            // A start must win by more than rounding, which differs between layouts and units.
            if best.as_ref().is_none_or(|best| cost < best.0 * (1.0 - 1e-10)) {
                best = Some((cost, lloyd, status));
            }
            cancelled = status == Status::Cancelled;
            if cancelled {
                break;
            }
        }
        let Some((cost, lloyd, status)) = best else { unreachable!("there is at least one start") };
        let cost = if cost.is_finite() { cost / space.unit / space.unit } else { lloyd.cost(1.0) };
        let (mut sizes, mut labels) = (lloyd.sizes, lloyd.search.labels);
        let centres =
            Centres::unchecked(repair::drop_empty(lloyd.centres.values(), &mut sizes, &mut labels), scales.clone());
        let status = if cancelled { Status::Cancelled } else { status };
        let stop = Stop { iterations: lloyd.iterations, objective: Some(cost), ..Stop::new(status) };
        Ok(Fit { model: Clusters { centres, sizes, cost, labels }, stop })
    }
}

/// Checks the sizes of a clustering, given the number of values in its starting centres if there are any.
pub(crate) fn check_shape(k: usize, rows: usize, columns: usize, init: Option<usize>) -> Result<()> {
    check::that(k > 0, "k", k as f64, "at least 1")?;
    check::that(k <= rows, "k", k as f64, "at most the number of rows")?;
    check::enough("clustering", "column", 1, columns)?;
    check::within("values of centres", k.saturating_mul(columns), MOST_VALUES)?;
    init.map_or(Ok(()), |found| check::length("values of starting centres", k * columns, found))
}

/// Returns the number of starts, where an iteration costs `work`.
pub(crate) fn count_starts(wanted: Option<usize>, is_given: bool, work: usize) -> Result<usize> {
    let starts = wanted.unwrap_or((STARTS_WORK / work.max(1)).clamp(1, 10));
    check::that(starts > 0, "starts", starts as f64, "at least 1")?;
    Ok(if is_given { 1 } else { starts })
}

/// The result of k-means. No cluster is empty.
#[derive(Debug, Clone, PartialEq)]
pub struct Clusters {
    centres: Centres,
    sizes: Vec<usize>,
    cost: f64,
    labels: Vec<u32>,
}

impl Clusters {
    /// Returns the centres, which assign further rows.
    pub fn centres(&self) -> &Centres {
        &self.centres
    }

    /// Returns the number of rows in each cluster.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// Returns the sum of the squared, scaled distances of all rows to their nearest centres; infinity if it overflows.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// Returns the nearest centre of each row.
    pub fn labels(&self) -> &[u32] {
        &self.labels
    }
}
