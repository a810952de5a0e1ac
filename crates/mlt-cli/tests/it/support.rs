//! Running the command, reading what it prints, and making data for it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use mlt_core::Seed;
use serde_json::Value;
use tempfile::TempDir;

pub const MLT: &str = env!("CARGO_BIN_EXE_mlt");
pub const PENGUINS: &str = include_str!("../../../../docs/examples/penguins.csv");
/// Plain least squares on every row.
pub const LEAST_SQUARES: &str = "--model linear --lambda 0 --holdout 0";
/// The plain linear model of either task, with λ validated, instead of a race.
pub const LINEAR: &str = "--l1-ratio 0";
/// Turns a hang into a failure; no run comes near it.
const PATIENCE: Duration = Duration::from_secs(300);

/// A temporary working folder that starts with `penguins.csv` in it.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("penguins.csv", PENGUINS);
        folder
    }

    /// Starts with `contents` as `t.csv` too.
    pub fn with(contents: impl AsRef<[u8]>) -> Self {
        let folder = Self::new();
        folder.write("t.csv", contents);
        folder
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// Runs `mlt` with the words of `line` as its arguments.
    pub fn run(&self, line: &str) -> Run {
        self.pipe("", line)
    }

    /// Runs `mlt` with `input` on its standard input.
    pub fn pipe(&self, input: impl Into<Vec<u8>>, line: &str) -> Run {
        self.launch(assert_cmd::Command::new(MLT).write_stdin(input).timeout(PATIENCE), line)
    }

    /// Runs a `command` that stands for `mlt`.
    pub fn launch(&self, command: &mut assert_cmd::Command, line: &str) -> Run {
        let output =
            command.current_dir(self.root()).args(line.split_whitespace()).env_remove("COLUMNS").output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { line: line.into(), status: output.status.code(), out, err }
    }

    /// Fits, saves the model as `m.mlt`, and returns the JSON.
    #[track_caller]
    pub fn fit(&self, arguments: &str) -> Value {
        self.run(&format!("fit {arguments} --json --out m.mlt")).json()
    }

    /// Fits the linear model unless another is named, saves it as `m.mlt`, and returns the JSON of `inspect`.
    #[track_caller]
    pub fn model(&self, arguments: &str) -> Value {
        let is_named = ["--model", "--bound", "--l1-ratio"].iter().any(|option| arguments.contains(option));
        self.fit(&format!("{arguments} {}", if is_named { "" } else { LINEAR }));
        self.run("inspect m.mlt --json").json()
    }

    /// Returns what `m.mlt` predicts for a table.
    #[track_caller]
    pub fn predict(&self, table: &str) -> Csv {
        self.pipe(table, "predict m.mlt -").csv()
    }
}

