//! The list of duplicate pages, and their merge.

use std::time::Duration;

use hamcod_core::{PageEntry, PageUrl};
use serde_json::{Value, json};

use crate::rows::{BY_MACHINE, BY_PERSON, create_row};
use crate::test_app::Caller::{self, Admin, Moderator, Visitor};
use crate::test_app::TestApp;

const PLAIN: &str = "https://roses.example/care";
const MOBILE: &str = "https://m.roses.example/care";
const AMP: &str = "https://roses.example/care/amp";
const FRAGMENT: &str = "https://roses.example/care#pruning";
const MAX_POLLS: usize = 1200;

/// The URLs of each group's listings.
async fn list_groups(app: &TestApp, caller: Caller) -> Value {
    for _ in 0..MAX_POLLS {
        let response = app.get(caller, "/api/v1/duplicates").await.parse_json();
        if response["ready"] == true {
            let list_urls = |group: &Value| -> Value {
                let listings = group["listings"].as_array().into_iter().flatten();
                listings.map(|listing| listing["url"].clone()).collect()
            };
            return response["items"].as_array().into_iter().flatten().map(list_urls).collect();
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("the duplicates are not ready after {MAX_POLLS} polls");
}

fn build_merge(kept: &str, duplicates: &[&str]) -> Value {
    let duplicates: Vec<_> = duplicates.iter().map(|url| json!({ "url": url })).collect();
    json!({ "groups": [{ "keep": { "url": kept }, "duplicates": duplicates }] })
}

#[test]
fn variant_key_ignores_only_mobile_amp_and_fragment() {
    let get_key = |url: &str| url.parse::<PageUrl>().unwrap().variant_key();
    for (variant, plain) in [
        (MOBILE, PLAIN),
        (AMP, PLAIN),
        (FRAGMENT, PLAIN),
        ("http://amp.roses.example/amp/care/?amp=1", PLAIN),
        ("https://en.m.wiki.example/a.amp.html?id=1&m=1", "https://en.wiki.example/a.html?id=1"),
    ] {
        assert_eq!(get_key(variant), get_key(plain), "{variant}");
    }
    for other in ["roses.example/care/ramp", "am.roses.example/care", "roses.example/care?id=2"] {
        assert_ne!(get_key(other), get_key(PLAIN), "{other}");
    }
    assert_ne!(get_key("https://m.example/"), get_key("https://amp.example/"));
}

#[tokio::test(flavor = "multi_thread")]
async fn merge_keeps_peoples_listings_and_tags_and_is_undone_as_one() {
    let mut tagged = create_row(MOBILE, "Rose care", "Gardening", BY_PERSON);
    tagged.document.tags = vec!["thorns".into()];
    let app = TestApp::with_rows([
        create_row(PLAIN, "Rose care", "Gardening", BY_PERSON),
        tagged,
        create_row(AMP, "ROSE CARE", "Arts", BY_PERSON),
        create_row(FRAGMENT, "Rose care", "Sport", BY_MACHINE),
        create_row("https://roses.example/care#soil", "Soil", "Gardening", BY_PERSON),
        create_row("https://roses.example/other", "Rose care", "Gardening", BY_PERSON),
    ])
    .await;
    assert_eq!(list_groups(&app, Admin).await, json!([[PLAIN, MOBILE, AMP, FRAGMENT]]));

    let body = build_merge(PLAIN, &[MOBILE, AMP, FRAGMENT]);
    let response =
        app.post_json(Admin, "/duplicates/merge", body).await.assert_status(200).parse_json();
    assert_eq!(response["summary"], "Merged the duplicates of “Rose care”");
    assert_eq!(
        app.get_listing_values(Visitor, PLAIN, "category").await,
        json!([["Gardening"], ["Arts"]])
    );
    assert_eq!(app.get_listing_values(Visitor, PLAIN, "tags").await[0], json!(["thorns"]));
    assert_eq!(app.get_listing_values(Admin, FRAGMENT, "category").await, Value::Null);
    assert_eq!(list_groups(&app, Admin).await, json!([]));

    app.undo_change(Admin, &response).await;
    assert_eq!(app.get_listing_values(Visitor, PLAIN, "tags").await, json!([[]]));
    assert_eq!(app.get_listing_values(Visitor, AMP, "category").await, json!([["Arts"]]));
    assert_eq!(app.get_listing_values(Visitor, FRAGMENT, "placed_by").await, json!(["machine"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn kept_inbox_page_takes_the_listing_of_its_duplicate() {
    let app = TestApp::with_rows([
        create_row(PLAIN, "Rose care", "", BY_PERSON),
        create_row(MOBILE, "Rose care", "Gardening", BY_MACHINE),
    ])
    .await;
    app.post_json(Admin, "/duplicates/merge", build_merge(PLAIN, &[MOBILE]))
        .await
        .assert_status(200);
    assert_eq!(app.get_listing_values(Visitor, PLAIN, "category").await, json!([["Gardening"]]));
}

#[tokio::test(flavor = "multi_thread")]
async fn private_duplicates_stay_private_and_within_their_branch() {
    let create_private_row = |url, path| {
        let mut row = PageEntry { private: true, ..create_row(url, "Rose care", path, BY_PERSON) };
        row.document.description = "secret".into();
        row.document.tags = vec!["secret".into()];
        row
    };
    let app = TestApp::with_rows([
        create_row(PLAIN, "Rose care", "Gardening", BY_PERSON),
        create_private_row(MOBILE, "Gardening"),
        create_private_row(AMP, "Arts"),
    ])
    .await;
    assert_eq!(list_groups(&app, Moderator).await, json!([[PLAIN, MOBILE]]));
    let merge = async |duplicate| {
        app.post_json(Moderator, "/duplicates/merge", build_merge(PLAIN, &[duplicate])).await
    };
    let outside = merge(AMP).await;
    assert_eq!(outside.assert_status(409).body, merge("https://missing.example/").await.body);

    merge(MOBILE).await.assert_status(200);
    app.post_json(Admin, "/duplicates/merge", build_merge(PLAIN, &[AMP])).await.assert_status(200);
    let page = app.get(Visitor, &format!("/api/v1/pages?url={PLAIN}")).await;
    assert!(!page.assert_contains("Rose care").body.contains("secret"), "{page:?}");
    assert_eq!(app.get_listing_values(Admin, PLAIN, "private").await, json!([false, true]));
}
