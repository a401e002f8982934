//! Lookups by an indexed field, and by category.

use std::ops::Bound::{Excluded, Included};
use std::ops::RangeInclusive;

use hamcod_core::{
    CategoryId, Email, FeedItem, ListingKey, ListingSummary, PageId, Suggestion, SuggestionState,
    User, UserId, VerifiedVisitor,
};
use serde_json::Value;

use crate::store::{decode_optional_record, decode_records};
use crate::{Error, Key, Record, Store, Token};

impl Store {
    /// The suggestions in `state`, oldest first.
    pub async fn find_suggestions(&self, state: SuggestionState) -> Result<Vec<Suggestion>, Error> {
        let mut found: Vec<Suggestion> = self.find_by_field("state", state.as_str().into()).await?;
        found.sort_unstable_by_key(|suggestion| suggestion.id);
        Ok(found)
    }

    pub async fn find_user_by_email(&self, email: &Email) -> Result<Option<User>, Error> {
        self.find_by_email(email).await
    }

    pub async fn find_visitor_by_email(
        &self,
        email: &Email,
    ) -> Result<Option<VerifiedVisitor>, Error> {
        self.find_by_email(email).await
    }

    pub async fn find_feed_items_by_title(&self, title_key: &str) -> Result<Vec<FeedItem>, Error> {
        self.find_by_field("title_key", title_key.into()).await
    }

    /// The sign-in links, sessions and API tokens of `user`.
    pub async fn find_user_tokens(&self, user: UserId) -> Result<Vec<Token>, Error> {
        self.find_by_field("user", user.0.cast_signed().into()).await
    }

    /// The first `limit` listings of `category` by page id. Ids are hashes, so this is a random sample.
    pub async fn get_listing_summaries(
        &self,
        category: CategoryId,
        limit: usize,
    ) -> Result<Vec<ListingSummary>, Error> {
        self.get_listing_summaries_in_range(category..=category, limit).await
    }

    /// The first `limit` listings of `categories`, by category and then by page id.
    pub async fn get_listing_summaries_in_range(
        &self,
        categories: RangeInclusive<CategoryId>,
        limit: usize,
    ) -> Result<Vec<ListingSummary>, Error> {
        let first_key = |category| ListingKey { page: PageId(0), category }.encode();
        let end = CategoryId(categories.end().0.saturating_add(1));
        let range = (Included(first_key(*categories.start())), Excluded(first_key(end)));
        let mut summaries = Vec::new();
        self.scan_range(range, limit, |summary| summaries.push(summary)).await?;
        Ok(summaries)
    }

    async fn find_by_email<R: Record>(&self, email: &Email) -> Result<Option<R>, Error> {
        decode_optional_record(self.backend.find_by_email(R::TABLE, email.as_str()).await?)
    }

    async fn find_by_field<R: Record>(
        &self,
        field: &'static str,
        value: Value,
    ) -> Result<Vec<R>, Error> {
        decode_records(self.backend.find_by_field(R::TABLE, field, value).await?)
    }
}
