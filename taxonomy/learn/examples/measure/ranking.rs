//! Simulates an editor who reviews feed items.

use std::time::Instant;

use anyhow::{Context, Result};
use hamcod_core::{Document, PageId};
use hamcod_learn::{
    FeedbackMetrics, LabelledDocument, RankedItem, RankingOrder, RelevanceFeedback, RelevanceLabel,
    RelevanceRanker, RemainingEstimate,
};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{dataset, percent_true, summarize_samples};

const SEED_COUNT: u64 = 3;
/// For the work saved: the number of runs, and of decisions between refits.
const WORK_SAVED_SEED_COUNT: u64 = 5;
const WORK_SAVED_ROUND_SIZE: usize = 5;
const TARGET_RECALL_PERCENT: usize = 95;
/// Extra random draws, which narrow the estimate of the remaining relevant items.
const EXTRA_DRAW_COUNT: usize = 200;
/// How many decisions are made on the first half of a dataset before the second half is scored.
const LABEL_COUNTS: [usize; 2] = [50, 200];
const TIMED_UNREAD_COUNT: usize = 5000;
const TIMED_DECISION_COUNT: usize = 50_000;

#[derive(Clone, Deserialize)]
struct Item {
    keep: bool,
    known: bool,
    #[serde(flatten)]
    document: Document,
}

/// Prints each run to standard error.
pub fn measure_ranking(paths: &[&str]) -> Result<Value> {
    let mut datasets = paths
        .iter()
        .map(|path| dataset::stream_json_lines(path)?.collect())
        .collect::<Result<Vec<Vec<Item>>>>()?;
    datasets.iter_mut().for_each(|items| fastrand::Rng::with_seed(1).shuffle(items));
    let work_saved = (paths.iter().zip(&datasets))
        .map(|(path, items)| {
            let samples = (0..WORK_SAVED_SEED_COUNT)
                .into_par_iter()
                .map(|seed| measure_work_saved(items, seed))
                .collect::<Option<Vec<_>>>()
                .with_context(|| format!("{path} needs rows with both values of `keep`"))?;
            Ok((path.to_string(), summarize_samples(&samples)))
        })
        .collect::<Result<serde_json::Map<_, _>>>()?;
    let runs: Vec<_> = (0..datasets.len())
        .flat_map(|index| (0..SEED_COUNT).map(move |seed| (index, seed)))
        .collect();
    let run = |&(index, seed): &(usize, u64)| {
        let result = read_to_target_recall(&datasets[index], seed)
            .context("a dataset was exhausted before any random draw")?;
        eprintln!("{}: {:.1}% read; {:?}", paths[index], result.read_percent, result.remaining);
        Ok(result)
    };
    let results = runs.par_iter().with_max_len(1).map(run).collect::<Result<Vec<_>>>()?;
    let mean = |metric: &dyn Fn(&RunResult) -> f64| {
        (10.0 * results.iter().map(metric).sum::<f64>() / runs.len() as f64).round() / 10.0
    };
    let remaining = [0, 1].map(|stage| {
        let interval_contains = |(actual, remaining): (usize, RemainingEstimate)| {
(remaining.lower_bound..=remaining.upper_bound).contains(&actual)
};
        json!({
            "draws": mean(&|result| result.remaining[stage].1.sample_count as f64),
            "true": mean(&|result| result.remaining[stage].0 as f64),
            "likely": mean(&|result| result.remaining[stage].1.median as f64),
            "most": mean(&|result| result.remaining[stage].1.upper_bound as f64),
            "covered": percent_true(results.iter().map(|result| interval_contains(result.remaining[stage]))),
        })
    });
    let mut held_out_results = Vec::new();
    for order in [RankingOrder::MostInformative, RankingOrder::BestFirst, RankingOrder::Random] {
        for label_count in LABEL_COUNTS {
            let decisions: Vec<_> = datasets
                .par_iter()
                .flat_map(|items| score_held_out_half(items, order, label_count))
                .collect();
            held_out_results.push(json!([
                format!("{order:?}"),
                label_count,
                summarize_decisions(&decisions)
            ]));
        }
    }
    let decisions: Vec<_> =
        results.iter().flat_map(|result| result.decisions.iter().copied()).collect();
    Ok(
        json!({ "work_saved": work_saved, "read": mean(&|result| result.read_percent), "hits": summarize_decisions(&decisions), "left": remaining, "other_half": held_out_results }),
    )
}

