//! Extends an existing tree. Unclassified pages are clustered together with the tree's examples,
//! and a cluster that no category's examples explain is a new topic.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use hamcod_core::{CategoryId, Document, Tree};
use rayon::prelude::*;

use super::assignment::assign_pages;
use super::category_examples::CategoryExamples;
use super::clusters::MIN_CLUSTER_SIZE;
use super::communities::find_communities;
use super::frequencies::DocumentFrequencies;
use super::generic_words::{UNRELATED_TEXTS, create_topic_lexicon};
use super::group::Group;
use super::joint_vector::JointVectorizer;
use super::merging::merge_fragments;
use super::naming::ClusterLabeler;
use super::page::Page;
use super::tree::{MAX_TOP_LEVEL_TOPICS, Topic, propose_topics};
use super::vector_index::VectorIndex;
use crate::{Embedder, Settings};

/// The mean embedding of a few pages is mostly their topics, and subtracting it would hide their
/// relation. So it is shrunk as if there were this many more pages at the origin.
const MEAN_PRIOR_PAGES: usize = 30;
/// Minimum fraction of a new topic's pages that contain a word of its name.
const MIN_LABEL_COVERAGE: f32 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TopicPosition {
    /// A new child of this category.
    Beneath(CategoryId),
    /// The topic is this category. It has its name, and no children.
    Existing(CategoryId),
}

#[derive(Clone, Debug, PartialEq)]
pub struct TreeExtension {
    pub position: TopicPosition,
    pub topic: Topic,
}

/// Returns the topics of `documents` with their positions in `tree`, largest first, omitting pages
/// that fit none. Without `examples` they are those of `propose_tree`. The result is deterministic,
/// and takes time quadratic in the number of examples and documents.
pub fn extend_tree(
    tree: &Tree,
    examples: &[(CategoryId, Document)],
    documents: &[Document],
    embedder: Option<&dyn Embedder>,
    settings: &Settings,
) -> Vec<TreeExtension> {
    let propose_top_level = |members: Vec<usize>| {
        let documents = members.into_iter().map(|index| (index, &documents[index]));
        let topics = propose_topics(&documents.collect::<Vec<_>>(), embedder, settings);
        let position = TopicPosition::Beneath(CategoryId::ROOT);
        topics.into_iter().map(move |topic| TreeExtension { position, topic })
    };
    let mut extensions = if examples.is_empty() {
        propose_top_level((0..documents.len()).collect()).collect()
    } else {
        let mut extensions = find_extensions(tree, examples, documents, embedder, settings);
        let is_top_level = |extension: &TreeExtension| {
            extension.position == TopicPosition::Beneath(CategoryId::ROOT)
        };
        // Too many for one level, as when the tree covers little of a large inbox.
        if extensions.iter().filter(|extension| is_top_level(extension)).count()
            > MAX_TOP_LEVEL_TOPICS
        {
            let top_level = extensions.extract_if(.., |extension| is_top_level(extension));
            let members = top_level.flat_map(|extension| extension.topic.members).collect();
            extensions.extend(propose_top_level(members));
        }
        extensions
    };
    extensions = merge_namesakes(tree, extensions);
    extensions.sort_by_key(|extension| Reverse(extension.topic.count_members()));
    extensions
}

