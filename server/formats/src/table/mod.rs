//! Reads tables: CSV, TSV and Excel workbooks.

mod columns;
pub(crate) mod password;
pub(crate) mod text;
pub(crate) mod workbook;

use self::columns::Columns;
pub(crate) use self::columns::is_http_url;
use self::password::PasswordDetector;
use crate::ParseError;
use crate::sink::RowSink;

/// The header must be among this many leading non-empty rows.
const HEADER_SEARCH_ROWS: usize = 20;
/// The order of day and month is inferred from this many rows, and from later rows if it is still
/// unknown.
const LOOK_AHEAD_ROWS: usize = 1000;
const LOOK_AHEAD_BYTES: usize = 8 << 20;
/// Further columns are ignored.
const MAX_COLUMNS: usize = 1024;

/// A line number, and the trimmed cells up to the last that is not empty.
type Record = (u64, Result<Vec<String>, ParseError>);

fn trim_cells<'a>(cells: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut cells: Vec<String> = cells.take(MAX_COLUMNS).map(|cell| cell.trim().into()).collect();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

fn is_non_empty(record: &Result<Record, ParseError>) -> bool {
    !matches!(record, Ok((_, Ok(cells))) if cells.is_empty())
}

fn read_table(
    records: impl Iterator<Item = Result<Record, ParseError>>,
    sink: &mut RowSink,
) -> Result<(), ParseError> {
    let mut detector = PasswordDetector::default();
    let mut records = records.filter(is_non_empty).map(|record| {
        if let Ok((_, Ok(cells))) = &record {
            detector.check_row(cells)?;
        }
        record
    });
    let mut lookahead = Vec::new();
    let mut bytes = 0;
    while lookahead.len() < LOOK_AHEAD_ROWS && bytes < LOOK_AHEAD_BYTES {
        let Some(record) = records.next().transpose()? else { break };
        bytes += record.1.iter().flatten().map(String::len).sum::<usize>();
        lookahead.push(record);
    }
    if lookahead.is_empty() {
        return Ok(());
    }
    let (columns, first_data_index) =
        Columns::find(&lookahead, &sink.context).ok_or(ParseError::NoColumns)?;
    if let Some((_, Ok(header))) = lookahead[..first_data_index].last() {
        password::check_header(header)?;
    }
    columns.report_layout();
    lookahead.drain(..first_data_index);
    lookahead.iter().flat_map(|(_, cells)| cells).for_each(|cells| columns.infer_date_order(cells));
    for record in lookahead.into_iter().map(Ok).chain(records) {
        let (line, cells) = record?;
        for entry in cells
            .and_then(|cells| columns.parse_row(&cells))
            .unwrap_or_else(|error| vec![Err(error)])
        {
            sink.push(line, entry)?;
        }
    }
    Ok(())
}
