//! The options of `mlt fit`, in the groups that its help shows.

use std::path::PathBuf;

use clap::Args;
use mlt_core::Shape;
use mlt_learn::{Bound, Delta, KernelKind, Kind, Prune, Task};

use crate::commands::{delta, finite, one_of, range, shape};

#[derive(Debug, Args)]
#[command(next_help_heading = "Columns")]
pub struct ColumnArgs {
    /// The column to predict
    #[arg(long, value_name = "COL", conflicts_with = "labels")]
    pub target: Option<String>,

    /// A file with each row's target, instead of a column
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,

    /// Predict from these columns alone
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub features: Vec<String>,

    /// Ignore these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub drop: Vec<String>,

    /// Take natural logarithms of these columns; the target may be one
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub log: Vec<String>,

    /// Read these columns as categories
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub category: Vec<String>,

    /// Read these columns as bags of words
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub text: Vec<String>,

    /// Weight the training rows by this column
    #[arg(long, value_name = "COL")]
    pub weights: Option<String>,

    /// Give each class the same total weight
    #[arg(long)]
    pub balanced: bool,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Model")]
pub struct ModelArgs {
    /// The family of the model; auto races them
    #[arg(long, value_name = "KIND", default_value = "auto", ignore_case = true, value_parser = one_of::<Kind>(Kind::NAMES))]
    pub model: Kind,

    /// By default, text or at most 20 distinct whole numbers are classes
    #[arg(long, ignore_case = true, value_parser = one_of::<Task>(Task::NAMES))]
    pub task: Option<Task>,

    /// Minimise mean loss + (L/2)|w|^2, or + L|w|_1 for the lasso [default: chosen by validation]; for a network, AdamW's weight decay
    #[arg(long, value_name = "L")]
    pub lambda: Option<f64>,

    /// The share of the penalty that is |w|_1, for the elastic net or sparse logistic regression
    #[arg(long, value_name = "R")]
    pub l1_ratio: Option<f64>,

    /// The most passes over the rows, for a network, sgd and the perceptron
    #[arg(long, value_name = "N")]
    pub epochs: Option<usize>,

    /// The rows in each step of a network or of sgd
    #[arg(long, value_name = "N")]
    pub batch: Option<usize>,

    /// The step size of a network or of sgd
    #[arg(long, value_name = "R")]
    pub rate: Option<f64>,

    /// Multiply the work that auto may spend [default: 1]
    #[arg(long, value_name = "E")]
    pub effort: Option<f64>,

    /// The neighbours that vote in knn [default: chosen by validation]
    #[arg(long, value_name = "K", alias = "neighbours")]
    pub neighbors: Option<usize>,

    /// The trees of a forest, or the rounds of boosting [default for boost: until validation stops gaining]
    #[arg(long, value_name = "N")]
    pub trees: Option<usize>,

    /// The most leaves of a tree
    #[arg(long, value_name = "N")]
    pub leaves: Option<usize>,

    /// The fewest rows in a leaf
    #[arg(long, value_name = "N")]
    pub min_leaf: Option<usize>,

    /// How to cut back a single tree [default: validation, unless --leaves or --min-leaf is given]
    #[arg(long, value_name = "HOW", ignore_case = true, value_parser = one_of::<Prune>(Prune::NAMES))]
    pub prune: Option<Prune>,

    /// exp(-G|a - b|^2), the default; (G a.b + C)^D; or a.b
    #[arg(long, ignore_case = true, value_parser = one_of::<KernelKind>(KernelKind::NAMES))]
    pub kernel: Option<KernelKind>,

    /// The kernel's G [default: chosen by validation]
    #[arg(long, value_name = "G")]
    pub gamma: Option<f64>,

    /// The degree of poly [default: chosen by validation], or the polynomial kernel's D
    #[arg(long, value_name = "D")]
    pub degree: Option<u32>,

    /// The polynomial kernel's C
    #[arg(long, value_name = "C")]
    pub offset: Option<f64>,

    /// Stop when the certified gap is at most T times the objective
    #[arg(long, value_name = "T")]
    pub tol: Option<f64>,

    /// Penalise the columns as they are, not standardised
    #[arg(long)]
    pub no_scale: bool,

    /// Fit through the origin
    #[arg(long)]
    pub no_intercept: bool,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Networks and images")]
pub struct NetworkArgs {
    /// The units of each dense ReLU layer; given this or --channels, the network is just those layers and its output
    #[arg(long, value_name = "N,M", value_delimiter = ',')]
    pub hidden: Option<Vec<usize>>,

    /// The channels of each block of a padded 3 x 3 convolution, ReLU and 2 x 2 max-pooling
    #[arg(long, value_name = "N,M", value_delimiter = ',')]
    pub channels: Option<Vec<usize>>,

    /// Each row is an image of this height, width and number of channels [default: an array's own shape]
    #[arg(long, value_name = "H,W[,C]", value_parser = shape)]
    pub image: Option<Shape>,

    /// Train on slightly shifted and turned images [default: for classes, unless the layers are given]
    #[arg(long, conflicts_with = "no_augment")]
    pub augment: bool,

    /// Train on the images as they are
    #[arg(long)]
    pub no_augment: bool,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Certificate")]
pub struct CertificateArgs {
    /// The theorem; all but held-out count the training rows. pac-bayes takes a network, a forest or a linear model of two classes; compression, a classifier other than a network; margin and vc, a linear model of two classes
    #[arg(long, default_value = "held-out", ignore_case = true, value_parser = one_of::<Bound>(Bound::NAMES))]
    pub bound: Bound,

    /// The share of rows to hold out; 0 trains on every row [default: 0.2 for a held-out bound]
    #[arg(long, value_name = "F")]
    pub holdout: Option<f64>,

    /// Hold out this file instead
    #[arg(long, value_name = "FILE")]
    pub test: Option<PathBuf>,

    /// The sheet of the test workbook: its name, or its number from 1
    #[arg(long, value_name = "NAME|N", requires = "test")]
    pub test_sheet: Option<String>,

    /// The targets of the test file
    #[arg(long, value_name = "FILE", requires = "test")]
    pub test_labels: Option<PathBuf>,

    /// Keep rows with the same value here together, and count groups, not rows
    #[arg(long, value_name = "COL")]
    pub group: Option<String>,

    /// Train on the past, and measure on the latest rows
    #[arg(long, value_name = "COL")]
    pub time: Option<String>,

    /// Rows that repeat are separate observations, not copies
    #[arg(long)]
    pub independent_rows: bool,

    /// Every target lies from A to B: clip predictions to that, and bound the RMSE
    #[arg(long, value_name = "A,B", allow_hyphen_values = true, value_parser = range)]
    pub range: Option<(f64, f64)>,

    /// Unless the certificate's bound is at most this, save no model and exit with status 3
    #[arg(long, value_name = "E", value_parser = finite)]
    pub max_error: Option<f64>,

    /// The probability that the certificate is wrong
    #[arg(long, value_name = "P", default_value = "0.05", value_parser = delta)]
    pub delta: Delta,
}
