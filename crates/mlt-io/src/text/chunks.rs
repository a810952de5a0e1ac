//! Cutting a stream into chunks of whole records, so that threads can parse them apart.
//!
//! Invariant: the cuts depend on the content alone, not on how it arrives or who asks.

use std::io::{ErrorKind, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::delimited::dialect::{Dialect, Quoted, line_ends, line_of};
use crate::delimited::tail::Tail;
use crate::source::{Meter, Opened, Stream};
use crate::{Problem, limits};

/// The usual size of a chunk. Its text, field positions and cells together fit a core's own cache. Empirical.
const CHUNK: usize = 1 << 18;
/// The lines that the head should hold, however wide they are.
const HEAD_LINES: usize = 8;

/// Whole records. A thread uses one chunk again and again.
#[derive(Default)]
pub struct Chunk {
    room: Vec<u8>,
    len: usize,
    pub quoted: Quoted,
    /// The share of the file up to the chunk's end, if known.
    pub share: Option<f64>,
}

impl Chunk {
    pub fn bytes(&self) -> &[u8] {
        &self.room[..self.len]
    }
}

pub struct Chunks {
    stream: Stream,
    meter: Meter,
    pub encoding: &'static Encoding,
    /// Bytes that were read but not handed out.
    ahead: Vec<u8>,
    ended: bool,
    /// The fields in a row, if this is a table that may have a footer.
    pub width: usize,
    tail: Tail,
    /// The notice of the footer, once that has been passed over.
    pub footer: Option<String>,
}

impl Chunks {
    /// Decodes `source` by its byte-order mark, or else by the encoding that is `named`.
    pub fn new(source: Opened, named: &'static Encoding) -> Self {
        let encoding = Encoding::for_bom(&source.magic).map_or(named, |(marked, _)| marked);
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding((encoding != UTF_8).then_some(encoding)).utf8_passthru(true).strip_bom(true);
        let stream = Box::new(decoder.build(source.stream));
        Self {
            stream,
            meter: source.meter,
            encoding,
            ahead: Vec::new(),
            ended: false,
            width: 0,
            tail: Tail::default(),
            footer: None,
        }
    }

    /// Tells whether the stream has been read to its end.
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    /// Tells whether every record has been handed out.
    pub fn is_spent(&self) -> bool {
        self.ended && self.ahead.is_empty()
    }

    /// Returns the next few lines without taking them, and whether they are the last.
    pub fn head(&mut self) -> Result<(&[u8], bool), Problem> {
        let mut size = CHUNK;
        loop {
            let mut room = std::mem::take(&mut self.ahead);
            let held = room.len();
            let len = self.fill(&mut room, held, size)?;
            room.truncate(len);
            self.ahead = room;
            let whole = whole_lines(&self.ahead);
            if self.ended || size >= limits::ROW_BYTES || line_ends(&self.ahead[..whole]).nth(HEAD_LINES).is_some() {
                // Without any line end, the start is enough to tell what the file is not.
                return Ok((&self.ahead[..if whole == 0 { len.min(CHUNK) } else { whole }], self.ended));
            }
            size *= 2;
        }
    }

    /// Passes over at most `lines` lines, and returns how many there were.
    pub fn skip(&mut self, lines: usize) -> Result<usize, Problem> {
        let mut skipped = 0;
        while skipped < lines {
            let (head, ended) = self.head()?;
            match line_ends(head).take(lines - skipped).enumerate().last() {
                Some((index, end)) => {
                    self.ahead.drain(..end);
                    skipped += index + 1;
                }
                None if ended => break,
                None => return Err(Problem::LongRow { line: skipped + 1 }),
            }
        }
        Ok(skipped)
    }

    /// Fills `chunk` with the next records, and tells whether there were any. A problem's line counts from the chunk.
    pub fn next(&mut self, dialect: Dialect, chunk: &mut Chunk) -> Result<bool, Problem> {
        let mut held = self.ahead.len();
        if chunk.room.len() < held {
            chunk.room.resize(held, 0);
        }
        chunk.room[..held].copy_from_slice(&self.ahead);
        let mut size = CHUNK;
        loop {
            held = self.fill(&mut chunk.room, held, size)?;
            let (bytes, at_limit) = (&chunk.room[..held], size >= limits::ROW_BYTES);
            chunk.len = chunk.quoted.find(&bytes[..whole_lines(bytes)], dialect, self.ended || at_limit);
            if chunk.len > 0 || self.ended {
                // What may be a footer waits for the next chunk, until the stream has ended.
                self.tail.advance(&bytes[..chunk.len], &chunk.quoted, dialect, self.width);
                let footer = self.tail.footer().filter(|_| self.ended);
                let start = if self.ended { footer.as_ref().map(|own| own.0) } else { self.tail.start() };
                if let Some(start) = start {
                    chunk.len = chunk.quoted.find(&bytes[..start], dialect, true);
                }
                self.ahead.clear();
                match footer {
                    Some((_, notice)) => self.footer = Some(notice),
                    None => self.ahead.extend_from_slice(&bytes[chunk.len..]),
                }
                chunk.share = self.meter.share();
                return Ok(chunk.len > 0);
            }
            if at_limit {
                return Err(Problem::LongRow { line: 1 });
            }
            size *= 2;
        }
    }

    /// Reads until `room`, whose first `held` bytes are in use, holds `size`. Returns how many it holds. The last line
    /// of the stream is given a line end.
    fn fill(&mut self, room: &mut Vec<u8>, mut held: usize, size: usize) -> Result<usize, Problem> {
        while held < size && !self.ended {
            if held == room.len() {
                room.resize((2 * held).max(1 << 14).min(size), 0);
            }
            let end = size.min(room.len());
            match self.stream.read(&mut room[held..end]) {
                Ok(0) => {
                    self.ended = true;
                    room[held] = b'\n';
                    held += usize::from(room[..held].last().is_some_and(|&last| last != b'\n'));
                }
                Ok(count) => held += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(Problem::Read(error)),
            }
        }
        Ok(held)
    }
}

/// Returns the length of the whole lines. A last CR may be half of a CRLF.
fn whole_lines(bytes: &[u8]) -> usize {
    line_ends(bytes).rfind(|&end| end < bytes.len() || bytes[end - 1] == b'\n').unwrap_or(0)
}

/// Returns `bytes`, which were decoded from `encoding`, as text.
pub fn as_text<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Result<&'a str, Problem> {
    let invalid = |at| Problem::Encoding { line: line_of(bytes, at), encoding: encoding.name() };
    let text = simdutf8::compat::from_utf8(bytes).map_err(|error| invalid(error.valid_up_to()))?;
    // The decoder writes this character for what it cannot read.
    let replaced = if encoding == UTF_8 { None } else { text.find(char::REPLACEMENT_CHARACTER) };
    replaced.map_or(Ok(text), |at| Err(invalid(at)))
}
