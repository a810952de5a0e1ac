//! Rows as symbols, for the Hamming distance: one for each category, and one for each position of a sequence.
//!
//! A sequence is a string in a column whose strings all have one length. To the encoder such a column is a category
//! whose levels are its letters.

use mlt_core::parallel::Blocks;
use mlt_core::table::{Cell, Table};

use super::prepared::Prepared;
use crate::prepare::Fault;
use crate::prepare::encoder::Encoder;
use crate::prepare::levels::MISSING;
use crate::prepare::roles::Wish;
use crate::prepare::sequences::{self, texts};
use crate::{LeftOut, Result, Role};

/// The symbol that k-modes takes to match nothing.
const UNKNOWN: u32 = u32::MAX;

/// The roles of a table's columns under the Hamming distance.
pub struct Symbolic {
    pub roles: Vec<Role>,
    /// For each column, the length of its sequences, or 0.
    lengths: Vec<usize>,
}

impl Symbolic {
    pub fn judge(prepared: &Prepared<'_>) -> Self {
        let Prepared { table, named, roles, rows, .. } = prepared;
        let length = |column: usize| match named.wishes[column] {
            _ if roles[column] == Role::Date => 0,
            Wish::Judge | Wish::Use if prepared.profiles.get(column).is_some_and(|own| own.numbers == 0) => {
                sequences::length(texts(table, rows, column))
            }
            _ => 0,
        };
        let lengths: Vec<usize> = (0..roles.len()).map(length).collect();
        // Sequences differ in most rows, as ids do; but ids have digits among other things.
        let is_sequence = |column: usize| lengths[column] > 0 && !sequences::mix_digits(texts(table, rows, column));
        let role = |(column, &role): (usize, &Role)| match role {
            Role::LeftOut(LeftOut::Id) if is_sequence(column) => Role::Category,
            Role::Date if named.wishes[column] == Wish::Judge && prepared.judge(column).names_rows() => {
                Role::LeftOut(LeftOut::Id)
            }
            role if role.is_feature() => Role::Category,
            role => role,
        };
        let mut roles: Vec<Role> = roles.iter().enumerate().map(role).collect();
        // Ids are features only for want of others, and a sequence is another.
        if (0..roles.len()).any(|column| roles[column].is_feature() && is_sequence(column)) {
            for column in (0..roles.len()).filter(|&at| named.wishes[at] == Wish::Judge && !is_sequence(at)) {
                roles[column] = Some(prepared.judge(column)).filter(|role| role.names_rows()).unwrap_or(roles[column]);
            }
        }
        Self { roles, lengths }
    }

    /// Tells whether the only feature is a column of sequences.
    pub fn is_one_sequence(&self) -> bool {
        let mut features = self.roles.iter().zip(&self.lengths).filter(|(role, _)| role.is_feature());
        matches!((features.next(), features.next()), (Some((_, 1..)), None))
    }

    /// Returns the encoder, and for each of its categories the length of its sequences, or 0.
    pub fn learn(self, prepared: &mut Prepared<'_>) -> Result<(Encoder, Vec<usize>)> {
        prepared.roles = self.roles;
        let mut encoder = prepared.encoder()?;
        encoder.unused.clear();
        for category in encoder.categories.iter_mut().filter(|own| self.lengths[own.position] > 0) {
            let (texts, gaps) =
                (texts(&prepared.table, &prepared.rows, category.position), category.levels.of_text(MISSING));
            category.levels = sequences::alphabet(texts, gaps.is_some());
        }
        let lengths = encoder.categories.iter().map(|own| self.lengths[own.position]).collect();
        Ok((encoder, lengths))
    }
}

/// Returns the number of symbols in a row.
pub fn width(lengths: &[usize]) -> usize {
    lengths.iter().fold(0, |sum, &length| length.max(1).saturating_add(sum))
}

/// Returns the number of levels at each position of a row.
pub fn levels(encoder: &Encoder, lengths: &[usize]) -> Vec<usize> {
    let categories = encoder.categories.iter().zip(lengths);
    categories.flat_map(|(own, &length)| std::iter::repeat_n(own.levels.len(), length.max(1))).collect()
}

/// Returns the symbols of one row after another. Each is the index of a level, or matches nothing.
pub fn encode(encoder: &Encoder, lengths: &[usize], table: &Table<'_>) -> Result<Vec<u32>> {
    let inputs = encoder.inputs();
    let (located, width, mut columns) = (encoder.schema.locate(table, &inputs)?, width(lengths), Vec::new());
    for (category, &length) in encoder.categories.iter().zip(lengths) {
        let (column, levels) = (located.find(category.position)?, &category.levels);
        let letters: Vec<char> = levels.names().iter().map_while(|name| name.chars().next()).collect();
        columns.push((column, length, levels.lookup(table.column(column).filter(|_| length == 0)), letters));
    }
    let wrong = |column, cell| Fault { column, cell, problem: "is not a string as long as those that were clustered" };
    mlt_core::check::within("symbols", width.saturating_mul(table.n_rows()), u32::MAX as usize)?;
    let mut symbols = vec![0; table.n_rows() * width];
    let written = Blocks::new(table.n_rows(), 16 * width).map_mut(&mut symbols, width, |rows, mut out| {
        let mut raw = vec![0.0; table.n_columns()];
        for row in rows {
            let cells = table.packed_row(row, &mut raw);
            for &(column, length, ref lookup, ref letters) in &columns {
                let out = out.split_off_mut(..length.max(1)).expect("the width is the sum of the lengths");
                match Cell::unpack(cells[column]) {
                    Cell::Text(index) if length > 0 && table.text(column, index).chars().count() == length => {
                        let symbol = |letter| letters.binary_search(&letter).map_or(UNKNOWN, |at| at as u32);
                        out.iter_mut().zip(table.text(column, index).chars()).for_each(|(out, own)| *out = symbol(own));
                    }
                    cell if length > 0 && cell != Cell::Missing => return Err(wrong(column, cell).in_row(table, row)),
                    _ => out.fill(lookup.level(cells[column]).unwrap_or(UNKNOWN)),
                }
            }
        }
        Ok(())
    });
    written.into_iter().collect::<Result<()>>().map(|()| symbols)
}

/// Spells a row of symbols, with one string for each column. A missing letter is `?`.
pub fn spell(encoder: &Encoder, lengths: &[usize], mut symbols: &[u32]) -> Vec<String> {
    let column = |(levels, &length): (&[String], &usize)| {
        let own = symbols.split_off(..length.max(1)).expect("the width is the sum of the lengths");
        let names = own.iter().map(|&symbol| levels.get(symbol as usize).map_or(MISSING, String::as_str));
        names.map(|name| if name == MISSING && length > 0 { "?" } else { name }).collect()
    };
    encoder.categories.iter().map(|own| own.levels.names()).zip(lengths).map(column).collect()
}
