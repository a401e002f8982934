//! Long-running web tasks: crawls, link checks and text fetching. Each is a stored `CrawlTask`,
//! which can be monitored and stopped, and resumes after a restart.

mod handler;
mod link_scan;
mod recent_pages;
mod task;

use std::collections::HashMap;
use std::sync::Arc;

use chrono::Utc;
use hamcod_directory::{Directory, Error, Result};
use hamcod_store::{Lease, Transaction};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use self::task::TaskCheckpoint;
pub use self::task::{Crawl, CrawlTask, CrawlTaskKind, CrawlTaskState};
use crate::fetcher::FetchService;
use crate::link_check::LinkCheckService;
use crate::training::Training;
use crate::workers::catch_panic;

const MAX_RUNNING_TASKS: usize = 4;
const MAX_STORED_TASKS: usize = 30;

pub struct CrawlService {
    directory: Arc<Directory>,
    training: Arc<Training>,
    fetcher: Arc<FetchService>,
    link_checks: Arc<LinkCheckService>,
    running: Mutex<HashMap<u64, (CancellationToken, JoinHandle<()>)>>,
}

impl CrawlService {
    pub fn new(
        directory: Arc<Directory>,
        training: Arc<Training>,
        fetcher: Arc<FetchService>,
        link_checks: Arc<LinkCheckService>,
    ) -> Self {
        Self { directory, training, fetcher, link_checks, running: Default::default() }
    }

    /// Newest first.
    pub async fn list_tasks(&self) -> Result<Vec<CrawlTask>> {
        Ok(self.directory.store().get_all::<CrawlTask>().await?.into_iter().rev().collect())
    }

    pub async fn get_task(&self, id: u64) -> Result<CrawlTask> {
        let task = self.directory.store().get(&id).await?;
        task.ok_or_else(|| Error::NotFound(format!("there is no errand {id}")))
    }

    /// Starts a task, or resumes an unfinished task with the same `kind`.
    pub async fn start_task(self: &Arc<Self>, kind: CrawlTaskKind) -> Result<CrawlTask> {
        self.validate_task(&kind)?;
        let register = async {
            let tasks = self.list_tasks().await?;
            let mut transaction = Transaction::default();
            let unfinished =
                tasks.iter().find(|old| old.kind == kind && old.state != CrawlTaskState::Done);
            if let Some(task) = unfinished.filter(|task| task.state == CrawlTaskState::Running) {
                return Ok((transaction, task.clone()));
            }
            if tasks.iter().filter(|task| task.state == CrawlTaskState::Running).count()
                >= MAX_RUNNING_TASKS
            {
                return Err(Error::Conflict(format!(
                    "{MAX_RUNNING_TASKS} errands are running; wait for one, or stop it"
                )));
            }
            let id = tasks.first().map_or(1, |last| last.id + 1);
            let new = || CrawlTask {
                id,
                kind,
                started_at: Utc::now(),
                state: CrawlTaskState::Running,
                stats: Default::default(),
            };
            let task = CrawlTask {
                state: CrawlTaskState::Running,
                ..unfinished.cloned().unwrap_or_else(new)
            };
            // The interval until the next scheduled check starts at this attempt.
            let started = if task.kind == CrawlTaskKind::CheckDueLinks {
                Utc::now()
            } else {
                task.started_at
            };
            let task = CrawlTask { started_at: started, ..task };
            transaction.put(&task);
            for old in tasks.iter().skip(MAX_STORED_TASKS) {
                if old.state != CrawlTaskState::Running && old.id != task.id {
                    transaction.delete::<CrawlTask>(&old.id);
                    transaction.delete::<TaskCheckpoint>(&old.id);
                }
            }
            Ok((transaction, task))
        };
        let task = self.directory.writer.run_write_transaction(register).await?;
        self.spawn_task(task.id).await.map(|()| task)
    }

    /// Runs a task whose state is `Running`, unless this process or another already runs it.
    async fn spawn_task(self: &Arc<Self>, id: u64) -> Result<()> {
        let mut running = self.running.lock().await;
        running.retain(|_, (_, handle)| !handle.is_finished());
        if !running.contains_key(&id)
            && let Some(lease) =
                self.directory.store().try_acquire_lease(&format!("errand-{id}")).await?
            && let task @ CrawlTask { state: CrawlTaskState::Running, .. } =
                self.get_task(id).await?
        {
            let cancel = lease.cancellation_token();
            let runner = TaskRunner { service: self.clone(), task, cancel: cancel.clone(), lease };
            running.insert(id, (cancel, tokio::spawn(runner.run_to_completion())));
        }
        Ok(())
    }

