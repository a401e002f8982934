use std::io::{BufReader, Read};

use serde::de::DeserializeOwned;

use crate::Format;

/// Each message is worded to follow a file name and a colon.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("it is another kind of file")]
    WrongMagic,
    #[error("it was saved in format {found}, and this version reads format {expected}")]
    UnsupportedVersion { found: u32, expected: u32 },
    #[error("it is damaged")]
    Corrupt,
    #[error("it cannot be read: {0}")]
    Io(String),
}

/// Reads frames sequentially, buffering only the current one.
pub struct Reader<R> {
    input: BufReader<R>,
    buffer: Vec<u8>,
}

impl<R: Read> Reader<R> {
    pub fn open(input: R, format: Format) -> Result<Self, Error> {
        let mut reader =
            Self { input: BufReader::with_capacity(64 << 10, input), buffer: Vec::new() };
        if reader.read_bytes(format.magic.len() as u64)? != format.magic {
            return Err(Error::WrongMagic);
        }
        match u32::from_ne_bytes(reader.read_array()?) {
            found if found == format.version => Ok(reader),
            found => Err(Error::UnsupportedVersion { found, expected: format.version }),
        }
    }

    pub fn read_frame<T: DeserializeOwned>(&mut self) -> Result<T, Error> {
        let length = u64::from_le_bytes(self.read_array()?);
        let frame = self.read_bytes(length.saturating_add(size_of::<u32>() as u64))?;
        let (body, &checksum) = frame.split_last_chunk().ok_or(Error::Corrupt)?;
        if body.len() as u64 != length || crc32fast::hash(body) != u32::from_le_bytes(checksum) {
            return Err(Error::Corrupt);
        }
        postcard::from_bytes_exact(body).map_err(|_| Error::Corrupt)
    }

    /// Checks that there are no trailing bytes.
    pub fn finish(mut self) -> Result<(), Error> {
        if self.read_bytes(1)?.is_empty() { Ok(()) } else { Err(Error::Corrupt) }
    }

    fn read_array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        self.read_bytes(N as u64)?.try_into().map_err(|_| Error::Corrupt)
    }

    /// Returns fewer than `byte_count` bytes at the end of the file. A corrupt length may be huge,
    /// so the buffer grows only as bytes are read.
    fn read_bytes(&mut self, byte_count: u64) -> Result<&[u8], Error> {
        self.buffer.clear();
        match self.input.by_ref().take(byte_count).read_to_end(&mut self.buffer) {
            Ok(_) => Ok(&self.buffer),
            Err(error) => Err(Error::Io(error.to_string())),
        }
    }
}
