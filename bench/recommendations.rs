//! Times each recommendation from the first request until it is ready.

use crate::stopwatch::poll_until;
use crate::{BenchContext, strip_category};

pub async fn time_recommendations(
    BenchContext { directory, admin, listed_rows, unseen_rows, stopwatch, .. }: &BenchContext<'_>,
) {
    let rows: Vec<_> = unseen_rows.iter().map(strip_category).collect();
    stopwatch
        .time("`import` the unseen pages, for the model to file", async {
            directory.import_rows(&rows)
        })
        .await;
    let top_category = listed_rows[0]["category"][0].as_str().unwrap();
    for (name, endpoint) in [
        ("Probably misfiled, and Health", "/misfiled"),
        ("Teach", "/teach"),
        ("A tree for the inbox", "/trees/inbox"),
        ("The shape of a top category", &format!("/shape?category={top_category}")),
    ] {
        stopwatch
            .time(name, poll_until(async || admin.get_json(endpoint).await["ready"] == true))
            .await;
    }
}
