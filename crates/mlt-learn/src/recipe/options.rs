//! What a user can ask of a fit.

use mlt_core::{Delta, Shape, check};

use super::{Bound, KernelKind, Kind, Prune, Task};
use crate::{Error, Result};

/// How to get from [`Examples`](crate::Examples) to a certified [`Model`](crate::Model). The defaults are the command's,
/// and the fields are its options. A column is a name, in any letter case, or a number from 1.
///
/// ```
/// let recipe = mlt_learn::Recipe { target: Some("species".into()), lambda: Some(0.01), ..Default::default() };
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Recipe {
    /// The column to predict, unless the examples bring labels of their own.
    pub target: Option<String>,
    /// The columns to predict from. By default, all that are of use.
    pub features: Vec<String>,
    /// Columns to ignore altogether.
    pub drop: Vec<String>,
    /// Columns, the target among them, to replace by their natural logarithms.
    pub log: Vec<String>,
    /// Columns to take for categories, whatever their values.
    pub category: Vec<String>,
    /// Columns to take for bags of words, whatever their values.
    pub text: Vec<String>,
    /// The column that weights the training rows.
    pub weights: Option<String>,
    /// Whether to give each class the same total weight.
    pub balanced: bool,
    /// The column that says which rows belong together.
    pub group: Option<String>,
    /// The column of numbers that orders the rows in time.
    pub time: Option<String>,
    /// Whether rows that repeat are separate observations, rather than possibly copies.
    pub independent_rows: bool,
    /// Further spellings of a missing value that the table was read with. The model keeps them for new data.
    pub missing: Vec<String>,
    /// Whether the table came from a sparse file whose indices start at 0. The model keeps that for new data.
    pub zero_based: bool,
    /// Classes or numbers. By default, what the model implies, or else what the target looks like.
    pub task: Option<Task>,
    /// The family of the model.
    pub model: Kind,
    /// The strength of the penalty, which validation chooses by default, or a network's weight decay.
    pub lambda: Option<f64>,
    /// The share of the penalty that is `‖w‖₁`. The default is 1 for the lasso, and otherwise 0.
    pub l1_ratio: Option<f64>,
    /// The most passes over the rows, for networks, stochastic descent and the perceptron.
    pub epochs: Option<usize>,
    /// The rows in each step of a network or of stochastic descent.
    pub batch: Option<usize>,
    /// The step size of boosting, of a network or of stochastic descent.
    pub rate: Option<f64>,
    /// The neighbours that vote. By default they are chosen by validation.
    pub neighbors: Option<usize>,
    /// The trees of a forest, or the rounds of boosting, which by default stops early.
    pub trees: Option<usize>,
    /// The most leaves of a tree.
    pub leaves: Option<usize>,
    /// The fewest rows in a leaf.
    pub min_leaf: Option<usize>,
    /// How a single tree is cut back. By default it is validated, unless `leaves` or `min_leaf` is given.
    pub prune: Option<Prune>,
    /// Multiplies the work that `auto` may spend. The default is 1.
    pub effort: Option<f64>,
    /// The units of a network's dense layers. Given these or `channels`, the network is just those layers.
    pub hidden: Option<Vec<usize>>,
    /// The channels of a network's blocks of convolution, ReLU and pooling.
    pub channels: Option<Vec<usize>>,
    /// The shape of the rows, if they are images. By default, the one that the examples came with.
    pub image: Option<Shape>,
    /// Whether a network trains on shifted and turned images. By default it does, unless its layers are given.
    pub augment: Option<bool>,
    /// The kernel of a kernel model; by default the Gaussian.
    pub kernel: Option<KernelKind>,
    /// The γ of a Gaussian or polynomial kernel. By default it is chosen by validation.
    pub gamma: Option<f64>,
    /// The degree of a polynomial, which validation chooses by default, or of a polynomial kernel.
    pub degree: Option<u32>,
    /// The offset of a polynomial kernel.
    pub offset: Option<f64>,
    /// The gap at which fitting stops, relative to the objective.
    pub tolerance: Option<f64>,
    /// Whether the penalty applies to standardised columns.
    pub scale: bool,
    /// Whether to fit an intercept.
    pub intercept: bool,
    /// The theorem behind the certificate.
    pub bound: Bound,
    /// The share of rows to hold out; 0 trains on all. The default is 0.2 for a held-out bound, and otherwise 0. Test
    /// examples replace it.
    pub holdout: Option<f64>,
    /// The range that every target lies in. Predictions are clipped to it, and the certificate bounds the RMSE.
    pub range: Option<(f64, f64)>,
    /// The probability that the certificate is wrong.
    pub delta: Delta,
}

/// How the certificate comes about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    /// From rows that training never saw.
    HeldOut,
    /// From a bound that holds for all linear models at once.
    Uniform,
    /// From a prior that is trained on some rows, and a draw from a posterior that is fitted on the others.
    Posterior,
    /// From each tree's votes on the rows that it was not grown on.
    OutOfBag,
    /// From the number of rows that Pick-to-Learn needs.
    Compression,
}

