//! Gaussian kernel ridge that grows by one centre for each pick.
//!
//! The ridge of a pick rises with the number of picks before it. Early picks sketch the classes and are fitted closely.
//! Late ones are mostly odd or mislabelled rows, and a close fit to one of those spoils more rows than it mends; since a
//! pick costs the same whether or not it ends up right, they only nudge the model.
//!
//! Invariant: a class takes part only once one of its rows is picked. Each class has an output of its own while rows
//! are picked, so nothing depends on which other classes the data holds.

use mlt_core::{Dataset, Features, Fit, Result, Shape, Status, Stop, check};
use mlt_opt::kernel::{Centre, Expansion, Growing};

use super::Refit;
use super::pick::classes_of;
use crate::KernelModel;
use crate::kernel::Space;

/// The γ for descriptions of images, which have length 1. Empirical, as are all the constants here.
const IMAGE_GAMMA: f64 = 2.0;
/// The ridge of the first pick, and what each pick adds to that of the next.
const DEFAULT_LAMBDA: f64 = 0.01;
const RIDGE_GROWTH: f64 = 0.006;
/// The picks that are fitted exactly. Each takes 4 bytes a row.
const BASIS: usize = 256;
/// After so many picks, each moves the model so little that a round of them can share one pass over the rows.
const SINGLE_PICKS: usize = 1024;
const ROUND: usize = 16;
const MOST_PICKS: usize = 8192;
/// The score of a class without a pick, which is below any other.
const NEVER: f64 = -1e30;

/// A [`Refit`] for classes whose time for a pick, and whose memory, grow only in proportion to the rows.
///
/// # Example
/// ```
/// use mlt_learn::compression::{GrowingKernel, pick_to_learn};
/// use mlt_learn::{Context, Dataset, Features};
///
/// let x: Vec<f64> = (0..1000).map(|i| f64::from(i) / 100.0).collect();
/// let y: Vec<u32> = x.iter().map(|x| u32::from(x.sin() > 0.0)).collect();
/// let data = Dataset::classes(Features::dense(&x, 1000, 1)?, &y)?;
/// let refit = GrowingKernel::new(&data, None, None, None)?;
/// let most_picks = refit.most_picks();
/// assert!(pick_to_learn(refit, &data, most_picks, &Context::default())?.picks.len() < 100);
/// # Ok::<(), mlt_core::Error>(())
/// ```
pub struct GrowingKernel<'a> {
    space: Space<'a>,
    labels: &'a [u32],
    gamma: f64,
    lambda: f64,
    fit: Growing,
    picks: Vec<Centre>,
    /// How many of the picks `fit` has been given.
    fitted: usize,
    /// For each class, whether it has a pick.
    is_known: Vec<bool>,
}

impl<'a> GrowingKernel<'a> {
    /// Prepares to learn from the rows of `data`, as they are or, if they are images of a shape, through their
    /// [`Descriptor`](mlt_approx::image::Descriptor).
    ///
    /// `gamma` is by default 2 for images, and else 1 over the number of columns. `lambda` is the ridge of the first
    /// pick, which is added to the kernel's diagonal.
    ///
    /// # Errors
    /// If the targets are numbers; the rows have weights, groups or times; a feature is not finite; the shape does not
    /// fit the rows; `gamma` is not positive; or `lambda` is negative.
    pub fn new(data: &'a Dataset<'_>, image: Option<Shape>, gamma: Option<f64>, lambda: Option<f64>) -> Result<Self> {
        let (x, (labels, classes)) = (data.features(), classes_of(data)?);
        let gamma = gamma.unwrap_or(if image.is_some() { IMAGE_GAMMA } else { 1.0 / x.n_columns().max(1) as f64 });
        let lambda = check::non_negative("lambda", lambda.unwrap_or(DEFAULT_LAMBDA))?;
        let is_known = vec![false; classes.max(2)];
        let fit = Growing::new(x.n_rows(), is_known.len(), gamma, BASIS)?;
        let space = Space::new(x.view(), image)?;
        Ok(Self { space, labels, gamma, lambda, fit, picks: Vec::new(), fitted: 0, is_known })
    }

    /// Lets the kernel see each column over its deviation in `other`, whose rows must not be among those that the bound
    /// counts. Indicators and images are left alone.
    ///
    /// # Errors
    /// If a row has been learned, or `other` has no row, another number of columns or a value that is not finite.
    pub fn standardised_by(mut self, other: &Features<'_>) -> Result<Self> {
        check::length("rows learned before standardising", 0, self.picks.len())?;
        self.space.standardize_by(other)?;
        Ok(self)
    }

    /// Returns the number of picks up to which time and memory stay modest. It is the same for all data.
    pub fn most_picks(&self) -> usize {
        MOST_PICKS
    }

    fn catch_up(&mut self) {
        self.fit.add(&self.picks[self.fitted..], self.space.distances());
        self.fitted = self.picks.len();
    }

    /// Returns a class's coefficients and its intercept.
    fn output(&self, class: usize) -> (Vec<f64>, f64) {
        let alphas = self.fit.coefficients(class);
        let intercept = if self.is_known[class] || self.picks.is_empty() { alphas.iter().sum() } else { NEVER };
        (alphas, intercept)
    }
}

impl Refit for GrowingKernel<'_> {
    type Model = KernelModel;

    fn learn(&mut self, row: usize) -> Result<()> {
        check::within("rows", row.saturating_add(1), self.labels.len())?;
        let class = self.labels[row] as usize;
        self.is_known[class] = true;
        self.picks.push(Centre { row, class, ridge: self.lambda + RIDGE_GROWTH * self.picks.len() as f64 });
        Ok(())
    }

    fn margins(&mut self, out: &mut [f64]) -> Result<()> {
        check::length("margins", self.labels.len(), out.len())?;
        self.catch_up();
        self.fit.map_scores(out, |row, scores| {
            let own = self.labels[row] as usize;
            let rivals = (0..scores.len()).filter(|&class| class != own && self.is_known[class]);
            let rival = rivals.fold(f32::NEG_INFINITY, |best, class| best.max(scores[class]));
            if self.is_known[own] { f64::from(scores[own]) - f64::from(rival) } else { f64::NEG_INFINITY }
        });
        Ok(())
    }

    fn round(&self) -> usize {
        if self.picks.len() < SINGLE_PICKS { 1 } else { ROUND }
    }

    fn finish(mut self) -> Result<Fit<KernelModel>> {
        self.catch_up();
        let mut outputs: Vec<_> = (0..self.is_known.len()).map(|class| self.output(class)).collect();
        if let [first, second] = &outputs[..] {
            outputs = vec![(second.0.iter().zip(&first.0).map(|(a, b)| a - b).collect(), second.1 - first.1)];
        }
        let expansion = Expansion {
            rows: self.picks.iter().map(|pick| pick.row as u32).collect(),
            coefficients: outputs.iter().flat_map(|output| &output.0).copied().collect(),
            intercepts: outputs.iter().map(|output| output.1).collect(),
        };
        drop(self.fit);
        let stop = Stop { iterations: self.picks.len(), ..Stop::new(Status::Converged) };
        Ok(Fit { model: self.space.model(expansion, self.gamma, self.lambda)?, stop })
    }
}
