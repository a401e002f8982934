//! The data for the health charts.

use std::collections::HashMap;

use chrono::{Days, NaiveDate, Utc};
use hamcod_core::{CategoryId, ChangeSummary, ListingSummary, ModelAgreement, Time};
use hamcod_directory::Directory;

/// Covers the twelve months that the growth chart shows.
const GROWTH_PERIOD: Days = Days::new(366);

#[derive(Default)]
pub struct HealthStats {
    /// Newest first, without those that were undone.
    pub agreements: Vec<(Time, ModelAgreement)>,
    /// The number of automatic listings in each category.
    pub machine_listing_counts: HashMap<CategoryId, u64>,
    /// The number of all listings in each category.
    pub listing_counts: HashMap<CategoryId, u64>,
    /// The number of listings by category and by the day on which their page was added, within
    /// `GROWTH_PERIOD`.
    pub added_counts: HashMap<(CategoryId, NaiveDate), u64>,
}

impl HealthStats {
    pub(super) async fn load(directory: &Directory) -> anyhow::Result<Self> {
        let store = directory.store();
        let mut stats = Self::default();
        store
            .scan(|summary: ChangeSummary| {
                let effective = summary.agreements.iter().filter(|_| !summary.is_undone);
                stats
                    .agreements
                    .extend(effective.map(|&agreement| (summary.created_at, agreement)));
            })
            .await?;
        let first_date = Utc::now().date_naive() - GROWTH_PERIOD;
        store.scan(|listing: ListingSummary| stats.add_listing(&listing, first_date)).await?;
        Ok(stats)
    }

    fn add_listing(&mut self, listing: &ListingSummary, first_date: NaiveDate) {
        let category = listing.category;
        if category.is_root() {
            return;
        }
        *self.listing_counts.entry(category).or_default() += 1;
        if listing.proposal.is_some() {
            *self.machine_listing_counts.entry(category).or_default() += 1;
        }
        let date = listing.added_at.date_naive();
        if date >= first_date {
            *self.added_counts.entry((category, date)).or_default() += 1;
        }
    }
}
