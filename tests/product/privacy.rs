//! Private data stays hidden across edits, imports and undos.

use hamcod_tests::{DataDirectory, SmtpServer, wait_until};
use serde_json::json;

use crate::{VISITOR_EMAIL, build_row, build_url, create_private_row, sample_rows};

#[tokio::test]
async fn a_private_listing_of_a_public_page_does_not_show_through_it() {
    let hidden = create_private_row("Crumb", "Present for Zelda.", &["Gifts"]);
    for rows in
        [[vec![hidden.clone()], sample_rows()].concat(), [sample_rows(), vec![hidden]].concat()]
    {
        let directory = DataDirectory::with_rows(&rows);
        let server = directory.start_server().await;
        let visitor = server.create_visitor();
        let page = format!("/page/{}", visitor.get_page_id(&build_url("Crumb")).await);
        let api_path = format!("/api/v1/pages?url={}", build_url("Crumb"));
        for (path, control) in [
            ("/", "Food"),
            ("/browse/Food/Bread", "Crumb"),
            (&page, "Crumb"),
            ("/search?q=crumb", "Crumb"),
            (&api_path, "Crumb"),
        ] {
            visitor.get(path).await.assert_omits(200, control, &["Zelda", "Gifts"]);
        }
        assert_eq!(visitor.get_json("/search?q=zelda").await["total"], 0);
        let admin =
            server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
        assert_eq!(admin.get_json("/search?q=zelda").await["total"], 1);
        admin.get(&api_path).await.assert_status(200).assert_contains("Gifts");
    }
}

#[tokio::test]
async fn a_private_category_stays_hidden_when_emptied_linked_or_deleted() {
    let directory = DataDirectory::with_rows(
        &[sample_rows(), vec![create_private_row("Ring", "Jeweller.", &["Gifts"])]].concat(),
    );
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    for (endpoint, body) in [
        ("/categories/link", json!({ "category": "Food", "to": "Gifts" })),
        ("/listings/remove", json!({ "pages": [{ "url": build_url("Ring") }] })),
        ("/categories/delete", json!({ "category": "Gifts" })),
    ] {
        admin.post_json(endpoint, body).await.assert_status(200);
        visitor.get("/").await.assert_omits(200, "Food", &["Gifts"]);
        visitor.get("/browse/Food").await.assert_omits(200, "Bread", &["Gifts"]);
        visitor.get("/browse/Gifts").await.assert_status(404);
        if endpoint != "/categories/delete" {
            for path in ["/", "/browse/Food", "/browse/Gifts"] {
                admin.get(path).await.assert_status(200).assert_contains("Gifts");
            }
        }
    }
}

#[tokio::test]
async fn a_suggestion_does_not_show_the_private_listing_that_outlives_its_own() {
    let smtp = SmtpServer::start_plain().await;
    let hidden = create_private_row("Crumb", "Present for Zelda.", &["Gifts"]);
    let directory =
        DataDirectory::with_rows(&[vec![hidden], sample_rows()].concat()).with_smtp(&smtp);
    let server = directory.start_server().await;
    let food = server.create_api_client(
        &directory.create_token("food@example.org", &["moderator", "--branch", "Food"]),
    );
    let flag = json!({ "kind": "flag", "url": build_url("Crumb"), "email": VISITOR_EMAIL });
    food.submit_suggestion(flag.clone()).await;
    server.create_visitor().submit_suggestion(flag).await;
    let mail = smtp.wait_for_mail(VISITOR_EMAIL, "Confirm").await;
    server.create_visitor().post_form(mail.find_link(), &[]).await.assert_status(200);

    food.post_json("/listings/remove", json!({ "pages": [{ "url": build_url("Crumb") }] }))
        .await
        .assert_status(200);
    food.get("/moderate").await.assert_omits(200, "A page that is gone", &["Zelda"]);
    assert_eq!(food.get_json("/suggestions").await["items"][0]["title"], "A page that is gone");

    let confirmed = food.get_json("/suggestions").await["items"][1]["id"].clone();
    food.decide_suggestion(&confirmed, "reject").await.assert_status(200);
    let body = smtp.wait_for_mail(VISITOR_EMAIL, "declined").await.body;
    assert!(body.contains("A page that is gone") && !body.contains("Zelda"), "{body}");

    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    admin.get("/browse/Gifts").await.assert_status(200).assert_contains("Zelda");
}

