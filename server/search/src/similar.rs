//! Similar pages: candidates share the page's rarest terms, and are reranked by embedding if
//! embeddings are enabled.

use std::collections::BTreeSet;

use hamcod_core::{Audience, CategoryId, ListingSummary, Page};
use hamcod_directory::Result;
use hamcod_learn::embedding_text;
use hamcod_learn::text::detect_language;
use tantivy::Term;
use tokio::task::block_in_place;

use super::Search;
use super::document_set::RankedSet;
use super::hits::{Hit, ListingSelector};
use super::interpretation::Interpretation;
use super::ranking::{compute_idf, weigh_frequency};
use super::schema::Section;
use super::snapshot::PostingList;
use super::terms::Analyser;

const MAX_SIMILAR_PAGES: usize = 8;
const MAX_CANDIDATES: usize = 100;
const MAX_DOCUMENT_FREQUENCY: usize = 20_000;
const MAX_TERMS: usize = 50;

impl Search {
    pub async fn find_similar(
        &self,
        page: &Page,
        audience: Audience,
    ) -> Result<Vec<ListingSummary>> {
        let text = embedding_text(&page.document);
        let model = self.directory.state.get_model(self.directory.state.get_data_scope(audience));
        let embedder = model.embedder().cloned();
        drop(model);
        let limit = 1 + if embedder.is_some() { MAX_CANDIDATES } else { MAX_SIMILAR_PAGES };
        let mut hits = self.search_by_rare_terms(page, &text, audience, limit)?;
        hits.retain(|other| other.page != page.id);
        if embedder.is_some() {
            // Embeddings are keyed by the page's exact text, which a `ListingSummary` may override.
            hits.iter_mut().for_each(|hit| hit.summary_category = None);
        }
        let interpretation = &Interpretation::default();
        let selector =
            ListingSelector { within: CategoryId::ROOT, audience, privacy: None, interpretation };
        let mut found = self.load_hits(&selector, &hits).await?;
        found.retain(|(_, listing)| !listing.category.is_root());
        let mut similarities = vec![0.0; found.len()];
        if let Some(embedder) = embedder {
            let texts = found.iter().map(|(other, _)| embedding_text(other)).chain([text]);
            let vectors = block_in_place(|| embedder.embed(&Vec::from_iter(texts)));
            if let Some((page_vector, others)) = vectors.split_last() {
                similarities = others.iter().map(|other| other.cosine(page_vector)).collect();
            }
        }
        let mut ranked: Vec<_> = similarities.into_iter().zip(found).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(ranked.into_iter().take(MAX_SIMILAR_PAGES).map(|(_, (_, summary))| summary).collect())
    }

    fn search_by_rare_terms(
        &self,
        page: &Page,
        text: &str,
        audience: Audience,
        limit: usize,
    ) -> anyhow::Result<Vec<Hit>> {
        let snapshot = self.get_snapshot();
        let mut listed = (*snapshot.get_readable_documents(audience)?).clone();
        listed.subtract(&snapshot.find_inbox_documents()?);
        let listed_count = listed.len();
        let other_count = snapshot.count_documents() - listed_count;

        let mut analyser = Analyser::default();
        let stems = &analyser.analyse(detect_language(&page.document), text).stems;
        let mut terms = Vec::new();
        for stem in stems.split_whitespace().collect::<BTreeSet<_>>() {
            for section in [Section::Title, Section::Summary] {
                let field = snapshot.fields.stems[section as usize];
                let lists = snapshot.find_postings(&Term::from_field_text(field, stem))?;
                // Very frequent terms carry little information and are the slowest to evaluate.
                let max_count: usize = lists.iter().map(PostingList::count_documents).sum();
                if !(1..=MAX_DOCUMENT_FREQUENCY + other_count).contains(&max_count) {
                    continue;
                }
                let match_count = lists.iter().map(|list| list.count_in(&listed));
                let match_count = match_count.sum::<anyhow::Result<usize>>()?;
                if (1..=MAX_DOCUMENT_FREQUENCY).contains(&match_count) {
                    terms.push((match_count, section, lists));
                }
            }
        }
        terms.sort_by_key(|&(match_count, ..)| match_count);
        terms.truncate(MAX_TERMS);

        let mut matches = snapshot.read_documents(terms.iter().flat_map(|(.., lists)| lists))?;
        matches.intersect_with(&listed);
        let matches = RankedSet::new(matches);
        let mut scores = vec![0.0f32; matches.documents.len()];
        for (match_count, section, lists) in terms {
            let idf = compute_idf(match_count, listed_count);
            for list in lists {
                list.visit_matches(&matches, section, |index, frequency, length| {
                    scores[index] += idf * weigh_frequency(section, frequency, length);
                })?;
            }
        }
        let keys: Vec<u64> = scores.into_iter().map(|score| score.to_bits().into()).collect();
        Ok(snapshot.read_hits(&snapshot.select_ranks(&matches.documents, &keys, 0..limit)))
    }
}
