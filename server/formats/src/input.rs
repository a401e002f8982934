//! Decompression and look-ahead for input streams.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::ParseError;
use crate::limits::MAX_TREE_BYTES;

pub(crate) type BoxedReader = Box<dyn Read + Send>;

const GZIP_SIGNATURE: &[u8] = b"\x1f\x8b";
/// Firefox's container. It is followed by the decompressed size and one LZ4 block.
const MOZLZ4_SIGNATURE: &[u8] = b"mozLz40\0";

/// Decodes gzip, jsonlz4 and UTF-16, and strips a byte order mark. Other bytes are unchanged.
pub(crate) fn decode_stream(input: BoxedReader) -> Result<BoxedReader, ParseError> {
    let (signature, mut input) = peek_bytes(input, MOZLZ4_SIGNATURE.len())?;
    if signature.starts_with(GZIP_SIGNATURE) {
        input = Box::new(MultiGzDecoder::new(input));
    } else if signature == MOZLZ4_SIGNATURE {
        input = Box::new(Cursor::new(decompress_mozlz4(input)?));
    }
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)))
}

fn decompress_mozlz4(input: BoxedReader) -> Result<Vec<u8>, ParseError> {
    let unit = "Firefox backup";
    let bytes = read_limited(input, unit, MAX_TREE_BYTES)?;
    let (size, block) =
        bytes[MOZLZ4_SIGNATURE.len()..].split_first_chunk().ok_or(ParseError::Truncated)?;
    match u32::from_le_bytes(*size) as usize {
        size @ ..=MAX_TREE_BYTES => lz4_flex::block::decompress(block, size)
            .map_err(|error| ParseError::Unreadable(error.to_string())),
        _ => Err(ParseError::TooLarge { unit, limit: MAX_TREE_BYTES }),
    }
}

/// Reads all of `input`, which is one `unit`, and fails if it exceeds `limit` bytes.
pub(crate) fn read_limited(
    input: impl Read,
    unit: &'static str,
    limit: usize,
) -> Result<Vec<u8>, ParseError> {
    let mut bytes = Vec::new();
    if input.take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
        return Err(ParseError::TooLarge { unit, limit });
    }
    Ok(bytes)
}

/// Returns the first `length` bytes, and a reader that yields all of `input` from its start.
pub(crate) fn peek_bytes(
    mut input: BoxedReader,
    length: usize,
) -> io::Result<(Vec<u8>, BoxedReader)> {
    let mut head = Vec::with_capacity(length);
    input.by_ref().take(length as u64).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(input))))
}
