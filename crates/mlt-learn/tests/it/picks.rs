//! Pick-to-Learn over learners that are refitted from scratch.

use std::ops::ControlFlow;

use mlt_core::synthetic::{GaussianClasses, NoisyThreshold};
use mlt_core::{Context, Dataset, Delta, Features, Fit, Learner, Predictor, Result, Seed, Status, Stop, class_of};
use mlt_learn::compression::{Picked, Refit, Refitted, Refitting, pick_to_learn};
use mlt_learn::{Linear, LinearModel};
use mlt_theory::sample::{Picks, pick_to_learn_bound};

type Found = Picked<Refitted<LinearModel>>;

fn table<'a>(x: &'a [f64], y: &'a [u32]) -> Result<Dataset<'a>> {
    Dataset::classes(Features::dense(x, y.len(), x.len() / y.len())?, y)
}

fn pick(data: &Dataset<'_>, most_picks: usize, cx: &Context<'_>) -> Result<Found> {
    pick_to_learn(Refitting::of(&Linear::logistic().lambda(1e-3), data, cx)?, data, most_picks, cx)
}

/// Returns the rows that were not picked and are wrong.
fn still_wrong(found: &Found, x: &Features<'_>, y: &[u32]) -> Result<Vec<u32>> {
    let outputs = found.fit.model.n_outputs();
    let mut scores = vec![0.0; y.len() * outputs];
    found.fit.model.scores(x, &mut scores)?;
    let wrong = scores.chunks(outputs).zip(y).zip(0..).filter(|&((scores, &label), _)| class_of(scores) != label);
    Ok(wrong.map(|(_, row)| row).filter(|row| !found.picks.contains(row)).collect())
}

/// Three noisy classes on a coarse grid, so that rows repeat, contradict each other and tie.
fn tied_rows(n: usize) -> (Vec<f64>, Vec<u32>) {
    let mut rng = Seed::from(1).rng();
    let x: Vec<f64> = (0..2 * n).map(|_| rng.below(9) as f64).collect();
    let y = x.chunks(2).map(|row| ((row[0] + row[1] + 1.5 * rng.uniform()) / 6.0) as u32).collect();
    (x, y)
}

#[test]
fn the_bound_covers_the_true_risk_and_the_picks_alone_do_not() -> Result<()> {
    let (delta, n, trials) = (Delta::new(0.1)?, 200, 60);
    for (noise, most_picks) in [(0.0, 30), (0.03, 6)] {
        let (problem, mut misses, mut least) = (NoisyThreshold::new(0.4, noise)?, [0, 0], 1.0_f64);
        for trial in 0..trials {
            let (x, y) = problem.sample(n, trial.into());
            let data = table(&x, &y)?;
            let found = pick(&data, most_picks, &Context::default())?;
            let model = found.fit.model.model.as_ref().unwrap();
            let risk = problem.error(model.coefficients()[0], model.intercepts()[0]);
            let bound = found.bound(n as u64, still_wrong(&found, data.features(), &y)?.len() as u64, delta)?;
            misses[0] += u64::from(bound < risk);
            misses[1] += u64::from(found.bound(n as u64, 0, delta)? < risk);
            least = least.min(bound);
        }
        assert!(misses[0] <= trials / 10, "{misses:?} at noise {noise}");
        assert!(if noise > 0.0 { misses[1] > trials / 3 } else { least < 0.1 }, "{misses:?}, at best {least}");
    }
    Ok(())
}

#[test]
fn random_labels_earn_no_bound_below_chance() -> Result<()> {
    let (x, y) = GaussianClasses::new(20, 0.0, 0.5)?.sample(300, Seed::from(2));
    let data = table(&x, &y)?;
    for most_picks in [1, 20, 300] {
        let found = pick(&data, most_picks, &Context::default())?;
        let wrong = still_wrong(&found, data.features(), &y)?.len() as u64;
        assert!(found.bound(300, wrong, Delta::new(0.05)?)? >= 0.5, "{most_picks} picks");
    }
    Ok(())
}

#[test]
fn any_rows_that_include_the_picks_in_any_order_give_the_same_model() -> Result<()> {
    let ((x, y), cx) = (tied_rows(400), Context::default().seeded(3));
    let data = table(&x, &y)?;
    for (most_picks, status) in [(19, Status::Budget), (400, Status::Converged)] {
        let found = pick(&data, most_picks, &cx)?;
        assert_eq!(found.fit.stop.status, status);
        for others in [0, 50, 400] {
            let mut rows: Vec<u32> = (0..others).chain(found.picks.iter().copied()).collect();
            Seed::from(4).rng().shuffle(&mut rows);
            let again = pick(&data.select(&rows).without_later_classes(), most_picks, &cx)?;
            assert_eq!(again.fit.model.model, found.fit.model.model, "with {others} other rows");
            assert_eq!(again.picks.len(), found.picks.len());
        }
    }
    Ok(())
}

