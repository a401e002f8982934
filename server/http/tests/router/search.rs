//! Search through the API and the page: matching, ranking, operators, filters and categories.

use hamcod_core::{
    Actor, Command, Document, Entry, EntryPlacement, PageEntry, Placement, Provenance,
};
use serde_json::{Value, json};

use crate::test_app::Caller::{self, Admin, Member, Moderator, Visitor};
use crate::test_app::{TestApp, TestResponse};

const NONE: [&str; 0] = [];

fn build_row(title: &str, description: &str, path: &str) -> PageEntry {
    let category = path.parse().expect("a valid path");
    let placement = Placement::Person(Provenance::Imported);
    PageEntry {
        document: Document {
            title: title.into(),
            description: description.into(),
            ..Document::default()
        },
        placement: EntryPlacement::Listed { category, placement },
        ..PageEntry::default()
    }
}

fn build_machine_row(title: &str, path: &str, confidence: f32) -> PageEntry {
    let category = path.parse().expect("a valid path");
    let placement =
        EntryPlacement::Listed { category, placement: Placement::Machine { confidence } };
    PageEntry { placement, ..build_row(title, "", path) }
}

fn make_private(row: PageEntry) -> PageEntry {
    PageEntry { private: true, ..row }
}

async fn import_rows(app: &TestApp, rows: impl IntoIterator<Item = PageEntry>) {
    let entries = rows.into_iter().map(|row| Entry::Page(Box::new(row))).collect();
    let import = app.services.directory.commands.execute(&Actor::Owner, Command::Import(entries));
    import.await.expect("the import should succeed");
    app.services.search.catch_up().await.expect("indexing should succeed");
}

async fn create_app(rows: impl IntoIterator<Item = PageEntry>) -> TestApp {
    let app = TestApp::builder().build().await;
    import_rows(&app, rows).await;
    app
}

/// `path` ends with `?` or `&`.
async fn send_query(app: &TestApp, caller: Caller, path: &str, query: &str) -> TestResponse {
    let encoded: String = query.bytes().map(|byte| format!("%{byte:02X}")).collect();
    app.get(caller, &format!("{path}q={encoded}")).await
}

async fn get_results(app: &TestApp, caller: Caller, query: &str) -> Value {
    send_query(app, caller, "/api/v1/search?", query).await.assert_status(200).parse_json()
}

fn list_values(items: &Value, key: &str) -> Vec<String> {
    let items = items.as_array().expect("a list").iter();
    items.map(|item| item[key].as_str().expect("a string").to_owned()).collect()
}

async fn list_titles(app: &TestApp, caller: Caller, query: &str) -> Vec<String> {
    let found = get_results(app, caller, query).await;
    let titles = list_values(&found["results"], "title");
    assert_eq!(found["total"], titles.len(), "{query}");
    titles
}

/// Each case is a query and its results in alphabetical order.
async fn assert_matches(app: &TestApp, caller: Caller, cases: &[(&str, &[&str])]) {
    for (query, expected) in cases {
        let mut titles = list_titles(app, caller, query).await;
        titles.sort();
        assert_eq!(titles, *expected, "{query} for {caller:?}");
    }
}

fn list_hobby_rows() -> Vec<PageEntry> {
    vec![
        build_row("Chess Openings", "Gambits for tournament players.", "Games/Chess"),
        build_row("Chess Club", "Meets on Fridays.", "Games/Chess"),
        build_row("Tomato Guide", "Growing tomatoes from seed.", "Gardening"),
        build_row("Roses", "Growing roses on shady sites.", "Gardening"),
        build_row("Camping", "Sites for tents.", "Travel"),
        build_row("Ruins", "Ancient sites, and photography.", "Travel"),
    ]
}

#[tokio::test(flavor = "multi_thread")]
async fn pages_of_a_large_result_are_in_one_order() {
    // In the expected order: both words in the title, one, none, and then a stem.
    let tiers = [
        (30, "Chess club", ""),
        (45, "Chess", "A club."),
        (425, "Games", "A chess club."),
        (100, "Chess clubs", ""),
    ];
    let rows = tiers.iter().rev().flat_map(|&(count, title, description)| {
        (0..count).map(move |index| build_row(&format!("{title} {index}"), description, "Games"))
    });
    let app = create_app(rows).await;
    let mut titles = Vec::new();
    for page in 1..=30 {
        let path = format!("/api/v1/search?page={page}&");
        let found =
            send_query(&app, Visitor, &path, "chess club").await.assert_status(200).parse_json();
        assert_eq!(found["total"], 600);
        titles.extend(list_values(&found["results"], "title"));
    }
    let without_index = titles.iter().map(|title| title.trim_end_matches(char::is_numeric).trim());
    let expected = tiers.iter().flat_map(|&(count, title, _)| std::iter::repeat_n(title, count));
    assert_eq!(Vec::from_iter(without_index), Vec::from_iter(expected));
    assert_eq!(std::collections::HashSet::<_>::from_iter(&titles).len(), 600);
}

