//! The stored form of a crawl task: its parameters, state and statistics.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use hamcod_core::{CategoryPath, PageUrl, Time, format_count};
use hamcod_store::records;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Errand")]
pub struct CrawlTask {
    pub id: u64,
    #[serde(rename = "work")]
    pub kind: CrawlTaskKind,
    #[serde(rename = "started")]
    pub started_at: Time,
    pub state: CrawlTaskState,
    #[serde(rename = "tally")]
    pub stats: CrawlStats,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Work")]
pub enum CrawlTaskKind {
    Crawl(Crawl),
    /// Checks every link in a branch.
    #[serde(rename = "check")]
    CheckLinks(CategoryPath),
    /// Checks the links that are due.
    #[serde(rename = "check_due")]
    CheckDueLinks,
    /// Fetches the text of a branch's listings that have none.
    #[serde(rename = "read")]
    FetchText(CategoryPath),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Crawl {
    /// Where to start
    pub urls: Vec<PageUrl>,
    /// Start from this category's listings, and look for pages like them
    pub from: Option<CategoryPath>,
    /// [default: 1000]
    pub max_pages: Option<NonZeroUsize>,
    /// In links from a start [default: 20]
    pub max_depth: Option<u32>,
    /// [default: 10000, or 20 where other hosts are followed]
    pub max_per_host: Option<NonZeroUsize>,
    /// Follow links to other hosts, as --from does
    pub any_host: bool,
    /// Between requests to one host, in place of the setting
    pub delay: Option<f32>,
    /// List the finds that the model is sure of, without waiting for a moderator
    pub publish: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "State")]
pub enum CrawlTaskState {
    Running,
    Stopped,
    Failed(String),
    Done,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Tally")]
pub struct CrawlStats {
    pub fetched: u64,
    /// The number of new pages that were listed. `queued` counts those that went to the inbox.
    #[serde(rename = "filed")]
    pub listed: u64,
    pub queued: u64,
    /// The number of listings whose text was fetched.
    #[serde(rename = "read")]
    pub texts_added: u64,
    /// The number of known URLs that have not been fetched yet.
    #[serde(rename = "waiting")]
    pub pending: u64,
    /// Counts by reason: of skipped URLs for a crawl, and otherwise of link issues.
    pub reasons: BTreeMap<String, u64>,
    /// The first few URLs that failed, each with the error.
    #[serde(rename = "problems")]
    pub errors: Vec<String>,
}

/// The position from which a task resumes. It can be large, so it is a separate record that holds
/// one JSON string.
#[derive(Serialize, Deserialize)]
pub struct TaskCheckpoint {
    #[serde(rename = "errand")]
    pub task_id: u64,
    pub json: String,
}

records! {
    CrawlTask: "errand" by u64 = |record| record.id;
    TaskCheckpoint: "checkpoint" by u64 = |record| record.task_id;
}

impl CrawlTask {
    pub fn format_title(&self) -> String {
        let describe_branch = |path: &CategoryPath| {
            if path.is_root() { "the whole directory".into() } else { path.to_breadcrumbs() }
        };
        match &self.kind {
            CrawlTaskKind::Crawl(Crawl { from: Some(from), .. }) => {
                format!("Crawl from the listings of {}", describe_branch(from))
            }
            CrawlTaskKind::Crawl(Crawl { urls, .. }) => {
                let more = if urls.len() > 1 {
                    format!(" and {} more", urls.len() - 1)
                } else {
                    String::new()
                };
                format!(
                    "Crawl from {}{more}",
                    urls.first().map(PageUrl::canonical_key).unwrap_or_default()
                )
            }
            CrawlTaskKind::CheckLinks(path) => {
                format!("Check the links of {}", describe_branch(path))
            }
            CrawlTaskKind::CheckDueLinks => "Scheduled link check".into(),
            CrawlTaskKind::FetchText(path) => {
                format!("Fetch the text of listings in {}", describe_branch(path))
            }
        }
    }

    pub fn format_summary(&self) -> String {
        let CrawlStats {
            fetched, listed: filed, queued, texts_added: read, pending: waiting, ..
        } = self.stats;
        let mut counts = match self.kind {
            CrawlTaskKind::Crawl(_) => vec![
                (fetched, "fetched"),
                (filed, "listed"),
                (queued, "in the inbox"),
                (self.stats.count_skipped(), "skipped"),
            ],
            CrawlTaskKind::CheckLinks(_) | CrawlTaskKind::CheckDueLinks => {
                vec![(fetched, "checked"), (self.stats.count_skipped(), "not fine")]
            }
            CrawlTaskKind::FetchText(_) => vec![
                (fetched, "fetched"),
                (read, "gained text"),
                (self.stats.count_skipped(), "not fine"),
            ],
        };
        counts.extend(
            (waiting > 0 && self.state != CrawlTaskState::Done).then_some((waiting, "waiting")),
        );
        counts
            .into_iter()
            .map(|(count, label)| format_count(count, label, label))
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn list_details(&self) -> Vec<String> {
        let reasons = self.stats.reasons.iter().map(|(reason, count)| format!("{count}: {reason}"));
        reasons.chain(self.stats.errors.iter().cloned()).collect()
    }
}

impl CrawlStats {
    pub fn count_skipped(&self) -> u64 {
        self.reasons.values().sum()
    }
}
