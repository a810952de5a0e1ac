//! Dates, truths and sequences, however they are spelt.

use mlt_core::date::{DAY, Moment};

use crate::support::*;

/// 1 January 2024, a Monday, in days since 1970.
const MONDAY: usize = 19_723;
const FIT: &str = "t.csv --target y --model linear --lambda 1e-6";

/// Spells a year, a month and a day.
type Spelling = fn(i64, u32, u32) -> String;

const ISO: Spelling = |year, month, day| format!("{year}-{month:02}-{day:02}");
const DAY_FIRST: Spelling = |year, month, day| format!("{day:02}/{month:02}/{year}");

fn day(row: usize, spell: Spelling) -> String {
    let (year, month, day) = Moment { clock: (MONDAY + row) as f64 * DAY, offset: 0 }.date();
    spell(year, month, day)
}

/// Returns 400 days with a trend, a season, and 3 more at weekends.
fn days(spell: Spelling) -> String {
    table("day,y", 400, |row| {
        let season = (std::f64::consts::TAU * row as f64 / 365.2425).cos();
        format!("{},{}", day(row, spell), 0.01 * row as f64 + season + if row % 7 >= 5 { 3.0 } else { 0.0 })
    })
}

#[test]
fn every_spelling_of_a_date_gives_the_same_model_and_predictions() {
    let folder = Folder::with(days(ISO));
    assert_eq!(column(&folder.fit(FIT), "day")["role"], "date");
    let (model, predicted) = (folder.read("m.mlt"), folder.predict(&days(ISO)));
    assert_close(&predicted.numbers("prediction"), &Csv::parse(&days(ISO)).numbers("y"), 0.01);
    let spellings: [Spelling; 8] = [
        DAY_FIRST,
        |year, month, day| format!("{day}. {month}. {year}"),
        |year, month, day| format!("{year}. {month:02}. {day:02}."),
        |year, month, day| format!("{year}-{month:02}-{day:02} 00:00:00 WET"),
        |year, month, day| format!("{month}/{day}/{} 12:00 AM", year % 100),
        |year, month, day| format!("{year}{month:02}{day:02}"),
        |year, month, day| format!("{year}-{month:02}-{day:02}T00:00:00.000Z"),
        |year, month, day| {
            format!("{day} {} {year}", &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * month as usize - 3..][..3])
        },
    ];
    for spelt in spellings.map(days) {
        assert_eq!(folder.predict(&spelt), predicted);
        folder.write("t.csv", spelt).fit(FIT);
        assert!(folder.read("m.mlt") == model);
    }
}

#[test]
fn the_parts_of_a_date_have_readable_names() {
    let folder = Folder::with(days(ISO));
    assert_says(folder.run(&format!("fit {FIT}")).ok(), &["Dates day (trend, time of year, day of the week)"]);
    assert_says(&folder.model(FIT)["features"].to_string(), &["days(day)", "sin_year(day)", "weekday(day)=Sat"]);
    folder.fit("t.csv --target y --model tree --leaves 6");
    assert_says(folder.run("inspect m.mlt").ok(), &["weekday(day) is", "day <= 202"]);
}

#[test]
fn the_time_of_day_is_that_of_the_written_clock() {
    let hours = |offset: &str| {
        table("at,y", 240, |row| {
            format!("{}T{:02}:00{offset},{}", day(row / 24, ISO), row % 24, if row % 24 == 8 { 2.5 } else { 0.5 })
        })
    };
    let folder = Folder::with(hours("+01:00"));
    folder.fit(FIT);
    assert_close(&folder.predict(&hours("-05:00")).numbers("prediction"), &Csv::parse(&hours("")).numbers("y"), 0.01);
}

#[test]
fn an_ambiguous_date_is_an_error_only_where_it_is_used() {
    let folder =
        Folder::with(table("day,x,y", 60, |row| format!("{},{}", day(row % 11 + 1, DAY_FIRST), noisy_line(row))));
    let advice = ["line 2", "column `day`: `02/01/2024`", "--day-first or --month-first"];
    for line in ["fit t.csv --target y", "cluster t.csv -k 2", "pca t.csv -k 1"] {
        folder.run(line).bad_data(&advice);
    }
    folder.fit(&format!("{FIT} --day-first"));
    folder.run("predict m.mlt t.csv").bad_data(&advice);
    assert_eq!(folder.run("predict m.mlt t.csv --day-first").csv().rows.len(), 60);
    folder.fit(&format!("{FIT} --drop day"));
    assert_eq!(folder.run("predict m.mlt t.csv --keep day").csv().texts("day")[0], "02/01/2024");
}

