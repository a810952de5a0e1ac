//! `mlt predict`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use mlt_core::Shape;
use mlt_learn::certify::words::count;
use mlt_learn::explore::{Placed, Reading, Saved};
use mlt_learn::{Coverage, Delta, Model, Predictions};

use crate::failure::Failure;
use crate::input::{self, ReadArgs};
use crate::progress;
use crate::show::sheet::{Answers, Field, Sheet};

const EXAMPLES: &str = "Examples:
  mlt predict penguins.mlt new.csv
  mlt predict penguins.mlt new.csv --keep id --out predictions.csv
  mlt predict penguins.mlt new.csv --coverage 0.9
  mlt predict digits.mlt t10k-images-idx3-ubyte.gz";

/// Predict each row of a file, as CSV
///
/// The columns are `prediction`, then `p_CLASS` where the model has probabilities, or the `lower` and `upper` ends of the certified
/// interval for a number. Clusters give `prediction`, numbered from 0, and components `pc1`, `pc2` and so on. Input columns are matched by name, or by position where there is no header.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Predict {
    /// A file that `mlt fit`, `mlt cluster` or `mlt pca` wrote with --out
    model: PathBuf,

    /// A table, JSON Lines, LIBSVM, or an NPY or IDX array, plain or gzipped; - is standard input
    data: PathBuf,

    /// Write to this file instead of standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Copy these input columns to the end of each row; missing values are left blank
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    keep: Vec<String>,

    /// Add the `set` of classes, joined by |, that holds the truth for this share of new rows; for a number, widen or
    /// narrow the interval to that share
    #[arg(long, value_name = "P", value_parser = super::share)]
    coverage: Option<f64>,

    /// The probability that the coverage falls short
    #[arg(long, value_name = "P", default_value = "0.05", value_parser = super::delta)]
    delta: Delta,

    /// Take the rows for images of this shape, whatever shape the file gives them
    #[arg(long, value_name = "H,W[,C]", value_parser = super::shape)]
    image: Option<Shape>,

    /// Write text as it is, even where a spreadsheet would run it as a formula
    #[arg(long)]
    raw: bool,

    /// Write one JSON object, with `columns` and `rows`, instead of CSV
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    read: ReadArgs,
}

impl Predict {
    pub fn run(self) -> Result<(), Failure> {
        if let Some(out) = &self.out {
            mlt_io::check_output(out, &[&self.model, &self.data])?;
        }
        let model = input::model(&self.model)?;
        let coverage = self.coverage.map(|share| match &model {
            Saved::Model(model) => model.coverage(share, self.delta),
            Saved::Structure(_) => Err(mlt_learn::Error::Uncalibrated),
        });
        let coverage = coverage.transpose().map_err(|error| Failure::in_file(&self.model, error))?;
        if coverage.is_some_and(|coverage| coverage.is_vacuous()) {
            input::notify(&[
                "The model has too few held-out rows for this coverage, so nothing can be ruled out.".into()
            ]);
        }
        let mut options = self.read.options();
        let Reading { inputs, header, verbatim, missing, zero_based, image, .. } = model.reading();
        let is_input = |name: &String| inputs.iter().any(|input| input.to_lowercase() == name.to_lowercase());
        options.verbatim = self.keep.iter().filter(|name| !is_input(name)).cloned().chain(verbatim).collect();
        options.missing.extend(missing);
        options.zero_based |= zero_based;
        options.width = Some(inputs.len());
        options.expected = header;
        let data = progress::watch(0, |cx| mlt_io::read(&self.data, &options, cx))?;
        input::notify(&data.notices);
        if let (Some(found), Some(fitted)) = (self.image.or(data.shape), image)
            && found != fitted
        {
            let name = input::name(&self.data);
            return Err(Failure::data(format_args!("{name}: the images are {found}, where the model's are {fitted}")));
        }

        let table = &data.table;
        let keep = self.keep.iter().map(|name| table.find(name)).collect::<Result<_, _>>();
        let keep = keep.map_err(|error| Failure::in_file(&self.data, error))?;
        let blame = |error| Failure::in_file(&self.data, error);
        let unknown =
            |(column, rows)| format!("Of a level of `{column}` that training never saw: {}.", count(rows, "row"));
        match &model {
            Saved::Model(model) => {
                let predictions = model.predict(table).map_err(blame)?;
                input::notify(&predictions.unknown_levels().map(unknown).collect::<Vec<_>>());
                self.write(&Sheet { answers: Output { model, predictions, coverage }, table, keep })
            }
            Saved::Structure(structure) => {
                let answers = Places(structure.place(table).map_err(blame)?, structure.summary().k);
                input::notify(
                    &structure.unknown_levels(table).map_err(blame)?.into_iter().map(unknown).collect::<Vec<_>>(),
                );
                self.write(&Sheet { answers, table, keep })
            }
        }
    }

    fn write(&self, sheet: &Sheet<'_, impl Answers>) -> Result<(), Failure> {
        let write =
            |out: &mut dyn Write| if self.json { sheet.write_json(out) } else { sheet.write_csv(out, self.raw) };
        match &self.out {
            Some(path) => mlt_io::write_atomically(path, write)?,
            None => write(&mut io::stdout().lock())?,
        }
        Ok(())
    }
}

struct Output<'a> {
    model: &'a Model,
    predictions: Predictions<'a>,
    coverage: Option<Coverage>,
}

impl Answers for Output<'_> {
    fn header(&self) -> Vec<String> {
        let mut names = vec!["prediction".to_owned()];
        names.extend(
            self.model.classes().iter().filter(|_| self.model.has_probabilities()).map(|class| format!("p_{class}")),
        );
        match self.model.classes() {
            [] if self.model.has_intervals() || self.coverage.is_some() => {
                names.extend(["lower".into(), "upper".into()])
            }
            [] => {}
            _ => names.extend(self.coverage.map(|_| "set".into())),
        }
        names
    }

    fn fields(&self, row: usize, buffer: &mut Vec<f64>, mut visit: impl FnMut(Field<'_>)) {
        buffer.resize(self.model.classes().len(), 0.0);
        let prediction = self.predictions.get(row);
        prediction.class().into_iter().for_each(|class| visit(Field::Text(class)));
        let interval = self
            .coverage
            .map_or(prediction.interval(), |coverage| prediction.interval_at(coverage))
            .into_iter()
            .flat_map(<[f64; 2]>::from);
        let probabilities = prediction.probabilities(buffer).into_iter().flatten().copied();
        prediction
            .value()
            .into_iter()
            .chain(probabilities)
            .chain(interval)
            .for_each(|value| visit(Field::Number(value)));
        if let (Some(coverage), classes @ [_, ..]) = (self.coverage, self.model.classes()) {
            visit(Field::Text(
                &prediction.set(coverage, buffer).map(|class| &*classes[class]).collect::<Vec<_>>().join("|"),
            ));
        }
    }
}

/// The clusters of rows, or their scores along so many components.
struct Places(Placed, usize);

impl Answers for Places {
    fn header(&self) -> Vec<String> {
        match self.0 {
            Placed::Clusters(_) => vec!["prediction".into()],
            Placed::Scores(_) => (1..=self.1).map(|number| format!("pc{number}")).collect(),
        }
    }

    fn fields(&self, row: usize, _: &mut Vec<f64>, mut visit: impl FnMut(Field<'_>)) {
        match &self.0 {
            Placed::Clusters(labels) => visit(Field::Whole(labels[row])),
            Placed::Scores(scores) => {
                scores[row * self.1..][..self.1].iter().for_each(|&score| visit(Field::Number(score)))
            }
        }
    }
}
