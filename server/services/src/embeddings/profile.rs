//! The size and language of a directory, by which its default model is selected.

use anyhow::Result;
use hamcod_core::{CategoryId, Document, Page, Tree};
use hamcod_directory::{DataScope, Directory, PageCursor};
use hamcod_learn::text::{Language, detect_language, is_stop_word, tokenize};
use serde::{Deserialize, Serialize};

const MAX_SAMPLE_SIZE: usize = 200;
/// A smaller sample of pages is filled up with category names.
const MIN_SAMPLE_SIZE: usize = 20;
const PAGES_PER_READ: usize = 500;
/// The share of pages in other languages above which a directory is not English. It is below one
/// half because an English model cannot read those pages at all.
const MAX_FOREIGN_SHARE: f32 = 0.3;
/// The share at which a directory becomes English again.
const RETURN_FOREIGN_SHARE: f32 = 0.15;
/// How much a page with no sign of any language, such as a bare name, counts as English.
const UNIDENTIFIED_WEIGHT: f32 = 0.4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct DirectoryProfile {
    /// Whether it describes public data alone. Visitors can tell embedding models apart as soon as
    /// they can see a category, so from then on private pages must not count.
    pub is_public: bool,
    page_count: u64,
    is_english: bool,
}

impl DirectoryProfile {
    /// Returns `previous` until the page count has doubled or halved, so that the selection does
    /// not oscillate around a threshold. `None` for an empty directory, and during its first import.
    pub async fn update(previous: Option<Self>, directory: &Directory) -> Result<Option<Self>> {
        let tree = directory.tree();
        let is_public = DataScope::Public.has_categories(&tree);
        let scope = DataScope::from_privacy(!is_public);
        let page_count = tree.count_listings(CategoryId::ROOT, scope.audience());
        let is_empty = page_count == 0 && !scope.has_categories(&tree);
        drop(tree);

        let previous = previous.filter(|previous| previous.is_public == is_public);
        let is_current = previous.is_some_and(|previous| previous.has_similar_size(page_count));
        if is_current || directory.state.is_importing() {
            return Ok(previous);
        }
        if is_empty {
            return Ok(None);
        }
        let mut sample = sample_pages(directory, scope, page_count).await?;
        if sample.len() < MIN_SAMPLE_SIZE {
            sample.extend(sample_categories(
                &directory.tree(),
                scope,
                MIN_SAMPLE_SIZE - sample.len(),
            ));
        }
        let was_english = previous.is_none_or(|previous| previous.is_english);
        let is_english = is_mostly_english(sample.iter(), was_english);
        Ok(Some(Self { is_public, page_count, is_english }))
    }

    pub fn select_model(self) -> &'static str {
        hamcod_embed::select_model(self.page_count, self.is_english)
    }

    fn has_similar_size(self, page_count: u64) -> bool {
        page_count.max(self.page_count) <= page_count.min(self.page_count).saturating_mul(2)
    }
}

/// The default model for a directory of `documents`.
pub fn select_model_for<'a>(
    documents: impl ExactSizeIterator<Item = &'a Document>,
) -> &'static str {
    let page_count = documents.len();
    let sample = documents.step_by(page_count.div_ceil(MAX_SAMPLE_SIZE).max(1));
    hamcod_embed::select_model(page_count as u64, is_mostly_english(sample, true))
}

/// Page ids are hashes, so the first pages are a random sample.
async fn sample_pages(
    directory: &Directory,
    scope: DataScope,
    page_count: u64,
) -> Result<Vec<Document>> {
    let sample_size = page_count.min(MAX_SAMPLE_SIZE as u64) as usize;
    let is_in_scope = |page: &Page| {
        let summaries = page.listing_summaries();
        summaries.iter().any(|summary| scope == DataScope::Complete || !summary.private)
    };
    let mut cursor = PageCursor::new(CategoryId::ROOT);
    let mut sample = Vec::new();
    while sample.len() < sample_size
        && let Some(pages) = cursor.next_batch(&directory.queries, PAGES_PER_READ).await?
    {
        sample.extend(pages.into_iter().filter(is_in_scope).map(|page| page.document));
    }
    sample.truncate(sample_size);
    Ok(sample)
}

