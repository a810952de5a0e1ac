use mlt_core::project::norm;
use mlt_core::simd::dot;
use mlt_core::{Delta, Seed};

use super::*;

fn domains() -> [Domain; 4] {
    [
        Domain::Ball { dimension: 3, radius: 2.0 },
        Domain::L1Ball { dimension: 3, radius: 0.5 },
        Domain::Simplex { dimension: 3 },
        Domain::Box { lower: vec![1.0, -2.0, 0.0], upper: vec![2.0, 1.0, 0.0] },
    ]
}

fn line(steps: Steps) -> Descent {
    Descent::new(Domain::Ball { dimension: 1, radius: 1.0 }, 1.0, steps).unwrap()
}

#[test]
fn regret_against_any_point_is_within_the_reported_regret_and_the_textbook_bound() {
    let rounds = 400;
    for (seed, domain) in (0..40).zip(domains().into_iter().cycle()) {
        // The loss is ‖x − y‖²/2 with ‖y‖ ≤ 3, so the best point is the projection of the mean y.
        let (mut rng, longest) = (Seed::from(seed).rng(), domain.reach() + 3.0);
        let (scale, t) = (longest * domain.diameter(), rounds as f64);
        for (steps, textbook) in [
            (Steps::Horizon(rounds), scale * t.sqrt()),
            (Steps::Anytime, 1.5 * scale * t.sqrt()),
            (Steps::StronglyConvex(1.0), longest * longest * (1.0 + t.ln()) / 2.0),
        ] {
            let mut descent = Descent::new(domain.clone(), longest, steps).unwrap();
            let targets: Vec<[f64; 3]> =
                (0..rounds).map(|t| [0; 3].map(|_| rng.uniform() * if t / 50 % 3 == 0 { -1.7 } else { 1.7 })).collect();
            let from = |x: &[f64], y: &[f64; 3]| [0, 1, 2].map(|k| x[k] - y[k]);
            for target in &targets {
                let step = descent.predict();
                let gradient = from(step.point(), target);
                step.update(0.5 * dot(&gradient, &gradient), &gradient).unwrap();
                assert!(descent.regret().value() <= descent.regret().bound);
            }
            let mut best = [0, 1, 2].map(|k| targets.iter().map(|y| y[k]).sum::<f64>() / t);
            domain.project(&mut best);
            let best_loss: f64 = targets.iter().map(|y| 0.5 * norm(&from(&best, y)).powi(2)).sum();
            let regret = descent.regret();
            assert!(regret.best_loss <= best_loss + 1e-9 && regret.bound <= textbook, "{regret:?}");
            // These losses equal their quadratic minorants.
            assert!(steps != Steps::StronglyConvex(1.0) || (regret.best_loss - best_loss).abs() < 1e-9);
        }
    }
}

#[test]
fn an_adversary_that_swings_and_then_pushes_nearly_attains_the_bound() {
    // Swinging at the wall costs η/2 a round, and crossing to the other wall Ω²/(2η).
    let mut descent = line(Steps::Horizon(40_000));
    for t in 0..40_000 {
        let slope = if t < 100 || (t < 39_600 && t % 2 == 1) { -1.0 } else { 1.0 };
        let step = descent.predict();
        let loss = slope * step.point()[0];
        step.update(loss, &[slope]).unwrap();
    }
    let regret = descent.regret();
    assert!((regret.bound - 400.0).abs() < 1e-3 && regret.best_loss.round() == -300.0, "{regret:?}");
    // Starting in the middle, the learner can be made to lose only a quarter of the crossing's term.
    assert!((0.6 * regret.bound..=regret.bound).contains(&regret.value()), "{regret:?}");
}

#[test]
fn the_certificate_covers_the_risk_of_the_average() {
    // For y = ±1 with mean 0.2, the loss (1 − xy)/2 has the risk (1 − 0.2x)/2.
    let (delta, trials) = (Delta::new(0.2).unwrap(), 1000);
    let margins = (0..trials).map(|trial| {
        let (mut descent, mut rng) = (line(Steps::Anytime), Seed::from(trial).rng());
        for _ in 0..200 {
            let (step, y) = (descent.predict(), if rng.uniform() < 0.6 { 1.0 } else { -1.0 });
            let loss = (0.5 * (1.0 - step.point()[0] * y)).clamp(0.0, 1.0);
            step.update(loss, &[-0.5 * y]).unwrap();
        }
        let certificate = descent.certify(0.0..=1.0, delta).unwrap();
        assert!((certificate.risk_bound - certificate.mean_loss - (5_f64.ln() / 400.0).sqrt()).abs() < 1e-12);
        certificate.risk_bound - 0.5 * (1.0 - 0.2 * certificate.average[0])
    });
    assert!(margins.filter(|&margin| margin < 0.0).count() as f64 <= delta.get() * trials as f64);
}

#[test]
fn descent_resumes_exactly_and_never_allocates() {
    for domain in domains() {
        let play = |descent: &mut Descent, seed: u64| {
            let mut rng = Seed::from(seed).rng();
            (0..50)
                .for_each(|_| descent.predict().update(rng.uniform(), &[0; 3].map(|_| rng.uniform() - 0.5)).unwrap());
        };
        let mut descent = Descent::new(domain, 1.0, Steps::Anytime).unwrap();
        play(&mut descent, 1);
        let saved = serde_json::to_string(&descent).unwrap();
        let mut resumed: Descent = serde_json::from_str(&saved).unwrap();
        assert_eq!(allocation_counter::measure(|| play(&mut resumed, 2)).count_total, 0);
        play(&mut descent, 2);
        assert_eq!(format!("{descent:?}"), format!("{resumed:?}"));
        assert!(serde_json::from_str::<Descent>(&saved.replace("\"point\":[", "\"point\":[0.0,")).is_err());
    }
}

#[test]
fn bad_rounds_and_bad_ranges_are_refused() {
    let mut descent = line(Steps::Anytime);
    assert!(descent.certify(0.0..=1.0, Delta::default()).is_err());
    for (loss, gradient) in [(0.0, &[1.1][..]), (0.0, &[f64::NAN]), (f64::NAN, &[0.0]), (0.0, &[])] {
        assert!(descent.predict().update(loss, gradient).is_err());
    }
    descent.predict().update(2.0, &[1.0]).unwrap();
    assert!(descent.regret().rounds == 1 && descent.certify(0.0..=1.0, Delta::default()).is_err());
    assert!(Descent::new(Domain::Box { lower: vec![1.0], upper: vec![0.0] }, 1.0, Steps::Anytime).is_err());
    assert!(Descent::new(Domain::Simplex { dimension: 2 }, 1.0, Steps::Horizon(0)).is_err());
}
