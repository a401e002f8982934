//! The binary layout of derived files: a magic number, a version, then frames. A frame is a length,
//! a postcard-encoded value and its CRC-32. Frames are streamed one at a time, so a large file is
//! never in memory twice.

pub mod packed;
mod reader;
mod writer;

pub use reader::{Error, Reader};
pub use writer::Writer;

/// The header that identifies a file type.
#[derive(Clone, Copy)]
pub struct Format {
    pub magic: [u8; 8],
    /// Stored in native byte order, like [`packed`] vectors, so a machine with the opposite byte
    /// order rejects the file.
    pub version: u32,
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT: Format = Format { magic: *b"EXAMPLES", version: 2 };

    fn write_example(format: Format) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes, format).unwrap();
        writer.write_frame(&"rye").and_then(|()| writer.write_frame(&[1_u64 << 40, 2])).unwrap();
        bytes
    }

    fn read_example(bytes: &[u8]) -> Result<(String, [u64; 2]), Error> {
        let mut reader = Reader::open(bytes, FORMAT)?;
        let values = (reader.read_frame()?, reader.read_frame()?);
        reader.finish().map(|()| values)
    }

    #[test]
    fn values_round_trip_and_any_bit_flip_truncation_or_trailing_byte_is_rejected() {
        let bytes = write_example(FORMAT);
        assert_eq!(read_example(&bytes), Ok(("rye".into(), [1 << 40, 2])));
        for bit in 0..bytes.len() * 8 {
            let mut flipped = bytes.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            assert!(
                read_example(&flipped).is_err() && read_example(&bytes[..bit / 8]).is_err(),
                "{bit}"
            );
        }
        assert_eq!(read_example(&[&bytes[..], &[0]].concat()), Err(Error::Corrupt));
    }

    #[test]
    fn wrong_magic_and_version_have_their_own_errors() {
        assert_eq!(
            read_example(&write_example(Format { magic: *b"ANOTHERS", ..FORMAT })),
            Err(Error::WrongMagic)
        );
        let newer = write_example(Format { version: 3, ..FORMAT });
        assert_eq!(read_example(&newer), Err(Error::UnsupportedVersion { found: 3, expected: 2 }));
    }
}
