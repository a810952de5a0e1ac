//! From the losses of held-out rows to a certificate.
//!
//! Invariant: the theorem is chosen by the [`Claim`], the [`Evidence`] and the number of units, all fixed before any loss
//! is known.

use mlt_core::split::Evidence;
use mlt_core::{Delta, Result, Seed, check};
use mlt_theory::{Budget, Looks, anytime_bound, betting_bound, clopper_pearson, kl_bound, tolerance_rank};

use super::Claim;
use super::certificate::{Basis, Certificate, ClassBound, Method, Part, Quantity};

/// Betting needs some units to learn its stakes from; on fewer, the Chernoff bound is about as tight and does not
/// depend on the seed. Empirical.
const UNITS_TO_BET_ON_GROUPS: usize = 100;
/// With more classes than this, each has too small a share of δ and of the rows for a bound worth reading.
pub(crate) const CLASSES_TO_LIST: usize = 100;

pub(super) const INDEPENDENT_ROWS: &str = "The rows are independent, and new data comes from the same source.";

/// Values that are independent under one view of the rows.
#[derive(Debug, Clone)]
pub(crate) struct Sample {
    pub basis: Basis,
    pub values: Vec<f64>,
}

/// Certifies a model that was fixed before the held-out rows were seen, from one value for each of them.
///
/// ```
/// use mlt_core::split::Evidence;
/// use mlt_learn::certify::{Certifier, Claim};
///
/// let flawless = Certifier::new(Claim::Error, &Evidence::Rows).certify(&[0.0; 50])?.unwrap();
/// assert_eq!(flawless.to_string(), "With 95% confidence, the error on new data is at most 5.82%.");
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Certifier<'a> {
    pub(super) claim: Claim,
    pub(super) evidence: &'a Evidence,
    pub(super) delta: Delta,
    pub(super) looks: Looks,
    seed: Seed,
}

impl<'a> Certifier<'a> {
    /// Prepares a claim about rows of which the `evidence` says what is independent.
    pub fn new(claim: Claim, evidence: &'a Evidence) -> Self {
        Self { claim, evidence, delta: Delta::default(), looks: Looks::Once, seed: Seed::default() }
    }

    /// Sets the probability that the certificate is wrong. The default is 0.05.
    #[must_use]
    pub fn delta(self, delta: Delta) -> Self {
        Self { delta, ..self }
    }

    /// Sets the seed of the one shuffle that comes before a betting bound.
    #[must_use]
    pub fn seed(self, seed: Seed) -> Self {
        Self { seed, ..self }
    }

    /// With [`Looks::Anytime`], takes the rows in their order, and gives a bound that stays true however often it is
    /// computed again as rows are appended. That needs independent rows and a bounded value.
    #[must_use]
    pub fn looks(self, looks: Looks) -> Self {
        Self { looks, ..self }
    }

    /// Returns the certificate. Rows that are later in time are no random sample, and get none.
    ///
    /// # Errors
    /// If a value is not of the kind that the claim needs, or an anytime bound is not possible.
    ///
    /// # Panics
    /// If the evidence describes other rows than the values.
    pub fn certify(&self, values: &[f64]) -> Result<Option<Certificate>> {
        self.claim.check(values)?;
        let mut parts = self.parts(values, |_| true)?;
        let Some(Part { basis, n, upper: bound }) = self.worst_of(&parts) else { return Ok(None) };
        if parts.len() == 1 {
            parts.clear();
        }
        let (best, worst) = self.claim.ends();
        let (quantity, coverage) = match self.claim {
            Claim::Error => (Quantity::Error, None),
            Claim::Quantile { coverage } => (Quantity::AbsoluteError, Some(coverage)),
            Claim::Rmse { .. } => (Quantity::Rmse, None),
            Claim::Loss { .. } => (Quantity::Loss, None),
            Claim::Gain { .. } => (Quantity::Gain, None),
        };
        let (lower, upper) = if quantity == Quantity::Gain { (Some(bound), best) } else { (None, bound) };
        let (delta, method, vacuous) = (self.delta.get(), self.method(basis, n as usize), bound == worst);
        let (classes, assumptions) = (Vec::new(), self.assumptions());
        Ok(Some(Certificate {
            quantity,
            lower,
            upper,
            delta,
            n,
            basis,
            method,
            coverage,
            vacuous,
            parts,
            classes,
            assumptions,
        }))
    }

