//! A command's side of the control socket.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use hamcod_directory::settings::Settings;
use hamcod_directory::{DataDirectory, DirectoryLock};

use super::channel::{Channel, Handshake};
use super::requests::Request;
use super::server::ControlServer;
use super::socket;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// About a second.
const POLLS_BEFORE_NOTICE: u32 = 20;

pub struct ControlClient {
    channel: Channel,
    /// Set if no other process had the data directory open.
    own_server: Option<ControlServer>,
}

impl ControlClient {
    pub async fn connect(data_directory: &DataDirectory) -> Result<Self> {
        let mut own_server = None;
        let mut poll_count = 0;
        loop {
            if own_server.is_none()
                && let Some(lock) = data_directory.try_lock()?
            {
                let settings = Settings::load(data_directory)?;
                own_server =
                    Some(ControlServer::start(data_directory, lock, settings, false).await?);
            }
            // This fails while the lock's holder is starting or stopping.
            if let Some((channel, handshake)) = open_channel(data_directory).await {
                let own_version = env!("CARGO_PKG_VERSION");
                ensure!(
                    handshake.version == own_version,
                    "HAMCOD {} has the data folder open, and this is {own_version}; restart it",
                    handshake.version
                );
                return Ok(Self { channel, own_server });
            }
            ensure!(
                own_server.is_none(),
                "cannot reach the socket in {}",
                data_directory.runtime_path().display()
            );
            wait_before_retry(data_directory, &mut poll_count).await;
        }
    }

    pub async fn send_request<R: Request>(&mut self, request: R) -> Result<R::Response> {
        let exchange = async {
            self.channel.send_frame(&request.into()).await?;
            let response = self.channel.receive_frame::<Result<R::Response, String>>().await?;
            response.context("the connection was closed")
        };
        let response = exchange
            .await
            .context("lost the process that has the data folder open; run the command again")?;
        response.map_err(|message| anyhow!(message))
    }

    pub async fn close(self) -> Result<()> {
        drop(self.channel);
        match self.own_server {
            Some(server) => server.drain_and_stop().await,
            None => Ok(()),
        }
    }
}

/// Locks the data directory for a server. It waits for a command that holds the lock, and fails if
/// another server does.
pub async fn acquire_lock(data_directory: &DataDirectory) -> Result<DirectoryLock> {
    let mut poll_count = 0;
    loop {
        if let Some(lock) = data_directory.try_lock()? {
            return Ok(lock);
        }
        if let Some(url) = get_served_url(data_directory).await {
            bail!("{} is being served already, at {url}", data_directory.path().display());
        }
        wait_before_retry(data_directory, &mut poll_count).await;
    }
}

pub async fn get_served_url(data_directory: &DataDirectory) -> Option<String> {
    open_channel(data_directory).await?.1.served_url
}

async fn open_channel(data_directory: &DataDirectory) -> Option<(Channel, Handshake)> {
    let mut channel = Channel::new(socket::connect_socket(data_directory).await.ok()?);
    let handshake = channel.receive_frame().await.ok()??;
    Some((channel, handshake))
}

async fn wait_before_retry(data_directory: &DataDirectory, poll_count: &mut u32) {
    *poll_count += 1;
    if *poll_count == POLLS_BEFORE_NOTICE {
        eprintln!("Waiting for another hamcod that has {} open…", data_directory.path().display());
    }
    tokio::time::sleep(POLL_INTERVAL).await;
}
