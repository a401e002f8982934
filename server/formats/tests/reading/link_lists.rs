//! A list of links is never read as one page, in any notation.

use crate::{format_entries, open_bytes, read_pages, read_single_page};

/// Repeats `item` for three sites, replacing `URL` and `NAME`.
fn build_list(item: &str, separator: &str) -> String {
    let fill =
        |name: &str| item.replace("URL", &format!("https://{name}.example/")).replace("NAME", name);
    ["rye", "oats", "hops"].map(fill).join(separator)
}

#[test]
fn each_link_of_a_list_is_a_page() {
    for list in [
        build_list("URL | NAME", "\n"),
        build_list("NAME - URL", "\n"),
        build_list("NAME: URL", "\r\n"),
        build_list("NAME (URL)", "\n"),
        build_list("NAME\nURL", "\n\n"),
        build_list("[NAME](URL)", "\n"),
        build_list("* [[URL][NAME]]", "\n"),
        build_list("| [NAME](URL) | Grain |", "\n"),
        format!(
            "<html><h1>Links</h1><ul>{}</ul></html>",
            build_list("<li><a href='URL'>NAME</a> - A grain", "")
        ),
        format!("<html>{}</html>", build_list("<a href='URL'>NAME</a>", "<br>")),
        format!("[{}]", build_list(r#"{"link": "URL", "name": "NAME"}"#, ",")),
        format!(
            "{{\"title\": \"Mine\", \"links\": [\n{}]}}",
            build_list(r#"{"url": "URL", "title": "NAME"}"#, ",\n")
        ),
    ] {
        let pages = read_pages(open_bytes(&list)).into_iter().map(|page| page.document);
        let pages: Vec<_> =
            pages.map(|page| format!("{} {:?}", page.title, page.url.map(String::from))).collect();
        assert_eq!(pages.join("\n"), build_list("NAME Some(\"URL\")", "\n"), "{list}");
    }
    assert_eq!(read_pages(open_bytes(format!("[{}]", build_list("\"URL\"", ",")))).len(), 3);
}

#[test]
fn the_headings_of_an_html_list_are_categories() {
    let items = build_list("<li><a href='URL'>NAME</a>: a grain", "");
    let html = format!("<html><h1>Links</h1><h2>Food</h2><h3>Grains</h3><ul>{items}</ul></html>");
    assert_eq!(format_entries(open_bytes(html))[0], "Food/Grains: rye = a grain");
}

#[test]
fn an_html_list_keeps_or_reports_links_of_other_schemes() {
    let links = ["ftp://a.example/", "HTTP://b.example/", "news:alt.rye", "mailto:a@example.org"];
    let items = links.map(|url| format!("<li><a href='{url}'>Link</a>")).concat();
    let html =
        format!("<!DOCTYPE html><title>Pocket Export</title><h1>Unread</h1><ul>{items}</ul>");
    assert_eq!(
        Vec::from_iter(open_bytes(html).unwrap().map(|row| row.unwrap().entry.is_ok())),
        [true, true, false]
    );
}

#[test]
fn an_article_with_links_is_one_page() {
    let prose = "Rye is a hardy grain that grows where wheat will not, and it is sown in autumn.";
    let paragraphs = build_list(&format!("<p>{prose} See <a href='URL'>NAME</a>."), "");
    assert_eq!(
        read_single_page(format!("<html><title>Rye</title>{paragraphs}</html>")).document.title,
        "Rye"
    );
    assert!(
        read_single_page(build_list("There is more at URL on this.", "\n")).document.url.is_none()
    );
    let row = r#"{"title": "Rye", "text": "Hardy", "sources": [{"url": "https://a.example/"}]}"#;
    assert_eq!(read_single_page(row).document.text, "Hardy");
}
