//! The layout of the data directory, its lock, and the creation of private files.

use std::fs::{DirBuilder, File, TryLockError};
use std::io;
use std::io::BufWriter;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

#[derive(Clone, Debug)]
pub struct DataDirectory(PathBuf);

/// Proof that this process holds the lock, and so may open the store.
pub struct DirectoryLock(());

impl DataDirectory {
    pub fn new(path: PathBuf) -> Self {
        Self(path)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn demo_directory(&self) -> Self {
        Self(self.0.join("demo"))
    }

    pub fn settings_path(&self) -> PathBuf {
        self.0.join("hamcod.toml")
    }

    pub fn store_path(&self) -> PathBuf {
        self.0.join("store")
    }

    pub fn search_index_path(&self) -> PathBuf {
        self.0.join("search")
    }

    pub fn model_path(&self) -> PathBuf {
        self.0.join("model")
    }

    pub fn listing_cache_path(&self) -> PathBuf {
        self.0.join("shelves")
    }

    /// Holds the lock and the control socket.
    pub fn runtime_path(&self) -> PathBuf {
        self.0.join("run")
    }

    pub fn uploads_path(&self) -> PathBuf {
        self.runtime_path().join("uploads")
    }

    /// Creates the subdirectories and takes the lock. Returns `None` if another process holds it.
    pub fn try_lock(&self) -> Result<Option<DirectoryLock>> {
        let error_context = || format!("cannot use {} as the data folder", self.0.display());
        let is_occupied = |path: &PathBuf| {
            path.read_dir().map_or(path.exists(), |mut entries| entries.next().is_some())
        };
        let reserved_paths = [
            self.runtime_path(),
            self.store_path(),
            self.search_index_path(),
            self.model_path(),
            self.listing_cache_path(),
        ];
        // Check the markers last, because another process may be initializing the same directory.
        if let Some(occupied) = reserved_paths.into_iter().find(is_occupied)
            && !(self.runtime_path().join("lock").exists()
                || self.store_path().join("CURRENT").exists())
        {
            bail!(
                "{}: {} is there already, and is not HAMCOD's",
                error_context(),
                occupied.display()
            );
        }
        // An existing data directory may be readable by other users; these must not be.
        for directory in [self.runtime_path(), self.store_path(), self.search_index_path()] {
            DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(directory)
                .with_context(error_context)?;
        }
        let lock = File::create(self.runtime_path().join("lock")).with_context(error_context)?;
        match lock.try_lock() {
            Ok(()) => {
                // The kernel releases the lock at process exit, so it outlives the open store.
                std::mem::forget(lock);
                Ok(Some(DirectoryLock(())))
            }
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).with_context(error_context),
        }
    }
}

/// Creates or truncates a file that only its owner can read.
pub fn create_private_file(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(true).mode(0o600).open(path)
}

/// Atomically replaces `path` with a private file, after syncing the new contents to disk.
pub fn replace_private_file(
    path: &Path,
    write_contents: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> io::Result<()> {
    let temporary_path = path.with_extension("next");
    let mut writer = BufWriter::with_capacity(64 << 10, create_private_file(&temporary_path)?);
    let result = write_contents(&mut writer).and_then(|()| writer.into_inner()?.sync_all());
    // A partial file would keep a full disk full.
    result.and_then(|()| std::fs::rename(&temporary_path, path)).inspect_err(|_| {
        let _ = std::fs::remove_file(&temporary_path);
    })
}
