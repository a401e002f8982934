//! Where a store is: in a local directory, or on a database server.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use url::Url;

pub const DEFAULT_NAMESPACE: &str = "hamcod";
pub const DEFAULT_DATABASE: &str = "directory";

pub enum StoreLocation {
    /// An embedded store in this directory. Only one process may have it open.
    Directory(PathBuf),
    Server(DatabaseUrl),
}

/// The URL of a database. `Display` and `Debug` omit the credentials.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct DatabaseUrl(Url);

#[derive(Debug, thiserror::Error)]
#[error("it must be like ws://user:password@host:8000/namespace/database, or the same with wss")]
pub struct DatabaseUrlError;

impl FromStr for DatabaseUrl {
    type Err = DatabaseUrlError;

    fn from_str(text: &str) -> Result<Self, DatabaseUrlError> {
        let url = Self(text.parse().map_err(|_| DatabaseUrlError)?);
        let is_valid = matches!(url.0.scheme(), "ws" | "wss") && url.parse_path().is_some();
        is_valid.then_some(url).ok_or(DatabaseUrlError)
    }
}

impl TryFrom<String> for DatabaseUrl {
    type Error = DatabaseUrlError;

    fn try_from(text: String) -> Result<Self, DatabaseUrlError> {
        text.parse()
    }
}

impl From<DatabaseUrl> for String {
    fn from(url: DatabaseUrl) -> Self {
        url.0.into()
    }
}

impl fmt::Display for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [namespace, database] = self.get_namespace_and_database();
        write!(f, "{}://{}/{namespace}/{database}", self.0.scheme(), self.host())
    }
}

impl fmt::Debug for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn decode_component(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

impl DatabaseUrl {
    pub fn host(&self) -> &str {
        &self.0[url::Position::BeforeHost..url::Position::AfterPort]
    }

    /// The namespace and the database. `/rpc` is the path that SurrealDB's own tools print.
    fn parse_path(&self) -> Option<[String; 2]> {
        let segments: Vec<_> = self.0.path_segments()?.filter(|name| !name.is_empty()).collect();
        match segments[..] {
            [] | ["rpc"] => Some([DEFAULT_NAMESPACE, DEFAULT_DATABASE].map(String::from)),
            [namespace, database] => Some([namespace, database].map(decode_component)),
            _ => None,
        }
    }

    pub fn get_namespace_and_database(&self) -> [String; 2] {
        self.parse_path().unwrap_or_default()
    }

    pub fn uses_tls(&self) -> bool {
        self.0.scheme() == "wss"
    }

    /// Empty if the URL has no credentials.
    pub fn username(&self) -> String {
        decode_component(self.0.username())
    }

    pub fn password(&self) -> String {
        decode_component(self.0.password().unwrap_or(""))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn url_is_displayed_without_credentials() {
        let format_url =
            |text: &str| text.parse::<DatabaseUrl>().map(|url| format!("{url:?}")).ok();
        assert_eq!(format_url("ws://me:secret@db:8000").unwrap(), "ws://db:8000/hamcod/directory");
        assert_eq!(format_url("wss://db/lib/guides/").unwrap(), "wss://db/lib/guides");
        assert_eq!(
            [format_url("http://db"), format_url("ws://db/one"), format_url("db:8000")],
            [None, None, None]
        );
    }
}
