//! Published data sets, against the counts that their publishers give. They run when `MLT_DATA` names their folder.

use std::path::Path;

use mlt_core::table::Cell;

use crate::with;

#[test]
fn published_tables_have_their_published_shapes() {
    let Some(folder) = std::env::var_os("MLT_DATA") else { return };
    // The file, its rows and columns, whether it has a header, and its rows with a missing value.
    for (file, rows, columns, header, incomplete) in [
        ("SMSSpamCollection", 5574, 2, false, 0),
        ("PanTHERIA_1-0_WR05_Aug2008.txt.gz", 5416, 55, true, 5416),
        ("reuters-r8/r8-train-all-terms.txt.gz", 5485, 2, false, 0),
        ("nist/Longley.dat", 16, 7, false, 0),
        ("nist/Norris.dat", 36, 2, false, 0),
        ("adult/adult.data.gz", 32_561, 15, false, 2399),
        ("adult/adult.test.gz", 16_281, 15, false, 1221),
        ("winequality-red.csv", 1599, 12, true, 0),
        ("penguins.csv", 344, 8, true, 11),
        ("breast-cancer-wisconsin.data", 699, 11, false, 16),
        ("housing.csv.gz", 20_640, 10, true, 207),
        ("splice.data", 3190, 3, false, 0),
        ("movielens/ratings.csv.gz", 100_004, 4, true, 0),
    ] {
        let options =
            with(|o| (o.skip, o.missing) = (if file.starts_with("nist") { 60 } else { 0 }, vec!["-999".into()]));
        let table = mlt_io::read(&Path::new(&folder).join(file), &options, &Default::default()).unwrap().table;
        assert_eq!((table.n_rows(), table.n_columns(), table.name(0).is_some()), (rows, columns, header), "{file}");
        let lacks = |&row: &usize| (0..columns).any(|column| table.cell(row, column) == Cell::Missing);
        assert_eq!((0..rows).filter(lacks).count(), incomplete, "{file}");
    }
}

#[test]
fn the_mnist_test_set_has_its_published_shape_and_classes() {
    let Some(folder) = std::env::var_os("MLT_DATA") else { return };
    let [images, labels] = ["mnist/t10k-images-idx3-ubyte.gz", "mnist/t10k-labels-idx1-ubyte.gz"]
        .map(|file| mlt_io::read(&Path::new(&folder).join(file), &with(|_| {}), &Default::default()).unwrap());
    assert_eq!((images.table.n_rows(), images.shape), (10_000, Some(mlt_core::Shape::grey(28, 28))));
    let digits = labels.table.cells_of(0);
    let counts =
        [0, 1, 2, 3, 4, 5, 6, 7, 8, 9].map(|digit| digits.iter().filter(|&&own| own == f64::from(digit)).count());
    assert_eq!(counts, [980, 1135, 1032, 1010, 982, 892, 958, 1028, 974, 1009]);
}
