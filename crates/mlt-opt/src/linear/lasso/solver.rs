//! Proximal Newton steps. Each minimises a quadratic model on a working set, and checks the result by a pass.
//!
//! For the square loss the model is exact but for its precision, so the steps are those of iterative refinement. A softmax
//! on many rows takes more and far cheaper steps on an estimate of its Hessian, for as long as they make progress.

use mlt_core::Result;
use mlt_linalg::{Precision, unit_scale};

use super::gap::Certificate;
use super::penalty::Penalty;
use super::problem::{Place, Point, Problem, Start};
use super::quadratic::{Budget, ClassBlocks, Coordinate, Gathered, Gram, Hessian, minimise};
use super::working_set::WorkingSet;
use crate::driver::{Measure, Method, Step};

/// The most times that a step is shortened, and the factor each time.
const SHORTENINGS: usize = 16;
const SHORTER: f64 = 0.3;
/// The share of the promised fall that a step must deliver.
const ARMIJO: f64 = 1e-4;
/// Steps for one λ after which a Gram matrix is taken in double precision, for numbers and for classes. Empirical.
const SINGLE_STEPS: [usize; 2] = [3, 12];
/// Steps for one λ after which the blocks of a softmax give way to its exact Hessian. Empirical.
const BLOCK_STEPS: usize = 200;
/// They also do after so many steps that lower neither the objective nor the gap, which is before the driver gives up.
const IDLE_STEPS: usize = 8;
/// Their estimate of the Hessian is not worth solving precisely. Empirical.
const ROUGH_BUDGET: Budget = Budget { sweeps: 8, least_work: 200_000 };

/// The unrest below which the working set is expected to hold the final support. Empirical.
const CALM: f64 = 0.15;
/// The factor by which a step reduces the violations until then. Empirical.
const ROUGH: f64 = 0.1;

/// How hard to try.
#[derive(Debug, Clone, Copy)]
pub(super) struct Effort {
    tolerance: f64,
    budget: Budget,
}

impl Effort {
    /// For a model that is to be certified.
    pub fn full(tolerance: f64) -> Self {
        Self { tolerance, budget: Budget { sweeps: 500, least_work: 30_000_000 } }
    }

    /// For one λ of a path.
    pub fn brief(tolerance: f64) -> Self {
        Self { tolerance, budget: Budget { sweeps: 30, least_work: 2_000_000 } }
    }
}

/// The state of a fit.
#[derive(Debug)]
pub(super) struct Solver<'a> {
    problem: &'a Problem<'a>,
    effort: Effort,
    penalty: Penalty,
    point: Point,
    proof: Certificate,
    /// Steps since λ was set.
    steps: usize,
    gram: Option<Gram>,
    /// For a softmax that they suit, until they prove too slow.
    blocks: Option<ClassBlocks>,
    best: Best,
    gathered: Gathered,
}

/// The last clear progress at this λ.
#[derive(Debug, Clone, Copy)]
struct Best {
    objective: f64,
    gap: f64,
    step: usize,
}

impl Best {
    const NONE: Self = Self { objective: f64::INFINITY, gap: f64::INFINITY, step: 0 };
}

/// New values for some parameters, by their index.
struct Proposal {
    values: Vec<(usize, f64)>,
    /// The change of the objective if the loss were linear.
    promise: f64,
}

impl<'a> Solver<'a> {
    pub fn new(problem: &'a Problem<'a>, Start { point, gram }: Start, lambda: f64, effort: Effort) -> Self {
        let penalty = problem.penalty(lambda);
        let proof = Certificate::of(problem, &point, penalty);
        Self {
            problem,
            effort,
            penalty,
            point,
            proof,
            steps: 0,
            gram,
            blocks: ClassBlocks::suiting(problem),
            best: Best::NONE,
            gathered: Gathered::default(),
        }
    }

    pub fn point(&self) -> &Point {
        &self.point
    }

