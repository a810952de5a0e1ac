//! Rows as a growing Gaussian kernel machine sees them.

use std::sync::Arc;

use mlt_approx::image::Descriptor;
use mlt_core::kernel::Argument;
use mlt_core::{Dataset, Features, Result, Shape, StandardKernel, check};
use mlt_opt::kernel::{Distances, Expansion};

use super::columns::Columns;
use super::images::describe_all;
use super::model::{KernelModel, View};

pub(crate) struct Space<'a> {
    x: Features<'a>,
    view: View,
    /// For images, each row's description.
    described: Vec<f32>,
}

impl<'a> Space<'a> {
    pub fn new(x: Features<'a>, image: Option<Shape>) -> Result<Self> {
        let Some(descriptor) = image.map(Descriptor::new).transpose()? else {
            return x.check_finite().map(|()| Self { x, view: View::Plain, described: Vec::new() });
        };
        Ok(Self { described: describe_all(&descriptor, &x)?, x, view: View::Described(descriptor.into()) })
    }

    /// Divides each column that is no indicator by its deviation in `other`. Images are left as they are.
    pub fn standardize_by(&mut self, other: &Features<'_>) -> Result<()> {
        check::length("columns", self.x.n_columns(), other.n_columns())?;
        if self.view.descriptor().is_none() {
            let data = Dataset::numbers(other.view(), vec![0.0; other.n_rows()])?;
            self.view = View::Framed(Columns::measure(&data, Some(Argument::SquaredDistance), true, true)?.frame);
        }
        Ok(())
    }

    pub fn distances(&self) -> Distances<'_> {
        match self.view.descriptor() {
            Some(descriptor) => Distances::Single { values: &self.described, columns: descriptor.len() },
            None => Distances::Rows { x: &self.x, scales: self.view.frame().map(|frame| &frame.scale[..]) },
        }
    }

    /// Returns the model of an expansion in these rows. It reads no others.
    pub fn model(self, expansion: Expansion, gamma: f64, lambda: f64) -> Result<KernelModel> {
        drop(self.described);
        KernelModel::fitted(&self.x, expansion, self.view, Arc::new(StandardKernel::Gaussian { gamma }), lambda)
    }
}
