//! Saves a link in one step: reads its page, and stores and files it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hamcod_core::{
    Actor, Audience, CategoryId, CategoryPath, Command, Document, Page, PageUrl, SavedLink,
};
use hamcod_directory::{Directory, Error, Result};
use quick_cache::sync::Cache;

use crate::fetcher::FetchService;

/// A slow site must not hold up the save, which works without the page's text.
const FETCH_TIMEOUT: Duration = Duration::from_secs(6);
const MAX_CACHED_PAGES: usize = 16;
const CACHE_TTL: Duration = Duration::from_secs(600);

/// The fetched document, or why there is none.
type FetchResult = Result<Document, String>;

pub struct SaveService {
    directory: Arc<Directory>,
    fetcher: Arc<FetchService>,
    /// The form and its submission share one fetch.
    fetched_pages: Cache<String, (Instant, FetchResult)>,
}

pub struct SaveRequest {
    /// Its empty fields are filled from the page.
    pub document: Document,
    pub note: String,
    /// Created if it is missing. The root leaves the choice to the model.
    pub category: CategoryPath,
    /// `None` selects [`SaveService::is_private_by_default`].
    pub private: Option<bool>,
}

pub struct SaveResult {
    pub page: Page,
    /// `None` if the directory had everything already.
    pub change: Option<u64>,
    pub fetch_error: Option<String>,
}

impl SaveService {
    pub fn new(directory: Arc<Directory>, fetcher: Arc<FetchService>) -> Self {
        Self { directory, fetcher, fetched_pages: Cache::new(MAX_CACHED_PAGES) }
    }

    /// Fills the empty fields of `document` from its page. Also returns why that could not be read.
    pub async fn complete_document(&self, document: Document) -> (Document, Option<String>) {
        let Some(url) = &document.url else { return (document, None) };
        match self.fetch_cached(url).await {
            Ok(fetched) => {
                let choose = |own: String, other| if own.trim().is_empty() { other } else { own };
                let title = choose(document.title, fetched.title);
                let description = choose(document.description, fetched.description);
                (
                    Document {
                        url: document.url,
                        title,
                        description,
                        tags: document.tags,
                        ..fetched
                    },
                    None,
                )
            }
            Err(reason) => (document, Some(reason)),
        }
    }

    async fn fetch_cached(&self, url: &PageUrl) -> FetchResult {
        if let Some((fetched_at, result)) = self.fetched_pages.get(url.as_str())
            && fetched_at.elapsed() < CACHE_TTL
        {
            return result;
        }
        let result =
            match tokio::time::timeout(FETCH_TIMEOUT, self.fetcher.fetch_document(url)).await {
                Ok(result) => result.map_err(|error| error.to_string()),
                Err(_) => Err(format!("the site did not answer within {FETCH_TIMEOUT:?}")),
            };
        self.fetched_pages.insert(url.to_string(), (Instant::now(), result.clone()));
        result
    }

    /// True unless most listings are public, and visitors can see `category`.
    pub fn is_private_by_default(&self, category: &CategoryPath) -> bool {
        let tree = self.directory.tree();
        let counts = tree.subtree_counts(CategoryId::ROOT);
        counts.private >= counts.public
            || tree
                .resolve_path(category)
                .is_some_and(|id| !tree.is_visible(id, Audience::Visitors))
    }

    pub async fn save_link(&self, actor: &Actor, request: SaveRequest) -> Result<SaveResult> {
        let SaveRequest { document, note, category, private } = request;
        let directory = &self.directory;
        let (document, fetch_error) = self.complete_document(document.validate()?).await;
        let id = document.id();
        let stored = directory.queries.get_readable_pages(&[id], actor.audience()).await?.pop();
        let private = private.or(stored.map(|page| page.state.private)).unwrap_or_else(|| {
            let predict =
                || directory.classifier.classify_page(&document, &[], actor.audience()).category;
            self.is_private_by_default(&if category.is_root() {
                predict()
            } else {
                category.clone()
            })
        });
        let command = Command::SaveLink(SavedLink { document, note, category, private });
        let change = match directory.commands.execute(actor, command).await {
            Err(Error::Unchanged) => None,
            result => Some(result?.change),
        };
        Ok(SaveResult {
            page: directory.queries.find_page(id, actor.audience()).await?,
            change,
            fetch_error,
        })
    }
}
