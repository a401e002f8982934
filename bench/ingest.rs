//! Times uploads, exports, the crawler and feeds. Every fetched URL is on loopback.

use hamcod_tests::{MockWebsite, TestResponse};
use serde_json::{Value, json};

use crate::BenchContext;
use crate::stopwatch::{poll_until, time_rounds};

const PAGE_COUNT: usize = 1000;
const FEED_COUNT: usize = 200;
const ITEMS_PER_FEED: usize = 25;
const DECISION_COUNT: usize = 100;

pub async fn time_ingest(context: &BenchContext<'_>) {
    let website = MockWebsite::start();
    time_import_export(context).await;
    time_crawler(context, &website).await;
    time_feeds(context, &website).await;
    time_picks(context).await;
}

/// The title and description of row `index`, with markup characters replaced by spaces.
fn get_escaped_text(rows: &[Value], index: usize) -> [String; 2] {
    let row = &rows[index % rows.len()];
    ["title", "description"]
        .map(|field| row[field].as_str().unwrap_or("A page").replace(['<', '&'], " "))
}

async fn time_import_export(BenchContext { admin, unseen_rows, stopwatch, .. }: &BenchContext<'_>) {
    let with_new_url = |(index, row): (usize, &Value)| {
        let mut row = row.clone();
        row["url"] = format!("https://uploaded-{index}.example/").into();
        format!("{row}\n")
    };
    let file: String = unseen_rows.iter().enumerate().map(with_new_url).collect();
    let uploading = async {
        let upload = TestResponse::from_request(
            admin.build_request("POST", "/api/v1/imports?name=more.jsonl").body(file),
        );
        let endpoint = format!("/imports/{}", upload.await.assert_status(202).json()["id"]);
        poll_until(async || admin.get_json(&endpoint).await["stage"] == "previewed").await;
        admin.post_json(&format!("{endpoint}/start"), json!({})).await.assert_status(202);
        poll_until(async || admin.get_json(&endpoint).await["stage"] == "done").await;
    };
    stopwatch.time("Uploading as many with categories, until trained", uploading).await;
    let exporting = async {
        let response = admin.build_request("GET", "/api/v1/export").send().await.unwrap();
        let mut response = response.error_for_status().unwrap();
        while response.chunk().await.unwrap().is_some() {}
    };
    stopwatch.time("`GET /export`", exporting).await;
}

async fn time_crawler(
    BenchContext { directory, unseen_rows, stopwatch, .. }: &BenchContext<'_>,
    website: &MockWebsite,
) {
    let mut listed_rows = Vec::new();
    for index in 0..PAGE_COUNT {
        let [title, description] = get_escaped_text(unseen_rows, index);
        let link_targets = (1..=10).map(|step| index * 10 + step).filter(|&next| next < PAGE_COUNT);
        let links: String =
            link_targets.map(|next| format!("<a href=/found/{next}>More</a>")).collect();
        website.set_page(
            &format!("/found/{index}"),
            &title,
            &format!("<p>{description} {index}<p>{links}"),
        );
        website.set_page(&format!("/listed/{index}"), &title, &format!("<p>{description}"));
        listed_rows.push(
            json!({ "url": website.get_url(&format!("/listed/{index}")), "category": ["Loopback"] }),
        );
    }
    let crawl = async { directory.run_json(&["crawl", &website.get_url("/found/0")]) };
    assert_eq!(stopwatch.time("`crawl` 1,000 pages", crawl).await["fetched"], PAGE_COUNT);
    let import = async { directory.import_rows(&listed_rows) };
    stopwatch.time("`import` 1,000 listings into a new top category", import).await;
    let check = async { directory.run_json(&["links", "check", "Loopback"]) };
    assert_eq!(stopwatch.time("`links check` of those", check).await["fetched"], PAGE_COUNT);
    stopwatch
        .time("`export` of those", async {
            directory.run_command(&["export", "--branch", "Loopback"])
        })
        .await;
}

async fn time_feeds(
    BenchContext { directory, admin, unseen_rows, stopwatch, .. }: &BenchContext<'_>,
    website: &MockWebsite,
) {
    let serve_feeds = |item_count: usize| {
        for feed in 0..FEED_COUNT {
            let item = |index| {
                let [title, description] = get_escaped_text(unseen_rows, index);
                format!(
                    "<item><link>https://story-{index}.example/</link><title>{title} {index}</title>\
                     <description>{description}</description></item>"
                )
            };
            let body: String =
                (0..item_count).map(|position| item(position * FEED_COUNT + feed)).collect();
            let headers =
                [("content-type", "application/rss+xml"), ("etag", &format!("\"{item_count}\""))];
            website.set_response(
                &format!("/feed/{feed}"),
                200,
                &headers,
                format!("<rss><channel>{body}</channel></rss>"),
            );
        }
    };
    serve_feeds(1);
    let outline =
        |feed| format!("<outline xmlUrl='{}'/>", website.get_url(&format!("/feed/{feed}")));
    directory.write_file(
        "feeds.opml",
        format!("<opml>{}</opml>", String::from_iter((0..FEED_COUNT).map(outline))),
    );
    let subscribe = async {
        directory.run_command(&["feeds", "import", "feeds.opml"]);
        poll_until(async || admin.get_json("/picks").await["unread"] == FEED_COUNT).await;
    };
    stopwatch.time("`feeds import` 200 feeds, until all are fetched", subscribe).await;
    serve_feeds(1 + ITEMS_PER_FEED);
    let fetch = async || directory.run_json(&["feeds", "fetch"])["new"].clone();
    assert_eq!(
        stopwatch.time("`feeds fetch`, 5,000 new items", fetch()).await,
        FEED_COUNT * ITEMS_PER_FEED
    );
    assert_eq!(stopwatch.time("`feeds fetch`, none new", fetch()).await, 0);
}

async fn time_picks(BenchContext { admin, visitor, .. }: &BenchContext<'_>) {
    let decide = async |round: usize| {
        let best = admin.get_json("/picks").await["items"][0]["id"].clone();
        let verb = if round.is_multiple_of(3) { "keep" } else { "reject" };
        admin
            .post_json(&format!("/picks/{verb}"), json!({ "items": [best] }))
            .await
            .assert_status(200);
    };
    time_rounds("Ranking 5,000 items anew, and deciding on the best", DECISION_COUNT, decide).await;
    for (client, path) in [
        (admin, "/moderate/picks"),
        (admin, "/moderate/feeds"),
        (visitor, "/news"),
        (visitor, "/news/picks.atom"),
        (visitor, "/news/digest.md"),
    ] {
        time_rounds(&format!("`{path}`"), DECISION_COUNT, async |_| {
            client.get(path).await.assert_status(200)
        })
        .await;
    }
}
