//! The fields of the index, and the document that a page becomes.

use hamcod_core::{PageStatus, Tree};
use hamcod_learn::text::detect_language;
use tantivy::TantivyDocument;
use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions,
};

use super::filters::format_filter_terms;
use super::terms::Analyser;
use super::views::{PageView, list_categories};

pub const PAGE: &str = "page";
pub const ADDED: &str = "added";
pub const CATEGORY: &str = "place";
pub const WITHIN: &str = "within";

/// The parts of a page that are indexed and weighted separately.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Title,
    /// The description, URL and tags.
    Summary,
    Text,
}

impl Section {
    pub const ALL: [Self; 3] = [Self::Title, Self::Summary, Self::Text];
}

#[derive(Clone, Copy)]
pub struct Fields {
    pub page: Field,
    added: Field,
    /// The category of the page's only listing, or 0 if it has several or is in the inbox.
    category: Field,
    /// The categories of the page's listings or of its proposal, and their ancestors.
    pub within: Field,
    /// See [`PageView::hidden_from`].
    pub hidden_from: Field,
    /// The terms of [`format_filter_terms`].
    pub filters: Field,
    /// The words of each [`Section`], with their positions.
    pub words: [Field; 3],
    /// The stems of each [`Section`].
    pub stems: [Field; 3],
}

pub fn build_schema() -> (Schema, Fields) {
    let mut schema = Schema::builder();
    let mut add_terms_field = |name: &str, option: IndexRecordOption| {
        let indexing = TextFieldIndexing::default()
            .set_tokenizer("whitespace")
            .set_index_option(option)
            .set_fieldnorms(option.has_positions());
        schema.add_text_field(name, TextOptions::default().set_indexing_options(indexing))
    };
    let fields = Fields {
        filters: add_terms_field("filters", IndexRecordOption::Basic),
        words: ["title_words", "summary_words", "text_words"]
            .map(|name| add_terms_field(name, IndexRecordOption::WithFreqsAndPositions)),
        stems: ["title_stems", "summary_stems", "text_stems"]
            .map(|name| add_terms_field(name, IndexRecordOption::WithFreqs)),
        page: schema.add_u64_field(PAGE, INDEXED | FAST),
        added: schema.add_u64_field(ADDED, FAST),
        category: schema.add_u64_field(CATEGORY, FAST),
        within: schema.add_u64_field(WITHIN, INDEXED | FAST),
        hidden_from: schema.add_u64_field("hidden_from", INDEXED),
    };
    (schema.build(), fields)
}

impl Fields {
    pub fn build_document(
        &self,
        PageView { page, hidden_from }: &PageView,
        tree: &Tree,
        analyser: &mut Analyser,
    ) -> TantivyDocument {
        let (source, listings) = (&page.document, page.state.listings());
        let mut document = TantivyDocument::new();
        document.add_u64(self.page, page.id.0);
        document.add_u64(self.added, tantivy::i64_to_u64(page.added_at.timestamp_millis()));
        hidden_from.iter().for_each(|&key| document.add_u64(self.hidden_from, key));
        document
            .add_u64(self.category, if let [only] = listings { only.category.0.into() } else { 0 });
        let mut within: Vec<_> =
            list_categories(page, tree).flat_map(|category| tree.ancestors(category)).collect();
        if let PageStatus::Inbox(proposal) = page.state.status {
            // If it is a merged category, the page is found by this id when the merge is undone.
            within.push(proposal.category);
        }
        within.sort_unstable();
        within.dedup();
        for category in within.into_iter().filter(|category| !category.is_root()) {
            document.add_u64(self.within, category.0.into());
        }

        let text_overrides = listings.iter().filter_map(|listing| listing.text_override.as_deref());
        let texts = text_overrides.chain(&page.state.private_texts).chain([source]);
        let tags = texts.clone().flat_map(|text| &text.tags).map(String::as_str);
        let url_key = source.url.as_ref().map(|url| url.canonical_key()).unwrap_or_default();
        document.add_text(self.filters, format_filter_terms(page, &url_key, tags.clone()));

        let language = detect_language(source);
        // Each text is a value of its own, so that no phrase spans two.
        let mut add_text = |section: Section, text: &str| {
            if !text.is_empty() {
                let terms = analyser.analyse(language, text);
                document.add_text(self.words[section as usize], &terms.words);
                document.add_text(self.stems[section as usize], &terms.stems);
            }
        };
        for text in texts {
            add_text(Section::Title, &text.title);
            add_text(Section::Summary, &text.description);
        }
        tags.chain([url_key.as_str(), &page.state.note])
            .for_each(|text| add_text(Section::Summary, text));
        add_text(Section::Text, &source.headings);
        add_text(Section::Text, &source.text);
        document
    }
}
