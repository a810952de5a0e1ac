//! Files that are saved in different ways, within one command or between a fit and a prediction.

use crate::support::*;

const FIT: &str = "t.csv --target y --model linear --lambda 1e-9";

fn shares(spell: fn(usize) -> String) -> String {
    table("p,y", 90, |row| format!("{},{}.5", spell(row * 7 % 90), 3 * (row * 7 % 90)))
}

#[test]
fn a_percentage_and_its_share_give_one_model() {
    let folder = Folder::with(shares(|points| format!("0.{points:02}")));
    folder.fit(FIT);
    let model = folder.read("m.mlt");
    assert_close(&folder.predict("p\n12%\n").numbers("prediction"), &[36.5], 1e-4);
    folder.write("t.csv", shares(|points| format!("{points}%"))).fit(FIT);
    assert!(folder.read("m.mlt") == model);
}

#[test]
fn a_model_of_format_2_takes_a_percentage_in_points() {
    let folder = Folder::new();
    folder.write("m.mlt", include_bytes!("percent-of-format-2.mlt"));
    assert_eq!(folder.predict("p\n7%\n12%\n"), folder.predict("p\n7\n12\n"));
    assert_close(&folder.predict("p\n12%\n").numbers("prediction"), &[36.5], 1e-4);
}

#[test]
fn amounts_among_words_are_the_same_levels_in_training_and_prediction() {
    for levels in [
        ["$10", "$20", "free"],
        ["10%", "20%", "exempt"],
        ["\"1,000\"", "\"2,000\"", "more"],
        ["123456789012345671", "223456789012345671", "other"],
    ] {
        let folder = Folder::with(table("price,y", 90, |row| format!("{},{}.5", levels[row % 3], row % 3)));
        folder.fit(FIT);
        let rows = format!("price\n{}\n", levels.join("\n"));
        assert_close(&folder.predict(&rows).numbers("prediction"), &[0.5, 1.5, 2.5], 1e-4);
    }
}

#[test]
fn a_few_whole_percentages_are_classes() {
    let folder =
        Folder::with(table("y,p,x", 80, |row| format!("{}%,0.{:02},{row}.5", 5 << (row % 2), 5 << (row / 2 % 2))));
    assert_says(folder.run("fit t.csv --target y --out m.mlt").ok(), &["2 classes"]);
    assert_eq!(folder.run("certify t.csv --truth y --pred p --json").json()["results"][0]["estimate"], 0.5);
}

#[test]
fn a_kept_feature_has_all_its_digits_and_its_usual_value() {
    let folder = Folder::with(table("x,y", 60, noisy_line));
    folder.fit(FIT);
    let rows = "x;z\n1152921504606846977;0\n007;0\n1.200;0,5\n";
    for keep in ["x", "1"] {
        let kept = folder.pipe(rows, &format!("predict m.mlt - --keep {keep}")).csv();
        assert_eq!(kept.texts("x"), ["1152921504606846977", "007", "1200"]);
        assert_eq!(kept.texts("prediction"), folder.predict(rows).texts("prediction"));
    }
}

#[test]
fn an_encoding_leaves_the_other_file_in_utf_8_alone_and_unseen_test_levels_are_named() {
    let towns = table("town,y", 40, |row| ["Köln,no", "Oslo,yes"][row % 2].into());
    let folder = Folder::with(&towns);
    folder.write("latin.csv", Vec::from_iter(towns.chars().map(|letter| letter as u8)));
    for files in ["latin.csv --test t.csv", "t.csv --test latin.csv", "latin.csv --test latin.csv"] {
        let run = folder.run(&format!("fit {files} --encoding windows-1252 --target y --model logistic"));
        assert_says(run.ok(), &["Error 0%"]);
        assert!(!run.err.contains("never saw"), "{}", run.err);
    }
    folder.write("new.csv", towns.replace("Oslo", "Bern"));
    let run = folder.run("fit t.csv --test new.csv --target y --model logistic");
    assert_says(&run.err, &["In the test data, of a level of `town` that training never saw: 20 rows."]);
}
