//! The news page, the Atom feeds and the Markdown digest.

use std::collections::HashMap;

use axum::extract::Query;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use hamcod_app::pages::{NewsItem, NewsPage};
use hamcod_core::{CategoryId, FeedItemStatus, ListingSummary, Page};
use hamcod_feeds::{Channel, Entry, write_atom};
use hamcod_services::news::Headline;
use serde::Deserialize;

use crate::error::HttpResult;
use crate::extract::request_context::RequestContext;
use crate::queries::search::SearchParams;

const MAX_HEADLINES: usize = 200;
const MAX_ITEMS_PER_SECTION: usize = 10;
const MAX_FEED_PICKS: usize = 50;

pub async fn show_news(context: RequestContext) -> HttpResult<Response> {
    let headlines = context.services().news.list_headlines(false, MAX_HEADLINES).await?;
    let tree = context.directory().tree();
    let mut sections = HashMap::<CategoryId, Vec<NewsItem>>::new();
    for Headline { item: feed_item, published_at, category } in headlines {
        let section = sections.entry(tree.find_topic(category)).or_default();
        let id = feed_item.id;
        let is_pick = feed_item.review.status == FeedItemStatus::Accepted;
        let listing = ListingSummary {
            proposal: None,
            ..ListingSummary::new(&Page::new(feed_item.document, published_at), category)
        };
        section.extend((section.len() < MAX_ITEMS_PER_SECTION).then(|| NewsItem {
            id,
            listing,
            path: tree.path(category),
            is_pick,
        }));
    }
    let mut sections: Vec<_> =
        sections.into_iter().map(|(topic, items)| (tree.path(topic), items)).collect();
    sections.sort_by_key(|(path, items)| {
        (
            path.is_root(),
            std::cmp::Reverse(items.first().map(|item| item.listing.added_at)),
            path.clone(),
        )
    });
    Ok(context.render(NewsPage { sections }))
}

pub async fn serve_listings(
    context: RequestContext,
    Query(params): Query<SearchParams>,
) -> HttpResult<Response> {
    let query = params.to_query(&context)?;
    let newest = context.services().search.find_newest(query).await?;
    let tree = context.directory().tree();
    let links = context.directory().state.get_public_links();
    let to_entry = |listing: ListingSummary| {
        let permalink = links.build_page_url(listing.page).parse().ok()?;
        let category = tree.path(listing.category);
        Some(Entry {
            permalink,
            url: listing.url,
            title: listing.title,
            summary: listing.description,
            category,
            published: listing.added_at,
        })
    };
    let path = tree.path(query.within);
    let (subject, site_url) = match query.text {
        "" if path.is_root() => ("New listings".to_owned(), links.build_category_url(&path)),
        "" => (path.to_breadcrumbs(), links.build_category_url(&path)),
        text => (format!("Search for “{text}”"), links.build_search_url(text, &path)),
    };
    let entries: Vec<_> = newest.into_iter().filter_map(to_entry).collect();
    build_atom_response(
        &context,
        &subject,
        [links.build_feed_url(query.text, &path), site_url],
        &entries,
    )
}

pub async fn serve_picks(context: RequestContext) -> HttpResult<Response> {
    let entries = context.services().news.list_pick_entries(MAX_FEED_PICKS).await?;
    let links = context.directory().state.get_public_links();
    build_atom_response(
        &context,
        "Editors’ picks",
        ["/news/picks.atom", "/news"].map(|path| links.build_url(path)),
        &entries,
    )
}

#[derive(Deserialize)]
pub struct DigestQuery {
    days: Option<u32>,
}

pub async fn serve_digest(
    context: RequestContext,
    Query(DigestQuery { days }): Query<DigestQuery>,
) -> HttpResult<Response> {
    let digest = context.services().news.render_digest(days.unwrap_or(7)).await?;
    Ok(([(CONTENT_TYPE, "text/markdown; charset=utf-8")], digest).into_response())
}

fn build_atom_response(
    context: &RequestContext,
    subject: &str,
    [feed_url, site_url]: [String; 2],
    entries: &[Entry],
) -> HttpResult<Response> {
    let name = &context.settings().name;
    let parse_url = |link: String| link.parse().map_err(anyhow::Error::from);
    let channel = Channel {
        title: format!("{subject} · {name}"),
        author: name.clone(),
        feed_url: parse_url(feed_url)?,
        site_url: parse_url(site_url)?,
    };
    let headers = [(CONTENT_TYPE, "application/atom+xml; charset=utf-8")];
    Ok((headers, write_atom(&channel, entries)).into_response())
}
