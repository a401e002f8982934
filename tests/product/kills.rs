//! `kill -9` at random, and a full disk. `KILLS=200 scripts/test kills::` is the long run.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::process::Stdio;
use std::time::Duration;

use hamcod_tests::{DataDirectory, MockWebsite, SmtpServer, TestClient, wait_until};
use serde_json::{Value, json};

use crate::{build_row, build_url, sample_rows};

/// The writes that the server has acknowledged.
#[derive(Default)]
struct AcknowledgedWrites {
    /// The category of each page, by URL.
    listings: BTreeMap<String, Value>,
    /// The recipients of queued mail.
    addresses: Vec<String>,
    /// The pages of the crawls that were started.
    crawled_urls: Vec<String>,
}

/// Returns `None` unless the server responds with success.
async fn try_post_json(client: &TestClient, path: &str, body: Value) -> Option<Value> {
    let response =
        client.build_request("POST", &format!("/api/v1{path}")).json(&body).send().await.ok()?;
    response.error_for_status().ok()?.json().await.ok()
}

/// Returns whether the command succeeded. Dropping the future kills the process.
async fn try_run_command(directory: &DataDirectory, arguments: &[&str]) -> bool {
    let mut command = tokio::process::Command::from(directory.build_command(arguments));
    command.kill_on_drop(true).stdout(Stdio::null()).stderr(Stdio::null());
    command.status().await.unwrap().success()
}

