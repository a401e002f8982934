//! The search box, the filters and the category picker in a browser.

use fantoccini::key::Key;
use hamcod_tests::{Browser, DataDirectory, JavaScript};

use crate::{LICHESS_URL, build_row, create_private_row, sample_rows};

const RESULTS_XPATH: &str = "//ul[contains(@class, 'listings')]//h3";

async fn assert_accessible(browser: &Browser, javascript: JavaScript) {
    // axe-core is itself a script.
    if javascript == JavaScript::On {
        assert_eq!(browser.find_accessibility_violations().await, [""; 0]);
    }
}

async fn click_option(browser: &Browser, text: &str) {
    let xpath = format!("//*[@role='option'][starts-with(normalize-space(), '{text}')]");
    browser.find_element(&xpath).await.click().await.unwrap();
}

#[tokio::test]
async fn results_appear_while_typing() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let browser = Browser::open(JavaScript::On).await;
    browser.navigate_to(&server.origin).await;
    browser.type_into("q", "chee").await;
    browser.find_element("//*[@role='option'][contains(., 'See 2 results')]").await;
    let options = browser.get_texts("//*[@role='option']/strong").await;
    assert_eq!(options, ["Food › Cheese", "Rinds", "Curds", "See 2 results"]);
    assert_accessible(&browser, JavaScript::On).await;
    browser.press_keys_and_submit(&format!("{}{}", Key::Down, Key::Enter)).await;
    assert_eq!(browser.get_texts("//h1").await, ["Cheese"]);

    browser.type_into("q", "milk renet").await;
    browser.click_text("See 1 result for “milk rennet”").await;
    browser.wait_for_text("1 result for “milk renet” in Cheese").await;
}

#[tokio::test]
async fn a_moderator_searches_with_a_typo_and_filters_the_results() {
    let mut rows = sample_rows();
    rows.push(create_private_row("Cellar", "Our cheese.", &["Food", "Cheese"]));
    let mut unfiled = build_row("Fondue", "Melted cheese.", &[]);
    unfiled["held"] = true.into();
    rows.push(unfiled);
    let directory = DataDirectory::with_rows(&rows);
    let server = directory.start_server().await;
    for javascript in [JavaScript::On, JavaScript::Off] {
        let browser = Browser::sign_in_as_admin(javascript, &directory).await;
        browser.navigate_to(&format!("{}/search", server.origin)).await;
        browser.type_into("q", &format!("chease zzxq{}", Key::Enter)).await;
        browser.wait_for_text("Showing results for “cheese”, without “zzxq”.").await;
        assert_eq!(browser.get_texts(RESULTS_XPATH).await.len(), 4);

        browser.find_element("//summary[. = 'Filters']").await.click().await.unwrap();
        browser.click_text("Private").await;
        assert_eq!(browser.get_texts(RESULTS_XPATH).await, ["Cellar"]);
        browser.click_text("Private").await;
        browser.find_element("//summary[. = 'Filters']").await.click().await.unwrap();
        browser.click_text("Inbox").await;
        assert_eq!(browser.get_texts(RESULTS_XPATH).await, ["Fondue"]);
        browser.find_element("//summary[. = 'Search tips']").await.click().await.unwrap();
        assert_accessible(&browser, javascript).await;
    }
}

#[tokio::test]
async fn the_picker_finds_a_topic_and_browses_the_tree() {
    for javascript in [JavaScript::On, JavaScript::Off] {
        let directory = DataDirectory::with_rows(&sample_rows());
        let server = directory.start_server().await;
        let browser = Browser::sign_in_as_admin(javascript, &directory).await;
        let open_move_form = async |title: &str| {
            browser.navigate_to(&format!("{}/browse/Food/Bread", server.origin)).await;
            browser.click_text_within(&format!("//li[.//h3 = '{title}']"), "Move it to").await;
            if javascript == JavaScript::On {
                browser.find_element("//button[. = 'Browse']").await;
            }
        };
        let submit_move = async || browser.click_text_within("//main//form", "Move it").await;

        open_move_form("Crumb").await;
        browser.type_into("typed", "rennet").await;
        if javascript == JavaScript::On {
            click_option(&browser, "Cheese").await;
            submit_move().await;
        } else {
            submit_move().await;
            browser.click_text("Continue").await;
        }
        assert_eq!(browser.get_texts("//h1").await, ["Cheese"]);

        open_move_form("Loaves").await;
        browser.find_element("//*[@class='browse']").await.click().await.unwrap();
        if javascript == JavaScript::On {
            for option in ["Food", "← Top categories", "Sport"] {
                click_option(&browser, option).await;
            }
            browser.find_element("//*[@role='option'][contains(., 'Cycling')]").await;
            assert_accessible(&browser, javascript).await;
            click_option(&browser, "Cycling").await;
            submit_move().await;
        } else {
            submit_move().await;
            for button in ["Food", "← Top categories", "Sport"] {
                browser.click_text(button).await;
            }
            browser.toggle_checkbox("Cycling").await;
            browser.click_text("Continue").await;
        }
        assert_eq!(browser.get_texts("//h1").await, ["Cycling"]);
        browser.wait_for_text("Loaves").await;
    }
}

#[tokio::test]
async fn a_visitor_is_offered_destinations_in_other_branches() {
    let directory = DataDirectory::with_starter();
    let server = directory.start_server().await;
    let page = server.create_visitor().get_page_id(LICHESS_URL).await;
    let browser = Browser::open(JavaScript::On).await;
    let from = crate::CHESS.join("/");
    browser.navigate_to(&format!("{}/page/{page}/move?from={from}", server.origin)).await;
    let choices = browser.get_texts("//label[@class='choice']").await;
    let outside_count = choices.iter().filter(|choice| !choice.starts_with("Recreation")).count();
    assert!(outside_count >= 2 && outside_count < choices.len(), "{choices:?}");

    browser.type_into("typed", "zzxq").await;
    browser.click_text("Send to the moderators").await;
    browser.click_text("Recreation").await;
    browser.wait_for_text("These are in Recreation.").await;
    assert_accessible(&browser, JavaScript::On).await;
}
