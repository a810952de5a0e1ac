//! Who starts in the race, and how each is fitted. All figures here are empirical.

use mlt_core::kernel::Argument;
use mlt_core::loss::{empirical_risk, n_outputs};
use mlt_core::{Context, Dataset, Fit, Learner, Predictor, Result, Targets};
use mlt_trees::{Boost, Ensemble, Forest};
use rayon::prelude::*;

use super::Terms;
use crate::kernel::Columns;
use crate::model::Estimator;
use crate::select::{RampedError, sample, unit_of};
use crate::{KernelMachine, KernelModel, Kind, Linear, Neighbours};

/// Sparse rows of more columns than this are taken for texts, on which distances and deep trees do badly.
const TEXT_COLUMNS: usize = 2_000;
/// At an effort of 1: the most cells times outputs that trees are grown on, the most cells that neighbours keep, and the
/// most pairs of rows, times what a pair costs, that a kernel machine is fitted on.
const TREE_CELLS: f64 = 1e9;
const NEIGHBOUR_CELLS: f64 = 2e7;
const KERNEL_WORK: f64 = 1e11;
/// A forest's least leaf grows with each so many rows, for classes and for numbers, which keeps its file to tens of megabytes.
const FOREST_LEAVES: (usize, usize) = (20_000, 6_000);
/// Targets beyond this size, or its reciprocal, are fitted in units of their own by the families that square them.
const EXTREME: f64 = 1e100;
/// From this many rows, large trees can pay and the rate need not be small.
const MANY_ROWS: usize = 4_000;
const MANY_TEXTS: usize = 10_000;
/// With fewer rows than this for each output, a broad table gets only the smallest trees.
const FEW_ROWS: usize = 250;
/// A table is *broad* beyond so many entries in a row and so many cells times outputs, or likewise for its outputs. Its
/// trees cost more than all else, so they draw fewer columns and boost at a higher rate.
const BROAD_ROWS: (usize, f64) = (300, 1e5);
const BROAD_OUTPUTS: (usize, f64) = (12, 1e6);
/// The columns that a node of a broad table draws, but no less than this share for boosting, or roots for a forest.
const BROAD_COLUMNS: (f64, f64, f64) = (200.0, 0.1, 3.0);
/// The settings of the support vector machine: γ times the rows' mean squared size, and `nλ`. Tuning each fold by itself
/// would cost more than the whole race. On few rows the first three run apart; otherwise a heat on a sample chooses one.
const MACHINES: [(f64, f64); 6] = [(1.0, 1.0), (0.2, 0.2), (2.0, 0.1), (0.05, 0.1), (6.0, 0.3), (1.0, 0.02)];
const HEAT_ROWS: usize = 1_500;
/// On few rows a tuned λ is noisy, so logistic regression also runs at this `nλ`.
const FIRM: f64 = 2.0;
/// A γ that suits the features of images.
const IMAGE_GAMMA: f64 = 1.5;
/// The relative gap of a machine, and the trees of a small forest once it has won a share.
const TOLERANCE: f64 = 1e-2;
const FINAL_TREES: usize = 200;
/// From this many rows, kernel ridge stops at this relative gap, which costs about half as many steps.
const LOOSE_RIDGE: (usize, f64) = (20_000, 1e-3);
/// All training rows take more rounds of boosting than a fold's share of them.
const MORE_ROUNDS: f64 = 1.15;
/// Where classes barely overlap, the loss goes on falling long after the last error is gone.
const MOST_ROUNDS: usize = 1_000;

#[derive(Debug, Clone)]
enum Method {
    Linear(Linear),
    /// With the most rows that it is fitted on, and the pairs of γ and `nλ` still in the running; none if it tunes itself.
    Kernel(KernelMachine, usize, Vec<(f64, f64)>),
    Neighbours(Neighbours),
    /// With whether its trees are extremely randomised.
    Forest(Forest, bool),
    /// With its rate, and the rounds that each fold kept.
    Boost(Boost, f64, Vec<usize>),
}

