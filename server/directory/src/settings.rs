//! `hamcod.toml`, and the `HAMCOD_*` variables that override it.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use figment::Figment;
use figment::providers::{Format, Toml};
use hamcod_store::{DatabaseUrl, StoreLocation};
use ipnet::IpNet;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use url::Url;

use crate::data_directory::DataDirectory;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub name: String,
    pub tagline: String,
    pub listen: SocketAddr,
    pub public_url: Option<Url>,
    pub trusted_proxies: Vec<Network>,
    pub access: Access,
    suggestions: Option<SuggestionPolicy>,

    pub database_url: Option<DatabaseUrl>,

    pub smtp_url: Option<String>,
    pub mail_from: Option<String>,
    #[serde(rename = "mail_folder")]
    pub mail_directory: Option<PathBuf>,

    pub fetch_allow: Vec<Network>,
    pub fetch_delay_seconds: f32,
    pub check_links: bool,

    /// In percent.
    pub precision: f32,
    pub stop_words: Vec<String>,
    pub stem_exceptions: Vec<String>,
    /// If unset, they are on unless an admin has turned them off.
    #[serde(deserialize_with = "deserialize_optional_bool")]
    pub embeddings: Option<bool>,
    /// A model name on the hub, or the path of a directory. If unset, the directory's size and
    /// language select the model.
    pub embedding_model: Option<String>,
    embedding_cache: Option<PathBuf>,

    pub suggestions_per_client: NonZeroU32,
    pub mails_per_client: NonZeroU32,
    pub mails_per_address: NonZeroU32,
    pub confirm_link_seconds: NonZeroU32,
    pub sign_in_link_seconds: NonZeroU32,
    pub reminder_seconds: NonZeroU32,
    /// How long the mail about a decision waits, in case the decision is undone.
    pub outcome_mail_seconds: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    Public,
    /// Readable only by signed-in users.
    Private,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SuggestionPolicy {
    Open,
    /// Visitors must confirm each suggestion by email.
    Confirmed,
    Closed,
}

/// One address, or a range such as `10.0.0.0/8`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected an IP address, or a range such as 10.0.0.0/8")]
pub enum Network {
    Address(IpAddr),
    Range(IpNet),
}

impl Network {
    pub fn to_ip_net(self) -> IpNet {
        match self {
            Self::Address(address) => address.into(),
            Self::Range(range) => range,
        }
    }

    pub fn contains(self, address: IpAddr) -> bool {
        self.to_ip_net().contains(&address)
    }
}

impl Default for Settings {
    fn default() -> Self {
        let non_zero = |value| NonZeroU32::new(value).unwrap_or(NonZeroU32::MIN);
        Self {
            name: "HAMCOD".into(),
            tagline: "Good sites, each in its place".into(),
            listen: (Ipv4Addr::LOCALHOST, 3000).into(),
            public_url: None,
            trusted_proxies: Vec::new(),
            access: Access::Public,
            suggestions: None,
            database_url: None,
            smtp_url: None,
            mail_from: None,
            mail_directory: None,
            fetch_allow: Vec::new(),
            fetch_delay_seconds: 1.0,
            check_links: false,
            precision: hamcod_learn::Settings::default().precision * 100.0,
            stop_words: Vec::new(),
            stem_exceptions: Vec::new(),
            embeddings: None,
            embedding_model: None,
            embedding_cache: None,
            suggestions_per_client: non_zero(300),
            mails_per_client: non_zero(30),
            mails_per_address: non_zero(10),
            confirm_link_seconds: non_zero(3 * 24 * 3600),
            sign_in_link_seconds: non_zero(24 * 3600),
            outcome_mail_seconds: 300,
            reminder_seconds: non_zero(24 * 3600),
        }
    }
}

impl Settings {
    pub fn load(data_directory: &DataDirectory) -> Result<Self> {
        let settings: Self =
            Figment::from(Toml::file(data_directory.settings_path()).search(false)).extract()?;
        settings.apply_environment(|name| std::env::var(name).ok())?.validate()
    }

    fn apply_environment(mut self, get_variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let get_variable = |name: &str| get_variable(name).filter(|value| !value.trim().is_empty());
        let Value::Object(mut fields) = serde_json::to_value(&self)? else {
            return Ok(self);
        };
        for (key, current) in fields.clone() {
            let name = format!("HAMCOD_{}", key.to_uppercase());
            let Some(text) = get_variable(&name) else { continue };
            // Parse the variable as the type of the field that it overrides.
            let value = match current {
                Value::Array(_) => {
                    text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect()
                }
                Value::Number(_) => text.trim().parse().map_or(Value::String(text), Value::Number),
                Value::Bool(_) => text.trim().parse().map_or(Value::String(text), Value::Bool),
                _ => Value::String(text),
            };
            fields.insert(key, value);
            self = Self::deserialize(&fields).with_context(|| format!("{name} is not valid"))?;
        }
        Ok(self)
    }

