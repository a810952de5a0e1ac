//! `mlt inspect`.

use std::path::PathBuf;

use clap::Args;
use mlt_learn::explore::{Saved, Structure};
use serde_json::json;

use super::output;
use crate::failure::Failure;
use crate::show::{self, Page};
use crate::{input, terminal};

const EXAMPLES: &str = "Examples:
  mlt inspect penguins.mlt
  mlt inspect penguins.mlt --json";

/// Show a saved model's settings, certificate and parameters
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Inspect {
    /// A file that `mlt fit`, `mlt cluster` or `mlt pca` wrote with --out
    model: PathBuf,

    /// Print one JSON object, with every parameter in full
    #[arg(long)]
    json: bool,
}

impl Inspect {
    fn show_structure(&self, structure: &Structure) -> Result<(), Failure> {
        if self.json {
            let mut object = show::structure::json(structure, json!({"inputs": structure.inputs()}));
            show::extend(&mut object, json!(structure.parameters()));
            return Ok(terminal::print_json(&object)?);
        }
        let mut page = Page::default();
        show::structure::rows(&mut page, structure);
        show::structure::describe(page.gap(), structure);
        show::structure::parameters(page.gap(), &structure.parameters());
        Ok(terminal::print(&page.finish())?)
    }

    pub fn run(self) -> Result<(), Failure> {
        output::check(&[&self.model], &[])?;
        let model = match input::model(&self.model)? {
            Saved::Model(model) => model,
            Saved::Structure(structure) => return self.show_structure(&structure),
        };
        let coefficients = model.coefficients();
        if self.json {
            let mut object = show::model::json(&model, json!({"inputs": model.inputs()}));
            show::extend(&mut object, json!(coefficients));
            show::extend(&mut object, json!(model.support()));
            show::extend(&mut object, show::trees::json(&model));
            return Ok(terminal::print_json(&object)?);
        }
        let mut page = Page::default();
        show::data::rows_and_target(&mut page, &model);
        show::model::describe(page.gap(), &model);
        if let Some(coefficients) = &coefficients {
            show::parameters::coefficients(page.gap(), &model, coefficients);
        }
        show::trees::parameters(&mut page, &model);
        page.gap()
            .entry("Parameters", model.support().map(|_| "--json lists the support rows and their coefficients."));
        Ok(terminal::print(&page.finish())?)
    }
}