fn find_extensions(
    tree: &Tree,
    examples: &[(CategoryId, Document)],
    documents: &[Document],
    embedder: Option<&dyn Embedder>,
    settings: &Settings,
) -> Vec<TreeExtension> {
    if documents.len() < MIN_CLUSTER_SIZE {
        return Vec::new();
    }
    let unrelated =
        UNRELATED_TEXTS.map(|text| Document { description: text.into(), ..Document::default() });
    let example_documents = examples.iter().map(|(_, document)| document);
    let all: Vec<_> = documents.iter().chain(example_documents).chain(&unrelated).collect();
    let all = Page::from_documents(&all, &create_topic_lexicon(settings), embedder);
    let all: Vec<_> = all.iter().collect();
    let pages = &all[..documents.len() + examples.len()];
    let frequencies = DocumentFrequencies::from_pages(pages);
    let mean_weight = pages.len() as f32 / (pages.len() + MEAN_PRIOR_PAGES) as f32;
    let vectorizer = JointVectorizer::new(pages, &frequencies).shrink_mean(mean_weight);
    let index = VectorIndex::new(&all, &vectorizer);

    let to_cluster = |community: Vec<usize>| {
        let members = &community[..community.partition_point(|&page| page < documents.len())];
        let cluster =
            (members.len() >= MIN_CLUSTER_SIZE).then(|| Group::new(&index, members.to_vec()))?;
        Some((cluster, community))
    };
    let clusters: Vec<_> =
        find_communities(&index, pages.len()).into_par_iter().filter_map(to_cluster).collect();
    let cohesion_sum: f32 = clusters.iter().map(|(cluster, _)| cluster.cohesion).sum();
    let categories = CategoryExamples::new(
        tree,
        &index,
        (documents.len()..).zip(examples.iter().map(|&(category, _)| category)).collect(),
        cohesion_sum / clusters.len().max(1) as f32,
    );

    // Fragments and then merged clusters are tested, since either can match where the other fails.
    let mut matches = BTreeMap::new();
    let mut keep_if_new = |cluster: Group, community: &[usize]| {
        let Some(category) = categories.find_same_topic(&cluster, community) else {
            return Some(cluster);
        };
        matches.extend(cluster.members.iter().map(|&page| (page, category)));
        None
    };
    let fragments =
        clusters.into_iter().filter_map(|(cluster, community)| keep_if_new(cluster, &community));
    let example_frequencies = DocumentFrequencies::from_pages(&pages[documents.len()..]);
    let merged = merge_fragments(fragments.collect(), pages, &example_frequencies);
    let topics: Vec<_> =
        merged.into_iter().filter_map(|cluster| keep_if_new(cluster, &[])).collect();
    let assignment = assign_pages(documents.len(), &topics, &matches, &categories);

    let mut labeler = ClusterLabeler::new(pages, &frequencies, embedder);
    let to_new_topic = |members: Vec<usize>| {
        let label = labeler.label_cluster(&members, MIN_LABEL_COVERAGE)?;
        let cluster = Group::new(&index, members.clone());
        let nearest = categories.rank_categories(&cluster).first().map(|&(id, _)| id);
        let position = match nearest.filter(|&id| is_same_name(tree.name(id), &label.name)) {
            Some(namesake) => TopicPosition::Existing(namesake),
            None => TopicPosition::Beneath(categories.find_parent(&cluster, &matches)),
        };
        let topic = Topic { name: label.name, words: label.terms, members, children: Vec::new() };
        Some(TreeExtension { position, topic })
    };
    let existing = assignment.categories.into_iter().map(|(category, members)| TreeExtension {
        position: TopicPosition::Existing(category),
        topic: Topic { members, ..Topic::default() },
    });
    existing.chain(assignment.new_topics.into_iter().filter_map(to_new_topic)).collect()
}

/// Identifies a topic with its parent or sibling of the same name, and leaves one extension for
/// each existing category.
fn merge_namesakes(tree: &Tree, extensions: Vec<TreeExtension>) -> Vec<TreeExtension> {
    let mut merged = Vec::<TreeExtension>::new();
    let mut queue = VecDeque::from(extensions);
    while let Some(TreeExtension { mut position, mut topic }) = queue.pop_front() {
        if let TopicPosition::Beneath(parent) = position {
            let mut relatives = tree.children(parent).iter().copied().chain([parent]);
            let namesake = relatives.find(|&id| is_same_name(tree.name(id), &topic.name));
            position = namesake.map_or(position, TopicPosition::Existing);
        }
        if let TopicPosition::Existing(category) = position {
            let to_child =
                |topic| TreeExtension { position: TopicPosition::Beneath(category), topic };
            queue.extend(topic.children.drain(..).map(to_child));
            if let Some(earlier) = merged.iter_mut().find(|other| other.position == position) {
                earlier.topic.members.extend(topic.members);
                continue;
            }
            tree.name(category).clone_into(&mut topic.name);
        }
        merged.push(TreeExtension { position, topic });
    }
    merged
}

/// Ignores case, punctuation and an English plural.
fn is_same_name(a: &str, b: &str) -> bool {
    let normalize = |name: &str| {
        let is_significant =
            |&character: &char| character.is_alphanumeric() || "+#".contains(character);
        let name: String = name.to_lowercase().chars().filter(is_significant).collect();
        name.strip_suffix('s').filter(|singular| singular.len() > 2).unwrap_or(&name).to_owned()
    };
    normalize(a) == normalize(b)
}
