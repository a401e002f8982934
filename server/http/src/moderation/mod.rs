//! The moderation pages and forms, under `/moderate`.
//!
//! The routes are grouped by the role that they need, but it is each handler's extractor that
//! checks it.

mod category;
mod crawl;
mod duplicates;
mod edits;
mod feeds;
mod form_origin;
mod history;
mod import_export;
mod inbox;
mod layout;
mod organise;
mod page_editor;
mod picks;
mod preview;
mod publishing;
mod queue;
mod renaming;
mod saving;
mod similar_names;
mod spot_check;
mod users;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};
use hamcod_app::routes;

pub fn create_routes() -> Router {
    create_admin_routes().merge(create_editor_routes()).merge(create_moderator_routes())
}

fn create_admin_routes() -> Router {
    Router::new()
        .route(
            routes::UPLOAD,
            post(import_export::receive_upload).layer(DefaultBodyLimit::disable()),
        )
        .route(
            routes::UPLOAD_REPORT,
            get(import_export::show_upload).post(import_export::start_import),
        )
        .route(routes::UPLOAD_FIELDS, post(import_export::assign_fields))
        .route(routes::USER_REMOVAL_PREVIEW, post(users::preview_removal))
        .route(routes::ORGANISE, get(organise::show_organise))
        .route(routes::TREE_PROPOSAL, get(organise::show_proposal))
        .route(routes::EMBEDDINGS, get(organise::show_embeddings))
        .route(routes::EMBEDDINGS_ACTION, post(organise::switch_embeddings))
}

fn create_editor_routes() -> Router {
    Router::new()
        .route(routes::SAVE_LINK, get(saving::show_save_form).post(saving::save_link))
        .route(routes::SAVED_LINKS, get(saving::show_saved_links))
        .route(routes::SAVED_LINK, get(saving::show_saved_link))
        .route(routes::PICKS, get(picks::show_picks))
        .route(routes::PICK_ACTION, post(picks::review_items))
        .route(routes::FEEDS, get(feeds::show_feeds))
        .route(routes::FEED_EXPORT, get(feeds::export_feeds))
        .route(routes::FEED_IMPORT, post(feeds::import_feeds))
        .route(routes::FEED_ACTION, post(feeds::run_action))
        .route(routes::CRAWLER, get(crawl::show_crawler))
        .route(routes::CRAWLER_PROGRESS, get(crawl::show_progress))
        .route(routes::CRAWLER_ACTION, post(crawl::run_action))
}

fn create_moderator_routes() -> Router {
    Router::new()
        .route(routes::IMPORT_EXPORT, get(import_export::show_import_export))
        .route(routes::EXPORT, post(import_export::download_export))
        .route(routes::LINK_ISSUES, get(crawl::show_link_issues))
        .route(routes::LINK_ISSUE_DISMISS, post(crawl::dismiss_link_issue))
        .route(routes::SUGGESTIONS, get(queue::show_suggestions))
        .route(routes::SPAM, get(queue::show_spam))
        .route(routes::INBOX, get(inbox::show_inbox))
        .route(routes::INBOX_GROUP, get(inbox::show_group))
        .route(routes::TEACH, get(queue::show_active_learning))
        .route(routes::MISFILED, get(queue::show_misfiled))
        .route(routes::FILED, get(queue::show_filed))
        .route(routes::SPOT_CHECK, get(spot_check::show_spot_check))
        .route(routes::SPOT_CHECK_ACTION, post(spot_check::answer_spot_check))
        .route(routes::PAGE_EDITOR, get(page_editor::show_page_editor))
        .route(routes::CATEGORIES, get(category::show_editor))
        .route(routes::CATEGORY_EDITOR, get(category::show_editor))
        .route(routes::CATEGORY_SPLIT_ANALYSIS, get(category::show_split_analysis))
        .route(routes::CATEGORY_HEALTH, get(category::show_health))
        .route(routes::CATEGORY_HEALTH_CSV, get(category::download_health))
        .route(routes::HEALTH, get(category::show_health))
        .route(routes::HISTORY, get(history::show_history))
        .route(routes::HISTORY_ENTRY, get(history::show_entry))
        .route(routes::USERS, get(users::show_users))
        .route(routes::SUGGESTION_PREVIEW, post(preview::preview_suggestions))
        .route(routes::LISTING_PREVIEW, post(preview::preview_listings))
        .route(routes::SELECTION_PREVIEW, post(preview::preview_selection))
        .route(
            routes::DUPLICATES,
            get(duplicates::show_duplicates).post(duplicates::merge_duplicates),
        )
        .route(routes::REPLACE, get(renaming::preview_renames))
        .route(
            routes::CATEGORY_REPLACE,
            get(renaming::preview_renames).post(renaming::rename_categories),
        )
        .route(routes::SUGGESTION_ACTION, post(edits::decide_suggestions))
        .route(routes::LISTING_ACTION, post(edits::edit_listings))
        .route(routes::CATEGORY_ACTION, post(edits::edit_category))
        .route(
            routes::CATEGORY_PUBLISH,
            get(publishing::preview_publishing).post(publishing::publish_branch),
        )
        .route(routes::CATEGORY_HIDE, get(publishing::preview_hiding).post(publishing::hide_branch))
        .route(routes::UNDO, post(edits::undo_change))
        .route(routes::USER_ACTION, post(users::run_action))
}
