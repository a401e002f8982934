//! Size limits that several formats share.

/// The maximum size of a file, response or message that contains one page.
pub(crate) const MAX_FILE_BYTES: usize = 32 << 20;
/// The maximum size of one line, tag or record.
pub(crate) const MAX_ITEM_BYTES: usize = 32 << 20;
/// The maximum size of a file that is parsed as one tree: XML, SKOS or a compressed Firefox backup.
pub(crate) const MAX_TREE_BYTES: usize = 256 << 20;
/// An extracted title is truncated to this length, so that an overlong one does not invalidate its
/// page.
pub(crate) const MAX_TITLE_CHARS: usize = 300;
