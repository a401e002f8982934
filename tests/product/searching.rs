use hamcod_tests::{DataDirectory, TestClient};
use serde_json::{Value, json};

use crate::{build_row, build_url, sample_rows};

async fn search_titles(client: &TestClient, query: &str) -> Vec<Value> {
    let response = client.get_json(&format!("/search?q={query}")).await;
    response["results"].as_array().unwrap().iter().map(|result| result["title"].clone()).collect()
}

#[tokio::test]
async fn search_stems_highlights_and_filters_by_category() {
    let mut rows = sample_rows();
    rows.push(build_row(
        "Baked Tyres",
        "What summer heat does to a bicycle.",
        &["Sport", "Cycling"],
    ));
    let directory = DataDirectory::with_rows(&rows);
    let server = directory.start_server().await;
    let visitor = server.create_visitor();

    assert_eq!(search_titles(&visitor, "bakes").await[0], "Baked Tyres", "a title counts most");
    assert_eq!(search_titles(&visitor, "how+to+bake+the+RYE").await, ["Loaves"]);
    let page = visitor
        .get("/search?q=bakes")
        .await
        .assert_contains("3 results")
        .assert_contains("<mark>Baking</mark>");
    let filtered = visitor.get(&page.find_link("<span>Food").unwrap()).await;
    filtered.assert_omits(200, "2 results for “bakes” in Food", &["Tyres"]);

    for query in ["", "%22", "title%3A(", "*", "zzxq"] {
        assert_eq!(visitor.get_json(&format!("/search?q={query}")).await["total"], 0, "{query}");
    }
    visitor.get(&format!("/search?q={}", "x".repeat(501))).await.assert_status(422);
}

#[tokio::test]
async fn a_result_shows_its_current_description_or_the_matching_passage() {
    let mut rows = sample_rows();
    rows[0]["text"] = "We keep a levain in the cellar.".into();
    let directory = DataDirectory::with_rows(&rows);
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    visitor.get("/browse/Food/Bread").await.assert_contains("kneading");
    visitor.get("/search?q=levain").await.assert_contains("We keep a <mark>levain</mark>");

    let edit =
        json!({ "pages": [{ "url": build_url("Crumb") }], "description": "Bread without fuss." });
    admin.post_json("/listings/edit", edit).await.assert_status(200);
    for path in ["/browse/Food/Bread", "/search?q=bread"] {
        visitor.get(path).await.assert_omits(200, "without fuss", &["kneading"]);
    }
}

#[tokio::test]
async fn each_page_is_searched_in_its_own_language() {
    let directory = DataDirectory::with_rows(&[
        build_row(
            "Chevaux",
            "Les journaux des éleveurs et les nouvelles pour tous ceux qui aiment les chevaux.",
            &["A"],
        ),
        build_row(
            "Gärten",
            "Die schönsten Gärten und die Häuser der Stadt, mit einem Plan für den Besuch.",
            &["A"],
        ),
        json!({ "title": "国立図書館の案内", "category": ["A"] }),
    ]);
    let server = directory.start_server().await;
    for (query, title) in
        [("journal", "Chevaux"), ("haus", "Gärten"), ("図書館", "国立図書館の案内")]
    {
        assert_eq!(search_titles(&server.create_visitor(), query).await, [title]);
    }
}

#[tokio::test]
async fn search_follows_moves_and_removals() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    admin.suggest_and_approve(json!({ "kind": "delete", "url": build_url("Rinds") })).await;
    admin
        .suggest_and_approve(
            json!({ "kind": "move", "url": build_url("Curds"), "category": ["Sport"] }),
        )
        .await;
    hamcod_tests::wait_until("search to follow", async || {
        (search_titles(&admin, "cheese&in=Sport").await == ["Curds"]).then_some(())
    })
    .await;
    assert_eq!(admin.get_json("/search?q=cheese").await["total"], 1);
}

#[tokio::test]
async fn cached_results_follow_changes_and_are_separate_per_audience() {
    let mut rows: Vec<_> =
        (0..2100).map(|index| build_row(&format!("Site {index}"), "", &["Sites"])).collect();
    rows[0]["private"] = true.into();
    let directory = DataDirectory::with_rows(&rows);
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let get_total =
        async |client: &TestClient| client.get_json("/search?q=site").await["total"].clone();
    for _ in 0..2 {
        assert_eq!(
            [get_total(&admin).await, get_total(&server.create_visitor()).await],
            [2100, 2099]
        );
    }
    directory.run_command(&["publish"]);
    assert_eq!(get_total(&server.create_visitor()).await, 2100);
}

#[tokio::test]
async fn an_inbox_page_is_found_by_the_moderators_of_its_proposed_category() {
    let mut rows = sample_rows();
    let mut unfiled =
        build_row("Levain", "Baking sourdough bread: kneading dough and loaves.", &[]);
    unfiled["held"] = true.into();
    rows.push(unfiled);
    let directory = DataDirectory::with_rows(&rows);
    let server = directory.start_server().await;
    let create_client = |name: &str, role: &[&str]| {
        server.create_api_client(&directory.create_token(&format!("{name}@example.org"), role))
    };
    let admin = create_client("admin", &["admin"]);
    let food = create_client("food", &["moderator", "--branch", "Food"]);
    let sport = create_client("sport", &["moderator", "--branch", "Sport"]);
    let count_results = async || {
        let mut totals = Vec::new();
        for client in [&admin, &food, &sport, &server.create_visitor()] {
            totals.push(client.get_json("/search?q=levain").await["total"].take());
        }
        totals
    };
    assert_eq!(count_results().await, [1, 1, 0, 0]);
    assert!(!directory.run_command(&["check"]).contains("Rebuilt the search index"));

    let edit = json!({ "category": "Food/Bread", "to": "Sport" });
    admin.post_json("/categories/move", edit).await.assert_status(200);
    hamcod_tests::wait_until("search to follow", async || {
        (count_results().await == [1, 0, 1, 0]).then_some(())
    })
    .await;
}
