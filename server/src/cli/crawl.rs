//! `hamcod crawl` and `hamcod links`

use std::time::Duration;

use anyhow::{Result, bail};
use hamcod_directory::DataDirectory;
use hamcod_services::crawl::{CrawlTask, CrawlTaskKind, CrawlTaskState};
use indicatif::ProgressBar;
use serde_json::json;

use super::arguments::LinksCommand;
use super::connection::{require_existing, send_request, with_client};
use super::output::Output;
use crate::control::ControlClient;
use crate::control::requests::crawl::{GetTask, LinkIssueRow, ListLinkIssues, StartTask, StopTask};
use crate::control::requests::data::Synchronize;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub async fn run_links_command(
    data_directory: &DataDirectory,
    command: LinksCommand,
    output: Output,
) -> Result<()> {
    match command {
        LinksCommand::Check { branch } => {
            run_task(
                require_existing(data_directory)?,
                CrawlTaskKind::CheckLinks(branch.unwrap_or_default()),
                output,
            )
            .await
        }
        LinksCommand::Read { branch } => {
            run_task(
                require_existing(data_directory)?,
                CrawlTaskKind::FetchText(branch.unwrap_or_default()),
                output,
            )
            .await
        }
        LinksCommand::List => {
            let items = send_request(require_existing(data_directory)?, ListLinkIssues).await?;
            let format_row = |row: &LinkIssueRow| {
                let url = row.url.as_ref().map_or("", |url| url.as_str());
                format!("{}\t{url}\t{}", row.issue, row.detail)
            };
            let lines = items.iter().map(format_row).collect::<Vec<_>>().join("\n");
            output.print(
                if items.is_empty() { "No link is known to be in trouble." } else { &lines },
                &json!({ "items": items }),
            )
        }
    }
}

pub async fn run_task(
    data_directory: &DataDirectory,
    work: CrawlTaskKind,
    output: Output,
) -> Result<()> {
    let task = with_client(data_directory, async |client| {
        let task = run_to_completion(client, work).await?;
        client.send_request(Synchronize).await.map(|_| task)
    })
    .await?;
    task.list_details().iter().for_each(|detail| eprintln!("{detail}"));
    let summary = task.format_summary();
    let stats = &task.stats;
    match &task.state {
        CrawlTaskState::Failed(error) if stats.fetched > 0 => bail!("{error} ({summary})"),
        CrawlTaskState::Failed(error) => bail!("{error}"),
        CrawlTaskState::Running | CrawlTaskState::Stopped => {
            bail!("stopped with {summary}; the same command goes on from there")
        }
        CrawlTaskState::Done => {}
    }
    let report = match task.kind {
        CrawlTaskKind::Crawl(_) => {
            json!({ "fetched": stats.fetched, "filed": stats.listed, "queued": stats.queued, "skipped": stats.count_skipped(), "reasons": stats.reasons })
        }
        _ => {
            json!({ "fetched": stats.fetched, "read": stats.texts_added, "reasons": stats.reasons, "problems": stats.errors })
        }
    };
    output.print(&format!("{}: {summary}.", task.format_title()), &report)
}

/// Returns once the task has ended. Ctrl-C stops it.
async fn run_to_completion(client: &mut ControlClient, work: CrawlTaskKind) -> Result<CrawlTask> {
    let progress = ProgressBar::new_spinner();
    let mut interruption = std::pin::pin!(tokio::signal::ctrl_c());
    let mut task = client.send_request(StartTask(work)).await?;
    while task.state == CrawlTaskState::Running {
        progress.set_message(task.format_summary());
        task = tokio::select! {
            _ = &mut interruption => client.send_request(StopTask(task.id)).await?,
            () = tokio::time::sleep(POLL_INTERVAL) => client.send_request(GetTask(task.id)).await?,
        };
    }
    progress.finish_and_clear();
    Ok(task)
}
