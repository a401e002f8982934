//! Tests against sites that the tests serve on loopback.

// Helpers outside `#[test]` functions fail a test by panicking too.
#![allow(clippy::unwrap_used)]

mod checking;
mod crawling;
mod fetching;
mod pages;
mod politeness;
mod recorder;
mod site;
mod sloppy_servers;

use std::time::Duration;

use hamcod_crawler::{FetchSettings, Fetcher};

fn build_fetch_settings() -> FetchSettings {
    FetchSettings {
        allowed_networks: vec!["127.0.0.1/32".parse().unwrap()],
        timeout: Duration::from_secs(10),
        max_bytes: 1 << 20,
        ..FetchSettings::default()
    }
}

fn build_fetcher() -> Fetcher {
    Fetcher::new(build_fetch_settings()).unwrap()
}
