//! `mlt combine`.

use std::path::PathBuf;

use clap::Args;
use mlt_core::Context;
use mlt_core::spelling::truth;
use mlt_core::table::{Cell, Table};
use mlt_learn::audit::is_flag;
use mlt_online::experts::Aggregator;

use super::output::{self, ResultArgs, Rows};
use crate::failure::Failure;
use crate::input::{self, ReadArgs};
use crate::progress;
use crate::report;
use crate::report::blend::Trace;
use crate::show::blend::Blended;

const EXAMPLES: &str = "Examples:
  mlt combine forecasts.csv --truth demand --pred yesterday --pred last_week --range 0,500
  mlt combine weather.csv --truth degrees --pred a,b,c --range -30,45 --out blend.csv";

/// Blend several forecasts, nearly as well as the best of them in hindsight
///
/// Rows are taken in order, and each blend uses the truths of earlier rows only. A missing forecast is left out of its
/// row's blend, and charged that blend's loss. A row without a truth gets a blend, but is not scored.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Combine {
    /// A table or JSON Lines, plain or gzipped; - is standard input
    file: PathBuf,

    /// The column of true values
    #[arg(long, value_name = "COL")]
    truth: String,

    /// A column of forecasts; repeat it, or list several
    #[arg(long, value_name = "COL", value_delimiter = ',', required = true)]
    pred: Vec<String>,

    /// The range that holds every truth and forecast; a narrow one learns faster
    #[arg(long, value_name = "A,B", allow_hyphen_values = true, value_parser = super::range)]
    range: (f64, f64),

    /// Write each row's blend to this file, as CSV with the column `prediction`; with -, nothing else is printed
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    result: ResultArgs,

    #[command(flatten)]
    read: ReadArgs,
}

impl Combine {
    pub fn run(self) -> Result<(), Failure> {
        let prints_rows = self.prints_rows();
        if prints_rows && self.result.json {
            return Err(Failure::usage("--json and --out - both need standard output; give --out a file"));
        }
        let aggregator = Aggregator::new(self.pred.len(), self.range.0..=self.range.1).map_err(Failure::usage)?;
        self.result.check(&[&self.file], self.out.as_slice())?;
        let (mut blended, mut trace) = (Blended::new(aggregator, self.range), Trace::default());
        let mut out = self.out.as_deref().map(Rows::create).transpose()?;
        self.stream(&mut blended, &mut trace, &mut out)?;
        out.map_or(Ok(()), Rows::finish)?;
        let page = || report::blend::page(&blended, trace);
        if prints_rows {
            self.result.report(page)
        } else {
            self.result.deliver(page, || blended.json(), || blended.text())
        }
    }

    fn prints_rows(&self) -> bool {
        self.out.as_deref().is_some_and(output::is_stdout)
    }

    fn stream(&self, blended: &mut Blended, trace: &mut Trace, out: &mut Option<Rows>) -> Result<(), Failure> {
        let mut options = self.read.options();
        options.only = self.pred.iter().chain([&self.truth]).cloned().collect();
        options.expected = options.only.iter().filter(|name| name.parse::<usize>().is_err()).cloned().collect();
        let (mut text, mut values) = (b"prediction\n".to_vec(), vec![0.0; options.only.len()]);
        let is_terminal = out.as_ref().is_some_and(Rows::is_terminal);
        let visit = |batch: &Table<'_>| -> Result<(), Failure> {
            let columns = self.find(batch, &options.only)?;
            if blended.rows == 0 {
                blended.names = columns[..self.pred.len()].iter().map(|&column| name(batch, column)).collect();
            }
            let mut buffer = vec![0.0; batch.n_columns()];
            let flags: Vec<bool> = columns.iter().map(|&column| is_flag(batch, column)).collect();
            for row in 0..batch.n_rows() {
                let cells = batch.packed_row(row, &mut buffer);
                for ((value, &column), &is_flag) in values.iter_mut().zip(&columns).zip(&flags) {
                    *value = cells[column];
                    if !(self.range.0..=self.range.1).contains(value) {
                        *value = self.read_other(batch, row, column, is_flag)?;
                    }
                }
                let blend = blended.add(&values[..self.pred.len()], values[self.pred.len()]).map_err(Failure::data)?;
                trace.observe(blended);
                if out.is_some() {
                    mlt_io::push_number(&mut text, blend);
                    text.push(b'\n');
                }
            }
            match out.as_mut().map_or(Ok(()), |out| out.write(&text)) {
                // The rows have lost their reader, but the report or the summary is still wanted.
                Err(Failure::ClosedPipe) if self.result.wants_report() || !self.prints_rows() => *out = None,
                written => written?,
            }
            text.clear();
            Ok(())
        };
        let read = |cx: &Context<'_>| mlt_io::read_batches(&self.file, &options, cx, visit);
        let source = progress::watch_beside(is_terminal, read)?;
        input::notify(&source.notices);
        blended.source = format!("{}: {}", input::name(&self.file), source.description);
        Ok(())
    }

    /// Finds the columns, which must all differ.
    fn find(&self, batch: &Table<'_>, names: &[String]) -> Result<Vec<usize>, Failure> {
        let mut columns = Vec::new();
        for wanted in names {
            let column = batch.find(wanted).map_err(|error| Failure::in_file(&self.file, error))?;
            if columns.contains(&column) {
                return Err(Failure::usage(format_args!("`{wanted}` is given twice among --truth and --pred")));
            }
            columns.push(column);
        }
        Ok(columns)
    }

    /// Passes a cell that is not a number in the range only if it is missing.
    #[cold]
    /// Reads a cell that is no number in the range: a missing one, or else a truth in a column that `is_flag`.
    fn read_other(&self, batch: &Table<'_>, row: usize, column: usize, is_flag: bool) -> Result<f64, Failure> {
        let flag = |index| truth(batch.text(column, index)).filter(|_| is_flag).map(f64::from);
        let cell = match batch.cell(row, column) {
            text @ Cell::Text(index) => flag(index).map_or(text, Cell::Number),
            cell => cell,
        };
        let fault = match cell {
            Cell::Number(value) if (self.range.0..=self.range.1).contains(&value) => return Ok(value),
            Cell::Text(index) => format!("`{}` is not a number", batch.text(column, index)),
            Cell::Number(value) if !value.is_nan() => {
                format!("{value:?} is outside --range {},{}", self.range.0, self.range.1)
            }
            _ => return Ok(f64::NAN),
        };
        let (file, place, name) = (input::name(&self.file), batch.place(row), name(batch, column));
        Err(Failure::data(format_args!("{file}: {place}, column `{name}`: {fault}")))
    }
}

fn name(batch: &Table<'_>, column: usize) -> String {
    batch.name(column).map_or_else(|| (column + 1).to_string(), String::from)
}
