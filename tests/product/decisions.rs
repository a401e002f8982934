//! A person's decisions are recorded, respected by the model, and reported truthfully.

use hamcod_tests::{DataDirectory, MockWebsite, TestClient, wait_until};
use serde_json::{Value, json};

use crate::{build_move_suggestion, build_row, build_url, generate_topic_rows, sample_rows};

const BREAD_WORDS: &str = "sourdough bread rye flour yeast kneading dough baking loaves crust";
const CYCLING_WORDS: &str = "bicycle wheels gears cycling routes races pedals saddle brakes tyres";

fn create_training_rows() -> Vec<Value> {
    [
        generate_topic_rows(BREAD_WORDS, 30, &["Food", "Bread"]),
        generate_topic_rows(CYCLING_WORDS, 30, &["Sport"]),
    ]
    .concat()
}

/// An inbox page that the model files in Food/Bread as soon as it may.
fn create_bread_row(name: &str) -> Value {
    build_row(name, BREAD_WORDS, &[])
}

/// Retrains and refiles, with a control page that shows that the model would have filed the others.
async fn refile(directory: &DataDirectory, admin: &TestClient, control: &str) {
    directory.import_rows(&[create_bread_row(control)]);
    directory.run_command(&["train"]);
    assert_eq!(
        admin.get_listings(&build_url(control)).await,
        json!([[["Food", "Bread"], "machine"]])
    );
}

