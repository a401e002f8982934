//! The fields that describe a new site, with the model's prediction for the current input.

use gloo_net::http::Request;
use hamcod_core::CategoryPath;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use super::fetch::fetch_latest;
use crate::format::format_percent;
use crate::textarea::escape_text;

/// The unvalidated contents of the form.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SiteInput {
    pub url: String,
    pub title: String,
    pub description: String,
}

#[derive(Deserialize)]
struct ClassifyResponse {
    category: CategoryPath,
    confidence: f32,
}

#[island]
pub fn SiteFields(endpoint: String, site: SiteInput) -> impl IntoView {
    let current_input = StoredValue::new(site.clone());
    let endpoint = StoredValue::new(endpoint);
    let prediction_text = RwSignal::new(String::new());
    let latest_request_id = StoredValue::new(0);

    let create_input_handler = move |get_field: fn(&mut SiteInput) -> &mut String| {
        move |event| {
            current_input.update_value(|site| *get_field(site) = event_target_value(&event));
            let request = Request::post(&endpoint.get_value()).json(&current_input.get_value());
            fetch_latest(latest_request_id, request, move |response: Option<ClassifyResponse>| {
                let prediction = response.filter(|response| !response.category.is_root());
                prediction_text.set(prediction.map_or_else(
                    String::new,
                    |ClassifyResponse { category, confidence }| {
                        format!(
                            "So far this looks like {} ({} sure).",
                            category.to_breadcrumbs(),
                            format_percent(confidence)
                        )
                    },
                ));
            });
        }
    };

    view! {
        <label class="field">
            "Address"
            <input
                name="url"
                value=site.url
                type="text"
                inputmode="url"
                autocapitalize="off"
                required
                placeholder="https://"
                on:input=create_input_handler(|site| &mut site.url)
            />
        </label>
        <label class="field">
            "Title"
            <input
                name="title"
                value=site.title
                type="text"
                required
                maxlength="200"
                on:input=create_input_handler(|site| &mut site.title)
            />
        </label>
        <label class="field">
            "Description" <small>"A sentence or two on what a visitor finds there."</small>
            <textarea
                name="description"
                rows="3"
                maxlength="2000"
                on:input=create_input_handler(|site| &mut site.description)
                inner_html=escape_text(&site.description)
            ></textarea>
        </label>
        <p class="guess" role="status" class:shown=move || !prediction_text.read().is_empty()>
            {prediction_text}
        </p>
    }
}
