//! Detects which items of a feed have been seen before.
//!
//! Any one field may change between fetches or repeat across items, so none is sufficient alone.
//! Fetched items are matched with seen ones by a sequence of rules, most reliable first. Each is
//! matched at most once, so an old item that is still in the feed never hides a similar new one.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use chrono::TimeDelta;
use hamcod_core::{PageUrl, Time};
use serde::{Deserialize, Serialize};

use self::Field::{Date, Id, Link, Text, Title};
use crate::Item;
use crate::limits::MAX_ITEMS;

const MAX_FINGERPRINTS: usize = 2 * MAX_ITEMS;
const MAX_FIRST_FETCH_ITEMS: usize = 5;
const MAX_BACKLOG_AGE: TimeDelta = TimeDelta::days(30);
/// If more new items than this predate the subscription, they are an archive and not backdated
/// posts.
const MAX_BACKDATED_ITEMS: usize = 20;

/// The fingerprints of one feed's items.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SeenItems {
    first_fetch: Option<Time>,
    /// Most recently seen first.
    seen: Vec<Fingerprint>,
}

impl SeenItems {
    /// Records all `items` of a fetch and returns the new ones, newest first, with dates clamped to
    /// `now`.
    pub fn filter_new(&mut self, items: Vec<Item>, now: Time) -> Vec<Item> {
        let mut distinct = HashSet::new();
        let (fingerprints, items): (Vec<Fingerprint>, Vec<Item>) = items
            .into_iter()
            .map(|item| (Fingerprint::from_item(&item), item))
            .filter(|(fingerprint, _)| {
                distinct.insert(fingerprint.project_fields(&[Link, Title, Text, Date]))
            })
            .unzip();
        let Matching { unmatched_fetched, unmatched_seen, .. } =
            Matching::new(&fingerprints, &self.seen);
        self.seen = fingerprints
            .iter()
            .chain(unmatched_seen.iter().map(|&index| &self.seen[index]))
            .copied()
            .collect();
        let counts = ValueCounts::from_fingerprints(&self.seen);
        self.seen.truncate(MAX_FINGERPRINTS.max(fingerprints.len()));

        let mut new: Vec<Item> = (items.into_iter().zip(fingerprints).enumerate())
            .filter(|(index, _)| unmatched_fetched.binary_search(index).is_ok())
            .map(|(_, (item, fingerprint))| Item {
                shares_link: counts.count(fingerprint, Link) > 1,
                shares_title: counts.count(fingerprint, Title) > 1,
                published: item.published.map(|time| time.min(now)),
                ..item
            })
            .collect();
        new.sort_by_key(|item| Reverse(item.published));
        self.drop_backlog(&mut new, now);
        new
    }

