//! The built product, end to end. One binary, so that it links once.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod accessibility;
mod api;
mod backup_file;
mod backups;
mod browsing;
mod classification;
mod cluster;
mod commands;
mod confirmation;
mod crawler;
mod decisions;
mod duplicate_suggestions;
mod editing;
mod embeddings;
mod erasure;
mod formats;
mod import_cases;
mod import_export;
mod importing;
mod kills;
mod learning;
mod limits;
mod listing_cache;
mod mail;
mod mail_rejections;
mod moderation;
mod moderation_ui;
mod news;
mod onboarding;
mod operations;
mod outcome_mail;
mod password_tables;
mod permissions;
mod privacy;
mod private_data;
mod proposed_trees;
mod publishing;
mod random_commands;
mod recovery;
mod saving;
mod search_ui;
mod searching;
mod security;
mod spam_gate;
mod undo_permissions;
mod url_keys;
mod user_flows;

use serde_json::{Value, json};

/// A site in the starter directory. `CHESS` is its category.
const LICHESS_URL: &str = "https://lichess.org/";
const CHESS: [&str; 4] = ["Recreation", "Games", "Tabletop", "Chess"];
const CHESS_WORDS: &str =
    "Chess openings, endgames and tactics puzzles, with grandmaster games and tournament ratings.";
const GARDEN_WORDS: &str = "Gardening advice on growing vegetables and flowers, with seeds, soil, compost and pruning for your garden.";
const VISITOR_EMAIL: &str = "reader@example.org";

fn build_row(name: &str, description: &str, category: &[&str]) -> Value {
    json!({ "url": build_url(name), "title": name, "description": description, "category": category })
}

fn create_private_row(name: &str, description: &str, category: &[&str]) -> Value {
    let mut row = build_row(name, description, category);
    row["private"] = true.into();
    row
}

fn build_url(name: &str) -> String {
    format!("https://{}.example/", name.to_lowercase().replace(' ', "-"))
}

/// Generates `count` rows, each with a different selection of `words`.
fn generate_topic_rows(words: &str, count: usize, category: &[&str]) -> Vec<Value> {
    let words: Vec<_> = words.split(' ').collect();
    let page = |index: usize| {
        let word = |step: usize| words[(index + step * (1 + index / words.len())) % words.len()];
        build_row(&format!("{} {index}", words[0]), &[0, 1, 2, 3].map(word).join(" "), category)
    };
    (0..count).map(page).collect()
}

fn build_move_suggestion(name: &str, to: &[&str]) -> Value {
    json!({ "kind": "move", "url": build_url(name), "category": to })
}

/// Two small branches, for tests that need a directory but no good model.
fn sample_rows() -> Vec<Value> {
    vec![
        build_row("Loaves", "Baking sourdough bread with rye flour and yeast.", &["Food", "Bread"]),
        build_row(
            "Crumb",
            "Bread recipes: kneading dough, proving and baking loaves.",
            &["Food", "Bread"],
        ),
        build_row(
            "Curds",
            "Making cheese from milk, with rennet and ripening caves.",
            &["Food", "Cheese"],
        ),
        build_row("Rinds", "Soft and blue cheese, dairies and milk.", &["Food", "Cheese"]),
        build_row("Spokes", "Bicycle wheels, gears and cycling routes.", &["Sport", "Cycling"]),
        build_row("Pedals", "Road cycling races and bicycle repair.", &["Sport", "Cycling"]),
    ]
}
