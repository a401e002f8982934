//! Proposed trees: for the pages that no person has placed, and the starter taxonomy.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use hamcod_app::moderation::{ProposedPage, ProposedTopic, TreeProposalPanel, TreeSource};
use hamcod_core::{Audience, CategoryId, CategoryPath, Entry, ListingSummary, PageId, Tree};
use hamcod_directory::Result;
use hamcod_learn::{Topic, TopicPosition, TreeExtension};
use hamcod_services::import::starter;
use hamcod_services::recommendations::TreeProposal;

use crate::extract::request_context::RequestContext;

/// The number of parents that the form suggests, the shallowest first. Any other can be typed.
const MAX_PARENT_OPTIONS: usize = 1000;
/// If the model has filed all but a few of a category's cluster, those are likely to be outliers.
const MIN_EXISTING_PAGES: usize = 4;

pub async fn load_tree_proposal(
    context: &RequestContext,
    source: TreeSource,
) -> Result<TreeProposalPanel> {
    let services = context.services();
    let directory = context.directory();
    let mut is_mostly_titles = false;
    let mut parent_options = Vec::new();
    let topics = match source {
        TreeSource::Starter => Some(load_starter_topics()?),
        TreeSource::Inbox => match services.recommendations.get_tree_proposal().await {
            Some(proposal) => {
                let iter_listings =
                    || proposal.public.listings.iter().chain(&proposal.private.listings);
                let title_only = iter_listings().filter(|listing| listing.description.is_empty());
                is_mostly_titles = 2 * title_only.count() > iter_listings().count();
                let categories = proposal.load_current_categories(directory).await?;
                let tree = directory.tree();
                parent_options = list_parent_options(&tree);
                Some(convert_proposal(&proposal, &tree, &categories))
            }
            None => None,
        },
    };
    let count_inbox_pages =
        |topic: &ProposedTopic| topic.count_pages() - topic.count_listed_pages();
    let assigned_count = topics.iter().flatten().map(count_inbox_pages).sum();
    let unassigned_count = directory.tree().inbox_count().saturating_sub(assigned_count);
    Ok(TreeProposalPanel {
        source,
        topics,
        parent_options,
        embedding_status: services.embeddings.status(),
        unassigned_count,
        is_mostly_titles,
    })
}

/// The paths of the new categories in a recent proposal, largest first, without those whose pages
/// have mostly left `inbox` since. Empty unless the caller is an admin, who alone can open it.
pub async fn list_new_topics(context: &RequestContext, inbox: &[PageId]) -> Vec<CategoryPath> {
    if !context.actor.is_admin() {
        return Vec::new();
    }
    let Some(proposal) = context.services().recommendations.get_recent_tree_proposal().await else {
        return Vec::new();
    };
    let inbox: HashSet<_> = inbox.iter().collect();
    let tree = context.directory().tree();
    let mut topics = Vec::new();
    for clustering in [&proposal.public, &proposal.private] {
        for TreeExtension { position, topic } in &clustering.extensions {
            let TopicPosition::Beneath(parent) = *position else { continue };
            let members = topic.members.iter().filter_map(|&index| clustering.listings.get(index));
            let departed = members
                .filter(|listing| listing.category.is_root() && !inbox.contains(&listing.page));
            if 2 * departed.count() < topic.count_members()
                && let Ok(path) =
                    CategoryPath::new(tree.path(parent).names().iter().chain([&topic.name]))
            {
                topics.push((topic.count_members(), path));
            }
        }
    }
    topics.sort_by_key(|&(size, _)| Reverse(size));
    topics.into_iter().map(|(_, path)| path).collect()
}

