use hamcod_core::PageUrl;
use hamcod_feeds::{Error, Item, MAX_BYTES, guess_feed_urls, read_feed};

use crate::{generate_special_text, parse_feed, parse_url, time_at_hour};

fn build_rss(items: &str) -> String {
    format!(
        r#"<rss version="2.0" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"
        xmlns:media="http://search.yahoo.com/mrss/"
        xmlns:content="http://purl.org/rss/1.0/modules/content/">
        <channel><title>Grains</title><link>/</link>{items}</channel></rss>"#
    )
}

fn parse_rss_item(fields: &str) -> Item {
    parse_feed(build_rss(&format!("<item>{fields}</item>"))).unwrap().items.remove(0)
}

fn parse_atom_item(fields: &str) -> Item {
    parse_feed(format!("<feed><entry>{fields}</entry></feed>")).unwrap().items.remove(0)
}

fn get_link(item: &Item) -> Option<&str> {
    item.url.as_ref().map(PageUrl::as_str)
}

#[test]
fn the_three_formats_give_the_same_feed() {
    let as_rss = build_rss(
        "<item><guid>7</guid><title>Rye &amp; oats</title><link>rye</link>
        <description>&lt;p>In &lt;b>brief&lt;/b></description>
        <content:encoded><![CDATA[<h1>Sow</h1><script>x()</script><p>Reap]]></content:encoded>
        <pubDate>Sun, 01 Mar 2026 03:00:00 +0100</pubDate></item>",
    );
    let as_atom = r#"<feed xmlns="http://www.w3.org/2005/Atom"><title>Grains</title>
        <link rel="self" href="/self"/><link href="/"/>
        <entry xml:base="/blog/x/"><id>7</id><title type="html">Rye &amp;amp; oats</title>
        <link rel="edit" href="/edit"/><link type="application/pdf" href="/pdf"/>
        <link href="../rye"/><summary>In brief</summary><updated>2026-03-01T02:00:00Z</updated>
        <content type="xhtml"><div><h1>Sow</h1><p>Reap</p></div></content></entry></feed>"#;
    let as_json = r#"{"version": "https://jsonfeed.org/version/1", "title": "Grains",
        "home_page_url": "/", "items": [{"id": 7, "url": "rye", "title": "Rye &#38; oats", "tags": 1,
        "summary": "In brief", "content_text": "Sow\n\nReap", "date_published": "2026-03-01T02:00:00Z"}]}"#;
    let expected = Item {
        id: "7".into(),
        url: "https://example.org/blog/rye".parse().ok(),
        title: "Rye & oats".into(),
        summary: "In brief".into(),
        text: "Sow\nReap".into(),
        published: Some(time_at_hour(2)),
        ..Item::default()
    };
    for source in [&as_rss, as_atom, as_json] {
        let feed = parse_feed(source).unwrap();
        assert_eq!(feed.title, "Grains");
        assert_eq!(feed.items, std::slice::from_ref(&expected), "{source}");
    }
}