#[tokio::test]
async fn random_kills_lose_nothing_that_was_acknowledged() {
    let kill_count = std::env::var("KILLS").map_or(8, |kill_count| kill_count.parse().unwrap());
    let smtp = SmtpServer::start_plain().await;
    let website = MockWebsite::start();
    let mut rng = fastrand::Rng::with_seed(9);
    let directory =
        DataDirectory::with_rows(&sample_rows()).with_smtp(&smtp).with_loopback_allowed();
    let directory = directory
        .with_setting("MAILS_PER_CLIENT", "9999")
        .with_setting("SUGGESTIONS_PER_CLIENT", "9999");
    let token = directory.create_token("admin@example.org", &["admin"]);
    let acknowledged = RefCell::new(AcknowledgedWrites::default());
    for round in 0..kill_count {
        let server = directory.start_server().await;
        let admin = server.create_api_client(&token);
        let visitor = server.create_visitor();
        let importing = async {
            for batch in 0..=usize::MAX {
                let category = format!("Shelf {}", (round + batch) % 9);
                let site = |index| {
                    build_row(
                        &format!("Site {round} {batch} {index}"),
                        &category,
                        &["Stock", &category],
                    )
                };
                let rows: Vec<_> = (0..40).map(site).collect();
                directory.write_rows("batch.jsonl", &rows);
                if try_run_command(&directory, &["import", "batch.jsonl"]).await {
                    let listing = |row: &Value| {
                        (row["url"].as_str().unwrap().into(), row["category"].clone())
                    };
                    acknowledged.borrow_mut().listings.extend(rows.iter().map(listing));
                }
                try_run_command(&directory, &["train"]).await;
            }
        };
        let approving = async {
            for index in 0.. {
                let mut site = build_row(
                    &format!("Offer {round} {index}"),
                    "Ripening cheese.",
                    &["Food", "Cheese"],
                );
                site["kind"] = "add".into();
                let id = try_post_json(&admin, "/suggestions", site.clone()).await?["id"].clone();
                try_post_json(&admin, &format!("/suggestions/{id}/approve"), json!({})).await?;
                acknowledged
                    .borrow_mut()
                    .listings
                    .insert(site["url"].as_str()?.into(), site["category"].clone());
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            Some(())
        };
        let mailing = async {
            for index in 0.. {
                let email = format!("reader{round}x{index}@example.org");
                try_post_json(
                    &visitor,
                    "/suggestions",
                    json!({ "kind": "flag", "url": build_url("Crumb"), "email": email }),
                )
                .await?;
                acknowledged.borrow_mut().addresses.push(email);
                tokio::time::sleep(Duration::from_millis(150)).await;
            }
            Some(())
        };
        let crawling = async {
            let paths: Vec<_> = (0..6).map(|step| format!("/{round}/{step}")).collect();
            for (step, path) in paths.iter().enumerate() {
                let words =
                    format!("Chapter {step} of book {round} tells how cheese is made from milk. ")
                        .repeat(5);
                website.set_page(
                    path,
                    &format!("Cheese {path}"),
                    &format!("<p>{words}</p><a href='{}'>Cheese</a>", (step + 1) % 6),
                );
            }
            try_post_json(
                &admin,
                "/errands",
                json!({ "crawl": { "urls": [website.get_url(&paths[0])], "delay": 0.05 } }),
            )
            .await?;
            acknowledged
                .borrow_mut()
                .crawled_urls
                .extend(paths.iter().map(|path| website.get_url(path)));
            Some(())
        };
        let mut work = Box::pin(async { tokio::join!(importing, approving, mailing, crawling) });
        let _ = tokio::time::timeout(Duration::from_millis(rng.u64(20..900)), &mut work).await;
        server.send_signal("KILL");
    }

    let server = directory.start_server().await;
    let acknowledged = acknowledged.into_inner();
    assert!(
        !(acknowledged.listings.is_empty()
            || acknowledged.addresses.is_empty()
            || acknowledged.crawled_urls.is_empty())
    );
    let admin = server.create_api_client(&token);
    wait_until("the crawls to finish", async || {
        (!admin.get("/api/v1/errands").await.text.contains("running")).then_some(())
    })
    .await;
    wait_until("the mail", async || {
        let mailed: BTreeSet<_> = smtp.list_messages().into_iter().map(|mail| mail.to).collect();
        acknowledged.addresses.iter().all(|address| mailed.contains(address)).then_some(())
    })
    .await;
    let listing = |row: Value| Some((row["url"].as_str()?.to_owned(), row["category"].clone()));
    let stored: BTreeMap<_, _> = directory.export_rows().into_iter().filter_map(listing).collect();
    for (url, category) in &acknowledged.listings {
        assert_eq!(stored.get(url), Some(category), "{url}");
    }
    assert_eq!(acknowledged.crawled_urls.iter().find(|&url| !stored.contains_key(url)), None);
    assert_eq!(directory.run_json(&["check"])["rebuilt"], json!([]));
    println!(
        "{kill_count} kills: {} listings, {} mails, {} crawled",
        acknowledged.listings.len(),
        acknowledged.addresses.len(),
        acknowledged.crawled_urls.len()
    );
}

#[tokio::test]
async fn a_full_disk_makes_the_server_read_only() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let token = directory.create_token("admin@example.org", &["admin"]);
    let directory = directory.with_file_size_limit(Some(1 << 20));
    let server = directory.start_server().await;
    let admin = server.create_api_client(&token);
    let mut created_names = Vec::new();
    let error = loop {
        let name = format!("Shelf {}", created_names.len());
        let body = json!({ "category": [], "name": name, "description": "word ".repeat(10_000) });
        match admin.post_json("/categories/create", body).await {
            response if response.status == 200 => created_names.push(name),
            response => break response,
        }
    };
    error.assert_omits(503, "cannot store changes", &["data/store"]);
    admin.get("/browse/Food/Bread").await.assert_status(200).assert_contains("Crumb");
    admin.get("/metrics").await.assert_contains("hamcod_halted 1");
    assert!(
        directory
            .run_expecting_error(&["user", "add", "a@example.org", "--role", "admin"])
            .contains("too large")
    );
    drop(server);

    let directory = directory.with_file_size_limit(None);
    directory.run_command(&["check"]);
    let server = directory.start_server().await;
    assert!(!created_names.is_empty());
    for name in created_names {
        server.create_visitor().get(&format!("/browse/{name}")).await.assert_status(200);
    }
    server
        .create_api_client(&token)
        .post_json("/categories/create", json!({ "category": [], "name": "After" }))
        .await
        .assert_status(200);
}
