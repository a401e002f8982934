use std::net::TcpListener;

use hamcod_tests::{DataDirectory, MockHub, TestClient, wait_until};
use serde_json::{Value, json};

use crate::backup_file::Backup;
use crate::{build_row, build_url, create_private_row, sample_rows};

/// Shares no word with any page of `sample_rows`.
const UNSEEN_WORDS: &str = "Camembert, gouda, brie and cheddar";
const EVALUATE: [&str; 5] = ["evaluate", "--train", "rows.jsonl", "--test", "rows.jsonl"];

/// The category that the `classify` command finds most likely for `UNSEEN_WORDS`.
fn classify_unseen_words(directory: &DataDirectory) -> Value {
    directory.write_rows("unseen.jsonl", &[json!({ "description": UNSEEN_WORDS })]);
    let result = &directory.run_json_lines(&["classify", "unseen.jsonl"])[0];
    result["alternatives"][0]["category"].clone()
}

fn generate_russian_rows(count: usize, private: bool) -> Vec<Value> {
    let create_row = if private { create_private_row } else { build_row };
    let description = "Лучшие рецепты хлеба для всей семьи";
    (0..count).map(|index| create_row(&format!("{index}"), description, &["Рецепты"])).collect()
}

fn is_multilingual(model: &str) -> bool {
    model.contains("multilingual")
}

async fn wait_for_embedding_state(client: &TestClient, expected: bool) {
    let is_ready =
        async || (client.wait_for_training().await["embeddings"] == expected).then_some(());
    wait_until("the model to follow the switch", is_ready).await;
}

#[test]
fn by_default_an_import_is_filed_with_a_model_that_is_downloaded_once_per_user() {
    let hub = MockHub::start();
    let directory = DataDirectory::empty().with_hub(&hub);
    let topics = [
        ("Bread", ["sourdough", "rye", "flour", "yeast", "dough"]),
        ("Cheese", ["milk", "rennet", "dairies", "ripening", "cheese"]),
        ("Cycling", ["bicycle", "wheels", "gears", "pedals", "spokes"]),
    ];
    let rows = topics.iter().flat_map(|&(category, words)| {
        (0..10).map(move |index| {
            let url = build_url(&format!("{}{index}", words[0].len()));
            let description = format!("Guide {}", words[index % 5]);
            json!({ "url": url, "description": description, "category": [category] })
        })
    });
    directory.import_rows(&rows.collect::<Vec<_>>());
    directory.import_rows(&[json!({ "description": UNSEEN_WORDS })]);
    let exported = directory.export_rows();
    let filed = exported.iter().find(|row| row["description"] == UNSEEN_WORDS).unwrap();
    assert_eq!([&filed["placed_by"], &filed["category"]], [&json!("machine"), &json!(["Cheese"])]);
    let downloads = hub.list_downloads();
    assert!(matches!(&downloads[..], [model] if !is_multilingual(model)), "{downloads:?}");

    let request_count = hub.count_requests();
    let other = DataDirectory::empty().with_hub(&hub);
    other.import_rows(&sample_rows());
    assert_eq!(classify_unseen_words(&other), json!(["Food", "Cheese"]));
    assert_eq!(other.run_json(&EVALUATE)["embedding_model"], downloads[0]);
    assert_eq!(hub.count_requests(), request_count);
}

