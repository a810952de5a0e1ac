//! Just past each limit in `docs/limits.md`, the refusal names the limit. Every run has 4 GB and 20 s.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Write;
use std::process::Command;
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::support::*;

pub const PATIENCE: Duration = Duration::from_secs(20);
const MIB: usize = 1 << 20;

/// Returns a command that runs `program` in 4 GB of addresses. Each thread takes some, so it has only two.
pub fn capped(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -v 4000000; ulimit -c 0; exec "$0" "$@""#]).arg(program);
    command.env("RAYON_NUM_THREADS", "2");
    command
}

fn run(folder: &Folder, line: &str) -> Run {
    folder.launch(assert_cmd::Command::from_std(capped(MLT)).timeout(PATIENCE), line)
}

/// Returns a gzip file of `start` and then `unit` again and again, for at least so many `mebibytes`.
fn gzip(start: &str, unit: &str, mebibytes: usize) -> Vec<u8> {
    let member = |text: &str| {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    [member(start), member(&unit.repeat(MIB.div_ceil(unit.len()))).repeat(mebibytes)].concat()
}

/// Returns a LIBSVM file with three rows of each class, and this largest index.
fn sparse(classes: usize, columns: usize) -> String {
    (0..3 * classes).map(|row| format!("{} {}:1 {columns}:{row}\n", row % classes, 1 + row % classes)).collect()
}

#[test]
fn every_command_refuses_too_many_columns_and_endless_zeros() {
    let folder = Folder::with("1,".repeat(1_000_000) + "1\n");
    folder.fit("penguins.csv --target species --model tree");
    for command in [
        "fit --target 1",
        "fit penguins.csv --target species --test",
        "fit penguins.csv --labels",
        "predict m.mlt",
        "cluster -k 2",
        "pca -k 2",
        "certify --truth 1 --pred 2",
        "combine --truth 1 --pred 2 --range 0,1",
        "mdp --discount 0.5",
    ] {
        run(&folder, &format!("{command} t.csv")).bad_data(&["t.csv", "1000001 columns", "limit of 1000000"]);
        run(&folder, &format!("{command} /dev/zero")).bad_data(&["/dev/zero", "binary data"]);
    }
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let nested = format!("{}1{}\n", r#"{"a":"#.repeat(33), "}".repeat(33));
    let scattered: String = (0..5_000).map(|row| format!("{{\"k{row}\":1}}\n")).collect();
    let tall = b"{'descr': '|u1', 'fortran_order': False, 'shape': (4294967296,)}";
    let padded_rows = format!("1 1:1 #{}\n", " ".repeat(1 << 16));
    // The directory's first entry is made to state a size of almost 2 GiB.
    let mut swollen = include_bytes!("../../../mlt-io/tests/files/percent.xlsx").to_vec();
    let entry = swollen.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    swollen[entry + 27] = 0x7F;
    for (file, said) in [
        (gzip("a,y\n1,", "x", 65), "line 2 is longer than the limit of 64 MiB"),
        (gzip("", &padded_rows, 1_000), "limit of 256 MiB plus 200 times its size"),
        (gzip("", &format!("{}\n", " ".repeat(1 << 12)), 17), "empty rows above the table are more than the limit"),
        ("0 1:1\n1 67108865:1\n".into(), "line 2: the index of `67108865:1` is past the limit of 67108864"),
        (nested.into(), "line 1: objects are nested more than 32 deep"),
        (scattered.into(), "different keys"),
        ([b"\x93NUMPY\x01\0", &[tall.len() as u8, 0][..], tall].concat(), "limit of 4294967295"),
        (b"\x93NUMPY\x02\0\x01\0\x01\0".into(), "too long"),
        (include_bytes!("../../../mlt-io/tests/files/bomb.parquet").into(), "200000000 cells for a file of this size"),
        (include_bytes!("../../../mlt-io/tests/files/swollen.parquet").into(), "expands past the limit of 256 MiB"),
        (include_bytes!("../../../mlt-io/tests/files/deep.parquet").into(), "structs over 32 deep"),
        (include_bytes!("../../../mlt-io/tests/files/hollow.xlsx").into(), "cells for a file of this size"),
        (swollen, "limit of 256 MiB plus 50 times its size"),
    ] {
        run(&Folder::with(file), "cluster t.csv -k 2").bad_data(&["t.csv", said]);
    }
}

#[test]
fn classes_reach_their_limit_and_no_further() {
    let fit = |classes: usize| {
        let folder = Folder::with(table("x,y", 3 * classes, |row| format!("{},c{}", noise(row, 0), row / 3)));
        run(&folder, "fit t.csv --target y --model knn --neighbors 1 --holdout 0 --json")
    };
    assert_eq!(fit(2_000).json()["classes"].as_array().unwrap().len(), 2_000);
    fit(2_001).bad_data(&["column `y`", "over 2000 distinct values"]);
}

#[test]
fn sizes_that_are_each_allowed_are_refused_together() {
    let folder = Folder::with(sparse(2_000, 134_218));
    for model in ["auto", "svm", "forest"] {
        run(&folder, &format!("fit t.csv --task classification --holdout 0 --model {model}"))
            .bad_data(&["pairs of a class and a feature", "limit of 268435456"]);
    }
    run(&folder, "cluster t.csv -k 2000").bad_data(&["values of centres", "limit of 268435456"]);
    run(&folder, "pca t.csv -k 1000").bad_data(&["values in the components", "limit of 134217728"]);
    run(&folder, "fit t.csv --model poly --task regression").bad_data(&["numeric columns", "limit of 256"]);
    run(&Folder::with(sparse(2, 4_200_000)), "fit t.csv").bad_data(&["4200000", "far above the number of entries"]);
}

#[test]
fn rows_count_towards_the_size_of_a_polynomial_and_of_a_kernel_model() {
    let line = |row| format!("{:.3},{:.3},{:.3},{}", noise(row, 0), noise(row, 1), noise(row, 2), row % 2_000);
    let folder = Folder::with(table("a,b,c,y", 55_000, line));
    let fit = |options: &str| run(&folder, &format!("fit t.csv --target y --holdout 0 --lambda 1 {options}"));
    fit("--model poly --degree 37").bad_data(&["polynomial features", "limit of 536870912"]);
    fit("--model kernel-ridge --task classification --gamma 1").bad_data(&["rows times outputs", "limit of 67108864"]);
}

#[test]
fn a_job_within_the_limits_that_outgrows_memory_ends_with_an_error() {
    let folder = Folder::with(sparse(2_000, 134_000));
    run(&folder, "fit t.csv --model logistic --lambda 1e9 --holdout 0 --out m.mlt").bad_data(&["memory allocation of"]);
    assert!(!folder.path("m.mlt").exists());

    // A reader asks for its memory, and can say which file needs it.
    folder.write("big.idx", [0, 0, 8, 2, 0, 1, 0, 0, 0, 1, 0, 0]);
    File::options().write(true).open(folder.path("big.idx")).unwrap().set_len(12 + (1 << 32)).unwrap();
    run(&folder, "pca big.idx -k 2").bad_data(&["big.idx", "not enough memory for 16384 MiB"]);
}

#[test]
fn what_cannot_be_a_model_is_not_read_to_its_end() {
    let folder = Folder::new();
    run(&folder, "inspect /dev/zero").bad_data(&["not a whole mlt model"]);
    folder.fit("penguins.csv --target species --model tree");
    File::options().write(true).open(folder.path("m.mlt")).unwrap().set_len((1 << 31) + 1).unwrap();
    run(&folder, "predict m.mlt penguins.csv").bad_data(&["m.mlt", "limit of 2147483648"]);
}

#[test]
fn a_setting_past_its_limit_is_refused() {
    let (folder, layers) = (Folder::new(), "2,".repeat(1_000));
    let fit = |options: &str| run(&folder, &format!("fit penguins.csv --target body_mass_g {options}"));
    for (options, said) in [
        ("--model boost --trees 1000001", "trees are more than the limit of 1000000"),
        ("--model mlp --epochs 1000001", "epochs are more than the limit of 1000000"),
        (&format!("--model mlp --hidden {layers}2"), "layers are more than the limit of 1000"),
        ("--threads 1025", "threads are more than the limit of 1024"),
    ] {
        fit(options).bad_usage(&[said]);
    }
    for (options, said) in [
        ("--model forest --trees 100001", "limit of 100000"),
        ("--model mlp --hidden 16384,16384", "parameters are more than the limit of 268435456"),
        ("--model poly --features bill_depth_mm --degree 101", "from 1 to 100,"),
        ("--model poly --degree 20", "terms of a polynomial are more than the limit of 10000"),
        ("--model kernel-ridge --kernel polynomial --degree 101", "from 1 to 100,"),
    ] {
        fit(options).bad_data(&[said]);
    }
    run(&folder, "bound clopper-pearson --errors 1 --n 1000000000000001").bad_usage(&["from 1 to 10^15"]);
    run(&folder, &format!("certify penguins.csv --range 0,3000 {}", "--loss year ".repeat(201)))
        .bad_data(&["201 columns to judge", "limit of 200"]);
}

#[test]
fn an_approximation_past_a_limit_is_refused() {
    let (folder, nested) = (Folder::new(), |depth| format!("{}x{}", "(".repeat(depth), ")".repeat(depth)));
    let approx = |arguments: &str| run(&folder, &format!("approx --on 0,1 {arguments}"));
    assert_says(approx(&format!("{} --degree 1", nested(200))).ok(), &["degree 1"]);
    for (arguments, said) in [
        (nested(201), "at most 200 deep"),
        ("0-".to_owned() + &"-".repeat(201) + "x", "at most 200 deep"),
        ("x^".repeat(201) + "x", "at most 200 deep"),
        ("x+".repeat(5_000) + "x", "at most 10000 characters"),
        ("x --degree 2049".into(), "limit of 2048"),
        ("x --degree 65537 --method chebyshev".into(), "limit of 65536"),
        ("x --degree 65537 --method relu".into(), "limit of 65536"),
        ("x --degree 1 --pieces 4097".into(), "limit of 4096"),
        ("x --degree 17 --pieces 4096".into(), "degrees of all pieces are more than the limit of 65536"),
    ] {
        approx(&arguments).bad_usage(&[said]);
    }
}
