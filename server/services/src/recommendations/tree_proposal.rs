//! Proposes new categories, and pages for existing ones, by clustering the pages that no person has
//! placed.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use hamcod_core::{CategoryId, ListingCounts, ListingSummary, PageId, Tree};
use hamcod_directory::{DataScope, Directory, Result, spawn_low_priority};
use hamcod_learn::{Embedder, TopicPosition, TreeExtension, extend_tree};
use hamcod_store::AutoClassifiedPage;

use super::topic_sample::TopicSample;

/// A proposal is recent while the inbox's size has changed by less than this fraction, or by fewer
/// than `MIN_INBOX_CHANGE` pages.
const INBOX_CHANGE_FRACTION: f64 = 0.1;
const MIN_INBOX_CHANGE: f64 = 4.0;

/// Private and public pages are clustered separately, so that no public topic takes its name, its
/// terms or its position from a private page or category.
pub struct TreeProposal {
    pub public: Clustering,
    pub private: Clustering,
}

pub struct Clustering {
    /// The topics' members are indices into this list.
    pub listings: Vec<ListingSummary>,
    pub extensions: Vec<TreeExtension>,
}

/// The inputs of a proposal. It is reused while they are unchanged, so that it stays stable during
/// review.
#[derive(Default, PartialEq)]
pub(super) struct ProposalInputs {
    inbox: ListingCounts,
    total: ListingCounts,
    /// A hash of the categories' names, parents and visibility.
    structure_hash: u64,
    embedder: Option<String>,
}

impl ProposalInputs {
    pub(super) fn new(tree: &Tree, embedder: Option<&dyn Embedder>) -> Self {
        let mut hasher = DefaultHasher::new();
        for category in tree.categories() {
            (category.id, category.parent, &category.name, category.private).hash(&mut hasher);
        }
        Self {
            inbox: tree.get(CategoryId::ROOT).map(|root| root.direct_counts).unwrap_or_default(),
            total: tree.subtree_counts(CategoryId::ROOT),
            structure_hash: hasher.finish(),
            embedder: embedder.map(|embedder| embedder.name().into()),
        }
    }

    /// Whether a proposal for these inputs has about the same topics as one for `other`.
    pub(super) fn is_close_to(&self, other: &Self) -> bool {
        let [own_size, other_size] = [self, other].map(|inputs| inputs.inbox.sum(true) as f64);
        let tolerance = (INBOX_CHANGE_FRACTION * own_size).max(MIN_INBOX_CHANGE);
        (self.structure_hash, &self.embedder) == (other.structure_hash, &other.embedder)
            && (own_size - other_size).abs() < tolerance
    }
}

impl TreeProposal {
    pub(super) async fn compute(
        directory: &Directory,
        embedder: Option<Arc<dyn Embedder>>,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            public: Clustering::compute(directory, DataScope::Public, embedder.clone()).await?,
            private: Clustering::compute(directory, DataScope::Complete, embedder).await?,
        })
    }

    /// Returns the current category of each clustered page, which is the root for the inbox. Pages
    /// that a person has placed since are absent.
    pub async fn load_current_categories(
        &self,
        directory: &Directory,
    ) -> Result<HashMap<PageId, CategoryId>> {
        let listings = self.public.listings.iter().chain(&self.private.listings);
        let ids: Vec<_> = listings.map(|listing| listing.page).collect();
        let records = directory.store().get_many::<AutoClassifiedPage>(&ids).await?;
        let to_entry = |record: AutoClassifiedPage| {
            (record.page, if record.is_listed { record.category } else { CategoryId::ROOT })
        };
        Ok(records.into_iter().map(to_entry).collect())
    }
}

impl Clustering {
    async fn compute(
        directory: &Directory,
        scope: DataScope,
        embedder: Option<Arc<dyn Embedder>>,
    ) -> anyhow::Result<Self> {
        let tree = scope.filter_tree(directory.tree())?;
        let TopicSample { examples, pages } = TopicSample::load(directory, &tree, scope).await?;
        let settings = directory.settings().get_learner_settings();
        spawn_low_priority(move || {
            let (listings, (documents, states)): (Vec<_>, (Vec<_>, Vec<_>)) = pages
                .into_iter()
                .filter_map(|page| {
                    let listing = page.listing_summaries().pop()?;
                    let document = page.listing_document(listing.category).clone();
                    Some((listing, (document, page.state)))
                })
                .unzip();
            let mut extensions =
                extend_tree(&tree, &examples, &documents, embedder.as_deref(), &settings);
            for TreeExtension { position, topic } in &mut extensions {
                // A person's earlier rejection of this placement stands.
                if let TopicPosition::Existing(category) = *position {
                    topic.members.retain(|&index| states[index].may_be_placed_in(&tree, category));
                }
            }
            Self { listings, extensions }
        })
        .await
    }
}
