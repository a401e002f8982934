//! Link checking: the result of one check, and the status accumulated over several.

use std::time::Duration;

use chrono::TimeDelta;
use hamcod_core::{Document, PageUrl, Time};
use serde::{Deserialize, Serialize};

use crate::urls::is_home_page_fallback;
use crate::{FetchError, FetchResponse, Fetcher, Interstitial, Redirect, Validators, WebPage};

const MIN_FAILURES_UNTIL_DEAD: u32 = 3;
const MIN_DAYS_UNTIL_DEAD: i64 = 7;
const MAX_POSTPONEMENT: Duration = Duration::from_secs(30 * 24 * 3600);

/// The result of one GET request. A resource that is not a page, or is too large, has no document.
#[derive(Clone, Debug, PartialEq)]
pub enum LinkObservation {
    Reachable(Option<Document>),
    /// Redirected permanently to a URL with a different key.
    Moved {
        to: PageUrl,
        document: Option<Document>,
    },
    /// The site or the address guard denied access, or the site's answer cannot be read. Contains
    /// the error message.
    Blocked(String),
    /// The site is busy, and asks for no request before this delay has passed.
    Postponed(Duration),
    Parked,
    SoftNotFound,
    /// Contains the error message.
    Failed(String),
}

impl Fetcher {
    /// Uses GET, because many sites handle HEAD incorrectly and an interstitial is only detectable
    /// in the body.
    pub async fn check_link(&self, url: &PageUrl) -> LinkObservation {
        let loaded = match self.follow_refreshes(url).await {
            Err(FetchError::TooLarge(_)) => {
                let headers = self.follow_redirects(url, &Validators::default(), |_| false).await;
                headers.map(|fetched| (fetched, None))
            }
            result => result.map(|(fetched, page)| (fetched, page.ok())),
        };
        let observed =
            loaded.and_then(|(fetched, page)| LinkObservation::from_response(url, fetched, page));
        observed.unwrap_or_else(|error| match error {
            FetchError::Interstitial(Interstitial::Parked) => LinkObservation::Parked,
            FetchError::Interstitial(Interstitial::SoftNotFound) => LinkObservation::SoftNotFound,
            FetchError::Status { status: 429 | 503, retry_after: Some(delay) } => {
                LinkObservation::Postponed(delay.min(MAX_POSTPONEMENT))
            }
            FetchError::Interstitial(Interstitial::Captcha | Interstitial::CookieWall)
            | FetchError::Scheme
            | FetchError::Tls(_)
            | FetchError::Unreadable(_)
            | FetchError::TooManyRedirects(_)
            | FetchError::BadRedirect
            | FetchError::Refused(_)
            // LinkedIn rejects crawlers with status 999.
            | FetchError::Status { status: 401..=403 | 406 | 429 | 451 | 999, .. } => {
                LinkObservation::Blocked(error.to_string())
            }
            _ => LinkObservation::Failed(error.to_string()),
        })
    }
}

