//! Many dense rows: a sample's covariance `Ĉ` does most of the work, and all rows are read only to correct it.
//!
//! The search starts from the leading eigenvectors of `Ĉ`. After each pass, conjugate gradients solve the correction equation
//! `(θ − C)t = r` of Jacobi–Davidson (Sleijpen and van der Vorst, 1996) with `Ĉ` in place of `C`, which costs no pass.
//!
//! The first correction is small, and usually enough. So `Ĉ` stands in for `C` between corrections too, and the result is
//! checked on all rows by one random combination of its residuals (Freivalds, 1977; Hutchinson, 1989). If that fails, the
//! search goes on with whole passes.

use mlt_core::simd::{axpy, dot};
use mlt_core::{Features, Status};
use mlt_linalg::Frame;

use super::centred::Centred;
use super::scores::LINE;
use super::single::{self, Sample};
use super::subspace::{Covariance, Pairs, Search, Solution};
use super::vectors::{Vectors, length};
use super::{GUARDS, Spread};

/// These four are empirical.
const SAMPLE_PER_COLUMN: usize = 10;
const START_STEPS: usize = 4;
const CORRECTION_STEPS: usize = 3;
const MOST_PASSES: usize = 4;

/// Beyond this, the sample's covariance costs more than the passes that it saves.
const MOST_COLUMNS: usize = 3072;
/// A component with a smaller share of the variance needs double precision.
const LEAST_SHARE: f64 = 1e-5;

fn block_size(k: usize) -> usize {
    (k + GUARDS).next_multiple_of(LINE)
}

pub fn suits(x: &Features<'_>, k: usize) -> bool {
    let columns = x.n_columns();
    x.n_dense_columns() == columns && (2 * block_size(k)..=MOST_COLUMNS.min(x.n_rows())).contains(&columns)
}

/// Returns `None` if this method cannot reach the tolerance quickly, or meets a value that is not finite.
pub fn solve<'a>(x: &'a Features<'a>, units: &[f64], search: Search<'_>) -> Option<(Centred<'a>, Solution)> {
    let (rows, columns, seed) = (x.n_rows(), x.n_columns(), search.cx.seed().derive("pca"));
    let (size, mut rng) = (rows.min(SAMPLE_PER_COLUMN * columns), seed.derive("sample").rng());
    let draw = |at: usize| (at * rows / size + rng.below((at + 1) * rows / size - at * rows / size)) as u32;
    let chosen: Vec<u32> = (0..size).map(draw).collect();
    let few: Vec<u32> = chosen.iter().step_by(size.div_ceil(256)).copied().collect();
    let centred = Centred::new(x, Spread::of(&x.select(&few)).ok()?, units);
    let mut frame = centred.frame();
    let sample = Sample::new(&x.select(&chosen), &frame);
    frame
        .shift
        .iter_mut()
        .zip(&sample.means)
        .zip(&frame.scale)
        .for_each(|((shift, mean), scale)| *shift += mean / scale);
    let mut taken = chosen.iter().peekable();
    let rest = (0..rows as u32).filter(|row| taken.next_if_eq(&row).is_none()).collect();

    let mut covariance = Sampled { centred, frame, sample, rest };
    let start = covariance.start(Vectors::random(block_size(search.k), columns, seed))?;
    let pairs = covariance.correct_once(start, search.k)?;
    let solution = match covariance.probe(&pairs, search) {
        Some(residual) => pairs.into_solution(search.k, residual, 2, Status::Converged),
        None => {
            // Unlike the probe, this estimate of the gain has no margin of its own.
            let solution = Search { passes: MOST_PASSES, tolerance: search.tolerance / 4.0, ..search }
                .run(pairs.vectors, &mut covariance)?;
            Solution { passes: solution.passes + 2, ..solution }
        }
    };
    let total = covariance.centred.total();
    let is_resolved = total > 1e-12 && solution.values[search.k - 1] >= LEAST_SHARE * total;
    (solution.status != Status::Budget && is_resolved).then_some((covariance.centred, solution))
}

struct Sampled<'a> {
    centred: Centred<'a>,
    /// Centres the sample.
    frame: Frame,
    sample: Sample,
    /// The rows outside the sample.
    rest: Vec<u32>,
}

