//! Public data sets as their publishers ship them. These tests run only when `MLT_DATA` names their folder.

use std::path::PathBuf;
use std::{env, fs};

use serde_json::json;

use crate::support::*;

const PANTHERIA: &str = "PanTHERIA_1-0_WR05_Aug2008.txt.gz";

/// Returns a folder with one of the files as `t.csv`, whatever its format.
pub fn folder_with(name: &str) -> Option<Folder> {
    let path = PathBuf::from(env::var_os("MLT_DATA")?).join(name);
    Some(Folder::with(fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))))
}

#[test]
fn tables_of_classes_fit_as_they_are() {
    // Each limit is the error that is usual for a linear model, plus about three standard errors of the held-out rows.
    for (name, options, rows, limit) in [
        ("adult/adult.data.gz", "--target 15", 32_561, 0.165),
        ("adult/adult.test.gz", "--target 15 --skip 1", 16_281, 0.17),
        ("breast-cancer-wisconsin.data", "--target 11", 699, 0.09),
        ("penguins.csv", "--target species", 344, 0.05),
        ("penguins_raw.csv", "--target Species", 344, 0.05),
        ("wdbc.data", "--target 2", 569, 0.07),
        ("winequality-red.csv", "--target quality", 1599, 0.49),
        ("winequality-white.csv", "--target quality", 4898, 0.51),
    ] {
        let Some(folder) = folder_with(name) else { return };
        let fit = folder.fit(&format!("t.csv {options} {LINEAR}"));
        let [error, baseline] = ["error", "baseline"].map(|field| number(&fit["holdout"][field]));
        assert_eq!(
            (&fit["rows"]["read"], &fit["optimisation"]["status"]),
            (&json!(rows), &json!("converged")),
            "{name}"
        );
        assert!(error <= f64::min(limit, baseline) && error < number(&fit["certificate"]["upper"]), "{name}: {error}");
        assert_eq!(folder.run("predict m.mlt t.csv").ok().lines().count(), rows + 1, "{name}");
    }
}

#[test]
fn text_is_classified_well_with_default_settings() {
    let Some(sms) = folder_with("SMSSpamCollection") else { return };
    for seed in 0..3 {
        let error = number(&sms.fit(&format!("t.csv --target 1 --seed {seed}"))["holdout"]["error"]);
        assert!(error <= 0.02, "seed {seed}: {error}");
    }
    let [Some(train), Some(test)] =
        ["train", "test"].map(|part| folder_with(&format!("reuters-r8/r8-{part}-all-terms.txt.gz")))
    else {
        return;
    };
    let error =
        number(&train.write("test", test.read("t.csv")).fit("t.csv --target 1 --test test")["holdout"]["error"]);
    assert!(error <= 0.03, "{error}");
}

#[test]
fn tables_of_numbers_fit_as_they_are() {
    // Each limit is a little below the R² that is usual for a linear model. A few huge animals decide PanTHERIA's
    // squared error, so there it asks only for the baseline's.
    for (name, options, rows, limit) in [
        ("bike-sharing-day.csv", "--target cnt --drop casual,registered", 731, 0.72),
        ("housing.csv.gz", "--target median_house_value", 20_640, 0.61),
        ("movielens/ratings.csv.gz", "--target rating", 100_004, 0.25),
        ("penguins.csv", "--target body_mass_g", 344, 0.8),
        ("penguins_raw.csv", "--target 13", 344, 0.8),
        (PANTHERIA, "--target 18-1_BasalMetRate_mLO2hr --missing -999", 5416, -0.05),
        ("nist/Longley.dat", "--target 1 --skip 60", 16, 0.9),
        ("nist/Norris.dat", "--target 1 --skip 60", 36, 0.999),
    ] {
        let Some(folder) = folder_with(name) else { return };
        let fit = folder.fit(&format!("t.csv {options} {LINEAR}"));
        assert_eq!(fit["rows"]["read"], rows, "{name}");
        assert!(
            fit["optimisation"]["status"] != "budget" && number(&fit["holdout"]["r_squared"]) >= limit,
            "{name}: {fit}"
        );
    }
}

#[test]
fn ids_row_numbers_and_constants_are_left_out() {
    for (name, target, left_out) in [
        ("wdbc.data", "2", &["1"][..]),
        ("breast-cancer-wisconsin.data", "11", &["1"]),
        ("bike-sharing-day.csv", "cnt", &["instant"]),
        ("penguins_raw.csv", "Species", &["Region", "Stage", "Individual ID"]),
    ] {
        let Some(folder) = folder_with(name) else { return };
        let fit = folder.fit(&format!("t.csv --target {target} --lambda 1"));
        for own in left_out {
            assert_eq!(column(&fit, own)["role"], "left out", "{name}: {own}");
        }
    }
}

