use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mlt_core::{Error, Features, Kernel, Seed, StandardKernel, Targets, class_of};
use mlt_linalg::{Points, Precision};

use super::cache::Cache;
use super::*;

const COLUMNS: usize = 3;
const GAUSSIAN: StandardKernel = StandardKernel::Gaussian { gamma: 0.5 };
const CUBIC: StandardKernel = StandardKernel::Polynomial { gamma: 0.3, offset: 1.0, degree: 3 };

#[derive(Clone)]
struct Case {
    x: Vec<f64>,
    labels: Vec<u32>,
    count: usize,
    weights: Option<Vec<f64>>,
    kernel: StandardKernel,
    settings: Settings,
}

impl Case {
    fn new(x: Vec<f64>, labels: Vec<u32>, kernel: StandardKernel, lambda: f64) -> Self {
        let count = labels.iter().max().map_or(0, |&last| last as usize + 1).max(2);
        Self {
            x,
            labels,
            count,
            weights: None,
            kernel,
            settings: Settings { lambda, intercept: true, tolerance: None },
        }
    }

    /// Overlapping classes of unequal size.
    fn noisy(rows: usize, outputs: usize, kernel: StandardKernel, lambda: f64) -> Self {
        let mut rng = Seed::from(rows as u64).rng();
        let x: Vec<f64> = (0..rows * COLUMNS).map(|_| rng.normal()).collect();
        let label = |row: &[f64]| class_of(&[0, 1, 2].map(|at| row[at] + 0.4 + 0.5 * rng.normal())[..outputs]);
        let labels = x.chunks(COLUMNS).map(label).collect();
        Self::new(x, labels, kernel, lambda)
    }

    fn points(&self) -> Points {
        let x = Features::dense(&self.x[..], self.labels.len(), COLUMNS).unwrap();
        Points::new(&x, None, Arc::new(self.kernel)).unwrap()
    }

    fn problem<'a>(&'a self, points: &'a Points) -> Problem<'a> {
        let targets = Targets::Classes { labels: &self.labels, count: self.count };
        Problem { points, targets, weights: self.weights.as_deref() }
    }

    fn fit(&self) -> Fit<Expansion> {
        self.fit_for(usize::MAX)
    }

    /// Cancels after `steps` working sets.
    fn fit_for(&self, steps: usize) -> Fit<Expansion> {
        let calls = AtomicUsize::new(0);
        let goes_on = || calls.fetch_add(1, Ordering::Relaxed) < steps;
        let watcher = |_| if goes_on() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
        svm(&self.problem(&self.points()), &self.settings, &Context::default().watched(&watcher)).unwrap()
    }

    /// Returns the primal and dual objectives from their definitions, having checked that `α` is feasible.
    fn objectives(&self, model: &Expansion) -> (f64, f64) {
        let (rows, lambda) = (self.labels.len(), self.settings.lambda);
        let point = |row: usize| &self.x[row * COLUMNS..][..COLUMNS];
        let share = |row: usize| self.weights.as_ref().map_or(1.0 / rows as f64, |w| w[row] / w.iter().sum::<f64>());
        let (mut primal, mut dual) = (0.0, 0.0);
        for (output, b) in model.intercepts.iter().enumerate() {
            let class = if self.count == 2 { 1 } else { output as u32 };
            let sign = |row: usize| if self.labels[row] == class { 1.0 } else { -1.0 };
            let alpha = &model.coefficients[output * model.rows.len()..][..model.rows.len()];
            let terms = || model.rows.iter().map(|&row| row as usize).zip(alpha);
            let score = |row| terms().map(|(other, alpha)| alpha * self.kernel.value(point(row), point(other))).sum();
            let scores: Vec<f64> = (0..rows).map(score).collect();
            let penalty = lambda / 2.0 * terms().map(|(row, alpha)| alpha * scores[row]).sum::<f64>();
            let loss: f64 = (0..rows).map(|row| share(row) * (1.0 - sign(row) * (scores[row] + b)).max(0.0)).sum();
            let size: f64 = alpha.iter().map(|alpha| alpha.abs()).sum();
            assert!(
                terms().all(|(row, alpha)| (0.0..=share(row) / lambda * (1.0 + 1e-12)).contains(&(sign(row) * alpha)))
            );
            assert!(if self.settings.intercept { alpha.iter().sum::<f64>().abs() <= 1e-12 * size } else { *b == 0.0 });
            (primal, dual) = (primal + loss + penalty, dual + lambda * size - penalty);
        }
        (primal, dual)
    }

    /// Checks a full fit and early stops against an optimum that weak duality confirms to `accuracy`.
    fn assert_certified(&self, accuracy: f64) {
        let tight = Self { settings: Settings { tolerance: Some(accuracy / 2.0), ..self.settings }, ..self.clone() };
        let (above, below) = self.objectives(&tight.fit().model);
        assert!(above - below <= accuracy * above, "the optimum is between {below} and {above}");
        for steps in [0, 1, 3, usize::MAX] {
            let Fit { model, stop } = self.fit_for(steps);
            let (objective, gap, exact) = (stop.objective.unwrap(), stop.gap.unwrap(), self.objectives(&model).0);
            assert!((objective - exact).abs() <= accuracy * exact, "{objective} for {exact}");
            assert!(gap > 0.0 && gap >= exact - above, "a gap of {gap} for {exact} over {above}");
            assert_eq!(stop.status, if gap <= TOLERANCE * objective { Status::Converged } else { Status::Cancelled });
            assert!(steps < usize::MAX || stop.status == Status::Converged, "{stop:?}");
        }
    }
}

