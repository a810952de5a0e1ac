//! The features of a table's training rows, encoded in place where they fit there.

use mlt_core::Features;
use mlt_core::parallel::Blocks;
use mlt_core::table::Table;

use super::encoder::Encoder;
use super::impute::{Gaps, means};
use super::rows::Rows;
use super::words::Entries;
use crate::Result;

#[derive(Debug)]
pub struct Matrix {
    /// The encoded rows, if they are wider than the table's, which then stay raw.
    apart: Option<Table<'static>>,
    gaps: Gaps,
    /// What each missing number becomes.
    pub fills: Vec<f64>,
    /// Where there are texts: every row of the table as a sparse one, empty unless it is a training row.
    sparse: Option<(Vec<usize>, Vec<u32>, Vec<f64>)>,
}

impl Matrix {
    /// Encodes the `rows`, and learns fill values from those at the positions `learn_from`; by default all.
    pub fn encode(
        table: &mut Table<'_>,
        rows: &Rows,
        encoder: &Encoder,
        learn_from: Option<&[u32]>,
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        let (binding, numbers) = (encoder.bind(table)?, encoder.numbers.len());
        let apart = match encoder.n_cells() > table.n_columns() {
            true => Some(binding.encode_apart(table, rows)?),
            false => binding.encode_in_place(table, rows).map(|()| None)?,
        };
        let (table, encoded) = (&*table, apart.as_ref().unwrap_or(table));
        let (gaps, overall) = Gaps::find(encoded, rows, numbers, weights);
        // Class weights depend on all rows, so fill values that must not are unweighted.
        let fills = learn_from.map_or(overall, |positions| means(encoded, rows, numbers, positions, None));
        let sparse = (!encoder.texts.is_empty()).then(|| {
            let parts = Blocks::new(rows.len(), binding.work(table)).map(|positions| {
                let (mut cells, mut entries) = (vec![0.0; encoded.n_columns()], Entries::default());
                let (mut lengths, mut indices, mut values) = (Vec::new(), Vec::new(), Vec::new());
                for position in positions {
                    encoded.row(rows.get(position)).write(&mut cells);
                    binding.row(table, &cells, &mut entries);
                    lengths.push(entries.indices.len());
                    indices.extend_from_slice(&entries.indices);
                    values.extend_from_slice(&entries.values);
                }
                (lengths, indices, values)
            });
            let (mut starts, mut indices, mut values) = (vec![0; table.n_rows() + 1], Vec::new(), Vec::new());
            rows.iter().zip(parts.iter().flat_map(|part| &part.0)).for_each(|(row, &length)| starts[row + 1] = length);
            (0..table.n_rows()).for_each(|row| starts[row + 1] += starts[row]);
            for part in parts {
                indices.extend(part.1);
                values.extend(part.2);
            }
            (starts, indices, values)
        });
        Ok(Self { apart, gaps, fills, sparse })
    }

    /// Tells whether the table's own rows were encoded.
    pub fn is_in_place(&self) -> bool {
        self.apart.is_none()
    }

    /// Fills the gaps with the means of the rows at the positions `learn_from`; by default with the model's own values.
    pub fn fill(&mut self, table: &mut Table<'_>, rows: &Rows, learn_from: Option<&[u32]>, weights: Option<&[f64]>) {
        let Some(positions) = learn_from else { return self.fill_with(table, rows, &self.fills.clone()) };
        if let Some(numbers) = self.gaps.reach() {
            self.fill_with(table, rows, &vec![f64::NAN; numbers]);
            let fills = means(self.apart.as_ref().unwrap_or(table), rows, numbers, positions, weights);
            self.fill_with(table, rows, &fills);
        }
    }

    /// Fills the gaps with the given values.
    pub fn fill_with(&mut self, table: &mut Table<'_>, rows: &Rows, fills: &[f64]) {
        if self.gaps.reach().is_none() {
            return;
        }
        let (width, cells) = match &mut self.apart {
            Some(apart) => (apart.n_columns(), apart.edit().0),
            None => (table.n_columns(), table.edit().0),
        };
        self.gaps.fill(cells, width, rows, fills);
        if let Some((starts, _, values)) = &mut self.sparse {
            // A sparse row starts with all of its numbers.
            let numbers = self.fills.len();
            rows.iter()
                .for_each(|row| values[starts[row]..][..numbers].copy_from_slice(&cells[row * width..][..numbers]));
        }
    }

    pub fn features<'a>(
        &'a self,
        table: &'a Table<'_>,
        rows: &'a Rows,
        encoder: &Encoder,
    ) -> mlt_core::Result<Features<'a>> {
        let Some((starts, indices, values)) = &self.sparse else {
            return rows.of(self.apart.as_ref().unwrap_or(table).cells()).coded(encoder.shape(), encoder.n_features());
        };
        let all =
            Features::sparse(starts, indices, values, encoder.n_features())?.indicators_from(encoder.numbers.len());
        Ok(match rows {
            Rows::All(_) => all,
            Rows::Listed(rows) => all.into_selection(rows),
        })
    }
}