#[test]
fn the_date_alone_explains_most_of_the_bike_rentals() {
    let Some(folder) = folder_with("bike-sharing-day.csv") else { return };
    let fit = folder.fit("t.csv --target cnt --features dteday --model linear");
    assert_eq!(column(&fit, "dteday")["role"], "date");
    // The trend alone explains about 0.4.
    assert!(number(&fit["holdout"]["r_squared"]) > 0.65, "{fit}");
}

#[test]
fn auto_errs_on_at_most_thirteen_percent_of_adults_test_rows() {
    let (Some(folder), Some(test)) = (folder_with("adult/adult.data.gz"), folder_with("adult/adult.test.gz")) else {
        return;
    };
    let mut text = String::new();
    std::io::Read::read_to_string(&mut flate2::read::GzDecoder::new(&test.read("t.csv")[..]), &mut text).unwrap();
    let rows: String = text.lines().skip(1).map(|line| format!("{}\n", line.trim_end_matches('.'))).collect();
    let fit = folder.write("test", rows).fit("t.csv --target 15 --test test");
    assert!(
        fit["rows"]["holdout"] == 16_281 && number(&fit["holdout"]["error"]) <= 0.13,
        "{}",
        fit["holdout"]["error"]
    );
}

#[test]
fn adults_test_labels_are_refused_for_their_full_stops() {
    let (Some(folder), Some(test)) = (folder_with("adult/adult.data.gz"), folder_with("adult/adult.test.gz")) else {
        return;
    };
    folder.write("test", test.read("t.csv")).run("fit t.csv --target 15 --test test").bad_data(&["`>50K.`", "`>50K`"]);
}

#[test]
fn pantheria_gives_the_known_power_laws() {
    let Some(folder) = folder_with(PANTHERIA) else { return };
    let rate = "18-1_BasalMetRate_mLO2hr";
    for (mass, line, r_squared) in [
        ("5-2_BasalMetRateMass_g", [1.293_499, 0.717_344], 0.930_997),
        ("5-1_AdultBodyMass_g", [1.362_063, 0.701_619], 0.922_831),
    ] {
        let columns = format!("--target {rate} --features {mass} --log {rate},{mass}");
        let model = folder.model(&format!("t.csv {columns} --missing -999 --lambda 0 --holdout 0"));
        assert_eq!(model["rows"]["train"], 573);
        // The figures are known to six decimals.
        assert_close(&parameters(&model), &line, 5e-7);
        assert_close(&[number(&model["training"]["r_squared"])], &[r_squared], 5e-7);
    }
}

#[test]
fn nists_certified_coefficients_are_met() {
    for (name, degree, digits) in [
        ("Norris", 1, 10),
        ("NoInt1", 1, 10),
        ("NoInt2", 1, 10),
        ("Longley", 1, 10),
        ("Wampler1", 5, 10),
        ("Wampler2", 5, 10),
        ("Wampler3", 5, 10),
        ("Filip", 10, 7),
    ] {
        let Some(folder) = folder_with(&format!("nist/{name}.dat")) else { return };
        let text = String::from_utf8(folder.read("t.csv")).unwrap();
        let lines: Vec<Vec<&str>> = text.lines().map(|line| line.split_whitespace().collect()).collect();
        let is_parameter = |words: &&Vec<&str>| words.len() == 3 && words[0].starts_with('B');
        let certified: Vec<f64> =
            lines[30..60].iter().filter(is_parameter).map(|words| words[1].parse().unwrap()).collect();

        let powers = |x: &&str| {
            let x: f64 = x.parse().unwrap();
            (1..=degree).map(move |power| format!(",{}", x.powf(power.into())))
        };
        let data = lines[60..].iter().filter_map(|words| words.split_first());
        let rows: Vec<String> =
            data.map(|(y, xs)| format!("{y}{}", xs.iter().flat_map(powers).collect::<String>())).collect();
        let through_origin = name.starts_with("NoInt");
        let names: Vec<String> = (1..rows[0].split(',').count()).map(|at| format!("x{at}")).collect();
        let names = names.join(",");
        folder.write("powers.csv", table(&format!("y,{names}"), rows.len(), |row| rows[row].clone()));

        let as_shipped = (degree == 1).then(|| "t.csv --skip 60".to_owned());
        for source in ["powers.csv".into(), format!("powers.csv --features {names}")].into_iter().chain(as_shipped) {
            let intercept = if through_origin { "--no-intercept" } else { "" };
            let found = parameters(&folder.model(&format!("{source} --target 1 {intercept} {LEAST_SQUARES}")));
            let found = &found[usize::from(through_origin)..];
            assert_eq!(found.len(), certified.len(), "{name}, {source}");
            for (found, certified) in found.iter().zip(&certified) {
                assert!(
                    (found / certified - 1.0).abs() <= 0.1_f64.powi(digits),
                    "{name}, {source}: {found} is not {certified}"
                );
            }
        }
    }
}
