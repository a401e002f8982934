//! Checks every moderation route and API call against the least role that it needs.

use std::collections::BTreeSet;

use hamcod_app::routes;

use crate::test_app::Caller::{self, Admin, Editor, Moderator, Visitor};
use crate::test_app::{BRANCH_NAME, TestApp, TestResponse};

/// A method, a route pattern and the least caller that may use them.
type Route = (&'static str, &'static str, Caller);

const MODERATION_ROUTES: &[Route] = &[
    ("GET", routes::IMPORT_EXPORT, Moderator),
    ("POST", routes::EXPORT, Moderator),
    ("GET", routes::LINK_ISSUES, Moderator),
    ("POST", routes::LINK_ISSUE_DISMISS, Moderator),
    ("GET", routes::SUGGESTIONS, Moderator),
    ("GET", routes::SPAM, Moderator),
    ("GET", routes::INBOX, Moderator),
    ("GET", routes::INBOX_GROUP, Moderator),
    ("GET", routes::TEACH, Moderator),
    ("GET", routes::MISFILED, Moderator),
    ("GET", routes::SPOT_CHECK, Moderator),
    ("POST", routes::SPOT_CHECK_ACTION, Moderator),
    ("GET", routes::PAGE_EDITOR, Moderator),
    ("GET", routes::CATEGORIES, Moderator),
    ("GET", routes::CATEGORY_EDITOR, Moderator),
    ("GET", routes::CATEGORY_SPLIT_ANALYSIS, Moderator),
    ("GET", routes::CATEGORY_HEALTH, Moderator),
    ("GET", routes::HEALTH, Moderator),
    ("GET", routes::HISTORY, Moderator),
    ("GET", routes::HISTORY_ENTRY, Moderator),
    ("GET", routes::FILED, Moderator),
    ("GET", routes::CATEGORY_HEALTH_CSV, Moderator),
    ("GET", routes::USERS, Moderator),
    ("POST", routes::SUGGESTION_PREVIEW, Moderator),
    ("POST", routes::LISTING_PREVIEW, Moderator),
    ("POST", routes::SELECTION_PREVIEW, Moderator),
    ("GET", routes::DUPLICATES, Moderator),
    ("POST", routes::DUPLICATES, Moderator),
    ("GET", routes::REPLACE, Moderator),
    ("GET", routes::CATEGORY_REPLACE, Moderator),
    ("POST", routes::CATEGORY_REPLACE, Moderator),
    ("POST", routes::SUGGESTION_ACTION, Moderator),
    ("POST", routes::LISTING_ACTION, Moderator),
    ("POST", routes::CATEGORY_ACTION, Moderator),
    ("GET", routes::CATEGORY_PUBLISH, Moderator),
    ("POST", routes::CATEGORY_PUBLISH, Moderator),
    ("GET", routes::CATEGORY_HIDE, Moderator),
    ("POST", routes::CATEGORY_HIDE, Moderator),
    ("POST", routes::UNDO, Moderator),
    ("POST", routes::USER_ACTION, Moderator),
    ("GET", routes::SAVE_LINK, Editor),
    ("POST", routes::SAVE_LINK, Editor),
    ("GET", routes::SAVED_LINKS, Editor),
    ("GET", routes::SAVED_LINK, Editor),
    ("GET", routes::PICKS, Editor),
    ("POST", routes::PICK_ACTION, Editor),
    ("GET", routes::FEEDS, Editor),
    ("GET", routes::FEED_EXPORT, Editor),
    ("POST", routes::FEED_IMPORT, Editor),
    ("POST", routes::FEED_ACTION, Editor),
    ("GET", routes::CRAWLER, Editor),
    ("GET", routes::CRAWLER_PROGRESS, Editor),
    ("POST", routes::CRAWLER_ACTION, Editor),
    ("POST", routes::UPLOAD, Admin),
    ("GET", routes::UPLOAD_REPORT, Admin),
    ("POST", routes::UPLOAD_REPORT, Admin),
    ("POST", routes::USER_REMOVAL_PREVIEW, Admin),
    ("POST", routes::UPLOAD_FIELDS, Admin),
    ("GET", routes::ORGANISE, Admin),
    ("GET", routes::TREE_PROPOSAL, Admin),
    ("GET", routes::EMBEDDINGS, Admin),
    ("POST", routes::EMBEDDINGS_ACTION, Admin),
];

