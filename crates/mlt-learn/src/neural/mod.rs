//! Neural networks: the layers of [`mlt_approx::neural`], trained by [`mlt_opt::stochastic`].
//!
//! Classes get the softmax loss, and numbers the squared loss on standardised targets. The problem is not convex, so no
//! gap is claimed, and the status is never "converged".

mod feed;
mod layout;
mod listed;
mod model;
mod scaling;
mod train;

use mlt_core::loss::n_outputs;
use mlt_core::{Context, Dataset, Error, Fit, Learner, Result, Shape, Targets, check};

use layout::Stage;
use listed::Listed;
pub(crate) use model::NeuralHeader;
pub use model::{NetworkSettings, NeuralModel};
use scaling::{Scaling, Units};
use train::Course;

/// The default course makes this many passes over the rows, or more to reach its updates, and fewer to stay within its
/// work: the multiply-adds of all forward passes. Empirical, as are the other defaults.
struct Length {
    epochs: usize,
    updates: usize,
    work: u64,
}

const DENSE: Length = Length { epochs: 40, updates: 4_000, work: 1 << 40 };
const CONVOLUTIONAL: Length = Length { epochs: 20, updates: 1_500, work: 20 << 40 };
const RATE: f64 = 3e-3;
const DECAY: f64 = 0.05;

/// A learner of networks.
///
/// ```
/// use mlt_learn::{Context, Dataset, Features, Learner, Neural, Predictor};
///
/// let xor = Dataset::classes(Features::dense(&[0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0], 4, 2)?, vec![0, 1, 1, 0])?;
/// let model = Neural::mlp().hidden(vec![16]).fit(&xor, &Context::default())?.model;
/// let mut scores = [0.0; 4];
/// model.scores(xor.features(), &mut scores)?;
/// assert_eq!(scores.map(|score| score > 0.0), [false, true, true, false]);
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Neural {
    convolves: bool,
    image: Option<Shape>,
    channels: Option<Vec<usize>>,
    hidden: Option<Vec<usize>>,
    augment: Option<bool>,
    epochs: Option<usize>,
    batch: Option<usize>,
    rate: Option<f64>,
    decay: Option<f64>,
    is_unscaled: bool,
    is_unvalidated: bool,
}

impl Neural {
    /// A network of dense layers.
    pub fn mlp() -> Self {
        Self::default()
    }

    /// A convolutional network, for rows that are images of this shape.
    pub fn cnn(image: Shape) -> Self {
        Self { convolves: true, image: Some(image), ..Self::default() }
    }

    /// Says that the rows are images, whose pixels share one scale and may be moved.
    #[must_use]
    pub fn image(self, image: impl Into<Option<Shape>>) -> Self {
        Self { image: image.into().or(self.image), ..self }
    }

    /// Sets blocks of a padded 3 × 3 convolution, ReLU and 2 × 2 max-pooling. Given these or [`hidden`](Self::hidden), the
    /// network is just those layers and the output layer.
    #[must_use]
    pub fn channels(self, channels: impl Into<Option<Vec<usize>>>) -> Self {
        Self { channels: channels.into(), ..self }
    }

    /// Sets the units of dense ReLU layers, which follow any convolutions.
    #[must_use]
    pub fn hidden(self, hidden: impl Into<Option<Vec<usize>>>) -> Self {
        Self { hidden: hidden.into(), ..self }
    }

    /// Sets whether each use of an image shifts, turns and zooms it a little. By default that is so for the default
    /// layers, where the target is a class.
    #[must_use]
    pub fn augment(self, augment: impl Into<Option<bool>>) -> Self {
        Self { augment: augment.into(), ..self }
    }

    /// Sets the passes over the rows. By default they suit the data's size, and end once validation stops gaining.
    #[must_use]
    pub fn epochs(self, epochs: impl Into<Option<usize>>) -> Self {
        Self { epochs: epochs.into(), ..self }
    }

    /// Sets the rows in each step. The default grows with the rows, from 32 to 128.
    #[must_use]
    pub fn batch(self, batch: impl Into<Option<usize>>) -> Self {
        Self { batch: batch.into(), ..self }
    }

    /// Sets AdamW's largest step. The default is 0.003.
    #[must_use]
    pub fn rate(self, rate: impl Into<Option<f64>>) -> Self {
        Self { rate: rate.into(), ..self }
    }

    /// Sets AdamW's weight decay. The default is 0.05.
    #[must_use]
    pub fn decay(self, decay: impl Into<Option<f64>>) -> Self {
        Self { decay: decay.into(), ..self }
    }

