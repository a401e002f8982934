//! Rate limits, so that the forms cannot be used to flood a mailbox or the moderators.

use std::hash::Hash;
use std::net::IpAddr;

use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use hamcod_core::Email;
use ipnet::Ipv6Net;

use crate::error::{Error, Result};
use crate::settings::Settings;

pub struct RateLimits {
    suggestions_by_client: DefaultKeyedRateLimiter<IpAddr>,
    mails_by_client: DefaultKeyedRateLimiter<IpAddr>,
    mails_by_mailbox: DefaultKeyedRateLimiter<String>,
}

impl RateLimits {
    pub fn new(settings: &Settings) -> Self {
        Self {
            suggestions_by_client: RateLimiter::keyed(Quota::per_hour(
                settings.suggestions_per_client,
            )),
            mails_by_client: RateLimiter::keyed(Quota::per_hour(settings.mails_per_client)),
            mails_by_mailbox: RateLimiter::keyed(Quota::per_hour(settings.mails_per_address)),
        }
    }

    pub fn consume_suggestion_quota(&self, client: IpAddr) -> Result<()> {
        consume_quota(
            &self.suggestions_by_client,
            &get_client_key(client),
            "too many suggestions have come from you",
        )
    }

    pub fn consume_mail_quota(&self, client: IpAddr, recipient: &Email) -> Result<()> {
        consume_quota(
            &self.mails_by_client,
            &get_client_key(client),
            "you have asked for too many mails",
        )?;
        consume_quota(
            &self.mails_by_mailbox,
            &recipient.canonical_mailbox(),
            "too many mails have gone to that address",
        )
    }

    pub fn evict_idle_keys(&self) {
        self.suggestions_by_client.retain_recent();
        self.mails_by_client.retain_recent();
        self.mails_by_mailbox.retain_recent();
    }
}

fn consume_quota<K: Clone + Eq + Hash>(
    limiter: &DefaultKeyedRateLimiter<K>,
    key: &K,
    reason: &'static str,
) -> Result<()> {
    let to_error = |until: governor::NotUntil<_>| Error::RateLimited {
        reason,
        wait: until.wait_time_from(limiter.clock().now()),
    };
    limiter.check_key(key).map_err(to_error)
}

/// The rate limit key of `client`. An IPv6 subscriber controls a whole /64, which is one key.
pub(crate) fn get_client_key(client: IpAddr) -> IpAddr {
    match client.to_canonical() {
        IpAddr::V6(address) => Ipv6Net::new_assert(address, 64).network().into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_in_one_ipv6_subnet_share_a_key() {
        let key = |address: &str| get_client_key(address.parse().unwrap());
        assert_eq!(key("2001:db8::1"), key("2001:db8::ffff:2"));
        assert_ne!(key("2001:db8::1"), key("2001:db8:0:1::1"));
        assert_ne!(key("::ffff:192.0.2.1"), key("::ffff:192.0.2.2"));
    }
}
