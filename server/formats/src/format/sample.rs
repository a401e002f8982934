//! Heuristics that recognise each text format from a file's first lines.

use super::{Collection, PREFIX_BYTES};
use crate::ParseError;
use crate::json::JsonLayout;
use crate::lists::skos::{self, RdfSyntax};
use crate::table::is_http_url;

const SAMPLE_LINES: usize = 20;

/// The head of a file in lower case, for matching only.
pub(super) struct Sample(pub String);

impl Sample {
    pub fn from_head(head: &[u8]) -> Self {
        Self(String::from_utf8_lossy(head.trim_ascii_start()).to_ascii_lowercase())
    }

    pub fn get_prefix(&self) -> &str {
        &self.0[..self.0.floor_char_boundary(PREFIX_BYTES)]
    }

    fn iter_lines(&self) -> impl Iterator<Item = &str> {
        self.0.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty())
    }

    fn get_first_lines(&self) -> Vec<&str> {
        self.iter_lines().take(SAMPLE_LINES).collect()
    }

    pub fn detect_json_layout(&self, is_named_json: bool) -> Option<JsonLayout> {
        let lines = self.get_first_lines();
        let rows = lines.iter().filter(|line| starts_with_bracket(line, '{', &['"'])).count();
        let is_array = starts_with_bracket(&self.0, '[', &['{'])
            || lines == ["[]"]
            || self.0.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with("\"http"));
        let is_indented = match lines[..] {
            ["{", second, ..] => second.starts_with('"'),
            [first, second, ..] if starts_with_bracket(first, '{', &['"']) => {
                first.ends_with(['[', '{']) || first.ends_with(',') && second.starts_with('"')
            }
            _ => false,
        };
        if is_array || is_indented {
            return Some(JsonLayout::Bracketed);
        }
        let has_rows = starts_with_bracket(&self.0, '{', &['"', '\'', '}'])
            || (rows > 0 && rows * 2 >= lines.len())
            || (is_named_json && self.iter_lines().any(|line| line.starts_with('{')));
        has_rows.then_some(JsonLayout::Lines)
    }

    /// Rejects formats that are one object with a title, which would otherwise be read as one page.
    pub fn reject_unsupported_json(&self) -> Result<(), ParseError> {
        let has_marker = |marker| self.get_prefix().contains(marker);
        if has_marker("\"version\"") && has_marker("jsonfeed.org") {
            Err(ParseError::Unsupported("a JSON Feed"))
        } else {
            Ok(())
        }
    }

    pub fn is_bookmarks(&self) -> bool {
        self.0.starts_with('<') && self.get_prefix().contains("<!doctype netscape-bookmark-file")
    }

    /// Some bookmark services omit the doctype.
    pub fn has_dated_bookmark(&self) -> bool {
        let first = self.0.split_once("<dt><a ").and_then(|(_, rest)| rest.split('>').next());
        self.0.starts_with('<') && first.is_some_and(|tag| tag.contains("add_date="))
    }

    /// Pocket's and Instapaper's exports are plain lists under headings.
    pub fn is_reading_list_export(&self) -> bool {
        let titles = ["<title>pocket export</title>", "<title>instapaper: export</title>"];
        self.0.starts_with('<') && titles.iter().any(|title| self.get_prefix().contains(title))
    }

    pub fn is_turtle_vocabulary(&self, extension: &str) -> bool {
        let first_statement =
            self.iter_lines().find(|line| !line.starts_with('#')).unwrap_or_default();
        let is_turtle = matches!(extension, "ttl" | "nt")
            || ["@prefix ", "@base ", "prefix ", "<http"]
                .iter()
                .any(|start| first_statement.starts_with(start));
        is_turtle && self.0.contains(skos::NAMESPACE)
    }

    /// Whether every line starts with a URL, and most continue with ` | ` and a title.
    pub fn is_tab_list(&self) -> bool {
        let lines = self.get_first_lines();
        let is_url = |text: &str| text.contains(':') && !text.contains([' ', '\t']);
        let titled_count = lines.iter().filter(|line| line.contains(" | ")).count();
        lines.iter().all(|line| line.split(" |").next().is_some_and(is_url))
            && self.0.contains("://")
            && titled_count * 2 >= lines.len()
    }

    /// The name of the first tag, if the file starts with markup.
    pub fn find_root_element(&self) -> Option<&str> {
        let mut tags = self.0.strip_prefix('<')?.split('<');
        let tag = tags.find(|tag| tag.starts_with(|c: char| c.is_ascii_alphabetic()))?;
        tag.split(|c: char| c.is_whitespace() || c == '>').next()
    }

    pub fn is_xml(&self) -> bool {
        match self.find_root_element() {
            Some(
                "rss" | "feed" | "opml" | "rdf" | "rdf:rdf" | "svg" | "urlset" | "xbel" | "posts",
            ) => true,
            _ => self.0.starts_with("<?xml") && !self.0.contains("<html"),
        }
    }

    pub fn detect_xml_format(&self) -> Result<Collection, ParseError> {
        match self.find_root_element() {
            Some("opml") => Ok(Collection::Opml),
            Some("xbel" | "posts") => Ok(Collection::Xml),
            Some("rdf" | "rdf:rdf") if self.0.contains(skos::NAMESPACE) => {
                Ok(Collection::Skos(RdfSyntax::Xml))
            }
            Some("rdf" | "rdf:rdf")
                if self.0.contains("<topic") || self.0.contains("<externalpage") =>
            {
                Ok(Collection::Rdf)
            }
            _ => Err(ParseError::Unsupported("XML of another kind, such as a feed")),
        }
    }

    pub fn is_html(&self) -> bool {
        let has_element =
            |tag| self.get_prefix().contains(&format!("<{tag}")) && self.ends_with_end_tag(tag);
        self.0.starts_with("<!doctype html")
            || self.find_root_element().is_some_and(|root| root == "html" || self.0.contains("</"))
            || ["html", "body"].into_iter().any(has_element)
    }

    /// Prose may mention a tag, but only an HTML page ends with its end tag.
    fn ends_with_end_tag(&self, tag: &str) -> bool {
        self.0.trim_end().ends_with(&format!("</{tag}>"))
    }

    pub fn is_table(&self) -> bool {
        const COLUMNS: [&str; 6] = ["url", "link", "title", "name", "description", "category"];
        let lines = self.get_first_lines();
        ['\t', ',', ';'].into_iter().any(|separator| {
            let rows: Vec<Vec<&str>> =
                lines.iter().map(|line| split_cells(line, separator)).collect();
            let is_header =
                |row: &Vec<&str>| row.iter().filter(|cell| COLUMNS.contains(cell)).count() >= 2;
            let is_page_row =
                |row: &Vec<&str>| row.len() >= 2 && row.iter().copied().any(is_http_url);
            let is_grid = rows.len() >= 3
                && rows.iter().all(|row| row.len() >= 2 && row.len() == rows[0].len())
                && !lines[0].contains(&format!("{separator} "))
                && !lines[0].ends_with(separator);
            rows.first().is_some_and(is_header)
                || (rows.len() >= 2 && rows.iter().all(is_page_row))
                || is_grid
        })
    }

    pub fn is_url_list(&self) -> bool {
        let lines = self.get_first_lines();
        lines.len() >= 2 && lines.into_iter().all(is_http_url)
    }
}

fn starts_with_bracket(text: &str, bracket: char, next: &[char]) -> bool {
    text.strip_prefix(bracket).is_some_and(|rest| rest.trim_start().starts_with(next))
}

fn split_cells(line: &str, separator: char) -> Vec<&str> {
    line.split(separator).map(|cell| cell.trim_matches([' ', '"'])).collect()
}