/// A learner in the race. Its first fold settles what it tunes.
#[derive(Debug, Clone)]
pub struct Entrant {
    pub kind: Kind,
    pub name: String,
    /// What its scores are to be multiplied by.
    pub unit: f64,
    method: Method,
}

/// Returns the entrants that suit the data's shape, the simplest first.
pub fn entrants(data: &Dataset<'_>, Terms { effort, scale, image }: Terms) -> Result<Vec<Entrant>> {
    let (x, outputs) = (data.features(), n_outputs(data.targets()));
    let (rows, entries) = (x.n_rows(), x.entries_per_row());
    let is_classes = matches!(data.targets(), Targets::Classes { .. });
    let is_text = x.is_sparse() && x.n_columns() > TEXT_COLUMNS;
    let mut field = Vec::new();
    let size = Some(unit_of(data.targets()))
        .filter(|size| size.is_normal() && *size > f64::MIN_POSITIVE && size.max(size.recip()) > EXTREME);
    let mut enter = |kind, name: &str, method| {
        let unit = size.filter(|_| matches!(method, Method::Linear(_) | Method::Kernel(..))).unwrap_or(1.0);
        field.push(Entrant { kind, name: name.into(), unit, method });
    };

    match is_classes {
        true => enter(Kind::Logistic, "logistic", Method::Linear(Linear::logistic().standardize(scale))),
        false => enter(Kind::Linear, "linear", Method::Linear(Linear::ridge().standardize(scale))),
    }
    if is_classes && !is_text && rows <= HEAT_ROWS {
        let firm = Linear::logistic().lambda(FIRM / rows as f64).standardize(scale);
        enter(Kind::Logistic, "logistic, firm penalty", Method::Linear(firm));
    }
    if is_text && is_classes {
        enter(Kind::Svm, "svm", Method::Linear(Linear::svm().standardize(scale)));
    }
    if !is_text && entries > rows / 10 && !is_classes {
        enter(Kind::Lasso, "lasso", Method::Linear(Linear::lasso().standardize(scale)));
    }
    let cells = rows as f64 * entries as f64 * outputs as f64;
    let grows_trees = cells <= effort * TREE_CELLS;
    let exceeds = |count: usize, most: (usize, f64)| count > most.0 && cells > effort * most.1;
    let is_broad = exceeds(entries, BROAD_ROWS) || exceeds(outputs, BROAD_OUTPUTS);
    let thinned = |share: f64, least: f64| match is_broad {
        true => share.min((effort * BROAD_COLUMNS.0 / entries as f64).max(least)),
        false => share,
    };
    if grows_trees && (!is_text || (x.indicator_columns().start > 0 && outputs == 1)) {
        let rate =
            Boost::default_rate(x, rows).max(if rows * outputs < MANY_ROWS * 10 && !is_broad { 0.0 } else { 0.1 });
        let least = (rows / 100).clamp(2, 20);
        let shapes = [(6, least.min(10), 0.5), (31, least.min(5), 0.4), (127, 10, 0.6)];
        // Where the table is broad, a size of tree must have rows to fill it: many for each class.
        let count = match if is_broad { rows / outputs } else { rows } {
            ..FEW_ROWS if is_broad => 1,
            MANY_ROWS.. if !is_text => 3,
            _ => 2,
        };
        // Small trees reach too few of the words that many texts make worth reaching.
        let first = usize::from(is_text && count > 1 && rows >= MANY_TEXTS);
        for &(leaves, min_leaf, columns) in &shapes[first..count] {
            let boost = Boost::new().leaves(leaves).min_leaf(min_leaf).rate(rate).rows(0.8).l2(1.0);
            let boost = boost.columns(thinned(columns, BROAD_COLUMNS.1));
            enter(Kind::Boost, &format!("boost, {leaves} leaves"), Method::Boost(boost, rate, Vec::new()));
        }
    }
    if is_text {
        return Ok(field);
    }
    if grows_trees {
        let whole = Forest::new().min_leaf(rows.div_ceil(if is_classes { FOREST_LEAVES.0 } else { FOREST_LEAVES.1 }));
        let share = |share: f64| thinned(share, BROAD_COLUMNS.2 / (entries as f64).sqrt());
        let forest = if is_classes { whole.clone() } else { whole.clone().columns(share(0.4)) };
        enter(Kind::Forest, "forest", Method::Forest(forest, false));
        enter(Kind::Forest, "forest of extra trees", Method::Forest(whole.extra(true).columns(share(0.6)), true));
    }
    let most_rows = (effort * KERNEL_WORK / ((entries + 100) as f64 * (outputs as f64).sqrt())).sqrt() as usize;
    let kernel = |machine: KernelMachine, settings| {
        Method::Kernel(machine.standardize(scale).image(image), most_rows.max(500), settings)
    };
    if is_classes {
        let square = Columns::measure(data, Some(Argument::SquaredDistance), true, scale)?.square;
        let unit = image.map_or(Some(square.recip()).filter(|gamma| gamma.is_normal()).unwrap_or(1.0), |_| IMAGE_GAMMA);
        let (machine, settings) =
            (KernelMachine::svm().tolerance(TOLERANCE), MACHINES.map(|own| (own.0 * unit, own.1)));
        if rows <= HEAT_ROWS {
            for (setting, width) in settings.into_iter().zip(["medium", "wide", "narrow"]) {
                enter(Kind::KernelSvm, &format!("kernel-svm, {width}"), kernel(machine.clone(), vec![setting]));
            }
        } else {
            enter(Kind::KernelSvm, "kernel-svm", kernel(machine, settings.to_vec()));
        }
    } else {
        let machine = KernelMachine::ridge().tolerance((rows >= LOOSE_RIDGE.0).then_some(LOOSE_RIDGE.1));
        enter(Kind::KernelRidge, "kernel-ridge", kernel(machine, Vec::new()));
    }
    if (rows * entries) as f64 <= effort * NEIGHBOUR_CELLS {
        enter(Kind::Knn, "knn", Method::Neighbours(Neighbours::new().standardize(scale && image.is_none())));
    }
    Ok(field)
}

