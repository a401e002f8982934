//! Reads mail and Usenet messages. Only the subject and the body are used, because the other
//! headers do not describe the topic.

use hamcod_core::{Document, truncate_text};
use mail_parser::{MessageParser, MessagePart, PartFlags, PartKind};

use super::text;
use crate::limits::MAX_TITLE_CHARS;
use crate::lines::normalize_line_endings;
use crate::{ParseError, decode_text, read_html};

const MAX_PARTS: usize = 500;

pub(super) fn parse_mail(bytes: &[u8]) -> Result<Document, ParseError> {
    let bytes = &*normalize_line_endings(bytes.trim_ascii_start());
    // Attached messages are not read, so they are not decoded.
    let parser =
        MessageParser::new().max_parts(MAX_PARTS).max_depth(MAX_PARTS).max_encoded_nesting(0);
    let decoded = (!has_declared_encoding(&parser, bytes)).then(|| decode_text(bytes));
    let bytes = decoded.as_deref().map_or(bytes, str::as_bytes);
    let message = parser.parse(bytes).ok_or(ParseError::Empty)?;
    if message.parts().any(|part| part.flags().contains(PartFlags::LIMIT_REACHED)) {
        return Err(ParseError::TooManyParts(MAX_PARTS));
    }

    // A single part is the body even if it has an unusual text type.
    let bodies: Vec<String> = match message.parts().len() {
        1 => extract_body_text(message.root_part()).into_iter().collect(),
        _ => message.text_body().filter_map(extract_body_text).collect(),
    };
    Ok(Document {
        title: truncate_text(message.subject().unwrap_or_default(), MAX_TITLE_CHARS),
        text: text::normalize_text(&bodies.join("\n\n")),
        ..Document::default()
    })
}

/// Whether the message declares a charset, or is multipart so that each part can declare one.
fn has_declared_encoding(parser: &MessageParser, bytes: &[u8]) -> bool {
    let headers = parser.parse_headers(bytes);
    let content_type = headers.as_ref().and_then(|headers| headers.content_type());
    content_type
        .is_some_and(|header| header.has_attribute("charset") || header.has_attribute("boundary"))
}

fn extract_body_text(part: MessagePart) -> Option<String> {
    let text = part.text()?;
    Some(if matches!(part.kind(), PartKind::Html) { read_html(&text).text } else { text.into() })
}
