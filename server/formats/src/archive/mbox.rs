//! Reads an mbox file: a sequence of messages, each preceded by a `From ` line.

use std::io::Read;

use crate::ParseError;
use crate::file_name::FileName;
use crate::format::PageFormat;
use crate::limits::MAX_FILE_BYTES;
use crate::lines::Lines;
use crate::page;
use crate::sink::RowSink;

pub(crate) fn read_mbox(input: impl Read, sink: &mut RowSink) -> Result<(), ParseError> {
    let mut message = Vec::new();
    let mut first_line = 1;
    let mut end_message = |line, message: &[u8]| match message {
        [] => Ok(()),
        _ => {
            sink.push(line, page::read_page(PageFormat::Mail, &FileName::from_path(None), message))
        }
    };
    // The offset in `message` of the last line, if it may be a separator without a date.
    let mut undated_separator = None;
    Lines::new(input).for_each_line(|line_number, line| {
        if let Some(offset) = undated_separator.take().filter(|_| is_header(line)) {
            end_message(first_line, &message[..offset])?;
            message.clear();
            first_line = line_number - 1;
        }
        if line_number == 1 || is_separator(line) {
            end_message(first_line, &message)?;
            message.clear();
            first_line = line_number;
        } else if message.len() <= MAX_FILE_BYTES {
            let has_only_sender =
                line.starts_with(b"From ") && !line[5..].trim_ascii().contains(&b' ');
            undated_separator = has_only_sender.then_some(message.len());
            let quote_count = line.iter().take_while(|&&byte| byte == b'>').count();
            let is_escaped = quote_count > 0 && line[quote_count..].starts_with(b"From ");
            message.extend(line[usize::from(is_escaped)..].iter().chain(b"\n"));
        }
        Ok(())
    })?;
    end_message(first_line, &message)
}

fn is_header(line: &[u8]) -> bool {
    let name_length =
        line.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'-').count();
    name_length > 0 && line.get(name_length) == Some(&b':')
}

/// Some programs leave `From ` unescaped in a body, so a separator line must also contain a time
/// and a year, or else be followed by a header.
fn is_separator(line: &[u8]) -> bool {
    let has_pattern = |pattern: &[u8]| {
        let is_match = |(byte, expected): (&u8, &u8)| {
            byte == expected || *expected == b'0' && byte.is_ascii_digit()
        };
        line.windows(pattern.len()).any(|part| part.iter().zip(pattern).all(is_match))
    };
    line.starts_with(b"From ") && has_pattern(b"0:00") && has_pattern(b" 0000")
}
