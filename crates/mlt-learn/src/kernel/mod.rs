//! Kernel machines: kernel ridge and the kernel SVM.
//!
//! Each minimises `mean loss + (λ/2) αᵀKα` with a free intercept; the squared loss is halved. The solvers, and the
//! proofs of their gaps, are in [`mlt_opt::kernel`].

mod columns;
mod images;
mod model;
mod parts;
mod scorer;
mod space;
#[cfg(test)]
pub(crate) mod tests;
mod tune;

use std::sync::Arc;

use mlt_approx::image::Descriptor;
use mlt_core::{Context, Dataset, Features, Fit, Kernel, Learner, Result, Shape, StandardKernel};
use mlt_linalg::Frame;
use mlt_opt::kernel::{self, Expansion, Points, Problem, Settings};

use crate::KernelKind;
use crate::select::Training;
pub(crate) use columns::Columns;
pub use model::KernelModel;
use model::View;
pub(crate) use parts::KernelHeader;
pub(crate) use space::Space;

const DEFAULT_DEGREE: u32 = 3;
const DEFAULT_OFFSET: f64 = 1.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Family {
    Ridge,
    Svm,
}

/// A learner of kernel machines. Settings that its kernel does not have are ignored.
///
/// Memory grows with the rows, not with their square; time grows with their square.
///
/// ```
/// use mlt_learn::{Context, Dataset, Features, KernelMachine, Learner, Predictor};
///
/// let x: Vec<f64> = (0..200).map(|i| f64::from(i) * 50.0).collect();
/// let y: Vec<f64> = x.iter().map(|x| (x / 1000.0).sin()).collect();
/// let data = Dataset::numbers(Features::dense(x, 200, 1)?, y)?;
/// let model = KernelMachine::ridge().fit(&data, &Context::default())?.model;
/// let mut score = [0.0];
/// model.scores(&Features::dense(&[2025.0], 1, 1)?, &mut score)?;
/// assert!((score[0] - 2.025_f64.sin()).abs() < 1e-2);
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct KernelMachine {
    family: Family,
    kind: KernelKind,
    custom: Option<Arc<dyn Kernel>>,
    gamma: Option<f64>,
    degree: Option<u32>,
    offset: Option<f64>,
    lambda: Option<f64>,
    tolerance: Option<f64>,
    intercept: bool,
    standardize: bool,
    image: Option<Shape>,
}

impl KernelMachine {
    /// Kernel ridge regression. It also classifies, by fitting ±1 for each class against the rest.
    pub fn ridge() -> Self {
        Self {
            family: Family::Ridge,
            kind: KernelKind::default(),
            custom: None,
            gamma: None,
            degree: None,
            offset: None,
            lambda: None,
            tolerance: None,
            intercept: true,
            standardize: true,
            image: None,
        }
    }

    /// The support vector machine, for classes.
    pub fn svm() -> Self {
        Self { family: Family::Svm, ..Self::ridge() }
    }

    /// Sets a kernel that is built in. The default is the Gaussian.
    #[must_use]
    pub fn kernel(self, kind: KernelKind) -> Self {
        Self { kind, custom: None, ..self }
    }

    /// Sets a kernel of your own. It sees the rows as [`standardize`](Self::standardize) leaves them.
    #[must_use]
    pub fn custom(self, kernel: Arc<dyn Kernel>) -> Self {
        Self { custom: Some(kernel), ..self }
    }

    /// Sets the kernel's γ, which applies after standardising. By default it is chosen by validation.
    #[must_use]
    pub fn gamma(self, gamma: impl Into<Option<f64>>) -> Self {
        Self { gamma: gamma.into(), ..self }
    }

    /// Sets the degree of the polynomial kernel. The default is 3.
    #[must_use]
    pub fn degree(self, degree: impl Into<Option<u32>>) -> Self {
        Self { degree: degree.into(), ..self }
    }

    /// Sets the offset of the polynomial kernel. The default is 1.
    #[must_use]
    pub fn offset(self, offset: impl Into<Option<f64>>) -> Self {
        Self { offset: offset.into(), ..self }
    }

    /// Sets the strength of the penalty. By default it is chosen by validation.
    #[must_use]
    pub fn lambda(self, lambda: impl Into<Option<f64>>) -> Self {
        Self { lambda: lambda.into(), ..self }
    }

