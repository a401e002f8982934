use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::IntoResponse;
use tokio::sync::oneshot;

/// A website on loopback with configurable responses. It runs on its own thread, so it responds
/// while the test blocks on a command.
pub struct MockWebsite {
    origin: String,
    state: Arc<Mutex<State>>,
    _stop_sender: oneshot::Sender<()>,
}

#[derive(Default)]
struct State {
    responses: HashMap<String, (StatusCode, HeaderMap, Vec<u8>)>,
    /// The path and response status of each request.
    log: Vec<(String, u16)>,
}

/// Serves `router` on a thread of its own until the sender is dropped. Also returns its origin.
pub(crate) fn serve_on_loopback(router: Router) -> (String, oneshot::Sender<()>) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let (stop_sender, stop_receiver) = oneshot::channel();
    let serve = async {
        let serving = axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router);
        tokio::select! { _ = serving.into_future() => {} _ = stop_receiver => {} }
    };
    std::thread::spawn(move || {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(serve);
    });
    (origin, stop_sender)
}

impl MockWebsite {
    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let router = Router::new().fallback(async move |request: Request| {
            shared.lock().unwrap().handle_request(&request).into_response()
        });
        let (origin, stop_sender) = serve_on_loopback(router);
        Self { origin, state, _stop_sender: stop_sender }
    }

    pub fn get_url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    pub fn set_response(
        &self,
        path: &str,
        status: u16,
        headers: &[(&'static str, &str)],
        body: impl Into<Vec<u8>>,
    ) {
        let headers = headers
            .iter()
            .map(|(name, value)| (HeaderName::from_static(name), value.parse().unwrap()));
        let response = (status.try_into().unwrap(), headers.collect(), body.into());
        self.state.lock().unwrap().responses.insert(path.into(), response);
    }

    pub fn set_page(&self, path: &str, title: &str, body: &str) {
        self.set_response(
            path,
            200,
            &[("content-type", "text/html")],
            format!("<!doctype html><title>{title}</title>{body}"),
        );
    }

    /// The status of each response so far for `path`.
    pub fn list_statuses(&self, path: &str) -> Vec<u16> {
        let state = self.state.lock().unwrap();
        state
            .log
            .iter()
            .filter(|(requested_path, _)| requested_path == path)
            .map(|&(_, status)| status)
            .collect()
    }
}

impl State {
    fn handle_request(&mut self, request: &Request) -> (StatusCode, HeaderMap, Vec<u8>) {
        let path = request.uri().to_string();
        let empty_response = |status| (status, HeaderMap::new(), Vec::new());
        let response = match self.responses.get(&path) {
            Some((_, headers, _))
                if headers
                    .get("etag")
                    .is_some_and(|tag| request.headers().get("if-none-match") == Some(tag)) =>
            {
                empty_response(StatusCode::NOT_MODIFIED)
            }
            Some(response) => response.clone(),
            None => empty_response(StatusCode::NOT_FOUND),
        };
        self.log.push((path, response.0.as_u16()));
        response
    }
}
