//! Reads a JSON value, or XML that was converted to one, according to a layout.

use std::collections::HashMap;

use hamcod_core::{CategoryPath, Entry, ImportField, truncate_text};
use serde_json::{Map, Value};

use super::services::{GENERIC, GENERIC_TREE};
use super::{Layout, Nesting, RecordValues, normalize_key};
use crate::ParseError;
use crate::context::ReadContext;
use crate::folders::{Folder, FolderKind, FolderNames};
use crate::raw_entry::RawEntry;
use crate::table::is_http_url;

/// The keys that identify a link in JSON of no known service.
const URL_KEYS: [&str; 4] = ["url", "link", "href", "uri"];

/// An entry, and for an invalid one in a tree the title or URL by which to find it.
pub(crate) type LabelledEntry = (Option<String>, Result<Entry, ParseError>);

pub(crate) fn read_value(
    layout: &Layout,
    value: &Value,
    context: &ReadContext,
) -> Vec<LabelledEntry> {
    if !layout.name.is_empty() {
        context.layout_name.get_or_init(|| layout.name);
    }
    let Some(nesting) = &layout.nesting else {
        return match RecordValues::from_pairs(layout, context, &flatten_value(value)) {
            Ok(values) => {
                let entries = values.into_entries(Ok(CategoryPath::default()));
                entries.into_iter().map(|entry| (None, entry)).collect()
            }
            Err(error) => vec![(None, Err(error))],
        };
    };
    let mut reader = TreeReader {
        layout,
        nesting,
        context,
        names: FolderNames::default(),
        paths_by_id: HashMap::new(),
        entries: Vec::new(),
    };
    if let Some(table) = nesting.category_table.and_then(|key| value[key].as_array()) {
        reader.read_category_table(table);
    }
    let root = Parent {
        folder: Folder::default(),
        private: true,
        is_top_level: true,
        tag: None,
        holds_tags: false,
    };
    if let Some(object) = value.as_object() {
        reader.read_children(object, &root);
    }
    reader.entries
}

/// The layout of an object of no known service, if it is a link or contains links.
pub(crate) fn find_generic_layout(value: &Value) -> Option<&'static Layout> {
    if is_generic_link(value.as_object()?) {
        return Some(&GENERIC);
    }
    contains_link(value).then_some(&GENERIC_TREE)
}

fn is_generic_link(object: &Map<String, Value>) -> bool {
    object.iter().any(|(key, value)| {
        value.as_str().is_some_and(|text| text.contains(':'))
            && URL_KEYS.contains(&normalize_key(key).as_str())
    })
}

/// Whether `value` has an array of links or of URLs, at any depth.
fn contains_link(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| match item {
            Value::String(text) => is_http_url(text),
            _ => item.as_object().is_some_and(is_generic_link) || contains_link(item),
        }),
        Value::Object(object) => object.values().any(contains_link),
        _ => false,
    }
}

/// Returns each scalar with the keys that lead to it, as in `tags.name`.
fn flatten_value(value: &Value) -> Vec<(String, String)> {
    fn collect_scalars(path: &str, value: &Value, pairs: &mut Vec<(String, String)>) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| collect_scalars(path, item, pairs)),
            Value::Object(object) => {
                for (key, value) in object {
                    // The path is copied for every scalar, so its length must be bounded.
                    let path = [path, key].join(if path.is_empty() { "" } else { "." });
                    collect_scalars(&path[..path.floor_char_boundary(100)], value, pairs);
                }
            }
            _ => pairs.extend(format_scalar(value).map(|text| (path.to_owned(), text))),
        }
    }
    let mut pairs = Vec::new();
    collect_scalars("", value, &mut pairs);
    pairs
}

fn format_scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

struct TreeReader<'a> {
    layout: &'a Layout,
    nesting: &'a Nesting,
    context: &'a ReadContext,
    names: FolderNames,
    paths_by_id: HashMap<String, Result<CategoryPath, ParseError>>,
    entries: Vec<LabelledEntry>,
}

/// What the items of a folder inherit.
#[derive(Clone)]
struct Parent {
    folder: Folder,
    private: bool,
    /// Whether its folders may be a browser's roots.
    is_top_level: bool,
    /// Firefox once stored each tag as a folder beneath a root of its own.
    holds_tags: bool,
    tag: Option<String>,
}

