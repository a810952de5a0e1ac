//! The loop that picks rows, and the bound that it earns.
//!
//! Invariant: the picks depend on the set of distinct rows alone, not on their order or on how often each occurs. Rows
//! are told apart by their label and a 64-bit fingerprint.

use mlt_core::parallel::Blocks;
use mlt_core::split::Fingerprint;
use mlt_core::{Context, Dataset, Delta, Dependence, Error, Fit, Result, Seed, Status, Stop, Targets, check};
use mlt_theory::Budget;
use mlt_theory::sample::{Picks, pick_to_learn_bound};

use super::Refit;

/// The share of δ that is set aside for all the places where a run could be cancelled.
const CANCELLED_SHARE: f64 = 0.01;

/// A model with the rows that determine it.
#[derive(Debug, Clone, PartialEq)]
pub struct Picked<M> {
    /// The model. It has converged if no row was left to pick; its iterations count the picks.
    pub fit: Fit<M>,
    /// The picked rows, in the order in which they were learned.
    pub picks: Vec<u32>,
    /// If the run was cancelled, the most picks that it could have made.
    cancelled_within: Option<usize>,
}

impl<M> Picked<M> {
    /// Converts the model. The bound holds for the result if `convert` knows nothing of the rows that were not picked.
    pub fn map<N>(self, convert: impl FnOnce(M) -> N) -> Picked<N> {
        Picked { fit: self.fit.map(convert), picks: self.picks, cancelled_within: self.cancelled_within }
    }

    /// Returns the part of `delta` at which [`bound`](Self::bound) applies its theorem to `n` rows.
    ///
    /// Whoever cancels may have looked at the data, so the possible stops share 1% of δ equally. A run that ends by
    /// itself has the other 99%: with all of δ, the two outcomes together could fail more often than δ.
    ///
    /// # Errors
    /// If `n` is 0 and the run was cancelled, or δ is too small to divide.
    pub fn spent(&self, n: u64, delta: Delta) -> Result<Delta> {
        let mut budget = Budget::new(delta);
        let stops = budget.spend(Delta::new(CANCELLED_SHARE * delta.get())?)?;
        match self.cancelled_within {
            Some(most_picks) => Budget::new(stops).split(n.min(most_picks as u64) as usize),
            None => budget.split(1),
        }
    }

    /// Bounds the model's true error rate, with probability at least `1 − δ` over the `n` i.i.d. rows.
    ///
    /// `still_wrong` counts the rows outside [`picks`](Self::picks) that the model gets wrong, as it will be used. That
    /// includes copies of picked rows. If only the distinct rows are i.i.d., count each of them once, in `n` too.
    ///
    /// # Errors
    /// If `n` is less than the picks and `still_wrong` together.
    pub fn bound(&self, n: u64, still_wrong: u64, delta: Delta) -> Result<f64> {
        pick_to_learn_bound(Picks { n, picked: self.picks.len() as u64, still_wrong }, self.spent(n, delta)?)
    }
}

