//! Several servers on one SurrealDB server. `scripts/test-cluster` runs these.

use std::time::Duration;

use hamcod_tests::{
    DataDirectory, DatabaseServer, MockWebsite, Server, SmtpServer, TestClient, wait_until,
};
use serde_json::{Value, json};

use crate::{build_move_suggestion, build_row, build_url, sample_rows};

struct ServerPair {
    directories: [DataDirectory; 2],
    servers: [Server; 2],
    admins: [TestClient; 2],
}

impl ServerPair {
    /// Both start at once, on a database that is new.
    async fn start(
        database: &DatabaseServer,
        configure: impl Fn(DataDirectory) -> DataDirectory,
    ) -> Self {
        let directories = [(); 2].map(|()| configure(database.create_data_directory("pair")));
        let servers: [Server; 2] =
            tokio::join!(directories[0].start_server(), directories[1].start_server()).into();
        directories[0].import_rows(&sample_rows());
        let token = directories[1].create_token("admin@example.org", &["admin"]);
        Self {
            admins: servers.each_ref().map(|server| server.create_api_client(&token)),
            directories,
            servers,
        }
    }
}

async fn wait_for_search_total(client: &TestClient, query: &str, total: u64) {
    let is_ready = async || {
        (client.get_json(&format!("/search?{query}")).await["total"] == total).then_some(())
    };
    wait_until(query, is_ready).await;
}

#[tokio::test]
#[ignore = "needs a SurrealDB server"]
async fn changes_and_models_replicate_to_the_other_server() {
    let database = DatabaseServer::start().await;
    let ServerPair { directories, servers, admins: [first_admin, second_admin] } =
        ServerPair::start(&database, |directory| directory).await;
    wait_for_search_total(&servers[1].create_visitor(), "q=cheese", 2).await;
    second_admin.get("/browse/Food/Bread").await.assert_contains("Crumb");

    let id = servers[1]
        .create_visitor()
        .submit_suggestion(build_move_suggestion("Crumb", &["Sport", "Cycling"]))
        .await;
    first_admin.decide_suggestion(&id, "approve").await.assert_status(200);
    // A visitor's request does not synchronize the server, yet must not show a moved listing.
    servers[1].create_visitor().get("/browse/Food/Bread").await.assert_omits(
        200,
        "Loaves",
        &["Crumb"],
    );
    second_admin.decide_suggestion(&id, "approve").await.assert_status(409);
    second_admin.get("/browse/Food/Bread").await.assert_omits(200, "Loaves", &["Crumb"]);
    second_admin
        .post_json("/categories/move", json!({ "category": "Sport", "to": "Food" }))
        .await
        .assert_status(200);
    first_admin.get("/browse/Food/Sport/Cycling").await.assert_contains("Crumb");
    let document = json!({ "title": "Crumb", "description": sample_rows()[1]["description"] });
    for admin in [&first_admin, &second_admin] {
        wait_for_search_total(admin, "q=crumb&in=Food/Sport", 1).await;
        admin.wait_for_training().await;
        assert_eq!(
            admin.get_top_category(document.clone()).await,
            json!(["Food", "Sport", "Cycling"])
        );
    }

    let generation = directories[0].run_json(&["train"])["generation"].clone();
    let expected_log = format!("model {generation}: taken from another server");
    wait_until("the model download", async || {
        servers[1].read_output().contains(&expected_log).then_some(())
    })
    .await;
    let [first_response, second_response] =
        [&first_admin, &second_admin].map(|admin| admin.post_json("/classify", document.clone()));
    assert_eq!(first_response.await.json(), second_response.await.json());
    directories
        .iter()
        .for_each(|directory| assert_eq!(directory.run_json(&["check"])["rebuilt"], json!([])));
}

#[tokio::test]
#[ignore = "needs a SurrealDB server"]
async fn the_public_and_the_complete_model_both_reach_the_other_server() {
    let database = DatabaseServer::start().await;
    let ServerPair { directories, servers, admins } =
        ServerPair::start(&database, |directory| directory).await;
    let mut private = build_row("Ring", "Sapphire engraving", &["Gifts"]);
    private["private"] = true.into();
    directories[0].import_rows(&[private]);
    let generation = directories[0].run_json(&["train"])["generation"].clone();
    let expected_log = format!("model {generation}: taken from another server");
    wait_until("the model download", async || {
        servers[1].read_output().contains(&expected_log).then_some(())
    })
    .await;
    let visitor = servers[1].create_visitor();
    assert_eq!(admins[1].get_top_category(json!({ "text": "sapphire" })).await, json!(["Gifts"]));
    assert_eq!(visitor.get_top_category(json!({ "text": "sapphire" })).await, Value::Null);
    assert_eq!(
        visitor.get_top_category(json!({ "text": "rennet" })).await,
        json!(["Food", "Cheese"])
    );
}

