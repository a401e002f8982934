use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use crate::process::{Process, find_free_port, read_memory_mb};
use crate::{DataDirectory, wait_until};

/// A running `hamcod serve`. Dropping it sends SIGKILL.
pub struct Server {
    /// `http://127.0.0.1:PORT`, whatever the public URL is.
    pub origin: String,
    process: Process,
    log_path: PathBuf,
}

/// An HTTP client for one server, with its own cookie store.
pub struct TestClient {
    client: Client,
    origin: String,
    token: Option<String>,
}

#[derive(Debug)]
pub struct TestResponse {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Server {
    pub async fn start(directory: &DataDirectory, options: &[&str]) -> Self {
        let port = find_free_port();
        let address = format!("127.0.0.1:{port}");
        let log_path = directory.path(format!("output-{port}"));
        let log = File::create(&log_path).unwrap();
        let mut command =
            directory.build_command(&[&["serve", "--listen", &address], options].concat());
        let process = Process::start(command.stdout(log.try_clone().unwrap()).stderr(log));
        let mut server = Self { origin: format!("http://{address}"), process, log_path };
        wait_until("the server to start", async || {
            assert_eq!(server.process.0.try_wait().unwrap(), None, "{}", server.read_output());
            server.read_output().contains("Serving at").then_some(())
        })
        .await;
        assert_eq!(server.create_visitor().get("/healthz").await.status, 200);
        server
    }

    /// The server's standard output and standard error so far.
    pub fn read_output(&self) -> String {
        std::fs::read_to_string(&self.log_path).unwrap()
    }

    /// Waits for an output line that contains `marker`, and returns the URL at its end.
    pub async fn wait_for_printed_link(&self, marker: &str) -> String {
        let line = async || {
            self.read_output().lines().find(|line| line.contains(marker)).map(str::to_owned)
        };
        wait_until(marker, line).await.rsplit(' ').next().unwrap().to_owned()
    }

    pub fn read_memory_mb(&self, field: &str) -> Option<u64> {
        read_memory_mb(self.process.0.id(), field)
    }

    /// Resets `VmHWM` to the current resident set size.
    pub fn reset_peak_memory(&self) {
        let _ = std::fs::write(format!("/proc/{}/clear_refs", self.process.0.id()), "5");
    }

    pub fn send_signal(&self, name: &str) {
        self.process.send_signal(name);
    }

    pub fn stop_gracefully(mut self) {
        self.process.send_signal("TERM");
        assert!(self.process.0.wait().unwrap().success(), "{}", self.read_output());
    }

    pub fn create_visitor(&self) -> TestClient {
        // The server closes idle connections, which the client misses while a command blocks this
        // thread.
        let client = Client::builder().pool_idle_timeout(Duration::from_secs(5));
        let client = client.no_proxy().cookie_store(true).build().unwrap();
        TestClient { client, origin: self.origin.clone(), token: None }
    }

    /// Creates a user and returns a client with a session cookie. `role` is the arguments of
    /// `--role`.
    pub async fn sign_in(
        &self,
        directory: &DataDirectory,
        email: &str,
        role: &[&str],
    ) -> TestClient {
        let client = self.create_visitor();
        client
            .post_form(
                &directory.run_command(&[&["user", "add", email, "--role"], role].concat()),
                &[],
            )
            .await
            .assert_status(200);
        client
    }

    pub fn create_api_client(&self, token: &str) -> TestClient {
        TestClient { token: Some(token.into()), ..self.create_visitor() }
    }
}

impl TestClient {
    /// `address` is a path, or an absolute URL on this server.
    pub fn build_request(&self, method: &str, address: &str) -> RequestBuilder {
        let path = address.strip_prefix(&self.origin).unwrap_or(address);
        assert!(path.starts_with('/'), "{address} is not on this server");
        let request =
            self.client.request(method.parse().unwrap(), format!("{}{path}", self.origin));
        self.token.iter().fold(request, RequestBuilder::bearer_auth)
    }

    pub async fn get(&self, address: &str) -> TestResponse {
        TestResponse::from_request(self.build_request("GET", address)).await
    }

