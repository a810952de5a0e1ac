//! Whether certificates reach the limit that a pipeline asked for.

use std::fmt;

use mlt_learn::Certificate;
use serde_json::{Value, json};

use crate::failure::Failure;

#[derive(Debug)]
pub struct Gate {
    limit: f64,
    shortfall: Option<String>,
}

impl Gate {
    /// Takes what falls short of the `limit`: each by its name, with its certificate if it has one.
    pub fn new<'a>(limit: f64, failing: impl IntoIterator<Item = (&'a str, Option<&'a Certificate>)>) -> Self {
        let describe = |(name, certificate): (&str, Option<&Certificate>)| match certificate {
            Some(certificate) => format!("the bound for {name} is {}", certificate.spell(certificate.bound())),
            None => format!("{name} has no certificate"),
        };
        let failing: Vec<String> = failing.into_iter().map(describe).collect();
        let shortfall =
            (!failing.is_empty()).then(|| format!("{}, against a limit of {limit}", failing.join(", and ")));
        Self { limit, shortfall }
    }

    pub fn is_met(&self) -> bool {
        self.shortfall.is_none()
    }

    pub fn json(&self) -> Value {
        json!({"limit": self.limit, "met": self.is_met()})
    }

    /// Ends a command.
    pub fn close(self) -> Result<(), Failure> {
        self.shortfall.map_or(Ok(()), |shortfall| Err(Failure::Gate(shortfall)))
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.shortfall {
            Some(shortfall) => write!(f, "Not met: {shortfall}."),
            None => write!(f, "Met: every bound reaches {}.", self.limit),
        }
    }
}
