//! An undo needs the permissions that its effect needs at the time of the undo.

use hamcod_tests::DataDirectory;
use serde_json::json;

use crate::{build_row, build_url, sample_rows};

#[tokio::test]
async fn a_creation_cannot_be_undone_after_it_moved_to_another_branch() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let food = server.create_api_client(
        &directory.create_token("food@example.org", &["moderator", "--branch", "Food"]),
    );
    let category =
        food.post_json("/categories/create", json!({ "category": "Food", "name": "Jam" })).await;
    let site =
        json!({ "kind": "add", "url": build_url("Rye"), "title": "Rye", "category": "Food/Bread" });
    let page = food.decide_suggestion(&food.submit_suggestion(site).await, "approve").await;

    for (creation, path) in [(category, "Food/Jam"), (page, "Food/Bread")] {
        let creation = creation.assert_status(200).json();
        let relocation =
            admin.post_json("/categories/move", json!({ "category": path, "to": "Sport" }));
        let relocation = relocation.await.assert_status(200).json();
        let before = directory.export_rows();
        food.undo_change(&creation["change"]).await.assert_status(403);
        assert_eq!(directory.export_rows(), before);

        admin.undo_change(&relocation["change"]).await.assert_status(200);
        food.undo_change(&creation["change"]).await.assert_status(200);
    }
}

#[tokio::test]
async fn only_an_admin_undoes_or_redoes_a_precision_or_an_import() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let food = server.create_api_client(
        &directory.create_token("food@example.org", &["moderator", "--branch", "Food"]),
    );
    let editor =
        server.create_api_client(&directory.create_token("editor@example.org", &["moderator"]));
    directory.import_rows(&[build_row("Golf", "Clubs and greens.", &["Sport"])]);
    let import = admin.get_json("/history").await["items"][0].clone();
    assert_eq!(import["summary"], "Imported “Golf” from rows.jsonl");
    let precision =
        admin.post_json("/categories/precision", json!({ "category": "Food", "precision": 95 }));
    let precision = precision.await.assert_status(200).json();

    for (moderator, change) in [(&food, &precision["change"]), (&editor, &import["change"])] {
        moderator.undo_change(change).await.assert_status(403).assert_contains("only admins");
        let history = moderator.get_json("/history").await;
        let entry =
            history["items"].as_array().unwrap().iter().find(|entry| entry["change"] == *change);
        assert_eq!(entry.unwrap()["can_be_undone"], false);

        let undo = admin.undo_change(change).await.assert_status(200).json();
        moderator.undo_change(&undo["change"]).await.assert_status(403);
        admin.undo_change(&undo["change"]).await.assert_status(200);
    }
}

#[tokio::test]
async fn a_branch_moderator_cannot_publish_the_private_category_above_their_branch() {
    let mut toy = build_row("Kite", "A toy.", &["Gifts", "Children"]);
    toy["private"] = true.into();
    let directory = DataDirectory::with_rows(&[toy]);
    let server = directory.start_server().await;
    let sign_in = |email, branch| {
        server.create_api_client(&directory.create_token(email, &["moderator", "--branch", branch]))
    };
    let children = sign_in("children@example.org", "Gifts/Children");
    let listing = json!({ "pages": [{ "url": build_url("Kite") }] });
    children
        .post_json("/listings/publish", listing.clone())
        .await
        .assert_status(403)
        .assert_contains("above your branch");
    server.create_visitor().get("/browse/Gifts").await.assert_status(404);

    sign_in("gifts@example.org", "Gifts")
        .post_json("/listings/publish", listing)
        .await
        .assert_status(200);
    server.create_visitor().get("/browse/Gifts").await.assert_status(200);
}
