//! A crawl handler that gives titles with "rye" a score of 1, and records every call.

use std::time::Duration;

use hamcod_core::{Document, PageUrl};
use hamcod_crawler::{Checkpoint, CrawlHandler, CrawlProgress, CrawlSettings, SkipReason, crawl};
use tokio_util::sync::CancellationToken;

use crate::build_fetcher;
use crate::site::TestSite;

#[derive(Default)]
pub struct RecordingHandler {
    /// The paths of the stored pages, in order.
    pub stored_paths: Vec<String>,
    pub saved: String,
    pub progress: CrawlProgress,
    pub max_pending: usize,
    pub cancel: CancellationToken,
    /// Storing the page at this path cancels the crawl, or fails.
    pub cancel_at: Option<&'static str>,
    pub fail_at: Option<&'static str>,
}

pub fn build_fast_settings() -> CrawlSettings {
    CrawlSettings {
        delay: Duration::ZERO,
        checkpoint_interval: Duration::ZERO,
        ..CrawlSettings::default()
    }
}

pub async fn crawl_site(site: &TestSite, settings: CrawlSettings) -> RecordingHandler {
    crawl_from_urls([site.build_url("/")], settings).await
}

pub async fn crawl_from_urls(
    starts: impl IntoIterator<Item = PageUrl>,
    settings: CrawlSettings,
) -> RecordingHandler {
    let mut recorder = RecordingHandler::default();
    recorder.run(Checkpoint::new(starts), &settings).await.unwrap();
    assert!(recorder.progress.is_finished);
    recorder
}

impl RecordingHandler {
    pub async fn run(
        &mut self,
        checkpoint: Checkpoint,
        settings: &CrawlSettings,
    ) -> Result<(), String> {
        let fetcher = build_fetcher();
        let cancel = self.cancel.clone();
        let future = assert_send(crawl(&fetcher, settings, checkpoint, self, &cancel));
        self.progress = tokio::time::timeout(Duration::from_secs(30), future).await.unwrap()?;
        Ok(())
    }

    /// Resumes the crawl with a new recorder, from the last checkpoint that this one saved.
    pub async fn resume_crawl(&self, settings: &CrawlSettings) -> Self {
        let mut next = Self::default();
        next.run(serde_json::from_str(&self.saved).unwrap(), settings).await.unwrap();
        next
    }

    pub fn get_sorted_paths(&self) -> Vec<&str> {
        let mut paths: Vec<&str> = self.stored_paths.iter().map(String::as_str).collect();
        paths.sort_unstable();
        paths
    }

    pub fn get_skip_counts(&self) -> Vec<(SkipReason, usize)> {
        self.progress.skipped.clone().into_iter().collect()
    }
}

fn assert_send<F: Send>(future: F) -> F {
    future
}

fn score_documents(documents: &[Document]) -> Vec<f32> {
    documents.iter().map(|document| f32::from(document.title.contains("rye"))).collect()
}

impl CrawlHandler for RecordingHandler {
    type Error = String;

    async fn score_links(&mut self, links: Vec<Document>) -> Result<Vec<f32>, String> {
        Ok(score_documents(&links))
    }

    async fn store_pages(&mut self, pages: Vec<Document>) -> Result<Vec<f32>, String> {
        for page in &pages {
            let url = page.url.as_ref().unwrap().as_str();
            let path = format!("/{}", url.splitn(4, '/').last().unwrap());
            if self.fail_at == Some(&path) {
                return Err("the disk is full".into());
            }
            if self.cancel_at == Some(&path) {
                self.cancel.cancel();
            }
            self.stored_paths.push(path);
        }
        Ok(score_documents(&pages))
    }

    async fn save_checkpoint(&mut self, checkpoint: &Checkpoint) -> Result<(), String> {
        self.max_pending = self.max_pending.max(checkpoint.progress().pending);
        self.saved = serde_json::to_string(checkpoint).unwrap();
        Ok(())
    }
}
