//! Times enabling embeddings, and the requests that then use them.

use hamcod_tests::DataDirectory;
use serde_json::json;

use crate::BenchContext;
use crate::stopwatch::{poll_until, time_rounds};

/// Embedding takes about five minutes for each 100,000.
const MAX_LISTINGS: u64 = 50_000;
const REQUEST_COUNT: usize = 300;

/// As an admin, and not by the setting, so that `time_embeddings` can turn them on again.
pub async fn turn_off_embeddings(directory: &DataDirectory, token: &str) {
    let server = directory.start_server().await;
    let admin = server.create_api_client(token);
    admin.post_json("/embeddings/off", json!({})).await.assert_status(200);
    server.stop_gracefully();
}

pub async fn time_embeddings(
    BenchContext { admin, visitor, listed_rows, unseen_rows, stopwatch, .. }: &BenchContext<'_>,
) {
    let top_categories = admin.get_json("/browse").await["children"].as_array().unwrap().clone();
    if top_categories.iter().filter_map(|top| top["listings"].as_u64()).sum::<u64>() > MAX_LISTINGS
    {
        return;
    }
    let enable = async {
        admin.post_json("/embeddings/on", json!({})).await.assert_status(200);
        poll_until(async || {
            let status = admin.get_json("/embeddings").await;
            assert_ne!(status["state"], "failed", "{status}");
            admin.get_json("/model").await["embeddings"] == true
        })
        .await;
    };
    stopwatch.time("Turning sentence vectors on, until trained", enable).await;
    // The title is unique because a text with a cached embedding is not encoded again.
    let classify = async |round: usize| {
        let description = &unseen_rows[round % unseen_rows.len()]["description"];
        visitor
            .get_top_category(
                json!({ "title": format!("Page {round}"), "description": description }),
            )
            .await
    };
    time_rounds("`POST /classify`, with vectors", REQUEST_COUNT, classify).await;
    // Index from the end, because the moderation benchmark has unlisted some of the first rows.
    let similar = async |round: usize| {
        let request = visitor.build_request("GET", "/api/v1/similar");
        let request = request.query(&[(
            "url",
            listed_rows[listed_rows.len() - 1 - round % listed_rows.len()]["url"].as_str(),
        )]);
        hamcod_tests::TestResponse::from_request(request).await.assert_status(200)
    };
    time_rounds("`GET /similar`, with vectors", REQUEST_COUNT, similar).await;
}
