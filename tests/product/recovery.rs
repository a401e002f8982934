use hamcod_tests::{DataDirectory, wait_until};
use serde_json::json;

use crate::{LICHESS_URL, build_row, build_url, sample_rows};

#[tokio::test]
async fn an_approval_survives_a_kill_before_the_model_has_learned_it() {
    let directory = DataDirectory::with_starter();
    let token = directory.create_token("admin@example.org", &["admin"]);
    let server = directory.start_server().await;
    let page = server.create_visitor().get_json(&format!("/pages?url={LICHESS_URL}")).await;
    server
        .create_api_client(&token)
        .suggest_and_approve(
            json!({ "kind": "move", "url": LICHESS_URL, "category": ["Home", "Pets"] }),
        )
        .await;
    drop(server);

    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    assert_eq!(visitor.get_listings(LICHESS_URL).await, json!([[["Home", "Pets"], "person"]]));
    let model = visitor.wait_for_training().await;
    assert!(
        model["last_retrained"].as_array().unwrap().len() < 10,
        "only the touched nodes: {model}"
    );
    let document = json!({ "title": page["title"], "description": page["description"] });
    assert_eq!(visitor.get_top_category(document).await, json!(["Home", "Pets"]));
    wait_until("search", async || {
        (visitor.get_json("/search?q=lichess&in=Home").await["total"] == 1).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_damaged_model_and_index_are_rebuilt_from_the_store() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let generation = directory.run_json(&["train"])["generation"].as_u64();
    let mut model = std::fs::read(directory.path("data/model")).unwrap();
    let middle = model.len() / 2;
    model[middle] ^= 1;
    directory.write_file("data/model", model);
    directory.write_file("data/search/meta.json", "{ cut");

    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    assert!(visitor.wait_for_training().await["generation"].as_u64() > generation);
    assert_eq!(
        visitor.get_top_category(json!({ "text": "blue cheese" })).await,
        json!(["Food", "Cheese"])
    );
    wait_until("search", async || {
        (visitor.get_json("/search?q=cheese").await["total"] == 2).then_some(())
    })
    .await;
    assert!(
        server.read_output().contains("will be trained again")
            && server
                .read_output()
                .contains("will be built again: one of its files is missing or damaged")
    );
}

#[tokio::test]
async fn an_import_interrupted_by_a_kill_can_be_run_again() {
    let directory = DataDirectory::empty();
    let rows: Vec<_> = (0..12_000)
        .map(|index| build_row(&format!("Site {index}"), "", &[&format!("Shelf {}", index % 7)]))
        .collect();
    directory.write_rows("many.jsonl", &rows);
    let server = directory.start_server().await;
    let mut command = directory.build_command(&["import", "many.jsonl"]);
    let import = command
        .stdout(std::process::Stdio::piped())
        .stderr(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    wait_until("the first batch", async || {
        server.create_visitor().get_listings(&build_url("Site 0")).await.as_array().cloned()
    })
    .await;
    drop(server);
    import.wait_with_output().unwrap();

    assert!(directory.run_json(&["import", "many.jsonl"])["duplicates"].as_u64() >= Some(2000));
    let server = directory.start_server().await;
    server.create_visitor().get("/").await.assert_contains("12,000 listings");
    assert_eq!(server.create_visitor().get_json("/search?q=site").await["total"], 12_000);
}
