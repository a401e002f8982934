//! Nested and plain lists of links and categories.

mod anchor;
pub(crate) mod bookmarks;
pub(crate) mod link_page;
pub(crate) mod markdown;
pub(crate) mod opml;
pub(crate) mod plain;
pub(crate) mod skos;
pub(crate) mod xml;