impl Entrant {
    pub fn takes_gaps(&self) -> bool {
        matches!(self.method, Method::Forest(..) | Method::Boost(..))
    }

    pub fn is_extra(&self) -> bool {
        matches!(self.method, Method::Forest(_, true))
    }

    pub fn rate(&self) -> Option<f64> {
        if let Method::Boost(_, rate, _) = self.method { Some(rate) } else { None }
    }

    /// Fits one fold. Only boosting looks at the `valid` rows, to know when to stop.
    pub fn try_out(&mut self, train: &Dataset<'_>, valid: &Dataset<'_>, cx: &Context<'_>) -> Result<Estimator> {
        if let Method::Boost(boost, _, rounds) = &mut self.method {
            let Fit { model, stop } =
                boost.trees(MOST_ROUNDS / n_outputs(train.targets()).isqrt()).fit_validated(train, valid, cx)?;
            rounds.push(stop.iterations);
            return Ok(Estimator::Trees(model.into()));
        }
        if let Method::Kernel(machine, _, settings) = &mut self.method
            && settings.len() > 1
        {
            let fit = |&setting: &(f64, f64)| Ok((heat(machine, setting, (train, valid), cx)?, setting));
            let losses = settings.par_iter().map(fit).collect::<Result<Vec<_>>>()?;
            *settings = Vec::from_iter(losses.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1));
        }
        let model = self.fit(train, cx)?.model;
        match (&mut self.method, &model) {
            (Method::Linear(learner), Estimator::Linear(model)) => *learner = learner.lambda(model.lambda()),
            (Method::Kernel(machine, _, settings), Estimator::Kernel(model)) if settings.is_empty() => {
                *machine = machine.clone().gamma(model.gamma()).lambda(model.lambda());
            }
            _ => {}
        }
        Ok(model)
    }

    /// Has the final fit choose again what a mere sample of the rows chose.
    pub fn unsettle(&mut self) {
        match &mut self.method {
            Method::Linear(learner) => *learner = learner.lambda(None),
            Method::Boost(.., rounds) => rounds.clear(),
            _ => {}
        }
    }

    pub fn finish(&self, data: &Dataset<'_>, cx: &Context<'_>) -> Result<Fit<Estimator>> {
        match &self.method {
            Method::Forest(forest, _) if data.n_rows() < MANY_ROWS => {
                Ok(forest.clone().trees(FINAL_TREES).fit(data, cx)?.map(trees))
            }
            _ => self.fit(data, cx),
        }
    }

    fn fit(&self, data: &Dataset<'_>, cx: &Context<'_>) -> Result<Fit<Estimator>> {
        if let (Targets::Numbers(values), true) = (data.targets(), self.unit != 1.0) {
            let scaled =
                Dataset::numbers(data.features().view(), Vec::from_iter(values.iter().map(|value| value / self.unit)))?;
            let scaled =
                data.weights().into_iter().try_fold(scaled.dependent(data.dependence().view())?, Dataset::weighted)?;
            return Self { unit: 1.0, ..self.clone() }.fit(&scaled, cx);
        }
        Ok(match &self.method {
            Method::Linear(learner) => learner.fit(data, cx)?.map(Estimator::Linear),
            Method::Kernel(machine, most, settings) => {
                fit_kernel(machine, settings.first().copied(), (data, *most), cx)?
                    .map(|model| Estimator::Kernel(model.into()))
            }
            Method::Neighbours(learner) => learner.fit(data, cx)?.map(|model| Estimator::Neighbours(model.into())),
            Method::Forest(forest, _) => forest.fit(data, cx)?.map(trees),
            Method::Boost(boost, _, rounds) => {
                let usual = rounds.iter().sum::<usize>() as f64 / rounds.len() as f64;
                let rounds = (!rounds.is_empty()).then(|| ((MORE_ROUNDS * usual).ceil() as usize).max(1));
                boost.trees(rounds).fit(data, cx)?.map(trees)
            }
        })
    }
}

