//! Converts the values of one record to entries.

use std::borrow::Cow;
use std::fs::File;
use std::io::ErrorKind;

use hamcod_core::{CategoryPath, Entry, ImportField, Time, truncate_text};

use super::{Binding, Layout, Syntax};
use crate::context::ReadContext;
use crate::date::parse_unix_time;
use crate::raw_entry::RawEntry;
use crate::{ParseError, decode_text, page, read_html_fragment};

const PATH_SEPARATORS: [&str; 4] = [" > ", "›", "»", "::"];
/// The microseconds from 1601 to 1970.
const WINDOWS_EPOCH_OFFSET: i64 = 11_644_473_600_000_000;
/// Each category repeats the row's text.
const MAX_CATEGORIES: usize = 200;

/// Accumulates the fields of one record.
pub(crate) struct RecordValues<'a> {
    layout: &'a Layout,
    context: &'a ReadContext,
    pub raw_entry: RawEntry,
    pub categories: Vec<CategoryPath>,
    pub category_ids: Vec<String>,
    /// Whether the record states its privacy.
    pub has_privacy: bool,
}

impl<'a> RecordValues<'a> {
    pub fn new(layout: &'a Layout, context: &'a ReadContext) -> Self {
        Self {
            layout,
            context,
            raw_entry: RawEntry { private: layout.is_personal, ..RawEntry::default() },
            categories: Vec::new(),
            category_ids: Vec::new(),
            has_privacy: false,
        }
    }

    /// Reads pairs of a key and a value, in which a key may repeat, and reports the unused keys.
    pub fn from_pairs(
        layout: &'a Layout,
        context: &'a ReadContext,
        pairs: &[(impl AsRef<str>, impl AsRef<str>)],
    ) -> Result<Self, ParseError> {
        let pairs = || pairs.iter().map(|(key, value)| (key.as_ref(), value.as_ref().trim()));
        let pairs = || pairs().filter(|(_, value)| !value.is_empty());
        let mut keys: Vec<&str> = pairs().map(|(key, _)| key).collect();
        keys.sort_unstable();
        keys.dedup();
        let bindings = layout.bind_keys(&keys, context);
        let is_bound = |key| bindings.iter().any(|binding| keys[binding.index] == key);
        for (key, value) in pairs().filter(|&(key, _)| !is_bound(key)) {
            context.record_ignored(key, value);
        }
        let mut this = Self::new(layout, context);
        for &binding in &bindings {
            for (key, value) in pairs().filter(|&(key, _)| key == keys[binding.index]) {
                this.add_value(key, binding, value)?;
            }
        }
        Ok(this)
    }

    /// `key` is the name under which an unusable `value` is reported.
    pub fn add_value(
        &mut self,
        key: &str,
        binding: Binding,
        value: &str,
    ) -> Result<(), ParseError> {
        let Binding { field, syntax, .. } = binding;
        if value.is_empty() && syntax != Syntax::Negated {
            return Ok(());
        }
        let text = self.convert_text(syntax, value)?;
        let entry = &mut self.raw_entry;
        match field {
            ImportField::Url if entry.url.is_empty() => entry.url = text.into_owned(),
            ImportField::Url => {}
            ImportField::Title => append_text(&mut entry.title, " ", &text),
            ImportField::Description => append_text(&mut entry.description, " ", &text),
            ImportField::Text => append_text(&mut entry.text, "\n", &text),
            ImportField::Note => append_text(&mut entry.note, "\n\n", &text),
            ImportField::Tags => {
                append_text(&mut entry.tags, ",", &split_list(syntax, value).join(","))
            }
            ImportField::Category => self.add_categories(syntax, value)?,
            ImportField::Added => match self.parse_time(syntax, value) {
                Err(_) if self.layout.is_personal => self.context.record_ignored(key, value),
                result => self.raw_entry.added = result?,
            },
            ImportField::Private => {
                let is_private = match syntax {
                    Syntax::Negated => parse_flag("public", value).map(|is_public| !is_public),
                    _ => parse_flag("private", value),
                };
                let is_private =
                    if self.layout.is_personal { is_private != Ok(false) } else { is_private? };
                entry.private = is_private || self.has_privacy && entry.private;
                self.has_privacy = true;
            }
        }
        Ok(())
    }

    /// One entry per category, or one in `default_category` if the record names none.
    pub fn into_entries(
        mut self,
        default_category: Result<CategoryPath, ParseError>,
    ) -> Vec<Result<Entry, ParseError>> {
        let last = self.categories.pop().map_or(default_category, Ok);
        let others = self.categories.into_iter();
        let mut entries: Vec<_> =
            others.map(|path| self.raw_entry.clone().into_page_entry(Ok(path))).collect();
        entries.push(self.raw_entry.into_page_entry(last));
        entries
    }

