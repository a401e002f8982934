//! A listing as it appears in a list.

use hamcod_core::{CategoryPath, ListingSummary, SuggestionKind, format_count};
use leptos::prelude::*;

use super::context::{Account, LayoutContext};
use crate::format::format_percent;
use crate::{Links, routes};

/// The changes that a visitor can suggest for a listing, with their labels.
pub const SUGGESTION_ACTIONS: [(SuggestionKind, &str); 3] = [
    (SuggestionKind::Flag, "This is misfiled"),
    (SuggestionKind::Move, "Move it to…"),
    (SuggestionKind::Delete, "Remove it"),
];

/// `title` as a link to the listing's URL, or to its details page if it has no URL.
#[component]
pub fn ListingHeading<'a>(
    links: &'a Links,
    listing: &'a ListingSummary,
    title: AnyView,
) -> AnyView {
    let href = listing
        .url
        .as_ref()
        .map_or_else(|| links.build_page_url(listing.page), ToString::to_string);
    // Marks the links that no person has reviewed for search engines.
    let rel = (listing.proposal.is_some() || listing.category.is_root()).then_some("nofollow");
    view! {
        <div class="heading">
            <h3>
                <a href=href rel=rel>
                    {title}
                </a>
            </h3>
            {listing.url.as_ref().map(|url| view! { <span class="site">{url.site_name()}</span> })}
            <ListingBadges links listing />
        </div>
    }
    .into_any()
}

#[component]
pub fn ListingBadges<'a>(links: &'a Links, listing: &'a ListingSummary) -> AnyView {
    let machine_badge = listing.proposal.filter(|_| !listing.category.is_root()).map(|placement| {
        let text = format!("Filed by machine · {} sure", format_percent(placement.confidence));
        view! { <span class="badge machine">{text}</span> }
    });
    let render_badge =
        |class: &'static str, text: String| view! { <span class=class>{text}</span> };
    let render_tag = |tag: &String| {
        view! {
            <a class="badge tag" rel="nofollow" href=links.build_tag_url(tag)>
                {format!("#{tag}")}
            </a>
        }
    };
    let format_votes =
        || format_count(listing.votes.into(), "reader recommends it", "readers recommend it");
    (
        listing.featured.then(|| render_badge("badge good", "Featured".into())),
        machine_badge,
        (listing.votes > 0).then(|| render_badge("badge", format_votes())),
        listing.tags.iter().map(render_tag).collect_view(),
        listing.private.then(|| render_badge("badge", "Private".into())),
    )
        .into_any()
}

/// Renders nothing if `note` is empty.
#[component]
pub fn PersonalNote(note: String) -> Option<AnyView> {
    (!note.is_empty()).then(|| {
        view! {
            <p class="personal-note">
                <strong>"Note: "</strong>
                {note}
            </p>
        }
        .into_any()
    })
}

/// The heading and the description, without actions.
#[component]
pub fn ListingContent<'a>(links: &'a Links, listing: &'a ListingSummary) -> AnyView {
    // An untitled page takes its title from its description, which is then not repeated.
    let shows_description = !listing.description.is_empty() && listing.description != listing.title;
    view! {
        <ListingHeading links listing title=listing.title.clone().into_any() />
        {shows_description.then(|| view! { <p>{listing.description.clone()}</p> })}
    }
    .into_any()
}

/// Links to the actions that the viewer may take on the listing in the category at `path`.
#[component]
pub fn ListingActions<'a>(
    layout: &'a LayoutContext,
    listing: &'a ListingSummary,
    path: &'a CategoryPath,
    #[prop(default = true)] has_similar_link: bool,
) -> AnyView {
    let links = &layout.links;
    let viewer = &layout.viewer;
    let is_sole_owner = matches!(viewer.account, Account::SoleOwner);
    let is_available = |kind| {
        let is_for_visitors = matches!(kind, SuggestionKind::Vote | SuggestionKind::Flag);
        viewer.can_suggest && !(is_sole_owner && is_for_visitors)
    };
    let similar_link =
        has_similar_link.then(|| (links.build_page_url(listing.page) + "#similar", "Similar"));
    let vote_action = viewer.can_vote.then_some((SuggestionKind::Vote, "Recommend"));
    let suggestion_links = vote_action
        .into_iter()
        .chain(SUGGESTION_ACTIONS)
        .filter(|&(kind, _)| is_available(kind))
        .map(|(kind, label)| (links.build_suggestion_url(kind, listing.page, path), label));
    let edit_link = viewer
        .moderates(path)
        .then(|| (links.build_url(&routes::build_page_editor_path(listing.page)), "Edit"));
    let actions = similar_link
        .into_iter()
        .chain(suggestion_links)
        .chain(edit_link)
        .map(|(href, label)| {
            view! {
                <a rel="nofollow" href=href>
                    {label}
                </a>
            }
        })
        .collect_view();
    let label = format!("Act on {}", listing.title);
    view! {
        <div class="remarks" role="group" aria-label=label>
            {actions}
        </div>
    }
    .into_any()
}
