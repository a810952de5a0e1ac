//! The `mlt` binary as a user meets it. Each test runs it in a temporary folder of its own.

mod approx;
mod arrays;
mod bad_input;
mod bound;
mod certificates;
mod certify;
mod columns;
mod combine;
mod conventions;
mod coverage;
mod escaping;
mod explore;
mod families;
mod fit_report;
#[cfg(all(feature = "parquet", feature = "xlsx"))]
mod formats;
#[cfg(target_os = "linux")]
mod fuzz;
mod held_out;
mod images;
#[cfg(target_os = "linux")]
mod interrupts;
mod kinds;
mod lab;
#[cfg(target_os = "linux")]
mod limits;
mod mdp;
mod model_files;
mod networks;
#[cfg(target_os = "linux")]
mod outputs;
mod plan;
mod predict;
mod real_data;
mod reports;
mod saved;
mod scikit_learn;
mod shells;
mod solutions;
mod spellings;
mod streaming;
mod strokes;
mod support;
mod text;
mod times;
mod trees;
