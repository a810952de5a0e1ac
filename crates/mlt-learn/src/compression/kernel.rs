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
const IMAGE_GAMMA: f64 = 2.5;
/// The ridge of the first pick, and what each pick adds to that of the next.
const DEFAULT_LAMBDA: f64 = 0.01;
const RIDGE_GROWTH: f64 = 0.006;
/// The picks that are fitted exactly. Each takes 4 bytes a row, so images can afford about as many as their features.
const BASIS: usize = 256;
const IMAGE_BASIS: usize = 1024;
/// After so many picks, each moves the model so little that a round of them can share one pass over the rows.
const SINGLE_PICKS: usize = 1024;
const ROUND: usize = 16;
const MOST_PICKS: usize = 10_000;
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
    /// `gamma` is by default 2.5 for images. For `d` columns, which it takes to have deviations near 1, it falls from `1/d`
    /// at two columns to `1/3d` at six or more. `lambda` is the ridge of the first pick, which is added to the kernel's
    /// diagonal; it is 0.01 by default.
    ///
    /// # Errors
    /// If the targets are numbers; the rows have weights, groups or times; a feature is not finite; the shape does not
    /// fit the rows; `gamma` is not positive; or `lambda` is negative.
    pub fn new(data: &'a Dataset<'_>, image: Option<Shape>, gamma: Option<f64>, lambda: Option<f64>) -> Result<Self> {
        let (x, (labels, classes)) = (data.features(), classes_of(data)?);
        let width = x.n_columns().max(1) as f64;
        let (usual_gamma, basis) = match image {
            Some(_) => (IMAGE_GAMMA, IMAGE_BASIS),
            None => (1.0 / (width * (width / 2.0).clamp(1.0, 3.0)), BASIS),
        };
        let gamma = gamma.unwrap_or(usual_gamma);
        let lambda = check::non_negative("lambda", lambda.unwrap_or(DEFAULT_LAMBDA))?;
        let is_known = vec![false; classes.max(2)];
        let fit = Growing::new(x.n_rows(), is_known.len(), gamma, basis)?;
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

#[cfg(test)]
mod tests {
    use mlt_core::{Context, Predictor, Seed, class_of};

    use super::*;
    use crate::compression::pick_to_learn;
    use crate::kernel::tests::{BARS, bars, scores};

    /// Returns points in a square, with classes in three rings; the share `noise` of the classes is drawn anew.
    fn rings(rows: usize, noise: f64) -> (Features<'static>, Vec<u32>) {
        let mut rng = Seed::from(3).rng();
        let x: Vec<f64> = (0..2 * rows).map(|_| 3.0 * rng.uniform() - 1.5).collect();
        let mut ring = |p: &[f64]| if rng.uniform() < noise { 3.0 * rng.uniform() } else { p[0].hypot(p[1]) * 1.5 };
        let labels = x.chunks(2).map(|point| (ring(point) as u32).min(2)).collect();
        (Features::dense(x, rows, 2).unwrap(), labels)
    }

    fn picked(data: &Dataset<'_>, image: Option<Shape>) -> (KernelModel, Vec<u32>) {
        let refit = GrowingKernel::new(data, image, None, None).unwrap();
        let picked = pick_to_learn(refit, data, MOST_PICKS, &Context::default()).unwrap();
        (picked.fit.model, picked.picks)
    }

    fn taught<'a>(data: &'a Dataset<'_>, rows: &[usize]) -> GrowingKernel<'a> {
        let mut refit = GrowingKernel::new(data, None, None, None).unwrap();
        rows.iter().for_each(|&row| refit.learn(row).unwrap());
        refit
    }

    #[test]
    fn the_picked_rows_alone_give_the_same_model_and_no_other_row_is_wrong() {
        // The noisy rings need more picks than the basis holds, and than are made one at a time.
        for ((x, labels), image, least) in [(rings(2400, 0.8), None, SINGLE_PICKS + ROUND), (bars(200), Some(BARS), 3)]
        {
            let data = Dataset::classes(x.view(), &labels).unwrap();
            let (model, picks) = picked(&data, image);
            assert!(picks.len() >= least && picks.len() < labels.len(), "{} picks", picks.len());
            assert_eq!(model.support_rows(), picks);
            let mut kept = picks.clone();
            kept.sort_unstable();
            let (rebuilt, found) = (picked(&data.select(&kept), image).0, scores(&model, &x));
            assert!(rebuilt == model && scores(&rebuilt, &x) == found);
            for (row, scores) in found.chunks(3).enumerate().filter(|(row, _)| !picks.contains(&(*row as u32))) {
                // Margins are in single precision.
                assert!(scores[class_of(scores) as usize] - scores[labels[row] as usize] < 1e-5, "row {row}");
            }
        }
    }

    #[test]
    fn a_class_without_a_pick_is_the_worst_and_changes_nothing_else() {
        let x = Features::dense(&[0.0, 1.0, 2.0, 3.0, 50.0], 5, 1).unwrap();
        let margins = |labels: &[u32]| {
            let (data, mut margins) = (Dataset::classes(x.view(), labels).unwrap(), [0.0; 5]);
            let mut refit = taught(&data, &[0, 2]);
            refit.margins(&mut margins).unwrap();
            (margins, refit.finish().unwrap().model)
        };
        let ((two, binary), (three, model)) = (margins(&[0, 0, 1, 1, 1]), margins(&[1, 1, 2, 2, 0]));
        assert!(two[..4] == three[..4] && three[4] == f64::NEG_INFINITY);
        assert_eq!(binary.n_outputs(), 1);
        for (three, two) in scores(&model, &x).chunks(3).zip(scores(&binary, &x)) {
            // A few roundings of scores near 1.
            assert!(class_of(three) != 0 && (three[2] - three[1] - two).abs() < 1e-14);
        }
    }

    #[test]
    fn with_one_class_picked_the_model_always_predicts_it() {
        let x = Features::dense(&[0.0, 1.0, 1e9], 3, 1).unwrap();
        let data = Dataset::classes(x.view(), vec![0, 1, 1]).unwrap();
        for class in 0..2 {
            let model = taught(&data, &[class]).finish().unwrap().model;
            assert!(scores(&model, &x).chunks(1).all(|score| class_of(score) as usize == class));
        }
        assert_eq!(scores(&taught(&data, &[]).finish().unwrap().model, &x), [0.0; 3]);
    }

    #[test]
    fn scales_come_from_the_other_rows() {
        let (x, labels) = rings(50, 0.0);
        let (data, other) =
            (Dataset::classes(x, labels).unwrap(), Features::dense(&[0.0, 1.0, 4.0, 9.0], 2, 2).unwrap());
        let model = taught(&data, &[]).standardised_by(&other).unwrap().finish().unwrap().model;
        assert!(model.scales().iter().zip([0.5, 0.25]).all(|(found, expected)| (found - expected).abs() < 1e-15));
        assert_eq!(model.scales().len(), 2);
        assert!(taught(&data, &[0]).standardised_by(&other).is_err());
        assert!(GrowingKernel::new(&data, Some(BARS), None, None).is_err());
    }
}
