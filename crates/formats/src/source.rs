//! Opening files of bodies, or standard input, and telling their format from their content.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use ringfield_comm::{Error, Result};
use tempfile::NamedTempFile;

use crate::read::{Reader, read_error};
use crate::snapshot::{self, Opener, split};
use crate::{gadget_binary, gadget_hdf5, horizons, table, tipsy};

/// The path that stands for standard input.
const STANDARD_INPUT: &str = "-";
/// The bytes that the format is told from.
const SNIFFED: u64 = 16_384;

/// A file whose first bytes have been looked at.
struct Source {
    path: PathBuf,
    start: Vec<u8>,
    rest: Box<dyn Read>,
}

fn is_standard_input(path: &Path) -> bool {
    path == Path::new(STANDARD_INPUT)
}

/// What messages call the input that `paths` make up.
pub fn input_name(paths: &[PathBuf]) -> String {
    match paths {
        [] => "the system".into(),
        [path] if is_standard_input(path) => "standard input".into(),
        [path] => path.display().to_string(),
        [first, others @ ..] => format!("{} and {} more", first.display(), others.len()),
    }
}

impl Source {
    fn open(path: &Path) -> Result<Source> {
        let (path, rest): (PathBuf, io::Result<Box<dyn Read>>) = if is_standard_input(path) {
            (input_name(&[path.into()]).into(), Ok(Box::new(io::stdin())))
        } else {
            let path = split::first_part(path);
            let file = File::open(&path).map(|file| Box::new(file) as _);
            (path, file)
        };
        let mut start = Vec::new();
        let sniff = |mut rest: Box<dyn Read>| {
            rest.by_ref().take(SNIFFED).read_to_end(&mut start).map(|_| rest)
        };
        let rest = rest.and_then(sniff).map_err(|cause| read_error(&path, cause))?;
        Ok(Source { path, start, rest })
    }

    fn opener(&self) -> Option<Opener> {
        let formats: [(bool, Opener); 3] = [
            (gadget_hdf5::recognises(&self.start), gadget_hdf5::open),
            (gadget_binary::recognises(&self.start), gadget_binary::open),
            (tipsy::recognises(&self.start), tipsy::open),
        ];
        formats.into_iter().find(|format| format.0).map(|format| format.1)
    }

    fn into_bytes(self) -> impl Read {
        Cursor::new(self.start).chain(self.rest)
    }

    /// A snapshot is not read in order, so what comes through a pipe goes into a file first.
    fn spool(self) -> Result<NamedTempFile> {
        let copy = |mut file: NamedTempFile| {
            io::copy(&mut self.into_bytes(), file.as_file_mut()).map(|_| file)
        };
        NamedTempFile::new().and_then(copy).map_err(|cause| {
            Error::failure(format!("cannot keep the piped snapshot under TMPDIR: {cause}"))
        })
    }
}

pub(crate) fn open(paths: &[PathBuf]) -> Result<Box<dyn Reader>> {
    let (first, others) = paths.split_first().ok_or_else(|| Error::input("no file is named"))?;
    let source = Source::open(first)?;
    let (path, opener) = (source.path.clone(), source.opener());
    let stranger = |path: &Path| {
        Error::input("only Horizons tables, or the files of one snapshot, are read together")
            .at(path.display())
    };
    if let Some(opener) = opener {
        let is_piped = is_standard_input(first) || !path.is_file();
        let spool = is_piped.then(|| source.spool()).transpose()?;
        let reader = snapshot::Reader::open(&path, spool, opener)?;
        match others.iter().find(|other| !reader.includes(other)) {
            Some(other) => Err(stranger(other)),
            None => Ok(Box::new(reader)),
        }
    } else if horizons::recognises(&source.start) {
        let mut tables = horizons::parse(&path, source.into_bytes())?;
        for other in others {
            match Source::open(other)? {
                source if !horizons::recognises(&source.start) => return Err(stranger(other)),
                source => {
                    tables.extend(horizons::parse(&source.path.clone(), source.into_bytes())?)
                }
            }
        }
        Ok(Box::new(horizons::Reader::new(tables)?))
    } else if source.start.starts_with(b"\x1f\x8b") {
        let cause = "it is compressed by gzip. Unpack it, or pipe it through zcat and read -";
        Err(Error::input(cause).at(path.display()))
    } else if others.is_empty() {
        Ok(Box::new(table::Reader::open(&path, source.into_bytes())?))
    } else {
        Err(stranger(&path))
    }
}
