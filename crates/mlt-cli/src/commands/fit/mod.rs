//! `mlt fit`.

mod args;

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use mlt_core::Context;
use mlt_io::ReadOptions;
use mlt_learn::{Examples, Recipe, Task};
use serde_json::json;

use self::args::{CertificateArgs, ColumnArgs, ModelArgs, NetworkArgs};
use crate::commands::output::{ResultArgs, save};
use crate::failure::Failure;
use crate::input::{self, ReadArgs};
use crate::report;
use crate::show::{self, Gate, Page};
use crate::{interrupt, progress};

const EXAMPLES: &str = "Examples:
  mlt fit penguins.csv --target species --out penguins.mlt
  mlt fit penguins.csv --target species --max-error 0.15 --report penguins.html
  mlt fit penguins.csv --target body_mass_g --model boost --leaves 8
  mlt fit penguins.csv --target body_mass_g --features flipper_length_mm --lambda 0 --holdout 0
  mlt fit penguins.csv --target species --model mlp --hidden 64,32
  mlt fit visits.csv --target outcome --group patient
  mlt fit sales.csv --target units --time date --log units --drop notes
  mlt fit messages.tsv --target label --text message --model svm
  mlt fit heart_scale --bound pac-bayes
  mlt fit X.npy --labels y.npy --json
  mlt fit images.idx.gz --labels labels.idx.gz --model cnn --out digits.mlt
  mlt fit pixels.csv --target label --image 28,28 --model cnn --bound pac-bayes
  mlt fit images.npy --labels y.npy --bound compression";

/// Fit a model, and bound its error on new data
///
/// A column is a name, in any letter case, or a number from 1.
///
/// Ctrl-C while a network trains, or while rows are picked for a compression bound, certifies the best model so far and
/// saves it without replacing a file. A second Ctrl-C quits at once.
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub struct Fit {
    /// A table, JSON Lines, LIBSVM, or an NPY or IDX array, plain or gzipped; - is standard input
    data: PathBuf,

    /// Save the model
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    result: ResultArgs,

    /// The seed of the split, of validation and of training
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    #[command(flatten)]
    columns: ColumnArgs,

    #[command(flatten)]
    model: ModelArgs,

    #[command(flatten)]
    network: NetworkArgs,

    #[command(flatten)]
    certificate: CertificateArgs,

    #[command(flatten)]
    read: ReadArgs,
}

impl Fit {
    pub fn run(self) -> Result<(), Failure> {
        let start = Instant::now();
        let (recipe, mut options) = (self.recipe(), self.read_options());
        recipe.check().map_err(Failure::usage)?;
        let (labels, test, test_labels) = (&self.columns.labels, &self.certificate.test, &self.certificate.test_labels);
        let inputs = [labels, test, test_labels].into_iter().flatten().chain([&self.data]);
        let inputs: Vec<&Path> = inputs.map(PathBuf::as_path).collect();
        self.result.check_with_model(&inputs, self.out.as_deref())?;

        let (mut sources, mut notices, mut marks) = (Vec::new(), Vec::new(), Vec::with_capacity(3));
        let fitted = progress::watch(self.seed, |cx| -> Result<_, Failure> {
            let mut examples = read(&self.data, labels.as_deref(), &mut options, cx, &mut sources, &mut notices)?;
            if let Some(test) = test {
                options.sheet.clone_from(&self.certificate.test_sheet);
                input::prove_totals(&mut options, self.columns.target.as_ref());
                let held_out = read(test, test_labels.as_deref(), &mut options, cx, &mut sources, &mut notices);
                examples = examples.tested_on(held_out.map_err(of_test_sheet)?);
            }
            let blame = |error| match (error, test) {
                (mlt_learn::Error::Test(error), Some(test)) => Failure::in_file(test, *error),
                (error @ mlt_learn::Error::DisjointLabels { .. }, Some(test)) => Failure::in_file(test, error),
                (error, _) => Failure::in_file(&self.data, error),
            };
            marks.push(start.elapsed());
            let fit = if self.result.wants_report() { Recipe::fit_diagnosed } else { Recipe::fit };
            let trained = fit(&recipe, examples, cx).map_err(blame)?;
            marks.push(start.elapsed());
            trained.certify().map_err(blame).inspect(|_| marks.push(start.elapsed()))
        });
        // What was noticed in reading may explain a failure.
        let (model, report) = fitted.inspect_err(|_| input::notify(&notices))?;
        notices.extend_from_slice(&report.notices);
        let gate = self.certificate.max_error.map(|limit| {
            let passes = model.certificate().is_some_and(|own| own.upper <= limit);
            Gate::new(limit, (!passes).then_some(("the model", model.certificate())))
        });
        let out = self.out.as_deref().filter(|_| gate.as_ref().is_none_or(Gate::is_met));
        let saved = out.map(|out| save(model.to_bytes(), out, &mut notices)).transpose()?;

        input::notify(&notices);
        let json = || {
            let [read, fit, score] =
                [marks[0], marks[1] - marks[0], marks[2] - marks[1]].map(|time| time.as_secs_f64());
            let seconds = json!({"read": read, "fit": fit, "score": score, "total": start.elapsed().as_secs_f64()});
            let mut further =
                json!({"columns": show::data::columns_json(&report), "notices": notices, "seconds": seconds});
            if let Some(gate) = &gate {
                further["gate"] = gate.json();
            }
            if interrupt::was_pressed() {
                further["saved"] = json!(saved.as_ref().map(|saved| saved.display().to_string()));
            }
            show::model::json(&model, further)
        };
        let text = || {
            let mut page = Page::default();
            page.entry("Data", sources.iter());
            show::data::describe(&mut page, &model, &report);
            show::model::describe(page.gap(), &model);
            page.gap().entry("Gate", &gate).entry("Saved", saved.iter().map(|saved| saved.display()));
            page.finish()
        };
        self.result.deliver(|| report::fit::page(&model, &recipe, &report, &sources, &notices), json, text)?;
        gate.map_or(Ok(()), Gate::close)
    }

