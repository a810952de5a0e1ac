//! The page of `mlt mdp`.

use std::cmp::Reverse;

use mlt_learn::certify::words::whole;
use mlt_report::{Axis, Bars, Figure, Intervals, Page, Plot};

use crate::show::policy::{ASSUMPTIONS, Solved};

/// States or actions that get a line of their own in a chart.
const DRAWN: usize = 30;
/// States that the table lists.
const LISTED: usize = 200;

pub fn page(solved: &Solved) -> Page {
    let states = solved.process.states.len();
    let mut page = Page::new("A policy and its values", solved.claim()).assumptions(ASSUMPTIONS);
    if let Some(shortfall) = solved.shortfall() {
        page = page.paragraph(format!("Note: {shortfall}."));
    }
    page = page.figure(values(solved)).figure(actions(solved)).heading("Policy");
    if states > LISTED {
        page = page.paragraph(format!("The first {LISTED} of {} states; the command prints all.", whole(states)));
    }
    let mut rows = solved.table(LISTED);
    page.table(rows.remove(0), rows).heading("Process").paragraph(&solved.source).paragraph(solved.size())
}

fn values(solved: &Solved) -> Figure {
    let (title, axis) = ("The optimal value of each state", Axis::new("value"));
    if solved.process.states.len() <= DRAWN {
        let chart = solved.states().fold(Intervals::new(axis), |chart, state| {
            chart.interval(state.name, state.lower, state.lower.midpoint(state.upper), state.upper)
        });
        return Figure::new(title, chart).caption("An enclosure is usually narrower than its dot.");
    }
    let mut values = Vec::from_iter(solved.states().map(|state| state.lower.midpoint(state.upper)));
    values.sort_by(|a, b| b.total_cmp(a));
    let plot = Plot::new(Axis::new("states, from the best").whole(), axis).line("", (1..).map(f64::from).zip(values));
    Figure::new(title, plot).caption("The middle of each enclosure, in decreasing order.")
}

fn actions(solved: &Solved) -> Figure {
    let mut uses = Vec::from_iter(solved.process.actions.iter().map(|name| (name, 0_u32)));
    solved.solution.policy.iter().flatten().for_each(|&action| uses[action as usize].1 += 1);
    uses.sort_by_key(|&(_, states)| Reverse(states));
    let bars = Bars::new(Axis::new("states").whole());
    let bars = uses.iter().take(DRAWN).fold(bars, |bars, &(name, states)| bars.bar(name, f64::from(states)));
    Figure::new("The commonest actions", bars).caption("The number of states in which the policy takes each.")
}
