//! Fingerprints of a table's rows by content, so that they compare across tables.
//!
//! Texts are compared without regard to case, and by value where they spell a number, a date or a truth. Taking two
//! different rows for the same can only make a certificate more cautious.

use mlt_core::Seed;
use mlt_core::date::{DAY, Written};
use mlt_core::parallel::Blocks;
use mlt_core::spelling::{are_truths, truth};
use mlt_core::split::Fingerprint;
use mlt_core::table::{Cell, Table, Texts};

use super::dates::WORK_PER_DATE;
use super::levels::{exact_number, is_absent};
use super::rows::Rows;

/// Adds the given `columns` of the given `rows` to their fingerprints, as the cells from `first_slot` on.
pub fn add(table: &Table<'_>, rows: &Rows, columns: &[usize], first_slot: usize, prints: &mut [u64]) {
    let fingerprint = Fingerprint::new(first_slot + columns.len());
    let text_bits = |&column: &usize| -> Vec<u64> {
        table.column(column).map_or_else(Vec::new, |column| bits_of_texts(&column.texts))
    };
    let texts: Vec<Vec<u64>> = columns.iter().take_while(|_| table.columns().is_some()).map(text_bits).collect();
    let whole_array = table.as_array().is_some() && columns.iter().copied().eq(0..table.n_columns());
    Blocks::new(rows.len(), 2 * table.cells().entries_per_row()).for_each_mut(prints, 1, |positions, prints| {
        let mut buffer = vec![0.0; if whole_array { 0 } else { table.n_columns() }];
        for (row, print) in positions.map(|position| rows.get(position)).zip(prints) {
            let mut add = |slot: usize, bits| *print = print.wrapping_add(fingerprint.term(first_slot + slot, bits));
            if whole_array {
                table.row(row).for_each(|column, value| add(column, Fingerprint::bits(value)));
                continue;
            }
            let cells = table.packed_row(row, &mut buffer);
            for (slot, &column) in columns.iter().enumerate() {
                add(
                    slot,
                    match Cell::unpack(cells[column]) {
                        Cell::Text(index) => texts[slot][index as usize],
                        _ => Fingerprint::bits(cells[column]),
                    },
                );
            }
        }
    });
}

/// Returns the bits of each of a column's texts. Those of a date are those of the number `20240131`, if it is that day.
fn bits_of_texts(texts: &Texts) -> Vec<u64> {
    let (day_first, is_flag) = (texts.day_first(), are_truths(texts.iter()));
    let bits = |text: &str| match (Written::parse(text), is_flag.then(|| truth(text)).flatten()) {
        (Some(written), _) => {
            let moment = written.likely(day_first);
            let (year, month, day) = moment.date();
            Fingerprint::bits((10_000 * year + i64::from(100 * month + day)) as f64 + moment.time() / DAY)
        }
        (_, Some(value)) => Fingerprint::bits(value.into()),
        _ if is_absent(text) => Fingerprint::bits(f64::NAN),
        _ => bits_of_text(text),
    };
    let block = |block: std::ops::Range<usize>| Vec::from_iter(block.map(|index| bits(texts.get(index as u32))));
    Blocks::new(texts.len(), WORK_PER_DATE).map(block).concat()
}

pub fn bits_of_text(text: &str) -> u64 {
    let letters = text.chars().flat_map(char::to_lowercase);
    match exact_number(text) {
        Some(value) => Fingerprint::bits(value),
        None => letters.fold(Seed::default(), |hash, letter| hash.nth(letter.into())).bits(),
    }
}