#[tokio::test(flavor = "multi_thread")]
async fn typos_and_prefixes_match_and_are_highlighted() {
    let app = create_app(list_hobby_rows()).await;
    let cases: &[(&str, &[&str])] = &[
        ("chess opnings", &["Chess Openings"]),
        ("gmabits", &["Chess Openings"]),
        ("fournament", &["Chess Openings"]),
        ("turnamment", &["Chess Openings"]),
        ("chess op", &["Chess Openings"]),
        ("photgra", &["Ruins"]),
        ("clab", &[]),
        ("\"gmabits\"", &[]),
        ("\"gambi\"", &[]),
    ];
    assert_matches(&app, Visitor, cases).await;
    let found = get_results(&app, Visitor, "chess opnings").await;
    assert_eq!(found["searched"], json!(["chess", "openings"]));
    assert_eq!(found["corrections"], json!(["openings"]));
    app.get(Visitor, "/search?q=gmabits+tourn")
        .await
        .assert_contains("Showing results for “gambits tourn”.")
        .assert_contains("<mark>Gambits</mark>")
        .assert_contains("<mark>tournament</mark>");
}

#[tokio::test(flavor = "multi_thread")]
async fn words_are_dropped_and_reported() {
    let app = create_app(list_hobby_rows()).await;
    let cases: &[(&str, &[&str])] = &[
        ("chess sites", &["Chess Club", "Chess Openings"]),
        ("sites chess", &["Chess Club", "Chess Openings"]),
        ("how do I grow tomatoes", &["Tomato Guide"]),
        ("zzxq growing roses tents", &["Roses"]),
        ("\"chess\" \"sites\"", &[]),
        ("zzxq.sites", &[]),
        ("zzxq", &[]),
    ];
    assert_matches(&app, Visitor, cases).await;
    let found = get_results(&app, Visitor, "chess sites").await;
    assert_eq!([&found["searched"], &found["dropped"]], [&json!(["chess"]), &json!(["sites"])]);
    assert_eq!(found["categories"], json!([["Games", "Chess"]]));
    let page = app.get(Visitor, "/search?q=chess+sites").await;
    page.assert_contains("Showing results for “chess”, without “sites”.");

    import_rows(&app, [build_row("Links", "Chess sites.", "Games")]).await;
    assert_eq!(list_titles(&app, Visitor, "chess sites").await[0], "Links");
    let page = app.get(Visitor, "/search?q=chess+sites").await;
    page.assert_contains("3 results").assert_contains("Only 1 result has every word.");
}

#[tokio::test(flavor = "multi_thread")]
async fn exact_forms_rank_first() {
    let app = create_app([
        build_row("First Aid", "", "A"),
        build_row("Clinic", "Research on AIDS and other diseases of the immune system.", "A"),
        build_row("Saa", "", "A"),
        build_row("Ilmatiede", "Sää tänään ja huomenna.", "A"),
        build_row("Chest", "", "A"),
        build_row("Boards", "Equipment for chess.", "A"),
    ])
    .await;
    for (query, expected) in [
        ("AIDS", ["Clinic", "First Aid"]),
        ("aid", ["First Aid", "Clinic"]),
        ("sää", ["Ilmatiede", "Saa"]),
        ("saa", ["Saa", "Ilmatiede"]),
        ("chess", ["Boards", "Chest"]),
    ] {
        assert_eq!(list_titles(&app, Visitor, query).await, expected, "{query}");
    }
    app.get(Visitor, "/search?q=chess").await.assert_contains("similar spellings: “chest”");
}

#[tokio::test(flavor = "multi_thread")]
async fn titles_rank_by_where_they_have_the_words() {
    let titles =
        ["Source Code", "Source Code Pro Font", "A Source Code", "Source Codex", "Code Source"];
    let app = create_app(titles.map(|title| build_row(title, "", "A"))).await;
    assert_eq!(list_titles(&app, Visitor, "source code").await, titles);
}

