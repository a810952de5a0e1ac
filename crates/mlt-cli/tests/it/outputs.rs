//! Kills, full disks, closed pipes and clashing paths, for every output of every command.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::*;

const FIT: &str = "fit t.csv --target y --lambda 0.1";
const COMBINE: &str = "combine t.csv --truth y --pred x --range -9,9";
/// Each command that takes `--report`.
const REPORTERS: [&str; 8] = [
    FIT,
    COMBINE,
    "cluster t.csv -k 2",
    "pca t.csv -k 1",
    "certify t.csv --loss x --range -1,1",
    "mdp steps.csv --discount 0.5",
    "approx x^2 --on 0,1 --degree 1",
    "lab coin --set trials=100",
];
const WRITERS: [&str; 5] = [FIT, COMBINE, "cluster t.csv -k 2", "pca t.csv -k 1", "predict m.mlt t.csv"];

/// Has `t.csv`, its model `m.mlt`, a process `steps.csv`, and a file `old`.
fn prepared() -> Folder {
    let folder = Folder::with(table("x,y", 60, noisy_line));
    folder.write("steps.csv", "state,action,next,probability,reward\na,go,b,1,1\n").write("old", "old");
    folder.run(&format!("{FIT} --out m.mlt")).ok();
    folder
}

/// Returns the name and the content of each file.
fn contents(folder: &Folder) -> Vec<(String, Option<Vec<u8>>)> {
    let describe = |entry: fs::DirEntry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).ok());
    let mut files = Vec::from_iter(fs::read_dir(folder.root()).unwrap().flatten().map(describe));
    files.sort();
    files
}

/// Checks that a line of shell, in which `$MLT` is the command, ends with `status`, `says` so, and changes no file.
#[track_caller]
fn assert_harmless(folder: &Folder, line: &str, status: i32, says: &str) {
    let before = contents(folder);
    let output = Command::new("sh").args(["-c", line]).env("MLT", MLT).current_dir(folder.root()).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(status) && message.contains(says), "{line}: {}: {message}", output.status);
    assert!(contents(folder) == before, "{line}");
}

#[test]
fn a_kill_while_rows_are_written_leaves_the_folder_as_it_was() {
    let folder = prepared();
    let (before, rows) = (contents(&folder), table("x,y", 9000, |row| noisy_line(row) + &" ".repeat(1000)));
    for line in
        ["predict m.mlt - --out old", "predict m.mlt - --out new", &(COMBINE.replace("t.csv", "-") + " --out old")]
    {
        let mut child = start(&folder, line);
        // Once two batches have been taken, the first has been written.
        child.stdin.as_mut().unwrap().write_all(rows.as_bytes()).unwrap();
        child.kill().unwrap();
        assert!(child.wait().unwrap().code().is_none() && contents(&folder) == before, "{line}");
    }
}

#[test]
fn a_file_that_cannot_grow_is_an_error_and_spares_the_old_one() {
    let folder = prepared();
    let lines = WRITERS.map(|line| format!("{line} --out old")).into_iter();
    for line in lines.chain(REPORTERS.map(|line| format!("{line} --report old"))) {
        assert_harmless(&folder, &format!("ulimit -f 0; $MLT {line}"), 1, "old: cannot be written");
    }
    assert_harmless(&folder, "ulimit -f 0; $MLT lab coin --set trials=100 --svg .", 1, "coin.svg: cannot be written");
    assert_harmless(&folder, "ulimit -f 1; $MLT predict m.mlt t.csv --out new", 1, "new: cannot be written");
}

#[test]
fn a_full_standard_output_is_an_error_and_a_closed_one_is_none() {
    let folder = prepared();
    let rows = format!("{COMBINE} --out -");
    let others = ["predict m.mlt t.csv", "predict m.mlt t.csv --out -", "inspect m.mlt", "plan --width 0.1", "bound"];
    for line in REPORTERS.into_iter().chain(others).chain([&*rows, "lab", "--help", "fit --help"]) {
        assert_harmless(&folder, &format!("$MLT {line} > /dev/full"), 1, "No space left");
        assert_eq!(unread(&folder, line), (Some(0), String::new()), "{line}");
    }
}

