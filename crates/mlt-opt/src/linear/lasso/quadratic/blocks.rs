//! A softmax's Hessian as one matrix for each class, with what couples the classes learned from the steps.
//!
//! A class's matrix holds its columns of the working set, weighted by `p(1 − p)` and centred under those weights. It
//! comes from a sample of the rows, and serves for several steps. A sweep then costs nothing that grows with the rows.

use std::collections::VecDeque;

use mlt_core::parallel::Blocks;
use mlt_core::simd::{axpy, dot};
use mlt_core::{Real, Row, Seed};
use mlt_linalg::{Precision, unit_scale};

use super::secants::{Base, Corrected, MEMORY, TERMS};
use super::{Hessian, least_curvature};
use crate::linear::lasso::problem::{Place, Point, Problem};
use crate::linear::outer::outer_products;
use crate::linear::sample;

/// The entries of all matrices, were every coefficient in the working set, beyond a quarter of the data's own.
const SPARE_VALUES: usize = 1 << 23;
/// Rows to draw for each column of a matrix, and at the least. Empirical.
const DRAWS: (usize, usize) = (6, 512);
/// Steps after which a matrix is measured again. Empirical.
const LIFETIME: usize = 10;
/// No diagonal entry from a sample is below this share of their mean, since a rare column may have been missed.
const FLOOR: f64 = 0.05;
/// The range of the damping after a step that had to be cut, and the factor by which a whole step lowers it. Empirical.
const DAMPED: (f64, f64) = (0.5, 1e3);
const EASING: f64 = 3.0;
/// From this many columns, single precision pays. Its rounding is outweighed by the second share of the diagonal.
const SINGLE_FROM: usize = 64;
const GUARDS: [f64; 2] = [1e-12, 2e-6];

/// What is kept from one step to the next.
#[derive(Debug)]
pub(in crate::linear::lasso) struct ClassBlocks {
    blocks: Vec<Block>,
    /// The squared length of each row.
    lengths: Vec<f32>,
    /// The latest steps in the parameters, with the changes of the gradient, the oldest first.
    pairs: VecDeque<[Vec<f64>; 2]>,
    steps: usize,
    /// What is added to each coefficient's curvature, relative to its level's.
    damping: f64,
}

/// The Hessian of one class.
#[derive(Debug, Default)]
struct Block {
    /// In order.
    columns: Vec<usize>,
    centres: Vec<f64>,
    matrix: Vec<f64>,
    /// The curvature of the level.
    mass: f64,
    /// The step at which it is to be measured again.
    expires: usize,
}

impl ClassBlocks {
    /// Returns a start, if the problem is a softmax whose rows are many and not very sparse.
    pub fn suiting(problem: &Problem<'_>) -> Option<Self> {
        let (x, width, outputs) = (problem.columns.design.x, problem.width(), problem.outputs);
        let room = SPARE_VALUES + x.n_rows() * x.entries_per_row() / 4;
        let suits = outputs > 1 && 2 * width <= x.n_rows() && width <= 16 * x.entries_per_row();
        (suits && width.saturating_mul(width).saturating_mul(outputs) <= room).then(|| Self {
            blocks: (0..outputs).map(|_| Block::default()).collect(),
            lengths: sample::squared_lengths(&problem.columns, x),
            pairs: VecDeque::new(),
            steps: 0,
            damping: 0.0,
        })
    }

    /// Brings the matrices up to date, and replaces `places` by theirs, which include all of them that are `needed`.
    pub fn admit(
        &mut self,
        problem: &Problem<'_>,
        point: &Point,
        places: &mut Vec<Place>,
        needed: impl Fn(Place) -> bool,
    ) {
        let mut wanted = vec![Vec::new(); problem.outputs];
        let mut is_due: Vec<bool> = self.blocks.iter().map(|block| block.expires <= self.steps).collect();
        places.sort_unstable();
        for &place in &*places {
            wanted[place.output].push(place.column);
            is_due[place.output] |=
                self.blocks[place.output].columns.binary_search(&place.column).is_err() && needed(place);
        }
        let (lengths, steps, each) = (&self.lengths, self.steps, places.len() / problem.outputs);
        let work = 16 * problem.rows() + each * each * each;
        Blocks::new(problem.outputs, work).for_each_mut(&mut self.blocks, 1, |classes, blocks| {
            for (class, block) in classes.zip(blocks).filter(|&(class, _)| is_due[class]) {
                *block = Block::default();
                let weights = curvatures(problem, point, class);
                let count = (DRAWS.0 * wanted[class].len()).max(DRAWS.1);
                let (rows, drawn) = sample::draw(&weights, lengths, count, Seed::default().nth(class as u64));
                *block = Block { expires: steps + LIFETIME, ..Block::new(problem, &wanted[class], &rows, &drawn) };
            }
        });
        places.clear();
        for (output, block) in self.blocks.iter().enumerate() {
            places.extend(block.columns.iter().map(|&column| Place { column, output }));
        }
        self.steps += 1;
    }

