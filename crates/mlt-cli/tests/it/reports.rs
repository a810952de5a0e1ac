//! `--report` on `certify`, `approx`, `cluster` and `pca`.

use crate::support::{Folder, assert_says, idx, noise, number, table};

/// Runs a command with `--report r.html`, and returns the page.
#[track_caller]
fn page(folder: &Folder, line: &str) -> String {
    folder.run(&format!("{line} --report r.html")).ok();
    let html = String::from_utf8(folder.read("r.html")).unwrap();
    assert!(html.len() < 2_000_000 && !html.contains("NaN"), "{line}");
    without_spans(&html)
}

/// Takes out the markup that keeps words unbroken.
pub fn without_spans(html: &str) -> String {
    html.replace(r#"<span class="word">"#, "").replace("</span>", "")
}

fn results(rows: usize) -> Folder {
    let guess = |row, column, error: f64| (row % 2) ^ usize::from(noise(row, column) < 2.0 * error - 1.0);
    Folder::with(table("y,old,<i>new,user,score", rows, |row| {
        format!("{},{},{},{},{}", row % 2, guess(row, 0, 0.3), guess(row, 1, 0.1), row / 4, noise(row, 2))
    }))
}

#[test]
fn a_certify_page_opens_with_the_printed_claim_and_changes_no_result() {
    let (folder, line) = (results(400), "certify t.csv --truth y --pred old");
    let printed = folder.run(line).ok().to_owned();
    let claim = printed.lines().find_map(|line| line.strip_prefix("Certificate  ")).unwrap();
    assert_says(&page(&folder, line), &[claim, "The rows are independent", "mlt certify t.csv", "--seed 0"]);
    assert_eq!(folder.run(&format!("{line} --report r.html")).ok(), printed);
}

#[test]
fn a_certify_page_says_which_sequence_it_shows() {
    let (folder, line) = (results(400), "certify t.csv --truth y --pred old,<i>new");
    let html = page(&folder, line);
    assert_says(&html, &["Paired differences", "rows seen, in a random order", "a claim of its own", "&lt;i&gt;new"]);
    assert!(!html.contains("<i>new"));
    assert_says(&page(&folder, &format!("{line} --anytime")), &["order of arrival", "It ends at the certificate."]);
    assert_says(&page(&folder, &format!("{line} --group user")), &["groups seen, in a random order"]);
    assert_says(&page(&folder, "certify t.csv --truth score --pred y"), &["no confidence sequence"]);
    assert_says(&page(&folder, "certify t.csv --gain score --range -1,1"), &["mean gain on new data is at least"]);
}

#[test]
fn a_failed_gate_still_writes_its_page() {
    let folder = results(100);
    assert_eq!(folder.run("certify t.csv --truth y --pred old --max-error 0.01 --report r.html").status, Some(3));
    assert_says(&String::from_utf8(folder.read("r.html")).unwrap(), &["Not met"]);
}

#[test]
fn an_approx_page_has_its_three_pictures_for_every_method() {
    let folder = Folder::new();
    for options in ["minimax", "minimax --pieces 3", "chebyshev", "bernstein", "relu", "sigmoid"] {
        let html = page(&folder, &format!("approx exp(x) --on 0,1 --degree 4 --method {options}"));
        assert_says(&html, &["Proved: ", "function f", "proved band", "Error against", "(estimate)", "exp(x)"]);
        assert_eq!(html.contains("alternation points"), options.starts_with("minimax"), "{options}");
    }
}

#[test]
fn an_approx_page_with_code_opens_with_the_bound_of_that_code() {
    let (folder, line) = (Folder::new(), "approx exp(x) --on 0,1 --degree 8 --emit c --precision f32");
    let bound = number(&folder.run(&format!("{line} --json")).json()["code_error"]);
    // Half a unit in the last place of an f32 near e.
    assert!(bound > 1.1e-7);
    let html = page(&folder, line);
    let (opening, rest) = html.split_once("</header>").unwrap();
    assert_says(opening, &["error of the code below", &format!("is at most {bound:e},")]);
    assert!(!opening.contains("e-11") && !opening.contains("evaluated exactly"));
    assert_says(rest, &["not about the code", "e-11"]);
}

#[test]
fn pages_of_clusters_and_components_certify_nothing() {
    let folder = Folder::with(table("word", 60, |row| ["AAGT", "AAGC", "TTCA", "TGCA"][row % 4].into()));
    folder.write("images.idx", idx(&[40, 16, 16], |at| (127.0 * (1.0 + noise(at, 0))) as u8));
    for (line, parts) in [
        ("cluster penguins.csv -k 3", ["Map of the clusters", "Sizes", "body_mass_g"]),
        ("cluster t.csv -k 2", ["Map of the clusters", "indicator for each symbol", "AAG"]),
        ("cluster images.idx -k 2", ["random projection", "Sizes", "mean image"]),
        ("pca penguins.csv -k 2", ["pc2 score", "Spectrum", "Loadings of pc2"]),
        ("pca images.idx -k 1", ["row number", "Spectrum", "each pixel"]),
    ] {
        assert_says(&page(&folder, line), &[&parts[..], &["nothing is certified about new data"]].concat());
    }
    let cost = |options| number(&folder.run(&format!("cluster penguins.csv -k 3 --json {options}")).json()["cost"]);
    assert_eq!(cost(""), cost("--report r.html"));
    assert_says(&page(folder.write("t.csv", "x\n1\n2\n"), "cluster t.csv -k 1 --features x"), &["All 2 rows"]);
}

#[test]
fn a_page_is_the_same_on_any_number_of_threads() {
    let folder = results(5000);
    for line in ["certify t.csv --truth y --pred old", "cluster t.csv -k 3", "approx abs(x) --on -1,1 --degree 6"] {
        assert!(page(&folder, &format!("{line} --threads 1")) == page(&folder, &format!("{line} --threads=3")));
    }
}

#[test]
fn a_path_that_will_not_do_is_refused_before_the_work() {
    // The data is of no use, so any later failure would name it instead.
    let folder = Folder::with("");
    std::fs::create_dir(folder.path("sub")).unwrap();
    for line in ["certify t.csv --truth y --pred p", "cluster t.csv -k 2", "pca t.csv -k 2", "approx 1/x --on -1,1"] {
        folder.run(&format!("{line} --report none/r.html")).bad_data(&["there is no folder"]);
        folder.run(&format!("{line} --report sub")).bad_data(&["it is a folder"]);
        folder.run(&format!("{line} --report -")).bad_usage(&["standard output"]);
    }
    folder.run("certify t.csv --truth y --pred p --report sub/../t.csv").bad_data(&["input"]);
    folder.run("cluster penguins.csv -k 2 --init t.csv --report ./t.csv").bad_data(&["input"]);
    folder.run("pca t.csv -k 2 --out m.mlt --report sub/../m.mlt").bad_usage(&["another output"]);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("m.mlt", folder.path("link")).unwrap();
        folder.run("pca t.csv -k 2 --out m.mlt --report link").bad_usage(&["another output"]);
        folder.run("pca t.csv -k 2 --report /dev/stdout").bad_usage(&["standard output"]);
    }
}