#[test]
fn words_alone_and_commands_that_need_no_model_send_no_request() {
    let hub = MockHub::start();
    let directory = DataDirectory::empty().with_hub(&hub).with_setting("EMBEDDINGS", "false");
    directory.import_rows(&sample_rows());
    assert_eq!(classify_unseen_words(&directory), json!(null));
    assert_eq!(directory.run_json(&EVALUATE)["embedding_model"], json!(null));

    let directory = directory.with_hub(&hub);
    let by_words = directory.run_json(&[&EVALUATE[..], &["--no-embeddings"]].concat());
    assert_eq!(by_words["embedding_model"], json!(null));
    let run_commands_without_model = || {
        for command in [&["export"][..], &["user", "list"], &["backup", "all.backup"]] {
            assert_eq!(directory.run_with_stderr(command).1, "", "{command:?}");
        }
    };
    run_commands_without_model();
    assert_eq!(hub.count_requests(), 0);

    // A command that opens the damaged model reports it.
    directory.run_command(&["train"]);
    let saved_model = std::fs::read(directory.path("data/model")).unwrap();
    let cached_files = walkdir::WalkDir::new(hub.cache_home()).into_iter().map(Result::unwrap);
    for weights in cached_files.filter(|entry| entry.file_name() == "model.safetensors") {
        std::fs::write(weights.path(), []).unwrap();
    }
    run_commands_without_model();
    assert_eq!(std::fs::read(directory.path("data/model")).unwrap(), saved_model);
    assert!(directory.run_with_stderr(&["train"]).1.contains("model.safetensors"));
}

#[test]
fn a_refused_connection_falls_back_to_words_until_the_hub_is_back() {
    let hub = MockHub::start();
    let closed_address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let directory = DataDirectory::empty()
        .with_hub(&hub)
        .with_variable("HF_ENDPOINT", &format!("http://{closed_address}"));
    directory.write_rows("rows.jsonl", &sample_rows());
    assert!(directory.run_with_stderr(&["import", "rows.jsonl"]).1.contains("word features only"));
    assert_eq!(classify_unseen_words(&directory), json!(null));
    let (scores, note) = directory.run_with_stderr(&EVALUATE);
    assert!(scores.contains("with words alone") && note.contains("unavailable"), "{scores}{note}");
    let error = directory.run_expecting_error(&[&EVALUATE[..], &["--embeddings"]].concat());
    assert!(error.contains("cannot download"), "{error}");

    assert_eq!(classify_unseen_words(&directory.with_hub(&hub)), json!(["Food", "Cheese"]));
}

#[test]
fn a_silent_hub_is_tried_by_one_command_only() {
    let hub = MockHub::start();
    let silent_listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", silent_listener.local_addr().unwrap());
    let directory = DataDirectory::empty().with_hub(&hub).with_variable("HF_ENDPOINT", &endpoint);
    directory.write_rows("rows.jsonl", &sample_rows());
    for command in [&["import", "rows.jsonl"][..], &["train"], &EVALUATE] {
        assert!(directory.run_with_stderr(command).1.contains("unavailable"), "{command:?}");
    }
    silent_listener.set_nonblocking(true).unwrap();
    assert_eq!(silent_listener.incoming().map_while(Result::ok).count(), 1);

    assert_eq!(classify_unseen_words(&directory.with_hub(&hub)), json!(["Food", "Cheese"]));
}

#[tokio::test]
async fn an_upload_is_browsable_and_searchable_while_the_model_downloads() {
    let hub = MockHub::start();
    hub.set_stalled(true);
    let directory = DataDirectory::empty().with_hub(&hub);
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let status = admin.get_json("/embeddings").await;
    assert_eq!([&status["state"], &status["model"]], [&json!("on"), &json!(null)]);

    let body: String = sample_rows().iter().map(|row| format!("{row}\n")).collect();
    let upload = admin.build_request("POST", "/api/v1/imports?name=rows.jsonl").body(body);
    hamcod_tests::TestResponse::from_request(upload).await.assert_status(202);
    let wait_for_stage = async |stage: &str| {
        let has_stage =
            async || (admin.get_json("/imports/1").await["stage"] == stage).then_some(());
        wait_until(stage, has_stage).await;
    };
    wait_for_stage("previewed").await;
    assert_eq!(hub.count_requests(), 0);
    admin.post_json("/imports/1/start", json!({})).await.assert_status(202);
    wait_until("the download", async || hub.list_downloads().pop()).await;
    assert_eq!(admin.get_json("/search?q=rennet").await["results"][0]["title"], "Curds");
    admin.get("/browse/Food/Cheese").await.assert_contains("Curds");
    assert_eq!(admin.get_json("/embeddings").await["state"], "fetching");

    hub.set_stalled(false);
    wait_for_stage("done").await;
    assert_eq!(
        admin.get_top_category(json!({ "text": UNSEEN_WORDS })).await,
        json!(["Food", "Cheese"])
    );
}

