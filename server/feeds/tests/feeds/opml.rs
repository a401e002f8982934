use hamcod_feeds::{Error, Opml, SkipReason, read_opml};

fn parse_outlines(body: &str) -> Opml {
    read_opml(format!("<opml version='1.0'><body>{body}</body></opml>").as_bytes()).unwrap()
}

fn format_subscriptions(body: &str) -> Vec<String> {
    let subscriptions = parse_outlines(body).subscriptions.into_iter();
    subscriptions
        .map(|row| format!("{}|{}|{}", row.folders.join(">"), row.title, row.url))
        .collect()
}

#[test]
fn folders_nest_and_end() {
    let body = r#"<outline title="Food"><outline text="Grains">
        <outline text="Rye" xmlUrl="http://a.example/1"></outline></outline>
        <!-- <outline text="Gone" xmlUrl="http://a.example/0"/> -->
        <OUTLINE XMLURL = 'feed://www.a.example/2' /></outline>
        <outline text="Oats" type="RSS" url="feed:https://a.example/3"/>"#;
    let expected = [
        "Food>Grains|Rye|http://a.example/1",
        "Food|a.example|http://www.a.example/2",
        "|Oats|https://a.example/3",
    ];
    assert_eq!(format_subscriptions(body), expected);
}

#[test]
fn unescaped_attributes_are_parsed_leniently() {
    let body = r#"<outline text="R & D"><outline text="The "Rye" caf&eacute;"
        description="At <a href="http://b.example" title="B">B</a>.<br/>"
        xmlUrl=" http://a.example/?a=1&copy=2&amp;b=3 "/></outline>
        <outline text="Oats" xmlUrl="a.example/oats"/>"#;
    let expected =
        ["R & D|The \"Rye\" café|http://a.example/?a=1&copy=2&b=3", "|Oats|https://a.example/oats"];
    assert_eq!(format_subscriptions(body), expected);
}

#[test]
fn a_value_may_contain_apostrophes_and_span_lines() {
    let body = "<outline text='Ann's oats' description=\"First\n\"best\" <a href=\"x\">of</a> all\"\n\
        xmlUrl='http://a.example/feed'/>";
    assert_eq!(format_subscriptions(body), ["|Ann's oats|http://a.example/feed"]);
}

#[test]
fn no_break_spaces_separate_attributes() {
    let body = "<outline text='Oats' xmlUrl='http://a.example/feed'/>".replace(' ', "\u{a0}");
    assert_eq!(format_subscriptions(&body), ["|Oats|http://a.example/feed"]);
}

#[test]
fn unusable_rows_are_reported_with_their_lines() {
    let list = parse_outlines(
        "<outline text='Rye' xmlUrl='http://a.example/feed'/>\r\n\
        <outline text='Again' xmlUrl='https://www.a.example/feed/'/>\r\
        <outline text='Page' type='rss'/>\n\
        <outline text='Old' xmlUrl='ftp://a.example/old'/>\n\
        <outline text='Words' xmlUrl='ask Ann'/>",
    );
    assert_eq!(list.subscriptions.len(), 1);
    let skipped: Vec<_> = list.skipped.iter().map(|s| (s.line, &*s.title, &s.reason)).collect();
    assert_eq!(skipped[0], (2, "Again", &SkipReason::Duplicate(1)));
    assert_eq!(skipped[1], (3, "Page", &SkipReason::MissingUrl));
    assert_eq!(skipped[2], (4, "Old", &SkipReason::Scheme("ftp".into())));
    std::assert_matches!(skipped[3..], [(5, "Words", SkipReason::InvalidUrl(_))]);
}

#[test]
fn invalid_input_returns_a_specific_error() {
    let oversized = format!("<opml>{}</opml>", "<outline>".repeat(10_001));
    for (source, reason) in [
        (&b""[..], Error::Empty),
        (b"<html><body>", Error::WebPage),
        (b"<rss></rss>", Error::SingleFeed),
        (b"http://a.example/feed", Error::NotOpml),
        (b"<opml><body><outline xmlUrl='http://a.example'/>", Error::Truncated),
        (oversized.as_bytes(), Error::TooMany(10_000, "feeds and folders")),
    ] {
        assert_eq!(read_opml(source), Err(reason));
    }
}
