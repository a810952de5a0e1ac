//! A fitted kernel machine.
//!
//! Invariant: a fitted model and a loaded one are built from the same parts by the same code, so they score alike.

use std::cell::Cell;
use std::sync::Arc;

use mlt_approx::image::Descriptor;
use mlt_core::{Features, Kernel, Predictor, Result, Row, Shape, StandardKernel, check};
use mlt_linalg::{Frame, Panel, Points, Precision};
use mlt_opt::kernel::Expansion;

use super::KernelKind;
use super::images::{describe, describe_all};
use super::scorer::{Scorer, check_batch};

/// Images whose descriptions exist at one time.
const BATCH: usize = 2048;
/// While the sizes of an output's coefficients sum to less, a Gaussian kernel on images is taken in single precision,
/// which then moves a score by about `1e-3` at most.
const MODEST: f64 = 1e3;

/// Scores `Σ αᵢ k(xᵢ, x) + b` for each of its outputs, where the kernel sees rows in the model's
/// [`shifts`](Self::shifts) and [`scales`](Self::scales), or through the [`Descriptor`] of its
/// [`image`](Self::image).
#[derive(Debug, Clone)]
pub struct KernelModel {
    pub(super) kernel: Arc<dyn Kernel>,
    pub(super) parameters: Parameters,
    /// The support rows, ready for scoring.
    prepared: Arc<(Points, Panel)>,
}

/// How the kernel sees a row.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum View {
    Plain,
    Framed(Frame),
    Described(Box<Descriptor>),
}

impl View {
    pub fn frame(&self) -> Option<&Frame> {
        if let Self::Framed(frame) = self { Some(frame) } else { None }
    }

