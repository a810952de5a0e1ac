use std::sync::Arc;

use mlt_core::{Features, FiniteSum, Objective, Predictor, Seed, Shape};

use super::Activation::{Identity, Relu, Sigmoid, Tanh};
use super::{Activation, Backward, Dense, Dropout, Forward, Frozen, Head, Layer, Net, Plan, Risk};
use crate::Result;

/// `y = ax`, which sums its gradient within a block, and reports the gradient in `x` times a factor.
#[derive(Debug)]
struct Gain(f32);

impl Layer for Gain {
    fn plan(&self, input: Shape) -> Result<Plan> {
        Ok(Plan { parameters: 1, packed: 1, ..Plan::new(input) })
    }

    fn initialize(&self, _: Shape, _: Seed, parameters: &mut [f32]) {
        parameters[0] = 0.7;
    }

    fn pack(&self, _: Shape, parameters: &[f32], packed: &mut [f32]) {
        packed[0] = parameters[0];
    }

    fn forward(&self, pass: Forward<'_>) {
        pass.output.iter_mut().zip(pass.input).for_each(|(y, x)| *y = pass.packed[0] * x);
    }

    fn backward(&self, pass: Backward<'_>) {
        pass.gradient[0] += pass.input.iter().zip(&*pass.output_gradient).map(|(x, slope)| x * slope).sum::<f32>();
        let pairs = pass.input_gradient.into_iter().flatten().zip(&*pass.output_gradient);
        pairs.for_each(|(out, slope)| *out = self.0 * pass.packed[0] * slope);
    }
}

fn dense(units: usize, activation: Activation) -> Arc<dyn Layer> {
    Arc::new(Dense::new(units, activation))
}

fn net(inputs: usize, layers: Vec<Arc<dyn Layer>>) -> Net {
    Net::new(Shape::flat(inputs), layers).unwrap()
}

/// Returns values of which about a third are 0.
fn values(len: usize) -> Vec<f32> {
    let mut rng = Seed::from(len as u64).rng();
    (0..len).map(|_| if rng.uniform() < 0.3 { 0.0 } else { rng.normal() as f32 }).collect()
}

fn features(rows: usize, columns: usize) -> Features<'static> {
    Features::dense(values(rows * columns), rows, columns).unwrap()
}

fn labels(rows: u32, classes: u32) -> Vec<u32> {
    (0..rows).map(|row| row % classes).collect()
}

/// Returns starting parameters whose biases are not 0, so that no unit sits on a kink.
fn parameters(net: &Net) -> Vec<f32> {
    net.initial(Seed::from(1)).into_iter().map(|w| if w == 0.0 { 0.1 } else { w }).collect()
}

fn risk<'a>(net: &Net, x: &'a Features<'a>, head: Head<'a>) -> Risk<'a> {
    Risk::new(net, x, head, None, Seed::from(2)).unwrap()
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[test]
fn backpropagation_matches_finite_differences_for_every_layer_and_head() {
    let (x, targets, two, three) = (features(7, 4), values(21), labels(7, 2), labels(7, 3));
    let weights = [1.0, 0.0, 2.0, 0.5, 1.0, 3.0, 1.0];
    let heads = [
        (3, Head::Squared { targets: &targets }),
        (3, Head::Softmax { labels: &three, smoothing: 0.1 }),
        (1, Head::Softmax { labels: &two, smoothing: 0.1 }),
    ];
    for (outputs, head) in heads {
        for activation in [Identity, Relu, Sigmoid, Tanh] {
            let dropout = || Arc::new(Dropout::new(0.3));
            let layers = vec![dropout(), dense(18, activation), dropout(), dense(5, activation)];
            let net = net(4, [layers, vec![Arc::new(Gain(1.0)), dense(outputs, Identity)]].concat());
            let error =
                Risk::new(&net, &x, head, Some(&weights), Seed::from(3)).unwrap().gradient_error(&parameters(&net));
            // Rounding of about 1e-7 in the loss, over a step of 1/128 and slopes of 1e-2.
            assert!(error < 2e-3, "{activation:?}, {head:?}: {error}");
        }
    }
}

#[test]
fn finite_differences_expose_a_gradient_that_is_two_percent_off() {
    let (x, targets) = (features(7, 4), values(21));
    let net = net(4, vec![dense(3, Tanh), Arc::new(Gain(1.02))]);
    assert!(risk(&net, &x, Head::Squared { targets: &targets }).gradient_error(&parameters(&net)) > 0.015);
}