    fn recipe(&self) -> Recipe {
        let Self { columns, model, network, certificate, .. } = self;
        Recipe {
            target: columns.target.clone(),
            features: columns.features.clone(),
            drop: columns.drop.clone(),
            log: columns.log.clone(),
            category: columns.category.clone(),
            text: columns.text.clone(),
            weights: columns.weights.clone(),
            balanced: columns.balanced,
            group: certificate.group.clone(),
            time: certificate.time.clone(),
            independent_rows: certificate.independent_rows,
            missing: self.read.options().missing,
            zero_based: self.read.options().zero_based,
            task: model.task,
            model: model.model,
            lambda: model.lambda,
            l1_ratio: model.l1_ratio,
            epochs: model.epochs,
            batch: model.batch,
            rate: model.rate,
            neighbors: model.neighbors,
            trees: model.trees,
            leaves: model.leaves,
            min_leaf: model.min_leaf,
            prune: model.prune,
            effort: model.effort,
            hidden: network.hidden.clone(),
            channels: network.channels.clone(),
            image: network.image,
            augment: (network.augment || network.no_augment).then_some(network.augment),
            kernel: model.kernel,
            gamma: model.gamma,
            degree: model.degree,
            offset: model.offset,
            tolerance: model.tol,
            scale: !model.no_scale,
            intercept: !model.no_intercept,
            bound: certificate.bound,
            holdout: certificate.holdout,
            range: certificate.range,
            delta: certificate.delta,
        }
    }

    fn read_options(&self) -> ReadOptions {
        let (Self { columns, certificate, .. }, mut options) = (self, self.read.options());
        options.verbatim = columns.category.iter().chain(&columns.text).chain(&certificate.group).cloned().collect();
        options.verbatim.extend(columns.target.clone().filter(|_| self.model.task == Some(Task::Classification)));
        options.spelled = Vec::from_iter(columns.target.clone());
        options.prefer_utf8 = certificate.test.is_some() || columns.labels.is_some();
        let named = [&options.verbatim, &options.spelled, &columns.features, &columns.drop, &columns.log];
        let names = named.into_iter().flatten().chain(&columns.weights).chain(&certificate.time);
        if !columns.features.is_empty() {
            options.used = names.clone().filter(|name| !columns.drop.contains(name)).cloned().collect();
        }
        options.unused.clone_from(&columns.drop);
        options.expected = names.filter(|name| name.parse::<usize>().is_err()).cloned().collect();
        options
    }
}

/// Makes a failure that asks for a sheet name the test file's option.
fn of_test_sheet(failure: Failure) -> Failure {
    match failure {
        Failure::Data(message) => Failure::Data(message.replace("with --sheet", "with --test-sheet")),
        other => other,
    }
}

/// Reads a file with its labels, and notes what kind of file it was. The first file fixes the width of a sparse one
/// that follows.
fn read(
    path: &Path,
    labels: Option<&Path>,
    options: &mut ReadOptions,
    cx: &Context<'_>,
    sources: &mut Vec<String>,
    notices: &mut Vec<String>,
) -> Result<Examples<'static>, Failure> {
    let input = mlt_io::read(path, options, cx)?;
    sources.push(format!("{}: {}", input::name(path), input.description));
    notices.extend(input.notices.iter().map(|notice| format!("{}: {notice}", input::name(path))));
    options.width.get_or_insert(input.table.n_columns());
    let examples = match (labels, input.labels) {
        (Some(labels), _) => {
            let targets = input::labels(labels, &input.table, options, cx)?;
            Examples::labelled(input.table, targets).map_err(|error| Failure::in_file(labels, error))?
        }
        (None, Some(own)) => Examples::labelled(input.table, own).map_err(|error| Failure::in_file(path, error))?,
        (None, None) => Examples::new(input.table),
    };
    let shaped = input.shape.into_iter().try_fold(examples, Examples::shaped);
    let grouped = shaped.and_then(|examples| input.groups.into_iter().try_fold(examples, Examples::grouped));
    grouped.map_err(|error| Failure::in_file(path, error))
}
