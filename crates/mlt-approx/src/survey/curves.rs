//! The function, its approximation and their difference, at sampled points.

use super::{cost, grid, values};
use crate::{Approximant, Approximation, Domain, Function, Piece, proof};

/// The gaps of the grid on which the function is shown.
const GAPS: usize = 600;
/// The most points of an error curve, apart from its alternation.
const MOST_POINTS: usize = 5000;
/// The most that points times coefficients, or times hidden units, may come to.
const MOST_WORK: usize = 1 << 22;
/// More alternation points than this are left out.
const MOST_ALTERNATION: usize = 2100;

/// Points `(x, y)` from left to right. A `y` is not finite where there is no value.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Curves {
    /// The function `f`.
    pub function: Vec<(f64, f64)>,
    /// The approximation `p`.
    pub approximation: Vec<(f64, f64)>,
    /// The weighted error `|w|·(f − p)`. For a polynomial and an expression it is computed in twice the precision.
    pub error: Vec<(f64, f64)>,
    /// The error at a minimax polynomial's alternation points, unless there are thousands.
    pub alternation: Vec<(f64, f64)>,
}

impl Approximation<'_> {
    /// Samples the `approximant` that these settings built for `f` on `domain`.
    pub fn curves(&self, f: &dyn Function, domain: Domain, approximant: &Approximant) -> Curves {
        let (pieces, mut curves) = (&approximant.pieces, Curves::default());
        let mut xs = grid(domain, GAPS);
        if let Some(built) = &approximant.network {
            xs = grid(domain, (16 * built.units).clamp(GAPS, MOST_POINTS).min(MOST_WORK / built.units.max(1)));
            curves.approximation = pair(&xs, values(&built.network, &xs));
            curves.error = pair(&xs, proof::sampled_errors(f, &built.network, self.weight, &xs));
        } else if let [only] = &pieces[..] {
            curves.approximation = pair(&xs, values(&only.series, &xs));
        } else {
            let piece = |x: f64| pieces.get(pieces.partition_point(|piece| piece.series.domain().high() < x));
            curves.approximation = pair(&xs, xs.iter().map(|&x| piece(x).map_or(f64::NAN, |own| own.series.value(x))));
        }
        curves.function = pair(&xs, values(f, &xs));

        let alternates = pieces.iter().map(|piece| piece.alternation.len()).sum::<usize>() <= MOST_ALTERNATION;
        let most = (MOST_POINTS / cost(f)).max(GAPS / 4);
        for Piece { series, alternation, .. } in pieces {
            let terms = series.degree() + 2;
            let gaps = (16 * terms).max(GAPS / pieces.len()).min(most.min(MOST_WORK / terms) / pieces.len());
            let alternation = if alternates { &alternation[..] } else { &[] };
            let mut xs = [alternation, &grid(series.domain(), gaps.max(2))].concat();
            xs.sort_by(f64::total_cmp);
            let errors = pair(&xs, proof::precise_errors(f, series, self.weight, &xs));
            curves.alternation.extend(alternation.iter().map(|&x| errors[xs.partition_point(|&own| own < x)]));
            curves.error.extend(errors);
        }
        curves
    }
}

fn pair(xs: &[f64], ys: impl IntoIterator<Item = f64>) -> Vec<(f64, f64)> {
    xs.iter().copied().zip(ys).collect()
}
