//! `mlt man`.

use std::fs;
use std::path::PathBuf;

use clap::{Args, Command, CommandFactory};

use super::output;
use crate::Cli;
use crate::failure::Failure;

const EXAMPLES: &str = "Examples:
  mlt man share/man/man1";

/// Write the manual pages: mlt.1, and one for each command
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Man {
    /// The folder to write them into, which is made if need be
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Man {
    pub fn run(self) -> Result<(), Failure> {
        fs::create_dir_all(&self.folder).map_err(|error| {
            Failure::data(format_args!("{}: cannot make the folder: {error}", self.folder.display()))
        })?;
        let mut command = Cli::command().disable_help_subcommand(true);
        command.build();
        self.write(&command)
    }

    fn write(&self, command: &Command) -> Result<(), Failure> {
        let page = clap_mangen::Man::new(command.clone()).source(concat!("mlt ", env!("CARGO_PKG_VERSION")));
        let mut text = Vec::new();
        page.render(&mut text)?;
        // The help ends with examples, whose lines must not be filled, or with a theorem.
        let text = String::from_utf8_lossy(&text).replace(".SH EXTRA\nExamples:\n", ".SH EXAMPLES\n.nf\n");
        let text = text.replace(".SH EXTRA\n", ".SH NOTES\n");
        output::write(&self.folder.join(page.get_filename()), text.as_bytes())?;
        command.get_subcommands().try_for_each(|command| self.write(command))
    }
}
