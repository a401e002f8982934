//! The listings that have an undismissed link issue.

use hamcod_core::{Audience, LinkIssue, ListingSummary, Page, PageUrl, Tree};
use hamcod_crawler::LinkStatus;
use hamcod_directory::Directory;

use crate::link_check::LinkCheck;

pub struct ListingLinkIssue {
    pub listing: ListingSummary,
    pub issue: LinkIssue,
    pub check: LinkCheck,
}

impl ListingLinkIssue {
    pub fn get_redirect_url(&self) -> Option<&PageUrl> {
        match &self.check.health.status {
            LinkStatus::Moved(to) if self.check.health.failure_count == 0 => Some(to),
            _ => None,
        }
    }

    /// Describes the result of the checks in a sentence.
    pub fn describe_issue(&self, tree: &Tree) -> String {
        let health = &self.check.health;
        let reason = health.reason.as_deref().unwrap_or_default();
        match &self.issue {
            LinkIssue::Parked => "The domain now shows a parking page.".into(),
            &LinkIssue::ChangedTopic(topic) => {
                let redirect = self
                    .get_redirect_url()
                    .map(|to| format!(" It redirects for good to {to}"))
                    .unwrap_or_default();
                format!(
                    "It now reads like {}.{redirect}",
                    tree.path(tree.find_visible_ancestor(topic, Audience::Visitors))
                        .to_breadcrumbs()
                )
            }
            LinkIssue::Dead | LinkIssue::Failing(_) => self.check.describe_failures(),
            LinkIssue::Moved(to) => format!("It redirects for good to {to}"),
            LinkIssue::Blocked => format!("It cannot be checked: {reason}."),
        }
    }

    /// One for each listing, the most urgent first.
    pub async fn load_all(directory: &Directory) -> anyhow::Result<Vec<Self>> {
        let store = directory.store();
        let mut checks = Vec::new();
        let mut issues = Vec::new();
        store
            .scan(|check: LinkCheck| checks.extend(check.get_issue().map(|issue| (check, issue))))
            .await?;
        for chunk in checks.chunks(1000) {
            let ids: Vec<_> = chunk.iter().map(|(check, _)| check.page).collect();
            for page in store.get_many::<Page>(&ids).await? {
                let Ok(index) = ids.binary_search(&page.id) else { continue };
                let (check, issue) = &chunk[index];
                let listed = page.listing_summaries().into_iter().filter(|summary| {
                    page.state
                        .listing(summary.category)
                        .is_some_and(|listing| !listing.has_dismissed(issue))
                });
                issues.extend(listed.map(|listing| Self {
                    listing,
                    issue: issue.clone(),
                    check: check.clone(),
                }));
            }
        }
        issues.sort_by_key(|entry| entry.issue.rank());
        Ok(issues)
    }
}
