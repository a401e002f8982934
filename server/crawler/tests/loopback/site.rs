//! A test server that responds through one handler function and records its requests.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use axum::body::Body;
use axum::http::{HeaderMap, Response, Uri};
use flate2::Compression;
use flate2::write::GzEncoder;
use futures::stream;
use hamcod_core::PageUrl;
use tokio::net::TcpListener;

pub type TestResponse = Response<Body>;

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub headers: HeaderMap,
    pub at: SystemTime,
}

pub struct TestSite {
    pub socket: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl TestSite {
    pub async fn new(handler: impl Fn(&str) -> TestResponse + Send + Sync + 'static) -> Self {
        Self::bind("127.0.0.1", handler).await
    }

    /// Listens outside the range that the tests' fetcher is allowed.
    pub async fn start_forbidden() -> Self {
        Self::bind("127.0.0.2", |_| build_html_response("Secret")).await
    }

    async fn bind(
        ip: &str,
        handler: impl Fn(&str) -> TestResponse + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind((ip, 0)).await.unwrap();
        let site = Self { socket: listener.local_addr().unwrap(), requests: Arc::default() };
        let requests = site.requests.clone();
        let handler = Arc::new(handler);
        let router = axum::Router::new().fallback(move |uri: Uri, headers: HeaderMap| async move {
            let path = uri.to_string();
            let response = handler(&path);
            requests.lock().unwrap().push(Request { path, headers, at: SystemTime::now() });
            response
        });
        tokio::spawn(axum::serve(listener, router).into_future());
        site
    }

    pub fn build_url(&self, path: &str) -> PageUrl {
        format!("http://{}{path}", self.socket).parse().unwrap()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn count_requests(&self, path: &str) -> usize {
        self.requests().iter().filter(|request| request.path == path).count()
    }
}

pub fn build_response(
    status: u16,
    headers: &[(&str, &str)],
    body: impl Into<Body>,
) -> TestResponse {
    let builder = Response::builder().status(status);
    let head = headers.iter().fold(builder, |head, &(name, value)| head.header(name, value));
    head.body(body.into()).unwrap()
}

pub fn build_html_response(body: impl Into<Body>) -> TestResponse {
    build_response(200, &[("content-type", "text/html")], body)
}

pub fn build_text_response(body: impl Into<Body>) -> TestResponse {
    build_response(200, &[("content-type", "text/plain")], body)
}

/// A page of links, each with its URL as its text.
pub fn build_link_page(links: impl IntoIterator<Item = impl ToString>) -> TestResponse {
    let anchor = |link: String| format!("<a href='{link}'>{link}</a> ");
    let anchors: String = links.into_iter().map(|link| anchor(link.to_string())).collect();
    build_html_response(format!("<title>Links</title>{anchors}"))
}

pub fn build_status_response(status: u16) -> TestResponse {
    build_response(status, &[], "")
}

pub fn build_redirect(status: u16, to: &str) -> TestResponse {
    build_response(status, &[("location", to)], "")
}

pub fn build_infinite_body() -> Body {
    Body::from_stream(stream::repeat_with(|| io::Result::Ok(vec![b'a'; 1 << 16])))
}

pub fn build_stalled_body() -> Body {
    Body::from_stream(stream::pending::<io::Result<Vec<u8>>>())
}

pub fn compress_gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes.as_ref()).and_then(|()| encoder.finish()).unwrap()
}
