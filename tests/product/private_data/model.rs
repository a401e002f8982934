//! The public model holds no private words, and the complete one still serves those who may read them.

use hamcod_tests::{DataDirectory, TestClient};
use serde_json::{Value, json};

use super::{
    BREAD, CHEESE, JEWELLERY, create_admin, create_moderator, make_private, wait_until_synchronized,
};
use crate::{build_row, build_url, generate_topic_rows, sample_rows};

fn list_food_rows() -> Vec<Value> {
    [
        generate_topic_rows(BREAD, 30, &["Food", "Bread"]),
        generate_topic_rows(CHEESE, 30, &["Food", "Cheese"]),
    ]
    .concat()
}

async fn classify_text(client: &TestClient, text: &str) -> Value {
    client.post_json("/classify", json!({ "text": text })).await.assert_status(200).json()
}

async fn assert_unknown(client: &TestClient, text: &str) {
    let response = classify_text(client, text).await;
    assert_eq!([&response["terms"], &response["alternatives"]], [&json!([]); 2], "{response}");
}

#[tokio::test]
async fn classifying_guessed_words_does_not_reveal_those_of_a_private_listing() {
    let private = make_private(vec![
        build_row("Clinic", "Oncology biopsy appointment", &["Sport", "Cycling"]),
        build_row("Ring", "Sapphire engraving", &["Gifts"]),
    ]);
    let directory = DataDirectory::with_rows(&[sample_rows(), private].concat());
    let server = directory.start_server().await;
    let guesses = "divorce oncology mortgage biopsy casino appointment lawsuit pregnancy";

    let admin = create_admin(&directory, &server);
    let response = classify_text(&admin, guesses).await;
    let mut terms: Vec<String> = serde_json::from_value(response["terms"].clone()).unwrap();
    terms.sort();
    assert_eq!(terms, ["appointment", "biopsy", "oncology"]);
    assert_eq!(response["alternatives"][0]["category"], json!(["Sport", "Cycling"]));
    assert_eq!(admin.get_top_category(json!({ "text": "sapphire" })).await, json!(["Gifts"]));

    for client in [server.create_visitor(), create_moderator(&directory, &server, "Food")] {
        assert_eq!(
            client.get_top_category(json!({ "text": "rennet" })).await,
            json!(["Food", "Cheese"])
        );
        assert_unknown(&client, "oncology biopsy").await;
        assert_unknown(&client, "sapphire").await;
        assert_eq!(classify_text(&client, guesses).await["terms"], json!([]));
    }
}

#[tokio::test]
async fn the_public_model_learns_what_is_published_and_forgets_what_is_hidden() {
    let listing = build_row("Quiz", "Xylyx", &["Food", "Cheese"]);
    let gifts = generate_topic_rows(JEWELLERY, 2, &["Gifts"]);
    let private = make_private([vec![listing], gifts].concat());
    let directory = DataDirectory::with_rows(&[list_food_rows(), private].concat());
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let admin = create_admin(&directory, &server);
    let listing_changes = ["/listings/publish", "/listings/hide"];
    for ([publish, hide], body, word) in [
        (listing_changes, json!({ "pages": [{ "url": build_url("Quiz") }] }), "xylyx"),
        (["/publish", "/hide"], json!({ "category": "Gifts" }), "sapphire"),
    ] {
        assert_unknown(&visitor, word).await;
        admin.post_json(publish, body.clone()).await.assert_status(200);
        visitor.wait_for_training().await;
        assert_eq!(classify_text(&visitor, word).await["terms"], json!([word]));

        admin.post_json(hide, body).await.assert_status(200);
        visitor.wait_for_training().await;
        assert_unknown(&visitor, word).await;
        assert_eq!(classify_text(&admin, word).await["terms"], json!([word]));
    }
}

#[tokio::test]
async fn a_second_model_exists_only_while_there_is_private_training_data() {
    let directory = DataDirectory::with_rows(&list_food_rows());
    let get_file_size = || std::fs::metadata(directory.path("data/model")).unwrap().len() as f64;
    let single_size = get_file_size();
    // Neither an inbox page nor a machine placement is training data.
    directory.import_rows(&make_private(vec![build_row(
        "Unfiled",
        "Rye flour and yeast dough",
        &[],
    )]));
    assert_eq!(get_file_size(), single_size);

    directory.import_rows(&make_private(vec![build_row("Quiz", "Xylyx", &["Food", "Cheese"])]));
    assert!(get_file_size() > 1.9 * single_size);
    let server = directory.start_server().await;
    let admin = create_admin(&directory, &server);
    assert!(
        !server.read_output().contains("nodes trained"),
        "both are loaded: {}",
        server.read_output()
    );
    assert_eq!(classify_text(&admin, "xylyx").await["terms"], json!(["xylyx"]));
    assert_unknown(&server.create_visitor(), "xylyx").await;
    assert_eq!(server.create_visitor().get_json("/model").await["generation"], 1);
    assert_eq!(admin.get_json("/model").await["generation"], 2);

    admin
        .post_json("/listings/remove", json!({ "pages": [{ "url": build_url("Quiz") }] }))
        .await
        .assert_status(200);
    assert_eq!(directory.run_json(&["check"])["rebuilt"], json!([]));
    assert_eq!(get_file_size(), single_size);
    assert_unknown(&admin, "xylyx").await;
}

