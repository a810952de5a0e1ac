//! Judging predictions for validation rows: by their squared error, which for classes is that of their probabilities.
//!
//! The squared error of an average is a quadratic form in its weights, so one small matrix decides every blend.

use mlt_core::loss::probabilities;
use mlt_core::simd::{axpy, dot};
use mlt_core::{Dataset, Targets, class_of};

/// The sharpness is sought from the reciprocal of this to this, in so many steps of golden section.
const SHARPEST: f64 = 64.0;
const SECTIONS: usize = 14;
/// Greedy selection makes so many picks, and a model with less than such a share is left out.
const PICKS: usize = 10;
const LEAST_SHARE: f64 = 0.04;
/// The number of rows on which fitted weights deserve as much trust as even ones, and the standard errors by which a
/// model may lag and still count nearly in full. Empirical.
const ROWS_TO_FIT_WEIGHTS: f64 = 1_500.0;
const DOUBT: f64 = 1.25;
/// A later, and so more complex, model or an average must cut the loss by this factor. Empirical.
const GAIN: f64 = 0.999;

/// What is true of the rows that were validated on so far.
#[derive(Debug, Default)]
pub struct Answers {
    /// The number of classes, or 0.
    classes: usize,
    /// The size of numeric targets. Errors are measured in it, so that their squares stay in range.
    pub unit: f64,
    targets: Vec<f64>,
    weights: Vec<f64>,
}

impl Answers {
    pub fn new(targets: Targets<'_>) -> Self {
        let classes = if let Targets::Classes { count, .. } = targets { count.max(2) } else { 0 };
        Self { classes, unit: crate::select::unit_of(targets), ..Self::default() }
    }

    pub fn push(&mut self, valid: &Dataset<'_>) {
        match valid.targets() {
            Targets::Numbers(values) => self.targets.extend(values),
            Targets::Classes { labels, .. } => self.targets.extend(labels.iter().map(|&label| f64::from(label))),
        }
        self.weights.extend((0..valid.n_rows()).map(|row| valid.weights().map_or(1.0, |weights| weights[row])));
    }

    pub fn len(&self) -> usize {
        self.targets.len()
    }

    /// Judges a model's `scores` for all these rows. Scores that are no logits are first made so, by the factor that suits
    /// them best.
    pub fn judge(&self, scores: &[f64], calibrates: bool) -> Misses {
        if self.classes == 0 || !calibrates {
            return self.misses(scores, 1.0);
        }
        let (golden, loss) = ((5_f64.sqrt() - 1.0) / 2.0, |ln: f64| self.misses(scores, ln.exp()).loss());
        let (mut kept, mut lost) = (-SHARPEST.ln(), SHARPEST.ln());
        let mut best = kept + (1.0 - golden) * (lost - kept);
        let mut least = loss(best);
        for _ in 0..SECTIONS {
            let other = kept + golden * (lost - kept);
            match loss(other) {
                own if own < least => (kept, best, least) = (best, other, own),
                _ => (kept, lost) = (other, kept),
            }
        }
        self.misses(scores, best.exp())
    }

    fn misses(&self, scores: &[f64], sharpness: f64) -> Misses {
        let (width, total) = (self.classes.max(1), self.weights.iter().sum::<f64>());
        let (mut values, mut sharpened) = (vec![0.0; self.len() * width], vec![0.0; scores.len() / self.len()]);
        let rows = scores.chunks_exact(sharpened.len()).zip(&self.targets).zip(&self.weights);
        for (((scores, &target), weight), out) in rows.zip(values.chunks_exact_mut(width)) {
            if self.classes == 0 {
                out[0] = scores[0] / self.unit - target / self.unit;
            } else {
                sharpened.iter_mut().zip(scores).for_each(|(out, score)| *out = sharpness * score);
                probabilities(&sharpened, out);
                out[target as usize] -= 1.0;
            }
            out.iter_mut().for_each(|miss| *miss *= (weight / total).sqrt());
        }
        Misses { values, width, sharpness }
    }

    /// Returns the weighted share of wrong classes; `None` for numbers.
    pub fn error(&self, misses: &Misses) -> Option<f64> {
        let (total, mut chances) = (self.weights.iter().sum::<f64>(), vec![0.0; self.classes]);
        let wrong = |((misses, &target), weight): ((&[f64], &f64), &f64)| {
            chances.copy_from_slice(misses);
            chances[target as usize] += (weight / total).sqrt();
            f64::from(class_of(&chances) != target as u32) * weight / total
        };
        let rows = misses.values.chunks_exact(misses.width).zip(&self.targets).zip(&self.weights);
        (self.classes > 0).then(|| rows.map(wrong).sum())
    }
}

/// Predictions less the truth, each row scaled by the root of its share of the weight.
#[derive(Debug, Clone)]
pub struct Misses {
    values: Vec<f64>,
    width: usize,
    pub sharpness: f64,
}

impl Misses {
    pub fn loss(&self) -> f64 {
        dot(&self.values, &self.values)
    }

