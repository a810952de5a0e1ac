//! What the training rows teach before a model is fitted: the task, the classes, the weights and the columns' roles.

use mlt_core::table::{Cell, Table};
use mlt_core::{Dependence, Seed, Targets, check, split};

use super::examples::Named;
use super::options::Route;
use super::plan::{self, Side};
use super::{Bound, Recipe};
use crate::prepare::describe;
use crate::prepare::encoder::{Columns, Encoder};
use crate::prepare::levels::{Levels, MISSING};
use crate::prepare::profile::{Profile, profiles};
use crate::prepare::roles::{self, LeftOut, Role};
use crate::prepare::rows::Rows;
use crate::prepare::target::{Outcome, Truth};
use crate::{Error, Result};

#[derive(Debug)]
pub struct Lesson<'t> {
    /// The training rows that have weight.
    pub rows: Rows,
    pub dependence: Dependence<'static>,
    pub weights: Option<Vec<f64>>,
    pub outcome: Outcome,
    pub truth: Truth<'t>,
    pub roles: Vec<Role>,
    pub encoder: Encoder,
    /// For a bound on the training rows, where there is preprocessing to pay for: the positions that it is learned from,
    /// and the others.
    pub parts: Option<(Vec<u32>, Vec<u32>)>,
    /// Whether the penalty applies to standardised columns.
    pub scale: bool,
}

/// A sparse matrix with fewer than one entry in this many, such as counts of words, is not standardised: that would
/// magnify its rarest columns the most.
const SPARSE: usize = 10;
/// The share of the rows that preprocessing is learned from, where a bound on the training rows must pay for it.
const FIXING_SHARE: f64 = 0.2;

