//! The pages of a column, decompressed within the limit.
//!
//! The `parquet` crate is told that nothing is compressed, and the pages are decompressed here. So no codec needs C,
//! and each page's size is counted against the limit before memory is taken for it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use parquet::basic::CompressionCodec as Codec;
use parquet::column::page::{Page, PageReader};
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use super::{claims, damaged};
use crate::source::read_at;
use crate::{Problem, limits, memory};

/// The file, which all threads read at once.
pub struct Store {
    file: Arc<File>,
    pub len: u64,
    /// The bytes that it has expanded to, and may.
    expanded: AtomicU64,
    most: u64,
}

impl Store {
    /// Wraps a file that came from one of `size` bytes.
    pub fn new(file: Arc<File>, size: u64) -> Result<Self, Problem> {
        let len = file.metadata().map_err(Problem::Read)?.len();
        Ok(Self { file, len, expanded: 0.into(), most: limits::EXPANDED_BYTES + limits::EXPANSION * size })
    }

    pub fn bytes(&self, start: u64, count: usize) -> io::Result<Vec<u8>> {
        if count as u64 > self.len.saturating_sub(start) {
            return Err(io::Error::other("a part lies past the end of the file"));
        }
        let mut bytes = memory::zeroed(count).map_err(io::Error::other)?;
        read_at(&self.file, &mut bytes, start).map(|()| bytes)
    }

    /// Counts `bytes` against the limit on what the file expands to.
    pub fn charge(&self, bytes: usize) -> Result<(), Problem> {
        if self.expanded.fetch_add(bytes as u64, Relaxed) + bytes as u64 > self.most {
            return Err(Problem::Expansion { times: limits::EXPANSION, advice: "save it without compression" });
        }
        Ok(())
    }
}

/// The file from an offset on.
struct Tail(Arc<Store>, u64);

impl Read for Tail {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.0.len.saturating_sub(self.1).min(out.len() as u64) as usize;
        read_at(&self.0.file, &mut out[..count], self.1)?;
        self.1 += count as u64;
        Ok(count)
    }
}

/// The file as the crate's reader of one column sees it.
struct Window {
    store: Arc<Store>,
    /// The decompressed size in the last header that was read, which the crate does not hand on.
    page_size: AtomicUsize,
}

impl Length for Window {
    fn len(&self) -> u64 {
        self.store.len
    }
}

impl ChunkReader for Window {
    type T = BufReader<Tail>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        let mut header = BufReader::with_capacity(256, Tail(self.store.clone(), start));
        let size = claims::page_size(header.fill_buf()?);
        self.page_size.store(size.ok_or_else(|| ParquetError::General("a page has no header".into()))?, Relaxed);
        Ok(header)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        Ok(self.store.bytes(start, length)?.into())
    }
}

/// The pages of one column in one group of rows.
pub struct Pages {
    reader: SerializedPageReader<Window>,
    window: Arc<Window>,
    codec: Codec,
}

impl Pages {
    pub fn new(store: &Arc<Store>, chunk: &ColumnChunkMetaData, rows: usize) -> Result<Self, Problem> {
        if chunk.file_path().is_some_and(|path| !path.is_empty()) {
            return Err(damaged("its rows are in other files, which it only lists"));
        }
        let window = Arc::new(Window { store: store.clone(), page_size: 0.into() });
        let plain = chunk.clone().into_builder().set_compression_codec(Codec::UNCOMPRESSED).build().map_err(damaged)?;
        let reader = SerializedPageReader::new(window.clone(), &plain, rows, None).map_err(damaged)?;
        Ok(Self { reader, window, codec: chunk.compression_codec() })
    }

    pub fn next(&mut self) -> Result<Page, Problem> {
        let page = self.reader.get_next_page().map_err(damaged)?;
        let mut page = page.ok_or_else(|| damaged("a column has fewer rows than the footer says"))?;
        // The second version of a page leaves its levels uncompressed.
        let (bytes, levels, is_compressed) = match &mut page {
            Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => (buf, 0, true),
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, is_compressed, .. } => {
                (buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize, *is_compressed)
            }
        };
        let size = self.window.page_size.load(Relaxed);
        self.window.store.charge(size.max(bytes.len()))?;
        if levels > size.min(bytes.len()) {
            return Err(damaged("a page is shorter than its header says"));
        }
        if is_compressed && self.codec != Codec::UNCOMPRESSED {
            let mut plain = memory::zeroed(size)?;
            plain[..levels].copy_from_slice(&bytes[..levels]);
            if size > levels && decompress(self.codec, &bytes[levels..], &mut plain[levels..])? != Some(size - levels) {
                return Err(damaged("a page does not decompress to its size"));
            }
            *bytes = plain.into();
        }
        Ok(page)
    }
}

/// Decompresses into `out` and no further, and returns the length, unless the data is damaged.
fn decompress(codec: Codec, packed: &[u8], out: &mut [u8]) -> Result<Option<usize>, Problem> {
    let mut stream = |mut decoder: Box<dyn Read + '_>| {
        // Only reading on to the end checks a checksum.
        (decoder.read_exact(out).is_ok() && decoder.read(&mut [0]).is_ok_and(|more| more == 0)).then_some(out.len())
    };
    Ok(match codec {
        Codec::GZIP => stream(Box::new(flate2::bufread::MultiGzDecoder::new(packed))),
        Codec::BROTLI => stream(Box::new(brotli_decompressor::Decompressor::new(packed, 1 << 16))),
        Codec::SNAPPY => snap::raw::Decoder::new().decompress(packed, out).ok(),
        Codec::ZSTD => zrip::decompress_to_slice(packed, out).ok(),
        Codec::LZ4_RAW => lz4_flex::block::decompress_into(packed, out).ok(),
        // Writers disagree on what this code means.
        Codec::LZ4 => hadoop_lz4(packed, out).or_else(|| lz4_flex::block::decompress_into(packed, out).ok()),
        Codec::LZO | Codec::UNCOMPRESSED => {
            Err(mlt_core::Error::Unsupported { by: "Parquet", what: "LZO compression" })?
        }
    })
}

/// Decompresses LZ4 as Hadoop frames it: each run has its size, and then blocks that each have their compressed size.
fn hadoop_lz4(mut packed: &[u8], out: &mut [u8]) -> Option<usize> {
    let length = |packed: &mut &[u8]| Some(u32::from_be_bytes(packed.split_off(..4)?.try_into().ok()?) as usize);
    let mut filled = 0;
    while !packed.is_empty() {
        let end = filled + length(&mut packed)?;
        while filled < end {
            let count = length(&mut packed)?;
            filled += lz4_flex::block::decompress_into(packed.split_off(..count)?, out.get_mut(filled..end)?).ok()?;
        }
    }
    Some(filled)
}