impl Route {
    /// Tells whether the bound counts the very rows that the model is first fitted on.
    pub fn counts_training_rows(self) -> bool {
        matches!(self, Self::Uniform | Self::Compression)
    }
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            target: None,
            features: Vec::new(),
            drop: Vec::new(),
            log: Vec::new(),
            category: Vec::new(),
            text: Vec::new(),
            weights: None,
            balanced: false,
            group: None,
            time: None,
            independent_rows: false,
            missing: Vec::new(),
            zero_based: false,
            task: None,
            model: Kind::Auto,
            lambda: None,
            l1_ratio: None,
            epochs: None,
            batch: None,
            rate: None,
            neighbors: None,
            trees: None,
            leaves: None,
            min_leaf: None,
            prune: None,
            effort: None,
            hidden: None,
            channels: None,
            image: None,
            augment: None,
            kernel: None,
            gamma: None,
            degree: None,
            offset: None,
            tolerance: None,
            scale: true,
            intercept: true,
            bound: Bound::HeldOut,
            holdout: None,
            range: None,
            delta: Delta::default(),
        }
    }
}

impl Recipe {
    /// Checks all that does not depend on the data. [`fit`](Self::fit) does so too.
    ///
    /// # Errors
    /// [`Error::Settings`] if a value is out of range, or two settings contradict each other.
    pub fn check(&self) -> Result<()> {
        let least = |sizes: &[usize]| sizes.iter().min().map_or(0.0, |&size| size as f64);
        let values = || -> mlt_core::Result<()> {
            check::that((0.0..1.0).contains(&self.share()), "holdout", self.share(), "at least 0 and below 1")?;
            self.offset.map(|offset| check::non_negative("offset", offset)).transpose()?;
            self.l1_ratio.map(|ratio| check::unit("l1-ratio", ratio)).transpose()?;
            for (name, value) in [
                ("epochs", self.epochs.map(|n| n as f64)),
                ("batch", self.batch.map(|n| n as f64)),
                ("rate", self.rate),
                ("neighbors", self.neighbors.map(|n| n as f64)),
                ("trees", self.trees.map(|n| n as f64)),
                ("leaves", self.leaves.map(|n| n as f64)),
                ("min-leaf", self.min_leaf.map(|n| n as f64)),
                ("effort", self.effort),
                ("hidden", self.hidden.as_deref().map(least)),
                ("channels", self.channels.as_deref().map(least)),
                ("image", self.image.map(|shape| shape.size() as f64)),
                ("gamma", self.gamma),
                ("degree", self.degree.map(f64::from)),
            ] {
                value.map(|value| check::positive(name, value)).transpose()?;
            }
            self.lambda.map(|lambda| check::non_negative("lambda", lambda)).transpose()?;
            self.tolerance.map(|tolerance| check::non_negative("tol", tolerance)).transpose()?;
            self.range.map(|(low, high)| check::positive("the width of the range", high - low)).transpose()?;
            self.check_counts()
        };
        values().map_err(|error| Error::Settings(error.to_string()))?;
        if self.independent_rows && (self.group.is_some() || self.time.is_some()) {
            return Err(Error::Settings("--independent-rows contradicts --group and --time".into()));
        }
        self.check_model_settings()?;
        self.check_bound()?;
        self.asked_task(false).map(drop)
    }

    /// Refuses a setting that the model would ignore.
    fn check_model_settings(&self) -> Result<()> {
        use Kind::{Adaboost, Auto, Boost, Cnn, Forest, Knn, Lasso, Linear, Logistic, Mlp, Perceptron, Sgd, Tree};
        let model = if self.grows_kernel() { Kind::KernelRidge } else { self.model };
        let kernel = model.has_kernel().then(|| self.kernel.unwrap_or_default());
        let has_no_weights = model.is_network() || model.has_trees() || model == Knn;
        if self.effort.is_some() && self.model == Auto && !self.races() {
            let problem =
                "--effort is for the race of --model auto, which a linear model's setting or a --bound rules out";
            return Err(Error::Settings(problem.into()));
        }
        let misplaced = [
            ("lambda", self.lambda.is_some() && !model.validates_lambda() && !model.is_network()),
            ("l1-ratio", self.l1_ratio.is_some() && !matches!(model, Auto | Linear | Lasso | Logistic)),
            ("epochs", self.epochs.is_some() && !matches!(model, Sgd | Perceptron | Mlp | Cnn)),
            ("batch", self.batch.is_some() && !matches!(model, Sgd | Mlp | Cnn)),
            ("rate", self.rate.is_some() && !matches!(model, Sgd | Mlp | Cnn | Boost | Adaboost)),
            ("neighbors", self.neighbors.is_some() && model != Knn),
            ("trees", self.trees.is_some() && !matches!(model, Forest | Boost | Adaboost)),
            ("leaves", self.leaves.is_some() && !model.has_trees()),
            ("min-leaf", self.min_leaf.is_some() && !model.has_trees()),
            ("prune", self.prune.is_some() && model != Tree),
            ("effort", self.effort.is_some() && model != Auto),
            ("hidden", self.hidden.is_some() && !model.is_network()),
            ("channels", self.channels.is_some() && model != Cnn),
            ("augment", self.augment.is_some() && !model.is_network()),
            ("tol", self.tolerance.is_some() && has_no_weights),
            ("no-intercept", !self.intercept && has_no_weights),
            ("kernel", self.kernel.is_some() && kernel.is_none()),
            ("gamma", self.gamma.is_some() && kernel.is_none_or(|kernel| kernel == KernelKind::Linear)),
            ("degree", self.degree.is_some() && model != Kind::Poly && kernel != Some(KernelKind::Polynomial)),
            ("offset", self.offset.is_some() && kernel != Some(KernelKind::Polynomial)),
        ];
        let with = kernel.map(|kernel| format!(" with --kernel {kernel}")).unwrap_or_default();
        let first = misplaced.iter().find(|(_, is_misplaced)| *is_misplaced);
        first.map_or(Ok(()), |(name, _)| {
            Err(Error::Settings(format!("--{name} is not a setting of --model {model}{with}")))
        })
    }

