//! A page with a single message: the result of a form, or the reason for an error.

use leptos::prelude::*;

use crate::{LayoutContext, PageView};

pub struct NoticePage {
    pub kind: NoticeKind,
    pub heading: String,
    pub message: String,
    /// The label and URL of the link below the message.
    pub next_link: (String, String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NoticeKind {
    Success,
    Error,
}

impl PageView for NoticePage {
    fn get_title(&self) -> Option<String> {
        Some(self.heading.clone())
    }

    fn render_body(self, _: &LayoutContext) -> AnyView {
        let (label, href) = self.next_link;
        let (class, icon) = match self.kind {
            NoticeKind::Success => ("sign", "✓"),
            NoticeKind::Error => ("sign refused", "!"),
        };
        view! {
            <div class="narrow notice">
                <span class=class aria-hidden="true">
                    {icon}
                </span>
                <h1>{self.heading}</h1>
                <p class="lead">{self.message}</p>
                <a class="button" href=href>
                    {label}
                </a>
            </div>
        }
        .into_any()
    }
}
