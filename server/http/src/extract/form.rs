//! URL-encoded forms, and the pages that a form can answer with instead of completing.

use std::collections::BTreeMap;
use std::str::FromStr;

use axum::Form;
use axum::extract::{FromRequest, Request};
use axum::response::{IntoResponse, Response};
use hamcod_app::pages::CategoryChoicePage;
use hamcod_app::{CategoryChoice, PageView};
use hamcod_core::{CategoryId, CategoryPath};
use hamcod_directory::{Error, Result};
use serde::de::value::MapDeserializer;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer};

use super::request_context::RequestContext;
use crate::error::{HttpError, HttpResult, get_status, to_sentence};
use crate::limits::MAX_BROWSED_CATEGORIES;

const MAX_FIELDS: usize = 50_000;
const MAX_CATEGORY_MATCHES: usize = 12;

/// The fields of the category picker.
pub const TYPED_CATEGORY_FIELD: &str = "typed";
pub const CHECKED_CATEGORY_FIELD: &str = "choice";
/// Asks for the subcategories of its value, instead of submitting the form.
const BROWSED_CATEGORY_FIELD: &str = "browse";

/// A submitted form: its fixed fields as a `T`, and all of its fields.
///
/// `T` gets the first value of each field, as a string. Its fields should have defaults and leave
/// parsing to the handler, which can show the form again with the user's input and an error.
pub struct FormData<T>(pub T, pub RawForm);

/// All fields of a form, for those that are repeated or numbered, and for resubmitting it.
pub struct RawForm {
    /// The path and query that the form was submitted to, without the site's base path.
    action: String,
    fields: BTreeMap<String, Vec<String>>,
}

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for FormData<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let action = request.uri().path_and_query().map(ToString::to_string).unwrap_or_default();
        let Form(pairs) =
            Form::from_request(request, state).await.map_err(IntoResponse::into_response)?;
        Self::from_pairs(action, pairs).map_err(|error| HttpError(error).into_response())
    }
}

impl<T: DeserializeOwned> FormData<T> {
    fn from_pairs(action: String, pairs: Vec<(String, String)>) -> Result<Self> {
        if pairs.len() > MAX_FIELDS {
            return Err(Error::Invalid(format!("a form has at most {MAX_FIELDS} fields")));
        }
        let mut fields = BTreeMap::<_, Vec<_>>::new();
        for (name, value) in pairs {
            fields.entry(name).or_default().push(value);
        }
        // Unlike serde's string deserializer, a JSON string can deserialize into an `Option`.
        let first_values = fields.iter().filter_map(|(name, values)| {
            Some((name.as_str(), serde_json::Value::from(values.first()?.as_str())))
        });
        let form = T::deserialize(MapDeserializer::new(first_values))
            .map_err(|error| Error::Invalid(error.to_string()))?;
        Ok(Self(form, RawForm { action, fields }))
    }
}

