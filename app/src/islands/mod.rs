//! The components that run in the browser. Each works as a plain form field until it is hydrated.

mod fetch;
mod listbox;
pub mod picker;
pub mod search_input;
pub mod shortcuts;
pub mod site_fields;