    /// Changes λ and keeps the model.
    pub fn set_lambda(&mut self, lambda: f64) {
        (self.penalty, self.steps, self.best) = (self.problem.penalty(lambda), 0, Best::NONE);
        self.blocks.iter_mut().for_each(ClassBlocks::forget);
        self.proof = Certificate::of(self.problem, &self.point, self.penalty);
    }

    /// Brings the Gram matrix up to date, where one serves.
    fn refresh_gram(&mut self) {
        let (problem, is_square) = (self.problem, self.problem.classes.is_none());
        let first = Gram::first_precision(problem.columns.design.x, is_square).filter(|_| Gram::suits(problem));
        let is_slow = self.steps >= SINGLE_STEPS[usize::from(!is_square)];
        let precision = first.map(|first| if is_slow { Precision::Double } else { first });
        let kept = self.gram.take().filter(|gram| is_square && !(is_slow && gram.precision == Precision::Single));
        self.gram = precision.map(|precision| kept.unwrap_or_else(|| Gram::at(problem, &self.point, precision)));
    }

    /// Returns the factor by which a step should reduce the violations of optimality.
    fn forcing(&self, set: &WorkingSet) -> f64 {
        let relative_gap = self.proof.gap / self.proof.objective;
        // The gap of a lasso falls in proportion to the violations.
        let enough = (0.3 * self.effort.tolerance / relative_gap).min(ROUGH);
        match (&self.gram, &self.problem.classes) {
            _ if self.blocks.is_some() => ROUGH,
            (Some(_), None) => 0.0,
            (Some(_), Some(_)) => 1e-3 * enough,
            (None, None) if set.unrest < CALM => enough,
            (None, None) => ROUGH,
            (None, Some(_)) => enough.max((0.3 * set.unrest).max(0.3 * relative_gap.sqrt()).clamp(0.01, ROUGH)),
        }
    }

    /// Describes a coefficient in units that give its column, less `centre`, a size near 1.
    fn coordinate(&self, place: Place, centre: f64) -> Coordinate {
        let (problem, point, Place { column, output }) = (self.problem, &self.point, place);
        let (design, index) = (&problem.columns.design, problem.index(place));
        let unit = unit_scale(design.spreads[column]);
        let mut penalty = self.penalty.scaled(design.scales[column] * unit);
        // Aiming just inside the threshold lets a large column be proved feasible in spite of its slope's rounding.
        let margin = (2.0 * self.proof.blur * problem.columns.sizes[column] * unit).min(penalty.threshold / 2.0);
        penalty.threshold -= margin;
        let slope = (point.gradient[index] - centre * point.gradient[problem.level(output)]) * unit;
        Coordinate { value: point.parameters[index] / unit, slope, penalty }
    }

    /// Minimises the quadratic model in the coefficients at `places`, and in the levels if there is an intercept.
    fn propose(&self, places: &[Place], hessian: &mut dyn Hessian, forcing: f64) -> Proposal {
        let (problem, point, design) = (self.problem, &self.point, &self.problem.columns.design);
        let levels = problem.level(0)..problem.level(if design.intercept { problem.outputs } else { 0 });
        let mut coordinates: Vec<_> =
            places.iter().enumerate().map(|(at, &place)| self.coordinate(place, hessian.centre(at))).collect();
        let free = |level| Coordinate { value: 0.0, slope: point.gradient[level], penalty: Penalty::default() };
        coordinates.extend(levels.clone().map(free));

        let budget = if self.blocks.is_some() { ROUGH_BUDGET } else { self.effort.budget };
        let found = minimise(&coordinates, hessian, forcing, budget);
        let changes = coordinates.iter().zip(&found).filter(|&(from, &to)| from.value != to);
        let promise =
            changes.map(|(from, &to)| from.slope * (to - from.value) + from.penalty.change(from.value, to)).sum();
        let (mut values, mut moves) = (Vec::with_capacity(found.len()), found[places.len()..].to_vec());
        for (at, &place) in places.iter().enumerate() {
            let (index, w) = (problem.index(place), found[at] * unit_scale(design.spreads[place.column]));
            if let Some(level) = moves.get_mut(place.output) {
                *level -= hessian.centre(at) * (w - point.parameters[index]);
            }
            values.push((index, w));
        }
        values.extend(levels.zip(moves).map(|(index, change)| (index, point.parameters[index] + change)));
        Proposal { values, promise }
    }

