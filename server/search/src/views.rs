//! A page is indexed once for each distinct part of it that some search may read.

use std::collections::{BTreeMap, BTreeSet};

use hamcod_core::{Audience, CategoryId, Page, PageStatus, Resource, Tree};

/// What one index document holds.
pub struct PageView {
    pub page: Page,
    /// The keys of the audiences whose searches must skip this document.
    pub hidden_from: Vec<u64>,
}

/// Identifies an audience in the index.
pub fn get_audience_key(audience: Audience) -> u64 {
    match audience {
        Audience::Visitors => u64::MAX,
        Audience::ModeratorsOf(branch) => branch.0.into(),
    }
}

/// The categories of the page's listings or, in the inbox, the proposed one.
pub fn list_categories(page: &Page, tree: &Tree) -> impl Iterator<Item = CategoryId> {
    let proposed = match page.state.status {
        PageStatus::Inbox(proposal) => Some(tree.find_live_category(proposal.category)),
        _ => None,
    };
    page.state.listings().iter().map(|listing| listing.category).chain(proposed)
}

/// For the visitors and for the moderators of each branch that contains the page, exactly one view is
/// not hidden if any part of the page is readable.
pub fn list_views(page: Page, tree: &Tree) -> Vec<PageView> {
    let listings = page.state.listings();
    let has_private_texts = !page.state.private_texts.is_empty() || !page.state.note.is_empty();
    let is_in_inbox = matches!(page.state.status, PageStatus::Inbox(_));
    if listings.is_empty() && !is_in_inbox {
        return Vec::new();
    }
    if !has_private_texts
        && !is_in_inbox
        && listings.iter().all(|listing| Audience::Visitors.can_read(tree, listing))
    {
        return vec![PageView { page, hidden_from: Vec::new() }];
    }
    let branches: BTreeSet<_> =
        list_categories(&page, tree).flat_map(|category| tree.ancestors(category)).collect();
    let audiences: Vec<_> =
        branches.into_iter().map(Audience::ModeratorsOf).chain([Audience::Visitors]).collect();
    let mut groups = BTreeMap::<_, Vec<Audience>>::new();
    for &audience in &audiences {
        let readable: Vec<_> =
            listings.iter().map(|listing| audience.can_read(tree, listing)).collect();
        let can_read_private_texts = has_private_texts
            && audience.can_read(tree, Resource::PrivateListing(CategoryId::ROOT));
        let can_read_inbox = is_in_inbox && audience != Audience::Visitors;
        groups
            .entry((readable, can_read_private_texts, can_read_inbox))
            .or_default()
            .push(audience);
    }
    let make_view = |group: Vec<Audience>| {
        let others = audiences.iter().copied().filter(|audience| !group.contains(audience));
        Some(PageView {
            page: page.clone().filter_for_audience(*group.first()?, tree)?,
            hidden_from: others.map(get_audience_key).collect(),
        })
    };
    groups.into_values().filter_map(make_view).collect()
}
