//! The model file: what a model puts into the container. `docs/model-files.md` describes it.
//!
//! Invariant: nothing from a file reaches a [`Model`] unchecked. The file is parsed into the mirror types here, its
//! checksum must match, and every index and length is validated. A file of any earlier format opens whole.

use mlt_core::{Delta, Predictor};
use serde::{Deserialize, Serialize};

use super::columns::{Columns, require_fills};
pub(super) use super::container::damaged;
use super::container::{FORMAT, Opened, floats, pack, require, unpack};
use super::estimator::{Estimator, Family};
use super::{Model, Summary};
use crate::certify::Quantity;
use crate::prepare::levels::Levels;
use crate::prepare::target::Outcome;
use crate::{Error, Result, Task};

/// The tensors of conformal scores: of the held-out rows, and where rows repeat, of the distinct ones.
const CALIBRATION: [&str; 2] = ["scores", "distinct_scores"];

#[derive(Serialize, Deserialize)]
struct Header {
    format: u64,
    summary: Summary,
    columns: Columns,
    classes: Vec<String>,
    range: Option<(f64, f64)>,
    estimator: Family,
}

impl Model {
    /// Returns the bytes of the model's file. The same model always gives the same bytes.
    ///
    /// # Errors
    /// If the names of columns, levels and words take over 100 MB, which the container cannot hold.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let (estimator, parameters) = self.estimator.to_parts();
        let (columns, encoding) = Columns::of(&self.encoder, &self.missing, self.zero_based);
        let range = if let Outcome::Number { range, .. } = self.outcome { range } else { None };
        let (summary, classes) = (self.summary.clone(), self.classes().to_vec());
        let header = Header { format: FORMAT, summary, columns, classes, range, estimator };
        let scores = CALIBRATION.into_iter().zip(&self.calibration).map(|(name, own)| (name.into(), own[..].into()));
        let encoding = encoding.map(|(name, values)| (name.into(), values.into()));
        pack(&header, parameters.into_iter().chain(encoding).chain(scores))
    }

    /// Opens the bytes of a model's file.
    ///
    /// # Errors
    /// [`Error::Damaged`] if they are not those of a whole model; [`Error::NewerFormat`]; [`Error::Refused`] if they are
    /// those of a [`Structure`](crate::explore::Structure).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::open(&unpack(bytes)?)
    }

    pub(crate) fn open(file: &Opened<'_>) -> Result<Self> {
        if file.is_structure {
            return Err(Error::Refused("this file holds clusters or components; open it as a `Structure`".into()));
        }
        let (Header { summary, columns, classes, range, estimator, .. }, tensors) = (file.header()?, &file.tensors);
        let (missing, zero_based) = (columns.missing.clone(), columns.zero_based);
        let encoder = columns.into_encoder(file)?;
        let estimator = Estimator::from_parts(estimator, (tensors, ""), (&encoder, classes.len()), &summary.model)?;
        if !estimator.takes_gaps() {
            require_fills(&encoder)?;
        }

        let outcome = match summary.task {
            Task::Classification if classes.len() >= 2 => Outcome::Classes(Levels::new(classes)),
            Task::Regression if classes.is_empty() && range.is_none_or(|(low, high)| low < high) => {
                Outcome::Number { log: summary.log_target, range }
            }
            _ => return Err(damaged("its classes or range do not suit its task")),
        };
        if let Some(certificate) = &summary.certificate {
            let suits = (certificate.quantity == Quantity::Error) == (summary.task == Task::Classification);
            require(
                suits && certificate.upper >= 0.0 && Delta::new(certificate.delta).is_ok(),
                "its certificate is invalid",
            )?;
        }
        let calibration = CALIBRATION
            .iter()
            .filter(|name| tensors.tensor(name).is_ok())
            .map(|name| floats(tensors, name))
            .collect::<Result<Vec<_>>>()?;
        let least = if summary.task == Task::Regression { 0.0 } else { -1.0 };
        require(calibration.iter().flatten().all(|&score| score >= least), "a held-out score is NaN or too low")?;
        Ok(Self { encoder, estimator, outcome, summary, missing, zero_based, calibration })
    }
}