#[test]
fn the_numbers_of_the_classes_change_no_prediction() -> Result<()> {
    let ((x, y), cx) = (tied_rows(200), Context::default());
    let spread: Vec<u32> = y.iter().map(|label| 2 * label + 1).collect();
    let (data, gapped) = (table(&x, &y)?, table(&x, &spread)?);
    for most_picks in [1, 2, 3, 25] {
        let (found, again) = (pick(&data, most_picks, &cx)?, pick(&gapped, most_picks, &cx)?);
        assert_eq!((&found.picks, &found.fit.model.model), (&again.picks, &again.fit.model.model));
        assert_eq!(still_wrong(&found, data.features(), &y)?, still_wrong(&again, data.features(), &spread)?);
    }
    Ok(())
}

#[test]
fn the_learner_cannot_tell_how_dense_the_other_rows_are() -> Result<()> {
    let x = Features::sparse(vec![0, 1, 2, 6], vec![0, 1, 0, 1, 2, 3], vec![1.0; 6], 4)?;
    let (data, cx) = (Dataset::classes(x, &[0, 1, 2])?, Context::default());
    let fit = |picks: &Dataset<'_>, cx: &Context<'_>| {
        assert_eq!(picks.features().entries_per_row(), 1);
        Linear::logistic().lambda(0.1).fit(picks, cx)
    };
    let mut refit = Refitting::new(&data, fit, &cx)?;
    (0..2).try_for_each(|row| refit.learn(row))?;
    assert_eq!(refit.finish()?.model.model.map(|model| model.n_outputs()), Some(1));
    Ok(())
}

#[test]
fn a_learner_may_validate_on_the_picks() -> Result<()> {
    let ((x, y), cx) = (GaussianClasses::new(2, 8.0, 0.5)?.sample(300, Seed::from(5)), Context::default());
    let data = table(&x, &y)?;
    let found = pick_to_learn(Refitting::of(&Linear::logistic(), &data, &cx)?, &data, 40, &cx)?;
    assert!(found.fit.model.model.is_some() && still_wrong(&found, data.features(), &y)?.is_empty());
    Ok(())
}

#[test]
fn a_cancelled_run_is_a_shorter_run_that_pays_for_its_stop() -> Result<()> {
    let ((x, y), delta) = (tied_rows(400), Delta::new(0.05)?);
    let data = table(&x, &y)?;
    let watcher =
        |at: mlt_core::Progress| if at.done > 0.2 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let cancelled = pick(&data, 100, &Context::default().watched(&watcher))?;
    let shorter = pick(&data, cancelled.picks.len(), &Context::default())?;
    assert_eq!((cancelled.fit.stop.status, &cancelled.fit.model), (Status::Cancelled, &shorter.fit.model));
    let picks = Picks { n: 400, picked: shorter.picks.len() as u64, still_wrong: 7 };
    for (found, share) in [(shorter, 0.99), (cancelled, 0.01 / 100.0)] {
        let expected = pick_to_learn_bound(picks, Delta::new(0.05 * share)?)?;
        assert!((found.bound(400, 7, delta)? - expected).abs() < 1e-12);
    }
    Ok(())
}

/// Gives the same margins whatever it learns.
struct Stubborn(Vec<f64>, LinearModel);

impl Refit for Stubborn {
    type Model = LinearModel;

    fn learn(&mut self, _: usize) -> Result<()> {
        Ok(())
    }

    fn margins(&mut self, out: &mut [f64]) -> Result<()> {
        out.copy_from_slice(&self.0);
        Ok(())
    }

    fn finish(self) -> Result<Fit<LinearModel>> {
        Ok(Fit { model: self.1, stop: Stop::new(Status::Exact) })
    }
}

#[test]
fn wrong_rows_are_picked_once_from_the_worst_on() -> Result<()> {
    let (data, cx) = (table(&[0.0, 1.0, 2.0, 3.0, 4.0, 2.0], &[0, 1, 0, 1, 0, 0])?, Context::default());
    let model = Linear::logistic().lambda(1.0).fit(&data, &cx)?.model;
    let refit = || Stubborn(vec![0.0, 1.0, -2.0, f64::NAN, -1.0, -2.0], model.clone());
    assert_eq!(pick_to_learn(refit(), &data, 9, &cx)?.picks, [3, 2, 4, 0]);
    assert!(pick_to_learn(refit(), &data, 0, &cx).is_err());
    assert!(pick_to_learn(refit(), &data.view().weighted(&[1.0; 6])?, 9, &cx).is_err());
    assert!(pick_to_learn(refit(), &Dataset::numbers(data.features().view(), &[1.0; 6])?, 9, &cx).is_err());
    Ok(())
}