/// Starts `mlt` with pipes for all three streams.
pub fn start(folder: &Folder, line: &str) -> Child {
    let mut command = Command::new(MLT);
    command.current_dir(folder.root()).args(line.split_whitespace());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Does what Ctrl-C does.
#[cfg(unix)]
pub fn interrupt(child: &Child) {
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
}

/// Checks that the report, the model and the predictions are the same bytes on any number of threads.
pub fn assert_repeatable(folder: &Folder, data: &str, options: &str) {
    let outputs = [1, 2, 3, 5, 8].map(|threads| {
        let report = folder.run(&format!("fit {data} {options} --seed 5 --threads {threads} --out m.mlt"));
        let predictions = folder.run(&format!("predict m.mlt {data} --threads {threads}"));
        (report.ok().to_owned(), folder.read("m.mlt"), predictions.ok().to_owned())
    });
    assert!(outputs.iter().all(|output| *output == outputs[0]), "{data} {options}");
}

#[derive(Debug)]
#[must_use = "check how the run ended"]
pub struct Run {
    line: String,
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Run {
    /// Returns the standard output of a run that must have succeeded.
    #[track_caller]
    pub fn ok(&self) -> &str {
        assert_eq!(self.status, Some(0), "mlt {}\n{}", self.line, self.err);
        &self.out
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.ok()).unwrap()
    }

    #[track_caller]
    pub fn csv(&self) -> Csv {
        Csv::parse(self.ok())
    }

    /// Checks for status 1, no result, and a message with all these `parts`.
    #[track_caller]
    pub fn bad_data(&self, parts: &[&str]) {
        self.fails(1, parts);
    }

    /// Checks for status 2, no result, and a message with all these `parts`.
    #[track_caller]
    pub fn bad_usage(&self, parts: &[&str]) {
        self.fails(2, parts);
    }

    #[track_caller]
    fn fails(&self, status: i32, parts: &[&str]) {
        assert_eq!((self.status, &*self.out), (Some(status), ""), "mlt {}\n{}", self.line, self.err);
        assert_says(&self.err, parts);
    }
}

/// CSV without quotes.
#[derive(Debug, PartialEq)]
pub struct Csv {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Csv {
    pub fn parse(text: &str) -> Self {
        let mut lines = text.lines().map(|line| line.split(',').map(String::from).collect());
        Self { header: lines.next().unwrap(), rows: lines.collect() }
    }

    pub fn texts(&self, name: &str) -> Vec<&str> {
        let column = self.header.iter().position(|own| own == name).unwrap_or_else(|| panic!("no column {name}"));
        self.rows.iter().map(|row| row[column].as_str()).collect()
    }

    pub fn numbers(&self, name: &str) -> Vec<f64> {
        self.texts(name).iter().map(|text| text.parse().unwrap()).collect()
    }
}

/// Checks that `text` has all the `parts`, wherever its lines are wrapped.
#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    let flowed = text.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in parts {
        assert!(flowed.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// Checks each number to within `tolerance`: relative to it, or absolute where it is below 1.
#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close = |(found, expected): (&f64, &f64)| {
        found == expected || (expected.is_finite() && (found - expected).abs() <= tolerance * expected.abs().max(1.0))
    };
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(close), "{found:?} is not {expected:?}");
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

/// Returns a one-output model's intercept, and then its coefficients.
pub fn parameters(model: &Value) -> Vec<f64> {
    [&model["intercept"][0]].into_iter().chain(model["coefficients"][0].as_array().unwrap()).map(number).collect()
}

/// Returns the entry for one column in the JSON of a fit.
pub fn column<'a>(fit: &'a Value, name: &str) -> &'a Value {
    fit["columns"].as_array().unwrap().iter().find(|column| column["name"] == name).unwrap()
}

/// Returns a number that is uniform on `[−1, 1)`, and independent of those for other arguments.
pub fn noise(row: usize, column: usize) -> f64 {
    (Seed::default().nth(row as u64).nth(column as u64).bits() >> 11) as f64 / (1_u64 << 52) as f64 - 1.0
}

/// Returns a header and the lines for rows `0..rows`.
pub fn table(header: &str, rows: usize, line: impl Fn(usize) -> String) -> String {
    [header.to_owned()].into_iter().chain((0..rows).map(line)).map(|line| line + "\n").collect()
}

/// Returns the fields `x,y` of one row of two classes that overlap: `no` for low `x`, and `yes` for high.
pub fn overlapping(row: usize) -> String {
    let x = noise(row, 0);
    format!("{x},{}", if x + 0.5 * noise(row, 1) > 0.0 { "yes" } else { "no" })
}

/// Returns the fields `x,y` of one row of `y = 1 + 2x`, plus noise of at most 0.1.
pub fn noisy_line(row: usize) -> String {
    let x = noise(row, 0);
    format!("{x},{}", 1.0 + 2.0 * x + 0.1 * noise(row, 1))
}

/// Returns an NPY file of `f64` in row-major order: a matrix, or a vector if there are no `columns`.
pub fn npy(rows: usize, columns: Option<usize>, value: impl Fn(usize, usize) -> f64) -> Vec<u8> {
    let shape = columns.map_or(format!("({rows},)"), |columns| format!("({rows}, {columns})"));
    let header = format!("{:117}\n", format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}, }}"));
    let mut bytes = [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes()].concat();
    for row in 0..rows {
        (0..columns.unwrap_or(1)).for_each(|column| bytes.extend_from_slice(&value(row, column).to_le_bytes()));
    }
    bytes
}

/// Returns an IDX file of bytes.
pub fn idx(shape: &[usize], value: impl Fn(usize) -> u8) -> Vec<u8> {
    let lengths = shape.iter().flat_map(|&length| (length as u32).to_be_bytes());
    [0, 0, 8, shape.len() as u8].into_iter().chain(lengths).chain((0..shape.iter().product()).map(value)).collect()
}
