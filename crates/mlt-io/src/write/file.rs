//! Output that appears whole or not at all, and never in place of an input.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::NamedTempFile;

use crate::{Error, Problem};

/// Checks, before work starts, that `path` can be written and is none of the `inputs`, by any spelling or link.
///
/// # Errors
/// [`Problem::OutputIsInput`] or [`Problem::Write`].
pub fn check_output(path: &Path, inputs: &[&Path]) -> Result<(), Error> {
    // Only regular files are opened to compare them: opening a pipe would wait for its other end.
    let identify = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    if let Some(output) = identify(path).filter(|_| !is_dash(path)) {
        let handle = |input: &Path| if is_dash(input) { Handle::stdin().ok() } else { identify(input) };
        if let Some(input) = inputs.iter().find(|input| handle(input).as_ref() == Some(&output)) {
            return Err(Problem::OutputIsInput { input: input.into() }.of(path));
        }
    }
    let check = || match Destination::of(path)? {
        Destination::File(target) => draft(&target).map(drop),
        Destination::Stdout | Destination::Stream => Ok(()),
    };
    check().map_err(|error| Problem::Write(error).of(path))
}

/// Lets `write` fill a new file, which then takes the place of `path` in one step.
///
/// A replaced file keeps its permissions, and a symbolic link keeps pointing at it. Devices and pipes are written to
/// directly, and `-` is standard output.
///
/// # Errors
/// [`Problem::Write`], if `write` or the system fails. A file at `path` is then as it was.
pub fn write_atomically(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let replace = |draft: NamedTempFile, target: &Path| draft.persist(target).map(drop).map_err(io::Error::from);
    write_then(path, write, replace).map(drop)
}

/// Writes as [`write_atomically`] does, but leaves every existing file alone, and returns the path that was written.
///
/// If `m.mlt` is taken, the `tag` `new` gives `m.new.mlt`, then `m.new-2.mlt`, and so on. The step that names the file
/// fails if the name is taken, so writers that run at once each get their own.
///
/// # Errors
/// [`Problem::Write`], if `write` or the system fails.
pub fn write_without_replacing(
    path: &Path,
    tag: &str,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<PathBuf, Error> {
    let place = |mut draft: NamedTempFile, target: &Path| {
        let (mut name, mut taken) = (target.to_owned(), 0_u64);
        loop {
            match draft.persist_noclobber(&name) {
                Ok(_) => return Ok(if taken == 0 { path.to_owned() } else { name }),
                Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => draft = failure.file,
                Err(failure) => return Err(failure.error),
            }
            taken += 1;
            let mut ending = OsString::from(if taken == 1 { tag.into() } else { format!("{tag}-{taken}") });
            ending.extend(target.extension().into_iter().flat_map(|extension| [".".as_ref(), extension]));
            name = target.with_extension(ending);
        }
    };
    write_then(path, write, place).map(|name| name.unwrap_or_else(|| path.to_owned()))
}

/// Fills a stream; or else a draft, which `place` gets with the file that `path` stands for.
fn write_then<T>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    place: impl FnOnce(NamedTempFile, &Path) -> io::Result<T>,
) -> Result<Option<T>, Error> {
    let fill = |out: &mut dyn Write| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        write(&mut out).and_then(|()| out.flush())
    };
    let written = Destination::of(path).and_then(|destination| match destination {
        Destination::Stdout => fill(&mut io::stdout().lock()).map(|()| None),
        Destination::Stream => fill(&mut File::options().append(true).open(path)?).map(|()| None),
        Destination::File(target) => {
            let mut draft = draft(&target)?;
            fill(draft.as_file_mut())?;
            draft.as_file().sync_data()?;
            place(draft, &target).map(Some)
        }
    });
    written.map_err(|error| Problem::Write(error).of(if is_dash(path) { Path::new("standard output") } else { path }))
}

fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

enum Destination {
    Stdout,
    /// A device, a pipe, or a file that the shell has opened.
    Stream,
    /// A regular file, which need not exist, with links followed.
    File(PathBuf),
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        if is_dash(path) {
            return Ok(Self::Stdout);
        }
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Err(io::Error::other("it is a folder")),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        // The system has refused a loop of links above.
        let mut target = path.to_owned();
        loop {
            if target == Path::new("/dev/stdout") {
                return Ok(Self::Stdout);
            }
            if target.starts_with("/dev/fd") || target.starts_with("/proc") {
                return fs::metadata(path).map(|_| Self::Stream);
            }
            let Ok(next) = fs::read_link(&target) else { break };
            target = folder(&target).join(next);
        }
        if target.file_name().is_none() || target.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::Error::other("it does not name a file"));
        }
        Ok(if target.exists() && !target.is_file() { Self::Stream } else { Self::File(target) })
    }
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Creates an empty file beside `target`, with the permissions that `target` has or would get.
fn draft(target: &Path) -> io::Result<NamedTempFile> {
    let folder = folder(target);
    if !folder.is_dir() {
        return Err(io::Error::new(io::ErrorKind::NotFound, format!("there is no folder {}", folder.display())));
    }
    let draft = tempfile::Builder::new().prefix(".mlt-").make_in(folder, |path| File::create_new(path))?;
    if target.exists() {
        // Opening it refuses a read-only file, which a rename would replace.
        let old = File::options().write(true).open(target)?;
        draft.as_file().set_permissions(old.metadata()?.permissions())?;
    }
    Ok(draft)
}