#[test]
fn a_gap_among_dates_is_filled_and_a_stray_cell_is_named() {
    let with = |cell: &str| days(ISO).replace("2024-01-09", cell);
    let folder = Folder::with(with("NA"));
    assert_eq!(column(&folder.fit(FIT), "day")["missing"], 1);
    let model = folder.read("m.mlt");
    for gap in ["", "-", "Unknown", "nan", "Null"] {
        folder.write("t.csv", with(gap)).fit(FIT);
        assert!(folder.read("m.mlt") == model, "{gap}");
    }
    folder.write("t.csv", with("soon")).run(&format!("fit {FIT}")).bad_data(&["line 10", "`soon` is not a date"]);
    folder.write("t.csv", days(ISO)).run("fit t.csv --target day").bad_data(&["column `day`, holds dates"]);
}

#[test]
fn versions_codes_and_times_that_order_the_rows_are_no_date_features() {
    let folder = Folder::with(table("version,season,share,serial,day,x,y", 90, |row| {
        let (season, day) = (2005 + row % 10, day(row, ISO));
        let codes = format!("1.{}.{},{season}-{:02},1/{}", row % 3 + 1, row % 4 + 10, (season + 1) % 100, row % 5 + 2);
        format!("{codes},{},{day},{}", 20_240_101 + 7 * row, noisy_line(row))
    }));
    let fit = folder.fit(&format!("{FIT} --time day"));
    let roles = ["version", "season", "share", "serial", "day"].map(|name| column(&fit, name)["role"].clone());
    assert_eq!(roles, ["category", "category", "category", "left out", "time"]);
    assert_eq!(column(&folder.fit(&format!("{FIT} --time day --features day,x")), "day")["role"], "date");
}

#[test]
fn test_rows_that_copy_training_rows_are_found_in_any_spelling() {
    let rows = |count, spell, [no, yes]: [&str; 2]| {
        table("day,flag,x,y", count, |row| format!("{},{},{}", day(row, spell), [no, yes][row % 2], overlapping(row)))
    };
    let folder = Folder::with(rows(200, ISO, ["false", "true"]));
    let certificate = |test| folder.write("u.csv", test).model("t.csv --target y --test u.csv")["certificate"].clone();
    assert_eq!(certificate(rows(400, DAY_FIRST, ["N", "Y"])), certificate(rows(400, ISO, ["false", "true"])));
}

#[test]
fn truths_match_in_any_spelling_from_one_file_to_another() {
    let truths = [["false", "true"], ["F", "T"], ["No", "Yes"], ["n", "y"], ["0", "1"], [" 0.0", " 1.0"]];
    let rows = |pair: [&str; 2], labels: [&str; 2]| {
        table("id,flag,y", 80, |row| format!("{row},{},{}", pair[row % 2], labels[(row + usize::from(row < 8)) % 2]))
    };
    for trained in [truths[1], truths[4]] {
        let folder = Folder::with(rows(trained, trained));
        folder.model("t.csv --target y --independent-rows");
        let predicted = folder.predict(&rows(trained, trained));
        for pair in truths {
            assert_eq!(folder.predict(&rows(pair, pair)), predicted, "{pair:?}");
            let tested = folder
                .write("u.csv", rows(pair, pair))
                .run(&format!("fit t.csv --target y --test u.csv --independent-rows {LINEAR} --json"));
            assert_eq!(tested.json()["holdout"]["error"], 0.1);
            let certify =
                |file| folder.pipe(file, "certify - --truth y --pred flag --json").json()["results"][0].clone();
            assert_eq!(certify(rows(pair, trained))["estimate"], 0.1);
        }
    }
    let letters = table("y,guess", 40, |row| ["T,Y", "Y,T", "N,F", "F,N"][row % 4].into());
    let judged = Folder::with(letters).run("certify t.csv --truth y --pred guess --json").json();
    assert_eq!(judged["results"][0]["estimate"], 1.0);
}

#[test]
fn sequences_are_split_by_position_and_codes_are_not() {
    let word = |row: usize, letters: &str, first: usize| -> String {
        let pick = |at| ((noise(row, at) + 1.0) / 2.0 * letters.len() as f64) as usize;
        (first..first + 10).map(|at| char::from(letters.as_bytes()[pick(at)])).collect()
    };
    let folder = Folder::with(table("code,dna,y", 200, |row| {
        let dna = word(row, "ACGT", 0);
        format!("{},{dna},{}", word(row, "ABCDEFGHIJKLMNOPQRSTUVWXYZ", 10), &dna[3..4] == "G")
    }));
    let fit = folder.fit("t.csv --target y --model tree");
    assert_eq!(["code", "dna"].map(|name| column(&fit, name)["role"].clone()), ["left out", "sequence"]);
    assert_eq!(folder.predict("dna\nAAAGAAAAAA\nGGGAGGGGGG\n").texts("prediction"), ["true", "false"]);
    assert_says(folder.run("inspect m.mlt").ok(), &["dna[4] is"]);
    folder.pipe("dna\nAAAG\n", "predict m.mlt -").bad_data(&["line 2", "`AAAG` is not a string as long"]);
}

