//! Decoding one column, page by page, through all groups of rows.
//!
//! The `parquet` crate would copy a dictionary's entry into every row that has it. So pages that use the dictionary go
//! to a decoder whose own dictionary is 0, 1, 2, …, and each entry is made into a cell once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use mlt_core::table::Cell;
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::{ColumnReaderImpl, get_column_reader, get_typed_column_reader};
use parquet::data_type::{
    AsBytes, BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type, Int64Type,
    Int96Type,
};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor, Type};

use super::pages::{Pages, Store};
use super::schema::Field;
use super::values::{Kind, Value};
use super::{claims, damaged};
use crate::Problem;
use crate::typed::Encoder;

/// Values decoded at a time: few enough to stay in the nearest cache.
const RUN: usize = 2048;
/// The same for texts that share their starts, each of which may be as long as its page.
const SHARING_RUN: usize = 8;
/// Stands for the cell of an entry that no row has had yet. It is a NaN that no cell packs to.
const UNMADE: u64 = u64::MAX;

pub trait Decode: Send {
    /// Fills `out` with the cells of the next rows.
    fn decode(&mut self, encoder: &mut Encoder<'_>, out: &mut [f64]) -> Result<(), Problem>;

    /// Forgets the cells that were made of the dictionary, since the encoder has started a new table.
    fn forget_cells(&mut self);
}

/// Returns the decoder of a field.
pub fn decoder<'a>(
    store: &'a Arc<Store>,
    metadata: &'a ParquetMetaData,
    field: &'a Field,
    kind: Kind,
) -> Box<dyn Decode + 'a> {
    let descriptor = metadata.file_metadata().schema_descr().column(field.leaf);
    let physical = descriptor.physical_type();
    let source = Source { store, groups: metadata.row_groups(), descriptor, field, kind };
    match physical {
        Physical::BOOLEAN => Column::<BoolType>::boxed(source),
        Physical::INT32 => Column::<Int32Type>::boxed(source),
        Physical::INT64 => Column::<Int64Type>::boxed(source),
        Physical::INT96 => Column::<Int96Type>::boxed(source),
        Physical::FLOAT => Column::<FloatType>::boxed(source),
        Physical::DOUBLE => Column::<DoubleType>::boxed(source),
        Physical::BYTE_ARRAY => Column::<ByteArrayType>::boxed(source),
        Physical::FIXED_LEN_BYTE_ARRAY => Column::<FixedLenByteArrayType>::boxed(source),
    }
}

struct Source<'a> {
    store: &'a Arc<Store>,
    /// The groups of rows that are still to come.
    groups: &'a [RowGroupMetaData],
    descriptor: ColumnDescPtr,
    field: &'a Field,
    kind: Kind,
}

impl Source<'_> {
    #[inline]
    fn cell(&self, value: &impl Value, encoder: &mut Encoder<'_>) -> Result<f64, Problem> {
        match value.cell_in(self.field.zone.as_ref(), self.kind, encoder) {
            Err(holds) if encoder.is_used => Err(self.field.refusal(holds)),
            cell => Ok(cell.unwrap_or(Cell::Missing.pack())),
        }
    }
}

struct Column<'a, T: DataType> {
    source: Source<'a>,
    pages: Option<Pages>,
    /// The rows left in the group after the current page, and in that page.
    in_group: usize,
    in_page: usize,
    encoding: Encoding,
    plain: Decoder<T>,
    dictionary: Option<Dictionary<T>>,
    levels: Vec<i16>,
}

struct Dictionary<T: DataType> {
    entries: Vec<T::T>,
    /// The cell of each entry, and the entries whose cells have been made.
    cells: Vec<f64>,
    made: Vec<i32>,
    indices: Decoder<Int32Type>,
}

