//! The layout around a panel: navigation, model status and the undo toast.

use hamcod_core::{EmbeddingStatus, HistoryEntry, format_count};
use leptos::prelude::*;

use super::embeddings::EmbeddingNotice;
use super::form::FormContext;
use super::menu::Menu;
use super::panel::Panel;
use super::tab::Tab;
use super::toast::Toast;
use crate::islands::shortcuts::Shortcuts;
use crate::{Account, LayoutContext, PageView};

pub struct ModerationPage {
    pub panel: Box<dyn Panel + Send>,
    /// The number of pending items, for the tabs that show one.
    pub pending_counts: Vec<(Tab, u64)>,
    pub model_generation: u64,
    pub pending_node_count: u64,
    pub embedding_status: EmbeddingStatus,
    /// The change that the moderator has just made.
    pub last_change: Option<HistoryEntry>,
    /// The path that the page's forms redirect back to.
    pub return_path: String,
    /// The index of the review item that the moderator last acted on.
    pub item_index: Option<usize>,
}

impl PageView for ModerationPage {
    const HAS_ISLANDS: bool = true;

    fn get_title(&self) -> Option<String> {
        Some(self.panel.get_title())
    }

    fn render_body(self, layout: &LayoutContext) -> AnyView {
        let links = &layout.links;
        let path = &self.return_path;
        let context =
            FormContext { links, page_path: path, return_path: path, item_index: self.item_index };
        let tab = self.panel.get_tab();
        let notes = self.list_notes(layout);
        view! {
            <div class="moderation">
                <Menu layout current_tab=tab pending_counts=&self.pending_counts notes />
                <div class="work">
                    <h1>{self.panel.get_title()}</h1>
                    <EmbeddingNotice links tab status=&self.embedding_status />
                    {self.panel.render_body(context)}
                </div>
                <Toast context entry=self.last_change.as_ref() />
                <Shortcuts />
            </div>
        }
        .into_any()
    }
}

impl ModerationPage {
    fn list_notes(&self, layout: &LayoutContext) -> Vec<String> {
        let branch = layout.viewer.branch.as_ref().filter(|branch| !branch.is_root());
        let model_status = match (self.model_generation, self.pending_node_count) {
            (0, 0) => Some("The model has nothing to learn from yet".to_owned()),
            (_, 0) if matches!(layout.viewer.account, Account::SoleOwner) => None,
            (generation, 0) => Some(format!("Model {generation} is up to date")),
            (_, count) => Some(format!("Retraining {}", format_count(count, "node", "nodes"))),
        };
        let notes = [
            branch.map(|branch| format!("You moderate {}", branch.to_breadcrumbs())),
            model_status,
            self.embedding_status.is_busy().then(|| self.embedding_status.describe()),
        ];
        notes.into_iter().flatten().collect()
    }
}
