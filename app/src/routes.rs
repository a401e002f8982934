//! The moderation routes, shared by the router and the views.
//!
//! Each constant is a route pattern in axum's syntax. A pattern without parameters is also a path,
//! and each of the others has a `build_*_path` function. No path includes the site's base path,
//! which `Links` adds.

use std::fmt::{Display, Write};

use hamcod_core::{CategoryId, PageId};

/// The prefix of every moderation route.
pub const PREFIX: &str = "/moderate";

pub const SUGGESTIONS: &str = PREFIX;
pub const SUGGESTION_ACTION: &str = "/moderate/suggestions/{verdict}";
pub const SUGGESTION_PREVIEW: &str = "/moderate/preview/suggestions/{verdict}";
pub const SPAM: &str = "/moderate/spam";

pub const INBOX: &str = "/moderate/inbox";
pub const INBOX_GROUP: &str = "/moderate/inbox/{category}";
pub const TEACH: &str = "/moderate/teach";
pub const MISFILED: &str = "/moderate/misfiled";
pub const FILED: &str = "/moderate/filed";
pub const SPOT_CHECK: &str = "/moderate/spot-check";
pub const SPOT_CHECK_ACTION: &str = "/moderate/spot-check/{verb}";

pub const PAGE_EDITOR: &str = "/moderate/pages/{page}";
pub const LISTING_ACTION: &str = "/moderate/listings/{verb}";
pub const LISTING_PREVIEW: &str = "/moderate/preview/listings/{verb}";
pub const SELECTION_PREVIEW: &str = "/moderate/preview/selection/{verb}";
pub const DUPLICATES: &str = "/moderate/duplicates";

pub const CATEGORIES: &str = "/moderate/categories";
pub const CATEGORY_EDITOR: &str = "/moderate/categories/{category}";
pub const CATEGORY_ACTION: &str = "/moderate/categories/{category}/{verb}";
pub const CATEGORY_SPLIT_ANALYSIS: &str = "/moderate/categories/{category}/shape";
pub const CATEGORY_HEALTH: &str = "/moderate/categories/{category}/health";
pub const CATEGORY_HEALTH_CSV: &str = "/moderate/categories/{category}/health.csv";
pub const CATEGORY_PUBLISH: &str = "/moderate/categories/{category}/publish";
pub const CATEGORY_HIDE: &str = "/moderate/categories/{category}/hide";
pub const REPLACE: &str = "/moderate/replace";
pub const CATEGORY_REPLACE: &str = "/moderate/categories/{category}/replace";

pub const ORGANISE: &str = "/moderate/organise";
pub const TREE_PROPOSAL: &str = "/moderate/organise/{source}";
pub const EMBEDDINGS: &str = "/moderate/vectors";
pub const EMBEDDINGS_ACTION: &str = "/moderate/vectors/{position}";

pub const PICKS: &str = "/moderate/picks";
pub const PICK_ACTION: &str = "/moderate/picks/{verb}";
pub const FEEDS: &str = "/moderate/feeds";
pub const FEED_EXPORT: &str = "/moderate/feeds/export";
pub const FEED_IMPORT: &str = "/moderate/feeds/import";
pub const FEED_ACTION: &str = "/moderate/feeds/{verb}";

pub const CRAWLER: &str = "/moderate/spider";
pub const CRAWLER_PROGRESS: &str = "/moderate/spider/progress";
pub const CRAWLER_ACTION: &str = "/moderate/spider/{verb}";
pub const LINK_ISSUES: &str = "/moderate/links";
pub const LINK_ISSUE_DISMISS: &str = "/moderate/links/dismiss";

pub const HEALTH: &str = "/moderate/health";
pub const HISTORY: &str = "/moderate/history";
pub const HISTORY_ENTRY: &str = "/moderate/history/{change}";
pub const UNDO: &str = "/moderate/history/{change}/undo";
pub const USERS: &str = "/moderate/people";
pub const USER_ACTION: &str = "/moderate/people/{verb}";
pub const USER_REMOVAL_PREVIEW: &str = "/moderate/preview/people/remove";

pub const SAVE_LINK: &str = "/moderate/save";
pub const SAVED_LINKS: &str = "/moderate/saved";
pub const SAVED_LINK: &str = "/moderate/saved/{page}";

pub const IMPORT_EXPORT: &str = "/moderate/transfer";
pub const UPLOAD: &str = "/moderate/transfer/upload";
pub const UPLOAD_REPORT: &str = "/moderate/transfer/{upload}";
pub const UPLOAD_FIELDS: &str = "/moderate/transfer/{upload}/fields";
pub const EXPORT: &str = "/moderate/export";

pub fn build_suggestion_action_path(verdict: &str) -> String {
    fill_pattern(SUGGESTION_ACTION, &[&verdict])
}