    /// Returns the certificate, with a bound on the rows of each class in `names`; `labels` are the rows' true classes.
    /// The classes share a δ of their own, so their bounds hold all at once. Past 100 classes, none is bounded.
    ///
    /// # Errors
    /// As [`certify`](Self::certify), or if there is not one label for each value.
    pub fn certify_classes(&self, values: &[f64], labels: &[u32], names: &[String]) -> Result<Option<Certificate>> {
        check::length("labels", values.len(), labels.len())?;
        let mut certificate = self.certify(values)?;
        if let (Some(certificate), 2..=CLASSES_TO_LIST) = (&mut certificate, names.len()) {
            let each = self.delta(Budget::new(self.delta).split(names.len())?);
            for (class, name) in (0..).zip(names) {
                let worst = self.worst_of(&each.parts(values, |at| labels[at] == class)?);
                let bound =
                    |Part { n, upper, .. }| ClassBound { name: name.clone(), n, upper, delta: each.delta.get() };
                certificate.classes.extend(worst.map(bound));
            }
        }
        Ok(certificate)
    }

    /// Returns what was observed of the quantity that [`certify`](Self::certify) bounds, with each group counting the same.
    pub(crate) fn estimate(&self, values: &[f64]) -> f64 {
        let sample = self.samples(values.len(), |at| self.claim.unit(values[at]), |_| true).into_iter().next();
        let mut units = sample.map_or_else(Vec::new, |sample| sample.values);
        let n = units.len() as f64;
        match self.claim {
            Claim::Quantile { coverage } => {
                *units.select_nth_unstable_by((coverage * n).ceil() as usize - 1, f64::total_cmp).1
            }
            _ => self.claim.observed(units.iter().sum::<f64>() / n),
        }
    }

    fn parts(&self, values: &[f64], counts: impl Fn(usize) -> bool) -> Result<Vec<Part>> {
        if self.looks == Looks::Anytime
            && (*self.evidence != Evidence::Rows || matches!(self.claim, Claim::Quantile { .. }))
        {
            return Err(mlt_core::Error::Unsupported {
                by: "an anytime bound",
                what: "groups, or errors of unknown range",
            });
        }
        let samples = self.samples(values.len(), |at| self.claim.unit(values[at]), counts);
        samples.into_iter().map(|sample| self.bound(sample)).collect()
    }

    /// Returns each view's independent values, from the `value` of those of the `rows` positions that `count`.
    pub(crate) fn samples(
        &self,
        rows: usize,
        value: impl Fn(usize) -> f64,
        counts: impl Fn(usize) -> bool,
    ) -> Vec<Sample> {
        let counted = |positions: &'a [u32]| positions.iter().map(|&at| at as usize).filter(|&at| counts(at));
        let sample = |basis, values| Sample { basis, values };
        match self.evidence {
            Evidence::Later => Vec::new(),
            Evidence::Rows => vec![sample(Basis::Rows, (0..rows).filter(|&at| counts(at)).map(value).collect())],
            Evidence::Repeats { rows, distinct, trained_on } => {
                let wrong = counted(trained_on).map(|_| self.claim.unit(self.claim.ends().1));
                let distinct = sample(Basis::DistinctRows, counted(distinct).map(&value).chain(wrong).collect());
                vec![sample(Basis::Rows, counted(rows).map(value).collect()), distinct]
            }
            Evidence::Groups { representatives, .. } if matches!(self.claim, Claim::Quantile { .. }) => {
                vec![sample(Basis::Groups, counted(representatives).map(value).collect())]
            }
            Evidence::Groups { group, representatives } => {
                let mut sums = vec![(0.0, 0.0); representatives.len()];
                for at in (0..rows).filter(|&at| counts(at)) {
                    let (total, size) = &mut sums[group[at] as usize];
                    (*total, *size) = (*total + value(at), *size + 1.0);
                }
                let means = sums.iter().filter(|sum| sum.1 > 0.0).map(|&(total, size)| total / size);
                vec![sample(Basis::Groups, means.collect())]
            }
        }
    }

    /// Returns the weakest bound, the first on a tie.
    fn worst_of(&self, parts: &[Part]) -> Option<Part> {
        let weaker = |part: &Part, than: &Part| self.claim.unit(part.upper) > self.claim.unit(than.upper);
        parts.iter().copied().reduce(|worst, part| if weaker(&part, &worst) { part } else { worst })
    }

