//! Certifying predictions that something else made: a model in another language, a vendor, a language model.
//!
//! An [`Audit`] says what to judge. Its [`Ledger`] takes the rows of one or more files in batches, joins them by id, and
//! keeps one number a cell; [`Ledger::certify`] then returns the [`Findings`].
//!
//! ```
//! use mlt_core::table::Table;
//! use mlt_learn::{Features, audit::Audit};
//!
//! let truth_and_prediction = [0.0, 0.0, 1.0, 1.0].repeat(25);
//! let audit = Audit { truth: Some("1".into()), predictions: vec!["2".into()], ..Audit::default() };
//! let mut ledger = audit.ledger()?;
//! ledger.add("results", &Table::array(Features::dense(&truth_and_prediction, 50, 2)?))?;
//! let findings = ledger.certify()?;
//! assert_eq!(findings.results[0].estimate, 0.0);
//! assert!((findings.results[0].certificate.upper - 0.0582).abs() < 1e-4);
//! # Ok::<(), mlt_learn::Error>(())
//! ```

mod answers;
mod findings;
mod interner;
mod judge;
mod ledger;

pub use answers::is_flag;
pub use findings::{Compared, Findings, Judged};
pub use ledger::Ledger;
use mlt_core::{Delta, Seed, check};

use crate::{Error, Result, Task};

/// What to judge, and how. The fields are the options of `mlt certify`. Give a truth with predictions, or losses, or
/// gains. A column is a name, in any letter case, or a number from 1; one that several files have is judged in each.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Audit {
    /// The column of true classes or numbers.
    pub truth: Option<String>,
    /// Columns of predictions of the truth.
    pub predictions: Vec<String>,
    /// Columns of a score where lower is better.
    pub losses: Vec<String>,
    /// Columns of a score where higher is better.
    pub gains: Vec<String>,
    /// The range that every loss or gain lies in; or every true and predicted number, and then the RMSE is bounded.
    pub range: Option<(f64, f64)>,
    /// The column that joins files.
    pub id: Option<String>,
    /// The column that says which rows belong together.
    pub group: Option<String>,
    /// Whether the truth is classes or numbers. By default, what it looks like.
    pub task: Option<Task>,
    /// Whether the bounds must stay true however often they are computed again as rows are appended.
    pub anytime: bool,
    /// The probability of a wrong claim. The columns share it; so, apart, do the comparisons, and the classes.
    pub delta: Delta,
    /// The seed of the shuffle before a betting bound, and of the row that stands for a group.
    pub seed: Seed,
}

impl Audit {
    /// Checks the settings, and prepares to take rows.
    ///
    /// # Errors
    /// [`Error::Settings`] if they are incomplete or contradict each other.
    pub fn ledger(&self) -> Result<Ledger<'_>> {
        let kinds = [&self.predictions, &self.losses, &self.gains].iter().filter(|columns| !columns.is_empty()).count();
        let scores = self.predictions.is_empty();
        let faults = [
            (kinds != 1, "give --truth with --pred, or --loss, or --gain"),
            (scores == self.truth.is_some(), "--truth and --pred go together"),
            (
                scores && self.range.is_none(),
                "state the range that every value could take, such as --range 0,1; the sample's own range would not do",
            ),
            (scores && self.task.is_some(), "--task describes --truth, not a loss or gain"),
            (self.range.is_some() && self.task == Some(Task::Classification), "classes have no --range"),
            (
                self.anytime && self.group.is_some(),
                "--anytime cannot go with --group, since a later row could change an earlier group",
            ),
        ];
        if let Some((_, problem)) = faults.iter().find(|(applies, _)| *applies) {
            return Err(Error::Settings((*problem).into()));
        }
        let width = self.range.map(|(low, high)| check::positive("the width of the range", high - low));
        width.transpose().map_err(|error| Error::Settings(error.to_string()))?;
        Ok(Ledger::new(self))
    }

    /// Returns the columns that are judged.
    pub fn judged(&self) -> &[String] {
        [&self.predictions, &self.losses].into_iter().find(|columns| !columns.is_empty()).unwrap_or(&self.gains)
    }
}
