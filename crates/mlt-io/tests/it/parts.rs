//! Arrays and LIBSVM files, a part at a time.

use mlt_core::table::Cell;
use mlt_core::{Context, Shape};
use mlt_io::{Error, Part, ReadOptions, Source, read_parts};

use crate::idx::idx;
use crate::npy::npy;
use crate::{file, gzip, with};

pub fn parts(content: impl AsRef<[u8]>, options: &ReadOptions) -> Result<(Vec<Part>, Source), Error> {
    let mut parts = Vec::new();
    let source = read_parts(file(content).path(), options, &Context::default(), |part| {
        parts.push(part);
        Ok::<_, Error>(())
    })?;
    Ok((parts, source))
}

/// Returns each row as its part and its index there, having checked that its place counts in the whole file.
pub fn rows(parts: &[Part]) -> impl Iterator<Item = (&Part, usize)> {
    let rows = parts.iter().flat_map(|part| (0..part.table.n_rows()).map(move |row| (part, row)));
    rows.zip(1..).map(|((part, row), number)| {
        assert_eq!(part.table.place(row).row, number);
        (part, row)
    })
}

#[test]
fn an_array_comes_in_parts_with_its_shape_in_either_order_and_from_a_stream() {
    let pixel = |row: usize, at: usize| (row * 7 + at) as u8;
    let by_row = || (0..1_200_000).map(|at| pixel(at / 600, at % 600));
    let by_column = (0..1_200_000).map(|at| pixel(at % 2000, at / 2000 % 20 * 30 + at / 40_000));
    let plain = [
        npy("|u1", false, "(2000, 20, 30)", by_row()),
        npy("|u1", true, "(2000, 20, 30)", by_column),
        idx(0x08, &[2000, 20, 30], by_row()),
    ];
    for content in plain.into_iter().flat_map(|content| [gzip(&content), content]) {
        let (parts, _) = parts(content, &with(|_| {})).unwrap();
        assert_eq!((parts.len(), rows(&parts).count()), (3, 2000));
        for (number, (part, row)) in rows(&parts).enumerate() {
            assert_eq!(part.shape, Some(Shape::grey(20, 30)));
            assert!((0..600).all(|at| part.table.cell(row, at) == Cell::Number(pixel(number, at).into())));
        }
    }
}

#[test]
fn a_streamed_array_must_have_the_length_that_its_header_promises() {
    let problem = |bytes| parts(gzip(&idx(0x08, &[2000, 600], vec![0; bytes])), &with(|_| {})).unwrap_err().to_string();
    assert!(problem(700_000).contains("promises 1200000 bytes of data, but 700000 follow"));
    assert!(problem(1_199_999).contains("but 1199999 follow"));
    assert!(problem(1_200_001).contains("but more follow"));
}

#[test]
fn libsvm_comes_in_parts_of_the_wanted_width_with_labels_and_groups() {
    let padding = "x".repeat(1000);
    let content: String =
        (0..9000).map(|row| format!("{row} qid:{row} 1:2 {}:3 # {padding}\n", 2 + row / 3000)).collect();
    let widths = |parts: &[Part]| Vec::from_iter(parts.iter().map(|part| part.table.n_columns()));
    assert_eq!(widths(&parts(&content, &with(|_| {})).unwrap().0), [3, 4, 4]);

    let (parts, source) = parts(&content, &with(|options| options.width = Some(3))).unwrap();
    assert_eq!((widths(&parts), rows(&parts).count()), (vec![3; 3], 9000));
    assert_eq!(source.notices, ["ignored 3000 values in columns past the 3 that the model knows"]);
    for (number, (part, row)) in rows(&parts).enumerate() {
        assert_eq!(part.labels.as_ref().unwrap().cell(row, 0), Cell::Number(number as f64));
        assert_eq!(part.groups.as_ref().unwrap()[row], number as u64);
        assert_eq!(part.table.cell(row, 2), Cell::Number(if number / 3000 == 1 { 3.0 } else { 0.0 }));
    }
}
