//! `mlt approx`. The least errors are closed forms, or from a 17-digit table.

use serde_json::Value;

use crate::support::{Folder, assert_close, assert_says, number};

fn approx(arguments: &str) -> Value {
    Folder::new().run(&format!("approx {arguments} --json")).json()
}

fn ends(result: &Value) -> (f64, f64) {
    assert_eq!(result["error"]["proved"], true, "{result}");
    (number(&result["error"]["lower"]), number(&result["error"]["upper"]))
}

#[test]
fn the_best_error_is_enclosed_to_a_tenth_of_a_percent() {
    for (f, on, degree, least) in [
        ("exp(x)", "-1,1", 0, 1.1752011936438016),
        ("exp(x)", "-1,1", 1, 0.27880158579550235),
        ("exp(x)", "-1,1", 3, 0.005528370108687589),
        ("exp(x)", "-1,1", 5, 4.520551192611583e-05),
        ("exp(x)", "-1,1", 10, 2.5022853091808066e-11),
        ("exp(x)", "0,1", 4, 2.716241886585161e-05),
        ("abs(x)", "-1,1", 1, 0.5),
        ("abs(x)", "-1,1", 2, 0.125),
        ("abs(x)", "-1,1", 4, 0.06762089927778428),
        ("abs(x)", "-1,1", 10, 0.02784511855355086),
        ("abs(x)", "-1,1", 20, 0.013986621688598691),
        ("1/(1+25*x^2)", "-1,1", 2, 0.3231146340925852),
        ("1/(1+25*x^2)", "-1,1", 5, 0.21715837887075326),
        ("1/(1+25*x^2)", "-1,1", 10, 0.06592292666084026),
        ("1/(1+25*x^2)", "-1,1", 20, 0.00903933109982349),
        ("sqrt(x)", "0,1", 1, 0.125),
        ("sqrt(x)", "0,1", 4, 0.03468972808438159),
        ("sqrt(x)", "0,1", 8, 0.017468052349656715),
        ("sqrt(x)", "1,4", 3, 0.001469828750014507),
        ("sin(x)", "-1,1", 3, 0.0004995335337465275),
        ("sin(x)", "0,1", 5, 3.2361290670460423e-07),
        ("sin(x)", "-3,3", 7, 0.00016886631881832576),
        ("sin(x)", "0,10", 1, 1.0),
        ("sin(x)", "0,10", 12, 1.1163848581648481e-05),
    ] {
        let (lower, upper) = ends(&approx(&format!("{f} --on {on} --degree {degree}")));
        // The table is rounded to the nearest.
        let holds = lower <= least * (1.0 + 1e-15) && least * (1.0 - 1e-15) <= upper;
        assert!(holds && upper - lower <= 1e-3 * least, "{f} on {on} at degree {degree}: {lower} to {upper}");
    }
}

#[test]
fn symmetry_does_not_stall_the_exchange_and_a_polynomial_is_itself() {
    for degree in [2, 3] {
        // x² + 1/8 is 5/8 + T₂/2.
        let result = approx(&format!("abs(x) --on -1,1 --degree {degree}"));
        let coefficients: Vec<f64> = result["chebyshev_coefficients"].as_array().unwrap().iter().map(number).collect();
        assert_close(&coefficients, &[0.625, 0.0, 0.5, 0.0][..=degree], 1e-4);
    }
    assert_eq!(ends(&approx("0 --on -1,1 --degree 3")).0, 0.0);
    assert!(ends(&approx("2*x^3-x --on -1,1 --degree 5")).1 < 1e-14);
}

#[test]
fn the_error_of_the_absolute_value_approaches_bernsteins_constant() {
    let (lower, upper) = ends(&approx("abs(x) --on -1,1 --degree 100"));
    assert!(0.2800 < 100.0 * lower && 100.0 * upper < 0.2804, "{lower} to {upper}");
}

#[test]
fn a_spike_that_sampling_misses_is_found_by_the_proof() {
    let spike = "exp(-1e8*(x-0.3137)^2) --on -1,1 --degree 10";
    let (lower, upper) = ends(&approx(spike));
    assert!(0.49 <= lower && upper <= 0.51, "{lower} to {upper}");
    assert!(ends(&approx(&format!("{spike} --method chebyshev"))).1 >= 0.99);
}