    /// Returns by how many standard errors of the rows' differences the loss lies above the `other`'s.
    pub fn lag(&self, other: &Self) -> f64 {
        let rows = self.values.chunks_exact(self.width).zip(other.values.chunks_exact(self.width));
        let differences: Vec<f64> = rows.map(|(own, other)| dot(own, own) - dot(other, other)).collect();
        crate::select::standard_errors(&differences)
    }

    pub fn average(all: &[Self], weights: &[f64]) -> Self {
        let mut values = vec![0.0; all[0].values.len()];
        all.iter().zip(weights).for_each(|(own, &weight)| axpy(weight, &own.values, &mut values));
        Self { values, width: all[0].width, sharpness: 1.0 }
    }
}

/// Returns the best single model, the earlier on a near tie.
pub fn leader(all: &[Misses]) -> usize {
    (1..all.len()).fold(0, |best, at| if all[at].loss() < GAIN * all[best].loss() { at } else { best })
}

/// Returns each model's weight: in an average if one validates better than the leader, and otherwise 1 for the leader.
///
/// Weights that are fitted to few rows are mostly noise, and it is better to spread them over every model that cannot be
/// told from the leader. So the two kinds are mixed, with the least share of fitted ones that beats the leader.
pub fn weights(all: &[Misses]) -> Vec<f64> {
    let (first, rows) = (leader(all), (all[0].values.len() / all[0].width) as f64);
    let products = Vec::from_iter(all.iter().flat_map(|a| all.iter().map(|b| dot(&a.values, &b.values))));
    let nearness = |own: &Misses| (-(own.lag(&all[first]).max(0.0) / DOUBT).powi(2) / 2.0).exp();
    let (fitted, even) = (greedy(&products, all.len()), shares(all.iter().map(nearness)));
    let mixed = |step: u8| {
        let doubt = ROWS_TO_FIT_WEIGHTS / (ROWS_TO_FIT_WEIGHTS + rows) * f64::from(step) / 4.0;
        let weights = fitted.iter().zip(&even).map(|(fitted, even)| fitted + doubt * (even - fitted));
        shares(weights.map(|weight| if weight < LEAST_SHARE { 0.0 } else { weight }))
    };
    // On few rows the leader owes its place partly to luck, so the average is given a standard error's grace.
    let is_better = |average: Misses| {
        average.loss() < GAIN * all[first].loss() || (rows < ROWS_TO_FIT_WEIGHTS && average.lag(&all[first]) < 1.0)
    };
    let better = (0..=4).rev().map(mixed).find(|weights| is_better(Misses::average(all, weights)));
    better.unwrap_or_else(|| (0..all.len()).map(|at| f64::from(at == first)).collect())
}

/// Returns the `weights` without the members that matter least, as long as the loss rises by at most the share `slack`.
pub fn fewer(all: &[Misses], mut weights: Vec<f64>, slack: f64) -> Vec<f64> {
    let loss = |weights: &Vec<f64>| Misses::average(all, weights).loss();
    let allowed = (1.0 + slack) * loss(&weights);
    loop {
        let without = |gone: usize| shares((0..all.len()).map(|at| if at == gone { 0.0 } else { weights[at] }));
        let tries = (0..all.len()).filter(|&at| weights[at] > 0.0 && weights[at] < 1.0).map(without);
        match tries.map(|own| (loss(&own), own)).min_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((least, own)) if least <= allowed => weights = own,
            _ => return weights,
        }
    }
}

fn shares(weights: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let total: f64 = weights.clone().sum();
    weights.map(|weight| weight / total).collect()
}

/// Returns weights by greedy selection with replacement (Caruana and others, 2004), from the `products` of the misses.
fn greedy(products: &[f64], count: usize) -> Vec<f64> {
    let loss = |counts: &[f64]| {
        let form: f64 = products.chunks_exact(count).zip(counts).map(|(row, own)| own * dot(row, counts)).sum();
        form / counts.iter().sum::<f64>().powi(2)
    };
    let with = |counts: &[f64], at: usize| Vec::from_iter((0..count).map(|own| counts[own] + f64::from(own == at)));
    let next = |counts: &Vec<f64>| (0..count).map(|at| with(counts, at)).min_by(|a, b| loss(a).total_cmp(&loss(b)));
    let picks = std::iter::successors(next(&vec![0.0; count]), next).take(PICKS);
    shares(picks.min_by(|a, b| loss(a).total_cmp(&loss(b))).expect("there is a model").into_iter())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_member_that_adds_next_to_nothing_is_left_out() {
        // Two models with independent misses halve the loss, and the third is a copy of the first.
        let all =
            [[1.0, 0.0], [0.0, 1.0], [1.0, 0.0]].map(|own| Misses { values: own.into(), width: 1, sharpness: 1.0 });
        assert_eq!(fewer(&all, vec![0.48, 0.48, 0.04], 0.003), [0.5, 0.5, 0.0]);
        assert_eq!(fewer(&all, vec![0.5, 0.5, 0.0], 1.0).iter().filter(|&&weight| weight == 1.0).count(), 1);
    }
}
