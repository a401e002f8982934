//! Reads plain text with one URL or one category per line.

use std::io::Read;

use hamcod_core::{CategoryPath, PageUrl};

use crate::ParseError;
use crate::category_stack::CategoryStack;
use crate::lines::{Lines, decode_utf8};
use crate::raw_entry::RawEntry;
use crate::sink::RowSink;

const TAB_WIDTH: usize = 8;
const MAX_NAME_WORDS: usize = 8;
/// A longer line with text before its URL is a paragraph.
const MAX_LINK_LINE_BYTES: usize = 400;
const MIN_TITLED_URLS: usize = 2;

/// Reads one URL per line, with any other text of the line as its title. A line without a URL is
/// the title of a bare URL on the next one. `#` starts a comment.
pub(crate) fn read_url_list(
    input: impl Read,
    private: bool,
    sink: &mut RowSink,
) -> Result<(), ParseError> {
    let mut push_entry = |(line, entry): (u64, Result<RawEntry, ParseError>)| {
        let entry = entry.map(|entry| RawEntry { private, ..entry });
        sink.push(line, entry.and_then(|entry| entry.into_page_entry(Ok(CategoryPath::default()))))
    };
    let mut pending_title: Option<(u64, String)> = None;
    let to_invalid_row =
        |(line, title): (u64, String)| (line, Ok(RawEntry { url: title, ..RawEntry::default() }));
    Lines::new(input).for_each_line(|line_number, line| {
        let text = decode_utf8(line.trim_ascii());
        if text.as_ref().is_ok_and(|text| is_decoration(text)) {
            return Ok(());
        }
        let mut entry = text.clone().map(parse_url_line);
        if let Ok(entry) = &mut entry
            && entry.title.is_empty()
            && is_link(entry)
            && let Some((_, title)) = pending_title.take_if(|(line, _)| *line + 1 == line_number)
        {
            entry.title = title;
        }
        pending_title.take().map(to_invalid_row).map_or(Ok(()), &mut push_entry)?;
        match (text, &entry) {
            (Ok(text), Ok(entry))
                if !entry.url.contains("://") && entry.url.parse::<PageUrl>().is_err() =>
            {
                pending_title = Some((line_number, text.to_owned()));
                Ok(())
            }
            _ => push_entry((line_number, entry)),
        }
    })?;
    pending_title.map(to_invalid_row).map_or(Ok(()), push_entry)
}

/// Whether `line` is empty, a comment, or the rule of a table.
fn is_decoration(line: &str) -> bool {
    line.starts_with('#') || !line.contains(char::is_alphanumeric)
}

/// Only a URL with a scheme may have a title.
fn is_link(RawEntry { url, title, .. }: &RawEntry) -> bool {
    let is_host = || title.is_empty() && url.contains(char::is_alphabetic) && !url.ends_with('.');
    url.parse::<PageUrl>().is_ok() && (url.contains("://") || is_host())
}

/// Whether most lines of `text` are links, or titles of the bare URL beneath them. A single line
/// must be only a URL, and a sentence that mentions one is no link.
pub(crate) fn is_url_list(text: &str) -> bool {
    let lines: Vec<&str> =
        text.split(['\n', '\r']).map(str::trim).filter(|line| !is_decoration(line)).collect();
    let (mut link_count, mut bare_count) = (0, 0);
    for line in &lines {
        let entry = parse_url_line(line);
        let is_prose = !line.starts_with(&entry.url)
            && (line.ends_with(['.', ',']) || line.len() > MAX_LINK_LINE_BYTES);
        if is_link(&entry) && !is_prose {
            link_count += 1;
            bare_count += usize::from(entry.title.is_empty());
        }
    }
    let has_title_lines = bare_count >= MIN_TITLED_URLS && bare_count * 2 >= lines.len();
    has_title_lines || link_count * 2 > lines.len() && (lines.len() > 1 || bare_count == 1)
}

