//! Random commands and undos by random roles change nothing outside the actor's permissions.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use hamcod_tests::{DataDirectory, TestClient};
use serde_json::{Value, json};

use crate::{build_row, build_url};

const SEEDS: [u64; 3] = [1, 2, 3];
const STEP_COUNT: usize = 250;
const PAGE_COUNT: usize = 14;
const PATHS: [[&str; 2]; 5] = [
    ["Food", "Bread"],
    ["Food", "Cheese"],
    ["Sport", "Cycling"],
    ["Sport", "Golf"],
    ["Gifts", "Toys"],
];
/// The name of each user, and the arguments of `--role`.
const ROLES: [(&str, &[&str]); 6] = [
    ("admin", &["admin"]),
    ("editor", &["moderator"]),
    ("food", &["moderator", "--branch", "Food"]),
    ("bread", &["moderator", "--branch", "Food/Bread"]),
    ("sport", &["moderator", "--branch", "Sport"]),
    ("member", &["member"]),
];

type Path = Vec<String>;

/// The manual decisions in an admin's export. The model's placements are excluded, because they
/// change in the background.
#[derive(Clone, Debug, Default, PartialEq)]
struct Snapshot {
    /// By category and URL.
    listings: BTreeMap<(Path, String), Value>,
    descriptions: BTreeMap<Path, Value>,
    links: BTreeSet<(Path, Path)>,
    precisions: BTreeMap<Path, Value>,
}

fn parse_path(value: &Value) -> Path {
    serde_json::from_value(value.clone()).unwrap_or_default()
}

impl Snapshot {
    async fn take(admin: &TestClient) -> Self {
        let mut snapshot = Self::default();
        for line in admin.get("/api/v1/export").await.assert_status(200).text.lines() {
            let row: Value = serde_json::from_str(line).unwrap();
            let path = parse_path(&row["category"]);
            for depth in 1..=path.len() {
                snapshot.descriptions.entry(path[..depth].to_vec()).or_default();
                snapshot.precisions.entry(path[..depth].to_vec()).or_default();
            }
            if row["kind"] == "category" {
                let targets = row["links"].as_array().into_iter().flatten();
                snapshot
                    .links
                    .extend(targets.map(|link| (path.clone(), parse_path(&link["category"]))));
                snapshot.descriptions.insert(path.clone(), row["description"].clone());
                snapshot.precisions.insert(path, row["precision"].clone());
            } else if row["placed_by"] == "person" {
                let fields =
                    ["title", "description", "tags", "private", "featured"].map(|key| &row[key]);
                snapshot
                    .listings
                    .insert((path, row["url"].as_str().unwrap().into()), json!(fields));
            }
        }
        snapshot
    }

    /// The part that a moderator of `branch` must not change; everything if there is no branch.
    fn retain_outside(mut self, branch: Option<&Path>, exempt_urls: &BTreeSet<String>) -> Self {
        let is_outside = |path: &Path| branch.is_none_or(|branch| !path.starts_with(branch));
        self.listings.retain(|(path, url), _| is_outside(path) && !exempt_urls.contains(url));
        self.descriptions.retain(|path, _| is_outside(path));
        self.precisions.retain(|path, _| is_outside(path));
        // A link's target is named by its path, which its own moderator may change.
        self.links.retain(|(from, to)| is_outside(from) && is_outside(to));
        self
    }
}

fn generate_rows(rng: &mut Rng) -> Vec<Value> {
    let generate_row = |index: usize| {
        let path = PATHS[index % PATHS.len()];
        let mut row = build_row(&format!("page{}", rng.usize(..PAGE_COUNT)), "", &path);
        row["title"] = format!("Title {}", rng.u8(..2)).into();
        row["description"] = rng.choice(["", "First.", "Second."]).into();
        row["private"] = (path[0] == "Gifts" || rng.u8(..5) == 0).into();
        row
    };
    (0..30).map(generate_row).collect()
}