#[test]
fn check_detects_damage_to_either_model() {
    let private = make_private(generate_topic_rows(JEWELLERY, 2, &["Gifts"]));
    let directory = DataDirectory::with_rows(&[list_food_rows(), private].concat());
    for quarter in [1, 3] {
        let mut bytes = std::fs::read(directory.path("data/model")).unwrap();
        let index = bytes.len() * quarter / 4;
        bytes[index] ^= 1;
        directory.write_file("data/model", bytes);
        assert_eq!(directory.run_json(&["check"])["rebuilt"], json!(["the model: it is damaged"]));
        assert_eq!(directory.run_json(&["check"])["rebuilt"], json!([]));
    }
}

#[tokio::test]
async fn a_model_file_of_version_0_1_0_is_not_used_as_the_public_model() {
    let private = make_private(generate_topic_rows(JEWELLERY, 2, &["Gifts"]));
    let directory = DataDirectory::with_rows(&[list_food_rows(), private].concat());
    // That version's file is a header of four words, followed by the complete model.
    let bytes = std::fs::read(directory.path("data/model")).unwrap();
    let (header, models) = bytes.split_at(9 * 8);
    let words = header.as_chunks::<8>().0;
    let [store, generation, trained_at, public_byte_count] =
        [1, 2, 4, 6].map(|index| u64::from_le_bytes(words[index]));
    let header = [store, generation, trained_at, store ^ generation ^ trained_at];
    let complete_model = &models[public_byte_count as usize..];
    directory.write_file(
        "data/model",
        [header.map(u64::to_le_bytes).as_flattened(), complete_model].concat(),
    );

    let server = directory.start_server().await;
    assert!(server.read_output().contains("the file has an unsupported format version"));
    let visitor = server.create_visitor();
    visitor.wait_for_training().await;
    assert_eq!(
        visitor.get_top_category(json!({ "text": "rennet" })).await,
        json!(["Food", "Cheese"])
    );
    assert_unknown(&visitor, "sapphire").await;
}

#[tokio::test]
async fn a_wholly_private_tree_files_private_pages_and_gets_proposals_for_public_ones() {
    let directory = DataDirectory::with_rows(&make_private(list_food_rows()));
    let text = "Cheese milk rennet curd dairy";
    directory.import_rows(
        &[
            make_private(vec![build_row("Cheese 90", text, &[])]),
            vec![build_row("Cheese 91", text, &[])],
        ]
        .concat(),
    );
    let server = directory.start_server().await;
    let admin = create_admin(&directory, &server);
    assert_eq!(
        admin.get_listings(&build_url("Cheese 90")).await,
        json!([[["Food", "Cheese"], "machine"]])
    );
    assert_eq!(admin.get_listings(&build_url("Cheese 91")).await, json!([]));
    let inbox = create_moderator(&directory, &server, "Food").get_json("/inbox").await;
    assert_eq!(inbox["items"][0]["title"], "Cheese 91");
    assert_eq!(inbox["items"][0]["choices"][0]["category"], json!(["Food", "Cheese"]), "{inbox}");

    admin.post_json("/publish", json!({ "category": "Food" })).await.assert_status(200);
    wait_until_synchronized(&directory, "Food");
    let listings = server.create_visitor().get_listings(&build_url("Cheese 91")).await;
    assert_eq!(listings, json!([[["Food", "Cheese"], "machine"]]));
}

#[tokio::test]
async fn a_suggestion_link_names_its_category_by_path() {
    let private = make_private(vec![build_row("Ring", "Sapphire", &["Gifts"])]);
    let public = vec![build_row("Amps", "Guitars", &["AC/DC & more", "7"])];
    let directory = DataDirectory::with_rows(&[private, public, sample_rows()].concat());
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let page =
        visitor.get(&format!("/page/{}", visitor.get_page_id(&build_url("Amps")).await)).await;
    let link = page.find_link("Remove it").unwrap();
    assert!(link.ends_with("/delete?from=AC%5C%2FDC+%26+more%2F7"), "{link}");
    visitor.get(&link).await.assert_status(200).assert_contains("It leaves 7");
    visitor.post_form(&link, &[]).await.assert_status(200).assert_contains("Thank you");
}
