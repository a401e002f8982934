//! Computes the health charts of one branch.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::{Datelike, Days, TimeDelta, Utc};
use hamcod_app::moderation::{Bar, ConfusionTable, HealthPanel};
use hamcod_app::{Links, format_number, routes};
use hamcod_core::{
    CategoryId, ListingOrder, ModelAgreement, Suggestion, SuggestionState, Time, Tree,
};
use hamcod_directory::Result;
use hamcod_learn::ConfusionMatrix;
use hamcod_services::recommendations::HealthStats;

use super::audit::load_measured_precision;
use super::categories::build_current_category;
use super::health_figures::{compute_listing_figures, load_empty_searches};
use crate::extract::moderator_context::ModeratorContext;

const PERIOD_COUNT: u64 = 12;
const MAX_BRANCHES: usize = 30;
const MAX_CLASSES: usize = 15;
/// The exclusive upper bound in days, and the label.
const AGE_BUCKETS: [(i64, &str); 5] = [
    (1, "Under a day"),
    (3, "1 to 3 days"),
    (7, "3 to 7 days"),
    (28, "1 to 4 weeks"),
    (i64::MAX, "Longer"),
];

pub async fn load_health(moderator: &ModeratorContext) -> Result<HealthPanel> {
    let context = &moderator.context;
    let branch = moderator.category;
    let services = context.services();
    let directory = context.directory();
    let (stats, review) = tokio::join!(
        services.recommendations.get_health_stats(),
        services.recommendations.get_label_audit(context.audience())
    );
    let mut pending =
        directory.queries.list_suggestions(&context.actor, SuggestionState::Pending).await?;
    let empty_searches = load_empty_searches(moderator).await?;
    let tree = directory.tree();
    let mut inbox_count = 0;
    let is_within = |id| tree.is_within(tree.find_live_category(id), branch);
    directory
        .listing_cache
        .for_each_listing(CategoryId::ROOT, ListingOrder::Best, context.audience(), |slot| {
            inbox_count += u64::from(is_within(slot.responsible_category))
        })
        .await?;
    pending.retain(|suggestion| is_within(suggestion.responsible_category()));
    let has_stats = stats.is_some();
    let stats = stats.unwrap_or_default();
    let agreements: Vec<_> = stats
        .agreements
        .iter()
        .copied()
        .filter(|(_, agreement)| is_within(agreement.category))
        .collect();
    let builder = ChartBuilder { tree: &tree, links: context.links(), branch };
    let figures = compute_listing_figures(&stats, &tree, branch, Utc::now().date_naive());
    let label_month = |&(start, count): &(Time, u64)| (start.format("%b").to_string(), count);
    let health = HealthPanel {
        category: build_current_category(moderator),
        precision: load_measured_precision(context, branch)?,
        has_history_stats: has_stats,
        growth: build_histogram(figures.monthly_counts.iter().map(label_month).collect()),
        figures,
        empty_searches,
        agreement_over_time: chart_agreement_over_time(&agreements, Utc::now()),
        agreement_by_branch: builder.chart_agreement_by_branch(&agreements),
        depths: builder.chart_depths(&stats, inbox_count),
        queue_ages: chart_queue_ages(&pending),
        matrix: review.map(|review| {
            review
                .confusion_matrices
                .get(&branch)
                .map(|confusion| builder.build_confusion_matrix(confusion))
                .unwrap_or_default()
        }),
    };
    drop(tree);
    Ok(health)
}

#[derive(Clone, Copy, Default)]
struct AgreementCounts {
    agreed: u64,
    total: u64,
}

impl AgreementCounts {
    fn add(&mut self, agreement: ModelAgreement) {
        self.agreed += u64::from(agreement.agrees);
        self.total += 1;
    }

    fn to_bar(self, label: String, link: Option<String>) -> Bar {
        let length = (self.total > 0).then(|| self.agreed as f32 / self.total as f32);
        let value_label = length
            .map(|_| format!("{} of {}", format_number(self.agreed), format_number(self.total)));
        Bar { label, link, length, value_label: value_label.unwrap_or_default() }
    }
}

/// One bar a day while the history is shorter than `PERIOD_COUNT` days, otherwise one for each
/// week, starting on Monday.
fn chart_agreement_over_time(agreements: &[(Time, ModelAgreement)], now: Time) -> Vec<Bar> {
    let Some(first) = agreements.iter().map(|&(time, _)| time).min() else { return Vec::new() };
    let today = now.date_naive();
    let (latest, days) = if now - first < TimeDelta::days(PERIOD_COUNT as i64 - 1) {
        (today, 1)
    } else {
        (today - Days::new(today.weekday().num_days_from_monday().into()), 7)
    };
    let chart_period = |periods_ago: u64| {
        let start = latest - Days::new(periods_ago * days);
        let mut counts = AgreementCounts::default();
        let in_period = agreements
            .iter()
            .filter(|(time, _)| (start..start + Days::new(days)).contains(&time.date_naive()));
        in_period.for_each(|&(_, agreement)| counts.add(agreement));
        counts.to_bar(start.format("%-d %b").to_string(), None)
    };
    (0..PERIOD_COUNT).rev().map(chart_period).collect()
}

