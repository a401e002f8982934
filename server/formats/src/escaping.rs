//! Escapes the `&` and `<` that exporters leave bare, before a tokenizer misreads them.

use std::io::{self, Cursor, Read};

use crate::lines::Lines;

/// A `<` starts one of these tags wherever it is.
const STRUCTURE_TAGS: &str = "dl dt dd h3";
/// A `<` starts one of these only if the whole tag is well formed. Descriptions contain them.
const OTHER_TAGS: &str = "a b blockquote body br code div em font h1 h2 h4 h5 h6 head hr html i img \
    li meta ol p pre small span strong sub sup table td th title tr tt u ul";
/// Bounds the look-ahead for each `<` and `&`.
const MAX_TAG_BYTES: usize = 4096;
const MAX_REFERENCE_BYTES: usize = 34;

/// Rewrites its input one line at a time.
pub(crate) struct LineFilter<R, F> {
    lines: Lines<R>,
    rewrite_line: F,
    line: Vec<u8>,
    output: Cursor<Vec<u8>>,
}

impl<R: Read, F: FnMut(&[u8], &mut Vec<u8>)> LineFilter<R, F> {
    /// `rewrite_line` appends the replacement of a line, with its ending, to its second argument.
    pub fn new(input: R, rewrite_line: F) -> Self {
        Self { lines: Lines::new(input), rewrite_line, line: Vec::new(), output: Cursor::default() }
    }
}

impl<R: Read, F: FnMut(&[u8], &mut Vec<u8>)> Read for LineFilter<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.output.position() >= self.output.get_ref().len() as u64 {
            self.output.set_position(0);
            self.output.get_mut().clear();
            if self.lines.read_line(&mut self.line).map_err(io::Error::other)? {
                (self.rewrite_line)(&self.line, self.output.get_mut());
            }
        }
        self.output.read(buffer)
    }
}

/// HTML decodes some references without their semicolon, which turns `&reg_id=` into `®_id=`.
pub(crate) fn escape_ampersands(line: &[u8], output: &mut Vec<u8>) {
    escape_line(line, output, |_| true);
}

/// Also escapes each `<` that starts no tag, since `i<n` would extend to the next bookmark's `>`.
pub(crate) fn escape_bookmark_line(line: &[u8], output: &mut Vec<u8>) {
    escape_line(line, output, |index| is_tag_start(line, index));
}

fn escape_line(line: &[u8], output: &mut Vec<u8>, is_tag_start: impl Fn(usize) -> bool) {
    let mut copied_count = 0;
    for index in memchr::memchr2_iter(b'&', b'<', line) {
        let escape: &[u8] = match line[index] {
            b'&' if !is_reference(&line[index + 1..]) => b"&amp;",
            b'<' if !is_tag_start(index) => b"&lt;",
            _ => continue,
        };
        output.extend_from_slice(&line[copied_count..index]);
        output.extend_from_slice(escape);
        copied_count = index + 1;
    }
    output.extend_from_slice(&line[copied_count..]);
}

fn is_reference(rest: &[u8]) -> bool {
    let rest = rest.strip_prefix(b"#").unwrap_or(rest);
    let name =
        rest.iter().take(MAX_REFERENCE_BYTES).take_while(|byte| byte.is_ascii_alphanumeric());
    let length = name.count();
    length > 0 && rest.get(length) == Some(&b';')
}

fn is_tag_start(line: &[u8], index: usize) -> bool {
    let rest = &line[index + 1..line.len().min(index + MAX_TAG_BYTES)];
    let previous = line[..index].trim_ascii_end();
    if rest.starts_with(b"!") {
        let is_closed = !rest.starts_with(b"!--") || memchr::memmem::find(rest, b"-->").is_some();
        let is_header =
            rest.first_chunk::<8>().is_some_and(|start| start.eq_ignore_ascii_case(b"!doctype"))
                || rest.starts_with(b"!-- This is an automatically generated file");
        return is_header || is_closed && rest.starts_with(b"!--");
    }
    let rest = rest.strip_prefix(b"/").unwrap_or(rest);
    let (name, rest) =
        rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count());
    let is_name_in =
        |names: &str| names.split(' ').any(|known| known.as_bytes().eq_ignore_ascii_case(name));
    let follows_term =
        previous.last_chunk::<4>().is_some_and(|end| end.eq_ignore_ascii_case(b"<dt>"));
    match rest {
        [b'>', ..] | [b'/', b'>', ..] => is_name_in(STRUCTURE_TAGS) || is_name_in(OTHER_TAGS),
        [space, rest @ ..] if space.is_ascii_whitespace() => {
            // A bookmark's tag may span lines, or exceed `MAX_TAG_BYTES` with its icon.
            let starts_item = follows_term || previous.is_empty();
            (is_name_in(STRUCTURE_TAGS) || is_name_in("a")) && starts_item
                || (is_name_in(STRUCTURE_TAGS) || is_name_in(OTHER_TAGS))
                    && starts_with_attribute(rest)
        }
        _ => false,
    }
}

/// Whether `rest` starts with `name="`, with `name=value` in a tag that closes, or with the tag's end.
fn starts_with_attribute(rest: &[u8]) -> bool {
    let rest = rest.trim_ascii_start();
    let length =
        rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte)).count();
    match &rest[length..] {
        [b'>', ..] | [b'/', b'>', ..] => length == 0,
        [b'=', value @ ..] if length > 0 => {
            let next_bracket = value.iter().find(|byte| b"<>".contains(byte));
            value.starts_with(b"\"") || next_bracket == Some(&b'>')
        }
        _ => false,
    }
}
