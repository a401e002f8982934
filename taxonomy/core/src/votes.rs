//! Visitors' votes for a page: one per mailbox, discounted when they share an email provider.

use serde::{Deserialize, Serialize};

use crate::{Email, PageId};

/// The sorted hashes of each voter's provider and mailbox.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Votes(Vec<(u64, u64)>);

fn hash_voter(voter: &Email) -> (u64, u64) {
    let digest = |text: &str| PageId::from_digest("vote", &[text]).0;
    (digest(voter.provider()), digest(&voter.canonical_mailbox()))
}

impl Votes {
    /// Adds the vote of `voter` if `has_vote`, and otherwise removes it. Idempotent.
    pub fn set_vote(&mut self, voter: &Email, has_vote: bool) {
        let vote = hash_voter(voter);
        match self.0.binary_search(&vote) {
            Err(index) if has_vote => self.0.insert(index, vote),
            Ok(index) if !has_vote => drop(self.0.remove(index)),
            _ => {}
        }
    }

    pub fn contains(&self, voter: &Email) -> bool {
        self.0.binary_search(&hash_voter(voter)).is_ok()
    }

    pub fn merge(&mut self, others: &Self) {
        self.0.extend(&others.0);
        self.0.sort_unstable();
        self.0.dedup();
    }

    pub fn count(&self) -> u32 {
        self.0.len().try_into().unwrap_or(u32::MAX)
    }

    /// The weighted vote count. A domain's owner can create any number of addresses, so a
    /// provider's votes count logarithmically, and the largest provider counts no more than all
    /// others together.
    pub fn score(&self) -> f32 {
        let weights =
            || self.0.chunk_by(|a, b| a.0 == b.0).map(|votes| 1.0 + (votes.len() as f32).ln());
        let largest = weights().fold(0.0, f32::max);
        let others = weights().fold(-largest, |sum, weight| sum + weight);
        others + largest.min(others)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_votes(addresses: impl IntoIterator<Item = String>) -> Votes {
        let mut votes = Votes::default();
        addresses.into_iter().for_each(|address| votes.set_vote(&address.parse().unwrap(), true));
        votes
    }

    #[test]
    fn mailbox_votes_once_and_can_withdraw() {
        let mut votes = create_votes(["a.b@example.org", "ab+2@example.org"].map(String::from));
        assert_eq!(votes.count(), 1);
        votes.set_vote(&"ab@example.org".parse().unwrap(), false);
        assert_eq!(votes, Votes::default());
    }

    #[test]
    fn votes_from_a_single_domain_score_zero() {
        let same_domain =
            create_votes((0..100).map(|number| format!("a@mail{number}.farm.example")));
        let distinct_domains = create_votes((0..3).map(|number| format!("a@home{number}.example")));
        assert_eq!((same_domain.score(), distinct_domains.score()), (0.0, 3.0));
    }
}
