use hamcod_tests::DataDirectory;
use serde_json::json;

use crate::{build_row, sample_rows};

#[tokio::test]
async fn categories_show_breadcrumbs_counts_and_machine_placements() {
    let mut rows = sample_rows();
    rows.push(build_row("Pipelines", "Builds.", &["Food", "CI/CD & 100% C#?"]));
    rows.push(json!({ "title": "Guessed", "category": ["Food"], "placed_by": "machine", "confidence": 0.87 }));
    let directory = DataDirectory::with_rows(&rows);
    let server = directory.start_server().await;
    let visitor = server.create_visitor();

    visitor.get("/").await.assert_contains("8 listings").assert_contains("Sport");
    let food = visitor.get("/browse/food/").await.assert_contains("Filed by machine · 87% sure");
    let food = food.assert_contains(r#"<span>Bread</span><span class="count">2</span>"#);
    let special_category = visitor.get(&food.find_link("<span>CI/CD").unwrap()).await.assert_omits(
        200,
        "Pipelines",
        &["Filed by machine"],
    );
    assert_eq!(special_category.find_link("Food</a>").unwrap(), "/browse/Food");
    visitor.get(&special_category.find_link("Similar").unwrap()).await.assert_omits(
        200,
        "Listed in",
        &["#similar"],
    );
    visitor
        .get("/browse/Food/Jam")
        .await
        .assert_status(404)
        .assert_contains("There is no category “Food/Jam”.");
    visitor.get("/page/zz").await.assert_status(404);
    for path in ["/browse/Food?page=x", "/news/digest.md?days=x"] {
        visitor
            .get(path)
            .await
            .assert_status(400)
            .assert_contains("in the address must be a whole number");
    }
}

#[tokio::test]
async fn pagination_visits_every_listing_once_and_links_back() {
    let rows: Vec<_> =
        (0..120).map(|index| build_row(&format!("Site {index:03}"), "", &["All"])).collect();
    let directory = DataDirectory::with_rows(&rows);
    let server = directory.start_server().await;
    let visitor = server.create_visitor();

    let mut pages = vec![visitor.get("/browse/All?order=name").await];
    while let Some(next) = pages.last().unwrap().find_link("Next") {
        pages.push(visitor.get(&next).await);
    }
    let titles = pages.iter().flat_map(|page| {
        page.text.split("\">Site ").skip(1).map(|rest| rest[..3].parse::<u32>().unwrap())
    });
    assert_eq!((pages.len(), titles.collect::<Vec<_>>()), (3, (0..120).collect()));
    assert_eq!(visitor.get(&pages[2].find_link("← Previous").unwrap()).await.text, pages[1].text);
    assert_eq!(pages[0].find_link("← Previous"), None);
}

#[tokio::test]
async fn the_site_works_under_a_path() {
    let directory = DataDirectory::with_rows(&sample_rows())
        .with_setting("PUBLIC_URL", "https://library.example/guides/");
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let form = visitor.get("/guides/browse/Food/Bread").await.find_link("Move it to").unwrap();
    for page in [visitor.get("/guides").await, visitor.get(&form).await] {
        let page = page.assert_status(200);
        let links = page.text.split("=\"/").skip(1);
        assert!(
            links.clone().count() > 5 && links.clone().all(|rest| rest.starts_with("guides/")),
            "{}",
            page.text
        );
    }
    let link = directory.run_command(&["user", "add", "admin@example.org", "--role", "admin"]);
    assert!(link.starts_with("https://library.example/guides/sign-in/"), "{link}");
}

#[tokio::test]
async fn the_classify_page_shows_visitors_the_deciding_terms() {
    let directory = DataDirectory::with_starter();
    let server = directory.start_server().await;
    let response = server
        .create_visitor()
        .post_form("/try", &[("text", "Chess openings, tactics and endgames")])
        .await;
    response
        .assert_contains("would file this in")
        .assert_contains("Tabletop")
        .assert_contains("<span>Chess</span>");
    server
        .create_visitor()
        .post_form("/try", &[("text", "zzxq")])
        .await
        .assert_contains("knows none of these words");
}