/// An endpoint and a request body. Most target the actor's own branch, so that many succeed.
fn generate_request(
    rng: &mut Rng,
    snapshot: &Snapshot,
    branch: &Path,
    last_change: u64,
    visible_changes: &[u64],
) -> (String, Value) {
    let mut choose_path = || {
        let is_own = rng.u8(..3) > 0;
        let paths = snapshot.descriptions.keys().filter(|path| !is_own || path.starts_with(branch));
        rng.choice(paths.collect::<Vec<_>>()).cloned().unwrap_or_default()
    };
    let category = choose_path();
    let to = choose_path();
    let listings: Vec<_> =
        snapshot.listings.keys().filter(|key| key.0.starts_with(&category)).collect();
    let (from, page_url) =
        rng.choice(listings).cloned().unwrap_or((category.clone(), build_url("page0")));
    let pages = json!([{ "url": page_url, "from": from }]);
    let name = format!("Name{}", rng.u8(..6));
    let other_url = build_url(&format!("page{}", rng.usize(..PAGE_COUNT + 4)));
    let (endpoint, body) = match rng.u8(..30) {
        0 => ("/listings/edit", json!({ "pages": pages, "title": name, "description": name })),
        1 => ("/listings/edit", json!({ "pages": pages, "url": other_url })),
        2 => ("/listings/move", json!({ "pages": pages, "to": to })),
        3 => ("/listings/copy", json!({ "pages": pages, "to": to })),
        4 | 5 => {
            let verb = rng.choice(["remove", "off_topic", "feature", "publish", "hide"]).unwrap();
            return (format!("/listings/{verb}"), json!({ "pages": pages }));
        }
        6 | 7 => ("/categories/create", json!({ "category": category, "name": name })),
        8 => ("/categories/rename", json!({ "category": category, "name": name })),
        9 => ("/categories/describe", json!({ "category": category, "description": name })),
        10 | 11 => {
            let verb = rng.choice(["move", "move", "merge", "link", "delete"]).unwrap();
            return (format!("/categories/{verb}"), json!({ "category": category, "to": to }));
        }
        12 | 18 => {
            ("/categories/precision", json!({ "category": category, "precision": rng.u8(60..99) }))
        }
        13 => (
            "/categories/split",
            json!({ "category": from, "parts": [{ "name": name, "pages": pages }] }),
        ),
        14 => (rng.choice(["/publish", "/hide"]).unwrap(), json!({ "category": category })),
        15 => {
            let site = json!({ "kind": "add", "url": other_url, "title": name, "description": name, "category": to });
            ("/suggestions", site)
        }
        16 => {
            let kind = rng.choice(["move", "move", "flag", "delete"]);
            ("/suggestions", json!({ "kind": kind, "url": page_url, "from": from, "category": to }))
        }
        17 => ("/suggestions/approve", Value::Null),
        // Moves a category that a user created, so that undoing its creation crosses a branch.
        19 | 20 => {
            let paths = snapshot.descriptions.keys();
            let created =
                paths.filter(|path| path.last().is_some_and(|name| name.starts_with("Name")));
            let category = rng.choice(created.collect::<Vec<_>>()).unwrap_or(&category);
            ("/categories/move", json!({ "category": category, "to": to }))
        }
        21..=23 => return (format!("/history/{}/undo", rng.u64(1..=last_change)), json!({})),
        // A change in the actor's own history passes the check of its original scope.
        _ => {
            let change = rng.choice(visible_changes).unwrap_or(&last_change);
            return (format!("/history/{change}/undo"), json!({}));
        }
    };
    (endpoint.into(), body)
}

/// The changes in the history that `client` may read; none for a member.
async fn list_visible_changes(client: &TestClient) -> Vec<u64> {
    let history = client.get("/api/v1/history").await.json();
    let entries = history["items"].as_array().into_iter().flatten();
    entries.filter_map(|entry| entry["change"].as_u64()).collect()
}

#[tokio::test]
async fn nothing_outside_the_permissions_of_the_actor_changes() {
    let mut status_counts = BTreeMap::<(bool, u16), usize>::new();
    for seed in SEEDS {
        let mut rng = Rng::with_seed(seed);
        let directory = DataDirectory::with_rows(&generate_rows(&mut rng));
        let server = directory.start_server().await;
        let clients = ROLES.map(|(name, role)| {
            server.create_api_client(&directory.create_token(&format!("{name}@example.org"), role))
        });
        let admin = &clients[0];
        // A listing that its moderator has passed on may be moved by the receiving moderator.
        let mut passed_on_urls = BTreeSet::new();
        let mut before = Snapshot::take(admin).await;

        for step in 0..STEP_COUNT {
            // The admin acts more often, since others' undos must respect the admin's changes.
            let index = rng.usize(..=clients.len()) % clients.len();
            let (name, role) = ROLES[index];
            let client = &clients[index];

            let branch = match role[0] {
                "moderator" => {
                    Some(parse_path(&client.get_json("/people").await["items"][0]["branch"]))
                }
                "admin" => Some(Path::new()),
                _ => None,
            };
            let history = admin.get_json("/history").await;
            let last_change = history["items"][0]["change"].as_u64().unwrap();
            let (endpoint, mut body) = generate_request(
                &mut rng,
                &before,
                &branch.clone().unwrap_or_default(),
                last_change,
                &list_visible_changes(client).await,
            );
            let mut subject_url = body["pages"][0]["url"].clone();
            if body.is_null() {
                let pending = admin.get_json("/suggestions").await;
                let Some(suggestion) = rng.choice(pending["items"].as_array().unwrap()) else {
                    continue;
                };
                body = json!({ "suggestions": [suggestion["id"]] });
                subject_url = suggestion["url"].clone();
            }

            let response = client.post_json(&endpoint, body.clone()).await;
            let context =
                format!("seed {seed}, step {step}: {name} {endpoint} {body} -> {}", response.text);
            assert!(response.status < 500, "{context}");
            let is_undo = endpoint.ends_with("/undo");
            *status_counts.entry((is_undo, response.status)).or_default() += 1;
            let after = Snapshot::take(admin).await;
            if response.status >= 400 {
                assert_eq!(after, before, "{context}");
                continue;
            }

            let summary = response.json()["summary"].as_str().unwrap_or_default().to_owned();
            if summary.starts_with("Passed") {
                passed_on_urls.extend(subject_url.as_str().map(str::to_owned));
            }
            let may_complete_move = is_undo || endpoint == "/suggestions/approve";
            let exempt_urls =
                if may_complete_move { passed_on_urls.clone() } else { BTreeSet::new() };
            assert_eq!(
                after.clone().retain_outside(branch.as_ref(), &exempt_urls),
                before.clone().retain_outside(branch.as_ref(), &exempt_urls),
                "{context}"
            );
            if name != "admin" {
                assert!(
                    !summary.contains("Imported") && !summary.contains("precision"),
                    "{context}"
                );
            }
            before = after;
        }
    }
    // Otherwise the test would pass without having changed or refused anything.
    for outcome in [(false, 200), (false, 403), (true, 200), (true, 403)] {
        assert!(status_counts.get(&outcome).is_some_and(|&count| count >= 10), "{status_counts:?}");
    }
}
