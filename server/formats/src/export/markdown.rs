//! Writes a Markdown list of links.

use std::io::{self, Write};

use hamcod_core::{CategoryEntry, CategoryPath, PageEntry, PageUrl, normalize_whitespace};

use super::{TreeLayout, get_export_title, get_machine_confidence};

/// The first line of an export. It makes the reader treat every heading as a category, even one
/// without links.
pub(crate) const SIGNATURE: &str = "<!-- hamcod directory -->";
pub(crate) const PRIVATE_MARKER: &str = "<!-- private -->";
/// Followed by the confidence, in a comment after a link that the model placed.
pub(crate) const MACHINE_MARKER: &str = "machine";
/// The number of heading levels below the title. Deeper categories are written as list items.
const HEADING_LEVELS: usize = 5;

pub(super) struct Markdown;

impl TreeLayout for Markdown {
    fn write_header(&self, out: &mut dyn Write, title: &str) -> io::Result<()> {
        writeln!(out, "{SIGNATURE}\n\n# {}\n", escape_text(title))
    }

    fn open_category(&mut self, out: &mut dyn Write, category: &CategoryEntry) -> io::Result<()> {
        let depth = category.path.names().len();
        let name = escape_text(category.path.name());
        if depth > HEADING_LEVELS {
            let name = format!("**{name}**");
            return write_item(out, depth - 1, &name, &category.description, category.private);
        }
        writeln!(
            out,
            "\n#{} {name}{}\n",
            "#".repeat(depth),
            format_private_marker(category.private)
        )?;
        if !category.description.is_empty() {
            writeln!(out, "{}\n", escape_text(&category.description))?;
        }
        category.attribution.iter().try_for_each(|credit| {
            writeln!(out, "> {}\n", format_link(&credit.text, credit.url.as_str()))
        })
    }

    fn write_page(
        &mut self,
        out: &mut dyn Write,
        page: &PageEntry,
        path: &CategoryPath,
    ) -> io::Result<()> {
        let url = page.document.url.as_ref().map_or("", PageUrl::as_str);
        let title = get_export_title(page);
        let link = format_link(if title.is_empty() { url } else { &title }, url);
        let marker = get_machine_confidence(page)
            .map(|confidence| format!("<!-- {MACHINE_MARKER} {confidence} -->"));
        let link = link + &marker.unwrap_or_default();
        write_item(out, path.names().len(), &link, &page.document.description, page.private)
    }
}

fn write_item(
    out: &mut dyn Write,
    parent_depth: usize,
    name: &str,
    description: &str,
    private: bool,
) -> io::Result<()> {
    let indent = "  ".repeat(parent_depth.saturating_sub(HEADING_LEVELS));
    let dash = if description.is_empty() { "" } else { " - " };
    writeln!(
        out,
        "{indent}- {name}{dash}{}{}",
        escape_text(description),
        format_private_marker(private)
    )
}

fn format_private_marker(private: bool) -> String {
    if private { format!(" {PRIVATE_MARKER}") } else { String::new() }
}

fn format_link(text: &str, url: &str) -> String {
    // An ampersand can start an entity only if a semicolon follows.
    let may_have_entity = url.contains(';');
    let target = escape_chars(url, |_, c| r"\<>()".contains(c) || c == '&' && may_have_entity);
    if url.contains(char::is_whitespace) {
        format!("[{}](<{target}>)", escape_text(text))
    } else {
        format!("[{}]({target})", escape_text(text))
    }
}

/// Escapes `text` so that it is literal at any position in a line.
fn escape_text(text: &str) -> String {
    let text = normalize_whitespace(text);
    let after_number = text.find(|c: char| !c.is_ascii_digit());
    escape_chars(&text, |index, c| {
        r"\`*_[]<>&#|~${".contains(c) || Some(index) == after_number && "-+=.)".contains(c)
    })
}

fn escape_chars(text: &str, is_special: impl Fn(usize, char) -> bool) -> String {
    let escaped = |(index, c)| is_special(index, c).then_some('\\').into_iter().chain([c]);
    text.char_indices().flat_map(escaped).collect()
}
