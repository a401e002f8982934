//! The type of a component's `children` prop.

use leptos::prelude::*;

/// Children that are built immediately. Unlike Leptos's `Children`, which is a `'static` closure,
/// they can borrow from the caller.
pub struct EagerChildren(AnyView);

impl EagerChildren {
    pub fn into_inner(self) -> AnyView {
        self.0
    }
}

impl<F: FnOnce() -> V, V: IntoAny> ToChildren<F> for EagerChildren {
    fn to_children(build_view: F) -> Self {
        Self(build_view().into_any())
    }
}
