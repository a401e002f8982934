//! Recognises the directories of a Maildir, which describe storage and are not categories.

use std::ffi::OsStr;
use std::path::Path;

/// Copying can drop empty directories, so two of `cur`, `new` and `tmp` are sufficient, as is a
/// message with flags.
pub(crate) fn is_maildir(directory: &Path) -> bool {
    let has_flags = || {
        let first = directory.join("cur").read_dir().into_iter().flatten().flatten().next();
        first.is_some_and(|file| file.file_name().to_string_lossy().contains(":2,"))
    };
    ["cur", "new", "tmp"].iter().filter(|name| directory.join(name).is_dir()).count() >= 2
        || has_flags()
}

/// The kind of a directory entry in a Maildir.
pub(crate) enum MaildirEntry {
    Messages,
    /// `.Work.Plans` is Work › Plans.
    Mailbox(Vec<String>),
    /// Index files and incomplete deliveries.
    Ignored,
}

impl MaildirEntry {
    pub fn from_path(name: &OsStr, path: &Path) -> Self {
        match &*name.to_string_lossy() {
            "cur" | "new" => Self::Messages,
            name if name == "tmp" || !path.is_dir() => Self::Ignored,
            name => match name.strip_prefix('.') {
                Some(names) if is_maildir(path) => {
                    Self::Mailbox(names.split('.').map(String::from).collect())
                }
                Some(_) => Self::Ignored,
                None => Self::Mailbox(vec![name.into()]),
            },
        }
    }
}
