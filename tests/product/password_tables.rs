//! A password manager's export is refused on every path by which a file is read.

use hamcod_tests::{DataDirectory, TestResponse, wait_until};
use serde_json::json;

use crate::import_export::{compress, preview_upload};
use crate::sample_rows;

const SAFARI_EXPORT: &str = "Title,URL,Username,Password,Notes,OTPAuth\n\
    bank.example (zelda),https://bank.example/,zelda,hunter2,Zelda's PIN is 1234,\n";

#[track_caller]
fn assert_refused(report: &str, file_name: &str) {
    assert!(report.contains(file_name) && report.contains("“Password”"), "{report}");
    for secret in ["elda", "hunter2", "bank.example"] {
        assert!(!report.contains(secret), "{report}");
    }
}

#[test]
fn a_directory_is_imported_without_its_password_table() {
    let directory = DataDirectory::empty();
    directory.write_file("Safari/Passwords.csv", SAFARI_EXPORT);
    directory.write_file(
        "Safari/Links.csv",
        "url,title,password_required\nhttps://a.example/,Password,no\n",
    );
    let (summary, log) = directory.run_with_stderr(&["import", "Safari"]);
    assert_refused(&log, "Passwords.csv");
    assert!(summary.contains("1 added, 0 duplicates, 1 skipped"), "{summary}");
    let titles: Vec<_> = directory.export_rows().iter().map(|row| row["title"].clone()).collect();
    assert_eq!(titles, ["Password"]);
}

#[tokio::test]
async fn every_command_and_upload_refuses_a_password_table() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let expected_export = directory.export_rows();
    let record = json!({ "url": "https://bank.example/", "title": "zelda", "Password": "hunter2" });
    for (name, content) in [
        ("Passwords.csv", SAFARI_EXPORT.into()),
        ("Passwords.tsv.gz", compress(&SAFARI_EXPORT.replace(',', "\t"))),
        ("Passwords.json", record.to_string().into_bytes()),
    ] {
        directory.write_file(name, &content);
        for command in
            [&["import"][..], &["import", "--dry-run"], &["classify"], &["picks", "import"]]
        {
            assert_refused(&directory.run_expecting_error(&[command, &[name]].concat()), name);
        }
        let upload = preview_upload(&admin, name, content).await;
        assert_eq!(upload["stage"], "failed");
        assert_refused(&upload.to_string(), name);
        admin
            .post_json(&format!("/imports/{}/start", upload["id"]), json!({}))
            .await
            .assert_status(409);
    }

    let body = format!(
        "--end\r\ncontent-disposition: form-data; name=\"file\"; filename=\"Form.csv\"\r\n\r\n{SAFARI_EXPORT}\r\n--end--\r\n"
    );
    let request = admin.build_request("POST", "/moderate/transfer/upload").body(body);
    TestResponse::from_request(request.header("content-type", "multipart/form-data; boundary=end"))
        .await
        .assert_status(200);
    let get_report = async || {
        Some(admin.get("/moderate/transfer/4").await.text)
            .filter(|text| !text.contains("<progress"))
    };
    assert_refused(&wait_until("the preview", get_report).await, "Form.csv");
    assert_eq!(directory.export_rows(), expected_export);
}
