//! What the parsers of one source share: the owner's assignments, and the report of what was read.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use hamcod_core::{IgnoredField, ImportField, truncate_text};

use crate::date::DateParser;
use crate::layout::normalize_key;

const MAX_IGNORED_FIELDS: usize = 100;
const MAX_NAME_CHARS: usize = 100;
const MAX_EXAMPLE_CHARS: usize = 60;

/// The field of each column or key that the owner has assigned, by its name.
pub type FieldAssignments = BTreeMap<String, ImportField>;

#[derive(Clone, Default)]
pub(crate) struct ReadContext {
    /// By normalized name.
    assignments: Arc<FieldAssignments>,
    /// An example value for each name.
    ignored: Arc<Mutex<BTreeMap<String, String>>>,
    /// The name of the service whose layout the file has.
    pub layout_name: Arc<OnceLock<&'static str>>,
    pub dates: Arc<DateParser>,
    /// The file's path, unless it is a stream.
    pub path: Option<Arc<Path>>,
    pub is_in_archive: bool,
}

impl ReadContext {
    pub fn new(assignments: &FieldAssignments) -> Self {
        let normalized = assignments.iter().map(|(name, &field)| (normalize_key(name), field));
        Self { assignments: Arc::new(normalized.collect()), ..Self::default() }
    }

    /// The context of one file of the same source.
    pub fn with_path(&self, path: &Path) -> Self {
        let (layout_name, dates) = Default::default();
        Self { layout_name, dates, path: Some(path.into()), ..self.clone() }
    }

    pub fn get_assignment(&self, name: &str) -> Option<ImportField> {
        if self.assignments.is_empty() {
            return None;
        }
        self.assignments.get(&normalize_key(name)).copied()
    }

    pub fn record_ignored(&self, name: &str, example: &str) {
        let name = &name[..name.floor_char_boundary(MAX_NAME_CHARS)];
        let mut ignored = self.ignored.lock().unwrap_or_else(PoisonError::into_inner);
        if ignored.len() < MAX_IGNORED_FIELDS && !ignored.contains_key(name) {
            ignored.insert(name.to_owned(), truncate_text(example, MAX_EXAMPLE_CHARS));
        }
    }

    pub fn list_ignored(&self) -> Vec<IgnoredField> {
        let ignored = self.ignored.lock().unwrap_or_else(PoisonError::into_inner);
        let to_field = |(name, example): (&String, &String)| IgnoredField {
            name: truncate_text(name, MAX_NAME_CHARS),
            example: example.clone(),
        };
        ignored.iter().map(to_field).collect()
    }
}