#[test]
fn every_method_meets_a_tolerance_and_minimax_with_the_least_degree() {
    // The least errors of exp at degrees 4 and 5 are 5.5e-4 and 4.5e-5.
    assert_eq!(approx("exp(x) --on -1,1 --tol 1e-4")["degree"], 5);
    for method in ["minimax", "chebyshev", "bernstein", "relu", "sigmoid"] {
        let upper = ends(&approx(&format!("exp(x) --on -1,1 --tol 0.02 --method {method}"))).1;
        assert!(upper <= 0.02 && upper > 0.001, "{method}: {upper}");
    }
    assert!(ends(&approx("exp(x) --on -1,1")).1 < 1e-14);
    assert!(ends(&approx("sqrt(x) --on 0,1 --degree 4 --pieces 4")).1 < 0.1 * 0.0347);
}

#[test]
fn poles_jumps_zeros_and_unreachable_targets_are_named() {
    let folder = Folder::new();
    for (arguments, part) in [
        ("1/(x-0.3) --on 0,1 --degree 5", "x = 0."),
        ("ln(x) --on -1,1", "x = "),
        ("sign(x) --on -1,1 --tol 1e-3", "least error found"),
        ("exp(x) --on 0,1 --tol 1e-30", "least error found"),
        ("exp(x) --on 0,1 --tol 1e-30 --method chebyshev", "least error found"),
        ("sin(x) --on 0,1 --degree 5 --relative", "x = 0"),
    ] {
        folder.run(&format!("approx {arguments}")).bad_data(&[part]);
    }
    assert!(ends(&approx("sin(x) --on -pi/4,pi/4 --degree 7 --odd --relative")).1 < 1e-8);
}

#[test]
fn a_syntax_error_points_at_its_place_and_bad_options_are_usage_errors() {
    let folder = Folder::new();
    let run = folder.run("approx 1+sin(2x) --on 0,1");
    run.bad_usage(&["character 8"]);
    assert!(run.err.starts_with("in: 1+sin(2x)\nat:        ^\n"), "{}", run.err);
    for options in
        ["--on 1,0", "--on 0,x", "--on 0,1 --tol -1", "--on 0,1 --degree 99999999", "--on 0,1 --method relu --odd"]
    {
        folder.run(&format!("approx x {options}")).bad_usage(&[]);
    }
}

#[test]
fn the_error_of_emitted_code_includes_its_rounding() {
    let single = approx("exp(x) --on 0,1 --degree 8 --emit rust --precision f32");
    assert!(ends(&single).1 < 4e-11 && (1e-7..1e-6).contains(&number(&single["code_error"])), "{single}");
    let far = approx("sin(x) --on 1000,1001 --degree 6 --emit c");
    assert!((2e-9..3e-9).contains(&number(&far["code_error"])), "{far}");
    assert_says(far["code"].as_str().unwrap(), &["double approx(double x)"]);
}

#[test]
fn without_a_proof_the_text_says_estimate() {
    // Intervals cannot see that x − x is never below 0.
    let arguments = "sqrt(x-x)+exp(x) --on 0,1 --degree 3";
    assert_eq!(approx(arguments)["error"]["proved"], false);
    assert_says(Folder::new().run(&format!("approx {arguments}")).ok(), &["estimate"]);
}

#[test]
fn a_tolerance_holds_for_the_emitted_code_or_the_least_error_is_named() {
    for (job, tolerance) in [
        ("sin(x) --on -pi/4,pi/4 --odd --relative --precision f32", 1e-7),
        ("exp(x) --on 0,1 --precision f32", 1.2e-6),
        ("1/(1+25*x^2) --on -1,1 --method chebyshev --precision f32", 1e-6),
    ] {
        let [ideal, code] = ["", "--emit c"].map(|emit| approx(&format!("{job} --tol {tolerance:e} {emit}")));
        assert!(number(&code["code_error"]) <= tolerance, "{code}");
        assert!(number(&code["degree"]) > number(&ideal["degree"]), "{job}");
    }
    // Floats near e are 2.4e-7 apart, so no code is always within 1e-7 of exp.
    for tolerance in ["1e-7", "1e-30"] {
        let run = Folder::new().run(&format!("approx exp(x) --on 0,1 --tol {tolerance} --emit c --precision f32"));
        run.bad_data(&["out of reach of f32 code"]);
        let after = |words| run.err.split(words).nth(1).unwrap().split([',', ' ']).next().unwrap();
        let least = approx(&format!("exp(x) --on 0,1 --degree {} --emit c --precision f32", after("--degree ")));
        assert_eq!(number(&least["code_error"]), after("found is ").parse::<f64>().unwrap());
    }
    let run = Folder::new().run("approx sin(pi*x) --on -0.5,0.5 --odd --relative --tol 1e-6 --emit c --precision f32");
    assert_says(run.ok(), &["where |result| exceeds the least normal"]);
    assert_says(&run.err, &["except for subnormal results"]);
}
