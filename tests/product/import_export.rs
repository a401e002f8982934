//! Uploads, partial imports, and exports in each format.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use hamcod_tests::{Browser, DataDirectory, JavaScript, TestClient, TestResponse, wait_until};
use serde_json::{Value, json};

use crate::{build_row, build_url, sample_rows};

const BOOKMARKS: &str = r#"<!DOCTYPE NETSCAPE-Bookmark-file-1>
<DL><p><DT><H3>Recipes</H3><DL><p>
<DT><A HREF="https://rye.example/" TAGS="weekend">Rye</A>
<DT><A HREF="javascript:void(0)">A script</A>
</DL><p></DL>"#;

/// Each listing's category, title and description.
fn list_exported_texts(directory: &DataDirectory) -> Vec<String> {
    let rows = directory.export_rows().into_iter().filter(|row| row["title"].is_string());
    let mut rows: Vec<_> = rows
        .map(|row| {
            json!([row["category"], row["url"], row["title"], row["description"]]).to_string()
        })
        .collect();
    rows.sort();
    rows
}

#[tokio::test]
async fn an_upload_is_previewed_then_imported_with_a_report() {
    let directory = DataDirectory::with_rows(&sample_rows());
    directory.write_file("my bookmarks.html", BOOKMARKS);
    let server = directory.start_server().await;
    let browser = Browser::sign_in_as_admin(JavaScript::Off, &directory).await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    browser.click_text("Import and export").await;
    browser.type_into("file", directory.path("my bookmarks.html").to_str().unwrap()).await;
    browser.fill_and_submit("Beneath this category", "Food", "Preview").await;
    browser.find_element("//main[contains(., '1 to add')][contains(., 'Food › Recipes')]//li[starts-with(., 'my-bookmarks.html, line 4')]").await;
    assert_eq!(admin.get_listings(&build_url("Rye")).await, Value::Null);
    browser.click_text("Import it").await;
    browser.wait_for_text("Imported my-bookmarks.html").await;
    assert_eq!(admin.get_json("/search?q=weekend").await["results"][0]["tags"], json!(["weekend"]));
    assert_eq!(
        server.create_visitor().get_listings(&build_url("Rye")).await,
        Value::Null,
        "bookmarks are private"
    );
    assert_eq!(directory.path("data/run/uploads").read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn only_an_admin_uploads_and_a_file_may_be_larger_than_a_request() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let [admin, moderator] = [("admin@example.org", "admin"), ("keeper@example.org", "moderator")]
        .map(|(email, role)| server.create_api_client(&directory.create_token(email, &[role])));
    let rows: String = (0..120)
        .map(|index| {
            format!("{}\n", build_row(&format!("Long {index}"), &"word ".repeat(10_000), &["Long"]))
        })
        .collect();
    for (client, status) in [(&server.create_visitor(), 401), (&moderator, 403)] {
        for path in ["/api/v1/imports", "/moderate/transfer/upload"] {
            client.post_form(path, &[]).await.assert_status(status);
        }
    }
    let send = async |body: String| {
        TestResponse::from_request(
            admin.build_request("POST", "/api/v1/imports?name=../x.jsonl").body(body),
        )
        .await
        .assert_status(202)
        .json()["id"]
            .clone()
    };
    let wait_for_stage = async |id: &Value, stage: &str| {
        wait_until(stage, async || {
            Some(admin.get_json(&format!("/imports/{id}")).await)
                .filter(|upload| upload["stage"] == stage)
        })
        .await
    };
    let id = send(rows).await;
    wait_for_stage(&id, "previewed").await;
    admin.post_json(&format!("/imports/{id}/start"), json!({})).await.assert_status(202);
    assert_eq!(wait_for_stage(&id, "done").await["tally"]["added"], 120);
    admin.post_json(&format!("/imports/{id}/start"), json!({})).await.assert_status(409);
    let error = wait_for_stage(&send("%PDF-1.7".into()).await, "failed").await["error"].to_string();
    assert!(
        error.contains("x.jsonl") && error.contains("PDF") && !error.contains("uploads"),
        "{error}"
    );
}

#[test]
fn every_format_preserves_the_tree_and_text_of_the_directory_or_a_branch() {
    let special_rows = [
        build_row("Formula", "=SUM(A1) & <b>[more]</b>", &["Food", "CI/CD"]),
        build_row("Crumb", "Worded apart.", &["Sport"]),
    ];
    let directory = DataDirectory::with_rows(&[sample_rows(), special_rows.to_vec()].concat());
    let all = list_exported_texts(&directory);
    let food: Vec<_> = all.iter().filter(|row| row.starts_with("[[\"Food")).cloned().collect();
    for format in ["jsonl", "bookmarks", "csv", "markdown"] {
        for (branch, expected) in [("", &all), ("Food", &food)] {
            let copy = DataDirectory::empty();
            copy.write_file(
                "exported",
                directory.run_command(&["export", "--format", format, "--branch", branch]),
            );
            copy.run_command(&["import", "exported"]);
            assert_eq!(list_exported_texts(&copy), *expected, "{format}");
        }
    }
}

#[tokio::test]
async fn an_export_contains_only_what_the_client_may_read() {
    let private_rows = ["Food", "Sport"].map(|top| json!({ "title": format!("Secret {top}"), "category": [top, "Hidden"], "private": true }));
    let directory = DataDirectory::with_rows(&[sample_rows(), private_rows.to_vec()].concat());
    let server = directory.start_server().await;
    let moderator = server.create_api_client(
        &directory.create_token("food@example.org", &["moderator", "--branch", "Food"]),
    );
    server.create_visitor().get("/api/v1/export").await.assert_status(401);
    for format in ["jsonl", "csv"] {
        moderator.post_form("/moderate/export", &[("format", format)]).await.assert_omits(
            200,
            "Secret Food",
            &["Sport"],
        );
        moderator.get(&format!("/api/v1/export?format={format}&branch=Sport")).await.assert_omits(
            200,
            "Spokes",
            &["Hidden"],
        );
        let public = directory.run_command(&["export", "--format", format, "--public"]);
        assert!(public.contains("Spokes") && !public.contains("Hidden"), "{public}");
        assert!(directory.run_command(&["export", "--format", format]).contains("Secret Sport"));
    }
}

#[tokio::test]
async fn one_branch_of_a_directory_is_imported_with_its_attribution() {
    let directory = DataDirectory::empty();
    directory.write_file(
        "curlie/rdf-Top-s.tsv",
        "1\tArts\t0\t\n2\tArts/Film\t1\tMoving pictures\n3\tSports\t1\t\n",
    );
    directory.write_file("curlie/rdf-Top-c.tsv", "https://reels.example/\tReels\tOld films.\t2\nhttps://goals.example/\tGoals\tFootball.\t3\n");
    assert!(
        directory
            .run_expecting_error(&["import", "curlie", "--branch", "Jam"])
            .contains("no row lies in")
    );
    assert_eq!(directory.run_json(&["import", "curlie", "--branch", "arts/film"])["read"], 1);
    let copy = DataDirectory::with_rows(&directory.export_rows());
    let server = copy.start_server().await;
    server
        .create_visitor()
        .get("/browse/Arts/Film")
        .await
        .assert_contains("Reels")
        .assert_contains("Moving pictures")
        .assert_contains("curlie.org");
    server.create_visitor().get("/").await.assert_omits(200, "Arts", &["Sports"]);
}

#[test]
fn the_lab_and_completions_need_no_data_directory() {
    let directory = DataDirectory::empty();
    let starter = hamcod_tests::STARTER_PATH;
    directory.run_command(&[
        "evaluate",
        "--train",
        starter,
        "--test",
        starter,
        "--report",
        "report.html",
    ]);
    assert!(std::fs::read_to_string(directory.path("report.html")).unwrap().contains("Chess"));
    assert!(directory.run_json(&["lab", "cross-validate", starter]).is_object());
    assert!(directory.run_command(&["completions", "bash"]).contains("cross-validate"));
    assert!(!directory.path("data").exists());
}

/// Uploads a file, and returns the upload once its preview has ended.
pub async fn preview_upload(admin: &TestClient, name: &str, content: Vec<u8>) -> Value {
    let request =
        admin.build_request("POST", &format!("/api/v1/imports?name={name}")).body(content);
    wait_for_upload(
        admin,
        &TestResponse::from_request(request).await.assert_status(202).json()["id"],
    )
    .await
}

async fn wait_for_upload(admin: &TestClient, id: &Value) -> Value {
    wait_until("the upload", async || {
        let upload = admin.get_json(&format!("/imports/{id}")).await;
        (upload["stage"] != "previewing" && upload["stage"] != "importing").then_some(upload)
    })
    .await
}

pub fn compress(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// A gzip file of `row_count` rows, of which only `distinct_count` differ, without its last bytes.
fn build_truncated_file(row_count: usize, distinct_count: usize) -> Vec<u8> {
    let build_site =
        |index| build_row(&format!("Site {}", index % distinct_count), "Bread.", &["Food"]);
    let text: String = (0..row_count).map(|index| format!("{}\n", build_site(index))).collect();
    let mut bytes = compress(&text);
    bytes.truncate(bytes.len() - 20);
    bytes
}

#[tokio::test]
async fn a_failed_preview_reports_that_nothing_was_imported() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let upload = preview_upload(&admin, "cut.jsonl.gz", build_truncated_file(1000, 1000)).await;
    assert_eq!((&upload["stage"], &upload["tally"]["added"]), (&json!("failed"), &json!(0)));
    assert_eq!(upload["dry_run"], true);
    for prefix in ["/api/v1/imports", "/moderate/transfer"] {
        let report = admin.get(&format!("{prefix}/{}", upload["id"])).await.assert_status(200);
        report.assert_contains("ends early").assert_omits(200, "nothing was imported", &[" added"]);
    }
    assert_eq!(admin.get_listings(&build_url("Site 0")).await, Value::Null);
}

#[tokio::test]
async fn a_failed_import_reports_what_it_added() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let id = &preview_upload(&admin, "cut.jsonl.gz", build_truncated_file(23_000, 7)).await["id"];
    let report_path = format!("/moderate/transfer/{id}");
    admin
        .get(&report_path)
        .await
        .assert_contains("7 to add")
        .assert_contains("only the start of the file");
    admin.post_json(&format!("/imports/{id}/start"), json!({})).await.assert_status(202);
    let upload = wait_for_upload(&admin, id).await;
    assert_eq!((&upload["stage"], &upload["tally"]["added"]), (&json!("failed"), &json!(7)));
    admin.get(&report_path).await.assert_contains("The import stopped after adding 7 pages");

    directory.write_file("cut.jsonl.gz", build_truncated_file(1000, 7));
    let error = directory.run_expecting_error(&["picks", "import", "cut.jsonl.gz"]);
    assert!(error.contains("stopped after adding or marking 7 items"), "{error}");
}
