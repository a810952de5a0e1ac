//! Joining the sparse rows of all chunks into one matrix, with its labels and groups.

use mlt_core::Features;
use mlt_core::table::Table;

use crate::text::batch::Batch;
use crate::text::gather;
use crate::{Input, Problem, ReadOptions, memory};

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
}

impl Gatherer {
    pub fn new() -> Self {
        let (labels, starts) = (gather::Gatherer::new(vec![Default::default()]), vec![0]);
        Self { labels, starts, indices: vec![], values: vec![], groups: vec![], first: None, width: 0, dropped: 0 }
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

    /// Returns all the rows.
    pub fn finish(mut self, options: &ReadOptions) -> Result<Input, Problem> {
        let if_empty = if options.skip > 0 { Problem::AllSkipped { lines: options.skip } } else { Problem::Empty };
        let labels = self.labels.take().ok_or(if_empty)?;
        let width = options.width.unwrap_or(self.width);
        if width == 0 {
            return Err(Problem::NoPairs);
        }
        self.starts.shrink_to_fit();
        self.indices.shrink_to_fit();
        self.values.shrink_to_fit();
        let values = if self.dropped == 1 { "value" } else { "values" };
        let dropped = format!("ignored {} {values} in columns past the {width} that the model knows", self.dropped);
        Ok(Input {
            table: Table::array(Features::sparse(self.starts, self.indices, self.values, width)?),
            shape: None,
            labels: Some(Table::new(labels.cells, labels.columns, labels.lines)?),
            description: format!("LIBSVM, indices from {}", u8::from(!options.zero_based)),
            notices: Vec::from_iter((self.dropped > 0).then_some(dropped)),
            groups: (!self.groups.is_empty()).then_some(self.groups),
        })
    }
}
