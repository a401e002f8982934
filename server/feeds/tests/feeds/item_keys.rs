use hamcod_feeds::{Item, SeenItems};

use crate::{build_item, time_at_hour};

const HEADLINE: &str = "Drought halves Poland’s rye harvest";

fn compute_title_key(title: &str) -> Option<String> {
    Item { title: title.into(), ..build_item(0) }.get_title_key()
}

#[test]
fn an_item_has_the_same_keys_in_any_feed() {
    let tracked = "http://www.example.org/1/?utm_source=rss".parse().ok();
    assert_eq!(
        Item { url: tracked, ..build_item(2) }.get_link_key(),
        Some(build_item(1).to_document().id())
    );
    assert_eq!(compute_title_key(HEADLINE).unwrap(), "drought halves poland s rye harvest");
    assert_eq!(
        compute_title_key("DROUGHT halves Poland's rye harvest!"),
        compute_title_key(HEADLINE)
    );
    assert!(compute_title_key("干ばつでポーランドのライ麦収穫が半減").is_some());
}

#[test]
fn numbers_and_symbols_distinguish_titles() {
    let keys =
        ["C", "C++", "C#", "C 23"].map(|name| compute_title_key(&format!("{HEADLINE} in {name}")));
    assert!(keys.windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn a_generic_title_has_no_key() {
    for title in [
        "",
        "Weekly update",
        "Weekly news roundup for Monday, January 4th, 2027",
        "Release notes for version 2.0.1 are now available",
        "What are you working on this week?",
        "Die Woche im Rückblick vom 4. Januar",
        "今週のお知らせ",
    ] {
        assert_eq!(compute_title_key(title), None, "{title}");
    }
}

#[test]
fn a_reused_link_or_title_has_no_key() {
    let mut seen_items = SeenItems::default();
    let first = Item { title: HEADLINE.into(), ..build_item(0) };
    let new_items = seen_items.filter_new(vec![first], time_at_hour(0)).remove(0);
    assert!(new_items.get_link_key().is_some() && new_items.get_title_key().is_some());

    let later = vec![
        Item { title: HEADLINE.into(), ..build_item(2) },
        Item { url: build_item(0).url, ..build_item(1) },
    ];
    let new_items = seen_items.filter_new(later, time_at_hour(2));
    assert_eq!((new_items[0].get_link_key().is_some(), new_items[0].get_title_key()), (true, None));
    assert_eq!(new_items[1].get_link_key(), None);
}
