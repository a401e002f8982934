use hamcod_tests::{DataDirectory, TestResponse};
use serde_json::json;

use crate::{build_move_suggestion, build_url, sample_rows};

#[tokio::test]
async fn one_of_two_concurrent_decisions_gets_a_conflict() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let [first, second] = ["a@example.org", "b@example.org"]
        .map(|email| server.create_api_client(&directory.create_token(email, &["moderator"])));
    let id =
        server.create_visitor().submit_suggestion(build_move_suggestion("Crumb", &["Sport"])).await;

    let (approval, rejection) = tokio::join!(
        first.decide_suggestion(&id, "approve"),
        second.decide_suggestion(&id, "reject")
    );
    let (loser, outcome, category) = match approval.status {
        200 => (rejection, "approved", json!(["Sport"])),
        _ => (approval, "rejected", json!(["Food", "Bread"])),
    };
    loser.assert_status(409).assert_contains(&format!("has been {outcome} already"));
    assert_eq!(first.get_listings(&build_url("Crumb")).await, json!([[category, "person"]]));
    assert_eq!(first.get_json("/suggestions?state=pending").await["items"], json!([]));
}

#[tokio::test]
async fn a_stale_suggestion_cannot_be_approved() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let stale_suggestion =
        server.create_visitor().submit_suggestion(build_move_suggestion("Crumb", &["Sport"])).await;
    admin
        .post_json(
            "/listings/move",
            json!({ "pages": [{ "url": build_url("Crumb") }], "to": "Food/Cheese" }),
        )
        .await
        .assert_status(200);
    admin
        .decide_suggestion(&stale_suggestion, "approve")
        .await
        .assert_status(409)
        .assert_contains("no longer listed in that category");
    admin.get("/moderate").await.assert_omits(200, "The listing has left since", &["Approve"]);
    admin.decide_suggestion(&stale_suggestion, "reject").await.assert_status(200);
    assert_eq!(
        admin.get_listings(&build_url("Crumb")).await,
        json!([[["Food", "Cheese"], "person"]])
    );
}

#[tokio::test]
async fn a_move_between_branches_needs_both_moderators() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let create_moderator = |email, branch| {
        server.create_api_client(&directory.create_token(email, &["moderator", "--branch", branch]))
    };
    let food = create_moderator("food@example.org", "Food");
    let sport = create_moderator("sport@example.org", "Sport");
    let cross_branch_move = server
        .create_visitor()
        .submit_suggestion(build_move_suggestion("Loaves", &["Sport"]))
        .await;

    sport.get("/moderate").await.assert_contains("No suggestions are waiting");
    sport.decide_suggestion(&cross_branch_move, "approve").await.assert_status(403);
    assert_eq!(
        food.decide_suggestion(&cross_branch_move, "approve").await.assert_status(200).json()["state"],
        "pending"
    );
    assert_eq!(
        food.get_listings(&build_url("Loaves")).await,
        json!([[["Food", "Bread"], "person"]])
    );
    food.decide_suggestion(&cross_branch_move, "approve").await.assert_status(403);
    sport
        .get("/moderate")
        .await
        .assert_contains("Loaves")
        .assert_contains("Passed on from another branch");
    sport.decide_suggestion(&cross_branch_move, "approve").await.assert_status(200);
    assert_eq!(food.get_listings(&build_url("Loaves")).await, json!([[["Sport"], "person"]]));

    directory.import_rows(&[json!({ "url": build_url("Guess"), "title": "Guess", "category": ["Food"], "placed_by": "machine" })]);
    food.post_json(
        "/listings/move",
        json!({ "pages": [{ "url": build_url("Guess") }], "to": "Sport" }),
    )
    .await
    .assert_contains("Passed “Guess”");
    sport
        .decide_suggestion(&sport.get_json("/suggestions").await["items"][0]["id"], "approve")
        .await
        .assert_status(200);
}

#[tokio::test]
async fn a_double_click_acts_once_and_is_answered_as_a_success() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.sign_in(&directory, "admin@example.org", &["admin"]).await;
    let id = server
        .create_visitor()
        .submit_suggestion(build_move_suggestion("Crumb", &["Sport"]))
        .await
        .to_string();
    let click = || {
        let request = admin
            .build_request("POST", "/moderate/suggestions/approve")
            .header("accept", "text/html");
        TestResponse::from_request(request.form(&[("suggestion", &id)]))
    };
    for response in <[TestResponse; 2]>::from(tokio::join!(click(), click())) {
        response.assert_status(200).assert_contains("Approved moving “Crumb”");
    }
}

