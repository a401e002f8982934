use hamcod_tests::{Browser, DataDirectory, JavaScript};
use serde_json::json;

use super::{BREAD, TITLES_XPATH, assert_accessible};
use crate::{generate_topic_rows, sample_rows};

const GROUPS_XPATH: &str = "//nav[@id='menu']//summary";
const PHONE_HEIGHT: u32 = 800;

#[tokio::test]
async fn on_a_phone_the_five_groups_are_behind_a_button() {
    let directory = DataDirectory::empty().with_setting("PRECISION", "99.9");
    directory.import_rows(&[sample_rows(), generate_topic_rows(BREAD, 9, &[])].concat());
    let _server = directory.start_server().await;
    for javascript in [JavaScript::On, JavaScript::Off] {
        let browser = Browser::sign_in_as_admin(javascript, &directory).await;
        browser.click_text("Inbox").await;
        assert_eq!(
            browser.get_texts(GROUPS_XPATH).await,
            ["Review", "Check", "Organise", "Add pages", "Manage"]
        );

        browser.resize_window(390, PHONE_HEIGHT).await;
        assert!(!browser.find_element(GROUPS_XPATH).await.is_displayed().await.unwrap());
        let first_card = browser.find_element("//li[contains(@class, 'review-item')]").await;
        let (_, top, ..) = first_card.rectangle().await.unwrap();
        assert!(top < f64::from(PHONE_HEIGHT) * 0.75, "the first card starts at {top} px");
        browser.find_element("//button[.='Menu']").await.click().await.unwrap();
        assert_accessible(&browser, javascript).await;
        browser.click_text("History").await;
        browser.find_element("//h1[.='History']").await;
    }
}

#[tokio::test]
async fn u_undoes_on_an_emptied_list_and_in_the_category_editor() {
    let directory =
        DataDirectory::with_rows(&[sample_rows(), vec![json!({ "title": "Zzxq" })]].concat());
    let _server = directory.start_server().await;
    let browser = Browser::sign_in_as_admin(JavaScript::On, &directory).await;
    browser.click_text("Inbox").await;
    // `r` must not remove the page, so `d` still finds it.
    browser.press_keys("r").await;
    browser.press_keys_and_submit("d").await;
    browser.wait_for_text("The inbox is empty").await;
    browser.press_keys_and_submit("u").await;
    assert_eq!(browser.get_texts(TITLES_XPATH).await, ["Zzxq"]);

    browser.click_text("Categories").await;
    browser.fill_and_submit("A new subcategory", "Drink", "Create").await;
    browser.press_keys_and_submit("u").await;
    browser.wait_for_text("Undid: Created Drink").await;
}