#[test]
fn the_first_import_selects_its_model_by_all_of_its_rows() {
    let hub = MockHub::start();
    let directory = DataDirectory::empty().with_hub(&hub);
    directory.write_rows("english.jsonl", &sample_rows());
    directory.write_rows("russian.jsonl", &generate_russian_rows(40, false));
    directory.run_command(&["import", "english.jsonl", "russian.jsonl"]);
    let downloads = hub.list_downloads();
    assert!(matches!(&downloads[..], [model] if is_multilingual(model)), "{downloads:?}");
}

#[tokio::test]
async fn the_model_stays_in_use_until_its_successor_is_downloaded() {
    let hub = MockHub::start();
    let directory = DataDirectory::empty().with_hub(&hub);
    directory.import_rows(&sample_rows());
    let directory = directory.with_variable("HF_ENDPOINT", "invalid-endpoint");
    directory.write_rows("rows.jsonl", &generate_russian_rows(40, false));
    assert!(directory.run_with_stderr(&["import", "rows.jsonl"]).1.contains("stays in use"));
    assert_eq!(classify_unseen_words(&directory), json!(["Food", "Cheese"]));

    hub.set_stalled(true);
    let directory = directory.with_hub(&hub);
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let successor = wait_until("the download", async || hub.list_downloads().get(1).cloned()).await;
    assert!(is_multilingual(&successor));
    let page = json!({ "text": UNSEEN_WORDS });
    assert_eq!(admin.get_top_category(page.clone()).await, json!(["Food", "Cheese"]));
    let generation = admin.wait_for_training().await["generation"].clone();

    hub.set_stalled(false);
    let is_retrained = async || {
        let model = admin.wait_for_training().await;
        (model["generation"] != generation && model["embeddings"] == true).then_some(())
    };
    wait_until("training with the successor", is_retrained).await;
    assert_eq!(admin.get_json("/embeddings").await["model"], successor);
    assert_eq!(admin.get_top_category(page).await, json!(["Food", "Cheese"]));
}

#[tokio::test]
async fn private_pages_select_the_model_only_while_visitors_see_no_category() {
    let hub = MockHub::start();
    let [with_private, without_private] = [(); 2].map(|()| DataDirectory::empty().with_hub(&hub));
    with_private.import_rows(&generate_russian_rows(40, true));
    assert!(is_multilingual(&hub.list_downloads()[0]));

    let mut observations = Vec::new();
    for directory in [with_private, without_private] {
        let server = directory.start_server().await;
        let visitor = server.create_visitor();
        let empty_model = visitor.wait_for_training().await;
        server.stop_gracefully();
        directory.import_rows(&sample_rows());
        let server = directory.start_server().await;
        let visitor = server.create_visitor();
        let model = visitor.wait_for_training().await;
        assert_eq!(model["embeddings"], true);
        let response = visitor.post_json("/classify", json!({ "text": UNSEEN_WORDS })).await;
        observations.push([empty_model, model, response.json()]);
        let token = directory.create_token("admin@example.org", &["admin"]);
        let status = server.create_api_client(&token).get_json("/embeddings").await;
        assert!(!is_multilingual(status["model"].as_str().unwrap()), "{status}");
    }
    assert_eq!(observations[0], observations[1]);
}

