//! Text stays text: in a spreadsheet, in a set of classes, and on a terminal.

use crate::support::*;

/// Returns rows of `id,x,y` whose classes overlap.
fn classes(low: &str, high: &str) -> String {
    table("id,x,y", 200, |row| format!("@{row},{}", overlapping(row).replace("no", low).replace("yes", high)))
}

#[test]
fn disarmed_predictions_are_certified_as_raw_ones_are() {
    let folder = Folder::with(classes("-low", "=high"));
    folder.fit("t.csv --target y --features x --model logistic");
    let estimates = ["", "--raw"].map(|raw| {
        folder.run(&format!("predict m.mlt t.csv --keep id --out p.csv {raw}")).ok();
        number(&folder.run("certify t.csv p.csv --id id --truth y --pred prediction --json").json()["results"][0]["estimate"])
    });
    let raw = folder.run("predict m.mlt t.csv --keep y --raw").csv();
    let wrong = raw.rows.iter().filter(|row| row[0] != row[3]).count();
    assert_eq!(estimates, [wrong as f64 / 200.0; 2]);
}

#[test]
fn classes_that_differ_by_an_apostrophe_are_never_merged() {
    let folder = Folder::with(classes("=a", "'=a"));
    folder.fit("t.csv --target y --features x --model logistic");
    assert_eq!(folder.predict("x\n-1\n1\n").texts("prediction"), ["'=a", "''=a"]);
    folder.run("predict m.mlt t.csv --keep y --out p.csv").ok();
    folder.run("certify p.csv --truth y --pred prediction").bad_data(&["line", "`''=a`", "apostrophe"]);
}

#[test]
fn a_bar_within_a_class_is_escaped_in_a_set() {
    let folder = Folder::with(classes("a|b", r"c\"));
    folder.fit("t.csv --target y --features x --model logistic");
    assert_eq!(folder.pipe("x\n0\n", "predict m.mlt - --coverage 0.999").csv().texts("set"), [r"a\|b|c\\"]);
}

#[cfg(target_os = "linux")]
#[test]
fn no_command_passes_a_control_character_to_a_terminal() {
    const BAD: &str = "\x1b[2J\x7f\u{9b}\u{202e}\u{2066}";
    let line = |row: usize| {
        let words = format!("some w{BAD}{} of text {row}", row % 5);
        format!("{},l{BAD}{},{words}", overlapping(row).replace("yes", &format!("y{BAD}es")), row % 3)
    };
    let (folder, file) = (Folder::new(), format!("t{BAD}.csv"));
    folder.write(&file, table(&format!("x{BAD}x,y,l{BAD}l,w{BAD}w"), 80, line));
    folder.write("new.csv", format!("x{BAD}x,l{BAD}l,w{BAD}w\n1,new{BAD}er,a\n"));
    folder.write("bad.csv", format!("x{BAD}x,l{BAD}l,w{BAD}w\n1{BAD}1,a,a\n"));
    folder.write("steps.csv", format!("state,action,next,probability,reward\na{BAD}a,g{BAD}o,b,1,1\n"));
    folder.write("blend.csv", format!("y,a{BAD}a\n0,1\n"));
    let results = [
        format!("fit {file} --target y --model logistic --text 4 --out m.mlt"),
        format!("fit {file} --target y --model tree --drop 4 --out tree.mlt"),
        format!("cluster {file} -k 2 --out c.mlt"),
        format!("pca {file} -k 2 --out p.mlt"),
        format!("certify {file} --truth y --pred 2 --group 3"),
        format!("predict m.mlt {file} --keep 3,4 --coverage 0.5 --raw"),
        "predict m.mlt new.csv --out /dev/tty".into(),
        "mdp steps.csv --discount 0.5".into(),
        "combine blend.csv --truth y --pred 2 --range 0,1".into(),
    ];
    let results = results.into_iter().chain(["m", "tree", "c", "p"].map(|name| format!("inspect {name}.mlt")));
    let failures = [
        ("predict m.mlt bad.csv".into(), 1),
        (format!("fit {file} --target z"), 1),
        (format!("inspect {file}"), 1),
        (format!("inspect m.mlt {file}"), 2),
        (format!("inspect m.mlt --{file}"), 2),
        (format!("approx x{BAD} --on 0,1"), 2),
        (format!("approx x --on 0,1{BAD}"), 2),
        (format!("lab {file}"), 2),
        (format!("bound {file}"), 2),
        (format!("plan --width {file}"), 2),
        (format!("pca {file} -k 1 --out /dev/tty"), 2),
    ];
    for (line, status) in results.flat_map(|line| [(line.clone(), 0), (line + " --json", 0)]).chain(failures) {
        // `script` runs a command on a pseudo-terminal. A dumb one gets no colours and no progress bar,
        // unless a variable such as `CI` asks for them, so no variable is passed on.
        let words = Vec::from_iter(line.split(' ').map(|word| format!("'{word}'"))).join(" ");
        let mut command = std::process::Command::new("script");
        command.args(["-qec", &format!("'{MLT}' {words}"), "/dev/null"]).current_dir(folder.root());
        command.env_clear().envs([("PATH", &*std::env::var("PATH").unwrap()), ("TERM", "dumb"), ("SHELL", "/bin/sh")]);
        let output = command.output().unwrap();
        let shown = String::from_utf8(output.stdout).unwrap().replace("\r\n", " ");
        assert_eq!(output.status.code(), Some(status), "{line:?}: {shown:?}");
        assert!(
            !shown.contains(|letter: char| letter.is_control() || "\u{202e}\u{2066}".contains(letter)),
            "{shown:?}"
        );
        assert!(shown.contains("202e") || shown.contains("is a terminal"), "{line:?}: {shown:?}");
    }
}
