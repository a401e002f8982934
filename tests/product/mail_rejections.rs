//! Delivery to a scripted SMTP server that refuses at each stage.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use hamcod_tests::{DataDirectory, Server, wait_until};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use crate::{build_url, sample_rows};

type Transcript = Arc<Mutex<Vec<String>>>;

/// Answers `reply` to the command that starts with `command`, after `delay`, and accepts all else.
/// Then makes the product mail `recipient`.
async fn send_through_script(
    command: &'static str,
    reply: &'static str,
    delay: Duration,
    recipient: &str,
) -> (DataDirectory, Server, Transcript) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let directory = DataDirectory::with_rows(&sample_rows())
        .with_setting("SMTP_URL", &format!("smtp://{}", listener.local_addr().unwrap()))
        .with_setting("MAIL_FROM", "directory@example.org")
        .with_setting("PUBLIC_URL", "https://links.example");
    let transcript = Transcript::default();
    let received = transcript.clone();
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let (input, mut output) = socket.into_split();
            let mut lines = BufReader::new(input).lines();
            let mut is_in_message = false;
            output.write_all(b"220 ready\r\n").await.unwrap();
            while let Ok(Some(line)) = lines.next_line().await {
                received.lock().unwrap().push(line.clone());
                let answer = match line.as_str() {
                    _ if is_in_message && line != "." => continue,
                    _ if line.starts_with(command) => {
                        tokio::time::sleep(delay).await;
                        reply
                    }
                    "DATA" => "354 continue",
                    _ => "250 ok",
                };
                is_in_message = line == "DATA";
                let _ = output.write_all(format!("{answer}\r\n").as_bytes()).await;
            }
        }
    });
    let server = directory.start_server().await;
    let flag = json!({ "kind": "flag", "url": build_url("Crumb"), "email": recipient });
    server.create_visitor().submit_suggestion(flag).await;
    (directory, server, transcript)
}

async fn wait_for_output(server: &Server, text: &str) {
    wait_until(text, async || server.read_output().contains(text).then_some(())).await;
}

#[tokio::test]
async fn a_rejection_of_the_sender_is_retried_and_one_of_the_recipient_is_not() {
    let retried = [
        ("MAIL", "550 Quota exceeded"),
        ("RCPT", "550 5.4.5 Quota exceeded"),
        (".", "550 5.4.5 Quota exceeded"),
    ];
    let retries = retried.map(async |(command, reply)| {
        let (_directory, server, _) =
            send_through_script(command, reply, Duration::ZERO, "reader@example.org").await;
        // A permanent rejection would end after the third attempt.
        wait_for_output(&server, "is tried again in 8 s").await;
    });
    futures::future::join_all(retries).await;
    let (_directory, server, _) =
        send_through_script("RCPT", "501 5.1.3 Bad address", Duration::ZERO, "reader@example.org")
            .await;
    wait_for_output(&server, "failed permanently after 3 attempts").await;
}

#[tokio::test]
async fn the_envelope_uses_punycode_and_the_public_host() {
    let (_directory, _server, transcript) =
        send_through_script("NOOP", "", Duration::ZERO, "ada@bücher.example").await;
    let lines = wait_until("the delivery", async || {
        Some(transcript.lock().unwrap().clone())
            .filter(|lines| lines.iter().any(|line| line == "QUIT"))
    })
    .await;
    for expected in ["EHLO links.example", "RCPT TO:<ada@xn--bcher-kva.example>"] {
        assert!(lines.iter().any(|line| line == expected), "{lines:?}");
    }
    assert!(
        lines
            .iter()
            .any(|line| line.starts_with("Message-ID: <") && line.ends_with("@links.example>")),
        "{lines:?}"
    );
}

#[tokio::test]
async fn a_server_that_acknowledges_slowly_gets_the_mail_once() {
    let delay = Duration::from_secs(33);
    let (_directory, server, transcript) =
        send_through_script(".", "250 ok", delay, "reader@example.org").await;
    tokio::time::sleep(delay).await;
    let count_lines =
        |expected: &str| transcript.lock().unwrap().iter().filter(|line| *line == expected).count();
    wait_until("the delivery", async || (count_lines("QUIT") == 1).then_some(())).await;
    assert_eq!(count_lines("DATA"), 1);
    assert!(!server.read_output().contains("is tried again"));
}
