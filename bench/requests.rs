//! The kinds of visitor request, and their latency without concurrency.

use std::cell::Cell;

use hamcod_tests::{TestClient, TestResponse};
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::stopwatch::time_rounds;

const REQUEST_COUNT: usize = 300;

pub struct RequestKind<'a> {
    pub name: &'static str,
    /// Requests per second in the load test, if this kind takes part.
    pub rate: Option<u32>,
    /// Builds a request for the next row.
    pub next: Box<dyn Fn() -> RequestBuilder + 'a>,
}

fn create_request_kind<'a>(
    name: &'static str,
    rate: Option<u32>,
    rows: &'a [Value],
    request: impl Fn(&Value) -> RequestBuilder + 'a,
) -> RequestKind<'a> {
    let request_count = Cell::new(0);
    RequestKind {
        name,
        rate,
        next: Box::new(move || {
            request(&rows[request_count.replace(request_count.get() + 1) % rows.len()])
        }),
    }
}

/// A query of the first `count` words of `row` that have four letters or more.
fn build_search_query(row: &Value, count: usize) -> [(&'static str, String); 1] {
    let text = ["description", "title", "url"].iter().find_map(|field| row[field].as_str());
    let words = text.unwrap_or_default().split(|c: char| !c.is_alphabetic());
    let words = words.filter(|word| word.len() > 3 && !word.starts_with("http"));
    [("q", Vec::from_iter(words.take(count)).join(" "))]
}

/// The first element is the category page.
pub fn list_request_kinds<'a>(
    visitor: &'a TestClient,
    listed_rows: &'a [Value],
    unseen_rows: &'a [Value],
) -> Vec<RequestKind<'a>> {
    let get = move |path: &str| visitor.build_request("GET", path);
    let post = move |endpoint: &str| visitor.build_request("POST", &format!("/api/v1{endpoint}"));
    let browse = move |row: &Value, depth| {
        let mut url = reqwest::Url::parse("http://localhost/browse").unwrap();
        let names = row["category"].as_array().unwrap();
        url.path_segments_mut().unwrap().extend(names.iter().take(depth).filter_map(Value::as_str));
        get(url.path())
    };
    let get_by_url =
        move |endpoint: &str, row: &Value| get(endpoint).query(&[("url", row["url"].as_str())]);
    vec![
        create_request_kind("Category page", Some(2000), listed_rows, move |row| {
            browse(row, usize::MAX)
        }),
        create_request_kind("Top category's page", None, listed_rows, move |row| browse(row, 1)),
        create_request_kind("Home page", None, listed_rows, move |_| get("/")),
        create_request_kind("Search page, one word", Some(500), listed_rows, move |row| {
            get("/search").query(&build_search_query(row, 1))
        }),
        create_request_kind("`GET /search`, two words", Some(500), listed_rows, move |row| {
            get("/api/v1/search").query(&build_search_query(row, 2))
        }),
        create_request_kind("Type-ahead", None, listed_rows, move |row| {
            get("/api/v1/categories").query(&build_search_query(row, 1))
        }),
        create_request_kind("`GET /pages`", None, listed_rows, move |row| {
            get_by_url("/api/v1/pages", row)
        }),
        create_request_kind("`GET /similar`", None, listed_rows, move |row| {
            get_by_url("/api/v1/similar", row)
        }),
        create_request_kind("A search's feed", None, listed_rows, move |row| {
            get("/feed").query(&build_search_query(row, 1))
        }),
        create_request_kind("Try it, the page", None, unseen_rows, move |row| {
            visitor
                .build_request("POST", "/try")
                .form(&[("text", row["description"].as_str().or(Some("A page")))])
        }),
        create_request_kind("Sitemap", None, listed_rows, move |_| get("/sitemap.xml")),
        create_request_kind("`POST /classify`", Some(3000), unseen_rows, move |row| {
            post("/classify").json(row)
        }),
        create_request_kind("`POST /classify/batch`, 100 pages", None, unseen_rows, move |_| {
            post("/classify/batch").json(&json!({ "pages": unseen_rows[..100] }))
        }),
    ]
}

pub async fn time_requests(kinds: &[RequestKind<'_>]) {
    for kind in kinds {
        time_rounds(kind.name, REQUEST_COUNT, async |_| {
            TestResponse::from_request((kind.next)()).await.assert_status(200)
        })
        .await;
    }
}
