//! Extracts the main content of a web page, without the site's boilerplate.

mod content;
mod parse;
mod role;

use hamcod_core::{Document, truncate_text};
use scraper::{ElementRef, Html};

use self::content::PageText;
use crate::limits::MAX_TITLE_CHARS;

const MAX_DESCRIPTION_CHARS: usize = 2000;

/// Extracts a page's title, description, headings and main text, each truncated to the limits of
/// [`Document`].
///
/// The result has no URL, and is empty if the page has no text.
pub fn read_html(html: &str) -> Document {
    HtmlPage::parse(html).to_document()
}

/// Converts a fragment of HTML to plain text, with one paragraph per line.
pub fn read_html_fragment(html: &str) -> String {
    // Without a `<title>`, the first heading would become the title and be omitted from the text.
    read_html(&format!("<title>-</title><body>{html}")).text
}

/// A parsed page, for callers that need its elements as well as its text.
pub struct HtmlPage(Html);

impl HtmlPage {
    pub fn parse(html: &str) -> Self {
        Self(parse::parse_html(html))
    }

    /// Returns the same document as [`read_html`].
    pub fn to_document(&self) -> Document {
        let content = PageText::from_html(&self.0).into_main_content();
        let headings =
            || content.iter().filter(|line| line.is_heading).map(|line| line.text.as_str());
        let title = self
            .find_elements(&["title"])
            .map(|title| title.text().collect::<String>())
            .chain(self.find_meta_contents(&["og:title", "twitter:title"]).map(str::to_owned))
            .chain(headings().map(str::to_owned))
            .map(|title| truncate_text(title.trim(), MAX_TITLE_CHARS))
            .find(|title| !title.is_empty())
            .unwrap_or_default();
        let description = self
            .find_meta_contents(&["description", "og:description", "twitter:description"])
            .next();
        let body = content.iter().skip_while(|line| line.is_heading && line.text == title);
        Document {
            url: None,
            description: truncate_text(description.unwrap_or_default(), MAX_DESCRIPTION_CHARS),
            headings: join_lines(headings()),
            text: join_lines(body.map(|line| line.text.as_str())),
            title,
            tags: Vec::new(),
        }
    }

    /// The elements with one of `names` in the HTML namespace, which excludes an SVG `<title>`. A
    /// `<frame>` is named `x-frame`.
    pub fn find_elements<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = ElementRef<'a>> {
        self.0.tree.root().descendants().filter_map(ElementRef::wrap).filter(move |element| {
            let element = element.value();
            names.contains(&element.name()) && element.name.ns == html5ever::ns!(html)
        })
    }

    /// The `content` of each `<meta>` tag with one of `names`, in the order of `names`.
    pub fn find_meta_contents<'a>(
        &'a self,
        names: &[&str],
    ) -> impl Iterator<Item = &'a str> + use<'a> {
        let tags: Vec<ElementRef> = self.find_elements(&["meta"]).collect();
        let mut contents = Vec::new();
        for name in names {
            let is_named = |tag: &&ElementRef| {
                let values = ["name", "property", "http-equiv"].into_iter();
                let values = values.filter_map(|attribute| tag.attr(attribute));
                values.flat_map(str::split_whitespace).any(|value| value.eq_ignore_ascii_case(name))
            };
            contents.extend(tags.iter().filter(is_named).filter_map(|tag| tag.attr("content")));
        }
        contents.into_iter().map(str::trim).filter(|content| !content.is_empty())
    }
}

fn join_lines<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let mut text = lines.collect::<Vec<_>>().join("\n");
    text.truncate(text.floor_char_boundary(Document::MAX_TEXT_BYTES));
    text
}
