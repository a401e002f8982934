//! Reviewing and undoing what an import and the model did, and the health figures.

use hamcod_tests::{Browser, DataDirectory, JavaScript, wait_until};
use serde_json::{Value, json};

use super::{BREAD, CHEESE, CYCLING, TITLES_XPATH};
use crate::{build_row, build_url, generate_topic_rows};

/// A trained directory, with three uncategorized pages about bread in `new.jsonl`.
fn create_directory() -> DataDirectory {
    let rows = [(BREAD, "Bread"), (CHEESE, "Cheese"), (CYCLING, "Cycling")]
        .map(|(words, name)| generate_topic_rows(words, 30, &[name]));
    let directory = DataDirectory::with_rows(&rows.concat());
    directory.write_rows(
        "new.jsonl",
        &["Bagel", "Brioche", "Focaccia"].map(|name| build_row(name, BREAD, &[])),
    );
    directory
}

/// axe-core needs JavaScript.
async fn assert_accessible(browser: &Browser, javascript: JavaScript) {
    if javascript == JavaScript::On {
        assert_eq!(browser.find_accessibility_violations().await, [""; 0]);
    }
}

#[tokio::test]
async fn the_pages_that_the_model_filed_are_reviewed_from_the_imports_report_and_undone() {
    for javascript in [JavaScript::On, JavaScript::Off] {
        let directory = create_directory();
        let server = directory.start_server().await;
        let visitor = server.create_visitor();
        let browser = Browser::sign_in_as_admin(javascript, &directory).await;
        browser.navigate_to(&format!("{}/moderate/transfer", server.origin)).await;
        browser.type_into("file", directory.path("new.jsonl").to_str().unwrap()).await;
        browser.click_text("Preview").await;
        browser.click_text("Import it").await;
        browser.wait_for_text("The model filed 3 pages.").await;
        assert_accessible(&browser, javascript).await;

        browser.click_text("Review the 3 pages that the model filed").await;
        assert_accessible(&browser, javascript).await;
        let titles = browser.get_texts(TITLES_XPATH).await;
        match javascript {
            JavaScript::On => browser.press_keys_and_submit("a").await,
            JavaScript::Off => {
                browser.click_text_within("//ul[@class='review-items']", "Confirm").await
            }
        }
        browser.wait_for_text("2 pages from: Imported 3 pages from new.jsonl").await;
        assert_eq!(
            visitor.get_listings(&build_url(&titles[0])).await,
            json!([[["Bread"], "person"]])
        );

        browser.click_text("What the model learned").await;
        browser.find_element("//div[dt='Now']/dd[contains(., 'Bread')]").await;
        browser.wait_for_text("No page moved because of this change.").await;
        assert_accessible(&browser, javascript).await;

        browser.click_text("History").await;
        browser.click_text("The model filed 3 pages").await;
        browser
            .find_element(
                "//tr[th[contains(., 'Bagel')]][td='Inbox'][td//strong='Bread'][td//meter]",
            )
            .await;
        assert_accessible(&browser, javascript).await;
        browser.click_text("Undo").await;
        browser.wait_for_text("left 1 page that had changed since").await;
        assert_eq!(visitor.get_listings(&build_url(&titles[1])).await, Value::Null);
    }
}

#[tokio::test]
async fn an_upload_can_wait_for_review() {
    let directory = create_directory();
    let server = directory.start_server().await;
    let browser = Browser::sign_in_as_admin(JavaScript::Off, &directory).await;
    browser.navigate_to(&format!("{}/moderate/transfer", server.origin)).await;
    browser.type_into("file", directory.path("new.jsonl").to_str().unwrap()).await;
    browser.toggle_checkbox("in the inbox for review").await;
    for step in ["Preview", "Import it", "Open the inbox"] {
        browser.click_text(step).await;
    }
    browser.wait_for_text("These 3 look like Bread").await;
}

#[test]
fn the_command_line_reports_what_the_model_filed_and_how_to_undo_the_import() {
    let directory = create_directory();
    let report = directory.run_command(&["import", "new.jsonl"]);
    let change = report.trim_end().rsplit_once("hamcod undo ").expect(&report).1;
    assert!(report.contains("The model filed 3 pages."), "{report}");
    assert!(report.contains(&format!("/moderate/filed?import={change}\n")), "{report}");
    let undo = directory.run_json(&["undo", change]);
    assert_eq!(undo["summary"], "Undid: Imported 3 pages from new.jsonl");

    let report = directory.run_json(&["import", "--review", "new.jsonl"]);
    assert_eq!([&report["filed"], &report["waiting"], &report["inbox"]], [0, 3, 3]);
}

#[tokio::test]
async fn the_health_figures_survive_a_restart_and_fit_a_phone() {
    let directory = create_directory();
    directory.run_command(&["import", "new.jsonl"]);
    let server = directory.start_server().await;
    server.create_visitor().get("/search?q=xylophones").await.assert_status(200);
    server.stop_gracefully();
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("token@example.org", &["admin"]));
    let is_ready = async || (admin.get_json("/health").await["ready"] == true).then_some(());
    wait_until("the figures", is_ready).await;
    let csv = admin.get("/api/v1/health.csv").await;
    csv.assert_contains(r#""empty_search","","xylophones","1""#);

    for javascript in [JavaScript::On, JavaScript::Off] {
        let browser = Browser::sign_in_as_admin(javascript, &directory).await;
        browser.resize_window(390, 800).await;
        browser.navigate_to(&format!("{}/moderate/health", server.origin)).await;
        browser.find_element("//div[dt='Filed without a person']/dd[contains(., '3.2%')]").await;
        browser.find_element("//tr[th[contains(., 'xylophones')]][td='1']").await;
        browser
            .find_element("//a[contains(., 'Download as CSV')][contains(@href, '/0/health.csv')]")
            .await;
        assert_accessible(&browser, javascript).await;
        let get_right_edge = async |xpath| {
            let (left, _, width, _) = browser.find_element(xpath).await.rectangle().await.unwrap();
            left + width
        };
        let last_column = get_right_edge("//table[@class='columns']//tr[12]").await;
        assert!(
            last_column <= get_right_edge("//section[h2='Growth']").await && last_column < 390.0
        );
    }
}
