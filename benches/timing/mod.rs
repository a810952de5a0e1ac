//! How the programs beside this folder time a call.

use std::time::{Duration, Instant};

use anyhow::Result;

/// Each call is repeated for this long, and at least [`LEAST_RUNS`] times. `predict.py` times the peers likewise.
const PATIENCE: Duration = Duration::from_millis(500);
const LEAST_RUNS: usize = 3;

/// Returns the seconds of the fastest run, and the last one's result.
pub fn fastest<T>(mut call: impl FnMut() -> Result<T>) -> Result<(f64, T)> {
    let (began, mut least, mut runs) = (Instant::now(), Duration::MAX, 0);
    loop {
        let start = Instant::now();
        let result = call()?;
        (least, runs) = (least.min(start.elapsed()), runs + 1);
        if runs >= LEAST_RUNS && began.elapsed() >= PATIENCE {
            return Ok((least.as_secs_f64(), result));
        }
    }
}
