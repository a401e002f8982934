//! One category's listing summaries, serialized into one buffer of about half their in-memory size.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::OnceLock;

use anyhow::Result;
use chrono::SubsecRound;
use hamcod_core::{CategoryId, ListingOrder, ListingSummary, PageId, PageUrl, Proposal, Time};
use serde::{Deserialize, Serialize};

/// Fit scores range from 0 to 1, so about 20 independent votes are worth a third of that range.
const VOTE_WEIGHT: f32 = 0.1;

/// Immutable: a commit replaces it.
#[derive(Serialize, Deserialize)]
pub struct CategoryListings {
    category: CategoryId,
    /// Sorted by page id.
    slots: Box<[ListingSlot]>,
    /// For each slot, its `SortFields` followed by its `DetailFields`.
    #[serde(with = "hamcod_frames::packed")]
    packed: Vec<u8>,
    /// Indices into `slots` for each `ListingOrder`, computed on first use.
    #[serde(skip)]
    sorted_indices: [OnceLock<Box<[u32]>>; 3],
}

/// The fields of a summary that are available without deserializing it.
#[derive(Serialize, Deserialize)]
pub struct ListingSlot {
    #[serde(with = "RawPageId")]
    pub page: PageId,
    pub responsible_category: CategoryId,
    pub private: bool,
    featured: bool,
    /// The fit score plus weighted votes or, in the inbox, the proposal's confidence.
    pub score: f32,
    bytes: Range<usize>,
}

/// Serializes a page id as an integer, which is faster to parse than its string form.
#[derive(Serialize, Deserialize)]
#[serde(remote = "PageId")]
struct RawPageId(u64);

/// The packed fields that sorting needs.
#[derive(Serialize, Deserialize)]
struct SortFields<'a> {
    title: &'a str,
    #[serde(with = "chrono::serde::ts_seconds")]
    added_at: Time,
}

/// The URL, description, tags, proposal, vote count and vote score.
type DetailFields = (Option<PageUrl>, String, Vec<String>, Option<Proposal>, u32, f32);

impl CategoryListings {
    /// `fit_scores` is parallel to `summaries`.
    pub fn new(
        category: CategoryId,
        summaries: &[ListingSummary],
        fit_scores: &[f32],
    ) -> Result<Self> {
        let mut slots = Vec::with_capacity(summaries.len());
        let mut packed = Vec::new();
        for (summary, fit_score) in summaries.iter().zip(fit_scores) {
            let ListingSummary { url, description, tags, proposal, votes, vote_score, .. } =
                summary;
            let start = packed.len();
            let sort_fields = SortFields { title: &summary.title, added_at: summary.added_at };
            let detail_fields = (url, description, tags, proposal, votes, vote_score);
            postcard::to_extend(&(sort_fields, detail_fields), &mut packed)?;
            slots.push(ListingSlot {
                page: summary.page,
                responsible_category: summary.responsible_category(),
                private: summary.private,
                featured: summary.featured,
                score: fit_score + VOTE_WEIGHT * vote_score.ln_1p(),
                bytes: start..packed.len(),
            });
        }
        Ok(Self::from_parts(category, slots, &packed))
    }

    /// A copy without the pages for which `has_changed` is true, and with all of `new`.
    pub fn with_changes(&self, has_changed: impl Fn(PageId) -> bool, new: &Self) -> Self {
        let mut slots = Vec::with_capacity(self.slots.len() + new.slots.len());
        let mut packed = Vec::with_capacity(self.packed.len() + new.packed.len());
        let unchanged =
            self.slots.iter().filter(|slot| !has_changed(slot.page)).map(|slot| (self, slot));
        for (listings, slot) in unchanged.chain(new.slots.iter().map(|slot| (new, slot))) {
            let start = packed.len();
            packed.extend_from_slice(listings.get_bytes(slot));
            slots.push(ListingSlot { bytes: start..packed.len(), ..*slot });
        }
        Self::from_parts(self.category, slots, &packed)
    }

    /// Copies `packed`, because shrinking a vector would not release its spare capacity.
    fn from_parts(category: CategoryId, mut slots: Vec<ListingSlot>, packed: &[u8]) -> Self {
        slots.sort_by_key(|slot| slot.page);
        Self {
            category,
            slots: slots.into(),
            packed: packed.into(),
            sorted_indices: Default::default(),
        }
    }