/// `categories` has the current category of each page that may still be proposed. New categories
/// come first, and then the largest.
fn convert_proposal(
    proposal: &TreeProposal,
    tree: &Tree,
    categories: &HashMap<PageId, CategoryId>,
) -> Vec<ProposedTopic> {
    let mut topics = Vec::new();
    for (clustering, private) in [(&proposal.public, false), (&proposal.private, true)] {
        for TreeExtension { position, topic } in &clustering.extensions {
            let (parent_path, exists) = match *position {
                TopicPosition::Beneath(parent) => (tree.path(parent), false),
                TopicPosition::Existing(category) => (tree.path(category).parent(), true),
            };
            let convert_page = |listing: &ListingSummary| {
                let category = *categories.get(&listing.page)?;
                // Among existing categories, the model moves its own listings.
                (category.is_root() || !exists).then(|| ProposedPage {
                    id: listing.page,
                    title: listing.title.clone(),
                    current_category: (!category.is_root()).then(|| tree.path(category)),
                })
            };
            let converted = convert_topic(topic, private, &|index| {
                clustering.listings.get(index).and_then(convert_page)
            });
            let converted =
                converted.filter(|topic| !exists || topic.pages.len() >= MIN_EXISTING_PAGES);
            topics.extend(converted.map(|topic| ProposedTopic { parent_path, exists, ..topic }));
        }
    }
    resolve_name_conflicts(&mut topics, tree);
    topics.sort_by_key(|topic| (topic.exists, Reverse(topic.count_pages())));
    topics
}

/// Returns `None` if `convert_member` leaves the topic no page.
fn convert_topic(
    topic: &Topic,
    private: bool,
    convert_member: &dyn Fn(usize) -> Option<ProposedPage>,
) -> Option<ProposedTopic> {
    let children = topic.children.iter();
    let converted = ProposedTopic {
        name: topic.name.clone(),
        terms: topic.words.clone(),
        pages: topic.members.iter().filter_map(|&index| convert_member(index)).collect(),
        private,
        children: children
            .filter_map(|child| convert_topic(child, private, convert_member))
            .collect(),
        ..ProposedTopic::default()
    };
    (converted.count_pages() > 0).then_some(converted)
}

/// Renames each new topic whose name belongs to a sibling of the opposite visibility, which is an
/// earlier topic or a category. Accepting the tree would otherwise merge the two.
fn resolve_name_conflicts(topics: &mut [ProposedTopic], tree: &Tree) {
    let mut names_by_parent = HashMap::<_, HashSet<_>>::new();
    for topic in topics.iter_mut().filter(|topic| !topic.exists) {
        let used_names = names_by_parent.entry(topic.parent_path.clone()).or_insert_with(|| {
            let siblings =
                tree.find_by_path(&topic.parent_path).map(|parent| tree.children(parent));
            let to_entry = |&id: &CategoryId| {
                (tree.name(id).to_lowercase(), !tree.is_visible(id, Audience::Visitors))
            };
            siblings.unwrap_or_default().iter().map(to_entry).collect()
        });
        let base_name = topic.name.clone();
        let mut number = 1;
        while used_names.contains(&(topic.name.to_lowercase(), !topic.private)) {
            topic.name = match number {
                1 if topic.private => format!("{base_name} (private)"),
                _ => format!("{base_name} ({})", number + 1),
            };
            number += 1;
        }
        used_names.insert((topic.name.to_lowercase(), topic.private));
    }
}

fn list_parent_options(tree: &Tree) -> Vec<CategoryPath> {
    let mut ids = tree.children(CategoryId::ROOT).to_vec();
    let mut next = 0;
    while let Some(&id) = ids.get(next).filter(|_| ids.len() < MAX_PARENT_OPTIONS) {
        ids.extend(tree.children(id));
        next += 1;
    }
    ids.into_iter().take(MAX_PARENT_OPTIONS).map(|id| tree.path(id)).collect()
}

fn load_starter_topics() -> Result<Vec<ProposedTopic>> {
    let mut top_level = Vec::<ProposedTopic>::new();
    for entry in starter::read_entries()? {
        let Entry::Category(category) = entry else { continue };
        let mut siblings = &mut top_level;
        for name in category.path.parent().names() {
            let Some(index) = siblings.iter().position(|topic| topic.name == *name) else { break };
            siblings = &mut siblings[index].children;
        }
        let name = category.path.name().to_owned();
        let description = category.description;
        siblings.push(ProposedTopic { name, description, ..ProposedTopic::default() });
    }
    Ok(top_level)
}
