//! What an output path stands for, whichever way it is spelt.

use std::path::{Path, PathBuf};
use std::{fs, io};

use same_file::Handle;

/// As many links as the system follows.
const MOST_LINKS: usize = 40;
const STDOUT: &str = "/dev/stdout";

pub enum Destination {
    Stdout,
    /// A device, a pipe, or a file that the shell has opened.
    Stream,
    /// A regular file, which need not exist, with links followed.
    File(PathBuf),
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Self> {
        if is_dash(path) {
            return Ok(Self::Stdout);
        }
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Err(io::Error::other("it is a folder")),
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        let mut target = PathBuf::new();
        for step in links(path) {
            if step == Path::new(STDOUT) {
                return Ok(Self::Stdout);
            }
            if step.starts_with("/dev/fd") || step.starts_with("/proc") {
                return fs::metadata(path).map(|_| Self::Stream);
            }
            target = step;
        }
        if target.file_name().is_none() || target.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::Error::other("it does not name a file"));
        }
        Ok(if target.exists() && !target.is_file() { Self::Stream } else { Self::File(target) })
    }
}

pub fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

pub fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Returns `path`, and then each path that it leads to by symbolic links.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let next = |link: &PathBuf| Some(folder(link).join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(MOST_LINKS + 1)
}

/// Identifies the regular file at `path`, or behind the `standard` stream that `-` stands for.
pub fn identify(path: &Path, standard: fn() -> io::Result<Handle>) -> Option<Handle> {
    if is_dash(path) {
        return standard().ok().filter(|stream| stream.as_file().metadata().is_ok_and(|found| found.is_file()));
    }
    // Opening a pipe would wait for its other end.
    path.is_file().then(|| Handle::from_path(path).ok()).flatten()
}

/// Returns the one spelling of an output, even of a file that does not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    let path = links(if is_dash(path) { Path::new(STDOUT) } else { path }).last().expect("the path itself comes first");
    let folder = folder(&path).canonicalize().ok();
    folder.zip(path.file_name()).map(|(folder, name)| folder.join(name)).unwrap_or(path)
}
