//! Merges each large branch into one category, and measures how well a split recovers its children.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use hamcod_core::{CategoryId, Document, Tree};
use hamcod_learn::{LabelledDocument, ProposedSubcategory, build_examples};
use serde_json::{Value, json};

use crate::learner::Learner;
use crate::{get_category, percent_true};

const MIN_PAGES: usize = 200;
const TIMED_PAGE_COUNT: usize = 20_000;

/// Prints each branch's parts to standard error.
pub fn measure_splits(learner: &Learner, train: Vec<LabelledDocument>) -> Value {
    let (tree, examples) = build_examples(train, Vec::new());
    let model = learner.fit(&tree, &examples).model();
    let mut branches = BTreeMap::<_, (Vec<Document>, Vec<CategoryId>)>::new();
    for example in &examples {
        for child in tree.ancestors(get_category(example)) {
            if let Some(parent) = tree.parent(child).filter(|parent| !parent.is_root()) {
                branches.entry(parent).or_default().extend([(example.document.clone(), child)]);
            }
        }
    }
    branches.retain(|&id, (pages, _)| pages.len() >= MIN_PAGES && tree.children(id).len() > 1);

    let mut scores = Vec::new();
    for (&branch, (documents, children)) in &branches {
        let parts = model.propose_subcategories(documents);
        eprintln!("{}: {} pages", tree.path(branch), documents.len());
        scores.extend((!parts.is_empty()).then(|| score_split(&tree, &parts, children)));
    }
    let mean = |index: usize| {
        (scores.iter().map(|score| score[index]).sum::<f64>() / scores.len() as f64).round()
    };

    let timed_documents: Vec<_> =
        examples.into_iter().take(TIMED_PAGE_COUNT).map(|example| example.document).collect();
    let start = Instant::now();
    model.propose_subcategories(&timed_documents);
    let split_ms = start.elapsed().as_millis();
    let groups: Vec<_> = timed_documents.chunks(TIMED_PAGE_COUNT / 20).map(<[_]>::to_vec).collect();
    let start = Instant::now();
    model.compute_cohesions(&groups);
    json!({
        "branches": branches.len(),
        "split": scores.len(),
        "parts": mean(0),
        "placed": mean(1),
        "purity": mean(2),
        "purity_unsplit": mean(3),
        "together": mean(4),
        "split_ms": split_ms,
        "cohesions_ms": start.elapsed().as_millis(),
    })
}

/// Returns the part count and the percentage of pages assigned, then three percentages of the
/// assigned pages: purity, purity without a split, and inverse purity (the pages in their child's
/// most frequent part).
fn score_split(tree: &Tree, parts: &[ProposedSubcategory], children: &[CategoryId]) -> [f64; 5] {
    let mut by_child = HashMap::<_, Vec<usize>>::new();
    let mut pure = 0;
    let mut assigned = Vec::new();
    for (part_index, ProposedSubcategory { name, terms, members, cohesion }) in
        parts.iter().enumerate()
    {
        let expected: Vec<_> = members.iter().map(|&page| children[page]).collect();
        expected.iter().for_each(|&child| by_child.entry(child).or_default().push(part_index));
        let Some((count, child)) = find_mode(&expected) else { continue };
        let size = members.len();
        let child = tree.name(child);
        eprintln!("  {name}: {count} of {size} from {child}; cohesion {cohesion:.2}; {terms:?}");
        pure += count;
        assigned.extend(expected);
    }
    let together =
        by_child.values().filter_map(|parts| find_mode(parts)).map(|(count, _)| count).sum();
    let unsplit = find_mode(&assigned).map_or(0, |(count, _)| count);
    let to_percent = |part: usize, total: usize| percent_true((0..total).map(|index| index < part));
    let [pure, unsplit, together] =
        [pure, unsplit, together].map(|part| to_percent(part, assigned.len()));
    [parts.len() as f64, to_percent(assigned.len(), children.len()), pure, unsplit, together]
}

fn find_mode<T: Copy + Ord>(items: &[T]) -> Option<(usize, T)> {
    let mut counts = BTreeMap::new();
    items.iter().for_each(|&item| *counts.entry(item).or_default() += 1);
    counts.into_iter().map(|(item, count)| (count, item)).max()
}
