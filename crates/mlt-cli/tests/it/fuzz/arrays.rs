//! IDX and NPY arrays of every type of number, order and byte order.

use mlt_io::Format;

use super::{Case, Dice, Target, damage, reader};

pub const IDX: Target =
    Target { name: "idx", cases: 400, generate: idx, check: |case, path| reader::check(case, path, Format::Idx) };
pub const NPY: Target =
    Target { name: "npy", cases: 600, generate: npy, check: |case, path| reader::check(case, path, Format::Npy) };

const IDX_WORDS: &[u8] = b"\x08 \x0A \x0E \x01 \x04 \0\0\0\0 \0\0\0\x01 \0\x01\0\0 \x7F\xFF\xFF\xFF \xFF\xFF\xFF\xFF";
const NPY_WORDS: &[u8] =
    b"' \" ( ) () [ : L 0, 1, 4294967295, True False 'shape': 'descr': '<U3' '|S2' '<U65535' '<f2' '|O' U S";

/// A type of element: NumPy's name, its size, and IDX's code if it has one.
type Element = (char, usize, Option<u8>);
const ELEMENTS: [Element; 10] = [
    ('u', 1, Some(0x08)),
    ('i', 1, Some(0x09)),
    ('i', 2, Some(0x0B)),
    ('i', 4, Some(0x0C)),
    ('f', 4, Some(0x0D)),
    ('f', 8, Some(0x0E)),
    ('u', 2, None),
    ('u', 4, None),
    ('u', 8, None),
    ('i', 8, None),
];

/// Returns a shape, the big-endian bytes of its elements with the last index fastest, and the expected rows.
fn array(dice: &mut Dice, (kind, size, _): Element) -> (Vec<usize>, Vec<Vec<u8>>, String) {
    let shape = dice.some(4, |dice| 1 + dice.below(4));
    let (mut elements, mut expected) = (Vec::new(), String::from("\n"));
    for at in 1..=shape.iter().product() {
        let bytes = Vec::from_iter((0..size).map(|_| dice.below(256) as u8));
        let bits = bytes.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        expected += &reader::number(match (kind, size) {
            ('f', 4) => f32::from_bits(bits as u32).into(),
            ('f', _) => f64::from_bits(bits),
            ('i', _) => ((bits << (64 - 8 * size)).cast_signed() >> (64 - 8 * size)) as f64,
            _ => bits as f64,
        });
        expected.extend((at % shape[1..].iter().product::<usize>() == 0).then_some('\n'));
        elements.push(bytes);
    }
    (shape, elements, expected)
}

fn idx(dice: &mut Dice) -> Case {
    let element = dice.pick(&ELEMENTS[..6]);
    let (shape, elements, expected) = array(dice, element);
    let lengths = Vec::from_iter(shape.iter().flat_map(|&length| (length as u32).to_be_bytes()));
    let input = [vec![0, 0, element.2.unwrap(), shape.len() as u8], lengths, elements.concat()].concat();
    damage::mostly(dice, input, expected, IDX_WORDS)
}

fn npy(dice: &mut Dice) -> Case {
    let (element, is_little, is_fortran) = (dice.pick(&ELEMENTS), dice.one_in(2), dice.one_in(3));
    let (shape, elements, expected) = array(dice, element);
    let mut data = Vec::new();
    for at in 0..elements.len() {
        let turn = |(rest, place): (usize, usize), length: &usize| (rest / length, place * length + rest % length);
        let mut bytes = elements[if is_fortran { shape.iter().fold((at, 0), turn).1 } else { at }].clone();
        if is_little {
            bytes.reverse();
        }
        data.extend(bytes);
    }
    let header = format!(
        "{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': ({}), }}\n",
        if is_little { '<' } else { '>' },
        element.0,
        element.1,
        if is_fortran { "True" } else { "False" },
        String::from_iter(shape.iter().map(|length| format!("{length},")))
    );
    let file = |header: &[u8], version: u8| {
        let length = (header.len() as u32).to_le_bytes();
        [b"\x93NUMPY", &[version, 0][..], &length[..if version == 1 { 2 } else { 4 }], header, &data].concat()
    };
    let version = dice.pick(&[1, 2, 3]);
    if dice.one_in(3) {
        return damage::mostly(dice, file(header.as_bytes(), version), expected, NPY_WORDS);
    }
    // Damage to the dictionary alone gets past the length in front of it.
    let Case { input, expected } = damage::mostly(dice, header, expected, NPY_WORDS);
    Case { input: file(&input, version), expected }
}
