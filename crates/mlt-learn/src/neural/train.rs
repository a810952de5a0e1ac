//! The course of training: AdamW along a cosine, with the weights that validate best kept.

use mlt_approx::neural::{Head, Inputs, Risk};
use mlt_core::loss::{CrossEntropy, Loss, Square};
use mlt_core::{Context, Dataset, Error, FiniteSum, Fit, Predictor, Result, Status, Stop, Targets, split};
use mlt_opt::driver::{Distance, Method, Step};
use mlt_opt::stochastic::{Rule, Schedule, Sgd};

use super::feed::Feed;
use super::listed::{Coupled, Listed, Lookup};
use super::model::{NeuralHeader, NeuralModel};
use super::scaling::Scaling;

const STAGE: &str = "training";
/// Validation takes this share of the rows, up to [`MEASURED_ROWS`]; fewer than [`LEAST_TO_VALIDATE`] spare none.
const VALIDATED: f64 = 0.1;
const MEASURED_ROWS: usize = 2_000;
const LEAST_TO_VALIDATE: usize = 100;
/// Training stops after this share of its epochs without weights worth keeping. Empirical, as are the next two.
const PATIENCE: f64 = 0.4;
const WARM_UP: f64 = 0.05;
const SMOOTHING: f32 = 0.02;
/// Multiply-adds of forward passes between two reports of progress: some tens of milliseconds.
const WORK_PER_REPORT: usize = 1 << 31;

/// Everything about a run but its data.
#[derive(Debug, Clone, Copy)]
pub struct Course {
    pub epochs: usize,
    /// Whether to spare rows that find the best epoch, and whether to end once that lies far back.
    pub validates: bool,
    pub stops_early: bool,
    pub batch: usize,
    pub rate: f64,
    pub decay: f64,
}

impl Course {
    /// Trains the network that `header` describes, whose first layer may be `listed`.
    pub fn run(
        self,
        data: &Dataset<'_>,
        (header, scaling): (NeuralHeader, Scaling),
        listed: Option<&Listed>,
        cx: &Context<'_>,
    ) -> Result<Fit<NeuralModel>> {
        let parts = self.set_aside(data, cx);
        let train = parts.as_ref().map_or_else(|| data.view(), |parts| data.select(&parts.0));
        let valid = parts.as_ref().map(|parts| data.select(&parts.1));
        let net = super::layout::net(header.shape(), &header.layers)?;
        let start = NeuralModel::new(header, scaling, net.initial(cx.seed().derive("first weights")))?;

        let feed = Feed::new(train.features(), &start.scaling, start.header.augmented.then(|| start.header.shape()));
        let outputs: Vec<f32>;
        let head = match train.targets() {
            Targets::Classes { labels, .. } => {
                Head::Softmax { labels, smoothing: if start.header.augmented { SMOOTHING } else { 0.0 } }
            }
            Targets::Numbers(values) => {
                outputs = values.iter().map(|&value| start.units().output(value) as f32).collect();
                Head::Squared { targets: &outputs }
            }
        };
        let lookup = listed.map(|own| Lookup::new(own, train.features(), &start.scaling, start.weights()));
        let (net, inputs): (_, &dyn Inputs) = lookup.as_ref().map_or((&net, &feed), |own| (&own.layer.tail, own));
        let risk = Risk::new(net, inputs, head, train.weights(), cx.seed().derive("draws"))?;
        let batch = self.batch.min(train.n_rows());
        let per_epoch = train.n_rows().div_ceil(batch) as u64;
        let updates = per_epoch.saturating_mul(self.epochs as u64);
        let schedule = Schedule::Cosine { peak: self.rate, warmup: (WARM_UP * updates as f64) as u64, updates };
        let work = listed.map_or(net.work(), |own| own.work(train.features().entries_per_row()));
        let per_report = (WORK_PER_REPORT / (batch * work).max(1)).clamp(1, per_epoch as usize);
        let rule = Rule::adam_w(self.decay);
        let mut risk: Box<dyn FiniteSum<f32> + Send> = match &lookup {
            Some(lookup) => Box::new(Coupled::new(risk, lookup, schedule, rule)?),
            None => Box::new(risk),
        };
        let sgd = Sgd::new(schedule).rule(rule).batch(batch).updates_per_step(per_report);
        let trained = &start.weights()[listed.map_or(0, Listed::n_parameters)..];
        let mut run = sgd.unmeasured().start(&mut *risk, trained, cx.seed().derive("batches"))?;

        let (mut kept, mut best, mut validated, mut status) = (None, Vec::new(), 0, Status::Budget);
        // Moved images are hardly ever overfitted.
        let doubt = if start.header.augmented { 3.0 } else { 1.0 };
        let epoch_of = |updates: u64| updates.div_ceil(per_epoch).max(1) as usize;
        loop {
            let before = run.updates();
            let step = net.on_threads(batch, || run.step())?;
            if feed.is_spoilt() || lookup.as_ref().is_some_and(Lookup::is_spoilt) {
                data.features().check_finite()?;
                return Err(Error::Numerical {
                    what: STAGE,
                    reason: "a value is too large for f32; do not pass --no-scale",
                });
            }
            let epoch = epoch_of(run.updates());
            if step == Step::Diverged {
                return Err(Error::Diverged { epoch: epoch.max(epoch_of(before + 1)), rate: self.rate });
            }
            let measure = run.measure()?;
            measure
                .objective
                .filter(|_| matches!(measure.distance, Distance::Estimate(_)))
                .inspect(|&loss| cx.track(loss))
                .inspect(|&loss| cx.trace(|| mlt_core::Trace::loss(run.updates() as usize, loss)));
            if cx.report(STAGE, run.updates() as f64 / updates as f64).is_break() {
                status = Status::Cancelled;
            }
            let is_last = status == Status::Cancelled || run.updates() == updates;
            if is_last || (valid.is_some() && run.updates() / per_epoch > validated) {
                validated = run.updates() / per_epoch;
                let header = NeuralHeader { kept_epoch: epoch, ..start.header.clone() };
                let weights = lookup.as_ref().map_or_else(|| run.solution().to_vec(), |own| own.joined(run.solution()));
                let model = NeuralModel::new(header, start.scaling.clone(), weights)?;
                let losses = valid.as_ref().map_or(Ok(Vec::new()), |valid| losses_of(&model, valid))?;
                kept = kept.filter(|_| is_worse(&losses, &best, doubt)).or(Some(model));
                if best.is_empty() || mean(&losses) < mean(&best) {
                    best = losses;
                }
            }
            let waited = kept.as_ref().map_or(0, |model| epoch - model.header.kept_epoch);
            if is_last || (self.stops_early && waited as f64 > PATIENCE * self.epochs as f64) {
                break;
            }
        }

        let mut model = kept.expect("the last weights are kept, unless others are");
        model.header.epochs = epoch_of(run.updates());
        let sample: Vec<u32> = (0..train.n_rows() as u32).step_by(train.n_rows().div_ceil(MEASURED_ROWS)).collect();
        let objective = mean(&losses_of(&model, &train.select(&sample))?);
        if !objective.is_finite() {
            return Err(Error::Diverged { epoch: model.header.epochs, rate: self.rate });
        }
        let objective = Some(objective * model.header.unit.powi(2)).filter(|objective| objective.is_finite());
        Ok(Fit { model, stop: Stop { iterations: run.updates() as usize, objective, ..Stop::new(status) } })
    }