fn trees(model: Ensemble) -> Estimator {
    Estimator::Trees(model.into())
}

/// Fits at most `most` of the rows, at the given γ and `nλ` if there are any.
fn fit_kernel(
    machine: &KernelMachine,
    setting: Option<(f64, f64)>,
    (data, most): (&Dataset<'_>, usize),
    cx: &Context<'_>,
) -> Result<Fit<KernelModel>> {
    let rows = sample(Vec::from_iter(0..data.n_rows() as u32), most, cx.seed().derive("sample"));
    let set = |(gamma, penalty): (f64, f64)| machine.clone().gamma(gamma).lambda(penalty / rows.len() as f64);
    setting.map_or_else(|| machine.clone(), set).fit(&data.select(&rows), cx)
}

/// Returns the loss of a setting that is fitted on a sample.
fn heat(
    machine: &KernelMachine,
    setting: (f64, f64),
    (train, valid): (&Dataset<'_>, &Dataset<'_>),
    cx: &Context<'_>,
) -> Result<f64> {
    let model = fit_kernel(machine, Some(setting), (train, HEAT_ROWS), cx)?.model;
    let mut scores = vec![0.0; valid.n_rows() * model.n_outputs()];
    model.scores(valid.features(), &mut scores)?;
    let error = empirical_risk(&mlt_core::loss::ZeroOne, valid.targets(), &scores, valid.weights())?;
    // The ramp only breaks near ties: a strong penalty shrinks every margin, and is no worse for it.
    Ok(error + empirical_risk(&RampedError, valid.targets(), &scores, valid.weights())? / 20.0)
}
