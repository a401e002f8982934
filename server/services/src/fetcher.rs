//! Fetches pages from the web within the limits of the settings.

use std::sync::Arc;
use std::time::Duration;

use hamcod_core::{Document, PageUrl};
use hamcod_crawler::{FetchSettings, Fetcher};
use hamcod_directory::settings::delay_from_seconds;
use hamcod_directory::{Directory, Error, Result};
use tokio::sync::OnceCell;

pub struct FetchService {
    directory: Arc<Directory>,
    /// Created on first use, since it reads the system's certificates.
    fetcher: OnceCell<Fetcher>,
}

impl FetchService {
    pub fn new(directory: Arc<Directory>) -> Self {
        Self { directory, fetcher: OnceCell::new() }
    }

    pub async fn get_fetcher(&self) -> Result<&Fetcher> {
        let settings = self.directory.settings();
        let create_fetcher = async || {
            let allow = settings.fetch_allow.iter().map(|network| network.to_ip_net()).collect();
            Fetcher::new(FetchSettings {
                allowed_networks: allow,
                public_url: settings.public_url.clone(),
                ..FetchSettings::default()
            })
        };
        Ok(self.fetcher.get_or_try_init(create_fetcher).await.map_err(anyhow::Error::from)?)
    }

    /// Fetches `url` and extracts its document.
    pub async fn fetch_document(&self, url: &PageUrl) -> Result<Document> {
        let page = self
            .get_fetcher()
            .await?
            .fetch_page(url)
            .await
            .map_err(|error| Error::unusable_url(url, error))?;
        let document =
            page.content.map_err(|interstitial| Error::unusable_url(url, interstitial))?;
        Ok(Document { url: Some(url.clone()), ..document }.validate()?)
    }

    /// The delay between requests to the hosts of `urls`. It is zero if all of them are in
    /// `fetch_allow`.
    pub(crate) fn get_request_delay<'a>(
        &self,
        mut urls: impl Iterator<Item = &'a PageUrl>,
    ) -> Duration {
        let settings = self.directory.settings();
        let is_allowlisted = |url: &PageUrl| {
            let host = url.site_name().replace("localhost", "127.0.0.1");
            let address = host.trim_matches(['[', ']']).parse();
            address.is_ok_and(|address| {
                settings.fetch_allow.iter().any(|network| network.contains(address))
            })
        };
        let configured_delay = delay_from_seconds(settings.fetch_delay_seconds).unwrap_or_default();
        if urls.next().is_some_and(is_allowlisted) && urls.all(is_allowlisted) {
            Duration::ZERO
        } else {
            configured_delay
        }
    }
}