    fn drop_backlog(&mut self, new: &mut Vec<Item>, now: Time) {
        let is_first = self.first_fetch.is_none();
        let cutoff = *self.first_fetch.get_or_insert(now) - MAX_BACKLOG_AGE;
        let is_old = |item: &Item| item.published.is_some_and(|time| time < cutoff);
        if is_first || new.iter().filter(|item| is_old(item)).count() > MAX_BACKDATED_ITEMS {
            new.retain(|item| !is_old(item));
        }
        if is_first {
            new.truncate(MAX_FIRST_FETCH_ITEMS);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Field {
    Id,
    Link,
    Title,
    Text,
    Date,
}

const FIELDS: [Field; 5] = [Id, Link, Title, Text, Date];

/// A checksum of each [`Field`] of an item; zero for an empty field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Fingerprint([u32; FIELDS.len()]);

impl Fingerprint {
    fn from_item(item: &Item) -> Self {
        let link = item.url.as_ref().map(PageUrl::canonical_key).unwrap_or_default();
        let text = format!("{}{}", item.summary, item.text);
        let date = item.published.map(|time| time.timestamp().to_string()).unwrap_or_default();
        let values = [&item.id, &link, &item.title, &text, &date];
        Self(values.map(|value| crc32fast::hash(value.as_bytes())))
    }

    fn get(self, field: Field) -> Option<u32> {
        Some(self.0[field as usize]).filter(|&checksum| checksum != 0)
    }

    fn project_fields(self, fields: &[Field]) -> Self {
        Self(FIELDS.map(|field| if fields.contains(&field) { self.0[field as usize] } else { 0 }))
    }
}

/// The number of items with each field value.
struct ValueCounts(HashMap<(Field, u32), usize>);

impl ValueCounts {
    fn from_fingerprints(fingerprints: &[Fingerprint]) -> Self {
        let mut counts = HashMap::new();
        for fingerprint in fingerprints {
            for value in
                FIELDS.into_iter().filter_map(|field| Some((field, fingerprint.get(field)?)))
            {
                *counts.entry(value).or_default() += 1;
            }
        }
        Self(counts)
    }

    fn count(&self, fingerprint: Fingerprint, field: Field) -> usize {
        fingerprint.get(field).and_then(|value| self.0.get(&(field, value))).copied().unwrap_or(0)
    }
}

/// The ascending indexes of the fetched and the seen items that are still unmatched.
struct Matching<'a> {
    fetched: &'a [Fingerprint],
    seen: &'a [Fingerprint],
    unmatched_fetched: Vec<usize>,
    unmatched_seen: Vec<usize>,
}

impl<'a> Matching<'a> {
    fn new(fetched: &'a [Fingerprint], seen: &'a [Fingerprint]) -> Self {
        let unmatched_fetched = (0..fetched.len()).collect();
        let unmatched_seen = (0..seen.len()).collect();
        let mut matching = Self { fetched, seen, unmatched_fetched, unmatched_seen };
        let counts =
            [ValueCounts::from_fingerprints(fetched), ValueCounts::from_fingerprints(seen)];
        let is_unique =
            |fingerprint, field| counts.iter().all(|counts| counts.count(fingerprint, field) == 1);

        let unchanged = matching.match_on_fields(&FIELDS, |_| true);
        matching.match_on_fields(&[Link, Title, Text, Date], |_| true);
        // If the feed's ids and dates are stable, a new id with a new date is a new item, however
        // similar.
        let is_stable = unchanged.iter().any(|&old| is_unique(old, Id) && old.get(Date).is_some());
        if !is_stable {
            matching.match_on_fields(&[Link, Title, Text], |_| true);
        }

        // An edited item retains two values that no other item has. In a feed with one item every
        // value looks unique, even a constant one, so three must match.
        let mut field_sets: Vec<&[Field]> = match fetched.len() {
            1 => vec![&[Link, Title, Date], &[Link, Text, Date]],
            _ => vec![&[Id, Link], &[Id, Title], &[Id, Text], &[Link, Date], &[Title, Date]],
        };
        if fetched.len() > 1 && !is_stable {
            field_sets.extend([&[Link, Title][..], &[Link, Text]]);
        }
        for fields in field_sets {
            matching.match_on_fields(fields, |fingerprint| {
                fields.iter().all(|&field| is_unique(fingerprint, field))
            });
        }
        // Links that contain a session id change on every fetch, and so do ids derived from them.
        matching.match_on_fields(&[Title, Text, Date], |fingerprint| {
            !is_stable && is_unique(fingerprint, Title) && fingerprint.get(Date).is_some()
        });
        matching
    }

    /// Matches the items that agree in `fields` and satisfy `predicate`, and returns their fetched
    /// fingerprints.
    fn match_on_fields(
        &mut self,
        fields: &[Field],
        predicate: impl Fn(Fingerprint) -> bool,
    ) -> Vec<Fingerprint> {
        let mut candidates: HashMap<Fingerprint, Vec<usize>> = HashMap::new();
        for index in self.unmatched_seen.drain(..).rev() {
            candidates.entry(self.seen[index].project_fields(fields)).or_default().push(index);
        }
        let is_matched = |index: &mut usize| {
            let fingerprint = self.fetched[*index];
            predicate(fingerprint)
                && candidates
                    .get_mut(&fingerprint.project_fields(fields))
                    .and_then(Vec::pop)
                    .is_some()
        };
        let matched = self
            .unmatched_fetched
            .extract_if(.., is_matched)
            .map(|index| self.fetched[index])
            .collect();
        self.unmatched_seen.extend(candidates.into_values().flatten());
        self.unmatched_seen.sort_unstable();
        matched
    }
}
