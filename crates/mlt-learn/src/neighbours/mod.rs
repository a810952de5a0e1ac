//! Prediction by the vote or the mean of the `k` nearest training rows (Cover and Hart, 1967).
//!
//! Invariant: the neighbours are exact, and of two rows at the same distance the earlier is nearer.

mod model;
mod parts;
mod scales;
#[cfg(test)]
mod tests;
mod tune;
mod vote;

use mlt_core::{Context, Dataset, Error, Fit, Learner, Result, Status, Stop, check};
use mlt_unsup::Index;

pub use model::NeighbourModel;
use vote::Voters;

/// Nearest neighbours, for classes and for numbers.
///
/// A row votes with its weight, and one of weight 0 is left out. Weights that are whole numbers, the least of them 1,
/// are counts: a row of weight 3 also takes up to three of the `k` places, as three copies would.
///
/// ```
/// use mlt_learn::{Context, Dataset, Features, Learner, Neighbours, Predictor};
///
/// let data = Dataset::numbers(Features::dense(&[0.0, 1.0, 10.0, 11.0], 4, 1)?, &[2.0, 4.0, 20.0, 40.0][..])?;
/// let model = Neighbours::new().neighbors(2).fit(&data, &Context::default())?.model;
/// let mut scores = [0.0; 2];
/// model.scores(&Features::dense(&[-3.0, 9.0], 2, 1)?, &mut scores)?;
/// assert_eq!(scores, [3.0, 30.0]);
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Neighbours {
    neighbors: Option<usize>,
    standardize: bool,
}

impl Default for Neighbours {
    fn default() -> Self {
        Self::new()
    }
}

impl Neighbours {
    /// Returns the defaults: standardised columns, and `k` chosen from the data.
    pub fn new() -> Self {
        Self { neighbors: None, standardize: true }
    }

    /// Sets `k`. Without it, `k` is chosen by predicting a sample of the rows from the others, leaving out each row's
    /// copies or group too, or all but the earlier rows where there are times.
    #[must_use]
    pub fn neighbors(self, neighbors: impl Into<Option<usize>>) -> Self {
        Self { neighbors: neighbors.into(), ..self }
    }

    /// Sets whether each numeric column is divided by its standard deviation, as it is by default.
    #[must_use]
    pub fn standardize(self, standardize: bool) -> Self {
        Self { standardize, ..self }
    }
}

impl Learner for Neighbours {
    type Model = NeighbourModel;

    fn fit(&self, data: &Dataset<'_>, cx: &Context<'_>) -> Result<Fit<NeighbourModel>> {
        check::enough("fitting", "row", 1, data.n_rows())?;
        let weighty = data.weighty_rows();
        if weighty.is_empty() {
            return Err(Error::NoWeight);
        }
        let data = if weighty.len() < data.n_rows() {
            data.features().check_finite()?;
            data.select(&weighty)
        } else {
            data.view()
        };
        let voters = Voters::of(&data);
        self.neighbors.map_or(Ok(()), |k| voters.check_count(k))?;
        let scales = self.standardize.then(|| scales::measure(&data)).transpose()?;
        let index = Index::new(data.features(), scales.as_deref())?;
        let (neighbors, status) = match self.neighbors {
            Some(k) => (k, Status::Exact),
            None => tune::choose(&data, &index, &voters, cx)?,
        };
        Ok(Fit { model: NeighbourModel::new(index, voters, neighbors), stop: Stop::new(status) })
    }
}
