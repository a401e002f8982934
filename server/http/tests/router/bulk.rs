//! Bulk actions on the results of a search and on a category's listings.

use hamcod_app::routes;
use hamcod_core::{Actor, Command, PageEntry, PageId};
use hamcod_directory::MAX_LISTINGS_PER_EDIT;
use serde_json::{Value, json};

use crate::rows::{BY_MACHINE, BY_PERSON, create_row};
use crate::test_app::Caller::{Admin, Member, Moderator, Visitor};
use crate::test_app::TestApp;

const ROSES: &str = "https://roses.example/";
const TULIPS: &str = "https://tulips.example/";
const OPERA: &str = "https://opera.example/";
const DIARY: &str = "https://diary.example/";

/// Each title has the word "club". Roses is listed twice.
async fn create_app() -> TestApp {
    TestApp::with_rows([
        create_row(ROSES, "Roses club", "Gardening/Flowers", BY_PERSON),
        create_row(ROSES, "Roses club", "Arts", BY_PERSON),
        create_row(TULIPS, "Tulips club", "Gardening/Flowers", BY_MACHINE),
        create_row(OPERA, "Opera club", "Arts", BY_PERSON),
        PageEntry { private: true, ..create_row(DIARY, "Diary club", "Arts", BY_PERSON) },
    ])
    .await
}

async fn take_snapshot(app: &TestApp) -> Vec<Value> {
    let mut snapshot = Vec::new();
    for url in [ROSES, TULIPS, OPERA, DIARY] {
        snapshot.push(app.get(Admin, &format!("/api/v1/pages?url={url}")).await.parse_json());
    }
    snapshot
}

