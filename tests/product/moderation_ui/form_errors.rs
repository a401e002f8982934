use hamcod_tests::{Browser, DataDirectory, JavaScript};

use super::{BREAD, CHEESE, CYCLING, assert_accessible};
use crate::{build_row, generate_topic_rows, sample_rows};

async fn get_value(browser: &Browser, xpath: &str) -> String {
    browser.find_element(xpath).await.prop("value").await.unwrap().unwrap()
}

/// Waits for `message`, and returns the value of the field that it describes.
async fn get_invalid_value(browser: &Browser, message: &str) -> String {
    let message_id = format!("//*[@role='alert'][contains(., '{message}')]/@id");
    get_value(browser, &format!("//*[@aria-invalid][@aria-describedby={message_id}]")).await
}

#[tokio::test]
async fn a_mistake_is_shown_beside_its_field_and_the_input_is_kept() {
    for javascript in [JavaScript::On, JavaScript::Off] {
        let directory = DataDirectory::with_rows(&sample_rows());
        let server = directory.start_server().await;
        let browser = Browser::sign_in_as_admin(javascript, &directory).await;
        browser.click_text("Feeds").await;
        browser.fill_and_submit("The feed’s address", "two words", "Follow").await;
        assert_eq!(get_invalid_value(&browser, "not a web address").await, "two words");

        browser.click_text("Categories").await;
        browser.fill_field("What belongs in it", "Things to eat").await;
        browser.fill_and_submit("A new subcategory", "Food", "Create").await;
        assert_eq!(get_invalid_value(&browser, "already").await, "Food");
        browser.fill_and_submit("A new subcategory", "food", "Create").await;
        assert_eq!(get_invalid_value(&browser, "differs only in case from “Food”").await, "food");
        assert_accessible(&browser, javascript).await;
        browser.toggle_checkbox("Keep both names").await;
        browser.click_text("Create").await;
        server.create_visitor().get("/browse/food").await.assert_contains("Things to eat");

        browser.click_text("Sport").await;
        browser.fill_and_submit("Move it beneath", "Sport/Cycling", "Move").await;
        assert_eq!(get_invalid_value(&browser, "inside itself").await, "Sport/Cycling");
        if javascript == JavaScript::On {
            browser.wait_for_hydration().await;
            browser.find_element("//*[@aria-invalid]").await.clear().await.unwrap();
            browser.type_into("typed", "chee").await;
            browser.find_element("//*[@role='option'][contains(., 'Cheese')]").await;
        }
    }
}

#[tokio::test]
async fn a_blank_name_in_a_split_keeps_the_other_names_and_ticks() {
    let rows =
        [BREAD, CHEESE, CYCLING].map(|words| generate_topic_rows(words, 25, &["Heap"])).concat();
    let directory =
        DataDirectory::with_rows(&[rows, vec![build_row("Other", "stars", &["Sky"])]].concat());
    let _server = directory.start_server().await;
    let [bread, cheese, cycling] = ["Bread", "Cheese", "Bicycle"].map(|example| {
        format!("//section[h2='Split this category']//li[contains(., 'such as {example}')]")
    });
    let cycling_name = format!("{cycling}//input[@type='text']");
    for javascript in [JavaScript::On, JavaScript::Off] {
        let browser = Browser::sign_in_as_admin(javascript, &directory).await;
        browser.click_text("Categories").await;
        browser.click_text_within("//section[h2='Crowded']", "Heap").await;
        browser.find_element(&format!("{bread}//input[@type='text']")).await.clear().await.unwrap();
        browser.find_element(&format!("{cheese}/input")).await.click().await.unwrap();
        browser.find_element(&cycling_name).await.send_keys(" rides").await.unwrap();
        browser.click_text("Create the ticked").await;

        assert_eq!(get_invalid_value(&browser, "A category needs a name.").await, "");
        browser.find_element(&format!("{bread}//*[@role='alert']")).await;
        browser.find_element(&format!("{cheese}/input[not(@checked)]")).await;
        assert!(get_value(&browser, &cycling_name).await.ends_with(" rides"));
        assert_accessible(&browser, javascript).await;
    }
}
