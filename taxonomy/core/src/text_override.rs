//! Which title, description and tags each listing of a page shows.
//!
//! A page has one document, and a listing may replace it with a complete text override. The
//! document always belongs to one of the listings, and to a public one if there is any. Text is
//! never copied out of a private override, because another listing may have a different audience.

use std::mem::{replace, take};

use crate::{
    CategoryId, Document, DocumentError, Listing, Page, PageState, PageStatus, PlacementError,
    Proposal,
};

impl Page {
    /// The title and description to show in a category.
    pub fn display_text(&self, category: CategoryId) -> (String, String) {
        let document = self.listing_document(category);
        (document.display_title(), document.summary())
    }

    /// The stored document of the listing in `category`, without substitutes for empty fields.
    pub fn listing_document(&self, category: CategoryId) -> &Document {
        let text_override =
            self.state.listing(category).and_then(|listing| listing.text_override.as_deref());
        text_override.unwrap_or(&self.document)
    }

    /// Merges a duplicate of the page. It fills empty fields, and neither replaces text nor changes
    /// the page's visibility.
    pub fn merge_duplicate(&mut self, document: &Document, private: bool) {
        if private && !self.state.private {
            self.state.private_texts.push(document.clone());
        } else if private == self.state.private && !self.state.is_text_edited {
            self.document.fill_from(document);
        }
    }

    /// Adds the tags of a duplicate to the listing in `category`, or at the root to the document,
    /// unless a moderator has edited the text, or they would become public or exceed their limit.
    pub fn merge_tags(&mut self, category: CategoryId, tags: &[String], private: bool) {
        let owner = self.state.listings().iter().find(|listing| listing.text_override.is_none());
        let listing = self.state.listing(category).or(owner);
        let is_private = listing.map_or(self.state.private, |listing| listing.private);
        if !self.state.is_text_edited && (is_private || !private) {
            let _ = self.add_tags(listing.map_or(category, |listing| listing.category), tags);
        }
    }

    /// Stores the headings and text of `fetched`. No existing title or description is replaced.
    pub fn apply_fetched_text(&mut self, fetched: &Document) {
        self.document.headings.clone_from(&fetched.headings);
        self.document.text.clone_from(&fetched.text);
        if !self.state.is_text_edited {
            self.document.fill_from(fetched);
            self.state.edit_listings(|listing| {
                if let Some(text_override) = &mut listing.text_override {
                    **text_override = text_override.complete_from(fetched);
                }
            });
        }
    }

    /// Gives a page that no person has listed a new document and visibility. The old document is
    /// kept in `private_texts` unless both are public.
    pub fn replace_document(&mut self, document: &Document, private: bool) {
        let old = replace(&mut self.document, document.clone());
        let was_private = replace(&mut self.state.private, private);
        if private || !was_private {
            self.document.fill_from(&old);
        }
        if private != was_private {
            // The model's placement was made for the other audience.
            self.state.status = PageStatus::Inbox(Proposal::NONE);
        }
        if private || was_private {
            self.state.private_texts.push(old);
        }
    }

    /// Adds a person's listing that displays `document`. No other listing's text changes.
    pub fn add_listing(
        &mut self,
        mut listing: Listing,
        document: &Document,
    ) -> Result<(), PlacementError> {
        self.state.check_placement(&listing)?;
        listing.text_override = match (self.state.private, listing.private) {
            _ if self.state.model_proposal().is_some() => {
                self.replace_document(document, listing.private);
                None
            }
            (true, true) => Some(Box::new(document.clone())),
            (true, false) => {
                let old = Box::new(replace(&mut self.document, document.clone()));
                self.state.edit_listings(|other| {
                    _ = other.text_override.get_or_insert_with(|| old.clone())
                });
                None
            }
            (false, true) => Some(Box::new(document.complete_from(&self.document))),
            (false, false) => (!self.document.contains_metadata(document))
                .then(|| Box::new(document.without_text().complete_from(&self.document))),
        };
        self.state.add_listing(listing)
    }

    /// Changes the URL, title, description and tags of one listing, or at the root of an inbox page.
    pub fn edit_text(&mut self, category: CategoryId, document: Document) {
        let Document { url, title, description, tags, .. } = document;
        self.state.is_text_edited = true;
        let target = self.detach_document(category);
        (target.url, target.title, target.description, target.tags) =
            (url, title, description, tags);
    }

