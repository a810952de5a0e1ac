//! A trained network with its scaling, and its part of a model file.

use std::cell::{Cell, RefCell};

use mlt_approx::neural::Frozen;
use mlt_core::parallel::Blocks;
use mlt_core::{Features, Predictor, Result, Row, Shape, check};
use serde::{Deserialize, Serialize};

use super::layout::{self, Stage};
use super::listed::Listed;
use super::scaling::{Scaling, Units};

/// Fewer rows than this waste a dense layer's registers, so no thread gets fewer.
const ROWS_AT_ONCE: usize = 48;

thread_local! {
    /// The outputs in `f32`. They are kept, so that only a thread's first row allocates.
    static OUTPUTS: RefCell<Vec<f32>> = const { RefCell::new(Vec::new()) };
}

/// A trained network. A row has the same scores alone and in a batch.
#[derive(Debug, Clone)]
pub struct NeuralModel {
    pub(super) header: NeuralHeader,
    pub(super) scaling: Scaling,
    pub(super) frozen: Frozen,
    /// If the first layer can read rows as lists: that, and the later layers.
    listed: Option<(Listed, Frozen)>,
}

/// What a file says of a network beside its tensors.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NeuralHeader {
    /// Height, width and channels.
    pub(super) input: [usize; 3],
    pub(super) layers: Vec<Stage>,
    pub(super) centre: f64,
    pub(super) unit: f64,
    pub(super) epochs: usize,
    pub(super) kept_epoch: usize,
    pub(super) augmented: bool,
}

/// A network's layers, and how long it trained.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NetworkSettings {
    /// Each layer in a few words, from the input on.
    pub layers: Vec<String>,
    /// The number of weights and biases.
    pub parameters: usize,
    /// The passes over the rows that were begun.
    pub epochs: usize,
    /// The pass, from 1, whose weights were kept.
    pub kept_epoch: usize,
    /// Whether training saw shifted and turned images.
    pub augmented: bool,
}

impl NeuralHeader {
    pub(super) fn shape(&self) -> Shape {
        let [height, width, channels] = self.input;
        Shape { height, width, channels }
    }
}

impl NeuralModel {
    pub(super) fn new(header: NeuralHeader, scaling: Scaling, weights: Vec<f32>) -> Result<Self> {
        let frozen = Frozen::new(&layout::net(header.shape(), &header.layers)?, weights)?;
        let with_tail = |own: Listed| {
            Frozen::new(&own.tail, frozen.parameters()[own.n_parameters()..].to_vec()).map(|tail| (own, tail))
        };
        Ok(Self { listed: Listed::of(&header, &scaling)?.map(with_tail).transpose()?, frozen, header, scaling })
    }

    /// Returns the layers, and how long they trained.
    pub fn settings(&self) -> NetworkSettings {
        let NeuralHeader { ref layers, epochs, kept_epoch, augmented, .. } = self.header;
        let (layers, parameters) = (layers.iter().map(Stage::to_string).collect(), self.weights().len());
        NetworkSettings { layers, parameters, epochs, kept_epoch, augmented }
    }

    /// Returns all weights and biases, laid out as [`mlt_approx::neural`] describes.
    pub fn weights(&self) -> &[f32] {
        self.frozen.parameters()
    }

    /// Returns the multiply-adds that a row takes.
    pub(crate) fn work(&self) -> usize {
        self.frozen.net().work()
    }

    /// Returns the output layer's weights and biases.
    pub(crate) fn last_layer(&self) -> &[f32] {
        &self.weights()[self.frozen.net().parameters_of(self.header.layers.len() - 1)]
    }

    /// Returns the network with other weights in its output layer.
    pub(crate) fn with_last_layer(&self, last: &[f32]) -> Result<Self> {
        let hidden = &self.weights()[..self.weights().len() - last.len()];
        Self::new(self.header.clone(), self.scaling.clone(), [hidden, last].concat())
    }

