//! Matches and their order depend only on what the caller may read.

use hamcod_tests::DataDirectory;
use serde_json::{Value, json};

use super::{create_admin, create_moderator, list_titles, make_private, wait_until_synchronized};
use crate::{build_row, build_url, sample_rows};

/// Two pages that match "plum quince". The one that repeats the rarer word ranks first.
fn list_ranked_rows() -> Vec<Value> {
    vec![
        build_row("First", "plum plum quince", &["Fruit"]),
        build_row("Second", "plum quince quince", &["Fruit"]),
        build_row("Other", "quince", &["Fruit"]),
    ]
}

fn list_plum_rows() -> Vec<Value> {
    (0..5).map(|index| build_row(&format!("Diary {index}"), "plum", &["Diary"])).collect()
}

#[tokio::test]
async fn private_pages_do_not_change_the_weight_of_a_word() {
    let directory =
        DataDirectory::with_rows(&[list_ranked_rows(), make_private(list_plum_rows())].concat());
    let server = directory.start_server().await;
    let admin = create_admin(&directory, &server);
    for (client, expected) in
        [(admin, ["Second", "First"]), (server.create_visitor(), ["First", "Second"])]
    {
        assert_eq!(
            list_titles(&client.get_json("/search?q=plum+quince").await["results"]),
            expected
        );
    }
}

#[tokio::test]
async fn hidden_pages_stop_counting_before_their_segment_is_merged() {
    // With many pages, deleted documents are skipped by seeking; with few, by scanning.
    for filler_count in [0, 200] {
        let filler = (0..filler_count).map(|index| {
            build_row(
                &format!("Filler {index}"),
                &format!("plum quince {}", "pear ".repeat(20)),
                &["Fruit"],
            )
        });
        let directory = DataDirectory::with_rows(
            &[list_ranked_rows(), list_plum_rows(), filler.collect()].concat(),
        );
        let server = directory.start_server().await;
        let search = async || server.create_visitor().get_json("/search?q=plum+quince").await;
        assert_eq!(list_titles(&search().await["results"])[..2], ["Second", "First"]);

        let admin = create_admin(&directory, &server);
        admin.post_json("/hide", json!({ "category": "Diary" })).await.assert_status(200);
        wait_until_synchronized(&directory, "Fruit");
        assert_eq!(list_titles(&search().await["results"])[..2], ["First", "Second"]);
    }
}

#[tokio::test]
async fn a_branch_moderator_cannot_match_a_private_listing_in_another_branch() {
    let private = make_private(vec![
        build_row("Crumb", "Present for Zelda", &["Gifts"]),
        build_row("Hamper", "Surprise for Zelda", &["Gifts"]),
        build_row("Hamper", "Marmalade selection", &["Food", "Bread"]),
        build_row("Loaves", "Unfiled note on Zelda", &[]),
    ]);
    let directory = DataDirectory::with_rows(&[sample_rows(), private].concat());
    let server = directory.start_server().await;
    let food = create_moderator(&directory, &server, "Food");
    let gifts = create_moderator(&directory, &server, "Gifts");
    let admin = create_admin(&directory, &server);
    for (client, query, expected_total) in [
        (&food, "q=zelda&in=Food", 0),
        (&food, "q=zelda", 0),
        (&food, "q=marmalade&in=Food", 1),
        (&food, "q=crumb&in=Food/Bread", 1),
        (&gifts, "q=zelda&in=Gifts", 2),
        (&gifts, "q=marmalade&in=Gifts", 0),
        (&admin, "q=zelda", 3),
        (&admin, "q=hamper", 1),
        (&server.create_visitor(), "q=zelda", 0),
    ] {
        let found = client.get_json(&format!("/search?{query}")).await;
        assert_eq!(found["total"], expected_total, "{query}");
        assert_eq!(list_titles(&found["results"]).len(), expected_total, "{query}");
    }
    let found = food.get_json("/search?q=marmalade&in=Food").await;
    assert_eq!(found["results"][0]["url"], build_url("Hamper"));
}