#[test]
fn a_column_of_truths_counts_as_ones_and_zeros_but_a_stray_one_does_not() {
    let rows = |pair: [&str; 2]| table("y,a,b", 30, |row| format!("{},0.2,0.7", pair[usize::from(row % 3 == 0)]));
    let folder = Folder::new();
    for line in ["combine - --truth y --pred a,b --range 0,1 --out -", "certify - --gain y --range 0,1"] {
        assert_eq!(folder.pipe(rows(["No", "Yes"]), line).ok(), folder.pipe(rows(["0", "1"]), line).ok());
        assert_says(&folder.pipe(rows(["0.5", "no"]), line).err, &["line 2", "`no` is not a number"]);
    }
}

#[test]
fn a_month_and_two_digits_are_a_date_unless_the_column_shows_days() {
    let name = |month: usize| &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * (month % 12)..][..3];
    let model = |spell: &dyn Fn(usize) -> String| {
        let folder = Folder::with(table("day,y", 60, |row| format!("{},{row}.5", spell(row))));
        folder.fit(FIT);
        folder.read("m.mlt")
    };
    let in_full = model(&|row| format!("{} {}", name(row), 2018 + row / 12));
    assert!(model(&|row| format!("{}-{}", name(row), 18 + row / 12)) == in_full);

    let folder = Folder::with(table("day,x,y", 200, |row| format!("Aug-{},{}", 10 + row % 20, noisy_line(row))));
    assert_eq!(column(&folder.fit(FIT), "day")["role"], "category");
    folder.run(&format!("fit {FIT} --time day")).bad_data(&["`Aug-10` may be a month or a day without its year"]);
}

#[test]
fn three_pairs_of_digits_need_the_place_of_their_year() {
    let folder = Folder::with(days(|year, month, day| format!("{day:02}-{month:02}-{}", year % 100)));
    folder.run(&format!("fit {FIT}")).bad_data(&["`01-01-24` may start or end with the year"]);
    folder.fit(&format!("{FIT} --day-first"));
    let model = folder.read("m.mlt");
    folder.write("t.csv", days(ISO)).fit(FIT);
    assert!(folder.read("m.mlt") == model);
}

#[test]
fn a_feature_of_truths_is_the_same_in_any_spelling() {
    let fit = |words: [&str; 5], options: &str| {
        let folder = Folder::with(table("flag,x,y", 100, |row| format!("{},{}", words[row % 5], noisy_line(row))));
        let role = column(&folder.fit(&format!("{FIT} {options}")), "flag")["role"].clone();
        (role, folder.run("inspect m.mlt --json").json(), folder.predict("flag,x\nyes,0\n0,1\n,2\n"))
    };
    let digits = fit(["1", "0", "", "1", "0"], "");
    for words in [["true", "false", "", "true", "false"], ["Y", "N", "", "yes", "no"], ["1", "no", "", "TRUE", "0"]] {
        assert!(fit(words, "") == digits, "{words:?}");
    }
    let whole = fit(["1", "0", "0", "1", "0"], "");
    assert!(whole.0 == "number" && fit(["yes", "no", "no", "yes", "no"], "") == whole);
    assert_eq!(fit(["yes", "no", "no", "yes", "no"], "--category flag").0, "category");
    assert_eq!(fit(["yes", "no", "maybe", "yes", "no"], "").0, "category");
}

#[test]
fn a_linear_model_learns_from_the_blanks_among_truths() {
    for words in [["yes", "no", ""], ["1", "0", "NA"], ["1", "1", ""], ["TRUE", "TRUE", ""]] {
        let line = |row: usize| format!("{},{},{}", words[row % 3], noise(row, 0), [0.5, 0.5, 5.5][row % 3]);
        let folder = Folder::with(table("flag,x,y", 90, line));
        folder.fit(FIT);
        assert_close(&folder.predict("flag,x\nY,0\n1,0\n,0\n").numbers("prediction"), &[0.5, 0.5, 5.5], 1e-3);
    }
}

#[test]
fn another_word_is_missing_among_truths_but_an_error_among_digits() {
    let predict = |words: [&str; 2]| {
        let folder = Folder::with(table("flag,x,y", 100, |row| format!("{},{}", words[row % 2], noisy_line(row))));
        folder.fit(FIT);
        folder.pipe("flag,x\nmaybe,0.5\n,0.5\n", "predict m.mlt -")
    };
    let worded = predict(["yes", "no"]);
    assert_eq!(worded.csv().rows[0], worded.csv().rows[1]);
    assert_says(&worded.err, &["`flag` that training never saw: 1 row"]);
    predict(["1", "0"]).bad_data(&["line 2", "`maybe`"]);
}

