//! The home page.

use hamcod_core::{CategoryPath, format_count, format_number};
use leptos::prelude::*;

use crate::components::navigation::{BreakableName, CategoryLink, SearchBox};
use crate::{CategoryCount, LayoutContext, Links, PageView, routes};

pub struct HomePage {
    pub listing_count: u64,
    /// The path prefix that the whole directory shares. `sections` are its children.
    pub common_prefix: CategoryPath,
    pub sections: Vec<HomeSection>,
}

pub struct HomeSection {
    pub category: CategoryCount,
    pub description: String,
    /// The largest subcategories.
    pub children: Vec<CategoryPath>,
    /// The number of subcategories that are not in `children`.
    pub omitted_count: usize,
}

impl PageView for HomePage {
    const HAS_SEARCH_BOX: bool = true;
    const IS_INDEXABLE: bool = true;

    fn get_title(&self) -> Option<String> {
        None
    }

    fn get_feed_url(&self, links: &Links) -> Option<String> {
        Some(links.build_feed_url("", &CategoryPath::default()))
    }

    fn render_body(self, layout: &LayoutContext) -> AnyView {
        if self.sections.is_empty() {
            return render_empty_directory(layout);
        }
        let links = &layout.links;
        let root = CategoryPath::default();
        let prefix_link = (!self.common_prefix.is_root()).then(|| {
            view! {
                " in "
                <CategoryLink links path=&self.common_prefix />
            }
        });
        let sections = self.sections.into_iter().map(|section| render_section(links, section));
        view! {
            <div class="hero">
                <h1>{layout.tagline.clone()}</h1>
                <SearchBox links scope=&root />
                <p>{format_count(self.listing_count, "listing", "listings")} {prefix_link}</p>
            </div>
            <ul class="sections">{sections.collect_view()}</ul>
        }
        .into_any()
    }
}

fn render_section(links: &Links, section: HomeSection) -> AnyView {
    let url = links.build_category_url(&section.category.path);
    let render_child = |path: CategoryPath| {
        view! {
            <li>
                <a href=links.build_category_url(&path)>{path.name().to_owned()}</a>
            </li>
        }
    };
    let more_link = (section.omitted_count > 0).then(|| {
        view! {
            <li>
                <a class="more" href=url.clone()>
                    {format!("{} more", section.omitted_count)}
                </a>
            </li>
        }
    });
    view! {
        <li>
            <h2>
                <a href=url.clone()>
                    <BreakableName name=section.category.path.name() />
                </a>
                <span class="count">{format_number(section.category.count)}</span>
            </h2>
            {(!section.description.is_empty()).then(|| view! { <p>{section.description}</p> })}
            <ul>{section.children.into_iter().map(render_child).collect_view()} {more_link}</ul>
        </li>
    }
    .into_any()
}

fn render_empty_directory(layout: &LayoutContext) -> AnyView {
    let instructions = if layout.viewer.is_admin {
        view! {
            <p class="lead">
                "Bring in your bookmarks or any list of links, and HAMCOD proposes categories for them."
            </p>
            <p class="invitation">
                <a class="button primary" href=layout.links.build_url(routes::ORGANISE)>
                    "Get started"
                </a>
            </p>
        }
        .into_any()
    } else {
        view! {
            <p class="lead">
                "If this directory is yours, open the link that " <code>"hamcod serve"</code>
                " prints each time it starts. To sign in by an address instead:"
            </p>
            <pre>"hamcod user add you@example.org --role admin"</pre>
            <p>"Imported bookmarks and mail stay hidden from visitors until you publish them."</p>
        }
        .into_any()
    };
    view! {
        <div class="narrow">
            <h1>"Nothing is listed here yet"</h1>
            {instructions}
        </div>
    }
    .into_any()
}
