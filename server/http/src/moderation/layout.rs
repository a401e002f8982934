//! Renders a panel inside the moderation layout, with its counts and the notice of the last change.

use axum::response::{IntoResponse, Response};
use hamcod_app::moderation::{ModerationPage, Panel, Tab};
use hamcod_core::{CategoryId, ListingOrder, SuggestionState};

use crate::error::HttpResult;
use crate::extract::moderator_context::ModeratorContext;

impl ModeratorContext {
    pub async fn render(&self, panel: impl Panel + Send + 'static) -> HttpResult<Response> {
        let Self { context, query, .. } = self;
        let directory = context.directory();
        let actor = &context.actor;
        let mut pending_counts = Vec::new();
        for (tab, state) in
            [(Tab::Suggestions, SuggestionState::Pending), (Tab::Spam, SuggestionState::Held)]
        {
            pending_counts.push((tab, directory.queries.count_open_suggestions(actor, state)));
        }
        let inbox_count = match actor.branch() {
            Some(CategoryId::ROOT) => directory.tree().inbox_count(),
            _ => directory
                .listing_cache
                .list_pages(CategoryId::ROOT, ListingOrder::Best, context.audience())
                .await?
                .len() as u64,
        };
        pending_counts.push((Tab::Inbox, inbox_count));
        if actor.is_editor() {
            pending_counts.push((
                Tab::Picks,
                context.services().news.lock_item_cache().await?.iter_unread().count() as u64,
            ));
        }
        let last_change = match query.last_change {
            Some(change) => directory.change_log.get_history_entry(actor, change).await?,
            None => None,
        };
        let return_path = self.return_path.clone();
        let refresh = panel.is_loading().then_some([("refresh", "1")]);
        let pending_node_count =
            context.services().training.count_pending_nodes(context.audience()).await? as u64;
        let generation = directory
            .state
            .model
            .load()
            .get_number(directory.state.get_data_scope(context.audience()));
        let embeddings = &context.services().embeddings;
        let page = ModerationPage {
            embedding_status: if actor.is_admin() {
                embeddings.status()
            } else {
                Default::default()
            },
            panel: Box::new(panel),
            pending_counts,
            model_generation: generation,
            pending_node_count,
            last_change,
            return_path,
            item_index: query.item_index,
        };
        Ok((refresh, context.render(page)).into_response())
    }
}