fn chart_queue_ages(pending: &[Suggestion]) -> Vec<Bar> {
    let now = Utc::now();
    let mut counts = AGE_BUCKETS.map(|(_, label)| (label.to_owned(), 0));
    for suggestion in pending {
        counts[AGE_BUCKETS
            .partition_point(|&(days, _)| days <= (now - suggestion.created_at).num_days())]
        .1 += 1;
    }
    build_histogram(counts.into())
}

fn build_histogram(counts: Vec<(String, u64)>) -> Vec<Bar> {
    let max_count = counts.iter().map(|&(_, count)| count).max().unwrap_or(0).max(1);
    let to_bar = |(label, count)| Bar {
        label,
        link: None,
        length: Some(count as f32 / max_count as f32),
        value_label: format_number(count),
    };
    counts.into_iter().map(to_bar).collect()
}

struct ChartBuilder<'a> {
    tree: &'a Tree,
    links: &'a Links,
    branch: CategoryId,
}

impl ChartBuilder<'_> {
    /// The label of class `id` and the link to its charts. The branch itself has a fixed label and
    /// no link.
    fn get_class_label(&self, id: CategoryId) -> (String, Option<String>) {
        if id == self.branch {
            (if id.is_root() { "Off topic" } else { "Here itself" }.into(), None)
        } else {
            (
                self.tree.path(id).name().into(),
                Some(self.links.build_url(&routes::build_category_health_path(id))),
            )
        }
    }

    fn chart_agreement_by_branch(&self, agreements: &[(Time, ModelAgreement)]) -> Vec<Bar> {
        let mut counts_by_child = BTreeMap::<CategoryId, AgreementCounts>::new();
        for &(_, agreement) in agreements {
            let mut ancestors =
                self.tree.ancestors(self.tree.find_live_category(agreement.category));
            let child = ancestors.find(|&id| self.tree.parent(id) == Some(self.branch));
            counts_by_child.entry(child.unwrap_or(self.branch)).or_default().add(agreement);
        }
        let mut counts_by_child: Vec<_> = counts_by_child.into_iter().collect();
        counts_by_child.sort_by_key(|(_, counts)| Reverse(counts.total));
        let to_bar = |(id, counts): (CategoryId, AgreementCounts)| {
            let (label, link) = self.get_class_label(id);
            counts.to_bar(label, link)
        };
        counts_by_child.into_iter().take(MAX_BRANCHES).map(to_bar).collect()
    }

    fn chart_depths(&self, stats: &HealthStats, inbox_count: u64) -> Vec<Bar> {
        let mut levels = BTreeMap::<usize, u64>::new();
        for (&id, &count) in stats
            .machine_listing_counts
            .iter()
            .filter(|&(&id, &count)| count > 0 && self.tree.is_within(id, self.branch))
        {
            *levels.entry(self.tree.depth(id)).or_default() += count;
        }
        let levels = levels.into_iter().map(|(depth, count)| (format!("Level {depth}"), count));
        build_histogram(
            [("In the inbox".to_owned(), inbox_count)].into_iter().chain(levels).collect(),
        )
    }

    /// Keeps the `MAX_CLASSES` largest classes, and merges the rest into one.
    fn build_confusion_matrix(&self, confusion: &ConfusionMatrix) -> ConfusionTable {
        let mut sizes: Vec<_> = (0..confusion.classes.len()).map(|index| (index, 0)).collect();
        confusion.cells.iter().for_each(|&(actual, _, count)| sizes[actual as usize].1 += count);
        sizes.sort_by_key(|&(_, size)| Reverse(size));
        let largest: Vec<_> = sizes.iter().take(MAX_CLASSES).map(|&(index, _)| index).collect();
        let mut classes: Vec<_> =
            largest.iter().map(|&index| self.get_class_label(confusion.classes[index])).collect();
        classes.extend((sizes.len() > largest.len()).then(|| ("All others".to_owned(), None)));
        let mut counts = vec![vec![0; classes.len()]; classes.len()];
        let get_row_index = |class: u32| {
            largest.iter().position(|&index| index == class as usize).unwrap_or(largest.len())
        };
        for &(actual, predicted, count) in &confusion.cells {
            counts[get_row_index(actual)][get_row_index(predicted)] += u64::from(count);
        }
        ConfusionTable { classes, counts }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn charts_long_history_by_week() {
        let wednesday: Time = "2027-03-03T12:00:00Z".parse().unwrap();
        let create_agreement = |days, agrees| {
            (wednesday - TimeDelta::days(days), ModelAgreement { category: CategoryId(1), agrees })
        };
        let format_last_bars = |agreements: &[_]| {
            chart_agreement_over_time(agreements, wednesday)
                .into_iter()
                .skip(10)
                .map(|bar| format!("{}: {}", bar.label, bar.value_label))
                .collect::<Vec<_>>()
        };
        assert_eq!(
            format_last_bars(&[create_agreement(1, true), create_agreement(0, false)]),
            ["2 Mar: 1 of 1", "3 Mar: 0 of 1"]
        );
        assert_eq!(
            format_last_bars(&[
                create_agreement(200, true),
                create_agreement(3, true),
                create_agreement(2, true),
                create_agreement(0, false)
            ]),
            ["22 Feb: 1 of 1", "1 Mar: 1 of 2"]
        );
    }
}
