//! Workbooks.

use mlt_io::ReadOptions;

use crate::saved::{assert_is_the_shop, names, refusals_of_damage, saved};
use crate::{check, outcome, read, with};

fn sheet(name: &str) -> ReadOptions {
    with(|options| options.sheet = Some(name.into()))
}

#[test]
fn every_writer_gives_the_table_of_the_csv() {
    for writer in ["xlsxwriter", "libreoffice", "openpyxl"] {
        assert_is_the_shop(&format!("shop-{writer}.xlsx"));
    }
}

#[test]
fn a_table_is_found_below_titles_and_beside_notes_and_keeps_the_rows_of_its_sheet() {
    let input = read(saved("shop-openpyxl.xlsx"), &with(|_| {})).unwrap();
    assert_eq!(input.description, "xlsx, sheet `Sales`, with a header");
    assert_eq!([0, 9, 10].map(|row| input.table.place(row).line), [6, 15, 17].map(Some));
    assert_eq!(input.notices[0], "skipped rows 1 to 2 above the table, from `Sales by shop`");
    assert_eq!(input.notices.last().unwrap(), "ignored 2 cells that lie beside the table, from P9");

    let odd = saved("odd-xlsxwriter.xlsx");
    assert_eq!(outcome(&odd, &sheet("Bare")), "_ _ _ / 1 _ 3 / 4 _ 6");
    assert_eq!(outcome(&odd, &ReadOptions { skip: 2, ..sheet("Bare") }), "_ _ _ / 4 _ 6");
    check(&sheet("Stray"), &[(&odd, "cell E3 lies beside a table without a header…")]);
    check(&sheet("Words"), &[(&odd, "pet food / <cat> <fish> /…")]);
}

#[test]
fn a_sheet_is_named_or_is_the_only_one_with_the_wanted_columns() {
    let book = saved("sheets-libreoffice.xlsx");
    let wanting = |wanted| with(|options| options.expected = names(wanted));
    for (options, expected) in [
        (with(|_| {}), "several sheets have cells; choose one of `Notes`, `Train`, `New` with --sheet"),
        (wanting(&["Y"]), "x y ratio…"),
        (wanting(&["x"]), "several sheets have the wanted columns; choose one of `Train`, `New` with --sheet"),
        (ReadOptions { used: names(&["x"]), ..wanting(&["x", "y"]) }, "several sheets have the wanted columns…"),
        (wanting(&["z"]), "several sheets have cells, and none has all the wanted columns…"),
        (sheet("new"), "x price…"),
        (sheet("3"), "x price…"),
        (sheet("4"), "there is no sheet `4`; choose one of `Notes`, `Train`, `New` with --sheet"),
    ] {
        check(&options, &[(&book, expected)]);
    }
}

#[test]
fn a_decimal_comma_in_texts_leaves_numbers_alone() {
    for decimal in [None, Some(',')] {
        let options = ReadOptions { decimal, ..sheet("New") };
        assert_eq!(outcome(saved("sheets-openpyxl.xlsx"), &options), "x price / 1.234 2.5 / 5 3.75");
    }
}

#[test]
fn a_formula_is_its_result_and_an_error_if_it_has_none() {
    let times = "<2024-01-31T12:30:00.25> <12:30:00.25> 1.5";
    let expected = format!("x y ratio when at took / 0 0 _ {times} / 2 4 0.5 <1999-12-31> <00:00:00> 0");
    assert_eq!(outcome(saved("sheets-libreoffice.xlsx"), &sheet("Train")), expected);

    let never = "cell B2 holds a formula that was never calculated…";
    check(&sheet("Train"), &[(saved("sheets-openpyxl.xlsx"), never)]);
    check(&sheet("Zeros"), &[(saved("odd-xlsxwriter.xlsx"), never)]);
    let without = ReadOptions { unused: names(&["y"]), ..sheet("Zeros") };
    assert_eq!(outcome(saved("odd-xlsxwriter.xlsx"), &without), "x y / 1 _ / 2 _");
}

#[test]
fn other_archives_and_bombs_are_named() {
    assert!(outcome(saved("arrays.npz"), &with(|_| {})).contains("it looks like NumPy's npz archive"));
    // The directory's first entry is made to state a size of almost 2 GiB.
    let mut book = saved("shop-xlsxwriter.xlsx");
    let entry = book.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    book[entry + 27] = 0x7F;
    assert!(outcome(book, &with(|_| {})).starts_with("it expands past the limit of 256 MiB plus 50 times"));
}

#[test]
fn damage_gives_an_error_or_a_table_but_no_panic() {
    assert!(refusals_of_damage("shop-xlsxwriter.xlsx", 67) > 50);
}

#[test]
fn a_percentage_is_the_number_that_is_stored() {
    for decimal in [None, Some(',')] {
        let options = with(|options| options.decimal = decimal);
        assert_eq!(outcome(saved("percent.xlsx"), &options), "rate fine quoted / 0.07 0.01234 7 / -0.5 0.05678 8");
    }
}

#[test]
fn mixed_formats_a_sum_and_a_footer_leave_the_clean_table() {
    let rows: String = (1..=6).map(|row| format!(" / 0.{row} {}", 10 + row)).collect();
    assert_eq!(outcome(saved("footer.xlsx"), &with(|_| {})), format!("rate amount{rows}"));
}