    /// Moves as far towards the proposal as lowers the objective.
    fn search(&mut self, proposal: &Proposal) -> Result<Step> {
        let mut length = 1.0;
        self.point.slopes = Vec::new();
        for _ in 0..SHORTENINGS {
            let mut parameters = self.point.parameters.clone();
            for &(index, to) in &proposal.values {
                parameters[index] = to + (1.0 - length) * (parameters[index] - to);
            }
            if parameters == self.point.parameters {
                break;
            }
            let step = self.blocks.is_some().then(|| {
                let step = parameters.iter().zip(&self.point.parameters).map(|(to, from)| to - from).collect();
                // Separate blocks take this direction to be curved, and would crawl along it.
                self.problem.centre(&mut parameters, self.penalty);
                step
            });
            let point = self.problem.evaluate(parameters)?;
            let proof = Certificate::of(self.problem, &point, self.penalty);
            let promise = ARMIJO * length * proposal.promise.min(0.0);
            if point.is_finite() && proof.objective <= self.proof.objective + promise + self.proof.noise {
                if let Some((blocks, step)) = self.blocks.as_mut().zip(step) {
                    blocks.record(step, length, [&self.point.gradient, &point.gradient]);
                }
                (self.point, self.proof) = (point, proof);
                return Ok(Step::Moved);
            }
            length *= SHORTER;
        }
        // The rows' slopes were dropped to make room for those of the trials.
        self.point = self.problem.evaluate(std::mem::take(&mut self.point.parameters))?;
        self.proof = Certificate::of(self.problem, &self.point, self.penalty);
        Ok(Step::Stalled)
    }
}

impl Method for Solver<'_> {
    fn measure(&mut self) -> Result<Measure> {
        Ok(Measure::gap(self.proof.objective, self.proof.gap).settled(self.proof.objective == 0.0))
    }

    fn step(&mut self) -> Result<Step> {
        self.refresh_gram();
        self.steps += 1;
        let Certificate { objective, gap, .. } = self.proof;
        if objective < (1.0 - 1e-12) * self.best.objective || gap < 0.8 * self.best.gap {
            self.best = Best { objective, gap: gap.min(self.best.gap), step: self.steps };
        }
        self.blocks.take_if(|_| self.steps > BLOCK_STEPS.min(self.best.step + IDLE_STEPS));
        let mut set = WorkingSet::choose(self.problem, &self.point, self.penalty, &self.proof, self.gram.is_some());
        let forcing = self.forcing(&set);
        if let Some(blocks) = &mut self.blocks {
            let (problem, point) = (self.problem, &self.point);
            blocks.admit(problem, point, &mut set.places, |place| {
                let threshold = self.penalty.threshold * problem.columns.design.scales[place.column];
                point.parameters[problem.index(place)] != 0.0 || problem.centred_slope(point, place).abs() > threshold
            });
        }
        let proposal = if let Some(blocks) = &self.blocks {
            self.propose(&set.places, &mut blocks.hessian(self.problem, &set.places), forcing)
        } else if let Some(gram) = &self.gram {
            set.places.sort_unstable();
            self.propose(&set.places, &mut gram.restricted(self.problem, &set.places), forcing)
        } else {
            self.gathered.admit(self.problem, &mut set.places);
            self.propose(&set.places, &mut self.gathered.hessian(self.problem, &self.point, &set.places), forcing)
        };
        let step = self.search(&proposal)?;
        Ok(if matches!(step, Step::Stalled) && self.blocks.take().is_some() { Step::Moved } else { step })
    }
}
