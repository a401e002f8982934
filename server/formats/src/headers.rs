//! The block of `Name: value` lines at the start of a mail message or a saved HTTP response.

use std::borrow::Cow;

/// Excludes `Message-ID`, which some web servers send too.
const MAIL_HEADERS: [&str; 7] =
    ["from", "to", "subject", "received", "newsgroups", "return-path", "delivered-to"];
const RESPONSE_HEADERS: [&str; 4] = ["content-type", "content-length", "last-modified", "server"];

/// The bytes before the first blank line, which are not necessarily valid headers.
pub(crate) struct Headers<'a> {
    block: &'a [u8],
    pub body: &'a [u8],
}

impl<'a> Headers<'a> {
    pub fn parse(bytes: &'a [u8]) -> Self {
        let bytes = bytes.trim_ascii_start();
        let lines = bytes.split_inclusive(|&byte| byte == b'\n');
        let length = lines.take_while(|line| !line.trim_ascii().is_empty()).map(<[u8]>::len).sum();
        let (block, body) = bytes.split_at(length);
        Self { block, body: body.trim_ascii_start() }
    }

    pub fn get(&self, header_name: &str) -> Option<&'a [u8]> {
        let mut fields = self.iter_lines().filter_map(parse_field);
        fields
            .find(|(name, _)| name.eq_ignore_ascii_case(header_name.as_bytes()))
            .map(|field| field.1)
    }

    /// Empty if the header is absent.
    pub fn get_text(&self, header_name: &str) -> Cow<'a, str> {
        String::from_utf8_lossy(self.get(header_name).unwrap_or_default())
    }

    pub fn is_mail(&self) -> bool {
        self.is_header_block_with(&MAIL_HEADERS)
    }

    pub fn is_http_response(&self) -> bool {
        self.block.starts_with(b"HTTP/") || self.is_header_block_with(&RESPONSE_HEADERS)
    }

    /// Whether most lines are valid headers and one of `names` is present. Archives contain
    /// malformed header lines.
    fn is_header_block_with(&self, names: &[&str]) -> bool {
        let unfolded = || self.iter_lines().filter(|line| !matches!(line, [b' ' | b'\t', ..]));
        !self.block.starts_with(b"<")
            && unfolded().filter_map(parse_field).count() * 2 > unfolded().count()
            && names.iter().any(|name| self.get(name).is_some())
    }

    fn iter_lines(&self) -> impl Iterator<Item = &'a [u8]> {
        self.block.split_inclusive(|&byte| byte == b'\n')
    }
}

fn parse_field(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (name, rest) = line.split_at(line.iter().position(|&byte| byte == b':')?);
    let is_name = !name.is_empty() && name.iter().all(u8::is_ascii_graphic);
    is_name.then(|| (name, rest[1..].trim_ascii()))
}