    pub fn category(&self) -> CategoryId {
        self.category
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn iter_sorted(&self, order: ListingOrder) -> impl Iterator<Item = &ListingSlot> {
        let indices = self.sorted_indices[order as usize].get_or_init(|| self.sort_indices(order));
        indices.iter().map(|&index| self.get_slot(index))
    }

    pub fn get_summary(&self, page: PageId) -> Option<ListingSummary> {
        self.unpack_summary(
            &self.slots[self.slots.binary_search_by_key(&page, |slot| slot.page).ok()?],
        )
    }

    /// Whether it holds a summary equal to `summary`. Times are packed as whole seconds.
    pub fn contains(&self, summary: &ListingSummary) -> bool {
        self.get_summary(summary.page).is_some_and(|cached| {
            cached.added_at == summary.added_at.trunc_subsecs(0)
                && ListingSummary { added_at: summary.added_at, ..cached } == *summary
        })
    }

    pub fn to_summaries(&self) -> Vec<ListingSummary> {
        self.slots.iter().filter_map(|slot| self.unpack_summary(slot)).collect()
    }

    fn unpack_summary(&self, slot: &ListingSlot) -> Option<ListingSummary> {
        let (
            SortFields { title, added_at: added },
            (url, description, tags, proposal, votes, vote_score),
        ) = postcard::from_bytes::<(SortFields, DetailFields)>(self.get_bytes(slot)).ok()?;
        Some(ListingSummary {
            page: slot.page,
            category: self.category,
            url,
            title: title.to_owned(),
            description,
            tags,
            added_at: added,
            proposal,
            private: slot.private,
            featured: slot.featured,
            votes,
            vote_score,
        })
    }

    /// Ties are broken by title, then by page id.
    fn sort_indices(&self, order: ListingOrder) -> Box<[u32]> {
        let sort_fields = |&index: &u32| {
            postcard::from_bytes::<SortFields>(self.get_bytes(self.get_slot(index))).ok()
        };
        let sort_key =
            |index: &u32| sort_fields(index).map(|sort_fields| build_sort_key(sort_fields.title));
        let mut indices: Box<[u32]> = (0..).take(self.slots.len()).collect();
        match order {
            ListingOrder::Best => {
                let compare_rank = |&a: &u32, &b: &u32| {
                    let (a, b) = (self.get_slot(a), self.get_slot(b));
                    b.featured.cmp(&a.featured).then(b.score.total_cmp(&a.score))
                };
                indices.sort_by(compare_rank);
                // Sort keys are expensive and ties are rare, so compute keys only for ties.
                for tied in indices.chunk_by_mut(|a, b| compare_rank(a, b).is_eq()) {
                    tied.sort_by_cached_key(sort_key);
                }
            }
            ListingOrder::Name => indices.sort_by_cached_key(sort_key),
            ListingOrder::Newest => indices.sort_by_cached_key(|index| {
                (
                    Reverse(sort_fields(index).map(|sort_fields| sort_fields.added_at)),
                    sort_key(index),
                )
            }),
        }
        indices
    }

    fn get_slot(&self, index: u32) -> &ListingSlot {
        &self.slots[index as usize]
    }

    fn get_bytes(&self, slot: &ListingSlot) -> &[u8] {
        self.packed.get(slot.bytes.clone()).unwrap_or_default()
    }
}

fn build_sort_key(title: &str) -> String {
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase().chars().take(40).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use fastrand::Rng;

    use super::*;

    const CATEGORY: CategoryId = CategoryId(7);
    const ORDERS: [ListingOrder; 3] =
        [ListingOrder::Best, ListingOrder::Name, ListingOrder::Newest];

    fn generate_summary(rng: &mut Rng) -> ListingSummary {
        let mut generate_word =
            || (0..rng.usize(..3)).map(|_| rng.char('a'..'é')).collect::<String>();
        let title = generate_word();
        let description = generate_word();
        let tags = vec![generate_word()];
        ListingSummary {
            page: PageId(rng.u64(..30)),
            category: CATEGORY,
            url: format!("HTTP://example.org/{title}").parse().ok().filter(|_| rng.bool()),
            title,
            description,
            tags,
            added_at: Time::from_timestamp(rng.i64(-2..2), 0).unwrap(),
            proposal: rng.bool().then_some(Proposal { category: CATEGORY, confidence: 0.25 }),
            private: rng.bool(),
            featured: rng.bool(),
            votes: rng.u32(..),
            vote_score: rng.u8(..2).into(),
        }
    }

    fn build_listings(summaries: &[ListingSummary]) -> CategoryListings {
        CategoryListings::new(CATEGORY, summaries, &vec![0.5; summaries.len()]).unwrap()
    }

    #[test]
    fn patched_listings_equal_rebuilt_listings() {
        let mut rng = Rng::with_seed(1);
        let mut expected = BTreeMap::new();
        let mut patched = build_listings(&[]);
        for _ in 0..300 {
            let summary = generate_summary(&mut rng);
            let removed = PageId(rng.u64(..60));
            expected.remove(&removed);
            expected.insert(summary.page, summary.clone());
            let new = build_listings(std::slice::from_ref(&summary));
            patched = patched.with_changes(|page| page == removed || page == summary.page, &new);

            let summaries: Vec<_> = expected.values().cloned().collect();
            assert_eq!(patched.to_summaries(), summaries);
            assert_eq!(patched.get_summary(removed).as_ref(), expected.get(&removed));
            for order in ORDERS {
                let pages = |listings: &CategoryListings| {
                    listings.iter_sorted(order).map(|slot| slot.page).collect::<Vec<_>>()
                };
                assert_eq!(pages(&patched), pages(&build_listings(&summaries)));
            }
        }
    }

    #[test]
    fn each_order_sorts_by_its_key_then_by_title() {
        let titles = ["BANANA", "Apples", "“Apple” pie", "apple"];
        let summary = |(page, title): (u64, &str)| ListingSummary {
            page: PageId(page),
            title: title.into(),
            added_at: Time::from_timestamp((page == 1).into(), 0).unwrap(),
            featured: page == 0,
            vote_score: 0.0,
            ..generate_summary(&mut Rng::with_seed(1))
        };
        let summaries: Vec<_> = (0..).zip(titles).map(summary).collect();
        let listings = CategoryListings::new(CATEGORY, &summaries, &[0.1, 0.5, 0.9, 0.5]).unwrap();
        let pages = ORDERS
            .map(|order| listings.iter_sorted(order).map(|slot| slot.page.0).collect::<Vec<_>>());
        assert_eq!(pages, [[0, 2, 3, 1], [3, 2, 1, 0], [1, 3, 2, 0]]);
    }
}