    pub fn descriptor(&self) -> Option<&Descriptor> {
        if let Self::Described(descriptor) = self { Some(descriptor) } else { None }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Parameters {
    pub lambda: f64,
    pub features: usize,
    pub view: View,
    /// Its rows are the stored rows of the training features.
    pub expansion: Expansion,
    /// The support rows' non-zeros, in the input's units, as compressed sparse rows.
    pub starts: Vec<usize>,
    pub columns: Vec<u32>,
    pub values: Vec<f64>,
}

impl KernelModel {
    /// Takes an expansion in the rows of `x`.
    pub(super) fn fitted(
        x: &Features<'_>,
        mut expansion: Expansion,
        view: View,
        kernel: Arc<dyn Kernel>,
        lambda: f64,
    ) -> Result<Self> {
        let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in &mut expansion.rows {
            x.row(*row as usize).for_each(|column, value| {
                if value != 0.0 {
                    columns.push(column as u32);
                    values.push(value);
                }
            });
            starts.push(values.len());
            *row = x.stored_row(*row as usize) as u32;
        }
        Self::new(kernel, Parameters { lambda, features: x.n_columns(), view, expansion, starts, columns, values })
    }

    pub(super) fn new(kernel: Arc<dyn Kernel>, parameters: Parameters) -> Result<Self> {
        let Parameters { lambda, features, view, expansion, starts, columns, values } = &parameters;
        let (rows, outputs) = (expansion.rows.len(), expansion.intercepts.len());
        check::non_negative("lambda", *lambda)?;
        check::enough("a kernel model", "output", 1, outputs)?;
        check::length("dual coefficients", rows.saturating_mul(outputs), expansion.coefficients.len())?;
        check::length("support row starts", rows + 1, starts.len())?;
        check::each("dual coefficient", &expansion.coefficients, "finite", f64::is_finite)?;
        check::each("intercept", &expansion.intercepts, "finite", f64::is_finite)?;
        if let Some(Frame { shift, scale }) = view.frame() {
            check::within("shifts", shift.len(), *features)?;
            check::each("shift", shift, "finite", f64::is_finite)?;
            check::each("scale", scale, "finite and above 0", |scale| scale.is_finite() && scale > 0.0)?;
        }
        let (mut seen, mut precision) = (Features::sparse(starts, columns, values, *features)?, Precision::Double);
        if let Some(descriptor) = view.descriptor() {
            seen = Features::dense(describe_all::<f32>(descriptor, &seen)?, rows, descriptor.len())?;
            let is_modest = |alphas: &[f64]| alphas.iter().map(|alpha| alpha.abs()).sum::<f64>() < MODEST;
            let is_gaussian = matches!(kernel.standard(), Some(StandardKernel::Gaussian { .. }));
            if is_gaussian && expansion.coefficients.chunks(rows.max(1)).all(is_modest) {
                precision = Precision::Single;
            }
        }
        let points = Points::new(&seen, view.frame(), kernel.clone())?;
        let panel = points.panel(&(0..rows as u32).collect::<Vec<_>>(), precision);
        Ok(Self { kernel, parameters, prepared: Arc::new((points, panel)) })
    }

    /// Returns the training rows that take part, counted from 0 as [`Features::stored_row`] counts.
    pub fn support_rows(&self) -> &[u32] {
        &self.parameters.expansion.rows
    }

    /// Returns one `α` for each support row, for one output after another.
    pub fn dual_coefficients(&self) -> &[f64] {
        &self.parameters.expansion.coefficients
    }

    /// Returns one intercept for each output.
    pub fn intercepts(&self) -> &[f64] {
        &self.parameters.expansion.intercepts
    }

    /// Returns the strength of the penalty, as given or as chosen.
    pub fn lambda(&self) -> f64 {
        self.parameters.lambda
    }

    /// Returns the kind of kernel, unless it is a custom one.
    pub fn kernel(&self) -> Option<KernelKind> {
        self.header().map(|header| header.kernel)
    }

    /// Returns γ, as given or as chosen, if the kernel has one.
    pub fn gamma(&self) -> Option<f64> {
        self.header()?.gamma
    }

    /// Returns the degree of a polynomial kernel.
    pub fn degree(&self) -> Option<u32> {
        self.header()?.degree
    }

    /// Returns the offset of a polynomial kernel.
    pub fn offset(&self) -> Option<f64> {
        self.header()?.offset
    }

    /// Returns the shifts of the leading columns; the others have none. The kernel sees `(x − shift) · scale`.
    pub fn shifts(&self) -> &[f64] {
        self.parameters.view.frame().map_or(&[], |frame| &frame.shift)
    }

    /// Returns each column's scale, or nothing if the columns were not standardised.
    pub fn scales(&self) -> &[f64] {
        self.parameters.view.frame().map_or(&[], |frame| &frame.scale)
    }

    /// Returns the shape of a row, if the kernel sees rows as images.
    pub fn image(&self) -> Option<Shape> {
        self.parameters.view.descriptor().map(Descriptor::shape)
    }

    fn scorer(&self) -> Scorer<'_> {
        let ((points, panel), Parameters { expansion, features, view, .. }) = (&*self.prepared, &self.parameters);
        Scorer { points, panel, expansion, features: view.descriptor().map_or(*features, Descriptor::len) }
    }
}

/// Custom kernels are equal only if they are the same object.
impl PartialEq for KernelModel {
    fn eq(&self, other: &Self) -> bool {
        let is_same_standard = self.kernel.standard().is_some_and(|own| other.kernel.standard() == Some(own));
        (is_same_standard || Arc::ptr_eq(&self.kernel, &other.kernel)) && self.parameters == other.parameters
    }
}

impl Predictor for KernelModel {
    fn n_features(&self) -> usize {
        self.parameters.features
    }

    fn n_outputs(&self) -> usize {
        self.scorer().n_outputs()
    }

    fn score_row(&self, row: Row<'_>, out: &mut [f64]) {
        thread_local!(static DESCRIBED: Cell<Vec<f64>> = const { Cell::new(Vec::new()) });
        let Some(descriptor) = self.parameters.view.descriptor() else { return self.scorer().score_row(row, out) };
        let mut described = DESCRIBED.take();
        described.resize(descriptor.len(), 0.0);
        describe(descriptor, row, &mut described);
        self.scorer().score_row(Row::Dense(&described), out);
        DESCRIBED.set(described);
    }

    fn scores(&self, x: &Features<'_>, out: &mut [f64]) -> Result<()> {
        let Some(descriptor) = self.parameters.view.descriptor() else { return self.scorer().scores(x, out) };
        let outputs = self.n_outputs();
        check_batch(self, x, out)?;
        for (first, out) in (0..).step_by(BATCH).zip(out.chunks_mut(BATCH * outputs)) {
            let rows = out.len() / outputs;
            let described = describe_all::<f64>(descriptor, &x.slice(first..first + rows))?;
            self.scorer().scores(&Features::dense(described, rows, descriptor.len())?, out)?;
        }
        Ok(())
    }
}