impl<'a, T: DataType<T: Value>> Column<'a, T> {
    fn boxed(source: Source<'a>) -> Box<dyn Decode + 'a> {
        let (plain, encoding) = (Decoder::new(source.descriptor.clone()), Encoding::PLAIN);
        Box::new(Self {
            source,
            pages: None,
            in_group: 0,
            in_page: 0,
            encoding,
            plain,
            dictionary: None,
            levels: vec![],
        })
    }

    /// Takes one step towards the next page of rows.
    fn advance(&mut self, encoder: &Encoder<'_>) -> Result<(), Problem> {
        let Some(pages) = self.pages.as_mut().filter(|_| self.in_group > 0) else {
            let group = self.source.groups.split_off_first().expect("the groups hold all the rows");
            (self.in_group, self.dictionary) = (group.num_rows() as usize, None);
            self.pages = Some(Pages::new(self.source.store, group.column(self.source.field.leaf), self.in_group)?);
            return Ok(());
        };
        let page = pages.next()?;
        let count = page.num_values() as usize;
        if page.is_dictionary_page() {
            self.dictionary = Some(Dictionary::new(&self.source, &page, encoder.is_plain)?);
        } else if count > 0 {
            let left = self.in_group.checked_sub(count);
            self.in_group = left.ok_or_else(|| damaged("a column has more rows than the footer says"))?;
            (self.in_page, self.encoding) = (count, page.encoding());
            check_lengths(&page, self.source.descriptor.max_def_level() > 0)
                .ok_or_else(|| damaged("a page has more texts than its header says"))?;
            match &self.dictionary {
                Some(dictionary) if is_coded(self.encoding) => dictionary.indices.feed(page),
                _ => self.plain.feed(page),
            }
        }
        Ok(())
    }

    /// Fills the front of `out` with the cells of the rows that are not null, and returns their number.
    fn present(&mut self, encoder: &mut Encoder<'_>, out: &mut [f64]) -> Result<usize, Problem> {
        let source = &self.source;
        let Some(Dictionary { entries, cells, made, indices }) =
            self.dictionary.as_mut().filter(|_| is_coded(self.encoding))
        else {
            let values = self.plain.read(out.len(), &mut self.levels)?;
            if self.encoding == Encoding::DELTA_BYTE_ARRAY {
                source.store.charge(values.iter().map(|value| value.as_bytes().len()).sum())?;
            }
            let is_begun = encoder.is_plain && Value::quick_numbers(values, out);
            let out = &mut out[..values.len()];
            return encoder
                .together(out, |encoder, out| {
                    for (out, value) in out.iter_mut().zip(values).filter(|(out, _)| !is_begun || out.is_nan()) {
                        *out = source.cell(value, encoder)?;
                    }
                    Ok(())
                })
                .map(|()| values.len());
        };
        let indices = indices.read(out.len(), &mut self.levels)?;
        for (out, &index) in out.iter_mut().zip(indices) {
            let cell = &mut cells[index as usize];
            if cell.to_bits() == UNMADE {
                *cell = source.cell(&entries[index as usize], encoder)?;
                made.push(index);
            }
            *out = *cell;
        }
        Ok(indices.len())
    }
}

impl<T: DataType<T: Value>> Decode for Column<'_, T> {
    fn decode(&mut self, encoder: &mut Encoder<'_>, mut out: &mut [f64]) -> Result<(), Problem> {
        let defined = self.source.descriptor.max_def_level();
        while !out.is_empty() {
            while self.in_page == 0 {
                self.advance(encoder)?;
            }
            let most = if self.encoding == Encoding::DELTA_BYTE_ARRAY { SHARING_RUN } else { RUN };
            let run;
            (run, out) = out.split_at_mut(most.min(self.in_page).min(out.len()));
            self.in_page -= run.len();
            let mut present = self.present(encoder, run)?;
            if present < run.len() {
                for (row, &level) in self.levels.iter().enumerate().rev() {
                    present -= usize::from(level == defined);
                    run[row] = if level == defined { run[present] } else { Cell::Missing.pack() };
                }
            }
        }
        if self.in_page + self.in_group == 0 {
            // The next column can use this memory.
            (self.pages, self.dictionary, self.levels) = (None, None, Vec::new());
            self.plain = Decoder::new(self.source.descriptor.clone());
        }
        Ok(())
    }

    fn forget_cells(&mut self) {
        if let Some(Dictionary { cells, made, .. }) = &mut self.dictionary {
            made.drain(..).for_each(|index| cells[index as usize] = f64::from_bits(UNMADE));
        }
    }
}

