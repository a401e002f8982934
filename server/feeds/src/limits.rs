//! Size limits of a feed.

/// The maximum size of a feed or an OPML file.
pub const MAX_BYTES: usize = 16 << 20;
/// The maximum number of items read from one feed. The newest are kept.
pub(crate) const MAX_ITEMS: usize = 1000;
