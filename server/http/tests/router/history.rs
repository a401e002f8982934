//! History entries, the model's own entries, and the queue of its placements.

use hamcod_app::routes;
use serde_json::{Value, json};

use crate::test_app::Caller::{self, Admin, Editor, Moderator};
use crate::test_app::{TestApp, TestResponse};

const ROSES: &str = "rose thorn petal pruning";
const CHEESE: &str = "milk curd rind whey";

/// Rows with the description `words`, whose titles and hosts are `prefix` and a number.
fn generate_rows(prefix: &str, words: &str, count: usize, category: &[&str]) -> Vec<Value> {
    let build_row = |index| {
        let url = format!("https://{prefix}{index}.example/");
        json!({ "url": url, "title": format!("{prefix}{index}"), "description": words, "category": category })
    };
    (0..count).map(build_row).collect()
}

async fn create_trained_app() -> TestApp {
    let app = TestApp::builder().build().await;
    let rows = [
        generate_rows("a", ROSES, 30, &["Gardening", "Roses"]),
        generate_rows("b", "spade rake hoe trowel", 30, &["Gardening", "Tools"]),
        generate_rows("c", CHEESE, 30, &["Cheese"]),
    ];
    app.upload_rows(&rows.concat(), "").await;
    app
}

async fn get_json(app: &TestApp, caller: Caller, endpoint: &str) -> Value {
    app.get(caller, &format!("/api/v1{endpoint}")).await.assert_status(200).parse_json()
}

async fn post_json(app: &TestApp, caller: Caller, endpoint: &str, body: Value) -> TestResponse {
    app.send_json(app.build_request(caller, "POST", &format!("/api/v1{endpoint}")), body).await
}

async fn undo_change(app: &TestApp, change: &Value) -> TestResponse {
    post_json(app, Admin, &format!("/history/{change}/undo"), json!({})).await
}

async fn get_latest_entry(app: &TestApp) -> Value {
    let change = get_json(app, Admin, "/history").await["items"][0]["change"].take();
    get_json(app, Admin, &format!("/history/{change}")).await
}

