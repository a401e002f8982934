//! The fields to which a column or key of an imported file can be assigned.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ImportField {
    Url,
    Title,
    Description,
    Text,
    Note,
    Tags,
    Category,
    Added,
    Private,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("“{0}” is not a field; use one of {names}", names = ImportField::ALL.map(ImportField::as_str).join(", "))]
pub struct UnknownFieldError(String);

/// A column or key that has values, and was not imported.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct IgnoredField {
    pub name: String,
    /// The start of one of its values. Empty for an array or an object.
    pub example: String,
}

impl ImportField {
    pub const ALL: [Self; 9] = [
        Self::Url,
        Self::Title,
        Self::Description,
        Self::Text,
        Self::Note,
        Self::Tags,
        Self::Category,
        Self::Added,
        Self::Private,
    ];

    /// Its key in JSON Lines.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Url => "url",
            Self::Title => "title",
            Self::Description => "description",
            Self::Text => "text",
            Self::Note => "note",
            Self::Tags => "tags",
            Self::Category => "category",
            Self::Added => "added",
            Self::Private => "private",
        }
    }
}

impl FromStr for ImportField {
    type Err = UnknownFieldError;

    fn from_str(text: &str) -> Result<Self, UnknownFieldError> {
        let field = Self::ALL.into_iter().find(|field| field.as_str().eq_ignore_ascii_case(text));
        field.ok_or_else(|| UnknownFieldError(crate::truncate_text(text, 40)))
    }
}
