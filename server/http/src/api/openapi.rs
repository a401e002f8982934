//! Support for generating the OpenAPI document from the routes and their types.

use aide::generate::GenContext;
use aide::openapi::{OpenApi, Operation, SecurityScheme, Server};
use aide::transform::{TransformOpenApi, TransformOperation};
use aide::{OperationInput, OperationOutput, openapi};
use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::error::{ErrorResponse, HttpError};
use crate::extract::path::PathParams;
use crate::extract::request_context::RequestContext;
use crate::extract::roles::{Admin, Editor, Moderator};

/// A JSON response with status 202.
pub struct Accepted<T>(pub T);

pub fn with_summary(
    summary: &'static str,
) -> impl FnOnce(TransformOperation) -> TransformOperation {
    move |operation| operation.summary(summary)
}

pub fn describe_api(api: TransformOpenApi, base_url: String) -> TransformOpenApi {
    let bearer = SecurityScheme::Http {
        scheme: "bearer".into(),
        bearer_format: None,
        description: None,
        extensions: Default::default(),
    };
    let server = Server { url: base_url, ..Server::default() };
    let api = api.title("HAMCOD").version(env!("CARGO_PKG_VERSION")).server(server);
    let mut api = api.security_scheme("token", bearer).default_response::<Json<ErrorResponse>>();
    // An empty security requirement next to the token's makes the token optional.
    let OpenApi { security, .. } = api.inner_mut();
    security.extend([[("token".into(), Vec::new())].into_iter().collect(), Default::default()]);
    api
}

/// aide generates draft 7 schemas, in which a tuple has an array of `items`. OpenAPI 3.1 calls that
/// `prefixItems`.
pub fn serialize_document(document: &OpenApi) -> Value {
    fn rename_tuple_items(value: &mut Value) {
        match value {
            Value::Object(object) => {
                if object.get("items").is_some_and(Value::is_array)
                    && let Some(items) = object.remove("items")
                {
                    object.insert("prefixItems".into(), items);
                }
                object.values_mut().for_each(rename_tuple_items);
            }
            Value::Array(items) => items.iter_mut().for_each(rename_tuple_items),
            _ => {}
        }
    }
    let mut value = serde_json::json!(document);
    rename_tuple_items(&mut value);
    value
}

impl OperationInput for RequestContext {}
impl OperationInput for Moderator {}
impl OperationInput for Editor {}
impl OperationInput for Admin {}

impl<T: JsonSchema> OperationInput for PathParams<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        Path::<T>::operation_input(context, operation);
    }
}

impl OperationOutput for HttpError {
    type Inner = ();
}

impl<T: Serialize> IntoResponse for Accepted<T> {
    fn into_response(self) -> Response {
        (StatusCode::ACCEPTED, Json(self.0)).into_response()
    }
}

impl<T: JsonSchema> OperationOutput for Accepted<T> {
    type Inner = T;

    fn inferred_responses(
        context: &mut GenContext,
        operation: &mut Operation,
    ) -> Vec<(Option<u16>, openapi::Response)> {
        Vec::from_iter(
            Json::<T>::operation_response(context, operation).map(|response| (Some(202), response)),
        )
    }
}
