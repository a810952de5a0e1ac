//! A bound on the error on new data, with all that it rests on.

use std::fmt;

use mlt_core::Delta;
use serde::{Deserialize, Deserializer, Serialize};

use super::words;

/// "With probability at least `1 − delta` over the draw of the rows, the `quantity` is at most `upper`."
///
/// Its `Display` form is one plain sentence, rounded outward. Its serialised form is the command's JSON.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Certificate {
    /// What is bounded.
    pub quantity: Quantity,
    /// For [`Quantity::Gain`], the bound; `upper` is then the top of its range.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lower: Option<f64>,
    /// The bound. It is infinite, and `null` in JSON, where the rows are too few for any.
    #[serde(deserialize_with = "null_is_infinite")]
    pub upper: f64,
    /// The probability that the claim is wrong.
    pub delta: f64,
    /// The number of independent units behind `upper`.
    pub n: u64,
    /// What those units are.
    pub basis: Basis,
    /// The theorem.
    pub method: Method,
    /// For [`Quantity::AbsoluteError`], the share of future errors that are at most `upper`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<f64>,
    /// Whether the bound says nothing: it is no less than the worst possible value.
    pub vacuous: bool,
    /// Where rows repeat: both bounds, of which `upper` is the larger.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
    /// A bound on the error within each class. These hold all at once, with a `delta` of their own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<ClassBound>,
    /// What must be true for the claim to hold.
    pub assumptions: Vec<String>,
}

/// What a certificate bounds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Quantity {
    /// The probability of predicting the wrong class.
    Error,
    /// A quantile of `|target − prediction|`.
    AbsoluteError,
    /// The root of the mean squared error.
    Rmse,
    /// The mean of a score where lower is better.
    Loss,
    /// The mean of a score where higher is better.
    Gain,
}

/// The units that count as independent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Basis {
    /// Rows.
    Rows,
    /// Rows, each counted once however often it repeats.
    DistinctRows,
    /// Groups of rows, each with the same say.
    Groups,
}

/// The theorem behind a certificate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// [`mlt_theory::clopper_pearson`].
    ClopperPearson,
    /// [`mlt_theory::kl_bound`].
    Kl,
    /// [`mlt_theory::tolerance_rank`].
    Tolerance,
    /// [`mlt_theory::betting_bound`].
    Betting,
    /// [`mlt_theory::anytime_bound`].
    ConfidenceSequence,
    /// [`mlt_theory::sample::margin_bound`].
    Margin,
    /// [`mlt_theory::class::hypergeometric`].
    Vc,
    /// [`mlt_theory::sample::gaussian_linear_bound`], or for a network the bound on one draw of [`crate::posterior`].
    PacBayes,
    /// [`mlt_theory::sample::pick_to_learn_bound`].
    Compression,
}

impl Method {
    /// Tells whether the theorem counts rows that the model never saw, rather than its training rows.
    pub fn is_held_out(self) -> bool {
        !matches!(self, Self::Margin | Self::Vc | Self::PacBayes | Self::Compression)
    }
}

/// A bound on the share of one class's rows that are predicted wrongly.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClassBound {
    /// The class.
    pub name: String,
    /// The number of independent units that have it.
    pub n: u64,
    /// The bound.
    pub upper: f64,
    /// This class's share of δ.
    pub delta: f64,
}

/// A bound under one view of what is independent.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Part {
    /// The units.
    pub basis: Basis,
    /// Their number.
    pub n: u64,
    /// The bound; infinite where they are too few.
    #[serde(deserialize_with = "null_is_infinite")]
    pub upper: f64,
}

fn null_is_infinite<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or(f64::INFINITY))
}

impl Certificate {
    /// Leads with the largest of one or two bounds on the error, the last on a tie.
    pub(crate) fn of_error(method: Method, mut parts: Vec<Part>, delta: Delta, assumptions: Vec<String>) -> Self {
        let Part { basis, n, upper } =
            *parts.iter().max_by(|a, b| a.upper.total_cmp(&b.upper)).expect("there is a bound");
        if parts.len() == 1 {
            parts.clear();
        }
        let (quantity, delta, vacuous, classes) = (Quantity::Error, delta.get(), upper >= 1.0, Vec::new());
        Self {
            quantity,
            lower: None,
            upper,
            delta,
            n,
            basis,
            method,
            coverage: None,
            vacuous,
            parts,
            classes,
            assumptions,
        }
    }

    /// Returns the bound: `lower` for a gain, and otherwise `upper`.
    pub fn bound(&self) -> f64 {
        self.lower.unwrap_or(self.upper)
    }

    /// Spells a bound on this certificate's quantity, rounded outward.
    pub fn spell(&self, bound: f64) -> String {
        match self.quantity {
            Quantity::Error => words::percent_above(bound),
            Quantity::Gain => words::below(bound),
            _ => words::above(bound),
        }
    }
}

impl fmt::Display for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (confidence, bound) = (words::confidence(self.delta), self.spell(self.bound()));
        let cases = if self.basis == Basis::Groups { "groups" } else { "data" };
        let share = words::percent_below(self.coverage.unwrap_or(1.0));
        match self.quantity {
            _ if self.vacuous => {
                let units = words::count(self.n as usize, self.basis.noun());
                write!(f, "The bound is vacuous: at {confidence} confidence, {units} can promise nothing here.")
            }
            Quantity::Error => write!(f, "With {confidence} confidence, the error on new {cases} is at most {bound}."),
            Quantity::Rmse => write!(f, "With {confidence} confidence, the RMSE on new {cases} is at most {bound}."),
            Quantity::Loss => {
                write!(f, "With {confidence} confidence, the mean loss on new {cases} is at most {bound}.")
            }
            Quantity::Gain => {
                write!(f, "With {confidence} confidence, the mean gain on new {cases} is at least {bound}.")
            }
            Quantity::AbsoluteError => {
                write!(f, "With {confidence} confidence, {share} of the errors on new {cases} are at most {bound}.")
            }
        }
    }
}

impl Basis {
    /// Returns the name of one unit.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Rows => "row",
            Self::DistinctRows => "distinct row",
            Self::Groups => "group",
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ClopperPearson => "the exact Clopper-Pearson bound",
            Self::Kl => "the Chernoff (kl) bound",
            Self::Tolerance => "Wilks's tolerance bound",
            Self::Margin => "the Rademacher margin bound",
            Self::Vc => "the VC bound, by hypergeometric inversion,",
            Self::PacBayes => "the PAC-Bayes bound",
            Self::Compression => "the Pick-to-Learn compression bound",
            Self::Betting => "the betting bound",
            Self::ConfidenceSequence => "a confidence sequence",
        })
    }
}
