//! Writes the Netscape bookmark format, which every browser imports.

use std::io::{self, Write};
use std::mem;

use hamcod_core::{CategoryEntry, CategoryPath, PageEntry, normalize_whitespace};
use html_escape::{encode_double_quoted_attribute as encode_attribute, encode_text};

use super::{TreeLayout, get_export_title, get_machine_confidence};

/// A top-level folder that is not a category.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RootFolder {
    Inbox,
    Toolbar,
}

#[derive(Default)]
pub(super) struct Bookmarks {
    open_root: Option<RootFolder>,
    /// The toolbar's links, which are found throughout the tree and written last.
    toolbar_links: Vec<u8>,
}

impl TreeLayout for Bookmarks {
    fn write_header(&self, out: &mut dyn Write, title: &str) -> io::Result<()> {
        let title = encode_text(title);
        writeln!(out, "<!DOCTYPE NETSCAPE-Bookmark-file-1>")?;
        writeln!(out, r#"<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">"#)?;
        writeln!(out, "<TITLE>{title}</TITLE>\n<H1>{title}</H1>\n<DL><p>")
    }

    /// `CATEGORY` makes the reader treat the folder as a category even if it is named "Unsorted".
    fn open_category(&mut self, out: &mut dyn Write, category: &CategoryEntry) -> io::Result<()> {
        if category.path.names().len() == 1 {
            self.enter_root(out, category.in_toolbar.then_some(RootFolder::Toolbar))?;
        }
        let indent = self.format_indent(category.path.names().len());
        let private = u8::from(category.private);
        let name = encode_text(category.path.name());
        writeln!(out, r#"{indent}<DT><H3 CATEGORY="true" PRIVATE="{private}">{name}</H3>"#)?;
        write_description(out, &indent, &category.description)?;
        writeln!(out, "{indent}<DL><p>")
    }

    /// A link of the toolbar is in a folder too only if a person has put it there.
    fn write_page(
        &mut self,
        out: &mut dyn Write,
        page: &PageEntry,
        path: &CategoryPath,
    ) -> io::Result<()> {
        if page.in_toolbar {
            write_link(&mut self.toolbar_links, "        ", page)?;
            if page.labelled_category().is_none() {
                return Ok(());
            }
        }
        if path.is_root() {
            self.enter_root(out, Some(RootFolder::Inbox))?;
        }
        write_link(out, &self.format_indent(path.names().len() + 1), page)
    }

    fn close_category(&mut self, out: &mut dyn Write, depth: usize) -> io::Result<()> {
        if depth == 0 {
            if !self.toolbar_links.is_empty() {
                self.enter_root(out, Some(RootFolder::Toolbar))?;
                out.write_all(&self.toolbar_links)?;
            }
            self.enter_root(out, None)?;
        }
        writeln!(out, "{}</DL><p>", self.format_indent(depth))
    }
}

impl Bookmarks {
    fn enter_root(&mut self, out: &mut dyn Write, root: Option<RootFolder>) -> io::Result<()> {
        match mem::replace(&mut self.open_root, root) {
            previous if previous == root => return Ok(()),
            Some(_) => writeln!(out, "    </DL><p>")?,
            None => {}
        }
        let heading = match root {
            Some(RootFolder::Inbox) => "<H3>Unsorted</H3>",
            Some(RootFolder::Toolbar) => r#"<H3 PERSONAL_TOOLBAR_FOLDER="true">Bookmarks bar</H3>"#,
            None => return Ok(()),
        };
        writeln!(out, "    <DT>{heading}\n    <DL><p>")
    }

    fn format_indent(&self, depth: usize) -> String {
        "    ".repeat(depth + usize::from(self.open_root.is_some()))
    }
}

fn write_link(out: &mut dyn Write, indent: &str, page: &PageEntry) -> io::Result<()> {
    let document = &page.document;
    write!(out, "{indent}<DT><A")?;
    if let Some(url) = &document.url {
        write!(out, r#" HREF="{}""#, encode_attribute(url.as_str()))?;
    }
    if let Some(added) = page.added_at {
        write!(out, r#" ADD_DATE="{}""#, added.timestamp())?;
    }
    if !document.tags.is_empty() {
        write!(out, r#" TAGS="{}""#, encode_attribute(&document.tags.join(",")))?;
    }
    if !page.note.is_empty() {
        write!(out, r#" NOTE="{}""#, encode_attribute(&page.note).replace('\n', "&#10;"))?;
    }
    if let Some(confidence) = get_machine_confidence(page) {
        write!(out, r#" PLACED_BY="machine" CONFIDENCE="{confidence}""#)?;
    }
    let private = u8::from(page.private);
    writeln!(out, r#" PRIVATE="{private}">{}</A>"#, encode_text(&get_export_title(page)))?;
    write_description(out, indent, &document.description)
}

fn write_description(out: &mut dyn Write, indent: &str, description: &str) -> io::Result<()> {
    match description {
        "" => Ok(()),
        _ => writeln!(out, "{indent}<DD>{}", encode_text(&normalize_whitespace(description))),
    }
}
