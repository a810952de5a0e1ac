//! NumPy arrays.

use mlt_core::table::Cell;
use mlt_core::{Row, Shape};

use crate::{check, gzip, read, with};

pub fn npy(descr: &str, fortran: bool, shape: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': {shape}, }}  \n");
    b"\x93NUMPY\x01\x00"
        .iter()
        .copied()
        .chain((header.len() as u16).to_le_bytes())
        .chain(header.bytes())
        .chain(data)
        .collect()
}

#[test]
fn every_type_and_order_gives_the_same_rows() {
    let (by_row, by_column) = ([1_u8, 2, 3, 4, 5, 6], [1_u8, 4, 2, 5, 3, 6]);
    let halves = [0x3C00, 0x4000, 0x4200, 0x4400, 0x4500, 0x4600];
    let files = [
        npy("<f8", false, "(2, 3)", by_row.map(f64::from).map(f64::to_le_bytes).concat()),
        npy(">f8", true, "(2, 3)", by_column.map(f64::from).map(f64::to_be_bytes).concat()),
        npy("<f4", true, "(2, 3)", by_column.map(f32::from).map(f32::to_le_bytes).concat()),
        npy("<f2", false, "(2, 3)", halves.map(u16::to_le_bytes).concat()),
        npy("<i8", false, "(2, 1, 3)", by_row.map(i64::from).map(i64::to_le_bytes).concat()),
        npy(">i2", false, "(2, 3)", by_row.map(i16::from).map(i16::to_be_bytes).concat()),
        gzip(&npy("|u1", true, "(2, 3)", by_column)),
    ];
    check(&with(|_| {}), &files.map(|file| (file, "_ _ _ / 1 2 3 / 4 5 6")));
    check(
        &with(|o| o.missing = vec!["-9".into()]),
        &[
            (npy("|i1", false, "(3,)", [255, 247, 1]), "_ / -1 / NaN / 1"),
            (npy("|b1", false, "(2,)", [1, 0]), "_ / 1 / 0"),
            (npy("|u1", true, "(1, 2, 3)", by_column), "_ _ _ _ _ _ / 1 2 3 4 5 6"),
            (npy("|S3", false, "(3,)", *b"hamno\0\0\0\0"), "_ / <ham> / <no> / _"),
            (npy("<U2", false, "(2,)", [0xE9, 0, 0x61, 0x62].map(u32::to_le_bytes).concat()), "_ / <é> / <ab>"),
        ],
    );
}

#[test]
fn a_large_column_major_array_of_f32_is_transposed_and_stays_f32() {
    let (rows, columns) = (20_001, 37);
    let data = (0..rows * columns).flat_map(|index| (index as f32).to_le_bytes());
    let table = read(npy("<f4", true, "(20001, 37)", data), &with(|_| {})).unwrap().table;
    assert!(matches!(table.row(0), Row::DenseF32(_)));
    for index in 0..rows * columns {
        assert_eq!(table.cell(index % rows, index / rows), Cell::Number(index as f64));
    }
}

#[test]
fn images_have_a_shape_unless_their_colours_come_first() {
    let colour = |height, width, channels| Some(Shape { height, width, channels });
    for (dimensions, size, shape, has_notice) in [
        ("(1, 30)", 30, None, false),
        ("(1, 5, 6)", 30, colour(5, 6, 1), false),
        ("(1, 5, 6, 1)", 30, colour(5, 6, 1), false),
        ("(1, 1, 5, 6)", 30, colour(5, 6, 1), false),
        ("(1, 5, 6, 3)", 90, colour(5, 6, 3), false),
        ("(1, 3, 6, 3)", 54, colour(3, 6, 3), false),
        ("(1, 2, 5, 8)", 80, colour(2, 5, 8), false),
        ("(1, 3, 5, 6)", 90, None, true),
        ("(1, 1, 5, 6, 3)", 90, None, false),
    ] {
        let input = read(npy("|u1", false, dimensions, 0..size), &with(|_| {})).unwrap();
        assert_eq!(input.shape, shape, "{dimensions}");
        assert_eq!(input.notices.concat().contains("transpose(0, 2, 3, 1)"), has_notice, "{dimensions}");
        assert!((0..size).all(|at| input.table.cell(0, at.into()) == Cell::Number(at.into())), "{dimensions}");
    }
}

#[test]
fn a_header_is_not_trusted() {
    let huge = npy("<f8", false, "(4000000000, 1000)", [0; 8]);
    check(
        &with(|_| {}),
        &[
            (gzip(&huge), "the NPY header promises 32000000000000 bytes of data, but 8 follow…"),
            (huge[..30].into(), "the NPY header is not valid: the file ends within it"),
            (huge, "the NPY header promises 32000000000000 bytes of data, but 8 follow…"),
            (npy("<f8", false, "(9999999999999, 9999999999999)", []), "the NPY header is not valid: its shape is imp…"),
            (npy("<f8", false, "(-1,)", []), "the NPY header is not valid: its shape is not…"),
            (npy("<f8", false, "()", [0; 8]), "the NPY header is not valid: the array has no dimensions"),
            (npy("<f8", false, "(0, 3)", []), "an array needs at least 1 row…"),
            (npy("|O", false, "(1,)", [0; 8]), "the NPY type `|O` is not read…"),
            (npy("<c16", false, "(1,)", [0; 16]), "the NPY type `<c16` is not read…"),
            (b"\x93NUMPY\x02\x00\xFF\xFF\xFF\xFF".into(), "the NPY header is not valid: it is too long"),
        ],
    );
}
