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
        let (mut values, mut starts, mut columns) =
            (Vec::with_capacity(x.n_rows() * x.entries_per_row()), Vec::new(), Vec::new());
        starts.extend(x.is_sparse().then_some(0.0));
        for row in (0..x.n_rows()).map(|row| x.row(row)) {
            row.for_each(|_, value| values.push(value));
            if x.is_sparse() {
                row.for_each(|column, _| columns.push(column as f64));
                starts.push(values.len() as f64);
            }
        }
        let mut parts = self.parts_beside_rows();
        parts.extend([("rows", values), ("row_starts", starts), ("row_columns", columns)]);
        parts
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
        let (values, starts, columns) = (tensor("rows")?, tensor("row_starts")?, tensor("row_columns")?);
        let values: Values<'static> = if values.iter().all(|&value| f64::from(value as f32) == value) {
            let single: Vec<f32> = values.iter().map(|&value| value as f32).collect();
            drop(values);
            single.into()
        } else {
            values.into()
        };
        let rows = if starts.is_empty() && columns.is_empty() {
            Features::dense(values, tensor("targets")?.len(), features)
        } else {
            check_whole("start", &starts, columns.len() + 1)?;
            check_whole("column", &columns, features)?;
            let starts: Vec<usize> = starts.iter().map(|&start| start as usize).collect();
            Features::sparse(starts, columns.iter().map(|&column| column as u32).collect::<Vec<_>>(), values, features)
        };
        Self::from_rows(rows.map_err(damaged)?, tensor, neighbors, outputs)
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
