//! Ranking feed items from an editor's decisions.

use std::collections::BTreeSet;

use hamcod_core::{Document, PageId};
use hamcod_learn::{RankingOrder, RelevanceLabel, RelevanceRanker, RemainingEstimate};

use crate::fixture::create_page;
use crate::synthetic::{generate_pages, generate_texts};

/// An item's id is `topic * 1000 + number`.
fn add_items(
    ranker: &mut RelevanceRanker,
    topic: u64,
    numbers: std::ops::Range<u64>,
    label: RelevanceLabel,
) {
    let documents = generate_pages(topic, numbers.clone().count(), numbers.start);
    ranker.extend(
        numbers.zip(&documents).map(|(number, page)| (PageId(topic * 1000 + number), page, label)),
    );
}

fn get_topic(id: PageId) -> u64 {
    id.0 / 1000
}

/// Twenty unread items on each of ten topics.
fn create_ranker(seed: u64) -> RelevanceRanker {
    let mut ranker = RelevanceRanker::new(seed);
    (0..10).for_each(|topic| add_items(&mut ranker, topic, 0..20, RelevanceLabel::Unread));
    ranker
}

fn get_top_topics(ranker: &mut RelevanceRanker, limit: usize) -> BTreeSet<u64> {
    ranker.compute_scores().iter().take(limit).map(|&(id, _)| get_topic(id)).collect()
}

#[test]
fn kept_items_alone_rank_similar_items_first_with_positive_scores() {
    let mut ranker = create_ranker(0);
    add_items(&mut ranker, 7, 100..110, RelevanceLabel::Kept);
    let positive = ranker.compute_scores().iter().filter(|(_, score)| *score > 0.0);
    assert_eq!(positive.map(|&(id, _)| get_topic(id)).collect::<Vec<_>>(), [7; 20]);
}

#[test]
fn decision_applies_immediately_and_can_be_undone_or_removed() {
    let mut ranker = create_ranker(0);
    let [first, second] = [3000, 8000].map(PageId);
    assert!(ranker.set_label(first, RelevanceLabel::Kept));
    assert_eq!(get_top_topics(&mut ranker, 5), [3].into());
    assert!(
        ranker.set_label(first, RelevanceLabel::Unread)
            && ranker.set_label(second, RelevanceLabel::Kept)
    );
    assert_eq!((get_top_topics(&mut ranker, 5), ranker.compute_scores().len()), ([8].into(), 199));
    assert!(ranker.remove(second) && ranker.set_label(PageId(9019), RelevanceLabel::Kept));
    assert_eq!(get_top_topics(&mut ranker, 5), [9].into());
    assert!(!ranker.set_label(second, RelevanceLabel::Kept) && !ranker.remove(second));
}

#[test]
fn rejected_items_lower_similar_items_more_than_unread_ones_do() {
    let mut ranker = create_ranker(0);
    add_items(&mut ranker, 0, 100..105, RelevanceLabel::Kept);
    add_items(&mut ranker, 1, 100..130, RelevanceLabel::Rejected);
    add_items(&mut ranker, 2, 100..130, RelevanceLabel::Unread);
    let [rejected, unread] = [1, 2].map(|topic| {
        let topic_scores =
            ranker.compute_scores().iter().filter(|&&(id, _)| get_topic(id) == topic);
        topic_scores.clone().map(|(_, score)| score).sum::<f32>() / topic_scores.count() as f32
    });
    assert!(rejected < unread - 0.05, "{rejected} {unread}");
}

#[test]
fn without_decisions_every_order_returns_every_item_once() {
    for order in [RankingOrder::BestFirst, RankingOrder::MostInformative, RankingOrder::Random] {
        assert_eq!(RelevanceRanker::default().rank_unread(order, 10), []);
        let mut ranker = create_ranker(0);
        let edge_cases =
            [create_page(""), Document { text: "é".repeat(5000), ..Document::default() }];
        ranker.extend(
            (0..)
                .zip(&edge_cases)
                .map(|(id, document)| (PageId(id), document, RelevanceLabel::Unread)),
        );
        let ranked_items = ranker.rank_unread(order, usize::MAX);
        assert!(
            ranked_items
                .iter()
                .all(|ranked_item| ranked_item.score.is_finite() && ranked_item.score <= 0.0),
            "{ranked_items:?}"
        );
        assert_eq!(
            (
                ranked_items.len(),
                ranked_items
                    .iter()
                    .map(|ranked_item| ranked_item.id)
                    .collect::<BTreeSet<_>>()
                    .len()
            ),
            (200, 200)
        );
    }
}

