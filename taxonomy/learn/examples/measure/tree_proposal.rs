//! Proposes trees for random samples of the rows, and compares them with the true categories.

use std::collections::BTreeMap;
use std::time::Instant;

use hamcod_learn::{Embedder, LabelledDocument, Settings, Topic, embedding_text, propose_tree};
use serde_json::{Value, json};

use crate::learner::Learner;

/// Partitions `rows` into samples, and returns the mean metrics of `sample_count` of them, starting
/// at `first_sample`. Prints their trees to standard error.
pub fn measure_tree_proposals(
    learner: &Learner,
    mut rows: Vec<LabelledDocument>,
    sample_size: usize,
    first_sample: usize,
    sample_count: usize,
) -> Value {
    fastrand::Rng::with_seed(1).shuffle(&mut rows);
    let samples = rows.chunks_exact(sample_size.max(1)).skip(first_sample).take(sample_count);
    let mut metrics = BTreeMap::<String, Vec<f64>>::new();
    for (name, value) in
        samples.flat_map(|sample| score_proposal(sample, learner.embedder.as_deref()))
    {
        metrics.entry(name).or_default().push(value);
    }
    let mean = |all: Vec<f64>| (10.0 * all.iter().sum::<f64>() / all.len() as f64).round() / 10.0;
    json!(metrics.into_iter().map(|(name, all)| (name, mean(all))).collect::<BTreeMap<_, _>>())
}

fn score_proposal(
    rows: &[LabelledDocument],
    embedder: Option<&dyn Embedder>,
) -> Vec<(String, f64)> {
    let documents: Vec<_> = rows.iter().map(|row| row.document.clone()).collect();
    // Warms the embedder's cache, so that the timing excludes embedding the pages.
    embedder
        .map(|embedder| embedder.embed(&documents.iter().map(embedding_text).collect::<Vec<_>>()));
    let start = Instant::now();
    let topics = propose_tree(&documents, embedder, &Settings::default());
    let mut metrics = vec![("ms".to_owned(), start.elapsed().as_millis() as f64)];
    topics.iter().for_each(print_topic);

    let top_groups = topics.iter().map(|top| {
        top.members.iter().chain(top.children.iter().flat_map(|child| &child.members)).collect()
    });
    let all = topics.iter().flat_map(|top| [top].into_iter().chain(&top.children));
    let leaves =
        all.filter(|topic| topic.children.is_empty()).map(|leaf| leaf.members.iter().collect());
    let levels: [(_, Vec<Vec<&usize>>); 2] =
        [("tops", top_groups.collect()), ("leaves", leaves.collect())];
    for (depth, (level, groups)) in (1..).zip(levels) {
        let group_ids =
            groups.iter().enumerate().flat_map(|(group_id, group)| vec![group_id; group.len()]);
        let mut group_ids: Vec<_> = group_ids.collect();
        let expected: Vec<_> = groups
            .concat()
            .iter()
            .map(|&&page| rows[page].category.prefix(depth).to_string())
            .collect();
        let (purity, nmi) = compute_purity_and_nmi(&group_ids, &expected);
        fastrand::Rng::with_seed(1).shuffle(&mut group_ids);
        let (purity_by_chance, nmi_by_chance) = compute_purity_and_nmi(&group_ids, &expected);
        metrics.push((level.to_owned(), groups.len() as f64));
        let fractions = [
            ("placed", expected.len() as f64 / rows.len() as f64),
            ("purity", purity),
            ("nmi", nmi),
            ("purity_by_chance", purity_by_chance),
            ("nmi_by_chance", nmi_by_chance),
        ];
        metrics.extend(
            fractions.map(|(name, fraction)| (format!("{level}_{name}"), 100.0 * fraction)),
        );
    }
    metrics
}

/// Returns the purity, and the mutual information normalized by the mean of the two entropies.
fn compute_purity_and_nmi(groups: &[usize], expected: &[String]) -> (f64, f64) {
    let joint_counts = count_values(groups.iter().zip(expected));
    let mut majority_counts = BTreeMap::<_, f64>::new();
    for (&(group, _), &count) in &joint_counts {
        let majority_count = majority_counts.entry(group).or_default();
        *majority_count = majority_count.max(count);
    }
    let entropy_sum =
        compute_entropy(&count_values(groups)) + compute_entropy(&count_values(expected));
    (
        majority_counts.values().sum::<f64>() / groups.len() as f64,
        2.0 * (1.0 - compute_entropy(&joint_counts) / entropy_sum),
    )
}

fn count_values<T: Ord>(items: impl IntoIterator<Item = T>) -> BTreeMap<T, f64> {
    let mut counts = BTreeMap::new();
    items.into_iter().for_each(|item| *counts.entry(item).or_default() += 1.0);
    counts
}

fn compute_entropy<T>(counts: &BTreeMap<T, f64>) -> f64 {
    let total: f64 = counts.values().sum();
    counts.values().map(|count| -count / total * (count / total).ln()).sum()
}

fn print_topic(top: &Topic) {
    let format_topic = |topic: &Topic| format!("{} ({})", topic.name, topic.members.len());
    eprintln!(
        "{}: {}",
        format_topic(top),
        top.children.iter().map(format_topic).collect::<Vec<_>>().join("; ")
    );
}