/// Relative to `/api/v1`.
const API_ROUTES: &[Route] = &[
    ("POST", "/classify", Visitor),
    ("POST", "/classify/batch", Visitor),
    ("GET", "/pages", Visitor),
    ("GET", "/similar", Visitor),
    ("GET", "/browse", Visitor),
    ("GET", "/search", Visitor),
    ("GET", "/search/instant", Visitor),
    ("GET", "/categories", Visitor),
    ("GET", "/news", Visitor),
    ("GET", "/model", Visitor),
    ("POST", "/suggestions", Visitor),
    ("POST", "/confirm", Visitor),
    ("POST", "/votes/withdraw", Visitor),
    ("GET", "/suggestions", Moderator),
    ("POST", "/suggestions/{verb}", Moderator),
    ("POST", "/suggestions/{id}/{verdict}", Moderator),
    ("POST", "/listings/{verb}", Moderator),
    ("POST", "/categories/{verb}", Moderator),
    ("POST", "/bulk/{verb}", Moderator),
    ("POST", "/replace", Moderator),
    ("GET", "/duplicates", Moderator),
    ("POST", "/duplicates/merge", Moderator),
    ("GET", "/publish", Moderator),
    ("POST", "/publish", Moderator),
    ("GET", "/hide", Moderator),
    ("POST", "/hide", Moderator),
    ("GET", "/history", Moderator),
    ("POST", "/history/{change}/undo", Moderator),
    ("GET", "/history/{change}", Moderator),
    ("GET", "/filed", Moderator),
    ("GET", "/health.csv", Moderator),
    ("GET", "/people", Moderator),
    ("POST", "/people/{verb}", Moderator),
    ("GET", "/inbox", Moderator),
    ("GET", "/teach", Moderator),
    ("POST", "/teach", Moderator),
    ("GET", "/misfiled", Moderator),
    ("GET", "/audit", Moderator),
    ("POST", "/audit/{verb}", Moderator),
    ("GET", "/links", Moderator),
    ("POST", "/links/dismiss", Moderator),
    ("GET", "/shape", Moderator),
    ("GET", "/health", Moderator),
    ("GET", "/spam", Moderator),
    ("GET", "/export", Moderator),
    ("GET", "/errands", Editor),
    ("POST", "/errands", Editor),
    ("POST", "/errands/{id}/stop", Editor),
    ("GET", "/feeds", Editor),
    ("GET", "/feeds/opml", Editor),
    ("POST", "/feeds/opml", Editor),
    ("POST", "/feeds/{verb}", Editor),
    ("GET", "/picks", Editor),
    ("POST", "/picks/{verb}", Editor),
    ("GET", "/saves", Editor),
    ("POST", "/saves", Editor),
    ("POST", "/imports", Admin),
    ("POST", "/imports/{id}/fields", Admin),
    ("GET", "/imports/{id}", Admin),
    ("POST", "/imports/{id}/start", Admin),
    ("GET", "/embeddings", Admin),
    ("POST", "/embeddings/{verb}", Admin),
    ("GET", "/trees/{source}", Admin),
];

/// Replaces each parameter of `pattern` with `get_value(name)`.
fn fill_pattern(pattern: &str, get_value: impl Fn(&str) -> String) -> String {
    let segments = pattern.split('/').map(|segment| match segment.strip_prefix('{') {
        Some(name) => get_value(name.trim_end_matches('}')),
        None => segment.to_owned(),
    });
    segments.collect::<Vec<_>>().join("/")
}

/// A path whose parameters all parse, and which refers to the branch moderator's own category.
fn build_valid_path(app: &TestApp, pattern: &str) -> String {
    let path = fill_pattern(pattern, |name| match name {
        "category" => app.branch.to_string(),
        "page" => hamcod_core::PageId::from_url(&"https://example.org/".parse().expect("a URL"))
            .to_string(),
        "id" | "change" | "upload" => "999".into(),
        "source" => "starter".into(),
        _ if pattern.contains("/suggestions/") || pattern.contains("/picks/") => "reject".into(),
        _ if pattern.contains("/vectors/") || pattern.contains("/embeddings/") => "off".into(),
        _ if pattern.contains("/audit/") || pattern.contains("/spot-check/") => "skip".into(),
        _ if pattern.contains("/spider/") => "stop".into(),
        _ if pattern.contains("/categories/") => "rename".into(),
        _ => "remove".into(),
    });
    format!("{path}?category={BRANCH_NAME}")
}

