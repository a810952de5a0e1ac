//! The course of training, by step and never by the clock.

use std::sync::Mutex;

use mlt_core::Trace;

/// A run that reaches this many states loses every other one.
const STATES: usize = 512;

/// The longest run of a model's solver. A solver may run several times: roughly and then finely, or once for each class.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Course {
    /// Evenly thinned, with the first and the last. None for a model that is not fitted in steps.
    pub states: Vec<State>,
}

/// The state of training after some steps.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct State {
    /// The solver's steps, the rounds of boosting, a network's updates, or the rows picked.
    pub step: usize,
    /// The loss or objective; for picked rows, the share of the rows that are still wrong.
    pub loss: Option<f64>,
    /// A bound on, or an estimate of, how far the objective is above its minimum.
    pub gap: Option<f64>,
}

#[derive(Debug, Default)]
pub struct Recorder(Mutex<Notes>);

#[derive(Debug, Default)]
struct Notes {
    /// The first is the model's own, and those of any members follow.
    courses: Vec<Course>,
    run: Vec<State>,
    /// The states that the run has had, and how often it was halved.
    seen: usize,
    halvings: u32,
    last: Option<State>,
}

impl Recorder {
    pub fn note(&self, trace: Trace) {
        let notes = &mut *self.0.lock().expect("no holder of the lock panics");
        match trace {
            Trace::State { step, loss, gap } => notes.add(State { step, loss, gap }),
            _ => {
                notes.end_run();
                notes.courses.push(Course::default());
            }
        }
    }

    pub fn finish(self) -> Vec<Course> {
        let mut notes = self.0.into_inner().expect("no holder of the lock panics");
        notes.end_run();
        notes.courses.split_off(usize::from(notes.courses.len() > 1))
    }
}

impl Notes {
    fn add(&mut self, state: State) {
        if self.last.is_some_and(|last| state.step <= last.step) {
            self.end_run();
        }
        if self.seen.trailing_zeros() >= self.halvings {
            self.run.push(state);
        }
        if self.run.len() == STATES {
            self.run = self.run.iter().copied().step_by(2).collect();
            self.halvings += 1;
        }
        (self.seen, self.last) = (self.seen + 1, Some(state));
    }

    fn end_run(&mut self) {
        let mut states = std::mem::take(&mut self.run);
        states.extend(self.last.take());
        states.dedup_by_key(|state| state.step);
        (self.seen, self.halvings) = (0, 0);

        let mut longest = self.courses.pop().unwrap_or_default();
        let length = |states: &[State]| states.last().map(|state| state.step);
        if length(&states) >= length(&longest.states) {
            longest.states = states;
        }
        self.courses.push(longest);
    }
}
