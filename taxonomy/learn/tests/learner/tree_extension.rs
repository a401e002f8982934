//! New topics, and pages for existing categories, proposed for a tree that has examples.

use hamcod_core::{CategoryId, Document, Tree};
use hamcod_learn::{Embedder, Settings, TopicPosition, TreeExtension, extend_tree, propose_tree};

use crate::fixture::{BREAD, CHEESE, FOOTBALL, create_page};
use crate::mock_embedder::MockEmbedder;
use crate::synthetic::{generate_pages, generate_texts, is_topic_word};

const SPORTS: u64 = 1;
const FOOD: u64 = 2;
const MUSIC: u64 = 3;
const WATER: u64 = 4;
const GOLF: [u64; 2] = [SPORTS, 10];
const TENNIS: [u64; 2] = [SPORTS, 11];
const JAZZ: [u64; 2] = [MUSIC, 30];

#[derive(Default)]
struct ExampleTree {
    tree: Tree,
    examples: Vec<(CategoryId, Document)>,
}

/// Each page has words of all `topics`, and twice as many of the last, its leaf.
fn generate_leaf_pages(topics: &[u64], count: usize, seed: u64) -> Vec<Document> {
    let sources = topics.iter().chain(topics.last()).zip(0..);
    let texts: Vec<_> =
        sources.map(|(&topic, part)| generate_texts(topic, count, 10 * seed + part)).collect();
    let join_texts =
        |page: usize| texts.iter().map(|part| part[page].as_str()).collect::<Vec<_>>().join(" ");
    (0..count).map(|page| create_page(&join_texts(page))).collect()
}

impl ExampleTree {
    fn from_leaves(leaves: &[(&str, &[u64])]) -> Self {
        let mut tree = Self::default();
        for (seed, &(path, topics)) in (100..).zip(leaves) {
            tree.add_examples(path, generate_leaf_pages(topics, 12, seed));
        }
        tree
    }

    fn with_sports_and_food() -> Self {
        Self::from_leaves(&[
            ("Sports/Golf", &GOLF),
            ("Sports/Rugby", &[SPORTS, 12]),
            ("Food/Bread", &[FOOD, 20]),
            ("Food/Cheese", &[FOOD, 21]),
        ])
    }

    fn add_examples(&mut self, path: &str, documents: impl IntoIterator<Item = Document>) {
        let category = self.tree.get_or_create_path(&path.parse().expect("a valid path"));
        self.examples.extend(documents.into_iter().map(|document| (category, document)));
    }

    fn extend(
        &self,
        documents: &[Document],
        embedder: Option<&dyn Embedder>,
    ) -> Vec<TreeExtension> {
        extend_tree(&self.tree, &self.examples, documents, embedder, &Settings::default())
    }

    /// Returns the position of each extension in the order of their pages, as `PATH` or `PATH/*`.
    /// Asserts that each has most of one block of `block_size` documents, and no other document.
    fn list_positions(&self, mut extensions: Vec<TreeExtension>, block_size: usize) -> Vec<String> {
        extensions.sort_by_key(|extension| extension.topic.members[0]);
        let format_position = |TreeExtension { position, topic }| {
            let block = topic.members[0] / block_size;
            assert!(topic.members.iter().all(|page| page / block_size == block), "{topic:?}");
            assert!(2 * topic.members.len() > block_size, "{topic:?}");
            match position {
                TopicPosition::Existing(id) => self.tree.path(id).to_string(),
                TopicPosition::Beneath(id) => format!("{}/*", self.tree.path(id)),
            }
        };
        extensions.into_iter().map(format_position).collect()
    }

    fn propose_positions(&self, leaves: &[&[u64]], block_size: usize) -> Vec<String> {
        let generate =
            |(topics, seed): (&&[u64], u64)| generate_leaf_pages(topics, block_size, seed);
        let documents: Vec<_> = leaves.iter().zip(1..).flat_map(generate).collect();
        self.list_positions(self.extend(&documents, None), block_size)
    }
}

#[test]
fn clusters_go_beneath_their_branch_or_at_the_top_or_into_their_category() {
    let tree = ExampleTree::with_sports_and_food();
    for block_size in [10, 80] {
        let positions = tree.propose_positions(&[&TENNIS, &JAZZ, &GOLF], block_size);
        assert_eq!(positions, ["Sports/*", "/*", "Sports/Golf"], "{block_size} pages each");
    }
}

#[test]
fn single_new_topic_is_named_after_its_own_words_deterministically() {
    let tree = ExampleTree::with_sports_and_food();
    let documents = generate_leaf_pages(&TENNIS, 10, 1);
    let extensions = tree.extend(&documents, None);
    assert_eq!(extensions, tree.extend(&documents, None));
    let [TreeExtension { topic, .. }] = &extensions[..] else { panic!("{extensions:?}") };
    assert!(topic.name.split([',', ' ']).take(1).all(|word| is_topic_word(TENNIS[1], word)));
}

