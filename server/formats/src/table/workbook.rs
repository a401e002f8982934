//! An Excel workbook (xlsx), each of whose sheets is a table.

use std::fmt::Display;
use std::io::{self, Cursor, Read};
use std::iter;

use calamine::{Data, Reader, Xlsx};
use zip::ZipArchive;

use super::{MAX_COLUMNS, trim_cells};
use crate::ParseError;
use crate::input::read_limited;
use crate::sink::RowSink;

/// The whole file is held in memory.
const MAX_BYTES: usize = 128 << 20;
const MAX_UNPACKED_BYTES: usize = 1 << 30;

pub(crate) fn read_workbook(input: impl Read, sink: &mut RowSink) -> Result<(), ParseError> {
    let bytes = read_limited(input, "workbook", MAX_BYTES)?;
    validate_archive(&bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(to_parse_error)?;
    let file = sink.file.clone();
    let mut skipped_sheets = Vec::new();
    for sheet in workbook.sheet_names() {
        sink.file = file.with_member(format_args!("sheet {sheet}"));
        // A chart has a sheet of its own, with no cells.
        let Ok(mut reader) = workbook.worksheet_cells_reader(&sheet) else {
            skipped_sheets.push((sink.file.clone(), ParseError::NoColumns));
            continue;
        };
        let mut cells = iter::from_fn(|| reader.next_cell().transpose()).fuse().peekable();
        let rows = iter::from_fn(|| {
            let mut next = match cells.next()? {
                Ok(cell) => Some(cell),
                Err(error) => return Some(Err(to_parse_error(error))),
            };
            let row_index = next.as_ref()?.get_position().0;
            let mut row = Vec::new();
            while let Some(cell) = next {
                let column = cell.get_position().1 as usize;
                let value = cell.get_value();
                if column < MAX_COLUMNS {
                    row.resize(row.len().max(column + 1), String::new());
                    row[column] = format_cell(&value.clone().into());
                }
                next = cells
                    .next_if(|cell| {
                        cell.as_ref().is_ok_and(|cell| cell.get_position().0 == row_index)
                    })
                    .and_then(Result::ok);
            }
            Some(Ok((u64::from(row_index) + 1, Ok(trim_cells(row.iter().map(String::as_str))))))
        });
        match super::read_table(rows, sink) {
            Err(error @ (ParseError::NoColumns | ParseError::PasswordColumn(_))) => {
                skipped_sheets.push((sink.file.clone(), error));
            }
            result => result?,
        }
    }
    if sink.is_empty() && !skipped_sheets.is_empty() {
        let password_sheet =
            skipped_sheets.into_iter().find(|(_, error)| *error != ParseError::NoColumns);
        let (location, error) = password_sheet.unwrap_or((file, ParseError::NoColumns));
        sink.file = location;
        return Err(error);
    }
    skipped_sheets.into_iter().try_for_each(|(sheet, error)| {
        sink.file = sheet;
        sink.push(0, Err(error))
    })
}

/// Decompresses every member once to check the total size, because declared sizes may be false.
fn validate_archive(bytes: &[u8]) -> Result<(), ParseError> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(to_parse_error)?;
    let mut remaining_bytes = MAX_UNPACKED_BYTES as u64;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(to_parse_error)?;
        remaining_bytes -= io::copy(&mut part.take(remaining_bytes), &mut io::sink())?;
        if remaining_bytes == 0 {
            return Err(ParseError::TooLarge {
                unit: "unpacked workbook",
                limit: MAX_UNPACKED_BYTES,
            });
        }
    }
    Ok(())
}

fn format_cell(cell: &Data) -> String {
    match cell {
        Data::Error(_) => String::new(),
        // Past this serial number, the library's arithmetic overflows.
        Data::DateTime(days) if (0.0..3e6).contains(&days.as_f64()) => {
            days.as_datetime().map(|time| time.to_string()).unwrap_or_default()
        }
        _ => cell.to_string(),
    }
}

fn to_parse_error(error: impl Display) -> ParseError {
    ParseError::Unreadable(error.to_string())
}
