//! The checks that every learner passes, ours and yours. Call one from a test.
//!
//! - It beats the trivial baseline on an easy problem, and its model has the shape that [`Predictor`] describes.
//! - Dense, sparse, strided, column-major, `f32` and selected rows give the same fit.
//! - One thread and four give the same bits, and so do one row and a batch.
//! - A weight of 2 is a doubled row and 0 a deleted one, or else weights are refused.
//! - NaN (unless it takes gaps), infinity, no rows, the other kind of target and a row of another width are errors.
//! - Cancelling returns a usable model.
//!
//! The learner's settings must be fixed, since tuning splits doubled rows and weighted ones differently.

use std::ops::ControlFlow;

use mlt_core::loss::{Loss, Square, ZeroOne, empirical_risk, n_outputs};
use mlt_core::{Context, Dataset, Error, Features, Learner, Predictor, Seed, class_of};

const ROWS: usize = 300;
const COLUMNS: usize = 6;
/// How far scores may differ between equivalent inputs. A relative gap of 1e-6 allows about its square root.
const TOLERANCE: f64 = 1e-2;

/// The checks, at a size.
#[derive(Debug, Clone, Copy)]
pub struct Suite {
    /// The rows on which one thread is compared with four: enough for the learner's work to be cut into blocks. The
    /// default suits a learner whose time is linear in the rows.
    pub many_rows: usize,
}

impl Default for Suite {
    fn default() -> Self {
        Self { many_rows: 60_000 }
    }
}

impl Suite {
    /// Checks a learner of numbers.
    ///
    /// # Panics
    /// With the check that failed.
    pub fn regressor(self, learner: &impl Learner) {
        Problem { classes: None, many_rows: self.many_rows, takes_both: false }.check(learner);
    }

    /// Checks a learner of classes, on two and on three.
    ///
    /// # Panics
    /// With the check that failed.
    pub fn classifier(self, learner: &impl Learner) {
        [2, 3].into_iter().for_each(|classes| {
            Problem { classes: Some(classes), many_rows: self.many_rows, takes_both: false }.check(learner)
        });
    }

    /// Checks a learner that takes numbers and classes alike.
    ///
    /// # Panics
    /// With the check that failed.
    pub fn both(self, learner: &impl Learner) {
        for classes in [None, Some(2), Some(3)] {
            Problem { classes, many_rows: self.many_rows, takes_both: true }.check(learner);
        }
    }
}

/// Is [`Suite::regressor`] at the default size.
pub fn regressor(learner: &impl Learner) {
    Suite::default().regressor(learner);
}

/// Is [`Suite::classifier`] at the default size.
pub fn classifier(learner: &impl Learner) {
    Suite::default().classifier(learner);
}

/// A linear signal with noise, on features of which half are 0 and all are exact in `f32`.
#[derive(Clone, Copy)]
struct Problem {
    classes: Option<usize>,
    many_rows: usize,
    takes_both: bool,
}

impl Problem {
    fn values(rows: usize) -> Vec<f64> {
        let mut rng = Seed::default().derive("conformance").rng();
        (0..rows * COLUMNS).map(|_| if rng.below(2) == 0 { 0.0 } else { f64::from(rng.normal() as f32) }).collect()
    }

