//! Writes CSV that is safe to open in a spreadsheet.

use std::io::{self, Write};

use chrono::SecondsFormat;
use hamcod_core::{CategoryEntry, CategoryPath, PageEntry, PageUrl};

use super::{TreeLayout, get_export_title, get_machine_confidence};

pub(crate) const HEADER: [&str; 11] = [
    "url",
    "title",
    "description",
    "category",
    "tags",
    "added",
    "private",
    "kind",
    "note",
    "placed_by",
    "confidence",
];

pub(super) struct Table;

impl TreeLayout for Table {
    fn write_header(&self, out: &mut dyn Write, _title: &str) -> io::Result<()> {
        write_csv_header(out, &HEADER)
    }

    fn open_category(&mut self, out: &mut dyn Write, category: &CategoryEntry) -> io::Result<()> {
        let path = category.path.to_string();
        let private = format_flag(category.private);
        write_csv_row(
            out,
            ["", "", &category.description, &path, "", "", private, "category", "", "", ""],
        )
    }

    fn write_page(
        &mut self,
        out: &mut dyn Write,
        page: &PageEntry,
        path: &CategoryPath,
    ) -> io::Result<()> {
        let document = &page.document;
        let url = document.url.as_ref().map_or("", PageUrl::as_str);
        let title = get_export_title(page);
        let path = path.to_string();
        let tags = document.tags.join(", ");
        let added = page.added_at.map(|time| time.to_rfc3339_opts(SecondsFormat::AutoSi, true));
        let added = added.unwrap_or_default();
        let private = format_flag(page.private);
        let confidence = get_machine_confidence(page).map(|confidence| confidence.to_string());
        let placed_by = if confidence.is_some() { "machine" } else { "" };
        let confidence = confidence.unwrap_or_default();
        write_csv_row(
            out,
            [
                url,
                &title,
                &document.description,
                &path,
                &tags,
                &added,
                private,
                "page",
                &page.note,
                placed_by,
                &confidence,
            ],
        )
    }
}

/// Without a byte order mark, Excel decodes UTF-8 with the system code page.
pub fn write_csv_header(out: &mut dyn Write, names: &[&str]) -> io::Result<()> {
    write!(out, "\u{feff}{}\r\n", names.join(","))
}

/// Quotes every cell, so that a spreadsheet that also splits at semicolons cannot start a new cell
/// inside one.
pub fn write_csv_row<const N: usize>(out: &mut dyn Write, cells: [&str; N]) -> io::Result<()> {
    let quote = |cell: &str| {
        let prefix = if needs_formula_escape(cell) { "'" } else { "" };
        format!("\"{prefix}{}\"", cell.replace('"', "\"\""))
    };
    write!(out, "{}\r\n", cells.map(quote).join(","))
}

/// Whether `cell` would be evaluated as a formula, or read back as an escaped formula.
pub(crate) fn needs_formula_escape(cell: &str) -> bool {
    let trimmed = cell.trim_start_matches(|c: char| c == '\'' || c.is_whitespace());
    trimmed.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

fn format_flag(flag: bool) -> &'static str {
    if flag { "yes" } else { "no" }
}