impl<T: DataType<T: Value>> Dictionary<T> {
    /// Reads the page of a dictionary, for an encoder that `is_plain` or is not.
    fn new(source: &Source<'_>, page: &Page, is_plain: bool) -> Result<Self, Problem> {
        let (buf, num_values, column) = (page.buffer().clone(), page.num_values(), &source.descriptor);
        if num_values as usize > buf.len() {
            return Err(damaged("a dictionary has more entries than bytes"));
        }
        source.store.charge(num_values as usize * size_of::<T::T>())?;
        let described = |node, levels| Arc::new(ColumnDescriptor::new(node, levels, 0, column.path().clone()));

        // The entries are stored as a page of plain values without nulls is.
        let mut entries = Decoder::<T>::new(described(column.self_type_ptr(), 0));
        let (encoding, def_level_encoding, rep_level_encoding) = (Encoding::PLAIN, Encoding::RLE, Encoding::RLE);
        entries.feed(Page::DataPage {
            buf,
            num_values,
            encoding,
            def_level_encoding,
            rep_level_encoding,
            statistics: None,
        });
        entries.read(num_values as usize, &mut Vec::new())?;

        let integers = Type::primitive_type_builder("", Physical::INT32).build().map_err(damaged)?;
        let indices = Decoder::new(described(Arc::new(integers), column.max_def_level()));
        let buf = Vec::from_iter((0..num_values).map(u32::to_le_bytes)).into_flattened().into();
        indices.feed(Page::DictionaryPage { buf, num_values, encoding, is_sorted: false });
        let mut cells = vec![f64::from_bits(UNMADE); num_values as usize];
        if is_plain && Value::quick_numbers(&entries.values, &mut cells) {
            cells.iter_mut().filter(|cell| cell.is_nan()).for_each(|cell| *cell = f64::from_bits(UNMADE));
        }
        Ok(Self { entries: entries.values, cells, made: Vec::new(), indices })
    }
}

fn is_coded(encoding: Encoding) -> bool {
    matches!(encoding, Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY)
}

/// Checks the counts within a page of texts that starts with their lengths.
fn check_lengths(page: &Page, has_levels: bool) -> Option<()> {
    let lists = match page.encoding() {
        Encoding::DELTA_LENGTH_BYTE_ARRAY => 1,
        Encoding::DELTA_BYTE_ARRAY => 2,
        _ => return Some(()),
    };
    let levels = match page {
        Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, .. } => def_levels_byte_len + rep_levels_byte_len,
        _ if !has_levels => 0,
        Page::DataPage { buf, def_level_encoding: Encoding::RLE, .. } => {
            u32::from_le_bytes(*buf.first_chunk()?).checked_add(4)?
        }
        _ => return None,
    };
    claims::check_lengths(page.buffer().get(levels as usize..)?, lists, page.num_values())
}

/// The crate's decoder of values, which is given its pages one by one.
struct Decoder<T: DataType> {
    reader: ColumnReaderImpl<T>,
    queue: Queue,
    values: Vec<T::T>,
}

impl<T: DataType> Decoder<T> {
    fn new(descriptor: ColumnDescPtr) -> Self {
        let queue = Queue::default();
        let reader = get_typed_column_reader(get_column_reader(descriptor, Box::new(queue.clone())));
        Self { reader, queue, values: Vec::new() }
    }

    fn feed(&self, page: Page) {
        self.queue.0.lock().expect("nothing panics under this lock").push_back(page);
    }

    /// Returns the values of the next `rows` that are not null. If rows may be null, `levels` tells which are.
    fn read(&mut self, rows: usize, levels: &mut Vec<i16>) -> Result<&[T::T], Problem> {
        self.values.clear();
        levels.clear();
        let (found, ..) = self.reader.read_records(rows, Some(levels), None, &mut self.values).map_err(damaged)?;
        if found == rows { Ok(&self.values) } else { Err(damaged("a page has fewer rows than its header says")) }
    }
}

#[derive(Clone, Default)]
struct Queue(Arc<Mutex<VecDeque<Page>>>);

impl Iterator for Queue {
    type Item = Result<Page, ParquetError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.lock().expect("nothing panics under this lock").pop_front().map(Ok)
    }
}

impl PageReader for Queue {
    fn get_next_page(&mut self) -> Result<Option<Page>, ParquetError> {
        self.next().transpose()
    }

    /// A page is fed only when the one before is spent, so none is ever ahead.
    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>, ParquetError> {
        Ok(None)
    }

    fn skip_next_page(&mut self) -> Result<(), ParquetError> {
        self.get_next_page().map(drop)
    }
}