    /// Remembers a `step` in the parameters, which led from one gradient to another, and was of this `length`.
    pub fn record(&mut self, step: Vec<f64>, length: f64, [before, after]: [&[f64]; 2]) {
        // A step is cut where rare columns leap, whose few rows show next to no curvature.
        self.damping =
            if length < 1.0 { (self.damping / length).clamp(DAMPED.0, DAMPED.1) } else { self.damping / EASING };
        if self.pairs.len() == MEMORY {
            self.pairs.pop_front();
        }
        self.pairs.push_back([step, after.iter().zip(before).map(|(after, before)| after - before).collect()]);
    }

    /// Forgets the steps, and has the matrices measured again.
    pub fn forget(&mut self) {
        self.pairs.clear();
        self.blocks.iter_mut().for_each(|block| block.expires = 0);
    }

    /// Returns the Hessian in the coefficients at `places`, which were admitted, and the levels.
    pub fn hessian<'a>(&'a self, problem: &Problem<'_>, places: &[Place]) -> impl Hessian + use<'a> {
        let (design, mut members) = (&problem.columns.design, Vec::with_capacity(places.len()));
        self.blocks.iter().for_each(|block| members.extend((0..block.columns.len()).map(|own| (block, own))));
        let levels = if design.intercept { &self.blocks[..] } else { &[] };
        let (order, first_level) = (places.len() + levels.len(), problem.level(0));
        let in_coordinates = |[step, change]: &[Vec<f64>; 2]| {
            let (mut steps, mut changes) = (Vec::with_capacity(order), Vec::with_capacity(order));
            let mut moves = step[first_level..].to_vec();
            for (&place, &(block, own)) in places.iter().zip(&members) {
                let (index, unit) = (problem.index(place), unit_scale(design.spreads[place.column]));
                moves[place.output] += block.centres[own] * step[index];
                steps.push(step[index] / unit);
                changes.push((change[index] - block.centres[own] * change[first_level + place.output]) * unit);
            }
            steps.extend(&moves[..levels.len()]);
            changes.extend(&change[first_level..][..levels.len()]);
            [steps, changes]
        };
        let base =
            Diagonal { members: members.clone(), levels, damping: self.damping, products: vec![0.0; order + TERMS] };
        Corrected::new(base, order, self.pairs.iter().map(in_coordinates))
    }
}

/// Returns each row's share of the weight, times `p(1 − p)` for a class.
fn curvatures(problem: &Problem<'_>, point: &Point, class: usize) -> Vec<f64> {
    let (slopes, least) = (point.slopes[class..].iter().step_by(problem.outputs), least_curvature(point));
    let (design, unit) = (&problem.columns.design, problem.total_weight.recip());
    let curvature = |(row, slope): (usize, &f32)| {
        let size = f64::from(slope.abs());
        design.weight(row) * unit * (size * (1.0 - size) + least)
    };
    slopes.enumerate().map(curvature).collect()
}

