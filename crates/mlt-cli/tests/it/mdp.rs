//! `mlt mdp`.

use serde_json::Value;

use crate::support::{Folder, assert_says, noise, number, table};

const HEADER: &str = "state,action,next,probability,reward";
/// At discount 1/2, `01` is worth 3 by leaving, and `1` is worth `v = 1 + (v + 3)/4 = 7/3` by trying.
const SMALL: &str = "Reward,NEXT,note,State,Probability,Action
1,1,a,1,0.25,try
1,01,b,1,0.5,try
0,1,c,1,1,none
3,the end,d,01,1,2.0
1,1,e,1,0.25,try
";

fn holds(state: &Value, value: f64) -> bool {
    let (lower, upper) = (number(&state["lower"]), number(&state["upper"]));
    lower <= value && value <= upper && upper - lower <= 1e-6
}

#[test]
fn names_are_kept_as_spelled_and_repeated_rows_add_up() {
    let json = Folder::with(SMALL).run("mdp t.csv --discount 0.5 --json").json();
    let expected = [("1", Some("try"), 7.0 / 3.0), ("01", Some("2.0"), 3.0), ("the end", None, 0.0)];
    assert_eq!(json["states"].as_array().map(Vec::len), Some(3));
    for (at, (name, action, value)) in expected.into_iter().enumerate() {
        let state = &json["states"][at];
        assert!(state["name"] == name && state["action"].as_str() == action && holds(state, value), "{state}");
    }
    assert!(json["status"] == "converged" && number(&json["seconds"]["fit"]) > 0.0);
}

#[test]
fn printed_bounds_round_outward() {
    for reward in ["0.3333333333333", "-0.6666666666666", "1e-30", "-1e-30", "1234567.891234567"] {
        let run = Folder::with(format!("{HEADER}\nhere,go,away,1,{reward}\n")).run("mdp t.csv --discount 0");
        let line = run.ok().lines().find(|line| line.contains("here")).unwrap();
        let ends: Vec<f64> = line.split_whitespace().filter_map(|word| word.parse().ok()).collect();
        let value: f64 = reward.parse().unwrap();
        assert!(ends[0] < value && value < ends[1] && ends[1] - ends[0] < 1e-7, "{line}");
    }
}

#[test]
fn a_bad_table_is_refused_with_its_row() {
    for (rows, parts) in [
        ("a,go,b,0.5,0\na,go,a,0.4,0", &["row 2", "`a`", "`go`", "sum", "0.9"][..]),
        ("a,go,b,-0.5,0\na,go,a,1.5,0", &["row 2", "probability", "-0.5"]),
        ("a,go,b,1,inf", &["row 2", "reward"]),
        ("a,go,b,half,0", &["row 2", "probability", "half"]),
        ("a,go,,1,0", &["row 2", "next"]),
        ("a,go,a,1,1e308", &["reward", "1e300"]),
    ] {
        Folder::with(format!("{HEADER}\nb,go,c,1,0\n{rows}\n")).run("mdp t.csv --discount 0.9").bad_data(parts);
    }
    Folder::with("state,action,next,reward\na,go,b,1\n").run("mdp t.csv --discount 0.9").bad_data(&["probability"]);
}

#[test]
fn a_bad_option_is_named() {
    let folder = Folder::with(SMALL);
    for discount in ["1", "-0.1", "nan", "0.99999999999999999"] {
        folder.run(&format!("mdp t.csv --discount {discount}")).bad_usage(&["--discount"]);
    }
    folder.run("mdp t.csv --discount 0.5 --tol 0").bad_usage(&["--tol"]);
}

#[test]
fn a_tolerance_out_of_reach_fails_with_enclosures_that_hold() {
    let run = Folder::with(SMALL).run("mdp t.csv --discount 0.5 --tol 1e-30 --json");
    let json: Value = serde_json::from_str(&run.out).unwrap();
    assert!(run.status == Some(1) && json["status"] == "budget" && holds(&json["states"][0], 7.0 / 3.0));
    assert_says(&run.err, &["--tol", "rounding"]);
}

#[test]
fn a_report_changes_no_output() {
    let ring = table(HEADER, 500, |row| format!("<{}>,{},<{}>,1,{}", row / 2, row % 2, row * 7 % 250, noise(row, 0)));
    for contents in [SMALL, &ring] {
        let folder = Folder::with(contents);
        let line = "mdp t.csv --discount 0.9";
        assert_eq!(folder.run(&format!("{line} --report p.html")).ok(), folder.run(line).ok());
        let html = String::from_utf8(folder.read("p.html")).unwrap();
        assert!(html.contains("<svg") && html.contains("optimal value") && !html.contains("<7>"));
    }
}
