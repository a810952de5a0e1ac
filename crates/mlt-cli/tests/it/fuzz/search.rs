//! One target's run: look for a case that fails, shrink it, and save it.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use super::{Case, Dice, Target, worker};

/// How long each of the two stages of shrinking may take.
const SHRINKING: Duration = Duration::from_secs(10);
const BYTES_SHOWN: usize = 600;

/// Returns the report of the first finding, if there is one.
pub fn run(target: &Target, seed: u64) -> Result<(), String> {
    let (name, scratch) = (target.name, tempfile::tempdir().unwrap());
    let (number, outcome) = worker::explore(target, seed, scratch.path());
    println!(
        "{name}: {} cases of seed {seed}, {}",
        number + 1,
        if outcome.is_ok() { "all passed" } else { "one FAILED" }
    );
    let Err(mut failure) = outcome else { return Ok(()) };

    let mut dice = worker::dice(target, seed, number);
    let (mut least, trial) = ((target.generate)(&mut dice), scratch.path().join("trial.input"));
    let mut fails_alike = |case: Case, least: &mut Case| {
        if case.input.len() > least.input.len() {
            return false;
        }
        if case != *least {
            case.save(&trial);
            match worker::replay(target, &trial) {
                Err(own) if cause(&own) == cause(&failure) => (failure, *least) = (own, case),
                _ => return false,
            }
        }
        true
    };
    shrink(dice.rolls, 0, |rolls| fails_alike((target.generate)(&mut Dice::loaded(rolls)), &mut least));
    if least.expected.is_none() {
        shrink(least.input.clone(), b'1', |input| {
            fails_alike(Case { input: input.to_vec(), expected: None }, &mut least)
        });
    }

    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz");
    let path = folder.join(format!("{name}-{seed}-{number}.input"));
    fs::create_dir_all(folder).unwrap();
    least.save(&path);
    let start = least.input[..least.input.len().min(BYTES_SHOWN)].escape_ascii();
    Err(format!("{name} fails on {start}\n{failure}\nRepeat it with: cargo xtask fuzz --replay {}", path.display()))
}

/// Returns the line of code that panicked, or else how the process ended.
fn cause(failure: &str) -> Option<&str> {
    failure.split_once("panicked at ").map_or(failure.lines().last(), |(_, rest)| rest.lines().next())
}

/// Drops ever shorter runs of `items`, or sets them to `plain`, and keeps each change after which it still `fails`.
fn shrink<T: Copy + PartialEq>(mut items: Vec<T>, plain: T, mut fails: impl FnMut(&[T]) -> bool) {
    let (deadline, mut length) = (Instant::now() + SHRINKING, items.len());
    while length > 0 {
        let mut start = 0;
        while start < items.len() && Instant::now() < deadline {
            let (before, after) = (&items[..start], &items[items.len().min(start + length)..]);
            let (dropped, flattened) =
                ([before, after].concat(), [before, &vec![plain; items.len() - start - after.len()], after].concat());
            if fails(&dropped) {
                items = dropped;
                continue;
            }
            if flattened != items && fails(&flattened) {
                items = flattened;
            }
            start += length;
        }
        length = if length > 8 { length / 2 } else { length - 1 };
    }
}
