//! The HTML document around every page: head, header and footer.

use std::sync::Arc;

use hamcod_core::{Attribution, CategoryPath};
use hydration_context::SsrSharedContext;
use leptos::prelude::*;

use super::context::{Account, LayoutContext};
use super::navigation::SearchBox;
use crate::{Links, routes};

/// One page of the site.
pub trait PageView {
    /// Whether the page loads the wasm module at once for visitors. Others wait until the search box
    /// has focus.
    const HAS_ISLANDS: bool = false;
    /// Whether the page has its own search box, which replaces the header's.
    const HAS_SEARCH_BOX: bool = false;
    /// Whether search engines may index the page.
    const IS_INDEXABLE: bool = false;

    /// Returns `None` for the home page.
    fn get_title(&self) -> Option<String>;

    /// Returns the URL of the page's Atom feed.
    fn get_feed_url(&self, _: &Links) -> Option<String> {
        None
    }

    fn render_body(self, layout: &LayoutContext) -> AnyView;
}

/// Renders `page` as a complete HTML document.
pub fn render_page<P: PageView>(layout: &LayoutContext, page: P) -> String {
    let owner = Owner::new_root(Some(Arc::new(SsrSharedContext::new_islands())));
    let html = owner.with(|| {
        view! {
            <HtmlDocument
                layout
                title=page.get_title()
                feed_url=page.get_feed_url(&layout.links)
                is_indexable=P::IS_INDEXABLE
                loads_islands=P::HAS_ISLANDS || layout.viewer.branch.is_some()
                has_header_search=!P::HAS_SEARCH_BOX && layout.viewer.can_read
                body=page.render_body(layout)
            />
        }
        .to_html()
    });
    owner.unset();
    format!("<!doctype html>{html}")
}

#[component]
fn HtmlDocument<'a>(
    layout: &'a LayoutContext,
    title: Option<String>,
    feed_url: Option<String>,
    is_indexable: bool,
    loads_islands: bool,
    has_header_search: bool,
    body: AnyView,
) -> AnyView {
    let title = match title {
        Some(title) => format!("{title} · {}", layout.site_name),
        None => layout.site_name.clone(),
    };
    view! {
        <html lang="en">
            <DocumentHead layout title feed_url=feed_url.clone() is_indexable loads_islands />
            <body>
                <a class="skip" href="#main">
                    "Skip to content"
                </a>
                <SiteHeader layout has_search_box=has_header_search />
                <main id="main">{body}</main>
                <SiteFooter layout feed_url />
            </body>
        </html>
    }
    .into_any()
}

#[component]
fn DocumentHead<'a>(
    layout: &'a LayoutContext,
    title: String,
    feed_url: Option<String>,
    is_indexable: bool,
    loads_islands: bool,
) -> AnyView {
    let build_asset_url = |name: &str| format!("{}/{name}", layout.assets_url);
    view! {
        <head>
            <meta charset="utf-8" />
            <meta name="viewport" content="width=device-width, initial-scale=1" />
            <meta name="color-scheme" content="light dark" />
            <title>{title}</title>
            {(!is_indexable).then(|| view! { <meta name="robots" content="noindex" /> })}
            {feed_url
                .map(|url| view! { <link rel="alternate" type="application/atom+xml" href=url /> })}
            <link
                rel="search"
                type="application/opensearchdescription+xml"
                title=layout.site_name.clone()
                href=layout.links.build_url("/opensearch.xml")
            />
            // Without credentials, a private site would refuse the request.
            <link
                rel="manifest"
                href=layout.links.build_url("/manifest.webmanifest")
                crossorigin="use-credentials"
            />
            <link rel="icon" href=build_asset_url("icon.svg") />
            <link rel="stylesheet" href=build_asset_url("site.css") />
            {layout
                .has_islands
                .then(|| {
                    view! {
                        <script
                            type="module"
                            src=build_asset_url("islands.js")
                            data-lazy=(!loads_islands).then_some("")
                        ></script>
                    }
                })}
        </head>
    }
    .into_any()
}

#[component]
fn SiteHeader<'a>(layout: &'a LayoutContext, has_search_box: bool) -> AnyView {
    let links = &layout.links;
    let viewer = &layout.viewer;
    let root = CategoryPath::default();
    let (moderation_path, moderation_label) = match viewer.account {
        Account::SoleOwner => (routes::INBOX, "Your desk"),
        _ => (routes::SUGGESTIONS, "Moderate"),
    };
    view! {
        <header class="masthead">
            <a class="brand" href=links.build_url("/")>
                <img src=format!("{}/icon.svg", layout.assets_url) alt="" width="28" height="28" />
                <span>{layout.site_name.clone()}</span>
            </a>
            {has_search_box.then(|| view! { <SearchBox links scope=&root /> })}
            <nav aria-label="Site">
                {viewer.has_news.then(|| view! { <a href=links.build_url("/news")>"News"</a> })}
                {viewer
                    .branch
                    .is_some()
                    .then(|| {
                        view! { <a href=links.build_url(moderation_path)>{moderation_label}</a> }
                    })}
                {viewer
                    .can_suggest
                    .then(|| view! { <a href=links.build_url("/add")>"Add a site"</a> })}
            </nav>
        </header>
    }
    .into_any()
}

#[component]
fn SiteFooter<'a>(layout: &'a LayoutContext, feed_url: Option<String>) -> AnyView {
    let links = &layout.links;
    let render_account_form = |email: &str, action: &str, label: &'static str| {
        view! {
            <form method="post" action=links.build_url(action)>
                <span>{email.to_owned()}</span>
                <button class="plain">{label}</button>
            </form>
        }
    };
    let render_attribution = |source: &Attribution| {
        view! {
            <p class="credit">
                <a href=source.url.to_string()>{source.text.clone()}</a>
            </p>
        }
    };
    let render_sign_in_link = || view! { <a href=links.build_url("/sign-in")>"Sign in"</a> };
    let account_controls = match &layout.viewer.account {
        Account::User(email) => render_account_form(email, "/sign-out", "Sign out").into_any(),
        Account::SoleOwner => render_account_form("", "/sign-out", "Sign out").into_any(),
        Account::VerifiedVisitor(email) => {
            (render_account_form(email, "/forget", "Forget me"), render_sign_in_link()).into_any()
        }
        Account::Anonymous => render_sign_in_link().into_any(),
    };
    let classify_link = layout
        .viewer
        .can_read
        .then(|| view! { <a href=links.build_url("/try")>"Try the model"</a> });
    view! {
        <footer>
            {layout.attributions.iter().map(render_attribution).collect_view()}
            <p>"Kept by people, filed with the help of HAMCOD. " {classify_link}</p>
            {feed_url.map(|url| view! { <a href=url>"Feed of this page"</a> })} {account_controls}
        </footer>
    }
    .into_any()
}
