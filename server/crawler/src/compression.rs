//! Decodes a body's `Content-Encoding` as leniently as browsers do.

use std::io::{self, Read};

use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};

use crate::FetchError;

pub(crate) const GZIP_SIGNATURE: &[u8] = b"\x1f\x8b";
const BROTLI_BUFFER_BYTES: usize = 4096;

/// Fails as soon as the output exceeds `limit` bytes.
pub(crate) fn decompress_body(
    content_encoding: &str,
    compressed: &[u8],
    limit: usize,
) -> Result<Vec<u8>, FetchError> {
    let mut body = Vec::new();
    let mut append_output = |decoder: &mut dyn Read| -> io::Result<bool> {
        let remaining_bytes = limit.saturating_add(1) - body.len();
        decoder.take(remaining_bytes as u64).read_to_end(&mut body).map(|_| body.len() <= limit)
    };
    let is_within_limit = match content_encoding.trim() {
        "gzip" | "x-gzip" => {
            // Bytes after the last member are ignored.
            let mut rest = compressed;
            loop {
                match append_output(&mut GzDecoder::new(&mut rest)) {
                    Ok(true) if rest.starts_with(GZIP_SIGNATURE) => {}
                    result => break result,
                }
            }
        }
        "deflate" if has_zlib_header(compressed) => {
            append_output(&mut ZlibDecoder::new(compressed))
        }
        "deflate" => append_output(&mut DeflateDecoder::new(compressed)),
        "br" => append_output(&mut brotli_decompressor::Decompressor::new(
            compressed,
            BROTLI_BUFFER_BYTES,
        )),
        "zstd" | "compress" => {
            Err(io::Error::other(format!("it is compressed with {content_encoding}")))
        }
        // Servers put `identity`, `none` and even a charset here.
        _ => append_output(&mut &*compressed),
    };
    if is_within_limit.map_err(FetchError::from_read_error)? {
        Ok(body)
    } else {
        Err(FetchError::TooLarge(limit))
    }
}

/// RFC 1950: the method is 8, and the first two bytes are a multiple of 31.
fn has_zlib_header(bytes: &[u8]) -> bool {
    bytes.first_chunk().is_some_and(|&header: &[u8; 2]| {
        header[0] & 0x0f == 8 && u16::from_be_bytes(header).is_multiple_of(31)
    })
}
