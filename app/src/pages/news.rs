//! The latest news, grouped by topic.

use hamcod_core::{CategoryPath, ListingSummary, PageId};
use leptos::prelude::*;

use crate::components::listing::ListingContent;
use crate::components::navigation::CategoryLink;
use crate::{LayoutContext, Links, PageView};

pub struct NewsPage {
    /// The root's section holds the items that have no category yet.
    pub sections: Vec<(CategoryPath, Vec<NewsItem>)>,
}

pub struct NewsItem {
    pub id: PageId,
    pub listing: ListingSummary,
    pub path: CategoryPath,
    pub is_pick: bool,
}

impl PageView for NewsPage {
    const IS_INDEXABLE: bool = true;

    fn get_title(&self) -> Option<String> {
        Some("News".into())
    }

    fn get_feed_url(&self, links: &Links) -> Option<String> {
        Some(links.build_url("/news/picks.atom"))
    }

    fn render_body(self, layout: &LayoutContext) -> AnyView {
        let links = &layout.links;
        let sections =
            self.sections.iter().map(|(topic, items)| view! { <NewsSection links topic items /> });
        view! {
            <div class="title">
                <h1>"News"</h1>
                <p class="byline">
                    <a href=links.build_url("/news/picks.atom")>"Feed of the picks"</a>
                    <a href=links.build_url("/news/digest.md")>"This week’s digest"</a>
                </p>
            </div>
            {self
                .sections
                .is_empty()
                .then(|| view! { <p class="nothing">"There is no news yet."</p> })}
            <div class="news">{sections.collect_view()}</div>
        }
        .into_any()
    }
}

#[component]
fn NewsSection<'a>(links: &'a Links, topic: &'a CategoryPath, items: &'a [NewsItem]) -> AnyView {
    let render_item = |item: &NewsItem| {
        view! {
            <li id=format!("s{}", item.id)>
                <ListingContent links listing=&item.listing />
                <div class="byline">
                    <time datetime=item
                        .listing
                        .added_at
                        .to_rfc3339()>{item.listing.added_at.format("%-d %b %Y").to_string()}</time>
                    {(item.path != *topic)
                        .then(|| view! { <CategoryLink links path=&item.path /> })}
                    {item
                        .is_pick
                        .then(|| view! { <span class="badge good">"Editors’ pick"</span> })}
                </div>
            </li>
        }
    };
    let heading = if topic.is_root() {
        "Other news".into_any()
    } else {
        view! { <a href=links.build_category_url(topic)>{topic.name().to_owned()}</a> }.into_any()
    };
    view! {
        <section>
            <h2>{heading}</h2>
            <ul class="listings">{items.iter().map(render_item).collect_view()}</ul>
        </section>
    }
    .into_any()
}
