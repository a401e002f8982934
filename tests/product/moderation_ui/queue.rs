use fantoccini::key::Key;
use hamcod_tests::{Browser, DataDirectory, JavaScript, SmtpServer, wait_until};
use serde_json::json;

use super::{BREAD, CHEESE, TITLES_XPATH, build_item_xpath};
use crate::{build_move_suggestion, build_url, generate_topic_rows, sample_rows};

#[tokio::test]
async fn the_queue_supports_keyboard_shortcuts() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    for (name, to) in [
        ("Crumb", "Sport"),
        ("Crumb", "Food"),
        ("Curds", "Sport"),
        ("Rinds", "Sport"),
        ("Spokes", "Food"),
    ] {
        visitor.submit_suggestion(build_move_suggestion(name, &[to])).await;
    }
    let member =
        server.create_api_client(&directory.create_token("member@example.org", &["member"]));
    member.submit_suggestion(build_move_suggestion("Crumb", &["Food"])).await;
    let browser = Browser::sign_in_as_admin(JavaScript::On, &directory).await;
    assert_eq!(
        browser.get_texts(TITLES_XPATH).await,
        ["Crumb", "Curds", "Rinds", "Spokes"],
        "one review item per page"
    );
    browser
        .find_element(&format!(
            "{}[contains(., 'Suggested 2 times')][contains(., 'The model’s view')]",
            build_item_xpath("Crumb")
        ))
        .await;
    let get_category = async |name| visitor.get_listings(&build_url(name)).await[0][0].clone();

    browser.press_keys_and_submit("a").await;
    assert_eq!(get_category("Crumb").await, json!(["Food"]), "the most frequent suggestion");
    assert_eq!(
        browser.get_texts(TITLES_XPATH).await,
        ["Curds", "Rinds", "Spokes"],
        "the competing suggestion is closed"
    );
    browser.press_keys_and_submit("u").await;
    assert_eq!(get_category("Crumb").await, json!(["Food", "Bread"]));
    browser.press_keys_and_submit("p").await;
    assert_eq!(browser.get_texts(TITLES_XPATH).await, ["Curds", "Rinds", "Spokes", "Crumb"]);
    browser.press_keys_and_submit("jjkr").await;
    assert_eq!(browser.get_texts(TITLES_XPATH).await, ["Curds", "Spokes", "Crumb"]);
    assert_eq!(get_category("Rinds").await, json!(["Food", "Cheese"]));

    // The focus is still on the second item.
    browser.press_keys("mchee").await;
    browser.find_element("//*[@role='option'][contains(., 'Cheese')]").await;
    browser.press_keys_and_submit(&format!("{0}{0}", Key::Enter)).await;
    assert_eq!(get_category("Spokes").await, json!(["Food", "Cheese"]));
    let offered = browser
        .find_element(&format!("{}//button[@name='choice']", build_item_xpath("Curds")))
        .await
        .attr("value")
        .await
        .unwrap()
        .unwrap();
    browser.press_keys_and_submit("k1").await;
    assert_eq!(get_category("Curds").await, json!(Vec::from_iter(offered.split('/'))));
}

#[tokio::test]
async fn a_bulk_action_is_previewed_and_undone_as_one() {
    let directory = DataDirectory::with_rows(&sample_rows());
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    for name in ["Crumb", "Curds", "Rinds"] {
        visitor.submit_suggestion(build_move_suggestion(name, &["Sport"])).await;
    }
    let browser = Browser::sign_in_as_admin(JavaScript::Off, &directory).await;
    browser.click_text("Approve…").await;
    browser.wait_for_text("Approve 3 suggestions").await;
    visitor.get("/browse/Sport").await.assert_omits(200, "Cycling", &["Crumb"]);
    browser
        .find_element(&format!("{}/input", build_item_xpath("Curds")))
        .await
        .click()
        .await
        .unwrap();
    browser.click_text("Go ahead").await;
    assert_eq!(browser.get_texts(TITLES_XPATH).await, ["Curds"]);
    visitor.get("/browse/Sport").await.assert_contains("Crumb").assert_omits(
        200,
        "Rinds",
        &["Curds"],
    );
    browser.click_text("Undo").await;
    assert_eq!(browser.get_texts(TITLES_XPATH).await, ["Crumb", "Curds", "Rinds"]);
    visitor.get("/browse/Sport").await.assert_omits(200, "Cycling", &["Crumb"]);
}

