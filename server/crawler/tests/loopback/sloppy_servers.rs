//! Servers that break the standards, and whose pages a browser still opens.

use std::io::Read;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use flate2::Compression;
use flate2::read::{DeflateEncoder, ZlibEncoder};
use hamcod_core::PageUrl;
use hamcod_crawler::LinkObservation::{Blocked, Moved, Parked, Postponed, Reachable};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use crate::build_fetcher;
use crate::recorder::{build_fast_settings, crawl_from_urls};
use crate::site::{TestSite, build_html_response, build_redirect, build_response, compress_gzip};

const PAGE: &[u8] = b"<title>Rye</title>";

/// Answers each connection's first bytes with the result of `respond`, and closes it.
async fn serve_raw(scheme: &str, respond: impl Fn(&str) -> Vec<u8> + Send + 'static) -> PageUrl {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("{scheme}://{}/page", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut socket, _)) = listener.accept().await {
            let mut request = [0; 8192];
            let length = socket.read(&mut request).await.unwrap();
            socket.write_all(&respond(&String::from_utf8_lossy(&request[..length]))).await.unwrap();
        }
    });
    url.parse().unwrap()
}

fn build_raw_response(status: u16, headers: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {status} OK\r\n{headers}Connection: close\r\n\r\n").as_bytes(), body]
        .concat()
}

fn read_all(mut input: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes).map(|_| bytes).unwrap()
}

#[tokio::test]
async fn sloppy_headers_and_encodings_are_read() {
    // One uncompressed meta-block, and then an empty last one (RFC 7932).
    let brotli_header = ((PAGE.len() as u32 - 1) << 4 | 1 << 20).to_le_bytes();
    let encode = |name| format!("Content-Encoding: {name}\r\n");
    for (headers, body) in [
        ("X-Long: a\r\n b\r\n".to_owned(), PAGE.to_vec()),
        ("X-Space : a\r\nnot a header\r\n".into(), PAGE.into()),
        ("X-Many: a\r\n".repeat(300), PAGE.into()),
        (encode("gzip"), [compress_gzip(PAGE), b"\n<!-- cached -->".into()].concat()),
        (encode("gzip"), [compress_gzip(&PAGE[..8]), compress_gzip(&PAGE[8..])].concat()),
        (encode("deflate"), read_all(DeflateEncoder::new(PAGE, Compression::fast()))),
        (encode("deflate"), read_all(ZlibEncoder::new(PAGE, Compression::fast()))),
        (encode("br"), [&brotli_header[..3], PAGE, &[3]].concat()),
    ] {
        let response = build_raw_response(200, &headers, &body);
        let url = serve_raw("http", move |_| response.clone()).await;
        let title = build_fetcher().fetch_page(&url).await.map(|page| page.content.unwrap().title);
        assert_eq!(title.as_deref(), Ok("Rye"), "{headers}");
    }
}

#[tokio::test]
async fn a_redirect_gets_its_cookie_back_in_a_check_and_in_a_crawl() {
    let url = serve_raw("http", |request| match request.split(' ').nth(1) {
        Some("/page") if request.contains("cookie: seen=1") => build_raw_response(200, "", PAGE),
        Some("/page") => build_raw_response(302, "Location: /check\r\n", b""),
        Some("/check") => build_raw_response(302, "Set-Cookie: seen=1\r\nLocation: /page\r\n", b""),
        _ => build_raw_response(404, "", b""),
    })
    .await;
    std::assert_matches!(build_fetcher().check_link(&url).await, Reachable(Some(_)));
    assert_eq!(crawl_from_urls([url], build_fast_settings()).await.stored_paths, ["/page"]);
}

#[tokio::test]
async fn a_server_that_answers_unreadably_is_blocked_and_not_failing() {
    // What a server without a common cipher sends: the alert `handshake_failure`, or nothing.
    let alert = b"\x15\x03\x01\x00\x02\x02\x28".to_vec();
    for (scheme, response) in [
        ("https", alert),
        ("https", Vec::new()),
        ("http", b"HTTP/1.1 2xx Fine\r\n\r\n".into()),
        ("http", build_raw_response(200, "Content-Encoding: zstd\r\n", b"?")),
        ("http", build_raw_response(200, "Content-Length: 99\r\n", PAGE)),
        ("http", build_raw_response(302, "Location: /page\r\n", b"")),
    ] {
        let description = String::from_utf8_lossy(&response).into_owned();
        let url = serve_raw(scheme, move |_| response.clone()).await;
        std::assert_matches!(build_fetcher().check_link(&url).await, Blocked(_), "{description:?}");
    }
}

/// A missing intermediate certificate fails in the same way: the issuer is unknown.
#[tokio::test]
async fn a_certificate_of_an_unknown_issuer_is_refused_and_not_failing() {
    let arguments = "req -x509 -newkey rsa:2048 -nodes -days 2 -keyout /dev/stdout -subj /CN=localhost \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    let pem = Command::new("openssl").args(arguments.split_whitespace()).output().unwrap().stdout;
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(
            vec![CertificateDer::from_pem_slice(&pem).unwrap()],
            PrivateKeyDer::from_pem_slice(&pem).unwrap(),
        );
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config.unwrap()));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}/", listener.local_addr().unwrap()).parse().unwrap();
    let server =
        tokio::spawn(
            async move { acceptor.accept(listener.accept().await.unwrap().0).await.is_ok() },
        );
    std::assert_matches!(build_fetcher().check_link(&url).await, Blocked(reason) if reason.contains("invalid peer certificate"));
    assert!(!server.await.unwrap(), "the handshake was completed");
}

#[tokio::test]
async fn interstitials_refreshes_and_retry_after_are_recognised() {
    let site = TestSite::new(|path| match path {
        "/video" => build_redirect(302, "/consent"),
        "/consent" => build_html_response(include_str!("../../../../tests/cases/web/consent-page-german.html")),
        "/parked" => build_html_response(include_str!("../../../../tests/cases/web/parked-name-for-sale.html")),
        "/old" => build_html_response(include_str!("../../../../tests/cases/web/meta-refresh.html")),
        "/reloads" => build_html_response("<title>Rye</title><meta http-equiv=refresh content='600; url=/new-b'>"),
        "/scripted" => build_html_response("<title>Rye</title><noscript><meta http-equiv=refresh content='0; url=/new-b'></noscript>"),
        "/busy" => build_response(503, &[("retry-after", "120")], ""),
        _ => build_html_response(PAGE),
    })
    .await;
    let check_link = async |path| build_fetcher().check_link(&site.build_url(path)).await;
    std::assert_matches!(check_link("/video").await, Blocked(reason) if reason.contains("cookies"));
    assert_eq!(check_link("/parked").await, Parked);
    std::assert_matches!(check_link("/old").await, Moved { to, .. } if to == site.build_url("/new-b"));
    std::assert_matches!(check_link("/reloads").await, Reachable(_));
    std::assert_matches!(check_link("/scripted").await, Reachable(_));
    assert_eq!(check_link("/busy").await, Postponed(Duration::from_secs(120)));
}
