use std::process::Stdio;

use hamcod_tests::{DataDirectory, STARTER_PATH, Server};
use serde_json::json;

use crate::{build_row, sample_rows};

#[tokio::test]
async fn every_command_works_beside_a_running_server() {
    let directory = DataDirectory::empty()
        .with_name(&format!("{}data", "a-path-too-long-for-a-socket/".repeat(5)));
    let server = directory.start_server().await;
    server.create_visitor().get("/").await.assert_contains("Nothing is listed here yet");
    assert!(directory.run_expecting_error(&["train"]).contains("the directory is empty"));

    assert_eq!(directory.import_rows(&sample_rows())["added"], 6);
    server.create_visitor().get("/browse/Food/Bread").await.assert_contains("Loaves");
    assert_eq!(server.create_visitor().get_json("/search?q=rennet").await["total"], 1);
    let trained = directory.run_json(&["train"]);
    assert_eq!(
        trained["generation"],
        server.create_visitor().get_json("/model").await["generation"]
    );
    assert_eq!(directory.export_rows().len(), 6);

    directory.write_rows(
        "new.jsonl",
        &[
            build_row("A", "bicycle gears", &[]),
            build_row("B", "zzxq", &[]),
            build_row("C", "blue cheese", &[]),
        ],
    );
    let results = directory.run_json_lines(&["classify", "new.jsonl"]);
    assert_eq!(results[0]["alternatives"][0]["category"], json!(["Sport", "Cycling"]));
    assert_eq!(results[1]["category"], json!([]));
    assert_eq!(results[2]["alternatives"][0]["category"], json!(["Food", "Cheese"]));
    assert_eq!(directory.export_rows().len(), 6, "classifying changes nothing");

    assert!(
        directory
            .run_command(&["user", "add", "admin@example.org", "--role", "admin"])
            .starts_with(&server.origin)
    );
    server
        .create_api_client(&directory.run_command(&["token", "create", "admin@example.org"]))
        .get_json("/suggestions")
        .await;
    assert!(
        directory
            .run_expecting_error(&["token", "create", "nobody@example.org"])
            .contains("no user nobody@example.org")
    );
    assert!(directory.run_expecting_error(&["serve"]).contains("being served already"));
    server.stop_gracefully();
}

#[test]
fn one_command_can_be_piped_into_another_with_no_server() {
    let directory = DataDirectory::with_starter();
    let mut export =
        directory.build_command(&["export"]).stdout(std::process::Stdio::piped()).spawn().unwrap();
    let classified = directory
        .build_command(&["classify", "-"])
        .stdin(export.stdout.take().unwrap())
        .output()
        .unwrap();
    assert!(export.wait().unwrap().success() && classified.status.success());
    assert!(String::from_utf8(classified.stdout).unwrap().lines().count() > 600);
}

#[test]
fn concurrent_commands_share_the_data_directory() {
    let directory = DataDirectory::empty();
    let start_import = |(index, row)| {
        let file = format!("{index}.jsonl");
        directory.write_rows(&file, &[row]);
        directory.build_command(&["import", &file]).stdout(Stdio::null()).spawn().unwrap()
    };
    let imports: Vec<_> = sample_rows().into_iter().enumerate().map(start_import).collect();
    for mut import in imports {
        assert!(import.wait().unwrap().success());
    }
    assert_eq!(directory.export_rows().len(), 6);
}

#[test]
fn evaluate_scores_held_out_pages_and_needs_no_data_directory() {
    let directory = DataDirectory::empty();
    let starter = std::fs::read_to_string(STARTER_PATH).unwrap();
    let select_lines = |held_out: bool| -> String {
        let lines = starter.lines().enumerate().filter(|(index, _)| (index % 5 == 0) == held_out);
        lines.map(|(_, line)| format!("{line}\n")).collect()
    };
    directory.write_file("train.jsonl", select_lines(false));
    directory.write_file("test.jsonl", select_lines(true));
    let scores =
        directory.run_json(&["evaluate", "--train", "train.jsonl", "--test", "test.jsonl"]);
    let get_score = |name: &str| scores[name].as_f64().unwrap();
    assert!(
        get_score("exact") > 70.0
            && get_score("top_level") >= get_score("exact")
            && get_score("precision") > 80.0,
        "{scores}"
    );
    assert!(!directory.path("data").exists());

    directory.write_rows("unfiled.jsonl", &[build_row("A", "words", &[])]);
    assert!(
        directory
            .run_expecting_error(&["evaluate", "--train", "unfiled.jsonl", "--test", "test.jsonl"])
            .contains("no page has a category")
    );
}

#[tokio::test]
async fn settings_come_from_the_file_and_variables_override_them() {
    let directory = DataDirectory::with_rows(&sample_rows());
    directory.write_file("data/hamcod.toml", "nmae = 'Larder'");
    let error = directory.run_expecting_error(&["serve"]);
    assert!(error.contains("nmae") && error.contains("hamcod.toml"), "{error}");

    directory.write_file("data/hamcod.toml", "name = 'Larder'\ntagline = 'From the file'");
    let directory = directory.with_setting("TAGLINE", "From the variable");
    directory
        .start_server()
        .await
        .create_visitor()
        .get("/")
        .await
        .assert_contains("Larder")
        .assert_contains("From the variable");
    assert!(
        directory
            .with_setting("SMTP_URL", "smtp://127.0.0.1:1")
            .run_expecting_error(&["serve"])
            .contains("mail_from")
    );
}

#[tokio::test]
async fn the_demo_uses_its_own_data_directory_and_prints_its_links() {
    let directory = DataDirectory::empty();
    assert!(
        directory
            .run_expecting_error(&["serve", "--demo", "--listen", "0.0.0.0:0"])
            .contains("loopback only")
    );
    let server = Server::start(&directory, &["--demo"]).await;
    let visitor = server.create_visitor();
    let admin = server.create_visitor();
    visitor
        .submit_suggestion(
            json!({ "kind": "flag", "url": crate::LICHESS_URL, "email": crate::VISITOR_EMAIL }),
        )
        .await;
    visitor
        .post_form(&server.wait_for_printed_link("Confirm your suggestion").await, &[])
        .await
        .assert_status(200);
    admin
        .post_form(&server.wait_for_printed_link("Sign in as").await, &[])
        .await
        .assert_contains("Lichess");

    assert_eq!(directory.path("data/demo/mail").read_dir().unwrap().count(), 1);
    assert!(!directory.path("data/store").exists());
}
