//! What `mlt cluster` and `mlt pca` share: their columns, and the way from a file to a report.

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use mlt_core::table::Table;
use mlt_core::{Context, Shape};
use mlt_io::ReadOptions;
use mlt_learn::explore::{Explore, Explored};
use serde_json::json;

use super::output::{ResultArgs, save};
use crate::failure::Failure;
use crate::input::{self, ReadArgs};
use crate::progress;
use crate::report;
use crate::show::{self, Page};

#[derive(Debug, Args)]
pub struct ExploreArgs {
    /// A table, JSON Lines, LIBSVM, or an NPY or IDX array, plain or gzipped; - is standard input
    pub data: PathBuf,

    /// Save the model, for predict and inspect
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    result: ResultArgs,

    /// The seed of the random starts
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Use these columns alone
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Columns")]
    pub features: Vec<String>,

    /// Ignore these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Columns")]
    drop: Vec<String>,

    /// Take natural logarithms of these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Columns")]
    log: Vec<String>,

    /// Read these columns as categories
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Columns")]
    category: Vec<String>,

    /// Read these columns as bags of words
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Columns")]
    text: Vec<String>,

    /// Use the numbers as they are, not standardised
    #[arg(long, help_heading = "Columns")]
    no_scale: bool,

    /// Each row is an image, whose pixels share one scale [default: an array's own shape]
    #[arg(long, value_name = "H,W[,C]", value_parser = super::shape, help_heading = "Columns")]
    image: Option<Shape>,

    #[command(flatten)]
    read: ReadArgs,
}

/// The data, and a further file of rows like its own.
pub struct Tables {
    pub data: Table<'static>,
    pub further: Option<Table<'static>>,
}

impl ExploreArgs {
    pub fn read_options(&self) -> ReadOptions {
        let mut options = self.read.options();
        options.verbatim = [&self.category[..], &self.text].concat();
        options.unused.clone_from(&self.drop);
        if !self.features.is_empty() {
            options.used = [&options.verbatim[..], &self.features, &self.log].concat();
        }
        let names = [&options.verbatim, &self.features, &self.drop, &self.log].into_iter().flatten();
        options.expected = names.filter(|name| name.parse::<usize>().is_err()).cloned().collect();
        options
    }

    /// Reads the data and any `further` file, runs `find`, saves what it found, and reports.
    pub fn run(
        &self,
        options: &ReadOptions,
        further: Option<&Path>,
        find: impl FnOnce(&Explore, Tables, &Context<'_>) -> Result<Explored, Failure>,
    ) -> Result<(), Failure> {
        let start = Instant::now();
        let inputs = Vec::from_iter(further.into_iter().chain([&*self.data]));
        self.result.check_with_model(&inputs, self.out.as_deref())?;
        let (name, mut notices) = (input::name(&self.data), Vec::new());
        let options = &ReadOptions { prefer_utf8: further.is_some(), ..options.clone() };
        let found = progress::watch(self.seed, |cx| -> Result<_, Failure> {
            let data = mlt_io::read(&self.data, options, cx)?;
            notices.extend(data.notices.iter().map(|notice| format!("{name}: {notice}")));
            let further = further.map(|path| mlt_io::read(path, &like(&data.table, options), cx)).transpose()?;
            let (explore, read) = (self.explore(data.shape, options), start.elapsed());
            let explored = find(&explore, Tables { data: data.table, further: further.map(|own| own.table) }, cx)?;
            Ok((explored, data.description, [read, start.elapsed() - read].map(|time| time.as_secs_f64())))
        });
        // What was noticed in reading may explain a failure.
        let (Explored { structure, report, map, .. }, source, [read, fit]) =
            found.inspect_err(|_| input::notify(&notices))?;
        notices.extend_from_slice(&report.notices);
        let saved = self.out.as_deref().map(|out| save(structure.to_bytes(), out, &mut notices)).transpose()?;

        input::notify(&notices);
        let source = format!("{name}: {source}");
        let json = || {
            let seconds = json!({"read": read, "fit": fit, "total": start.elapsed().as_secs_f64()});
            let further = json!({"columns": show::data::columns_json(&report), "notices": notices, "seconds": seconds});
            show::structure::json(&structure, further)
        };
        let text = || {
            let mut page = Page::default();
            page.entry("Data", [&source]);
            show::structure::rows(&mut page, &structure);
            show::data::columns(&mut page, structure.summary().shape(), &report);
            show::structure::describe(page.gap(), &structure);
            page.gap().entry("Saved", saved.iter().map(|saved| saved.display()));
            page.finish()
        };
        self.result.deliver(
            || report::structure::page(&structure, map.as_ref(), &source, &report, &notices),
            json,
            text,
        )
    }

    fn explore(&self, own_shape: Option<Shape>, options: &ReadOptions) -> Explore {
        let is_whole =
            [&self.features, &self.drop, &self.category, &self.text].iter().all(|columns| columns.is_empty());
        Explore {
            features: self.features.clone(),
            drop: self.drop.clone(),
            log: self.log.clone(),
            category: self.category.clone(),
            text: self.text.clone(),
            scale: !self.no_scale,
            image: self.image.or(own_shape.filter(|shape| is_whole && shape.size() > 1)),
            missing: options.missing.clone(),
            zero_based: options.zero_based,
            place: false,
            map: self.result.wants_report(),
        }
    }
}

/// Returns how to read a few rows like those of `data`, in a file whose layout is its own.
fn like(data: &Table<'_>, options: &ReadOptions) -> ReadOptions {
    ReadOptions {
        expected: (0..data.n_columns()).filter_map(|column| data.name(column)).map(String::from).collect(),
        width: Some(data.n_columns()),
        format: None,
        delimiter: None,
        header: None,
        skip: 0,
        ..options.clone()
    }
}

pub fn at_least_one(text: &str) -> Result<usize, String> {
    text.parse().ok().filter(|&count| count > 0).ok_or_else(|| "it must be a whole number, at least 1".into())
}
