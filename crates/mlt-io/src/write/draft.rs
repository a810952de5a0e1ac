//! A file that has no name until it is whole, so that the system removes it however the process ends.
//!
//! On Linux it is opened with `O_TMPFILE` and then linked into its folder. Where that is lacking, it is copied to a
//! hidden name and renamed.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

use super::destination::folder;

/// Creates an empty draft beside `target`.
pub fn create(target: &Path) -> io::Result<File> {
    let folder = folder(target);
    if !folder.is_dir() {
        return Err(io::Error::new(io::ErrorKind::NotFound, format!("there is no folder {}", folder.display())));
    }
    let draft = tempfile::tempfile_in(folder)?;
    inherit_permissions(&draft, target)?;
    Ok(draft)
}

/// Puts a draft in the place of `target`, in one step.
pub fn replace(draft: &File, target: &Path) -> io::Result<()> {
    // A link cannot replace a file, so only then does the finished draft pass through a name of its own.
    if link(draft, target).is_err() {
        name(draft, target)?.persist(target)?;
    }
    Ok(())
}

/// Names a draft `target`, or if that is taken, the first free name with `tag`, which it then returns.
pub fn add(draft: &File, target: &Path, tag: &str) -> io::Result<Option<PathBuf>> {
    let (mut named, mut other, mut taken) = (name(draft, target)?, None, 0_u64);
    loop {
        match named.persist_noclobber(other.as_deref().unwrap_or(target)) {
            Ok(()) => return Ok(other),
            Err(failure) if failure.error.kind() == io::ErrorKind::AlreadyExists => named = failure.file,
            Err(failure) => return Err(failure.error),
        }
        taken += 1;
        let mut ending = OsString::from(if taken == 1 { tag.into() } else { format!("{tag}-{taken}") });
        ending.extend(target.extension().into_iter().flat_map(|extension| [".".as_ref(), extension]));
        other = Some(target.with_extension(ending));
    }
}

/// Gives the draft's content a hidden name beside `target`.
fn name(draft: &File, target: &Path) -> io::Result<NamedTempFile<()>> {
    hidden().make_in(folder(target), |path| link(draft, path)).or_else(|_| copy(draft, target))
}

fn copy(mut draft: &File, target: &Path) -> io::Result<NamedTempFile<()>> {
    let (mut file, path) = hidden().make_in(folder(target), |path| File::create_new(path))?.into_parts();
    inherit_permissions(&file, target)?;
    draft.rewind()?;
    io::copy(&mut draft, &mut file)?;
    file.sync_data()?;
    Ok(NamedTempFile::from_parts((), path))
}

fn hidden() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(".mlt-");
    builder
}

/// Names the draft as `open(2)` describes for `O_TMPFILE`.
#[cfg(target_os = "linux")]
fn link(draft: &File, path: &Path) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, linkat};
    Ok(linkat(CWD, format!("/proc/self/fd/{}", draft.as_raw_fd()), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
fn link(_: &File, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

fn inherit_permissions(new: &File, target: &Path) -> io::Result<()> {
    if !target.exists() {
        return Ok(());
    }
    // Opening it refuses a read-only file, which a rename would replace.
    new.set_permissions(File::options().write(true).open(target)?.metadata()?.permissions())
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::io::Write;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_draft_that_cannot_be_linked_is_copied_with_the_old_permissions() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let target = folder.path().join("out");
        fs::write(&target, "old")?;
        fs::set_permissions(&target, fs::Permissions::from_mode(0o640))?;
        // A file that has lost its last name cannot get another.
        let mut draft = NamedTempFile::new_in(&folder)?.into_file();
        draft.write_all(b"new")?;
        assert!(link(&draft, &folder.path().join("other")).is_err());
        replace(&draft, &target)?;
        assert_eq!((fs::read(&target)?, fs::read_dir(&folder)?.count()), (b"new".into(), 1));
        assert_eq!(fs::metadata(&target)?.permissions().mode() & 0o777, 0o640);
        Ok(())
    }
}
