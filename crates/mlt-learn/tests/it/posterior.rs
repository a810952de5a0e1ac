//! One draw from a posterior over a last layer.

use std::ops::ControlFlow;

use mlt_core::synthetic::GaussianClasses;
use mlt_core::{Context, Delta, Result, Seed, class_of};
use mlt_learn::posterior::{Draw, LastLayer, draw};

fn sample(problem: &GaussianClasses, n: usize, seed: u64) -> (Vec<f32>, Vec<u32>) {
    let (x, y) = problem.sample(n, seed.into());
    (x.into_iter().map(|value| value as f32).collect(), y)
}

fn errors(parameters: &[f32], x: &[f32], y: &[u32]) -> u64 {
    let inputs = x.len() / y.len();
    let outputs = parameters.len() / (inputs + 1);
    let class = |row: &[f32]| {
        let terms = |output| row.iter().chain(&[1.0]).zip(parameters.iter().skip(output).step_by(outputs));
        class_of(&(0..outputs).map(|output| terms(output).map(|(x, w)| f64::from(x * w)).sum()).collect::<Vec<_>>())
    };
    x.chunks(inputs).zip(y).filter(|&(row, &label)| class(row) != label).count() as u64
}

#[test]
fn the_bound_covers_the_true_risk_and_needs_its_divergence() -> Result<()> {
    let (delta, inputs, n, trials) = (Delta::new(0.1)?, 30, 150, 100);
    let prior: Vec<f32> = (0..=inputs).map(|at| if at % 3 == 0 { -1.0 } else { 1.0 }).collect();
    // At distance 0 the labels are random, and every model errs half of the time.
    for distance in [0.0, 2.0] {
        let (problem, mut misses, mut least) = (GaussianClasses::new(inputs, distance, 0.5)?, [0, 0], 1.0_f64);
        for trial in 0..trials {
            let ((x, y), cx) = (sample(&problem, n, trial), Context::default().seeded(trial));
            let drawn = draw(LastLayer { inputs, outputs: 1, parameters: &prior }, &x, &y, delta, &cx)?;
            let w: Vec<f64> = drawn.parameters.iter().map(|&value| value.into()).collect();
            let (risk, errors) = (problem.error(&w[..inputs], w[inputs]), errors(&drawn.parameters, &x, &y));
            let bound = drawn.bound(errors, n as u64, delta)?;
            misses[0] += u64::from(bound < risk);
            misses[1] += u64::from(mlt_theory::clopper_pearson(errors, n as u64, delta)? < risk);
            least = least.min(bound);
        }
        assert!(misses[0] <= trials / 10, "{misses:?} at distance {distance}");
        assert!(if distance > 0.0 { least < 0.4 } else { misses[1] > trials / 5 }, "{misses:?}, at best {least}");
    }
    Ok(())
}

/// Four classes, of which a layer of three outputs knows the first three: the largest of the first features.
fn largest_feature(n: usize, inputs: usize) -> (Vec<f32>, Vec<u32>) {
    let mut rng = Seed::from(1).rng();
    let x: Vec<f32> = (0..n * inputs).map(|_| rng.normal() as f32).collect();
    let label = |row: &[f32]| if row[3] > 2.5 { 3 } else { class_of(&[row[0].into(), row[1].into(), row[2].into()]) };
    let y = x.chunks(inputs).map(label).collect();
    (x, y)
}

/// A layer for [`largest_feature`] that favours class 0 and mixes up the others.
fn poor_layer(inputs: usize) -> Vec<f32> {
    let mut parameters = vec![0.0; (inputs + 1) * 3];
    (parameters[0], parameters[4], parameters[5], parameters[8], parameters[inputs * 3]) = (1.0, 1.0, 0.7, 1.0, 0.8);
    parameters
}

#[test]
fn a_poor_layer_is_improved_with_the_same_bytes_on_any_thread_count() -> Result<()> {
    let ((x, y), prior, delta) = (largest_feature(12_000, 8), poor_layer(8), Delta::new(0.05)?);
    let last = LastLayer { inputs: 8, outputs: 3, parameters: &prior };
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| draw(last, &x, &y, delta, &Context::default()))
    };
    let drawn = on(1)?;
    assert_eq!(drawn, on(3)?);
    let bound = drawn.bound(errors(&drawn.parameters, &x, &y), 12_000, delta)?;
    assert!(bound < errors(&prior, &x, &y) as f64 / 12_000.0 / 2.0, "{bound}");
    Ok(())
}

#[test]
fn the_divergence_is_the_log_ratio_of_densities_at_the_draw() -> Result<()> {
    let ((x, y), prior, delta) = (largest_feature(300, 4), poor_layer(4), Delta::new(0.05)?);
    let last = LastLayer { inputs: 4, outputs: 3, parameters: &prior };
    let in_deviations = |drawn: &Draw| -> f64 {
        drawn.parameters.iter().zip(&prior).map(|(new, old)| (f64::from(new - old) / drawn.deviation).powi(2)).sum()
    };
    // Cancelled at once, the posterior is the prior, so the same seed shows the noise alone.
    let stop = |_| ControlFlow::Break(());
    let noise = draw(last, &x, &y, delta, &Context::default().watched(&stop))?;
    let drawn = draw(last, &x, &y, delta, &Context::default())?;
    assert!(noise.is_cancelled && noise.kl == 0.0 && drawn.kl > 1.0);
    let expected = (in_deviations(&drawn) - in_deviations(&noise)) / 2.0 + 4_f64.ln();
    // The parameters were rounded to single precision.
    assert!((drawn.divergence - expected).abs() < 1e-3, "{} for {expected}", drawn.divergence);
    Ok(())
}

#[test]
fn bad_input_is_refused_and_odd_input_is_not() -> Result<()> {
    let delta = Delta::new(0.05)?;
    let run = |parameters: &[f32], x: &[f32], y: &[u32]| {
        draw(LastLayer { inputs: 1, outputs: 1, parameters }, x, y, delta, &Context::default())
    };
    assert!(run(&[1.0], &[1.0], &[0]).is_err() && run(&[1.0, f32::NAN], &[1.0], &[0]).is_err());
    assert!(run(&[1.0, 0.0], &[], &[]).is_err() && run(&[1.0, 0.0], &[1.0, 2.0], &[0]).is_err());
    assert!(run(&[1.0, 0.0], &[f32::INFINITY], &[0]).is_err());
    for (parameters, x, label) in [([0.0, 0.0], 0.0, 0), ([1.0, 0.0], 1.0, 7), ([1e-40, 1e30], 1e38, 1)] {
        assert_eq!(run(&parameters, &[x], &[label])?.bound(1, 1, delta)?, 1.0);
    }
    Ok(())
}
