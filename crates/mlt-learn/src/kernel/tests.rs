use mlt_core::{Error, Features, Predictor, Seed, Status, Targets, class_of};

use super::*;
use crate::conformance::Suite;

/// Points in a square, in units a million times apart and far from 0, with a wave over them.
fn waves(rows: usize, seed: u64) -> (Features<'static>, Vec<f64>) {
    let mut rng = Seed::from(seed).rng();
    let points: Vec<[f64; 2]> = (0..rows).map(|_| [rng.uniform(), rng.uniform()]).collect();
    let x: Vec<f64> = points.iter().flat_map(|[a, b]| [1e9 + 1e3 * a, 1e-3 * b]).collect();
    (Features::dense(x, rows, 2).unwrap(), points.iter().map(|[a, b]| (9.0 * a).sin() * (7.0 * b).cos()).collect())
}

pub(crate) const BARS: Shape = Shape::grey(9, 11);

/// Noisy images of a bar, whose class says whether it lies, stands or leans.
pub(crate) fn bars(rows: usize) -> (Features<'static>, Vec<u32>) {
    let (mut rng, mut x) = (Seed::from(8).rng(), Vec::new());
    for row in 0..rows {
        let place = 2 + row / 3 % 5;
        let is_on = |y: usize, x: usize| [y == place, x == place, x + y == place + 5][row % 3];
        x.extend((0..BARS.size()).map(|at| f64::from(is_on(at / BARS.width, at % BARS.width)) + 0.3 * rng.uniform()));
    }
    (Features::dense(x, rows, BARS.size()).unwrap(), (0..rows as u32).map(|row| row % 3).collect())
}

pub(crate) fn scores(model: &KernelModel, x: &Features<'_>) -> Vec<f64> {
    let mut scores = vec![0.0; x.n_rows() * model.n_outputs()];
    model.scores(x, &mut scores).unwrap();
    scores
}

fn fit(learner: &KernelMachine, data: &Dataset<'_>) -> KernelModel {
    let Fit { model, stop } = learner.fit(data, &Context::default()).unwrap();
    assert_eq!(stop.status, Status::Converged, "{stop:?}");
    model
}

/// Refuses the targets that are not of one kind, as the suite expects of a learner.
struct Narrowed {
    machine: KernelMachine,
    refuses: fn(Targets<'_>) -> bool,
}

impl Learner for Narrowed {
    type Model = KernelModel;

    fn fit(&self, data: &Dataset<'_>, cx: &Context<'_>) -> Result<Fit<KernelModel>> {
        if (self.refuses)(data.targets()) {
            return Err(Error::Unsupported { by: "a narrowed learner", what: "this kind of target" });
        }
        self.machine.fit(data, cx)
    }
}

#[test]
fn both_machines_conform() {
    // These rows are enough for several tiles and blocks, and for the iterative solver.
    let suite = Suite { many_rows: 2_200 };
    for kind in [KernelKind::Gaussian, KernelKind::Polynomial, KernelKind::Linear] {
        let set = |machine: KernelMachine| machine.kernel(kind).gamma(0.1).lambda(1e-2).tolerance(1e-6);
        let ridge = |refuses| Narrowed { machine: set(KernelMachine::ridge()), refuses };
        suite.regressor(&ridge(|y| matches!(y, Targets::Classes { .. })));
        suite.classifier(&ridge(|y| matches!(y, Targets::Numbers(_))));
        suite.classifier(&set(KernelMachine::svm()));
    }
}

#[test]
fn defaults_learn_a_wave_in_unscaled_columns() {
    let ((x, y), (fresh, truth)) = (waves(500, 1), waves(500, 2));
    let model = fit(&KernelMachine::ridge(), &Dataset::numbers(x.view(), &y).unwrap());
    let error: f64 = scores(&model, &fresh).iter().zip(&truth).map(|(score, y)| (score - y).powi(2) / 500.0).sum();
    assert!(error < 1e-3, "the mean squared error is {error}, of a variance of 0.25");

    let class = |y: &f64| u32::from(*y > -0.2) + u32::from(*y > 0.2);
    let data = Dataset::classes(x, y.iter().map(class).collect::<Vec<_>>()).unwrap();
    for learner in [KernelMachine::ridge(), KernelMachine::svm()] {
        let scores = scores(&fit(&learner, &data), &fresh);
        let wrong = scores.chunks(3).zip(&truth).filter(|(scores, y)| class_of(scores) != class(y)).count();
        assert!(wrong < 100, "{learner:?} has {wrong} of 500 wrong, where a guess has 300");
    }
}

#[test]
fn a_setting_that_is_given_is_kept() {
    let (x, y) = waves(100, 3);
    let data = Dataset::numbers(x, y).unwrap();
    assert_eq!(fit(&KernelMachine::ridge().gamma(0.7), &data).gamma(), Some(0.7));
    assert_eq!(fit(&KernelMachine::ridge().lambda(0.02), &data).lambda(), 0.02);
    for wrong in [KernelMachine::ridge().gamma(0.0), KernelMachine::ridge().kernel(KernelKind::Polynomial).degree(0)] {
        assert!(matches!(wrong.fit(&data, &Context::default()), Err(Error::Parameter { .. })));
    }
}

#[test]
fn the_linear_kernel_gives_linear_ridge() {
    let (x, y) = waves(80, 4);
    let data = Dataset::numbers(x.view(), y).unwrap().weighted((0..80).map(|i| f64::from(i % 3)).collect::<Vec<_>>());
    let (data, mut expected) = (data.unwrap(), vec![0.0; 80]);
    crate::Linear::ridge()
        .lambda(0.3)
        .fit(&data, &Context::default())
        .unwrap()
        .model
        .scores(&x, &mut expected)
        .unwrap();
    let found = scores(&fit(&KernelMachine::ridge().kernel(KernelKind::Linear).lambda(0.3), &data), &x);
    // The linear model cancels terms near 1e5.
    assert!(found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-8));
}

