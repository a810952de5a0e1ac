//! The step as a function of the number of the update.

use std::f64::consts::PI;

use mlt_core::{Result, check};

/// The step `ηₜ` of update `t`, counted from 1.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Schedule {
    /// `η`, as in [`ConvexSgd`](super::rates::ConvexSgd).
    Constant(f64),
    /// `η/√t`.
    InverseRoot(f64),
    /// `2/(μ(t + 1))`, as in [`StronglyConvexSgd`](super::rates::StronglyConvexSgd).
    StronglyConvex {
        /// `μ`.
        convexity: f64,
    },
    /// A straight rise, and then half a cosine wave down towards 0. The run ends with it.
    Cosine {
        /// The largest step.
        peak: f64,
        /// The updates of the rise.
        warmup: u64,
        /// The updates in all, more than `warmup`.
        updates: u64,
    },
}

impl Schedule {
    /// Returns [`Cosine`](Self::Cosine), with the rise cut short if it would leave no update for the fall.
    pub fn warm_cosine(peak: f64, warmup: u64, updates: u64) -> Self {
        Self::Cosine { peak, warmup: warmup.min(updates.saturating_sub(1)), updates }
    }

    /// Returns the step of update `t`, or `None` if the schedule has ended.
    pub fn rate(&self, t: u64) -> Option<f64> {
        match *self {
            Self::Constant(rate) => Some(rate),
            Self::InverseRoot(rate) => Some(rate / (t as f64).sqrt()),
            Self::StronglyConvex { convexity } => Some(2.0 / (convexity * (t as f64 + 1.0))),
            Self::Cosine { updates, .. } if t > updates => None,
            Self::Cosine { peak, warmup, .. } if t <= warmup => Some(peak * t as f64 / warmup.max(1) as f64),
            Self::Cosine { peak, warmup, updates } => {
                Some(peak * (1.0 + (PI * (t - warmup - 1) as f64 / (updates - warmup) as f64).cos()) / 2.0)
            }
        }
    }

    pub(super) fn check(&self) -> Result<f64> {
        match *self {
            Self::Constant(rate) | Self::InverseRoot(rate) => check::positive("rate", rate),
            Self::StronglyConvex { convexity } => check::positive("convexity", convexity),
            Self::Cosine { peak, warmup, updates } => {
                check::that(updates > warmup, "updates", updates as f64, "more than `warmup`")?;
                check::positive("peak", peak)
            }
        }
    }
}
