//! The commands that solve nothing. Rank 0 carries them out, and gets the text to print.

use std::path::PathBuf;

use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;
use ringfield_comm::{Comm, Result};

use super::arguments::Arguments;
use crate::{EXAMPLES, Example, Page, write_page};

#[derive(Subcommand)]
pub enum Tool {
    /// Draw a run's report again, even if the run has not finished
    Report {
        /// The folder of a run, or of `cluster bench`
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The page to write [default: DIR/report.html]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// List the built-in examples, or write one out
    Example {
        /// The one to write
        name: Option<String>,
        /// The folder to write it in [default: this one]
        #[arg(short, long, value_name = "DIR", requires = "name")]
        output: Option<PathBuf>,
    },
    /// Print a script with which a shell completes commands and options
    Completions { shell: Shell },
}

impl Tool {
    pub fn execute(self) -> Result<String> {
        Ok(match self {
            Tool::Report { folder, output } => {
                format!("wrote {}", crate::report(&folder, output.as_deref())?.display())
            }
            Tool::Example { name: None, .. } => {
                let line = |example: &Example| format!("{:20}{}\n", example.name(), example.about);
                String::from_iter(EXAMPLES.iter().map(line))
                    + "\nto write one out: ringfield example NAME"
            }
            Tool::Example { name: Some(name), output } => {
                let example = Example::named(&name)?;
                let paths = example.write(&output.unwrap_or_default())?;
                let names = Vec::from_iter(paths.iter().map(|path| path.display().to_string()));
                format!("wrote {}\nto run it: {}", names.join(" and "), example.command(&paths[0]))
            }
            Tool::Completions { shell } => {
                let (mut script, names) = (Vec::new(), EXAMPLES.each_ref().map(Example::name));
                let mut command = Arguments::command().mut_subcommand("example", |example| {
                    example.mut_arg("name", |name| name.value_parser(names))
                });
                clap_complete::generate(shell, &mut command, "ringfield", &mut script);
                String::from_utf8_lossy(&script).into()
            }
        })
    }
}

/// Has rank 0 write `page` to any `output`, and gives the line to add to the result. Collective.
pub fn draw(world: &Comm, output: Option<PathBuf>, page: impl FnOnce() -> Page) -> Result<String> {
    let Some(path) = output else { return Ok(String::new()) };
    world
        .on_root(|| write_page(&page().into_html(), &path))
        .map(|_| format!("\ndrawn in {}", path.display()))
}