#[test]
fn heads_equal_their_closed_forms() {
    let x = Features::dense(vec![1.0_f32], 1, 1).unwrap();
    let value = |w: &[f32], head| {
        risk(&net(1, vec![dense(w.len() / 2, Identity)]), &x, head).value_gradient(w, &mut vec![0.0; w.len()])
    };
    let (soft, sum) = (|smoothing| Head::Softmax { labels: &[1], smoothing }, (1_f64.exp() + 3_f64.exp()).ln());
    let cases = [
        (value(&[1.0, 2.0, 0.0, 1.0], soft(0.0)), sum - 3.0),
        (value(&[1.0, 2.0, 0.0, 1.0], soft(0.5)), sum - 2.5),
        (value(&[2.0, 0.0], soft(0.0)), (-2_f64).exp().ln_1p()),
        (value(&[-1e4, 0.0], soft(0.0)), 1e4),
        (value(&[1.0, 2.0, 0.0, 1.0], Head::Squared { targets: &[0.0, 1.0] }), 2.5),
    ];
    cases.iter().for_each(|(found, expected)| assert!((found - expected).abs() < 1e-7, "{found} for {expected}"));
}

#[test]
fn activations_agree_with_double_precision() {
    let points = [f32::MIN, -90.0, -7.0, -0.3, 0.0, 1e-6, 2.0, 30.0, f32::INFINITY, f32::NAN];
    for activation in [Identity, Relu, Sigmoid, Tanh] {
        let (mut single, mut double) = (points, points.map(f64::from));
        activation.apply_f32(&mut single);
        activation.apply(&mut double);
        for (found, expected) in single.map(f64::from).into_iter().zip(double) {
            let is_close = found == expected || (found - expected).abs() <= 3e-7 * expected.abs() + 1e-18;
            assert!(is_close || found.is_nan() && expected.is_nan(), "{activation:?}: {found} for {expected}");
        }
        assert!(!single.iter().any(|value| value.is_subnormal()));
    }
}

#[test]
fn a_batch_is_the_weighted_mean_of_its_rows_at_any_width() {
    for (rows, inputs, hidden) in [(300, 4, 130), (70, 333, 101), (3, 100_000, 3)] {
        let net = net(inputs, vec![dense(hidden, Tanh), dense(17, Tanh), dense(3, Identity)]);
        let (x, labels, w) = (features(rows, inputs), labels(rows as u32, 3), parameters(&net));
        let (head, weights) =
            (Head::Softmax { labels: &labels, smoothing: 0.0 }, (0..rows).map(|row| (row % 4) as f64));
        let (weights, mut rest, mut one): (Vec<f64>, _, _) = (weights.collect(), w.clone(), w.clone());
        let mut weighted = Risk::new(&net, &x, head, Some(&weights), Seed::from(1)).unwrap();
        let (mut value, mut plain) = (weighted.value_gradient(&w, &mut rest), risk(&net, &x, head));
        for (row, share) in (0..).zip(weights.iter().map(|weight| weight / weights.iter().sum::<f64>())) {
            value -= share * plain.batch_gradient(&w, &[row], &mut one);
            rest.iter_mut().zip(&one).for_each(|(rest, slope)| *rest -= share as f32 * slope);
        }
        // Slopes are about 1 at most, and each sum rounds a few hundred times.
        assert!(value.abs() < 1e-12 && rest.iter().all(|rest| rest.abs() < 1e-5), "{rows} x {inputs}");
    }
}

#[test]
fn threads_change_no_bit_and_a_batch_allocates_nothing() {
    let (x, labels) = (features(300, 301), labels(300, 10));
    for middle in [Arc::new(Dropout::new(0.2)) as Arc<dyn Layer>, Arc::new(Gain(1.0))] {
        let net = net(301, vec![dense(250, Relu), middle, dense(33, Sigmoid), dense(10, Identity)]);
        let (w, terms) = (parameters(&net), Vec::from_iter(0..300));
        let run = |threads| {
            on_threads(threads, || {
                let mut risk = risk(&net, &x, Head::Softmax { labels: &labels, smoothing: 0.0 });
                [1, 13, 128, 300].map(|rows| {
                    let (mut value, mut gradient) = (0.0, vec![f32::NAN; w.len()]);
                    let counts =
                        allocation_counter::measure(|| value = risk.batch_gradient(&w, &terms[..rows], &mut gradient));
                    // With other threads about, the pool itself may allocate when it first steals.
                    assert!(value.is_finite() && (threads > 1 || counts.count_total == 0));
                    (value, Vec::from_iter(gradient.into_iter().map(f32::to_bits)))
                })
            })
        };
        let alone = run(1);
        assert!(alone == run(2) && alone == run(5));
    }
}

