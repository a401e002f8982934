//! Archive formats that contain many complete documents.

pub(crate) mod mbox;
pub(crate) mod warc;
pub(crate) mod zip;