    /// If another server runs the task, it stops at its next checkpoint.
    pub async fn stop_task(&self, id: u64) -> Result<CrawlTask> {
        let mut running = self.running.lock().await;
        if let Some((cancel, handle)) = running.remove(&id) {
            cancel.cancel();
            handle.await?;
        }
        let mark_stopped = async {
            let mut task = self.get_task(id).await?;
            let mut transaction = Transaction::default();
            if task.state == CrawlTaskState::Running {
                task.state = CrawlTaskState::Stopped;
                transaction.put(&task);
            }
            Ok((transaction, task))
        };
        self.directory.writer.run_write_transaction(mark_stopped).await
    }

    /// Resumes the tasks that a shutdown or a crash interrupted, and starts the daily link check.
    pub async fn schedule_tasks(self: &Arc<Self>) -> Result<()> {
        if self.directory.state.is_read_only() {
            return Ok(());
        }
        let tasks = self.list_tasks().await?;
        for task in tasks.iter().filter(|task| task.state == CrawlTaskState::Running) {
            self.spawn_task(task.id).await?;
        }
        let is_recent_check = |task: &CrawlTask| {
            task.kind == CrawlTaskKind::CheckDueLinks
                && (Utc::now() - task.started_at).num_days() < 1
        };
        if self.directory.settings().check_links
            && !tasks.iter().any(is_recent_check)
            && let Err(error) = self.start_task(CrawlTaskKind::CheckDueLinks).await
        {
            tracing::debug!("the scheduled link check is postponed: {error}");
        }
        Ok(())
    }

    /// Cancels the running tasks. Each saves a checkpoint and keeps the state `Running`, so it
    /// resumes at the next startup.
    pub async fn suspend_tasks(&self) {
        let running = std::mem::take(&mut *self.running.lock().await);
        running.values().for_each(|(cancel, _)| cancel.cancel());
        futures::future::join_all(running.into_values().map(|(_, handle)| handle)).await;
    }

    fn validate_task(&self, kind: &CrawlTaskKind) -> Result<()> {
        let branch = match kind {
            CrawlTaskKind::Crawl(crawl) => {
                self.build_crawl_settings(crawl).map(|_| crawl.from.as_ref())?
            }
            CrawlTaskKind::CheckLinks(branch) | CrawlTaskKind::FetchText(branch) => Some(branch),
            CrawlTaskKind::CheckDueLinks => None,
        };
        branch
            .map(|branch| {
                self.directory.queries.find_category(branch, hamcod_core::Audience::ADMINS)
            })
            .transpose()
            .map(drop)
    }
}

/// Executes one task while holding its lease.
struct TaskRunner {
    service: Arc<CrawlService>,
    task: CrawlTask,
    cancel: CancellationToken,
    lease: Lease,
}

impl TaskRunner {
    async fn run_to_completion(mut self) {
        let run_task = async {
            match self.task.kind.clone() {
                CrawlTaskKind::Crawl(crawl) => self.run_crawl(crawl).await,
                _ => self.scan_links().await,
            }
        };
        let result = catch_panic(run_task).await.flatten();
        self.task.state = match result {
            _ if self.cancel.is_cancelled() => return,
            Ok(()) => CrawlTaskState::Done,
            Err(error) => CrawlTaskState::Failed(format!("{error:#}")),
        };
        let write = self.service.directory.writer.write(|transaction| {
            transaction.put(&self.task);
            if self.task.state == CrawlTaskState::Done {
                transaction.delete::<TaskCheckpoint>(&self.task.id);
            }
        });
        if let Err(error) = write.await {
            tracing::error!(
                "cannot store the final state of crawl task {}: {error:#}",
                self.task.id
            );
        }
    }

    async fn load_checkpoint<T: DeserializeOwned>(&self) -> anyhow::Result<Option<T>> {
        let checkpoint =
            self.service.directory.store().get::<TaskCheckpoint>(&self.task.id).await?;
        Ok(checkpoint.map(|checkpoint| serde_json::from_str(&checkpoint.json)).transpose()?)
    }

    async fn save_checkpoint(&self, position: &(impl Serialize + Sync)) -> anyhow::Result<()> {
        let checkpoint =
            TaskCheckpoint { task_id: self.task.id, json: serde_json::to_string(position)? };
        let write = async {
            let mut transaction = Transaction::default();
            let stored = self.service.get_task(self.task.id).await?;
            if stored.state != CrawlTaskState::Running {
                self.cancel.cancel();
            }
            // If the lease has ended, another server has taken over.
            if !self.lease.cancellation_token().is_cancelled() {
                transaction.put(&CrawlTask { state: stored.state, ..self.task.clone() });
                transaction.put(&checkpoint);
            }
            Ok((transaction, ()))
        };
        Ok(self.service.directory.writer.run_write_transaction(write).await?)
    }
}
