use hamcod_tests::{DataDirectory, wait_until};
use serde_json::{Value, json};

use crate::{CHESS, LICHESS_URL, build_row, build_url};

const BOARD_GAMES: [&str; 4] = ["Recreation", "Games", "Tabletop", "Board Games"];

#[tokio::test]
async fn an_approval_retrains_only_the_nodes_that_it_touches() {
    let directory = DataDirectory::with_starter();
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    admin
        .suggest_and_approve(json!({ "kind": "move", "url": LICHESS_URL, "category": BOARD_GAMES }))
        .await;
    let model = admin.wait_for_training().await;
    let retrained = model["last_retrained"].as_array().unwrap();
    let path_nodes: Vec<Value> = (0..4).map(|depth| json!(CHESS[..depth])).collect();
    assert!(
        retrained.contains(&path_nodes[3])
            && retrained.iter().all(|node| path_nodes.contains(node)),
        "{model}"
    );
}

#[tokio::test]
async fn corrections_refile_machine_placements_but_not_manual_ones() {
    let words = "Kelp forest snorkelling: wetsuits, tide pools and seaweed";
    let directory = DataDirectory::with_starter();
    let mut auto_classified = build_row("Guessed", words, &["Arts", "Film"]);
    auto_classified["placed_by"] = "machine".into();
    let added_names = ["One", "Two", "Three"];
    directory.import_rows(&[
        auto_classified,
        build_row("Kept", "Kelp forest documentaries", &["Arts", "Film"]),
    ]);
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    assert_eq!(
        admin.get_listings(&build_url("Guessed")).await,
        json!([[["Arts", "Film"], "machine"]])
    );

    for name in added_names {
        let travel = ["Recreation", "Travel"];
        admin.suggest_and_approve(json!({ "kind": "add", "url": build_url(name), "title": name, "description": words, "category": travel })).await;
    }
    let expected = json!([[["Recreation", "Travel"], "machine"]]);
    wait_until("refiling", async || {
        (admin.get_listings(&build_url("Guessed")).await == expected).then_some(())
    })
    .await;
    assert_eq!(admin.get_listings(&build_url("Kept")).await, json!([[["Arts", "Film"], "person"]]));
}

#[tokio::test]
async fn flagged_pages_and_new_sites_are_filed_by_the_model() {
    let words = "Chess openings, tactics puzzles, endgames and grandmaster tournaments.";
    let directory = DataDirectory::with_starter();
    directory.import_rows(&[build_row("Flagged", words, &["Health", "Nutrition"])]);
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    admin.suggest_and_approve(json!({ "kind": "flag", "url": build_url("Flagged") })).await;
    admin
        .suggest_and_approve(
            json!({ "kind": "add", "url": build_url("New"), "description": words }),
        )
        .await;
    for name in ["Flagged", "New"] {
        wait_until(name, async || {
            (admin.get_listings(&build_url(name)).await == json!([[CHESS, "machine"]]))
                .then_some(())
        })
        .await;
    }
}

#[tokio::test]
async fn classification_works_with_little_or_no_training_data() {
    let directory = DataDirectory::empty();
    let server = directory.start_server().await;
    let classify = async |page| server.create_visitor().post_json("/classify", page).await;
    assert_eq!(
        classify(json!({ "text": "bread" })).await.assert_status(200).json()["category"],
        json!([])
    );
    classify(json!({}))
        .await
        .assert_status(422)
        .assert_contains("no url, title, description or text");

    directory.import_rows(&[
        build_row("Loaves", "Baking bread", &["Bread"]),
        build_row("Spokes", "Bicycle wheels", &["Cycling"]),
    ]);
    assert_eq!(
        server.create_visitor().get_top_category(json!({ "text": "baked bread" })).await,
        json!(["Bread"])
    );
    let unknown = classify(json!({ "text": "zzxq" })).await.json();
    assert_eq!((&unknown["category"], &unknown["alternatives"]), (&json!([]), &json!([])));
}

#[test]
fn a_stricter_branch_files_less_deeply_there() {
    let directory = DataDirectory::with_starter();
    let sum_depths = |top: &str| -> usize {
        let results = directory.run_json_lines(&["classify", "vague.jsonl"]);
        results
            .iter()
            .filter(|result| result["category"][0] == top)
            .map(|result| result["category"].as_array().unwrap().len())
            .sum()
    };
    let starter = std::fs::read_to_string(hamcod_tests::STARTER_PATH).unwrap();
    let truncate_description = |line: &str| {
        let row: Value = serde_json::from_str(line).unwrap();
        json!({ "text": row["description"].as_str().unwrap().split(' ').take(3).collect::<Vec<_>>().join(" ") })
    };
    directory
        .write_rows("vague.jsonl", &starter.lines().map(truncate_description).collect::<Vec<_>>());
    let before = ["Science", "Arts"].map(sum_depths);
    directory.run_command(&["precision", "Science", "99.5"]);
    assert!(sum_depths("Science") < before[0]);
    assert_eq!(sum_depths("Arts"), before[1]);
    directory.run_command(&["precision", "Science"]);
    assert_eq!(sum_depths("Science"), before[0]);
}

#[test]
fn a_change_that_trains_nothing_keeps_the_waiting_refile_job() {
    let directory = DataDirectory::with_starter().with_setting("PRECISION", "99.9");
    directory.import_rows(&[build_row("Waiting", "Openings and puzzles", &[])]);
    let get_placement = |directory: &DataDirectory| {
        let rows = directory.export_rows();
        let row = rows.iter().find(|row| row["url"] == build_url("Waiting")).unwrap();
        (row["placed_by"].clone(), row["proposed"].clone())
    };
    let (placed_by, proposed) = get_placement(&directory);
    assert!(placed_by.is_null() && proposed[0].is_string(), "{placed_by} {proposed}");

    // `classify` trains for the new setting and stores a refile job, but does not run it.
    let directory = directory.with_setting("PRECISION", "50");
    directory.write_rows("page.jsonl", &[json!({ "text": "chess" })]);
    directory.run_command(&["classify", "page.jsonl"]);
    directory.import_rows(&[build_row("Unknown", "zzxq", &[])]);
    assert_eq!(get_placement(&directory).0, "machine");
}
