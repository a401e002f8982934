use hamcod_tests::{Browser, DataDirectory, JavaScript, wait_until};
use serde_json::{Value, json};

use super::{BREAD, TITLES_XPATH, assert_accessible, build_item_xpath};
use crate::{build_row, build_url, generate_topic_rows, sample_rows};

async fn toggle_listing(browser: &Browser, title: &str) {
    let checkbox = browser.find_element(&format!("{}/input", build_item_xpath(title))).await;
    checkbox.click().await.unwrap();
}

#[tokio::test]
async fn all_results_of_a_search_are_moved_and_restored_by_one_undo() {
    let rows =
        [generate_topic_rows(BREAD, 45, &["Heap"]), vec![build_row("Other", "stars", &["Sky"])]];
    let directory = DataDirectory::with_rows(&rows.concat());
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    for javascript in [JavaScript::On, JavaScript::Off] {
        let browser = Browser::sign_in_as_admin(javascript, &directory).await;
        browser.navigate_to(&format!("{}/search?q=bread", server.origin)).await;
        browser.toggle_checkbox("Select all 45").await;
        assert_accessible(&browser, javascript).await;
        browser.click_text("Move…").await;
        browser.wait_for_text("Move 45 listings").await;
        assert_accessible(&browser, javascript).await;
        visitor.get("/browse/Heap").await.assert_contains("45 listings");
        browser.fill_and_submit("Move them to", "Sky", "Move the ticked").await;

        browser.wait_for_text("Filed 45 pages in Sky").await;
        let categories = browser.get_texts("//ul[@class='listings']//a[@class='trail']").await;
        assert_eq!(categories, ["Sky"; 20], "the results reflect the move at once");
        visitor.get("/browse/Sky").await.assert_contains("46 listings");
        assert_accessible(&browser, javascript).await;
        browser.click_text("Undo").await;
        visitor.get("/browse/Heap").await.assert_contains("45 listings");
    }
}

#[tokio::test]
async fn each_action_applies_to_the_selected_listings_of_a_category() {
    let mut machine_row = build_row("Rye", "Rye bread and flour.", &["Food", "Bread"]);
    machine_row["placed_by"] = "machine".into();
    machine_row["confidence"] = 0.95.into();
    for javascript in [JavaScript::On, JavaScript::Off] {
        let directory =
            DataDirectory::with_rows(&[sample_rows(), vec![machine_row.clone()]].concat());
        let server = directory.start_server().await;
        let visitor = server.create_visitor();
        let browser = Browser::sign_in_as_admin(javascript, &directory).await;
        browser.navigate_to(&format!("{}/browse/Food/Bread?order=name", server.origin)).await;
        let run_action = async |titles: &[&str], action: &str, button: &str| {
            for title in titles {
                toggle_listing(&browser, title).await;
            }
            browser.click_text(action).await;
            browser.click_text(button).await;
        };

        run_action(&["Crumb", "Rye"], "Confirm…", "Confirm the ticked").await;
        assert_eq!(visitor.get_listings(&build_url("Rye")).await[0][1], "person");
        run_action(&["Crumb", "Loaves"], "Hide…", "Hide the ticked").await;
        visitor.get("/browse/Food/Bread").await.assert_omits(200, "Rye", &["Crumb", "Loaves"]);
        run_action(&["Crumb", "Loaves"], "Publish…", "Publish the ticked").await;
        browser.wait_for_text("Published 2 pages").await;

        browser.toggle_checkbox("Select all 3").await;
        assert_accessible(&browser, javascript).await;
        browser.click_text("Tag…").await;
        toggle_listing(&browser, "Loaves").await;
        browser.click_text("Tag the ticked").await;
        browser.wait_for_text("Give at least one tag.").await;
        assert_accessible(&browser, javascript).await;
        browser.fill_and_submit("Tags", "baking", "Tag the ticked").await;
        let tagged = browser.get_texts("//main//li[contains(., '#baking')]//h3").await;
        assert_eq!(tagged, ["Crumb", "Rye"], "the unticked listing stayed unticked");

        run_action(&["Rye"], "Send to inbox…", "Send the ticked").await;
        run_action(&["Crumb"], "Remove…", "Remove the ticked").await;
        assert_eq!(browser.get_texts(TITLES_XPATH).await, ["Loaves"]);
        if javascript == JavaScript::On {
            browser.press_keys_and_submit("u").await;
            assert_eq!(browser.get_texts(TITLES_XPATH).await, ["Crumb", "Loaves"]);
        }
        browser.navigate_to(&format!("{}/moderate/inbox", server.origin)).await;
        assert_eq!(browser.get_texts(TITLES_XPATH).await, ["Rye"]);
    }
}

#[tokio::test]
async fn text_is_replaced_in_the_ticked_category_names() {
    let names = ["Folk_Music", "Hip Hop", "Hip_Hop", "Sea_Shanties", "Sound_Files"];
    let directory =
        DataDirectory::with_rows(&names.map(|name| build_row(name, "", &["Arts", name])));
    let server = directory.start_server().await;
    let list_names = async || -> Value {
        let arts = server.create_visitor().get_json("/browse?category=Arts").await;
        arts["children"].as_array().unwrap().iter().map(|child| child["name"].clone()).collect()
    };
    for javascript in [JavaScript::On, JavaScript::Off] {
        let browser = Browser::sign_in_as_admin(javascript, &directory).await;
        browser.click_text("Find and replace").await;
        browser.fill_field("Find", "_").await;
        browser.fill_and_submit("Replace with", " ", "Preview").await;
        browser.wait_for_text("4 names match, 1 with a conflict").await;
        assert_accessible(&browser, javascript).await;
        browser.find_element("//li[contains(., 'Sound_Files')]/input").await.click().await.unwrap();
        browser.click_text("Rename the ticked").await;
        assert_eq!(
            list_names().await,
            json!(["Folk Music", "Hip Hop", "Hip_Hop", "Sea Shanties", "Sound_Files"])
        );
        browser.click_text("Undo").await;
        assert_eq!(list_names().await, json!(names));
    }
}

#[tokio::test]
async fn duplicates_are_merged_into_the_chosen_address() {
    let rows = [
        ("https://rye.example/", "Rye"),
        ("https://m.rye.example/", "Rye"),
        ("https://oats.example/a", "Oats"),
        ("https://oats.example/a/amp", "Oats"),
    ];
    let rows = rows.map(|(url, title)| json!({ "url": url, "title": title, "category": ["Food"] }));
    for javascript in [JavaScript::On, JavaScript::Off] {
        let directory = DataDirectory::with_rows(&rows);
        let server = directory.start_server().await;
        let visitor = server.create_visitor();
        let browser = Browser::sign_in_as_admin(javascript, &directory).await;
        browser.click_text("Duplicates").await;
        browser.toggle_checkbox("m.rye.example").await;
        assert_accessible(&browser, javascript).await;
        browser.click_text_within("//section[h2='Rye']", "Merge").await;
        assert_eq!(browser.get_texts("//section/h2").await, ["Oats"]);
        visitor.get("/browse/Food").await.assert_omits(200, "//m.rye.example", &["//rye.example"]);
        browser.click_text("Undo").await;
        wait_until("both groups", async || {
            browser.reload().await;
            (browser.get_texts("//section/h2").await.len() == 2).then_some(())
        })
        .await;
        browser.click_text("Merge all 2").await;
        browser.wait_for_text("No duplicates were found").await;
        visitor.get("/browse/Food").await.assert_omits(200, "2 listings", &["m.rye", "/amp"]);
    }
}
