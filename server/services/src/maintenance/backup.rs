//! The backup file format: a magic line, a gzip stream of the header and the store's dump, and a
//! SHA-256 checksum of both.

use std::fs::File;
use std::io;
use std::io::{BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use digest_io::IoWrapper;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use hamcod_core::Time;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

const MAGIC: &[u8; 14] = b"HAMCOD backup\n";
const CHECKSUM_BYTES: u64 = 32;

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    #[serde(rename = "made")]
    pub created_at: Time,
    /// The text of `hamcod.toml`.
    pub settings: Option<String>,
}

/// Writes to a temporary file that only its owner can read, which `finish` moves to the
/// destination.
pub struct Writer(GzEncoder<BufWriter<NamedTempFile>>);

impl Writer {
    pub fn create(path: &Path, header: &Header) -> Result<Self> {
        // A mistyped path must not overwrite an unrelated file.
        ensure!(
            !path.exists()
                || File::open(path).is_ok_and(|file| file
                    .metadata()
                    .is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0)
                    || is_backup(&file)),
            "something that is no backup is there already"
        );
        let mut file = NamedTempFile::new_in(std::path::absolute(path)?.parent().unwrap_or(path))?;
        file.write_all(MAGIC)?;
        let mut writer = Self(GzEncoder::new(BufWriter::new(file), Compression::fast()));
        writer.write(&(serde_json::to_string(header)? + "\n"))?;
        Ok(writer)
    }

    pub fn write(&mut self, lines: &str) -> io::Result<()> {
        self.0.write_all(lines.as_bytes())
    }

    /// Returns the file size in bytes.
    pub fn finish(self, path: &Path) -> Result<u64> {
        let mut file = self.0.finish()?.into_inner().map_err(io::IntoInnerError::into_error)?;
        let length = file.stream_position()?;
        let checksum = compute_checksum(file.as_file(), length)?;
        file.write_all(&checksum)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(length + CHECKSUM_BYTES)
    }
}

/// Verifies the checksum, then returns the header and the dump's lines.
pub fn read_backup(
    path: &Path,
) -> Result<(Header, impl Iterator<Item = io::Result<String>> + use<>)> {
    let mut file = File::open(path)?;
    ensure!(is_backup(&file), "it is not a HAMCOD backup");
    let length = file.metadata()?.len().saturating_sub(CHECKSUM_BYTES);
    let computed = compute_checksum(&file, length)?;
    let mut stored = Vec::new();
    file.read_to_end(&mut stored)?;
    ensure!(computed == stored, "it is cut short or altered: its checksum does not match");
    file.seek(io::SeekFrom::Start(MAGIC.len() as u64))?;
    let mut lines = BufReader::new(GzDecoder::new(file)).lines();
    let header = serde_json::from_str(&lines.next().context("it is empty")??)?;
    Ok((header, lines))
}

fn is_backup(mut file: &File) -> bool {
    let mut start = [0; MAGIC.len()];
    file.read_exact(&mut start).is_ok() && start == *MAGIC
}

/// Hashes the first `length` bytes, and leaves the file position after them.
fn compute_checksum(mut file: &File, length: u64) -> io::Result<Vec<u8>> {
    let mut hash = IoWrapper(Sha256::new());
    file.rewind()?;
    io::copy(&mut file.take(length), &mut hash)?;
    Ok(hash.0.finalize().to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_truncation_and_bit_flip_is_rejected() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("backup");
        let header = Header { format: 1, created_at: Time::default(), settings: None };
        let mut writer = Writer::create(&path, &header).unwrap();
        writer.write("one\ntwo\n").unwrap();
        writer.finish(&path).unwrap();
        assert_eq!(Vec::from_iter(read_backup(&path).unwrap().1.flatten()), ["one", "two"]);

        let original = std::fs::read(&path).unwrap();
        for index in 0..original.len() {
            let mut altered = original.clone();
            altered[index] ^= 1;
            for corrupted in [&altered, &original[..index]] {
                std::fs::write(&path, corrupted).unwrap();
                assert!(read_backup(&path).is_err(), "at byte {index}");
            }
        }
    }
}