impl RawForm {
    /// The first value of the field `name`.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.fields.get(name)?.first().map(String::as_str)
    }

    /// Parses the comma-separated items of all values of the field `name`.
    pub fn parse_list<T: FromStr>(&self, name: &str) -> Result<Vec<T>> {
        let values = self.fields.get(name).into_iter().flatten();
        let items = values.flat_map(|value| value.split(',')).filter(|item| !item.is_empty());
        let invalid_field_error =
            || Error::Invalid(format!("the form's field “{name}” is not as it was given out"));
        items.map(|item| item.parse().map_err(|_| invalid_field_error())).collect()
    }

    pub fn has_category_picker(&self) -> bool {
        self.get(TYPED_CATEGORY_FIELD).or(self.get(CHECKED_CATEGORY_FIELD)).is_some()
    }

    /// The path typed into the category picker, or else the checked one.
    fn get_category_input(&self) -> &str {
        let typed = self.get(TYPED_CATEGORY_FIELD).map(str::trim).filter(|text| !text.is_empty());
        typed.or(self.get(CHECKED_CATEGORY_FIELD)).unwrap_or_default()
    }

    /// The category picker's path, which need not exist. The root if it is empty or invalid.
    pub fn get_category_path(&self) -> CategoryPath {
        self.get_category_input().parse().unwrap_or_default()
    }

    /// The category picker's category. If its input is not the full path of one, or the user
    /// asked to browse, the error is a page that offers categories and resubmits the other fields.
    pub fn resolve_category(&self, context: &RequestContext) -> Result<CategoryId, Box<Response>> {
        let find_category = |path: &str| {
            context.directory().queries.find_category(&path.parse().ok()?, context.audience()).ok()
        };
        let browsed = self.get(BROWSED_CATEGORY_FIELD);
        let browsed = browsed.map(|path| find_category(path).unwrap_or(CategoryId::ROOT));
        find_category(self.get_category_input())
            .filter(|_| browsed.is_none())
            .ok_or_else(|| Box::new(self.render_category_choice(context, browsed)))
    }

    fn render_category_choice(
        &self,
        context: &RequestContext,
        browsed: Option<CategoryId>,
    ) -> Response {
        let tree = context.directory().tree();
        let audience = context.audience();
        let input = self.get_category_input();
        let mut children = tree.visible_children(browsed.unwrap_or(CategoryId::ROOT), audience);
        children.truncate(MAX_BROWSED_CATEGORIES);
        let matches = match browsed {
            Some(id) => {
                Some(id).filter(|id| !id.is_root()).into_iter().chain(children.clone()).collect()
            }
            None => {
                context.services().search.find_categories(input, audience, MAX_CATEGORY_MATCHES)
            }
        };
        children.retain(|&id| !tree.visible_children(id, audience).is_empty());
        let other_fields = self
            .fields
            .iter()
            .filter(|(name, _)| {
                !matches!(
                    name.as_str(),
                    TYPED_CATEGORY_FIELD | CHECKED_CATEGORY_FIELD | BROWSED_CATEGORY_FIELD
                )
            })
            .flat_map(|(name, values)| values.iter().map(|value| (name.clone(), value.clone())));
        context.render(CategoryChoicePage {
            action: context.links().build_url(&self.action),
            fields: other_fields.collect(),
            query: input.to_owned(),
            browsed: browsed.map(|id| tree.path(id)),
            branches: children.into_iter().map(|id| tree.path(id)).collect(),
            matches: matches
                .into_iter()
                .map(|id| CategoryChoice { path: tree.path(id), confidence: None })
                .collect(),
        })
    }
}

/// For a checkbox or a named button, which is true if the field is present with any value.
pub fn deserialize_flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    IgnoredAny::deserialize(deserializer).map(|_| true)
}

/// For an enum field whose unknown values count as absent.
pub fn deserialize_or_none<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    Ok(T::deserialize(deserializer).ok())
}

/// Renders a form again with the message of `error` if the user can correct it, and otherwise
/// returns `error`.
pub fn render_form_error<S: PageView>(
    context: &RequestContext,
    error: Error,
    build_page: impl FnOnce(Option<String>) -> S,
) -> HttpResult<Response> {
    match error {
        Error::Invalid(_) | Error::Conflict(_) | Error::RateLimited { .. } => {
            let page = build_page(Some(to_sentence(&error.to_string())));
            Ok((get_status(&error), context.render(page)).into_response())
        }
        _ => Err(error.into()),
    }
}

#[cfg(test)]
mod tests {
    use hamcod_directory::RoleName;

    use super::*;

    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct SampleForm {
        name: String,
        title: Option<String>,
        #[serde(deserialize_with = "deserialize_flag")]
        public: bool,
        #[serde(deserialize_with = "deserialize_or_none")]
        role: Option<RoleName>,
    }

    fn parse_form(pairs: &[(&str, &str)]) -> FormData<SampleForm> {
        let pairs = pairs.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        FormData::from_pairs(String::new(), pairs).unwrap()
    }

    #[test]
    fn distinguishes_empty_fields_from_absent_ones() {
        let FormData(absent, _) = parse_form(&[]);
        assert_eq!((absent.title, absent.public), (None, false));
        let FormData(empty, _) = parse_form(&[("title", ""), ("public", "")]);
        assert_eq!((empty.title, empty.public), (Some(String::new()), true));
    }

    #[test]
    fn keeps_all_values_of_repeated_field() {
        let FormData(form, raw_form) = parse_form(&[("name", "1,2"), ("name", "3")]);
        assert_eq!(form.name, "1,2");
        assert_eq!(raw_form.parse_list::<u8>("name").unwrap(), [1, 2, 3]);
    }

    #[test]
    fn ignores_unknown_enum_value() {
        assert_eq!(parse_form(&[("role", "member")]).0.role, Some(RoleName::Member));
        assert_eq!(parse_form(&[("role", "owner")]).0.role, None);
    }
}
