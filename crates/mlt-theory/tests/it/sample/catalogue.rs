use mlt_theory::catalogue;

#[test]
fn each_entry_passes_its_arguments_to_the_right_place() {
    let (lambda, budget) = (20_f64.ln(), (3.0 + 4000_f64.ln()) / 1e4);
    let (deviation, kl) = ((lambda / 2e4).sqrt(), -(-budget).exp_m1());
    let sampled = mlt_core::kl::upper_inverse(1.0 - 0.01_f64.powf(0.01), (3.0 + 5000_f64.ln()) / 1e4).unwrap();
    let cases = [
        ("pac-bayes-mcallester risk=0.1 kl=3", 0.1 + (budget / 2.0).sqrt()),
        ("pac-bayes-quadratic risk=0 kl=3", 2.0 * budget),
        ("pac-bayes-catoni risk=0.1 kl=3 c=2", (-0.2 - (3.0 + lambda) / 1e4).exp_m1() / (-2_f64).exp_m1()),
        ("pac-bayes-monte-carlo risk=0 kl=3 draws=100", sampled),
        // The surcharge is 4 nats.
        ("pac-bayes-one-draw errors=0 divergence=1.2274112777602189", -(-(4.0 + lambda) / 1e4).exp_m1()),
        ("majority-vote risk=0 kl=3", 2.0 * kl),
        ("majority-vote-tandem tandem-risk=0 kl=1.5", 4.0 * kl),
        ("rademacher risk=0.1 complexity=0.02", 0.14 + 3.0 * deviation),
        ("massart hypotheses=20 size=3", 6.0 * deviation),
        ("rademacher-l2-ball radius=2 row-norm=3", 0.06),
        ("rademacher-l1-ball radius=2 features=10 size=3", 12.0 * deviation),
        ("contraction complexity=0.1 lipschitz=3", 0.3),
        ("vector-contraction complexity=0.1 lipschitz=3", 0.18_f64.sqrt()),
        ("margin risk=0.1 ratio=2 row-norm=3", 0.22 + 3.0 * deviation),
        ("log-covering-ball radius=2 dimension=3 scale=0.5", 729_f64.ln()),
        ("log-covering-vc d=3 scale=0.5", 4.0 + 256_f64.ln()),
        ("compression kept=1 bits=2", 1.0 - (0.05 / 4e4 / 10_001_f64).powf(1.0 / 9999.0)),
        ("stability risk=0.1 lipschitz=2 lambda=4 largest-loss=3", 0.1002 + 7.0 * deviation),
        ("stability-expected lipschitz=2 lambda=4 gap=0.02", 0.4002),
        ("sgd-stability lipschitz=3 smoothness=1 step=0.5 steps=10", 0.009),
        ("sgd-stability-strongly-convex lipschitz=3 smoothness=1 step=0.1 convexity=0.5", 0.0036),
        ("shift-total-variation source-risk=0.1 distance=0.2", 0.3),
        ("shift-chi-squared source-risk=0.1 chi-squared=4", 0.7),
        ("domain-adaptation source-risk=0.1 divergence=0.4 joint-error=0.05", 0.35),
    ];
    for (line, expected) in cases {
        let (name, rest) = line.split_once(' ').unwrap();
        let theorem = catalogue::find(name).unwrap();
        let mut arguments: Vec<_> = rest.split(' ').map(|pair| pair.split_once('=').unwrap()).collect();
        arguments.extend(theorem.takes("n").then_some(("n", "1e4")));
        let found = theorem.evaluate(&arguments).unwrap().get();
        assert!((found / expected - 1.0).abs() < 1e-9, "{line} gives {found}, not {expected}");
    }
}

#[test]
fn entries_without_a_closed_form_invert_to_the_least_n() {
    let cases: [(&str, &[(&str, &str)]); 3] = [
        ("pick-to-learn", &[("kept", "200")]),
        ("dudley-ball", &[("radius", "2"), ("dimension", "5")]),
        ("dudley-vc", &[("d", "5")]),
    ];
    for (name, arguments) in cases {
        let theorem = catalogue::find(name).unwrap();
        let (n, value) = theorem.least_n(arguments, 0.05).unwrap();
        let before = theorem.evaluate(&[arguments, &[("n", &(n - 1).to_string())]].concat()).unwrap();
        assert!(value.get() <= 0.05 && before.get() > 0.05, "{name} at {n}");
    }
}