impl TreeReader<'_> {
    fn read_category_table(&mut self, table: &[Value]) {
        let get_id = |row: &Value, key| format_scalar(&row[key]);
        let rows: HashMap<_, _> =
            table.iter().filter_map(|row| Some((get_id(row, "id")?, row))).collect();
        for row in table {
            let ancestors = std::iter::successors(Some(row), |row| {
                rows.get(&get_id(row, "parentId")?).copied()
            });
            // A cycle ends as a path that is too deep.
            let names = ancestors.take(CategoryPath::MAX_DEPTH + 1);
            let mut names: Vec<_> = names.filter_map(|row| row["name"].as_str()).collect();
            names.reverse();
            let path = CategoryPath::new(names).map_err(ParseError::from);
            let path =
                path.map(
                    |path| if self.layout.is_state(&path) { CategoryPath::default() } else { path },
                );
            let description = row["description"].as_str().unwrap_or_default().to_owned();
            let category =
                RawEntry { description, private: row["isPublic"] != true, ..RawEntry::default() };
            self.entries
                .extend(category.to_category_entry(path.clone()).map(|entry| (None, entry)));
            self.paths_by_id.extend(get_id(row, "id").map(|id| (id, path)));
        }
    }

    fn read_children(&mut self, object: &Map<String, Value>, parent: &Parent) {
        for (key, value) in object {
            let name = normalize_key(key);
            let has_children = match self.nesting.child_keys {
                [] => contains_link(value),
                keys => keys.contains(&name.as_str()),
            };
            match value {
                Value::Array(items) if has_children => {
                    let are_links = self.nesting.link_keys.contains(&name.as_str());
                    items.iter().for_each(|item| self.read_item(item, are_links, parent));
                }
                Value::Object(object) if has_children => {
                    let folder =
                        Folder { is_toolbar: name == "bookmarkbar", ..parent.folder.clone() };
                    let is_top_level = parent.is_top_level && name != "roots";
                    self.read_children(object, &Parent { folder, is_top_level, ..parent.clone() });
                }
                Value::Array(items)
                    if items.is_empty() || self.nesting.category_table == Some(&name) => {}
                Value::Array(_) | Value::Object(_) => self.context.record_ignored(key, ""),
                _ => {}
            }
        }
    }

    fn read_item(&mut self, item: &Value, is_link: bool, parent: &Parent) {
        let has_url = |object: &Map<String, Value>| match self.nesting.child_keys {
            [] => is_generic_link(object),
            _ => self.layout.iter_keys(ImportField::Url).any(|key| object.contains_key(key)),
        };
        match item {
            Value::Object(object) if is_link || has_url(object) => {
                self.read_link(&flatten_value(item), parent)
            }
            Value::Object(object) => self.read_folder(object, parent),
            Value::String(url) if !url.is_empty() => {
                self.read_link(&[("url".into(), url.clone())], parent)
            }
            Value::Array(items) => {
                items.iter().for_each(|item| self.read_item(item, false, parent))
            }
            _ => {}
        }
    }

    fn read_link(&mut self, pairs: &[(String, String)], parent: &Parent) {
        let read_values = || {
            let mut values = RecordValues::from_pairs(self.layout, self.context, pairs)?;
            for id in std::mem::take(&mut values.category_ids) {
                self.paths_by_id
                    .get(&id)
                    .cloned()
                    .map_or(Ok(()), |path| values.add_category(path?))?;
            }
            let entry = &mut values.raw_entry;
            entry.private = if values.has_privacy { entry.private } else { parent.private };
            entry.in_toolbar = parent.folder.is_toolbar;
            entry.tags.extend(parent.tag.iter().flat_map(|tag| [",", tag]));
            Ok(values.into_entries(parent.folder.path.clone()))
        };
        let find_label = || {
            let mut keys = [ImportField::Title, ImportField::Url]
                .into_iter()
                .flat_map(|field| self.layout.iter_keys(field));
            let find_value = |name| {
                pairs.iter().find(|(key, value)| normalize_key(key) == name && !value.is_empty())
            };
            keys.find_map(find_value).map(|(_, label)| format!("“{}”", truncate_text(label, 60)))
        };
        for entry in read_values().unwrap_or_else(|error| vec![Err(error)]) {
            self.entries.push((entry.is_err().then(find_label).flatten(), entry));
        }
    }

    fn read_folder(&mut self, object: &Map<String, Value>, parent: &Parent) {
        let find_text = |field| {
            let text = self.layout.iter_keys(field).find_map(|key| object.get(key)?.as_str());
            text.unwrap_or_default().to_owned()
        };
        let title = find_text(ImportField::Title);
        let id = object.get("id").and_then(format_scalar);
        let root = object.get("root").and_then(Value::as_str);
        let mut child = Parent {
            is_top_level: false,
            holds_tags: root == Some("tagsFolder"),
            ..parent.clone()
        };
        if let Some(path) = id.and_then(|id| self.paths_by_id.get(&id)) {
            child.folder.path = path.clone();
            child.private = object.get("isPublic").is_none_or(|is_public| is_public != true);
        } else if parent.holds_tags {
            child.tag = Some(title);
        } else if root.is_some() || !title.is_empty() {
            let kind = match root {
                Some("toolbarFolder") => FolderKind::Toolbar,
                Some(_) => FolderKind::Root,
                None if parent.is_top_level => FolderKind::TopLevel,
                None => FolderKind::Nested,
            };
            let description = find_text(ImportField::Description);
            let raw_entry = RawEntry { title, description, private: true, ..RawEntry::default() };
            let (folder, entry) = self.names.open_folder(&parent.folder, kind, raw_entry);
            self.entries.extend(entry.map(|entry| (None, entry)));
            child.folder = folder;
        }
        self.read_children(object, &child);
    }
}
