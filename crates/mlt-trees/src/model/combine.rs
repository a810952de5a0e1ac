//! How the leaves that a row reaches become its scores.

use mlt_core::{Result, limits};

use super::packed::require;

/// The probability that is spread evenly over the classes, so that a class which no tree names has a finite logit.
const SPREAD: f64 = 1e-3;

/// How the leaves of all trees are combined. Ties between classes go to the earliest.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Combine {
    /// Their sum, added to `base`, which has a number for each output. With one output the leaves are numbers.
    Sum { base: Vec<f64> },
    /// The mean of their numbers.
    Mean,
    /// The mean `s` of their shares of the `classes`. The scores are the logits of `0.999 s + 0.001 / classes`.
    Shares { classes: usize },
    /// As `Shares`, after each leaf has given its whole share to its largest class: the majority vote.
    Vote { classes: usize },
}

impl Combine {
    /// Returns the number of scores of a row.
    pub fn n_outputs(&self) -> usize {
        match *self {
            Self::Sum { ref base } => base.len(),
            Self::Mean | Self::Shares { classes: 2 } | Self::Vote { classes: 2 } => 1,
            Self::Shares { classes } | Self::Vote { classes } => classes,
        }
    }

    /// Returns the number of classes, if leaves hold shares of them.
    pub fn classes(&self) -> Option<usize> {
        match *self {
            Self::Shares { classes } | Self::Vote { classes } => Some(classes),
            Self::Sum { .. } | Self::Mean => None,
        }
    }

    pub(super) fn check(&self, trees: usize) -> Result<()> {
        require((1..=limits::CLASSES).contains(&self.n_outputs()), "there are no outputs, or too many")?;
        require(self.classes() != Some(1), "there is only one class")?;
        match self {
            Self::Sum { base } => require(base.iter().all(|base| base.is_finite()), "the base is not finite"),
            _ => require(trees > 0, "there is no tree"),
        }
    }

    /// Checks a leaf's number, and returns what it contributes.
    #[inline]
    pub(super) fn number(&self, value: f64) -> Result<f64> {
        require(value.is_finite(), "a leaf is not finite")?;
        let is_share = |classes| classes == 2 && (0.0..=1.0).contains(&value);
        require(self.classes().is_none_or(is_share), "a leaf is not a share of the classes")?;
        Ok(if matches!(self, Self::Vote { .. }) { (value > 0.5).into() } else { value })
    }

    #[inline]
    pub(super) fn check_vector(&self, entries: &[(u32, f64)]) -> Result<()> {
        let width = self.classes().unwrap_or(self.n_outputs());
        let values = if self.classes().is_some() { 0.0..=1.0 } else { f64::MIN..=f64::MAX };
        require(width > 1 && entries.is_sorted_by(|a, b| a.0 < b.0), "a leaf's classes do not increase")?;
        let fit = entries.iter().all(|(class, value)| (*class as usize) < width && values.contains(value));
        require(fit, "a leaf has a class that does not exist, or a value out of range")
    }

    /// Returns the power of two that multiplies each leaf's number, so that a mean's sum cannot overflow.
    pub(super) fn scale(&self, trees: usize) -> f64 {
        if matches!(self, Self::Mean) { 1.0 / trees.next_power_of_two() as f64 } else { 1.0 }
    }

    /// Starts the sums of one row.
    #[inline]
    pub(super) fn start(&self, sums: &mut [f64]) {
        match self {
            Self::Sum { base } => sums.copy_from_slice(base),
            _ => sums.fill(0.0),
        }
    }

    /// Turns the sums of one row over `trees`, whose numbers were multiplied by `scale`, into scores.
    #[inline]
    pub(super) fn finish(&self, trees: usize, scale: f64, sums: &mut [f64]) {
        let total = trees as f64;
        match (self, self.classes()) {
            (Self::Mean, _) => sums[0] /= total * scale,
            (_, None) => {}
            (_, Some(classes)) => {
                let extra = total * SPREAD / (1.0 - SPREAD) / classes as f64;
                match sums {
                    [sum] => *sum = ((*sum + extra) / (total - *sum + extra)).ln(),
                    _ => sums.iter_mut().filter(|sum| **sum > 0.0).for_each(|sum| *sum = (1.0 + *sum / extra).ln()),
                }
            }
        }
    }
}