    fn method(&self, basis: Basis, units: usize) -> Method {
        match (self.claim, basis) {
            _ if self.looks == Looks::Anytime => Method::ConfidenceSequence,
            (Claim::Quantile { .. }, _) => Method::Tolerance,
            // Squared errors mostly lie near the bottom of their range, where the Chernoff bound is at its tightest.
            (Claim::Error, Basis::Groups) | (Claim::Rmse { .. }, _) => Method::Kl,
            (Claim::Error, _) => Method::ClopperPearson,
            (_, Basis::Groups) if units < UNITS_TO_BET_ON_GROUPS => Method::Kl,
            _ => Method::Betting,
        }
    }

    /// Puts values from `[0, 1]` in the order that bets are placed in, and bounds their mean.
    ///
    /// A lucky early stretch can end the bets at or below the observed mean. That is within δ, but nobody should act on
    /// it, so the bound is raised to a standard error above the mean; raising a bound is always valid.
    pub(super) fn bet(&self, values: &mut [f64], delta: Delta) -> Result<f64> {
        let bound = if self.looks == Looks::Once {
            self.seed.derive("order of bets").rng().shuffle(values);
            betting_bound(values, delta)?
        } else {
            anytime_bound(values, delta)?
        };
        let (n, mean) = (values.len() as f64, values.iter().sum::<f64>() / values.len() as f64);
        let standard_error = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>().sqrt() / n;
        Ok(bound.max(mean + standard_error).min(1.0))
    }

    fn bound(&self, Sample { basis, mut values }: Sample) -> Result<Part> {
        let (n, total, delta) = (values.len() as u64, values.iter().sum::<f64>(), self.delta);
        // A group's mean is a rounded sum, of at most as many terms as there are rows.
        let rows = if let Evidence::Groups { group, .. } = self.evidence { group.len() as f64 } else { 0.0 };
        let value = |bound: f64| self.claim.value(bound * (1.0 + rows * f64::EPSILON));
        let upper = match (self.method(basis, values.len()), self.claim) {
            _ if n == 0 => self.claim.ends().1,
            // The factor covers the rounding of the subtraction that gave the error.
            (_, Claim::Quantile { coverage }) => quantile_bound(&mut values, coverage, delta)? * (1.0 + f64::EPSILON),
            (Method::ClopperPearson, _) => clopper_pearson(total as u64, n, delta)?,
            (Method::Kl, _) => value(kl_bound(mean_above(total, n as f64), n, delta)?),
            _ => value(self.bet(&mut values, delta)?),
        };
        Ok(Part { basis, n, upper })
    }

    /// Says what must be independent.
    pub(crate) fn independence(&self) -> Vec<&'static str> {
        match self.evidence {
            Evidence::Groups { .. } => vec![
                "The groups are independent, and new groups come from the same source.",
                "Each group counts the same, however many rows it has.",
            ],
            Evidence::Repeats { .. } => {
                vec!["Either the rows or the distinct rows are independent, and new data comes from the same source."]
            }
            _ => vec![INDEPENDENT_ROWS],
        }
    }

    fn assumptions(&self) -> Vec<String> {
        let mut assumptions = self.independence();
        assumptions.push("The model was not chosen by comparing results on these held-out rows.");
        assumptions.extend(match self.claim {
            Claim::Error | Claim::Quantile { .. } => None,
            Claim::Rmse { .. } => Some("Every future target and prediction lies in the stated range."),
            Claim::Loss { .. } | Claim::Gain { .. } => Some("Every future value lies in the stated range."),
        });
        assumptions.extend(
            (self.looks == Looks::Anytime)
                .then_some("The rows are in the order of their arrival, and are only ever appended to."),
        );
        assumptions.into_iter().map(String::from).collect()
    }
}

/// Returns the value that, with probability `1 − delta`, at least a share `coverage` of future values do not exceed.
pub(crate) fn quantile_bound(values: &mut [f64], coverage: f64, delta: Delta) -> Result<f64> {
    let n = values.len() as u64;
    let rank = if n == 0 { 1 } else { tolerance_rank(n, coverage, delta)? };
    Ok(if rank > n { f64::INFINITY } else { *values.select_nth_unstable_by(rank as usize - 1, f64::total_cmp).1 })
}

/// Returns a mean of `count` values in `[0, 1]`, with room for the rounding of their `total`.
fn mean_above(total: f64, count: f64) -> f64 {
    (total / count * (1.0 + count * f64::EPSILON)).min(1.0)
}
