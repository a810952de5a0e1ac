//! One machine for each class, run in turn or side by side.

use std::ops::Range;

use mlt_core::loss::n_outputs;
use mlt_core::parallel::Blocks;
use mlt_core::{Context, Error, Result, Targets};
use mlt_linalg::Precision;

use super::block::{Block, MOST_ROWS};
use super::cache::{Cache, WRITING};
use super::machine::{Machine, Shared};
use crate::driver::{Driver, Measure, Method, Outcome, Step};
use crate::kernel::{Expansion, Problem, Settings};

/// The most rows for which all of `K` is kept, where several machines or values of λ would each compute most of it.
const MOST_KEPT: usize = 4_096;
/// The rows of a working set whose block is gathered from all of `K`. Empirical.
const KEPT_SET: usize = 128;
/// From this many classes, each has so few support rows that small working sets pay: so many rows for each of a class's
/// own, and at least so many. Empirical.
const MANY_CLASSES: usize = 13;
const SMALL_SET: (usize, usize) = (4, 96);
/// The machines that run side by side between two reports of progress.
const WAVE: usize = 16;

/// A class, with its solution so far.
#[derive(Default)]
struct Class {
    label: u32,
    /// Kept only along a path.
    machine: Option<Machine>,
    /// Its rows with their coefficients, where those are not 0.
    support: Vec<(u32, f64)>,
    intercept: f64,
}

pub(super) struct Classes<'a> {
    problem: Problem<'a>,
    labels: &'a [u32],
    shares: Vec<f64>,
    intercept: bool,
    is_proved: bool,
    /// All of `K`, if it is kept.
    square: Option<Vec<f64>>,
    /// The rows of `K` that machines share where they run in turn.
    cache: Option<Cache<'a>>,
    classes: Vec<Class>,
}

impl<'a> Classes<'a> {
    pub fn new(problem: &Problem<'a>, settings: &Settings, is_proved: bool) -> Result<Self> {
        let Targets::Classes { labels, .. } = problem.targets else {
            return Err(Error::Unsupported { by: "a support vector machine", what: "numbers as targets" });
        };
        let (points, outputs, shares) = (problem.points, n_outputs(problem.targets), problem.shares(settings)?);
        let (rows, is_costly) = (points.n_rows(), points.cost() >= WRITING);
        let most = match is_costly {
            true if outputs > 1 || !is_proved => MOST_KEPT,
            true => MOST_KEPT / 4,
            false if outputs >= MANY_CLASSES => MOST_KEPT / 2,
            false => 0,
        };
        let is_kept = rows <= most;
        let square = is_kept.then(|| points.square(&Vec::from_iter(0..rows as u32), Precision::Double));
        let is_side_by_side = outputs >= MANY_CLASSES && (is_kept || !is_costly);
        let classes = if outputs == 1 { 1..2 } else { 0..outputs as u32 };
        Ok(Self {
            problem: *problem,
            labels,
            shares,
            intercept: settings.intercept,
            is_proved,
            square,
            cache: (!is_side_by_side).then(|| Cache::new(points)),
            classes: classes.map(|label| Class { label, ..Class::default() }).collect(),
        })
    }

    /// Runs each machine, reporting progress within `share`. After a cancellation the rest take no steps.
    pub fn solve(
        &mut self,
        (lambda, tolerance): (f64, f64),
        mut budget: (usize, usize),
        share: Range<f64>,
        cx: &Context<'_>,
    ) -> Result<Vec<Outcome>> {
        let (mut classes, mut cache) = (std::mem::take(&mut self.classes), self.cache.take());
        let (width, mut outcomes) = ((share.end - share.start) / classes.len() as f64, Vec::new());
        let points = self.problem.points;
        for wave in classes.chunks_mut(if cache.is_some() { 1 } else { WAVE }) {
            let (start, end) = (outcomes.len(), outcomes.len() + wave.len());
            let progress = share.start + width * start as f64..share.start + width * end as f64;
            let driver = Driver::new().tolerance(tolerance).progress(progress.clone());
            if let Some(cache) = &mut cache {
                outcomes.push(self.run(&mut wave[0], cache, (lambda, driver, budget), cx)?);
            } else {
                let quiet = Context::default().seeded(cx.seed());
                let work = points.n_rows() * MOST_ROWS;
                let parts = Blocks::new(wave.len(), work).map_mut(wave, 1, |_, classes| {
                    let mut cache = Cache::holding(points, 0);
                    let run = |class| self.run(class, &mut cache, (lambda, driver, budget), &quiet);
                    Vec::from_iter(classes.iter_mut().map(run))
                });
                outcomes.extend(parts.into_iter().flatten().collect::<Result<Vec<_>>>()?);
                outcomes[end - 1].is_cancelled |= cx.report("fitting", progress.end).is_break();
            }
            if outcomes[end - 1].is_cancelled {
                budget = (0, 0);
            }
        }
        (self.classes, self.cache) = (classes, cache);
        Ok(outcomes)
    }

