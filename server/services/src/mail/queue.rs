//! Processes the stored mail jobs, with leases and exponential backoff.

use std::time::Duration;

use anyhow::Result;
use chrono::{TimeDelta, Utc};
use hamcod_directory::Directory;
use hamcod_store::{JobQueue, Store, Task};

use super::smtp::MAX_DELIVERY_TIME;
use super::{Mailer, is_permanent_rejection};

/// Exceeds the delivery timeout.
const LEASE_DURATION: TimeDelta = TimeDelta::seconds(MAX_DELIVERY_TIME.as_secs() as i64 + 10);
const INITIAL_RETRY_DELAY: TimeDelta = TimeDelta::seconds(2);
const MAX_RETRY_DELAY: TimeDelta = TimeDelta::hours(1);
/// About two days.
const MAX_ATTEMPTS: u32 = 60;
/// A rejection of the recipient is nominally permanent, but mail servers sometimes send one in
/// error.
const MAX_REJECTIONS: u32 = 3;

/// Makes attempted jobs due now. At startup their leases belong to a dead process, and the mail
/// server may have recovered. Does nothing in a shared store, where a lease may belong to a running
/// server.
pub async fn reschedule_retries(store: &Store) -> Result<()> {
    if !store.is_shared() {
        for job in store.list_jobs(JobQueue::Mail, u32::MAX as usize).await? {
            // A job with no attempts is delayed intentionally.
            if job.attempt_count > 0 {
                store.reschedule_job(&job, job.due_at.min(Utc::now()), 0).await?;
            }
        }
    }
    Ok(())
}

/// Sends the email that is due first, or waits until one may be due.
pub async fn deliver_next(directory: &Directory, mailer: &Mailer) -> Result<()> {
    let store = directory.store();
    let next = store.list_jobs(JobQueue::Mail, 1).await?.pop();
    let wait = next.as_ref().map_or(MAX_RETRY_DELAY, |job| job.due_at - Utc::now());
    let Some(job) = next.filter(|_| wait <= TimeDelta::zero()) else {
        let wait = wait.to_std().unwrap_or(Duration::ZERO);
        let _ = tokio::time::timeout(wait, directory.state.signals.mail.notified()).await;
        return Ok(());
    };
    let Some(job) = store.reschedule_job(&job, Utc::now() + LEASE_DURATION, 1).await? else {
        return Ok(());
    };
    if let Task::Mail(kind) = &job.task
        && let Err(error) = mailer.deliver(directory, kind).await
    {
        let (name, attempts) = (job.task.name(), job.attempt_count);
        if attempts < if is_permanent_rejection(&error) { MAX_REJECTIONS } else { MAX_ATTEMPTS } {
            let delay = compute_retry_delay(attempts);
            tracing::warn!("mail {name} is tried again in {} s: {error:#}", delay.num_seconds());
            store.reschedule_job(&job, Utc::now() + delay, 0).await?;
            return Ok(());
        }
        tracing::error!("mail {name} failed permanently after {attempts} attempts: {error:#}");
    }
    Ok(store.complete_job(&job).await?)
}

fn compute_retry_delay(attempts: u32) -> TimeDelta {
    (INITIAL_RETRY_DELAY * (1 << attempts.saturating_sub(1).min(16))).min(MAX_RETRY_DELAY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retries_back_off_and_last_about_two_days() {
        assert_eq!(
            [1, 2, 3].map(|attempts| compute_retry_delay(attempts).num_seconds()),
            [2, 4, 8]
        );
        let total: TimeDelta = (1..MAX_ATTEMPTS).map(compute_retry_delay).sum();
        assert_eq!(total.num_days(), 2);
    }
}