impl Block {
    fn new(problem: &Problem<'_>, columns: &[usize], rows: &[u32], weights: &[f64]) -> Self {
        let (design, order, is_single) = (&problem.columns.design, columns.len(), columns.len() >= SINGLE_FROM);
        let frame = |&j: &usize| (j, design.shift(j), design.offsets[j], unit_scale(design.spreads[j]));
        let (frames, mut values): (Vec<_>, _) = (columns.iter().map(frame).collect(), vec![0.0; problem.width()]);
        let mass = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE.sqrt());
        // The last entry of a vector is the level's.
        let precision = if is_single { Precision::Single } else { Precision::Double };
        let products = outer_products((rows.len(), order + 1), precision, |drawn, out| {
            for (at, out) in drawn.zip(out.chunks_exact_mut(order + 1)) {
                let (row, root) = (design.x.row(rows[at] as usize), (weights[at] / mass).sqrt());
                rows.get(at + 2).into_iter().for_each(|&next| design.x.row(next as usize).prefetch());
                match row {
                    Row::Dense(values) => pick(values, &frames, root, out),
                    Row::DenseF32(values) => pick(values, &frames, root, out),
                    _ => {
                        row.write(&mut values);
                        pick(&values, &frames, root, out);
                    }
                }
                out[order] = root;
            }
        });
        let means = if design.intercept { &products[order * (order + 1)..][..order] } else { &vec![0.0; order] };
        let mut matrix = Vec::with_capacity(order * order);
        for (row, mean) in products.chunks_exact(order + 1).zip(means) {
            matrix.extend(row.iter().zip(means).map(|(product, other)| mass * (product - mean * other)));
        }
        let floor = FLOOR * matrix.iter().step_by(order + 1).sum::<f64>() / order as f64;
        for (at, entry) in matrix.iter_mut().step_by(order + 1).enumerate() {
            let guard = GUARDS[usize::from(is_single)] * mass * (1.0 + products[at * (order + 2)]);
            *entry = entry.max(floor) + guard;
        }
        let centres = frames.iter().zip(means).map(|(&(_, _, offset, unit), mean)| offset + mean / unit).collect();
        Self { columns: columns.to_vec(), centres, matrix, mass, expires: 0 }
    }

    fn row(&self, own: usize) -> &[f64] {
        &self.matrix[own * self.columns.len()..][..self.columns.len()]
    }
}

/// Writes `factor` times some columns of a row, each given with its shift, its offset and its unit.
fn pick<T: Real>(values: &[T], frames: &[(usize, f64, f64, f64)], factor: f64, out: &mut [f64]) {
    for (out, &(column, shift, offset, unit)) in out.iter_mut().zip(frames) {
        *out = (values[column].into() - shift - offset) * unit * factor;
    }
}

/// The matrices along one diagonal.
struct Diagonal<'a> {
    /// Each coefficient's block, and its place there.
    members: Vec<(&'a Block, usize)>,
    levels: &'a [Block],
    damping: f64,
    products: Vec<f64>,
}

impl<'a> Diagonal<'a> {
    /// Returns the coordinate at which a row starts, and its entries from there on. The others are 0.
    fn row(&self, at: usize) -> (usize, &'a [f64]) {
        match self.members.get(at) {
            Some(&(block, own)) => (at - own, block.row(own)),
            None => (at, std::slice::from_ref(&self.levels[at - self.members.len()].mass)),
        }
    }

    fn damping_of(&self, at: usize) -> f64 {
        self.members.get(at).map_or(0.0, |(block, _)| self.damping * block.mass)
    }
}

impl Hessian for Diagonal<'_> {
    fn centre(&self, at: usize) -> f64 {
        self.members[at].0.centres[self.members[at].1]
    }

    fn diagonal(&self, at: usize) -> f64 {
        let (start, row) = self.row(at);
        row[at - start] + self.damping_of(at)
    }

    fn product(&self, at: usize) -> f64 {
        self.products[at]
    }

    fn add(&mut self, at: usize, change: f64) {
        let (start, row) = self.row(at);
        axpy(change, row, &mut self.products[start..][..row.len()]);
        self.products[at] += change * self.damping_of(at);
    }

    fn costs(&self, at: usize) -> [usize; 2] {
        [1, self.row(at).1.len()]
    }

    fn state(&mut self) -> &mut [f64] {
        &mut self.products
    }
}

impl Base for Diagonal<'_> {
    fn spare(&self) -> &[f64; TERMS] {
        self.products.last_chunk().expect("the state has room")
    }

    fn times(&self, vector: &[f64]) -> Vec<f64> {
        let entry = |at: usize| {
            let (start, row) = self.row(at);
            dot(row, &vector[start..][..row.len()]) + self.damping_of(at) * vector[at]
        };
        (0..vector.len()).map(entry).collect()
    }
}
