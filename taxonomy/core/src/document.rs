//! The content of a page, which is the input of the model and the search index.

use serde::{Deserialize, Serialize};

use crate::{PageId, PageUrl, normalize_whitespace, truncate_text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Document {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<PageUrl>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub title: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// One heading per line.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub headings: String,
    /// The main text, without menus and banners.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// Bookmark tags. They are displayed and searched, and do not affect the page id.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DocumentError {
    #[error("it has no url, title, description or text")]
    Empty,
    #[error("its {field} is longer than {limit} bytes")]
    TooLong { field: &'static str, limit: usize },
}

impl Document {
    const MAX_TITLE_BYTES: usize = 4 << 10;
    pub const MAX_DESCRIPTION_BYTES: usize = 64 << 10;
    pub const MAX_TEXT_BYTES: usize = 4 << 20;

    pub const MAX_TAGS_BYTES: usize = 4 << 10;
    /// The length of the summary of a page that has no description.
    pub const MAX_EXCERPT_CHARS: usize = 400;

    /// Normalizes white space. Fails if the document is empty or a field exceeds its size limit.
    pub fn validate(mut self) -> Result<Self, DocumentError> {
        for (field, value, limit) in [
            ("title", &self.title, Self::MAX_TITLE_BYTES),
            ("description", &self.description, Self::MAX_DESCRIPTION_BYTES),
            ("list of tags", &self.tags.concat(), Self::MAX_TAGS_BYTES),
            ("headings", &self.headings, Self::MAX_TEXT_BYTES),
            ("text", &self.text, Self::MAX_TEXT_BYTES),
        ] {
            if value.len() > limit {
                return Err(DocumentError::TooLong { field, limit });
            }
        }
        self.title = normalize_whitespace(&self.title);
        self.description = normalize_whitespace(&self.description);
        self.tags = self
            .tags
            .iter()
            .map(|tag| normalize_whitespace(tag))
            .filter(|tag| !tag.is_empty())
            .collect();
        if self.url.is_none() && self.fields().iter().all(|field| field.trim().is_empty()) {
            return Err(DocumentError::Empty);
        }
        Ok(self)
    }

    /// The hash of the URL, or of the content if there is no URL.
    pub fn id(&self) -> PageId {
        match &self.url {
            Some(url) => PageId::from_url(url),
            None => PageId::from_digest("content", &self.fields()),
        }
    }

    /// The title or, if it is empty, a substitute from the URL or the content.
    pub fn display_title(&self) -> String {
        match &self.url {
            _ if !self.title.is_empty() => self.title.clone(),
            Some(url) => truncate_text(&url.canonical_key(), 100),
            None if !self.description.is_empty() => truncate_text(&self.description, 60),
            None if !self.text.trim().is_empty() => truncate_text(self.text.trim_start(), 60),
            None => truncate_text(&self.headings, 60),
        }
    }

    /// The description or, if it is empty, the start of the text.
    pub fn summary(&self) -> String {
        match self.description.as_str() {
            "" => truncate_text(self.text.trim_start(), Self::MAX_EXCERPT_CHARS),
            description => description.to_owned(),
        }
    }

    /// Copies each field of `other` whose counterpart in `self` is empty.
    pub(crate) fn fill_from(&mut self, other: &Self) {
        let own = [&mut self.title, &mut self.description, &mut self.headings, &mut self.text];
        for (own, other) in own.into_iter().zip(other.fields()).filter(|(own, _)| own.is_empty()) {
            own.push_str(other);
        }
        if self.tags.is_empty() {
            self.tags.clone_from(&other.tags);
        }
    }

    /// A copy with an empty title or description replaced by the one that `other` displays.
    pub(crate) fn complete_from(&self, other: &Self) -> Self {
        let mut completed = self.clone();
        if completed.title.is_empty() {
            completed.title.clone_from(&other.title);
        }
        if completed.description.is_empty() && completed.text.is_empty() {
            completed.description = other.summary();
        }
        completed
    }

    /// Whether each of the title, description and tags of `other` is empty or equal to that of
    /// `self`.
    pub(crate) fn contains_metadata(&self, other: &Self) -> bool {
        (other.title.is_empty() || other.title == self.title)
            && (other.description.is_empty() || other.description == self.description)
            && (other.tags.is_empty() || other.tags == self.tags)
    }

    pub(crate) fn without_text(&self) -> Self {
        Self {
            url: self.url.clone(),
            title: self.title.clone(),
            description: self.description.clone(),
            tags: self.tags.clone(),
            ..Self::default()
        }
    }

    fn fields(&self) -> [&str; 4] {
        [&self.title, &self.description, &self.headings, &self.text]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_document(title: &str, description: &str) -> Document {
        Document { title: title.into(), description: description.into(), ..Document::default() }
    }

    #[test]
    fn id_depends_only_on_the_url_if_there_is_one() {
        let get_id = |url: &str, title| {
            Document { url: url.parse().ok(), ..create_document(title, "") }.id()
        };
        assert_eq!(get_id("http://www.example.org/", "Old"), get_id("https://example.org", "New"));
        assert_ne!(create_document("ab", "c").id(), create_document("a", "bc").id());
    }

    #[test]
    fn empty_and_oversized_documents_are_rejected() {
        assert_eq!(create_document(" ", "\n").validate(), Err(DocumentError::Empty));
        let error = create_document(&"x".repeat(5000), "").validate().unwrap_err();
        assert_eq!(error.to_string(), "its title is longer than 4096 bytes");
    }
}
