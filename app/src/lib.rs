//! The site's pages and islands.
//!
//! A page is plain data and a function that renders it: this crate accesses neither the store nor
//! the model. Every action is a link or a form. Islands are progressive enhancements that use the
//! public JSON API.

#![recursion_limit = "256"]

#[cfg(feature = "ssr")]
mod components;
mod format;
mod islands;
#[cfg(feature = "ssr")]
pub mod moderation;
#[cfg(feature = "ssr")]
pub mod pages;
#[cfg(feature = "ssr")]
pub mod routes;
mod textarea;

#[cfg(feature = "ssr")]
pub use components::{
    context::{Account, LayoutContext, Viewer},
    layout::{PageView, render_page},
    navigation::CategoryCount,
    pager::Pagination,
    prediction::CategoryChoice,
    submitter::Submitter,
};
#[cfg(feature = "ssr")]
pub use format::format_percent;
#[cfg(feature = "ssr")]
pub use hamcod_core::{Links, format_count, format_number};

pub const STYLESHEET: &str = concat!(
    include_str!("../assets/site.css"),
    include_str!("../assets/search.css"),
    include_str!("../assets/moderation.css"),
    include_str!("../assets/history.css"),
    include_str!("../assets/bulk.css")
);
pub const ICON: &str = include_str!("../assets/icon.svg");

#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    leptos::mount::hydrate_islands();
}
