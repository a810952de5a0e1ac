//! The weighted error `|w|·(f − p)` at given points, with its sign. It is not finite where it has no value.

use super::residual::{Residual, least, most};
use crate::chebyshev::Series;
use crate::interval::Interval;
use crate::{Function, Weight};

/// Computes the errors in plain arithmetic.
pub(crate) fn sampled_errors(f: &dyn Function, p: &dyn Function, weight: Weight<'_>, xs: &[f64]) -> Vec<f64> {
    let (mut fs, mut ps) = (vec![0.0; xs.len()], vec![0.0; xs.len()]);
    f.values(xs, &mut fs);
    p.values(xs, &mut ps);
    let error = |i: usize| match weight {
        Weight::Absolute => fs[i] - ps[i],
        Weight::Relative => (fs[i] - ps[i]) / fs[i].abs(),
        Weight::By(weight) => (fs[i] - ps[i]) * weight.value(xs[i]).abs(),
    };
    (0..xs.len()).map(error).collect()
}

/// Computes the errors in twice the precision if `f` is an expression, so that rounding does not drown them.
pub(crate) fn precise_errors(f: &dyn Function, p: &Series, weight: Weight<'_>, xs: &[f64]) -> Vec<f64> {
    let Some(residual) = Residual::new(f, p, weight) else { return sampled_errors(f, p, weight, xs) };
    let enclosed = residual.at(xs);
    let scale = enclosed.iter().map(|&error| least(error)).fold(residual.negligible(), f64::max);
    // An enclosure wider than the whole curve tells nothing, as at a jump or beside a zero that both share.
    let is_sharp = |error: Interval| most(error).is_finite() && error.hi() - error.lo() <= scale;
    enclosed.into_iter().map(|error| if is_sharp(error) { error.mid() } else { f64::NAN }).collect()
}