#[tokio::test]
async fn an_admins_choice_overrides_the_default_and_survives_a_restart() {
    let hub = MockHub::start();
    let directory = DataDirectory::empty().with_hub(&hub);
    directory.import_rows(&sample_rows());
    let token = directory.create_token("admin@example.org", &["admin"]);
    let server = directory.start_server().await;
    let admin = server.sign_in(&directory, "admin@example.org", &["admin"]).await;
    admin.get("/moderate/vectors").await.assert_contains("size and language");
    admin
        .post_form("/moderate/vectors/off", &[("back", "/moderate/vectors")])
        .await
        .assert_contains("Automatic");
    wait_for_embedding_state(&admin, false).await;
    admin.get("/moderate/inbox").await.assert_omits(200, "Inbox", &["Try sentence vectors"]);
    server.stop_gracefully();
    assert_eq!(classify_unseen_words(&directory), json!(null));

    let server = directory.start_server().await;
    let admin = server.create_api_client(&token);
    let model = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
    admin.post_json("/embeddings/on", json!({ "model": model })).await.assert_status(200);
    wait_for_embedding_state(&admin, true).await;
    let generation = admin.wait_for_training().await["generation"].clone();
    server.stop_gracefully();

    let server = directory.start_server().await;
    let admin = server.create_api_client(&token);
    assert_eq!(admin.wait_for_training().await["generation"], generation);
    let status = admin.get_json("/embeddings").await;
    assert_eq!([&status["state"], &status["model"]], ["on", model]);
    let status = admin.post_json("/embeddings/on", json!({})).await.json();
    assert_eq!(status["model"], hub.list_downloads()[0]);
}

#[tokio::test]
async fn with_the_setting_on_a_new_category_works_from_its_description() {
    let hub = MockHub::start();
    let directory = DataDirectory::empty().with_hub(&hub).with_setting("EMBEDDINGS", "true");
    directory.import_rows(&sample_rows());

    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    admin
        .post_json("/embeddings/off", json!({}))
        .await
        .assert_status(409)
        .assert_contains("setting");
    let new =
        json!({ "category": ["Sport"], "name": "Sailing", "description": "Boats and the sea." });
    admin.post_json("/categories/create", new).await.assert_status(200);
    admin.wait_for_training().await;
    let page = json!({ "text": "Yachts, regattas and ocean voyages" });
    assert_eq!(admin.get_top_category(page).await, json!(["Sport", "Sailing"]));
    assert_eq!(admin.get_json("/browse?category=Sport/Sailing").await["needs_examples"], true);
    let editor = format!("/moderate/categories/{}", admin.get_category_id("Sport/Sailing").await);
    admin.get(&editor).await.assert_contains("This category needs examples");
}

#[tokio::test]
async fn a_broken_embedding_model_is_reported_and_classification_falls_back_to_terms() {
    let directory = DataDirectory::empty()
        .with_setting("EMBEDDINGS", "true")
        .with_setting("EMBEDDING_MODEL", "./broken");
    directory.write_file("broken/config.json", "{");
    directory.write_rows("rows.jsonl", &sample_rows());
    let (_, warnings) = directory.run_with_stderr(&["import", "rows.jsonl"]);
    assert!(warnings.contains("word features only") && warnings.contains("broken"), "{warnings}");
    let error = directory.run_expecting_error(&[
        "evaluate",
        "--train",
        "rows.jsonl",
        "--test",
        "rows.jsonl",
        "--embeddings",
    ]);
    assert!(error.contains("broken"), "{error}");

    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let has_failed =
        async || (admin.get_json("/embeddings").await["state"] == "failed").then_some(());
    wait_until("the failure", has_failed).await;
    admin.get("/moderate").await.assert_contains("filing goes by words");
    admin.get("/moderate/vectors").await.assert_contains("broken").assert_contains("Try again");
    assert_eq!(
        admin.get_top_category(json!({ "text": "blue cheese" })).await,
        json!(["Food", "Cheese"])
    );
}