    /// Sets whether columns are standardised and pixels taken to the range from 0 to 1, as by default.
    #[must_use]
    pub fn standardize(self, standardize: bool) -> Self {
        Self { is_unscaled: !standardize, ..self }
    }

    /// Sets whether some rows are spared to find the best epoch, as by default. Otherwise the last weights are kept.
    #[must_use]
    pub fn validate(self, validate: bool) -> Self {
        Self { is_unvalidated: !validate, ..self }
    }

    pub(crate) fn weight_decay(&self) -> f64 {
        self.decay.unwrap_or(DECAY)
    }

    fn header(&self, data: &Dataset<'_>) -> Result<NeuralHeader> {
        let (x, targets) = (data.features(), data.targets());
        let shape = self.image.unwrap_or(Shape::flat(x.n_columns()));
        check::length("columns, one for each value of an image", shape.size(), x.n_columns())?;
        let is_given = self.channels.is_some() || self.hidden.is_some();
        let is_classes = matches!(targets, Targets::Classes { .. });
        let augmented = self.augment.unwrap_or(self.image.is_some() && !is_given && is_classes);
        if self.image.is_none() && (augmented || self.channels.is_some()) {
            return Err(Error::Unsupported {
                by: "convolving or augmenting",
                what: "rows of no known shape; give --image H,W",
            });
        }
        let mut layers = match (is_given, self.convolves) {
            (true, _) => layout::given(self.channels.as_deref().unwrap_or(&[]), self.hidden.as_deref().unwrap_or(&[])),
            (false, true) => layout::convolutional(shape),
            (false, false) => layout::dense(x.n_columns(), x.entries_per_row()),
        };
        check::enough("a network", "hidden layer", 1, layers.len())?;
        layers.push(Stage::Output(n_outputs(targets)));
        let Units { centre, unit } =
            if let Targets::Numbers(values) = targets { Units::of(values, data.weights()) } else { Units::PLAIN };
        let input = [shape.height, shape.width, shape.channels];
        Ok(NeuralHeader { input, layers, centre, unit, epochs: 0, kept_epoch: 0, augmented })
    }

    /// Completes the settings, for `rows` rows that each take `work` multiply-adds.
    fn course(&self, rows: usize, work: usize) -> Result<Course> {
        let batch = self.batch.unwrap_or((rows / 100).next_power_of_two().clamp(32, 128));
        check::positive("batch", batch as f64)?;
        let length = if self.convolves { CONVOLUTIONAL } else { DENSE };
        let wanted = length.epochs.max(length.updates.div_ceil(rows.div_ceil(batch)));
        let affordable = length.work / rows as u64 / work.max(1) as u64;
        let epochs = self.epochs.unwrap_or((wanted as u64).min(affordable).max(2) as usize);
        check::positive("epochs", epochs as f64)?;
        let rate = check::positive("rate", self.rate.unwrap_or(RATE))?;
        let decay = check::non_negative("lambda", self.weight_decay())?;
        // Whatever the rate, this much decay leaves no weight standing.
        check::that(decay * RATE < 1.0, "lambda", decay, "below 333 for a network, whose weight decay it is")?;
        let validates = epochs > 1 && !self.is_unvalidated;
        Ok(Course { epochs, validates, stops_early: self.epochs.is_none(), batch, rate, decay })
    }
}

impl Learner for Neural {
    type Model = NeuralModel;

    fn fit(&self, data: &Dataset<'_>, cx: &Context<'_>) -> Result<Fit<NeuralModel>> {
        check::enough("fitting", "row", 1, data.n_rows())?;
        let weighty = data.weighty_rows();
        if weighty.is_empty() {
            return Err(Error::NoWeight);
        }
        let data = &if weighty.len() < data.n_rows() { data.select(&weighty) } else { data.view() };
        let header = self.header(data)?;
        let scaling = match (self.is_unscaled, self.image) {
            (true, _) => Scaling::default(),
            (false, Some(shape)) => Scaling::of_pixels(data.features(), shape.channels),
            (false, None) => Scaling::of_columns(data)?,
        };
        let (entries, mut work) =
            (data.features().entries_per_row(), layout::net(header.shape(), &header.layers)?.work());
        let listed = Listed::of(&header, &scaling)?.filter(|own| own.suits(entries) && !header.augmented);
        listed.iter().for_each(|own| work = own.work(entries));
        self.course(data.n_rows(), work)?.run(data, (header, scaling), listed.as_ref(), cx)
    }
}