#[tokio::test]
async fn pages_unticked_from_a_group_stay_in_the_inbox_also_after_an_undo() {
    let names = ["First", "Second", "Unticked"];
    let directory = DataDirectory::with_rows(
        &[vec![build_row("Spokes", CYCLING_WORDS, &[])], names.map(create_bread_row).to_vec()]
            .concat(),
    );
    let server = directory.start_server().await;
    let admin = server.sign_in(&directory, "admin@example.org", &["admin"]).await;
    let mut ids = Vec::new();
    for name in names {
        ids.push(admin.get_page_id(&build_url(name)).await);
    }
    let preview =
        admin.post_form("/moderate/preview/listings/move", &[("spot", &ids.join(","))]).await;
    let offered = preview.text.split_once(r#"name="offered" value=""#).map(|(_, rest)| &rest[..50]);

    // The category has no examples yet, so nothing is filed before the form is sent.
    directory.import_rows(&[
        json!({ "kind": "category", "category": ["Food", "Bread"], "precision": 0.999 }),
        json!({ "kind": "category", "category": ["Sport"], "precision": 0.999 }),
    ]);
    let fields = [
        ("spot", &*ids[..2].join(",")),
        ("offered", offered.unwrap_or_default()),
        ("typed", "Food/Bread"),
    ];
    let response = admin.post_form("/moderate/listings/move", &fields).await.assert_status(200);
    let acceptance = admin.get_json("/history").await["items"][0]["change"].clone();
    directory.import_rows(&create_training_rows());
    directory.run_command(&["precision", "Food/Bread"]);
    refile(&directory, &admin, "Control").await;
    assert_eq!(admin.get_listings(&build_url("Unticked")).await, json!([]));
    response.assert_contains("Filed 2 pages in Food › Bread; left 1 page in the inbox");

    admin.undo_change(&acceptance).await.assert_status(200);
    refile(&directory, &admin, "Second control").await;
    let copy = DataDirectory::with_rows(&directory.export_rows());
    let copy_server = copy.start_server().await;
    let copy_admin =
        copy_server.create_api_client(&copy.create_token("admin@example.org", &["admin"]));
    for name in names {
        assert_eq!(admin.get_listings(&build_url(name)).await, json!([]), "{name}");
        assert_eq!(
            copy_admin.get_listings(&build_url(name)).await,
            json!([]),
            "{name} in the copy"
        );
    }
}

#[tokio::test]
async fn pages_excluded_from_a_proposed_tree_stay_in_the_inbox() {
    let directory = DataDirectory::with_rows(&["Ticked", "Unticked"].map(create_bread_row));
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let parts =
        json!([{ "name": "Bread", "within": ["Food"], "pages": [{ "url": build_url("Ticked") }] }]);
    let split =
        json!({ "category": [], "parts": parts, "excluded": [{ "url": build_url("Unticked") }] });
    admin
        .post_json("/categories/split", split)
        .await
        .assert_status(200)
        .assert_contains("left 1 page in the inbox");
    directory.import_rows(&create_training_rows());
    refile(&directory, &admin, "Control").await;
    assert_eq!(admin.get_listings(&build_url("Unticked")).await, json!([]));
}

#[tokio::test]
async fn the_model_does_not_make_a_move_that_was_rejected_or_undone() {
    let build_misfiled_row = |name: &str| json!({ "url": build_url(name), "title": name, "description": BREAD_WORDS, "category": ["Sport"], "placed_by": "machine" });
    let empty_category =
        json!({ "kind": "category", "category": ["Food", "Bread"], "precision": 0.999 });
    let directory = DataDirectory::with_rows(&[
        build_misfiled_row("Rejected"),
        build_misfiled_row("Undone"),
        build_misfiled_row("Untouched"),
        empty_category,
    ]);
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let suggestion = server
        .create_visitor()
        .submit_suggestion(build_move_suggestion("Rejected", &["Food", "Bread"]))
        .await;
    admin.decide_suggestion(&suggestion, "reject").await.assert_status(200);
    let suggestion = server
        .create_visitor()
        .submit_suggestion(build_move_suggestion("Undone", &["Food", "Bread"]))
        .await;
    let approval = admin.decide_suggestion(&suggestion, "approve").await.assert_status(200).json();
    admin.undo_change(&approval["change"]).await.assert_status(200);

    directory.import_rows(&create_training_rows());
    directory.run_command(&["precision", "Food/Bread"]);
    refile(&directory, &admin, "Control").await;
    assert_eq!(
        admin.get_listings(&build_url("Untouched")).await,
        json!([[["Food", "Bread"], "machine"]])
    );
    // The decision was about Food/Bread, so any generation of the model may file in its parent.
    let allowed = ["Sport", "Food"].map(|category| json!([[[category], "machine"]]));
    for name in ["Rejected", "Undone"] {
        let listings = admin.get_listings(&build_url(name)).await;
        assert!(allowed.contains(&listings), "{name}: {listings}");
    }
}

#[tokio::test]
async fn a_new_url_moves_every_listing_keeps_the_date_and_merges_duplicates() {
    let create_row = |name: &str, category: &str, added: &str| json!({ "url": build_url(name), "title": format!("{name} in {category}"), "category": [category], "added": added });
    let directory = DataDirectory::with_rows(&[
        create_row("Old", "Food", "2001-02-03"),
        create_row("Old", "Sport", "2001-02-03"),
        create_row("Twin", "Sport", "2020-01-01"),
    ]);
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let get_listings = || {
        let rows = directory.export_rows().into_iter().filter(|row| row["url"].is_string());
        let mut listings: Vec<_> =
            rows.map(|row| format!("{} {} {}", row["url"], row["title"], row["added"])).collect();
        listings.sort();
        listings.join("\n").replace('"', "")
    };
    let change_url = async |old: &str, new: &str| {
        let edit =
            json!({ "pages": [{ "url": build_url(old), "from": "Food" }], "url": build_url(new) });
        admin.post_json("/listings/edit", edit).await.assert_status(200).json()
    };

    change_url("Old", "New").await;
    let moved = get_listings();
    assert_eq!(
        moved,
        "https://new.example/ Old in Food 2001-02-03T00:00:00Z\n\
         https://new.example/ Old in Sport 2001-02-03T00:00:00Z\n\
         https://twin.example/ Twin in Sport 2020-01-01T00:00:00Z"
    );
    let merge = change_url("New", "Twin").await;
    assert!(merge["summary"].as_str().unwrap().ends_with("the listings were merged"), "{merge}");
    assert_eq!(
        get_listings(),
        "https://twin.example/ Old in Food 2020-01-01T00:00:00Z\n\
         https://twin.example/ Twin in Sport 2020-01-01T00:00:00Z"
    );
    admin.undo_change(&merge["change"]).await.assert_status(200);
    assert_eq!(get_listings(), moved);
}

#[tokio::test]
async fn every_way_to_approve_closes_the_competing_suggestions() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.sign_in(&directory, "admin@example.org", &["admin"]).await;
    let member =
        server.create_api_client(&directory.create_token("member@example.org", &["member"]));
    let get_ids = async |state: &str| {
        let suggestions = admin.get_json(&format!("/suggestions?state={state}")).await;
        suggestions["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|suggestion| suggestion["id"].clone())
            .collect::<Value>()
    };
    let chosen =
        server.create_visitor().submit_suggestion(build_move_suggestion("Crumb", &["Sport"])).await;
    let duplicate = member.submit_suggestion(build_move_suggestion("Crumb", &["Sport"])).await;
    let competing =
        server.create_visitor().submit_suggestion(build_move_suggestion("Crumb", &["Food"])).await;
    let unrelated =
        server.create_visitor().submit_suggestion(build_move_suggestion("Curds", &["Food"])).await;

    for method in ["single", "bulk", "form"] {
        let response = match method {
            "single" => admin.decide_suggestion(&chosen, "approve").await,
            "bulk" => {
                admin.post_json("/suggestions/approve", json!({ "suggestions": [chosen] })).await
            }
            _ => {
                admin
                    .post_form(
                        "/moderate/suggestions/approve",
                        &[("suggestion", &chosen.to_string())],
                    )
                    .await
            }
        };
        assert_eq!(get_ids("pending").await, json!([unrelated]), "{method}");
        assert_eq!(get_ids("approved").await, json!([chosen, duplicate]), "{method}");
        assert_eq!(get_ids("rejected").await, json!([competing]), "{method}");
        response
            .assert_status(200)
            .assert_contains("Approved moving “Crumb”; rejected 1 competing suggestion");
        admin
            .undo_change(&admin.get_json("/history").await["items"][0]["change"])
            .await
            .assert_status(200);
        assert_eq!(get_ids("pending").await, json!([chosen, duplicate, competing, unrelated]));
    }
}

#[tokio::test]
async fn a_bulk_approval_reports_each_of_its_effects() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let food = server.create_api_client(
        &directory.create_token("food@example.org", &["moderator", "--branch", "Food"]),
    );
    let mut ids = Vec::new();
    for suggestion in [
        build_move_suggestion("Crumb", &["Food"]),
        json!({ "kind": "delete", "url": build_url("Curds") }),
        build_move_suggestion("Rinds", &["Sport"]),
    ] {
        ids.push(server.create_visitor().submit_suggestion(suggestion).await);
    }
    let expected = "Approved moving “Crumb”; approved removing “Curds”; passed “Rinds” to the moderators of Sport";
    let response = food.post_json("/suggestions/approve", json!({ "suggestions": ids })).await;
    assert_eq!(response.assert_status(200).json()["summary"], expected);
    assert_eq!(food.get_json("/history").await["items"][0]["summary"], expected);
}

