//! Watching long work: the progress bar, and the request to stop.

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::sync::{Once, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use mlt_core::{Context, Progress};
use mlt_learn::certify::words::near;

use crate::{interrupt, terminal};

/// Work that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);
const BAR_STEPS: u64 = 100_000;
const LAYOUT: &str = "{msg:12} {bar:24} {percent:>3}% {elapsed}, {eta} left{prefix}";
const STOPPING: &str = "Interrupted: stopping to certify the best model so far. Press Ctrl-C again to quit without it.";

/// Runs `work`, with a progress bar if it takes long and standard error is a terminal.
pub fn watch<T>(seed: u64, work: impl FnOnce(&Context<'_>) -> T) -> T {
    let (is_shown, start) = (io::stderr().is_terminal(), Instant::now());
    let (bar, told) = (OnceLock::<ProgressBar>::new(), Once::new());
    let acknowledge = || {
        if interrupt::was_pressed() {
            let tell = || terminal::complain("note", STOPPING);
            told.call_once(|| bar.get().map_or_else(tell, |bar| bar.suspend(tell)));
        }
    };
    let watcher = |progress: Progress| {
        let stops = interrupt::stops(Some(progress.stage));
        acknowledge();
        if is_shown && start.elapsed() >= PATIENCE {
            show(bar.get_or_init(new_bar), progress);
        }
        if stops { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let tracker = |loss| _ = bar.get().inspect(|bar| bar.set_prefix(format!(", loss {}", near(loss, 3))));
    let result = work(&Context::default().seeded(seed).watched(&watcher).tracked(&tracker));
    interrupt::stops(None);
    acknowledge();
    bar.get().inspect(|bar| bar.finish_and_clear());
    result
}

/// Runs `work` that writes rows as it goes. If they go to a `terminal`, no bar is drawn among them.
pub fn watch_beside<T>(terminal: bool, work: impl FnOnce(&Context<'_>) -> T) -> T {
    if terminal { work(&Context::default()) } else { watch(0, work) }
}

fn new_bar() -> ProgressBar {
    ProgressBar::new(BAR_STEPS).with_style(ProgressStyle::with_template(LAYOUT).expect("the template is valid"))
}

fn show(bar: &ProgressBar, Progress { stage, done }: Progress) {
    bar.set_position((done * BAR_STEPS as f64) as u64);
    if bar.message() != stage {
        bar.reset_eta();
        bar.set_prefix("");
        bar.set_message(stage);
    }
}
