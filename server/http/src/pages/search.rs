//! The search page.

use axum::extract::Query;
use axum::response::Response;
use chrono::{Days, Utc};
use hamcod_app::moderation::Selection;
use hamcod_app::pages::{FilterGroup, FilterOption, SearchPage, SearchResultItem};
use hamcod_app::{CategoryCount, Pagination};
use hamcod_core::Audience;
use hamcod_search::{
    Highlighter, MAX_RESULTS, RESULTS_PER_PAGE, SearchRequest, SearchResults, split_clauses,
};

use crate::error::HttpResult;
use crate::extract::form::render_form_error;
use crate::extract::request_context::RequestContext;
use crate::extract::selection::PageSelection;
use crate::queries::search::{SearchParams, count_search};

pub async fn show_results(
    context: RequestContext,
    PageSelection(selection): PageSelection,
    Query(params): Query<SearchParams>,
) -> HttpResult<Response> {
    let request = params.to_query(&context)?;
    let search = &context.services().search;
    let mut results = match search.find_pages_with_facets(request).await {
        Ok(results) => results,
        Err(error) => {
            let page = build_page(&context, &request, SearchResults::default(), selection);
            return render_form_error(&context, error, |error| SearchPage { error, ..page });
        }
    };
    count_search(&context, request, results.total);
    let page = paginate_results(&request, &results).page;
    if page != request.page {
        results = search.find_pages_with_facets(SearchRequest { page, ..request }).await?;
    }
    Ok(context.render(build_page(&context, &request, results, selection)))
}

fn paginate_results(request: &SearchRequest, results: &SearchResults) -> Pagination {
    Pagination::new(Some(request.page), results.total.min(MAX_RESULTS as u64), RESULTS_PER_PAGE)
}

fn build_page(
    context: &RequestContext,
    request: &SearchRequest,
    results: SearchResults,
    selection: Selection,
) -> SearchPage {
    let pagination = paginate_results(request, &results);
    let SearchResults { total, results, facets, categories, interpretation } = results;
    let tree = context.directory().tree();
    let items = results.into_iter().map(|(document, listing)| {
        let highlighter = Highlighter::new(&interpretation, &document);
        SearchResultItem {
            path: tree.path(listing.category),
            title: highlighter.mark_matches(listing.title.clone()),
            snippet: highlighter.build_snippet(&listing.description, &document.text),
            listing,
        }
    });
    let facets = facets.into_iter().map(|(id, count)| CategoryCount { path: tree.path(id), count });
    let is_moderator = request.audience != Audience::Visitors;
    SearchPage {
        query: request.text.to_owned(),
        scope: tree.path(request.within),
        pagination,
        selection,
        total,
        hits: items.collect(),
        facets: facets.collect(),
        matching_categories: categories.into_iter().map(|id| tree.path(id)).collect(),
        searched_words: interpretation.list_searched_words(),
        corrections: interpretation.list_corrections(),
        complete_count: interpretation.complete_count,
        dropped_words: interpretation.dropped_words,
        filters: if is_moderator { list_filter_groups(request.text) } else { Vec::new() },
        error: None,
    }
}

fn list_filter_groups(query: &str) -> Vec<FilterGroup> {
    let build_group = |label, prefix: &str, options: &[(&'static str, &str)]| {
        let (active, others): (Vec<_>, Vec<_>) =
            split_clauses(query).partition(|clause| clause.starts_with(prefix));
        let build_option = |&(label, value): &(&'static str, &str)| {
            let clause = format!("{prefix}{value}");
            let is_active = active.contains(&clause.as_str());
            let mut clauses = others.clone();
            clauses.extend((!is_active).then_some(clause.as_str()));
            FilterOption { label, query: clauses.join(" "), is_active }
        };
        FilterGroup { label, options: options.iter().map(build_option).collect() }
    };
    let today = Utc::now().date_naive();
    let [today, week, month] = [0, 7, 30].map(|days| (today - Days::new(days)).to_string());
    let placements = [("By a person", "person"), ("By the model", "machine"), ("Inbox", "inbox")];
    let confidences = [("Under 50%", "<50"), ("Under 80%", "<80"), ("80% or more", ">=80")];
    let link_states = [("Any problem", "problem"), ("Dead", "dead"), ("Moved", "moved")];
    vec![
        build_group("Placed", "placed:", &placements),
        build_group("Confidence", "confidence:", &confidences),
        build_group("Visibility", "is:", &[("Public", "public"), ("Private", "private")]),
        build_group("Link", "link:", &link_states),
        build_group(
            "Added",
            "after:",
            &[("Today", &today), ("Past week", &week), ("Past month", &month)],
        ),
    ]
}
