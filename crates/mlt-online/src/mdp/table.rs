//! The table of transitions, grouped by state and action.
//!
//! Invariants: the pairs of a state and an action are in increasing order, each keeps its rows in the order given, and
//! a stored probability is within `(rows + 2)·ε/2`, relatively, of the exact share of its pair's total.

use std::ops::Range;

use mlt_core::{Error, Result, check};

use super::buffer::with_room;

/// The most states, and the most rows.
pub(super) const MOST: usize = u32::MAX as usize - 1;

/// One row of a table: in `state`, `action` leads to `next` with `probability`, and then pays `reward`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Transition {
    /// Where the step starts, from 0.
    pub state: u32,
    /// What is done. States need not have the same actions.
    pub action: u32,
    /// Where the step ends.
    pub next: u32,
    /// The chance of this row, given the state and the action.
    pub probability: f64,
    /// What this row pays.
    pub reward: f64,
}

/// One way in which an action may turn out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Outcome {
    /// Where the step ends.
    pub next: u32,
    /// Its chance, which may be 0.
    pub probability: f64,
    /// What it pays.
    pub reward: f64,
}

/// Sparse rows of weights on states.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Rows {
    pub starts: Vec<u32>,
    pub next: Vec<u32>,
    pub weights: Vec<f64>,
}

impl Rows {
    #[inline]
    pub fn range(&self, row: usize) -> Range<usize> {
        self.starts[row] as usize..self.starts[row + 1] as usize
    }

    #[inline]
    pub fn entries(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, f64)> {
        let range = self.range(row);
        self.next[range.clone()].iter().zip(&self.weights[range]).map(|(&next, &weight)| (next as usize, weight))
    }

    #[inline]
    pub fn dot(&self, row: usize, values: &[f64]) -> f64 {
        self.entries(row).map(|(next, weight)| weight * values[next]).sum()
    }

    /// Leaves no row, and keeps the memory.
    pub fn reset(&mut self) {
        self.starts.clear();
        self.starts.push(0);
        self.next.clear();
        self.weights.clear();
    }

    #[inline]
    pub fn push(&mut self, next: usize, weight: f64) {
        self.next.push(next as u32);
        self.weights.push(weight);
    }

    #[inline]
    pub fn end_row(&mut self) {
        self.starts.push(self.next.len() as u32);
    }
}

/// A finite Markov decision process.
#[derive(Debug, Clone, PartialEq)]
pub struct Mdp {
    /// Where each state's pairs start.
    first_pairs: Vec<u32>,
    /// The action of each pair.
    pub(super) actions: Vec<u32>,
    /// The probabilities of each pair.
    pub(super) rows: Rows,
    /// The reward of each transition.
    pub(super) rewards: Vec<f64>,
}

/// Consecutive rows of the input with one state and one action.
#[derive(Clone, Copy)]
pub(super) struct Run {
    state: u32,
    action: u32,
    start: u32,
    end: u32,
}

impl Run {
    /// Adds the next `row`, from 0, to `runs`.
    #[inline]
    pub fn extend(runs: &mut Vec<Self>, state: u32, action: u32, row: usize) {
        match runs.last_mut() {
            Some(run) if run.pair() == (state, action) => run.end += 1,
            _ => runs.push(Self { state, action, start: row as u32, end: row as u32 + 1 }),
        }
    }

    fn pair(&self) -> (u32, u32) {
        (self.state, self.action)
    }

