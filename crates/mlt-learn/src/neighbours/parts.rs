//! A neighbour model as named lists of numbers, for model files. The index is rebuilt on loading.

use mlt_core::{Features, Values, check, limits};
use mlt_unsup::Index;

use super::NeighbourModel;
use super::vote::Voters;
use crate::{Error, Result};

/// Returns the tensor of a given name.
type Tensors<'a> = &'a dyn Fn(&str) -> Result<Vec<f64>>;

fn damaged(cause: mlt_core::Error) -> Error {
    Error::Damaged(cause.to_string())
}

/// Checks that all `values` are whole numbers below `end`.
fn check_whole(what: &'static str, values: &[f64], end: usize) -> Result<()> {
    let holds = |value: f64| value.fract() == 0.0 && (0.0..end as f64).contains(&value);
    check::each(what, values, "a whole number in range", holds).map_err(damaged)
}

impl NeighbourModel {
    /// Returns everything but `k`: the [`parts_beside_rows`](Self::parts_beside_rows), then `rows`, the stored values
    /// row by row. For sparse rows, `row_starts` and `row_columns` place those values; for dense ones they are empty.
    pub fn parts(&self) -> Vec<(&'static str, Vec<f64>)> {
        let x = self.index.rows();
        let mut values = Vec::with_capacity(x.n_rows() * x.entries_per_row());
        (0..x.n_rows()).for_each(|row| x.row(row).for_each(|_, value| values.push(value)));
        self.parts_beside_rows().into_iter().chain([("rows", values)]).chain(self.places()).collect()
    }

    /// Returns `row_starts` and `row_columns`.
    pub(crate) fn places(&self) -> Vec<(&'static str, Vec<f64>)> {
        let (x, mut starts, mut columns) = (self.index.rows(), Vec::new(), Vec::new());
        if x.is_sparse() {
            starts.push(0.0);
            for row in 0..x.n_rows() {
                x.row(row).for_each(|column, _| columns.push(column as f64));
                starts.push(columns.len() as f64);
            }
        }
        vec![("row_starts", starts), ("row_columns", columns)]
    }

    /// Returns `scales` for the columns; `targets` and `weights` (empty if there are none) for the rows; and `classes`,
    /// their number, or 0 for a model of numbers.
    pub fn parts_beside_rows(&self) -> Vec<(&'static str, Vec<f64>)> {
        vec![
            ("scales", self.index.scales().to_vec()),
            ("targets", self.voters.targets.clone()),
            ("weights", self.voters.weights.clone()),
            ("classes", vec![self.voters.classes as f64]),
        ]
    }

    /// Undoes [`parts`](Self::parts).
    ///
    /// # Errors
    /// If a tensor is missing, holds a value out of range, or disagrees with another or with the given sizes.
    pub fn from_parts(tensor: Tensors<'_>, features: usize, neighbors: usize, outputs: usize) -> Result<Self> {
        let values = tensor("rows")?;
        let values: Values<'static> = if values.iter().all(|&value| f64::from(value as f32) == value) {
            let single: Vec<f32> = values.iter().map(|&value| value as f32).collect();
            drop(values);
            single.into()
        } else {
            values.into()
        };
        Self::from_rows(Self::placed(values, tensor, features)?, tensor, neighbors, outputs)
    }

    /// Returns the rows that the stored `values` make with their [`places`](Self::places).
    pub(crate) fn placed(values: Values<'static>, tensor: Tensors<'_>, features: usize) -> Result<Features<'static>> {
        let (starts, columns) = (tensor("row_starts")?, tensor("row_columns")?);
        let rows = if starts.is_empty() && columns.is_empty() {
            Features::dense(values, tensor("targets")?.len(), features)
        } else {
            check_whole("start", &starts, columns.len() + 1)?;
            check_whole("column", &columns, features)?;
            let starts: Vec<usize> = starts.iter().map(|&start| start as usize).collect();
            Features::sparse(starts, columns.iter().map(|&column| column as u32).collect::<Vec<_>>(), values, features)
        };
        rows.map_err(damaged)
    }

    /// Joins stored `rows`, which it does not copy, to the [`parts_beside_rows`](Self::parts_beside_rows).
    ///
    /// # Errors
    /// As [`from_parts`](Self::from_parts).
    pub fn from_rows(rows: Features<'static>, tensor: Tensors<'_>, neighbors: usize, outputs: usize) -> Result<Self> {
        let (scales, targets, weights, classes) =
            (tensor("scales")?, tensor("targets")?, tensor("weights")?, tensor("classes")?);
        check::length("counts of classes", 1, classes.len()).map_err(damaged)?;
        check_whole("count of classes", &classes, limits::CLASSES + 1)?;
        let voters = Voters::new(targets, classes[0] as usize, weights);
        if voters.classes > 0 {
            check_whole("class", &voters.targets, voters.classes)?;
        }
        let build = || {
            check::that(voters.classes != 1, "classes", 1.0, "0, or at least 2")?;
            check::length("outputs", outputs, voters.n_outputs())?;
            check::length("targets", rows.n_rows(), voters.targets.len())?;
            check::each("target", &voters.targets, "finite", f64::is_finite)?;
            if !voters.weights.is_empty() {
                check::length("weights", rows.n_rows(), voters.weights.len())?;
                check::each("weight", &voters.weights, "positive", |weight| weight > 0.0 && weight.is_finite())?;
            }
            voters.check_count(neighbors)?;
            Ok(Self::new(Index::owning(rows, Some(&scales))?, voters, neighbors))
        };
        build().map_err(damaged)
    }
}
