//! The first layer of a network on rows that store few of many columns, at the cost of their entries.
//!
//! In training, a column's weights move only with the batches that hold it, by an AdamW of their own. The later layers
//! train as any others do, on what this one writes.
//!
//! Invariant: the outputs have the bits that the dense layer gives for the row written out in full.

use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, Ordering};

use mlt_approx::network::Activation;
use mlt_approx::neural::{Inputs, Net, Risk};
use mlt_core::simd::vectorized;
use mlt_core::{Features, FiniteSum, Objective, Result, Row, Seed, Shape};
use mlt_linalg::single::{Multiply, Start};
use mlt_opt::stochastic::{Rule, Schedule, Updater};

use super::layout::{self, Stage};
use super::model::NeuralHeader;
use super::scaling::Scaling;

/// Listing pays from this many columns, if there are so many for each stored entry. Empirical.
const WIDE: (usize, usize) = (1_000, 16);
/// Fetching and updating a weight costs about this many multiply-adds. Empirical.
const ENTRY_WORK: usize = 32;
const UNPOISONED: &str = "no holder of the lock panics";

/// The shape of a first layer that can read lists. Its weights are those of each column in turn, then the biases.
#[derive(Debug, Clone)]
pub struct Listed {
    columns: usize,
    units: usize,
    /// The columns whose 0 is not 0 once it is scaled.
    shifted: Vec<usize>,
    /// The later layers.
    pub tail: Net,
}

impl Listed {
    /// Returns nothing unless the network is wide, and starts with two dense layers.
    pub fn of(header: &NeuralHeader, scaling: &Scaling) -> Result<Option<Self>> {
        let columns = header.shape().size();
        let ([Stage::Dense(units), Stage::Dense(_) | Stage::Output(_), ..], true) =
            (&header.layers[..], columns >= WIDE.0)
        else {
            return Ok(None);
        };
        let shifted = (0..scaling.shifts.len()).filter(|&column| scaling.shifts[column] != 0.0).collect();
        Ok(Some(Self { columns, units: *units, shifted, tail: layout::net(Shape::flat(*units), &header.layers[1..])? }))
    }

    /// Tells whether rows of so many stored `entries` are faster as lists.
    pub fn suits(&self, entries: usize) -> bool {
        WIDE.1 * (entries + self.shifted.len()) <= self.columns
    }

    /// Returns about what the whole network costs for a row of so many `entries`, in multiply-adds of a dense layer.
    pub fn work(&self, entries: usize) -> usize {
        ENTRY_WORK * (entries + self.shifted.len()) * self.units + self.tail.work()
    }

    pub fn n_parameters(&self) -> usize {
        (self.columns + 1) * self.units
    }

    /// Visits the columns that may not be 0 in the scaled row, in order.
    fn for_each(&self, scaling: &Scaling, row: Row<'_>, mut visit: impl FnMut(usize, f32)) {
        let mut shifted = self.shifted.iter().copied().peekable();
        row.for_each(|column, value| {
            while let Some(earlier) = shifted.next_if(|&own| own < column) {
                visit(earlier, scaling.apply(earlier, 0.0));
            }
            shifted.next_if_eq(&column);
            visit(column, scaling.apply(column, value));
        });
        shifted.for_each(|later| visit(later, scaling.apply(later, 0.0)));
    }

    /// Writes the layer's outputs, and tells whether the scaled row is finite.
    pub fn write(&self, (weights, scaling): (&[f32], &Scaling), row: Row<'_>, out: &mut [f32]) -> bool {
        let (mut is_finite, scratch) = (true, &mut [0.0; Multiply::SCRATCH]);
        out.copy_from_slice(&weights[self.columns * self.units..][..self.units]);
        self.for_each(scaling, row, |column, value| {
            is_finite &= value.is_finite();
            let (a, b) = (&[value], &weights[column * self.units..][..self.units]);
            Multiply { a, a_strides: (1, 1), b, rows: 1, depth: 1, columns: self.units }.write(
                Start::Kept,
                out,
                scratch,
            );
        });
        Activation::Relu.apply_f32(out);
        is_finite
    }
}

/// A first layer in training, as the inputs of the later ones.
pub struct Lookup<'a> {
    pub layer: &'a Listed,
    x: &'a Features<'a>,
    scaling: &'a Scaling,
    weights: RwLock<Vec<f32>>,
    is_spoilt: AtomicBool,
}