    /// Runs one machine for a `budget` of working sets: a fixed number, and more for each set that the rows would fill.
    fn run(
        &self,
        class: &mut Class,
        cache: &mut Cache<'a>,
        (lambda, driver, budget): (f64, Driver, (usize, usize)),
        cx: &Context<'_>,
    ) -> Result<Outcome> {
        let signs = || self.labels.iter().map(|&label| if label == class.label { 1.0 } else { -1.0 });
        let most = if self.square.is_some() { KEPT_SET } else { MOST_ROWS };
        let set_rows = match n_outputs(self.problem.targets) {
            ..MANY_CLASSES => most,
            _ => (SMALL_SET.0 * signs().filter(|&sign| sign > 0.0).count()).clamp(SMALL_SET.1, most),
        };
        let shared = &mut Shared {
            points: self.problem.points,
            square: self.square.as_deref(),
            cache,
            block: Block::default(),
            set_rows,
            shares: &self.shares,
            is_weighted: self.problem.weights.is_some(),
            intercept: self.intercept,
            is_proved: self.is_proved,
        };
        let mut machine = class.machine.take().unwrap_or_else(|| Machine::new(signs().collect()));
        machine.lower_lambda(lambda, shared);
        let driver = driver.budget(budget.0 + budget.1 * self.labels.len() / set_rows);
        let outcome = driver.run(&mut Run { machine: &mut machine, shared }, cx)?;
        let values = (0..).zip(machine.variables.iter().map(|variable| variable.value));
        (class.support, class.intercept) = (values.filter(|own| own.1 != 0.0).collect(), machine.intercept);
        class.machine = (!self.is_proved).then_some(machine);
        Ok(outcome)
    }

    pub fn expansion(&self) -> Expansion {
        let mut rows = Vec::from_iter(self.classes.iter().flat_map(|class| &class.support).map(|own| own.0));
        rows.sort_unstable();
        rows.dedup();
        let mut coefficients = vec![0.0; rows.len() * self.classes.len()];
        for (class, out) in self.classes.iter().zip(coefficients.chunks_exact_mut(rows.len().max(1))) {
            class.support.iter().for_each(|&(row, value)| out[rows.partition_point(|&own| own < row)] = value);
        }
        Expansion { rows, coefficients, intercepts: self.classes.iter().map(|class| class.intercept).collect() }
    }
}

/// One machine as the driver sees it.
struct Run<'a, 'b, 'c> {
    machine: &'a mut Machine,
    shared: &'a mut Shared<'b, 'c>,
}

impl Method for Run<'_, '_, '_> {
    fn measure(&mut self) -> Result<Measure> {
        let (objective, gap) = self.machine.estimate();
        Ok(Measure::estimate(objective, gap))
    }

    fn step(&mut self) -> Result<Step> {
        Ok(self.machine.step(self.shared))
    }

    fn certify(&mut self) -> Result<Measure> {
        let (objective, gap) = self.machine.certify(self.shared);
        let measure = if self.shared.is_proved {
            Measure::gap(objective, gap)
        } else {
            Measure::residual(objective, gap / objective)
        };
        Ok(measure.settled(objective == 0.0))
    }
}
