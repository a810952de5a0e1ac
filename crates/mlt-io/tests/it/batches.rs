//! Reading a file a part at a time.

use std::error::Error;

use mlt_core::Context;
use mlt_core::table::Table;
use mlt_io::{ReadOptions, Source, read_batches};

use crate::{cell, check, file, read, with};

/// With [`padding`] in each, this many rows make three batches.
const ROWS: usize = 9000;

fn padding() -> String {
    "x".repeat(1000)
}

/// Returns the place and cells of each row.
fn rows(table: &Table<'_>) -> Vec<String> {
    let cells = |row| (0..table.n_columns()).map(|column| cell(table, row, column)).collect::<Vec<_>>().join(" ");
    (0..table.n_rows()).map(|row| format!("{}: {}", table.place(row), cells(row))).collect()
}

fn batches(content: &str, options: &ReadOptions) -> Result<(Vec<Vec<String>>, Source), mlt_io::Error> {
    let mut batches = Vec::new();
    let source = read_batches(file(content).path(), options, &Context::default(), |table| {
        batches.push(rows(table));
        Ok::<_, mlt_io::Error>(())
    })?;
    Ok((batches, source))
}

fn only(names: &[&str]) -> ReadOptions {
    with(|options| options.only = names.iter().map(|&name| name.into()).collect())
}

/// Returns a table whose column `a` holds `early` in the first batch, `late` in the last row and else nothing.
fn changing(early: &str, late: &str) -> String {
    let value = |row| {
        if row < 100 {
            early
        } else if row == ROWS - 1 {
            late
        } else {
            ""
        }
    };
    let padding = padding();
    (0..ROWS).fold("a\tpad\n".into(), |all: String, row| all + &format!("{}\t{padding}\n", value(row)))
}

#[test]
fn batches_hold_the_rows_of_the_file_on_any_number_of_threads() {
    let (padding, gap) = (padding(), |row| if row % 1000 == 999 { "\n" } else { "" });
    let csv = (0..ROWS).map(|row| format!("q{row},{padding},{}\n{}", row % 7, gap(row)));
    let json = (0..ROWS).map(|row| match row {
        ..3000 => format!("{{\"id\":\"q{row}\",\"pad\":\"{padding}\",\"y\":{}}}\n{}", row % 7, gap(row)),
        _ => format!("{{\"y\":{},\"pad\":\"{padding}\",\"id\":\"q{row}\"}}\n{}", row % 7, gap(row)),
    });
    let expected: Vec<String> = (0..ROWS)
        .map(|row| format!("line {} (row {}): <q{row}> _ {}", row + row / 1000 + 2, row + 1, row % 7))
        .collect();
    for content in ["id,pad,y\n".to_owned() + &csv.collect::<String>(), "\n".to_owned() + &json.collect::<String>()] {
        let options = only(&["id", "Y", "absent"]);
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| batches(&content, &options).unwrap().0)
        };
        let alone = on(1);
        assert_eq!(alone.len(), 3);
        assert!(alone == on(3) && alone.concat() == expected);
        assert!(rows(&read(&content, &options).unwrap().table) == expected);
    }
}

#[test]
fn columns_that_are_not_wanted_are_missing_but_counted() {
    check(&only(&["b"]), &[("a,b\n1,2\nx,y\n", "a b / _ 2 / _ <y>"), ("a,b\n1,2\n3\n", "line 3: 1 field, expected 2")]);
    check(&only(&["2"]), &[("a,b,c,d,e\n1,2.5,\"1,234\",4,5\n", "a b c d e / _ 2.5 _ _ _")]);
}

#[test]
fn a_spelling_keeps_its_first_reading() {
    let last = |early, late, options: &ReadOptions| match batches(&changing(early, late), options) {
        Ok((batches, _)) => batches.concat().pop().unwrap().replace("line 9001 (row 9000): ", ""),
        Err(error) => error.problem.to_string(),
    };
    let (numbers, dates) = (only(&["a"]), ReadOptions { times: vec!["a".into()], ..only(&["a"]) });
    for (early, late, options, expected) in [
        ("1", "None", &numbers, "_ _"),
        ("cat", "None", &numbers, "<None> _"),
        ("cat", "1,234.5", &numbers, "<1,234.5> _"),
        ("12%", "7%", &numbers, "0.07 _"),
        ("12", "7%", &numbers, "<7%> _"),
        ("12%", "7", &numbers, "line 9001, column `a`: 7 has no `%`"),
        ("1,234,567", "1,234", &numbers, "1234 _"),
        ("1,234,567", "1,5", &numbers, "<1,5> _"),
        ("1 234", "1,234", &numbers, "line 9001, column `a`: the separator in `1,234` may mark"),
        ("01/13/1970", "01/02/1970", &dates, "86400 _"),
        ("01/13/1970", "13/01/1970", &dates, "line 9001, column `a`: `13/01/1970` is not a date with the month first"),
        ("01/01/1970", "01/02/1970", &dates, "line 9001, column `a`: `01/02/1970` may start with the day or"),
        ("5", "1970-01-02", &dates, "line 2, column `a`: `5` is not a date"),
    ] {
        let found = last(early, late, options);
        assert!(found.starts_with(expected), "{early} and then {late} gives {found}");
    }
    let content = changing("None", "None").replacen("None", "1", 1);
    assert_eq!(batches(&content, &numbers).unwrap().1.notices, ["read `None` in column `a` as missing"]);
}

