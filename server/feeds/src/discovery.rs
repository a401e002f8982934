//! Candidate feed URLs for a site that links to no feed.

use url::Url;

/// Most common first.
const COMMON_FEED_PATHS: [&str; 7] =
    ["feed", "rss", "feed.xml", "rss.xml", "atom.xml", "index.xml", "feed.json"];

/// Returns the URLs to try in order: under the path of `page`, then under the root of its host.
pub fn guess_feed_urls(page: &Url) -> Vec<Url> {
    let (parent, name) = page.path().rsplit_once('/').unwrap_or_default();
    let is_directory = !name.is_empty() && !name.contains('.');
    let mut directories = vec![if is_directory { page.path() } else { parent }, ""];
    directories.dedup();
    let build_url = |directory: &str, name: &str| {
        let mut url = page.clone();
        url.set_path(&format!("{directory}/{name}"));
        url.set_query(None);
        url.set_fragment(None);
        url
    };
    directories
        .into_iter()
        .flat_map(|directory| COMMON_FEED_PATHS.map(|name| build_url(directory, name)))
        .collect()
}
