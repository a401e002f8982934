//! Extending an existing tree from the inbox: the notice, the proposal, its form and its undo.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use hamcod_app::routes;
use hamcod_core::{
    Actor, Command, Document, Entry, EntryPlacement, Page, PageEntry, Placement, Provenance,
};
use serde_json::{Value, json};

use crate::test_app::{Caller, TestApp};

const SPORTS: &str = "league coach tournament players championship stadium";
const FOOD: &str = "recipe kitchen flavour ingredients dinner cooking";
const GOLF: [&str; 2] = ["golf putter fairway caddie birdie bunker", SPORTS];
const RUGBY: [&str; 2] = ["rugby scrum tackle lineout flanker ruck", SPORTS];
const TENNIS: [&str; 2] = ["tennis racket backhand volley deuce baseline", SPORTS];
const BREAD: [&str; 2] = ["bread sourdough flour yeast crust loaf", FOOD];
const CHEESE: [&str; 2] = ["cheese rennet curds brie whey dairy", FOOD];
const JAZZ: [&str; 2] =
    ["jazz saxophone bebop trumpet swing quartet", "album concert melody rhythm vinyl singer"];
const IMPORTED: Placement = Placement::Person(Provenance::Imported);
const MAX_POLLS: usize = 1200;

fn create_listed_entry(path: &str, placement: Placement) -> PageEntry {
    let category = path.parse().expect("a valid path");
    PageEntry { placement: EntryPlacement::Listed { category, placement }, ..PageEntry::default() }
}

/// Copies of `template` with words of a leaf and of its branch.
fn generate_rows(words: [&str; 2], numbers: Range<usize>, template: PageEntry) -> Vec<Entry> {
    let [leaf, branch] = words.map(|words| words.split(' ').collect::<Vec<_>>());
    let generate_row = |number: usize| {
        let select = |words: &[&str], count: usize| {
            let indices = (0..count).map(|index| (number + index * (1 + number / 6)) % words.len());
            indices.map(|index| words[index]).collect::<Vec<_>>().join(", ")
        };
        let document = Document {
            url: format!("https://example.org/{}/{number}", leaf[0]).parse().ok(),
            title: format!("{} {number}", leaf[0]),
            description: format!("{}, {}", select(&leaf, 4), select(&branch, 3)),
            ..Document::default()
        };
        Entry::Page(Box::new(PageEntry { document, ..template.clone() }))
    };
    numbers.map(generate_row).collect()
}

/// Sports and Food with two leaves each. No worker trains a model, so `rows` stay where they are.
async fn create_app(mut rows: Vec<Entry>) -> TestApp {
    let leaves = [
        ("Sports/Golf", GOLF),
        ("Sports/Rugby", RUGBY),
        ("Food/Bread", BREAD),
        ("Food/Cheese", CHEESE),
    ];
    let app = TestApp::builder().build().await;
    for (path, words) in leaves {
        rows.extend(generate_rows(words, 100..110, create_listed_entry(path, IMPORTED)));
    }
    let import = app.services.directory.commands.execute(&Actor::Owner, Command::Import(rows));
    import.await.expect("the import should succeed");
    app
}

async fn wait_for_topics(app: &TestApp) -> Vec<Value> {
    for _ in 0..MAX_POLLS {
        let proposal = app.get(Caller::Admin, "/api/v1/trees/inbox").await.parse_json();
        if proposal["ready"] == true {
            return proposal["topics"].as_array().expect("an array of topics").clone();
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("the proposal is not ready after {MAX_POLLS} polls");
}

fn find_topic<'a>(topics: &'a [Value], name: &str) -> &'a Value {
    let topic = topics.iter().find(|topic| topic["name"] == name);
    topic.unwrap_or_else(|| panic!("no topic {name} in {topics:?}"))
}

/// The first element of each pair in the array `pairs`.
fn list_ids(pairs: &Value) -> Vec<String> {
    let pairs = pairs.as_array().expect("an array of pairs").iter();
    pairs.map(|pair| pair[0].to_string().trim_matches('"').to_owned()).collect()
}

async fn count_listings(app: &TestApp, caller: Caller, path: &str) -> Option<usize> {
    let response = app.get(caller, &format!("/api/v1/browse?category={path}")).await;
    (response.status == 200).then(|| response.body.matches("https://example.org/").count())
}

