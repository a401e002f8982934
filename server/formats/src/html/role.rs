//! Classifies an element by its tag and attributes.

use scraper::node::Element;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Scripts, form controls and other elements that are not rendered as text.
    Ignored,
    /// Declared to be a menu, a footer, a consent banner or the like.
    Boilerplate,
    /// Has a class or id typical of boilerplate. Page wrappers often do too, as in `has-sidebar`.
    LikelyBoilerplate,
    /// Declared to be the page's content.
    Main,
    Heading,
    Link,
    Block,
    Inline,
}

const IGNORED_TAGS: &[&str] = &[
    "head", "title", "script", "style", "noscript", "noembed", "template", "svg", "iframe",
    "canvas", "audio", "video", "select", "datalist", "textarea", "button",
];
const BOILERPLATE_TAGS: &[&str] = &["nav", "footer", "aside", "dialog"];
const BOILERPLATE_ROLES: &[&str] = &[
    "navigation",
    "menu",
    "menubar",
    "toolbar",
    "listbox",
    "search",
    "banner",
    "contentinfo",
    "complementary",
    "dialog",
    "alertdialog",
];
const CONSENT_NAMES: &[&str] =
    &["consent", "gdpr", "onetrust", "cookiebot", "cookiebanner", "cookiebar", "cookienotice"];
const NOTICE_NAMES: &[&str] =
    &["banner", "bar", "notice", "notification", "popup", "dialog", "message", "law", "warning"];
const BOILERPLATE_NAMES: &[&str] = &[
    "nav",
    "navbar",
    "navigation",
    "menu",
    "menubar",
    "submenu",
    "dropdown",
    "breadcrumb",
    "breadcrumbs",
    "pagination",
    "pager",
    "toolbar",
    "masthead",
    "banner",
    "footer",
    "sidebar",
    "cookie",
    "cookies",
    "modal",
    "popup",
    "share",
    "sharing",
    "social",
    "related",
    "recommended",
    "comments",
    "promo",
    "sponsored",
    "ad",
    "ads",
    "advert",
    "advertisement",
    "newsletter",
    "subscribe",
    "signup",
    "skip",
];
const INLINE_TAGS: &[&str] = &[
    "a", "abbr", "acronym", "b", "bdi", "bdo", "big", "blink", "cite", "code", "data", "del",
    "dfn", "em", "font", "i", "ins", "kbd", "mark", "nobr", "q", "ruby", "s", "samp", "small",
    "span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr",
];

impl Role {
    pub fn from_element(element: &Element) -> Self {
        let tag = element.name();
        let aria_role = element.attr("role").unwrap_or_default();
        let is_content = aria_role == "main" || element.attr("itemprop") == Some("articleBody");
        match tag {
            "html" | "body" => Self::Block,
            _ if contains_ignore_case(IGNORED_TAGS, tag) => Self::Ignored,
            _ if is_hidden(element) => Self::Boilerplate,
            _ if contains_ignore_case(BOILERPLATE_TAGS, tag)
                || contains_ignore_case(BOILERPLATE_ROLES, aria_role) =>
            {
                Self::Boilerplate
            }
            _ if is_content || matches!(tag, "main" | "article") => Self::Main,
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => Self::Heading,
            _ => Self::from_class_and_id(element).unwrap_or_else(|| match tag {
                "a" if element.attr("href").is_some() => Self::Link,
                _ if contains_ignore_case(INLINE_TAGS, tag) => Self::Inline,
                _ => Self::Block,
            }),
        }
    }

    fn from_class_and_id(element: &Element) -> Option<Self> {
        let class = element.attr("class");
        // A section's id is derived from its heading, as in `sharing-files`.
        let is_section = element.name() == "section" || class == Some("section");
        let attribute_values = class.into_iter().chain(element.attr("id").filter(|_| !is_section));
        let words: Vec<&str> = attribute_values.flat_map(split_words).collect();
        let has_any = |names: &[&str]| words.iter().any(|word| contains_ignore_case(names, word));
        if has_any(CONSENT_NAMES) || (has_any(&["cookie", "cookies"]) && has_any(NOTICE_NAMES)) {
            Some(Self::Boilerplate)
        } else {
            has_any(BOILERPLATE_NAMES).then_some(Self::LikelyBoilerplate)
        }
    }
}

fn is_hidden(element: &Element) -> bool {
    let style = element.attr("style").unwrap_or_default().to_ascii_lowercase().replace(' ', "");
    element.attr("hidden").is_some()
        || element.attr("aria-hidden") == Some("true")
        || style.contains("display:none")
        || style.contains("visibility:hidden")
}

/// `site-nav`, `site_nav` and `siteNav` are each two words.
fn split_words(names: &str) -> impl Iterator<Item = &str> {
    let runs = names.as_bytes().chunk_by(|before, after| {
        before.is_ascii_alphabetic()
            && after.is_ascii_alphabetic()
            && !(before.is_ascii_lowercase() && after.is_ascii_uppercase())
    });
    runs.filter(|run| run.len() > 1).filter_map(|run| str::from_utf8(run).ok())
}

fn contains_ignore_case(words: &[&str], word: &str) -> bool {
    words.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}
