//! An erased email address is in no file of the data directory.

use std::io::{Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::process::Command;

use hamcod_tests::{DataDirectory, SmtpServer, wait_until};
use serde_json::json;

use crate::backup_file::Backup;
use crate::formats::unpack_migration_fixture;
use crate::{build_url, sample_rows};

/// Files are searched for the local part, which no prefix encoding or back-reference can shorten.
const ERASED: &str = "zq7xk3vw9j@example.org";
const RETAINED: &str = "m4hy8pb2tc@example.org";
const ZSTD_MAGIC: &[u8] = &[0x28, 0xb5, 0x2f, 0xfd];

fn find_offsets<'a>(bytes: &'a [u8], pattern: &'a [u8]) -> impl Iterator<Item = usize> {
    let windows = bytes.windows(pattern.len()).enumerate();
    windows.filter(move |(_, window)| *window == pattern).map(|(offset, _)| offset)
}

/// The content of every Zstandard frame in `bytes`. RocksDB compresses each block as one frame.
fn decompress_frames(bytes: &[u8]) -> Vec<u8> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    let decompress_frame = |offset: usize| {
        file.seek(SeekFrom::Start(offset as u64)).unwrap();
        // It fails at the bytes after the frame, having written the frame's content.
        let output = Command::new("zstd").arg("-dcq").stdin(file.try_clone().unwrap()).output();
        output.expect("scripts/test installs zstd").stdout
    };
    find_offsets(bytes, ZSTD_MAGIC).flat_map(decompress_frame).collect()
}

/// `None` if a file was deleted during the scan, since its content may have moved to another.
fn scan_files(directory: &DataDirectory, email: &str) -> Option<Vec<PathBuf>> {
    let local_part = email.split('@').next().unwrap().as_bytes();
    let mut matches = Vec::new();
    for entry in walkdir::WalkDir::new(directory.path("data")) {
        let entry = entry.ok()?;
        if entry.file_type().is_file() {
            let mut bytes = std::fs::read(entry.path()).ok()?;
            bytes.extend(decompress_frames(&bytes));
            if find_offsets(&bytes, local_part).next().is_some() {
                matches.push(entry.into_path());
            }
        }
    }
    Some(matches)
}

async fn wait_until_stored(directory: &DataDirectory, email: &str) {
    let find_file = async || scan_files(directory, email)?.pop();
    wait_until(&format!("a file to contain {email}"), find_file).await;
}

/// Also checks that the scan still finds `RETAINED`, which the compaction has compressed.
async fn wait_until_purged(directory: &DataDirectory) {
    let is_purged = async || scan_files(directory, ERASED).filter(Vec::is_empty);
    wait_until("no file to contain the erased address", is_purged).await;
    wait_until_stored(directory, RETAINED).await;
}

#[track_caller]
fn assert_purged(directory: &DataDirectory, email: &str) {
    assert_eq!(scan_files(directory, email), Some(Vec::new()));
    assert_ne!(scan_files(directory, RETAINED).unwrap().len(), 0);
}

fn create_directory() -> DataDirectory {
    let directory = DataDirectory::with_rows(&sample_rows());
    directory.run_command(&["user", "add", RETAINED, "--role", "admin"]);
    directory
}

#[tokio::test]
async fn forget_me_reaches_the_files_of_a_running_server() {
    let smtp = SmtpServer::start_plain().await;
    let directory = create_directory().with_smtp(&smtp);
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    visitor
        .submit_suggestion(json!({ "kind": "flag", "url": build_url("Crumb"), "email": ERASED }))
        .await;
    visitor
        .post_form(smtp.wait_for_mail(ERASED, "Confirm").await.find_link(), &[])
        .await
        .assert_status(200);
    wait_until_stored(&directory, ERASED).await;

    visitor.post_form("/forget", &[]).await.assert_status(200);
    wait_until_purged(&directory).await;
}

#[tokio::test]
async fn an_erasure_interrupted_by_a_crash_completes_after_the_restart() {
    let directory = create_directory();
    directory.run_command(&["user", "add", ERASED, "--role", "member"]);
    let token = directory.run_command(&["token", "create", RETAINED]);
    wait_until_stored(&directory, ERASED).await;
    let server = directory.start_server().await;
    server
        .create_api_client(&token)
        .post_json("/people/remove", json!({ "email": ERASED }))
        .await
        .assert_status(200);
    drop(server);

    let _server = directory.start_server().await;
    wait_until_purged(&directory).await;
}

#[tokio::test]
async fn a_command_without_a_server_purges_before_it_exits() {
    let smtp = SmtpServer::start_plain().await;
    let directory = create_directory().with_smtp(&smtp);
    let server = directory.start_server().await;
    // By default, RocksDB stores a record of this size in a blob file.
    let description = "Rye bread. ".repeat(1000);
    let suggestion = json!({ "kind": "add", "url": build_url("New"), "description": description, "email": ERASED });
    server.create_visitor().submit_suggestion(suggestion).await;
    server.stop_gracefully();
    wait_until_stored(&directory, ERASED).await;
    directory.run_command(&["forget", ERASED]);
    assert_purged(&directory, ERASED);

    // This address has the store's highest key, if addresses are keys.
    directory.run_command(&["user", "add", ERASED, "--role", "member"]);
    wait_until_stored(&directory, ERASED).await;
    directory.run_command(&["user", "remove", ERASED]);
    assert_purged(&directory, ERASED);
}

#[tokio::test]
async fn the_sweep_of_an_expired_address_reaches_the_files() {
    let mut backup = Backup::create(&create_directory());
    let reader = json!({ "id": 1, "email": ERASED, "active": "2020-01-01T00:00:00Z", "votes": [] });
    backup.records.push(("reader".into(), json!(1), reader));
    let directory = DataDirectory::empty();
    backup.restore(&directory);
    wait_until_stored(&directory, ERASED).await;

    let _server = directory.start_server().await;
    wait_until_purged(&directory).await;
}

#[tokio::test]
async fn the_migration_purges_addresses_that_were_erased_in_format_1() {
    let directory = unpack_migration_fixture();
    wait_until_stored(&directory, ERASED).await;
    directory.run_command(&["user", "list"]);
    assert_purged(&directory, ERASED);

    // The index entries of format 1 are gone too.
    let remaining_user = "w6fd5rn1gs@example.org";
    wait_until_stored(&directory, remaining_user).await;
    directory.run_command(&["user", "remove", remaining_user]);
    assert_purged(&directory, remaining_user);
}
