//! Search results.

use std::ops::Range;

pub use hamcod_core::HighlightedText;
use hamcod_core::{CategoryPath, ListingSummary, add_page_number, format_count, format_number};
use leptos::prelude::*;

use super::search_help::{FilterGroup, SearchFilters, SearchTips};
use crate::components::form::ErrorMessage;
use crate::components::listing::{ListingActions, ListingHeading};
use crate::components::navigation::{CategoryLink, SearchBox};
use crate::components::pager::Pager;
use crate::moderation::{Selection, SelectionBar, SelectionCheckbox};
use crate::{CategoryCount, LayoutContext, Links, PageView, Pagination, routes};

pub struct SearchPage {
    pub query: String,
    pub scope: CategoryPath,
    pub pagination: Pagination,
    pub total: u64,
    pub hits: Vec<SearchResultItem>,
    /// The categories below `scope` that contain results.
    pub facets: Vec<CategoryCount>,
    /// The categories whose names match `query`.
    pub matching_categories: Vec<CategoryPath>,
    pub selection: Selection,
    /// The words that every result has, with misspellings corrected.
    pub searched_words: Vec<String>,
    /// The similar spellings that were also matched.
    pub corrections: Vec<String>,
    /// The words that the results after the first `complete_count` lack.
    pub dropped_words: Vec<String>,
    pub complete_count: u64,
    /// Empty unless the viewer is a moderator.
    pub filters: Vec<FilterGroup>,
    pub error: Option<String>,
}

pub struct SearchResultItem {
    pub listing: ListingSummary,
    pub path: CategoryPath,
    pub title: HighlightedText,
    pub snippet: HighlightedText,
}

impl PageView for SearchPage {
    const HAS_SEARCH_BOX: bool = true;

    fn get_title(&self) -> Option<String> {
        Some(if self.query.is_empty() {
            "Search".into()
        } else {
            format!("{} · Search", self.query)
        })
    }

    fn get_feed_url(&self, links: &Links) -> Option<String> {
        (!self.query.is_empty()).then(|| links.build_feed_url(&self.query, &self.scope))
    }

    fn render_body(self, layout: &LayoutContext) -> AnyView {
        let links = &layout.links;
        let scope = &self.scope;
        let suffix = if scope.is_root() { String::new() } else { format!(" in {}", scope.name()) };
        let heading = match self.total {
            _ if self.query.is_empty() || self.error.is_some() => format!("Search{suffix}"),
            0 => format!("No results for “{}”{suffix}", self.query),
            total => {
                format!("{} for “{}”{suffix}", format_count(total, "result", "results"), self.query)
            }
        };
        let has_no_results = self.total == 0 && !self.query.is_empty() && self.error.is_none();
        let no_results_hint = has_no_results.then(|| {
            view! { <p class="nothing">"Try other words, or fewer quotes and filters."</p> }
        });
        let notes = self.list_notes();
        let notes =
            (!notes.is_empty()).then(|| view! { <p class="searched">{notes.join(" ")}</p> });
        let matching_categories = (!self.matching_categories.is_empty()).then(|| {
            let items = self.matching_categories.iter().map(|path| {
                view! {
                    <li>
                        <CategoryLink links path />
                    </li>
                }
            });
            view! {
                <ul class="named" aria-label="Matching categories">
                    {items.collect_view()}
                </ul>
            }
        });
        let build_url = |page| add_page_number(links.build_search_url(&self.query, scope), page);
        let facets = self.render_facets(links);
        let hits = self.hits.into_iter().map(|hit| render_hit(layout, hit));
        view! {
            <div class="query">
                <SearchBox links scope query=&self.query />
                <ErrorMessage message=self.error />
                <SearchTips is_moderator=!self.filters.is_empty() />
                <SearchFilters links scope groups=self.filters />
            </div>
            <div class="results">
                <div>
                    <h1>{heading}</h1>
                    {notes}
                    {matching_categories}
                    {no_results_hint}
                    <h2 class="unseen">"Results"</h2>
                    <SelectionBar
                        layout
                        selection=&self.selection
                        match_count=self.total
                        source_fields=vec![("q", self.query.clone()), ("in", scope.to_string())]
                    />
                    <ul class="listings">{hits.collect_view()}</ul>
                    <Pager pagination=self.pagination build_url />
                </div>
                {facets}
            </div>
        }
        .into_any()
    }
}

