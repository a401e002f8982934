//! The effects of edits on the tree, the model, search and later imports.

use hamcod_tests::{DataDirectory, wait_until};
use serde_json::{Value, json};

use crate::{CHESS, LICHESS_URL, build_url, sample_rows};

#[tokio::test]
async fn concurrent_moves_cannot_create_a_cycle() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let move_category = |category, to| {
        admin.post_json("/categories/move", json!({ "category": category, "to": to }))
    };
    for _ in 0..10 {
        let mut responses = <[_; 2]>::from(tokio::join!(
            move_category("Food", "Sport"),
            move_category("Sport", "Food")
        ));
        responses.sort_by_key(|response| response.status);
        let [accepted, rejected] = responses;
        rejected.assert_status(409).assert_contains("inside itself");
        admin.get("/").await.assert_contains("6 listings");
        admin
            .post_json(
                &format!("/history/{}/undo", accepted.assert_status(200).json()["change"]),
                json!({}),
            )
            .await
            .assert_status(200);
    }
}

#[tokio::test]
async fn a_moved_branch_retrains_only_its_ancestors_and_stays_searchable() {
    let directory = DataDirectory::with_starter();
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    admin
        .post_json("/categories/move", json!({ "category": CHESS, "to": "Recreation/Games" }))
        .await
        .assert_status(200);
    let retrained = admin.wait_for_training().await["last_retrained"].as_array().unwrap().clone();
    assert!(retrained.contains(&json!(CHESS[..2])), "{retrained:?}");
    assert!(
        retrained.iter().all(|node| (0..4).any(|depth| *node == json!(CHESS[..depth]))),
        "{retrained:?}"
    );

    let chess = json!(["Recreation", "Games", "Chess"]);
    assert_eq!(
        admin.get_top_category(json!({ "text": "chess openings and tactics" })).await,
        chess
    );
    let count_results = async |subcategory: &str| {
        admin.get_json(&format!("/search?q=lichess&in=Recreation/Games/{subcategory}")).await["total"].clone()
    };
    wait_until("search to follow", async || (count_results("Tabletop").await == 0).then_some(()))
        .await;
    assert_eq!(count_results("Chess").await, 1);
    assert_eq!(
        directory.run_json(&["import", hamcod_tests::STARTER_PATH])["added"],
        0,
        "the file's old path leads to the new"
    );
    assert_eq!(admin.get_listings(LICHESS_URL).await, json!([[chess, "person"]]));
}

#[tokio::test]
async fn undo_reverts_the_training_label() {
    let directory = DataDirectory::with_starter();
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let page = admin.get_json(&format!("/pages?url={LICHESS_URL}")).await;
    let get_top_category = async || {
        admin.wait_for_training().await;
        admin
            .get_top_category(json!({ "title": page["title"], "description": page["description"] }))
            .await
    };
    let moved = admin
        .post_json(
            "/listings/move",
            json!({ "pages": [{ "url": LICHESS_URL }], "to": "Arts/Film" }),
        )
        .await
        .assert_status(200)
        .json();
    assert_eq!(get_top_category().await, json!(["Arts", "Film"]));
    let undo = format!("/history/{}/undo", moved["change"]);
    admin.post_json(&undo, json!({})).await.assert_status(200);
    assert_eq!(get_top_category().await, json!(CHESS));
    admin.post_json(&undo, json!({})).await.assert_status(409);
}

#[tokio::test]
async fn edits_survive_a_kill_and_an_export() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    for (endpoint, body) in [
        ("/listings/feature", json!({ "pages": [{ "url": build_url("Rinds") }] })),
        ("/categories/rename", json!({ "category": "Food/Cheese", "name": "Dairy" })),
        ("/categories/merge", json!({ "category": "Food/Bread", "to": "Sport" })),
        ("/categories/link", json!({ "category": "Sport", "to": "Food/Dairy", "name": "Snacks" })),
    ] {
        admin.post_json(endpoint, body).await.assert_status(200);
    }
    admin
        .post_json("/categories/delete", json!({ "category": "Sport" }))
        .await
        .assert_status(409)
        .assert_contains("not empty");
    admin
        .post_json("/categories/rename", json!({ "category": "Sport", "name": "Food" }))
        .await
        .assert_status(409)
        .assert_contains("already");
    drop(server);

    let sort_rows = |mut rows: Vec<Value>| {
        rows.sort_by_key(Value::to_string);
        rows
    };
    let copy = DataDirectory::with_rows(&directory.export_rows());
    assert_eq!(sort_rows(copy.export_rows()), sort_rows(directory.export_rows()));
    let server = copy.start_server().await;
    server
        .create_visitor()
        .get("/browse/Food/Cheese")
        .await
        .assert_contains("<h1>Dairy</h1>")
        .assert_contains("Featured");
    server
        .create_visitor()
        .get("/browse/Food/Bread")
        .await
        .assert_contains("<h1>Sport</h1>")
        .assert_contains("Snacks@");
}

#[tokio::test]
async fn a_url_change_keeps_the_votes_and_cannot_affect_another_branch() {
    let auto_classified =
        json!({ "url": build_url("Guess"), "category": ["Sport"], "placed_by": "machine" });
    let directory = DataDirectory::with_rows(&[sample_rows(), vec![auto_classified]].concat());
    let server = directory.start_server().await;
    let food = server.create_api_client(
        &directory.create_token("food@example.org", &["moderator", "--branch", "Food"]),
    );
    let change_url = |name| {
        food.post_json(
            "/listings/edit",
            json!({ "pages": [{ "url": build_url("Crumb") }], "url": build_url(name) }),
        )
    };
    food.submit_suggestion(json!({ "kind": "vote", "url": build_url("Crumb") })).await;
    change_url("Guess").await.assert_status(403);
    change_url("Crust").await.assert_contains("Edited “Crumb”, which is now at https://crust");
    let get_vote_count = async || {
        food.get_json(&format!("/pages?url={}", build_url("Crust"))).await["votes"].clone()
    };
    assert_eq!(get_vote_count().await, 1);
    directory.run_command(&["forget", "food@example.org"]);
    assert_eq!(get_vote_count().await, 0);

    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    admin
        .post_json("/categories/merge", json!({ "category": "Food", "to": "Sport" }))
        .await
        .assert_status(409)
        .assert_contains("a moderator's branch");
}

#[tokio::test]
async fn history_is_paged_without_gaps() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let food = server.create_api_client(
        &directory.create_token("food@example.org", &["moderator", "--branch", "Food"]),
    );
    for (index, branch) in (0..70).zip(["Food", "Sport"].iter().cycle()) {
        admin
            .post_json(
                "/categories/create",
                json!({ "category": branch, "name": index.to_string() }),
            )
            .await
            .assert_status(200);
    }
    for (client, expected_count) in [(admin, 73), (food, 35)] {
        let mut page = client.get_json("/history").await;
        let mut changes = Vec::new();
        loop {
            changes.extend(
                page["items"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|entry| entry["change"].as_u64().unwrap()),
            );
            let Some(earlier) = page["earlier"].as_u64() else { break };
            page = client.get_json(&format!("/history?before={earlier}")).await;
        }
        assert!(
            changes.len() == expected_count && changes.is_sorted_by(|a, b| a > b),
            "{changes:?}"
        );
    }
}