    /// Returns what the output layer reads for each row.
    pub(crate) fn last_hidden(&self, x: &Features<'_>) -> Result<Vec<f32>> {
        let net = layout::net(self.header.shape(), &self.header.layers[..self.header.layers.len() - 1])?;
        let hidden = Frozen::new(&net, self.weights()[..net.n_parameters()].to_vec())?;
        let mut values = vec![0.0; x.n_rows() * net.n_outputs()];
        self.blocks(x).for_each_mut(&mut values, net.n_outputs(), |rows, out| {
            hidden.run(rows.len(), &|at, input| _ = self.scaling.write(x.row(rows.start + at), input), out);
        });
        Ok(values)
    }

    fn blocks(&self, x: &Features<'_>) -> Blocks {
        Blocks::new(x.n_rows(), self.work()).at_least(ROWS_AT_ONCE)
    }

    /// Scores some rows on this thread. If one of them is not finite, no score is.
    fn run<'r>(&self, rows: usize, row: &dyn Fn(usize) -> Row<'r>, out: &mut [f64]) {
        let (is_finite, NeuralHeader { centre, unit, .. }) = (Cell::new(true), &self.header);
        OUTPUTS.with_borrow_mut(|outputs| {
            outputs.resize(out.len(), 0.0);
            let note = |is_own_finite: bool| is_finite.set(is_finite.get() & is_own_finite);
            match self.listed.as_ref().filter(|(first, _)| rows > 0 && first.suits(row(0).n_entries())) {
                Some((first, tail)) => {
                    let parts = (self.weights(), &self.scaling);
                    tail.run(rows, &|at, input| note(first.write(parts, row(at), input)), outputs);
                }
                None => self.frozen.run(rows, &|at, input| note(self.scaling.write(row(at), input)), outputs),
            }
            out.iter_mut().zip(&*outputs).for_each(|(out, &output)| *out = centre + unit * f64::from(output));
        });
        if !is_finite.get() {
            out.fill(f64::NAN);
        }
    }

    pub(super) fn units(&self) -> Units {
        Units { centre: self.header.centre, unit: self.header.unit }
    }

    pub(crate) fn parts(&self) -> (NeuralHeader, Vec<(&'static str, Vec<f64>)>) {
        let Scaling { shifts, scales } = self.scaling.clone();
        let weights = self.weights().iter().map(|&weight| weight.into()).collect();
        (self.header.clone(), vec![("weights", weights), ("shifts", shifts), ("scales", scales)])
    }

    /// Checks what a file holds: the `weights`, `shifts` and `scales`.
    pub(crate) fn from_parts(header: NeuralHeader, tensors: [Vec<f64>; 3], features: usize) -> Result<Self> {
        let [weights, shifts, scales] = tensors;
        check::length("inputs of the network", features, header.shape().size())?;
        check::length("scales", if scales.is_empty() { 0 } else { features }, scales.len())?;
        check::within("shifts", shifts.len(), scales.len())?;
        let weights: Vec<f32> = weights.into_iter().map(|weight| weight as f32).collect();
        let numbers = weights.iter().map(|&weight| weight.into()).chain([header.centre, header.unit]);
        numbers
            .chain(shifts.iter().chain(&scales).copied())
            .try_for_each(|value| check::finite("a weight", value).map(drop))?;
        Self::new(header, Scaling { shifts, scales }, weights)
    }
}

impl PartialEq for NeuralModel {
    fn eq(&self, other: &Self) -> bool {
        (&self.header, &self.scaling, self.weights()) == (&other.header, &other.scaling, other.weights())
    }
}

impl Predictor for NeuralModel {
    fn n_features(&self) -> usize {
        self.header.shape().size()
    }

    fn n_outputs(&self) -> usize {
        self.frozen.net().n_outputs()
    }

    fn score_row(&self, row: Row<'_>, out: &mut [f64]) {
        self.run(1, &|_| row, out);
    }

    fn scores(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        check::scored(self, x, out, |out| {
            self.blocks(x).for_each_mut(out, self.n_outputs(), |rows, out| {
                self.run(rows.len(), &|at| x.row(rows.start + at), out);
            });
        })
    }
}
