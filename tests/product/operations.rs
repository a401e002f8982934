use hamcod_tests::{
    Browser, DataDirectory, JavaScript, Nginx, SmtpSecurity, SmtpServer, TestResponse, wait_until,
};
use serde_json::json;

use crate::{build_move_suggestion, sample_rows};

#[tokio::test]
async fn doctor_sends_a_test_mail_and_reports_failed_checks() {
    let smtp = SmtpServer::prepare(SmtpSecurity::Tls);
    let directory = DataDirectory::empty().with_smtp(&smtp);
    assert!(directory.run_expecting_error(&["doctor"]).contains("need mending: mail"));
    let smtp = smtp.start().await;
    assert!(
        directory
            .run_command(&["doctor", "--to", "me@example.org"])
            .contains("has gone to me@example.org")
    );
    smtp.wait_for_mail("me@example.org", "A test mail").await;
    assert!(!directory.path("data").exists(), "it changes nothing");

    let directory = directory.with_setting("DATABASE_URL", "https://me:secret@db.example");
    let error = directory.run_expecting_error(&["doctor"]);
    assert!(error.contains("HAMCOD_DATABASE_URL") && !error.contains("secret"), "{error}");
}

#[cfg(target_os = "linux")]
#[test]
fn missing_ca_certificates_are_reported() {
    let directory = DataDirectory::with_rows(&sample_rows());
    for arguments in [&["doctor"][..], &["crawl", "http://127.0.0.1:9/"]] {
        let mut command = directory.build_command(arguments);
        let output = command.env("SSL_CERT_FILE", "/dev/null").env_remove("SSL_CERT_DIR").output();
        let output = output.unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(!output.status.success() && text.contains("No CA certificates"), "{text}");
    }
}

#[tokio::test]
async fn metrics_are_for_admins_and_name_no_page() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    server.create_visitor().get("/browse/Food/Bread").await.assert_status(200);
    server.create_visitor().get("/metrics").await.assert_status(401);
    let metrics = server
        .create_api_client(&directory.create_token("admin@example.org", &["admin"]))
        .get("/metrics")
        .await;
    let count = "hamcod_request_duration_seconds_count{route=\"/browse/{*path}\",status=\"200\"} 1";
    metrics.assert_contains("hamcod_listings 6").assert_omits(200, count, &["Bread"]);
}

#[tokio::test]
async fn the_health_check_fails_once_a_storage_error_has_stopped_the_background_work() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let token = directory.create_token("admin@example.org", &["admin"]);
    let directory = directory.with_file_size_limit(Some(1 << 20));
    let server = directory.start_server().await;
    server.create_visitor().get("/healthz").await.assert_status(200).assert_contains("ok");
    let admin = server.create_api_client(&token);
    for index in 0.. {
        let description = "word ".repeat(10_000);
        let body =
            json!({ "category": [], "name": format!("Name {index}"), "description": description });
        if admin.post_json("/categories/create", body).await.status != 200 {
            break;
        }
    }
    let get_failure = async || {
        Some(server.create_visitor().get("/healthz").await)
            .filter(|response| response.status == 503)
    };
    wait_until("/healthz to fail", get_failure).await.assert_omits(
        503,
        "storage error",
        &["data/"],
    );
}

#[tokio::test]
async fn a_page_is_compressed_and_sent_again_only_once_it_has_changed() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let get_with_header = |name, value: &str| {
        TestResponse::from_request(
            visitor.build_request("GET", "/browse/Food/Bread").header(name, value),
        )
    };
    let first = get_with_header("accept-encoding", "gzip").await;
    assert_eq!(
        [&first.headers["content-encoding"], &first.headers["cache-control"]],
        ["gzip", "public, no-cache"]
    );
    let etag = first.headers["etag"].to_str().unwrap();
    get_with_header("if-none-match", etag).await.assert_status(304);
    admin.suggest_and_approve(build_move_suggestion("Crumb", &["Sport"])).await;
    get_with_header("if-none-match", etag).await.assert_omits(200, "Loaves", &["Crumb"]);
    assert_eq!(admin.get("/").await.headers["cache-control"], "private, no-cache");
}

#[tokio::test]
async fn the_moderation_ui_and_its_islands_work_behind_nginx_under_a_path() {
    let nginx = Nginx::prepare();
    let directory = DataDirectory::with_rows(&sample_rows())
        .with_setting("PUBLIC_URL", &nginx.get_url())
        .with_setting("TRUSTED_PROXIES", "127.0.0.1");
    let server = directory.start_server().await;
    let nginx = nginx.start(&server.origin).await;
    server.create_visitor().submit_suggestion(build_move_suggestion("Crumb", &["Sport"])).await;
    let browser = Browser::sign_in_as_admin(JavaScript::On, &directory).await;
    browser.press_keys_and_submit("a").await;
    browser.wait_for_text("Approved moving").await;

    // Larger than nginx's default body size limit.
    directory
        .write_rows("long.jsonl", &[json!({ "title": "Long", "text": "word ".repeat(400_000) })]);
    browser.click_text("Import and export").await;
    browser.type_into("file", directory.path("long.jsonl").to_str().unwrap()).await;
    browser.click_text("Preview").await;
    browser.wait_for_text("1 to add").await;
    browser.navigate_to(&nginx.get_url()).await;
    browser.click_text("Sport").await;
    browser.wait_for_text("Crumb").await;

    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let get_url =
        async |url: String| hamcod_tests::TestResponse::from_request(client.get(url)).await;
    get_url(nginx.get_url().replace("/guides", "/robots.txt"))
        .await
        .assert_contains("Disallow: /guides/search");
    drop(server);
    for path in ["/search?q=logged", "/sign-in/unspent"] {
        get_url(nginx.get_url() + path).await.assert_status(502);
    }
    let error_log = nginx.read_error_log();
    assert!(error_log.contains("q=logged") && !error_log.contains("unspent"), "{error_log}");
}

#[test]
fn foreign_files_in_the_data_directory_are_preserved() {
    let directory = DataDirectory::empty();
    directory.write_file("data/search/notes.txt", "mine");
    directory.write_rows("rows.jsonl", &sample_rows());
    assert!(directory.run_expecting_error(&["import", "rows.jsonl"]).contains("is not HAMCOD's"));

    let directory = DataDirectory::with_rows(&sample_rows());
    directory.write_file("data/search/notes.txt", "mine");
    directory.write_file("data/search/meta.json", "{ cut");
    assert!(directory.run_command(&["check"]).contains("Rebuilt the search index"));
    assert!(directory.path("data/search/notes.txt").exists());
}