#[test]
fn certify_keeps_codes_apart_and_matches_numbers_and_truths() {
    let error = |rows: &str, options: &str| {
        let folder = Folder::with(format!("t,p\n{}", rows.repeat(10)));
        number(
            &folder.run(&format!("certify t.csv --truth t --pred p --json {options}")).json()["results"][0]["estimate"],
        )
    };
    assert_eq!(error("1.1,1.10\n1.10,1.1\n01,1\n1.2,1.2\n", "--task classification"), 0.75);
    assert_eq!(error("1,1.0\n1.0,+1\n0,-0.0\n1,true\n", "--task classification"), 0.0);
    assert_eq!([error("yes,TRUE\n", ""), error("no,FALSE\nno,TRUE\n", "")], [0.0, 0.5]);
    let folder = Folder::with("t,p\n".to_owned() + &"a,a\nb,b\n1.10,1.1\n".repeat(10));
    folder.run("certify t.csv --truth t --pred p").bad_data(&["line 4", "--task classification"]);
}

#[test]
fn ids_join_with_or_without_separators_of_thousands() {
    let folder = Folder::with("id,t\n\"1,000\",a\n\"1,2\",b\n12,a\n");
    folder.write("p.csv", "id;p\n12;a\n1000;a\n1,2;b\n");
    let found = folder.run("certify t.csv p.csv --id id --truth t --pred p --json").json();
    assert_eq!([number(&found["rows"]), number(&found["results"][0]["estimate"])], [3.0, 0.0]);
}

/// Returns a word of this `length`, drawn from the `letters`.
fn word(row: usize, letters: &str, length: usize) -> String {
    let letter = |at: usize| ((noise(row, 10 + at) + 1.0) / 2.0 * letters.len() as f64) as usize;
    (0..length).map(|at| &letters[letter(at)..][..1]).collect()
}

#[test]
fn a_date_or_a_sequence_of_its_own_hides_no_copy() {
    // The labels are coin flips, so every model errs on half of new rows.
    let copied = |row: usize| format!("{:.3},{}", noise(row % 60, 0), if noise(row % 60, 1) > 0.0 { "p" } else { "q" });
    let stamps: [&dyn Fn(usize) -> String; 3] =
        [&|row| day(row * 7 % 600, ISO), &|row| format!("{} {}:30", day(row * 7 % 31, DAY_FIRST), row % 24), &|row| {
            word(row, "ACGT", 12)
        }];
    for stamp in stamps {
        let folder = Folder::with(table("stamp,x,y", 600, |row| format!("{},{}", stamp(row), copied(row))));
        let fit = folder.fit("t.csv --target y --model boost");
        assert_ne!(column(&fit, "stamp")["role"], "left out");
        assert!(number(&fit["certificate"]["upper"]) > 0.5, "{fit}");
    }
}

#[test]
fn days_beside_a_category_are_not_copies_of_each_other() {
    let line = |row: usize| format!("{},shop{},{}", day(row, ISO), row % 3, if row % 7 >= 5 { "busy" } else { "calm" });
    let fit = Folder::with(table("day,shop,y", 500, line)).fit("t.csv --target y --model logistic");
    assert_eq!([number(&fit["certificate"]["n"]), number(&fit["holdout"]["error"])], [100.0, 0.0]);
}

#[test]
fn a_few_codes_are_no_dates_and_short_codes_no_sequences() {
    let codes =
        [["20-10-10", "10-10-10", "10-20-10"], ["10.11.12", "10.11.10", "11.10.12"], ["2008-09", "2009-10", "2010-11"]];
    for codes in codes {
        let line = |row| format!("{},{},{}", codes[row % 3], word(row, "ABCDEFGHJKMNPQRSTVWXYZ", 8), noisy_line(row));
        let fit = Folder::with(table("grade,booking,x,y", 90, line)).fit(FIT);
        assert_eq!(["grade", "booking"].map(|name| column(&fit, name)["role"].clone()), ["category", "left out"]);
    }
}

#[test]
fn a_date_that_stands_for_never_is_missing() {
    let folder = Folder::with(days(ISO));
    folder.fit(FIT);
    let found = folder.predict("day,id\n,a\n9999-12-31,b\n0000-00-00,c\n2024-03-01,d\n").numbers("prediction");
    assert!(found[..3] == [found[0]; 3] && found[3] != found[0], "{found:?}");
}
