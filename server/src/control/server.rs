//! The side of the control socket that has the directory open.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use hamcod_directory::settings::Settings;
use hamcod_directory::{DataDirectory, Directory, DirectoryLock};
use hamcod_services::{Services, WorkerSet};
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::channel::{Channel, Handshake};
use super::requests::RequestFrame;
use super::session::ControlSession;
use super::socket;
use crate::storage::open_store;

const ACCEPT_RETRY_DELAY: Duration = Duration::from_secs(1);

pub struct ControlServer {
    pub services: Arc<Services>,
    pub workers: WorkerSet,
    accept_task: JoinHandle<()>,
    sessions: TaskTracker,
    /// Disconnects every session.
    shutdown: CancellationToken,
}

impl ControlServer {
    pub async fn start(
        data_directory: &DataDirectory,
        _lock: DirectoryLock,
        settings: Settings,
        serves_http: bool,
    ) -> Result<Self> {
        let listener = socket::bind_socket(data_directory).with_context(|| {
            format!("cannot make a socket in {}", data_directory.runtime_path().display())
        })?;
        let served_url = serves_http.then(|| settings.site_url());
        let store = open_store(&settings.get_store_location(data_directory)).await?;
        let directory = Directory::open(store, data_directory, settings).await?;
        let services = Services::open(directory, data_directory)?;
        if serves_http {
            services.training.load().await?;
        }
        let sessions = TaskTracker::new();
        let shutdown = CancellationToken::new();
        let accept_task = tokio::spawn(accept_connections(
            listener,
            services.clone(),
            sessions.clone(),
            shutdown.clone(),
            served_url,
        ));
        Ok(Self {
            workers: services.start_indexing_workers(),
            services,
            accept_task,
            sessions,
            shutdown,
        })
    }

    /// Waits until the other connected commands have finished, then closes the directory.
    pub async fn drain_and_stop(mut self) -> Result<()> {
        self.accept_task.abort();
        let _ = (&mut self.accept_task).await;
        self.sessions.close();
        self.sessions.wait().await;
        self.stop().await
    }

    pub async fn stop(self) -> Result<()> {
        self.accept_task.abort();
        self.shutdown.cancel();
        self.services.close(self.workers).await
    }
}

async fn accept_connections(
    listener: UnixListener,
    services: Arc<Services>,
    sessions: TaskTracker,
    shutdown: CancellationToken,
    served_url: Option<String>,
) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                let session = ControlSession::new(services.clone(), served_url.clone());
                sessions.spawn(
                    shutdown.clone().run_until_cancelled_owned(run_session(session, stream)),
                );
            }
            Err(error) => {
                tracing::warn!("cannot accept a control connection: {error}");
                tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
            }
        }
    }
}

async fn run_session(mut session: ControlSession, stream: UnixStream) {
    if let Err(error) = handle_requests(&mut session, Channel::new(stream)).await {
        tracing::debug!("a control connection failed: {error:#}");
    }
    // An interrupted import has not requested indexing and training.
    session.ingester = None;
    session.directory().state.signals.notify_change_consumers();
}

async fn handle_requests(session: &mut ControlSession, mut channel: Channel) -> Result<()> {
    let version = env!("CARGO_PKG_VERSION").into();
    channel.send_frame(&Handshake { version, served_url: session.served_url.clone() }).await?;
    while let Some(request) = channel.receive_frame::<RequestFrame>().await? {
        request.dispatch(session, &mut channel).await?;
    }
    Ok(())
}
