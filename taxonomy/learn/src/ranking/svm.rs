//! Trains the relevance SVM, and scores the unread items.
//!
//! Dual variables persist between fits, so one pass suffices after a decision.

use hamcod_core::PageId;

use super::items::{ItemStore, RelevanceLabel, TermCounts};
use super::parameters::Parameters;
use super::vectors::{Row, Vectors};
use crate::binary_svm::{BinarySample, BinarySvm};

/// `C` for a kept item is this divided by the square root of their count.
const KEPT_COST: f32 = 30.0;
/// Most unread items will not be kept, so they are weak negatives with this `C`, scaled down if
/// there are more than `MAX_EFFECTIVE_UNREAD`.
const UNREAD_COST: f32 = 0.05;
const MAX_EFFECTIVE_UNREAD: f32 = 2500.0;
/// One pass is run per this many changes, up to `MAX_PASSES`.
const CHANGES_PER_PASS: usize = 4;
const MAX_PASSES: usize = 6;

/// Only the prior represents decisions that are too old to be training rows, so its strength is at
/// least this times their fraction of all decisions.
const OLD_DECISION_PRIOR_STRENGTH: f32 = 0.02;
/// Additive smoothing of the prior's term counts.
const SMOOTHING: f32 = 3.0;
/// Lower bound on the prior's log ratios.
const MIN_LOG_RATIO: f32 = -3.0;

/// Weight of the margins propagated from items with shared terms, relative to an item's own.
const PROPAGATION_WEIGHT: f32 = 1.5;

/// Refits after `change_count` changes, and returns the scores of the unread items, best first.
pub fn fit_and_score(
    store: &mut ItemStore,
    vectors: &mut Vectors,
    change_count: usize,
) -> Vec<(PageId, f32)> {
    let Parameters { rejected_cost, prior_strength, emphasis } = Parameters::from_items(store);
    vectors.select_rows(store);
    vectors.emphasize_kept_terms(store, emphasis);
    let [unread_count, kept_count] = [RelevanceLabel::Unread, RelevanceLabel::Kept]
        .map(|label| vectors.iter_labelled(label).count());
    let unread_cost =
        UNREAD_COST * MAX_EFFECTIVE_UNREAD / (unread_count as f32).max(MAX_EFFECTIVE_UNREAD);
    let kept_cost = KEPT_COST / (kept_count.max(1) as f32).sqrt();
    let to_sample = |row: &Row| BinarySample {
        features: vectors.get_features(row),
        squared_norm: row.squared_norm,
        is_positive: row.label == RelevanceLabel::Kept,
        cost: match row.label {
            RelevanceLabel::Unread => unread_cost,
            RelevanceLabel::Kept => kept_cost,
            RelevanceLabel::Rejected => rejected_cost,
        },
    };
    let old_fraction = (store.items.len() - vectors.rows.len()) as f32
        / (store.total.kept + store.total.rejected).max(1) as f32;
    let prior_strength = prior_strength.max(OLD_DECISION_PRIOR_STRENGTH * old_fraction);
    let mut svm = BinarySvm::new(compute_naive_bayes_prior(store, prior_strength));
    for row in &vectors.rows {
        svm.add_sample(to_sample(row), store.items[row.index].dual);
    }
    let mut order: Vec<_> = vectors.rows.iter().collect();
    let mut rng = fastrand::Rng::with_seed(store.decision_count);
    for _ in 0..change_count.div_ceil(CHANGES_PER_PASS).min(MAX_PASSES) {
        rng.shuffle(&mut order);
        for row in &order {
            svm.update_dual(to_sample(row), &mut store.items[row.index].dual);
        }
    }
    let margins: Vec<_> =
        vectors.rows.iter().map(|row| svm.compute_margin(vectors.get_features(row))).collect();
    let ids = vectors.iter_labelled(RelevanceLabel::Unread).map(|row| store.items[row.index].id);
    let smoothed = propagate_margins(vectors, &margins, store.term_counts.len());
    let mut scores: Vec<_> = ids.zip(smoothed).collect();
    scores.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    scores
}

/// Returns the scaled log ratio of each term's frequency in kept items to that in all items. A
/// rejected item counts twice, as it is more informative than an unread one.
fn compute_naive_bayes_prior(store: &ItemStore, strength: f32) -> Vec<f32> {
    let background_count = |counts: &TermCounts| (counts.all + counts.rejected) as f32;
    let inverse_prior = background_count(&store.total) / store.total.kept.max(1) as f32;
    let weight = |counts: &TermCounts| {
        if counts.all < 2 || strength == 0.0 {
            return 0.0;
        }
        let ratio = (counts.kept as f32 * inverse_prior + SMOOTHING)
            / (background_count(counts) + SMOOTHING);
        strength * ratio.ln().max(MIN_LOG_RATIO)
    };
    store.term_counts.iter().map(weight).collect()
}

/// Smooths each unread item's margin with those of items that share its terms. The last relevant
/// items have no word with a learned weight, but their words co-occur with ones that do.
fn propagate_margins(
    vectors: &Vectors,
    margins: &[f32],
    term_count: usize,
) -> impl Iterator<Item = f32> {
    let rows = || vectors.rows.iter().zip(margins);
    let is_unread = |(row, _): &(&Row, &f32)| row.label == RelevanceLabel::Unread;
    let (sum, count) = rows().filter(is_unread).fold((0.0, 0.0), |(s, c), (_, m)| (s + m, c + 1.0));
    let mean: f32 = sum / count;
    let mut term_margins = vec![(0.0, 0.0); term_count];
    for (row, margin) in rows() {
        for feature in vectors.get_features(row) {
            let (sum, weight) = &mut term_margins[feature.index()];
            *sum += feature.value() * (margin - mean);
            *weight += feature.value();
        }
    }
    rows().filter(is_unread).map(move |(row, margin)| {
        let mut lift = 0.0;
        let mut total = f32::MIN_POSITIVE;
        for feature in vectors.get_features(row) {
            let (sum, weight) = term_margins[feature.index()];
            lift += feature.value() * (sum - feature.value() * (margin - mean)) / weight;
            total += feature.value();
        }
        margin + PROPAGATION_WEIGHT * lift / total
    })
}
