use std::io::{self, Write};

use postcard::SerializerError;
use postcard::ser_flavors::Flavor;
use serde::Serialize;

use crate::Format;

/// Writes frames sequentially. It makes many small writes, so `W` should be buffered.
pub struct Writer<W>(W);

impl<W: Write> Writer<W> {
    pub fn new(mut output: W, format: Format) -> io::Result<Self> {
        output.write_all(&format.magic)?;
        output.write_all(&format.version.to_ne_bytes())?;
        Ok(Self(output))
    }

    pub fn write_frame(&mut self, value: &impl Serialize) -> io::Result<()> {
        let length = postcard::serialized_size(value).map_err(io::Error::other)?;
        self.0.write_all(&(length as u64).to_le_bytes())?;
        let body = ChecksumWriter { output: &mut self.0, hasher: crc32fast::Hasher::new() };
        postcard::serialize_with_flavor(value, body).map_err(|error| match error {
            SerializerError::PushError(error) | SerializerError::FinalizeError(error) => error,
            other => io::Error::other(other),
        })
    }
}

/// Forwards bytes to `output`, and appends their checksum on `finalize`.
struct ChecksumWriter<W> {
    output: W,
    hasher: crc32fast::Hasher,
}

impl<W: Write> Flavor for ChecksumWriter<W> {
    type Output = ();
    type PushError = io::Error;
    type FinalizeError = io::Error;

    fn try_push(&mut self, byte: u8) -> io::Result<()> {
        self.try_extend(&[byte])
    }

    fn try_extend(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.hasher.update(bytes);
        self.output.write_all(bytes)
    }

    fn finalize(mut self) -> io::Result<()> {
        self.output.write_all(&self.hasher.finalize().to_le_bytes())
    }
}