#[test]
fn reranking_preserves_the_scheduled_random_draws() {
    let mut ranker = create_ranker(0);
    let scheduled: Vec<_> = ranker
        .rank_unread(RankingOrder::BestFirst, 100)
        .iter()
        .map(|ranked_item| ranked_item.is_sampled)
        .collect();
    assert_eq!(scheduled.iter().filter(|&&is_drawn| is_drawn).count(), 3);
    for is_drawn in scheduled {
        let ranked_item = ranker.rank_unread(RankingOrder::BestFirst, 1)[0];
        assert_eq!(ranked_item.is_sampled, is_drawn);
        assert!(is_drawn || ranked_item.id == ranker.compute_scores()[0].0);
        ranker.set_label(ranked_item.id, RelevanceLabel::Rejected);
    }
}

#[test]
fn draws_are_independent_of_scores_so_the_interval_covers_the_true_count() {
    let covered = (0..40).filter(|&seed| {
        let mut ranker = create_ranker(seed);
        add_items(&mut ranker, 0, 100..110, RelevanceLabel::Kept);
        let draws = ranker.rank_unread(RankingOrder::Random, 60);
        let decisions: Vec<_> = draws
            .iter()
            .map(|ranked_item| ranked_item.to_feedback(get_topic(ranked_item.id) < 2))
            .collect();
        let remaining_count = 40 - decisions.iter().filter(|decision| decision.is_kept).count();
        let estimate = RemainingEstimate::from_feedback(&decisions, 140).expect("there were draws");
        assert!(estimate.upper_bound - estimate.lower_bound < 45, "{estimate:?}");
        (estimate.lower_bound..=estimate.upper_bound).contains(&remaining_count)
    });
    assert!(covered.count() >= 35);
}

#[test]
fn teach_order_selects_an_uncertain_item_but_not_its_duplicates() {
    let mut ranker = RelevanceRanker::default();
    for (topic, label) in [(0, RelevanceLabel::Kept), (1, RelevanceLabel::Rejected)] {
        add_items(&mut ranker, topic, 100..130, label);
        add_items(&mut ranker, topic, 0..10, RelevanceLabel::Unread);
    }
    let mixed = create_page(&[generate_texts(0, 1, 7), generate_texts(1, 1, 7)].concat().join(" "));
    ranker.extend((2000..2002).map(|id| (PageId(id), &mixed, RelevanceLabel::Unread)));
    let selected: Vec<_> = ranker
        .rank_unread(RankingOrder::MostInformative, 4)
        .iter()
        .map(|ranked_item| get_topic(ranked_item.id))
        .collect();
    std::assert_matches!(selected[..], [2, ..2, ..2, ..2]);
}

#[test]
fn learned_weights_survive_replacing_all_unread_items() {
    let mut ranker = create_ranker(0);
    add_items(&mut ranker, 20, 100..110, RelevanceLabel::Kept);
    let removed_ids: Vec<_> = ranker.compute_scores().iter().map(|&(id, _)| id).collect();
    assert!(removed_ids.into_iter().all(|id| ranker.remove(id)));
    assert_eq!(ranker.compute_scores(), []);
    (19..22).for_each(|topic| add_items(&mut ranker, topic, 0..20, RelevanceLabel::Unread));
    assert_eq!(get_top_topics(&mut ranker, 20), [20].into());
}

#[test]
fn decisions_outside_the_training_window_still_count() {
    let mut ranker = create_ranker(0);
    add_items(&mut ranker, 0, 100..110, RelevanceLabel::Kept);
    add_items(&mut ranker, 1, 100..400, RelevanceLabel::Rejected);
    (30..34).for_each(|topic| add_items(&mut ranker, topic, 0..800, RelevanceLabel::Rejected));
    assert_eq!(get_top_topics(&mut ranker, 20), [0].into());
    assert_eq!(ranker.compute_scores().last().map(|&(id, _)| get_topic(id)), Some(1));
}

#[test]
fn decision_outside_the_training_window_can_be_undone() {
    let mut ranker = create_ranker(0);
    (30..34).for_each(|topic| add_items(&mut ranker, topic, 0..800, RelevanceLabel::Rejected));
    add_items(&mut ranker, 30, 800..810, RelevanceLabel::Kept);
    assert_eq!(ranker.compute_scores().len(), 200);
    let oldest = PageId(30_000);
    assert!(ranker.set_label(oldest, RelevanceLabel::Unread));
    assert!(ranker.compute_scores().iter().any(|&(id, _)| id == oldest));
}

#[test]
fn end_of_a_long_item_counts_in_the_description_and_in_the_text() {
    let introduction = generate_texts(50, 30, 0).join(" ");
    let mut ranker = RelevanceRanker::default();
    for topic in 0..10 {
        for (number, ending) in (0..).zip(generate_texts(topic, 4, 0)) {
            let body = format!("{introduction} {ending}");
            let document = if number < 2 {
                create_page(&body)
            } else {
                Document { text: body, ..Document::default() }
            };
            ranker.extend([(PageId(topic * 1000 + number), &document, RelevanceLabel::Unread)]);
        }
    }
    add_items(&mut ranker, 7, 100..105, RelevanceLabel::Kept);
    assert_eq!(get_top_topics(&mut ranker, 4), [7].into());
}
