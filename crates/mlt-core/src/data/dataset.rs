//! Features with their targets, weights, and what is known of how the rows depend on each other.
//!
//! Invariant: every per-row array has one entry for each row; targets, weights and times are finite.

use std::borrow::Cow;

use crate::{Error, Features, Result, check, limits};

/// What is to be predicted, one entry for each row.
#[derive(Debug, Clone, Copy)]
pub enum Targets<'a> {
    /// Real numbers.
    Numbers(&'a [f64]),
    /// Classes.
    Classes {
        /// Each row's class, from 0.
        labels: &'a [u32],
        /// The number of classes. A class may have no row.
        count: usize,
    },
}

impl Targets<'_> {
    /// Returns the number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Classes { labels, .. } => labels.len(),
        }
    }

    /// Tells whether there is no row.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the targets of a range of rows.
    #[must_use]
    pub fn slice(&self, rows: std::ops::Range<usize>) -> Self {
        match *self {
            Self::Numbers(values) => Self::Numbers(&values[rows]),
            Self::Classes { labels, count } => Self::Classes { labels: &labels[rows], count },
        }
    }
}

/// How rows depend on each other, which decides how they may be split.
#[derive(Debug, Clone, Default)]
pub enum Dependence<'a> {
    /// Nothing is known. Equal rows may be copies of one observation, so splits look for them and keep them together.
    #[default]
    Unknown,
    /// Every row is an observation of its own, even where it equals another.
    Independent,
    /// Rows with the same number may be copies of one observation; equal rows have already been found.
    Copies(Cow<'a, [u32]>),
    /// Rows with the same number belong together, and the groups are independent.
    Groups(Cow<'a, [u32]>),
    /// Rows were observed at these times, and the future may differ from the past.
    Times(Cow<'a, [f64]>),
}

impl Dependence<'_> {
    /// Borrows what is known.
    pub fn view(&self) -> Dependence<'_> {
        match self {
            Self::Unknown => Dependence::Unknown,
            Self::Independent => Dependence::Independent,
            Self::Copies(units) => Dependence::Copies(units[..].into()),
            Self::Groups(units) => Dependence::Groups(units[..].into()),
            Self::Times(times) => Dependence::Times(times[..].into()),
        }
    }

    /// Returns what is known of the given rows.
    pub fn select(&self, rows: &[u32]) -> Dependence<'static> {
        match self {
            Self::Unknown => Dependence::Unknown,
            Self::Independent => Dependence::Independent,
            Self::Copies(units) => Dependence::Copies(gather(units, rows)),
            Self::Groups(units) => Dependence::Groups(gather(units, rows)),
            Self::Times(times) => Dependence::Times(gather(times, rows)),
        }
    }
}

#[derive(Debug, Clone)]
enum Stored<'a> {
    Numbers(Cow<'a, [f64]>),
    Classes(Cow<'a, [u32]>, usize),
}

/// The input of a [`Learner`](crate::Learner).
///
/// ```
/// use mlt_core::{Dataset, Features};
/// let x = Features::dense(&[0.5, 1.5, 2.5], 3, 1)?;
/// let data = Dataset::classes(x.view(), &[0, 1, 1])?.weighted(&[2.0, 1.0, 1.0])?;
/// assert_eq!(data.select(&[2, 0]).weights(), Some(&[1.0, 2.0][..]));
/// assert!(Dataset::numbers(x, &[1.0, f64::NAN, 3.0]).is_err());
/// # Ok::<(), mlt_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Dataset<'a> {
    features: Features<'a>,
    targets: Stored<'a>,
    weights: Option<Cow<'a, [f64]>>,
    dependence: Dependence<'a>,
}

impl<'a> Dataset<'a> {
    fn new(features: Features<'a>, targets: Stored<'a>) -> Result<Self> {
        let data = Self { features, targets, weights: None, dependence: Dependence::Unknown };
        check::length("targets", data.n_rows(), data.targets().len())?;
        check::enough("a data set", "row", 1, data.n_rows())?;
        Ok(data)
    }

    /// Pairs each row with a number.
    ///
    /// # Errors
    /// If there is no row, the lengths differ, or a target is not finite.
    pub fn numbers(features: Features<'a>, targets: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        let targets = targets.into();
        check::each("target", &targets, "finite", f64::is_finite)?;
        Self::new(features, Stored::Numbers(targets))
    }

