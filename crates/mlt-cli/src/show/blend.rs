//! A blend of forecasts, with its regret.

use mlt_learn::certify::words::{above, count, near, whole};
use mlt_online::experts::Aggregator;
use serde_json::{Value, json};

use super::Page;

/// An aggregator, and the counts of what it was given.
pub struct Blended {
    pub aggregator: Aggregator,
    pub source: String,
    pub names: Vec<String>,
    pub rows: usize,
    range: (f64, f64),
    missing: Vec<usize>,
}

impl Blended {
    pub fn new(aggregator: Aggregator, range: (f64, f64)) -> Self {
        let missing = vec![0; aggregator.losses().len()];
        Self { aggregator, source: String::new(), names: Vec::new(), rows: 0, range, missing }
    }

    /// Returns the blend of a row, and then learns from its truth. NaN is a missing value.
    pub fn add(&mut self, forecasts: &[f64], truth: f64) -> mlt_online::Result<f64> {
        let blend = self.aggregator.predict(forecasts)?;
        let value = blend.value();
        if !truth.is_nan() {
            blend.update(truth)?;
        }
        self.missing.iter_mut().zip(forecasts).for_each(|(count, own)| *count += usize::from(own.is_nan()));
        self.rows += 1;
        Ok(value)
    }

    fn best(&self) -> Option<&String> {
        let regret = self.aggregator.regret();
        let at = self.aggregator.losses().iter().position(|&loss| loss == regret.best_loss);
        self.names.get(at.filter(|_| regret.rounds > 0)?)
    }

    pub fn claim(&self) -> String {
        let Some(best) = self.best() else { return "No row has a truth, so the weights are still equal.".into() };
        let regret = self.aggregator.regret();
        format!(
            "The blend lost {} and the best forecast, {best}, lost {}. The regret is {}, and on any data at most {}.",
            near(regret.loss, 6),
            near(regret.best_loss, 6),
            near(regret.value(), 3),
            above(regret.bound)
        )
    }

    pub fn rules(&self) -> Vec<String> {
        let (low, high) = self.range;
        let mut rules = vec![format!("A loss is a sum of squared errors, with {low} to {high} scaled to 0 to 1.")];
        if self.missing.iter().any(|&count| count > 0) {
            rules.push(
                "A missing forecast is charged the blend's loss. A row with none gets the middle of the range.".into(),
            );
        }
        rules
    }

    pub fn counts(&self) -> String {
        let unscored = self.rows - self.aggregator.regret().rounds as usize;
        format!("{} blended, {} without a truth", count(self.rows, "row"), whole(unscored))
    }

    /// Returns a header, and a row for each forecast.
    pub fn table(&self) -> Vec<Vec<String>> {
        let (losses, weights) = (self.aggregator.losses(), self.aggregator.weights());
        let row = |at: usize| {
            vec![
                self.names[at].clone(),
                near(losses[at], 6),
                format!("{:.1}%", 100.0 * weights[at]),
                whole(self.missing[at]),
            ]
        };
        let header = ["column", "loss", "weight", "missing"].map(String::from);
        [header.into()].into_iter().chain((0..self.names.len()).map(row)).collect()
    }

    pub fn text(&self) -> String {
        let mut page = Page::default();
        page.entry("Data", [&self.source]).entry("Rows", [self.counts()]).gap().table("Forecasts", &self.table());
        page.gap().entry("Blend", [self.claim()].into_iter().chain(self.rules()));
        page.finish()
    }

    pub fn json(&self) -> Value {
        let regret = self.aggregator.regret();
        json!({
            "rows": {"read": self.rows, "scored": regret.rounds},
            "range": self.range,
            "loss": regret.loss,
            "best_expert": self.best(),
            "best_expert_loss": regret.best_loss,
            "regret": regret.value(),
            "regret_bound": regret.bound,
            "experts": self.names,
            "weights": self.aggregator.weights(),
            "expert_losses": self.aggregator.losses(),
            "missing": self.missing,
        })
    }
}
