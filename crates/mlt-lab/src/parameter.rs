//! The numbers that a user may change in an experiment.

use crate::Error;

/// A number that a user may change, within a range over which the experiment stays quick.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Parameter {
    /// The name to set it by.
    pub name: &'static str,
    /// What it is, in a few words.
    pub meaning: &'static str,
    /// Its value unless set.
    pub default: f64,
    /// The least value allowed.
    pub least: f64,
    /// The greatest value allowed.
    pub most: f64,
    /// Whether only whole numbers are allowed.
    pub is_whole: bool,
}

impl Parameter {
    pub(crate) const fn whole(name: &'static str, meaning: &'static str, default: u32, range: [u32; 2]) -> Self {
        Self { is_whole: true, ..Self::real(name, meaning, default as f64, [range[0] as f64, range[1] as f64]) }
    }

    pub(crate) const fn real(name: &'static str, meaning: &'static str, default: f64, range: [f64; 2]) -> Self {
        assert!(range[0] <= default && default <= range[1], "the default lies outside the range");
        Self { name, meaning, default, least: range[0], most: range[1], is_whole: false }
    }

    /// Describes the values allowed, as in "a whole number from 1 to 10".
    pub fn range(&self) -> String {
        format!("{} from {} to {}", if self.is_whole { "a whole number" } else { "a number" }, self.least, self.most)
    }

    pub(crate) fn check(self, value: f64) -> Result<f64, Error> {
        let allowed = (self.least..=self.most).contains(&value) && (!self.is_whole || value.fract() == 0.0);
        if allowed { Ok(value) } else { Err(Error::Range { parameter: self, value }) }
    }
}
