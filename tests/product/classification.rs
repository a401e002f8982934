//! The parameters of `/classify` and the `classify` command, batches, and `POST /teach`.

use hamcod_tests::DataDirectory;
use serde_json::{Value, json};

use crate::{CHESS, CHESS_WORDS, GARDEN_WORDS, build_row, create_private_row, sample_rows};

fn list_alternatives(classification: &Value) -> Vec<&Value> {
    let alternatives = classification["alternatives"].as_array().unwrap();
    alternatives.iter().map(|alternative| &alternative["category"]).collect()
}

#[tokio::test]
async fn within_limit_and_precision_change_the_answer() {
    let directory = DataDirectory::with_starter();
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let classify =
        async |body: Value| visitor.post_json("/classify", body).await.assert_status(200).json();

    let page = json!({ "text": CHESS_WORDS, "within": "Science", "limit": 2 });
    let in_science = classify(page).await;
    let alternatives = list_alternatives(&in_science);
    assert_eq!(alternatives.len(), 2);
    assert!(alternatives.iter().all(|category| category[0] == "Science"), "{in_science}");
    let in_games = classify(json!({ "text": CHESS_WORDS, "within": CHESS[..2] })).await;
    assert_eq!(in_games["category"], json!(CHESS));
    for limit in [1, 12] {
        let answer = classify(json!({ "text": CHESS_WORDS, "limit": limit })).await;
        assert_eq!(list_alternatives(&answer).len(), limit);
        assert_eq!(answer["category"], json!(CHESS));
    }

    let flat_rows = (0..8).map(|index| {
        build_row(&format!("Stamp {index}"), "Postage stamps", &["Flat", &format!("Album {index}")])
    });
    let flat = DataDirectory::with_rows(&flat_rows.collect::<Vec<_>>());
    flat.write_rows("stamps.jsonl", &[json!({ "text": "Postage stamps" })]);
    let answer = &flat.run_json_lines(&["classify", "stamps.jsonl", "--limit", "7"])[0];
    assert_eq!(list_alternatives(answer).len(), 7);

    let texts = [GARDEN_WORDS, "Online games", "Space news", "Music theory", "Learn to cook"];
    let pages = texts.map(|text| json!({ "text": text }));
    let get_total_depth = async |precision: f32| {
        let body = json!({ "pages": pages, "precision": precision });
        let batch = visitor.post_json("/classify/batch", body).await.json();
        let items = batch["items"].as_array().unwrap().iter();
        items.map(|item| item["category"].as_array().unwrap().len()).sum::<usize>()
    };
    assert!(get_total_depth(50.0).await > get_total_depth(99.9).await);

    directory.write_rows("chess.jsonl", &[json!({ "text": CHESS_WORDS })]);
    let arguments = ["classify", "chess.jsonl", "--within", "Science", "--limit", "2"];
    assert_eq!(list_alternatives(&directory.run_json_lines(&arguments)[0]), alternatives);
    let error = directory.run_expecting_error(&["classify", "chess.jsonl", "--precision", "0.9"]);
    assert!(error.contains("percentage from 50"), "{error}");
}

#[tokio::test]
async fn an_invalid_parameter_is_named_and_a_private_branch_looks_missing() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    for (name, value) in [
        ("limit", json!(0)),
        ("limit", json!(101)),
        ("limit", json!(-1)),
        ("precision", json!(0.9)),
        ("precision", json!("high")),
        ("within", json!("Gifts")),
        ("within", json!(7)),
    ] {
        let body = json!({ "text": "cheese", "pages": [], name: value });
        for endpoint in ["/classify", "/classify/batch"] {
            visitor
                .post_json(endpoint, body.clone())
                .await
                .assert_status(422)
                .assert_contains(name);
        }
    }

    let page = json!({ "text": "A gold ring", "within": "Gifts" });
    let while_missing = visitor.post_json("/classify", page.clone()).await.json();
    directory.import_rows(&[create_private_row("Ring", "A gold ring", &["Gifts"])]);
    let while_private = visitor.post_json("/classify", page.clone()).await.assert_status(422);
    assert_eq!(while_private.json(), while_missing);
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    assert_eq!(admin.get_top_category(page).await, json!(["Gifts"]));
}

#[tokio::test]
async fn an_invalid_row_of_a_batch_gets_its_own_error() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let pages = json!([
        {},
        { "text": "blue cheese" },
        { "title": 7 },
        null,
        { "text": "blue cheese", "limit": 0 },
        { "text": "blue cheese", "within": "Sport" },
    ]);
    let body = json!({ "pages": pages, "limit": 1, "within": "Food" });
    let response = server.create_visitor().post_json("/classify/batch", body).await;
    let items = response.assert_status(200).json()["items"].clone();
    for index in [0, 2, 3, 4] {
        let error = items[index]["error"].as_str().unwrap();
        assert!(error.starts_with(&format!("pages[{index}]: ")), "{error}");
    }
    assert_eq!(list_alternatives(&items[1]), [&json!(["Food", "Cheese"])]);
    assert_eq!(list_alternatives(&items[5]), [&json!(["Sport", "Cycling"])]);
}

#[tokio::test]
async fn a_taught_text_retrains_the_model_until_it_is_undone() {
    let private_row = create_private_row("Ring", "A gold ring", &["Food", "Gifts"]);
    let directory = DataDirectory::with_rows(&[sample_rows(), vec![private_row]].concat());
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let token = directory.create_token("food@example.org", &["moderator", "--branch", "Food"]);
    let moderator = server.create_api_client(&token);
    let teach = async |text: &str, category: &str| {
        moderator.post_json("/teach", json!({ "text": text, "category": category })).await
    };
    let get_category = async |text: &str| {
        visitor.wait_for_training().await;
        visitor.get_top_category(json!({ "text": text })).await
    };
    let text = "Camembert, gouda and cheddar";
    let untaught_category = get_category(text).await;
    assert_ne!(untaught_category, json!(["Food", "Cheese"]));

    let receipt = teach(text, "Food/Cheese").await.assert_status(200).json();
    assert!(receipt["summary"].as_str().unwrap().contains(text), "{receipt}");
    assert_eq!(get_category(text).await, json!(["Food", "Cheese"]));
    teach(text, "Food/Cheese").await.assert_status(409);
    teach(text, "Sport/Cycling").await.assert_status(403);
    teach(text, "Food/Jam").await.assert_status(422);
    teach(" ", "Food/Cheese").await.assert_status(422);

    moderator.undo_change(&receipt["change"]).await.assert_status(200);
    visitor.get("/browse/Food/Cheese").await.assert_omits(200, "Curds", &["Camembert"]);
    assert_ne!(get_category(text).await, json!(["Food", "Cheese"]));

    teach("Truffles", "Food/Gifts").await.assert_status(200).assert_contains("hidden");
    let hidden = json!({ "text": "Pumpernickel", "category": "Food/Bread", "private": true });
    moderator.post_json("/teach", hidden).await.assert_status(200).assert_contains("hidden");
    visitor.get("/browse/Food").await.assert_omits(200, "Bread", &["Gifts"]);
    visitor.get("/browse/Food/Bread").await.assert_omits(200, "Crumb", &["Pumpernickel"]);
}