#[test]
fn a_late_key_is_a_column_of_the_whole_file_but_of_batches_only_if_named() {
    let content = format!("{{\"a\":1,\"pad\":\"{}\"}}\n", padding()).repeat(ROWS) + r#"{"b":2,"c":"x","a":3}"#;
    let last = |options| batches(&content, &options).unwrap().0.concat().pop().unwrap();
    assert_eq!(last(ReadOptions::default()), "line 9001: 3 _");
    assert_eq!(last(only(&["a", "C", "absent"])), "line 9001: 3 _ <x>");
    let whole = rows(&read(&content, &only(&["a", "b", "c"])).unwrap().table);
    assert_eq!(whole[ROWS - 1..], ["line 9000: 1 _ _ _", "line 9001: 3 _ 2 <x>"]);
}

#[test]
fn the_first_error_in_the_order_of_the_file_ends_the_reading() {
    let file = file(changing("1", "1\t2\t3"));
    for (refused, expected) in [(1, "refused"), (2, "refused"), (3, "line 9001: 4 fields, expected 2")] {
        let mut visits = 0;
        let read = read_batches::<Box<dyn Error>>(file.path(), &only(&["a"]), &Context::default(), |_| {
            visits += 1;
            if visits == refused { Err("refused".into()) } else { Ok(()) }
        });
        assert!(read.unwrap_err().to_string().ends_with(expected));
        assert_eq!(visits, refused.min(2));
    }
}

/// Returns the distinct values of a column `a` that is 7 in its first `plain` rows, and then as [`changing`] has it.
fn readings(plain: usize, early: &str, late: &str, other: &str) -> [String; 2] {
    let content = changing(early, late).replacen('\n', &format!("\n{}", format!("7\t{other}\n").repeat(plain)), 1);
    let distinct = |rows: Vec<String>| {
        let mut values =
            Vec::from_iter(rows.iter().map(|row| row.rsplit(' ').nth(1).unwrap()).filter(|own| *own != "_"));
        values.dedup();
        values.join(" ")
    };
    let options = only(&["a"]);
    let whole = read(&content, &options).map(|input| rows(&input.table));
    [whole, batches(&content, &options).map(|own| own.0.concat())]
        .map(|rows| rows.map_or_else(|error| error.problem.to_string(), distinct))
}

#[test]
fn a_column_has_one_decimal_mark_whole_and_in_batches() {
    for (plain, early, late, other, expected) in [
        (1500, "1.900", "1.000,5", "x", "7 1900 1000.5"),
        (1500, "1.000", "2,5", "x", "7 1000 2.5"),
        (1500, "1.900", "2.125", "x", "7 1.9 2.125"),
        (1500, "1,900", "2.5", "x", "7 1900 2.5"),
        (1, "1,234", "1,234,567", "x", "7 1234 1234567"),
        (1, "1,234", "0,5", "x", "7 1.234 0.5"),
        (1, "1,234", "5", "x", "line 3, column `a`: the separator in `1,234` may mark"),
        (1, "1.000", "1.000,5", "x", "line 3, column `a`: other numbers of the column have `,` as their decimal mark"),
        (1500, "2,5", "1.900", "0.5", "line 10501, column `a`: other numbers of the column have `,`"),
        (1500, "1,900", "1,000.5", "0,5", "line 1502, column `a`: other numbers of the column have `.`"),
    ] {
        for found in readings(plain, early, late, other) {
            assert!(found.starts_with(expected), "{early} and then {late} gives {found}");
        }
    }
}

#[test]
fn a_batch_goes_on_until_the_order_of_its_dates_is_shown() {
    let orders = |content: String| {
        let mut orders = Vec::new();
        let visit = |table: &Table<'_>| {
            orders.push(table.column(0).unwrap().texts.day_first());
            Ok::<_, mlt_io::Error>(())
        };
        read_batches(file(content).path(), &only(&["a"]), &Context::default(), visit).unwrap();
        orders
    };
    assert_eq!(orders(changing("01/02/2020", "13/01/2020")), [Some(true)]);
    assert_eq!(orders(changing("01/02/2020", "02/02/2020")), [None]);
    assert_eq!(orders(changing("01/13/2020", "01/02/2020")), [Some(false); 3]);
    let early = format!("{{\"a\":\"01/02/2020\",\"pad\":\"{}\"}}\n", padding());
    assert_eq!(orders(early.repeat(ROWS) + r#"{"a":"13/01/2020"}"#), [Some(true)]);
}

#[test]
fn empty_columns_at_the_right_are_dropped_from_every_batch() {
    let content = changing("1", "2");
    let found = batches(&content.replace('\n', "\t\t\n"), &only(&["a"])).unwrap().0;
    assert!(found.len() > 1 && found.concat() == batches(&content, &only(&["a"])).unwrap().0.concat());
}

#[test]
fn a_total_is_proved_by_the_rows_of_all_batches() {
    let rows = format!("task,cost\n{}", format!("{},1\n", "q".repeat(60)).repeat(100_000));
    let options = with(|o| o.total_row = mlt_io::TotalRow::Proved { needed: None });
    let count = |last: &str| {
        let (file, mut sizes) = (file(format!("{rows}{last}\n")), Vec::new());
        let visit = |batch: &Table<'_>| {
            sizes.push(batch.n_rows());
            Ok::<(), mlt_io::Error>(())
        };
        mlt_io::read_batches(file.path(), &options, &Context::default(), visit).ok()?;
        Some((sizes.len() > 1, sizes.iter().sum::<usize>()))
    };
    assert_eq!(["sum,100000", "sum,0", "sum,90000"].map(count), [Some((true, 100_000)), Some((true, 100_001)), None]);
}
