//! The feeds that the directory subscribes to.

use hamcod_core::{PageUrl, add_page_number};
use leptos::prelude::*;

use super::content::{EmptyState, TitledSection};
use super::form::{ActionButton, FormContext, PostForm, SubmitButton};
use super::panel::Panel;
use super::tab::Tab;
use crate::Pagination;
use crate::components::form::{HiddenInput, TextField};
use crate::components::pager::Pager;
use crate::routes::{self, build_feed_action_path};

pub struct FeedsPanel {
    /// The report of an import that has just finished.
    pub import_report: Vec<String>,
    pub rows: Vec<FeedRow>,
    pub pagination: Pagination,
}

pub struct FeedRow {
    pub title: String,
    pub url: PageUrl,
    pub outcome: String,
    pub error: Option<String>,
    pub publishes_all: bool,
}

impl Panel for FeedsPanel {
    fn get_tab(&self) -> Tab {
        Tab::Feeds
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        // This panel is also the response to an upload, whose path forms must not redirect to.
        let return_path = add_page_number(routes::FEEDS.into(), self.pagination.page);
        let context = FormContext { return_path: &return_path, ..context };
        let links = context.links;
        let import_report = (!self.import_report.is_empty()).then(|| {
            let lines = self.import_report.iter().map(|line| view! { <p>{line.clone()}</p> });
            view! {
                <div class="done" role="status">
                    {lines.collect_view()}
                </div>
            }
        });
        let list = if self.rows.is_empty() {
            view! { <EmptyState text="The directory follows no feeds yet." /> }.into_any()
        } else {
            view! {
                <ul class="rows">
                    {self.rows.iter().map(|feed| render_feed(context, feed)).collect_view()}
                </ul>
                <a class="edit" href=links.build_url(routes::FEED_EXPORT)>
                    "Export as OPML"
                </a>
            }
            .into_any()
        };
        let build_url = |page| add_page_number(links.build_url(routes::FEEDS), page);
        view! {
            {import_report}
            <div class="halves">
                <TitledSection
                    title="Follow a feed"
                    hint="RSS, Atom or JSON Feed. Only its latest few items come in."
                >
                    <PostForm context action=build_feed_action_path("add") class="line">
                        <TextField label="The feed’s address, or its site’s" name="url" />
                        <SubmitButton label="Follow" />
                    </PostForm>
                </TitledSection>
                <TitledSection title="Bring your list" hint="As a feed reader exports it.">
                    <form
                        class="line"
                        method="post"
                        enctype="multipart/form-data"
                        action=links.build_url(routes::FEED_IMPORT)
                    >
                        <label class="field">
                            "An OPML file" <input type="file" name="file" required />
                        </label>
                        <SubmitButton label="Import" />
                    </form>
                </TitledSection>
            </div>
            {list}
            <Pager pagination=self.pagination build_url />
        }
        .into_any()
    }
}

fn render_feed(context: FormContext<'_>, feed: &FeedRow) -> AnyView {
    let toggle_action = if feed.publishes_all {
        ("sift", "Sift its items")
    } else {
        ("publish", "Publish every item")
    };
    let actions = [("fetch", "Fetch now"), toggle_action, ("remove", "Unfollow")];
    let buttons = actions.map(|(verb, label)| {
        view! { <ActionButton context action=build_feed_action_path(verb) label /> }
    });
    view! {
        <li>
            <div>
                <div class="heading">
                    <h3>{feed.title.clone()}</h3>
                    <a class="site" rel="nofollow" href=feed.url.to_string()>
                        {feed.url.site_name()}
                    </a>
                    {feed
                        .publishes_all
                        .then(|| view! { <span class="badge good">"All published"</span> })}
                </div>
                <small>{feed.outcome.clone()}</small>
                {feed.error.clone().map(|error| view! { <p class="failure">{error}</p> })}
            </div>
            <PostForm context action=build_feed_action_path("fetch") class="buttons">
                <HiddenInput name="url" value=feed.url.as_str() />
                {buttons}
            </PostForm>
        </li>
    }
    .into_any()
}
