//! Metadata for search engines and browsers: robots.txt, the sitemap, OpenSearch and the manifest.

use axum::extract::Query;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use hamcod_app::routes;
use hamcod_core::{Audience, CategoryId, normalize_whitespace, truncate_text};
use hamcod_directory::Error;
use quick_xml::escape::escape;
use serde::Deserialize;

use crate::error::HttpResult;
use crate::extract::request_context::RequestContext;

/// The protocol allows 50,000 URLs and 50 MB, and the URL of a deep category is long.
const URLS_PER_SITEMAP: usize = 20_000;

pub async fn serve_robots_txt(context: RequestContext) -> String {
    let disallow_rules = [routes::PREFIX, "/search", "/add", "/page/*/", "/api/"]
        .map(|path| format!("Disallow: {}\n", context.links().build_url(path)));
    format!(
        "User-agent: *\n{}\nSitemap: {}\n",
        disallow_rules.concat(),
        context.directory().state.get_public_links().build_url("/sitemap.xml")
    )
}

#[derive(Deserialize)]
pub struct SitemapQuery {
    part: Option<usize>,
}

/// Lists the public categories, or serves a sitemap index if they exceed `URLS_PER_SITEMAP`.
pub async fn serve_sitemap(
    context: RequestContext,
    Query(SitemapQuery { part }): Query<SitemapQuery>,
) -> HttpResult<Response> {
    let tree = context.directory().tree();
    let links = context.directory().state.get_public_links();
    let public_categories: Vec<_> = tree
        .subtree(CategoryId::ROOT)
        .filter(|&id| tree.is_visible(id, Audience::Visitors))
        .collect();
    let parts: Vec<_> = public_categories.chunks(URLS_PER_SITEMAP).collect();
    let (root_tag, item_tag, urls): (_, _, Vec<String>) = match part {
        None if parts.len() > 1 => (
            "sitemapindex",
            "sitemap",
            (0..parts.len())
                .map(|part| links.build_url(&format!("/sitemap.xml?part={part}")))
                .collect(),
        ),
        _ => {
            let categories = parts.get(part.unwrap_or(0)).ok_or_else(Error::not_found)?;
            (
                "urlset",
                "url",
                categories.iter().map(|&id| links.build_category_url(&tree.path(id))).collect(),
            )
        }
    };
    let items: String = urls
        .iter()
        .map(|url| format!("<{item_tag}><loc>{}</loc></{item_tag}>\n", escape(url)))
        .collect();
    Ok(build_xml_response(
        "application/xml",
        &format!(
            "<{root_tag} xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\n{items}</{root_tag}>"
        ),
    ))
}

pub async fn serve_open_search(context: RequestContext) -> Response {
    let name = normalize_whitespace(&context.settings().name);
    let links = context.directory().state.get_public_links();
    let format_url_element = |content_type: &str, path: &str| {
        format!(
            "<Url type=\"{content_type}\" template=\"{}?q={{searchTerms}}\"/>",
            escape(links.build_url(path))
        )
    };
    let description = format!(
        "<OpenSearchDescription xmlns=\"http://a9.com/-/spec/opensearch/1.1/\">\n<ShortName>{}</ShortName>\n\
         <Description>Search {}</Description>\n<InputEncoding>UTF-8</InputEncoding>\n{}\n{}\n</OpenSearchDescription>",
        escape(truncate_text(&name, 15)),
        escape(&name),
        format_url_element("text/html", "/search"),
        format_url_element("application/atom+xml", "/feed"),
    );
    build_xml_response("application/opensearchdescription+xml", &description)
}

/// Lets a phone install the site, and then offer it in the share sheet.
pub async fn serve_manifest(context: RequestContext) -> Response {
    let links = context.links();
    let manifest = serde_json::json!({
        "name": context.settings().name,
        "start_url": links.build_url("/"),
        "scope": links.build_url("/"),
        "display": "minimal-ui",
        "icons": [{ "src": context.build_asset_url("icon.svg"), "sizes": "any", "type": "image/svg+xml" }],
        "share_target": {
            "action": links.build_url("/add"),
            "method": "GET",
            "enctype": "application/x-www-form-urlencoded",
            "params": { "url": "url", "title": "title", "text": "text" },
        },
    });
    ([(CONTENT_TYPE, "application/manifest+json")], manifest.to_string()).into_response()
}

fn build_xml_response(content_type: &'static str, root: &str) -> Response {
    (
        [(CONTENT_TYPE, content_type)],
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{root}\n"),
    )
        .into_response()
}
