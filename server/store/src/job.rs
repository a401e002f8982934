//! The durable job queue, for work that must complete even if the process crashes.

use chrono::serde::ts_microseconds;
use chrono::{SubsecRound, Utc};
use hamcod_core::{CategoryId, PageSource, SuggestionId, Time, UserId};
use serde::{Deserialize, Serialize};

use crate::store::{decode_optional_record, decode_records};
use crate::{Error, JobVersion, Key, Store};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub task: Task,
    /// A worker leases a job by advancing this time, so the job becomes due again if the worker
    /// crashes.
    #[serde(with = "ts_microseconds")]
    #[serde(rename = "due")]
    pub due_at: Time,
    #[serde(rename = "attempts")]
    pub attempt_count: u32,
    #[serde(rename = "lane")]
    queue: JobQueue,
}

/// Tasks are idempotent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Mail(EmailKind),
    /// Reclassifies the model's placements in these branches. Pages imported after change `as_of`
    /// are skipped, because the requesting model was trained before them.
    #[serde(rename = "refile")]
    Reclassify {
        /// The generation that requests it, or 0 if no training run did.
        generation: u64,
        /// For public pages.
        branches: Vec<CategoryId>,
        /// For private pages.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        private_branches: Vec<CategoryId>,
        as_of: u64,
    },
    /// Reclassifies the public or the private pages from `source`, whose logit offset has changed.
    ReclassifySource {
        source: PageSource,
        private: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EmailKind {
    Confirm(SuggestionId),
    SignIn(UserId),
    Outcome(SuggestionId),
    /// The daily reminder of pending work.
    Reminder(UserId),
}

/// Each queue has its own worker, so that an unresponsive mail server blocks no other job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobQueue {
    Mail,
    #[serde(rename = "filing")]
    Reclassification,
}

impl Task {
    /// For a reclassification after training, the last change that the model had seen before it.
    pub fn get_previous_change(&self) -> Option<u64> {
        match *self {
            Self::Reclassify { as_of, .. } => Some(as_of),
            Self::Mail(_) | Self::ReclassifySource { .. } => None,
        }
    }

    /// The job's key. Tasks with the same name share one job.
    pub fn name(&self) -> String {
        match self {
            Self::Mail(EmailKind::Confirm(suggestion)) => format!("confirm-{suggestion}"),
            Self::Mail(EmailKind::SignIn(user)) => format!("sign-in-{}", user.0),
            Self::Mail(EmailKind::Outcome(suggestion)) => format!("outcome-{suggestion}"),
            Self::Mail(EmailKind::Reminder(user)) => format!("reminder-{}", user.0),
            Self::Reclassify { generation, .. } => format!("refile-{generation}"),
            Self::ReclassifySource { source, private } => {
                format!("refile-source-{}-{private}", *source as u8)
            }
        }
    }
}

impl Job {
    pub fn from_email_kind(kind: EmailKind) -> Self {
        Self::new(Task::Mail(kind))
    }

    /// Creates a job that is due now.
    pub fn new(task: Task) -> Self {
        let queue =
            if matches!(task, Task::Mail(_)) { JobQueue::Mail } else { JobQueue::Reclassification };
        Self { task, due_at: Utc::now().trunc_subsecs(6), attempt_count: 0, queue }
    }

    fn to_version(&self) -> JobVersion {
        JobVersion { key: self.task.name().encode(), due_micros: self.due_at.timestamp_micros() }
    }
}

impl Store {
    /// The first `limit` jobs of `queue`, by ascending due time.
    pub async fn list_jobs(&self, queue: JobQueue, limit: usize) -> Result<Vec<Job>, Error> {
        decode_records(self.backend.list_jobs(serde_json::json!(queue), limit).await?)
    }

    /// Sets the job's due time to `due_at`, and adds `attempt_count` to its attempts. Returns `None`
    /// if it was rescheduled, replaced or deleted after `job` was read.
    pub async fn reschedule_job(
        &self,
        job: &Job,
        due_at: Time,
        attempt_count: u32,
    ) -> Result<Option<Job>, Error> {
        let due_micros = due_at.timestamp_micros();
        decode_optional_record(
            self.backend.reschedule_job(job.to_version(), due_micros, attempt_count).await?,
        )
    }

    /// Deletes the job, unless it was enqueued again while it ran.
    pub async fn complete_job(&self, job: &Job) -> Result<(), Error> {
        self.backend.delete_job(job.to_version()).await
    }
}
