//! The page for trying the classifier.

use axum::response::Response;
use hamcod_app::pages::{ClassifyPage, ClassifyResult};
use hamcod_core::Document;
use serde::Deserialize;

use crate::error::HttpResult;
use crate::extract::form::FormData;
use crate::extract::request_context::RequestContext;
use crate::queries::classification::{get_predicted_choice, into_steps, list_alternatives};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ClassifyForm {
    text: String,
}

pub async fn show_form(context: RequestContext) -> Response {
    context.render(ClassifyPage { text: String::new(), result: None })
}

pub async fn classify_text(
    context: RequestContext,
    FormData(ClassifyForm { text }, _): FormData<ClassifyForm>,
) -> HttpResult<Response> {
    let document = match text.parse() {
        Ok(url) if !text.trim().contains(char::is_whitespace) => {
            Document { url: Some(url), ..Document::default() }
        }
        _ => Document { text: text.clone(), ..Document::default() },
    };
    let classification = context.directory().classifier.classify_page(
        &document.validate()?,
        &[],
        context.audience(),
    );
    let prediction = get_predicted_choice(&classification);
    let alternatives = list_alternatives(&classification).collect();
    Ok(context.render(ClassifyPage {
        text,
        result: Some(ClassifyResult {
            prediction,
            alternatives,
            steps: into_steps(classification),
        }),
    }))
}