    /// Adds those of `tags` that the listing in `category` lacks, ignoring case.
    pub fn add_tags(&mut self, category: CategoryId, tags: &[String]) -> Result<(), DocumentError> {
        let existing = &self.listing_document(category).tags;
        let mut combined = existing.clone();
        for tag in tags {
            if !contains_tag(&combined, tag) {
                combined.push(tag.clone());
            }
        }
        if combined.len() > existing.len() {
            let limit = Document::MAX_TAGS_BYTES;
            if combined.iter().map(String::len).sum::<usize>() > limit {
                return Err(DocumentError::TooLong { field: "list of tags", limit });
            }
            self.detach_document(category).tags = combined;
        }
        Ok(())
    }

    /// Removes `tags` from the listing in `category`, ignoring case.
    pub fn remove_tags(&mut self, category: CategoryId, tags: &[String]) {
        if self.listing_document(category).tags.iter().any(|tag| contains_tag(tags, tag)) {
            // Otherwise an import would add them again.
            self.state.is_text_edited = true;
            self.detach_document(category).tags.retain(|tag| !contains_tag(tags, tag));
        }
    }

    /// The document of the listing in `category`, which no other listing shares afterwards.
    fn detach_document(&mut self, category: CategoryId) -> &mut Document {
        let is_public = !self.state.private;
        let shared = Box::new(self.document.without_text().complete_from(&self.document));
        let mut target = &mut self.document;
        if let PageStatus::Listed(listings) = &mut self.state.status {
            let has_override = listings.iter().any(|listing| {
                listing.category == category
                    && (listing.text_override.is_some() || listing.private && is_public)
            });
            for listing in listings {
                if listing.category == category && has_override {
                    target = listing.text_override.get_or_insert_with(|| shared.clone());
                } else if listing.category != category && !has_override {
                    listing.text_override.get_or_insert_with(|| shared.clone());
                }
            }
        }
        target
    }

    /// Restores this module's invariants after the listings have changed.
    pub fn normalize_text_overrides(&mut self) {
        self.reassign_document();
        self.drop_redundant_private_texts();
        // Removing a public page must not delete a private bookmark of it.
        if matches!(self.state.status, PageStatus::Removed | PageStatus::OffTopic(_))
            && let Some(bookmark) = self.state.private_texts.pop()
        {
            self.document = bookmark;
            self.state = PageState {
                status: PageStatus::Inbox(Proposal::NONE),
                private: true,
                is_text_edited: false,
                ..take(&mut self.state)
            };
        }
    }

    /// If no listing with the page's visibility uses the document, promotes the override of one
    /// such listing to be the document.
    fn reassign_document(&mut self) {
        let private = self.state.private;
        let PageStatus::Listed(listings) = &mut self.state.status else {
            return;
        };
        let is_candidate = |listing: &Listing| listing.private == private;
        if listings.iter().any(|listing| is_candidate(listing) && listing.text_override.is_none()) {
            return;
        }
        let Some(index) = listings.iter().position(is_candidate) else {
            return;
        };
        let old = Box::new(take(&mut self.document));
        let may_be_private =
            private || listings.iter().any(|listing| listing.text_override.is_none());
        for listing in listings.iter_mut() {
            listing.text_override.get_or_insert_with(|| old.clone());
        }
        self.document = *listings[index].text_override.take().unwrap_or_default();
        if !may_be_private {
            let Document { headings, text, .. } = *old;
            self.document.fill_from(&Document { headings, text, ..Document::default() });
        }
    }

    fn drop_redundant_private_texts(&mut self) {
        for text_override in take(&mut self.state.private_texts) {
            let listed =
                self.state.listings().iter().filter_map(|listing| listing.text_override.as_deref());

            let contains_all = |other: &Document| {
                other.contains_metadata(&text_override)
                    && (text_override.text.is_empty() || text_override.text == other.text)
            };
            if !listed.chain([&self.document]).chain(&self.state.private_texts).any(contains_all) {
                self.state.private_texts.push(text_override);
            }
        }
    }
}

