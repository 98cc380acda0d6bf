//! The examples that come with the program.

use std::fs;
use std::path::{Path, PathBuf};

use ringfield_comm::{Error, Result};
use ringfield_formats::{PendingFile, suggest, write_error};

/// A case, with the files that it needs.
pub struct Example {
    /// What it shows.
    pub about: &'static str,
    /// The words after `ringfield` that use it, with `{}` for its first file.
    command: &'static str,
    /// Each one's name and text.
    pub files: &'static [(&'static str, &'static str)],
}

macro_rules! example {
    ($command:expr, [$($file:literal),+], $about:literal) => {
        Example { about: $about, command: $command, files: &[$(($file, include_str!(concat!("../cases/", $file)))),+] }
    };
}

const GRAVITY: &str = "nbody run {}";

/// All of them.
pub const EXAMPLES: [Example; 11] = [
    example!(GRAVITY, ["figure-eight.toml", "figure-eight.csv"], "Three equal masses on one orbit"),
    example!(
        GRAVITY,
        ["pythagorean.toml", "pythagorean.csv"],
        "Three bodies, until one is thrown out"
    ),
    example!(GRAVITY, ["outer-solar-system.toml"], "The giant planets and Pluto for 100,000 years"),
    example!(GRAVITY, ["kirkwood-gaps.toml"], "Asteroids in resonance with Jupiter"),
    example!(GRAVITY, ["core-collapse.toml"], "A star cluster whose core collapses"),
    example!(GRAVITY, ["tidal-tails.toml"], "A star cluster that a galaxy pulls apart"),
    example!(GRAVITY, ["galaxy-merger.toml"], "Two disc galaxies that merge, by multipoles"),
    example!(
        GRAVITY,
        ["textbook-line.toml", "textbook-line.txt"],
        "The four bodies of Pacheco's textbook"
    ),
    example!("em run {}", ["reflector-dipole.oth"], "A 2.45 GHz dipole in front of a plate"),
    example!(
        "cluster predict {} --bodies 800 --steps 1000 --gravity cyclic --ranks 1,2,4,8,16",
        ["textbook-cluster.json"],
        "The textbook's cluster, for predictions"
    ),
    example!(
        "cluster predict {} --bodies 1e7 --steps 100",
        ["large-cluster.json"],
        "A large cluster of today, for predictions"
    ),
];

impl Example {
    /// The one called `name`.
    pub fn named(name: &str) -> Result<&'static Example> {
        let is_called = |example: &&Example| {
            [example.name(), example.files[0].0].iter().any(|own| own.eq_ignore_ascii_case(name))
        };
        EXAMPLES.iter().find(is_called).ok_or_else(|| {
            let names = EXAMPLES.each_ref().map(Example::name);
            Error::input(format!("there is no example `{name}`. {}", suggest(name, &names)))
        })
    }

    /// Its first file's, without the extension.
    pub fn name(&self) -> &'static str {
        self.files[0].0.split('.').next().unwrap_or_default()
    }

    /// The command that uses it, once its first file is at `path`.
    pub fn command(&self, path: &Path) -> String {
        format!("ringfield {}", self.command.replace("{}", &path.display().to_string()))
    }

    /// Writes its files in `folder`, and gives their paths. It replaces none that differs.
    pub fn write(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let files = Vec::from_iter(
            self.files.iter().map(|(name, text)| (folder.join(name), text.as_bytes())),
        );
        let differs = |(path, text): &&(PathBuf, &[u8])| {
            path.exists() && fs::read(path).ok().as_deref() != Some(text)
        };
        if let Some((path, _)) = files.iter().find(differs) {
            let cause = "it is there already, and is not the example's. Move it, or choose a folder with -o";
            return Err(Error::input(cause).at(path.display()));
        }
        fs::create_dir_all(folder)
            .map_err(|cause| Error::input(write_error(folder, cause).to_string()))?;
        files
            .into_iter()
            .map(|(path, text)| PendingFile::write(&path, text).map(|()| path))
            .collect()
    }
}