/// In order of name, because the order of ids depends on private categories.
fn sample_categories(tree: &Tree, scope: DataScope, sample_size: usize) -> Vec<Document> {
    let mut texts: Vec<_> = tree
        .categories()
        .filter(|category| tree.is_visible(category.id, scope.audience()))
        .map(|category| (&category.name, &category.description))
        .collect();
    texts.sort_unstable();
    let to_document = |(name, description): (&String, &String)| Document {
        title: name.clone(),
        description: description.clone(),
        ..Document::default()
    };
    texts.into_iter().take(sample_size).map(to_document).collect()
}

fn is_mostly_english<'a>(sample: impl Iterator<Item = &'a Document>, was_english: bool) -> bool {
    let mut foreign_weight = 0.0;
    let mut total_weight = 0.0;
    for document in sample {
        let is_foreign = is_foreign(document);
        foreign_weight += f32::from(is_foreign);
        let is_identified = is_foreign || has_english_stop_word(document);
        total_weight += if is_identified { 1.0 } else { UNIDENTIFIED_WEIGHT };
    }
    let max_share = if was_english { MAX_FOREIGN_SHARE } else { RETURN_FOREIGN_SHARE };
    foreign_weight <= max_share * total_weight
}

fn has_english_stop_word(document: &Document) -> bool {
    let mut is_found = false;
    for text in [&document.title, &document.summary()] {
        tokenize(text, |_, word| is_found |= is_stop_word(Language::English, word));
    }
    is_found
}

/// `detect_language` reports a language that has no stemmer, such as Chinese or Polish, as English.
/// Such a text is recognized by its letters.
fn is_foreign(document: &Document) -> bool {
    const MAX_NON_ASCII_SHARE: f32 = 0.04;
    let text = [document.title.clone(), document.summary()].concat();
    let letters = || text.chars().filter(|character| character.is_alphabetic());
    let non_ascii_count = letters().filter(|letter| !letter.is_ascii()).count();
    non_ascii_count as f32 > MAX_NON_ASCII_SHARE * letters().count() as f32
        || detect_language(document) != Language::English
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENGLISH_TITLE: &str = "The best recipes for bread, from a café in Los Angeles";

    fn build_document(title: &str) -> Document {
        Document { title: title.into(), ..Document::default() }
    }

    #[test]
    fn languages_with_and_without_a_stemmer_are_foreign() {
        for title in ["Die besten Rezepte mit Brot und Kuchen", "面包食谱", "Żytni chleb domowy"]
        {
            assert!(is_foreign(&build_document(title)), "{title}");
        }
        assert!(!is_foreign(&build_document(ENGLISH_TITLE)));
        assert!(!is_foreign(&Document::default()));
    }

    #[test]
    fn a_share_between_the_thresholds_keeps_the_previous_language() {
        let get_verdicts = |foreign_count| {
            let sample: Vec<_> = (0..10)
                .map(|index| {
                    build_document(if index < foreign_count { "面包" } else { ENGLISH_TITLE })
                })
                .collect();
            [true, false].map(|was_english| is_mostly_english(sample.iter(), was_english))
        };
        assert_eq!([1, 2, 4].map(get_verdicts), [[true, true], [true, false], [false, false]]);
    }

    #[test]
    fn titles_of_no_identifiable_language_count_less_than_english_ones() {
        let get_verdict = |other_title| {
            let sample =
                ["Pääministeri", other_title, other_title, other_title].map(build_document);
            is_mostly_english(sample.iter(), true)
        };
        assert_eq!([ENGLISH_TITLE, "Eduskunta"].map(get_verdict), [true, false]);
    }

    #[test]
    fn a_profile_is_current_until_the_page_count_doubles_or_halves() {
        let profile = DirectoryProfile { is_public: true, page_count: 100, is_english: true };
        let verdicts = [49, 50, 200, 201].map(|page_count| profile.has_similar_size(page_count));
        assert_eq!(verdicts, [false, true, true, false]);
    }
}
