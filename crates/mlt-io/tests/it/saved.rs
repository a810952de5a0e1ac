//! The files that other programs saved, which `tests/files/make.py` describes.

use mlt_io::ReadOptions;

use crate::{gzip, outcome, read, with};

pub fn saved(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/files/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.into()).collect()
}

/// Checks that a file gives the table of `shop.csv`, but for the letter case of booleans, under several options.
pub fn assert_is_the_shop(name: &str) {
    let (content, csv) = (saved(name), saved("shop.csv"));
    let facts = |content: &[u8], options: &ReadOptions| {
        let table = read(content, options).unwrap().table;
        format!("{} {:?}", outcome(content, options), table.columns()).to_lowercase()
    };
    for options in [
        with(|_| {}),
        with(|options| options.only = names(&["CITY", "3"])),
        with(|options| options.verbatim = names(&["count", "size", "label"])),
        with(|options| options.spelled = names(&["label", "share", "count"])),
        with(|options| options.times = names(&["day"])),
        with(|options| options.missing = names(&["2", "Oslo", "7"])),
    ] {
        assert_eq!(facts(&content, &options), facts(&csv, &options), "{name}, {options:?}");
    }
    assert_eq!(outcome(gzip(&content), &with(|_| {})), outcome(&content, &with(|_| {})));
}

/// Reads a file with every `step`th byte changed in turn, and cut off there. Returns how many changes were refused.
pub fn refusals_of_damage(name: &str, step: usize) -> usize {
    let (content, options) =
        (saved(name), with(|options| options.format = name.rsplit('.').next().unwrap().parse().ok()));
    let is_refused = |&at: &usize| {
        assert!(read(&content[..at], &options).is_err(), "{name}, cut at {at}");
        let mut changed = content.clone();
        changed[at] ^= [0xFF, 0x01, 0x80, 0x10][at / step % 4];
        read(changed, &options).is_err()
    };
    (0..content.len()).step_by(step).filter(is_refused).count()
}
