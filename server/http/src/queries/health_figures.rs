//! The figures of one branch that an owner reports, for the health page and its CSV file.

use chrono::{Datelike, Days, Months, NaiveDate, NaiveTime};
use hamcod_app::moderation::{EmptySearchRow, ListingFigures};
use hamcod_core::{CategoryId, Tree};
use hamcod_directory::Result;
use hamcod_services::recommendations::HealthStats;

use crate::extract::moderator_context::ModeratorContext;

const MONTH_COUNT: u32 = 12;
const RECENT_PERIOD: Days = Days::new(30);
const MAX_EMPTY_SEARCHES: usize = 100;

pub fn compute_listing_figures(
    stats: &HealthStats,
    tree: &Tree,
    branch: CategoryId,
    today: NaiveDate,
) -> ListingFigures {
    let is_within = |id| tree.is_within(tree.find_live_category(id), branch);
    let [listing_count, machine_count] = [&stats.listing_counts, &stats.machine_listing_counts]
        .map(|counts| {
            counts.iter().filter(|&(&id, _)| is_within(id)).map(|(_, count)| count).sum::<u64>()
        });
    let this_month = today - Days::new(today.day0().into());
    let mut monthly_counts: Vec<_> =
        (0..MONTH_COUNT).rev().map(|age| (this_month - Months::new(age), 0)).collect();
    let mut recent_count = 0;
    for (&(category, date), &count) in &stats.added_counts {
        if date > today || !is_within(category) {
            continue;
        }
        if date > today - RECENT_PERIOD {
            recent_count += count;
        }
        if let Some((_, total)) = monthly_counts.iter_mut().rfind(|(start, _)| *start <= date) {
            *total += count;
        }
    }
    let monthly_counts = (monthly_counts.into_iter())
        .map(|(start, count)| (start.and_time(NaiveTime::MIN).and_utc(), count))
        .collect();
    ListingFigures { listing_count, machine_count, recent_count, monthly_counts }
}

/// `None` for the moderator of a branch, since a query can hold words from anywhere.
pub async fn load_empty_searches(
    moderator: &ModeratorContext,
) -> Result<Option<Vec<EmptySearchRow>>> {
    let context = &moderator.context;
    if !context.actor.is_editor() {
        return Ok(None);
    }
    let searches = context.services().search_log.list_empty_searches().await?;
    let tree = context.directory().tree();
    let rows = (searches.into_iter())
        .filter(|search| tree.is_within(tree.find_live_category(search.within), moderator.category))
        .map(|search| EmptySearchRow {
            query: search.query,
            within: tree.path(search.within),
            count: search.count,
        });
    Ok(Some(rows.take(MAX_EMPTY_SEARCHES).collect()))
}