fn list_field<'a>(items: &'a Value, name: &str) -> Vec<&'a Value> {
    items.as_array().expect("a list").iter().map(|item| &item[name]).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn an_import_of_several_batches_is_one_entry_whose_pages_are_paged() {
    let app = TestApp::builder().build().await;
    let tally = app.upload_rows(&generate_rows("a", ROSES, 2030, &["Gardening"]), "").await;
    let history = get_json(&app, Admin, "/history").await;
    let summaries = list_field(&history["items"], "summary");
    assert_eq!(
        summaries[..2],
        ["Imported 2,030 pages from rows.jsonl", "Added a user, or changed their role"]
    );

    let path = format!("/history/{}", tally["change"]);
    let mut ids = std::collections::BTreeSet::new();
    for (page, count, next) in [(40, 50, json!(41)), (41, 30, Value::Null), (42, 0, Value::Null)] {
        let entry = get_json(&app, Editor, &format!("{path}?page={page}")).await;
        assert_eq!((&entry["total"], &entry["next"]), (&json!(2030), &next));
        assert_eq!(list_field(&entry["items"], "id").len(), count);
        ids.extend(list_field(&entry["items"], "id").iter().map(ToString::to_string));
    }
    assert_eq!(ids.len(), 80);
    let item = get_json(&app, Editor, &path).await["items"][0].take();
    assert_eq!(item["from"], json!({ "state": "absent", "categories": [] }));
    assert_eq!(item["to"], json!({ "state": "listed", "categories": [["Gardening"]] }));
    app.get(Moderator, &format!("/api/v1{path}")).await.assert_status(404);

    undo_change(&app, &tally["change"]).await.assert_contains("Undid: Imported 2,030 pages");
    assert_eq!(app.services.directory.tree().subtree_counts(app.branch).sum(true), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_models_filing_is_one_entry_whose_undo_keeps_peoples_decisions() {
    let app = create_trained_app().await;
    let tally = app.upload_rows(&generate_rows("new", ROSES, 520, &[]), "").await;
    assert_eq!([&tally["filed"], &tally["waiting"]], [520, 0]);
    let filed_url = format!("/moderate/filed?import={}", tally["change"]);
    assert!(tally["filed_url"].as_str().is_some_and(|url| url.ends_with(&filed_url)), "{tally}");

    let entry = get_latest_entry(&app).await;
    assert_eq!(entry["summary"], "The model filed 520 pages");
    assert_eq!(entry["causes"], json!([tally["change"]]));
    let item = &entry["items"][0];
    assert_eq!(item["from"]["state"], "inbox");
    assert_eq!(item["to"], json!({ "state": "filed", "categories": [["Gardening", "Roses"]] }));
    assert!(item["confidence"].as_f64() > Some(0.5), "{item}");
    assert!(item["reasons"].as_array().unwrap().contains(&json!("thorn")), "{item}");

    let confirmation = json!({ "pages": [{ "id": item["id"] }], "to": "Gardening/Roses" });
    post_json(&app, Moderator, "/listings/move", confirmation).await.assert_status(200);
    let undo = undo_change(&app, &entry["change"]).await.assert_status(200).parse_json();
    assert_eq!(
        undo["summary"],
        "Undid: The model filed 520 pages; left 1 page that had changed since"
    );
    app.services.training.refit().await.unwrap();
    app.services.synchronizer.wait_until_synchronized().await.unwrap();
    assert_eq!(
        app.services.directory.tree().inbox_count(),
        519,
        "the model does not file them again"
    );
    assert_eq!(get_json(&app, Admin, "/filed").await["items"], json!([]));

    undo_change(&app, &undo["change"]).await.assert_status(200);
    assert_eq!(app.services.directory.tree().inbox_count(), 0);
    app.get(Admin, &filed_url).await.assert_contains("519 pages");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_models_entry_cannot_be_undone_once_people_have_placed_all_of_its_pages() {
    let app = create_trained_app().await;
    app.upload_rows(&generate_rows("new", ROSES, 1, &[]), "").await;
    let entry = get_latest_entry(&app).await;
    let correction = json!({ "pages": [{ "id": entry["items"][0]["id"] }], "to": "Cheese" });
    post_json(&app, Admin, "/listings/move", correction).await.assert_status(200);
    undo_change(&app, &entry["change"])
        .await
        .assert_status(409)
        .assert_contains("nothing was undone");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_import_for_review_lists_only_what_people_placed() {
    let app = create_trained_app().await;
    let mut rows = generate_rows("new", ROSES, 4, &[]);
    rows[0]["category"] = json!(["Cheese"]);
    rows[1]["category"] = json!(["Cheese"]);
    rows[1]["placed_by"] = "machine".into();
    let tally = app.upload_rows(&rows, "&review=true").await;
    assert_eq!([&tally["added"], &tally["filed"], &tally["waiting"]], [4, 0, 3]);
    assert_eq!(tally["filed_url"], Value::Null);
    // The branch's moderator sees them because they are proposed for the branch.
    let inbox = get_json(&app, Moderator, "/inbox").await;
    assert_eq!(list_field(&inbox["items"], "id").len(), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_queue_of_placements_is_by_ascending_confidence_within_a_branch_or_an_import() {
    let app = TestApp::builder().build().await;
    let build_row = |title, category, confidence| json!({ "title": title, "category": [category], "placed_by": "machine", "confidence": confidence });
    let first = [build_row("Roses", "Gardening", 0.95), build_row("Brie", "Cheese", 0.7)];
    let second = [build_row("Hoes", "Gardening", 0.6), build_row("Feta", "Cheese", 0.8)];
    let list_titles = async |caller, query: &str| {
        let queue = get_json(&app, caller, &format!("/filed{query}")).await;
        json!(list_field(&queue["items"], "title"))
    };
    let import = app.upload_rows(&first, "").await["change"].take();
    assert_eq!(list_titles(Editor, "").await, json!(["Brie", "Roses"]));
    app.upload_rows(&second, "").await;
    assert_eq!(list_titles(Editor, "").await, json!(["Hoes", "Brie", "Feta", "Roses"]));
    assert_eq!(list_titles(Moderator, "").await, json!(["Hoes", "Roses"]));
    assert_eq!(list_titles(Editor, &format!("?import={import}")).await, json!(["Brie", "Roses"]));
    app.get(Moderator, &format!("{}?import={import}", routes::FILED)).await.assert_status(404);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_decision_reports_the_answers_before_and_after_and_the_pages_that_then_moved() {
    let app = create_trained_app().await;
    let unknown = generate_rows("new", "lawn mower turf clippings", 24, &[]);
    assert_eq!(app.upload_rows(&unknown, "").await["waiting"], 24);
    let pages: Vec<_> = unknown[..20].iter().map(|row| json!({ "url": row["url"] })).collect();
    let body = json!({ "pages": pages, "to": "Gardening/Tools" });
    let change = post_json(&app, Admin, "/listings/move", body).await.parse_json()["change"].take();
    let path = format!("/history/{change}");

    // No training worker runs.
    let pending = get_json(&app, Admin, &path).await["learned"].take();
    assert_eq!([&pending["ready"], &pending["answers"][0]["after"]], [&json!(false), &Value::Null]);
    app.services.synchronizer.wait_until_synchronized().await.unwrap();
    let learned = get_json(&app, Admin, &path).await["learned"].take();
    let answer = &learned["answers"][0];
    assert_eq!([&learned["ready"], &learned["has_other_causes"]], [true, false]);
    assert_eq!(answer["before"], pending["answers"][0]["before"]);
    assert_eq!(answer["after"]["category"], json!(["Gardening", "Tools"]));
    let [before, after] =
        ["before", "after"].map(|name| answer[name]["confidence_in_decided"].as_f64());
    assert!(before < Some(0.5) && after > Some(0.5), "{answer}");
    let mut moved: Vec<_> =
        list_field(&learned["moved"], "title").iter().map(|title| title.as_str()).collect();
    moved.sort_unstable();
    assert_eq!(moved, ["new20", "new21", "new22", "new23"].map(Some));
    let model_entry = get_latest_entry(&app).await;
    assert_eq!(
        [&learned["changes"][0], &change],
        [&model_entry["change"], &model_entry["causes"][0]]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_branch_moderator_sees_only_the_moves_in_their_branch() {
    let app = create_trained_app().await;
    let body = json!({ "pages": [{ "url": "https://a0.example/" }], "to": "Gardening/Tools" });
    let change =
        post_json(&app, Moderator, "/listings/move", body).await.parse_json()["change"].take();
    // The model trains on the move and on this import together.
    let rows = [generate_rows("rose", ROSES, 1, &[]), generate_rows("brie", CHEESE, 1, &[])];
    app.upload_rows(&rows.concat(), "").await;
    let path = format!("/history/{change}");
    let learned = get_json(&app, Editor, &path).await["learned"].take();
    assert_eq!(list_field(&learned["moved"], "title").len(), 2);
    let learned = get_json(&app, Moderator, &path).await["learned"].take();
    assert_eq!(list_field(&learned["moved"], "title"), ["rose0"]);
    assert_eq!([&learned["changes"], &learned["has_other_causes"]], [&json!([]), &json!(true)]);
}
