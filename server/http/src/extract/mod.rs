//! Extractors for the caller, the caller's role, and the request's parameters.

pub mod cookies;
pub mod form;
pub mod moderator_context;
pub mod path;
pub mod request_context;
pub mod roles;
pub mod selection;
