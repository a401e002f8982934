//! The router on an empty directory, with one category and a user of each role.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::ConnectInfo;
use axum::http::{HeaderMap, Request, request};
use hamcod_core::{Actor, CategoryEdit, CategoryId, Command, Role};
use hamcod_directory::settings::{Access, Settings};
use hamcod_directory::{DataDirectory, Directory};
use hamcod_services::{Services, WorkerSet};
use hamcod_store::{Store, TokenPurpose};
use serde_json::Value;
use tempfile::TempDir;
use tower::ServiceExt;

pub const BRANCH_NAME: &str = "Gardening";

/// In order of increasing permissions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caller {
    Visitor,
    Member,
    /// Moderates only `TestApp::branch`.
    Moderator,
    /// Moderates the whole tree.
    Editor,
    Admin,
}

impl Caller {
    pub const ALL: [Self; 5] =
        [Self::Visitor, Self::Member, Self::Moderator, Self::Editor, Self::Admin];
}

struct Credentials {
    session: String,
    api_token: String,
}

pub struct TestAppBuilder {
    settings: Settings,
}

impl TestAppBuilder {
    pub fn with_access(mut self, access: Access) -> Self {
        self.settings.access = access;
        self
    }

    pub async fn build(self) -> TestApp {
        self.try_build().await.expect("the test app should start")
    }

    async fn try_build(self) -> anyhow::Result<TestApp> {
        let temporary_directory = tempfile::tempdir()?;
        let data_directory = DataDirectory::new(temporary_directory.path().to_owned());
        // Locking also creates the subdirectories that the services open.
        let _lock = data_directory.try_lock()?;
        let directory = Directory::open(Store::in_memory(), &data_directory, self.settings).await?;
        let services = Services::open(directory.clone(), &data_directory)?;
        services.training.load().await?;

        let edit = CategoryEdit::Create { name: BRANCH_NAME.into(), description: String::new() };
        directory
            .commands
            .execute(&Actor::Owner, Command::EditCategory(CategoryId::ROOT, edit))
            .await?;
        let branch =
            directory.queries.find_category(&BRANCH_NAME.parse()?, Actor::Owner.audience())?;

        let mut credentials = BTreeMap::new();
        for (caller, email, role) in [
            (Caller::Admin, "admin@example.org", Role::Admin),
            (Caller::Editor, "editor@example.org", Role::Moderator { branch: CategoryId::ROOT }),
            (Caller::Moderator, "moderator@example.org", Role::Moderator { branch }),
            (Caller::Member, "member@example.org", Role::Member),
        ] {
            let link = directory.auth.invite_user(&Actor::Owner, email.parse()?, role).await?;
            let link_token = link.rsplit('/').next().unwrap_or_default();
            let (user, session) = directory.auth.sign_in(link_token).await?;
            let api_token = directory.auth.issue_token(TokenPurpose::Api(user.id)).await?;
            credentials.insert(caller, Credentials { session, api_token });
        }
        Ok(TestApp {
            branch,
            services: services.clone(),
            credentials,
            _workers: services.start_indexing_workers(),
            router: hamcod_http::build_router(services),
            _temporary_directory: temporary_directory,
        })
    }
}

pub struct TestApp {
    /// The category named `BRANCH_NAME`.
    pub branch: CategoryId,
    pub services: Arc<Services>,
    credentials: BTreeMap<Caller, Credentials>,
    router: Router,
    _workers: WorkerSet,
    _temporary_directory: TempDir,
}

impl TestApp {
    pub fn builder() -> TestAppBuilder {
        let mut settings = Settings::default();
        // No request can then start a model download.
        settings.embeddings = Some(false);
        TestAppBuilder { settings }
    }

    /// Authenticates `caller` by bearer token for an API path, and by session cookie otherwise.
    pub fn build_request(&self, caller: Caller, method: &str, path: &str) -> request::Builder {
        let request = Request::builder().method(method).uri(path).header("host", "localhost:3000");
        match self.credentials.get(&caller) {
            None => request,
            Some(Credentials { api_token, .. }) if path.starts_with("/api/") => {
                request.header("authorization", format!("Bearer {api_token}"))
            }
            Some(_) => request.header("cookie", self.get_session_cookie(caller)),
        }
    }

    pub fn get_session_cookie(&self, caller: Caller) -> String {
        format!("hamcod_session={}", self.credentials[&caller].session)
    }

    pub async fn get(&self, caller: Caller, path: &str) -> TestResponse {
        self.send(self.build_request(caller, "GET", path), "").await
    }

    /// Imports `rows` through the API, and returns the finished upload's `tally`. `options` is
    /// appended to the query string.
    pub async fn upload_rows(&self, rows: &[Value], options: &str) -> Value {
        let body: String = rows.iter().map(|row| format!("{row}\n")).collect();
        let path = format!("/api/v1/imports?name=rows.jsonl{options}");
        let upload = self.send(self.build_request(Caller::Admin, "POST", &path), &body).await;
        let path = format!("/api/v1/imports/{}", upload.parse_json()["id"]);
        let wait_until_idle = async || loop {
            let upload = self.get(Caller::Admin, &path).await.parse_json();
            if upload["stage"] != "previewing" && upload["stage"] != "importing" {
                break upload;
            }
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        };
        wait_until_idle().await;
        let start = self.build_request(Caller::Admin, "POST", &format!("{path}/start"));
        self.send(start, "").await.assert_status(202);
        let mut upload = wait_until_idle().await;
        assert_eq!(upload["stage"], "done", "{upload}");
        upload["tally"].take()
    }

    pub async fn send_form(&self, request: request::Builder, body: &str) -> TestResponse {
        self.send(request.header("content-type", "application/x-www-form-urlencoded"), body).await
    }

    pub async fn send_json(&self, request: request::Builder, body: Value) -> TestResponse {
        self.send(request.header("content-type", "application/json"), &body.to_string()).await
    }

    pub async fn send(&self, request: request::Builder, body: &str) -> TestResponse {
        let peer = SocketAddr::from((Ipv4Addr::LOCALHOST, 0));
        let request = request.extension(ConnectInfo(peer)).body(Body::from(body.to_owned()));
        let Ok(response) = self.router.clone().oneshot(request.expect("a valid request")).await;
        let (parts, body) = response.into_parts();
        let body = to_bytes(body, usize::MAX).await.expect("a complete body");
        TestResponse {
            status: parts.status.as_u16(),
            headers: parts.headers,
            body: String::from_utf8_lossy(&body).into_owned(),
        }
    }
}

#[derive(Debug)]
pub struct TestResponse {
    pub status: u16,
    headers: HeaderMap,
    pub body: String,
}

impl TestResponse {
    /// Empty if the header is absent.
    pub fn get_header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn parse_json(&self) -> Value {
        assert_eq!(self.get_header("content-type"), "application/json", "{self:?}");
        serde_json::from_str(&self.body).expect("a JSON body")
    }

    pub fn is_sign_in_redirect(&self) -> bool {
        self.status == 303 && self.get_header("location") == "/sign-in"
    }

    #[track_caller]
    pub fn assert_status(&self, expected: u16) -> &Self {
        assert_eq!(self.status, expected, "{self:?}");
        self
    }

    #[track_caller]
    pub fn assert_contains(&self, expected: &str) -> &Self {
        assert!(self.body.contains(expected), "{expected:?} is not in {self:?}");
        self
    }
}
