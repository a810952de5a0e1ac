//! The model beside the baseline, and the bound that more labels would give if they showed the same errors.

use mlt_core::split::Evidence;
use mlt_core::{Delta, Result, Targets};
use mlt_theory::{clopper_pearson, kl_bound, tolerance_rank};

use crate::Certificate;
use crate::certify::{Baseline, Certifier, Claim, Method};

/// Multiples of a held-out certificate's units. They are whole, so that the share of errors can stay the same.
const MULTIPLES: [u64; 12] = [1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100];
/// Numbers of fresh rows.
const FRESH: [u64; 11] = [50, 100, 200, 500, 1_000, 2_000, 5_000, 10_000, 20_000, 50_000, 100_000];

/// What was measured of the error rate, of the RMSE where the target's range is known, or else of the absolute error
/// that 90% of the rows stay within. Groups count the same each, as in the certificate.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Levels {
    /// The model's.
    pub estimate: f64,
    /// That of always predicting the training rows' commonest class or their mean.
    pub baseline: f64,
    /// The number of groups, if the rows have any. A quantile is then taken over one row of each.
    pub groups: Option<usize>,
}

/// The held-out bound on the quantity of [`Levels`], against the number of units behind it. It is a forecast.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Outlook {
    /// Whether the first point is the model's own certificate. If not, the units are fresh rows, drawn at random.
    pub extends: bool,
    /// The number of units, and the bound; infinite where they are too few for any.
    pub points: Vec<(u64, f64)>,
}

/// What a held-out certificate is asked, or would be.
#[derive(Debug, Clone, Copy)]
pub struct Question<'a> {
    pub claim: Claim,
    pub evidence: &'a Evidence,
    pub delta: Delta,
}

impl Question<'_> {
    pub fn levels(&self, truth: Targets<'_>, losses: &[f64], baseline: Baseline) -> Levels {
        let plain: Vec<f64> = match (truth, baseline) {
            (Targets::Numbers(values), Baseline::Mean(mean)) => values.iter().map(|own| (own - mean).abs()).collect(),
            (Targets::Classes { labels, .. }, Baseline::Class(class)) => {
                labels.iter().map(|&label| f64::from(label != class)).collect()
            }
            _ => unreachable!("the baseline comes from targets of the same kind"),
        };
        let groups = match self.evidence {
            Evidence::Groups { representatives, .. } => Some(representatives.len()),
            _ => None,
        };
        let certifier = Certifier::new(self.claim, if groups.is_some() { self.evidence } else { &Evidence::Rows });
        Levels { estimate: certifier.estimate(losses), baseline: certifier.estimate(&plain), groups }
    }

    pub fn outlook(&self, certificate: Option<&Certificate>, losses: &[f64]) -> Result<Outlook> {
        let own = certificate.filter(|own| own.method.is_held_out() && own.n > 0);
        let certifier = Certifier::new(self.claim, own.map_or(&Evidence::Rows, |_| self.evidence));
        let samples = certifier.samples(losses.len(), |at| self.claim.unit(losses[at]), |_| true);
        let leading = samples.into_iter().find(|sample| own.is_none_or(|own| own.basis == sample.basis));
        let mut values = leading.map_or_else(Vec::new, |sample| sample.values);
        let (seen, total) = (values.len() as u64, values.iter().sum::<f64>());
        if seen == 0 {
            return Ok(Outlook::default());
        }
        if let Claim::Quantile { coverage } = self.claim {
            // No bound lies below the quantile itself, so the values below need no order.
            let least = ((coverage * seen as f64) as usize).saturating_sub(1);
            values.select_nth_unstable_by(least, f64::total_cmp).2.sort_unstable_by(f64::total_cmp);
        }

        let bound = |n: u64| match self.claim {
            Claim::Quantile { coverage } => tolerance_rank(n, coverage, self.delta).map(|rank| {
                let place = (u128::from(rank) * u128::from(seen)).div_ceil(n.into()) as usize;
                values.get(place.saturating_sub(1)).copied().unwrap_or(f64::INFINITY)
            }),
            Claim::Error if own.is_none_or(|own| own.method == Method::ClopperPearson) => {
                clopper_pearson((total * n as f64 / seen as f64).round() as u64, n, self.delta)
            }
            claim => kl_bound((total / seen as f64).min(1.0), n, self.delta).map(|bound| claim.value(bound)),
        };
        let sizes = own.map_or(FRESH.to_vec(), |own| MULTIPLES.map(|multiple| multiple * own.n).to_vec());
        let points = sizes.into_iter().map(|n| Ok((n, bound(n)?))).collect::<Result<_>>()?;
        Ok(Outlook { extends: own.is_some(), points })
    }
}