    pub async fn post_form(&self, address: &str, fields: &[(&str, &str)]) -> TestResponse {
        TestResponse::from_request(self.build_request("POST", address).form(fields)).await
    }

    pub async fn get_json(&self, endpoint: &str) -> Value {
        self.get(&format!("/api/v1{endpoint}")).await.assert_status(200).json()
    }

    pub async fn post_json(&self, endpoint: &str, body: Value) -> TestResponse {
        TestResponse::from_request(
            self.build_request("POST", &format!("/api/v1{endpoint}")).json(&body),
        )
        .await
    }

    /// Returns the id of the new suggestion.
    pub async fn submit_suggestion(&self, suggestion: Value) -> Value {
        self.post_json("/suggestions", suggestion).await.assert_status(202).json()["id"].clone()
    }

    pub async fn decide_suggestion(&self, id: &Value, decision: &str) -> TestResponse {
        self.post_json(&format!("/suggestions/{id}/{decision}"), json!({})).await
    }

    pub async fn undo_change(&self, change: &Value) -> TestResponse {
        self.post_json(&format!("/history/{change}/undo"), json!({})).await
    }

    /// Suggests a change and approves it.
    pub async fn suggest_and_approve(&self, suggestion: Value) {
        self.decide_suggestion(&self.submit_suggestion(suggestion).await, "approve")
            .await
            .assert_status(200);
    }

    /// The listings of `url` as `[category, placed_by]`, or `null` if the page is not visible.
    pub async fn get_listings(&self, url: &str) -> Value {
        let page = TestResponse::from_request(
            self.build_request("GET", "/api/v1/pages").query(&[("url", url)]),
        )
        .await
        .json();
        let summarize = |listing: &Value| json!([listing["category"], listing["placed_by"]]);
        page["listings"].as_array().map_or(Value::Null, |all| all.iter().map(summarize).collect())
    }

    /// The id of the page at `url`, as used in forms.
    pub async fn get_page_id(&self, url: &str) -> String {
        self.get_json(&format!("/pages?url={url}")).await["id"].as_str().unwrap().to_owned()
    }

    /// The id of the category at `path`, as used in forms. The client must moderate it.
    pub async fn get_category_id(&self, path: &str) -> String {
        let editor =
            self.get(&format!("/browse/{path}")).await.find_link("Edit this category").unwrap();
        editor.rsplit('/').next().unwrap().to_owned()
    }

    /// Returns the model's status once no node is pending.
    pub async fn wait_for_training(&self) -> Value {
        wait_until("training", async || {
            Some(self.get_json("/model").await).filter(|model| model["pending"] == 0)
        })
        .await
    }

    /// The category that the model ranks first for `page`.
    pub async fn get_top_category(&self, page: Value) -> Value {
        self.post_json("/classify", page).await.assert_status(200).json()["alternatives"][0]["category"].clone()
    }
}

impl TestResponse {
    pub async fn from_request(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        Self {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            text: response.text().await.unwrap(),
        }
    }

    #[track_caller]
    pub fn assert_status(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn assert_contains(self, text: &str) -> Self {
        assert!(self.text.contains(text), "no “{text}” in {}", self.text);
        self
    }

    #[track_caller]
    pub fn assert_not_contains(self, text: &str) -> Self {
        assert!(!self.text.contains(text), "“{text}” in {}", self.text);
        self
    }

    /// Asserts `status`, that the body contains `control`, and that it contains none of `absent`.
    /// The first two checks keep an error page or the sign-in page from passing the third.
    #[track_caller]
    pub fn assert_omits(self, status: u16, control: &str, absent: &[&str]) -> Self {
        let mut response = self.assert_status(status).assert_contains(control);
        for text in absent {
            response = response.assert_not_contains(text);
        }
        response
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }

    /// The `href` of the first link whose content starts with `text`.
    pub fn find_link(&self, text: &str) -> Option<String> {
        let tag = self.text.split_once(&format!(">{text}"))?.0.rsplit_once("<a ")?.1;
        Some(tag.split_once("href=\"")?.1.split('"').next()?.replace("&amp;", "&"))
    }
}
