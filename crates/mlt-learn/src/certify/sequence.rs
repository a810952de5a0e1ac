//! How an anytime bound falls as the evidence grows.
//!
//! Invariant: the order of the units is that of their arrival, or else a seeded shuffle; it never depends on a value.

use mlt_core::split::Evidence;
use mlt_core::{Result, Seed};
use mlt_theory::Looks;

use super::{Certifier, Claim};

/// The readings of a sequence, which are spread evenly on a logarithmic scale.
const READINGS: usize = 56;
/// The first reading comes after this many units, or after a hundredth of all: earlier ones would dwarf the rest.
const FIRST: usize = 10;

/// A confidence sequence after some of its units.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// The rows or groups so far.
    pub units: usize,
    /// What was observed of them.
    pub estimate: f64,
    /// The bound: from below for a gain, and otherwise from above.
    pub bound: f64,
}

impl Certifier<'_> {
    /// Reads the anytime bound along the first `most` units. With probability at least `1 − δ` all readings hold at once.
    /// Unless the certifier itself looks at any time, the units are shuffled by `seed`, and `values` may be too. A quantile
    /// has no such bound, and no readings.
    pub(crate) fn sequence(&self, values: &mut [f64], most: usize, seed: Seed) -> Result<Vec<Reading>> {
        let unit = |value: f64| self.claim.unit(value);
        let first = |values: &mut [f64]| {
            let (length, mut rng) = (values.len().min(most), seed.derive("order of a sequence").rng());
            if self.looks == Looks::Once {
                (0..length).for_each(|at| values.swap(at, at + rng.below(values.len() - at)));
            }
            values[..length].to_vec()
        };
        let mut units: Vec<f64> = match self.evidence {
            _ if matches!(self.claim, Claim::Quantile { .. }) => Vec::new(),
            Evidence::Rows => first(values).into_iter().map(unit).collect(),
            Evidence::Groups { .. } => {
                first(&mut self.samples(values.len(), |at| unit(values[at]), |_| true)[0].values)
            }
            _ => Vec::new(),
        };
        let (anytime, counts) = (self.looks(Looks::Anytime), counts_up_to(units.len()));
        // A group's mean is a rounded sum, of at most as many terms as there are rows.
        let rounding = if *self.evidence == Evidence::Rows { 1.0 } else { 1.0 + values.len() as f64 * f64::EPSILON };
        let read = |count: usize| {
            let estimate = self.claim.observed(units[..count].iter().sum::<f64>() / count as f64);
            let bound = self.claim.value(anytime.bet(&mut units[..count], self.delta)? * rounding);
            Ok(Reading { units: count, estimate, bound })
        };
        counts.into_iter().map(read).collect()
    }
}

fn counts_up_to(last: usize) -> Vec<usize> {
    let first = if last < 3 * FIRST { 1.0 } else { FIRST.max(last / 100) as f64 };
    let count = |step: usize| (first * (last as f64 / first).powf(step as f64 / READINGS as f64)).round() as usize;
    let mut counts: Vec<usize> = (0..=READINGS).map(count).filter(|count| (1..=last).contains(count)).collect();
    counts.dedup();
    counts
}

#[cfg(test)]
mod tests {
    use mlt_core::Delta;

    use super::*;

    #[test]
    fn a_reading_is_the_anytime_certificate_of_the_rows_so_far() -> Result<()> {
        let mut rng = Seed::from(1).rng();
        let mut gains: Vec<f64> = (0..300).map(|_| 10.0 * rng.uniform()).collect();
        let certifier = Certifier::new(Claim::Gain { low: 0.0, high: 10.0 }, &Evidence::Rows).looks(Looks::Anytime);
        let readings = certifier.sequence(&mut gains, 1000, Seed::default())?;
        assert_eq!(readings.last().map(|last| last.units), Some(300));
        for Reading { units, estimate, bound } in readings {
            assert_eq!(Some(bound), certifier.certify(&gains[..units])?.and_then(|own| own.lower));
            assert!((estimate - gains[..units].iter().sum::<f64>() / units as f64).abs() < 1e-12);
        }
        Ok(())
    }

    #[test]
    fn sequences_of_sorted_rows_or_of_grouped_copies_cover_the_truth_throughout() -> Result<()> {
        let groups = Evidence::groups(&Vec::from_iter((0..200).map(|row| row / 5)), Seed::default());
        for (evidence, copies) in [(Evidence::Rows, 1), (groups, 5)] {
            let (certifier, mut failures) = (Certifier::new(Claim::Error, &evidence).delta(Delta::new(0.1)?), 0);
            for seed in (0..1500).map(Seed::from) {
                let mut rng = seed.rng();
                let mut losses: Vec<f64> =
                    (0..200 / copies).flat_map(|_| vec![f64::from(rng.uniform() < 0.3); copies]).collect();
                losses.sort_by(f64::total_cmp);
                let readings = certifier.sequence(&mut losses, 100, seed)?;
                assert_eq!(readings.last().map(|last| last.units), Some(100.min(200 / copies)));
                failures += usize::from(readings.iter().any(|own| own.bound < 0.3));
            }
            assert!(failures <= 150, "{failures} of 1,500 fail");
        }
        Ok(())
    }
}