impl SearchPage {
    /// Sentences that say how the search differed from what was typed.
    fn list_notes(&self) -> Vec<String> {
        let quote_all = |words: &[String]| format!("“{}”", words.join("”, “"));
        let searched = self.searched_words.join(" ");
        let mut notes = Vec::new();
        let mut corrections = self.corrections.clone();
        corrections.retain(|word| !self.searched_words.contains(word));
        if self.dropped_words.is_empty() {
            let is_corrected = corrections.len() < self.corrections.len();
            notes.extend(is_corrected.then(|| format!("Showing results for “{searched}”.")));
        } else if self.complete_count == 0 {
            let dropped = quote_all(&self.dropped_words);
            notes.push(format!(
                "Nothing has every word. Showing results for “{searched}”, without {dropped}."
            ));
        } else {
            let count = format_count(self.complete_count, "result has", "results have");
            notes.push(format!("Only {count} every word. The others are for “{searched}”."));
        }
        if !corrections.is_empty() {
            notes.push(format!("Including similar spellings: {}.", quote_all(&corrections)));
        }
        notes
    }

    fn render_facets(&self, links: &Links) -> Option<AnyView> {
        let ancestors = (0..self.scope.names().len()).map(|depth| {
            let path = self.scope.prefix(depth);
            let label = format!("← {}", if path.is_root() { "Everywhere" } else { path.name() });
            view! {
                <li>
                    <a class="wider" href=links.build_search_url(&self.query, &path)>
                        {label}
                    </a>
                </li>
            }
        });
        let facets = self.facets.iter().map(|facet| {
            view! {
                <li>
                    <a href=links.build_search_url(&self.query, &facet.path)>
                        <span>{facet.path.name().to_owned()}</span>
                        <span class="count">{format_number(facet.count)}</span>
                    </a>
                </li>
            }
        });
        (!self.facets.is_empty() || !self.scope.is_root()).then(|| {
            view! {
                <nav class="facets" aria-labelledby="facets">
                    <h2 id="facets">"Narrow by category"</h2>
                    <ul>{ancestors.collect_view()} {facets.collect_view()}</ul>
                </nav>
            }
            .into_any()
        })
    }
}

fn render_hit(layout: &LayoutContext, hit: SearchResultItem) -> AnyView {
    let links = &layout.links;
    let listing = &hit.listing;
    let path = &hit.path;
    let location = if path.is_root() {
        let editor_url = links.build_url(&routes::build_page_editor_path(listing.page));
        view! {
            <a class="trail" href=links.build_url(routes::INBOX)>
                "In the inbox"
            </a>
            <div class="remarks">
                <a href=editor_url>"Edit"</a>
            </div>
        }
        .into_any()
    } else {
        view! {
            <CategoryLink links path />
            <ListingActions layout listing path />
        }
        .into_any()
    };
    view! {
        <li>
            <SelectionCheckbox layout listing path />
            <ListingHeading links listing title=render_highlighted(&hit.title) />
            {(!hit.snippet.text.is_empty())
                .then(|| view! { <p>{render_highlighted(&hit.snippet)}</p> })}
            <div class="meta">{location}</div>
        </li>
    }
    .into_any()
}

fn render_highlighted(highlighted: &HighlightedText) -> AnyView {
    let text = &highlighted.text;
    let get_segment =
        |range: Range<usize>| text.get(range).filter(|text| !text.is_empty()).map(str::to_owned);
    let mut segments = Vec::new();
    let mut offset = 0;
    for range in &highlighted.marks {
        segments.extend(get_segment(offset..range.start).map(IntoAny::into_any));
        segments.push(view! { <mark>{get_segment(range.clone())}</mark> }.into_any());
        offset = range.end;
    }
    (segments, get_segment(offset..text.len())).into_any()
}
