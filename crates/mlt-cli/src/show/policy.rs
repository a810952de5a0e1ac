//! A solved decision process: its policy, and the enclosures of its values.

use mlt_core::Status;
use mlt_core::decimal::round_up;
use mlt_learn::certify::words::{count, whole};
use mlt_online::mdp::{Named, Solution};
use serde::Serialize;
use serde_json::Value;

use super::Page;

/// The significant digits that survive a round trip through an `f64`.
const SAFE_DIGITS: i32 = 15;

pub const ASSUMPTIONS: [&str; 2] = [
    "The table is the true process, once the probabilities of each state and action are divided by their sum.",
    "A value is the expected sum of discounted rewards. A state without rows is terminal, and worth 0.",
];

pub struct Solved {
    /// Describes the file.
    pub source: String,
    pub process: Named,
    pub solution: Solution,
    pub discount: f64,
    pub tolerance: f64,
}

#[derive(Serialize)]
pub struct State<'a> {
    pub name: &'a str,
    pub action: Option<&'a str>,
    pub lower: f64,
    pub upper: f64,
}

#[derive(Serialize)]
struct Json<'a> {
    discount: f64,
    tolerance: f64,
    status: String,
    width: f64,
    iterations: usize,
    transitions: usize,
    states: Vec<State<'a>>,
    seconds: Value,
}

impl Solved {
    pub fn states(&self) -> impl Iterator<Item = State<'_>> {
        let Solution { policy, lower, upper, .. } = &self.solution;
        self.process.states.iter().enumerate().map(|(state, name)| State {
            name,
            action: policy[state].map(|action| self.process.actions.get(action)),
            // Adding 0 turns −0 into 0.
            lower: lower[state] + 0.0,
            upper: upper[state] + 0.0,
        })
    }

    pub fn json(&self, seconds: Value) -> impl Serialize {
        let Solution { status, width, iterations, .. } = self.solution;
        Json {
            discount: self.discount,
            tolerance: self.tolerance,
            status: status.to_string(),
            width,
            iterations,
            transitions: self.process.mdp.n_transitions(),
            states: self.states().collect(),
            seconds,
        }
    }

    pub fn text(&self) -> String {
        let mut page = Page::default();
        page.entry("Data", [&self.source]).entry("Process", [self.size()]);
        page.gap().table("Policy", &self.table(usize::MAX));
        page.gap().entry("Guarantee", [self.claim()]).entry("Assumes", ASSUMPTIONS);
        page.finish()
    }

    pub fn size(&self) -> String {
        let terminal = self.solution.policy.iter().filter(|action| action.is_none()).count();
        format!(
            "{} ({} terminal), {} and {}, at discount {}",
            count(self.process.states.len(), "state"),
            whole(terminal),
            count(self.process.actions.len(), "action"),
            count(self.process.mdp.n_transitions(), "transition"),
            self.discount,
        )
    }

    pub fn claim(&self) -> String {
        let width = self.width();
        format!(
            "Each state's optimal value lies between its bounds, rounding included, and so does the value of this \
             policy, which loses at most {width} from any state."
        )
    }

    /// Says why the enclosures are wider than was asked, if they are.
    pub fn shortfall(&self) -> Option<String> {
        let cause = match self.solution.status {
            Status::Exact | Status::Converged => return None,
            Status::Cancelled => "the search was interrupted",
            Status::Budget => "rounding or the limit on work allows no better; raise --tol, or lower --discount",
        };
        Some(format!(
            "the enclosures hold, but are up to {} wide, above --tol {:e}: {cause}",
            self.width(),
            self.tolerance
        ))
    }

    /// Returns a header and the `most` first states, with bounds rounded outward to a hundredth of the tolerance.
    pub fn table(&self, most: usize) -> Vec<Vec<String>> {
        let decimals = (2.0 - self.tolerance.log10()).round().clamp(2.0, 20.0) as i32;
        let rows = self.states().take(most).map(|State { name, action, lower, upper }| {
            let [lower, upper] = [-ceiling(-lower, decimals), ceiling(upper, decimals)].map(|end| plain(end, decimals));
            vec![name.into(), action.unwrap_or("(terminal)").into(), lower, upper]
        });
        [["state", "action", "lower", "upper"].map(String::from).into()].into_iter().chain(rows).collect()
    }

    fn width(&self) -> String {
        format!("{:e}", round_up(self.solution.width.next_up(), 2).max(f64::MIN_POSITIVE))
    }
}

/// Returns a number whose shortest decimal is at least `value`, and has at most `decimals` places if an `f64` allows.
fn ceiling(value: f64, decimals: i32) -> f64 {
    let unit: f64 = format!("1e-{decimals}").parse().expect("a power of ten is a number");
    if value.abs() < unit {
        return if value > 0.0 { unit } else { 0.0 };
    }
    // The decimal of an `f64` may lie just below it, but not below the one before.
    let digits = value.abs().log10().floor() as i32 + 1 + decimals;
    if digits > SAFE_DIGITS { value.next_up() } else { round_up(value.next_up(), digits.max(1) as usize) }
}

/// Writes the shortest decimal of `value`, padded with zeros so that the points of a column line up.
fn plain(value: f64, decimals: i32) -> String {
    if value.abs() >= 1e16 {
        return format!("{value:e}");
    }
    let text = (value + 0.0).to_string();
    let (units, fraction) = text.split_once('.').unwrap_or((&text, ""));
    format!("{units}.{fraction:0<0$}", decimals as usize)
}
