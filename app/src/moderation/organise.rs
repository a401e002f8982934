//! The steps from an empty directory, or an inbox of unfiled pages, to a category tree.

use hamcod_core::format_count;
use leptos::prelude::*;

use super::content::{IntroParagraph, TitledSection};
use super::form::FormContext;
use super::import_export::{IMPORT_HINT, UploadForm};
use super::panel::Panel;
use super::tab::Tab;
use crate::routes;

pub struct OrganisePanel {
    pub inbox_count: u64,
    pub has_categories: bool,
}

impl Panel for OrganisePanel {
    fn get_tab(&self) -> Tab {
        Tab::Organise
    }

    fn get_title(&self) -> String {
        if self.has_categories { Tab::Organise.get_label() } else { "Get started" }.into()
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let links = context.links;
        let render_option = |path: &str, label: &'static str, description: &'static str| {
            view! {
                <li class="panel">
                    <a href=links.build_url(path)>
                        <strong>{label}</strong>
                    </a>
                    <p>{description}</p>
                </li>
            }
        };
        let (label, description) = if self.has_categories {
            ("Extend your tree", "New categories for the pages that fit none of yours.")
        } else {
            ("Propose a tree", "Named from your own pages, with each page in its place.")
        };
        // An extension may consist of pages that the model has filed.
        let proposal_option = (self.inbox_count > 0 || self.has_categories)
            .then(|| render_option(&routes::build_tree_proposal_path("inbox"), label, description));
        let starter_option = render_option(
            &routes::build_tree_proposal_path("starter"),
            "Use the starter taxonomy",
            "Arts, Science, Sports and so on. Keep what you like.",
        );
        let manual_option = render_option(
            routes::CATEGORIES,
            "Make your own",
            "A name and a description are enough to begin with.",
        );
        let inbox_hint = match self.inbox_count {
            0 => "The inbox is empty.".into(),
            count => format!(
                "{} in the inbox. Nothing changes until you accept it.",
                format_count(count, "page waits", "pages wait")
            ),
        };
        view! {
            <IntroParagraph text="Pages that come with folders keep them. For the others, choose a tree, and the model files them." />
            <TitledSection title="1. Bring your pages" hint=IMPORT_HINT>
                <UploadForm links />
            </TitledSection>
            <TitledSection title="2. Choose a tree" hint=inbox_hint>
                <ul class="groups ways">{proposal_option} {starter_option} {manual_option}</ul>
            </TitledSection>
        }
        .into_any()
    }
}
