//! Find and replace in category names.

use hamcod_app::routes;
use serde_json::{Value, json};

use crate::rows::{BY_PERSON, create_row};
use crate::test_app::Caller::{Admin, Moderator, Visitor};
use crate::test_app::TestApp;

const PATHS: [&str; 7] = [
    "Arts/Folk_Music/Sea_Shanties",
    "Arts/Hip Hop",
    "Arts/Hip_Hop",
    "Arts/Rock_Music",
    "Arts/rock music",
    "Arts/_",
    "Gardening/Fruit_Trees",
];

async fn create_app() -> TestApp {
    let build_row = |(index, path)| {
        create_row(&format!("https://example.org/{index}"), "Site", path, BY_PERSON)
    };
    TestApp::with_rows(PATHS.into_iter().enumerate().map(build_row)).await
}

fn list_paths(app: &TestApp) -> Vec<String> {
    let tree = app.services.directory.tree();
    tree.categories().map(|category| tree.path(category.id).to_string()).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn names_are_replaced_in_one_change_except_for_conflicts() {
    let app = create_app().await;
    let before = list_paths(&app);
    let body = json!({ "find": "_", "replace": " ", "dry_run": true });
    let preview = app.post_json(Admin, "/replace", body).await.assert_status(200).parse_json();
    let describe = |item: &Value| json!([item["new_name"], item["conflict"].is_string()]);
    assert_eq!(
        preview["items"].as_array().unwrap().iter().map(describe).collect::<Value>(),
        json!([
            [" ", true],
            ["Folk Music", false],
            ["Sea Shanties", false],
            ["Hip Hop", true],
            ["Rock Music", true],
            ["Fruit Trees", false]
        ])
    );
    assert_eq!(list_paths(&app), before);

    let response =
        app.post_json(Admin, "/replace", json!({ "find": "_", "replace": " " })).await.parse_json();
    assert_eq!(response["summary"], "Replaced “_” with “ ” in 3 category names");
    assert_eq!(response["skipped"], 3);
    let old_address = app.get(Visitor, "/browse/Arts/Folk_Music/Sea_Shanties").await;
    assert_eq!(old_address.get_header("location"), "/browse/Arts/Folk%20Music/Sea%20Shanties");
    app.undo_change(Admin, &response).await;
    assert_eq!(list_paths(&app), before);
}

#[tokio::test(flavor = "multi_thread")]
async fn branch_moderator_renames_only_beneath_their_branch() {
    let app = create_app().await;
    let outside = json!({ "category": "Arts", "find": "_", "replace": " ", "dry_run": true });
    app.post_json(Moderator, "/replace", outside).await.assert_status(403);
    let path = routes::build_category_replace_path(app.branch);
    for category in [app.branch, app.get_category_id("Arts/Folk_Music")] {
        let form = format!("find=r&replace=x&category={category}");
        app.post_form(Moderator, &path, &form).await.assert_status(409);
    }
    let response =
        app.post_json(Moderator, "/replace", json!({ "find": "r", "replace": "R" })).await;
    assert_eq!(response.parse_json()["summary"], "Replaced “r” with “R” in 1 category name");
    assert!(list_paths(&app).contains(&"Gardening/FRuit_TRees".into()));
}

#[tokio::test(flavor = "multi_thread")]
async fn empty_or_long_pattern_is_rejected() {
    let app = create_app().await;
    for (find, replacement) in [("", "x".to_owned()), ("_", "x".repeat(201))] {
        let body = json!({ "find": find, "replace": replacement });
        app.post_json(Admin, "/replace", body).await.assert_status(422);
    }
    app.get(Admin, "/moderate/replace?find=&replace=kept")
        .await
        .assert_contains("Enter the text to find.");
}
