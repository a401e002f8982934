use std::io::{Read, Write};
use std::net::TcpStream;

use futures::future::join_all;
use hamcod_tests::{DataDirectory, TestResponse};
use serde_json::json;

use crate::sample_rows;

#[tokio::test]
async fn requests_over_a_limit_are_rejected_and_the_server_stays_up() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let send = |path: &str, content_type: &str, body: String| {
        TestResponse::from_request(
            visitor.build_request("POST", path).header("content-type", content_type).body(body),
        )
    };
    let nested = format!("{{\"kind\":\"move\",\"category\":{}", "[".repeat(100_000));
    assert!(
        (400..500).contains(&send("/api/v1/suggestions", "application/json", nested).await.status)
    );
    send("/try", "application/x-www-form-urlencoded", "a&".repeat(60_000))
        .await
        .assert_status(422)
        .assert_contains("fields");
    visitor
        .post_json("/classify/batch", json!({ "pages": vec![json!({}); 1001] }))
        .await
        .assert_status(422)
        .assert_contains("1000");
    visitor
        .get(&format!("/search?q={}", "word+".repeat(200)))
        .await
        .assert_status(422)
        .assert_contains("500 characters");
    visitor.get(&format!("/browse/{}", "a/".repeat(2000))).await.assert_status(422);

    let get_status_line = |head: String| {
        let mut stream = TcpStream::connect(&server.origin["http://".len()..]).unwrap();
        let mut line = [0; 12];
        let _ = stream.write_all(head.as_bytes());
        stream.read_exact(&mut line).map(|()| String::from_utf8_lossy(&line).into_owned()).unwrap()
    };
    let oversized_head = "POST /try HTTP/1.1\r\nhost: here\r\ncontent-length: 9000000000\r\n\r\n";
    assert_eq!(
        get_status_line(oversized_head.into()),
        "HTTP/1.1 413",
        "before any of the body has come"
    );
    assert_eq!(
        get_status_line(format!("GET / HTTP/1.1\r\nlong: {}", "a".repeat(64 << 10))),
        "HTTP/1.1 431"
    );
    let chunked = "POST /try HTTP/1.1\r\nhost: here\r\ntransfer-encoding: chunked\r\n\r\n";
    let bytes = (5 << 20) + 1;
    assert_eq!(
        get_status_line(format!("{chunked}{bytes:x}\r\n{}", "a".repeat(bytes))),
        "HTTP/1.1 413"
    );
    visitor.get("/browse/Food").await.assert_status(200);
}

#[tokio::test]
async fn stalled_large_bodies_block_no_other_request_and_release_their_permits() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let open_stalled_request = |_| {
        let mut stream = TcpStream::connect(&server.origin["http://".len()..]).unwrap();
        stream
            .write_all(b"POST /try HTTP/1.1\r\nhost: here\r\ncontent-length: 99999\r\n\r\n")
            .unwrap();
        stream
    };
    let stalled: Vec<_> = (0..40).map(open_stalled_request).collect();
    let large = json!({ "text": "bread ".repeat(12_000) });
    visitor.post_json("/classify", json!({ "text": "bread" })).await.assert_status(200);
    admin.post_json("/classify", large.clone()).await.assert_status(200);
    drop(stalled);
    for response in join_all((0..40).map(|_| visitor.post_json("/classify", large.clone()))).await {
        response.assert_status(200);
    }
}

#[tokio::test]
async fn a_split_with_too_many_parts_or_levels_is_refused() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let too_many_parts = Vec::from_iter((0..=2000).map(|index| index.to_string())).join(",");
    for parts in [too_many_parts.as_str(), "0,0", &"0.".repeat(40)] {
        let form = [("part", parts), ("name-0", "Jam"), ("about-0", "Preserves.")];
        let response = admin.post_form("/moderate/categories/0/split", &form).await;
        response.assert_status(422).assert_contains("at most 2000 parts");
    }
    admin.get("/browse/Jam").await.assert_status(404);
}

/// Routes are read from the source, so new ones are covered too.
#[tokio::test]
async fn no_route_of_a_private_directory_leaks_data_to_a_visitor() {
    let directory = DataDirectory::with_rows(&sample_rows()).with_setting("ACCESS", "private");
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let page = admin.get_page_id(&crate::build_url("Crumb")).await;
    // Positive control: an admin sees each string that a visitor must not.
    admin
        .get("/browse/Food/Bread")
        .await
        .assert_status(200)
        .assert_contains("Crumb")
        .assert_contains("Food");
    admin.get("/api/v1/people").await.assert_status(200).assert_contains("admin@example.org");
    let endpoints = admin.get_json("/openapi.json").await["paths"].clone();
    let mut routes: Vec<_> = endpoints
        .as_object()
        .unwrap()
        .keys()
        .map(|endpoint| format!("/api/v1{endpoint}"))
        .collect();
    let sources = [
        include_str!("../../server/http/src/router.rs"),
        include_str!("../../server/http/src/pages/mod.rs"),
        include_str!("../../server/http/src/moderation/mod.rs"),
        include_str!("../../app/src/routes.rs"),
    ];
    let route = regex::Regex::new(r#"(?:\.route\(\s*|pub const \w+: &str =\s*)"([^"]+)""#).unwrap();
    let parameter = regex::Regex::new(r"\{.*?\}").unwrap();
    routes.extend(route.captures_iter(&sources.concat()).map(|captures| captures[1].to_owned()));
    assert!(routes.len() > 100, "{routes:?}");

    for route in routes {
        let path = route.replace("{page}", &page).replace("{*path}", "Food/Bread");
        let path = parameter.replace_all(&path, "1") + "?q=bread";
        for method in ["GET", "POST"] {
            let response = TestResponse::from_request(
                server
                    .create_visitor()
                    .build_request(method, &path)
                    .json(&json!({ "text": "bread" })),
            )
            .await;
            let is_exempt = ["/sign-", "/forget", "/pkg", "/healthz"]
                .iter()
                .any(|prefix| path.starts_with(prefix));
            let is_denied =
                response.status == 401 || response.text.contains("This directory is private");
            let is_allowed = is_exempt && response.status < 500;
            assert!(is_denied || is_allowed, "{method} {path}: {}", response.status);
            response
                .assert_not_contains("Crumb")
                .assert_not_contains("Food")
                .assert_not_contains("admin@example.org");
        }
    }
}

#[tokio::test]
async fn an_export_to_a_browser_is_streamed() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.sign_in(&directory, "admin@example.org", &["admin"]).await;
    let request = admin.build_request("POST", "/moderate/export").form(&[("format", "jsonl")]);
    let request = request.header("accept", "text/html").header("accept-encoding", "identity");
    let export = TestResponse::from_request(request).await.assert_contains("Crumb");
    assert!(!export.headers.contains_key("content-length"), "the export was buffered");
}