    /// Sets the gap at which fitting stops, relative to the objective. The default is the solver's.
    #[must_use]
    pub fn tolerance(self, tolerance: impl Into<Option<f64>>) -> Self {
        Self { tolerance: tolerance.into(), ..self }
    }

    /// Sets whether to fit an intercept, as by default.
    #[must_use]
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// Sets whether the kernel sees each column less its weighted mean and over its deviation, as by default.
    ///
    /// Indicators are left alone. Without an intercept, a kernel that is not one of distances sees each column over its
    /// root mean square. In sparse data of over 256 columns, those that are rarely non-zero are not centred.
    #[must_use]
    pub fn standardize(self, standardize: bool) -> Self {
        Self { standardize, ..self }
    }

    /// Sets the shape of a row as an image. The kernel then sees its [`Descriptor`], and nothing is standardised.
    #[must_use]
    pub fn image(self, image: impl Into<Option<Shape>>) -> Self {
        Self { image: image.into(), ..self }
    }

    fn kernel_at(&self, gamma: f64) -> Arc<dyn Kernel> {
        let (offset, degree) = (self.offset.unwrap_or(DEFAULT_OFFSET), self.degree.unwrap_or(DEFAULT_DEGREE));
        self.custom.clone().unwrap_or_else(|| Arc::new(self.kind.with(gamma, offset, degree)))
    }

    fn settings(&self, lambda: f64) -> Settings {
        Settings { lambda, intercept: self.intercept, tolerance: self.tolerance }
    }

    fn columns(&self, data: &Dataset<'_>) -> Result<Columns> {
        Columns::measure(data, self.kernel_at(1.0).argument(), self.intercept, self.standardize)
    }

    fn frame(&self, data: &Dataset<'_>) -> Result<Option<Frame>> {
        if self.standardize { self.columns(data).map(|columns| Some(columns.frame)) } else { Ok(None) }
    }

    fn solve(&self, problem: &Problem<'_>, settings: &Settings, cx: &Context<'_>) -> Result<Fit<Expansion>> {
        match self.family {
            Family::Ridge => kernel::ridge(problem, settings, cx),
            Family::Svm => kernel::svm(problem, settings, cx),
        }
    }

    pub(crate) fn fit_training(&self, training: &mut dyn Training, cx: &Context<'_>) -> Result<Fit<KernelModel>> {
        let Some(descriptor) = self.image.map(Descriptor::new).transpose()? else {
            let tuned = self.tune(training, cx)?;
            let data = training.data(None)?;
            let view = self.frame(&data)?.map_or(View::Plain, View::Framed);
            return self.fit_tuned(data.features(), &data, view, tuned, cx);
        };
        let data = training.data(None)?;
        let described = images::describe_all::<f32>(&descriptor, data.features())?;
        let described = data.with_features(Features::dense(described, data.n_rows(), descriptor.len())?)?;
        let tuned = self.clone().standardize(false).tune(&mut &described, cx)?;
        self.fit_tuned(data.features(), &described, View::Described(descriptor.into()), tuned, cx)
    }

    /// Fits the rows `x`, which `data` holds as they are or, if they are images, as the `view` describes them.
    fn fit_tuned(
        &self,
        x: &Features<'_>,
        data: &Dataset<'_>,
        view: View,
        (gamma, lambda): (f64, f64),
        cx: &Context<'_>,
    ) -> Result<Fit<KernelModel>> {
        let kernel = self.kernel_at(gamma);
        let points = Points::new(data.features(), view.frame(), kernel.clone())?;
        let Fit { model, stop } = self.solve(&problem(&points, data), &self.settings(lambda), cx)?;
        drop(points);
        Ok(Fit { model: KernelModel::fitted(x, model, view, kernel, lambda)?, stop })
    }
}

impl KernelKind {
    fn with(self, gamma: f64, offset: f64, degree: u32) -> StandardKernel {
        match self {
            Self::Gaussian => StandardKernel::Gaussian { gamma },
            Self::Polynomial => StandardKernel::Polynomial { gamma, offset, degree },
            Self::Linear => StandardKernel::Linear,
        }
    }
}

fn problem<'a>(points: &'a Points, data: &'a Dataset<'_>) -> Problem<'a> {
    Problem { points, targets: data.targets(), weights: data.weights() }
}

impl Learner for KernelMachine {
    type Model = KernelModel;

    fn fit(&self, mut data: &Dataset<'_>, cx: &Context<'_>) -> Result<Fit<KernelModel>> {
        self.fit_training(&mut data, cx)
    }
}