/// The stored vectors in base64, in which a zero vector is all `A`.
fn list_vectors(backup: &Backup) -> Vec<&str> {
    let records = backup.select_table("embedding").into_iter();
    records.map(|record| record["base64"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn a_read_error_in_the_encoder_is_reported_and_stores_no_zero_vector() {
    let directory = DataDirectory::empty()
        .with_setting("EMBEDDINGS", "true")
        .with_setting("EMBEDDING_MODEL", "./encoder");
    let write_model_file = |file_name: &str| {
        let content = MockHub::build_file("encoder", file_name).unwrap();
        directory.write_file(&format!("encoder/{file_name}"), content);
    };
    for file_name in ["config.json", "tokenizer.json", "model.safetensors"] {
        write_model_file(file_name);
    }
    directory.import_rows(&sample_rows());
    let vector_count = list_vectors(&Backup::create(&directory)).len();
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    wait_for_embedding_state(&admin, true).await;

    directory.write_file("encoder/model.safetensors", []);
    directory.import_rows(&[build_row("Whey", "Rennet and ripening.", &["Food", "Cheese"])]);
    assert_eq!(list_vectors(&Backup::create(&directory)).len(), vector_count);
    let status = admin.get_json("/embeddings").await;
    assert_eq!(status["state"], "failed");
    assert!(status["cause"].as_str().unwrap().contains("model.safetensors"), "{status}");
    wait_for_embedding_state(&admin, false).await;

    write_model_file("model.safetensors");
    admin.post_json("/embeddings/on", json!({})).await.assert_status(200);
    wait_for_embedding_state(&admin, true).await;
    let backup = Backup::create(&directory);
    assert_eq!(list_vectors(&backup).len(), vector_count + 1);
    assert!(list_vectors(&backup).iter().all(|vector| !vector.trim_matches('A').is_empty()));
}

#[test]
fn stored_zero_vectors_are_recomputed() {
    let hub = MockHub::start();
    let create_directory = || DataDirectory::empty().with_hub(&hub);
    let original = create_directory();
    original.import_rows(&sample_rows());
    let expected = Backup::create(&original);
    let mut damaged = Backup::create(&original);
    let (.., record) = damaged.records.iter_mut().find(|record| record.0 == "embedding").unwrap();
    record["base64"] = Value::String("A".repeat(512));

    let restored = create_directory();
    damaged.restore(&restored);
    assert_eq!(list_vectors(&Backup::create(&restored)), list_vectors(&expected));
}

#[tokio::test]
async fn only_an_admin_enables_embeddings_and_a_local_model_path_is_rejected() {
    let hub = MockHub::start();
    let directory = DataDirectory::empty().with_hub(&hub);
    let server = directory.start_server().await;
    let moderator =
        server.create_api_client(&directory.create_token("moderator@example.org", &["moderator"]));
    moderator.post_json("/embeddings/on", json!({})).await.assert_status(403);
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    admin.post_json("/embeddings/on", json!({ "model": "./data" })).await.assert_status(422);
}

#[tokio::test]
async fn similar_sites_exclude_the_page_itself_and_private_pages() {
    let mut private_row =
        build_row("Cellar", "Ripening cheese in caves, with rennet.", &["Food", "Cheese"]);
    private_row["private"] = true.into();
    let similar_row = build_row("Whey", "Rennet for ripening in caves.", &["Food", "Cheese"]);
    let directory =
        DataDirectory::with_rows(&[sample_rows(), vec![private_row, similar_row]].concat());
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let similar = visitor.get_json(&format!("/similar?url={}", build_url("Curds"))).await;
    assert_eq!(similar["items"][0]["title"], "Whey", "{similar}");
    assert!(!["Cellar", "Curds"].iter().any(|name| similar.to_string().contains(name)));
    let page = format!("/page/{}", visitor.get_page_id(&build_url("Curds")).await);
    visitor.get(&page).await.assert_contains("Similar sites").assert_omits(
        200,
        "Whey",
        &["Cellar"],
    );
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    admin.get("/browse/Food/Cheese").await.assert_status(200).assert_contains("Cellar");
}
