//! Describes a service's export as data: which of its columns, keys or attributes hold which field.
//! The readers of tables, JSON, XML and HTML all convert their records with these descriptions.

pub(crate) mod services;
pub(crate) mod tree;
mod values;

use hamcod_core::ImportField;

pub(crate) use self::values::RecordValues;
use crate::context::ReadContext;

pub(crate) struct Layout {
    pub name: &'static str,
    /// The normalized keys that together identify the layout. One may be nested in an array's first item.
    pub signature: &'static [&'static str],
    /// Normalized keys, separated by spaces and in order of preference, with the field that they
    /// hold. A nested key is joined to its parent's: `tags.name` is `tagsname`.
    pub mappings: &'static [(&'static str, ImportField, Syntax)],
    /// Its rows are private unless they say otherwise, and an invalid date does not reject one.
    pub is_personal: bool,
    /// Lower-case category names that are reading states, and mean no category.
    pub states: &'static [&'static str],
    /// `None` if each record is one link.
    pub nesting: Option<Nesting>,
}

/// The structure of a file that is one tree of folders and links.
pub(crate) struct Nesting {
    /// The keys that hold folders and links. If empty, every key that contains a link does.
    pub child_keys: &'static [&'static str],
    /// The keys whose items are links even without a URL.
    pub link_keys: &'static [&'static str],
    /// The top-level key of a flat array of categories with `id`, `name` and `parentId`.
    pub category_table: Option<&'static str>,
}

/// How a value is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Syntax {
    Plain,
    Html,
    /// Several tags or category names.
    SeparatedBy(&'static [char]),
    /// An array of tags in JSON.
    JsonArray,
    /// A flag that is true if the row is public.
    Negated,
    /// Gives the URL of a row that has none.
    Doi,
    /// A number is always a Unix time, and never a spreadsheet's serial number.
    UnixTime,
    /// Microseconds since 1601.
    WindowsTime,
    /// A path whose only separator is `/`, and whose names are never reading states.
    SlashPath,
    /// An `id` in the category table.
    CategoryId,
    /// The stem of a file that holds the value, in a directory beside the export.
    File {
        directory: &'static str,
        extension: &'static str,
    },
}

/// The field that a column or key holds.
#[derive(Clone, Copy)]
pub(crate) struct Binding {
    /// The index of the column or key.
    pub index: usize,
    pub field: ImportField,
    pub syntax: Syntax,
}

impl Layout {
    /// Finds the service whose export has the normalized `keys`.
    pub fn find(layouts: &'static [Self], keys: &[String]) -> Option<&'static Self> {
        let has_key = |expected: &&str| keys.iter().any(|key| key == expected);
        layouts.iter().find(|layout| layout.signature.iter().all(has_key))
    }

    /// The owner's assignments take precedence over the mappings. Only a note and tags are taken
    /// from several keys.
    pub fn bind_keys(&self, keys: &[impl AsRef<str>], context: &ReadContext) -> Vec<Binding> {
        let assign = |(index, key): (usize, &str)| {
            let field = context.get_assignment(key)?;
            let is_tags = field == ImportField::Tags;
            Some(Binding {
                index,
                field,
                syntax: if is_tags { services::TAG_LIST } else { Syntax::Plain },
            })
        };
        let keys = keys.iter().map(AsRef::as_ref);
        let mut bindings: Vec<_> = keys.clone().enumerate().filter_map(assign).collect();
        let keys: Vec<_> = keys.map(normalize_key).collect();
        for &(names, field, syntax) in self.mappings {
            let indices =
                names.split(' ').filter_map(|name| keys.iter().position(|key| key == name));
            for index in indices {
                let is_supplementary = matches!(field, ImportField::Note | ImportField::Tags)
                    || matches!(syntax, Syntax::Doi | Syntax::Negated);
                let conflicts = |other: &Binding| {
                    other.index == index && !matches!(other.syntax, Syntax::File { .. })
                        || other.field == field && !is_supplementary
                };
                if !bindings.iter().any(conflicts) {
                    bindings.push(Binding { index, field, syntax });
                }
            }
        }
        bindings
    }

    /// The normalized keys that may hold `field`.
    pub fn iter_keys(&self, field: ImportField) -> impl Iterator<Item = &'static str> {
        let mappings = self.mappings.iter().filter(move |mapping| mapping.1 == field);
        mappings.flat_map(|mapping| mapping.0.split(' '))
    }
}

/// `Date Added`, `date_added` and `dateAdded` are all `dateadded`.
pub(crate) fn normalize_key(key: &str) -> String {
    key.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
