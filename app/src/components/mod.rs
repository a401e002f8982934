//! Components that several pages share.
//!
//! Components return `AnyView`, which keeps view types small and compilation fast. They run only on
//! the server, so their props can be references.

pub mod children;
pub mod context;
pub mod destination;
pub mod form;
pub mod layout;
pub mod listing;
pub mod navigation;
pub mod pager;
pub mod prediction;
pub mod submitter;
pub mod suggestion;