/// Reads `URL title`, `title: URL`, `[title](URL) description` or `[[URL][title]]`.
fn parse_url_line(line: &str) -> RawEntry {
    let is_separator = |c: char| c.is_whitespace() || "|-–—:#*•".contains(c);
    let first_word = line.split(char::is_whitespace).next().unwrap_or_default();
    let start = ["https://", "http://"].iter().filter_map(|scheme| line.find(scheme)).min();
    // A scheme later in the first word belongs to a query, as in `example.org/?to=http://`.
    let start =
        start.filter(|&start| start >= first_word.len() || line[..start].ends_with(['(', '[']));
    let (before, rest) = line.split_at(start.unwrap_or(0));
    let (word, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    let (url, title, description) = if let Some(label) = before.strip_suffix("](")
        && let Some((url, _)) = word.rsplit_once(')')
    {
        (url, label.split_once('[').map_or(label, |(_, title)| title), &rest[url.len() + 1..])
    } else if before.ends_with("[[")
        && let Some((url, rest)) = rest.split_once(']')
    {
        let (title, description) = rest.split_once("]]").unwrap_or_default();
        (url, title.trim_start_matches('['), description)
    } else if before.contains(char::is_alphabetic) {
        let url = word.strip_suffix(')').filter(|_| before.ends_with('(')).unwrap_or(word);
        let title = strip_bullet(before).unwrap_or(before).trim_end_matches(['(', '<']);
        (url, title.trim_matches(is_separator), after)
    } else {
        let title = after.trim_start();
        let title = ["| ", "- ", "# "]
            .iter()
            .find_map(|marker| title.strip_prefix(marker))
            .unwrap_or(title);
        (word, if title == "|" { "" } else { title }, "")
    };
    RawEntry {
        url: url.trim_matches(['"', '<', '>']).into(),
        title: title.into(),
        description: description.trim_matches(is_separator).into(),
        ..RawEntry::default()
    }
}

/// Reads one category per line. Its parent is the last line with a smaller indent.
pub(crate) fn read_outline(input: impl Read, sink: &mut RowSink) -> Result<(), ParseError> {
    let mut stack = CategoryStack::default();
    Lines::new(input).for_each_line(|line_number, bytes| {
        let line = String::from_utf8_lossy(bytes);
        let Some((indent, name)) = parse_outline_line(&line) else { return Ok(()) };
        stack.pop_to_level(indent);
        let path = decode_utf8(bytes).and_then(|_| stack.get_child_path(name));
        stack.push(indent, path.clone())?;
        RawEntry::default()
            .to_category_entry(path)
            .map_or(Ok(()), |entry| sink.push(line_number, entry))
    })
}

/// Whether every line of `text` is a plausible category name, and some are indented below the
/// first.
pub(crate) fn is_outline(text: &str) -> bool {
    let items: Vec<_> = text.split(['\n', '\r']).filter_map(parse_outline_line).collect();
    let is_name = |name: &str| {
        name.split_whitespace().count() <= MAX_NAME_WORDS
            && !name.starts_with(['#', '<'])
            && !name.contains(['\t', '=', '{'])
            && !name.contains("://")
    };
    let sentences = items.iter().filter(|(_, name)| name.ends_with(['.', ',', ';', ':', '!', '?']));
    items.iter().all(|(_, name)| is_name(name))
        && sentences.count() * 10 < items.len()
        && items.iter().any(|(indent, _)| *indent > items[0].0)
}

fn parse_outline_line(line: &str) -> Option<(usize, &str)> {
    let whitespace = line.chars().take_while(|c| c.is_whitespace());
    let indent = whitespace.map(|c| if c == '\t' { TAB_WIDTH } else { 1 }).sum();
    let name = line.trim();
    (!name.is_empty()).then(|| (indent, strip_bullet(name).unwrap_or(name)))
}

/// Returns `line` without its `- `, `* ` or `1. ` prefix, or `None` if it has none.
pub(super) fn strip_bullet(line: &str) -> Option<&str> {
    let (marker, rest) = line.split_once([' ', '\t'])?;
    let is_number =
        marker.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u32>().is_ok());
    (is_number || matches!(marker, "-" | "*" | "+" | "•")).then(|| rest.trim_start())
}
