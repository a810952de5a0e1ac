//! The column that orders the rows, years of two digits, and times of day.

use serde_json::Value;

use crate::support::*;

const FIT: &str = "t.csv --target y --model linear --time t";

/// Spells a year, a month and a day.
type Spelling = fn(usize, usize, usize) -> String;

/// Returns two years and a half from January 2022, with six days in each month.
fn dated(spell: Spelling) -> String {
    table("t,x,y", 180, |row| {
        format!("{},{}", spell(2022 + row / 72, row / 6 % 12 + 1, row % 6 * 5 + 1), noisy_line(row))
    })
}

fn cut(fit: &Value) -> (&str, f64) {
    (column(fit, "t")["held_out_from"].as_str().unwrap(), number(&fit["rows"]["holdout"]))
}

#[test]
fn dates_that_are_written_as_numbers_are_ordered_as_dates() {
    let spellings: [(Spelling, &str); 8] = [
        (|year, month, day| format!("{year}-{month:02}-{day:02}"), "2024-01-01"),
        (|year, month, _| format!("{month:02}.{year}"), "2024-01-01"),
        (|year, month, _| format!("{month}{year}"), "2024-01-01"),
        (|year, month, day| format!("{day:02}{month:02}{year}"), "2024-01-01"),
        (|year, month, day| format!("{month}{day:02}{year}"), "2024-01-01"),
        (|year, month, day| format!("{year}{month:02}{day:02}"), "20240101"),
        (|year, month, day| format!("{}{month:02}{day:02}", year % 100), "240101"),
        (|year, month, _| format!("{}", year as f64 + ((month - 1) / 3) as f64 / 4.0), "2024"),
    ];
    for (spell, start) in spellings {
        assert_eq!(cut(&Folder::with(dated(spell)).fit(FIT)), (start, 36.0));
    }
    let folder = Folder::with(dated(spellings[1].0));
    assert_says(folder.run(&format!("fit {FIT}")).ok(), &["Time t (held out from 2024-01-01)"]);
}

#[test]
fn numbers_that_may_be_dates_in_another_order_are_refused() {
    let spellings: [(Spelling, &str); 9] = [
        (|year, month, day| format!("{:02}{month:02}{year}", day / 5 + 1), "may start with the day or the month"),
        (|_, month, day| format!("{:02}.{:02}", day + 1, month % 3 + 1), "a day and a month"),
        (|year, month, _| format!("{year}.{month}"), "a year and a month"),
        (|year, month, day| format!("{day:02}{month:02}{}", year % 100), "--day-first"),
        (|_, month, day| format!("{:02}.{:02}", day + 1, (month % 4 + 10) % 12 + 1), "a day and a month"),
        (|year, month, _| format!("{month:02}{}", year % 100), "two digits of its year"),
        (|year, month, _| format!("{}.{year}", 4 * month), "a week and a year"),
        (|year, month, _| format!("{year}{month}"), "without its zero"),
        (|year, month, day| format!("{}/{month:02}/{:02}", year % 100, day + month % 4), "start or end with the year"),
    ];
    for (spell, cause) in spellings {
        Folder::with(dated(spell)).run(&format!("fit {FIT}")).bad_data(&["column `t`", cause]);
    }
    for spell in [spellings[0].0, spellings[3].0] {
        assert_eq!(cut(&Folder::with(dated(spell)).fit(&format!("{FIT} --day-first"))), ("2024-01-01", 36.0));
    }
}

#[test]
fn test_rows_must_be_later_than_all_training_rows() {
    let folder = Folder::with(dated(|year, month, day| format!("{year}{month:02}{day:02}")));
    folder.write("later.csv", "t,x,y\n28/06/2024,0,1\n27/06/2024,1,3\n");
    assert_eq!(cut(&folder.fit(&format!("{FIT} --test later.csv"))), ("2024-06-27", 2.0));
    folder.write("tied.csv", "t,x,y\n28/06/2024,0,1\n26/06/2024,1,3\n");
    folder.run(&format!("fit {FIT} --test tied.csv")).bad_data(&["tied.csv: line 3", "go on to 2024-06-26"]);
}

#[test]
fn a_year_of_two_digits_lies_among_the_training_years() {
    let born = |modulus: usize| {
        table("born,y", 120, |row| format!("06/15/{:02},{}", (1940 + row / 2) % modulus, 84.5 - (row / 2) as f64))
    };
    let folder = Folder::with(born(10_000));
    folder.fit("t.csv --target y --model linear --lambda 1e-9");
    let model = folder.read("m.mlt");
    assert_close(
        &folder.predict("born\n1950-06-15\n06/15/50\n06/15/03\n").numbers("prediction"),
        &[74.5, 74.5, 21.5],
        0.01,
    );
    folder.write("t.csv", born(100)).fit("t.csv --target y --model linear --lambda 1e-9");
    assert!(folder.read("m.mlt") == model);
}

#[test]
fn a_feature_whose_short_year_seems_to_come_first_is_refused() {
    let day = |row: usize| (21 + row / 112, row / 28 % 4 + 1, row % 28 + 1);
    let file = |spell: Spelling| {
        Folder::with(table("d,y", 300, |row| format!("{},{row}.5", spell(day(row).0, day(row).1, day(row).2))))
    };
    let year_first = file(|year, month, day| format!("{year}.{month:02}.{day:02}"));
    year_first.run("fit t.csv --target y").bad_data(&["line 2", "may start or end with the year"]);
    year_first.fit("t.csv --target y --model linear --day-first");
    file(|year, month, day| format!("{day:02}.{month:02}.{year}")).fit("t.csv --target y --model linear");
}

#[test]
fn a_time_of_day_is_one_level_in_every_spelling() {
    let folder = Folder::with(table("at,y", 60, |row| format!("{}:00,{}.5", 9 + row % 6, row % 6)));
    folder.fit("t.csv --target y --model linear --lambda 1e-9");
    assert_close(&folder.predict("at\n14:00:00\n2:00 PM\n09:00\n").numbers("prediction"), &[5.5, 5.5, 0.5], 1e-4);
}
