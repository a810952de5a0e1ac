//! The values of one policy by sparse Gaussian elimination, whose cost does not depend on the discount.
//!
//! States are eliminated after their successors, as far as cycles allow, so paths, trees and deterministic policies
//! take linear time however they are numbered. A pivot is a sum of positive terms (Grassmann, Taksar and Heyman, 1985).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::chain::Chain;
use super::table::Rows;

/// The entries that elimination may store beyond a few times the chain's own: about 100 MB.
const MOST_FILL: usize = 1 << 23;

/// Writes the solution to `values` and returns the work it took, unless that would exceed `budget`.
pub(super) fn eliminate(chain: &Chain, values: &mut [f64], budget: usize) -> Option<usize> {
    let order = successors_first(&chain.rows);
    let mut places = vec![0; order.len()];
    (0..).zip(&order).for_each(|(place, &state): (u32, _)| places[state as usize] = place);
    let most_entries = (MOST_FILL + 4 * chain.size()).min(u32::MAX as usize - order.len());

    // By place: each solved equation refers to later places alone.
    let (mut solved, mut sides) = (Rows::default(), Vec::<(f64, f64)>::with_capacity(order.len()));
    solved.reset();
    let mut row = Row { weights: vec![0.0; order.len()], earlier: BinaryHeap::new(), later: Vec::new() };
    let mut work = 0;
    for (place, state) in order.iter().map(|&state| state as usize).enumerate() {
        let (mut reward, mut leak) = (chain.rewards[state], chain.leaks[state]);
        chain.rows.entries(state).for_each(|(next, weight)| row.add(place, places[next] as usize, weight));
        while let Some(Reverse(earlier)) = row.earlier.pop() {
            let share = std::mem::take(&mut row.weights[earlier]);
            (reward, leak) = (reward + share * sides[earlier].0, leak + share * sides[earlier].1);
            solved.entries(earlier).for_each(|(next, weight)| row.add(place, next, share * weight));
            work += 1 + solved.range(earlier).len();
        }
        let pivot = leak + row.later.iter().map(|&later| row.weights[later]).sum::<f64>();
        row.later.drain(..).for_each(|later| solved.push(later, std::mem::take(&mut row.weights[later]) / pivot));
        solved.end_row();
        sides.push((reward / pivot, leak / pivot));
        if work > budget || solved.next.len() > most_entries {
            return None;
        }
    }
    let mut by_place = row.weights;
    for (place, &state) in order.iter().enumerate().rev() {
        by_place[place] = sides[place].0 + solved.dot(place, &by_place);
        values[state as usize] = by_place[place];
    }
    Some(work)
}

/// The equation being solved, with the places at which its weights are not 0.
struct Row {
    weights: Vec<f64>,
    earlier: BinaryHeap<Reverse<usize>>,
    later: Vec<usize>,
}

impl Row {
    #[inline]
    fn add(&mut self, own: usize, place: usize, weight: f64) {
        // The pivot accounts for the state's own weight. Dropping tiny ones avoids slow subnormal arithmetic.
        if place == own || weight < 1e-150 {
            return;
        }
        if self.weights[place] == 0.0 {
            if place < own { self.earlier.push(Reverse(place)) } else { self.later.push(place) }
        }
        self.weights[place] += weight;
    }
}

/// Returns the states in the order in which a depth-first search leaves them.
fn successors_first(rows: &Rows) -> Vec<u32> {
    let states = rows.starts.len() - 1;
    let (mut order, mut seen, mut path) = (Vec::with_capacity(states), vec![false; states], Vec::new());
    for root in 0..states {
        if !std::mem::replace(&mut seen[root], true) {
            path.push((root, rows.range(root)));
        }
        while let Some((state, entries)) = path.last_mut() {
            if let Some(next) = entries.map(|entry| rows.next[entry] as usize).find(|&next| !seen[next]) {
                seen[next] = true;
                path.push((next, rows.range(next)));
            } else {
                order.push(*state as u32);
                path.pop();
            }
        }
    }
    order
}
