//! Many classes on many rows, which are solved on an estimate of the Hessian.

use mlt_core::{Dataset, Features, Seed, Status};

use super::{fit, settings, values, violation};
use crate::linear::Settings;
use crate::linear::lasso::penalty::Penalty;

#[test]
fn thirty_classes_meet_the_conditions_of_optimality() {
    let (rows, columns, classes) = (1200, 9, 30);
    let (mut x, labels) = (values(rows, columns), Vec::from_iter((0..rows).map(|row| (row % classes) as u32)));
    let mut rng = Seed::from(9).rng();
    let centres: Vec<f64> = (0..classes * columns).map(|_| rng.normal()).collect();
    x.iter_mut().zip(centres.iter().cycle()).for_each(|(value, centre)| *value += centre);
    let data = Dataset::classes(Features::dense(x, rows, columns).unwrap(), labels).unwrap();
    for (l1_ratio, intercept) in [(1.0, true), (0.5, false)] {
        let settings = Settings { intercept, ..settings(1e-3) };
        let found = fit(&data, &settings, l1_ratio);
        assert_eq!(found.stop.status, Status::Converged);
        // With a ridge the gap is quadratic in the violations.
        let worst = violation(&data, &found.model, &settings, l1_ratio);
        assert!(worst < if l1_ratio == 1.0 { 1e-3 } else { 1e-1 }, "{l1_ratio}: {worst}");
    }
}

#[test]
fn no_common_shift_has_less_penalty_than_the_centre() {
    let mut rng = Seed::from(10).rng();
    for (count, ridge) in (2..40).flat_map(|count| [(count, 0.0), (count, 0.3), (count, 30.0)]) {
        let penalty = Penalty { threshold: 1.0, ridge };
        let mut values: Vec<f64> = (0..count).map(|_| rng.below(4).min(1) as f64 * (rng.normal() + 0.7)).collect();
        let centre = penalty.centre(&mut values);
        let total = |shift: f64| values.iter().map(|value| penalty.change(0.0, value - shift)).sum::<f64>();
        assert!((-300..300).all(|at| total(centre) <= total(f64::from(at) / 100.0) + 1e-9), "{values:?}: {centre}");
    }
}
