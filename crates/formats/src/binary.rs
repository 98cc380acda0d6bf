//! Numbers at known places in a binary file, in either byte order.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Little,
    Big,
}

impl Order {
    pub(crate) const BOTH: [Order; 2] = [Order::Little, Order::Big];

    /// The integer that `bytes` starts with.
    #[inline]
    pub(crate) fn u32(self, bytes: &[u8]) -> u32 {
        let value = u32::from_le_bytes(*bytes.first_chunk().expect("the caller has counted"));
        if self == Order::Big { value.swap_bytes() } else { value }
    }

    #[inline]
    fn u64(self, bytes: &[u8]) -> u64 {
        let value = u64::from_le_bytes(*bytes.first_chunk().expect("the caller has counted"));
        if self == Order::Big { value.swap_bytes() } else { value }
    }

    /// The integer of `WIDTH` bytes that `bytes` starts with.
    #[inline]
    pub(crate) fn integer<const WIDTH: usize>(self, bytes: &[u8]) -> u64 {
        if WIDTH == 4 { self.u32(bytes).into() } else { self.u64(bytes) }
    }

    /// The floating-point number of `WIDTH` bytes that `bytes` starts with.
    #[inline]
    pub(crate) fn float<const WIDTH: usize>(self, bytes: &[u8]) -> f64 {
        match WIDTH {
            4 => f32::from_bits(self.u32(bytes)).into(),
            _ => f64::from_bits(self.u64(bytes)),
        }
    }

    /// Three of them.
    #[inline]
    pub(crate) fn vector<const WIDTH: usize>(self, bytes: &[u8]) -> [f64; 3] {
        let bytes = &bytes[..3 * WIDTH];
        [0, 1, 2].map(|axis| self.float::<WIDTH>(&bytes[axis * WIDTH..]))
    }
}

/// A file that is read or written in pieces, at any offset.
pub(crate) struct Pieces {
    file: File,
    buffer: Vec<u8>,
    /// When it was opened.
    pub(crate) length: u64,
}

impl Pieces {
    pub(crate) fn open(path: &Path) -> io::Result<Pieces> {
        let file = File::open(path)?;
        Ok(Pieces { length: file.metadata()?.len(), file, buffer: Vec::new() })
    }

    pub(crate) fn create(path: &Path) -> io::Result<Pieces> {
        Ok(Pieces { file: File::create_new(path)?, buffer: Vec::new(), length: 0 })
    }

    pub(crate) fn read(&mut self, offset: u64, length: usize) -> io::Result<&[u8]> {
        if offset.saturating_add(length as u64) > self.length {
            return Err(io::Error::other(format!("it is cut short, at {} bytes", self.length)));
        }
        self.buffer.resize(self.buffer.len().max(length), 0);
        self.file.seek(SeekFrom::Start(offset))?;
        self.file.read_exact(&mut self.buffer[..length])?;
        Ok(&self.buffer[..length])
    }

    /// Moves `offset` past the bytes.
    pub(crate) fn write(&mut self, offset: &mut u64, bytes: &[u8]) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(*offset))?;
        *offset += bytes.len() as u64;
        self.file.write_all(bytes)
    }
}
