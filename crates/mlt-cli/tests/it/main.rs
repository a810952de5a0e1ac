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
mod explore;
mod families;
mod fit_report;
mod held_out;
mod images;
#[cfg(target_os = "linux")]
mod interrupts;
mod kinds;
mod lab;
mod mdp;
mod model_files;
mod networks;
mod plan;
mod predict;
mod real_data;
mod reports;
mod scikit_learn;
mod shells;
mod solutions;
mod strokes;
mod support;
mod text;
mod trees;
