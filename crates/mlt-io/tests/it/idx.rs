//! IDX arrays.

use mlt_core::{Context, Row, Shape};
use mlt_io::{Error, Format};

use crate::{cell, check, file, gzip, read, with};

pub fn idx(code: u8, shape: &[u32], data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let lengths = shape.iter().flat_map(|length| length.to_be_bytes());
    [0, 0, code, shape.len() as u8].into_iter().chain(lengths).chain(data).collect()
}

#[test]
fn every_type_is_read_big_endian() {
    let values = [1_i8, -2, 3, -4];
    let files = [
        idx(0x09, &[2, 2], values.map(i8::to_be_bytes).concat()),
        idx(0x0B, &[2, 2], values.map(i16::from).map(i16::to_be_bytes).concat()),
        idx(0x0C, &[2, 1, 2], values.map(i32::from).map(i32::to_be_bytes).concat()),
        idx(0x0D, &[2, 2, 1, 1], values.map(f32::from).map(f32::to_be_bytes).concat()),
        gzip(&idx(0x0E, &[2, 2], values.map(f64::from).map(f64::to_be_bytes).concat())),
    ];
    check(&with(|_| {}), &files.map(|file| (file, "_ _ / 1 -2 / 3 -4")));
    check(&with(|o| o.format = "idx".parse().ok()), &[(idx(0x08, &[2], [7, 255]), "_ / 7 / 255")]);
}

#[test]
fn images_keep_their_shape_and_are_held_as_f32() {
    let images = gzip(&idx(0x08, &[4, 2, 3], 0..24));
    let input = read(&images, &with(|_| {})).unwrap();
    assert_eq!((input.shape, &*input.description), (Some(Shape::grey(2, 3)), "IDX, 4 × 2 × 3, uint8, gzip"));
    assert!(matches!(input.table.row(1), Row::DenseF32([6.0, 7.0, 8.0, 9.0, 10.0, 11.0])));

    let mut last = Vec::new();
    let visited = mlt_io::read_batches::<Error>(file(images).path(), &with(|_| {}), &Context::default(), |table| {
        last.extend((0..table.n_rows()).map(|row| cell(table, row, 5)));
        Ok(())
    });
    assert_eq!((visited.unwrap().description, last.join(" ")), (input.description, "5 11 17 23".into()));
}

#[test]
fn a_header_is_not_trusted() {
    let whole = idx(0x08, &[4, 2, 3], 0..24);
    let cases = [
        (whole[..39].into(), "the IDX header promises 24 bytes of data, but 23 follow…"),
        (whole[..10].into(), "the IDX header is not valid: the file ends within it"),
        (whole[..3].into(), "the IDX header is not valid: the file ends within it"),
        ([&whole[..], &[0]].concat(), "the IDX header promises 24 bytes of data, but more follow…"),
        (idx(0x08, &[u32::MAX, 1000, 1000], [0]), "the IDX header promises 4294967295000000 bytes of data, but 1 f…"),
        (idx(0x08, &[1, 50_000, 50_000], [0]), "2500000000 columns are more than…"),
        (idx(0x0E, &[u32::MAX; 3], []), "the IDX header is not valid: its shape is impossibly large"),
        (idx(0x08, &[], [0]), "the IDX header is not valid: the array has no dimensions"),
        (idx(0x08, &[0, 28, 28], []), "an array needs at least 1 row…"),
        (idx(0x08, &[5, 0, 28], []), "an array needs at least 1 column…"),
        (idx(0x0A, &[1], [0]), "the IDX header is not valid: its third byte…"),
    ];
    check(&with(|_| {}), &cases);
    check(&with(|_| {}), &cases.map(|(file, problem)| (gzip(&file), problem)));
    let packed = gzip(&whole);
    check(&with(|_| {}), &[(&packed[..packed.len() - 3], "cannot be read: the gzip data is cut short or damaged…")]);
    check(
        &with(|o| o.format = Some(Format::Idx)),
        &[("a,b\n1,2\n", "the IDX header is not valid: the file does not…")],
    );
}
