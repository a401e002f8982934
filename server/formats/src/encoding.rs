//! Converts bytes to text, for files, web pages and feeds alike. Declared encodings are not read,
//! because headers and documents often name the wrong one.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::mem;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::input::{BoxedReader, peek_bytes};

/// The number of bytes, from the first that is not ASCII, from which the encoding is detected.
const SAMPLE_BYTES: usize = 64 << 10;
/// The number of ASCII bytes before the sample that give its first word.
const CONTEXT_BYTES: usize = 32;

/// Invalid bytes become U+FFFD.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let start = Encoding::iso_2022_jp_ascii_valid_up_to(bytes).saturating_sub(CONTEXT_BYTES);
    detect_encoding(&bytes[start..bytes.len().min(start + SAMPLE_BYTES)]).decode(bytes).0
}

fn detect_encoding(sample: &[u8]) -> &'static Encoding {
    // chardetng rules out UTF-8 at the first invalid byte, such as that of a truncated title.
    let count_characters = |text: &str| text.chars().filter(|c| !c.is_ascii()).count();
    let valid_count: usize =
        sample.utf8_chunks().map(|chunk| count_characters(chunk.valid())).sum();
    if valid_count > 0 && valid_count >= 2 * (sample.utf8_chunks().count() - 1) {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Allow);
    detector.feed(sample, sample.len() < SAMPLE_BYTES);
    detector.guess(None, Utf8Detection::Allow)
}

/// Like [`decode_text`], for a stream. UTF-8 is not validated, so that an invalid byte affects only
/// its own row.
pub(crate) enum TextReader {
    Ascii(BufReader<BoxedReader>),
    Decoding(BoxedReader),
}

impl TextReader {
    pub fn new(input: BoxedReader) -> Self {
        Self::Ascii(BufReader::with_capacity(SAMPLE_BYTES, input))
    }
}

impl Read for TextReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let input = match self {
            Self::Ascii(input) => input,
            Self::Decoding(input) => return input.read(buffer),
        };
        let chunk = input.fill_buf()?;
        let ascii_count = Encoding::iso_2022_jp_ascii_valid_up_to(chunk);
        let has_other_bytes = ascii_count < chunk.len();
        if !has_other_bytes {
            return input.read(buffer);
        }
        let rest = mem::replace(input, BufReader::new(Box::new(io::empty())));
        let (head, rest) = peek_bytes(Box::new(rest), ascii_count + SAMPLE_BYTES)?;
        let encoding = detect_encoding(&head[ascii_count.saturating_sub(CONTEXT_BYTES)..]);
        *self = Self::Decoding(match encoding {
            _ if encoding == UTF_8 => rest,
            _ => Box::new(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(rest)),
        });
        self.read(buffer)
    }
}