#[tokio::test(flavor = "multi_thread")]
async fn unaccented_spellings_match_in_every_language() {
    let cases = [
        ("educacion", "Educación", "de los niños y las niñas"),
        ("universite", "Université", "pour les étudiants et les chercheurs"),
        ("programacao", "Programação", "para quem não tem tempo"),
        ("lodz", "Łódź", ""),
        ("kobenhavn", "København", ""),
        ("fussball", "Fußball", ""),
        ("oeuvres", "Œuvres", ""),
        ("שלום", "שָׁלוֹם", ""),
        ("סֵפֶר", "ספר", ""),
        ("ガイド", "ｶﾞｲﾄﾞ", ""),
        ("ﾊﾟｿｺﾝ", "パソコン", ""),
        ("책", "요리책", ""),
    ];
    let rows = cases.map(|(_, title, description)| build_row(title, description, "Educación"));
    let app = create_app(rows).await;
    for (query, title, _) in cases {
        // Quotes rule out a match by typo or prefix.
        let quoted = format!("\"{query}\"");
        assert_eq!(list_titles(&app, Visitor, &quoted).await, [title], "{query}");
        send_query(&app, Visitor, "/search?", query).await.assert_contains("<mark>");
    }
    assert_eq!(get_results(&app, Visitor, "educacion").await["categories"], json!([["Educación"]]));
}

#[tokio::test(flavor = "multi_thread")]
async fn operators_restrict_results() {
    let build_site = |title, description, url: &str, tag: &str| {
        let mut row = build_row(title, description, "Food");
        row.document.url = url.parse().ok();
        row.document.tags = vec![tag.into()];
        row
    };
    let app = create_app([
        build_site("A", "Rye bread with yeast", "https://www.bakery.example/a", "Café Menu"),
        build_site("B", "Bread of rye", "https://shop.bakery.example:8443/", "recipes"),
        build_site("C rye", "Bread recipes", "https://notbakery.example/bakery.example", "news"),
    ])
    .await;
    let cases: &[(&str, &[&str])] = &[
        ("\"rye bread\"", &["A"]),
        ("“bread of rye”", &["B"]),
        ("\"bread rye", &[]),
        ("bread -yeasts", &["B", "C rye"]),
        ("bread -\"rye bread\"", &["B", "C rye"]),
        ("site:bakery.example", &["A", "B"]),
        ("SITE:https://www.Bakery.example/ yeast", &["A"]),
        ("bread -site:bakery.example", &["C rye"]),
        ("#recipes", &["B"]),
        ("#cafe-menu", &["A"]),
        ("#\"Café Menu\"", &["A"]),
        ("rye - bread -#news", &["A", "B"]),
        ("bread site:other.example", &[]),
    ];
    assert_matches(&app, Visitor, cases).await;
    let page = send_query(&app, Visitor, "/search?", "site:bakery.example/a").await;
    page.assert_status(422).assert_contains("takes a host");
    page.assert_contains("value=\"site:bakery.example/a\"");
    send_query(&app, Visitor, "/api/v1/search?", &"-a ".repeat(33)).await.assert_status(422);
}

#[tokio::test(flavor = "multi_thread")]
async fn moderators_filter_within_their_branch() {
    let old = "2020-03-04T12:00:00Z".parse().ok();
    let app = create_app([
        PageEntry { added_at: old, ..build_row("Old", "", "Gardening") },
        build_machine_row("Unsure", "Gardening", 0.6),
        build_machine_row("Sure", "Travel", 0.95),
        make_private(build_row("Shed", "", "Gardening")),
        make_private(build_row("Diary", "", "Travel")),
        PageEntry { placement: EntryPlacement::Unclassified, ..build_row("Unfiled", "", "A") },
    ])
    .await;
    let cases: &[(&str, &[&str])] = &[
        ("placed:person", &["Diary", "Old", "Shed"]),
        ("placed:machine", &["Sure", "Unsure"]),
        ("placed:inbox", &["Unfiled"]),
        ("unfiled", &["Unfiled"]),
        ("confidence:<95", &["Unsure"]),
        ("confidence:>=95%", &["Sure"]),
        ("confidence:>60 confidence:<=95", &["Sure"]),
        ("is:private", &["Diary", "Shed"]),
        ("placed:person -is:private", &["Old"]),
        ("before:2020-03-04", &[]),
        ("after:2020-03-04 before:2020-03-05", &["Old"]),
        ("after:2020-03-05 placed:person", &["Diary", "Shed"]),
    ];
    assert_matches(&app, Admin, cases).await;
    let cases: &[(&str, &[&str])] = &[
        ("placed:machine", &["Unsure"]),
        ("is:private", &["Shed"]),
        ("shed", &["Shed"]),
        ("sure", &["Sure"]),
        ("diary", &[]),
        ("unfiled", &[]),
    ];
    assert_matches(&app, Moderator, cases).await;
    for caller in [Visitor, Member] {
        assert_eq!(list_titles(&app, caller, "unfiled").await, NONE);
        let response = send_query(&app, caller, "/api/v1/search?", "is:private").await;
        response.assert_status(422).assert_contains("only moderators");
    }
    for query in ["placed:nobody", "confidence:<101", "after:soon", "link:x", "import:-1"] {
        send_query(&app, Admin, "/api/v1/search?", query).await.assert_status(422);
    }
    import_rows(&app, [build_row("Later", "", "Travel")]).await;
    let query = format!("import:{}", app.services.directory.state.last_change());
    assert_eq!(list_titles(&app, Admin, &query).await, ["Later"]);
    assert!(!app.get(Admin, "/feed").await.assert_contains("Diary").body.contains("Unfiled"));
}

