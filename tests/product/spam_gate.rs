//! The spam gate's statistics, and repeated suggestions that it holds.

use hamcod_tests::{DataDirectory, wait_until};
use serde_json::json;

use crate::{LICHESS_URL, build_url};

const SPAM: &str = "Best online casino bonus, free spins and jackpot slots, win real money now";

#[tokio::test]
async fn held_submissions_count_as_caught() {
    let directory = DataDirectory::with_starter();
    let server = directory.start_server().await;
    let visitor = server.create_visitor();
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    let mut ids = Vec::new();
    for index in 0..9 {
        if index == 6 {
            admin
                .post_json("/suggestions/spam", json!({ "suggestions": ids }))
                .await
                .assert_status(200);
            let is_trained = async || (admin.get_json("/spam").await["misses"] == 6).then_some(());
            wait_until("the gate's training", is_trained).await;
        }
        let site = build_url(&format!("Lucky {index}"));
        ids.push(
            visitor
                .submit_suggestion(json!({ "kind": "add", "url": site, "description": SPAM }))
                .await,
        );
    }
    let count_held =
        async || admin.get_json("/suggestions?state=held").await["items"].as_array().unwrap().len();
    assert_eq!(count_held().await, 3);
    assert_eq!(
        admin.get_json("/spam").await,
        json!({ "caught": 3, "false_alarms": 0, "misses": 6 })
    );
    admin.get("/moderate/spam").await.assert_status(200).assert_contains("<dt>Caught</dt><dd>3");

    admin.decide_suggestion(&ids[6], "spam").await.assert_status(200);
    admin.decide_suggestion(&ids[7], "rescue").await.assert_status(200);
    let expected = json!({ "caught": 2, "false_alarms": 1, "misses": 6 });
    wait_until("the statistics", async || {
        (admin.get_json("/spam").await == expected).then_some(())
    })
    .await;

    admin.decide_suggestion(&ids[7], "spam").await.assert_status(200);
    let is_trained = async || (admin.get_json("/spam").await["false_alarms"] == 0).then_some(());
    wait_until("the gate's training", is_trained).await;
    for note in ["", SPAM] {
        visitor
            .submit_suggestion(json!({ "kind": "flag", "url": LICHESS_URL, "note": note }))
            .await;
    }
    assert_eq!(count_held().await, 2, "a duplicate's note passes through the gate");
    assert_eq!(admin.get_json("/suggestions").await["items"], json!([]));
}
