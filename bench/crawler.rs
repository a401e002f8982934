//! Crawls a copy of saved sites on loopback. `bench/spider` runs it; docs/spider.md has the
//! figures. The input has WebKB's layout: one directory per class, and each file a saved response
//! named after its URL.

#![allow(clippy::unwrap_used, reason = "a failure ends the run")]

use std::collections::HashMap;
use std::time::Instant;

use hamcod_tests::{DataDirectory, MockWebsite};
use regex::bytes::Regex;
use reqwest::Url;
use serde_json::json;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let arguments: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let [train, test] = &arguments[..] else {
        return eprintln!("usage: bench/spider TRAIN_FOLDER TEST_FOLDER");
    };
    let evaluated = DataDirectory::empty()
        .run_json(&["evaluate", "--train", train, "--test", test])["exact"]
        .clone();
    println!(
        "| Served | Fetched | Found | Right, % | Pages a second | Server's peak memory |\n|---|---|---|---|---|---|"
    );
    time_crawl("The test pages", train, test).await;
    time_crawl("The other way round", test, train).await;
    println!("\n`hamcod evaluate` has {evaluated}% of the test pages right.");
}

async fn time_crawl(name: &str, train_path: &str, served_path: &str) {
    let directory = DataDirectory::empty().with_loopback_allowed();
    let website = MockWebsite::start();
    directory.run_command(&["import", train_path]);
    let classes = serve_saved_pages(&website, served_path);
    let server = directory.start_server().await;
    let started = Instant::now();
    let stats = directory.run_json(&[
        "crawl",
        &website.get_url("/"),
        "--max-pages",
        "100000",
        "--delay",
        "0",
    ]);
    let rate = stats["queued"].as_f64().unwrap() / started.elapsed().as_secs_f64();
    let peak = server.read_memory_mb("VmHWM").unwrap_or_default();
    let rows = directory.export_rows();
    let outcomes =
        rows.iter().filter_map(|row| Some((classes.get(row["url"].as_str()?)?, &row["proposed"])));
    let outcomes: Vec<_> = outcomes.map(|(class, proposed)| json!([class]) == *proposed).collect();
    let accuracy = 100.0 * outcomes.iter().filter(|&&is_correct| is_correct).count() as f64
        / outcomes.len() as f64;
    println!(
        "| {name}, {} | {} | {} | {accuracy:.1} | {rate:.0} | {peak} MB |",
        classes.len(),
        stats["fetched"],
        outcomes.len()
    );
    eprintln!("{}", stats["reasons"]);
}

/// Serves `http://host/path` as `/host/path`, with its links rewritten to match, and an index of
/// all pages at `/`. Returns the class of each URL.
fn serve_saved_pages(website: &MockWebsite, directory: &str) -> HashMap<String, String> {
    let absolute = Regex::new(r"(?i-u)https?://").unwrap();
    let root_relative = Regex::new(r#"(?i-u)(href\s*=\s*["']?)/"#).unwrap();
    let header = Regex::new(r"(?s-u)\A.*?\r?\n\r?\n").unwrap();
    let mut classes = HashMap::new();
    let mut index_links = String::new();
    for file in walkdir::WalkDir::new(directory)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
    {
        let original = file.file_name().to_string_lossy().replace('^', "/");
        let Some((_, address)) = original.split_once("//") else { continue };
        let host = address.split('/').next().unwrap();
        let url = Url::parse(&website.get_url(&format!("/{address}"))).unwrap();
        let saved = std::fs::read(file.path()).unwrap();
        let body = header.replace(&saved, &b""[..]);
        let body = root_relative.replace_all(&body, format!("${{1}}/{host}/").as_bytes());
        let body = absolute.replace_all(&body, website.get_url("/").as_bytes());
        website.set_response(
            &url.as_str()[website.get_url("").len()..],
            200,
            &[("content-type", "text/html")],
            body,
        );
        let class = file.path().strip_prefix(directory).unwrap().iter().next().unwrap();
        classes.insert(url.to_string(), class.to_string_lossy().into_owned());
    }
    // The index is split because the crawler limits the number of links per page.
    for (index, urls) in Vec::from_iter(classes.keys()).chunks(500).enumerate() {
        let links: String = urls.iter().map(|url| format!("<a href=\"{url}\"></a>")).collect();
        website.set_page(
            &format!("/index-{index}"),
            "Index",
            &format!("<meta name=robots content=noindex>{links}"),
        );
        index_links += &format!("<a href=/index-{index}></a>");
    }
    website.set_page("/", "Index", &format!("<meta name=robots content=noindex>{index_links}"));
    classes
}