/// Shows `refit` the worst row of `data` until no other row is wrong, or `most_picks` are made.
///
/// A margin of NaN is the worst. Ties go by a seeded hash of the features and then by label. No row is picked twice,
/// nor is a copy of it. Cancelling takes effect between rounds, after the first.
///
/// `most_picks` and the seed must be fixed before the rows are read. The number of rows may decide them; the number of
/// classes may not.
///
/// # Errors
/// If `most_picks` is 0, the targets are numbers, the rows have weights, groups or times, or `refit` fails.
///
/// # Example
/// ```
/// use mlt_learn::compression::{Refitting, pick_to_learn};
/// use mlt_learn::{Context, Dataset, Delta, Features, Linear, Predictor};
///
/// let x: Vec<f64> = (0..1000).map(|i| f64::from(i * 389 % 1009)).collect();
/// let y: Vec<u32> = x.iter().map(|&x| u32::from(x > 400.0)).collect();
/// let (data, cx) = (Dataset::classes(Features::dense(&x, 1000, 1)?, &y)?, Context::default());
///
/// let learner = Linear::svm().lambda(1e-6);
/// let refit = Refitting::of(&learner, &data, &cx)?;
/// let most_picks = refit.most_picks();
/// let picked = pick_to_learn(refit, &data, most_picks, &cx)?;
///
/// let mut scores = vec![0.0; 1000];
/// picked.fit.model.scores(data.features(), &mut scores)?;
/// let wrong = (0..1000).filter(|&row| u32::from(scores[row] > 0.0) != y[row]);
/// let still_wrong = wrong.filter(|&row| !picked.picks.contains(&(row as u32))).count();
/// assert!(picked.bound(1000, still_wrong as u64, Delta::new(0.05)?)? < 0.05);
/// # Ok::<(), mlt_core::Error>(())
/// ```
pub fn pick_to_learn<R: Refit>(
    mut refit: R,
    data: &Dataset<'_>,
    most_picks: usize,
    cx: &Context<'_>,
) -> Result<Picked<R::Model>> {
    check::positive("most_picks", most_picks as f64)?;
    let mut open = distinct_rows(data, cx.seed().derive("ties between picks"))?;
    let (mut margins, mut picks, mut wrong) = (vec![0.0; data.n_rows()], Vec::new(), Vec::new());
    let mut done = 0.0_f64;
    let status = loop {
        refit.margins(&mut margins)?;
        // Adding 0 makes the two zeros tie.
        let margin = |row: u32| Some(margins[row as usize] + 0.0).filter(|margin| !margin.is_nan());
        let ranked = open.iter().enumerate().map(|(rank, &row)| (margin(row).unwrap_or(f64::NEG_INFINITY), rank));
        wrong.clear();
        wrong.extend(ranked.filter(|&(margin, _)| margin <= 0.0));
        cx.trace(|| mlt_core::Trace::loss(picks.len(), wrong.len() as f64 / (picks.len() + open.len()) as f64));
        if wrong.is_empty() {
            break Status::Converged;
        }
        if picks.len() == most_picks {
            break Status::Budget;
        }
        done = done.max(picks.len() as f64 / most_picks.min(picks.len() + wrong.len()) as f64);
        if !picks.is_empty() && cx.report("picking", done).is_break() {
            break Status::Cancelled;
        }
        keep_worst(&mut wrong, refit.round().clamp(1, most_picks - picks.len()));
        for &(_, rank) in &wrong {
            refit.learn(open[rank] as usize)?;
            picks.push(std::mem::replace(&mut open[rank], u32::MAX));
        }
        open.retain(|&row| row != u32::MAX);
    };
    let stop = Stop { iterations: picks.len(), ..Stop::new(status) };
    let cancelled_within = (status == Status::Cancelled).then_some(most_picks);
    Ok(Picked { fit: Fit { model: refit.finish()?.model, stop }, picks, cancelled_within })
}

/// Keeps the `count` least pairs of margin and rank, in order.
fn keep_worst(wrong: &mut Vec<(f64, usize)>, count: usize) {
    let order = |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
    if count < wrong.len() {
        wrong.select_nth_unstable_by(count - 1, order);
        wrong.truncate(count);
    }
    wrong.sort_unstable_by(order);
}

/// Returns the labels and the number of classes, or refuses data of which the bound does not speak.
pub(super) fn classes_of<'a>(data: &'a Dataset<'_>) -> Result<(&'a [u32], usize)> {
    let what = match (data.targets(), data.dependence()) {
        (Targets::Numbers(_), _) => "numbers as targets",
        (_, Dependence::Groups(_) | Dependence::Times(_)) => "rows with groups or times",
        _ if data.weights().is_some() => "weighted rows",
        (Targets::Classes { labels, count }, _) => return Ok((labels, count)),
    };
    Err(Error::Unsupported { by: "Pick-to-Learn", what })
}

/// Returns the first copy of each row, in the order that breaks ties.
///
/// Labels are compared and not hashed: a label's number depends on which other classes occur, but their order does not.
fn distinct_rows(data: &Dataset<'_>, seed: Seed) -> Result<Vec<u32>> {
    let (x, (labels, _)) = (data.features(), classes_of(data)?);
    let fingerprint = Fingerprint::new(x.n_columns());
    let mut keys = vec![(0, 0, 0); x.n_rows()];
    Blocks::new(x.n_rows(), 2 * x.entries_per_row()).for_each_mut(&mut keys, 1, |rows, keys| {
        for (row, key) in rows.zip(keys) {
            let mut sum = 0_u64;
            x.row(row).for_each(|at, value| sum = sum.wrapping_add(fingerprint.term(at, Fingerprint::bits(value))));
            *key = (seed.nth(sum).bits(), labels[row], row as u32);
        }
    });
    keys.sort_unstable();
    keys.dedup_by_key(|&mut (hash, label, _)| (hash, label));
    Ok(keys.into_iter().map(|(.., row)| row).collect())
}