#[tokio::test]
async fn a_listing_that_is_private_again_is_gone_at_once() {
    let hidden = create_private_row("Rye", "Bread for Zelda.", &["Food", "Bread"]);
    let directory = DataDirectory::with_rows(&[sample_rows(), vec![hidden]].concat());
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let published =
        admin.post_json("/listings/publish", json!({ "pages": [{ "url": build_url("Rye") }] }));
    let undo = format!("/history/{}/undo", published.await.assert_status(200).json()["change"]);
    let paths = ["/browse/Food/Bread", "/search?q=bread", "/feed?q=bread"];
    for path in paths {
        let is_shown = async || visitor.get(path).await.text.contains("Zelda").then_some(());
        wait_until(path, is_shown).await;
    }
    admin.post_json(&undo, json!({})).await.assert_status(200);
    for path in paths {
        visitor.get(path).await.assert_omits(200, "Crumb", &["Zelda"]);
    }
    admin.get("/browse/Food/Bread").await.assert_status(200).assert_contains("Zelda");
}

#[tokio::test]
async fn a_moderator_reads_nothing_of_a_private_listing_in_another_branch() {
    let mut gift = create_private_row("Crumb", "Present for Zelda.", &["Gifts"]);
    gift["title"] = "Surprise".into();
    let recipe = json!({ "url": build_url("Crumb"), "title": "Recipes", "category": ["Food"], "private": true });
    for rows in [[gift.clone(), recipe.clone()], [recipe, gift]] {
        let directory = DataDirectory::with_rows(&rows);
        let server = directory.start_server().await;
        let admin =
            server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
        let food = server.create_api_client(
            &directory.create_token("food@example.org", &["moderator", "--branch", "Food"]),
        );
        let page_url = format!("/api/v1/pages?url={}", build_url("Crumb"));
        admin
            .get(&page_url)
            .await
            .assert_status(200)
            .assert_contains("Zelda")
            .assert_contains("Surprise")
            .assert_contains("Gifts");

        let listing = json!({ "pages": [{ "url": build_url("Crumb") }] });
        food.post_json("/listings/feature", listing)
            .await
            .assert_status(200)
            .assert_contains("Featured “Recipes”");
        let id = food.get_page_id(&build_url("Crumb")).await;
        for path in [
            &page_url,
            &format!("/page/{id}"),
            &format!("/moderate/pages/{id}"),
            "/browse/Food",
            "/api/v1/history",
            "/api/v1/export",
        ] {
            food.get(path).await.assert_omits(200, "Recipes", &["Zelda", "Surprise", "Gifts"]);
        }

        let gift_listing = json!({ "pages": [{ "url": build_url("Crumb"), "from": "Gifts" }] });
        admin.post_json("/listings/remove", gift_listing).await.assert_status(200);
        food.get(&page_url).await.assert_omits(200, "Recipes", &["Zelda"]);
    }
}

#[tokio::test]
async fn an_empty_private_category_stays_private_through_export_and_import() {
    let private_category =
        |name: &str| json!({ "kind": "category", "category": [name], "private": true });
    let mut moved_page = build_row("Moved", "Once elsewhere.", &["Food"]);
    moved_page["not_in"] = json!([["Gifts"], ["Archive"]]);
    let link =
        json!({ "kind": "category", "category": ["Food"], "links": [{ "category": ["Diary"] }] });
    let archive = json!({ "kind": "category", "category": ["Archive"] });
    // As an export orders them: each private category is referred to before its own row.
    let rows = [moved_page, link, private_category("Gifts"), private_category("Diary"), archive];
    let original = DataDirectory::with_rows(&rows);
    for directory in [DataDirectory::with_rows(&original.export_rows()), original] {
        let server = directory.start_server().await;
        let admin =
            server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
        admin.get("/").await.assert_status(200).assert_contains("Gifts").assert_contains("Diary");
        server.create_visitor().get("/").await.assert_contains("Food").assert_omits(
            200,
            "Archive",
            &["Gifts", "Diary"],
        );
    }
}

#[tokio::test]
async fn a_category_that_a_page_only_refers_to_is_hidden_until_it_is_declared() {
    let mut moved_page = build_row("Moved", "Once elsewhere.", &["Food"]);
    moved_page["not_in"] = json!([["Archive"]]);
    let directory = DataDirectory::with_rows(&[moved_page]);
    let server = directory.start_server().await;
    server.create_visitor().get("/browse/Archive").await.assert_status(404);
    directory.import_rows(&[json!({ "kind": "category", "category": ["Archive"] })]);
    server.create_visitor().get("/browse/Archive").await.assert_status(200);
}