    /// Attaches the targets of the first rows of [`values`](Self::values).
    fn data(self, x: Features<'_>) -> Dataset<'_> {
        let (values, mut rng) = (Self::values(x.n_rows()), Seed::default().derive("noise").rng());
        let signals = values.chunks(COLUMNS).map(|row| [0, 1, 2].map(|at| row[at] - row[at + 3] + 0.3 * rng.normal()));
        match self.classes {
            None => Dataset::numbers(x, signals.map(|signal| 1.0 + signal[0]).collect::<Vec<_>>()),
            Some(2) => Dataset::classes(x, signals.map(|signal| class_of(&signal[..1])).collect::<Vec<_>>()),
            Some(_) => Dataset::classes(x, signals.map(|signal| class_of(&signal)).collect::<Vec<_>>()),
        }
        .expect("there is a target for each row")
    }

    fn check(self, learner: &impl Learner) {
        let values = Self::values(ROWS);
        let data = self.data(dense(&values));
        let scores = |model: &dyn Predictor| {
            let mut scores = vec![0.0; ROWS * model.n_outputs()];
            model.scores(data.features(), &mut scores).expect("finite rows are scored");
            scores
        };
        let fit = |data: &Dataset<'_>| learner.fit(data, &Context::default()).map(|fit| fit.model);
        let model = fit(&data).expect("an easy problem is fitted");
        let reference = scores(&model);
        assert_eq!((model.n_features(), model.n_outputs()), (COLUMNS, n_outputs(data.targets())), "the model's shape");
        let loss: &dyn Loss = if self.classes.is_some() { &ZeroOne } else { &Square };
        let risk = |scores: &[f64]| empirical_risk(loss, data.targets(), scores, None).expect("scores are numbers");
        assert!(risk(&reference) < 0.6 * risk(&vec![0.0; reference.len()]), "the model is little better than none");

        let mut one = vec![0.0; model.n_outputs()];
        model.score_row(data.features().row(7), &mut one);
        assert_eq!(one, reference[7 * one.len()..][..one.len()], "one row is scored as in a batch");

        let agrees = |what: &str, ours: &[f64], theirs: &[f64]| {
            let worst = ours.iter().zip(theirs).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            assert!(worst <= TOLERANCE, "{what}: scores differ by {worst}");
        };
        for (layout, x) in layouts(&values) {
            agrees(layout, &scores(&fit(&self.data(x)).expect(layout)), &reference);
        }

        let weights: Vec<f64> = (0..ROWS).map(|row| [2.0, 0.0, 1.0, 1.0][row % 4]).collect();
        let repeated: Vec<u32> = (0..ROWS).flat_map(|row| vec![row as u32; weights[row] as usize]).collect();
        match fit(&data.view().weighted(weights).expect("the weights are valid")) {
            Err(Error::Unsupported { .. }) => {}
            weighted => {
                let repeated = fit(&data.select(&repeated)).expect("selected rows are fitted");
                agrees("weights", &scores(&weighted.expect("weights are used or refused")), &scores(&repeated));
            }
        }

        let many = Self::values(self.many_rows);
        let on_threads = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads start");
            pool.install(|| scores(&fit(&self.data(dense(&many))).expect("many rows are fitted")))
        };
        assert!(on_threads(1) == on_threads(4), "one thread and four give different bits");

        let cancelled = learner.fit(&data, &Context::default().watched(&|_| ControlFlow::Break(())));
        scores(&cancelled.expect("cancelling is not an error").model);
        self.check_refusals(learner, &model, &values);
    }

    fn check_refusals(self, learner: &impl Learner, model: &dyn Predictor, values: &[f64]) {
        let fit = |data: &Dataset<'_>| learner.fit(data, &Context::default()).map(drop);
        let mut out = vec![0.0; ROWS * model.n_outputs()];
        for bad in [f64::NAN, f64::INFINITY].into_iter().skip(learner.takes_gaps().into()) {
            let mut values = values.to_vec();
            values[41 * COLUMNS + 2] = bad;
            for refusal in [fit(&self.data(dense(&values))), model.scores(&dense(&values), &mut out)] {
                assert!(matches!(refusal, Err(Error::NotFinite { row: 42, column: 3, .. })), "{bad} gives {refusal:?}");
            }
        }
        assert!(fit(&self.data(dense(values)).select(&[])).is_err(), "no rows are fitted");
        let other = Self { classes: if self.classes.is_some() { None } else { Some(2) }, ..self };
        assert_eq!(
            fit(&other.data(dense(values))).is_ok(),
            self.takes_both,
            "whether the other kind of target is fitted"
        );
        let narrow = Features::strided(values, ROWS, COLUMNS - 1, COLUMNS).expect("the shape fits");
        assert!(model.scores(&narrow, &mut out).is_err(), "a row of another width is scored");
    }
}

fn dense(values: &[f64]) -> Features<'_> {
    Features::dense(values, values.len() / COLUMNS, COLUMNS).expect("the shape fits")
}

/// Returns the same matrix in every other layout.
fn layouts(values: &[f64]) -> Vec<(&'static str, Features<'static>)> {
    let single: Vec<f32> = values.iter().map(|&value| value as f32).collect();
    let padded: Vec<f64> = values.chunks(COLUMNS).flat_map(|row| [row, &[f64::NAN]].concat()).collect();
    let by_column: Vec<f64> =
        (0..COLUMNS).flat_map(|column| values[column..].iter().step_by(COLUMNS).copied()).collect();
    let stored: Vec<usize> = (0..values.len()).filter(|&at| values[at] != 0.0).collect();
    let starts: Vec<usize> = (0..=ROWS).map(|row| stored.partition_point(|&at| at < row * COLUMNS)).collect();
    let (indices, entries): (Vec<u32>, Vec<f64>) = stored.iter().map(|&at| ((at % COLUMNS) as u32, values[at])).unzip();
    let layouts = [
        ("f32", Features::dense(single, ROWS, COLUMNS)),
        ("strided", Features::strided(padded, ROWS, COLUMNS, COLUMNS + 1)),
        ("column-major", Features::column_major(&by_column, ROWS, COLUMNS)),
        ("sparse", Features::sparse(starts, indices, entries, COLUMNS)),
    ];
    layouts.into_iter().map(|(name, x)| (name, x.expect(name))).collect()
}