#[tokio::test]
async fn passing_a_listing_on_twice_makes_one_suggestion() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let sign_in = |email, branch| {
        server.create_api_client(&directory.create_token(email, &["moderator", "--branch", branch]))
    };
    let food = sign_in("food@example.org", "Food");
    let sport = sign_in("sport@example.org", "Sport");
    let relocation = json!({ "pages": [{ "url": build_url("Crumb") }], "to": "Sport" });
    food.post_json("/listings/move", relocation.clone()).await.assert_status(200);
    food.post_json("/listings/move", relocation)
        .await
        .assert_status(409)
        .assert_contains("already waiting");
    assert_eq!(sport.get_json("/suggestions").await["items"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn dismissing_a_link_warning_is_undoable_and_stays_in_the_branch() {
    let website = MockWebsite::start();
    website.set_response("/members", 403, &[], "Forbidden");
    let listing = |category: &str| json!({ "url": website.get_url("/members"), "title": "Club", "category": [category] });
    let directory =
        DataDirectory::with_rows(&[listing("Food"), listing("Sport")]).with_loopback_allowed();
    directory.run_command(&["links", "check"]);
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let food = server.create_api_client(
        &directory.create_token("food@example.org", &["moderator", "--branch", "Food"]),
    );
    let wait_for_warnings = async |expected: Value| {
        wait_until("the list of link warnings", async || {
            let links = admin.get_json("/links").await;
            let categories: Value =
                links["items"].as_array()?.iter().map(|item| item["category"][0].clone()).collect();
            (categories == expected).then_some(())
        })
        .await;
    };
    wait_for_warnings(json!(["Food", "Sport"])).await;

    let dismissal = food
        .post_json("/links/dismiss", json!({ "url": website.get_url("/members") }))
        .await
        .assert_status(200)
        .json();
    assert_eq!(dismissal["summary"], "Dismissed the link warning “Blocked” for “Club”");
    wait_for_warnings(json!(["Sport"])).await;
    food.undo_change(&dismissal["change"]).await.assert_status(200);
    wait_for_warnings(json!(["Food", "Sport"])).await;
}
