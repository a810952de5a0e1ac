//! The bytes of a file or of standard input, decompressed if need be.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use flate2::bufread::MultiGzDecoder;

use crate::limits;

/// Bytes that [`Opened::magic`] holds, unless the file is shorter.
const MAGIC: u64 = 8;

pub type Stream = Box<dyn Read + Send>;

pub struct Opened {
    /// The content, from its first byte.
    pub stream: Stream,
    /// A copy of the content's first bytes.
    pub magic: Vec<u8>,
    pub gzipped: bool,
    /// The file, if the content can be read from it at any offset.
    pub file: Option<Arc<File>>,
    pub meter: Meter,
}

impl Opened {
    pub fn open(path: &Path) -> io::Result<Self> {
        let (stream, file, size): (Stream, _, _) = if path == Path::new("-") {
            (Box::new(io::stdin()), None, 0)
        } else {
            let file = Arc::new(File::open(path)?);
            let metadata = file.metadata()?;
            (Box::new(file.clone()), metadata.is_file().then_some(file), metadata.len())
        };
        let meter = Meter { taken: Arc::default(), size };
        let (magic, stream) = peek(Box::new(Metered(stream, meter.clone())))?;
        if !magic.starts_with(&[0x1F, 0x8B]) {
            return Ok(Self { stream, magic, gzipped: false, file, meter });
        }
        let decoder = MultiGzDecoder::new(BufReader::with_capacity(1 << 16, stream));
        let (magic, stream) = peek(Box::new(Gunzip { decoder, expanded: 0, meter: meter.clone() }))?;
        Ok(Self { stream, magic, gzipped: true, file: None, meter })
    }
}

/// Copies a stream to a temporary file, which can be read at any offset.
pub fn spool(stream: &mut impl Read) -> io::Result<Arc<File>> {
    let mut file = tempfile::tempfile()?;
    io::copy(stream, &mut file)?;
    Ok(Arc::new(file))
}

#[cfg(unix)]
pub fn read_at(file: &File, out: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, out, offset)
}

#[cfg(not(unix))]
pub fn read_at(mut file: &File, out: &mut [u8], offset: u64) -> io::Result<()> {
    static POSITION: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _held = POSITION.lock();
    io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
    file.read_exact(out)
}

fn peek(mut stream: Stream) -> io::Result<(Vec<u8>, Stream)> {
    let mut magic = Vec::new();
    stream.by_ref().take(MAGIC).read_to_end(&mut magic)?;
    Ok((magic.clone(), Box::new(Cursor::new(magic).chain(stream))))
}

/// How much of a file has been taken, before any decompression.
#[derive(Clone)]
pub struct Meter {
    taken: Arc<AtomicU64>,
    /// 0 if it is not known.
    size: u64,
}

impl Meter {
    /// Returns the size of the file, or of as much of a stream as has been taken.
    #[cfg(any(feature = "parquet", feature = "xlsx"))]
    pub fn size(&self) -> u64 {
        self.size.max(self.taken.load(Relaxed))
    }

    /// Returns the share taken, if the size is known.
    pub fn share(&self) -> Option<f64> {
        (self.size > 0).then(|| (self.taken.load(Relaxed) as f64 / self.size as f64).min(1.0))
    }
}

struct Metered(Stream, Meter);

impl Read for Metered {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out).inspect(|&count| _ = self.1.taken.fetch_add(count as u64, Relaxed))
    }
}

struct Gunzip {
    decoder: MultiGzDecoder<BufReader<Stream>>,
    expanded: u64,
    meter: Meter,
}

impl Read for Gunzip {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(out).map_err(|error| match error.raw_os_error() {
            Some(_) => error,
            None => io::Error::other(format!("the gzip data is cut short or damaged ({error})")),
        })?;
        self.expanded += count as u64;
        if self.expanded > limits::EXPANDED_BYTES + limits::EXPANSION * self.meter.taken.load(Relaxed) {
            return Err(io::Error::other(format!(
                "it expands past the limit of {} MiB plus {} times its size; if that is meant, decompress it first",
                limits::EXPANDED_BYTES >> 20,
                limits::EXPANSION
            )));
        }
        Ok(count)
    }
}