#[test]
fn parent_is_the_deepest_branch_that_fits() {
    let tree = ExampleTree::from_leaves(&[
        ("Sports/Golf", &GOLF),
        ("Sports/Rugby", &[SPORTS, 12]),
        ("Sports/Water/Rowing", &[SPORTS, WATER, 13]),
        ("Sports/Water/Sailing", &[SPORTS, WATER, 14]),
        ("Food/Bread", &[FOOD, 20]),
        ("Food/Cheese", &[FOOD, 21]),
    ]);
    let positions = tree.propose_positions(&[&[SPORTS, WATER, 15], &TENNIS], 15);
    assert_eq!(positions, ["Sports/Water/*", "Sports/*"]);
}

#[test]
fn only_child_gets_a_sibling_and_flat_tree_stays_flat() {
    let bread: &[u64] = &[FOOD, 20];
    let nested = ExampleTree::from_leaves(&[("Sports/Golf", &GOLF), ("Food/Bread", bread)]);
    assert_eq!(nested.propose_positions(&[&TENNIS, &JAZZ], 15), ["Sports/*", "/*"]);
    let flat = ExampleTree::from_leaves(&[("Golf", &GOLF), ("Bread", bread)]);
    assert_eq!(flat.propose_positions(&[&TENNIS, &JAZZ], 15), ["/*", "/*"]);
}

#[test]
fn category_with_one_example_gets_its_cluster_and_no_other() {
    let mut tree = ExampleTree::with_sports_and_food();
    tree.add_examples("Jazz", generate_leaf_pages(&JAZZ, 1, 50));
    tree.add_examples("Chess", generate_pages(40, 1, 50));
    assert_eq!(tree.propose_positions(&[&TENNIS, &JAZZ], 15), ["Sports/*", "Jazz"]);
}

#[test]
fn topic_with_the_name_of_a_sibling_is_that_category() {
    let mut tree = ExampleTree::with_sports_and_food();
    let documents = generate_leaf_pages(&JAZZ, 15, 1);
    let name = tree.extend(&documents, None)[0].topic.name.to_uppercase();
    tree.add_examples(&name, []);
    let extensions = tree.extend(&documents, None);
    assert_eq!(extensions[0].topic.name, name);
    assert_eq!(tree.list_positions(extensions, 15), [name]);
}

#[test]
fn embeddings_find_the_parent_of_pages_that_share_no_word_with_it() {
    let mut tree = ExampleTree::default();
    tree.add_examples("Food/Bread", BREAD.map(create_page));
    tree.add_examples("Food/Cheese", CHEESE.map(create_page));
    let football = FOOTBALL.map(|text| create_page(&format!("{text} sport court rackets")));
    tree.add_examples("Sport/Football", football);
    let words = ["serve", "backhand", "forehand", "volley", "deuce", "tiebreak"];
    let documents = words.map(|word| create_page(&format!("tennis {word}")));
    assert_eq!(tree.list_positions(tree.extend(&documents, None), 6), ["/*"]);
    let embedder = MockEmbedder::default();
    assert_eq!(tree.list_positions(tree.extend(&documents, Some(&embedder)), 6), ["Sport/*"]);
}

#[test]
fn many_top_level_topics_are_grouped_into_fewer() {
    let tree = ExampleTree::with_sports_and_food();
    let documents: Vec<_> = (50..74).flat_map(|topic| generate_pages(topic, 20, 1)).collect();
    let extensions = tree.extend(&documents, None);
    assert!((8..=15).contains(&extensions.len()), "{extensions:?}");
    let count: usize = extensions.iter().map(|extension| extension.topic.count_members()).sum();
    assert!(2 * count > documents.len(), "{count}");
}

#[test]
fn empty_tree_gets_the_proposed_tree() {
    let documents: Vec<_> = (0..4).flat_map(|topic| generate_pages(topic, 10, 1)).collect();
    let extensions = ExampleTree::default().extend(&documents, None);
    let topics: Vec<_> = extensions.into_iter().map(|extension| extension.topic).collect();
    assert_eq!(topics.len(), 4);
    assert_eq!(topics, propose_tree(&documents, None, &Settings::default()));
}

#[test]
fn few_or_blank_or_unrelated_pages_yield_no_extension() {
    let tree = ExampleTree::with_sports_and_food();
    let embedder = MockEmbedder::default();
    let unrelated = (50..80).map(|number| create_page(&format!("word{number}x"))).collect();
    for documents in
        [Vec::new(), generate_leaf_pages(&JAZZ, 3, 1), vec![create_page(""); 40], unrelated]
    {
        assert_eq!(tree.extend(&documents, None), []);
        assert_eq!(tree.extend(&documents, Some(&embedder)), []);
    }
}
