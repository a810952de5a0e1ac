//! Measures what this machine can do on all its threads, and the share of that which the main kernels reach
//! (Williams, Waterman and Patterson, 2009). Run it with `cargo xtask bench --roofline`.
//!
//! A kernel is credited with the least work that its result needs: each input byte once, or half of a symmetric product.

mod timing;

use std::hint::black_box;
use std::sync::Arc;

use anyhow::Result;
use mlt_core::parallel::Blocks;
use mlt_core::{Features, Seed, StandardKernel, simd};
use mlt_linalg::single::{Buffer, Multiply, Start};
use mlt_linalg::{Frame, Points, Precision, Shifted, moments};
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

/// 800 MB of `f64`, far beyond any cache.
const VALUES: usize = 100_000_000;
const STREAMS: usize = 8;
/// Independent sums: enough to hide the latency of a multiply-add, and few enough for 16 registers.
const CHAINS: usize = 12;
const STEPS: usize = 4_000_000;

/// A limit of the machine.
struct Roof<'a> {
    name: &'static str,
    unit: &'static str,
    /// Measures it, in bytes or multiply-adds a second.
    measure: &'a dyn Fn() -> Result<f64>,
}

impl Roof<'_> {
    /// Prints the rate at which `kernel` does its `work`, and the share of this limit. That drifts on a shared machine, so
    /// it is the better of a measurement just before and one just after.
    fn compare<T>(&self, name: &str, work: usize, kernel: impl FnMut() -> T) -> Result<()> {
        let (before, rate) = ((self.measure)()?, rate(work, kernel)?);
        let limit = before.max((self.measure)()?);
        let (share, Self { name: roof, unit, .. }) = (100.0 * rate / limit, self);
        println!("| {name} | {:.0} {unit} | {share:.0}% of {roof}, {:.0} |", rate / 1e9, limit / 1e9);
        Ok(())
    }
}

fn main() -> Result<()> {
    let mut rng = Seed::default().rng();
    let values: Vec<f64> = (0..VALUES).map(|_| rng.uniform()).collect();
    let read_all = || values.par_chunks(1_000_000).map(read).sum::<f64>();
    let memory = Roof { name: "memory", unit: "GB/s", measure: &|| rate(size_of_val(&values[..]), read_all) };
    let on_all_threads = || rayon::broadcast(|_| Arch::new().dispatch(MultiplyAdds)).iter().sum::<usize>();
    let double = Roof { name: "`f64` peak", unit: "G/s", measure: &|| rate(on_all_threads(), on_all_threads) };
    // A vector holds twice as many of these.
    let single = Roof { name: "`f32` peak", unit: "G/s", measure: &|| rate(2 * on_all_threads(), on_all_threads) };

    println!("| Kernel | Bytes or multiply-adds | Share of the limit |\n|---|---|---|");
    passes(&values, &memory)?;
    products(&values, &single, &double)
}

/// Loads one value of each cache line, from several places at once, since one stream does not keep memory busy.
fn read(values: &[f64]) -> f64 {
    let (length, mut sums) = (values.len() / STREAMS, [0.0; STREAMS]);
    for at in (0..length).step_by(8) {
        sums.iter_mut().enumerate().for_each(|(stream, sum)| *sum += values[stream * length + at]);
    }
    sums.iter().sum()
}

/// The kernels that memory should limit.
fn passes(values: &[f64], memory: &Roof<'_>) -> Result<()> {
    let (columns, bytes) = (200, size_of_val(values));
    let x = Features::dense(values, VALUES / columns, columns)?;
    let frame = Frame::guess(&x, None, true);
    memory.compare("Means and deviations, 200 columns", bytes, || moments(&x, &frame, None, None, None))?;
    memory.compare("Scores and gradient, 200 columns", bytes, || gradient(&x, &frame.shift, 1))?;

    let (entries, width) = (VALUES / 2, 50_000);
    let starts: Vec<usize> = (0..=entries).step_by(100).collect();
    let indices: Vec<u32> = (0..entries).map(|at| ((at % 100) as f64 + values[at]) * 500.0).map(|j| j as u32).collect();
    let sparse = Features::sparse(starts, indices, &values[..entries], width)?;
    memory.compare("The same on sparse rows, 50,000 columns", 12 * entries, || gradient(&sparse, &[], 1))
}

/// The kernels that arithmetic should limit.
fn products(values: &[f64], single: &Roof<'_>, double: &Roof<'_>) -> Result<()> {
    let (rows, columns) = (40_000, 512);
    let x = Features::dense(&values[..rows * columns], rows, columns)?;
    let frame = Frame::guess(&x, None, true);
    for (roof, precision) in [(single, Precision::Single), (double, Precision::Double)] {
        let gram = || moments(&x, &frame, None, None, Some(precision));
        roof.compare("Gram matrix, 512 columns", rows * columns * (columns + 1) / 2, gram)?;
    }
    double.compare("Scores and gradient, 16 classes", 2 * 16 * rows * columns, || gradient(&x, &frame.shift, 16))?;

    let (rows, columns) = (10_000, 100);
    let x = Features::dense(&values[..rows * columns], rows, columns)?;
    let points = Points::new(&x, None, Arc::new(StandardKernel::Gaussian { gamma: 0.05 }))?;
    let all: Vec<u32> = (0..rows as u32).collect();
    let (panel, mut out) = (points.panel(&all, Precision::Single), vec![0.0; rows]);
    let product = || points.product(&all, &panel, &values[..rows], &mut out);
    single.compare("Gaussian kernel, 100 columns, not counting `exp`", rows * rows * columns, product)?;

    let (rows, depth, columns, repeats) = (128, 784, 256, 100);
    let narrow: Vec<f32> = values[..depth * columns].iter().map(|&value| value as f32).collect();
    let layer = Multiply { a: &narrow, a_strides: (depth, 1), b: &narrow, rows, depth, columns };
    let batches = |_: rayon::BroadcastContext<'_>| {
        let [mut c, mut scratch] = [rows * columns, Multiply::SCRATCH].map(Buffer::zeros);
        (0..repeats).for_each(|_| black_box(layer).write(Start::Zero, &mut c, &mut scratch));
    };
    let work = rayon::current_num_threads() * repeats * rows * depth * columns;
    single.compare("A network's dense layer, 128 × 784 × 256", work, || rayon::broadcast(batches))
}

/// Makes the pass of which an iteration of a linear model consists.
fn gradient(x: &Features<'_>, shift: &[f64], outputs: usize) -> Vec<f64> {
    let w = vec![0.01; outputs * x.n_columns()];
    let block = |rows| {
        let mut gradient = vec![0.0; w.len()];
        Shifted::new(x, shift).sweep(rows, outputs, Some(&w), Some(&mut gradient), &mut |_, _| {});
        gradient
    };
    Blocks::new(x.n_rows(), x.entries_per_row()).reduce(block, |all, part| simd::axpy(1.0, &part, all))
}

fn rate<T>(work: usize, mut run: impl FnMut() -> T) -> Result<f64> {
    Ok(work as f64 / timing::fastest(|| Ok(black_box(run())))?.0)
}

/// Multiplies and adds in registers alone, and returns how often.
struct MultiplyAdds;

impl WithSimd for MultiplyAdds {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        let half = simd.splat_f64s(black_box(0.5));
        let mut sums = black_box([half; CHAINS]);
        for _ in 0..STEPS {
            for sum in &mut sums {
                *sum = simd.mul_add_e_f64s(*sum, half, half);
            }
        }
        black_box(sums);
        STEPS * CHAINS * S::F64_LANES
    }
}
