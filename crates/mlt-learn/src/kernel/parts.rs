//! A kernel machine's parts in a model file.

use std::sync::Arc;

use mlt_approx::image::Descriptor;
use mlt_core::{Shape, StandardKernel, check};
use mlt_linalg::Frame;
use mlt_opt::kernel::Expansion;
use serde::{Deserialize, Serialize};

use super::model::{Parameters, View};
use super::{KernelKind, KernelModel};

/// A name with its values.
type Tensor = (&'static str, Vec<f64>);

/// What a model file says of a kernel machine besides its tensors.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct KernelHeader {
    pub kernel: KernelKind,
    pub gamma: Option<f64>,
    pub offset: Option<f64>,
    pub degree: Option<u32>,
    pub lambda: f64,
    pub standardized: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub descriptor: Option<DescriptorName>,
}

/// A descriptor, with the height, width and channels of its images.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum DescriptorName {
    EdgesBendsTones([usize; 3]),
}

impl KernelHeader {
    /// Images have a name of their own, so that a reader that knows no descriptor refuses the file.
    fn name_of_values(&self) -> &'static str {
        if self.descriptor.is_some() { "support_pixels" } else { "support_values" }
    }
}

impl KernelModel {
    pub(super) fn header(&self) -> Option<KernelHeader> {
        let (kernel, gamma, offset, degree) = match self.kernel.standard()? {
            StandardKernel::Gaussian { gamma } => (KernelKind::Gaussian, Some(gamma), None, None),
            StandardKernel::Polynomial { gamma, offset, degree } => {
                (KernelKind::Polynomial, Some(gamma), Some(offset), Some(degree))
            }
            StandardKernel::Linear => (KernelKind::Linear, None, None, None),
        };
        let standardized = self.parameters.view.frame().is_some();
        let name = |Shape { height, width, channels }| DescriptorName::EdgesBendsTones([height, width, channels]);
        let descriptor = self.image().map(name);
        Some(KernelHeader { kernel, gamma, offset, degree, lambda: self.lambda(), standardized, descriptor })
    }

    /// Returns what a model file holds, unless the kernel is a custom one. A tensor may be empty.
    pub(crate) fn parts(&self) -> Option<(KernelHeader, Vec<Tensor>)> {
        let Parameters { starts, columns, values, .. } = &self.parameters;
        let header = self.header()?;
        let widen = |indices: &[u32]| indices.iter().copied().map(f64::from).collect();
        let tensors = vec![
            ("support_rows", widen(self.support_rows())),
            ("dual_coefficients", self.dual_coefficients().to_vec()),
            ("intercepts", self.intercepts().to_vec()),
            ("support_starts", starts.iter().map(|&start| start as f64).collect()),
            ("support_columns", widen(columns)),
            (header.name_of_values(), values.clone()),
            ("shifts", self.shifts().to_vec()),
            ("scales", self.scales().to_vec()),
        ];
        Some((header, tensors))
    }

    /// Checks parts that come from a file.
    pub(crate) fn from_parts(
        header: KernelHeader,
        tensor: &dyn Fn(&str) -> crate::Result<Vec<f64>>,
        features: usize,
    ) -> crate::Result<Self> {
        let indices = |name: &'static str| -> crate::Result<Vec<u32>> {
            let values = tensor(name)?;
            check::each(name, &values, "a whole number below 2³²", |value| f64::from(value as u32) == value)?;
            Ok(values.iter().map(|&value| value as u32).collect())
        };
        // What is missing fails the kernel's own checks, if it is needed.
        let KernelHeader { kernel, gamma, offset, degree, lambda, standardized, descriptor } = header;
        let view = match descriptor {
            Some(DescriptorName::EdgesBendsTones([height, width, channels])) => {
                View::Described(Descriptor::new(Shape { height, width, channels })?.into())
            }
            None if standardized => View::Framed(Frame { shift: tensor("shifts")?, scale: tensor("scales")? }),
            None => View::Plain,
        };
        let kernel = kernel.with(gamma.unwrap_or(f64::NAN), offset.unwrap_or(f64::NAN), degree.unwrap_or(0));
        let (rows, coefficients) = (indices("support_rows")?, tensor("dual_coefficients")?);
        let parameters = Parameters {
            lambda,
            features,
            view,
            expansion: Expansion { rows, coefficients, intercepts: tensor("intercepts")? },
            starts: indices("support_starts")?.into_iter().map(|start| start as usize).collect(),
            columns: indices("support_columns")?,
            values: tensor(header.name_of_values())?,
        };
        Ok(Self::new(Arc::new(kernel), parameters)?)
    }
}
