//! `mlt predict`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::Args;
use mlt_core::table::{Cell, Table};
use mlt_core::{Context, Shape};
use mlt_io::{Part, ReadOptions};
use mlt_learn::certify::words::count;
use mlt_learn::explore::{Reading, Saved};
use mlt_learn::{Coverage, Delta};

use super::output::{self, Rows, STDOUT};
use crate::failure::Failure;
use crate::input::{self, ReadArgs};
use crate::progress;
use crate::show::sheet::{Answers, Sheet, Style};

/// Scores that are held at a time, however many classes or components a row has.
const SCORES_AT_ONCE: usize = 1 << 21;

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
        output::check(&[&self.model, &self.data], self.out.as_deref().as_slice())?;
        let model = input::model(&self.model)?;
        let (coverage, reading) = (self.coverage(&model)?, model.reading());
        let (fitted, has_names, mut width) = (reading.image, !reading.header.is_empty(), None);
        let options = self.read_options(reading);
        let mut out = Rows::create(self.out.as_deref().unwrap_or(Path::new(STDOUT)))?;
        let terminal = out.is_terminal();
        let style = if self.json { Style::Json } else { Style::Csv { raw: self.raw, terminal } };
        let (answers, mut unknown) = (Answers::new(&model, coverage, style), Vec::<(String, usize)>::new());
        let mut skips_lines = false;

        let visit = |part: Part| {
            skips_lines |= has_gaps_alone(&part.table);
            self.check_shape(part.shape, fitted)?;
            let first = *width.get_or_insert(part.table.n_columns());
            if part.table.n_columns() != first && !(has_names && (0..first).any(|at| part.table.name(at).is_some())) {
                return Err(self.widened(&part.table, first));
            }
            for (column, rows) in self.answer(&model, &answers, style, &part.table, &mut out)? {
                match unknown.iter_mut().find(|known| known.0 == column) {
                    Some(known) => known.1 += rows,
                    None => unknown.push((column, rows)),
                }
            }
            Ok::<(), Failure>(())
        };
        let read = |cx: &Context<'_>| mlt_io::read_parts(&self.data, &options, cx, visit);
        let source = progress::watch_beside(terminal, read)?;
        out.write(style.closing())?;
        out.finish()?;

        let notice =
            |(column, rows)| format!("Of a level of `{column}` that training never saw: {}.", count(rows, "row"));
        let gaps = skips_lines.then(|| "A blank line gets no prediction; write a missing value as NA.".to_owned());
        input::notify(&Vec::from_iter(source.notices.into_iter().chain(gaps).chain(unknown.into_iter().map(notice))));
        Ok(())
    }

    fn coverage(&self, model: &Saved) -> Result<Option<Coverage>, Failure> {
        let coverage = self.coverage.map(|share| match model {
            Saved::Model(model) => model.coverage(share, self.delta),
            Saved::Structure(_) => Err(mlt_learn::Error::Uncalibrated),
        });
        let coverage = coverage.transpose().map_err(|error| Failure::in_file(&self.model, error))?;
        if coverage.is_some_and(|coverage| coverage.is_vacuous()) {
            input::notify(&[
                "The model has too few held-out rows for this coverage, so nothing can be ruled out.".into()
            ]);
        }
        Ok(coverage)
    }

    fn read_options(&self, reading: Reading) -> ReadOptions {
        let Reading { inputs, header, verbatim, missing, zero_based, .. } = reading;
        let mut options = self.read.options();
        let as_spelt = HashSet::<&String>::from_iter(&verbatim);
        options.numeric =
            inputs.iter().filter(|name| !self.keep.is_empty() && !as_spelt.contains(name)).cloned().collect();
        options.verbatim = [&self.keep[..], &verbatim].concat();
        options.missing.extend(missing);
        options.zero_based |= zero_based;
        options.width = Some(inputs.len());
        if finds_by_name(&inputs, &header) {
            options.only = [&inputs[..], &self.keep].concat();
            options.awaited.clone_from(&options.only);
        }
        options.expected = header;
        options
    }

    fn check_shape(&self, own: Option<Shape>, fitted: Option<Shape>) -> Result<(), Failure> {
        match (self.image.or(own), fitted) {
            (Some(found), Some(fitted)) if found != fitted => {
                let name = input::name(&self.data);
                Err(Failure::data(format_args!("{name}: the images are {found}, where the model's are {fitted}")))
            }
            _ => Ok(()),
        }
    }

    /// Refuses a batch that is wider than the `first`, where the width tells which column is which.
    fn widened(&self, table: &Table<'_>, first: usize) -> Failure {
        let is_filled = |row: &usize| (first..table.n_columns()).any(|at| table.cell(*row, at) != Cell::Missing);
        let (name, place) = (input::name(&self.data), table.place((0..table.n_rows()).find(is_filled).unwrap_or(0)));
        Failure::data(format_args!(
            "{name}: {place} has more than the {first} columns of the rows before it, which were matched by position"
        ))
    }

    /// Writes the lines for one batch. Returns each category that has rows of an unknown level, and their number.
    fn answer(
        &self,
        model: &Saved,
        answers: &Answers,
        style: Style,
        table: &Table<'_>,
        out: &mut Rows,
    ) -> Result<Vec<(String, usize)>, Failure> {
        let blame = |error| Failure::in_file(&self.data, error);
        let keep = self.keep.iter().map(|name| table.find(name).map_err(|error| blame(error.into())));
        let sheet = Sheet { style, answers: &answers.header, table, keep: keep.collect::<Result<_, _>>()? };
        let step = (SCORES_AT_ONCE / answers.width()).max(1);
        let ranges = (0..table.n_rows()).step_by(step).map(|first| first..table.n_rows().min(first + step));
        match model {
            Saved::Model(model) => {
                let mut unknown = Vec::new();
                for (rows, part) in ranges.zip(model.predict_in_parts(table, step).map_err(blame)?) {
                    let part = part.map_err(blame)?;
                    unknown.extend(part.unknown_levels());
                    sheet.write(
                        rows,
                        |row, buffer, line| answers.predicted(part.get(row), buffer, line),
                        |text| out.write(text),
                    )?;
                }
                Ok(unknown)
            }
            Saved::Structure(structure) => {
                for (rows, part) in ranges.zip(structure.place_in_parts(table, step).map_err(blame)?) {
                    let part = part.map_err(blame)?;
                    sheet.write(rows, |row, _, line| answers.placed(&part, row, line), |text| out.write(text))?;
                }
                structure.unknown_levels(table).map_err(blame)
            }
        }
    }
}

/// Tells whether a table of one column has more lines than rows. A spreadsheet writes its empty cells as blank lines.
fn has_gaps_alone(table: &Table<'_>) -> bool {
    let span = || Some(table.place(table.n_rows().checked_sub(1)?).line? - table.place(0).line?);
    table.n_columns() == 1 && span().is_some_and(|span| span >= table.n_rows())
}

/// Tells whether a reader that is asked for the `inputs` finds just the columns that the model will use. It trims a name,
/// takes a numeral for a position, and passes over a name that occurs twice.
fn finds_by_name(inputs: &[String], header: &[String]) -> bool {
    let is_plain = |name: &String| name.trim() == name && name.parse::<usize>().is_err();
    let named = || header.iter().filter(|name| !name.is_empty());
    inputs.iter().all(is_plain) && HashSet::<&String>::from_iter(named()).len() == named().count()
}
