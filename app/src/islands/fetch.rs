//! JSON requests whose stale responses are discarded.

use leptos::prelude::*;
use serde::de::DeserializeOwned;

/// Passes the response to `on_response` (`None` on failure), unless `latest_request_id` has changed
/// since the request was sent.
pub fn fetch_latest<T: DeserializeOwned>(
    latest_request_id: StoredValue<u32>,
    request: Result<gloo_net::http::Request, gloo_net::Error>,
    on_response: impl FnOnce(Option<T>) + 'static,
) {
    latest_request_id.update_value(|id| *id += 1);
    let request_id = latest_request_id.get_value();
    leptos::task::spawn_local(async move {
        let response = async { request.ok()?.send().await.ok()?.json().await.ok() }.await;
        if latest_request_id.get_value() == request_id {
            on_response(response);
        }
    });
}
