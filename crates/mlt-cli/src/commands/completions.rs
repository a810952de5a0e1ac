//! `mlt completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::failure::Failure;
use crate::{Cli, terminal};

const EXAMPLES: &str = "Examples:
  mlt completions bash > mlt.bash
  mlt completions zsh > _mlt
  mlt completions fish > mlt.fish";

/// Print the script that lets a shell complete commands and options
#[derive(Debug, Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<(), Failure> {
        // The generator panics if a write fails, as one to a closed pipe does.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "mlt", &mut script);
        Ok(terminal::print(&String::from_utf8_lossy(&script))?)
    }
}
