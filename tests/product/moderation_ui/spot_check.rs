use fantoccini::key::Key;
use hamcod_tests::{Browser, DataDirectory, JavaScript};
use serde_json::json;

use super::{BREAD, TITLES_XPATH};
use crate::backup_file::Backup;
use crate::{build_url, generate_topic_rows, sample_rows};

#[tokio::test]
async fn a_spot_check_is_answered_by_keys() {
    let mut placements = generate_topic_rows(BREAD, 6, &["Food", "Bread"]);
    for row in &mut placements {
        row["placed_by"] = "machine".into();
        row["confidence"] = 0.9.into();
    }
    let directory = DataDirectory::with_rows(&[sample_rows(), placements].concat());
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let browser = Browser::sign_in_as_admin(JavaScript::On, &directory).await;
    browser.click_text("Spot check").await;
    browser.wait_for_text("No answers yet").await;
    assert_eq!(browser.find_accessibility_violations().await, [""; 0]);
    let get_title = async || browser.get_texts(TITLES_XPATH).await.remove(0);

    let title = get_title().await;
    browser.press_keys_and_submit("w").await;
    browser.wait_for_text("0 right, 1 wrong").await;
    assert_ne!(get_title().await, title);
    browser.press_keys_and_submit("u").await;
    browser.wait_for_text("No answers yet").await;
    assert_eq!(get_title().await, title);
    browser.press_keys_and_submit("a").await;
    let listings = visitor.get_listings(&build_url(&title)).await;
    assert_eq!(listings, json!([[["Food", "Bread"], "person"]]));

    browser.press_keys_and_submit("s").await;
    let title = get_title().await;
    browser.press_keys("mcycl").await;
    browser.find_element("//*[@role='option'][contains(., 'Cycling')]").await;
    browser.press_keys_and_submit(&format!("{0}{0}", Key::Enter)).await;
    assert_eq!(visitor.get_listings(&build_url(&title)).await[0][0], json!(["Sport", "Cycling"]));
    browser.wait_for_text("1 right, 1 wrong; 1 skip widens the interval").await;
    assert_eq!(browser.find_accessibility_violations().await, [""; 0]);

    let restored = DataDirectory::empty();
    Backup::create(&directory).restore(&restored);
    let token = restored.create_token("other@example.org", &["admin"]);
    let restored_server = restored.start_server().await;
    let audit = restored_server.create_api_client(&token).get_json("/audit").await;
    assert_eq!(audit["precision"]["measured"], 0.5);
}
