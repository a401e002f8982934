//! Test harness that drives the built `hamcod` binary, with a real SMTP server and a real browser.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod browser;
mod database;
mod directory;
mod hub;
mod nginx;
mod process;
mod server;
mod smtp;
mod website;

use std::time::{Duration, Instant};

pub use browser::{Browser, JavaScript};
pub use database::DatabaseServer;
pub use directory::{DataDirectory, STARTER_PATH};
pub use hub::MockHub;
pub use nginx::Nginx;
pub use process::read_memory_mb;
pub use server::{Server, TestClient, TestResponse};
pub use smtp::{Mail, SmtpSecurity, SmtpServer};
pub use website::MockWebsite;

/// Long enough for the slowest machine. It detects hangs and is not a performance limit.
const WAIT_TIMEOUT: Duration = Duration::from_secs(90);

/// Calls `poll` until it returns `Some`. Panics with `description` after `WAIT_TIMEOUT`.
pub async fn wait_until<T>(description: &str, mut poll: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = poll().await {
            return value;
        }
        assert!(started.elapsed() < WAIT_TIMEOUT, "timed out waiting for {description}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}