#[test]
fn dropout_drops_its_share_afresh_in_each_batch_and_nothing_in_prediction() {
    let (net, ones) = (net(10_000, vec![Arc::new(Dropout::new(0.25))]), vec![1.0_f32; 10_000]);
    let (x, zeros) = (Features::dense(ones.clone(), 1, 10_000).unwrap(), vec![0.0; 10_000]);
    let mut risk = risk(&net, &x, Head::Squared { targets: &zeros });
    let kept = [0; 3].map(|row| risk.batch_gradient(&[], &[row], &mut []) * 2.0 * 0.75 * 0.75);
    // Four standard deviations of the count.
    assert!(kept.iter().all(|kept| (kept - 7500.0).abs() < 174.0) && kept[0] != kept[1], "{kept:?}");
    let mut out = zeros.clone();
    Frozen::new(&net, Vec::new()).unwrap().run(1, &|_, row| row.fill(1.0), &mut out);
    assert_eq!(out, ones);
}

#[test]
fn a_row_scores_the_same_alone_sparse_and_in_a_batch() -> Result<()> {
    let net = net(300, vec![dense(277, Relu), Arc::new(Gain(1.0)), dense(40, Tanh), dense(3, Identity)]);
    let (frozen, x, mut all) = (Frozen::new(&net, parameters(&net))?, features(194, 300), vec![0.0; 194 * 3]);
    frozen.scores(&x, &mut all)?;
    for (row, expected) in values(194 * 300).chunks(300).zip(all.chunks(3)) {
        let (indices, values): (Vec<u32>, Vec<f32>) = (0..).zip(row.iter().copied()).filter(|(_, x)| *x != 0.0).unzip();
        let (mut sparse, mut alone) = ([0.0; 3], [0.0; 3]);
        frozen.score_row(mlt_core::Row::SparseF32 { indices: &indices, values: &values }, &mut sparse);
        let counts = allocation_counter::measure(|| frozen.run(1, &|_, out| out.copy_from_slice(row), &mut alone));
        assert!(sparse == expected && alone.map(f64::from) == expected && counts.count_total == 0);
    }
    Ok(())
}

#[test]
fn parameters_lie_with_the_units_innermost_and_then_the_biases() -> Result<()> {
    let (net, mut out) = (net(2, vec![dense(3, Relu)]), [0.0; 3]);
    let frozen = Frozen::new(&net, vec![1.0, 2.0, 3.0, 4.0, 5.0, -6.0, 0.5, 0.25, 0.0])?;
    frozen.run(1, &|_, row| row.copy_from_slice(&[1.0, 10.0]), &mut out);
    assert_eq!(out, [41.5, 52.25, 0.0]);
    Ok(())
}

#[test]
fn what_is_not_finite_shows_in_the_result() -> Result<()> {
    let (net, mut out) = (net(2, vec![dense(3, Relu), dense(2, Sigmoid)]), [0.0; 4]);
    let (mut w, x) = (parameters(&net), Features::dense(vec![1.0_f32, 2.0], 1, 2)?);
    Frozen::new(&net, w.clone())?.run(2, &|row, out| out.fill([f32::NEG_INFINITY, 1.0][row]), &mut out);
    assert_eq!(out.map(f32::is_nan), [true, true, false, false]);
    w[0] = f32::NAN;
    let mut risk = risk(&net, &x, Head::Softmax { labels: &[0], smoothing: 0.0 });
    assert!(risk.value_gradient(&w, &mut w.clone()).is_nan() && Frozen::new(&net, w).is_err());
    Ok(())
}

#[test]
fn impossible_networks_and_targets_are_refused() {
    let message = |shape, layers| Net::new(shape, layers).unwrap_err().to_string();
    assert!(message(Shape::flat(0), vec![dense(1, Relu)]).contains("inputs"));
    assert!(message(Shape::grey(usize::MAX, 9), vec![dense(1, Relu)]).contains("limit"));
    assert!(message(Shape::flat(1), vec![]).contains("layers"));
    assert!(message(Shape::flat(1), vec![dense(0, Relu)]).contains("units"));
    assert!(message(Shape::flat(9), vec![dense(usize::MAX, Relu)]).contains("limit"));
    assert!(message(Shape::flat(1), vec![Arc::new(Dropout::new(1.0))]).contains("dropout"));
    let (net, x) = (net(1, vec![dense(1, Identity)]), features(2, 1));
    let message = |head, weights| Risk::new(&net, &x, head, weights, Seed::from(1)).unwrap_err().to_string();
    assert!(message(Head::Softmax { labels: &[0, 2], smoothing: 0.0 }, None).contains("label of row 2"));
    assert!(message(Head::Softmax { labels: &[0], smoothing: 0.0 }, None).contains("labels"));
    assert!(message(Head::Squared { targets: &[0.0, f32::NAN] }, None).contains("target of row 2"));
    assert!(message(Head::Squared { targets: &[0.0; 2] }, Some(&[0.0; 2])).contains("every weight"));
    assert!(message(Head::Squared { targets: &[0.0; 2] }, Some(&[1.0, -1.0])).contains("weight of row 2"));
}
