//! Runs the commands of every Markdown file and of `--help`, and checks the output, Rust and links that the pages show.
//!
//! `docs/architecture.md` has the rules for writing a page.

mod output;
mod page;
mod references;
mod session;
mod usage;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{self, Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, fs, panic, thread};

use anyhow::{Result, anyhow, bail, ensure};
use cargo_metadata::Metadata;
use xshell::Shell;

use page::{Item, Page};
use session::Session;
use usage::Help;

const EXAMPLES: &str = "docs/examples";

/// What all pages are checked against.
struct Setup {
    root: PathBuf,
    mlt: PathBuf,
    help: Help,
    /// The files that the README of the examples names. Others there were left by somebody's commands.
    examples: Vec<PathBuf>,
    /// The folder of real data, and its files.
    data: Option<PathBuf>,
    data_files: Vec<PathBuf>,
    pages: BTreeMap<PathBuf, Page>,
    doctested: BTreeSet<PathBuf>,
    /// The numbers of commands that ran, and that were only parsed.
    ran: AtomicUsize,
    parsed: AtomicUsize,
}

/// Fails with every fault in the pages and the help.
pub fn check(sh: &Shell, workspace: &Metadata) -> Result<()> {
    let (root, mlt) = (workspace.workspace_root.canonicalize()?, crate::tested_binary(sh, workspace)?);
    let data = env::var_os("MLT_DATA").map(path::absolute).transpose()?;
    let markdown = files(&root)?.into_iter().filter(|file| file.extension().is_some_and(|own| own == "md"));
    let pages = markdown.map(|file| Ok((file.clone(), Page::parse(&fs::read_to_string(file)?))));
    let (mut examples, listed) = (files(&root.join(EXAMPLES))?, sh.read_file(root.join(EXAMPLES).join("README.md"))?);
    examples.retain(|file| file.file_name().is_some_and(|name| listed.contains(&format!("`{}`", name.display()))));
    let setup = Setup {
        help: Help::read(sh, &mlt)?,
        data_files: data.as_deref().map_or(Ok(Vec::new()), files)?,
        pages: pages.collect::<Result<_>>()?,
        doctested: references::doctested(workspace)?,
        ran: 0.into(),
        parsed: 0.into(),
        examples,
        root,
        mlt,
        data,
    };

    // Most commands are too small to use more than one core, so the pages share the cores.
    let queue = Mutex::new(setup.pages.iter());
    let next = || queue.lock().ok()?.next();
    let work = || std::iter::from_fn(next).map(|(path, page)| setup.faults(path, page)).collect::<Result<Vec<_>>>();
    let mut faults = thread::scope(|scope| {
        let workers = Vec::from_iter((0..thread::available_parallelism()?.get()).map(|_| scope.spawn(work)));
        let mut faults = setup.faults_of_help()?;
        for worker in workers {
            faults.extend(worker.join().unwrap_or_else(|panic| panic::resume_unwind(panic))?.concat());
        }
        anyhow::Ok(faults)
    })?;
    faults.sort();
    ensure!(faults.is_empty(), "the documentation is faulty:\n{}", faults.join("\n"));
    let (pages, ran, parsed) = (setup.pages.len(), setup.ran.into_inner(), setup.parsed.into_inner());
    eprintln!("{pages} pages and the help pass: {ran} commands ran, and {parsed} more were parsed.");
    Ok(())
}

impl Setup {
    fn faults(&self, path: &Path, page: &Page) -> Result<Vec<String>> {
        let names_examples = |(_, item): &(usize, Item)| match item {
            Item::Commands { commands, .. } => commands.iter().any(|command| command.contains(EXAMPLES)),
            _ => false,
        };
        let session = Session::new(self, page.items.iter().any(names_examples))?;
        // What the last block printed, unless it did not run to its end.
        let mut printed = None;
        let mut check = |item: &Item| match item {
            Item::Commands { commands, runs } => {
                printed = None;
                let outputs = commands.iter().map(|command| self.command(&session, command, *runs));
                printed = outputs.collect::<Result<Vec<_>>>()?.into_iter().collect::<Option<String>>();
                Ok(())
            }
            Item::Output(shown) => {
                let printed = printed.as_deref();
                match printed.and_then(|printed| Some((output::first_lacking(shown, printed)?, printed))) {
                    Some((line, printed)) => bail!("`{line}` is not in the output, which is\n{printed}"),
                    None => Ok(()),
                }
            }
            Item::Span(code) if code.starts_with("mlt ") && self.help.is_whole(code)? => {
                self.command(&session, code, true).map(drop)
            }
            Item::Span(code) => usage::check_xtask(code),
            Item::Rust(attributes) => references::check_rust(attributes, path, &self.doctested),
            Item::Link(link) => references::check_link(link, path, &self.pages),
            Item::Unchecked(language) => Err(anyhow!("nothing checks a block of `{language}`; is it `sh` or `text`?")),
        };
        let name = path.strip_prefix(&self.root)?.display();
        let found =
            page.items.iter().filter_map(|(line, item)| Some(format!("{name}:{line}: {:#}", check(item).err()?)));
        let mut faults = Vec::from_iter(found);
        faults.extend(session.changed_examples().iter().map(|file| format!("{name}: changes {}", file.display())));
        Ok(faults)
    }

    /// The help may name files that are not among the examples, such as `X.npy`. Those commands are parsed.
    fn faults_of_help(&self) -> Result<Vec<String>> {
        let (session, mut faults) = (Session::new(self, false)?, Vec::new());
        for example in self.help.examples() {
            let words = Vec::from_iter(session::without_comment(example).split_whitespace());
            let is_file = |word: &str| word.contains(['.', '_']) && word.starts_with(char::is_alphabetic);
            let inputs = words.iter().skip(2).take_while(|word| !word.starts_with(['-', '>', '|']));
            let supplied = inputs.filter(|word| is_file(word)).map(|file| session.supply(file));
            // One that installs something writes outside its folder.
            let runs = !supplied.collect::<Result<Vec<_>>>()?.contains(&false) && !example.contains(['~', '$']);
            faults.extend(self.command(&session, example, runs).err().map(|fault| format!("--help: {fault:#}")));
        }
        Ok(faults)
    }

    /// Runs a command if it `runs` and has its data, and returns its output; or else parses it.
    fn command(&self, session: &Session<'_>, command: &str, runs: bool) -> Result<Option<String>> {
        if runs && (self.data.is_some() || !command.contains("$MLT_DATA")) {
            self.ran.fetch_add(1, Relaxed);
            return session.run(command).map(Some);
        }
        self.parsed.fetch_add(1, Relaxed);
        usage::check_xtask(command)?;
        session.parse(command).map(|()| None)
    }
}

/// Lists the files in and below a folder, but for hidden ones and what was built.
fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        match entry.path() {
            _ if entry.file_name().to_string_lossy().starts_with('.') || entry.file_name() == "target" => {}
            path if path.is_dir() => found.extend(files(&path)?),
            path => found.push(path),
        }
    }
    Ok(found)
}
