//! The model's advice shows a moderator no private words from outside their branch, and publishes none.

use hamcod_tests::{DataDirectory, TestClient, wait_until};
use serde_json::Value;

use super::{
    BREAD, CHEESE, CYCLING, JEWELLERY, create_admin, create_moderator, list_titles, make_private,
};
use crate::{build_row, generate_topic_rows};

async fn wait_for_advice(client: &TestClient, call: &str) -> Value {
    wait_until(call, async || {
        Some(client.get_json(call).await).filter(|advice| advice["ready"] == true)
    })
    .await
}

#[tokio::test]
async fn a_disputed_listing_does_not_show_the_words_of_another_branch() {
    let private = make_private(vec![
        build_row("Bicycle 88", "bicycle wheel gear pedal saddle", &["Gifts"]),
        build_row("Bicycle 88", "A basket", &["Food", "Cheese"]),
    ]);
    let rows = [
        generate_topic_rows(BREAD, 30, &["Food", "Bread"]),
        generate_topic_rows(CHEESE, 30, &["Food", "Cheese"]),
        generate_topic_rows(CYCLING, 30, &["Cycling"]),
        vec![build_row("Bicycle 77", "chain spoke helmet tyre brake", &["Food", "Cheese"])],
        make_private(generate_topic_rows(JEWELLERY, 30, &["Gifts"])),
        private,
    ];
    let directory = DataDirectory::with_rows(&rows.concat());
    let server = directory.start_server().await;
    let admin = create_admin(&directory, &server);
    assert!(
        list_titles(&wait_for_advice(&admin, "/misfiled").await["items"]).contains(&"Bicycle 88")
    );
    admin.get("/moderate/misfiled").await.assert_status(200).assert_contains("saddle");

    let food = create_moderator(&directory, &server, "Food");
    assert_eq!(list_titles(&wait_for_advice(&food, "/misfiled").await["items"]), ["Bicycle 77"]);
    food.get("/moderate/misfiled")
        .await
        .assert_status(200)
        .assert_contains("helmet")
        .assert_not_contains("saddle");
}

#[tokio::test]
async fn a_part_with_a_public_listing_is_not_named_from_private_ones() {
    let rows = [
        generate_topic_rows(BREAD, 25, &["Heap"]),
        generate_topic_rows(CHEESE, 25, &["Heap"]),
        make_private(generate_topic_rows(CYCLING, 25, &["Heap"])),
        make_private(generate_topic_rows(JEWELLERY, 25, &["Heap"])),
        vec![build_row("Shop", "necklace sapphire engraving bracelet", &["Heap"])],
        vec![build_row("Other", "stars", &["Sky"])],
    ];
    let directory = DataDirectory::with_rows(&rows.concat());
    let server = directory.start_server().await;
    let admin = create_admin(&directory, &server);
    let shop = Value::from(admin.get_page_id(&crate::build_url("Shop")).await);
    let shape = wait_for_advice(&admin, "/shape?category=Heap").await;
    let find_part = |words: &str| {
        let has_name = |part: &&Value| {
            words.to_lowercase().contains(&part["name"].as_str().unwrap().to_lowercase()[..4])
        };
        shape["parts"]
            .as_array()
            .unwrap()
            .iter()
            .find(has_name)
            .unwrap_or_else(|| panic!("{shape}"))
    };
    for words in [BREAD, CHEESE, CYCLING, JEWELLERY] {
        let pages = find_part(words)["pages"].as_array().unwrap();
        assert!(pages.len() >= 20, "{shape}");
    }
    assert!(!find_part(JEWELLERY)["pages"].as_array().unwrap().contains(&shop), "{shape}");
}
