//! Times the moderation pages with pending suggestions, and a change before each round of requests.

use std::time::Instant;

use serde_json::{Value, json};

use crate::BenchContext;
use crate::stopwatch::{poll_until, print_latencies};

const SUGGESTION_COUNT: usize = 500;
const ROUND_COUNT: usize = 30;
const MIN_BRANCH_LISTINGS: u64 = 10_000;

pub async fn time_moderation_pages(
    context @ BenchContext { admin, listed_rows, .. }: &BenchContext<'_>,
) {
    let build_flag =
        |row: &Value| json!({ "kind": "flag", "url": row["url"], "from": row["category"] });
    let mut pending_ids = Vec::new();
    for row in
        listed_rows.iter().filter(|row| row["url"].is_string()).take(SUGGESTION_COUNT + ROUND_COUNT)
    {
        pending_ids.push(admin.submit_suggestion(build_flag(row)).await);
    }

    let group = admin.get("/moderate/inbox").await.find_link("These ");
    let split_link = admin.get("/moderate/categories").await.text;
    let split_link =
        split_link.split('"').filter(|link| link.ends_with("/shape")).nth(1).map(str::to_owned);
    let tabs = [
        "",
        "/inbox",
        "/organise",
        "/spam",
        "/links",
        "/teach",
        "/misfiled",
        "/categories",
        "/health",
        "/history",
        "/people",
    ];
    let tabs = tabs.map(|tab| (format!("`/moderate{tab}`"), Some(format!("/moderate{tab}"))));
    let others = [
        ("The inbox's largest group".into(), group),
        ("Splitting the most crowded category".into(), split_link),
    ];
    let pages =
        tabs.into_iter().chain(others).filter_map(|(name, path)| Some((name, path?, Vec::new())));
    let mut pages: Vec<_> = pages.collect();
    for id in pending_ids.iter().take(ROUND_COUNT) {
        admin.decide_suggestion(id, "approve").await.assert_status(200);
        for (_, path, times) in &mut pages {
            let started = Instant::now();
            admin.get(path).await.assert_status(200);
            times.push(started.elapsed());
        }
    }
    pages.into_iter().for_each(|(name, _, times)| print_latencies(&name, times));
    time_move(context).await;
}

/// Moves the smallest top-level categories into one branch until it has `MIN_BRANCH_LISTINGS`, then
/// times moving that branch.
async fn time_move(BenchContext { admin, stopwatch, .. }: &BenchContext<'_>) {
    let edit = async |verb: &str, body| {
        admin.post_json(&format!("/categories/{verb}"), body).await.assert_status(200)
    };
    let mut top_categories =
        admin.get_json("/browse").await["children"].as_array().unwrap().clone();
    top_categories.sort_by_key(|top| top["listings"].as_u64());
    for name in ["Gathered", "Elsewhere"] {
        edit("create", json!({ "category": [], "name": name })).await;
    }
    let mut size = 0;
    for top in top_categories {
        if size < MIN_BRANCH_LISTINGS {
            edit("move", json!({ "category": top["category"], "to": ["Gathered"] })).await;
            size += top["listings"].as_u64().unwrap();
        }
    }
    let is_trained = async || admin.get_json("/model").await["pending"] == 0;
    poll_until(is_trained).await;
    eprintln!("The branch that is moved has {size} listings.");
    let move_request = edit("move", json!({ "category": ["Gathered"], "to": ["Elsewhere"] }));
    stopwatch.time("Moving a large branch", move_request).await;
    let catch_up = async {
        poll_until(async || admin.get_json("/search?q=the&in=Elsewhere").await["total"] != 0).await;
        poll_until(is_trained).await;
    };
    stopwatch.time("Search and the model following that", catch_up).await;
}
