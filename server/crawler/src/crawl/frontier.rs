//! The priority queue of URLs to fetch, partitioned by host.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use hamcod_core::PageUrl;
use serde::{Deserialize, Serialize, Serializer};

use crate::urls::get_host_key;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct FrontierEntry {
    pub url: PageUrl,
    pub kind: EntryKind,
    pub priority: u16,
    /// Unique among live entries. It breaks priority ties, so equal links are fetched breadth
    /// first.
    #[serde(rename = "serial")]
    pub sequence: u64,
    pub depth: u32,
    pub redirects: usize,
    pub retries: u32,
    /// The linking page had the same content hash as an earlier page.
    pub is_from_repeat: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum EntryKind {
    Page,
    /// The canonical URL of the given page, which is fetched again if this entry produces no page.
    CanonicalOf(PageUrl),
    /// A page that is fetched again with its canonical link ignored.
    Original,
    Sitemap,
}

type Rank = (Reverse<u16>, u64);

impl FrontierEntry {
    /// False for the default location, at which a missing sitemap is no error.
    pub fn is_declared_sitemap(&self) -> bool {
        self.kind == EntryKind::Sitemap
            && !self.url.as_str().ends_with(super::sitemap::DEFAULT_PATH)
    }

    /// `sequence` is assigned when the entry is first enqueued.
    pub fn new(url: PageUrl, kind: EntryKind, priority: u16, depth: u32) -> Self {
        Self {
            url,
            kind,
            priority,
            sequence: 0,
            depth,
            redirects: 0,
            retries: 0,
            is_from_repeat: false,
        }
    }

    fn get_rank(&self) -> Rank {
        (Reverse(self.priority), self.sequence)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Vec<FrontierEntry>")]
pub(super) struct Frontier {
    queues: HashMap<String, BTreeMap<Rank, FrontierEntry>>,
    /// Each host keyed by the rank of its best entry, so that a paused host is skipped in one step.
    heads: BTreeMap<Rank, String>,
    len: usize,
}

impl Frontier {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn push(&mut self, entry: FrontierEntry) {
        let host = get_host_key(&entry.url);
        let queue = self.queues.entry(host.clone()).or_default();
        let head = queue.keys().next();
        if head.is_none_or(|&head| entry.get_rank() < head) {
            head.and_then(|head| self.heads.remove(head));
            self.heads.insert(entry.get_rank(), host);
        }
        queue.insert(entry.get_rank(), entry);
        self.len += 1;
    }

    pub fn pop(&mut self, mut is_ready: impl FnMut(&str) -> bool) -> Option<FrontierEntry> {
        let (&rank, _) = self.heads.iter().find(|(_, host)| is_ready(host))?;
        let host = self.heads.remove(&rank)?;
        let queue = self.queues.get_mut(&host)?;
        let entry = queue.remove(&rank)?;
        match queue.keys().next() {
            Some(&next) => drop(self.heads.insert(next, host)),
            None => drop(self.queues.remove(&host)),
        }
        self.len -= 1;
        Some(entry)
    }

    /// If there are more than `limit` entries, removes and returns the lowest-ranked ones. It
    /// evicts a further tenth of `limit`, so that eviction is infrequent.
    pub fn evict_excess(&mut self, limit: usize) -> Vec<FrontierEntry> {
        if self.len <= limit {
            return Vec::new();
        }
        let queues = std::mem::take(&mut self.queues).into_values();
        let mut entries: Vec<FrontierEntry> = queues.flat_map(BTreeMap::into_values).collect();
        entries.sort_unstable_by_key(FrontierEntry::get_rank);
        let evicted = entries.split_off(limit - limit / 10);
        *self = entries.into();
        evicted
    }
}

impl From<Vec<FrontierEntry>> for Frontier {
    fn from(entries: Vec<FrontierEntry>) -> Self {
        let mut frontier = Self::default();
        entries.into_iter().for_each(|entry| frontier.push(entry));
        frontier
    }
}

impl Serialize for Frontier {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entries: Vec<&FrontierEntry> =
            self.queues.values().flat_map(BTreeMap::values).collect();
        entries.serialize(serializer)
    }
}