    /// Pairs each row with a class, numbered from 0. The largest label sets the number of classes.
    ///
    /// # Errors
    /// If there is no row, the lengths differ, or there are more classes than [`limits::CLASSES`].
    pub fn classes(features: Features<'a>, labels: impl Into<Cow<'a, [u32]>>) -> Result<Self> {
        let labels = labels.into();
        let count = class_count(&labels);
        check::within("classes", count, limits::CLASSES)?;
        Self::new(features, Stored::Classes(labels, count))
    }

    /// Weights the rows. A weight of 2 counts a row twice, and 0 not at all.
    ///
    /// # Errors
    /// If the lengths differ, a weight is negative or not finite, or all are 0.
    pub fn weighted(self, weights: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        let weights = weights.into();
        check::length("weights", self.n_rows(), weights.len())?;
        check::each("weight", &weights, "finite and at least 0", |weight| (0.0..f64::INFINITY).contains(&weight))?;
        if weights.iter().all(|&weight| weight == 0.0) {
            return Err(Error::NoWeight);
        }
        Ok(Self { weights: Some(weights), ..self })
    }

    /// States how the rows depend on each other.
    ///
    /// # Errors
    /// If the lengths differ, or a time is not finite.
    pub fn dependent(self, dependence: Dependence<'a>) -> Result<Self> {
        match &dependence {
            Dependence::Unknown | Dependence::Independent => {}
            Dependence::Copies(units) | Dependence::Groups(units) => {
                check::length("group numbers", self.n_rows(), units.len())?;
            }
            Dependence::Times(times) => {
                check::length("times", self.n_rows(), times.len())?;
                check::each("time", times, "finite", f64::is_finite)?;
            }
        }
        Ok(Self { dependence, ..self })
    }

    /// Returns the number of rows.
    pub fn n_rows(&self) -> usize {
        self.features.n_rows()
    }

    /// Returns the features.
    pub fn features(&self) -> &Features<'a> {
        &self.features
    }

    /// Returns the targets.
    pub fn targets(&self) -> Targets<'_> {
        match &self.targets {
            Stored::Numbers(values) => Targets::Numbers(values),
            Stored::Classes(labels, count) => Targets::Classes { labels, count: *count },
        }
    }

    /// Returns the weights, if the rows have any.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// Returns the rows whose weight is above 0.
    pub fn weighty_rows(&self) -> Vec<u32> {
        (0..self.n_rows() as u32).filter(|&row| self.weights().is_none_or(|own| own[row as usize] > 0.0)).collect()
    }

    /// Returns how the rows depend on each other.
    pub fn dependence(&self) -> &Dependence<'a> {
        &self.dependence
    }

    /// Borrows the data set.
    pub fn view(&self) -> Dataset<'_> {
        Dataset {
            features: self.features.view(),
            targets: match self.targets() {
                Targets::Numbers(values) => Stored::Numbers(values.into()),
                Targets::Classes { labels, count } => Stored::Classes(labels.into(), count),
            },
            weights: self.weights().map(Cow::Borrowed),
            dependence: self.dependence.view(),
        }
    }

    /// Borrows all but the features, which it replaces.
    ///
    /// # Errors
    /// If they have another number of rows.
    pub fn with_features<'b>(&'b self, features: Features<'b>) -> Result<Dataset<'b>> {
        check::length("rows of features", self.n_rows(), features.n_rows())?;
        Ok(Dataset { features, ..self.view() })
    }

    /// Forgets the classes after the last one that has a row, so that a selection knows nothing of the other rows.
    #[must_use]
    pub fn without_later_classes(mut self) -> Self {
        if let Stored::Classes(labels, count) = &mut self.targets {
            *count = class_count(labels);
        }
        self
    }

    /// Shows the given rows, without copying their features. The number of classes stays, so a selection may have a
    /// class without rows, no weight, or no row at all: learners check for these.
    ///
    /// # Panics
    /// If one of the rows does not exist.
    pub fn select<'b>(&'b self, rows: &'b [u32]) -> Dataset<'b> {
        Dataset {
            features: self.features.select(rows),
            targets: match &self.targets {
                Stored::Numbers(values) => Stored::Numbers(gather(values, rows)),
                Stored::Classes(labels, count) => Stored::Classes(gather(labels, rows), *count),
            },
            weights: self.weights.as_ref().map(|weights| gather(weights, rows)),
            dependence: self.dependence.select(rows),
        }
    }
}

fn gather<T: Copy>(values: &[T], rows: &[u32]) -> Cow<'static, [T]> {
    rows.iter().map(|&row| values[row as usize]).collect()
}

fn class_count(labels: &[u32]) -> usize {
    labels.iter().max().map_or(0, |&last| last as usize + 1)
}
