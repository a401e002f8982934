//! Finds a header with a password column, in a table or in text that would be read as another format.

use super::columns::is_known_name;
use super::{HEADER_SEARCH_ROWS, trim_cells};
use crate::password::{is_password_name, normalize_name};
use crate::{HtmlPage, ParseError};

/// Other columns of password exports, apart from those that are imported.
const ACCOUNT_NAMES: [&str; 14] = [
    "username",
    "user",
    "userid",
    "login",
    "loginname",
    "loginusername",
    "loginuri",
    "account",
    "email",
    "host",
    "hostname",
    "service",
    "otpauth",
    "totp",
];
/// Password columns only beside an account column: "Pass" may also be a test result.
const ABBREVIATIONS: [&str; 2] = ["pass", "pw"];
const MAX_NAME_WORDS: usize = 4;
/// Two spaces separate the columns of aligned text.
const TEXT_SEPARATORS: [&str; 5] = [",", ";", "\t", "|", "  "];

/// Checks a table's rows in order. A password name counts if the rest of its row looks like a
/// header. Below another header more evidence is required, because the row may be data.
#[derive(Default)]
pub(super) struct PasswordDetector {
    row_count: usize,
    is_past_header: bool,
}

impl PasswordDetector {
    pub fn check_row(&mut self, cells: &[String]) -> Result<(), ParseError> {
        let may_be_first_header = !self.is_past_header && self.row_count < HEADER_SEARCH_ROWS;
        self.row_count += 1;
        if cells.iter().any(|cell| cell.contains("://")) {
            // The first row may be a title that names the export's source.
            self.is_past_header |= self.row_count > 1;
            return Ok(());
        }
        let count_known = || cells.iter().filter(|cell| is_column_name(cell)).count();
        let Some(column) = cells.iter().find(|cell| is_password_column(cell, cells)) else {
            self.is_past_header |= may_be_first_header && count_known() >= 2;
            return Ok(());
        };
        let is_header = if may_be_first_header {
            let filled_count = cells.iter().filter(|cell| !cell.is_empty()).count();
            count_known() >= 1 || (filled_count >= 2 && cells.iter().all(|cell| is_label(cell)))
        } else {
            count_known() >= 2
        };
        if is_header { Err(build_error(column)) } else { Ok(()) }
    }
}

/// Fails if a row that is known to be the header has a password column.
pub(super) fn check_header(header: &[String]) -> Result<(), ParseError> {
    let column = header.iter().find(|cell| is_password_column(cell, header));
    column.map_or(Ok(()), |column| Err(build_error(column)))
}

fn build_error(column: &str) -> ParseError {
    ParseError::PasswordColumn(column.trim_matches('"').to_owned())
}

fn is_account_name(cell: &str) -> bool {
    ACCOUNT_NAMES.contains(&normalize_name(cell).as_str())
}

fn is_column_name(cell: &str) -> bool {
    is_label(cell) && (is_account_name(cell) || is_known_name(&normalize_name(cell)))
}

fn is_password_column(cell: &str, row: &[String]) -> bool {
    let is_abbreviation = || {
        ABBREVIATIONS.iter().any(|name| cell.eq_ignore_ascii_case(name))
            && row.iter().any(|other| is_account_name(other))
    };
    (is_password_name(cell) || is_abbreviation()) && is_label(cell)
}

/// False for a clause of prose or a fragment of source code.
fn is_label(cell: &str) -> bool {
    cell.split_whitespace().nth(MAX_NAME_WORDS).is_none()
        && !cell.contains(['=', ';', '{', '}', '<', '>'])
        && !cell.ends_with(['.', '!'])
        && cell.contains('(') == cell.contains(')')
}

/// Fails if the text holds a table with a password column, under any separator but `parsed_with`.
/// That one is left to the table's parser, which handles quoted line breaks.
pub(crate) fn check_text(text: &str, parsed_with: Option<u8>) -> Result<(), ParseError> {
    for separator in TEXT_SEPARATORS {
        if separator.as_bytes() == parsed_with.as_slice() {
            continue;
        }
        let lines = text.split(['\n', '\r']).filter(|line| !line.trim().is_empty());
        let split_line = |line: &str| {
            if !line.contains(separator) {
                return Vec::new();
            }
            trim_cells(line.split(separator).map(|cell| cell.trim().trim_matches(['"', '\''])))
        };
        let detector = PasswordDetector { is_past_header: parsed_with.is_some(), row_count: 0 };
        check_rows(detector, lines.map(split_line))?;
    }
    Ok(())
}

/// Fails if the page has a `<table>` with a password column.
pub(crate) fn check_html(page: &HtmlPage) -> Result<(), ParseError> {
    let rows = page.find_elements(&["tr"]).map(|row| {
        // A cell that contains a nested table is layout, and only its first text nodes are read.
        let read_cell = |cell: scraper::ElementRef| cell.text().take(4).collect::<String>();
        let cells: Vec<_> = row.child_elements().map(read_cell).collect();
        trim_cells(cells.iter().map(String::as_str))
    });
    // Menus and sign-in forms are laid out as tables too, so a header needs the stronger evidence.
    check_rows(PasswordDetector { is_past_header: true, row_count: 0 }, rows)
}

/// Outside a table file, a row is a header only if another row of several cells follows it.
fn check_rows(
    mut detector: PasswordDetector,
    rows: impl Iterator<Item = Vec<String>>,
) -> Result<(), ParseError> {
    let mut rows = rows.peekable();
    while let Some(cells) = rows.next() {
        let result = detector.check_row(&cells);
        if rows.peek().is_some_and(|next| next.len() >= 2) {
            result?;
        }
    }
    Ok(())
}
