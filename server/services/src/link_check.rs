//! The stored results of link checks. They never change a listing; a moderator decides.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use chrono::Utc;
use hamcod_core::{
    Actor, CategoryId, Command, Document, LinkIssue, ListingEdit, ListingKey, Page, PageId,
    format_count,
};
use hamcod_crawler::{LinkHealth, LinkObservation, LinkStatus};
use hamcod_directory::{DataScope, Directory, Error, Result};
use hamcod_store::records;
use serde::{Deserialize, Serialize};

/// A page's topic has drifted if the model assigns it elsewhere, and its confidence in the
/// listing's top-level category is below this value.
const MAX_DRIFTED_CONFIDENCE: f32 = 0.1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LinkCheck {
    pub page: PageId,
    pub health: LinkHealth,
    /// The category that the model predicts for the page's current text, if its topic has drifted.
    drifted_to: Option<CategoryId>,
    /// A dismissal for all of its listings, as format 1 stored it.
    dismissed: Option<LinkIssue>,
}

records! {
    LinkCheck: "link_check" by PageId = |record| record.page;
}

impl LinkCheck {
    /// One record for each of `pages`, with default values if the page was never checked.
    pub(crate) async fn load_for_pages(directory: &Directory, pages: &[Page]) -> Result<Vec<Self>> {
        let stored = directory
            .store()
            .get_many::<Self>(&Vec::from_iter(pages.iter().map(|page| page.id)))
            .await?;
        let mut stored =
            HashMap::<_, _>::from_iter(stored.into_iter().map(|check| (check.page, check)));
        let make_unchecked =
            |page| Self { page, health: LinkHealth::default(), drifted_to: None, dismissed: None };
        Ok(pages
            .iter()
            .map(|page| stored.remove(&page.id).unwrap_or_else(|| make_unchecked(page.id)))
            .collect())
    }

    pub fn get_issue(&self) -> Option<LinkIssue> {
        let issue = match (&self.health.status, self.drifted_to) {
            (LinkStatus::Dead, _) => LinkIssue::Dead,
            _ if let Some(since) = self.health.failing_since => LinkIssue::Failing(since),
            (LinkStatus::Parked, _) => LinkIssue::Parked,
            (LinkStatus::Blocked, _) => LinkIssue::Blocked,
            (_, Some(category)) => LinkIssue::ChangedTopic(category),
            (LinkStatus::Moved(to), None) => LinkIssue::Moved(to.clone()),
            (LinkStatus::Alive, None) => return None,
        };
        Some(issue).filter(|issue| self.dismissed.as_ref() != Some(issue))
    }

    /// Describes the consecutive failures, the last error and, unless the link is dead, when it
    /// will count as dead.
    pub fn describe_failures(&self) -> String {
        let health = &self.health;
        let mut text = format!(
            "{} failed since {}. At the last, {}.",
            format_count(health.failure_count.into(), "check has", "checks have"),
            health.failing_since.unwrap_or_default().format("%-d %B %Y"),
            health.reason.as_deref().unwrap_or_default(),
        );
        if let Some((check_count, earliest)) = health.get_dead_threshold() {
            text += &format!(
                " It counts as dead after {}, and not before {}.",
                format_count(check_count.into(), "more failed check", "more failed checks"),
                earliest.format("%-d %B %Y"),
            );
        }
        text
    }

    /// Returns the fetched document, if it has text and its topic has not drifted.
    pub(crate) fn apply_observation(
        &mut self,
        directory: &Directory,
        page: &Page,
        observation: LinkObservation,
    ) -> Option<Document> {
        self.health.record_observation(&observation, Utc::now());
        let (LinkObservation::Reachable(document) | LinkObservation::Moved { document, .. }) =
            observation
        else {
            return None;
        };
        // Omit the URL, which is unchanged and would bias the prediction towards the old topic.
        let document =
            document.and_then(|document| Document { url: None, ..document }.validate().ok());
        self.drifted_to =
            document.as_ref().and_then(|document| detect_topic_drift(directory, page, document));
        document.filter(|document| self.drifted_to.is_none() && !document.text.is_empty())
    }
}

fn detect_topic_drift(
    directory: &Directory,
    page: &Page,
    document: &Document,
) -> Option<CategoryId> {
    let tree = directory.tree();
    let model = directory.state.get_model(DataScope::from_privacy(page.state.private));
    let prediction = model.classify(document, &[]);
    let has_left = |listed: CategoryId| {
        let topic = tree.find_topic(listed);
        !tree.is_within(topic, prediction.assigned.category)
            && prediction.get_branch_confidence(topic, &tree) < MAX_DRIFTED_CONFIDENCE
    };
    page.state
        .listings()
        .iter()
        .all(|listing| has_left(listing.category))
        .then_some(prediction.assigned.category)
}

pub struct LinkCheckService {
    directory: Arc<Directory>,
    /// The number of batches of link checks written by this process.
    write_count: AtomicU64,
}

impl LinkCheckService {
    pub fn new(directory: Arc<Directory>) -> Self {
        Self { directory, write_count: Default::default() }
    }

    /// Increases whenever a link check or its listing may have changed.
    pub fn get_version(&self) -> u64 {
        self.write_count.load(Relaxed)
            + self.directory.state.last_change()
            + self.directory.state.last_replication_event()
    }

    /// Dismisses the current link issue for the page's listings in the actor's branch, until the
    /// link has a different issue. Returns the change number, or `None` if there is nothing to
    /// dismiss.
    pub async fn dismiss_issue(&self, actor: &Actor, page: PageId) -> Result<Option<u64>> {
        let directory = &self.directory;
        let mut listings =
            directory.queries.find_page(page, actor.audience()).await?.state.listings().to_vec();
        listings.retain(|listing| actor.moderates(&directory.tree(), listing.category));
        if listings.is_empty() {
            return Err(Error::outside_branch());
        }
        let check = directory.store().get::<LinkCheck>(&page).await?;
        let Some(issue) = check.and_then(|check| check.get_issue()) else { return Ok(None) };
        let keys = listings
            .iter()
            .map(|listing| ListingKey { page, category: listing.category })
            .collect();
        match directory
            .commands
            .execute(actor, Command::EditListings(keys, ListingEdit::DismissIssue(issue)))
            .await
        {
            Err(Error::Unchanged) => Ok(None),
            result => Ok(Some(result?.change)),
        }
    }

    pub(crate) fn record_write(&self) {
        self.write_count.fetch_add(1, Relaxed);
    }
}
