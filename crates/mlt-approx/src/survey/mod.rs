//! An approximation as curves to look at: its values, its error across the domain, and the error at other sizes.
//!
//! Invariant: everything here is sampled, and so proves nothing. The work is bounded by counts, whatever the degree.

mod curves;
mod ladder;

pub use curves::Curves;
pub use ladder::Ladder;

use crate::chebyshev::points;
use crate::{Domain, Function};

/// The length of the text of a short expression.
const SHORT_LENGTH: usize = 48;

/// Returns about how many times as long as a short expression `f` takes to evaluate.
fn cost(f: &dyn Function) -> usize {
    1 + f.expression().map_or(0, |f| f.to_string().len() / SHORT_LENGTH)
}

/// Returns Chebyshev points about `gaps` apart, among them the ends and the middle of the domain.
fn grid(domain: Domain, gaps: usize) -> Vec<f64> {
    points(gaps.next_multiple_of(2)).into_iter().map(|t| domain.from_unit(t)).collect()
}

fn values(f: &dyn Function, xs: &[f64]) -> Vec<f64> {
    let mut values = vec![0.0; xs.len()];
    f.values(xs, &mut values);
    values
}

#[cfg(test)]
mod tests {
    use crate::{Approximation, Domain, Expression, Method, Result, Size};

    #[test]
    fn the_cubic_for_x_to_the_fourth_has_an_eighth_of_t4_as_its_error() -> Result<()> {
        let (f, settings) =
            ("x^4".parse::<Expression>()?, Approximation { size: Size::Degree(3), ..Default::default() });
        let best = settings.build(&f, Domain::UNIT)?;
        let curves = settings.curves(&f, Domain::UNIT, &best);
        // The exchange stops within 2e-5 of the best.
        assert!(curves.error.iter().all(|(x, error)| (error - (4.0 * x.acos()).cos() / 8.0).abs() < 1e-5));
        assert_eq!(
            Vec::from_iter(curves.alternation.iter().map(|point| point.1.signum())),
            [1.0, -1.0, 1.0, -1.0, 1.0]
        );
        let errors = settings.ladder(&f, Domain::UNIT, &best).errors;
        assert!(errors[0].0 == 0 && (errors[0].1 - 0.5).abs() < 1e-5, "{errors:?}");
        assert!(errors[2].0 == 2 && (errors[2].1 - 0.125).abs() < 1e-5, "{errors:?}");
        Ok(())
    }

    #[test]
    fn an_error_at_rounding_level_stays_within_its_proved_bound() -> Result<()> {
        let (f, settings) = ("exp(x)".parse::<Expression>()?, Approximation::default());
        let best = settings.build(&f, Domain::UNIT)?;
        let largest = settings.curves(&f, Domain::UNIT, &best).error.iter().fold(0.0, |most, at| at.1.abs().max(most));
        assert!(best.error.upper / 2.0 < largest && largest <= best.error.upper, "{largest:e}");
        Ok(())
    }

    #[test]
    fn ladders_for_a_parabola_follow_their_closed_forms() -> Result<()> {
        let (f, domain) = ("x^2".parse::<Expression>()?, Domain::new(0.0, 1.0)?);
        // Bernstein's error is 1/(4n), and that of n chords is 1/(4n²).
        for (method, power) in [(Method::Bernstein, 1), (Method::Relu, 2)] {
            let settings = Approximation { method, size: Size::Degree(10), ..Default::default() };
            let errors = settings.ladder(&f, domain, &settings.build(&f, domain)?).errors;
            assert!(errors.len() >= 10);
            assert!(errors.iter().all(|&(n, error)| (4.0 * error * (n as f64).powi(power) - 1.0).abs() < 0.01));
        }
        Ok(())
    }
}