/// Runs `mlt` into a pipe whose reader has gone, and returns its status and its errors.
fn unread(folder: &Folder, line: &str) -> (Option<i32>, String) {
    let mut command = Command::new(MLT);
    command.current_dir(folder.root()).args(line.split_whitespace()).stdin(Stdio::null());
    let writer = std::io::pipe().unwrap().1;
    let output = command.stdout(writer).output().unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    (output.status.code(), messages.lines().filter(|line| !line.starts_with("note:")).collect())
}

#[test]
fn a_closed_pipe_costs_no_file_and_hides_no_failure() {
    let folder = prepared();
    assert_eq!(unread(&folder, &format!("{FIT} --out again.mlt --report fit.html")).0, Some(0));
    assert_eq!(folder.read("again.mlt"), folder.read("m.mlt"));
    assert_eq!(unread(&folder, &format!("{COMBINE} --out - --report blend.html")).0, Some(0));
    assert!(["fit.html", "blend.html"].iter().all(|name| folder.read(name).trim_ascii_end().ends_with(b"</html>")));
    assert_eq!(unread(&folder, "certify t.csv --loss x --range -1,1 --max-error -0.9").0, Some(3));
    assert_eq!(unread(&folder, "mdp steps.csv --discount 0.5 --tol 1e-300").0, Some(1));
}

#[test]
fn no_spelling_makes_an_output_of_an_input_or_of_another_output() {
    let folder = prepared();
    fs::create_dir(folder.path("sub")).unwrap();
    fs::hard_link(folder.path("t.csv"), folder.path("hard")).unwrap();
    fs::hard_link(folder.path("old"), folder.path("twin")).unwrap();
    for (target, link) in [("t.csv", "soft"), (".", "here"), ("new", "dangling")] {
        std::os::unix::fs::symlink(target, folder.path(link)).unwrap();
    }
    let refused = |line: &str| assert_harmless(&folder, &format!("$MLT {line}"), 1, "also the input");
    for name in ["./t.csv", "sub/../t.csv", "hard", "soft", "here/here/t.csv", "/dev/fd/3 3>> t.csv"] {
        refused(&format!("predict m.mlt t.csv --out {name}"));
    }
    for line in WRITERS {
        refused(&format!("{line} --out soft"));
        refused(&format!("{line} >> t.csv"));
        refused(&format!("{} --out hard < t.csv", line.replace("t.csv", "-")));
    }
    for line in [
        "predict m.mlt t.csv --out /dev/stdout >> t.csv",
        "predict m.mlt - < t.csv >> hard",
        "predict m.mlt /dev/stdin --out t.csv < t.csv",
        "predict m.mlt t.csv >> m.mlt",
        "inspect m.mlt >> m.mlt",
        "fit penguins.csv --labels t.csv --report hard",
        "fit penguins.csv --labels old --test steps.csv --test-labels t.csv --out soft",
        "cluster penguins.csv -k 2 --init t.csv --out soft",
        "certify old t.csv --id x --loss y --range 0,1 >> soft",
        "mdp steps.csv --discount 0.5 --report here/steps.csv",
    ] {
        refused(line);
    }
    for outputs in ["--out new --report here/new", "--out dangling --report new", "--out old --report twin"] {
        for line in [FIT, COMBINE] {
            assert_harmless(&folder, &format!("$MLT {line} {outputs}"), 2, "another output");
        }
    }
    for outputs in ["--out /dev/stdout", "--out old >> twin", "--report old >> old"] {
        assert_harmless(&folder, &format!("$MLT {FIT} {outputs}"), 2, "standard output");
    }
}
