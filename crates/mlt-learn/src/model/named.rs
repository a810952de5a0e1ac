//! Predicting from values that come with their columns' names, as a request to a service has them.

use super::{Model, Prediction, RowPredictor, Value};
use crate::{Error, Result};

/// Predicts one row at a time from named values, on the caller's thread. Keep one for each thread or request.
///
/// ```
/// use mlt_learn::{Model, Value};
///
/// # let bytes = include_bytes!("../../../../docs/examples/species.mlt");
/// let model = Model::from_bytes(bytes)?;
/// let mut predictor = model.named_predictor();
/// let mut row: Vec<(String, Value)> = model.inputs().into_iter().map(|name| (name, Value::Missing)).collect();
/// assert!(predictor.predict(&row)?.class().is_some());
/// row.pop();
/// assert!(predictor.predict(&row).is_err());
/// # Ok::<(), mlt_learn::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct NamedPredictor<'a> {
    model: &'a Model,
    rows: RowPredictor<'a>,
    inputs: Vec<String>,
    /// The places of the inputs, sorted by their names in lower case.
    sorted: Vec<usize>,
}

impl NamedPredictor<'_> {
    /// Predicts from a value for each of [`Model::inputs`], in any order and letter case. Other names are ignored.
    /// Values are read as by [`RowPredictor::predict`].
    ///
    /// # Errors
    /// If an input is not named, so that a misspelt name cannot pass for [`Value::Missing`], or is named twice; or if a
    /// value is infinite, has no logarithm, or should be a number and is not.
    pub fn predict<'v>(&mut self, row: &[(impl AsRef<str>, impl Into<Value<'v>> + Copy)]) -> Result<Prediction<'_>> {
        let (mut values, mut sources) = (vec![Value::Missing; self.inputs.len()], vec![None; self.inputs.len()]);
        for (at, (name, value)) in row.iter().enumerate() {
            let Some(place) = self.place_of(name.as_ref()) else { continue };
            if let Some(first) = sources[place].replace(at + 1) {
                let wanted = self.inputs[place].clone();
                return Err(mlt_core::Error::AmbiguousColumn { wanted, first, second: at + 1 }.into());
            }
            values[place] = (*value).into();
        }
        match sources.iter().position(Option::is_none) {
            Some(place) => Err(Error::MissingColumn { column: format!("column `{}`", self.inputs[place]) }),
            None => self.rows.predict(&values),
        }
    }

    /// Finds the input that `name` stands for. Where training columns differ only in case, the spelling must be exact.
    fn place_of(&self, name: &str) -> Option<usize> {
        let order = |place: &usize| folded(&self.inputs[*place]).cmp(folded(name));
        let rest = &self.sorted[self.sorted.partition_point(|place| order(place).is_lt())..];
        let alike = &rest[..rest.iter().take_while(|place| order(place).is_eq()).count()];
        alike.iter().copied().find(|&place| self.inputs[place] == name).or_else(|| match alike {
            &[only] if !self.model.header().iter().any(|own| own == name) => Some(only),
            _ => None,
        })
    }
}

fn folded(name: &str) -> impl Iterator<Item = char> {
    name.chars().flat_map(char::to_lowercase)
}

impl Model {
    /// Prepares to predict single rows of named values. [`row_predictor`](Self::row_predictor) is quicker: it takes
    /// them in a fixed order, and allocates nothing for a row.
    pub fn named_predictor(&self) -> NamedPredictor<'_> {
        let inputs = self.inputs();
        let mut sorted = Vec::from_iter(0..inputs.len());
        sorted.sort_by(|&a, &b| folded(&inputs[a]).cmp(folded(&inputs[b])));
        NamedPredictor { model: self, rows: self.row_predictor(), inputs, sorted }
    }
}

impl From<i32> for Value<'_> {
    fn from(value: i32) -> Self {
        Self::Number(value.into())
    }
}

impl From<u32> for Value<'_> {
    fn from(value: u32) -> Self {
        Self::Number(value.into())
    }
}

impl<'a> From<&'a String> for Value<'a> {
    fn from(text: &'a String) -> Self {
        Self::Text(text)
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}
