//! Assigns unclassified pages to new topics and to existing categories.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use hamcod_core::CategoryId;

use super::category_examples::CategoryExamples;
use super::clusters::MIN_CLUSTER_SIZE;
use super::group::Group;

/// A page can join a group if its similarity is at least this fraction of the cohesion.
const MIN_MEMBER_SIMILARITY: f32 = 0.5;
/// A page joins an existing category only if its next best score is at most this fraction.
const MAX_RUNNER_UP_RATIO: f32 = 0.6;
/// The number of nearest categories that compete with a new topic for its pages.
const RIVAL_CATEGORY_COUNT: usize = 3;
/// A small part of an existing category may have no example by chance. So a new topic must be large
/// enough that such a part would be expected to have this many, within the two bounds on its size.
const MIN_EXPECTED_EXAMPLES: usize = 3;
const MIN_TOPIC_SIZE: usize = 6;
const SUFFICIENT_TOPIC_SIZE: usize = 12;

/// The page indices of each new topic and of each existing category, the most typical first.
pub struct Assignment {
    /// Largest first.
    pub new_topics: Vec<Vec<usize>>,
    pub categories: BTreeMap<CategoryId, Vec<usize>>,
}

/// Assigns each of the first `page_count` pages to the topic or category with the nearest centroid.
/// A category also has to be the page's entry in `matches`, which is that of its cluster.
pub fn assign_pages(
    page_count: usize,
    topics: &[Group],
    matches: &BTreeMap<usize, CategoryId>,
    examples: &CategoryExamples,
) -> Assignment {
    let list_rivals = |topic: &Group| {
        examples.rank_categories(topic).into_iter().take(RIVAL_CATEGORY_COUNT).map(|(id, _)| id)
    };
    let rival_ids: BTreeSet<_> =
        topics.iter().flat_map(list_rivals).chain(matches.values().copied()).collect();
    let (rival_ids, rivals): (Vec<_>, Vec<_>) =
        rival_ids.into_iter().filter_map(|id| Some((id, examples.build_group(id)?))).unzip();
    let groups: Vec<_> = topics.iter().chain(&rivals).collect();

    let mut members = vec![Vec::new(); groups.len()];
    for page in 0..page_count {
        let Some((best, runner_up_ratio)) = find_nearest_group(&groups, page) else { continue };
        let is_allowed = best.checked_sub(topics.len()).is_none_or(|rival| {
            matches.get(&page) == Some(&rival_ids[rival]) && runner_up_ratio <= MAX_RUNNER_UP_RATIO
        });
        let group = groups[best];
        if is_allowed && group.get_similarity(page) >= MIN_MEMBER_SIMILARITY * group.cohesion {
            members[best].push(page);
        }
    }
    for (group, members) in groups.iter().zip(&mut members) {
        members.sort_by(|&a, &b| group.get_similarity(b).total_cmp(&group.get_similarity(a)));
    }

    let categories = rival_ids.into_iter().zip(members.split_off(topics.len()));
    let categories = categories.filter(|(_, pages)| pages.len() >= MIN_CLUSTER_SIZE).collect();
    let known_page_count = page_count - members.iter().map(Vec::len).sum::<usize>();
    let min_size = (MIN_EXPECTED_EXAMPLES * known_page_count / examples.example_count().max(1))
        .clamp(MIN_TOPIC_SIZE, SUFFICIENT_TOPIC_SIZE);
    members.retain(|pages| pages.len() >= min_size);
    members.sort_by_key(|pages| Reverse(pages.len()));
    Assignment { new_topics: members, categories }
}

/// Returns the index of the group with the best positive score for `page`, and the ratio of the next
/// best score to it. The score is proportional to the cosine with the group's centroid.
fn find_nearest_group(groups: &[&Group], page: usize) -> Option<(usize, f32)> {
    let mut best = None;
    let mut best_score = 0.0;
    let mut next_score = 0.0f32;
    for (index, group) in groups.iter().enumerate() {
        let score = group.get_similarity(page) / group.cohesion.sqrt();
        next_score = next_score.max(score.min(best_score));
        if score > best_score {
            best = Some(index);
            best_score = score;
        }
    }
    Some((best?, next_score / best_score))
}