#[tokio::test(flavor = "multi_thread")]
async fn private_words_change_no_response_to_a_visitor() {
    let public = create_app(list_hobby_rows()).await;
    let mixed = create_app(list_hobby_rows()).await;
    let text = "Zeldarina chess sites gambets campfire opnings";
    let private = (0..60).map(|index| build_row(&format!("Note {index}"), text, "Games/Chess"));
    import_rows(&mixed, private.map(make_private)).await;
    assert_eq!(get_results(&mixed, Admin, "zeldarena").await["corrections"], json!(["zeldarina"]));

    for query in
        ["zeldarena", "zeld", "chess zeldarina", "chess sites", "gambets", "camp", "opnings"]
    {
        for path in
            ["/api/v1/search?", "/api/v1/search/instant?", "/api/v1/categories?", "/search?"]
        {
            let expected = send_query(&public, Visitor, path, query).await.body;
            assert_eq!(
                send_query(&mixed, Visitor, path, query).await.body,
                expected,
                "{path}{query}"
            );
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn pages_and_facets_add_up_across_segments() {
    let app = TestApp::builder().build().await;
    for (path, numbers) in [("Games", 0..256), ("Travel", 256..700)] {
        let build_map = |number| {
            build_row(&format!("Map {number}"), if number % 100 == 0 { "rare" } else { "" }, path)
        };
        import_rows(&app, numbers.map(build_map)).await;
    }
    import_rows(&app, [build_row("Maple", "", "Games")]).await;
    let mut titles = std::collections::BTreeSet::new();
    for page in 1..=35 {
        let found = app.get(Visitor, &format!("/api/v1/search?q=map&page={page}")).await;
        titles.extend(list_values(&found.parse_json()["results"], "title"));
    }
    assert_eq!(titles.len(), 700, "a frequent word is not completed to Maple");
    assert_eq!(list_titles(&app, Visitor, "map rare").await.len(), 7);
    app.get(Visitor, "/search?q=map").await.assert_contains(">256<");
    app.get(Visitor, "/search?q=map&in=Games").await.assert_contains("256 results");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_picker_finds_categories_by_content_and_lists_subcategories() {
    let app = create_app([
        build_row("Netbox", "Wireless routers.", "Computers/Networking"),
        build_row("Switchboard", "Switches and a router.", "Computers/Networking"),
        build_row("Workshop", "Routers and saws.", "Woodwork"),
        build_row("Bits", "Cutters.", "Woodwork/Routers"),
        make_private(build_row("Passwords", "For the routers.", "Computers/Networking/Home")),
    ])
    .await;
    let list_items = async |caller, query: &str| {
        app.get(caller, &format!("/api/v1/categories?{query}")).await.parse_json()["items"].take()
    };
    let found = list_items(Visitor, "q=routers").await;
    assert_eq!(list_values(&found, "name"), ["Routers", "Networking", "Woodwork"]);
    let top = list_items(Visitor, "parent=").await;
    assert_eq!(list_values(&top, "name"), ["Computers", "Gardening", "Woodwork"]);
    for (caller, expected) in [(Visitor, false), (Admin, true)] {
        assert_eq!(list_items(caller, "parent=Computers").await[0]["has_subcategories"], expected);
    }
    app.get(Visitor, "/api/v1/categories?parent=Computers/Networking/Home")
        .await
        .assert_status(422);
}
