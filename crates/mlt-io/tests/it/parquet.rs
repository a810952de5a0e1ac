//! Parquet files.

use mlt_core::table::Cell;

use crate::parts::{parts, rows};
use crate::saved::{assert_is_the_shop, names, refusals_of_damage, saved};
use crate::{cell, check, outcome, read, with};

#[test]
fn every_writer_codec_and_encoding_gives_the_table_of_the_csv() {
    for writer in ["pandas", "polars", "duckdb", "codecs", "v2"] {
        assert_is_the_shop(&format!("shop-{writer}.parquet"));
    }
}

#[test]
fn every_type_is_the_cell_that_its_spelling_is() {
    let column = |name: &str, verbatim: bool| {
        let options = with(|options| {
            options.unused = names(&["tags", "blob"]);
            options.verbatim = names(&[name][..usize::from(verbatim)]);
        });
        let table = read(saved("types.parquet"), &options).unwrap().table;
        [0, 1].map(|row| cell(&table, row, table.find(name).unwrap())).join(" ")
    };
    for (name, expected) in [
        ("i8", "-128 _"),
        ("u32", "4294967295 0"),
        ("u64", "18446744073709552000 0"),
        ("f16", "0.1 inf"),
        ("f64", "NaN 1"),
        ("cents", "-0.05 12.5"),
        ("long", "-1234567890123456800000 _"),
        ("ms", "<2024-01-31T12:30:00.25> <1969-12-31>"),
        ("utc", "<2024-01-31T12:30:00.25> _"),
        ("time", "<12:30:00.25> <00:00:00>"),
        ("uuid", "<00000000-0000-00ff-0000-000000000000> _"),
        ("none", "_ _"),
        ("tags", "_ _"),
        ("blob", "_ <ok>"),
        ("box.w", "1 2"),
        ("box.in.h", "_ 3.5"),
    ] {
        assert_eq!(column(name, false), expected, "{name}");
    }
    assert_eq!(column("id", true), "<9007199254740993> <-9007199254740992>");
    assert_eq!(column("cents", true), "<-0.05> <12.50>");
    assert_eq!(column("f64", true), "<NaN> <1.0>");
    check(&with(|_| {}), &[(saved("int96.parquet"), "ms cents / <2024-01-31T12:30:00.25> -0.05 / <1969-12-31> 12.5")]);
}

#[test]
fn what_is_no_cell_is_an_error_only_in_a_column_that_is_used() {
    let types = saved("types.parquet");
    check(&with(|_| {}), &[(&types, "column `tags` holds lists, which cannot be read…")]);
    check(&with(|options| options.unused = names(&["tags"])), &[(&types, "column `blob` holds bytes that are not…")]);
    check(&with(|options| options.used = names(&["u32"])), &[(&types, "i8 u32 u64…")]);
    check(&with(|options| options.only = names(&["u32"])), &[(&types, "i8 u32 u64…")]);
}

#[test]
fn the_index_of_pandas_comes_first_unless_it_only_numbers_the_rows() {
    assert_eq!(outcome(saved("index.parquet"), &with(|_| {})), "key x ok / <k> 1.5 <True>");
    let notices = read(saved("shop-pandas.parquet"), &with(|_| {})).unwrap().notices;
    assert_eq!(notices[0], "left out `__index_level_0__`, pandas' row numbers");
}

#[test]
fn batches_cross_pages_and_groups_of_rows_on_any_number_of_threads() {
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let (parts, _) = pool.install(|| parts(saved("long.parquet"), &with(|_| {}))).unwrap();
        let whole = pool.install(|| read(saved("long.parquet"), &with(|_| {}))).unwrap().table;
        assert_eq!((parts.len(), rows(&parts).count(), whole.n_rows()), (2, 300_000, 300_000));
        for (number, (part, row)) in rows(&parts).enumerate() {
            for (table, row) in [(&part.table, row), (&whole, number)] {
                let word = if let Cell::Text(index) = table.cell(row, 1) { Some(table.text(1, index)) } else { None };
                assert_eq!(word, (number % 9973 > 0).then_some(["a", "b", "c"][number / 70_000 % 3]));
                assert_eq!(table.cell(row, 0), Cell::Number(number as f64));
            }
        }
    }
}

#[test]
fn a_small_file_may_not_stand_for_a_huge_table() {
    assert!(outcome(saved("bomb.parquet"), &with(|_| {})).starts_with("200000000 cells for a file of this size are"));
    assert!(outcome(saved("swollen.parquet"), &with(|_| {})).starts_with("it expands past the limit of 256 MiB"));
}

#[test]
fn damage_gives_an_error_or_a_table_but_no_panic() {
    check(&with(|_| {}), &[(b"PAR1\x15\x04", "the Parquet data is cut short or damaged: it does not end as…")]);
    for name in ["shop-codecs.parquet", "shop-v2.parquet"] {
        assert!(refusals_of_damage(name, 11) > 50, "{name}");
    }
}

#[test]
fn a_timestamp_shows_the_clock_of_its_zone() {
    let rows = "<2020-01-01T00:00:00-05:00> <2020-01-01T10:30:00+05:30> / \
                <2020-06-30T23:30:00-04:00> <2020-07-01T09:00:00+05:30>";
    let replaced = |mut file: Vec<u8>, old: &str, new: &str| {
        let at = file.windows(old.len()).position(|bytes| bytes == old.as_bytes()).unwrap();
        file[at..at + old.len()].copy_from_slice(new.as_bytes());
        file
    };
    let without_arrow = replaced(saved("zones-pandas.parquet"), "ARROW:schema", "other:schema");
    assert_eq!(outcome(saved("zones-arrow.parquet"), &with(|_| {})), format!("box.york fixed / {rows}"));
    for file in [&saved("zones-pandas.parquet"), &without_arrow] {
        assert_eq!(outcome(file, &with(|_| {})), format!("york fixed / {rows}"));
    }

    let unknown = replaced(without_arrow, "New_York", "Old_York");
    check(&with(|_| {}), &[(&unknown, "column `york` holds times in a time zone that is not known…")]);
    check(&with(|options| options.unused = names(&["york"])), &[(&unknown, "york fixed / _…")]);
    let damaged = replaced(saved("zones-arrow.parquet"), "/////", "!!!!!");
    check(&with(|_| {}), &[(damaged, "column `box.york` holds times whose zone is in damaged metadata…")]);
}

#[test]
fn an_ambiguous_spelling_is_placed_by_its_row() {
    check(&with(|_| {}), &[(saved("comma.parquet"), "row 2, column `x`: the separator in `1,234`…")]);
}

#[test]
fn a_column_of_strings_has_one_decimal_mark() {
    check(&with(|_| {}), &[(saved("marks.parquet"), "row 2, column `x`…")]);
}
