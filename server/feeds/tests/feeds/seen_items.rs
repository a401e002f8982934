use std::ops::Range;

use fastrand::Rng;
use hamcod_feeds::{Item, SeenItems};

use crate::{build_item, time_at_hour};

fn build_items(numbers: Range<i64>) -> Vec<Item> {
    numbers.map(build_item).collect()
}

fn collect_titles(items: Vec<Item>) -> Vec<String> {
    items.into_iter().map(|item| item.title).collect()
}

fn build_seen_items(items: Vec<Item>) -> SeenItems {
    let mut seen_items = SeenItems::default();
    seen_items.filter_new(items, time_at_hour(0));
    seen_items
}

/// How a feed populates one field of its items.
#[derive(Clone, Copy, Debug, PartialEq)]
enum FieldBehavior {
    Stable,
    Random,
    Constant,
    Positional,
    Missing,
}

use FieldBehavior::{Constant, Missing, Positional, Random, Stable};

impl FieldBehavior {
    fn generate_value(self, number: i64, index: usize, random: &mut Rng) -> Option<i64> {
        match self {
            Stable => Some(number),
            Random => Some(random.i64(1000..100_000_000)),
            Constant => Some(0),
            Positional => Some(index as i64),
            Missing => None,
        }
    }
}

/// Simulates fetches of a sliding window of posts, and asserts that exactly the added posts are
/// new.
fn assert_only_new_items_pass(
    seed: u64,
    mut generate_item: impl FnMut(i64, usize, &mut Rng) -> Item,
    min_window: i64,
) {
    let random = &mut Rng::with_seed(seed);
    let window = random.i64(min_window..8);
    let mut seen_items = build_seen_items(Vec::new());
    let mut posted = 0;
    for fetch in 0..10 {
        let before = posted;
        posted += if fetch == 0 { window } else { random.i64(0..=window) };
        let shown = (posted - window..posted).rev().enumerate();
        let mut items: Vec<Item> =
            shown.map(|(index, n)| generate_item(n, index, random)).collect();
        let added = &items[..(posted - before) as usize];
        let mut expected: Vec<String> = added.iter().map(|item| item.text.clone()).collect();
        random.shuffle(&mut items);
        let mut new: Vec<String> = seen_items
            .filter_new(items, time_at_hour(posted))
            .into_iter()
            .map(|item| item.text)
            .collect();
        new.sort();
        expected.sort();
        assert_eq!(new, expected, "seed {seed}, fetch {fetch}");
        seen_items = serde_json::from_str(&serde_json::to_string(&seen_items).unwrap()).unwrap();
    }
}

#[test]
fn no_field_behavior_duplicates_or_loses_an_item() {
    for seed in 0..1500 {
        let choice = &mut Rng::with_seed(!seed);
        let id = choice.choice([Stable, Random, Constant, Positional, Missing]).unwrap();
        let link = choice.choice([Stable, Constant, Missing]).unwrap();
        let title = choice.choice([Stable, Constant]).unwrap();
        let date = choice.choice([Stable, Random, Constant, Missing]).unwrap();
        println!("{seed}: id {id:?}, link {link:?}, title {title:?}, date {date:?}");
        let generate_item = |number, index, random: &mut Rng| {
            let mut generate_field = |behavior: FieldBehavior| {
                behavior.generate_value(number, index, random).map(build_item)
            };
            Item {
                id: generate_field(id).unwrap_or_default().id,
                url: generate_field(link).and_then(|item| item.url),
                title: generate_field(title).unwrap_or_default().title,
                published: generate_field(date).and_then(|item| item.published),
                ..build_item(number)
            }
        };
        // A single item that changes only in its text counts as edited.
        assert_only_new_items_pass(
            seed,
            generate_item,
            if [link, title, date] == [Constant; 3] { 2 } else { 1 },
        );
    }
}

#[test]
fn edits_make_no_duplicates_even_while_ids_change() {
    for seed in 0..300 {
        let id = if seed % 2 == 0 { Stable } else { Random };
        let generate_item = |number, index, random: &mut Rng| {
            let mut item = build_item(number);
            let other = build_item(random.i64(1000..100_000_000));
            item.id = build_item(id.generate_value(number, index, random).unwrap()).id;
            match random.u8(..8) {
                0 => item.title = other.title,
                1 => item.text = other.text,
                _ => {}
            }
            item
        };
        assert_only_new_items_pass(seed, generate_item, 2);
    }
}

