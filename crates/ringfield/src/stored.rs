//! Opening the folder of any job, and drawing its report again.

use std::path::{Path, PathBuf};

use ringfield_comm::{Comm, Error, Result};
use ringfield_formats::PendingFile;
use ringfield_formats::checkpoint::Kind;
use ringfield_report::Page;

use crate::cluster::{self, Profile};
use crate::folder::{CHECKPOINTS, REPORT, read_summary};
use crate::{em, nbody};

pub(crate) const UNFINISHED: &str = "This run has not finished.";

/// The `page` of a run that has not finished, with the reason.
pub(crate) fn ended_by(mut page: Page, error: &Error) -> Page {
    page.notices[0] =
        format!("{UNFINISHED} Its last job ended thus: {}.", error.to_string().replace('\n', "; "));
    page
}

/// What a folder holds.
pub enum Stored {
    /// A gravity run.
    Gravity(Box<nbody::History>),
    /// A Maxwell run.
    Maxwell(Box<em::History>),
    /// What `cluster bench` measured.
    Machine(Box<Profile>),
}

impl Stored {
    /// Reads `folder` on this rank, and changes nothing in it. Its run may be going on.
    pub fn open(folder: &Path) -> Result<Stored> {
        let kind = CHECKPOINTS.iter().find_map(|name| Kind::of(&folder.join(name)));
        let summary = kind.is_none().then(|| read_summary(folder)).transpose()?.flatten();
        let has = |key: &str| summary.as_ref().is_some_and(|summary| summary.get(key).is_some());
        let cause = if kind == Some(Kind::Gravity) || has("energy_initial") {
            return Ok(Stored::Gravity(nbody::History::open(folder)?.into()));
        } else if kind == Some(Kind::Maxwell) || has("unknowns") {
            return Ok(Stored::Maxwell(em::History::open(folder)?.into()));
        } else if folder.join(cluster::PROFILE_FILE).exists() {
            return Ok(Stored::Machine(Profile::read(&Comm::solo(), folder)?.into()));
        } else if folder.is_dir() {
            "holds no run of Ringfield"
        } else if folder.exists() {
            "is a file: give the run's folder"
        } else {
            "does not exist"
        };
        Err(Error::input(format!("{} {cause}", folder.display())))
    }

    /// Its report.
    pub fn page(&self) -> Result<Page> {
        match self {
            Stored::Gravity(history) => history.page(),
            Stored::Maxwell(history) => Ok(history.page()),
            Stored::Machine(profile) => Ok(profile.page()),
        }
    }
}

/// Draws the run in `folder`, in `output` or else in its `report.html`, and gives that path.
pub fn report(folder: &Path, output: Option<&Path>) -> Result<PathBuf> {
    let path = output.map_or(folder.join(REPORT), Path::to_owned);
    write_page(&Stored::open(folder)?.page()?.into_html(), &path).map(|()| path)
}

/// Refuses a `path` that cannot take a page. The name keeps a page from replacing an input.
pub(crate) fn check_page_path(path: &Path) -> Result<()> {
    match path
        .extension()
        .is_some_and(|end| ["html", "htm"].iter().any(|own| end.eq_ignore_ascii_case(own)))
    {
        true => PendingFile::new(path).map(drop),
        false => Err(Error::input("a report's name must end in .html").at(path.display())),
    }
}

/// Replaces the file at `path` by a [`Page`]'s `html`.
pub fn write_page(html: &str, path: &Path) -> Result<()> {
    check_page_path(path)?;
    PendingFile::write(path, html.as_bytes())
}
