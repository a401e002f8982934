//! Maps a browser's bookmark folders to categories.

use std::collections::HashMap;

use hamcod_core::{CategoryPath, Entry};

use crate::ParseError;
use crate::raw_entry::RawEntry;

/// With `TOOLBAR_NAMES`, the folders that map to the inbox at any depth, as inside another browser's
/// import.
const ROOT_NAMES: &str = "unsorted|unsorted bookmarks|unfiled|bookmarks menu|other bookmarks|\
    mobile bookmarks|other favorites|other favourites|mobile favorites|lesezeichen-menü|\
    weitere lesezeichen|mobile lesezeichen|autres favoris|menu signets|menu des signets|\
    autres marque-pages|otros marcadores";
const TOOLBAR_NAMES: &str = "bookmarks bar|bookmarks toolbar|bookmarks toolbar folder|favorites bar|\
    favourites bar|lesezeichenleiste|barre de favoris|barra de marcadores";
/// With `TOP_LEVEL_TOOLBAR_NAMES`, names that a user might also choose, which map to the inbox only
/// at the top level.
const TOP_LEVEL_ROOT_NAMES: &str = "bookmarks|reading list";
const TOP_LEVEL_TOOLBAR_NAMES: &str = "favorites|favourites|favoris|favoriten|favoritos|toolbar";
/// Firefox's own names for its roots, which it writes in lower case.
const FIREFOX_ROOT_NAMES: [&str; 2] = ["menu", "mobile"];

/// What a file says about a folder, apart from its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FolderKind {
    TopLevel,
    Nested,
    Toolbar,
    /// Another root of the browser.
    Root,
    /// A category whatever its name.
    Category,
}

#[derive(Clone)]
pub(crate) struct Folder {
    /// The category of its links, or the error that applies to all of them.
    pub path: Result<CategoryPath, ParseError>,
    pub is_toolbar: bool,
}

impl Default for Folder {
    fn default() -> Self {
        Self { path: Ok(CategoryPath::default()), is_toolbar: false }
    }
}

/// The number of folders that have requested each path.
#[derive(Default)]
pub(crate) struct FolderNames(HashMap<CategoryPath, usize>);

impl FolderNames {
    /// Returns the folder that `raw_entry` describes, and its entry unless it is a root.
    pub fn open_folder(
        &mut self,
        parent: &Folder,
        kind: FolderKind,
        raw_entry: RawEntry,
    ) -> (Folder, Option<Result<Entry, ParseError>>) {
        let title = raw_entry.title.trim();
        let name = title.to_lowercase();
        let is_name_in = |names: &str| names.split('|').any(|root| root == name);
        let (is_root, is_toolbar) = match kind {
            FolderKind::Toolbar => (true, true),
            FolderKind::Root => (true, false),
            FolderKind::Category => (false, false),
            FolderKind::Nested => (is_name_in(ROOT_NAMES) || is_name_in(TOOLBAR_NAMES), false),
            FolderKind::TopLevel => (
                is_name_in(ROOT_NAMES)
                    || is_name_in(TOP_LEVEL_ROOT_NAMES)
                    || FIREFOX_ROOT_NAMES.contains(&title),
                is_name_in(TOOLBAR_NAMES) || is_name_in(TOP_LEVEL_TOOLBAR_NAMES),
            ),
        };
        if is_root || is_toolbar {
            return (Folder { is_toolbar, ..Folder::default() }, None);
        }
        let path =
            self.allocate_unique_path(parent, if title.is_empty() { "Untitled" } else { title });
        let raw_entry = RawEntry { in_toolbar: parent.is_toolbar, ..raw_entry };
        (Folder { path: path.clone(), is_toolbar: false }, raw_entry.to_category_entry(path))
    }

    /// Returns a path that no earlier folder has: `Recipes`, then `Recipes (2)`.
    fn allocate_unique_path(
        &mut self,
        parent: &Folder,
        name: &str,
    ) -> Result<CategoryPath, ParseError> {
        let parent = parent.path.clone()?;
        let mut path = parent.join(&CategoryPath::new([name])?)?;
        loop {
            let use_count = self.0.entry(path.clone()).or_default();
            *use_count += 1;
            if *use_count == 1 {
                return Ok(path);
            }
            path = parent.join(&CategoryPath::new([format!("{} ({use_count})", path.name())])?)?;
        }
    }
}