impl<'a> Lookup<'a> {
    /// Starts from the `weights` of the whole network.
    pub fn new(layer: &'a Listed, x: &'a Features<'a>, scaling: &'a Scaling, weights: &[f32]) -> Self {
        let weights = RwLock::new(weights[..layer.n_parameters()].to_vec());
        Self { layer, x, scaling, weights, is_spoilt: AtomicBool::new(false) }
    }

    /// Tells whether a row so far had a value that is not finite in `f32`.
    pub fn is_spoilt(&self) -> bool {
        self.is_spoilt.load(Ordering::Relaxed)
    }

    /// Returns the weights of the whole network, given those of the later layers.
    pub fn joined(&self, tail: &[f32]) -> Vec<f32> {
        [&self.weights.read().expect(UNPOISONED), tail].concat()
    }
}

impl Inputs for Lookup<'_> {
    fn n_rows(&self) -> usize {
        self.x.n_rows()
    }

    fn write(&self, row: usize, _: Seed, out: &mut [f32]) {
        if !self.layer.write((&self.weights.read().expect(UNPOISONED), self.scaling), self.x.row(row), out) {
            self.is_spoilt.store(true, Ordering::Relaxed);
        }
    }
}

/// The risk of the later layers. Each batch also moves the first layer, along the same schedule.
pub struct Coupled<'a> {
    risk: Risk<'a>,
    lookup: &'a Lookup<'a>,
    schedule: Schedule,
    updates: u64,
    /// What each column's updater starts as.
    fresh: Updater<f32>,
    updaters: Vec<Option<Box<Updater<f32>>>>,
}

impl<'a> Coupled<'a> {
    pub fn new(risk: Risk<'a>, lookup: &'a Lookup<'a>, schedule: Schedule, rule: Rule) -> Result<Self> {
        let (fresh, updaters) = (Updater::new(rule, lookup.layer.units)?, vec![None; lookup.layer.columns + 1]);
        Ok(Self { risk, lookup, schedule, updates: 0, fresh, updaters })
    }
}

impl Objective<f32> for Coupled<'_> {
    fn dim(&self) -> usize {
        self.risk.dim()
    }

    fn value_gradient(&mut self, w: &[f32], grad: &mut [f32]) -> f64 {
        self.risk.value_gradient(w, grad)
    }
}

impl FiniteSum<f32> for Coupled<'_> {
    fn n_terms(&self) -> usize {
        self.risk.n_terms()
    }

    fn batch_gradient(&mut self, w: &[f32], terms: &[u32], grad: &mut [f32]) -> f64 {
        let (Lookup { layer, x, scaling, weights, .. }, units) = (self.lookup, self.lookup.layer.units);
        let mut deltas = Vec::with_capacity(terms.len() * units);
        let value = self.risk.batch_gradient_with_inputs(w, terms, grad, &mut |outputs, slopes| {
            deltas.extend(outputs.iter().zip(slopes).map(|(&output, &slope)| if output > 0.0 { slope } else { 0.0 }));
        });
        self.updates += 1;
        let Some(rate) = self.schedule.rate(self.updates).filter(|_| value.is_finite()) else { return value };

        // The biases are the weights of one more column, of ones.
        let mut entries = Vec::from_iter((0..terms.len() as u32).map(|place| (layer.columns as u32, place, 1.0)));
        for (place, &row) in (0..).zip(terms) {
            layer.for_each(scaling, x.row(row as usize), |column, value| entries.push((column as u32, place, value)));
        }
        entries.sort_unstable_by_key(|&(column, place, _)| u64::from(column) << 32 | u64::from(place));
        let (mut weights, mut slopes) = (weights.write().expect(UNPOISONED), vec![0.0; units]);
        for own in entries.chunk_by(|a, b| a.0 == b.0) {
            vectorized(
                #[inline(always)]
                || {
                    slopes.fill(0.0);
                    for &(_, place, value) in own {
                        let deltas = &deltas[place as usize * units..][..units];
                        slopes.iter_mut().zip(deltas).for_each(|(slope, delta)| *slope += value * delta);
                    }
                },
            );
            let column = own[0].0 as usize;
            let updater = self.updaters[column].get_or_insert_with(|| self.fresh.clone().into());
            updater.update(&mut weights[column * units..][..units], &slopes, rate);
        }
        value
    }
}