pub fn build_suggestion_preview_path(verdict: &str) -> String {
    fill_pattern(SUGGESTION_PREVIEW, &[&verdict])
}

pub fn build_inbox_group_path(category: CategoryId) -> String {
    fill_pattern(INBOX_GROUP, &[&category])
}

pub fn build_spot_check_action_path(verb: &str) -> String {
    fill_pattern(SPOT_CHECK_ACTION, &[&verb])
}

pub fn build_page_editor_path(page: PageId) -> String {
    fill_pattern(PAGE_EDITOR, &[&page])
}

pub fn build_listing_action_path(verb: &str) -> String {
    fill_pattern(LISTING_ACTION, &[&verb])
}

pub fn build_listing_preview_path(verb: &str) -> String {
    fill_pattern(LISTING_PREVIEW, &[&verb])
}

pub fn build_selection_preview_path(verb: &str) -> String {
    fill_pattern(SELECTION_PREVIEW, &[&verb])
}

pub fn build_category_replace_path(category: CategoryId) -> String {
    fill_pattern(CATEGORY_REPLACE, &[&category])
}

/// Whether `path` is a preview, which takes a form and changes nothing.
pub fn is_preview_path(path: &str) -> bool {
    path.strip_prefix(PREFIX).is_some_and(|rest| rest.starts_with("/preview/"))
}

pub fn build_category_editor_path(category: CategoryId) -> String {
    fill_pattern(CATEGORY_EDITOR, &[&category])
}

pub fn build_category_action_path(category: CategoryId, verb: &str) -> String {
    fill_pattern(CATEGORY_ACTION, &[&category, &verb])
}

pub fn build_category_split_analysis_path(category: CategoryId) -> String {
    fill_pattern(CATEGORY_SPLIT_ANALYSIS, &[&category])
}

pub fn build_category_health_path(category: CategoryId) -> String {
    fill_pattern(CATEGORY_HEALTH, &[&category])
}

pub fn build_category_health_csv_path(category: CategoryId) -> String {
    fill_pattern(CATEGORY_HEALTH_CSV, &[&category])
}

pub fn build_category_publish_path(category: CategoryId) -> String {
    fill_pattern(CATEGORY_PUBLISH, &[&category])
}

pub fn build_category_hide_path(category: CategoryId) -> String {
    fill_pattern(CATEGORY_HIDE, &[&category])
}

/// `source` is `inbox` or `starter`.
pub fn build_tree_proposal_path(source: &str) -> String {
    fill_pattern(TREE_PROPOSAL, &[&source])
}

pub fn build_embeddings_action_path(is_enabled: bool) -> String {
    fill_pattern(EMBEDDINGS_ACTION, &[&if is_enabled { "on" } else { "off" }])
}

pub fn build_pick_action_path(verb: &str) -> String {
    fill_pattern(PICK_ACTION, &[&verb])
}

pub fn build_feed_action_path(verb: &str) -> String {
    fill_pattern(FEED_ACTION, &[&verb])
}

pub fn build_crawler_action_path(verb: &str) -> String {
    fill_pattern(CRAWLER_ACTION, &[&verb])
}

pub fn build_history_entry_path(change: u64) -> String {
    fill_pattern(HISTORY_ENTRY, &[&change])
}

pub fn build_undo_path(change: u64) -> String {
    fill_pattern(UNDO, &[&change])
}

pub fn build_user_action_path(verb: &str) -> String {
    fill_pattern(USER_ACTION, &[&verb])
}

pub fn build_upload_report_path(upload: u64) -> String {
    fill_pattern(UPLOAD_REPORT, &[&upload])
}

pub fn build_upload_fields_path(upload: u64) -> String {
    fill_pattern(UPLOAD_FIELDS, &[&upload])
}

pub fn build_saved_link_path(page: PageId) -> String {
    fill_pattern(SAVED_LINK, &[&page])
}

/// Replaces the `{name}` parameters of `pattern` with `values`, in order and without escaping.
fn fill_pattern(pattern: &str, values: &[&dyn Display]) -> String {
    let mut literals = pattern.split(['{', '}']).step_by(2);
    let mut path = String::with_capacity(pattern.len() + 16);
    path.extend(literals.next());
    for (value, literal) in values.iter().zip(literals) {
        // Writing to a `String` cannot fail.
        let _ = write!(path, "{value}{literal}");
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fills_parameters_in_order() {
        assert_eq!(build_undo_path(812), "/moderate/history/812/undo");
        assert_eq!(build_embeddings_action_path(false), "/moderate/vectors/off");
        assert_eq!(build_category_editor_path(CategoryId(7)), "/moderate/categories/7");
        assert_eq!(
            build_category_action_path(CategoryId(7), "merge"),
            "/moderate/categories/7/merge"
        );
    }
}