    pub fn add_category(&mut self, path: CategoryPath) -> Result<(), ParseError> {
        if self.categories.len() >= MAX_CATEGORIES {
            return Err(ParseError::TooManyCategories(MAX_CATEGORIES));
        }
        if !path.is_root() && !self.layout.is_state(&path) {
            self.categories.push(path);
        }
        Ok(())
    }

    fn add_categories(&mut self, syntax: Syntax, value: &str) -> Result<(), ParseError> {
        match syntax {
            Syntax::CategoryId => self.category_ids.push(value.to_owned()),
            Syntax::SlashPath => self.categories.push(value.parse()?),
            Syntax::SeparatedBy(_) => {
                for name in split_list(syntax, value) {
                    self.add_category(CategoryPath::new([name])?)?;
                }
            }
            _ => self.add_category(parse_category_path(value)?)?,
        }
        Ok(())
    }

    fn convert_text<'v>(&self, syntax: Syntax, value: &'v str) -> Result<Cow<'v, str>, ParseError> {
        Ok(match syntax {
            Syntax::Html => read_html_fragment(value).into(),
            Syntax::Doi if !value.contains("://") => format!("https://doi.org/{value}").into(),
            Syntax::File { directory, extension } => {
                let text = self.read_sibling_file(directory, &format!("{value}.{extension}"))?;
                if extension == "html" { read_html_fragment(&text) } else { text }.into()
            }
            _ => value.into(),
        })
    }

    /// Returns an empty string if there is no such file.
    fn read_sibling_file(&self, directory: &str, name: &str) -> Result<String, ParseError> {
        let path = self.context.path.as_ref().filter(|_| !name.contains(['/', '\\', '\0']));
        match path.map(|path| File::open(path.with_file_name(directory).join(name))) {
            Some(Ok(file)) => Ok(decode_text(&page::read_bounded(file)?).into_owned()),
            Some(Err(error)) if error.kind() == ErrorKind::PermissionDenied => Err(error.into()),
            _ => Ok(String::new()),
        }
    }

    /// Browsers write 0 for a missing date.
    fn parse_time(&self, syntax: Syntax, value: &str) -> Result<Option<Time>, ParseError> {
        let timestamp = match (syntax, value.parse::<i64>()) {
            (Syntax::UnixTime | Syntax::WindowsTime, Ok(0)) => return Ok(None),
            (Syntax::UnixTime, Ok(_)) => parse_unix_time(value),
            (Syntax::WindowsTime, Ok(micros @ WINDOWS_EPOCH_OFFSET..)) => {
                parse_unix_time(&((micros - WINDOWS_EPOCH_OFFSET) / 1_000_000).to_string())
            }
            _ => None,
        };
        timestamp.map_or_else(|| self.context.dates.parse(value), Ok).map(Some)
    }
}

impl Layout {
    pub fn is_state(&self, path: &CategoryPath) -> bool {
        matches!(path.names(), [name] if self.states.iter().any(|state| state.eq_ignore_ascii_case(name)))
    }
}

/// Parses `A/B`, `A > B`, `A › B` or `A::B`.
fn parse_category_path(text: &str) -> Result<CategoryPath, ParseError> {
    Ok(match PATH_SEPARATORS.iter().find(|separator| text.contains(**separator)) {
        Some(separator) => CategoryPath::new(text.split(separator))?,
        None => text.parse()?,
    })
}

fn append_text(field: &mut String, separator: &str, text: &str) {
    if !field.is_empty() && !text.is_empty() {
        field.push_str(separator);
    }
    field.push_str(text);
}

fn split_list(syntax: Syntax, value: &str) -> Vec<Cow<'_, str>> {
    match syntax {
        Syntax::SeparatedBy(separators) => value.split(separators).map(Cow::from).collect(),
        Syntax::JsonArray => serde_json::from_str(value).unwrap_or_else(|_| vec![value.into()]),
        _ => vec![value.into()],
    }
}

fn parse_flag(field: &'static str, value: &str) -> Result<bool, ParseError> {
    match value.to_lowercase().as_str() {
        "yes" | "y" | "true" | "1" | "x" => Ok(true),
        "no" | "n" | "false" | "0" | "" => Ok(false),
        word if word == field => Ok(true),
        "public" | "private" => Ok(false),
        _ => Err(ParseError::InvalidValue {
            field,
            expected: "yes or no",
            found: truncate_text(value, 60),
        }),
    }
}
