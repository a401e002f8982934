//! The crawler, its progress, and the link issues that it finds.

use std::str::FromStr;

use axum::response::Response;
use hamcod_app::moderation::{CrawlProgressPanel, CrawlTaskRow, CrawlerPanel};
use hamcod_core::{CategoryPath, ListingKey, PageUrl};
use hamcod_directory::{Error, Result};
use hamcod_services::crawl::{Crawl, CrawlTask, CrawlTaskKind, CrawlTaskState};
use serde::Deserialize;

use super::form_origin::FormOrigin;
use crate::error::{HttpResult, to_sentence};
use crate::extract::form::{FormData, deserialize_flag};
use crate::extract::moderator_context::ModeratorContext;
use crate::extract::path::PathParams;
use crate::extract::roles::{Editor, Moderator};
use crate::form_error::{FieldResultExt, FormResult};
use crate::queries::links::load_link_issues;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CrawlVerb {
    Crawl,
    Check,
    Read,
    Stop,
    #[serde(rename = "go_on")]
    Resume,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CrawlForm {
    /// Separated by whitespace.
    urls: String,
    #[serde(rename = "pages")]
    max_pages: String,
    #[serde(rename = "depth")]
    max_depth: String,
    #[serde(rename = "per_host")]
    max_per_host: String,
    #[serde(deserialize_with = "deserialize_flag")]
    any_host: bool,
    #[serde(deserialize_with = "deserialize_flag")]
    publish: bool,
    /// The task to stop or resume.
    #[serde(rename = "errand")]
    task_id: String,
    #[serde(flatten)]
    origin: FormOrigin,
}

pub async fn show_crawler(_: Editor, moderator: ModeratorContext) -> HttpResult<Response> {
    let running_count = moderator
        .context
        .services()
        .crawl
        .list_tasks()
        .await?
        .iter()
        .filter(|task| task.state == CrawlTaskState::Running)
        .count();
    moderator
        .render(CrawlerPanel {
            running_count: running_count as u64,
            checks_links: moderator.context.settings().check_links,
        })
        .await
}

pub async fn show_progress(_: Editor, moderator: ModeratorContext) -> HttpResult<Response> {
    let to_row = |task: &CrawlTask| CrawlTaskRow {
        id: task.id,
        title: task.format_title(),
        started_at: task.started_at,
        summary: task.format_summary(),
        details: task.list_details(),
        is_running: task.state == CrawlTaskState::Running,
        is_done: task.state == CrawlTaskState::Done,
        error: if let CrawlTaskState::Failed(error) = &task.state {
            Some(to_sentence(error))
        } else {
            None
        },
    };
    moderator
        .render(CrawlProgressPanel(
            moderator.context.services().crawl.list_tasks().await?.iter().map(to_row).collect(),
        ))
        .await
}

pub async fn run_action(
    Editor(context): Editor,
    PathParams(verb): PathParams<CrawlVerb>,
    FormData(form, raw_form): FormData<CrawlForm>,
) -> Response {
    let branch = match raw_form.resolve_category(&context) {
        Ok(branch) => context.directory().tree().path(branch),
        Err(choice_page) => return *choice_page,
    };
    let services = context.services();
    let action = async {
        let parse_task_id = || parse_number(&form.task_id)?.ok_or_else(Error::not_found);
        let result = match verb {
            CrawlVerb::Crawl => {
                let kind = CrawlTaskKind::Crawl(parse_crawl(&form, branch)?);
                return services.crawl.start_task(kind).await.in_field("urls");
            }
            CrawlVerb::Check => services.crawl.start_task(CrawlTaskKind::CheckLinks(branch)).await,
            CrawlVerb::Read => services.crawl.start_task(CrawlTaskKind::FetchText(branch)).await,
            CrawlVerb::Stop => services.crawl.stop_task(parse_task_id()?).await,
            CrawlVerb::Resume => {
                services
                    .crawl
                    .start_task(services.crawl.get_task(parse_task_id()?).await?.kind)
                    .await
            }
        };
        Ok(result?)
    };
    form.origin.redirect_back(&context, action.await.map(drop))
}

fn parse_crawl(form: &CrawlForm, from: CategoryPath) -> FormResult<Crawl> {
    Ok(Crawl {
        urls: form
            .urls
            .split_whitespace()
            .map(str::parse::<PageUrl>)
            .collect::<Result<_, _>>()
            .in_field("urls")?,
        from: Some(from).filter(|from| !from.is_root()),
        max_pages: parse_number(&form.max_pages).in_field("pages")?,
        max_depth: parse_number(&form.max_depth).in_field("depth")?,
        max_per_host: parse_number(&form.max_per_host).in_field("per_host")?,
        any_host: form.any_host,
        delay: None,
        publish: form.publish,
    })
}

fn parse_number<T: FromStr>(input: &str) -> Result<Option<T>> {
    let text = Some(input.trim()).filter(|text| !text.is_empty());
    text.map(|text| {
        text.parse()
            .map_err(|_| Error::Invalid(format!("“{text}” is not a number that fits there")))
    })
    .transpose()
}

pub async fn dismiss_link_issue(
    Moderator(context): Moderator,
    FormData(origin, raw_form): FormData<FormOrigin>,
) -> Response {
    let dismissal = async {
        let listing =
            raw_form.parse_list::<ListingKey>("spot")?.pop().ok_or_else(Error::page_not_found)?;
        context.services().link_checks.dismiss_issue(&context.actor, listing.page).await
    };
    match dismissal.await {
        Ok(Some(change)) => origin.redirect_back_with_undo(&context, change),
        result => origin.redirect_back(&context, result.map(drop)),
    }
}

pub async fn show_link_issues(moderator: ModeratorContext) -> HttpResult<Response> {
    moderator.render(load_link_issues(&moderator).await?).await
}
