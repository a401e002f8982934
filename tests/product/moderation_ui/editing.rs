use hamcod_tests::{Browser, DataDirectory, JavaScript, SmtpServer};
use serde_json::json;

use super::{BREAD, CYCLING, TITLES_XPATH, build_item_xpath};
use crate::{build_row, build_url, generate_topic_rows, sample_rows};

#[tokio::test]
async fn a_listing_is_edited_copied_moved_removed_and_restored() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let browser = Browser::sign_in_as_admin(JavaScript::Off, &directory).await;
    let visitor = server.create_visitor();
    browser.navigate_to(&format!("{}/browse/Food/Bread", server.origin)).await;
    browser.click_text_within(&build_item_xpath("Crumb"), "Edit").await;
    browser.fill_field("Address", &build_url("Crust")).await;
    browser.fill_and_submit("Title", "Crust", "Save").await;
    browser.fill_and_submit("Move it to", "Food", "Move").await;
    browser.fill_and_submit("Also list it in", "Sport", "Add").await;
    assert_eq!(
        visitor.get_listings(&build_url("Crust")).await,
        json!([[["Food"], "person"], [["Sport"], "person"]])
    );
    assert_eq!(visitor.get_listings(&build_url("Crumb")).await, json!(null));
    browser.click_text_within("//section[.//h2='In Food']", "Remove").await;
    assert_eq!(visitor.get_listings(&build_url("Crust")).await, json!([[["Sport"], "person"]]));

    browser.click_text("History").await;
    let build_entry_xpath = |words: &str| format!("//main//li[.//p[starts-with(., '{words}')]]");
    browser.click_text_within(&build_entry_xpath("Edited"), "Undo").await;
    browser.wait_for_text("undo that first").await;
    browser.click_text("Go back").await;
    for words in ["Removed", "Also listed", "Filed", "Edited"] {
        browser.click_text_within(&build_entry_xpath(words), "Undo").await;
    }
    visitor.get("/browse/Food/Bread").await.assert_omits(200, "Crumb", &["Crust"]);
}

#[tokio::test]
async fn a_category_is_created_linked_renamed_moved_merged_and_deleted() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let browser = Browser::sign_in_as_admin(JavaScript::On, &directory).await;
    let visitor = server.create_visitor();
    browser.click_text("Categories").await;
    browser.fill_and_submit("A new subcategory", "Drink", "Create").await;
    browser.click_text("Food").await;
    browser.fill_and_submit("Description", "What there is to eat.", "Save").await;
    browser.fill_and_submit("Link to", "Drink", "Link").await;
    browser.fill_field("Name, for an @link", "Racing").await;
    browser.fill_and_submit("Link to", "Sport/Cycling", "Link").await;
    let food = visitor
        .get("/browse/Food")
        .await
        .assert_contains("What there is to eat.")
        .assert_contains("See also");
    assert_eq!(
        [food.find_link("<span>Racing@"), food.find_link("Drink")].map(Option::unwrap),
        ["/browse/Sport/Cycling", "/browse/Drink"]
    );

    browser.click_text("Cheese").await;
    browser.fill_and_submit("Name", "Dairy", "Rename").await;
    browser.fill_and_submit("Move it beneath", "Drink", "Move").await;
    visitor
        .get("/browse/Food/Cheese")
        .await
        .assert_contains("Drink › Dairy")
        .assert_contains("Curds");
    browser.fill_and_submit("Merge it into", "Food/Bread", "Merge").await;
    visitor
        .get("/browse/Food/Cheese")
        .await
        .assert_contains("<h1>Bread</h1>")
        .assert_contains("4 listings");
    browser.click_text("Categories").await;
    browser.click_text("Drink").await;
    browser.click_text("Delete").await;
    visitor.get("/").await.assert_omits(200, "Food", &["Drink"]);
    visitor.get("/browse/Food").await.assert_omits(200, "Bread", &["See also"]);
    browser.click_text("Undo").await;
    visitor.get("/browse/Food").await.assert_contains("See also");
}

#[tokio::test]
async fn listings_are_ordered_by_feature_fit_and_independent_votes() {
    let smtp = SmtpServer::start_plain().await;
    let identical_rows =
        ["Twin a", "Twin b"].map(|name| build_row(name, "bread flour yeast", &["Bread"])).to_vec();
    let mut outlier = build_row("Anomaly", "bicycle wheel gear pedal", &["Bread"]);
    outlier["added"] = "2040-01-01T00:00:00Z".into();
    let rows = [
        generate_topic_rows(BREAD, 12, &["Bread"]),
        generate_topic_rows(CYCLING, 12, &["Cycling"]),
        identical_rows,
        vec![outlier],
    ]
    .concat();
    let directory = DataDirectory::with_rows(&rows).with_smtp(&smtp);
    let server = directory.start_server().await;
    let browser = Browser::open(JavaScript::Off).await;
    let category_url = format!("{}/browse/Bread", server.origin);
    let get_titles = async || {
        browser.navigate_to(&category_url).await;
        browser.get_texts(TITLES_XPATH).await
    };
    let before = get_titles().await;
    assert_eq!(before.last().unwrap(), "Anomaly", "it fits worst");
    let lower_title = before.iter().rfind(|title| title.starts_with("Twin")).unwrap();

    browser.click_text_within(&build_item_xpath(lower_title), "Recommend").await;
    browser.fill_and_submit("Your email address", "a@one.example", "Send me the link").await;
    browser.navigate_to(smtp.wait_for_mail("a@one.example", "Confirm").await.find_link()).await;
    browser.click_text("Confirm").await;
    let vote = async |email: &str| {
        let voter = server.create_visitor();
        voter
            .submit_suggestion(
                json!({ "kind": "vote", "url": build_url(lower_title), "email": email }),
            )
            .await;
        voter
            .post_form(smtp.wait_for_mail(email, "Confirm").await.find_link(), &[])
            .await
            .assert_status(200);
    };
    for email in ["a+again@one.example", "b@one.example", "c@mail.one.example"] {
        vote(email).await;
    }
    assert_eq!(get_titles().await, before, "one domain's votes move nothing");
    browser
        .find_element(&format!(
            "{}[contains(., '3 readers recommend it')]",
            build_item_xpath(lower_title)
        ))
        .await;
    vote("d@two.example").await;
    assert_eq!(
        get_titles().await.iter().find(|title| title.starts_with("Twin")),
        Some(lower_title)
    );
    browser.click_text_within(&build_item_xpath(lower_title), "Recommend").await;
    browser.click_text("Withdraw it").await;
    browser.wait_for_text("3 readers recommend it").await;

    for order in ["By name", "Newest"] {
        browser.click_text(order).await;
        assert_eq!(browser.get_texts(TITLES_XPATH).await[0], "Anomaly");
    }
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    admin
        .post_json("/listings/feature", json!({ "pages": [{ "url": build_url("Anomaly") }] }))
        .await
        .assert_status(200);
    assert_eq!(get_titles().await[0], "Anomaly");
}