#[test]
fn two_points_have_their_closed_form() {
    // With k between them, α = ±min(1/(1 − k), 1/(2λ)), the margin is α(1 − k), and the penalty is λα²(1 − k).
    for lambda in [1e-40, 1e-12, 0.01, 3.0] {
        let Fit { model, stop } =
            Case::new(vec![1e9, 0.0, 0.0, 1e9 + 1.0, 0.0, 0.0], vec![0, 1], GAUSSIAN, lambda).fit();
        let apart = 1.0 - (-0.5_f64).exp();
        let alpha = (1.0 / apart).min(0.5 / lambda);
        let least = (1.0 - alpha * apart).max(0.0) + lambda * alpha * alpha * apart;
        assert!((model.coefficients[1] - alpha).abs() < 1e-6 && model.intercepts[0].abs() < 1e-6, "{model:?}");
        assert!((stop.objective.unwrap() - least).abs() <= stop.gap.unwrap(), "{stop:?} for {least}");
        assert_eq!(stop.status, Status::Converged, "{stop:?}");
    }
}

#[test]
fn gap_bounds_the_excess_with_and_without_weights_and_intercept() {
    for (rows, outputs, kernel, lambda) in [(700, 1, GAUSSIAN, 1e-3), (150, 3, CUBIC, 1e-2), (90, 1, GAUSSIAN, 1e-7)] {
        let mut case = Case::noisy(rows, outputs, kernel, lambda);
        for (intercept, is_weighted) in [(true, false), (true, true), (false, true)] {
            case.settings.intercept = intercept;
            case.weights = is_weighted.then(|| (0..rows).map(|row| [0.0, 0.3, 1.0, 7.0][row % 4]).collect());
            case.assert_certified(1e-7);
        }
    }
}

#[test]
fn unscaled_columns_converge_or_say_that_they_did_not() {
    let stretched = |kernel, rows, stretch: f64| {
        let mut case = Case::noisy(rows, 1, kernel, 1e-3);
        case.x.chunks_mut(COLUMNS).for_each(|row| row[1] = stretch * (row[1] + 2.0));
        case
    };
    stretched(StandardKernel::Linear, 700, 100.0).assert_certified(1e-5);
    stretched(CUBIC, 200, 3.0).assert_certified(1e-5);

    // Rounding in the scores exceeds the margin. A model without the wide column shows how low the optimum lies.
    let hopeless = stretched(StandardKernel::Linear, 100, 1e9).fit().stop;
    let reachable = stretched(StandardKernel::Linear, 100, 0.0).fit().stop.objective.unwrap();
    assert_eq!(hopeless.status, Status::Budget);
    assert!(hopeless.gap.unwrap() >= hopeless.objective.unwrap() - reachable, "{hopeless:?}");
}

#[test]
fn repeated_rows_with_both_labels_cost_twice_the_minority() {
    for kernel in [GAUSSIAN, CUBIC, StandardKernel::Linear] {
        for value in [0.0, 2.0] {
            let labels = (0..900).map(|row| u32::from(row % 3 == 0)).collect();
            let Fit { model, stop } = Case::new(vec![value; 900 * COLUMNS], labels, kernel, 1e-4).fit();
            assert_eq!(stop.status, Status::Converged, "{kernel:?} at {value}");
            assert!((stop.objective.unwrap() - 2.0 / 3.0).abs() <= stop.gap.unwrap());
            assert!((model.intercepts[0] + 1.0).abs() < 1e-6);
        }
    }
}

#[test]
fn a_class_without_rows_costs_nothing_and_never_wins() {
    let three = Case::noisy(120, 3, GAUSSIAN, 1e-2);
    let (Fit { model, stop }, without) = (Case { count: 4, ..three.clone() }.fit(), three.fit());
    assert_eq!((stop.status, stop.objective, model.intercepts[3]), (Status::Converged, without.stop.objective, -1.0));
    let alone = Case::new(vec![1.0; 2 * COLUMNS], vec![1, 1], GAUSSIAN, 1.0).fit();
    assert_eq!((alone.stop.status, alone.model.rows.len(), alone.model.intercepts[0]), (Status::Converged, 0, 1.0));
}

#[test]
fn a_matrix_of_320_gigabytes_is_never_formed() {
    let mut case = Case::noisy(200_000, 1, GAUSSIAN, 1e-4);
    case.x.chunks_mut(COLUMNS).zip(&case.labels).for_each(|(row, &label)| row[0] += 20.0 * f64::from(label));
    let stop = case.fit_for(2).stop;
    assert!(stop.iterations == 2 && stop.objective.unwrap() < 0.5, "{stop:?}");
}