#[tokio::test]
async fn proposal_extends_the_tree_as_one_change_with_one_undo() {
    let misfiled = create_listed_entry("Sports/Golf", Placement::Machine { confidence: 0.9 });
    let rows = [
        generate_rows(TENNIS, 0..9, PageEntry::default()),
        generate_rows(TENNIS, 9..12, misfiled),
        generate_rows(TENNIS, 12..13, create_listed_entry("Sports/Rugby", IMPORTED)),
        generate_rows(JAZZ, 0..10, PageEntry::default()),
        generate_rows(BREAD, 0..8, PageEntry::default()),
    ];
    let app = create_app(rows.concat()).await;
    let topics = wait_for_topics(&app).await;
    let describe = |topic: &Value| {
        json!([topic["within"], topic["name"], topic["exists"], list_ids(&topic["pages"]).len()])
    };
    assert_eq!(
        topics.iter().map(describe).collect::<Value>(),
        json!([
            [["Sports"], "Tennis", false, 12],
            [[], "Jazz", false, 10],
            [["Food"], "Bread", true, 8]
        ])
    );
    let tennis = find_topic(&topics, "Tennis");
    let listed = list_ids(&tennis["listed"]);
    assert_eq!((listed.len(), &tennis["listed"][0][1]), (3, &json!(["Sports", "Golf"])));

    let notice = "2 new categories are proposed";
    app.get(Caller::Admin, routes::INBOX).await.assert_contains(notice);
    assert!(!app.get(Caller::Editor, routes::INBOX).await.assert_status(200).body.contains(notice));
    app.get(Caller::Admin, &routes::build_tree_proposal_path("inbox"))
        .await
        .assert_contains("Moves 3 pages that the model filed")
        .assert_contains("File pages in Bread");

    let offered: Vec<_> = topics.iter().map(|topic| list_ids(&topic["pages"])).collect();
    let checked_tennis: BTreeSet<_> = offered[0].iter().filter(|&id| *id != listed[0]).collect();
    let form = format!(
        "part=0,1,2&name-0=Lawn+tennis&parent-0=sports&pages-0={}&name-1=Jazz&parent-1=Arts/Music&pages-1={}\
         &name-2=Bread&parent-2=Food&pages-2={}&offered={}",
        checked_tennis.into_iter().cloned().collect::<Vec<_>>().join(","),
        offered[1].join(","),
        offered[2].join(","),
        offered.concat().join(",")
    );
    let request = app.build_request(Caller::Admin, "POST", "/moderate/categories/0/split");
    app.send_form(request, &form).await.assert_status(303);
    let history = app.get(Caller::Admin, "/api/v1/history").await.parse_json();
    let change = &history["items"][0];
    assert_eq!(
        change["summary"],
        "Created 4 categories, and filed 29 pages; moved 2 pages that the model had filed"
    );
    let paths = ["Sports/Lawn%20tennis", "Arts/Music/Jazz", "Food/Bread", "Sports/Golf"];
    for (path, expected) in paths.into_iter().zip([11, 10, 18, 11]) {
        assert_eq!(count_listings(&app, Caller::Visitor, path).await, Some(expected), "{path}");
    }
    let unchecked = listed[0].parse().expect("a page id");
    let unchecked = app
        .services
        .directory
        .store()
        .get::<Page>(&unchecked)
        .await
        .ok()
        .flatten()
        .expect("a page");
    assert_eq!(unchecked.state.vetoed_categories.len(), 2, "Lawn tennis and Arts");
    assert_eq!(wait_for_topics(&app).await, Vec::<Value>::new());
    assert!(!app.get(Caller::Admin, routes::INBOX).await.body.contains("are proposed"));

    let undo_path = routes::build_undo_path(change["change"].as_u64().expect("a change number"));
    app.send_form(app.build_request(Caller::Admin, "POST", &undo_path), "")
        .await
        .assert_status(303);
    for (path, expected) in paths.into_iter().zip([None, None, Some(10), Some(13)]) {
        assert_eq!(count_listings(&app, Caller::Visitor, path).await, expected, "{path}");
    }
    // The undo vetoes Bread for its pages.
    let names: Vec<_> =
        wait_for_topics(&app).await.iter().map(|topic| topic["name"].clone()).collect();
    assert_eq!(names, ["Tennis", "Jazz"]);
}

#[tokio::test]
async fn split_at_the_top_moves_no_listing_that_a_person_placed() {
    let app = create_app(generate_rows(JAZZ, 0..1, PageEntry::default())).await;
    let pages =
        ["golf/100", "jazz/0"].map(|path| json!({ "url": format!("https://example.org/{path}") }));
    let body = json!({ "category": [], "parts": [{ "name": "Rugby", "within": "Sports", "pages": pages }] });
    let request = app.build_request(Caller::Admin, "POST", "/api/v1/categories/split");
    app.send_json(request, body).await.assert_status(200).assert_contains("Filed “jazz 0”");
    assert_eq!(count_listings(&app, Caller::Visitor, "Sports/Golf").await, Some(10));
}

#[tokio::test]
async fn private_pages_and_categories_do_not_affect_public_topics_and_stay_private() {
    let public_rows = generate_rows(JAZZ, 0..10, PageEntry::default());
    let expected = wait_for_topics(&create_app(public_rows.clone()).await).await;
    let rows = [
        public_rows,
        generate_rows(TENNIS, 0..10, PageEntry { private: true, ..PageEntry::default() }),
        generate_rows(
            JAZZ,
            10..20,
            PageEntry { private: true, ..create_listed_entry("Presents", IMPORTED) },
        ),
    ];
    let app = create_app(rows.concat()).await;
    let (private, public): (Vec<_>, Vec<_>) =
        wait_for_topics(&app).await.into_iter().partition(|topic| topic["private"] == true);
    assert_eq!(public, expected);
    assert_eq!(find_topic(&public, "Jazz")["within"], json!([]));

    let tennis = find_topic(&private, "Tennis");
    let pages = tennis["pages"].as_array().expect("an array of pages").iter();
    let pages: Vec<_> = pages.map(|page| json!({ "id": page[0] })).collect();
    let parts = json!([{ "name": tennis["name"], "within": tennis["within"], "pages": pages }]);
    let request = app.build_request(Caller::Admin, "POST", "/api/v1/categories/split");
    app.send_json(request, json!({ "category": [], "parts": parts })).await.assert_status(200);
    assert_eq!(count_listings(&app, Caller::Admin, "Sports/Tennis").await, Some(10));
    assert_eq!(count_listings(&app, Caller::Visitor, "Sports/Tennis").await, None);
    assert_eq!(count_listings(&app, Caller::Visitor, "Sports/Golf").await, Some(10));
}
