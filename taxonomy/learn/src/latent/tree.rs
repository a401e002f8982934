//! Proposes a category tree for unclassified pages.

use std::ops::RangeInclusive;

use foldhash::HashSet;
use hamcod_core::Document;
use rayon::prelude::*;

use super::clusters::{Clusters, MembershipThresholds};
use super::frequencies::DocumentFrequencies;
use super::generic_words::create_topic_lexicon;
use super::lsa::LsaModel;
use super::naming::{ClusterLabel, ClusterLabeler};
use super::page::Page;
use super::point::DIMENSIONS;
use super::{sample_items, select_by_index};
use crate::{Embedder, Settings};

/// Larger inputs are sampled.
const MAX_PAGES: usize = 20_000;
pub const MAX_TOP_LEVEL_TOPICS: usize = 15;
/// A topic with more pages is split into children.
const MAX_LEAF_SIZE: usize = 60;
/// Approximate page count per child.
const TARGET_LEAF_SIZE: usize = 25;
const MAX_CHILDREN: usize = 40;

/// Membership and label thresholds for one level of the tree.
struct LevelConfig {
    thresholds: MembershipThresholds,
    /// Minimum fraction of a topic's pages that contain a word of its name.
    min_label_coverage: f32,
}

const TOP_LEVEL: LevelConfig = LevelConfig {
    thresholds: MembershipThresholds { cosine: 0.35, cosine_gap: 0.0 },
    min_label_coverage: 0.1,
};
/// Stricter, because a rejected page remains in the parent.
const LEAF_LEVEL: LevelConfig = LevelConfig {
    thresholds: MembershipThresholds { cosine: 0.4, cosine_gap: 0.05 },
    min_label_coverage: 0.2,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Topic {
    /// A valid name for a category, which no sibling has.
    pub name: String,
    /// The most distinctive words, in their original spelling.
    pub words: Vec<String>,
    /// Indices of the documents directly in this topic, the most typical first.
    pub members: Vec<usize>,
    pub children: Vec<Topic>,
}

impl Topic {
    /// Returns the number of documents in the topic and its descendants.
    pub fn count_members(&self) -> usize {
        self.members.len() + self.children.iter().map(Self::count_members).sum::<usize>()
    }
}

/// Returns the topics, largest first, omitting pages that fit none. The result is deterministic.
pub fn propose_tree(
    documents: &[Document],
    embedder: Option<&dyn Embedder>,
    settings: &Settings,
) -> Vec<Topic> {
    propose_topics(&documents.iter().enumerate().collect::<Vec<_>>(), embedder, settings)
}

/// Like [`propose_tree`], for documents paired with the indices that the topics are to list.
pub fn propose_topics(
    documents: &[(usize, &Document)],
    embedder: Option<&dyn Embedder>,
    settings: &Settings,
) -> Vec<Topic> {
    let (indices, documents): (Vec<_>, Vec<_>) =
        sample_items(documents, MAX_PAGES).into_iter().copied().unzip();
    let pages = Page::from_documents(&documents, &create_topic_lexicon(settings), embedder);
    let pages: Vec<_> = pages.iter().collect();
    let frequencies = DocumentFrequencies::from_pages(&pages);

    let max_count = (pages.len() / 2).isqrt().min(MAX_TOP_LEVEL_TOPICS);
    let top_clusters = cluster_pages(
        &pages,
        &frequencies,
        max_count - max_count / 5..=max_count,
        TOP_LEVEL.thresholds,
    );
    let divide = |cluster: &Vec<usize>| {
        if cluster.len() <= MAX_LEAF_SIZE {
            return Vec::new();
        }
        let count = (cluster.len() / TARGET_LEAF_SIZE).min(MAX_CHILDREN);
        cluster_pages(
            &select_by_index(&pages, cluster),
            &frequencies,
            count..=count,
            LEAF_LEVEL.thresholds,
        )
    };
    let leaves: Vec<_> = top_clusters.par_iter().map(divide).collect();

    let mut labeler = ClusterLabeler::new(&pages, &frequencies, embedder);
    let topic = |(cluster, leaves): (&Vec<usize>, Vec<Vec<usize>>)| {
        let label = labeler.label_cluster(cluster, TOP_LEVEL.min_label_coverage)?;
        let cluster_members = select_by_index(&pages, cluster);
        let mut members = select_by_index(&indices, cluster);
        let mut labeler =
            ClusterLabeler::new(&cluster_members, &frequencies, embedder).with_parent(&label);
        let child = |leaf: &Vec<usize>| {
            let ClusterLabel { name, terms, .. } =
                labeler.label_cluster(leaf, LEAF_LEVEL.min_label_coverage)?;
            Some(Topic {
                name,
                words: terms,
                members: select_by_index(&members, leaf),
                children: Vec::new(),
            })
        };
        let children: Vec<_> = leaves.iter().filter_map(child).collect();
        let child_members: HashSet<_> = children.iter().flat_map(|child| &child.members).collect();
        members.retain(|member| !child_members.contains(member));
        Some(Topic { name: label.name, words: label.terms, members, children })
    };
    top_clusters.iter().zip(leaves).filter_map(topic).collect()
}

/// Clusters `pages` in their own LSA space, which discounts the words common to all of them.
fn cluster_pages(
    pages: &[&Page],
    frequencies: &DocumentFrequencies,
    counts: RangeInclusive<usize>,
    thresholds: MembershipThresholds,
) -> Vec<Vec<usize>> {
    // Few clusters need few dimensions, and further ones add only noise.
    let dimensions = (4 + 2 * counts.end()).min(DIMENSIONS);
    let Some(lsa) = LsaModel::fit(pages, frequencies) else { return Vec::new() };
    Clusters::assign_points(&lsa.project_smoothed(pages), dimensions, counts, thresholds)
}