    fn validate(self) -> Result<Self> {
        precision_from_percent(self.precision)?;
        self.get_learner_settings().validate()?;
        delay_from_seconds(self.fetch_delay_seconds)?;
        ensure!(
            self.suggestions() != SuggestionPolicy::Confirmed || self.sends_mail(),
            "suggestions can be confirmed only by mail; set smtp_url, or make them \"open\""
        );
        if let Some(url) = &self.public_url {
            let is_plain = matches!(url.scheme(), "http" | "https")
                && url.query().or(url.fragment()).is_none();
            ensure!(is_plain, "public_url must be like https://example.org/guides, not {url}");
        }
        Ok(self)
    }

    pub fn get_store_location(&self, data_directory: &DataDirectory) -> StoreLocation {
        self.database_url.clone().map_or_else(
            || StoreLocation::Directory(data_directory.store_path()),
            StoreLocation::Server,
        )
    }

    pub fn get_learner_settings(&self) -> hamcod_learn::Settings {
        hamcod_learn::Settings {
            precision: self.precision / 100.0,
            stop_words: self.stop_words.clone(),
            stem_exceptions: self.stem_exceptions.clone(),
        }
    }

    /// The directory for downloaded models. The default is shared by all of a user's data
    /// directories.
    pub fn embedding_cache(&self, data_directory: &DataDirectory) -> PathBuf {
        let cache_home = std::env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty());
        let cache_home =
            cache_home.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let default_path = || {
            cache_home
                .map_or(data_directory.path().into(), |path| path.join("hamcod"))
                .join("models")
        };
        self.embedding_cache.clone().unwrap_or_else(default_path)
    }

    pub fn suggestions(&self) -> SuggestionPolicy {
        self.suggestions.unwrap_or(if self.sends_mail() {
            SuggestionPolicy::Confirmed
        } else {
            SuggestionPolicy::Open
        })
    }

    pub fn sends_mail(&self) -> bool {
        self.smtp_url.is_some() || self.mail_directory.is_some()
    }

    /// The site's URL in links and mail, without a trailing slash.
    pub fn site_url(&self) -> String {
        match &self.public_url {
            Some(url) => url.as_str().trim_end_matches('/').to_owned(),
            None if self.listen.ip().is_unspecified() => {
                format!("http://localhost:{}", self.listen.port())
            }
            None => format!("http://{}", self.listen),
        }
    }

    /// The site's path prefix: empty, or such as `/guides`.
    pub fn base_path(&self) -> &str {
        self.public_url.as_ref().map_or("", |url| url.path().trim_end_matches('/'))
    }
}

/// Also accepts a string, which is the type of an environment variable.
fn deserialize_optional_bool<'a, D: Deserializer<'a>>(
    deserializer: D,
) -> Result<Option<bool>, D::Error> {
    #[derive(Deserialize)]
    struct LenientBool(#[serde(deserialize_with = "figment::util::bool_from_str_or_int")] bool);
    Ok(Option::<LenientBool>::deserialize(deserializer)?.map(|value| value.0))
}

pub fn delay_from_seconds(seconds: f32) -> Result<Duration> {
    let delay = (0.0..=300.0).contains(&seconds).then(|| Duration::from_secs_f32(seconds));
    delay.ok_or_else(|| anyhow!("a delay is from 0 to 300 seconds, not {seconds}"))
}

pub fn precision_from_percent(percent: f32) -> Result<f32> {
    let fraction = (50.0..=99.9).contains(&percent).then_some(percent / 100.0);
    fraction.ok_or_else(|| anyhow!("precision is a percentage from 50 to 99.9, not {percent}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load_with_variable(name: &str, value: &str) -> Result<Settings> {
        Settings::default()
            .apply_environment(|requested| (requested == name).then(|| value.to_owned()))?
            .validate()
    }

    #[test]
    fn variable_is_parsed_as_the_type_of_its_field() {
        assert_eq!(load_with_variable("HAMCOD_NAME", "2600").unwrap().name, "2600");
        assert_eq!(
            load_with_variable("HAMCOD_PRECISION", "95").unwrap().get_learner_settings().precision,
            0.95
        );
        assert_eq!(
            load_with_variable("HAMCOD_STOP_WORDS", "web, site").unwrap().stop_words,
            ["web", "site"]
        );
        assert_eq!(
            load_with_variable("HAMCOD_PUBLIC_URL", "https://example.org/a/").unwrap().base_path(),
            "/a"
        );
        assert_eq!(load_with_variable("HAMCOD_EMBEDDINGS", "true").unwrap().embeddings, Some(true));
        assert!(!load_with_variable("HAMCOD_SMTP_URL", "").unwrap().sends_mail());
    }

    #[test]
    fn error_describes_the_invalid_value() {
        let get_error = |name, value| format!("{:#}", load_with_variable(name, value).unwrap_err());
        assert!(get_error("HAMCOD_LISTEN", "3000").starts_with("HAMCOD_LISTEN is not valid"));
        assert!(get_error("HAMCOD_PRECISION", "0.9").contains("percentage from 50"));
        assert!(get_error("HAMCOD_TRUSTED_PROXIES", "nginx").contains("IP address"));
    }
}