#[test]
fn a_custom_kernel_fits_as_the_standard_one_does() {
    #[derive(Debug)]
    struct Bell;
    impl Kernel for Bell {
        fn value(&self, a: &[f64], b: &[f64]) -> f64 {
            a.iter().zip(b).map(|(a, b)| (-(a - b).powi(2)).exp()).product()
        }
    }
    let (x, y) = waves(90, 5);
    let (data, ridge) = (Dataset::numbers(x.view(), y).unwrap(), KernelMachine::ridge().lambda(1e-3));
    let (custom, standard) = (fit(&ridge.clone().custom(Arc::new(Bell)), &data), fit(&ridge.gamma(1.0), &data));
    assert!(scores(&custom, &x).iter().zip(scores(&standard, &x)).all(|(a, b)| (a - b).abs() < 1e-9));
    assert!(custom.parts().is_none());
}

#[test]
fn parts_give_the_model_back_and_damaged_ones_are_refused() {
    let (x, y) = waves(40, 6);
    let data = Dataset::numbers(x.view(), y).unwrap();
    let learner = KernelMachine::ridge().kernel(KernelKind::Polynomial).gamma(0.5).lambda(0.01);
    let model = fit(&learner, &data.select(&[3, 9, 20, 31]));
    assert_eq!(model.support_rows(), [3, 9, 20, 31]);
    let (header, tensors) = model.parts().unwrap();
    let load = |header, damaged: &str, damage: fn(&mut Vec<f64>)| {
        let tensor = |name: &str| {
            let mut values = tensors.iter().find(|tensor| tensor.0 == name).unwrap().1.clone();
            if name == damaged {
                damage(&mut values);
            }
            Ok(values)
        };
        KernelModel::from_parts(header, &tensor, 2)
    };
    let loaded = load(header, "", |_| ()).unwrap();
    assert!(loaded == model && scores(&loaded, &x) == scores(&model, &x));
    for (name, _) in &tensors {
        assert!(load(header, name, |values| values[0] = f64::NAN).is_err(), "{name}");
        assert!(load(header, name, |values| values.push(1.0)).is_err(), "{name}");
    }
    assert!(load(KernelHeader { degree: None, ..header }, "", |_| ()).is_err());
}

#[test]
fn machines_on_images_generalise_and_score_alike_by_row_and_from_their_parts() {
    let ((x, labels), training) = (bars(2100), Vec::from_iter(0..60));
    let data = Dataset::classes(x.view(), &labels).unwrap();
    for machine in [KernelMachine::ridge().gamma(2.0), KernelMachine::svm().lambda(1e-3)] {
        let model = machine.image(BARS).fit(&data.select(&training), &Context::default()).unwrap().model;
        assert!(model.n_features() == BARS.size() && model.image() == Some(BARS) && model.scales().is_empty());
        let all = scores(&model, &x);
        assert!(all.chunks(3).map(class_of).eq(labels.iter().copied()));
        for row in [0, 77, 2099] {
            let (mut alone, mut huge) = ([0.0; 3], [0.0; BARS.size()]);
            x.row(row).axpy(2.0_f64.powi(500), &mut huge);
            for pixels in [x.row(row), mlt_core::Row::Dense(&huge)] {
                model.score_row(pixels, &mut alone);
                assert_eq!(alone, all[3 * row..][..3]);
            }
            huge[5] = f64::NAN;
            model.score_row(mlt_core::Row::Dense(&huge), &mut alone);
            assert!(alone[0].is_nan());
        }
        let (header, tensors) = model.parts().unwrap();
        let header: KernelHeader = serde_json::from_str(&serde_json::to_string(&header).unwrap()).unwrap();
        let tensor = |name: &str| Ok(tensors.iter().find(|tensor| tensor.0 == name).unwrap().1.clone());
        let loaded = KernelModel::from_parts(header, &tensor, BARS.size()).unwrap();
        assert!(loaded == model && scores(&loaded, &x.slice(0..50)) == all[..150]);
        assert!(KernelModel::from_parts(header, &tensor, BARS.size() + 1).is_err());
    }
}