/// Sends a body that no handler can parse, so a permitted request changes nothing.
async fn probe_route(app: &TestApp, caller: Caller, method: &str, path: &str) -> TestResponse {
    let request = app.build_request(caller, method, path);
    app.send(request.header("content-type", "application/octet-stream"), "").await
}

/// Returns a line for each request that was wrongly permitted or denied.
async fn find_violations(app: &TestApp, prefix: &str, routes: &[Route]) -> Vec<String> {
    let mut violations = Vec::new();
    for &(method, pattern, least_caller) in routes {
        let pattern = format!("{prefix}{pattern}");
        for caller in Caller::ALL {
            let mut paths = vec![build_valid_path(app, &pattern)];
            if caller < least_caller {
                // Commands check permissions too. With invalid parameters no command runs, so only
                // the role extractor can deny the request.
                paths.push(fill_pattern(&pattern, |_| "invalid".into()));
            }
            for path in paths {
                let response = probe_route(app, caller, method, &path).await;
                let is_expected = match caller {
                    _ if caller >= least_caller => {
                        matches!(response.status, 200 | 202 | 400 | 404 | 415 | 422)
                    }
                    Visitor if method == "GET" && prefix.is_empty() => {
                        response.is_sign_in_redirect()
                    }
                    Visitor => response.status == 401,
                    _ => response.status == 403,
                };
                if !is_expected {
                    violations.push(format!("{method} {path} as {caller:?}: {}", response.status));
                }
            }
        }
    }
    violations
}

#[tokio::test(flavor = "multi_thread")]
async fn moderation_routes_require_their_role() {
    let app = TestApp::builder().build().await;
    let violations = find_violations(&app, "", MODERATION_ROUTES).await;
    assert!(violations.is_empty(), "{violations:#?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn api_calls_require_their_role() {
    let app = TestApp::builder().build().await;
    let violations = find_violations(&app, "/api/v1", API_ROUTES).await;
    assert!(violations.is_empty(), "{violations:#?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn table_lists_every_moderation_route() {
    let app = TestApp::builder().build().await;
    // Axum cannot list a router's routes, so try each method on each declared pattern.
    let declarations = include_str!("../../../../app/src/routes.rs").split("pub const ").skip(1);
    let patterns = declarations.filter_map(|text| text.split(';').next()?.split('"').nth(1));
    let mut served = BTreeSet::new();
    for pattern in patterns {
        for method in ["GET", "POST", "PUT", "PATCH", "DELETE"] {
            let response =
                probe_route(&app, Visitor, method, &build_valid_path(&app, pattern)).await;
            if response.status != 405 {
                served.insert((method, pattern));
            }
        }
    }
    let listed = MODERATION_ROUTES.iter().map(|&(method, pattern, _)| (method, pattern));
    assert_eq!(served, listed.collect());
}

#[tokio::test(flavor = "multi_thread")]
async fn table_lists_every_api_call() {
    let app = TestApp::builder().build().await;
    let document = app.get(Visitor, "/api/v1/openapi.json").await.parse_json();
    let mut documented = BTreeSet::new();
    for (pattern, operations) in document["paths"].as_object().unwrap() {
        for method in operations.as_object().unwrap().keys() {
            documented.insert(format!("{} {pattern}", method.to_uppercase()));
        }
    }
    let listed = API_ROUTES.iter().map(|(method, pattern, _)| format!("{method} {pattern}"));
    assert_eq!(documented, listed.collect());
}

#[tokio::test(flavor = "multi_thread")]
async fn branch_moderator_cannot_open_category_outside_branch() {
    let app = TestApp::builder().build().await;
    let root_path = routes::build_category_editor_path(hamcod_core::CategoryId::ROOT);
    app.get(Moderator, &root_path).await.assert_status(403);
    app.get(Editor, &root_path).await.assert_status(200);
    app.get(Moderator, &routes::build_category_editor_path(app.branch)).await.assert_status(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn metrics_require_admin() {
    let app = TestApp::builder().build().await;
    for (caller, expected) in Caller::ALL.into_iter().zip([401, 403, 403, 403, 200]) {
        app.get(caller, "/metrics").await.assert_status(expected);
    }
}
