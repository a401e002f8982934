//! The spam filter: a classifier trained on moderators' decisions, and its error counts.

use hamcod_core::{Page, Suggestion, SuggestionState};
use hamcod_directory::Directory;
use hamcod_learn::SpamClassifier;
use schemars::JsonSchema;
use serde::Serialize;

/// The number of most recent submissions of each class that are used for training.
const MAX_SUBMISSIONS: usize = 2000;
/// Listings supplement the legitimate submissions, of which a new directory has few.
const MAX_LISTINGS: usize = 1000;

#[derive(Default)]
pub struct SpamFilter {
    pub classifier: SpamClassifier,
    /// Held, then confirmed as spam.
    pub true_positives: u64,
    /// Held, then released by a moderator.
    pub false_positives: u64,
    /// Not held, then rejected as spam.
    pub false_negatives: u64,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Gate")]
pub struct SpamFilterStats {
    /// Held now, or held and then confirmed as spam.
    pub caught: u64,
    #[serde(rename = "false_alarms")]
    pub false_positives: u64,
    #[serde(rename = "misses")]
    pub false_negatives: u64,
}

impl SpamFilter {
    pub(super) async fn train(directory: &Directory) -> anyhow::Result<Self> {
        let store = directory.store();
        let mut filter = Self::default();
        let spam = store.find_suggestions(SuggestionState::Spam).await?;
        let extract_text = |suggestion: &Suggestion| {
            Suggestion::extract_submitted_text(&suggestion.change, &suggestion.note)
        };
        filter.true_positives =
            spam.iter().filter(|suggestion| suggestion.is_suspected_spam).count() as u64;
        filter.false_negatives = spam.len() as u64 - filter.true_positives;
        let spam_texts: Vec<_> =
            spam.iter().rev().filter_map(extract_text).take(MAX_SUBMISSIONS).collect();
        if spam_texts.is_empty() {
            return Ok(filter);
        }
        let mut ham_texts = Vec::new();
        store
            .scan(|suggestion: Suggestion| {
                use SuggestionState::{Approved, Pending, Rejected};
                let is_false_positive = suggestion.is_suspected_spam
                    && matches!(suggestion.state, Pending | Approved | Rejected);
                filter.false_positives += u64::from(is_false_positive);
                ham_texts.extend(
                    extract_text(&suggestion)
                        .filter(|_| is_false_positive || suggestion.state == Approved),
                );
            })
            .await?;
        ham_texts.drain(..ham_texts.len().saturating_sub(MAX_SUBMISSIONS));
        let listed = store.get_after::<Page>(None, MAX_LISTINGS).await?;
        let listings: Vec<_> = listed
            .into_iter()
            .filter(|page| !page.state.listings().is_empty())
            .map(|page| page.document)
            .collect();
        let fit = move || SpamClassifier::fit(&spam_texts, &ham_texts, &listings);
        filter.classifier = tokio::task::spawn_blocking(fit).await?;
        Ok(filter)
    }
}