#[tokio::test]
async fn the_inbox_is_accepted_in_groups() {
    let bread = generate_topic_rows(BREAD, 9, &[]);
    let cheese = generate_topic_rows(CHEESE, 4, &[]);
    let directory = DataDirectory::empty().with_setting("PRECISION", "99.9");
    directory.import_rows(&[sample_rows(), bread, cheese].concat());
    let server = directory.start_server().await;
    let browser = Browser::sign_in_as_admin(JavaScript::Off, &directory).await;
    browser.click_text("Inbox").await;
    browser.wait_for_text("These 4 look like Food › Cheese").await;
    browser.click_text("These 9 look like Food › Bread").await;
    browser.click_text("Go ahead").await;
    browser.wait_for_text("Filed 9 pages in Food › Bread").await;
    server.create_visitor().get("/browse/Food/Bread").await.assert_omits(
        200,
        "11 listings",
        &["Filed by machine"],
    );
}

#[tokio::test]
async fn the_spam_gate_learns_and_reports_its_errors() {
    let directory = DataDirectory::with_starter();
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let submit = async |name: &str, words: &str| {
        visitor
            .submit_suggestion(
                json!({ "kind": "add", "url": build_url(name), "title": name, "description": words }),
            )
            .await
    };
    let spam_texts = [
        "Best online casino bonus, free spins and jackpot slots, win big now",
        "Casino jackpot bonus codes: free spins, win real money now",
        "Win big with the best slots bonus and free casino spins",
        "Free spins, jackpot slots and a huge casino bonus, win now",
        "Real money casino slots, the best bonus and jackpot spins",
        "Claim a free casino bonus now and win jackpot money on slots",
    ];
    for (index, text) in spam_texts.iter().enumerate() {
        submit(&format!("Lucky {index}"), text).await;
    }
    let browser = Browser::sign_in_as_admin(JavaScript::On, &directory).await;
    browser.click_text("Spam…").await;
    browser.click_text("Go ahead").await;
    browser.wait_for_text("No suggestions are waiting").await;

    submit("Jackpots", "Jackpot casino bonus, free spins and slots: win now").await;
    submit("Odds", "Why casino slots win: free spins, the bonus and the jackpot").await;
    submit("Gambits", "Chess openings, tactics puzzles and grandmaster games").await;
    browser.reload().await;
    assert_eq!(browser.get_texts(TITLES_XPATH).await, ["Gambits"]);
    browser.click_text("Suspected spam").await;
    assert_eq!(browser.get_texts(TITLES_XPATH).await, ["Jackpots", "Odds"]);
    browser.press_keys_and_submit("s").await;
    browser.click_text_within(&build_item_xpath("Odds"), "Not spam").await;
    wait_until("the gate's counts", async || {
        browser.reload().await;
        (browser.get_texts("//dl[@class='figures']//dd").await == ["1", "1", "6"]).then_some(())
    })
    .await;
    browser.click_text("Suggestions").await;
    assert_eq!(browser.get_texts(TITLES_XPATH).await, ["Odds", "Gambits"]);
}

#[tokio::test]
async fn a_daily_mail_reports_the_pending_suggestions_of_the_branch() {
    let smtp = SmtpServer::start_plain().await;
    let directory = DataDirectory::with_rows(&sample_rows())
        .with_smtp(&smtp)
        .with_setting("SUGGESTIONS", "open")
        .with_setting("REMINDER_SECONDS", "1");
    let server = directory.start_server().await;
    directory.run_command(&[
        "user",
        "add",
        "sport@example.org",
        "--role",
        "moderator",
        "--branch",
        "Sport",
    ]);
    let browser = Browser::sign_in(
        JavaScript::Off,
        &directory,
        "food@example.org",
        &["moderator", "--branch", "Food"],
    )
    .await;
    server.create_visitor().submit_suggestion(build_move_suggestion("Crumb", &["Food"])).await;
    browser
        .navigate_to(smtp.wait_for_mail("food@example.org", "1 suggestion").await.find_link())
        .await;
    browser.find_element(&build_item_xpath("Crumb")).await;
    assert!(smtp.list_messages().iter().all(|mail| mail.to == "food@example.org"));
    browser.click_text("People").await;
    browser.click_text("Stop the daily mail").await;
    browser.wait_for_text("Start the daily mail").await;
}