impl Sampled<'_> {
    /// Iterates with `Ĉ(Ĉ − s)`, where `s` centres the unwanted eigenvalues on the parabola's low part.
    fn start(&self, mut directions: Vectors) -> Option<Vectors> {
        let none = Vectors::zeros(0, directions.len);
        for step in 0..START_STEPS {
            let mut images = self.sample.times(&directions);
            let least = directions.iter().zip(images.iter()).map(|(v, image)| dot(v, image)).fold(f64::MAX, f64::min);
            axpy(if step == 0 { 0.0 } else { -0.7 * least }, &directions.values, &mut images.values);
            let count = directions.count();
            directions = self.sample.times(&images).orthonormal(&none);
            (directions.count() == count).then_some(())?;
        }
        Some(directions)
    }

    /// Returns the best pairs that one pass can give.
    fn correct_once(&mut self, start: Vectors, k: usize) -> Option<Pairs> {
        let (block, images) = (start.count(), self.times(&start));
        let mut pairs = Pairs::among(&start, &images, block)?;
        let fresh = self.correct(pairs.residuals(block), &pairs.values, &pairs.vectors, k).orthonormal(&pairs.vectors);
        if fresh.count() == 0 {
            return Some(pairs);
        }
        // Along the span, symmetry gives the images of the corrections exactly.
        let mut images = self.sample.times(&fresh);
        images.project_out(&pairs.vectors);
        axpy(1.0, &pairs.vectors.combined(&fresh.inner(&pairs.images)).values, &mut images.values);
        pairs.vectors.values.extend(fresh.values);
        pairs.images.values.extend(images.values);
        Pairs::among(&pairs.vectors, &pairs.images, block)
    }

    /// Measures `Σ ±rᵢ/√gapᵢ` on all rows, in double precision. Its square has the mean `Σ ‖rᵢ‖²/gapᵢ`, the gain that is left
    /// if `C` is at its worst outside the span. Returns the relative residual, if that gain is within the tolerance.
    fn probe(&self, pairs: &Pairs, search: Search<'_>) -> Option<f64> {
        let (values, mut rng) = (&pairs.values[..search.k], search.cx.seed().derive("probe").rng());
        let weight =
            |value: &f64| (value - pairs.values[pairs.values.len() - 1]).sqrt().recip().copysign(rng.uniform() - 0.5);
        let (weights, wanted) =
            (Vectors { values: values.iter().map(weight).collect(), len: search.k }, pairs.vectors.first(search.k));
        let mut residual = (&self.centred).times(&wanted.combined(&weights)).values;
        wanted
            .iter()
            .zip(values)
            .zip(&weights.values)
            .for_each(|((v, value), weight)| axpy(-value * weight, v, &mut residual));
        let is_close = dot(&residual, &residual) <= search.allowed(values, self.diagonal());
        let is_whole = pairs.missed_column(search.k, self.diagonal(), Self::ROUNDING).is_none();
        (is_close && is_whole).then(|| length(&residual) / length(&weights.values) / values[0])
    }
}

impl Covariance for Sampled<'_> {
    const ROUNDING: f64 = 1e-8;

    /// Also finds the means and the variances.
    fn times(&mut self, directions: &Vectors) -> Vectors {
        let Centred { x, means, variances, .. } = &mut self.centred;
        let (mut images, sums) = single::pass(&x.select(&self.rest), &self.frame, directions);
        let (share, sampled) = ((x.n_rows() as f64).recip(), 1.0 - self.rest.len() as f64 / x.n_rows() as f64);
        let offsets: Vec<f64> = sums[..means.len()].iter().map(|sum| sum * share).collect();
        for (at, (offset, squares)) in offsets.iter().zip(&sums[means.len()..]).enumerate() {
            means[at] = self.frame.shift[at] + offset / self.frame.scale[at];
            variances[at] = squares * share + sampled * self.sample.variances[at] - offset * offset;
        }
        images.values.iter_mut().for_each(|sum| *sum *= share);
        axpy(sampled, &self.sample.times(directions).values, &mut images.values);
        images.iter_mut().zip(directions.iter()).for_each(|(image, v)| axpy(-dot(v, &offsets), &offsets, image));
        images
    }

    fn diagonal(&self) -> &[f64] {
        &self.centred.variances
    }

    fn correct(&self, mut residuals: Vectors, values: &[f64], vectors: &Vectors, k: usize) -> Vectors {
        let (mut corrections, mut steps) = (Vectors::zeros(residuals.count(), residuals.len), residuals.clone());
        for _ in 0..CORRECTION_STEPS {
            let mut images = self.sample.times(&steps);
            images.project_out(vectors);
            let each = corrections.iter_mut().zip(residuals.iter_mut()).zip(steps.iter_mut().zip(images.iter_mut()));
            for (((correction, residual), (step, image)), value) in each.zip(values) {
                // A guard's own value may lie among those outside the span, where the equation is singular.
                let (value, before) = (value.max(values[k - 1]), dot(residual, residual));
                axpy(-value, step, image);
                let curvature = (-dot(step, image)).max(0.02 * value * dot(step, step));
                if before > 0.0 && curvature > 0.0 {
                    axpy(before / curvature, step, correction);
                    axpy(before / curvature, image, residual);
                    let kept = dot(residual, residual) / before;
                    step.iter_mut().zip(&*residual).for_each(|(step, residual)| *step = residual + kept * *step);
                }
            }
        }
        corrections
    }
}
