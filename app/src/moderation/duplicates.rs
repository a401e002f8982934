//! Pages that are listed under several URLs, and the form that merges them.

use hamcod_core::{CategoryPath, ListingSummary, add_page_number};
use leptos::prelude::*;

use super::content::{EmptyState, IntroParagraph};
use super::form::{FormContext, PostForm};
use super::panel::Panel;
use super::selection_preview::describe_location;
use super::tab::Tab;
use crate::components::form::HiddenInput;
use crate::components::listing::ListingBadges;
use crate::components::pager::Pager;
use crate::{Links, Pagination, routes};

pub struct DuplicatesPanel {
    /// `None` while they are being computed.
    pub groups: Option<Vec<DuplicateGroup>>,
    pub pagination: Pagination,
}

pub struct DuplicateGroup {
    /// Each with its category. A page's listings are adjacent, and the plainest URL comes first.
    pub listings: Vec<(CategoryPath, ListingSummary)>,
}

impl Panel for DuplicatesPanel {
    fn get_tab(&self) -> Tab {
        Tab::Duplicates
    }

    fn is_loading(&self) -> bool {
        self.groups.is_none()
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let list = match self.groups.as_deref() {
            None => view! { <EmptyState text="Looking for duplicates…" /> }.into_any(),
            Some([]) => view! { <EmptyState text="No duplicates were found." /> }.into_any(),
            Some(groups) => render_form(context, groups),
        };
        let build_url = |page| add_page_number(context.links.build_url(routes::DUPLICATES), page);
        view! {
            <IntroParagraph text="Pages with one title whose addresses differ only by m., /amp or a #fragment. A merge gives the address that you keep the others’ listings, tags and votes." />
            {list}
            <Pager pagination=self.pagination build_url />
        }
        .into_any()
    }
}

fn render_form(context: FormContext<'_>, groups: &[DuplicateGroup]) -> AnyView {
    let merge_all_button = (groups.len() > 1).then(|| {
        let indexes: Vec<_> = (0..groups.len()).map(|index| index.to_string()).collect();
        view! {
            <div class="buttons pinned">
                <button class="primary" name="group" value=indexes.join(",")>
                    {format!("Merge all {} on this page", groups.len())}
                </button>
            </div>
        }
    });
    view! {
        <PostForm context action=routes::DUPLICATES class="stack">
            {groups
                .iter()
                .enumerate()
                .map(|group| render_group(context.links, group))
                .collect_view()}
            {merge_all_button}
        </PostForm>
    }
    .into_any()
}

fn render_group(links: &Links, (index, group): (usize, &DuplicateGroup)) -> Option<AnyView> {
    let (_, first) = group.listings.first()?;
    let pages: Vec<_> = group.listings.chunk_by(|(_, a), (_, b)| a.page == b.page).collect();
    let ids: Vec<_> = pages.iter().map(|listings| listings[0].1.page.to_string()).collect();
    let render_page = |listings: &[(CategoryPath, ListingSummary)]| {
        let (_, listing) = &listings[0];
        let locations: Vec<_> = listings.iter().map(|(path, _)| describe_location(path)).collect();
        let is_default = listing.page == first.page;
        view! {
            <label class="choice">
                <input
                    type="radio"
                    name=format!("keep-{index}")
                    value=listing.page.to_string()
                    checked=is_default
                />
                <span class="heading">
                    <span>{listing.url.as_ref().map(ToString::to_string)}</span>
                    <ListingBadges links listing />
                    <small>{locations.join("; ")}</small>
                </span>
            </label>
        }
        .into_any()
    };
    let section = view! {
        <section class="panel duplicates">
            <h2>{first.title.clone()}</h2>
            <HiddenInput name=format!("pages-{index}") value=ids.join(",") />
            <fieldset class="options">
                <legend>"Address to keep"</legend>
                {pages.into_iter().map(render_page).collect_view()}
            </fieldset>
            <button name="group" value=index.to_string()>
                "Merge"
            </button>
        </section>
    };
    Some(section.into_any())
}
