//! The bounds whose complexity term is measured on the sample.

use mlt_core::check;

use super::{Argument, DELTA, Error, Given, N, RISK, Theorem, Value};
use crate::sample::{
    Compression, ConvexSgd, Draws, OneDraw, Picks, Posterior, Rademacher, RegularisedFit, Steps, Tandem,
    chi_squared_shift_bound, compression_bound, domain_adaptation_bound, first_order_vote_bound, ln_ball_covering,
    ln_vc_covering, pac_bayes_catoni, pac_bayes_kl, pac_bayes_mcallester, pac_bayes_monte_carlo, pac_bayes_one_draw,
    pac_bayes_quadratic, pick_to_learn_bound, rademacher_bound, second_order_vote_bound, stability_bound,
    total_variation_shift_bound,
};

const KL: Argument = Argument::new("kl", "The divergence of the posterior from the prior, in nats");
const COMPLEXITY: Argument = Argument::new("complexity", "A bound on the empirical Rademacher complexity");
const RADIUS: Argument = Argument::new("radius", "The largest norm in the class");
const ROW_NORM: Argument = Argument::new("row-norm", "The root mean square of the rows' Euclidean norms");
const LIPSCHITZ: Argument = Argument::new("lipschitz", "The Lipschitz constant of the loss");
const DIMENSION: Argument = Argument::new("dimension", "The dimension of the space");
const VC_DIMENSION: Argument = Argument::new("d", "The VC dimension");
const SCALE: Argument = Argument::new("scale", "The radius of the covering balls");
const KEPT: Argument = Argument::new("kept", "The number of rows that determine the classifier");
const OTHER_ERRORS: Argument = Argument::new("errors", "How many of the other rows it gets wrong").or("0");
const LAMBDA: Argument = Argument::new("lambda", "The strength of the penalty");
const GAP: Argument = Argument::new("gap", "A bound on the objective's excess over its minimum").or("0");
const SMOOTHNESS: Argument = Argument::new("smoothness", "The Lipschitz constant of the gradient");
const STEP: Argument = Argument::new("step", "The step size");
const SOURCE_RISK: Argument = Argument::new("source-risk", "A bound on the true risk before the shift");

