//! The fields of a row before validation.

use hamcod_core::{
    CategoryEntry, CategoryPath, Document, DocumentError, Entry, EntryPlacement, PageEntry,
    Placement, Provenance, Time, normalize_whitespace, validate_note,
};

use crate::ParseError;

#[derive(Clone, Default)]
pub(crate) struct RawEntry {
    pub url: String,
    pub title: String,
    pub description: String,
    pub text: String,
    /// Comma-separated.
    pub tags: String,
    pub private: bool,
    pub featured: bool,
    pub added: Option<Time>,
    pub note: String,
    pub in_toolbar: bool,
    /// Present if the model chose the category.
    pub machine_confidence: Option<f32>,
}

impl RawEntry {
    /// If `category` is the root, the page is left for the model to classify.
    pub fn into_page_entry(
        self,
        category: Result<CategoryPath, ParseError>,
    ) -> Result<Entry, ParseError> {
        let Self { url, title, description, text, tags, private, featured, added, .. } = self;
        let url = if url.trim().is_empty() { None } else { Some(url.parse()?) };
        let tags = tags.split_terminator(',').take(Document::MAX_TAGS_BYTES + 1);
        let tags = tags.map(str::to_owned).collect();
        let headings = String::new();
        let document = Document { url, title, description, headings, text, tags }.validate()?;
        let placement = match self.machine_confidence {
            Some(confidence) => Placement::Machine { confidence },
            None => Placement::Person(Provenance::Imported),
        };
        let shelving = match category? {
            category if category.is_root() => EntryPlacement::Unclassified,
            category => EntryPlacement::Listed { category, placement },
        };
        let page = PageEntry {
            document,
            placement: shelving,
            private,
            featured,
            added_at: added,
            note: validate_note(&self.note)?,
            in_toolbar: self.in_toolbar,
            ..Default::default()
        };
        Ok(Entry::Page(Box::new(page)))
    }

    /// Returns `None` if `path` is the root, which is not a category.
    pub fn to_category_entry(
        &self,
        path: Result<CategoryPath, ParseError>,
    ) -> Option<Result<Entry, ParseError>> {
        let entry = |path| {
            let description =
                validate_category_description(normalize_whitespace(&self.description))?;
            let Self { private, in_toolbar, .. } = *self;
            Ok(Entry::Category(CategoryEntry {
                path,
                description,
                private,
                in_toolbar,
                ..Default::default()
            }))
        };
        (!path.as_ref().is_ok_and(CategoryPath::is_root)).then(|| path.and_then(entry))
    }
}

/// Returns `None` unless an export marks the row as the model's placement.
pub(crate) fn parse_machine_confidence(placed_by: &str, confidence: &str) -> Option<f32> {
    let confidence =
        confidence.replace(',', ".").parse().ok().filter(|value| (0.0..=1.0).contains(value));
    placed_by.eq_ignore_ascii_case("machine").then(|| confidence.unwrap_or(0.0))
}

pub(crate) fn validate_category_description(text: String) -> Result<String, ParseError> {
    let limit = Document::MAX_DESCRIPTION_BYTES;
    if text.len() > limit {
        Err(DocumentError::TooLong { field: "description", limit }.into())
    } else {
        Ok(text)
    }
}
