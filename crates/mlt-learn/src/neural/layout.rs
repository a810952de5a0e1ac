//! Which layers a network has: as asked for, or as suit the data.

use std::fmt;
use std::sync::Arc;

use mlt_approx::network::Activation;
use mlt_approx::neural::{Convolution, Dense, Dropout, Layer, Net};
use mlt_core::{Result, Shape};
use serde::{Deserialize, Serialize};

/// Default convolutions go on halving an image while both of its sides are at least this.
const LEAST_POOLED_SIDE: usize = 5;
/// The channels of the default convolutions, block by block. Only the last of a block is pooled, and the last block
/// repeats for larger images. Like all defaults here, they are empirical.
const BLOCKS: [&[usize]; 3] = [&[32], &[64, 64], &[128]];
const AFTER_CONVOLUTIONS: usize = 128;
const NARROW: [usize; 2] = [128, 64];
const WIDE: [usize; 2] = [512, 256];
/// A row of this many entries gets the wide layers, unless they would have over [`MOST_DEFAULT_WEIGHTS`].
pub const WIDE_ROW: usize = 200;
const MOST_DEFAULT_WEIGHTS: usize = 1 << 21;
const DROPOUT: f64 = 0.2;

/// One layer, as a model file names it. All but the output have ReLUs.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Convolution { channels: usize, pooled: bool },
    Dense(usize),
    Dropout(f64),
    Output(usize),
}

impl Stage {
    fn layer(self) -> Arc<dyn Layer> {
        match self {
            Self::Convolution { channels, pooled: false } => Arc::new(Convolution::new(channels, Activation::Relu)),
            Self::Convolution { channels, pooled: true } => {
                Arc::new(Convolution::new(channels, Activation::Relu).pooled())
            }
            Self::Dense(units) => Arc::new(Dense::new(units, Activation::Relu)),
            Self::Dropout(rate) => Arc::new(Dropout::new(rate)),
            Self::Output(units) => Arc::new(Dense::new(units, Activation::Identity)),
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Convolution { channels, pooled: false } => write!(f, "convolution {channels}"),
            Self::Convolution { channels, pooled: true } => write!(f, "pooled convolution {channels}"),
            Self::Dense(units) => write!(f, "dense {units}"),
            Self::Dropout(rate) => write!(f, "dropout {rate}"),
            Self::Output(units) => write!(f, "output {units}"),
        }
    }
}

/// Joins the stages.
pub fn net(input: Shape, stages: &[Stage]) -> Result<Net> {
    Ok(Net::new(input, stages.iter().map(|stage| stage.layer()).collect())?)
}

/// Returns just the given hidden layers.
pub fn given(channels: &[usize], hidden: &[usize]) -> Vec<Stage> {
    let blocks = channels.iter().map(|&channels| Stage::Convolution { channels, pooled: true });
    blocks.chain(hidden.iter().map(|&units| Stage::Dense(units))).collect()
}

/// Returns the default hidden layers of a convolutional network.
pub fn convolutional(image: Shape) -> Vec<Stage> {
    let (mut stages, mut side) = (Vec::new(), image.height.min(image.width));
    for block in BLOCKS.into_iter().chain(std::iter::repeat(BLOCKS[2])) {
        let pools = side >= LEAST_POOLED_SIDE;
        let stage = |(at, &channels)| Stage::Convolution { channels, pooled: pools && at + 1 == block.len() };
        stages.extend(block.iter().enumerate().map(stage));
        side /= 2;
        if side < LEAST_POOLED_SIDE && (stages.len() > 1 || !pools) {
            break;
        }
    }
    stages.extend([Stage::Dropout(DROPOUT), Stage::Dense(AFTER_CONVOLUTIONS)]);
    stages
}

/// Returns the default hidden layers for rows of `columns` features, of which `entries` are stored.
pub fn dense(columns: usize, entries: usize) -> Vec<Stage> {
    match entries >= WIDE_ROW && columns * WIDE[0] <= MOST_DEFAULT_WEIGHTS {
        true => WIDE.into_iter().flat_map(|units| [Stage::Dense(units), Stage::Dropout(DROPOUT / 2.0)]).collect(),
        false => NARROW.map(Stage::Dense).to_vec(),
    }
}