impl LinkObservation {
    fn from_response(
        requested_url: &PageUrl,
        fetched: FetchResponse,
        page: Option<WebPage>,
    ) -> Result<Self, FetchError> {
        let page = page.filter(|_| !fetched.body.is_empty());
        let content = page.map(|page| page.content).transpose();
        // A captcha challenge may have status 503, which is otherwise a failure.
        if fetched.status == 503 && content == Err(Interstitial::Captcha) {
            return Err(Interstitial::Captcha.into());
        }
        let FetchResponse { url, redirect, .. } = fetched.error_for_status()?;
        let document = content?;
        Ok(match redirect {
            Some(_) if is_home_page_fallback(requested_url, &url) => Self::SoftNotFound,
            Some(Redirect::Permanent) if url.canonical_key() != requested_url.canonical_key() => {
                Self::Moved { to: url, document }
            }
            _ => Self::Reachable(document),
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LinkStatus {
    #[default]
    Alive,
    Moved(PageUrl),
    Blocked,
    Parked,
    Dead,
}

/// The health of one link. The default is a link that was never checked and is assumed to be alive.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LinkHealth {
    /// Failures leave it unchanged until the link counts as dead.
    #[serde(rename = "verdict")]
    pub status: LinkStatus,
    /// Why the last check was blocked or failed.
    pub reason: Option<String>,
    #[serde(rename = "checked")]
    pub checked_at: Option<Time>,
    /// The number of consecutive failed checks.
    #[serde(rename = "failures")]
    pub failure_count: u32,
    pub failing_since: Option<Time>,
    /// The time that the site's `Retry-After` header gave at the last check.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub postponed_until: Option<Time>,
}

impl LinkHealth {
    pub fn record_observation(&mut self, observation: &LinkObservation, now: Time) {
        self.postponed_until = None;
        let (verdict, reason) = match observation {
            LinkObservation::Postponed(delay) => {
                // At least a minute, so that the scan of due links cannot spin.
                let seconds = delay.min(&MAX_POSTPONEMENT).as_secs().max(60);
                self.postponed_until = now.checked_add_signed(TimeDelta::seconds(seconds as i64));
                self.checked_at = Some(now);
                return;
            }
            LinkObservation::Reachable(_) => (LinkStatus::Alive, None),
            LinkObservation::Moved { to, .. } => (LinkStatus::Moved(to.clone()), None),
            LinkObservation::Blocked(reason) => (LinkStatus::Blocked, Some(reason.clone())),
            LinkObservation::Parked => (LinkStatus::Parked, None),
            LinkObservation::SoftNotFound => {
                return self.record_failure(Interstitial::SoftNotFound.to_string(), now);
            }
            LinkObservation::Failed(reason) => return self.record_failure(reason.clone(), now),
        };
        *self = Self { status: verdict, reason, checked_at: Some(now), ..Self::default() };
    }

    /// The time of the next check. It is the Unix epoch for a link that was never checked.
    pub fn get_next_check_time(&self) -> Time {
        let days = match (&self.status, self.failure_count) {
            (LinkStatus::Dead, _) | (LinkStatus::Alive | LinkStatus::Moved(_), 0) => 30,
            (LinkStatus::Blocked | LinkStatus::Parked, 0) => 14,
            (_, 1) => 1,
            (_, 2) => 2,
            _ => 4,
        };
        let due = self.checked_at.and_then(|last| last.checked_add_signed(TimeDelta::days(days)));
        self.postponed_until.or(due).unwrap_or(Time::UNIX_EPOCH)
    }

    /// What a failing link still needs to count as dead: the number of further failed checks, and
    /// the earliest time of the last one. `None` unless it is failing and not yet dead.
    pub fn get_dead_threshold(&self) -> Option<(u32, Time)> {
        let since = self.failing_since.filter(|_| self.status != LinkStatus::Dead)?;
        let check_count = MIN_FAILURES_UNTIL_DEAD.saturating_sub(self.failure_count).max(1);
        Some((check_count, since.checked_add_signed(TimeDelta::days(MIN_DAYS_UNTIL_DEAD))?))
    }

    fn record_failure(&mut self, reason: String, now: Time) {
        self.failure_count = self.failure_count.saturating_add(1);
        let since = *self.failing_since.get_or_insert(now);
        if self.failure_count >= MIN_FAILURES_UNTIL_DEAD
            && (now - since).num_days() >= MIN_DAYS_UNTIL_DEAD
        {
            self.status = LinkStatus::Dead;
        }
        (self.reason, self.checked_at) = (Some(reason), Some(now));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FAILED: LinkObservation = LinkObservation::Failed(String::new());

    fn replay_observations(observations: &[(i64, LinkObservation)]) -> LinkHealth {
        let mut health = LinkHealth::default();
        for (day, observation) in observations {
            health.record_observation(observation, Time::UNIX_EPOCH + TimeDelta::days(*day));
        }
        health
    }

    #[test]
    fn a_failing_link_checked_when_due_is_dead_after_a_week() {
        let mut health = LinkHealth::default();
        let history = [(); 5].map(|()| {
            let now = health.get_next_check_time();
            health.record_observation(&LinkObservation::SoftNotFound, now);
            ((now - Time::UNIX_EPOCH).num_days(), health.status == LinkStatus::Dead)
        });
        assert_eq!(history, [(0, false), (1, false), (3, false), (7, true), (37, true)]);
    }

    #[test]
    fn a_dead_link_requires_both_several_failures_and_several_days() {
        assert_eq!(replay_observations(&vec![(0, FAILED); 50]).status, LinkStatus::Alive);
        assert_eq!(replay_observations(&[(0, FAILED), (90, FAILED)]).status, LinkStatus::Alive);
    }

    #[test]
    fn the_dead_threshold_predicts_the_verdict() {
        let day_seven = Time::UNIX_EPOCH + TimeDelta::days(7);
        assert_eq!(replay_observations(&[(0, FAILED)]).get_dead_threshold(), Some((2, day_seven)));
        assert_eq!(
            replay_observations(&vec![(0, FAILED); 5]).get_dead_threshold(),
            Some((1, day_seven))
        );
        let dead = replay_observations(&[(0, FAILED), (0, FAILED), (7, FAILED)]);
        assert_eq!((dead.get_dead_threshold(), dead.status), (None, LinkStatus::Dead));
        assert_eq!(
            replay_observations(&[(0, FAILED), (1, LinkObservation::Parked)]).get_dead_threshold(),
            None
        );
    }

    #[test]
    fn a_postponed_check_is_no_failure_and_is_due_after_the_delay() {
        let postponed = LinkObservation::Postponed(Duration::from_secs(3600));
        let health = replay_observations(&[0, 4, 8, 12].map(|day| (day, postponed.clone())));
        assert_eq!((&health.status, health.failure_count), (&LinkStatus::Alive, 0));
        assert_eq!(health.get_next_check_time().timestamp(), 12 * 24 * 3600 + 3600);
    }

    #[test]
    fn any_response_resets_the_failure_count() {
        let to: PageUrl = "https://b.test/".parse().unwrap();
        for (observation, verdict) in [
            (LinkObservation::Reachable(None), LinkStatus::Alive),
            (LinkObservation::Moved { to: to.clone(), document: None }, LinkStatus::Moved(to)),
            (LinkObservation::Blocked("403".into()), LinkStatus::Blocked),
            (LinkObservation::Parked, LinkStatus::Parked),
        ] {
            let health = replay_observations(&[
                (0, FAILED),
                (4, FAILED),
                (8, FAILED),
                (9, observation),
                (20, FAILED),
            ]);
            assert_eq!((health.status, health.failure_count), (verdict, 1));
        }
    }
}
