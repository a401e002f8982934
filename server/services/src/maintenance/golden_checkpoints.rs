//! Golden test of the JSON that is nested in `checkpoint` records.

use hamcod_core::PageId;
use hamcod_crawler::Checkpoint;
use serde_json::Value;

use crate::golden::{assert_round_trips, load_records};

#[test]
fn golden_checkpoints_round_trip() {
    let parse_nested = |(_, data): (Value, Value)| -> Value {
        serde_json::from_str(data["json"].as_str().unwrap()).unwrap()
    };
    let checkpoints: Vec<_> = load_records("checkpoint").map(parse_nested).collect();
    assert_round_trips::<Checkpoint>(&checkpoints[0], "the checkpoint of a crawl");
    assert_round_trips::<Option<PageId>>(&checkpoints[1], "the checkpoint of a link check");
}
