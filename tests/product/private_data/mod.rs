//! No response depends on data that its caller may not read.

mod generator;
mod model;
mod noninterference;
mod recommendations;
mod requests;
mod search;

use hamcod_tests::{DataDirectory, Server, TestClient};
use serde_json::Value;

const BREAD: &str = "Bread flour yeast dough sourdough oven crust rye kneading loaf";
const CHEESE: &str = "Cheese milk rennet curd dairy rind ripening cheddar whey brie";
const CYCLING: &str = "Bicycle wheel gear pedal saddle chain spoke helmet tyre brake";
const JEWELLERY: &str = "Jewellery necklace sapphire engraving bracelet platinum pendant carat";

fn make_private(mut rows: Vec<Value>) -> Vec<Value> {
    rows.iter_mut().for_each(|row| row["private"] = true.into());
    rows
}

fn create_admin(directory: &DataDirectory, server: &Server) -> TestClient {
    server.create_api_client(&directory.create_token("admin@example.org", &["admin"]))
}

fn create_moderator(directory: &DataDirectory, server: &Server, branch: &str) -> TestClient {
    let email = format!("{}@example.org", branch.to_lowercase());
    server.create_api_client(&directory.create_token(&email, &["moderator", "--branch", branch]))
}

/// Returns once the models, the machine's placements and the index reflect every change. Setting a
/// precision waits for that, even if `unset_category` has none and so nothing changes.
fn wait_until_synchronized(directory: &DataDirectory, unset_category: &str) {
    directory.run_command(&["precision", unset_category]);
}

fn list_titles(listings: &Value) -> Vec<&str> {
    listings.as_array().unwrap().iter().map(|listing| listing["title"].as_str().unwrap()).collect()
}
