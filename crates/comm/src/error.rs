//! Errors that all ranks agree on, so that none is left waiting for one that gave up.

use std::fmt;

use crate::{Comm, Operation};

/// A result whose error can be agreed on.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault an error is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The input or the options cannot be used.
    Input,
    /// The work started and could not be finished.
    Failure,
    /// Nobody's: the work was stopped in good order, and can go on later.
    Stopped,
}

/// A foreseen error, with a message for the user that gives its cause and place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// An error in the input or the options.
    pub fn input(message: impl Into<String>) -> Error {
        Error { kind: ErrorKind::Input, message: message.into() }
    }

    /// A failure of work that had started.
    pub fn failure(message: impl Into<String>) -> Error {
        Error { kind: ErrorKind::Failure, message: message.into() }
    }

    /// An orderly stop before the end.
    pub fn stopped(message: impl Into<String>) -> Error {
        Error { kind: ErrorKind::Stopped, message: message.into() }
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The same error, with `place` ahead of its message.
    pub fn at(self, place: impl fmt::Display) -> Error {
        Error { message: format!("{place}: {}", self.message), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl Comm {
    /// Gives each rank its own value if all succeeded, and otherwise the error of the lowest rank
    /// that failed. Collective.
    pub fn agree<T>(&self, result: Result<T>) -> Result<T> {
        let Some(speaker) = self.first_rank_where(result.is_err()) else {
            return result;
        };
        let own = result.err().unwrap_or_else(|| Error::input(""));
        let kinds = [ErrorKind::Input, ErrorKind::Failure, ErrorKind::Stopped];
        let kind = kinds[self.broadcast_value(own.kind as usize, speaker)];
        Err(Error { kind, message: self.broadcast_text(&own.message, speaker) })
    }

    /// Runs `work` on rank 0 alone, which gets the value. Every rank gets the error. Collective.
    pub fn on_root<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        self.agree(self.is_root().then(work).transpose())
    }

    /// The lowest rank on which `condition` holds. Collective.
    pub fn first_rank_where(&self, condition: bool) -> Option<usize> {
        let own = if condition { self.rank() } else { self.size() };
        let first = self.all_reduce_value(own as u64, Operation::Min) as usize;
        (first < self.size()).then_some(first)
    }
}
