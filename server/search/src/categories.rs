//! Finds categories by their names, and by the listings that they contain.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use hamcod_core::{Audience, CategoryId};
use hamcod_learn::text::stem;

use super::interpretation::Interpretation;
use super::query::RankingOptions;
use super::syntax::ParsedQuery;
use super::{Search, SearchRequest};

const MAX_MATCHING_CATEGORIES: usize = 4;
/// A shorter stem is the start of too many unrelated names.
const MIN_STEM_CHARS: usize = 4;
/// Shorter input is taken for the start of a name.
const MIN_TOPIC_CHARS: usize = 3;
/// The number of best results whose categories are counted.
const SAMPLE_SIZE: usize = 100;

impl Search {
    /// The categories below the searched branch whose paths match the query: as typed, as corrected,
    /// by its stems, or else by its rarest word.
    pub(super) fn match_category_names(
        &self,
        request: &SearchRequest,
        query: &ParsedQuery,
        interpretation: &Interpretation,
    ) -> Vec<CategoryId> {
        let shorten_to_stem = |word: &String| {
            let stem = stem(query.language, word);
            let common = word.chars().zip(stem.chars()).take_while(|(a, b)| a == b);
            let prefix: String = common.map(|(letter, _)| letter).collect();
            if prefix.chars().count() < MIN_STEM_CHARS { word.clone() } else { prefix }
        };
        let searched = interpretation.list_searched_words();
        let stems: Vec<_> = searched.iter().map(shorten_to_stem).collect();
        let rarest = interpretation.words.iter().min_by_key(|word| word.document_count);
        let rarest = rarest.map(|word| word.get_corrected_text().to_owned()).unwrap_or_default();
        let mut texts =
            vec![request.text.to_lowercase(), searched.join(" "), stems.join(" "), rarest];
        let mut seen = HashSet::default();
        texts.retain(|text| !text.is_empty() && seen.insert(text.clone()));

        let tree = self.directory.tree();
        let within = request.within;
        // Other branches can have the same name, and are filtered out afterwards.
        let limit = if within.is_root() { MAX_MATCHING_CATEGORIES } else { SAMPLE_SIZE };
        let find_categories = |text: String| {
            let text = format!("{} {text}", tree.name(within));
            let found = tree.search_categories(&text, request.audience, limit).into_iter();
            let below = found.filter(|&id| id != within && tree.is_within(id, within));
            below.take(MAX_MATCHING_CATEGORIES).collect::<Vec<_>>()
        };
        texts.into_iter().map(find_categories).find(|found| !found.is_empty()).unwrap_or_default()
    }

    /// Up to `limit` categories: those whose paths match `text`, and then those with the most
    /// listings that match it.
    pub fn find_categories(&self, text: &str, audience: Audience, limit: usize) -> Vec<CategoryId> {
        let tree = self.directory.tree();
        let mut found = tree.search_categories(text, audience, limit);
        if found.len() == limit || text.trim().chars().count() < MIN_TOPIC_CHARS {
            return found;
        }
        let weights = self.weigh_categories(text, audience).unwrap_or_else(|error| {
            tracing::warn!("cannot search categories by their listings: {error:#}");
            HashMap::default()
        });
        let mut others = Vec::from_iter(weights);
        others.retain(|&(id, _)| !found.contains(&id) && tree.is_visible(id, audience));
        // Ties go by path, because private listings affect the order in which ids are assigned.
        others.sort_by_cached_key(|&(id, weight)| (Reverse(weight), tree.path(id)));
        found.extend(others.into_iter().map(|(id, _)| id).take(limit - found.len()));
        found
    }

    /// Each result that has every word counts for its categories, the first twice as much as the last.
    fn weigh_categories(
        &self,
        text: &str,
        audience: Audience,
    ) -> anyhow::Result<HashMap<CategoryId, usize>> {
        let mut weights = HashMap::default();
        let query = ParsedQuery::parse(text).unwrap_or_default();
        if query.words.is_empty() || query.moderator_filter.is_some() {
            return Ok(weights);
        }
        let snapshot = self.get_snapshot();
        let request = SearchRequest { text, within: CategoryId::ROOT, audience, page: 1 };
        let options =
            RankingOptions { ranks: 0..SAMPLE_SIZE, excludes_inbox: true, ..Default::default() };
        let ranking = self.rank_documents(&snapshot, &request, &query, &options, &[])?;
        let complete = ranking.hits.iter().take(ranking.interpretation.complete_count as usize);
        let tree = self.directory.tree();
        for (rank, hit) in complete.enumerate() {
            let branches = snapshot.list_branches(hit.document);
            let has_no_child =
                |&&id: &&CategoryId| branches.iter().all(|&other| tree.parent(other) != Some(id));
            for &category in branches.iter().filter(has_no_child) {
                *weights.entry(category).or_default() += 2 * SAMPLE_SIZE - rank;
            }
        }
        Ok(weights)
    }
}
