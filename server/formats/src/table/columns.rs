//! Maps a table's columns to fields, and its rows to entries.

use hamcod_core::{CategoryPath, Entry, ImportField};

use super::{HEADER_SEARCH_ROWS, Record};
use crate::ParseError;
use crate::context::ReadContext;
use crate::export::table::{HEADER, needs_formula_escape};
use crate::layout::services::{GENERIC, TABLES};
use crate::layout::{Binding, Layout, RecordValues, Syntax, normalize_key};
use crate::raw_entry::parse_machine_confidence;

/// Header names of the category path. A `sub` prefix or a numeric suffix selects one level.
const PATH_NAMES: &str = "category categories categorypath categorylevel path folder folderpath topic section class label level cat l";
/// The normalized names of an export's columns that are not an `ImportField`.
const EXPORT_NAMES: [&str; 3] = ["kind", "placedby", "confidence"];
/// The number of leading columns of `HEADER` that identify an export.
const EXPORT_SIGNATURE_LENGTH: usize = 8;

pub(super) struct Columns {
    layout: &'static Layout,
    context: ReadContext,
    bindings: Vec<Binding>,
    /// The indexes of the category columns, from the top level down, unless `bindings` has the path.
    levels: Vec<usize>,
    /// The index of each of `EXPORT_NAMES`.
    export_columns: [Option<usize>; 3],
    header: Vec<String>,
}

impl Columns {
    /// Finds the header in `records`. Returns the columns and the index of the first data record.
    pub fn find(records: &[Record], context: &ReadContext) -> Option<(Self, usize)> {
        let leading_records = &records[..records.len().min(HEADER_SEARCH_ROWS)];
        let rows = || {
            leading_records
                .iter()
                .enumerate()
                .filter_map(|(index, (_, cells))| Some((index, cells.as_ref().ok()?)))
        };
        let first_url_row = rows().find(|(_, cells)| cells.iter().any(|cell| is_http_url(cell)));
        let find_header = |counts_assigned: bool| {
            let headers =
                rows().map(|(index, cells)| (Self::from_header(cells, context), index + 1));
            // A single known name may be a word of prose, unless URLs follow it.
            let is_header = |(columns, next): &(Self, usize)| {
                let has_url_column = columns.has_field(ImportField::Url)
                    && (*next == 1 || first_url_row.is_some_and(|(index, _)| index == *next));
                let is_counted = |&index: &usize| {
                    counts_assigned || context.get_assignment(&columns.header[index]).is_none()
                };
                has_url_column || columns.iter_used_columns().filter(is_counted).count() >= 2
            };
            headers
                .filter(is_header)
                .min_by_key(|(columns, _)| std::cmp::Reverse(columns.count_known_columns()))
        };
        let find_url_column = || {
            let (first_index, first_cells) = first_url_row?;
            let url = first_cells.iter().position(|cell| is_http_url(cell))?;
            let has_url =
                |cells: &Vec<String>| cells.get(url).is_some_and(|text| is_http_url(text));
            let is_majority = |count: usize| count >= 2 && count * 2 > leading_records.len();
            let width = rows().map(|(_, cells)| cells.len()).max()?;
            let is_grid =
                width >= 2 && is_majority(rows().filter(|(_, cells)| has_url(cells)).count());
            // Without known names, only a URL column and a title column can be identified.
            if is_majority(rows().filter(|(_, cells)| cells.len() == 2 && has_url(cells)).count()) {
                let header = if url == 0 { ["url", "title"] } else { ["title", "url"] };
                return Some((Self::from_header(&header.map(String::from), context), 0));
            }
            let header =
                rows().find(|(index, cells)| index + 1 == first_index && cells.len() == width);
            let mut columns = Self::from_header(header.filter(|_| is_grid)?.1, context);
            columns.bindings.retain(|binding| binding.index != url);
            columns.bindings.push(Binding {
                index: url,
                field: ImportField::Url,
                syntax: Syntax::Plain,
            });
            Some((columns, first_index))
        };
        // An assignment must not lose the URL column that is found without it.
        find_header(false).or_else(find_url_column).or_else(|| find_header(true))
    }

    fn from_header(header: &[String], context: &ReadContext) -> Self {
        let names: Vec<String> = header.iter().map(|name| normalize_key(name)).collect();
        let service = Layout::find(&TABLES, &names);
        let layout = service.unwrap_or(&GENERIC);
        let mut bindings = layout.bind_keys(header, context);
        let is_assigned = |index: usize| context.get_assignment(&header[index]).is_some();
        let is_path = |binding: &Binding| binding.field == ImportField::Category;
        let mut levels = Vec::new();
        if service.is_none()
            && !bindings.iter().any(|binding| is_path(binding) && is_assigned(binding.index))
        {
            bindings.retain(|binding| !is_path(binding));
            levels = find_level_columns(&names);
            levels.retain(|&index| !is_assigned(index));
        }
        // An export uses one separator for paths and one for tags, so others are literal text.
        let is_export = header
            .get(..EXPORT_SIGNATURE_LENGTH)
            .is_some_and(|start| *start == HEADER[..EXPORT_SIGNATURE_LENGTH]);
        if is_export {
            bindings.iter_mut().for_each(|binding| binding.syntax = Syntax::Plain);
        }
        if let [index] = levels[..] {
            let syntax = if is_export { Syntax::SlashPath } else { Syntax::Plain };
            bindings.push(Binding { index, field: ImportField::Category, syntax });
            levels.clear();
        }
        let find_column = |known| {
            names.iter().position(|name| name == known).filter(|&index| !is_assigned(index))
        };
        let [kind, placed_by, confidence] = EXPORT_NAMES.map(find_column);
        let export_columns = [kind, placed_by, placed_by.and(confidence)];
        Self {
            layout,
            context: context.clone(),
            bindings,
            levels,
            export_columns,
            header: header.into(),
        }
    }