#[test]
fn markup_is_stripped_and_literal_brackets_are_kept() {
    for (input, title) in [
        ("Why Vec&lt;T&gt; grows", "Why Vec<T> grows"),
        ("&lt;em&gt;Rye&lt;/em&gt; bread", "Rye bread"),
        ("Good <em>rye</em> bread", "Good rye bread"),
        ("Rye<br>bread", "Rye bread"),
        ("AT&T &amp;amp; caf&eacute;s&nbsp;&#8211; R & D", "AT&T & cafés – R & D"),
    ] {
        assert_eq!(parse_rss_item(&format!("<title>{input}</title>")).title, title);
    }
    assert_eq!(parse_atom_item("<title>End with &lt;/b></title>").title, "End with </b>");
    let xhtml = r#"<title type="xhtml"><div>The <i>&lt;b&gt;</i> tag</div></title>"#;
    assert_eq!(parse_atom_item(xhtml).title, "The <b> tag");
    assert_eq!(
        parse_atom_item(r#"<title>A</title><content type="image/png">iVBOR</content>"#).text,
        ""
    );
}

#[test]
fn a_missing_link_or_title_has_a_fallback() {
    let recording = r#"<enclosure url="/1.mp3?a=1&b=2" type="audio/mpeg"/>"#;
    for (fields, expected) in [
        ("<link> </link><guid>https://example.org/1</guid>", Some("https://example.org/1")),
        (recording, Some("https://example.org/1.mp3?a=1&b=2")),
        ("<link>javascript:alert(1)</link><guid>tag:a,2026:1</guid>", None),
        ("<link>ftp://example.org/1</link><guid>17</guid>", None),
    ] {
        assert_eq!(
            get_link(&parse_rss_item(&format!("<title>A</title>{fields}"))),
            expected,
            "{fields}"
        );
    }
    assert_eq!(parse_rss_item("<description>Only words</description>").title, "Only words");
    assert_eq!(parse_rss_item("<link>https://www.example.org/rye</link>").title, "example.org/rye");
    assert_eq!(parse_feed(build_rss("<item><guid>1</guid></item><item/>")).unwrap().items, []);
    assert_eq!(parse_rss_item("<title>A</title>").id, "");
    let undated = parse_rss_item("<title>A</title><pubDate>0001-01-01T00:00:00Z</pubDate>");
    assert_eq!(undated.published, None);
}

#[test]
fn a_dublin_core_date_needs_no_seconds() {
    let date = r#"<date xmlns="http://purl.org/dc/elements/1.1/">2026-03-01T03:00+01:00</date>"#;
    assert_eq!(parse_rss_item(&format!("<title>A</title>{date}")).published, Some(time_at_hour(2)));
}

#[test]
fn a_video_is_described_by_its_media_group() {
    let group = r#"<media:group><media:content url="/v"/>
        <media:description>Threshing</media:description></media:group>"#;
    assert_eq!(parse_rss_item(&format!("<title>A</title>{group}")).summary, "Threshing");
}

#[test]
fn fields_that_are_not_used_cannot_break_a_feed() {
    let nested = "<media:group>".repeat(20_000) + &"</media:group>".repeat(20_000);
    for unused in [
        "<author>山田太郎（taro@example.org）</author>",
        "<itunes:duration>99999999999999999999999</itunes:duration>",
        r#"<?xml version="1.0" encoding="koi8-r"?>"#,
        &nested,
        &("<item>".repeat(70_000) + &"</item>".repeat(70_000)),
    ] {
        assert_eq!(parse_rss_item(&format!("{unused}<title>Rye</title>")).title, "Rye");
    }
}

#[test]
fn any_version_is_read_whatever_surrounds_it() {
    let item = "<item><title>Rye</title><link>/1</link></item>";
    for source in [
        format!("<rss><channel>{item}</channel></rss>"),
        format!(r#"<rss version="0.94" xmlns="urn:own"><channel>{item}</channel></rss>"#),
        format!(r#"<rdf:RDF xmlns:rdf="urn:rdf" xmlns="urn:0.9"><channel/>{item}</rdf:RDF>"#),
        format!("<b>Warning</b>: {{x}}<!-- <html> -->\n{}<script>a<b</script>", build_rss(item)),
    ] {
        assert_eq!(parse_feed(&source).unwrap().items[0].title, "Rye", "{source}");
    }
}

#[test]
fn the_encoding_is_detected_whatever_is_declared() {
    let feed = |declared: &str, title: &[u8]| {
        let head = format!("\n<?xml version='1.0' encoding='{declared}'?><rss><channel><title>");
        [head.as_bytes(), title, b"</title></channel></rss>"].concat()
    };
    let koi8 = b"\xcf\xda\xc9\xcd\xc1\xd1 \xd2\xcf\xd6\xd8 \xc9 \xd0\xdb\xc5\xce\xc9\xc3\xc1";
    assert_eq!(parse_feed(feed("koi8-r", koi8)).unwrap().title, "озимая рожь и пшеница");
    assert_eq!(parse_feed(feed("utf-16", "рожь".as_bytes())).unwrap().title, "рожь");
    let header = Some("text/html; Charset=\"ISO-8859-1\"");
    let served = read_feed(&feed("utf-8", b"bl\xe9"), &parse_url("http://a.example"), header);
    assert_eq!(served.unwrap().title, "blé");
    let wide = format!("\u{feff}{}", build_rss(""));
    let wide: Vec<u8> = wide.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(parse_feed(wide).unwrap().title, "Grains");
}

#[test]
fn invalid_input_returns_a_specific_error() {
    for (source, reason) in [
        (" \n", Error::Empty),
        ("<!DOCTYPE html><p>Our <rss> feed", Error::WebPage),
        ("<?xml version='1.0'?><opml></opml>", Error::ListOfFeeds),
        ("Not found", Error::NotAFeed),
        ("<urlset></urlset>", Error::NotAFeed),
        (r#"{"items": []}"#, Error::NotAFeed),
        (r#"{"version": "https://jsonfeed.org/version/1", "items": [{"#, Error::Truncated),
        ("\n<rss><channel>\n<item><title>A</item>\n</channel></rss>", Error::MalformedXml(3)),
        (&" ".repeat(MAX_BYTES + 1), Error::TooLarge),
        (&build_rss(&"<item/>".repeat(200_000)), Error::TooMany(200_000, "elements")),
    ] {
        assert_eq!(parse_feed(source), Err(reason));
    }
    let fragment = read_feed(b"<p>Hello", &parse_url("http://a.example"), Some("text/html"));
    assert_eq!(fragment, Err(Error::WebPage));
}

#[test]
fn truncation_is_detected_at_any_offset() {
    let complete =
        build_rss("<item><title>Blé &amp; rye</title><!-- c --><link><![CDATA[/1]]></link></item>");
    for end in "<rss ".len()..complete.len() {
        assert_eq!(parse_feed(&complete.as_bytes()[..end]), Err(Error::Truncated), "{end}");
    }
}

#[test]
fn sizes_are_bounded_and_the_newest_items_kept() {
    let long = "grain ".repeat(20_000);
    let item = parse_rss_item(&format!("<title>{long}</title><description>{long}</description>"));
    assert_eq!((item.title.len(), item.summary.len(), item.text.len()), (302, 500, 64 << 10));

    let dated =
        |n| format!("<item><title>{n}</title><pubDate>{:?}</pubDate></item>", time_at_hour(n));
    let items = parse_feed(build_rss(&(0..1200).map(dated).collect::<String>())).unwrap().items;
    assert_eq!((items.len(), &*items[0].title, &*items[999].title), (1000, "1199", "200"));
}

#[test]
fn corrupt_input_yields_an_error_or_valid_items() {
    let complete =
        build_rss(r#"<item><title>A</title><link>/1</link><enclosure url="/2"/></item>"#);
    let mut parsed_count = 0;
    for seed in 0..2000 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut corrupted = complete.clone();
        corrupted.insert_str(random.usize(..complete.len()), &generate_special_text(random));
        for item in parse_feed(&corrupted).into_iter().flat_map(|feed| feed.items) {
            assert!(
                !item.title.is_empty() && !item.title.contains(char::is_control),
                "{corrupted}"
            );
            assert!(get_link(&item).is_none_or(|link| link.starts_with("http")), "{corrupted}");
            parsed_count += 1;
        }
    }
    assert!(parsed_count > 500, "{parsed_count}");
}

#[test]
fn guessed_urls_start_under_the_page_path() {
    for page in ["blog", "blog/", "blog/index.html?page=2#top"] {
        let found = guess_feed_urls(&parse_url(&format!("https://example.org/{page}")));
        assert_eq!(found[0], parse_url("https://example.org/blog/feed"));
        assert_eq!(found[7..], guess_feed_urls(&parse_url("https://example.org")));
    }
}

#[test]
fn dates_are_read_with_a_named_zone_or_without_one() {
    for feed in [
        include_str!("../../../../tests/cases/web/feed-date-cet.xml"),
        include_str!("../../../../tests/cases/web/feed-date-no-zone.xml"),
    ] {
        assert_eq!(
            parse_feed(feed).unwrap().items[0].published,
            "2027-01-05T10:00:00Z".parse().ok()
        );
    }
}

#[test]
fn a_wrongly_declared_encoding_is_overruled() {
    let files: [(&[u8], _); _] = [
        (
            include_bytes!("../../../../tests/cases/web/feed-header-utf8-body-latin1.xml"),
            "Fête des moissons à côté",
        ),
        (
            include_bytes!("../../../../tests/cases/web/feed-declared-latin1-body-utf8.xml"),
            "Récolte du blé en été",
        ),
    ];
    for (bytes, title) in files {
        let feed =
            read_feed(bytes, &parse_url("https://example.org/"), Some("text/xml; charset=UTF-8"));
        assert_eq!(feed.unwrap().items[0].title, title);
    }
}

#[test]
fn a_guid_is_a_link_unless_it_says_otherwise() {
    for (attribute, is_link) in
        [("", true), ("isPermaLink='true'", true), ("isPermaLink='false'", false)]
    {
        let item = format!(
            "<item><title>Rye</title><guid {attribute}>https://example.org/?p=1</guid></item>"
        );
        let feed = parse_feed(format!("<rss><channel>{item}</channel></rss>")).unwrap();
        assert_eq!(feed.items[0].url.is_some(), is_link, "{attribute}");
    }
}
