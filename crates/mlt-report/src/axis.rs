//! What an axis measures, and how.

use crate::text;

/// A named axis. By default it is linear and just covers the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub(crate) name: String,
    pub(crate) log: bool,
    pub(crate) range: Option<(f64, f64)>,
    pub(crate) percent: bool,
    pub(crate) whole: bool,
}

impl Axis {
    /// Starts an axis. The name should give the unit.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: text::name(name), log: false, range: None, percent: false, whole: false }
    }

    /// Makes the axis logarithmic. Values that are not above 0 are left out.
    #[must_use]
    pub fn log(self) -> Self {
        Self { log: true, ..self }
    }

    /// Fixes the ends, and cuts off what lies beyond. Ends that are out of order or cannot be drawn are ignored.
    #[must_use]
    pub fn range(self, low: f64, high: f64) -> Self {
        Self { range: Some((low, high)), ..self }
    }

    /// Labels the values, which are shares of 1, as percentages.
    #[must_use]
    pub fn percent(self) -> Self {
        Self { percent: true, ..self }
    }

    /// Puts ticks at whole numbers only.
    #[must_use]
    pub fn whole(self) -> Self {
        Self { whole: true, ..self }
    }

    /// Tells whether a value has a place on the axis.
    pub(crate) fn takes(&self, value: f64) -> bool {
        value.is_finite() && (!self.log || value > 0.0)
    }

    /// Tells whether a value is to be written as a percentage, and can be.
    pub(crate) fn is_percent_at(&self, value: f64) -> bool {
        self.percent && (100.0 * value).is_finite()
    }

    /// Writes a value for a reader.
    pub(crate) fn label(&self, value: f64) -> String {
        if self.is_percent_at(value) { format!("{}%", text::rounded(100.0 * value)) } else { text::rounded(value) }
    }
}
