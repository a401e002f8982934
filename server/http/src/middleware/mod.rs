//! The layers that every request passes through. `router` gives their order.

pub mod authentication;
pub mod body_limits;
pub mod caching;
pub mod double_submit;
pub mod error_pages;
mod form_fill;
pub mod form_redisplay;
pub mod security;
pub mod timing;
