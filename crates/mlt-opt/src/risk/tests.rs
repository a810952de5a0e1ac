use mlt_core::loss::{CrossEntropy, Square};
use mlt_core::{Context, Features, Seed};

use super::*;
use crate::descent::{Problem, QuasiNewton};
use crate::driver::Driver;
use crate::linear::{Settings, logistic};

const COLUMNS: usize = 4;

/// Three overlapping classes, with weights of which some are 0.
fn classes(rows: usize) -> Result<Dataset<'static>> {
    let mut rng = Seed::from(3).rng();
    let x: Vec<f64> = (0..rows * COLUMNS).map(|_| rng.normal()).collect();
    let labels: Vec<u32> =
        x.chunks(COLUMNS).map(|row| u32::from(row[0] > rng.normal()) + u32::from(row[1] > 1.0)).collect();
    let weights: Vec<f64> = (0..rows).map(|row| (row % 3) as f64).collect();
    Dataset::classes(Features::dense(x, rows, COLUMNS)?, labels)?.weighted(weights)
}

#[test]
fn the_minimum_under_cross_entropy_is_that_of_the_logistic_solver() -> Result<()> {
    let (data, cx) = (classes(10_000)?, Context::default());
    for intercept in [true, false] {
        let settings = Settings { lambda: 0.1, intercept, standardize: false, tolerance: Some(1e-12) };
        let reference = logistic(&data, &settings, &cx)?;
        let risk = LinearRisk::new(&CrossEntropy, &data, 0.1)?.intercept(intercept);
        let mut method = QuasiNewton::new(Problem::new(risk.clone(), risk.origin()))?;
        let outcome = Driver::new().tolerance(1e-7).run(&mut method, &cx)?;
        // An excess of 1e-12 at a curvature of 0.1 leaves the coefficients within 5e-6.
        assert!((outcome.last.objective.unwrap() - reference.stop.objective.unwrap()).abs() < 1e-11);
        let (ours, theirs) = (risk.solution(method.point())?, reference.model);
        let pairs =
            ours.coefficients.iter().zip(&theirs.coefficients).chain(ours.intercepts.iter().zip(&theirs.intercepts));
        assert!(pairs.clone().count() == 15 && pairs.clone().all(|(a, b)| (a - b).abs() < 1e-5), "{ours:?} {theirs:?}");
    }
    Ok(())
}

#[test]
fn the_objective_is_the_mean_of_its_terms() -> Result<()> {
    let data = classes(10)?;
    let mut risk = LinearRisk::new(&CrossEntropy, &data, 0.3)?;
    let point: Vec<f64> = (0..risk.dim()).map(|at| (at as f64).sin()).collect();
    let (mut rest, mut part) = (risk.origin(), risk.origin());
    let mut value = risk.value_gradient(&point, &mut rest);
    for terms in [[0, 9], [1, 8], [2, 7], [3, 6], [4, 5]] {
        value -= risk.batch_gradient(&point, &terms, &mut part) / 5.0;
        axpy(-0.2, &part, &mut rest);
    }
    assert!(rest.iter().chain([&value]).all(|left| left.abs() < 1e-14), "{value} {rest:?}");
    Ok(())
}

#[test]
fn unusable_input_is_refused_at_once() -> Result<()> {
    let data = classes(10)?;
    let refusal = |loss, data: &Dataset<'_>, lambda| LinearRisk::new(loss, data, lambda).err();
    assert!(matches!(refusal(&Square, &data, 0.1), Some(Error::Unsupported { .. })));
    assert!(matches!(refusal(&CrossEntropy, &data, -1.0), Some(Error::Parameter { name: "lambda", .. })));
    assert_eq!(refusal(&CrossEntropy, &data.select(&[0, 3]), 0.1), Some(Error::NoWeight));
    let gap = Dataset::numbers(Features::dense(&[1.0, f64::NAN], 2, 1)?, &[0.0, 1.0])?;
    assert!(matches!(refusal(&Square, &gap, 0.1), Some(Error::NotFinite { row: 2, .. })));
    Ok(())
}