    pub fn count_known_columns(&self) -> usize {
        self.iter_used_columns().count()
    }

    fn iter_used_columns(&self) -> impl Iterator<Item = usize> {
        let bound = self.bindings.iter().map(|binding| binding.index);
        bound.chain(self.levels.iter().copied()).chain(self.export_columns.into_iter().flatten())
    }

    fn has_field(&self, field: ImportField) -> bool {
        self.bindings.iter().any(|binding| binding.field == field)
    }

    pub fn report_layout(&self) {
        if !self.layout.name.is_empty() {
            self.context.layout_name.get_or_init(|| self.layout.name);
        }
    }

    pub fn infer_date_order(&self, cells: &[String]) {
        for binding in self.bindings.iter().filter(|binding| binding.field == ImportField::Added) {
            // An invalid date is reported with its row.
            let _ = self.context.dates.parse(get_unescaped_cell(cells, binding.index));
        }
    }

    /// Returns no entry for a row that repeats the header, and one for each of a row's categories.
    pub fn parse_row(
        &self,
        cells: &[String],
    ) -> Result<Vec<Result<Entry, ParseError>>, ParseError> {
        if cells == self.header {
            return Ok(Vec::new());
        }
        if cells.len() > self.header.len() {
            return Err(ParseError::ExtraCells { found: cells.len(), expected: self.header.len() });
        }
        self.report_ignored_cells(cells);
        let get_cell = |index| get_unescaped_cell(cells, index);
        let mut values = RecordValues::new(self.layout, &self.context);
        for &binding in &self.bindings {
            values.add_value(&self.header[binding.index], binding, get_cell(binding.index))?;
        }
        let path = CategoryPath::new(self.levels.iter().map(|&index| get_cell(index)))?;
        let [kind, placed_by, confidence] =
            self.export_columns.map(|index| index.map_or("", get_cell));
        let entry = &mut values.raw_entry;
        entry.machine_confidence = parse_machine_confidence(placed_by, confidence);
        let is_page = [&entry.url, &entry.title, &entry.description, &entry.text]
            .iter()
            .any(|text| !text.is_empty());
        let category = values.categories.first().unwrap_or(&path);
        if kind.eq_ignore_ascii_case("category") || !is_page && !category.is_root() {
            return Ok(Vec::from_iter(entry.to_category_entry(Ok(category.clone()))));
        }
        Ok(values.into_entries(Ok(path)))
    }

    fn report_ignored_cells(&self, cells: &[String]) {
        for (index, cell) in cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
            if self.iter_used_columns().all(|used| used != index) {
                match self.header[index].as_str() {
                    "" => self.context.record_ignored(&format!("column {}", index + 1), cell),
                    name => self.context.record_ignored(name, cell),
                }
            }
        }
    }
}

/// Returns the indexes of the category columns among the normalized `names`, from the top level down.
fn find_level_columns(names: &[String]) -> Vec<usize> {
    let levels = names
        .iter()
        .enumerate()
        .filter_map(|(column, name)| Some((parse_level_name(name)?, column)));
    let mut levels: Vec<_> = levels.collect();
    levels.sort_unstable();
    // Of two names for one level, the preferred one is used. A repeated name means two levels.
    levels
        .dedup_by(|later, earlier| later.0.0 == earlier.0.0 && names[later.1] != names[earlier.1]);
    levels.into_iter().map(|(_, column)| column).collect()
}

/// Whether a column with this name, in lower case and without spaces, is imported.
pub(super) fn is_known_name(name: &str) -> bool {
    let mut names = GENERIC.mappings.iter().flat_map(|mapping| mapping.0.split(' '));
    name == "kind" || names.any(|known| known == name) || parse_level_name(name).is_some()
}

/// Returns the depth that a `name` such as `subcategory` or `level2` denotes, and its rank in
/// `PATH_NAMES`.
fn parse_level_name(name: &str) -> Option<(usize, usize)> {
    let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = name[unnumbered.len()..].parse::<u8>().ok();
    let stem = unnumbered.trim_start_matches("sub");
    let sub_count = (unnumbered.len() - stem.len()) / "sub".len();
    let stem = ["main", "top"]
        .iter()
        .find_map(|text| stem.strip_prefix(text).filter(|text| text.len() > 2))
        .unwrap_or(stem);
    let rank = PATH_NAMES.split(' ').position(|known| known == stem)?;
    let needs_number = matches!(stem, "l" | "level");
    (number.is_some() || !needs_number)
        .then(|| (sub_count + usize::from(number.unwrap_or(1)), rank))
}

/// Returns the cell without the apostrophe that stops a spreadsheet from evaluating it.
fn get_unescaped_cell(cells: &[String], column: usize) -> &str {
    let cell = cells.get(column).map_or("", String::as_str);
    cell.strip_prefix('\'').filter(|rest| needs_formula_escape(rest)).unwrap_or(cell)
}

pub(crate) fn is_http_url(text: &str) -> bool {
    (text.starts_with("http://") || text.starts_with("https://")) && !text.contains(' ')
}
