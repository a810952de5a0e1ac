//! The command that reproduces a page.

use clap::CommandFactory;
use clap::parser::ValueSource;

/// Returns this run's command for a POSIX shell. It states the seed, and leaves out the threads, which change nothing.
pub fn line() -> String {
    let mut words: Vec<String> = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let operands = words.split_off(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    while let Some(at) = words.iter().position(|word| word == "--threads") {
        words.drain(at..words.len().min(at + 2));
    }
    words.retain(|word| !word.starts_with("--threads="));
    words.extend(default_seed().into_iter().flat_map(|seed| ["--seed".into(), seed]));
    words.iter().chain(&operands).fold("mlt".into(), |line, word| line + " " + &quote(word))
}

/// Returns the seed, if the command has one and was not given it.
fn default_seed() -> Option<String> {
    let matches = crate::Cli::command().try_get_matches().ok()?;
    let (_, own) = matches.subcommand()?;
    let seed = own.ids().find(|id| *id == "seed").and_then(|_| own.get_raw("seed")?.next())?;
    (own.value_source("seed") == Some(ValueSource::DefaultValue)).then(|| seed.to_string_lossy().into_owned())
}

fn quote(word: &str) -> String {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_./,:=+@%".contains(letter);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.into(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
