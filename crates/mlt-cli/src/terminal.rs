//! Standard output for results; standard error for notices.
//!
//! Invariant: no control character but those of the layout is printed here, so text from a file cannot drive the terminal.

use std::borrow::Cow;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};

/// Tells whether a character drives a terminal, or changes the order or the lines in which it shows others.
fn is_control(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells control characters as `escape` does, but for the line ends and tabs of a text that keeps its `layout`.
fn escaped(text: &str, layout: bool, escape: fn(char) -> String) -> Cow<'_, str> {
    let is_escaped = |letter| is_control(letter) && !(layout && matches!(letter, '\n' | '\t'));
    if !text.contains(is_escaped) {
        return text.into();
    }
    text.chars().map(|letter| if is_escaped(letter) { escape(letter) } else { letter.into() }).collect()
}

fn as_in_rust(letter: char) -> String {
    letter.escape_default().collect()
}

/// Escapes the control characters of a name, a cell or a message.
pub fn printable(text: &str) -> String {
    escaped(text, false, as_in_rust).into()
}

/// Escapes the control characters that JSON allows in its strings. The JSON means the same.
pub fn printable_json(json: &str) -> Cow<'_, str> {
    escaped(json, true, |letter| format!("\\u{:04x}", u32::from(letter)))
}

/// Writes a line to standard error. If that is closed, there is nobody to tell.
pub fn complain(kind: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{kind}: {}", printable(message));
}

pub fn print(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(escaped(text, true, as_in_rust).as_bytes())?;
    out.flush()
}

pub fn print_json(value: &impl serde::Serialize) -> io::Result<()> {
    print(&printable_json(&(serde_json::to_string_pretty(value)? + "\n")))
}

/// Prints the help, or a complaint about the arguments, which may quote a file's name. Returns the exit status.
pub fn print_usage(mut usage: clap::Error) -> io::Result<ExitCode> {
    let quoted = usage.context().filter_map(|(kind, value)| match value {
        ContextValue::String(text) if text.contains(is_control) => Some((kind, printable(text))),
        _ => None,
    });
    for (kind, text) in Vec::from_iter(quoted) {
        usage.insert(kind, ContextValue::String(text));
        usage.remove(ContextKind::Suggested);
    }
    let printed = usage.print().and_then(|()| io::stdout().flush());
    if usage.use_stderr() { Ok(ExitCode::from(2)) } else { printed.map(|()| ExitCode::SUCCESS) }
}
