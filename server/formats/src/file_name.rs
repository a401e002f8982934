//! File names, as format detection and directory listing use them.

use std::ffi::OsStr;
use std::path::Path;

/// A file name without any `.gz` suffix. Empty for a stream.
pub(crate) struct FileName {
    /// Includes the extension.
    pub name: String,
    /// In lower case.
    pub extension: String,
}

impl FileName {
    pub fn from_path(path: Option<&Path>) -> Self {
        let name = path.and_then(Path::file_name).and_then(|name| name.to_str());
        let name = name.unwrap_or_default().trim_end_matches(".gz").to_owned();
        let extension = name.rsplit_once('.').unwrap_or_default().1.to_ascii_lowercase();
        Self { name, extension }
    }
}

/// Whether `name` is a dotfile or operating system metadata.
pub(crate) fn is_hidden(name: &OsStr) -> bool {
    const SYSTEM_NAMES: [&str; 3] = ["Thumbs.db", "desktop.ini", "__MACOSX"];
    name.as_encoded_bytes().starts_with(b".")
        || SYSTEM_NAMES.iter().any(|system_name| name.eq_ignore_ascii_case(system_name))
}
