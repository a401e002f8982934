//! Downloads from a mock hub on loopback.

use std::cell::Cell;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use hamcod_embed::{Encoder, Error, HubClient, find_model};

use crate::fixture;

const MODEL: &str = "club/toy";

/// Serves the fixture model, delegating the response for its weights to `send_weights`. Also
/// returns the count of requests for the weights.
fn start_mock_hub(send_weights: fn(&mut TcpStream, &[u8])) -> (HubClient, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}/", listener.local_addr().unwrap());
    let download_count = Arc::new(AtomicUsize::new(0));
    let counter = download_count.clone();
    let model = fixture::create_model(1);
    let names = ["config.json", "tokenizer.json", "model.safetensors"];
    let files = names.map(|name| (name, fs::read(model.path().join(name)).unwrap()));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: String = lines.take_while(|line| !line.is_empty()).collect();
            let is_requested = |name| request.contains(&format!(" /{MODEL}/resolve/main/{name} "));
            match files.iter().find(|(name, _)| is_requested(name)) {
                Some(_) if request.starts_with("HEAD") => send_complete(&mut stream, b""),
                Some(("model.safetensors", bytes)) => {
                    counter.fetch_add(1, Ordering::SeqCst);
                    send_weights(&mut stream, bytes);
                }
                Some((_, bytes)) => send_complete(&mut stream, bytes),
                None => send_response(&mut stream, "404 Not Found", Some(0), b""),
            }
        }
    });
    (HubClient { endpoint, timeout: Duration::from_secs(60) }, download_count)
}

fn send_response(stream: &mut TcpStream, status: &str, length: Option<usize>, body: &[u8]) {
    let length = length.map(|length| format!("content-length: {length}\r\n")).unwrap_or_default();
    let head = format!("HTTP/1.1 {status}\r\nconnection: close\r\n{length}\r\n");
    stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
}

fn send_complete(stream: &mut TcpStream, bytes: &[u8]) {
    send_response(stream, "200 OK", Some(bytes.len()), bytes);
}

/// Returns the download's error message, and asserts that a retry with the same cache succeeds.
fn expect_download_error(failing_hub: &HubClient) -> String {
    let cache_directory = tempfile::tempdir().unwrap();
    let message =
        failing_hub.fetch_model(MODEL, cache_directory.path(), |_, _| {}).unwrap_err().to_string();
    assert_eq!(find_model(MODEL, cache_directory.path()), None);
    assert!(
        start_mock_hub(send_complete)
            .0
            .fetch_model(MODEL, cache_directory.path(), |_, _| {})
            .is_ok()
    );
    message
}

#[test]
fn model_is_downloaded_once_and_found_only_when_complete() {
    let (hub, download_count) = start_mock_hub(send_complete);
    let cache_directory = tempfile::tempdir().unwrap();
    let last_progress = Cell::new((0, 0));
    let on_progress = |downloaded, total| {
        assert_eq!(find_model(MODEL, cache_directory.path()), None);
        last_progress.set((downloaded, total));
    };
    let model_directory = hub.fetch_model(MODEL, cache_directory.path(), on_progress).unwrap();
    let size = fs::metadata(model_directory.join("model.safetensors")).unwrap().len();
    assert_eq!(last_progress.get(), (size, size));
    assert!(Encoder::open(&model_directory).is_ok());
    assert_eq!(
        hub.fetch_model(MODEL, cache_directory.path(), on_progress).ok(),
        find_model(MODEL, cache_directory.path())
    );
    assert_eq!(download_count.load(Ordering::SeqCst), 1);
}

#[test]
fn concurrent_callers_share_one_download() {
    let (hub, download_count) = start_mock_hub(send_complete);
    let cache_directory = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| hub.fetch_model(MODEL, cache_directory.path(), |_, _| {}).unwrap());
        }
    });
    assert_eq!(download_count.load(Ordering::SeqCst), 1);
}

#[test]
fn truncated_download_fails_with_or_without_content_length() {
    let with_length = start_mock_hub(|stream, bytes| {
        send_response(stream, "200 OK", Some(bytes.len()), &bytes[..99])
    });
    assert!(expect_download_error(&with_length.0).contains("model.safetensors"));
    let without_length = start_mock_hub(|stream, bytes| {
        send_response(stream, "200 OK", None, &bytes[..bytes.len() - 1])
    });
    assert!(expect_download_error(&without_length.0).contains("truncated"));
}

#[test]
fn error_names_the_file_and_the_http_status() {
    let (hub, _) = start_mock_hub(|stream, _| send_response(stream, "403 Forbidden", Some(0), b""));
    assert!(expect_download_error(&hub).contains("model.safetensors: Forbidden"));
}

#[test]
fn stalled_download_times_out() {
    let (hub, _) = start_mock_hub(|stream, bytes| {
        send_response(stream, "200 OK", Some(bytes.len()), &bytes[..99]);
        let _blocks_until_disconnect = stream.read(&mut [0]);
    });
    assert!(
        expect_download_error(&HubClient { timeout: Duration::from_millis(500), ..hub })
            .contains("timed out")
    );
}

#[test]
fn local_directory_is_used_directly_and_invalid_names_are_rejected() {
    let (hub, _) = start_mock_hub(send_complete);
    let cache_directory = tempfile::tempdir().unwrap();
    let model = fixture::create_model(1);
    let fetch_model = |name: &str| hub.fetch_model(name, cache_directory.path(), |_, _| {});
    assert_eq!(fetch_model(model.path().to_str().unwrap()).unwrap(), model.path());
    for name in ["", "toy", "/no/such/folder", "../toy", "club/toy/..", "club/toy?x"] {
        std::assert_matches!(fetch_model(name), Err(Error::InvalidModelName(_)), "{name}");
    }
}
