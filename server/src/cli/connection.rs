//! Sends a command's requests to the process that has the directory open.

use anyhow::{Result, ensure};
use hamcod_directory::DataDirectory;
use hamcod_directory::settings::Settings;

use crate::control::ControlClient;
use crate::control::requests::Request;

/// Runs `operation` on a connection, and closes the connection even if it fails.
pub async fn with_client<T>(
    data_directory: &DataDirectory,
    operation: impl AsyncFnOnce(&mut ControlClient) -> Result<T>,
) -> Result<T> {
    let mut client = ControlClient::connect(data_directory).await?;
    let result = operation(&mut client).await;
    let closed = client.close().await;
    result.and_then(|value| closed.map(|()| value))
}

pub async fn send_request<R: Request>(
    data_directory: &DataDirectory,
    request: R,
) -> Result<R::Response> {
    with_client(data_directory, async |client| client.send_request(request).await).await
}

/// A mistyped `--data` must not silently create an empty directory.
pub fn require_existing(data_directory: &DataDirectory) -> Result<&DataDirectory> {
    let path = data_directory.path();
    ensure!(
        path.exists() || Settings::load(data_directory)?.database_url.is_some(),
        "there is no directory in {}; name another with --data, or `hamcod import` some pages",
        path.display()
    );
    Ok(data_directory)
}