#[tokio::test]
async fn an_invalid_suggestion_is_rejected_with_the_reason() {
    let mut rows = sample_rows();
    rows.push(json!({ "url": build_url("Rinds"), "category": ["Sport"] }));
    let directory = DataDirectory::with_rows(&rows);
    let server = directory.start_server().await;
    for (suggestion, status, reason) in [
        (build_move_suggestion("Nowhere", &["Sport"]), 404, "not in the directory"),
        (build_move_suggestion("Crumb", &["Jam"]), 422, "no category “Jam”"),
        (build_move_suggestion("Crumb", &[]), 422, "choose a category"),
        (build_move_suggestion("Crumb", &["Food", "Bread"]), 409, "already"),
        (build_move_suggestion("Rinds", &["Food"]), 422, "several listings"),
        (
            json!({ "kind": "add", "url": "http://www.crumb.example" }),
            409,
            "listed already, in Food › Bread",
        ),
        (json!({ "kind": "add", "url": "javascript:alert(1)" }), 422, "cannot be listed"),
        (
            json!({ "kind": "flag", "url": build_url("Crumb"), "note": "x".repeat(1001) }),
            422,
            "longer than 1000",
        ),
        (json!({ "kind": "burn" }), 422, "unknown variant"),
    ] {
        let error = server
            .create_visitor()
            .post_json("/suggestions", suggestion)
            .await
            .assert_status(status)
            .assert_contains(reason);
        assert!(error.json()["error"].is_string());
    }
}

#[tokio::test]
async fn a_moderator_files_the_inbox_and_changes_listings_directly() {
    let mut rows = sample_rows();
    rows.extend(["Zzxq", "Vrrk"].map(|title| json!({ "title": title })));
    let directory = DataDirectory::with_rows(&rows);
    let server = directory.start_server().await;
    let admin = server.sign_in(&directory, "admin@example.org", &["admin"]).await;

    let get_first_listing_key = |inbox: TestResponse| {
        inbox.text.split_once(r#"name="spot" value=""#).unwrap().1[..16].to_owned()
    };
    let listing_key =
        get_first_listing_key(admin.get("/moderate/inbox").await.assert_contains("Vrrk"));
    let submit_action = async |verb: &str, listing_key: &str, typed: &str| {
        let fields = [("spot", listing_key), ("typed", typed), ("back", "/moderate/inbox")];
        admin.post_form(&format!("/moderate/listings/{verb}"), &fields).await
    };
    server.create_visitor().get(&format!("/page/{listing_key}")).await.assert_status(404);
    let error = submit_action("move", &listing_key, "")
        .await
        .assert_status(422)
        .assert_contains("Choose a category");
    assert_eq!(error.find_link("Go back").unwrap(), "/moderate/inbox");
    let inbox =
        submit_action("move", &listing_key, "Sport").await.assert_contains("Filed “Vrrk” in Sport");
    submit_action("off_topic", &listing_key, "").await.assert_status(409);
    submit_action("off_topic", &get_first_listing_key(inbox), "")
        .await
        .assert_contains("The inbox is empty");
    let sport = server.create_visitor().get("/browse/Sport").await.assert_contains("Vrrk");

    admin
        .post_form(&sport.find_link("Move it to").unwrap(), &[("choice", "Food")])
        .await
        .assert_contains("<h1>Food</h1>")
        .assert_contains("Vrrk");
    admin.post_form("/sign-out", &[]).await.assert_status(200);
    admin.get("/moderate/inbox").await.assert_contains("Sign in to moderate");
}

#[tokio::test]
async fn an_invalid_upload_shows_its_form_again() {
    let directory = DataDirectory::empty();
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let form = "--x\r\ncontent-disposition: form-data; name=\"file\"\r\n\r\nA poem\r\n--x--\r\n";
    let request = admin.build_request("POST", "/moderate/feeds/import").body(form);
    let request = request.header("content-type", "multipart/form-data; boundary=x");
    TestResponse::from_request(request)
        .await
        .assert_status(422)
        .assert_contains("Cannot use that file")
        .assert_contains(r#"aria-invalid="true" autofocus="" name="file""#);
}
