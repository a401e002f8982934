//! A table of labelled numeric rows, rendered as text or HTML.

use std::iter::once;

use html_escape::encode_text;

/// The first row is the header. The first column holds row names, and the others values.
pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new(header: impl IntoIterator<Item = impl ToString>) -> Self {
        Self(vec![header.into_iter().map(|cell| cell.to_string()).collect()])
    }

    pub fn push_row(&mut self, name: impl ToString, values: impl IntoIterator<Item = String>) {
        self.0.push(once(name.to_string()).chain(values).collect());
    }

    pub fn to_text(&self) -> String {
        let column_width = |column: usize| {
            let cells = self.0.iter().filter_map(|row| row.get(column));
            cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
        };
        let widths: Vec<_> = (0..self.0[0].len()).map(column_width).collect();
        let pad_cell = |(column, (cell, &width)): (usize, (&String, &usize))| match column {
            0 => format!("{cell:width$}"),
            _ => format!("  {cell:>width$}"),
        };
        let format_row =
            |row: &Vec<String>| row.iter().zip(&widths).enumerate().map(pad_cell).collect();
        self.0.iter().map(format_row).collect::<Vec<String>>().join("\n")
    }

    /// `shade(row, column)` returns a value cell's background intensity, from 0 to 1. The indices
    /// exclude the header row and the name column.
    pub fn to_html(&self, shade: impl Fn(usize, usize) -> f64) -> String {
        let mut html = String::from("<table>");
        for (row, cells) in self.0.iter().enumerate() {
            html += "<tr>";
            for (column, cell) in cells.iter().map(encode_text).enumerate() {
                html += &match (row, column) {
                    (0, _) => format!("<th scope=col>{cell}</th>"),
                    (_, 0) => format!("<th scope=row>{cell}</th>"),
                    _ => format!(
                        "<td style=\"--shade:{:.2}\">{cell}</td>",
                        shade(row - 1, column - 1)
                    ),
                };
            }
            html += "</tr>\n";
        }
        html + "</table>"
    }
}
