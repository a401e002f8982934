//! The audit through the API and the plain forms, and its effect on a trained model.

use hamcod_app::routes;
use hamcod_core::{
    Actor, Command, Document, Entry, EntryPlacement, PageEntry, PageSource, PageState, Placement,
    Provenance,
};
use hamcod_learn::shift_confidence;
use serde_json::{Value, json};

use crate::test_app::Caller::{Editor, Moderator};
use crate::test_app::{BRANCH_NAME, TestApp, TestResponse};

const MACHINE: Placement = Placement::Machine { confidence: 0.9 };

fn build_document(title: &str) -> Document {
    Document { title: title.into(), ..Document::default() }
}

async fn import_pages(app: &TestApp, titles: &[String], listing: Option<(&str, Placement)>) {
    let placement = listing.map_or(EntryPlacement::Unclassified, |(path, placement)| {
        EntryPlacement::Listed { category: path.parse().expect("a path"), placement }
    });
    let build_entry = |title: &String| {
        let (document, placement) = (build_document(title), placement.clone());
        Entry::Page(Box::new(PageEntry { document, placement, ..PageEntry::default() }))
    };
    let command = Command::Import(titles.iter().map(build_entry).collect());
    app.services.directory.commands.execute(&Actor::Owner, command).await.expect("an import");
}

fn generate_titles(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|index| format!("{prefix} {index}")).collect()
}

async fn get_audit(app: &TestApp) -> Value {
    app.get(Editor, "/api/v1/audit").await.parse_json()
}

async fn post_answer(app: &TestApp, verb: &str, body: Value) -> TestResponse {
    app.send_json(app.build_request(Editor, "POST", &format!("/api/v1/audit/{verb}")), body).await
}

async fn answer_next(app: &TestApp, verb: &str) {
    let ticket = &get_audit(app).await["draw"]["ticket"];
    post_answer(app, verb, json!({ "ticket": ticket })).await.assert_status(200);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_api_reports_the_precision_that_its_answers_measure() {
    let app = TestApp::builder().build().await;
    let expected = json!({
        "target": 0.9, "right": 0, "wrong": 0, "skipped": 0, "measured": null, "interval": null,
        "sources": [],
    });
    assert_eq!(get_audit(&app).await, json!({ "draw": null, "precision": expected }));

    import_pages(&app, &generate_titles("Roses", 5), Some((BRANCH_NAME, MACHINE))).await;
    let draw = get_audit(&app).await["draw"].take();
    assert_eq!(draw["category"], json!([BRANCH_NAME]));
    assert_eq!(get_audit(&app).await["draw"], draw, "a GET does not advance the draw");
    let undrawn = format!("{}.{}-0000000000000000", draw["id"].as_str().unwrap(), app.branch);
    for (verb, body) in [
        ("right", json!({ "ticket": undrawn })),
        ("right", json!({ "ticket": "" })),
        ("move", json!({ "ticket": draw["ticket"] })),
        ("wrong", json!({ "ticket": draw["ticket"], "to": BRANCH_NAME })),
    ] {
        post_answer(&app, verb, body).await.assert_status(422);
    }
    for verb in ["right", "right", "right", "wrong", "skip"] {
        answer_next(&app, verb).await;
    }
    post_answer(&app, "wrong", json!({ "ticket": draw["ticket"] })).await.assert_status(409);

    let audit = get_audit(&app).await;
    let precision = &audit["precision"];
    assert_eq!((&audit["draw"], &precision["measured"]), (&Value::Null, &json!(0.75)));
    assert_eq!(precision["sources"][0]["source"], "import");
    assert_eq!(precision["sources"][0]["interval"], precision["interval"]);
    assert_eq!(app.get(Editor, "/api/v1/health").await.parse_json()["precision"], *precision);
    for path in [routes::SPOT_CHECK, routes::HEALTH] {
        // The lower bound is that of 3 of 5, and the upper one that of 4 of 5.
        let page = app.get(Editor, path).await;
        page.assert_contains("95% interval: 23–96%").assert_contains("1 skip widens the interval");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_plain_form_moves_a_wrongly_filed_page() {
    let app = TestApp::builder().build().await;
    import_pages(&app, &["Hedges".into()], Some(("Gardening/Roses", MACHINE))).await;
    let page = app.get(Moderator, routes::SPOT_CHECK).await;
    let ticket = app.get(Moderator, "/api/v1/audit").await.parse_json()["draw"]["ticket"].take();
    let ticket = ticket.as_str().unwrap();
    page.assert_contains("Hedges").assert_contains(ticket);
    assert!(!page.body.contains("% sure"), "the confidence is not shown");

    let request =
        app.build_request(Moderator, "POST", &routes::build_spot_check_action_path("move"));
    let body = format!("ticket={ticket}&typed={BRANCH_NAME}&back={}", routes::SPOT_CHECK);
    let response = app.send_form(request, &body).await;
    app.get(Moderator, response.assert_status(303).get_header("location"))
        .await
        .assert_contains("“Hedges” does not belong in Gardening › Roses; moved it to Gardening")
        .assert_contains("0 right, 1 wrong");
}

#[tokio::test(flavor = "multi_thread")]
async fn wrong_answers_lower_the_confidence_of_the_sources_pages() {
    const TITLE: &str = "flour yeast dough oven";
    let app = TestApp::builder().build().await;
    let (services, directory) = (&app.services, &app.services.directory);
    let get_state = async |title: &str| -> PageState {
        let page = directory.queries.get_unfiltered_page(build_document(title).id()).await;
        page.unwrap().unwrap().state
    };
    let person = Placement::Person(Provenance::Imported);
    import_pages(&app, &generate_titles(TITLE, 20), Some(("Bread", person))).await;
    import_pages(&app, &generate_titles("milk curd rind whey", 20), Some(("Cheese", person))).await;
    import_pages(&app, &[TITLE.into()], None).await;
    // No training worker runs, so the model does not change after this.
    services.synchronizer.wait_until_synchronized().await.unwrap();
    let placed = get_state(TITLE).await;
    assert_eq!(placed.listings().len(), 1, "{placed:?}");
    let raw_confidence = placed.model_proposal().unwrap().confidence;
    answer_next(&app, "skip").await;

    // It has the same words, and awaits classification.
    let later_title = format!("{TITLE}!");
    import_pages(&app, std::slice::from_ref(&later_title), None).await;
    import_pages(&app, &generate_titles("Roses", 60), Some((BRANCH_NAME, MACHINE))).await;
    for _ in 0..60 {
        answer_next(&app, "off_topic").await;
    }
    services.training.reclassify_pages().await.unwrap();
    let offset = directory.state.get_logit_offset(PageSource::Import, false);
    let later = get_state(&later_title).await;
    assert!(offset < -3.0 && later.logit_offset == offset, "{offset}: {later:?}");
    let confidence = later.model_proposal().unwrap().confidence;
    let expected = shift_confidence(raw_confidence, offset);
    assert!((confidence - expected).abs() < 0.02, "{confidence}, expected {expected}");
    assert_eq!(get_state(TITLE).await, placed, "the model never unpublishes");
}
