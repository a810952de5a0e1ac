//! A table on its way to being features.

use mlt_core::table::Table;
use mlt_core::{Features, Stop, check};

use super::structure::{Found, Method, Overview};
use super::{Explore, Explored, Map, Placed, Structure};
use crate::prepare::encoder::{Columns, Encoder};
use crate::prepare::matrix::Matrix;
use crate::prepare::profile::{Profile, profiles};
use crate::prepare::roles;
use crate::prepare::rows::Rows;
use crate::recipe::{Named, WIDE, no_features};
use crate::{Error, Recipe, Report, Result, Role};

/// What a method found.
pub struct Outcome {
    pub found: Found,
    pub stop: Stop,
    /// Of any clusters.
    pub sizes: Vec<usize>,
    pub rows: Option<Placed>,
    pub map: Option<Map>,
}

/// A table whose columns have their roles.
pub struct Prepared<'a> {
    pub table: Table<'a>,
    pub named: Named,
    /// Empty for an array that is used as it is.
    pub profiles: Vec<Profile>,
    pub roles: Vec<Role>,
    pub rows: Rows,
}

impl<'a> Prepared<'a> {
    /// Unless `is_judged`, an array is not read here.
    pub fn new(explore: &Explore, table: Table<'a>, is_judged: bool) -> Result<Self> {
        let Explore { features, drop, log, category, text, image, .. } = explore.clone();
        let recipe = Recipe { features, drop, log, category, text, image, ..Recipe::default() };
        let (named, rows) = (Named::resolve(&recipe, &table, None)?, Rows::All(table.n_rows()));
        check::enough("exploring", "row", 1, table.n_rows())?;
        check::enough("exploring", "column", 1, table.n_columns())?;
        if recipe.may_use_as_it_is(&table, &named)? && !is_judged {
            return Ok(Self { roles: vec![Role::Number; table.n_columns()], profiles: Vec::new(), table, named, rows });
        }
        let profiles = profiles(&table, &rows);
        let roles = roles::assign(&table, &rows, &profiles, &named.wishes, true);
        Ok(Self { table, named, profiles, roles, rows })
    }

    /// Judges one column by itself, with its cells taken whole.
    pub fn judge(&self, column: usize) -> Role {
        roles::judge_whole(&self.table, &self.rows, column, &self.profiles[column])
    }

    /// Learns the levels and words. Fill values are left to be set.
    pub fn encoder(&self) -> Result<Encoder> {
        let schema = self.named.schema.clone();
        if self.profiles.is_empty() {
            return Ok(Encoder::of_array(schema));
        }
        // Without a target to weigh them, the cycles of one date would outvote the other columns.
        let columns = Columns { roles: &self.roles, profiles: &self.profiles, logs: &self.named.logs, cycles: false };
        let encoder = Encoder::learn(&self.table, &self.rows, schema, columns);
        if encoder.n_features() == 0 { Err(no_features(&self.table, &self.roles)) } else { Ok(encoder) }
    }

    /// Runs `fit` on the features. An array is encoded, and so copied, only if `fit` finds a gap in it; where it is not,
    /// `fit` must set the encoder's fill values.
    pub fn fit<T>(&mut self, fit: impl Fn(&Features<'_>, &mut Encoder) -> Result<T>) -> Result<(T, Encoder)> {
        let mut encoder = self.encoder()?;
        if self.profiles.is_empty() {
            match fit(self.table.cells(), &mut encoder) {
                Err(Error::Core(mlt_core::Error::NotFinite { .. })) if !self.table.cells().is_sparse() => {}
                fitted => return Ok((fitted?, encoder)),
            }
        }
        encoder.numbers.iter_mut().for_each(|number| number.fill = f64::NAN);
        let mut matrix = Matrix::encode(&mut self.table, &self.rows, &encoder, None, None)?;
        matrix.fill(&mut self.table, &self.rows, None, None);
        set_fills(&mut encoder, &matrix.fills);
        Ok((fit(&matrix.features(&self.table, &self.rows, &encoder)?, &mut encoder)?, encoder))
    }

    pub fn finish(
        self,
        explore: &Explore,
        encoder: Encoder,
        Outcome { found, mut stop, sizes, rows, map }: Outcome,
    ) -> Explored {
        stop.objective = stop.objective.filter(|objective| objective.is_finite());
        let present: Vec<usize> = self.profiles.iter().map(Profile::present).collect();
        let roles = if present.is_empty() && self.roles.len() > WIDE { &[] } else { &self.roles[..] };
        let report = Report::of_columns(&encoder, roles, &present, self.rows.len());
        let (method, k, features, scaled) = found.outline();
        let summary = Overview {
            method,
            k,
            rows: self.rows.len(),
            features,
            scaled,
            image: explore.image.map(|shape| [shape.height, shape.width, shape.channels]),
            cost: stop.objective.filter(|_| method != Method::Pca),
            sizes,
            optimisation: stop.into(),
        };
        let (missing, zero_based) = (explore.missing.clone(), explore.zero_based);
        Explored { structure: Structure { encoder, found, summary, missing, zero_based }, report, rows, map }
    }
}

/// Sets the fill values that are not set yet.
pub fn set_fills(encoder: &mut Encoder, means: &[f64]) {
    let unset = encoder.numbers.iter_mut().zip(means).filter(|(number, _)| number.fill.is_nan());
    unset.for_each(|(number, &mean)| number.fill = mean);
}