    fn check_bound(&self) -> Result<()> {
        let obstacles = [
            (
                self.group.is_some() || self.time.is_some(),
                "needs independent rows, so it cannot go with --group or --time",
            ),
            (
                self.route() == Route::Uniform && !self.model.is_linear(),
                if self.bound == Bound::PacBayes {
                    "needs a linear model, a forest or a network"
                } else {
                    "needs a linear model"
                },
            ),
            (
                self.route() == Route::Compression && self.model.is_network(),
                "refits the model for each row that it picks, and a network is too slow for that; use --bound pac-bayes",
            ),
            (
                self.balanced && self.route() == Route::Compression,
                "fits the picked rows alone, so it cannot go with --balanced",
            ),
            (
                self.balanced && self.route() == Route::OutOfBag,
                "keeps from each tree the classes of the rows out of its bag, so it cannot go with --balanced",
            ),
            (self.weights.is_some(), "counts every row the same, so it cannot go with --weights"),
        ];
        let first = obstacles.iter().find(|(applies, _)| *applies && self.bound != Bound::HeldOut);
        first.map_or(Ok(()), |(_, problem)| Err(Error::Settings(format!("--bound {} {problem}", self.bound))))
    }

    pub(super) fn route(&self) -> Route {
        match self.bound {
            Bound::HeldOut => Route::HeldOut,
            Bound::PacBayes if self.model.is_network() => Route::Posterior,
            Bound::PacBayes if self.model == Kind::Forest => Route::OutOfBag,
            Bound::Compression => Route::Compression,
            _ => Route::Uniform,
        }
    }

    /// Tells whether `auto` races the families. A setting of the linear models, or another bound, asks for just one.
    pub(super) fn races(&self) -> bool {
        let is_linear = self.lambda.is_some() || self.l1_ratio.is_some() || self.tolerance.is_some() || !self.intercept;
        self.model == Kind::Auto && self.bound == Bound::HeldOut && !is_linear
    }

    /// Tells whether the model is the kernel ridge that grows pick by pick, instead of being refitted.
    pub(super) fn grows_kernel(&self) -> bool {
        let is_gaussian = self.kernel.unwrap_or_default() == KernelKind::Gaussian;
        self.bound == Bound::Compression && matches!(self.model, Kind::Auto | Kind::KernelRidge) && is_gaussian
    }

    /// Returns the share of rows to hold out.
    pub(crate) fn share(&self) -> f64 {
        self.holdout.unwrap_or(if self.bound == Bound::HeldOut { 0.2 } else { 0.0 })
    }

    /// Returns the task that the settings call for, if they call for one.
    pub(crate) fn asked_task(&self, log_target: bool) -> Result<Option<Task>> {
        let wishes = [
            (self.task, "--task"),
            (self.model.task(), "this --model"),
            (self.balanced.then_some(Task::Classification), "--balanced"),
            (
                matches!(self.route(), Route::Posterior | Route::OutOfBag | Route::Compression)
                    .then_some(Task::Classification),
                "this --bound",
            ),
            (self.range.map(|_| Task::Regression), "--range"),
            (log_target.then_some(Task::Regression), "--log of the target"),
        ];
        let asking = |task| wishes.iter().find(|wish| wish.0 == Some(task)).map(|wish| wish.1);
        match (asking(Task::Classification), asking(Task::Regression)) {
            (Some(one), Some(other)) => {
                let hint = if self.model == Kind::Linear { "; the linear model of classes is `logistic`" } else { "" };
                Err(Error::Settings(format!("{one} asks for classes, but {other} for numbers{hint}")))
            }
            _ if log_target && self.range.is_some() => {
                Err(Error::Settings("--range cannot go with --log of the target".into()))
            }
            _ => Ok(wishes.iter().find_map(|wish| wish.0)),
        }
    }
}
