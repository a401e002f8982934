use hamcod_tests::{Browser, DataDirectory, JavaScript, wait_until};
use serde_json::{Value, json};

use super::{BREAD, CHEESE, CYCLING, TITLES_XPATH, build_item_xpath};
use crate::{build_row, build_url, generate_topic_rows};

fn generate_three_topics() -> Vec<Value> {
    [
        generate_topic_rows(BREAD, 30, &["Food", "Bread"]),
        generate_topic_rows(CHEESE, 30, &["Food", "Cheese"]),
        generate_topic_rows(CYCLING, 30, &["Cycling"]),
    ]
    .concat()
}

#[tokio::test]
async fn active_learning_shows_the_most_uncertain_page_and_health_counts_the_label() {
    let ambiguous_row = build_row("Toasties", "flour oven dough milk curd rind", &[]);
    let clear_texts =
        ["wheel gear pedal saddle chain bicycle", "bicycle brake tyre helmet spoke wheel"];
    // Keeps the unanswered page in the inbox, whatever the answers teach.
    let strict = json!({ "kind": "category", "category": ["Cycling"], "precision": 0.999 });
    let directory = DataDirectory::with_rows(
        &[
            generate_three_topics(),
            vec![
                strict,
                build_row("Plain 0", clear_texts[0], &[]),
                ambiguous_row,
                build_row("Plain 1", clear_texts[1], &[]),
            ],
        ]
        .concat(),
    );
    let server = directory.start_server().await;
    let browser = Browser::sign_in_as_admin(JavaScript::On, &directory).await;
    browser.click_text("Teach").await;
    assert_eq!(browser.find_element(TITLES_XPATH).await.text().await.unwrap(), "Toasties");
    browser.fill_and_submit("Another category", "Cycling", "File").await;
    assert_eq!(
        server.create_visitor().get_listings(&build_url("Toasties")).await,
        json!([[["Cycling"], "person"]])
    );
    assert!(!browser.get_texts(TITLES_XPATH).await.contains(&"Toasties".into()));
    browser.press_keys_and_submit("1").await;

    server
        .create_visitor()
        .submit_suggestion(json!({ "kind": "flag", "url": build_url("Bread 1") }))
        .await;
    directory.import_rows(&[
        json!({ "title": "Guessed", "category": ["Cycling"], "placed_by": "machine" }),
    ]);
    browser.click_text("Health").await;
    let build_row_xpath = |section: &str, label: &str, value: &str| {
        format!("//section[h2='{section}']//tr[th[contains(., '{label}')]][td='{value}']")
    };
    browser.find_element(&build_row_xpath("Agreement over time", "", "1 of 2")).await;
    browser.find_element(&build_row_xpath("Agreement by branch", "Cycling", "1 of 2")).await;
    browser.find_element(&build_row_xpath("Depth filed", "Level 1", "1")).await;
    browser.find_element(&build_row_xpath("Queue age", "Under a day", "1")).await;
    browser.click_text_within(&build_row_xpath("Confusion", "Food", "60"), "Food").await;
    browser.find_element(&build_row_xpath("Confusion", "Cheese", "30")).await;
}

#[tokio::test]
async fn misfiled_listings_are_found_and_moved_or_kept() {
    let misfiled_rows = vec![
        build_row("Stray", "bicycle wheel gear pedal saddle", &["Food", "Cheese"]),
        build_row("Meant", "bread flour yeast dough oven", &["Cycling"]),
    ];
    let directory = DataDirectory::with_rows(&[generate_three_topics(), misfiled_rows].concat());
    let server = directory.start_server().await;
    let browser = Browser::sign_in_as_admin(JavaScript::Off, &directory).await;
    browser.click_text("Probably misfiled").await;
    browser.find_element(&build_item_xpath("Stray")).await;
    assert_eq!(browser.get_texts(TITLES_XPATH).await.len(), 2);
    browser.click_text_within(&build_item_xpath("Stray"), "1Cycling").await;
    browser.click_text_within(&build_item_xpath("Meant"), "It is right where it is").await;
    browser.wait_for_text("The model disputes nothing").await;
    for name in ["Stray", "Meant"] {
        assert_eq!(
            server.create_visitor().get_listings(&build_url(name)).await,
            json!([[["Cycling"], "person"]])
        );
    }
}

#[tokio::test]
async fn a_large_category_is_split_into_named_subcategories() {
    let mixed_rows =
        [BREAD, CHEESE, CYCLING].map(|words| generate_topic_rows(words, 25, &["Heap"])).concat();
    let directory = DataDirectory::with_rows(
        &[mixed_rows, vec![build_row("Other", "stars", &["Sky"])]].concat(),
    );
    let server = directory.start_server().await;
    let browser = Browser::sign_in_as_admin(JavaScript::Off, &directory).await;
    browser.click_text("Categories").await;
    browser.click_text_within("//section[h2='Crowded']", "Heap").await;
    let build_part_xpath = |example: &str| {
        format!("//section[h2='Split this category']//li[contains(., 'such as {example}')]")
    };
    let name = browser
        .find_element(&format!("{}//input[@type='text']", build_part_xpath("Bicycle")))
        .await;
    assert!(
        CYCLING
            .to_lowercase()
            .contains(&name.attr("value").await.unwrap().unwrap().to_lowercase()[..4])
    );
    name.clear().await.unwrap();
    name.send_keys("Riding").await.unwrap();
    browser
        .find_element(&format!("{}/input", build_part_xpath("Cheese")))
        .await
        .click()
        .await
        .unwrap();
    browser.click_text("Create the ticked").await;
    browser.wait_for_text("Split Heap into").await;

    let visitor = server.create_visitor();
    visitor.get("/browse/Heap/Riding").await.assert_contains("25 listings").assert_omits(
        200,
        "Bicycle 3",
        &["Bread 3"],
    );
    visitor.get("/browse/Heap").await.assert_contains("25 listings").assert_omits(
        200,
        "Cheese 3",
        &["Bread 3"],
    );
    browser.click_text("Split and merge").await;
    wait_until("the new parts' cohesion", async || {
        browser.reload().await;
        browser
            .get_texts("//section[h2='Cohesion']//th")
            .await
            .contains(&"Riding".into())
            .then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_merge_is_recommended_for_indistinguishable_siblings() {
    let mut rows = generate_three_topics();
    rows.iter_mut()
        .take(30)
        .enumerate()
        .filter(|(index, _)| index % 7 < 3)
        .for_each(|(_, row)| row["category"][1] = "Loaves".into());
    let directory = DataDirectory::with_rows(&rows);
    let server = directory.start_server().await;
    let browser = Browser::sign_in_as_admin(JavaScript::Off, &directory).await;
    browser.navigate_to(&format!("{}/browse/Food", server.origin)).await;
    browser.click_text("Edit this category").await;
    browser.click_text("Split and merge").await;
    browser.click_text_within("//li[contains(., 'Loaves and Bread')]", "Merge into Bread").await;
    server
        .create_visitor()
        .get("/browse/Food/Loaves")
        .await
        .assert_contains("<h1>Bread</h1>")
        .assert_contains("30 listings");
}
