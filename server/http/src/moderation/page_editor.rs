//! The editor for all listings of one page.

use axum::response::Response;
use hamcod_app::moderation::PageEditor;
use hamcod_core::{Document, ListingSummary, PageId};

use crate::error::HttpResult;
use crate::extract::moderator_context::ModeratorContext;
use crate::extract::path::PathParams;

pub async fn show_page_editor(
    moderator: ModeratorContext,
    PathParams(id): PathParams<PageId>,
) -> HttpResult<Response> {
    let context = &moderator.context;
    let directory = context.directory();
    // A missing page is not an error: after a removal, this page shows the Undo button.
    let page = directory.queries.get_unfiltered_page(id).await?;
    let tree = directory.tree();
    let mut listings = Vec::new();
    for (page, listing) in page
        .iter()
        .flat_map(|page| page.listing_summaries().into_iter().map(move |listing| (page, listing)))
    {
        if context.actor.moderates(&tree, listing.responsible_category()) {
            let Document { title, description, .. } =
                page.listing_document(listing.category).clone();
            listings.push((
                tree.path(listing.category),
                ListingSummary { title, description, ..listing },
            ));
        }
    }
    let display_title = page
        .as_ref()
        .zip(listings.first())
        .map(|(page, (_, listing))| page.display_text(listing.category).0);
    let readable = page.and_then(|page| page.filter_for_audience(context.audience(), &tree));
    let note =
        readable.as_ref().filter(|_| context.actor.is_editor()).map(|page| page.state.note.clone());
    let private_texts = readable.map(|page| page.state.private_texts).unwrap_or_default();
    drop(tree);
    let title = display_title.unwrap_or_else(|| "Not listed".into());
    moderator
        .render(PageEditor { title, listings, private_text_overrides: private_texts, note })
        .await
}
