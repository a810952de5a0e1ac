//! Ctrl-C during training.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Child;
use std::time::Duration;

use serde_json::{Value, json};

use crate::strokes::*;
use crate::support::*;

const ENDLESS: &str = "--model mlp --hidden 16 --epochs 1000000";

/// Starts a fit, and returns once it trains or picks, which is when it starts the thread that waits for Ctrl-C.
fn training(folder: &Folder, arguments: &str) -> Child {
    let mut child = start(folder, &format!("fit {arguments} --json"));
    let threads = format!("/proc/{}/task", child.id());
    let name = |thread: fs::DirEntry| fs::read_to_string(thread.path().join("comm")).ok();
    while !fs::read_dir(&threads).unwrap().flatten().filter_map(name).any(|name| name.trim() == "interrupt") {
        assert!(child.try_wait().unwrap().is_none(), "{:?}", child.wait_with_output());
        std::thread::sleep(Duration::from_millis(1));
    }
    child
}

/// Interrupts a fit, and returns its JSON and its notices.
fn cancelled(folder: &Folder, arguments: &str) -> (Value, String) {
    let child = training(folder, arguments);
    interrupt(&child);
    let output = child.wait_with_output().unwrap();
    let notices = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(130), "{notices}");
    assert_says(&notices, &["Interrupted", "Ctrl-C again"]);
    let fit: Value = serde_json::from_slice(&output.stdout).expect(&notices);
    assert_eq!(fit["optimisation"]["status"], "cancelled");
    (fit, notices)
}

fn files(folder: &Folder) -> usize {
    fs::read_dir(folder.root()).unwrap().count()
}

#[test]
fn an_interrupted_network_is_certified_and_saved_without_replacing_a_file() {
    let folder = Folder::of_images();
    let before = files(&folder);
    for (name, bound) in [("m.mlt", "held-out"), ("m.cancelled.mlt", "pac-bayes"), ("m.cancelled-2.mlt", "held-out")] {
        let first = fs::read(folder.path("m.mlt")).ok();
        let (fit, notices) = cancelled(&folder, &format!("{WITH_TEST_IMAGES} {ENDLESS} --bound {bound} --out m.mlt"));
        assert_eq!(
            (&fit["saved"], &fit["holdout"]["error"]),
            (&json!(name), &json!(folder.error_on_test_images(name)))
        );
        assert!(number(&fit["certificate"]["upper"]) <= 1.0);
        assert_eq!(folder.run(&format!("inspect {name} --json")).json()["certificate"], fit["certificate"]);
        assert_says(folder.run(&format!("inspect {name}")).ok(), &["Cancelled in epoch"]);
        if let Some(first) = first {
            assert_eq!(folder.read("m.mlt"), first);
            assert_says(&notices, &[&format!("saved as {name}")]);
        }
    }
    assert_eq!(files(&folder), before + 3);
}

#[test]
fn interrupted_picking_pays_for_the_rows_that_are_still_wrong() {
    // Random labels take thousands of picks, and no honest bound for them is below a half.
    let line = |row| format!("{},{},{}", noise(row, 0), noise(row, 1), noise(row, 2) > 0.0);
    let folder = Folder::with(table("a,b,y", 20_000, line));
    let (fit, _) = cancelled(&folder, "t.csv --target y --bound compression --out m.mlt");
    assert!(number(&fit["certificate"]["upper"]) >= 0.5);
    assert_says(folder.run("inspect m.mlt").ok(), &["Cancelled after picking"]);
}

#[test]
fn a_second_interrupt_quits_at_once() {
    let folder = Folder::of_images();
    // Nobody reads this pipe, so only a signal can end the command.
    assert!(std::process::Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap().success());
    let before = files(&folder);
    let mut child = training(&folder, &format!("{WITH_TEST_IMAGES} {ENDLESS} --out pipe"));
    interrupt(&child);
    assert_says(&BufReader::new(child.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap(), &["Interrupted"]);
    // One that follows too closely counts as the first.
    while child.try_wait().unwrap().is_none() {
        interrupt(&child);
        std::thread::sleep(Duration::from_millis(20));
    }
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len(), files(&folder)), (Some(130), 0, before));
}
