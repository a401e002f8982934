//! Removes categories from small directories, and scores the extensions that are proposed for the
//! unlabelled pages.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use hamcod_core::{CategoryId, CategoryPath, Document, Tree};
use hamcod_learn::{LabelledDocument, Settings, TopicPosition, TreeExtension, extend_tree};
use serde_json::{Value, json};

use crate::learner::Learner;
use crate::percent_true;

const MAX_BRANCHES: usize = 8;
const LEAF_COUNT: usize = 40;
const ROWS_PER_LEAF: usize = 50;
const TRIAL_COUNT: usize = 24;

/// The path and rows of each sampled leaf of one top-level branch.
type Branch = Vec<(CategoryPath, Vec<Document>)>;

#[derive(Default)]
struct Trial {
    tree: Tree,
    examples: Vec<(CategoryId, Document)>,
    documents: Vec<Document>,
    /// The true category of each of `documents`.
    categories: Vec<CategoryPath>,
    /// The expected parent of each removed leaf: the root if its whole branch was removed.
    removed: BTreeMap<CategoryPath, CategoryId>,
}

/// The outcomes of each metric.
type Outcomes = BTreeMap<&'static str, Vec<bool>>;

/// Draws all trials from one sample of `rows`, cut to two levels, and prints their new topics to
/// standard error. Each metric is a percentage and the count that it is of.
pub fn measure_tree_extensions(learner: &Learner, rows: Vec<LabelledDocument>, seed: u64) -> Value {
    let mut rng = Rng::with_seed(seed);
    let branches = sample_branches(rows, &mut rng);
    let mut outcomes = Outcomes::new();
    for _ in 0..TRIAL_COUNT {
        let trial = create_trial(branches.clone(), &mut rng);
        let extensions = extend_tree(
            &trial.tree,
            &trial.examples,
            &trial.documents,
            learner.embedder.as_deref(),
            &Settings::default(),
        );
        score_extensions(&trial, &extensions, &mut outcomes);
    }
    let summarize = |(name, outcomes): (&str, Vec<bool>)| {
        (name.to_owned(), json!([percent_true(outcomes.iter().copied()), outcomes.len()]))
    };
    Value::Object(outcomes.into_iter().map(summarize).collect())
}

fn sample_branches(mut rows: Vec<LabelledDocument>, rng: &mut Rng) -> Vec<Branch> {
    rng.shuffle(&mut rows);
    let mut leaves = BTreeMap::<_, Vec<_>>::new();
    for row in rows.into_iter().filter(|row| row.category.names().len() > 1) {
        leaves.entry(row.category.prefix(2)).or_default().push(row.document);
    }
    let mut branches = BTreeMap::<_, Branch>::new();
    for (path, mut documents) in leaves.into_iter().filter(|leaf| leaf.1.len() >= ROWS_PER_LEAF) {
        documents.truncate(ROWS_PER_LEAF);
        branches.entry(path.parent()).or_default().push((path, documents));
    }
    let mut branches: Vec<_> =
        branches.into_values().filter(|branch| branch.len() >= LEAF_COUNT / MAX_BRANCHES).collect();
    rng.shuffle(&mut branches);
    branches.truncate(MAX_BRANCHES);
    let leaves_per_branch = LEAF_COUNT / branches.len().max(1);
    for branch in &mut branches {
        rng.shuffle(branch);
        branch.truncate(leaves_per_branch);
    }
    branches
}

/// Removes one whole branch, cut to two leaves, and one leaf of each other branch.
fn create_trial(mut branches: Vec<Branch>, rng: &mut Rng) -> Trial {
    let mut choose = |sizes: [usize; 3]| sizes[rng.usize(..sizes.len())];
    let branch_count = choose([3, 4, MAX_BRANCHES]);
    let leaf_count = choose([3, 5, 10]);
    let example_count = choose([5, 10, 25]);
    let known_page_count = choose([3, 10, 25]);
    let new_page_count = choose([12, 25, 40]);
    let mut trial = Trial::default();
    rng.shuffle(&mut branches);
    for (branch_index, mut branch) in branches.into_iter().take(branch_count).enumerate() {
        rng.shuffle(&mut branch);
        branch.truncate(if branch_index == 0 { 2 } else { leaf_count });
        for (leaf_index, (path, mut documents)) in branch.into_iter().enumerate() {
            rng.shuffle(&mut documents);
            if branch_index == 0 || leaf_index == 0 {
                let parent = if branch_index == 0 { path.prefix(0) } else { path.parent() };
                trial.removed.insert(path.clone(), trial.tree.get_or_create_path(&parent));
                documents.truncate(new_page_count);
            } else {
                let category = trial.tree.get_or_create_path(&path);
                let examples = documents.drain(..example_count);
                trial.examples.extend(examples.map(|document| (category, document)));
                documents.truncate(known_page_count);
            }
            trial.categories.extend(vec![path; documents.len()]);
            trial.documents.extend(documents);
        }
    }
    trial
}

fn score_extensions(trial: &Trial, extensions: &[TreeExtension], outcomes: &mut Outcomes) {
    let mut record = |name, outcome| outcomes.entry(name).or_default().push(outcome);
    let mut proposed = BTreeSet::new();
    for TreeExtension { position, topic } in extensions {
        let nested = topic.children.iter().flat_map(|child| &child.members);
        let categories: Vec<_> =
            topic.members.iter().chain(nested).map(|&page| &trial.categories[page]).collect();
        let parent = match *position {
            TopicPosition::Beneath(parent) => parent,
            TopicPosition::Existing(category) => {
                let path = trial.tree.path(category);
                categories.iter().for_each(|&own| record("existing_precision", *own == path));
                continue;
            }
        };
        let count = |path: &CategoryPath| categories.iter().filter(|&&own| own == path).count();
        let Some(&commonest) = categories.iter().max_by_key(|path| count(path)) else { continue };
        eprintln!(
            "{}/{}: {} of {} are {commonest}",
            trial.tree.path(parent),
            topic.name,
            count(commonest),
            categories.len()
        );
        let expected_parent = trial.removed.get(commonest);
        record("twins", expected_parent.is_none());
        for &own in &categories {
            record("purity", own == commonest && expected_parent.is_some());
        }
        if let Some(&expected) = expected_parent
            && 2 * count(commonest) > categories.len()
        {
            record("duplicates", !proposed.insert(commonest));
            let name = if expected.is_root() { "parent_of_branch" } else { "parent_of_leaf" };
            record(name, parent == expected);
        }
    }
    trial.removed.keys().for_each(|path| record("proposed", proposed.contains(path)));
}
