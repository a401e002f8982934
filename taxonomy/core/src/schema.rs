//! JSON schemas for the types with custom serialization. The schema names are part of the API.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};

use crate::{CategoryPath, Email, PageId, PageUrl, SuggestionId};

/// A category, as `["A", "B"]` or, in a request, `"A/B"`.
#[derive(JsonSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "only its schema is used")]
enum PathRepresentation {
    Text(String),
    Array(Vec<String>),
}

macro_rules! impl_json_schema {
    ($($type:ty: $name:literal => $representation:ty),* $(,)?) => {$(
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                $name.into()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                <$representation>::json_schema(generator)
            }
        }
    )*};
}

impl_json_schema! {
    PageUrl: "Address" => String,
    CategoryPath: "CategoryPath" => PathRepresentation,
    Email: "Email" => String,
    PageId: "PageId" => String,
    SuggestionId: "SuggestionId" => u64,
}