#[test]
fn a_single_item_is_new_only_if_title_and_text_both_change() {
    let build_fetch = |title: &str, text: &str| {
        vec![Item { title: title.into(), text: text.into(), ..build_item(0) }]
    };
    let mut seen_items = build_seen_items(build_fetch("Rye", "Sown"));
    assert_eq!(seen_items.filter_new(build_fetch("Winter rye", "Sown"), time_at_hour(1)), []);
    assert_eq!(seen_items.filter_new(build_fetch("Winter rye", "Sown late"), time_at_hour(2)), []);
    assert_eq!(
        collect_titles(seen_items.filter_new(build_fetch("Oats", "Reaped"), time_at_hour(3))),
        ["Oats"]
    );
}

#[test]
fn links_with_a_session_id_cause_no_duplicates() {
    for seed in 0..100 {
        let generate_item = |number, _, random: &mut Rng| {
            let Item { id, url, .. } = build_item(random.i64(1000..100_000_000));
            match seed % 3 {
                0 => Item { url, published: None, ..build_item(number) },
                1 => Item { id, url, ..build_item(number) },
                _ => Item { id, url, published: Some(time_at_hour(0)), ..build_item(number) },
            }
        };
        assert_only_new_items_pass(seed, generate_item, 2);
    }
}

#[test]
fn a_rewritten_and_redated_article_is_not_new() {
    let mut seen_items = build_seen_items(build_items(0..3));
    let rewritten = Item { id: build_item(0).id, url: build_item(0).url, ..build_item(9) };
    assert_eq!(
        seen_items.filter_new(vec![rewritten, build_item(1), build_item(2)], time_at_hour(9)),
        []
    );
}

#[test]
fn a_notice_posted_again_is_new() {
    let notice = |number| Item {
        id: build_item(number).id,
        published: Some(time_at_hour(number)),
        ..build_item(0)
    };
    let mut seen_items = build_seen_items(vec![notice(0), build_item(1)]);
    assert_eq!(
        seen_items.filter_new(vec![build_item(1), notice(2)], time_at_hour(2))[0].id,
        "id-2"
    );
    assert_eq!(seen_items.filter_new(vec![notice(2), notice(3)], time_at_hour(3))[0].id, "id-3");
}

#[test]
fn a_duplicate_or_relisted_item_is_returned_once() {
    let mut seen_items = build_seen_items(build_items(0..2));
    let twice = vec![build_item(2), Item { id: "other".into(), ..build_item(2) }];
    assert_eq!(collect_titles(seen_items.filter_new(twice, time_at_hour(2))), ["Post 2"]);
    assert_eq!(seen_items.filter_new(Vec::new(), time_at_hour(3)), []);
    assert_eq!(seen_items.filter_new(build_items(0..3), time_at_hour(4)), []);
}

#[test]
fn the_first_fetch_returns_a_few_recent_items() {
    let mut seen_items = SeenItems::default();
    let first = collect_titles(seen_items.filter_new(build_items(0..50), time_at_hour(50)));
    assert_eq!(first, ["Post 49", "Post 48", "Post 47", "Post 46", "Post 45"]);
    assert_eq!(seen_items.filter_new(build_items(0..60), time_at_hour(60)).len(), 10);

    assert_eq!(
        collect_titles(
            SeenItems::default().filter_new(build_items(0..50), time_at_hour(49 + 30 * 24))
        ),
        ["Post 49"]
    );
    let undated = (0..9).map(|number| Item { published: None, ..build_item(number) }).collect();
    assert_eq!(
        collect_titles(SeenItems::default().filter_new(undated, time_at_hour(0))),
        collect_titles(build_items(0..5))
    );
}

#[test]
fn a_late_archive_is_dropped_but_a_backdated_post_is_not() {
    let mut seen_items = build_seen_items(build_items(0..2));
    assert_eq!(
        collect_titles(seen_items.filter_new(build_items(-5000..-4999), time_at_hour(1))),
        ["Post -5000"]
    );
    let widened = [build_items(-4000..-3900), build_items(0..3)].concat();
    assert_eq!(collect_titles(seen_items.filter_new(widened, time_at_hour(3))), ["Post 2"]);
}

#[test]
fn no_item_is_dated_in_the_future() {
    assert_eq!(
        SeenItems::default().filter_new(build_items(9..10), time_at_hour(1))[0].published,
        Some(time_at_hour(1))
    );
}

#[test]
fn seen_items_are_bounded_and_retain_listed_items() {
    let mut seen_items = build_seen_items(build_items(0..1));
    for start in (1..5000).step_by(500) {
        let with_pinned = [build_items(start..start + 500), build_items(0..1)].concat();
        assert_eq!(seen_items.filter_new(with_pinned, time_at_hour(start + 500)).len(), 500);
    }
    assert!(serde_json::to_string(&seen_items).unwrap().len() < 120_000);
}