/// Returns the work saved over sampling (WSS@95): the target recall minus the percentage read,
/// random draws included. Starts from one kept and one rejected item, chosen by `seed`.
fn measure_work_saved(items: &[Item], seed: u64) -> Option<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut items: Vec<_> =
        items.iter().map(|item| Item { known: false, ..item.clone() }).collect();
    for keep in [true, false] {
        let candidates: Vec<_> = items.iter_mut().filter(|item| item.keep == keep).collect();
        rng.choice(candidates)?.known = true;
    }
    let mut editor = SimulatedEditor::new(&items, seed, |_| true);
    Some(TARGET_RECALL_PERCENT as f64 - editor.read_until_target_recall(WORK_SAVED_ROUND_SIZE))
}

struct RunResult {
    /// Includes the known items and the random draws.
    read_percent: f64,
    /// Each item as scored before its decision, or at the end if it was not read.
    decisions: Vec<RelevanceFeedback>,
    /// The actual and estimated count of unread relevant items: at the target recall, and after the
    /// extra draws.
    remaining: [(usize, RemainingEstimate); 2],
}

fn read_to_target_recall(items: &[Item], seed: u64) -> Option<RunResult> {
    let mut editor = SimulatedEditor::new(items, seed, |_| true);
    let read_percent = editor.read_until_target_recall(1);
    let decisions =
        [editor.decisions.clone(), editor.peek_decisions(RankingOrder::BestFirst, usize::MAX).1]
            .concat();
    let remaining = [0, EXTRA_DRAW_COUNT].map(|draws| {
        editor.read_items(RankingOrder::Random, draws);
        let (unread, relevant_count) = editor.count_unread();
        Some((relevant_count, RemainingEstimate::from_feedback(&editor.decisions, unread)?))
    });
    Some(RunResult { read_percent, decisions, remaining: [remaining[0]?, remaining[1]?] })
}

/// Scores the second half of `items`, which arrives after `label_count` decisions on the first.
fn score_held_out_half(
    items: &[Item],
    order: RankingOrder,
    label_count: usize,
) -> Vec<RelevanceFeedback> {
    let is_in_first_half = |index: usize| index < items.len() / 2 || items[index].known;
    let mut editor = SimulatedEditor::new(items, 0, is_in_first_half);
    (0..label_count).for_each(|_| editor.read_items(order, 1));
    editor.add_items(|index| !is_in_first_half(index));
    let (ranked_items, decisions) = editor.peek_decisions(RankingOrder::BestFirst, usize::MAX);
    let second = ranked_items
        .iter()
        .zip(decisions)
        .filter(|(ranked_item, _)| !is_in_first_half(ranked_item.id.0 as usize));
    second.map(|(_, decision)| decision).collect()
}

/// An item's id is its index in `items`.
struct SimulatedEditor<'a> {
    items: &'a [Item],
    ranker: RelevanceRanker,
    decisions: Vec<RelevanceFeedback>,
}

impl<'a> SimulatedEditor<'a> {
    fn new(items: &'a [Item], seed: u64, has_arrived: impl Fn(usize) -> bool) -> Self {
        let mut editor = Self { items, ranker: RelevanceRanker::new(seed), decisions: Vec::new() };
        editor.add_items(has_arrived);
        editor
    }

    fn add_items(&mut self, has_arrived: impl Fn(usize) -> bool) {
        let items = self.items.iter().enumerate().filter(|&(index, _)| has_arrived(index));
        self.ranker.extend(items.map(|(index, item)| {
            let label = if item.known { to_label(item.keep) } else { RelevanceLabel::Unread };
            (PageId(index as u64), &item.document, label)
        }));
    }

