//! Web access: a [`Fetcher`] restricted to public addresses, the crawler ([`crawl()`]) and link
//! checking ([`LinkHealth`]). The caller supplies the model and the store through [`CrawlHandler`].

mod compression;
mod crawl;
mod error;
mod fetch;
mod health;
mod interstitial;
mod page;
mod response;
mod urls;

pub use crawl::{
    Checkpoint, CrawlHandler, CrawlProgress, CrawlSettings, SkipReason, UrlError, crawl,
};
pub use error::FetchError;
pub use fetch::{FetchSettings, Fetcher};
pub use health::{LinkHealth, LinkObservation, LinkStatus};
pub use interstitial::Interstitial;
pub use page::{Link, WebPage};
pub use response::{FetchResponse, Redirect, Validators};

/// The product token that `robots.txt` and robots tags use for this program.
const ROBOT_NAME: &str = "hamcod";
