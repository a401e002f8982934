//! The path of a category: its names from the top level down.

use std::fmt;
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::normalize_whitespace;

/// Names from the top category down; empty for the root.
///
/// In JSON it is an array of names. As text it is `A/B/C`, with `\/` for a slash inside a name.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(transparent)]
pub struct CategoryPath(Vec<String>);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PathError {
    #[error("the category is more than {} levels deep", CategoryPath::MAX_DEPTH)]
    TooDeep,
    #[error("a category's name is longer than {} characters", CategoryPath::MAX_NAME_CHARS)]
    NameTooLong,
    #[error("“{0}” cannot be a category's name, because browsers drop it from addresses")]
    DotSegment(String),
}

const ESCAPED_IN_URL: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

impl CategoryPath {
    pub const MAX_DEPTH: usize = 32;
    pub const MAX_NAME_CHARS: usize = 200;

    /// Normalizes white space and drops empty names.
    pub fn new(names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, PathError> {
        let mut path = Self::default();
        for name in names {
            let name = normalize_whitespace(name.as_ref());
            match name.as_str() {
                "" => {}
                "." | ".." => return Err(PathError::DotSegment(name)),
                _ if name.chars().count() > Self::MAX_NAME_CHARS => {
                    return Err(PathError::NameTooLong);
                }
                _ if path.0.len() == Self::MAX_DEPTH => return Err(PathError::TooDeep),
                _ => path.0.push(name),
            }
        }
        Ok(path)
    }

    /// Skips validation, for names that are already in the tree.
    pub(crate) fn new_unchecked(names: Vec<String>) -> Self {
        Self(names)
    }

    pub fn names(&self) -> &[String] {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The last name; empty for the root.
    pub fn name(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// The first `depth` levels.
    pub fn prefix(&self, depth: usize) -> Self {
        Self(self.0.iter().take(depth).cloned().collect())
    }

    /// The root is its own parent.
    pub fn parent(&self) -> Self {
        self.prefix(self.0.len().saturating_sub(1))
    }

    pub fn join(&self, suffix: &Self) -> Result<Self, PathError> {
        Self::new(self.0.iter().chain(&suffix.0))
    }

    /// `A/B%2FC`: one percent-encoded segment per name.
    pub fn to_url_path(&self) -> String {
        let encode = |name| utf8_percent_encode(name, ESCAPED_IN_URL).to_string();
        self.0.iter().map(|name| encode(name)).collect::<Vec<_>>().join("/")
    }

    pub fn from_url_path(encoded: &str) -> Result<Self, PathError> {
        Self::new(encoded.split('/').map(|name| percent_decode_str(name).decode_utf8_lossy()))
    }

    /// `A › B › C`, for messages and mail.
    pub fn to_breadcrumbs(&self) -> String {
        self.0.join(" › ")
    }
}

impl fmt::Display for CategoryPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let escape = |name: &String| name.replace('\\', r"\\").replace('/', r"\/");
        f.write_str(&self.0.iter().map(escape).collect::<Vec<_>>().join("/"))
    }
}

impl FromStr for CategoryPath {
    type Err = PathError;

    fn from_str(text: &str) -> Result<Self, PathError> {
        let mut names = Vec::new();
        let mut name = String::new();
        let mut characters = text.chars().peekable();
        while let Some(character) = characters.next() {
            match character {
                '/' => names.push(std::mem::take(&mut name)),
                '\\' => name.push(characters.next_if(|c| matches!(c, '/' | '\\')).unwrap_or('\\')),
                _ => name.push(character),
            }
        }
        names.push(name);
        Self::new(names)
    }
}

/// Accepts both the text form and the array, so that forms, options and JSON share one type.
impl<'de> Deserialize<'de> for CategoryPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PathVisitor)
    }
}

struct PathVisitor;

impl<'de> Visitor<'de> for PathVisitor {
    type Value = CategoryPath;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(r#"a category, as ["A", "B"] or "A/B""#)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<CategoryPath, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, names: A) -> Result<CategoryPath, A::Error> {
        let names = Vec::<String>::deserialize(de::value::SeqAccessDeserializer::new(names))?;
        CategoryPath::new(names).map_err(de::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn an_escaped_slash_stays_in_its_name() {
        let path: CategoryPath = r"/Tools / CI\/CD/".parse().unwrap();
        assert_eq!(path.names(), ["Tools", "CI/CD"]);
        assert_eq!(path.to_url_path(), "Tools/CI%2FCD");
    }

    #[test]
    fn invalid_paths_return_specific_errors() {
        assert_eq!(CategoryPath::new(["a"; 33]), Err(PathError::TooDeep));
        assert_eq!(CategoryPath::new(["a".repeat(201)]), Err(PathError::NameTooLong));
        assert_eq!(CategoryPath::new([".."]), Err(PathError::DotSegment("..".into())));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn every_representation_round_trips(names in prop::collection::vec(r"[a-c/\\%? é]{1,6}", 0..5)) {
            let path = CategoryPath::new(names).unwrap();
            prop_assert_eq!(&path.to_string().parse::<CategoryPath>().unwrap(), &path);
            prop_assert_eq!(&CategoryPath::from_url_path(&path.to_url_path()).unwrap(), &path);
            let json = serde_json::to_string(&path).unwrap();
            prop_assert_eq!(&serde_json::from_str::<CategoryPath>(&json).unwrap(), &path);
        }
    }
}