    fn rows(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Mdp {
    /// How far from 1 the probabilities of a state and an action may sum: enough for twenty, rounded to six decimals.
    pub const SLACK: f64 = 1e-5;

    /// Builds a process on the states `0..states` from rows in any order. A state without rows is terminal, and is
    /// worth 0. Repeated transitions add up.
    ///
    /// The probabilities of each state and action are divided by their sum, so 0.333333 three times means exactly a
    /// third each. Enclosures are those of this process.
    ///
    /// # Errors
    /// [`Error::Value`], with the row from 1, if a state is out of range, a probability is negative, a number is not
    /// finite, or a sum is further than [`SLACK`](Self::SLACK) from 1. Also if there is no state, or if the states or
    /// the rows outnumber a `u32`.
    pub fn new(states: usize, transitions: impl IntoIterator<Item = Transition>) -> Result<Self> {
        check::enough("a decision process", "state", 1, states)?;
        check::within("states", states, MOST)?;
        let transitions = transitions.into_iter();
        let expected = transitions.size_hint().0;
        check::within("transitions", expected, MOST)?;
        let (mut next, mut weights) = (with_room(expected), with_room(expected));
        let (mut rewards, mut runs) = (with_room(expected), Vec::<Run>::new());
        for (row, transition) in transitions.enumerate() {
            check::within("transitions", row + 1, MOST)?;
            check_row(&transition, states, row + 1)?;
            Run::extend(&mut runs, transition.state, transition.action, row);
            next.push(transition.next);
            weights.push(transition.probability);
            rewards.push(transition.reward);
        }
        Self::from_columns(states, runs, next, weights, rewards)
    }

    /// Groups rows that are valid one by one.
    pub(super) fn from_columns(
        states: usize,
        mut runs: Vec<Run>,
        mut next: Vec<u32>,
        mut weights: Vec<f64>,
        mut rewards: Vec<f64>,
    ) -> Result<Self> {
        if !runs.is_sorted_by_key(Run::pair) {
            runs = sorted(&runs, states);
            (next, weights, rewards) = (gather(&runs, next), gather(&runs, weights), gather(&runs, rewards));
        }

        let (mut starts, mut actions) = (with_room(runs.len() + 1), with_room(runs.len()));
        let (mut first_pairs, mut end) = (with_room(states + 1), 0);
        for pair in runs.chunk_by(|a, b| a.pair() == b.pair()) {
            let start = end;
            end += pair.iter().map(|run| run.rows().len()).sum::<usize>();
            normalise(&mut weights[start..end], pair[0].start as usize + 1)?;
            first_pairs.resize(pair[0].state as usize + 1, actions.len() as u32);
            actions.push(pair[0].action);
            starts.push(start as u32);
        }
        starts.push(end as u32);
        first_pairs.resize(states + 1, actions.len() as u32);
        Ok(Self { first_pairs, actions, rows: Rows { starts, next, weights }, rewards })
    }

    /// Returns the number of states.
    pub fn n_states(&self) -> usize {
        self.first_pairs.len() - 1
    }

    /// Returns the number of rows.
    pub fn n_transitions(&self) -> usize {
        self.rewards.len()
    }

    /// Returns a state's actions in increasing order: none if it is terminal or does not exist.
    pub fn actions(&self, state: u32) -> &[u32] {
        if (state as usize) < self.n_states() { &self.actions[self.pairs(state as usize)] } else { &[] }
    }

    /// Returns the rows of a state and an action, in the order given: none if the state lacks the action.
    pub fn outcomes(&self, state: u32, action: u32) -> impl ExactSizeIterator<Item = Outcome> + Clone {
        let place = self.actions(state).binary_search(&action);
        let rows = place.map_or(0..0, |place| self.rows.range(self.pairs(state as usize).start + place));
        rows.map(|row| Outcome {
            next: self.rows.next[row],
            probability: self.rows.weights[row],
            reward: self.rewards[row],
        })
    }

    #[inline]
    pub(super) fn pairs(&self, state: usize) -> Range<usize> {
        self.first_pairs[state] as usize..self.first_pairs[state + 1] as usize
    }

    pub(super) fn state_of(&self, pair: usize) -> usize {
        self.first_pairs.partition_point(|&first| first as usize <= pair) - 1
    }

    /// Returns the process in which each state has only the action of `policy`, with the same stored numbers.
    pub(super) fn following(&self, policy: &[Option<u32>]) -> Result<Self> {
        check::length("entries of the policy", self.n_states(), policy.len())?;
        let mut kept = Self { first_pairs: vec![0], actions: Vec::new(), rows: Rows::default(), rewards: Vec::new() };
        kept.rows.reset();
        for (state, &choice) in (0..).zip(policy) {
            let actions = self.actions(state);
            if !choice.map_or(actions.is_empty(), |action| actions.binary_search(&action).is_ok()) {
                let choice = choice.map_or("no action".into(), |action| format!("action {action}"));
                return Err(Error::Learner(format!(
                    "the policy takes {choice} in state {state}, which has {actions:?}"
                )));
            }
            if let Some(action) = choice {
                for outcome in self.outcomes(state, action) {
                    kept.rows.push(outcome.next as usize, outcome.probability);
                    kept.rewards.push(outcome.reward);
                }
                kept.rows.end_row();
                kept.actions.push(action);
            }
            kept.first_pairs.push(kept.actions.len() as u32);
        }
        Ok(kept)
    }
}

#[inline]
fn check_row(
    &Transition { state, next, probability, reward, .. }: &Transition,
    states: usize,
    row: usize,
) -> Result<()> {
    if state.max(next) as usize >= states {
        let what = if state >= next { "state" } else { "next state" };
        return Err(Error::Value { what, row, value: state.max(next).into(), expected: "below the number of states" });
    }
    check_numbers(probability, reward, row)
}

#[inline]
pub(super) fn check_numbers(probability: f64, reward: f64, row: usize) -> Result<()> {
    if !(0.0..=1.0 + Mdp::SLACK).contains(&probability) {
        Err(Error::Value { what: "probability", row, value: probability, expected: "from 0 to 1" })
    } else if !reward.is_finite() {
        Err(Error::Value { what: "reward", row, value: reward, expected: "finite" })
    } else {
        Ok(())
    }
}

/// Divides the probabilities of the pair that starts in `row` by their sum.
#[inline]
fn normalise(probabilities: &mut [f64], row: usize) -> Result<()> {
    let total: f64 = probabilities.iter().sum();
    if (total - 1.0).abs() > Mdp::SLACK {
        let (what, value) = ("sum of the probabilities for the state and action", (total * 1e12).round() / 1e12);
        return Err(Error::Value { what, row, value, expected: "1" });
    }
    if total != 1.0 {
        probabilities.iter_mut().for_each(|probability| *probability /= total);
    }
    Ok(())
}

/// Sorts stably by state, by counting, and then by action.
fn sorted(runs: &[Run], states: usize) -> Vec<Run> {
    let mut places = vec![0_u32; states + 1];
    runs.iter().for_each(|run| places[run.state as usize + 1] += 1);
    (0..states).for_each(|state| places[state + 1] += places[state]);
    let mut sorted = runs.to_vec();
    for run in runs {
        let place = &mut places[run.state as usize];
        sorted[*place as usize] = *run;
        *place += 1;
    }
    sorted.chunk_by_mut(|a, b| a.state == b.state).for_each(|runs| runs.sort_by_key(|run| run.action));
    sorted
}

fn gather<T: Copy>(runs: &[Run], column: Vec<T>) -> Vec<T> {
    let mut gathered = with_room(column.len());
    gathered.extend(runs.iter().flat_map(Run::rows).map(|row| column[row]));
    gathered
}
