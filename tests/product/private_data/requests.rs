//! An anonymous request for every route, and its response in a comparable form.

use std::sync::LazyLock;

use hamcod_tests::{TestClient, TestResponse};
use regex::Regex;
use serde_json::{Value, json};

use super::generator::{Generator, PRIVATE_CATEGORIES, PUBLIC_CATEGORIES, get_word};

/// These are compared along with the status and the body.
const HEADERS: [&str; 6] =
    ["content-type", "cache-control", "vary", "location", "refresh", "set-cookie"];

#[derive(Debug)]
pub struct TestRequest {
    method: String,
    path: String,
    query: Vec<(&'static str, String)>,
    body: Body,
}

#[derive(Debug)]
enum Body {
    Empty,
    Form(Vec<(&'static str, String)>),
    Json(Value),
}

/// A page that requests name.
pub struct PageSample {
    pub url: String,
    pub id: String,
    /// The category that its suggestion forms name.
    pub category: &'static str,
}

impl TestRequest {
    fn get(path: &str, query: &[(&'static str, &str)]) -> Self {
        Self { method: "GET".into(), path: path.into(), query: own_pairs(query), body: Body::Empty }
    }

    fn post_form(path: &str, fields: &[(&'static str, &str)]) -> Self {
        Self { method: "POST".into(), body: Body::Form(own_pairs(fields)), ..Self::get(path, &[]) }
    }

    fn post_json(path: &str, body: Value) -> Self {
        Self { method: "POST".into(), body: Body::Json(body), ..Self::get(path, &[]) }
    }

    /// The status, headers and body, with times and change numbers replaced by placeholders.
    pub async fn send(&self, client: &TestClient) -> String {
        static TIME: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\d{4}-\d\d-\d\d(T[\d:.]+(Z|\+00:00))?|\d{1,2} [A-Z][a-z]+ \d{4}").unwrap()
        });
        static CHANGE_NUMBER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"^\{"id":\d+,"state""#).unwrap());
        let request = client.build_request(&self.method, &self.path).query(&self.query);
        let request = match &self.body {
            Body::Empty => request,
            Body::Form(fields) => request.form(fields),
            Body::Json(body) => request.json(body),
        };
        let TestResponse { status, headers, text } = TestResponse::from_request(request).await;
        let body = TIME.replace_all(&text, "TIME");
        let body = CHANGE_NUMBER.replace(&body, r#"{"id":CHANGE,"state""#);
        // The ETag is a hash of the body before these replacements.
        let etag = headers.get("etag").filter(|_| body == text);
        format!("{status} {:?}\n{body}\n{etag:?}", HEADERS.map(|name| headers.get(name)))
    }

    pub fn path(&self) -> &str {
        &self.path
    }
}

fn own_pairs(pairs: &[(&'static str, &str)]) -> Vec<(&'static str, String)> {
    pairs.iter().map(|&(name, value)| (name, value.to_owned())).collect()
}

/// Requests that change nothing.
pub fn list_read_requests(seed: u64, pages: &[PageSample]) -> Vec<TestRequest> {
    let get = TestRequest::get;
    let mut requests = Vec::new();
    let paths = "/ /browse /browse/ /news /news/picks.atom /news/digest.md /feed /robots.txt \
                 /sitemap.xml /opensearch.xml /try /add /sign-in /sign-in/none /confirm/none \
                 /healthz /metrics /moderate /api/v1/browse /api/v1/news /api/v1/model";
    requests.extend(paths.split_whitespace().map(|path| get(path, &[])));

    let others = ["Food", "Sport", "Gifts", "Food/Jam", "Sport/Bikes", "Arts/Fruit"];
    for category in PUBLIC_CATEGORIES.into_iter().chain(PRIVATE_CATEGORIES).chain(others) {
        requests.push(get(&format!("/browse/{category}"), &[]));
        requests.push(get("/api/v1/browse", &[("category", category), ("order", "newest")]));
        requests.push(get("/feed", &[("in", category)]));
    }
    for prefix in ["a", "c", "f", "food c", "gif", "s", "t", "sport y"] {
        requests.push(get("/api/v1/categories", &[("q", prefix)]));
    }

    let mut generator = Generator::new(seed);
    let texts: Vec<_> = (0..10).map(|_| generator.generate_any_text()).collect();
    let mut queries = vec!["site".to_owned(), "site example".into(), "cake".into()];
    for topic in 0..PUBLIC_CATEGORIES.len() + 2 {
        queries.push(get_word(topic, 0));
        queries.push(format!("site {} {}", get_word(topic, 1), get_word(topic, 2)));
    }
    for query in &queries {
        requests.push(get("/search", &[("q", query)]));
        requests.push(get("/api/v1/search", &[("q", query), ("in", "Food")]));
        let incomplete = &query[..query.len() - 1];
        requests.push(get("/api/v1/search/instant", &[("q", incomplete)]));
    }
    requests.push(get("/api/v1/search", &[("q", "site"), ("page", "2")]));
    requests.push(get("/feed", &[("q", &queries[3])]));

    for text in &texts[..3] {
        let site = [("url", "https://new.example/"), ("description", text.as_str())];
        requests.push(TestRequest::post_form("/try", &[("text", text)]));
        requests.push(TestRequest::post_form("/add", &site));
        requests.push(TestRequest::post_json("/api/v1/classify", json!({ "text": text })));
    }
    let batch: Vec<_> = texts.iter().map(|text| json!({ "description": text })).collect();
    requests.push(TestRequest::post_json("/api/v1/classify/batch", json!({ "pages": batch })));

    for PageSample { url, id, category } in pages {
        requests.push(get(&format!("/page/{id}"), &[]));
        requests.push(get(&format!("/page/{id}/move"), &[("from", category)]));
        requests.push(get("/add", &[("url", url)]));
        requests.push(get("/api/v1/pages", &[("url", url)]));
        requests.push(get("/api/v1/similar", &[("url", url)]));
    }
    requests
}

/// Requests that submit a form or make a suggestion.
pub fn list_write_requests(pages: &[PageSample]) -> Vec<TestRequest> {
    let post_form = TestRequest::post_form;
    let post_json = TestRequest::post_json;
    let mut requests = vec![
        post_form("/add/read", &[("url", "not a URL")]),
        post_form("/sign-in", &[("email", "nobody@example.org")]),
        post_form("/sign-in/none", &[]),
        post_form("/confirm/none", &[]),
        post_form("/sign-out", &[]),
        post_form("/forget", &[]),
        post_json("/api/v1/confirm", json!({ "token": "none" })),
    ];
    for PageSample { url, id, category } in pages {
        for kind in ["flag", "delete", "vote"] {
            requests.push(TestRequest::get(&format!("/page/{id}/{kind}"), &[("from", category)]));
            let suggestion = json!({ "kind": kind, "url": url });
            requests.push(post_json("/api/v1/suggestions", suggestion));
        }
        for typed in ["Sport/Tennis", "Gifts/Toys", "ca"] {
            let form = post_form(&format!("/page/{id}/move"), &[("typed", typed)]);
            requests.push(TestRequest { query: own_pairs(&[("from", category)]), ..form });
            requests.push(post_form("/add/send", &[("url", url), ("typed", typed)]));
        }
        requests.push(post_json("/api/v1/votes/withdraw", json!({ "url": url })));
    }
    requests
}

/// A request for each operation in the OpenAPI document that none of `covered` is for.
pub fn list_uncovered_operations(openapi: &Value, covered: &[&TestRequest]) -> Vec<TestRequest> {
    let parameter = Regex::new(r"\{\w+\}").unwrap();
    let mut requests = Vec::new();
    for (path, operations) in openapi["paths"].as_object().unwrap() {
        let path = format!("/api/v1{}", parameter.replace_all(path, "1"));
        for method in operations.as_object().unwrap().keys().map(|name| name.to_uppercase()) {
            if !covered.iter().any(|request| request.method == method && request.path == path) {
                requests.push(TestRequest { method, ..TestRequest::post_json(&path, json!({})) });
            }
        }
    }
    requests
}