#[test]
fn a_full_cache_gives_the_products_that_none_does() {
    let (rows, mut rng) = (200, Seed::default().rng());
    let x = Features::dense((0..rows * 40).map(|_| rng.normal()).collect::<Vec<_>>(), rows, 40).unwrap();
    let points = Points::new(&x, None, Arc::new(StandardKernel::Gaussian { gamma: 0.01 })).unwrap();
    let (mut small, mut none) = (Cache::holding(&points, 25 * rows), Cache::holding(&points, 0));
    let wanted: Vec<u32> = (30..rows as u32).rev().collect();
    for first in [0, 10, 5, 20] {
        let (columns, alpha): (Vec<u32>, Vec<f64>) = (first..first + 20).map(|row| (row, rng.normal())).unzip();
        let found = small.product(&wanted, &columns, &alpha, Precision::Single);
        let exact = none.product(&wanted, &columns, &alpha, Precision::Double);
        assert!(found.iter().zip(exact).all(|(found, exact)| (found - exact).abs() < 1e-5));
    }
    assert_eq!(small.n_values(), 25 * rows);
}

#[test]
fn many_classes_on_kept_or_cheap_values_reach_the_objective_of_their_own_machines() {
    let (rows, classes, mut rng) = (260, 13, Seed::from(5).rng());
    for columns in [3, 130] {
        let labels = Vec::from_iter((0..rows as u32).map(|row| row % classes));
        let cell = |at: usize| rng.normal() + f64::from(labels[at / columns]) * f64::from(at.is_multiple_of(columns));
        let x = Features::dense(Vec::from_iter((0..rows * columns).map(cell)), rows, columns).unwrap();
        let kernel = StandardKernel::Gaussian { gamma: 0.3 / columns as f64 };
        let points = Points::new(&x, None, Arc::new(kernel)).unwrap();
        let (targets, lambda) = (Targets::Classes { labels: &labels, count: classes as usize }, 1e-3);
        let (problem, settings) = (
            Problem { points: &points, targets, weights: None },
            Settings { lambda, intercept: true, tolerance: None },
        );
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| svm(&problem, &settings, &Context::default()).unwrap())
        };
        let Fit { model, stop } = on(1);
        assert!(stop.status == Status::Converged && model == on(3).model, "{stop:?}");

        // The objective, from the kernel's own formula.
        let written = |row: usize| {
            let mut cells = vec![0.0; columns];
            x.row(row).write(&mut cells);
            cells
        };
        let support = Vec::from_iter(model.rows.iter().map(|&row| written(row as usize)));
        let values =
            Vec::from_iter((0..rows).map(written).map(|a| Vec::from_iter(support.iter().map(|b| kernel.value(&a, b)))));
        let mut objective = 0.0;
        for ((class, alphas), b) in (0..).zip(model.coefficients.chunks(support.len())).zip(&model.intercepts) {
            let f = |row: usize| mlt_core::simd::dot(&values[row], alphas);
            let hinge = |row: usize| (1.0 - if labels[row] == class { 1.0 } else { -1.0 } * (f(row) + b)).max(0.0);
            objective += (0..rows).map(hinge).sum::<f64>() / rows as f64;
            objective += lambda / 2.0 * model.rows.iter().zip(alphas).map(|(&row, a)| a * f(row as usize)).sum::<f64>();
        }
        assert!((objective / stop.objective.unwrap() - 1.0).abs() < 1e-9, "{objective} against {stop:?}");
    }
}

#[test]
fn threads_do_not_change_a_bit() {
    let case = Case::noisy(2500, 1, GAUSSIAN, 1e-3);
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| case.fit());
    assert_eq!(on(1), on(3));
}

#[test]
fn a_path_stays_near_each_optimum_until_it_is_ended() {
    let (mut case, mut visited) = (Case::noisy(600, 1, GAUSSIAN, 1.0), Vec::new());
    let mut visit = |lambda, model: &Expansion| {
        visited.push((lambda, model.clone()));
        if visited.len() < 11 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    svm_path(&case.problem(&case.points()), &case.settings, &Context::default(), &mut visit).unwrap();
    assert_eq!(visited.len(), 11);
    for (lambda, model) in visited {
        case.settings.lambda = lambda;
        let (primal, dual) = case.objectives(&model);
        assert!(primal - dual <= 1.1 * PATH_TOLERANCE * primal, "{primal} over {dual} at {lambda}");
    }
}

#[test]
fn numbers_and_a_missing_penalty_are_refused() {
    let case = Case::noisy(4, 1, GAUSSIAN, 1.0);
    let (points, cx) = (case.points(), Context::default());
    let numbers = Problem { targets: Targets::Numbers(&[0.0; 4]), ..case.problem(&points) };
    assert!(matches!(svm(&numbers, &case.settings, &cx), Err(Error::Unsupported { .. })));
    for lambda in [0.0, 1e-300, -1.0, f64::NAN] {
        let refusal = svm(&case.problem(&points), &Settings { lambda, ..case.settings }, &cx);
        assert!(matches!(refusal, Err(Error::Parameter { name: "lambda", .. })), "{refusal:?}");
    }
}