fn contains_tag(tags: &[String], tag: &str) -> bool {
    let tag = tag.to_lowercase();
    tags.iter().any(|other| other.to_lowercase() == tag)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use crate::{Audience, Placement, Provenance, Tree};

    use super::*;

    fn create_document(word: &str) -> Document {
        let [title, description, text] = [word; 3].map(String::from);
        Document {
            url: "example.org".parse().ok(),
            title,
            description,
            text,
            ..Document::default()
        }
    }

    fn add_listing(page: &mut Page, category: u32, private: bool, document: &Document) {
        let by_person = Placement::Person(Provenance::Imported);
        let _ = page.add_listing(Listing::new(CategoryId(category), by_person, private), document);
        page.normalize_text_overrides();
    }

    fn create_page(word: &str, private: bool) -> Page {
        let mut page = Page::new(create_document(word), chrono::Utc::now());
        page.state.private = private;
        page
    }

    #[test]
    fn removing_a_listing_removes_its_title_and_description() {
        let mut page = create_page("first", false);
        add_listing(&mut page, 1, false, &create_document("first"));
        add_listing(&mut page, 2, false, &create_document("second"));
        page.state.remove_listing(CategoryId(1)).unwrap();
        page.normalize_text_overrides();
        assert_eq!(page.document, Document { text: "first".into(), ..create_document("second") });
    }

    #[test]
    fn text_edit_affects_one_listing_and_persists_after_an_import() {
        let mut page = create_page("old", false);
        (1..=2)
            .for_each(|category| add_listing(&mut page, category, false, &create_document("old")));
        page.edit_text(
            CategoryId(1),
            Document { description: String::new(), ..create_document("new") },
        );
        page.merge_duplicate(&create_document("old"), false);
        assert_eq!([1, 2].map(|id| page.display_text(CategoryId(id)).0), ["new", "old"]);
        assert_eq!(page.document.description, "");
    }

    #[test]
    fn a_public_duplicate_neither_erases_nor_publishes_a_private_page() {
        let mut page = create_page("secret", true);
        let before = page.clone();
        page.merge_duplicate(&create_document("open"), false);
        page.normalize_text_overrides();
        assert_eq!(page, before);
    }

    #[test]
    fn private_bookmark_is_restored_when_the_public_listing_is_removed() {
        let mut page = create_page("secret", true);
        add_listing(&mut page, 1, false, &create_document("open"));
        assert_eq!(page.document, create_document("open"));
        assert_eq!(page.state.private_texts, [create_document("secret")]);

        page.state.remove_listing(CategoryId(1)).unwrap();
        page.normalize_text_overrides();
        assert_eq!(page.document, create_document("secret"));
        assert!(page.state.private && page.state.model_proposal().is_some());
    }

    #[test]
    fn private_listings_in_two_branches_share_no_text() {
        let mut tree = Tree::default();
        let [gifts, food] =
            ["Gifts", "Food"].map(|path| tree.get_or_create_path(&path.parse().unwrap()));
        let mut page = create_page("secret", true);
        add_listing(&mut page, gifts.0, true, &create_document("secret"));
        add_listing(
            &mut page,
            food.0,
            true,
            &Document { title: "recipe".into(), ..create_document("") },
        );

        let visible =
            page.clone().filter_for_audience(Audience::ModeratorsOf(food), &tree).unwrap();
        assert_eq!(visible.display_text(food), ("recipe".into(), String::new()));
        assert!(!format!("{visible:?}").contains("secret"), "{visible:?}");

        page.state.remove_listing(gifts).unwrap();
        page.normalize_text_overrides();
        assert!(!format!("{page:?}").contains("secret"), "{page:?}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn private_text_is_never_visible_to_visitors(steps in prop::collection::vec((0..5, 1..4u32), 1..12)) {
            let mut page = create_page("secret", true);
            for (step, category) in steps {
                match step {
                    0 => add_listing(&mut page, category, true, &create_document("secret")),
                    1 => add_listing(&mut page, category, false, &create_document("open")),
                    2 => add_listing(&mut page, category, false, &create_document("")),
                    3 if page.state.listings().len() > 1 => drop(page.state.remove_listing(CategoryId(category))),
                    _ => page.state.flag_listing(CategoryId(category)),
                }
                page.normalize_text_overrides();
                let visible = page.clone().filter_for_audience(Audience::Visitors, &Tree::default());
                let visible = format!("{visible:?}");
                prop_assert!(!visible.contains("secret"), "{}", visible);
            }
        }
    }
}
