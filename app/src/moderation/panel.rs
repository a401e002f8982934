//! The trait that every moderation page implements.

use leptos::prelude::*;

use super::form::FormContext;
use super::tab::Tab;

/// The main content of a moderation page.
pub trait Panel {
    fn get_tab(&self) -> Tab;

    fn get_title(&self) -> String {
        self.get_tab().get_label().to_owned()
    }

    /// Whether the panel is waiting for background work, so that the browser should reload it.
    fn is_loading(&self) -> bool {
        false
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView;
}
