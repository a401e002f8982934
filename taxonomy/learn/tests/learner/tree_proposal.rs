//! Category trees proposed for a collection of unfiled pages.

use std::collections::BTreeSet;

use hamcod_core::{CategoryPath, Document};
use hamcod_learn::{Embedder, Settings, Topic, propose_tree};

use crate::fixture::create_page;
use crate::mock_embedder::MockEmbedder;
use crate::synthetic::{generate_pages, generate_texts, is_topic_word};

fn propose_without_embedder(documents: &[Document]) -> Vec<Topic> {
    propose_tree(documents, None, &Settings::default())
}

fn collect_members(topic: &Topic) -> Vec<usize> {
    topic.members.iter().copied().chain(topic.children.iter().flat_map(collect_members)).collect()
}

/// Returns the distinct values of `index / block_size` among `members`.
fn get_block_indices(members: &[usize], block_size: usize) -> Vec<u64> {
    members
        .iter()
        .map(|index| (index / block_size) as u64)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

#[test]
fn small_collection_yields_one_level_and_outliers_are_unassigned() {
    let mut documents: Vec<_> = (0..4).flat_map(|topic| generate_pages(topic, 10, 1)).collect();
    documents.extend([create_page(""), create_page("nothing like any other")]);
    let topics = propose_without_embedder(&documents);
    assert_eq!(topics.len(), 4, "{topics:?}");
    for topic in &topics {
        let [source] = get_block_indices(&topic.members, 10)[..] else { panic!("{topic:?}") };
        assert!(topic.name.split([',', ' ']).take(1).all(|word| is_topic_word(source, word)));
        assert!(topic.members.len() >= 9 && topic.children.is_empty() && !topic.words.is_empty());
    }
}

#[test]
fn large_collection_yields_two_levels_with_valid_names_and_no_duplicate_page() {
    const PAGES_PER_LEAF: usize = 28;
    let generate_leaf = |number: u64| {
        let parent_text = generate_texts(number / 3, PAGES_PER_LEAF, number);
        let leaf_text = generate_texts(100 + number, PAGES_PER_LEAF, 1);
        parent_text
            .iter()
            .zip(leaf_text)
            .map(|(parent_text, leaf_text)| create_page(&format!("{parent_text} {leaf_text}")))
            .collect::<Vec<_>>()
    };
    let documents: Vec<_> = (0..36).flat_map(generate_leaf).collect();
    let topics = propose_without_embedder(&documents);
    assert_eq!(topics, propose_without_embedder(&documents));

    let assigned: Vec<_> = topics.iter().flat_map(collect_members).collect();
    assert_eq!(assigned.iter().collect::<BTreeSet<_>>().len(), assigned.len());
    assert!(assigned.len() * 10 >= documents.len() * 9, "{}", assigned.len());
    let children: Vec<_> = topics.iter().flat_map(|top| &top.children).collect();
    assert!(children.len() >= 18, "{topics:?}");
    assert!(
        children.iter().all(|child| get_block_indices(&child.members, PAGES_PER_LEAF).len() == 1),
        "{topics:?}"
    );
    // K-means may put a leaf beneath the wrong parent.
    let pure = topics
        .iter()
        .filter(|top| get_block_indices(&collect_members(top), 3 * PAGES_PER_LEAF).len() == 1);
    assert!(pure.count() * 3 >= topics.len() * 2, "{topics:?}");
    for siblings in topics.iter().map(|top| &top.children).chain([&topics]) {
        let names: Vec<_> = siblings.iter().map(|topic| topic.name.clone()).collect();
        assert_eq!(CategoryPath::new(&names).unwrap().names(), names);
        assert_eq!(
            names.iter().map(|name| name.to_lowercase()).collect::<BTreeSet<_>>().len(),
            names.len()
        );
    }
}

#[test]
fn embeddings_group_pages_that_share_no_word() {
    let topics = [
        ["dough", "flour", "loaf", "brioche", "ciabatta"],
        ["milk", "curds", "brie", "rennet", "gouda"],
        ["goals", "striker", "offside", "penalty", "soccer"],
    ];
    let documents: Vec<_> = topics
        .as_flattened()
        .iter()
        .flat_map(|word| [create_page(word), create_page(word)])
        .collect();
    let count_recovered_topics = |embedder: Option<&dyn Embedder>| {
        let topics = propose_tree(&documents, embedder, &Settings::default());
        topics
            .iter()
            .filter(|top| top.members.len() == 10 && get_block_indices(&top.members, 10).len() == 1)
            .count()
    };
    assert_eq!(
        (count_recovered_topics(None), count_recovered_topics(Some(&MockEmbedder::default()))),
        (0, 3)
    );
}

#[test]
fn names_are_phrases_and_tags_in_the_pages_own_spelling() {
    let kinds = [("A simple machine learning", ""), ("A simple", "iOS"), ("Simple Vue.js", "")];
    let document = |number: usize| {
        let (prefix, tag) = kinds[number % 3];
        let tag = if number < 15 { tag.to_lowercase() } else { tag.to_owned() };
        Document { tags: vec![tag], ..create_page(&format!("{prefix} {number}")) }
    };
    let topics = propose_without_embedder(&(0..30).map(document).collect::<Vec<_>>());
    let names: BTreeSet<_> = topics.iter().map(|topic| topic.name.as_str()).collect();
    assert_eq!(names, BTreeSet::from(["Machine Learning", "iOS", "Vue.js"]));
}

#[test]
fn collection_without_distinct_clusters_has_no_topics() {
    let embedder = MockEmbedder::default();
    let copies = vec![create_page("the same words again"); 90];
    let blanks = vec![create_page(""); 90];
    for documents in [Vec::new(), generate_pages(0, 3, 1), copies, blanks] {
        assert_eq!(propose_without_embedder(&documents), []);
        assert_eq!(propose_tree(&documents, Some(&embedder), &Settings::default()), []);
    }
}
