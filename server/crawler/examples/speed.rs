//! Measures crawl throughput on WebKB's pages, served by this process on loopback.
//!
//! `cargo run --release -p hamcod-crawler --example speed -- DIRECTORY`. The crawl stays on that
//! server.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result};
use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use hamcod_core::Document;
use hamcod_crawler::{Checkpoint, CrawlHandler, CrawlSettings, FetchSettings, Fetcher, crawl};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use url::Url;
use walkdir::WalkDir;

/// Gives every document the same score, and records the size of the largest checkpoint.
struct UniformHandler(usize);

impl CrawlHandler for UniformHandler {
    type Error = serde_json::Error;

    async fn score_links(&mut self, links: Vec<Document>) -> serde_json::Result<Vec<f32>> {
        Ok(vec![0.5; links.len()])
    }

    async fn store_pages(&mut self, pages: Vec<Document>) -> serde_json::Result<Vec<f32>> {
        self.score_links(pages).await
    }

    async fn save_checkpoint(&mut self, checkpoint: &Checkpoint) -> serde_json::Result<()> {
        self.0 = self.0.max(serde_json::to_vec(checkpoint)?.len());
        Ok(())
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let loopback = IpAddr::from(Ipv4Addr::LOCALHOST);
    let listener = TcpListener::bind((loopback, 0)).await?;
    let root: Url = format!("http://{}/", listener.local_addr()?).parse()?;
    let pages = Arc::new(load_pages(
        &env::args().nth(1).context("missing argument: the WebKB directory")?,
        &root,
    )?);
    println!("serving {} pages", pages.len());
    let router = axum::Router::new().fallback(move |uri: Uri| async move {
        let page = pages.get(&uri.to_string()).cloned().ok_or(StatusCode::NOT_FOUND);
        page.map(|page| ([(CONTENT_TYPE, "text/html")], page))
    });
    tokio::spawn(axum::serve(listener, router).into_future());

    let fetcher = Fetcher::new(FetchSettings {
        allowed_networks: vec![loopback.into()],
        ..Default::default()
    })?;
    let settings = CrawlSettings {
        max_pages: usize::MAX,
        delay: Duration::ZERO,
        stay_on_hosts: true,
        ..CrawlSettings::default()
    };
    let start = Checkpoint::new([root.as_str().parse()?]);
    let mut handler = UniformHandler(0);
    let started = Instant::now();
    let progress =
        crawl(&fetcher, &settings, start, &mut handler, &CancellationToken::new()).await?;
    let seconds = started.elapsed().as_secs_f64();
    let found = progress.found;
    let requests = progress.requests;
    println!("{found} pages and {requests} requests in {seconds:.2} s");
    println!("{:.0} pages a second; checkpoints up to {} bytes", found as f64 / seconds, handler.0);
    progress.skipped.iter().for_each(|(reason, count)| println!("{count:7} {reason}"));
    Ok(())
}

/// Each page without its saved headers, at `/HOST/PATH`, and a home page that links to all of them.
fn load_pages(input_directory: &str, root: &Url) -> Result<HashMap<String, Bytes>> {
    let mut pages = HashMap::new();
    for file in WalkDir::new(input_directory) {
        let file = file?;
        if let Some((_, name)) = file.file_name().to_string_lossy().split_once("^^") {
            let saved = Bytes::from(fs::read(file.path())?);
            let body = saved.slice(saved.iter().position(|&byte| byte == b'<').unwrap_or(0)..);
            let url = root.join(&format!("/{}", name.replace('^', "/")))?;
            pages.insert(url[url::Position::BeforePath..url::Position::AfterQuery].into(), body);
        }
    }
    let links: String = pages.keys().map(|path| format!("<a href=\"{path}\">Page</a>")).collect();
    pages.insert("/".into(), links.into());
    Ok(pages)
}
