//! Output that appears whole or not at all, and never in place of an input.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::destination::{Destination, identify, is_dash, resolve};
use super::draft;
use crate::{Error, Problem};

/// Checks, before work starts, that `path` can be written and is none of the `inputs`, by any spelling or link. `-` is
/// standard output as the path, and standard input among the inputs; either counts as the file that it is redirected to.
///
/// # Errors
/// [`Problem::OutputIsInput`] or [`Problem::Write`].
pub fn check_output(path: &Path, inputs: &[&Path]) -> Result<(), Error> {
    if let Some(output) = identify(path, Handle::stdout)
        && let Some(input) = inputs.iter().find(|input| identify(input, Handle::stdin).as_ref() == Some(&output))
    {
        return Err(Problem::OutputIsInput { input: input.into() }.of(shown(path)));
    }
    let check = || match Destination::of(path)? {
        Destination::File(target) => draft::create(&target).map(drop),
        Destination::Stdout | Destination::Stream => Ok(()),
    };
    check().map_err(|error| blame(path, error))
}

/// Tells whether two outputs, which need not exist yet, are one by any spelling or link. `-` is standard output.
/// `/dev/null` takes any number of outputs.
pub fn is_same_output(first: &Path, second: &Path) -> bool {
    let ([place, other_place], [file, other_file]) =
        ([first, second].map(resolve), [first, second].map(|path| identify(path, Handle::stdout)));
    place == other_place && place != Path::new("/dev/null") || file.is_some() && file == other_file
}

/// Lets `write` fill an [`Output`], and finishes it.
///
/// # Errors
/// [`Problem::Write`], if `write` or the system fails. A file at `path` is then as it was.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    Output::filled(path, write)?.finish()
}

/// Writes as [`write_atomically`] does, but ends with [`Output::finish_without_replacing`].
///
/// # Errors
/// [`Problem::Write`], if `write` or the system fails.
pub fn write_without_replacing(
    path: &Path,
    tag: &str,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<PathBuf, Error> {
    Output::filled(path, write)?.finish_without_replacing(tag)
}

/// A file that is being written, and takes the place of its path in one step when it is finished. Until then it has no
/// name, so nothing is left of it if it is dropped or the process is killed.
///
/// A replaced file keeps its permissions, and a symbolic link keeps pointing at it. Devices and pipes are written to
/// directly, and `-` is standard output.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("squares.txt");
/// let mut out = mlt_io::Output::create(&path)?;
/// out.write(b"1 4 9\n")?;
/// assert!(!path.exists());
/// out.finish()?;
/// assert_eq!(std::fs::read(&path)?, b"1 4 9\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Output {
    path: PathBuf,
    sink: Sink,
}

#[derive(Debug)]
enum Sink {
    Stdout(io::Stdout),
    Stream(File),
    Draft { file: File, target: PathBuf },
}

impl Output {
    /// Starts an empty output. A named pipe waits for its reader.
    ///
    /// # Errors
    /// [`Problem::Write`], if the path is a folder, lies in none, or may not be written.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let sink = Destination::of(path).and_then(|destination| match destination {
            Destination::Stdout => Ok(Sink::Stdout(io::stdout())),
            Destination::Stream => File::options().append(true).open(path).map(Sink::Stream),
            Destination::File(target) => draft::create(&target).map(|file| Sink::Draft { file, target }),
        });
        Ok(Self { path: path.into(), sink: sink.map_err(|error| blame(path, error))? })
    }

    /// Tells whether this is a file, which appears when it is finished, and not a stream that is read as it is written.
    pub fn is_file(&self) -> bool {
        matches!(self.sink, Sink::Draft { .. })
    }

    /// Tells whether the bytes go to a terminal.
    pub fn is_terminal(&self) -> bool {
        match &self.sink {
            Sink::Stdout(stream) => stream.is_terminal(),
            Sink::Stream(file) | Sink::Draft { file, .. } => file.is_terminal(),
        }
    }

    /// Appends all of `bytes`. Nothing is buffered, so give it many lines at a time.
    ///
    /// # Errors
    /// [`Problem::Write`], as on a full disk or a [closed pipe](Error::is_broken_pipe).
    pub fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let writer = self.writer();
        writer.write_all(bytes).and_then(|()| writer.flush()).map_err(|error| blame(&self.path, error))
    }

    /// Puts the file in its place.
    ///
    /// # Errors
    /// [`Problem::Write`]. A file at the path is then as it was.
    pub fn finish(self) -> Result<(), Error> {
        self.place(draft::replace).map(drop)
    }

    /// Finishes the file, but leaves every existing one alone, and returns the path that was written.
    ///
    /// If `m.mlt` is taken, the `tag` `new` gives `m.new.mlt`, then `m.new-2.mlt`, and so on. The step that names the file
    /// fails if the name is taken, so writers that run at once each get their own.
    ///
    /// # Errors
    /// [`Problem::Write`].
    pub fn finish_without_replacing(self, tag: &str) -> Result<PathBuf, Error> {
        Ok(self.place(|file, target| draft::add(file, target, tag))?.flatten().unwrap_or(self.path))
    }

    fn filled(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Self, Error> {
        let mut output = Self::create(path)?;
        let fill = |mut out: BufWriter<&mut dyn Write>| write(&mut out).and_then(|()| out.flush());
        fill(BufWriter::with_capacity(1 << 16, output.writer())).map_err(|error| blame(path, error))?;
        Ok(output)
    }

    fn writer(&mut self) -> &mut dyn Write {
        match &mut self.sink {
            Sink::Stdout(stream) => stream,
            Sink::Stream(file) | Sink::Draft { file, .. } => file,
        }
    }

    /// Lets `name` name a draft once it is on the disk. A stream needs nothing.
    fn place<T>(&self, name: impl FnOnce(&File, &Path) -> io::Result<T>) -> Result<Option<T>, Error> {
        let Sink::Draft { file, target } = &self.sink else { return Ok(None) };
        file.sync_data().and_then(|()| name(file, target)).map(Some).map_err(|error| blame(&self.path, error))
    }
}

fn blame(path: &Path, error: io::Error) -> Error {
    Problem::Write(error).of(shown(path))
}

fn shown(path: &Path) -> &Path {
    if is_dash(path) { Path::new("standard output") } else { path }
}
