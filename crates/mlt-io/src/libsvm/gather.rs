//! Joining the sparse rows of all chunks into a matrix, with its labels and groups.

use std::mem::{replace, take};

use mlt_core::Features;
use mlt_core::table::{Lines, Table};

use crate::text::batch::Batch;
use crate::text::gather;
use crate::{Part, Problem, ReadOptions, Source, memory};

pub struct Gatherer {
    labels: gather::Gatherer,
    starts: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
    groups: Vec<u64>,
    /// The first row's line, and whether it has a `qid:`.
    first: Option<(usize, bool)>,
    width: usize,
    dropped: usize,
    /// The rows of the parts already taken.
    rows_before: usize,
}

impl Gatherer {
    pub fn new() -> Self {
        let (labels, starts) = (gather::Gatherer::new(vec![Default::default()]), vec![0]);
        Self {
            labels,
            starts,
            indices: vec![],
            values: vec![],
            groups: vec![],
            first: None,
            width: 0,
            dropped: 0,
            rows_before: 0,
        }
    }

    /// Appends the next batch, which follows `lines_before` lines. Returns work that speeds up later ones.
    pub fn push(&mut self, batch: &mut Batch, lines_before: usize) -> Result<impl FnOnce() + use<>, Problem> {
        let labels = self.labels.push(batch, lines_before)?;
        let (rows, entries) = (&mut batch.sparse, self.indices.len());
        for (group, &(_, line)) in rows.groups.iter().zip(&batch.lines) {
            let line = lines_before + line + 1;
            let (first_line, grouped) = *self.first.get_or_insert((line, group.is_some()));
            if grouped != group.is_some() {
                let (here, there) = if grouped { ("no", "one") } else { ("a", "none") };
                let reason =
                    format!("there is {here} qid:, but line {first_line} has {there}; give all rows one or none");
                return Err(Problem::Libsvm { line, reason });
            }
            self.groups.extend(group);
        }
        rows.ends.iter_mut().for_each(|end| *end += entries);
        (self.width, self.dropped) = (self.width.max(rows.width), self.dropped + rows.dropped);
        let starts = memory::append(&mut self.starts, &rows.ends, batch.share)?;
        let indices = memory::append(&mut self.indices, &rows.indices, batch.share)?;
        let values = memory::append(&mut self.values, &rows.values, batch.share)?;
        Ok(move || {
            labels();
            starts();
            indices();
            values();
        })
    }

    /// Returns the rows since the last call, if there are any. Without a `width`, they are as wide as the file so far.
    pub fn take(&mut self, width: Option<usize>) -> Result<Option<Part>, Problem> {
        let Some(labels) = self.labels.take() else { return Ok(None) };
        self.starts.shrink_to_fit();
        self.indices.shrink_to_fit();
        self.values.shrink_to_fit();
        let (starts, lines) = (replace(&mut self.starts, vec![0]), Lines::after(self.rows_before));
        self.rows_before += labels.cells.len();
        let width = width.unwrap_or(self.width).max(1);
        let features = Features::sparse(starts, take(&mut self.indices), take(&mut self.values), width)?;
        Ok(Some(Part {
            labels: Some(Table::new(labels.cells, labels.columns, labels.lines)?),
            groups: (!self.groups.is_empty()).then(|| take(&mut self.groups)),
            ..Part::of(Table::array(features).with_lines(lines))
        }))
    }

    /// Returns what there is to say of the file, or refuses one without rows or features.
    pub fn finish(self, options: &ReadOptions) -> Result<Source, Problem> {
        if self.rows_before == 0 {
            return Err(if options.skip > 0 { Problem::AllSkipped { lines: options.skip } } else { Problem::Empty });
        }
        let width = options.width.unwrap_or(self.width);
        if width == 0 {
            return Err(Problem::NoPairs);
        }
        let values = if self.dropped == 1 { "value" } else { "values" };
        let dropped = format!("ignored {} {values} in columns past the {width} that the model knows", self.dropped);
        Ok(Source {
            description: format!("LIBSVM, indices from {}", u8::from(!options.zero_based)),
            notices: Vec::from_iter((self.dropped > 0).then_some(dropped)),
        })
    }
}
