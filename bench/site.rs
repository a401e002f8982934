//! End-to-end benchmark of the built product. `bench/site` runs it; docs/benchmarks.md has the
//! figures. Requests go over loopback, each for a different page.

#![allow(clippy::unwrap_used, reason = "a failure ends the run")]

mod commands;
mod embeddings;
mod ingest;
mod load;
mod moderation;
mod recommendations;
mod requests;
mod stopwatch;

use std::time::{Duration, Instant};

use hamcod_tests::{DataDirectory, TestClient};
use serde_json::{Value, json};

use self::stopwatch::{Stopwatch, print_latencies};

const CORRECTION_COUNT: usize = 100;

/// The clients and input data for a running server.
struct BenchContext<'a> {
    directory: &'a DataDirectory,
    admin: &'a TestClient,
    visitor: &'a TestClient,
    /// A sample of the server's listings. `unseen_rows` are pages that it does not have.
    listed_rows: &'a [Value],
    unseen_rows: &'a [Value],
    stopwatch: Stopwatch<'a>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let files: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let [train, test] = &files[..] else {
        return eprintln!("usage: bench/site TRAIN TEST");
    };
    let requests_only = std::env::var_os("REQUESTS_ONLY").is_some();
    let unseen_rows = DataDirectory::empty();
    unseen_rows.run_command(&["import", test]);
    let mut unseen_rows = unseen_rows.export_rows();
    unseen_rows.retain(|row| row["kind"].is_null());
    fastrand::Rng::with_seed(1).shuffle(&mut unseen_rows);

    let directory = DataDirectory::empty().with_loopback_allowed().with_setting("EMBEDDINGS", "");
    let token = directory.create_token("admin@example.org", &["admin"]);
    embeddings::turn_off_embeddings(&directory, &token).await;
    let listed_rows = commands::time_commands(&directory, train, test, requests_only);
    let started = Instant::now();
    let server = directory.start_server().await;
    let visitor = &server.create_visitor();
    let admin = &server.create_api_client(&token);
    let get_memory_mb = |field| server.read_memory_mb(field).unwrap_or_default();
    println!(
        "| `serve`, until ready | {:.2} | {} |",
        started.elapsed().as_secs_f64(),
        get_memory_mb("VmRSS")
    );

    let kinds = requests::list_request_kinds(visitor, &listed_rows, &unseen_rows);
    load::time_under_load("from the start", &kinds).await;
    println!("\n| Request | Median, ms | 99th percentile, ms |\n|---|---|---|");
    time_corrections(visitor, admin, &unseen_rows).await;
    requests::time_requests(&kinds).await;
    load::time_under_load("after the approvals", &kinds).await;
    println!(
        "\nThe server holds {} MB, and has held {} MB.",
        get_memory_mb("VmRSS"),
        get_memory_mb("VmHWM")
    );
    if requests_only {
        return;
    }
    load::time_during_refit(&kinds[0], &directory).await;
    println!("It has then held {} MB.", get_memory_mb("VmHWM"));

    let stopwatch = Stopwatch::new(&server);
    let context = BenchContext {
        directory: &directory,
        admin,
        visitor,
        listed_rows: &listed_rows,
        unseen_rows: &unseen_rows,
        stopwatch,
    };
    println!("\n| Desk | Median, ms | 99th percentile, ms |\n|---|---|---|");
    recommendations::time_recommendations(&context).await;
    moderation::time_moderation_pages(&context).await;
    ingest::time_ingest(&context).await;
    embeddings::time_embeddings(&context).await;
    context.stopwatch.print();
    println!("\nIn the end it holds {} MB.", get_memory_mb("VmRSS"));
}

/// A row without its category.
fn strip_category(row: &Value) -> Value {
    json!({ "url": row["url"], "title": row["title"], "description": row["description"] })
}

/// Approves, one at a time, the correct category of unseen pages that the model misclassifies.
async fn time_corrections(visitor: &TestClient, admin: &TestClient, unseen_rows: &[Value]) {
    let mut approval_times = Vec::new();
    let mut training_times = Vec::new();
    let mut learned_count = 0;
    for row in unseen_rows.iter().filter(|row| row["url"].is_string()) {
        let prediction = visitor.get_top_category(row.clone()).await;
        if training_times.len() == CORRECTION_COUNT {
            break;
        } else if prediction == row["category"] {
            continue;
        }
        let mut addition = row.clone();
        addition["kind"] = "add".into();
        let suggested = admin.post_json("/suggestions", addition).await;
        if suggested.status != 202 {
            continue;
        }
        let started = Instant::now();
        admin.decide_suggestion(&suggested.json()["id"], "approve").await.assert_status(200);
        approval_times.push(started.elapsed());
        while admin.get_json("/model").await["pending"] != 0 {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        training_times.push(started.elapsed());
        let document = json!({ "title": row["title"], "description": row["description"], "text": row["text"] });
        let response = admin.post_json("/classify", document).await.json();
        learned_count += usize::from(response["alternatives"][0]["category"] == row["category"]);
    }
    let count = training_times.len();
    print_latencies("Approval, until it is on disk", approval_times);
    print_latencies("Approval, until the model has learned it", training_times);
    println!(
        "| Of {count} corrected pages, those then ranked right without their URL | {learned_count} | |"
    );
}
