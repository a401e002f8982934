use hamcod_core::Document;
use hamcod_formats::read_html;

#[test]
fn a_page_is_split_into_fields_without_boilerplate() {
    let document = read_html(
        r#"<head><title>Rye &amp; oats</title><meta name="Description" content="Two grains">
        <style>p {}</style><script>track()</script></head>
        <nav><h2>Menu</h2></nav><div class="siteMenu"><a href="/">Home</a></div>
        <div id="cookie-notice">We value your privacy, and this banner is longer than the page that
          it covers, as such banners so often are.</div>
        <h1>Rye &amp; oats</h1><p>Both are <b>har</b>dy.<br>Sow early.</p>
        <select><option>English</select><p hidden>Unseen</p><svg><title>Icon</title></svg>
        <section id="sharing-seed"><h2><img alt="Seed"></h2></section><footer>Imprint</footer>"#,
    );
    let expected = Document {
        tags: Vec::new(),
        url: None,
        title: "Rye & oats".into(),
        description: "Two grains".into(),
        headings: "Rye & oats\nSeed".into(),
        text: "Both are hardy.\nSow early.\nSeed".into(),
    };
    assert_eq!(document, expected);
}

#[test]
fn declared_content_is_preferred_only_when_it_is_most_of_the_page() {
    assert_eq!(
        read_html("<p>Sign in</p><main>Rye is a hardy grain.</main>").text,
        "Rye is a hardy grain."
    );
    assert_eq!(
        read_html("<p>Rye is hardy.</p><article>Oats</article>").text,
        "Rye is hardy.\nOats"
    );
}

#[test]
fn content_that_resembles_boilerplate_is_kept() {
    for html in [
        r#"<ul><li><a href="a">Rye</a><li><a href="b">Oats</a></ul>"#,
        r#"<nav><a href="a">Rye</a><br><a href="b">Oats</a></nav>"#,
        r#"<div class="has-sidebar"><p>Rye<p>Oats</div><div class="sidebar">Ads</div>"#,
    ] {
        assert_eq!(read_html(html).text, "Rye\nOats", "{html}");
    }
}

#[test]
fn text_is_extracted_from_legacy_markup() {
    for html in [
        "<FRAMESET><FRAME src=a><NOFRAMES><BODY><P>Rye</BODY></NOFRAMES></FRAMESET>",
        "<frameset><frame src=a></frameset><p>Rye",
        "<!-- closed --><!-- left open ><p>Rye",
    ] {
        assert_eq!(read_html(html).text, "Rye", "{html}");
    }
    let unclosed = read_html(&format!("<h1>Rye<p>{}", "grain ".repeat(100)));
    assert_eq!((&*unclosed.title, &*unclosed.headings, unclosed.text.len()), ("Rye", "Rye", 599));
}

#[test]
fn nesting_depth_is_limited() {
    let nested = |depth| read_html(&format!("Rye{}Oats", "<div>".repeat(depth))).text;
    assert_eq!(nested(1000), "Rye\nOats");
    assert_eq!(nested(1_000_000), "Rye");
}

#[test]
fn copied_attribute_bytes_are_limited() {
    let html = format!("<p><b title={}>{}", "a".repeat(1 << 20), "<p>Rye".repeat(1000));
    let paragraphs = read_html(&html).text.lines().count();
    assert!((100..200).contains(&paragraphs), "{paragraphs}");
}

#[test]
fn oversized_fields_are_truncated() {
    let words = "é ".repeat(Document::MAX_TEXT_BYTES / 2);
    let document = read_html(&format!("<title>{}</title>{words}", &words[..30_000]));
    assert!(document.title.ends_with('…'));
    assert!(document.validate().is_ok());
}