pub(super) const THEOREMS: &[Theorem] = &[
    Theorem {
        name: "pac-bayes-kl",
        summary: "The PAC-Bayes bound to certify with",
        statement: "Fix a prior, then draw n i.i.d. rows. With probability at least 1 − δ, for every posterior the \
                    risk of a model drawn from it is at most max {p : kl(risk‖p) ≤ B}, with B = (kl + ln(2√n/δ))/n.",
        source: "Langford and Seeger, 2001; Maurer, 2004",
        arguments: &[RISK, N, DELTA, KL],
        compute: |a| Ok(Value::risk(pac_bayes_kl(posterior(a)?, a.delta()?)?)),
    },
    Theorem {
        name: "pac-bayes-mcallester",
        summary: "The square-root relaxation of the PAC-Bayes bound",
        statement: "Fix a prior, then draw n i.i.d. rows. With probability at least 1 − δ, for every posterior the \
                    risk of a model drawn from it is at most risk + √(B/2), with B = (kl + ln(2√n/δ))/n.",
        source: "McAllester, 1999",
        arguments: &[RISK, N, DELTA, KL],
        compute: |a| Ok(Value::risk(pac_bayes_mcallester(posterior(a)?, a.delta()?)?)),
    },
    Theorem {
        name: "pac-bayes-quadratic",
        summary: "A relaxation of the PAC-Bayes bound for small risks",
        statement: "Fix a prior, then draw n i.i.d. rows. With probability at least 1 − δ, for every posterior the \
                    risk of a model drawn from it is at most (√(risk + B/2) + √(B/2))², with B = (kl + ln(2√n/δ))/n.",
        source: "Rivasplata, Tankasali and Szepesvári, 2019",
        arguments: &[RISK, N, DELTA, KL],
        compute: |a| Ok(Value::risk(pac_bayes_quadratic(posterior(a)?, a.delta()?)?)),
    },
    Theorem {
        name: "pac-bayes-catoni",
        summary: "The PAC-Bayes bound at a trade-off fixed in advance",
        statement: "Fix a prior and c, then draw n i.i.d. rows. With probability at least 1 − δ, for every posterior \
                    the risk of a model drawn from it is at most (1 − exp(−c·risk − (kl + ln(1/δ))/n))/(1 − exp(−c)).",
        source: "Catoni, 2007",
        arguments: &[RISK, N, DELTA, KL, Argument::new("c", "The trade-off, above 0")],
        compute: |a| Ok(Value::risk(pac_bayes_catoni(posterior(a)?, a.real("c")?, a.delta()?)?)),
    },
    Theorem {
        name: "pac-bayes-monte-carlo",
        summary: "The PAC-Bayes bound when the risk was estimated from drawn models",
        statement: "Let risk be the mean over fresh independent draws from the posterior, each scored on all n rows. \
                    The kl bound on the draws takes a share of δ, and pac-bayes-kl the rest. With probability at \
                    least 1 − δ, the result bounds the risk of a drawn model.",
        source: "Langford and Caruana, 2002",
        arguments: &[
            RISK,
            N,
            DELTA,
            KL,
            Argument::new("draws", "How many models were drawn"),
            Argument::new("draws-share", "The share of delta that the draws use").or("0.2"),
        ],
        compute: |a| {
            let draws = Draws::Shared(a.count("draws")?);
            Ok(Value::risk(pac_bayes_monte_carlo(posterior(a)?, draws, a.real("draws-share")?, a.delta()?)?))
        },
    },
    Theorem {
        name: "pac-bayes-one-draw",
        summary: "The error of one classifier, drawn once from a posterior and kept",
        statement: "Fix a prior, draw n i.i.d. rows, choose a posterior, and draw one classifier from it. With \
                    probability at least 1 − δ over rows and draw, its error is at most the clopper-pearson bound at \
                    δ·exp(−y), for the least y ≥ 0 with y − ln((y + 4)²/4) ≥ divergence.",
        source: "Blanchard and Fleuret, 2007",
        arguments: &[
            Argument::new("errors", "How many rows the drawn classifier gets wrong"),
            N,
            DELTA,
            Argument::new("divergence", "The log of the posterior's density over the prior's at the draw, in nats"),
        ],
        compute: |a| {
            let draw = OneDraw { errors: a.count("errors")?, n: a.n()?, divergence: a.real("divergence")? };
            Ok(Value::risk(pac_bayes_one_draw(draw, a.delta()?)?))
        },
    },
    Theorem {
        name: "majority-vote",
        summary: "The error of a vote, from the mean error of its voters",
        statement: "Fix voters and a prior over them, then draw n i.i.d. rows. With probability at least 1 − δ, every \
                    weighted majority vote has an error of at most twice the pac-bayes-kl bound.",
        source: "Langford and Shawe-Taylor, 2002",
        arguments: &[RISK, N, DELTA, KL],
        compute: |a| Ok(Value::risk(first_order_vote_bound(posterior(a)?, a.delta()?)?)),
    },
    Theorem {
        name: "majority-vote-tandem",
        summary: "The error of a vote, from how often two voters err together",
        statement: "Fix voters and a prior over them, then draw n i.i.d. rows. With probability at least 1 − δ, every \
                    weighted majority vote has an error of at most 4 max {p : kl(tandem-risk‖p) ≤ (2·kl + \
                    ln(2√n/δ))/n}.",
        source: "Masegosa, Lorenzen, Igel and Seldin, 2020",
        arguments: &[
            Argument::new("tandem-risk", "The rate at which two voters drawn by weight both err"),
            N,
            DELTA,
            KL,
        ],
        compute: |a| {
            let tandem = Tandem { tandem_risk: a.real("tandem-risk")?, kl: a.real("kl")?, n: a.n()? };
            Ok(Value::risk(second_order_vote_bound(tandem, a.delta()?)?))
        },
    },
    Theorem {
        name: "rademacher",
        summary: "The risk of any member of a class, from the complexity of its losses",
        statement: "Fix a class of losses in [0, 1], then draw n i.i.d. rows. With probability at least 1 − δ, every \
                    member has a true risk of at most risk + 2·complexity + 3√(ln(1/δ)/(2n)).",
        source: "Koltchinskii, 2001; Bartlett and Mendelson, 2002",
        arguments: &[RISK, N, DELTA, COMPLEXITY],
        compute: |a| {
            Ok(Value::risk(rademacher_bound(
                a.real("risk")?,
                Rademacher::new(a.real("complexity")?, a.n()?)?,
                a.delta()?,
            )?))
        },
    },
    Theorem {
        name: "massart",
        summary: "The Rademacher complexity of a finite class",
        statement: "A class of so many functions, each with a root mean square of at most size on n rows, has an \
                    empirical Rademacher complexity of at most size·√(2 ln(hypotheses)/n).",
        source: "Massart, 2000",
        arguments: &[
            Argument::new("hypotheses", "The number of functions"),
            N,
            Argument::new("size", "The largest root mean square of a function").or("1"),
        ],
        compute: |a| {
            let count = a.real("hypotheses")?;
            check::that(count >= 1.0, "hypotheses", count, "at least 1")?;
            Ok(Value::upper(Rademacher::massart(libm::log(count), over_rows(a, "size")?, a.n()?)?.get()))
        },
    },
    Theorem {
        name: "rademacher-l2-ball",
        summary: "The Rademacher complexity of linear or kernel models of bounded norm",
        statement: "Linear functions with ‖w‖₂ ≤ radius have an empirical Rademacher complexity of at most \
                    radius·row-norm/√n. An intercept is a constant feature.",
        source: "Bartlett and Mendelson, 2002",
        arguments: &[RADIUS, ROW_NORM, N],
        compute: |a| {
            Ok(Value::upper(Rademacher::l2_ball(a.real("radius")?, over_rows(a, "row-norm")?.powi(2), a.n()?)?.get()))
        },
    },
    Theorem {
        name: "rademacher-l1-ball",
        summary: "The Rademacher complexity of linear models of bounded absolute sum",
        statement: "Linear functions with ‖w‖₁ ≤ radius have an empirical Rademacher complexity of at most \
                    radius·size·√(2 ln(2·features)/n). An intercept is a constant feature.",
        source: "Massart, 2000",
        arguments: &[
            RADIUS,
            Argument::new("features", "The number of features"),
            Argument::new("size", "The largest root mean square of a feature"),
            N,
        ],
        compute: |a| {
            Ok(Value::upper(
                Rademacher::l1_ball(a.real("radius")?, a.count("features")?, over_rows(a, "size")?, a.n()?)?.get(),
            ))
        },
    },
    Theorem {
        name: "contraction",
        summary: "The Rademacher complexity of a Lipschitz loss",
        statement: "If the loss is Lipschitz in a real score, the losses have at most lipschitz times the Rademacher \
                    complexity of the scores. The 0/1 loss is not Lipschitz.",
        source: "Ledoux and Talagrand, 1991",
        arguments: &[COMPLEXITY, LIPSCHITZ],
        compute: |a| Ok(Value::upper(Rademacher::new(a.real("complexity")?, 1)?.contract(a.real("lipschitz")?)?.get())),
    },
    Theorem {
        name: "vector-contraction",
        summary: "The Rademacher complexity of a Lipschitz loss of several scores",
        statement: "If the loss is Lipschitz in the Euclidean norm of the scores, the losses have at most \
                    √2·lipschitz times the complexity of the scores, taken with one sign for each row and score.",
        source: "Maurer, 2016",
        arguments: &[COMPLEXITY, LIPSCHITZ],
        compute: |a| {
            Ok(Value::upper(Rademacher::new(a.real("complexity")?, 1)?.contract_vector(a.real("lipschitz")?)?.get()))
        },
    },
    Theorem {
        name: "margin",
        summary: "The error of a linear or kernel classifier, from its ramp loss",
        statement: "Fix the features and ratio, then draw n i.i.d. rows. With probability at least 1 − δ, every w has \
                    an error of at most risk + 2·ratio·row-norm/√n + 3√(ln(1/δ)/(2n)), where risk is the mean of \
                    min(1, max(0, 1 − ratio·y·w·x/‖w‖)), not the error rate.",
        source: "Koltchinskii and Panchenko, 2002",
        arguments: &[
            RISK,
            N,
            DELTA,
            Argument::new("ratio", "The norm of the weights over the margin, fixed in advance"),
            ROW_NORM,
        ],
        compute: |a| {
            let ramps = Rademacher::l2_ball(a.real("ratio")?, over_rows(a, "row-norm")?.powi(2), a.n()?)?;
            Ok(Value::risk(rademacher_bound(a.real("risk")?, ramps, a.delta()?)?))
        },
    },
    Theorem {
        name: "log-covering-ball",
        summary: "The logarithm of the covering number of a ball",
        statement: "In any norm on a space of that dimension, (1 + 2·radius/scale)^dimension balls of radius scale \
                    cover a ball of the given radius.",
        source: "Kolmogorov and Tikhomirov, 1959",
        arguments: &[RADIUS, DIMENSION, SCALE],
        compute: |a| Ok(Value::upper(ln_ball_covering(a.real("radius")?, a.count("dimension")?, a.real("scale")?)?)),
    },
    Theorem {
        name: "log-covering-vc",
        summary: "The logarithm of the covering number of a VC class",
        statement: "On any sample, e(d + 1)(2e/scale)^d balls of radius scale in mean absolute distance cover a class \
                    with values 0 and 1 and VC dimension d.",
        source: "Haussler, 1995",
        arguments: &[VC_DIMENSION, SCALE],
        compute: |a| Ok(Value::upper(ln_vc_covering(a.count("d")?, a.real("scale")?)?)),
    },
    Theorem {
        name: "dudley-ball",
        summary: "The Rademacher complexity of a ball, by chaining",
        statement: "A class in a linear space of that dimension, whose members have a root mean square of at most \
                    radius, has a complexity of at most the least 4α + (12/√n) ∫ √(dimension·ln(1 + 2·radius/ε)) dε, \
                    from α to radius.",
        source: "Dudley, 1967",
        arguments: &[RADIUS, DIMENSION, N],
        compute: |a| Ok(Value::upper(Rademacher::dudley_ball(a.count("dimension")?, a.real("radius")?, a.n()?)?.get())),
    },
    Theorem {
        name: "dudley-vc",
        summary: "The Rademacher complexity of a VC class, by chaining",
        statement: "A class with values 0 and 1 and VC dimension d has a complexity of at most the least 4α + (12/√n) \
                    ∫ √(ln(e(d + 1)(2e/ε²)^d)) dε, from α to 1.",
        source: "Dudley, 1967; Haussler, 1995",
        arguments: &[VC_DIMENSION, N],
        compute: |a| Ok(Value::risk(Rademacher::dudley_vc(a.count("d")?, a.n()?).map(Rademacher::get)?)),
    },
    Theorem {
        name: "compression",
        summary: "The error of a classifier that is rebuilt from a few rows",
        statement: "Fix a rule that rebuilds a classifier from kept rows and a message, then draw n i.i.d. rows. With \
                    probability at least 1 − δ, its error is at most the clopper-pearson bound on the other rows at \
                    δ/((n + 1)·2^bits·C(n, kept)), with a further factor kept! if their order matters.",
        source: "Littlestone and Warmuth, 1986; Langford, 2005",
        arguments: &[
            KEPT,
            OTHER_ERRORS,
            N,
            DELTA,
            Argument::new("bits", "The length of the message").or("0"),
            Argument::new("ordered", "Whether the order of the kept rows matters").or("false"),
        ],
        compute: |a| {
            let (n, kept, errors) = (a.n()?, a.count("kept")?, a.count("errors")?);
            let (message_bits, ordered) = (a.real("bits")?, a.parse("ordered", "true or false")?);
            Ok(Value::risk(compression_bound(Compression { n, kept, errors, message_bits, ordered }, a.delta()?)?))
        },
    },
    Theorem {
        name: "pick-to-learn",
        summary: "The error of a classifier fitted on rows that it picked one by one",
        statement: "Suppose that dropping rows that were not kept never changes the selection, and that adding a \
                    misclassified row always does. With probability at least 1 − δ over n i.i.d. rows, the error is \
                    at most the root of Campi and Garatti's equation for kept + errors selected rows.",
        source: "Campi and Garatti, 2023; Paccagnan, Campi and Garatti, 2023",
        arguments: &[KEPT, OTHER_ERRORS, N, DELTA],
        compute: |a| {
            let picks = Picks { n: a.n()?, picked: a.count("kept")?, still_wrong: a.count("errors")? };
            Ok(Value::risk(pick_to_learn_bound(picks, a.delta()?)?))
        },
    },
    Theorem {
        name: "stability",
        summary: "The true loss of a regularised convex fit",
        statement: "Minimise the mean of a convex Lipschitz loss in [0, M] plus (λ/2)‖w‖² on n i.i.d. rows, with λ \
                    fixed first, and let β = 2·lipschitz²/(λn). With probability at least 1 − δ, the true mean of \
                    that loss is at most risk + β + (2nβ + M)√(ln(1/δ)/(2n)) + 2·lipschitz·√(2·gap/λ).",
        source: "Bousquet and Elisseeff, 2002",
        arguments: &[
            Argument::new("risk", "The mean loss on the training rows"),
            N,
            DELTA,
            LIPSCHITZ,
            LAMBDA,
            GAP,
            Argument::new("largest-loss", "M, the largest possible loss").or("1"),
        ],
        compute: |a| {
            let largest = a.real("largest-loss")?;
            let bound = stability_bound(a.real("risk")?, fit(a)?, largest, a.delta()?)?;
            Ok(Value { vacuous: bound >= largest, ..Value::upper(bound) })
        },
    },
    Theorem {
        name: "stability-expected",
        summary: "The expected overfit of a regularised convex fit",
        statement: "This holds only in expectation, and is no certificate. Minimising the mean of a convex Lipschitz \
                    loss plus (λ/2)‖w‖² gives E[R − R̂] ≤ 2·lipschitz²/(λn) + 2·lipschitz·√(2·gap/λ).",
        source: "Bousquet and Elisseeff, 2002",
        arguments: &[N, LIPSCHITZ, LAMBDA, GAP],
        compute: |a| Ok(Value::upper(fit(a)?.expected_gap()?)),
    },
    Theorem {
        name: "sgd-stability",
        summary: "The expected overfit of stochastic gradient descent",
        statement: "This holds only in expectation, and is no certificate. For convex, Lipschitz, smooth losses and \
                    plain steps of at most 2/smoothness, E[R − R̂] ≤ 2·lipschitz²·step·steps/n.",
        source: "Hardt, Recht and Singer, 2016",
        arguments: &[N, LIPSCHITZ, SMOOTHNESS, STEP, Argument::new("steps", "The number of steps")],
        compute: |a| {
            Ok(Value::upper(sgd(a)?.expected_gap(&[Steps { size: a.real("step")?, count: a.count("steps")? }])?))
        },
    },
    Theorem {
        name: "sgd-stability-strongly-convex",
        summary: "The expected overfit of projected stochastic gradient descent, however long it runs",
        statement: "This holds only in expectation, and is no certificate. For strongly convex, Lipschitz, smooth \
                    losses and a constant projected step of at most 1/smoothness, E[R − R̂] ≤ \
                    2·lipschitz²/(convexity·n).",
        source: "Hardt, Recht and Singer, 2016",
        arguments: &[N, LIPSCHITZ, SMOOTHNESS, STEP, Argument::new("convexity", "The modulus of strong convexity")],
        compute: |a| Ok(Value::upper(sgd(a)?.strongly_convex_expected_gap(a.real("convexity")?, a.real("step")?)?)),
    },
    Theorem {
        name: "shift-total-variation",
        summary: "The risk after a shift of known total variation",
        statement: "For a loss in [0, 1], the target risk is at most source-risk + distance.",
        source: "The definition of total variation",
        arguments: &[SOURCE_RISK, Argument::new("distance", "The total variation between the joint distributions")],
        compute: |a| Ok(Value::risk(total_variation_shift_bound(a.real("source-risk")?, a.real("distance")?)?)),
    },
    Theorem {
        name: "shift-chi-squared",
        summary: "The risk after a shift of known chi-squared divergence",
        statement: "For a loss in [0, 1], the target risk is at most source-risk + √(chi-squared·source-risk·(1 − \
                    source-risk)).",
        source: "Hammersley, 1950; Chapman and Robbins, 1951",
        arguments: &[SOURCE_RISK, Argument::new("chi-squared", "The divergence of the target from the source")],
        compute: |a| Ok(Value::risk(chi_squared_shift_bound(a.real("source-risk")?, a.real("chi-squared")?)?)),
    },
    Theorem {
        name: "domain-adaptation",
        summary: "The error after a shift that the class can hardly see",
        statement: "Every binary classifier in the class has a target error of at most source-risk + divergence/2 + \
                    joint-error. Both must be bounded from above, which a trained domain classifier does not do.",
        source: "Ben-David and others, 2010",
        arguments: &[
            SOURCE_RISK,
            Argument::new("divergence", "Twice the largest shift in the disagreement of two classifiers"),
            Argument::new("joint-error", "The least sum of source and target error in the class"),
        ],
        compute: |a| {
            Ok(Value::risk(domain_adaptation_bound(
                a.real("source-risk")?,
                a.real("divergence")?,
                a.real("joint-error")?,
            )?))
        },
    },
];

fn posterior(a: &Given<'_>) -> Result<Posterior, Error> {
    Ok(Posterior { risk: a.real("risk")?, kl: a.real("kl")?, n: a.n()? })
}

fn fit(a: &Given<'_>) -> Result<RegularisedFit, Error> {
    let (lipschitz, lambda) = (a.real("lipschitz")?, a.real("lambda")?);
    Ok(RegularisedFit { lipschitz, lambda, objective_gap: a.real("gap")?, n: a.n()? })
}

fn sgd(a: &Given<'_>) -> Result<ConvexSgd, Error> {
    Ok(ConvexSgd { lipschitz: a.real("lipschitz")?, smoothness: a.real("smoothness")?, n: a.n()? })
}

/// Reads a root mean square as a Euclidean norm over the rows. Unlike the norm, it stays put while `n` is searched for.
fn over_rows(a: &Given<'_>, name: &'static str) -> Result<f64, Error> {
    Ok(check::non_negative(name, a.real(name)?)? * (a.n()? as f64).sqrt())
}
