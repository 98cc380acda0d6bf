//! A text file's lines, however they end.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// In bytes. A row of a hundred columns is a twentieth of it.
const MAX_LINE: usize = 65_536;

pub(crate) struct Lines {
    text: BufReader<Box<dyn Read>>,
    line: Vec<u8>,
    /// Of the current line, from 1.
    number: usize,
    after_carriage_return: bool,
}

impl Lines {
    pub(crate) fn new(bytes: impl Read + 'static) -> Lines {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let text = BufReader::with_capacity(MAX_LINE, Box::new(text) as Box<dyn Read>);
        Lines { text, line: Vec::new(), number: 0, after_carriage_return: false }
    }

    pub(crate) fn number(&self) -> usize {
        self.number
    }

    pub(crate) fn current(&self) -> &[u8] {
        &self.line
    }

    /// Moves to the next line, if there is one.
    pub(crate) fn advance(&mut self) -> Result<bool, String> {
        self.line.clear();
        self.number += 1;
        loop {
            let buffer = self.text.fill_buf().map_err(|cause| cause.to_string())?;
            if std::mem::take(&mut self.after_carriage_return) && buffer.starts_with(b"\n") {
                self.text.consume(1);
                continue;
            }
            let end = memchr::memchr3(b'\n', b'\r', 0, buffer);
            let (length, ending) = (end.unwrap_or(buffer.len()), end.map(|end| buffer[end]));
            self.line.extend_from_slice(&buffer[..length]);
            self.text.consume(length + usize::from(end.is_some()));
            self.after_carriage_return = ending == Some(b'\r');
            if ending == Some(0) {
                return Err("this is binary data, but not HDF5, Gadget-2 or Tipsy".into());
            } else if self.line.len() > MAX_LINE {
                return Err(format!("the line is longer than the limit of {MAX_LINE} bytes"));
            } else if end.is_some() || length == 0 {
                return Ok(end.is_some() || !self.line.is_empty());
            }
        }
    }
}
