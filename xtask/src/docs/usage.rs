//! What the programs say of themselves: the help of `mlt` and the usage of `cargo xtask`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

/// The `--help` of each command; that of `mlt` itself has the empty name.
pub struct Help(BTreeMap<String, String>);

impl Help {
    pub fn read(sh: &Shell, mlt: &Path) -> Result<Self> {
        let top = cmd!(sh, "{mlt} --help").read()?;
        let mut pages = BTreeMap::new();
        for name in section(&top, "Commands:").filter(|line| !line.starts_with("   ")) {
            let name = name.split_whitespace().next().unwrap_or_default();
            pages.insert(name.to_owned(), cmd!(sh, "{mlt} help {name}").read()?);
        }
        ensure!(!pages.is_empty(), "`mlt --help` lists no commands");
        pages.insert(String::new(), top);
        Ok(Self(pages))
    }

    /// Returns the examples at the ends of the pages, those of `mlt` itself first.
    pub fn examples(&self) -> impl Iterator<Item = &str> {
        self.0.values().flat_map(|page| section(page, "Examples:")).map(str::trim)
    }

    /// Tells whether inline code such as `mlt lab coin` is a command to run, rather than a mention such as `mlt fit`,
    /// `mlt inspect --json` or `mlt bound KIND`. A mention must name a command and its options.
    pub fn is_whole(&self, code: &str) -> Result<bool> {
        let words = Vec::from_iter(code.split_whitespace().skip(1));
        let name = words.first().filter(|name| !name.starts_with('-') && !is_placeholder(name)).unwrap_or(&"");
        let page = self.0.get(*name).with_context(|| format!("`{code}` names no command"))?;
        let is_option = |word: &str| word.starts_with("--");
        let has_input = words.get(1).is_some_and(|second| match page.contains("\nArguments:") {
            true => !is_option(second),
            false => words.last().is_some_and(|last| !is_option(last)),
        });
        if has_input && !words.iter().any(|word| is_placeholder(word)) {
            return Ok(true);
        }
        let known = |option: &&str| page.split([' ', '\n', ',']).any(|word| word == *option);
        let unknown = words.iter().filter(|word| is_option(word)).find(|option| !known(option));
        ensure!(unknown.is_none(), "`{code}` names an option that the command lacks");
        Ok(false)
    }
}

fn section<'a>(page: &'a str, title: &'a str) -> impl Iterator<Item = &'a str> {
    page.lines().skip_while(move |line| *line != title).skip(1).take_while(|line| !line.is_empty())
}

/// Tells `FILE.html`, `A,B` and `…` from `X.npy`.
fn is_placeholder(word: &str) -> bool {
    let stem = word.split_once('.').filter(|(stem, _)| stem.len() > 1).map_or(word, |(stem, _)| stem);
    word.contains('…')
        || word.ends_with("...")
        || (stem.contains(char::is_uppercase) && !stem.contains(char::is_lowercase))
}

/// Checks that a call of `cargo xtask` names a task, with its first option, that the usage lists.
pub fn check_xtask(code: &str) -> Result<()> {
    let Some(arguments) = code.strip_prefix("cargo xtask ") else { return Ok(()) };
    let mut words = arguments.split_whitespace();
    let (task, option) = (words.next().unwrap_or_default(), words.next().filter(|word| word.starts_with("--")));
    let lists =
        |line: &str| line.starts_with(&format!("  {task} ")) && option.is_none_or(|option| line.contains(option));
    ensure!(crate::USAGE.lines().any(lists), "`{code}` is no task");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_commands_are_told_from_mentions_and_stale_mentions_fail() {
        let pages = [("", "--version"), ("fit", "\nArguments:\n --out --json"), ("plan", "--width")];
        let help = Help(pages.map(|(name, page)| (name.into(), page.into())).into());
        for whole in ["mlt fit a.csv", "mlt fit X.npy --json", "mlt plan --width 0.1"] {
            assert!(help.is_whole(whole).unwrap(), "{whole}");
        }
        for mention in ["mlt fit", "mlt fit --out a.mlt", "mlt fit a.csv --out FILE.mlt", "mlt plan --width"] {
            assert!(!help.is_whole(mention).unwrap(), "{mention}");
        }
        assert!(help.is_whole("mlt train").is_err() && help.is_whole("mlt fit --save FILE").is_err());
        assert!(check_xtask("cargo xtask bench --peers ridge").is_ok());
        assert!(check_xtask("cargo xtask bench --rivals").is_err() && check_xtask("cargo xtask race").is_err());
    }
}
