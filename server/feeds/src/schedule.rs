//! Schedules the next fetch of a feed.

use std::time::Duration;

use chrono::TimeDelta;
use hamcod_core::{Time, truncate_text};
use serde::{Deserialize, Serialize};

use crate::Item;

const MIN_INTERVAL: TimeDelta = TimeDelta::minutes(15);
const MAX_INTERVAL: TimeDelta = TimeDelta::hours(12);
const MAX_BACKOFF: TimeDelta = TimeDelta::days(1);
/// Caps `Retry-After`, so that a wrong value cannot disable a feed permanently.
const MAX_RETRY_AFTER: Duration = Duration::from_hours(30 * 24);
const MAX_POST_TIMES: usize = 10;
const MAX_REASON_CHARS: usize = 300;

/// The schedule of one feed. The default is due immediately.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Schedule {
    next_fetch: Time,
    /// Publication times, newest first.
    posts: Vec<Time>,
    failure: Option<Failure>,
}

/// A sequence of consecutive failed fetches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// The error message of the last failure.
    pub reason: String,
    pub count: u32,
    pub since: Time,
}

impl Schedule {
    pub fn next_fetch(&self) -> Time {
        self.next_fetch
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.failure.as_ref()
    }

    /// `new_items` is the result of [`crate::SeenItems::filter_new`], or empty after “304 Not
    /// Modified”.
    pub fn record_success(&mut self, new_items: &[Item], now: Time) {
        self.posts.extend(new_items.iter().map(|item| item.published.unwrap_or(now).min(now)));
        self.posts.sort_unstable_by(|left, right| right.cmp(left));
        self.posts.truncate(MAX_POST_TIMES);
        self.failure = None;
        let interval = self
            .estimate_post_interval(now)
            .map_or(MAX_INTERVAL, |post_interval| post_interval / 2);
        self.next_fetch = now + interval.clamp(MIN_INTERVAL, MAX_INTERVAL);
    }

    pub fn record_failure(&mut self, reason: &str, retry_after: Option<Duration>, now: Time) {
        let (count, since) = self
            .failure
            .as_ref()
            .map_or((1, now), |failure| (failure.count.saturating_add(1), failure.since));
        self.failure =
            Some(Failure { reason: truncate_text(reason, MAX_REASON_CHARS), count, since });
        let backoff = (MIN_INTERVAL * 2_i32.saturating_pow(count)).min(MAX_BACKOFF);
        let requested_delay = retry_after.unwrap_or_default().min(MAX_RETRY_AFTER);
        self.next_fetch = (now + backoff).max(now + requested_delay);
    }

    /// Measured up to `now`, so that inactivity lengthens the interval, and over the newer half of
    /// the posts, so that one wrong date does not.
    fn estimate_post_interval(&self, now: Time) -> Option<TimeDelta> {
        let newer = &self.posts[..self.posts.len().div_ceil(2)];
        Some((now - *newer.last()?) / newer.len() as i32)
    }
}
