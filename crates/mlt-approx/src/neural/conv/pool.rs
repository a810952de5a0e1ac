//! Max-pooling as a layer of its own.

use mlt_core::Shape;
use pulp::{Arch, Simd, WithSimd};

use super::tiles::{Geometry, Outputs, Slopes};
use super::vectors;
use crate::Result;
use crate::neural::{Backward, Forward, Layer, Plan};

/// Keeps the largest value of each channel in each window of 2 × 2 pixels.
///
/// The last line or column of an odd side is dropped, and a side of 1 is refused. Of equal values the first in reading
/// order gets the gradient. After a convolution, [`Convolution::pooled`](super::Convolution::pooled) is faster.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct MaxPool;

fn geometry(input: Shape, pooled: bool) -> Geometry {
    Geometry { input, channels: input.channels, pooled }
}

impl Layer for MaxPool {
    fn plan(&self, input: Shape) -> Result<Plan> {
        geometry(input, true).plan()
    }

    fn forward(&self, pass: Forward<'_>) {
        let from = Slopes { geometry: geometry(pass.shape, false), values: pass.input, winners: &[] };
        let to = Outputs { geometry: geometry(pass.shape, true), values: pass.output, winners: pass.saved };
        Arch::new().dispatch(Transfer { rows: pass.rows, from, to });
    }

    fn backward(&self, pass: Backward<'_>) {
        let Some(values) = pass.input_gradient else { return };
        values.fill(0.0);
        let from = Slopes { geometry: geometry(pass.shape, true), values: pass.output_gradient, winners: pass.saved };
        let to = Outputs { geometry: geometry(pass.shape, false), values, winners: &mut [] };
        Arch::new().dispatch(Transfer { rows: pass.rows, from, to });
    }
}

/// Moves each window between a whole image and a pooled one, in either direction.
struct Transfer<'a> {
    rows: usize,
    from: Slopes<'a>,
    to: Outputs<'a>,
}

impl WithSimd for Transfer<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let pooled = Geometry { pooled: true, ..self.from.geometry };
        for tile in pooled.tiles(self.rows) {
            for vector in 0..vectors::count::<S>(pooled.channels) {
                self.to.put(simd, tile, vector, self.from.get(simd, tile, vector));
            }
        }
    }
}
