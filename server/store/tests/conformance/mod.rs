//! The behaviour that every `Backend` must have.
//!
//! A test crate includes this module and defines `open_store`, which returns an empty, unshared store
//! and a guard that keeps its resources alive.

use std::assert_matches;

use chrono::{TimeDelta, Utc};
use hamcod_core::{
    CategoryId, Document, FeedItem, ListingSummary, Page, PageId, Role, SuggestedChange,
    Suggestion, SuggestionId, SuggestionState, User, UserId, VerifiedVisitor, VisitorId,
};
use hamcod_store::{
    DataMigration, EmailKind, Error, Job, JobQueue, MAX_RECORDS_PER_READ, Record, Store, Task,
    Token, TokenHash, TokenPurpose, Transaction,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::open_store;

/// A minimal record, in a table that stores serialized JSON.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Row(u64);

impl Record for Row {
    const TABLE: &'static str = "change";
    type Key = u64;

    fn key(&self) -> u64 {
        self.0
    }
}

fn create_user(id: u64, email: &str) -> User {
    User {
        id: UserId(id),
        email: email.parse().unwrap(),
        role: Role::Admin,
        last_reminder_at: None,
    }
}

fn create_listing_summary(category: u32, title: usize) -> ListingSummary {
    let document = Document { title: title.to_string(), ..Document::default() };
    ListingSummary::new(&Page::new(document, Utc::now()), CategoryId(category))
}

async fn commit_writes(store: &Store, write: impl FnOnce(&mut Transaction)) -> Result<(), Error> {
    let mut transaction = Transaction::default();
    write(&mut transaction);
    store.commit(transaction).await
}

async fn put_records<R: Record>(store: &Store, records: &[R]) {
    commit_writes(store, |transaction| records.iter().for_each(|record| transaction.put(record)))
        .await
        .unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn get_many_follows_the_order_of_the_keys_and_skips_missing_records() {
    let (store, _guard) = open_store().await;
    put_records(&store, &[Row(1), Row(2), Row(3)]).await;
    assert_eq!(store.get_many::<Row>(&[3, 9, 1, 3]).await.unwrap(), [Row(3), Row(1), Row(3)]);
    assert_eq!(store.get::<Row>(&9).await.unwrap(), None);
}

#[tokio::test(flavor = "multi_thread")]
async fn reads_span_several_batches_in_key_order() {
    let (store, _guard) = open_store().await;
    assert_eq!(store.get_last::<Row>().await.unwrap(), None);
    let keys: Vec<u64> = (0..MAX_RECORDS_PER_READ as u64 + 50).collect();
    let rows: Vec<Row> = keys.iter().copied().map(Row).collect();
    put_records(&store, &rows).await;
    assert_eq!(store.get_all::<Row>().await.unwrap(), rows);
    assert_eq!(store.get_many::<Row>(&keys).await.unwrap(), rows);
    assert_eq!(store.get_after::<Row>(None, 2).await.unwrap(), rows[..2]);
    assert_eq!(
        store.get_after::<Row>(Some(&8), MAX_RECORDS_PER_READ + 1).await.unwrap(),
        rows[9..MAX_RECORDS_PER_READ + 10]
    );
    assert_eq!(store.get_last::<Row>().await.unwrap().as_ref(), rows.last());
}

#[tokio::test(flavor = "multi_thread")]
async fn category_range_returns_only_its_listings() {
    let (store, _guard) = open_store().await;
    let mut summaries = Vec::new();
    for (category, count) in [(1, 1), (2, 4500), (3, 1)] {
        summaries.extend((0..count).map(|title| create_listing_summary(category, title)));
    }
    put_records(&store, &summaries).await;
    for (limit, expected_count) in [(usize::MAX, 4500), (4100, 4100), (0, 0)] {
        let found = store.get_listing_summaries(CategoryId(2), limit).await.unwrap();
        assert_eq!(found.len(), expected_count);
        assert!(found.iter().all(|summary| summary.category == CategoryId(2)));
    }
    let found = store
        .get_listing_summaries_in_range(CategoryId(2)..=CategoryId(3), usize::MAX)
        .await
        .unwrap();
    assert_eq!(found.len(), 4501);
    assert!(found.is_sorted_by_key(|summary| (summary.category, summary.page)));
}

#[tokio::test(flavor = "multi_thread")]
async fn deletions_apply_before_insertions() {
    let (store, _guard) = open_store().await;
    put_records(&store, &[create_user(1, "old@example.org"), create_user(2, "two@example.org")])
        .await;
    let replacement = create_user(1, "new@example.org");
    let result = commit_writes(&store, |transaction| {
        transaction.insert(&replacement);
        for id in [1, 2, 9] {
            transaction.delete::<User>(&UserId(id));
        }
    });
    result.await.unwrap();
    assert_eq!(store.get_all::<User>().await.unwrap(), [replacement]);
}

#[tokio::test(flavor = "multi_thread")]
async fn duplicate_key_fails_the_whole_commit_and_is_named_in_the_error() {
    let (store, _guard) = open_store().await;
    let users = [create_user(1, "one@example.org"), create_user(2, "two@example.org")];
    put_records(&store, &users).await;
    let result = commit_writes(&store, |transaction| {
        transaction.put(&Row(1));
        transaction.delete::<User>(&UserId(2));
        transaction.insert(&create_user(1, "duplicate@example.org"));
    });
    let error = result.await.unwrap_err();
    assert!(error.to_string().contains("user:1"), "{error}");
    assert_eq!(store.get_all::<User>().await.unwrap(), users);
    assert_eq!(store.get_all::<Row>().await.unwrap(), []);
}

#[tokio::test(flavor = "multi_thread")]
async fn table_without_an_index_has_the_same_commit_rules() {
    let (store, _guard) = open_store().await;
    put_records(&store, &[Row(1), Row(2), Row(3)]).await;
    let write = |transaction: &mut Transaction| {
        transaction.delete::<Row>(&1);
        transaction.delete::<Row>(&9);
        transaction.put(&Row(2));
        transaction.insert(&Row(4));
    };
    let result = commit_writes(&store, |transaction| {
        write(transaction);
        transaction.insert(&Row(3));
    });
    let error = result.await.unwrap_err();
    assert!(error.to_string().contains("change:3"), "{error}");
    assert_eq!(store.get_all::<Row>().await.unwrap(), [Row(1), Row(2), Row(3)]);

    commit_writes(&store, write).await.unwrap();
    assert_eq!(store.get_all::<Row>().await.unwrap(), [Row(2), Row(3), Row(4)]);
}

#[tokio::test(flavor = "multi_thread")]
async fn commit_fails_unless_the_required_record_exists() {
    let (store, _guard) = open_store().await;
    let write = |transaction: &mut Transaction| {
        transaction.require_record::<Row>(&1);
        transaction.put(&Row(2));
    };
    let error = commit_writes(&store, write).await.unwrap_err();
    assert!(error.to_string().contains("record change:1 does not exist"), "{error}");
    assert_eq!(store.get_all::<Row>().await.unwrap(), []);

    put_records(&store, &[Row(1)]).await;
    commit_writes(&store, write).await.unwrap();
    assert_eq!(store.get_all::<Row>().await.unwrap(), [Row(1), Row(2)]);
}

#[tokio::test(flavor = "multi_thread")]
async fn clearing_a_table_leaves_the_others() {
    let (store, _guard) = open_store().await;
    put_records(&store, &[create_user(1, "one@example.org")]).await;
    assert!(store.is_unused().await.unwrap());
    put_records(&store, &[Row(1)]).await;
    assert!(!store.is_unused().await.unwrap());
    store.clear_table::<Row>().await.unwrap();
    assert_eq!(store.get_all::<Row>().await.unwrap(), []);
    assert_eq!(store.get_all::<User>().await.unwrap().len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn lookup_by_email_follows_updates_and_is_per_table() {
    let (store, _guard) = open_store().await;
    let old = create_user(1, "old@example.org");
    let new = create_user(1, "new@example.org");
    let visitor = VerifiedVisitor {
        id: VisitorId(2),
        email: old.email.clone(),
        last_active_at: Utc::now(),
        votes: Vec::new(),
    };
    put_records(&store, std::slice::from_ref(&old)).await;
    put_records(&store, std::slice::from_ref(&new)).await;
    put_records(&store, std::slice::from_ref(&visitor)).await;
    assert_eq!(store.find_user_by_email(&old.email).await.unwrap(), None);
    assert_eq!(store.find_visitor_by_email(&old.email).await.unwrap(), Some(visitor));
    assert_eq!(store.find_user_by_email(&new.email).await.unwrap(), Some(new));
}

#[tokio::test(flavor = "multi_thread")]
async fn suggestions_are_found_by_state_oldest_first() {
    let (store, _guard) = open_store().await;
    let change = SuggestedChange::Flag { page: PageId(1), from: CategoryId(1) };
    let mut suggestions =
        [1, 2, 3].map(|id| Suggestion::new(SuggestionId(id), change.clone(), Utc::now()));
    put_records(&store, &suggestions).await;
    suggestions[0].state = SuggestionState::Approved;
    put_records(&store, &suggestions[..1]).await;
    assert_eq!(store.find_suggestions(SuggestionState::Pending).await.unwrap(), suggestions[1..]);
    assert_eq!(store.find_suggestions(SuggestionState::Approved).await.unwrap(), suggestions[..1]);
}

#[tokio::test(flavor = "multi_thread")]
async fn feed_items_are_found_by_title_key() {
    let (store, _guard) = open_store().await;
    let mut items = [1, 2].map(|id| FeedItem::new(PageId(id), Document::default(), Utc::now()));
    items[0].title_key = Some("rye bread".into());
    put_records(&store, &items).await;
    assert_eq!(store.find_feed_items_by_title("rye bread").await.unwrap(), items[..1]);
    assert_eq!(store.find_feed_items_by_title("rye").await.unwrap(), []);
}

#[tokio::test(flavor = "multi_thread")]
async fn tokens_are_found_by_user() {
    let (store, _guard) = open_store().await;
    let tokens = [
        ("a", TokenPurpose::Session(UserId(1))),
        ("b", TokenPurpose::Api(UserId(2))),
        ("c", TokenPurpose::FirstRun),
    ]
    .map(|(hash, purpose)| Token::new(TokenHash(hash.into()), purpose, TimeDelta::days(1)));
    put_records(&store, &tokens).await;
    assert_eq!(store.find_user_tokens(UserId(1)).await.unwrap(), tokens[..1]);
}

#[tokio::test(flavor = "multi_thread")]
async fn jobs_are_listed_per_queue_by_due_time() {
    let (store, _guard) = open_store().await;
    let mut jobs = [3, 2, 1].map(|id| Job::from_email_kind(EmailKind::SignIn(UserId(id))));
    for (delay, job) in (0..).zip(&mut jobs) {
        job.due_at += TimeDelta::minutes(delay);
    }
    let task = Task::Reclassify {
        generation: 1,
        branches: Vec::new(),
        private_branches: Vec::new(),
        as_of: 1,
    };
    let other_jobs = [Job::new(task)];
    put_records(&store, &jobs).await;
    put_records(&store, &other_jobs).await;
    assert_eq!(store.list_jobs(JobQueue::Mail, 2).await.unwrap(), jobs[..2]);
    assert_eq!(store.list_jobs(JobQueue::Reclassification, 9).await.unwrap(), other_jobs);
}

#[tokio::test(flavor = "multi_thread")]
async fn only_one_worker_leases_a_job() {
    let (store, _guard) = open_store().await;
    let job = Job::from_email_kind(EmailKind::SignIn(UserId(1)));
    put_records(&store, std::slice::from_ref(&job)).await;

    let due_at = job.due_at + TimeDelta::minutes(1);
    let leased = store.reschedule_job(&job, due_at, 1).await.unwrap().unwrap();
    assert_eq!((leased.due_at, leased.attempt_count), (due_at, 1));
    assert_eq!(store.reschedule_job(&job, due_at, 1).await.unwrap(), None);
    store.complete_job(&job).await.unwrap();
    assert_eq!(store.list_jobs(JobQueue::Mail, 9).await.unwrap(), std::slice::from_ref(&leased));
    store.complete_job(&leased).await.unwrap();
    assert_eq!(store.list_jobs(JobQueue::Mail, 9).await.unwrap(), []);
}

#[tokio::test(flavor = "multi_thread")]
async fn job_enqueued_again_during_completion_is_kept() {
    let (store, _guard) = open_store().await;
    let mut job = Job::from_email_kind(EmailKind::SignIn(UserId(1)));
    for _ in 0..200 {
        let mut next = job.clone();
        next.due_at += TimeDelta::seconds(1);
        let enqueue = commit_writes(&store, |transaction| transaction.put(&next));
        tokio::try_join!(enqueue, store.complete_job(&job)).unwrap();
        assert_eq!(store.list_jobs(JobQueue::Mail, 9).await.unwrap(), std::slice::from_ref(&next));
        job = next;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn only_the_holder_renews_or_releases_a_lease() {
    let (store, _guard) = open_store().await;
    let backend = store.backend();
    assert!(backend.acquire_lease("training", 1).await.unwrap());
    assert!(backend.acquire_lease("feeds", 2).await.unwrap());
    assert!(!backend.renew_lease("training", 2).await.unwrap());
    backend.release_lease("training", 2).await.unwrap();
    assert!(!backend.acquire_lease("training", 2).await.unwrap());
    assert!(backend.renew_lease("training", 1).await.unwrap());

    backend.release_lease("training", 1).await.unwrap();
    assert!(!backend.renew_lease("training", 1).await.unwrap());
    assert!(backend.acquire_lease("training", 2).await.unwrap());
}

#[tokio::test(flavor = "multi_thread")]
async fn unshared_store_grants_every_lease() {
    let (store, _guard) = open_store().await;
    assert!(!store.is_shared());
    let _lease = store.acquire_lease("training").await.unwrap();
    assert!(store.try_acquire_lease("training").await.unwrap().is_some());
}

#[tokio::test(flavor = "multi_thread")]
async fn snapshot_does_not_see_later_writes() {
    let (store, _guard) = open_store().await;
    put_records(&store, &[Row(1)]).await;
    let snapshot = store.snapshot().await.unwrap();
    put_records(&store, &[Row(2)]).await;
    assert_eq!(snapshot.get_all::<Row>().await.unwrap(), [Row(1)]);
    assert_eq!(snapshot.id(), store.id());
}

#[tokio::test(flavor = "multi_thread")]
async fn dump_has_each_record_at_its_start_and_no_metadata() {
    let (store, _guard) = open_store().await;
    let user = create_user(1, "one@example.org");
    let summary = create_listing_summary(2, 0);
    let result = commit_writes(&store, |transaction| {
        transaction.put(&Row(7));
        transaction.put(&user);
        transaction.put(&summary);
        transaction.put(&DataMigration::default());
    });
    result.await.unwrap();

    let mut dump = store.dump().await.unwrap();
    put_records(&store, &[Row(8)]).await;
    let mut lines = Vec::<Value>::new();
    while let Some(batch) = dump.next().await.unwrap() {
        lines.extend(batch.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    }
    lines.sort_by_key(|line| line[0].to_string());
    let expected = [
        json!(["card", [2, summary.page.0], serde_json::to_string(&summary).unwrap()]),
        json!(["change", 7, "7"]),
        json!(["user", 1, user]),
    ];
    assert_eq!(lines, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn migration_is_pending_until_it_is_finished() {
    let (store, _guard) = open_store().await;
    assert_eq!(store.get_pending_migration().await.unwrap(), None);
    let migration = DataMigration { last_change: 3, last_page: None };
    put_records(&store, std::slice::from_ref(&migration)).await;
    assert_eq!(store.get_pending_migration().await.unwrap(), Some(migration));
    store.finish_migration().await.unwrap();
    assert_eq!(store.get_pending_migration().await.unwrap(), None);
}

#[tokio::test(flavor = "multi_thread")]
async fn closed_store_rejects_reads_and_writes() {
    let (store, _guard) = open_store().await;
    store.close().await;
    assert_matches!(store.get::<Row>(&1).await, Err(Error::Closed));
    let result = commit_writes(&store, |transaction| transaction.put(&Row(1))).await;
    assert_matches!(result, Err(Error::Closed));
}