impl<'t> Lesson<'t> {
    /// Learns from `main`'s training `rows`. `overall` profiles all its rows, and is empty for an array whose columns
    /// are all used as they are; `cells` are the target's.
    pub fn learn(
        recipe: &Recipe,
        named: Named,
        (main, cells): (Side<'_>, &'t [f64]),
        overall: &[Profile],
        (mut rows, mut dependence): (Rows, Dependence<'static>),
        seed: Seed,
    ) -> Result<Self> {
        let mut weights =
            recipe.weights.as_ref().map(|column| weights(main, &rows, main.table.find(column)?)).transpose()?;
        if let Some(weights) = &mut weights {
            // A row of weight 0 must teach nothing, not even a level or a class.
            let kept: Vec<u32> = (0..rows.len() as u32).filter(|&at| weights[at as usize] > 0.0).collect();
            if kept.is_empty() {
                return Err(mlt_core::Error::NoWeight.into());
            }
            weights.retain(|&weight| weight > 0.0);
            (rows, dependence) = (rows.pick(&kept), dependence.select(&kept));
        }

        let classes = Outcome::classes(
            &main.target,
            &rows,
            recipe.asked_task(named.log_target)?,
            recipe.model.prefers_numbers(),
        )?;
        let outcome = classes.unwrap_or(Outcome::Number { log: named.log_target, range: recipe.range });
        let truth = outcome.read(&main.target, cells, &rows)?;
        if let (true, Targets::Classes { labels, count }) = (recipe.balanced, truth.targets()) {
            balance(labels, count, weights.get_or_insert_with(|| vec![1.0; labels.len()]));
        }

        check::enough("fitting", "column", 1, main.table.n_columns())?;
        let prepare = |rows: &Rows| encoder(recipe, &named, main, overall, rows);
        let (cells, (mut roles, mut encoder), mut parts) = (main.table.cells(), prepare(&rows)?, None);
        let scale = recipe.scale && may_standardise(cells);
        if recipe.route().counts_training_rows() {
            if recipe.route() == Route::Uniform && !matches!(truth, Truth::Labels(_, 2)) {
                let problem = format!(
                    "is not of two classes, which --bound {} needs; pass --task classification if it is, or use the held-out bound",
                    recipe.bound
                );
                return Err(main.target.problem(problem));
            }
            let is_plain = |(role, profile): (&Role, &Profile)| match role {
                Role::Number => profile.present() == main.rows.len(),
                role => matches!(role, Role::Target | Role::LeftOut(LeftOut::Asked)),
            };
            let learns = match recipe.bound {
                Bound::Vc => false,
                Bound::Compression if recipe.grows_kernel() => scale && recipe.image.is_none(),
                Bound::Compression => recipe.tunes(),
                _ => scale,
            };
            if learns || !roles.iter().zip(overall).all(is_plain) {
                let split =
                    split::hold_out(rows.len(), FIXING_SHARE, &Dependence::Independent, seed.derive("preprocessing"))?;
                (roles, encoder) = prepare(&rows.pick(split.holdout.rows())).map_err(|_| {
                    Error::Refused(format!(
                        "--bound {} learns the columns' roles from a fifth of the rows, and no column varies in those {}; \
                         it needs more rows",
                        recipe.bound,
                        split.holdout.rows().len()
                    ))
                })?;
                parts = Some((split.holdout.rows().to_vec(), split.train));
            }
        }
        Ok(Self { rows, dependence, weights, outcome, truth, roles, encoder, parts, scale })
    }

    /// Checks that held-out `rows` can be scored, so that a fault in one is not found only after a long fit.
    pub fn check(&self, side: Side<'_>, rows: &Rows, is_test: bool) -> Result<()> {
        let read = self.encoder.bind(side.table).and_then(|bound| bound.check(side.table, rows));
        match read.and_then(|()| self.outcome.read(&side.target, side.target.cells, rows)) {
            Ok(truth) if is_test => self.outcome.check_overlap(&side.target, &truth, rows),
            Err(error) if is_test => Err(plan::in_test(error)),
            other => other.map(drop),
        }
    }
}

pub fn may_standardise(x: &mlt_core::Features<'_>) -> bool {
    !(x.is_sparse() && SPARSE * x.entries_per_row() < x.n_columns())
}

/// Learns the columns' roles, levels and words from the given rows.
fn encoder(
    recipe: &Recipe,
    named: &Named,
    main: Side<'_>,
    overall: &[Profile],
    rows: &Rows,
) -> Result<(Vec<Role>, Encoder)> {
    if overall.is_empty() {
        return Ok((vec![Role::Number; main.table.n_columns()], Encoder::of_array(named.schema.clone())));
    }
    let own = if rows == main.rows { overall.to_vec() } else { profiles(main.table, rows) };
    let mut roles = roles::assign(main.table, rows, &own, &named.wishes, recipe.intercept);
    let truths = roles::give_gaps_a_level(main.table, rows, &own, &named.wishes, &mut roles);
    let mut encoder = Encoder::learn(
        main.table,
        rows,
        named.schema.clone(),
        Columns { roles: &roles, profiles: &own, logs: &named.logs, cycles: true },
    );
    // Every spelling of the truths gives the same model.
    for category in encoder.categories.iter_mut().filter(|own| truths.binary_search(&own.position).is_ok()) {
        category.levels = Levels::new([MISSING, "false", "true"].map(String::from).into());
    }
    if encoder.n_features() == 0 { Err(no_features(main.table, &roles)) } else { Ok((roles, encoder)) }
}

/// Returns the weights of the training `rows`, after checking those of all rows.
fn weights(main: Side<'_>, rows: &Rows, column: usize) -> Result<Vec<f64>> {
    let weight = |cell: Cell| Some(cell.pack()).filter(|weight| (0.0..f64::INFINITY).contains(weight));
    let read =
        |rows| plan::values(main.table, rows, column, weight, "is not a weight, which must be finite and at least 0");
    read(main.rows).and_then(|_| read(rows))
}

/// Gives each class the same total weight.
fn balance(labels: &[u32], classes: usize, weights: &mut [f64]) {
    let (mut totals, largest) = (vec![0.0; classes], weights.iter().copied().fold(0.0, f64::max));
    labels.iter().zip(&*weights).for_each(|(&label, weight)| totals[label as usize] += weight / largest);
    labels.iter().zip(weights).for_each(|(&label, weight)| *weight = *weight / largest / totals[label as usize]);
}

pub fn no_features(table: &Table<'_>, roles: &[Role]) -> Error {
    const SHOWN: usize = 5;
    let reason = |(column, role): (usize, &Role)| match role {
        Role::LeftOut(why) if *why != LeftOut::Asked => Some(format!("{} is {why}", describe(table.columns(), column))),
        _ => None,
    };
    let reasons: Vec<String> = roles.iter().enumerate().filter_map(reason).take(SHOWN).collect();
    let advice = format!(": {}; --features uses a column anyway", reasons.join(", "));
    Error::NoFeatures { left_out: if reasons.is_empty() { String::new() } else { advice } }
}
