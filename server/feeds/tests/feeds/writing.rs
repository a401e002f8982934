use fastrand::Rng;
use hamcod_core::{CategoryPath, normalize_whitespace};
use hamcod_feeds::{Channel, Entry, Subscription, read_opml, write_atom, write_digest, write_opml};
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::{generate_special_text, parse_feed, parse_url, time_at_hour};

const UNESCAPED_LINK: &str = "https://example.org/a b)(?x=|&amp;y=\\";
const ESCAPED_LINK: &str = "https://example.org/a%20b)(?x=%7C&amp;y=%5C";

fn build_entry(title: &str, category: &str) -> Entry {
    Entry {
        permalink: parse_url("https://directory.example/1"),
        url: None,
        title: title.into(),
        summary: String::new(),
        category: category.parse().unwrap(),
        published: time_at_hour(1),
    }
}

/// A non-empty name with special characters at both ends.
fn generate_name(random: &mut Rng) -> String {
    format!("{}x{}", generate_special_text(random), generate_special_text(random))
}

fn generate_entry(random: &mut Rng) -> Entry {
    Entry {
        url: UNESCAPED_LINK.parse().ok(),
        summary: generate_name(random),
        category: CategoryPath::new([generate_name(random)]).unwrap(),
        ..build_entry(&generate_name(random), "")
    }
}

fn build_channel(title: &str) -> Channel {
    let address = parse_url("https://directory.example/feed");
    let site = parse_url("https://directory.example");
    Channel { title: title.into(), author: title.into(), feed_url: address, site_url: site }
}

fn find_child<'a>(parent: roxmltree::Node<'a, 'a>, name: &str) -> roxmltree::Node<'a, 'a> {
    parent.children().find(|node| node.has_tag_name(("http://www.w3.org/2005/Atom", name))).unwrap()
}

#[test]
fn atom_round_trips_any_text() {
    for seed in 0..500 {
        let random = &mut Rng::with_seed(seed);
        let name = generate_name(random);
        let entry = generate_entry(random);
        let atom =
            write_atom(&build_channel(&format!("{name}\u{ffff}")), std::slice::from_ref(&entry));

        let strict = roxmltree::Document::parse(&atom).unwrap();
        let feed = strict.root_element();
        let written = find_child(strict.root_element(), "entry");
        assert_eq!(
            find_child(find_child(feed, "author"), "name").text().unwrap(),
            normalize_whitespace(&name)
        );
        assert_eq!(find_child(feed, "updated").text(), Some("2026-03-01T01:00:00Z"));
        assert_eq!(
            find_child(written, "summary").text().unwrap(),
            normalize_whitespace(&entry.summary)
        );
        let term = find_child(written, "category").attribute("term").unwrap();
        assert_eq!(term.parse(), Ok(entry.category));

        let item = parse_feed(&atom).unwrap().items.remove(0);
        assert_eq!(
            (item.title, item.published),
            (normalize_whitespace(&entry.title), Some(time_at_hour(1)))
        );
        assert_eq!((&*item.id, item.url), (entry.permalink.as_str(), ESCAPED_LINK.parse().ok()));
    }
}

#[test]
fn an_empty_feed_has_what_atom_requires() {
    let atom = write_atom(&build_channel("Picks"), &[]);
    let strict = roxmltree::Document::parse(&atom).unwrap();
    let values =
        ["id", "title", "updated"].map(|name| find_child(strict.root_element(), name).text());
    assert_eq!(
        values,
        ["https://directory.example/feed", "Picks", "1970-01-01T00:00:00Z"].map(Some)
    );
}

#[test]
fn a_digest_groups_entries_by_category() {
    let entries = [("", ""), ("Rye", "food/Grains"), ("Vim", "Tools"), ("Oats", "food/Grains")];
    let digest =
        write_digest("Week 9", &entries.map(|(title, category)| build_entry(title, category)));
    let expected = "# Week 9\n\n## food › Grains\n\n- [Rye](@)\n- [Oats](@)\n\n\
        ## Tools\n\n- [Vim](@)\n\n## Other\n\n- [@](@)\n";
    assert_eq!(digest, expected.replace('@', "https://directory.example/1"));
}

#[test]
fn text_in_a_digest_is_escaped() {
    for seed in 0..2000 {
        let random = &mut Rng::with_seed(seed);
        let name = generate_name(random);
        let entry = generate_entry(random);
        let digest = write_digest(&name, std::slice::from_ref(&entry));
        let options = Options::all() - Options::ENABLE_SMART_PUNCTUATION;
        let shown: String = Parser::new_ext(&digest, options)
            .map(|event| match event {
                Event::Text(text) => text.into_string(),
                Event::Start(Tag::Link { dest_url, .. }) => format!("«{dest_url}»"),
                Event::Start(Tag::Heading { .. } | Tag::Item) => "¶".into(),
                Event::Start(Tag::List(None)) | Event::End(_) => String::new(),
                unexpected => panic!("{unexpected:?} in {digest}"),
            })
            .collect();
        let [name, category, title, summary] =
            [&name, entry.category.name(), &entry.title, &entry.summary].map(normalize_whitespace);
        assert_eq!(shown, format!("¶{name}¶{category}¶«{ESCAPED_LINK}»{title} — {summary}"));
    }
}

#[test]
fn opml_round_trips_any_text() {
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let names = [(); 3].map(|()| normalize_whitespace(&generate_name(random)));
        let subscription = |number| Subscription {
            url: parse_url(&format!("https://example.org/{number}?a='&amp;b")),
            title: normalize_whitespace(&generate_name(random)),
            folders: (0..random.usize(..4)).map(|_| names[random.usize(..3)].clone()).collect(),
        };
        let mut subscriptions: Vec<Subscription> = (0..8).map(subscription).collect();
        let opml = write_opml(&generate_special_text(random), &subscriptions);
        roxmltree::Document::parse(&opml).unwrap();
        subscriptions.sort_by(|left, right| left.folders.cmp(&right.folders));
        assert_eq!(read_opml(opml.as_bytes()).unwrap().subscriptions, subscriptions, "{opml}");
    }
}