    /// Returns the rows to train on and those to validate on, if there are rows to spare.
    fn set_aside(&self, data: &Dataset<'_>, cx: &Context<'_>) -> Option<(Vec<u32>, Vec<u32>)> {
        (self.validates && data.n_rows() >= LEAST_TO_VALIDATE).then_some(())?;
        let folds = (data.n_rows() / MEASURED_ROWS).max(VALIDATED.recip() as usize);
        let fold = split::folds(data.n_rows(), folds, &split::dependence_of(data), cx.seed()).ok()?.next()?;
        Some((fold.train, fold.test))
    }
}

/// Returns each row's loss in the network's own units, times its relative weight; infinite if a score is not finite.
fn losses_of(model: &NeuralModel, data: &Dataset<'_>) -> Result<Vec<f64>> {
    let (mut scores, mut losses) = (vec![0.0; data.n_rows() * model.n_outputs()], vec![f64::INFINITY; data.n_rows()]);
    if model.scores(data.features(), &mut scores).is_err() {
        return data.features().check_finite().map(|()| losses);
    }
    match data.targets() {
        Targets::Numbers(values) => {
            let outputs = |values: &[f64]| values.iter().map(|&value| model.units().output(value)).collect::<Vec<_>>();
            Square.values(Targets::Numbers(&outputs(values)), &outputs(&scores), &mut losses)?;
        }
        classes => CrossEntropy.values(classes, &scores, &mut losses)?,
    }
    if let Some(weights) = data.weights() {
        let usual = mean(weights);
        losses.iter_mut().zip(weights).for_each(|(loss, weight)| *loss *= weight / usual);
    }
    Ok(losses)
}

fn mean(values: &[f64]) -> f64 {
    values.iter().map(|value| value / values.len() as f64).sum()
}

/// Validation is noisy, and later weights are usually the better ones. So they lose only if their mean loss is above the
/// best by more than `doubt` standard errors of the rows' differences.
fn is_worse(losses: &[f64], best: &[f64], doubt: f64) -> bool {
    let differences: Vec<f64> = losses.iter().zip(best).map(|(own, best)| own - best).collect();
    crate::select::standard_errors(&differences) > doubt
}
