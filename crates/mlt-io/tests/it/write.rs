//! Output files and cells.

use std::{fs, io};

use mlt_io::{Problem, check_output, push_number, push_text, write_atomically};

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("out");
    write_atomically(&path, |out| out.write_all(b"old")).unwrap();
    let failure =
        write_atomically(&path, |out| out.write_all(&[0; 100_000]).and(Err(io::ErrorKind::StorageFull.into())));
    assert!(matches!(failure.unwrap_err().problem, Problem::Write(_)));
    check_output(&path, &[]).unwrap();
    assert_eq!((fs::read(&path)?, fs::read_dir(&folder)?.count()), (b"old".into(), 1));
    assert!(check_output(folder.path(), &[]).unwrap_err().to_string().ends_with("it is a folder"));
    assert!(check_output(&folder.path().join("no/out"), &[]).unwrap_err().to_string().contains("there is no folder"));
    Ok(())
}

#[cfg(unix)]
#[test]
fn an_input_is_recognised_under_any_name() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = |name| folder.path().join(name);
    fs::write(path("in"), "1")?;
    fs::create_dir(path("sub"))?;
    fs::hard_link(path("in"), path("hard"))?;
    std::os::unix::fs::symlink("in", path("soft"))?;
    for name in ["in", "sub/../in", "hard", "soft"] {
        assert!(matches!(
            check_output(&path(name), &[&path("in")]).unwrap_err().problem,
            Problem::OutputIsInput { .. }
        ));
    }
    check_output(&path("out"), &[&path("in")]).unwrap();
    Ok(())
}

#[cfg(unix)]
#[test]
fn links_permissions_and_pipes_survive() -> io::Result<()> {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir()?;
    let path = |name| folder.path().join(name);
    let mode = |name| fs::metadata(path(name)).map(|found| found.permissions().mode() & 0o777);
    let write = |path: &std::path::Path| write_atomically(path, |out| out.write_all(b"new")).unwrap();
    fs::write(path("usual"), "")?;
    std::os::unix::fs::symlink("target", path("link"))?;
    write(&path("link"));
    assert_eq!((mode("target")?, path("link").is_symlink()), (mode("usual")?, true));
    fs::set_permissions(path("target"), fs::Permissions::from_mode(0o640))?;
    write(&path("link"));
    assert_eq!((mode("target")?, fs::read(path("target"))?), (0o640, b"new".into()));

    let (reader, writer) = io::pipe()?;
    write(format!("/dev/fd/{}", writer.as_raw_fd()).as_ref());
    drop(writer);
    assert_eq!(io::read_to_string(reader)?, "new");
    Ok(())
}

#[test]
fn texts_are_quoted_and_formulas_disarmed() {
    for (text, safe, raw) in [
        ("plain", "plain", "plain"),
        ("a \"b\",\nc", "\"a \"\"b\"\",\nc\"", "\"a \"\"b\"\",\nc\""),
        ("=1+1", "'=1+1", "=1+1"),
        (" @x", "' @x", " @x"),
        ("-1+A1", "'-1+A1", "-1+A1"),
        ("\u{a0}\u{3000}=x", "'\u{a0}\u{3000}=x", "\u{a0}\u{3000}=x"),
        ("＝x", "'＝x", "＝x"),
        ("－1＋A1", "'－1＋A1", "－1＋A1"),
        ("\tx", "'\tx", "\tx"),
        ("\rx", "\"'\rx\"", "\"\rx\""),
        ("--1", "'--1", "--1"),
        ("-inf", "'-inf", "-inf"),
        ("'=x", "''=x", "'=x"),
        ("'tis", "'tis", "'tis"),
        ("-", "-", "-"),
        ("-1,5", "\"-1,5\"", "\"-1,5\""),
        ("-1", "-1", "-1"),
        ("+1.5e3", "+1.5e3", "+1.5e3"),
    ] {
        for (is_raw, expected) in [(false, safe), (true, raw)] {
            let mut out = Vec::new();
            push_text(&mut out, text, is_raw);
            assert_eq!(out, expected.as_bytes());
        }
    }
}

#[test]
fn numbers_are_short_and_read_back_exactly() {
    let text = |value| {
        let mut out = Vec::new();
        push_number(&mut out, value);
        String::from_utf8(out).unwrap()
    };
    assert_eq!([3.0, -0.1, 1e15, f64::INFINITY].map(text), ["3", "-0.1", "1000000000000000", "inf"]);
    for index in 0..10_000 {
        let value = f64::from_bits(mlt_core::Seed::from(5).nth(index).bits());
        assert!(value.is_nan() || text(value).parse() == Ok(value));
    }
}

#[test]
fn writers_that_must_not_replace_each_get_a_name_of_their_own() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, byte: u8| {
        mlt_io::write_without_replacing(&folder.path().join(name), "new", |out| out.write_all(&[byte])).unwrap()
    };
    let mut names = std::thread::scope(|scope| {
        [0, 1, 2, 3].map(|byte| scope.spawn(move || save("m.v1.mlt", byte))).map(|writer| writer.join().unwrap())
    });
    assert_eq!(names.each_ref().map(|name| std::fs::read(name).unwrap()), [[0], [1], [2], [3]]);
    names.sort();
    let expected = ["m.v1.mlt", "m.v1.new-2.mlt", "m.v1.new-3.mlt", "m.v1.new.mlt"];
    assert_eq!(names, expected.map(|name| folder.path().join(name)));
    assert_eq!([save("plain", 0), save("plain", 1)], ["plain", "plain.new"].map(|name| folder.path().join(name)));
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 6);
}
