use hamcod_core::{CategoryId, ListingKey, ListingSummary, PageId};
use serde_json::{Value, json};

use super::*;

const CHANGE_COUNT: u64 = 2 * CHANGES_PER_BATCH as u64 + 6;
const PAGE_COUNT: u64 = PAGES_PER_BATCH as u64 + 2;
const TIME: &str = "2027-01-04T16:20:01Z";
/// Undoes change 1, which is in an earlier batch.
const UNDO_IMPORT: u64 = CHANGE_COUNT - 2;
const REDO_IMPORT: u64 = CHANGE_COUNT - 1;

/// A page with an empty override in category 2. It is private if `id` is even.
fn build_page(id: u64) -> Value {
    let private = id.is_multiple_of(2);
    let placement = json!({ "person": "imported" });
    let listings = json!([
        { "category": 1, "placement": placement, "private": private },
        { "category": 2, "placement": placement, "private": private, "wording": { "tags": ["rye"] } },
    ]);
    json!({
        "id": PageId(id),
        "document": { "title": "Page title", "text": "Page text" },
        "standing": { "status": { "listed": listings }, "private": private, "decided_in": 1 },
        "added": TIME,
        "votes": [[11, 12]],
    })
}

fn build_change(number: u64) -> Value {
    let action = match number {
        1 => json!("import"),
        2 => json!({ "category": [1, { "set_precision": 0.75 }] }),
        3 => json!({ "undo": 2 }),
        UNDO_IMPORT => json!({ "undo": 1 }),
        REDO_IMPORT => json!({ "redo": 1 }),
        CHANGE_COUNT => json!({ "undo": 4 }),
        _ => json!("enrich"),
    };
    let state = &build_page(number)["standing"];
    json!({
        "number": number, "action": action, "erased": [build_page(number)],
        "revised": [{ "page": PageId(number), "before": state, "after": state }],
        "created": [], "founded": [], "reshaped": [], "decided": [], "marked": [], "lessons": 0, "nodes": [],
    })
}

fn put_json<R: Record>(transaction: &mut Transaction, data: Value) {
    transaction.put(&serde_json::from_value::<R>(data).unwrap());
}

/// A store as the schema migration from format 1 leaves it.
async fn create_format_1_store() -> Arc<Store> {
    let mut transaction = Transaction::default();
    (1..=PAGE_COUNT).for_each(|id| put_json::<Page>(&mut transaction, build_page(id)));
    for number in 1..=CHANGE_COUNT {
        let summary = json!({
            "change": number, "at": TIME, "by": null, "scope": 0, "summary": "",
            "is_undo": false, "is_undone": false, "can_be_undone": true, "agreements": [],
        });
        put_json::<ChangeSummary>(&mut transaction, summary);
        put_json::<Change>(&mut transaction, build_change(number));
    }
    transaction.put(&DataMigration::default());
    let store = Store::in_memory();
    store.commit(transaction).await.unwrap();
    store
}

fn assert_override_migrated(state: &PageState) {
    let text_override = state.listing(CategoryId(2)).unwrap().text_override.as_ref().unwrap();
    let expected = if state.private { ["", ""] } else { ["Page title", "Page text"] };
    assert_eq!([&text_override.title, &text_override.description], expected);
}

async fn assert_migrated(store: &Store) {
    assert_eq!(store.get_pending_migration().await.unwrap(), None);
    let summaries = store.get_all::<ChangeSummary>().await.unwrap();
    let admin_changes = summaries.iter().rev().filter(|summary| summary.requires_admin);
    let admin_changes: Vec<_> = admin_changes.map(|summary| summary.change).collect();
    assert_eq!(admin_changes, [1, 2, 3, UNDO_IMPORT, REDO_IMPORT]);
    let changes = store.get_all::<Change>().await.unwrap();
    assert_eq!(changes.len() as u64, CHANGE_COUNT);
    for change in changes {
        assert_eq!(change.deleted_pages[0].votes.count(), 0);
        assert_override_migrated(&change.deleted_pages[0].state);
        assert_override_migrated(&change.updated_pages[0].before);
    }
    let pages = store.get_all::<Page>().await.unwrap();
    assert_eq!(pages.len() as u64, PAGE_COUNT);
    for page in pages {
        assert_eq!(page.votes.count(), 1);
        assert_override_migrated(&page.state);
        let key = ListingKey { page: page.id, category: CategoryId(2) };
        assert_eq!(
            store.get::<ListingSummary>(&key).await.unwrap(),
            page.listing_summaries().pop()
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_migration_interrupted_after_any_batch_resumes() {
    for batch_count in 0..=5 {
        let store = create_format_1_store().await;
        let mut migration = store.get_pending_migration().await.unwrap().unwrap();
        for _ in 0..batch_count {
            assert!(
                migrate_change_batch(&store, &mut migration).await.unwrap()
                    || migrate_page_batch(&store, &mut migration).await.unwrap()
            );
        }
        migrate_data(&store).await.unwrap();
        assert_migrated(&store).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn batches_are_idempotent_and_rejected_once_the_migration_is_complete() {
    let store = create_format_1_store().await;
    let mut migration = DataMigration::default();
    while migrate_change_batch(&store, &mut migration).await.unwrap() {}
    while migrate_page_batch(&store, &mut migration).await.unwrap() {}
    let mut reset = Transaction::default();
    reset.put(&DataMigration::default());
    store.commit(reset).await.unwrap();
    migrate_data(&store).await.unwrap();

    assert!(migrate_page_batch(&store, &mut DataMigration::default()).await.is_err());
    assert_migrated(&store).await;
}
