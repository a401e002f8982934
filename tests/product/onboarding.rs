use hamcod_tests::{Browser, DataDirectory, JavaScript, wait_until};
use serde_json::{Value, json};

use crate::generate_topic_rows;

const TOPICS: [&str; 3] = [
    "bread sourdough flour yeast oven loaf crust dough",
    "bicycle gears saddle pedals tyres chain brakes frame",
    "telescope planets galaxy nebula comet orbit eclipse stars",
];

fn generate_unfiled_rows() -> Vec<Value> {
    TOPICS.iter().flat_map(|words| generate_topic_rows(words, 24, &[])).collect()
}

#[tokio::test]
async fn unfiled_bookmarks_become_a_private_tree_through_the_browser_alone() {
    let directory = DataDirectory::empty();
    let text = |row: &Value, field: &str| row[field].as_str().unwrap().to_owned();
    let bookmark = |row: &Value| {
        format!(
            "<DT><A HREF=\"{}\">{}</A><DD>{}\n",
            text(row, "url"),
            text(row, "title"),
            text(row, "description")
        )
    };
    let rows: String = generate_unfiled_rows().iter().map(bookmark).collect();
    directory.write_file(
        "bookmarks.html",
        format!("<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><p>\n{rows}</DL>"),
    );
    let server = directory.start_server().await;
    let browser = Browser::open(JavaScript::Off).await;
    browser.navigate_to(&server.wait_for_printed_link("Sign in as the owner").await).await;
    browser.click_text("Sign in").await;
    browser.wait_for_text("Get started").await;
    for (label, expected) in
        [("Inbox", 1), ("Suggestions", 0), ("Suspected spam", 0), ("People", 0)]
    {
        let entries =
            browser.get_texts(&format!("//nav[@id='menu']//a[starts-with(., '{label}')]")).await;
        assert_eq!(entries.len(), expected, "{label}");
    }

    browser.type_into("file", directory.path("bookmarks.html").to_str().unwrap()).await;
    for step in ["Preview", "Import it", "Organise the unfiled pages", "Propose a tree"] {
        browser.click_text(step).await;
    }
    let name = "//div[@class='part'][details[contains(., 'bread 0')]]/input[@type='text']";
    let name = browser.find_element(name).await;
    name.clear().await.unwrap();
    name.send_keys("My baking").await.unwrap();
    browser.toggle_collapsed_checkbox("telescope 1").await;
    browser.click_text("Create the ticked and file their pages").await;
    browser.wait_for_text("and filed 71 pages").await;

    let rows = directory.export_rows();
    let find_by_title = |title: &str| rows.iter().find(|row| row["title"] == title).unwrap();
    assert_eq!(
        find_by_title("bread 0")["category"].as_array().unwrap().last().unwrap(),
        "My baking"
    );
    assert_ne!(
        find_by_title("bicycle 0")["category"][0],
        find_by_title("telescope 0")["category"][0]
    );
    assert_ne!(find_by_title("telescope 1")["placed_by"], "person");
    server.create_visitor().get("/").await.assert_omits(
        200,
        "Nothing is listed here yet",
        &["baking"],
    );
    browser.click_text("Undo").await;
    assert!(
        directory
            .export_rows()
            .iter()
            .all(|row| row["category"] == json!([]) || row["kind"] == "removed")
    );
}

#[tokio::test]
async fn the_starter_taxonomy_can_be_pruned_and_then_has_proposals_for_the_inbox() {
    let directory =
        DataDirectory::with_rows(&[json!({ "title": "Opera houses, composers and orchestras" })]);
    let server = directory.start_server().await;
    let admin = server.sign_in(&directory, "admin@example.org", &["admin"]).await;
    admin.get("/moderate/organise/starter").await.assert_contains("Rock and Pop");
    let topics = admin.get_json("/trees/starter").await["topics"].clone();
    let arts = &topics[0];
    let music = &topics[0]["children"][0];
    let get_description = |topic: &Value| topic["description"].as_str().unwrap().to_owned();
    let fields = [
        ("part", "0,0.0,0.0.0,0.0.1,1.0"),
        ("name-0", "Culture"),
        ("about-0", &get_description(arts)),
        ("name-0.0", "Music"),
        ("about-0.0", &get_description(music)),
        ("name-0.0.0", "Classical"),
        ("about-0.0.0", &get_description(&music["children"][0])),
        ("name-0.0.1", "Rock"),
        ("about-0.0.1", &get_description(&music["children"][1])),
        ("name-1", "Unticked"),
        ("name-1.0", "Beneath it"),
        ("about-1.0", "Goes with its parent."),
    ];
    admin
        .post_form("/moderate/categories/0/split", &fields)
        .await
        .assert_contains("Created 4 categories");
    wait_until("a proposal", async || {
        let row = directory.export_rows().into_iter().find(|row| row["title"].is_string())?;
        [&row["proposed"], &row["category"]]
            .contains(&&json!(["Culture", "Music", "Classical"]))
            .then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_proposal_accepted_twice_shows_visitors_no_name_until_it_is_published() {
    let directory =
        DataDirectory::with_rows(&[json!({ "url": "https://ring.example/", "private": true })]);
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    for (name, status) in [("Rings", 200), ("Presents", 409)] {
        let parts = json!([{ "name": name, "within": "Secrets", "pages": [{ "url": "https://ring.example/" }] }]);
        admin
            .post_json("/categories/split", json!({ "category": [], "parts": parts }))
            .await
            .assert_status(status);
    }
    assert_eq!(server.create_visitor().get_json("/browse").await["children"], json!([]));

    server
        .create_visitor()
        .post_form("/moderate/categories/0/publish", &[])
        .await
        .assert_status(401);
    admin.get("/moderate/categories").await.assert_contains("1 listing is hidden from visitors");
    admin.post_form("/moderate/categories/0/publish", &[]).await.assert_status(200);
    server.create_visitor().get("/browse/Secrets").await.assert_omits(200, "Rings", &["Presents"]);
}

#[tokio::test]
async fn the_first_run_link_is_revoked_once_an_admin_has_an_email_address() {
    let directory = DataDirectory::empty();
    let server = directory.start_server().await;
    let link = server.wait_for_printed_link("Sign in as the owner").await;
    server.create_visitor().get(&link).await.assert_status(200);
    directory.run_command(&["user", "add", "admin@example.org", "--role", "admin"]);
    server.create_visitor().post_form(&link, &[]).await.assert_status(404);
    server.stop_gracefully();
    assert!(!directory.start_server().await.read_output().contains("Sign in as"));
}