#[tokio::test]
async fn an_import_neither_erases_nor_publishes_a_private_bookmark() {
    for (bookmark_category, row_category) in
        [(&[][..], &[][..]), (&[], &["Links"]), (&["Links"], &[]), (&["Links"], &["Links"])]
    {
        let mut bookmark = create_private_row("Ring", "Present for Zelda.", bookmark_category);
        bookmark["tags"] = json!(["wedding"]);
        let directory = DataDirectory::with_rows(&[bookmark]);
        directory.import_rows(&[
            json!({ "url": build_url("Ring"), "title": "A jeweller", "category": row_category }),
        ]);

        let rows = directory.export_rows();
        let pages: Vec<_> = rows.iter().filter(|row| row["url"] == build_url("Ring")).collect();
        let fields = ["title", "description", "tags", "private"].map(|key| pages[0][key].clone());
        assert_eq!(json!(fields), json!(["Ring", "Present for Zelda.", ["wedding"], true]));
        assert_eq!(pages.len(), 1);
        assert_eq!(directory.run_command(&["export", "--public"]), "");
    }
}

#[tokio::test]
async fn a_private_bookmark_survives_the_approval_and_removal_of_a_public_listing() {
    let bookmark = create_private_row("Zzxq", "Present for Zelda.", &[]);
    let directory = DataDirectory::with_rows(&[sample_rows(), vec![bookmark]].concat());
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let site = json!({ "kind": "add", "url": build_url("Zzxq"), "title": "A jeweller", "category": "Sport" });
    admin
        .decide_suggestion(&server.create_visitor().submit_suggestion(site).await, "approve")
        .await
        .assert_status(200);

    let id = admin.get_page_id(&build_url("Zzxq")).await;
    server.create_visitor().get(&format!("/page/{id}")).await.assert_omits(
        200,
        "A jeweller",
        &["Zelda"],
    );
    admin.get(&format!("/moderate/pages/{id}")).await.assert_status(200).assert_contains("Zelda");
    let find_bookmark = |directory: &DataDirectory| {
        directory
            .export_rows()
            .into_iter()
            .find(|row| row["description"] == "Present for Zelda.")
            .unwrap()
    };
    assert_eq!(find_bookmark(&DataDirectory::with_rows(&directory.export_rows()))["private"], true);

    admin
        .post_json("/listings/remove", json!({ "pages": [{ "id": id }] }))
        .await
        .assert_status(200);
    assert_eq!(find_bookmark(&directory)["private"], true);
    server.create_visitor().get(&format!("/page/{id}")).await.assert_status(404);
}

#[tokio::test]
async fn a_category_created_for_private_pages_stays_private_beside_a_public_page() {
    let rows = [
        create_private_row("Ring", "Present for Zelda.", &[]),
        build_row("Jeweller", "A shop.", &[]),
        build_row("Almanac", "Tide tables.", &[]),
    ];
    let directory = DataDirectory::with_rows(&rows);
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let parts = json!([
        { "name": "Rings", "within": ["Zelda"], "pages": [{ "url": build_url("Ring") }] },
        { "name": "Shops", "within": ["Zelda"], "pages": [{ "url": build_url("Jeweller") }] },
        { "name": "Tides", "pages": [{ "url": build_url("Almanac") }] },
    ]);
    let response =
        admin.post_json("/categories/split", json!({ "category": [], "parts": parts })).await;
    server.create_visitor().get("/").await.assert_omits(200, "Tides", &["Zelda"]);
    admin.get("/").await.assert_status(200).assert_contains("Zelda");
    response.assert_status(200).assert_contains("filed 3 pages, 2 of them hidden from visitors");
}

#[tokio::test]
async fn history_holds_no_votes_and_a_redo_does_not_restore_erased_votes() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let site =
        json!({ "kind": "add", "url": build_url("Golf"), "title": "Golf", "category": "Sport" });
    let approval = admin
        .decide_suggestion(&admin.submit_suggestion(site).await, "approve")
        .await
        .assert_status(200)
        .json();
    for email in ["one@example.org", "two@example.net"] {
        let voter = server.create_api_client(&directory.create_token(email, &["member"]));
        voter.submit_suggestion(json!({ "kind": "vote", "url": build_url("Golf") })).await;
    }
    let undo = admin.undo_change(&approval["change"]).await.assert_status(200).json();
    directory.run_command(&["forget", "one@example.org"]);
    admin.undo_change(&undo["change"]).await.assert_status(200);
    assert_eq!(admin.get_json(&format!("/pages?url={}", build_url("Golf"))).await["votes"], 1);
}