    /// Returns the next `limit` items and the editor's decisions on them, without recording any.
    fn peek_decisions(
        &mut self,
        order: RankingOrder,
        limit: usize,
    ) -> (Vec<RankedItem>, Vec<RelevanceFeedback>) {
        let ranked_items = self.ranker.rank_unread(order, limit);
        let decisions = ranked_items
            .iter()
            .map(|ranked_item| ranked_item.to_feedback(self.items[ranked_item.id.0 as usize].keep))
            .collect();
        (ranked_items, decisions)
    }

    fn read_items(&mut self, order: RankingOrder, limit: usize) {
        let (ranked_items, decisions) = self.peek_decisions(order, limit);
        for (ranked_item, decision) in ranked_items.iter().zip(&decisions) {
            self.ranker.set_label(ranked_item.id, to_label(decision.is_kept));
        }
        self.decisions.extend(decisions);
    }

    /// Reads best first, `round_size` items at a time. Returns the percentage of all items read.
    fn read_until_target_recall(&mut self, round_size: usize) -> f64 {
        let relevant_count = self.items.iter().filter(|item| item.keep).count();
        while (relevant_count - self.count_unread().1) * 100
            < relevant_count * TARGET_RECALL_PERCENT
        {
            self.read_items(RankingOrder::BestFirst, round_size);
        }
        100.0 - 100.0 * self.count_unread().0 as f64 / self.items.len() as f64
    }

    /// Returns the count of unread items, and of the relevant ones among them.
    fn count_unread(&mut self) -> (usize, usize) {
        let unread = self.ranker.compute_scores();
        (unread.len(), unread.iter().filter(|(id, _)| self.items[id.0 as usize].keep).count())
    }
}

fn to_label(is_kept: bool) -> RelevanceLabel {
    if is_kept { RelevanceLabel::Kept } else { RelevanceLabel::Rejected }
}

fn summarize_decisions(decisions: &[RelevanceFeedback]) -> Value {
    let FeedbackMetrics { accuracy, precision, recall } = FeedbackMetrics::from_feedback(decisions);
    let to_percent = |fraction: f32| (f64::from(fraction) * 1e3).round() / 10.0;
    json!([accuracy, precision, recall].map(|metric| metric.map(to_percent)))
}

/// Times ranking with many past decisions and unread items. The relevant items are those in the
/// first row's top-level category.
pub fn measure_latency(mut train: Vec<LabelledDocument>) -> Value {
    fastrand::Rng::with_seed(1).shuffle(&mut train);
    train.truncate(TIMED_UNREAD_COUNT + TIMED_DECISION_COUNT);
    let top = train.first().and_then(|row| row.category.names().first().cloned());
    let item = |(index, row): (usize, LabelledDocument)| Item {
        keep: row.category.names().first() == top.as_ref(),
        known: index >= TIMED_UNREAD_COUNT,
        document: row.document,
    };
    let items: Vec<_> = train.into_iter().enumerate().map(item).collect();
    let start = Instant::now();
    let mut editor = SimulatedEditor::new(&items, 0, |_| true);
    editor.count_unread();
    let start_ms = start.elapsed().as_millis();
    let latencies = [RankingOrder::BestFirst, RankingOrder::MostInformative].map(|order| {
        let mut times = [(); 101].map(|()| {
            let start = Instant::now();
            editor.ranker.rank_unread(order, 50);
            let elapsed = start.elapsed().as_millis();
            editor.read_items(order, 1);
            elapsed
        });
        times.sort_unstable();
        json!({ "order": format!("{order:?}"), "median_ms": times[50], "slowest_ms": times[100] })
    });
    let kept = items.iter().filter(|item| item.known && item.keep).count();
    json!({ "items": items.len(), "kept": kept, "start_ms": start_ms, "keys": latencies })
}