#[tokio::test(flavor = "multi_thread")]
async fn each_verb_is_previewed_applied_and_undone_as_one_change() {
    let app = create_app().await;
    let before = take_snapshot(&app).await;
    let flowers = json!({ "category": "Gardening/Flowers" });
    let arts = json!({ "category": "Arts" });
    let move_body = json!({ "category": "Gardening/Flowers", "to": "Gardening" });
    let tag_body = json!({ "category": "Gardening/Flowers", "tags": ["#bulbs, spring"] });
    let cases = [
        (
            "move",
            move_body,
            "Filed 2 pages in Gardening",
            TULIPS,
            "category",
            json!([["Gardening"]]),
        ),
        (
            "tag",
            tag_body,
            "Tagged 2 pages #bulbs, #spring",
            ROSES,
            "tags",
            json!([["bulbs", "spring"], []]),
        ),
        (
            "confirm",
            flowers.clone(),
            "Confirmed the category of “Tulips club”",
            TULIPS,
            "placed_by",
            json!(["person"]),
        ),
        ("publish", arts, "Published “Diary club”", DIARY, "private", json!([false])),
        (
            "hide",
            flowers.clone(),
            "Hid 2 pages from visitors",
            ROSES,
            "private",
            json!([true, false]),
        ),
        (
            "send_to_inbox",
            flowers.clone(),
            "Sent 2 pages to the inbox; 1 page stays listed in another category instead",
            ROSES,
            "category",
            json!([["Arts"]]),
        ),
        ("remove", flowers, "Removed 2 pages", TULIPS, "category", Value::Null),
    ];
    for (verb, body, summary, url, field, expected) in cases {
        let endpoint = format!("/bulk/{verb}");
        let mut dry_run = body.clone();
        dry_run["dry_run"] = true.into();
        let preview =
            app.post_json(Admin, &endpoint, dry_run).await.assert_status(200).parse_json();
        assert_eq!(take_snapshot(&app).await, before, "the preview of {verb}");

        let response = app.post_json(Admin, &endpoint, body).await.assert_status(200).parse_json();
        assert_eq!(response["summary"], summary);
        assert_eq!(response["items"], preview["items"], "{verb}");
        assert_eq!(app.get_listing_values(Admin, url, field).await, expected, "{verb}");
        app.undo_change(Admin, &response).await;
        assert_eq!(take_snapshot(&app).await, before, "the undo of {verb}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn page_sent_to_the_inbox_is_held_for_a_person() {
    let app = create_app().await;
    let body = json!({ "pages": [{ "url": TULIPS }] });
    app.post_json(Admin, "/listings/send_to_inbox", body.clone()).await.assert_status(200);
    let id = PageId::from_url(&TULIPS.parse().unwrap());
    let directory = &app.services.directory;
    directory.commands.execute(&Actor::Owner, Command::Reclassify(vec![id])).await.unwrap();
    let state = directory.queries.get_unfiltered_page(id).await.unwrap().unwrap().state;
    assert!(state.is_held && state.listings().is_empty(), "{state:?}");
    app.post_json(Admin, "/listings/confirm", body).await.assert_status(422);
}

#[tokio::test(flavor = "multi_thread")]
async fn tags_ignore_case_and_have_a_size_limit() {
    let app = create_app().await;
    let edit_tags = async |verb: &str, tags: Value| {
        let body = json!({ "pages": [{ "url": OPERA }], "tags": tags });
        app.post_json(Admin, &format!("/listings/{verb}"), body).await.status
    };
    assert_eq!(edit_tags("tag", json!(["Music", "stage"])).await, 200);
    assert_eq!(edit_tags("tag", json!(["music"])).await, 409);
    assert_eq!(edit_tags("tag", json!([" , #"])).await, 422);
    assert_eq!(edit_tags("tag", json!(["x".repeat(4090)])).await, 422);
    assert_eq!(edit_tags("untag", json!(["MUSIC"])).await, 200);
    assert_eq!(app.get_listing_values(Visitor, OPERA, "tags").await, json!([["stage"]]));
}

#[tokio::test(flavor = "multi_thread")]
async fn branch_moderator_selects_and_changes_only_their_branch() {
    let app = create_app().await;
    let body = json!({ "q": "club", "tags": ["mine"] });
    let response = app.post_json(Moderator, "/bulk/tag", body).await;
    assert!(!response.assert_status(200).body.contains("Diary"));
    let response = response.parse_json();
    assert_eq!((response["items"].as_array().unwrap().len(), &response["skipped"]), (2, &json!(1)));
    assert_eq!(app.get_listing_values(Admin, ROSES, "tags").await, json!([["mine"], []]));
    assert_eq!(app.get_listing_values(Admin, OPERA, "tags").await, json!([[]]));

    for verb in ["tag", "confirm", "send_to_inbox"] {
        let body = json!({ "pages": [{ "url": OPERA }], "tags": ["mine"] });
        app.post_json(Moderator, &format!("/listings/{verb}"), body).await.assert_status(403);
    }
    for (caller, path, expected) in [
        (Moderator, "/browse/Gardening/Flowers", 2),
        (Moderator, "/browse/Arts", 0),
        (Moderator, "/search?q=club", 2),
        (Member, "/search?q=club", 0),
        (Visitor, "/browse/Gardening/Flowers", 0),
    ] {
        let page = app.get(caller, path).await;
        let checkbox_count = page.assert_status(200).body.matches(r#"name="spot""#).count();
        assert_eq!(checkbox_count, expected, "{path} as {caller:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn selection_needs_exactly_one_source() {
    let app = create_app().await;
    for body in
        [json!({}), json!({ "q": "club", "category": "Arts" }), json!({ "category": "None" })]
    {
        app.post_json(Admin, "/bulk/remove", body).await.assert_status(422);
    }
    app.post_json(Admin, "/bulk/remove", json!({ "q": "zzzzqqqq" })).await.assert_status(409);
    let page =
        app.post_form(Admin, &routes::build_selection_preview_path("remove"), "q=club&in=").await;
    page.assert_status(200).assert_contains("There is nothing to change.");
}

#[tokio::test(flavor = "multi_thread")]
async fn selection_beyond_the_limit_is_truncated_and_says_so() {
    let build_row =
        |index| create_row(&format!("https://example.org/{index}"), "Site", "Arts", BY_PERSON);
    let app = TestApp::with_rows((0..=MAX_LISTINGS_PER_EDIT).map(build_row)).await;
    let body = json!({ "category": "Arts", "dry_run": true });
    let response = app.post_json(Admin, "/bulk/hide", body).await.parse_json();
    assert_eq!(response["items"].as_array().unwrap().len(), MAX_LISTINGS_PER_EDIT);
    assert_eq!(response["truncated"], true);
    let page = app
        .post_form(Admin, &routes::build_selection_preview_path("hide"), "all=on&category=Arts")
        .await;
    page.assert_contains("These are the first 5,000.");
}
