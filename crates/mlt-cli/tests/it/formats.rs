//! Parquet and xlsx through the command, against the CSV file of the same data.

use crate::support::*;

const FIT: &str = "--target label --model logistic --lambda 0.1";

/// Returns a folder with some of the files that `mlt-io` is tested on.
fn folder(names: &[&str]) -> Folder {
    let folder = Folder::new();
    for name in names {
        let path = format!("{}/../mlt-io/tests/files/{name}", env!("CARGO_MANIFEST_DIR"));
        folder.write(name, std::fs::read(path).unwrap());
    }
    folder
}

#[test]
fn a_workbook_and_a_parquet_file_give_the_predictions_of_their_csv() {
    let names = ["shop.csv", "shop-polars.parquet", "shop-openpyxl.xlsx"];
    let folder = folder(&names);
    let [csv, parquet, xlsx] = names.map(|name| {
        folder.run(&format!("fit {name} {FIT} --out m.mlt")).ok();
        folder.pipe(folder.read(name), "predict m.mlt -").ok().to_owned()
    });
    assert_eq!(csv.lines().count(), 41);
    assert_eq!([&parquet, &xlsx], [&csv; 2]);
}

#[test]
fn options_pick_a_sheet_and_leave_out_lists() {
    let folder = folder(&["sheets-libreoffice.xlsx", "types.parquet"]);
    let certify = "certify sheets-libreoffice.xlsx --truth x --pred x";
    folder.run(certify).bad_data(&["`Train`, `New`", "--sheet"]);
    assert_says(folder.run(&format!("{certify} --sheet 3")).ok(), &["sheet `New`"]);
    folder.run("fit types.parquet --target u32 --drop tags").bad_data(&["column `blob`", "--drop"]);
}

#[test]
fn the_test_file_has_its_own_sheet() {
    let folder = folder(&["shop-openpyxl.xlsx", "shop-xlsxwriter.xlsx", "sheets-libreoffice.xlsx"]);
    let fit = format!("fit shop-openpyxl.xlsx --sheet Sales {FIT} --independent-rows --test");
    assert_says(folder.run(&format!("{fit} shop-xlsxwriter.xlsx")).ok(), &["sheet `Sales`", "sheet `Sheet1`"]);
    folder.run(&format!("{fit} sheets-libreoffice.xlsx")).bad_data(&["`New` with --test-sheet"]);
    folder.run(&format!("{fit} shop-xlsxwriter.xlsx --test-sheet 2")).bad_data(&["no sheet `2`"]);
}

#[test]
fn a_folder_is_refused_as_one() {
    Folder::new().run("fit . --target y").bad_data(&["this is a folder", "Parquet"]);
}
