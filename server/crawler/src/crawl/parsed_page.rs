//! Passes parsed pages and their links to the handler in batches.

use hamcod_core::Document;

use super::checkpoint::MAX_LINK_PRIORITY;
use super::frontier::{EntryKind, FrontierEntry};
use super::{Checkpoint, CrawlHandler, CrawlSettings};
use crate::Link;

/// The score of anything that the handler has not scored, such as a sitemap or a `noindex` page.
const DEFAULT_SCORE: f32 = 0.5;
const LINKS_PER_BATCH: usize = 2000;

/// The document and links of one page or sitemap.
pub(super) struct ParsedPage {
    pub document: Option<Document>,
    pub links: Vec<Link>,
    pub depth: u32,
    pub is_repeat: bool,
}

impl Checkpoint {
    /// Stores the pages, then enqueues each new link with a priority from its own score and that of
    /// its page.
    pub(super) async fn flush_pages<G: CrawlHandler>(
        &mut self,
        mut parsed_pages: Vec<ParsedPage>,
        handler: &mut G,
        settings: &CrawlSettings,
    ) -> Result<(), G::Error> {
        let (page_indexes, pages): (Vec<usize>, Vec<Document>) =
            (parsed_pages.iter_mut().enumerate())
                .filter_map(|(index, parsed_page)| Some((index, parsed_page.document.take()?)))
                .unzip();
        let mut page_scores = vec![DEFAULT_SCORE; parsed_pages.len()];
        if !pages.is_empty() {
            self.progress.found += pages.len();
            for (index, page_score) in
                page_indexes.into_iter().zip(handler.store_pages(pages).await?)
            {
                page_scores[index] = page_score;
            }
        }
        let mut entries = Vec::new();
        let mut anchors = Vec::new();
        for (ParsedPage { links, depth, is_repeat, .. }, page_score) in
            parsed_pages.into_iter().zip(page_scores)
        {
            for Link { url, text, .. } in links.into_iter().filter(|_| depth < settings.max_depth) {
                tokio::task::coop::consume_budget().await;
                if self.mark_seen(&url, settings).is_err() {
                    continue;
                }
                anchors.push(Document {
                    url: Some(url.clone()),
                    title: text,
                    ..Document::default()
                });
                let entry = FrontierEntry::new(
                    url,
                    EntryKind::Page,
                    score_to_half_priority(page_score),
                    depth + 1,
                );
                entries.push(FrontierEntry { is_from_repeat: is_repeat, ..entry });
            }
        }
        let mut entries = entries.into_iter();
        let mut anchors = anchors.into_iter();
        while anchors.len() > 0 {
            let batch: Vec<Document> = anchors.by_ref().take(LINKS_PER_BATCH).collect();
            let batch_entries = entries.by_ref().take(batch.len());
            let mut link_scores = handler.score_links(batch).await?.into_iter();
            for mut entry in batch_entries {
                entry.priority +=
                    score_to_half_priority(link_scores.next().unwrap_or(DEFAULT_SCORE));
                self.enqueue(entry);
            }
            self.trim_frontier(settings);
        }
        Ok(())
    }
}

fn score_to_half_priority(score: f32) -> u16 {
    (score.clamp(0.0, 1.0) * f32::from(MAX_LINK_PRIORITY / 2)) as u16
}
