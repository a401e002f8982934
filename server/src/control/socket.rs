//! The control socket's path in the data directory.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use hamcod_directory::DataDirectory;
use tokio::net::{UnixListener, UnixStream};

const SOCKET_NAME: &str = "control.sock";
/// Slightly below the size of `sockaddr_un::sun_path`.
const MAX_PATH_BYTES: usize = 100;

/// The caller must hold the lock, so an existing socket file is stale.
pub fn bind_socket(data_directory: &DataDirectory) -> io::Result<UnixListener> {
    let handle = File::open(data_directory.runtime_path())?;
    let path = get_socket_path(&data_directory.runtime_path(), &handle);
    if path.exists() {
        std::fs::remove_file(&path)?;
    }
    UnixListener::bind(path)
}

pub async fn connect_socket(data_directory: &DataDirectory) -> io::Result<UnixStream> {
    let handle = File::open(data_directory.runtime_path())?;
    UnixStream::connect(get_socket_path(&data_directory.runtime_path(), &handle)).await
}

/// On Linux, a path that is too long is replaced by one through an open file descriptor.
fn get_socket_path(run_directory: &Path, handle: &File) -> PathBuf {
    let path = run_directory.join(SOCKET_NAME);
    if cfg!(target_os = "linux") && path.as_os_str().len() > MAX_PATH_BYTES {
        return format!("/proc/self/fd/{}/{SOCKET_NAME}", handle.as_raw_fd()).into();
    }
    path
}
