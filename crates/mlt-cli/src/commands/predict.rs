//! `mlt predict`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use mlt_core::Shape;
use mlt_core::parallel::Blocks;
use mlt_core::table::{Cell, Table};
use mlt_io::{push_number, push_text};
use mlt_learn::certify::words::count;
use mlt_learn::{Coverage, Delta, Model, Predictions};
use serde_json::json;

use crate::failure::Failure;
use crate::input::{self, ReadArgs};
use crate::progress;

const EXAMPLES: &str = "Examples:
  mlt predict penguins.mlt new.csv
  mlt predict penguins.mlt new.csv --keep id --out predictions.csv
  mlt predict penguins.mlt new.csv --coverage 0.9
  mlt predict digits.mlt t10k-images-idx3-ubyte.gz";

/// Cells spelt before any is written, which bounds the memory that the text takes.
const CELLS_AT_ONCE: usize = 1 << 19;
/// The cost of spelling a number, in multiply-adds.
const WORK_PER_CELL: usize = 100;

/// Predict each row of a file, as CSV
///
/// The columns are `prediction`, then `p_CLASS` where the model has probabilities, or the `lower` and `upper` ends of the certified
/// interval for a number. Input columns are matched by name, or by position where there is no header.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Predict {
    /// A file that `mlt fit --out` wrote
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
        let coverage = self.coverage.map(|share| model.coverage(share, self.delta)).transpose();
        let coverage = coverage.map_err(|error| Failure::in_file(&self.model, error))?;
        if coverage.is_some_and(|coverage| coverage.is_vacuous()) {
            input::notify(&[
                "The model has too few held-out rows for this coverage, so nothing can be ruled out.".into()
            ]);
        }
        let mut options = self.read.options();
        let inputs = model.inputs();
        let is_input = |name: &String| inputs.iter().any(|input| input.to_lowercase() == name.to_lowercase());
        options.verbatim = self.keep.iter().filter(|name| !is_input(name)).cloned().chain(model.verbatim()).collect();
        options.missing.extend_from_slice(model.missing());
        options.zero_based |= model.is_zero_based();
        options.width = Some(inputs.len());
        options.expected = model.header().to_vec();
        let data = progress::watch(0, |cx| mlt_io::read(&self.data, &options, cx))?;
        input::notify(&data.notices);
        if let (Some(found), Some(fitted)) = (self.image.or(data.shape), model.summary().model.image)
            && found != fitted
        {
            let name = input::name(&self.data);
            return Err(Failure::data(format_args!("{name}: the images are {found}, where the model's are {fitted}")));
        }

        let table = &data.table;
        let keep = self.keep.iter().map(|name| table.find(name)).collect::<Result<_, _>>();
        let keep = keep.map_err(|error| Failure::in_file(&self.data, error))?;
        let predictions = model.predict(table).map_err(|error| Failure::in_file(&self.data, error))?;
        let unknown =
            |(column, rows)| format!("Of a level of `{column}` that training never saw: {}.", count(rows, "row"));
        input::notify(&predictions.unknown_levels().map(unknown).collect::<Vec<_>>());
        let output = Output { model: &model, table, predictions, coverage, keep };
        let write =
            |out: &mut dyn Write| if self.json { output.write_json(out) } else { output.write_csv(out, self.raw) };
        match &self.out {
            Some(path) => mlt_io::write_atomically(path, write)?,
            None => write(&mut io::stdout().lock())?,
        }
        Ok(())
    }
}

enum Field<'a> {
    Text(&'a str),
    Number(f64),
    Missing,
}

struct Output<'a> {
    model: &'a Model,
    table: &'a Table<'a>,
    predictions: Predictions<'a>,
    coverage: Option<Coverage>,
    keep: Vec<usize>,
}

impl Output<'_> {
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
        for &column in &self.keep {
            let mut name = self.table.name(column).map_or_else(|| format!("column_{}", column + 1), String::from);
            while names.contains(&name) {
                name.insert_str(0, "input_");
            }
            names.push(name);
        }
        names
    }

    fn fields(&self, row: usize, buffer: &mut [f64], mut visit: impl FnMut(Field<'_>)) {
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
        for &column in &self.keep {
            visit(match self.table.cell(row, column) {
                Cell::Number(value) => Field::Number(value),
                Cell::Text(index) => Field::Text(self.table.text(column, index)),
                Cell::Missing => Field::Missing,
            });
        }
    }

    fn write_csv(&self, out: &mut dyn Write, raw: bool) -> io::Result<()> {
        let push = |text: &mut Vec<u8>, field: Field<'_>| {
            match field {
                Field::Text(own) => push_text(text, own, raw),
                Field::Number(value) => push_number(text, value),
                Field::Missing => {}
            }
            text.push(b',');
        };
        let end_line = |text: &mut Vec<u8>| text.last_mut().into_iter().for_each(|comma| *comma = b'\n');
        let (header, mut text) = (self.header(), Vec::new());
        header.iter().for_each(|name| push(&mut text, Field::Text(name)));
        end_line(&mut text);
        out.write_all(&text)?;
        self.write_rows(out, |row, probabilities, text| {
            self.fields(row, probabilities, |field| push(text, field));
            end_line(text);
        })?;
        out.flush()
    }

    fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "{{\"columns\": {}, \"rows\": [", json!(self.header()))?;
        self.write_rows(out, |row, probabilities, text| {
            let mut fields = Vec::new();
            self.fields(row, probabilities, |field| {
                fields.push(match field {
                    Field::Text(text) => json!(text),
                    Field::Number(value) => json!(value),
                    Field::Missing => json!(null),
                });
            });
            text.extend(format!("{}\n{}", if row == 0 { "" } else { "," }, json!(fields)).bytes());
        })?;
        writeln!(out, "\n]}}")?;
        out.flush()
    }

    /// Spells the rows on all threads, and writes them in order.
    fn write_rows(
        &self,
        out: &mut dyn Write,
        spell: impl Fn(usize, &mut [f64], &mut Vec<u8>) + Sync,
    ) -> io::Result<()> {
        let (rows, cells) = (self.table.n_rows(), self.header().len());
        let step = (CELLS_AT_ONCE / cells).max(1);
        for start in (0..rows).step_by(step) {
            let texts = Blocks::new(step.min(rows - start), cells * WORK_PER_CELL).map(|block| {
                let (mut text, mut probabilities) = (Vec::new(), vec![0.0; self.model.classes().len()]);
                block.for_each(|row| spell(start + row, &mut probabilities, &mut text));
                text
            });
            texts.iter().try_for_each(|text| out.write_all(text))?;
        }
        Ok(())
    }
}
