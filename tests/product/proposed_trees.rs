//! Proposed trees for an inbox that holds both private and public pages.

use std::collections::HashSet;

use hamcod_tests::{DataDirectory, TestClient, wait_until};
use serde_json::{Value, json};

use crate::{build_row, generate_topic_rows};

const BREAD: &str = "bread sourdough flour yeast oven loaf crust dough";
const CYCLING: &str = "bicycle gears saddle pedals tyres chain brakes frame";
const ASTRONOMY: &str = "telescope planets galaxy nebula comet orbit eclipse stars";
const DIVORCE: &str = "divorce custody alimony solicitor separation court mediation settlement";

fn build_rows(topics: &[&str], private: bool) -> Vec<Value> {
    let mut rows: Vec<_> =
        topics.iter().flat_map(|words| generate_topic_rows(words, 24, &[])).collect();
    for row in rows.iter_mut().filter(|_| private) {
        row["url"] = format!("{}private", row["url"].as_str().unwrap()).into();
        row["private"] = true.into();
    }
    rows
}

async fn get_topics(admin: &TestClient) -> Vec<Value> {
    let get_proposal =
        async || Some(admin.get_json("/trees/inbox").await).filter(|tree| tree["ready"] == true);
    wait_until("the proposal", get_proposal).await["topics"].as_array().unwrap().clone()
}

#[tokio::test]
async fn private_pages_do_not_affect_public_topics() {
    let mut rows = build_rows(&[BREAD, CYCLING, ASTRONOMY], false);
    rows.push(build_row("Family law", DIVORCE, &[]));
    let directory = DataDirectory::with_rows(&rows);
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let expected_public = get_topics(&admin).await;
    assert!(expected_public.len() >= 3, "{expected_public:?}");

    directory.import_rows(&build_rows(&[BREAD, CYCLING, ASTRONOMY, DIVORCE], true));
    let topics = get_topics(&admin).await;
    let names: HashSet<_> = topics.iter().map(|topic| topic["name"].to_string()).collect();
    assert_eq!(names.len(), topics.len(), "{names:?}");
    assert!(names.iter().any(|name| name.contains("(private)")), "{names:?}");
    let (private, public): (Vec<_>, Vec<_>) =
        topics.into_iter().partition(|topic| topic["private"] == true);
    assert_eq!(public, expected_public);
    assert!(json!(private).to_string().contains("divorce"));
    assert!(!json!(private).to_string().contains("Family law"));

    let page = admin.get("/moderate/organise/inbox").await.assert_status(200);
    assert_eq!(page.text.matches(">Private</span>").count(), private.len());
}

#[tokio::test]
async fn publishing_inbox_pages_invalidates_the_proposal() {
    let directory = DataDirectory::with_rows(&build_rows(&[BREAD, CYCLING, ASTRONOMY], true));
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let topics = get_topics(&admin).await;
    assert_eq!(topics[0]["private"], true);

    let pages = topics.iter().flat_map(|topic| topic["pages"].as_array().unwrap());
    let pages: Vec<_> = pages.map(|page| json!({ "id": page[0] })).collect();
    admin.post_json("/listings/publish", json!({ "pages": pages })).await.assert_status(200);
    assert_eq!(get_topics(&admin).await[0]["private"], false);
}
