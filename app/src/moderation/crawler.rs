//! Starting crawl tasks, and their progress.

use hamcod_core::Time;
use leptos::prelude::*;

use super::content::{EmptyState, TitledSection};
use super::form::{ActionButton, CategoryField, Checkbox, FormContext, PostForm};
use super::panel::Panel;
use super::tab::Tab;
use crate::Links;
use crate::components::form::{HiddenInput, TextAreaField};
use crate::format::format_timestamp;
use crate::routes::{self, build_crawler_action_path};

pub struct CrawlerPanel {
    pub running_count: u64,
    pub checks_links: bool,
}

/// The crawl tasks, newest first. This is a separate page, because its reloads would clear a form.
pub struct CrawlProgressPanel(pub Vec<CrawlTaskRow>);

pub struct CrawlTaskRow {
    pub id: u64,
    pub title: String,
    pub started_at: Time,
    pub summary: String,
    pub details: Vec<String>,
    pub is_running: bool,
    pub is_done: bool,
    pub error: Option<String>,
}

impl Panel for CrawlerPanel {
    fn get_tab(&self) -> Tab {
        Tab::Crawler
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let links = context.links;
        let context = FormContext { return_path: routes::CRAWLER_PROGRESS, ..context };
        let schedule = if self.checks_links {
            "Each link is also checked about once a month."
        } else {
            "The setting check_links repeats the checks by itself."
        };
        let link_check_hint = format!(
            "A page’s text improves search and filing, and replaces no one’s wording. {schedule}"
        );
        view! {
            <CrawlerTabs links is_progress_page=false running_count=self.running_count />
            <TitledSection
                title="Find new pages"
                hint="It obeys robots.txt and pauses between requests. Its finds wait in the inbox."
            >
                <PostForm context action=build_crawler_action_path("crawl") class="stack">
                    <TextAreaField label="Start addresses, one a line" name="urls" />
                    <CategoryField links id="from" label="Or start from a category’s listings" />
                    <div class="thirds">
                        <NumberField label="Pages" name="pages" placeholder="1000" />
                        <NumberField label="Links deep" name="depth" placeholder="20" />
                        <NumberField label="Pages a host" name="per_host" placeholder="" />
                    </div>
                    <Checkbox name="any_host" label="Follow links to other hosts" />
                    <Checkbox
                        name="publish"
                        label="List the finds that the model is sure of, without asking me"
                    />
                    <div class="buttons">
                        <button class="primary">"Start the crawl"</button>
                    </div>
                </PostForm>
            </TitledSection>
            <div id="links"></div>
            <TitledSection title="Visit the listed links" hint=link_check_hint>
                <PostForm context action=build_crawler_action_path("check") class="stack">
                    <CategoryField
                        links
                        id="branch"
                        label="A branch, or empty for the whole directory"
                    />
                    <div class="buttons">
                        <ActionButton
                            context
                            action=build_crawler_action_path("check")
                            label="Check the links"
                        />
                        <ActionButton
                            context
                            action=build_crawler_action_path("read")
                            label="Fetch their text"
                        />
                    </div>
                </PostForm>
            </TitledSection>
        }
        .into_any()
    }
}

impl Panel for CrawlProgressPanel {
    fn get_tab(&self) -> Tab {
        Tab::Crawler
    }

    fn is_loading(&self) -> bool {
        self.0.iter().any(|task| task.is_running)
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let tasks = &self.0;
        let running_count = tasks.iter().filter(|task| task.is_running).count() as u64;
        view! {
            <CrawlerTabs links=context.links is_progress_page=true running_count />
            {tasks
                .is_empty()
                .then(|| view! { <EmptyState text="The spider has not been out yet." /> })}
            <ul class="rows">
                {tasks.iter().map(|task| render_task(context, task)).collect_view()}
            </ul>
        }
        .into_any()
    }
}

#[component]
fn CrawlerTabs<'a>(links: &'a Links, is_progress_page: bool, running_count: u64) -> AnyView {
    let badge = (running_count > 0)
        .then(|| view! { <span class="count">{format!("{running_count} running")}</span> });
    view! {
        <nav class="tabs" aria-label="Crawls">
            <a
                href=links.build_url(routes::CRAWLER)
                aria-current=(!is_progress_page).then_some("page")
            >
                "Start"
            </a>
            <a
                href=links.build_url(routes::CRAWLER_PROGRESS)
                aria-current=is_progress_page.then_some("page")
            >
                "Progress"
                {badge}
            </a>
        </nav>
    }
    .into_any()
}

#[component]
fn NumberField(label: &'static str, name: &'static str, placeholder: &'static str) -> AnyView {
    view! {
        <label class="field">
            {label} <input type="number" min="0" name=name placeholder=placeholder />
        </label>
    }
    .into_any()
}

fn render_task(context: FormContext<'_>, task: &CrawlTaskRow) -> AnyView {
    let (class, status, action) = if task.is_running {
        ("badge machine", "Running", Some(("stop", "Stop")))
    } else if task.is_done {
        ("badge good", "Done", None)
    } else if task.error.is_some() {
        ("badge warning", "Failed", Some(("go_on", "Try again")))
    } else {
        ("badge warning", "Stopped", Some(("go_on", "Go on")))
    };
    let action_form = action.map(|(verb, label)| {
        view! {
            <PostForm context action=build_crawler_action_path(verb)>
                <HiddenInput name="errand" value=task.id.to_string() />
                <ActionButton context action=build_crawler_action_path(verb) label />
            </PostForm>
        }
    });
    let details = task.details.iter().map(|detail| view! { <li>{detail.clone()}</li> });
    view! {
        <li>
            <div>
                <div class="heading">
                    <h3>{task.title.clone()}</h3>
                    <span class=class>{status}</span>
                    <small>{format_timestamp(task.started_at)}</small>
                </div>
                <p>{task.summary.clone()}</p>
                {task.error.clone().map(|error| view! { <p class="failure">{error}</p> })}
                <ul class="hint">{details.collect_view()}</ul>
            </div>
            {action_form}
        </li>
    }
    .into_any()
}