#[tokio::test]
#[ignore = "needs a SurrealDB server"]
async fn concurrent_changes_through_both_servers_are_serialized() {
    let database = DatabaseServer::start().await;
    let ServerPair { directories, admins, servers: _servers } =
        ServerPair::start(&database, |directory| directory).await;
    for round in 0..10 {
        let names = [0, 1].map(|index| format!("Shelf {round}-{index}"));
        let create = |index: usize| {
            admins[index]
                .post_json("/categories/create", json!({ "category": [], "name": names[index] }))
        };
        let (first, second) = tokio::join!(create(0), create(1));
        assert_eq!([first.status, second.status], [200; 2]);
        let move_into_other = |index: usize| {
            admins[index].post_json(
                "/categories/move",
                json!({ "category": names[index], "to": names[1 - index] }),
            )
        };
        let mut statuses = <[_; 2]>::from(tokio::join!(move_into_other(0), move_into_other(1)))
            .map(|response| response.status);
        statuses.sort_unstable();
        assert_eq!(statuses, [200, 409], "two moves would make a cycle");
    }
    assert_eq!(directories[0].export_rows(), directories[1].export_rows());
    assert_eq!(directories[1].run_json(&["check"])["categories"], 25);
}

#[tokio::test]
#[ignore = "needs a SurrealDB server"]
async fn a_killed_servers_crawl_and_mail_are_finished_by_the_other() {
    let database = DatabaseServer::start().await;
    let website = MockWebsite::start();
    let smtp = SmtpServer::prepare(hamcod_tests::SmtpSecurity::Plain);
    let configure = |directory: DataDirectory| directory.with_loopback_allowed().with_smtp(&smtp);
    let ServerPair {
        directories,
        servers: [killed_server, _surviving_server],
        admins: [first_admin, second_admin],
    } = ServerPair::start(&database, configure).await;
    for step in 0..40 {
        // Pages that differ only in numbers would be detected as a calendar.
        let words =
            format!("The m{}n tells how cheese is made from milk. ", "o".repeat(step)).repeat(5);
        website.set_page(
            &format!("/{step}"),
            &format!("Cheese {step}"),
            &format!("<p>{words}</p><a href='{}'>Cheese</a>", (step + 1) % 40),
        );
    }
    let crawl =
        json!({ "crawl": { "urls": [website.get_url("/0")], "delay": 0.25, "max_depth": 50 } });
    first_admin.post_json("/errands", crawl).await.assert_status(200);
    killed_server
        .create_visitor()
        .submit_suggestion(
            json!({ "kind": "flag", "url": build_url("Crumb"), "email": "reader@example.org" }),
        )
        .await;
    wait_until("half the crawl", async || website.list_statuses("/24").pop()).await;
    assert_eq!(
        (website.list_statuses("/0").len(), website.list_statuses("/39").len()),
        (1, 0),
        "only one server crawls"
    );
    drop(killed_server);

    let smtp = smtp.start().await;
    wait_until("the crawl", async || {
        (second_admin.get_json("/errands").await["items"][0]["state"] == "done").then_some(())
    })
    .await;
    assert_eq!(website.list_statuses("/0").len(), 1, "the crawl resumed from its checkpoint");
    let is_crawled = |row: &&Value| {
        row["url"].as_str().is_some_and(|address| address.starts_with(&website.get_url("/")))
    };
    assert_eq!(directories[1].export_rows().iter().filter(is_crawled).count(), 40);
    smtp.wait_for_mail("reader@example.org", "Confirm").await;
    directories[1].import_rows(&[build_row(
        "Later",
        "Added while one server was down.",
        &["Food"],
    )]);
    wait_for_search_total(&directories[0].start_server().await.create_visitor(), "q=later", 1)
        .await;
}

#[tokio::test]
#[ignore = "needs a SurrealDB server"]
async fn a_directory_migrates_to_a_database_by_backup_and_survives_a_database_pause() {
    let database = DatabaseServer::start().await;
    let embedded = DataDirectory::with_rows(&sample_rows());
    let file = embedded.path("all.backup").display().to_string();
    embedded.run_command(&["backup", &file]);
    let shared = database.create_data_directory("moved");
    shared.run_command(&["restore", &file]);
    assert!(shared.run_expecting_error(&["restore", &file, "--replace"]).contains("is not empty"));
    assert_eq!(shared.export_rows(), embedded.export_rows());
    shared.run_command(&["backup", &file]);
    embedded.run_command(&["restore", &file, "--replace"]);
    assert_eq!(shared.export_rows(), embedded.export_rows());

    let server = shared.start_server().await;
    let admin = server.create_api_client(&shared.create_token("admin@example.org", &["admin"]));
    database.send_signal("STOP");
    let resume = async {
        tokio::time::sleep(Duration::from_secs(2)).await;
        database.send_signal("CONT");
    };
    tokio::join!(admin.suggest_and_approve(build_move_suggestion("Crumb", &["Sport"])), resume);
    wait_for_search_total(&admin, "q=crumb&in=Sport", 1).await;
}
