//! The audit's draw, its answers, and the statistics and offsets that follow from them.

use std::assert_matches;
use std::collections::BTreeSet;
use std::sync::Arc;

use chrono::TimeDelta;
use hamcod_core::AuditDecision::{self, Confirm, MarkOffTopic, Move, Reject, Skip};
use hamcod_core::{
    Actor, AuditAnswer, CategoryId, Command, CrawledPage, Decision, Entry, EntryPlacement,
    FeedItemStatus, ListingEdit, ListingKey, PageEntry, PageSource, Placement, Proposal,
    SuggestedChange, SuggestionId, Verdict,
};
use hamcod_directory::settings::Settings;
use hamcod_directory::{DataDirectory, Directory, Error, VerdictCounts};
use hamcod_store::{JobQueue, MemoryBackend, Store, Task};
use tempfile::TempDir;

use crate::cases::review_feed_item;
use crate::fixture::ActorName::{self, *};
use crate::fixture::*;

/// Imports the pages `{prefix}0`, `{prefix}1` and so on as the model's placements in `path`.
fn import_placements(prefix: &str, count: usize, path: &str, private: bool) -> Command {
    let build_entry = |index| {
        let placement = Placement::Machine { confidence: 0.9 };
        Entry::Page(Box::new(PageEntry {
            document: build_document(&format!("{prefix}{index}")),
            placement: EntryPlacement::Listed { category: path.parse().unwrap(), placement },
            private,
            ..PageEntry::default()
        }))
    };
    Command::Import((0..count).map(build_entry).collect())
}

fn answer_bagel(decision: AuditDecision) -> Command {
    Command::Audit(ListingKey { page: get_page_id("bagel"), category: BREAD }, decision)
}

/// Returns the page's title and the number of the change, or `None` if nothing is left to draw.
async fn answer_next(
    directory: &Directory,
    actor: &Actor,
    decision: AuditDecision,
) -> Option<(String, u64)> {
    let draw = directory.audit.draw_placement(actor).await.unwrap()?;
    let command = Command::Audit(directory.audit.parse_ticket(&draw.ticket).unwrap(), decision);
    let receipt = directory.commands.execute(actor, command).await.unwrap();
    Some((draw.page.document.title, receipt.change))
}

async fn open_directory(store: Arc<Store>) -> (Arc<Directory>, TempDir) {
    let path = tempfile::tempdir().unwrap();
    let data_directory = DataDirectory::new(path.path().into());
    (Directory::open(store, &data_directory, Settings::default()).await.unwrap(), path)
}

fn get_counts(directory: &Directory, actor: &Actor, branch: CategoryId) -> [u32; 3] {
    let VerdictCounts { right, wrong, skipped } =
        directory.audit.build_report(actor, branch).unwrap().counts;
    [right, wrong, skipped]
}

impl Fixture {
    /// Answers up to `count` placements, and returns their titles.
    async fn answer_audit(
        &self,
        name: ActorName,
        decision: AuditDecision,
        count: usize,
    ) -> Vec<String> {
        let actor = self.get_actor(name).await;
        let mut titles = Vec::new();
        while titles.len() < count
            && let Some((title, _)) = answer_next(&self.directory, &actor, decision).await
        {
            titles.push(title);
        }
        titles
    }

    /// For public and for private pages.
    fn get_import_offsets(&self) -> [f32; 2] {
        [false, true]
            .map(|private| self.directory.state.get_logit_offset(PageSource::Import, private))
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_decision_changes_the_listing_and_the_counts_until_it_is_undone() {
    let cases: [(_, &[CategoryId], _); 7] = [
        (Confirm, &[BREAD], [1, 0, 0]),
        (Reject, &[], [0, 1, 0]),
        (Move(JAM), &[JAM], [0, 1, 0]),
        (Move(FOOD), &[FOOD], [0, 1, 0]),
        // Forwarded to the moderators of Sport.
        (Move(SPORT), &[BREAD], [0, 1, 0]),
        (MarkOffTopic, &[], [0, 1, 0]),
        (Skip, &[BREAD], [0, 0, 1]),
    ];
    for (decision, categories, counts) in cases {
        let fixture = Fixture::new().await;
        fixture.execute_as_owner(add_crawled_page("bagel", true)).await;
        let get_state = async || {
            let counts = get_counts(&fixture.directory, &Actor::Owner, FOOD);
            (fixture.take_snapshot().await.to_restorable_content().pages, counts)
        };
        let before = get_state().await;
        for name in [SportModerator, Member, VerifiedVisitor, Anonymous] {
            fixture.assert_denied(name, answer_bagel(decision)).await;
        }

        let change = fixture.execute(FoodModerator, answer_bagel(decision)).await.unwrap();
        let after = get_state().await;
        assert_eq!(fixture.take_snapshot().await.list_categories("bagel"), categories);
        assert_eq!(after.1, counts, "{decision:?}");
        let error = fixture.assert_fails(FoodModerator, answer_bagel(decision)).await;
        assert_matches!(error, Error::Conflict(_), "{decision:?}");

        let undo = fixture.execute(FoodModerator, Command::Undo(change)).await.unwrap();
        assert_eq!(get_state().await, before, "undo of {decision:?}");
        fixture.execute(FoodModerator, Command::Undo(undo)).await.unwrap();
        assert_eq!(get_state().await, after, "redo of {decision:?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rejection_bars_the_category_and_a_move_beneath_it_counts_as_right() {
    let fixture = Fixture::new().await;
    fixture.execute_as_owner(add_crawled_page("bagel", true)).await;
    fixture.execute_as_owner(answer_bagel(Reject)).await;
    let state = fixture.take_snapshot().await.get_page("bagel").state.clone();
    assert_eq!([state.excluded_categories, state.vetoed_categories], [[BREAD]; 2]);

    fixture.execute_as_owner(import_placements("food", 1, "Food", false)).await;
    fixture.answer_audit(Owner, Move(JAM), 1).await;
    assert_eq!(fixture.take_snapshot().await.list_categories("food0"), [JAM]);
    assert_eq!(get_counts(&fixture.directory, &Actor::Owner, CategoryId::ROOT), [1, 1, 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_moderator_is_shown_each_placement_of_their_branch_once() {
    let fixture = Fixture::new().await;
    assert!(fixture.answer_audit(Owner, Skip, 1).await.is_empty(), "there is no placement yet");
    // Far more placements lie outside the branch than the index probes.
    fixture.execute_as_owner(import_placements("sport", 2000, "Sport", false)).await;
    fixture.execute_as_owner(import_placements("bread", 3, "Food/Bread", false)).await;
    fixture.execute_as_owner(import_placements("secret", 1, "Food/Secret", true)).await;
    let mut titles = fixture.answer_audit(FoodModerator, Skip, 10).await;
    titles.sort();
    assert_eq!(titles, ["bread0", "bread1", "bread2", "secret0"]);

    assert_eq!(get_counts(&fixture.directory, &Actor::Owner, FOOD), [0, 0, 4]);
    assert_eq!(get_counts(&fixture.directory, &Actor::Owner, BREAD), [0, 0, 3]);
    let overall = get_counts(&fixture.directory, &Actor::Owner, CategoryId::ROOT);
    assert_eq!(overall, [0; 3], "a sample of Food does not represent the whole directory");
}

#[tokio::test(flavor = "multi_thread")]
async fn earlier_answers_do_not_make_the_draw_favour_new_placements() {
    let fixture = Fixture::new().await;
    fixture.execute_as_owner(import_placements("old", 500, "Sport", false)).await;
    fixture.answer_audit(Owner, Confirm, 250).await;
    fixture.execute_as_owner(import_placements("new", 500, "Sport", false)).await;
    let titles = fixture.answer_audit(Owner, Confirm, 200).await;
    assert_eq!(titles.iter().collect::<BTreeSet<_>>().len(), 200);
    // Ahead of the sweep, old and new placements are equally dense. The hash key is random, and
    // these bounds are over 6 standard deviations from the mean.
    let new_count = titles.iter().filter(|title| title.starts_with("new")).count();
    assert!((55..=145).contains(&new_count), "{new_count} of 200 are new");
}

#[tokio::test(flavor = "multi_thread")]
async fn each_page_records_its_source() {
    let fixture = Fixture::new().await;
    fixture.execute_as_owner(review_feed_item(FeedItemStatus::Accepted)).await;
    let addition = SuggestedChange::Add { document: build_document("fig"), to: CategoryId::ROOT };
    let id = fixture.execute(Anonymous, suggest_change(addition, None)).await.unwrap();
    let approval = Decision::new(SuggestionId(id), Verdict::Approve);
    fixture.execute_as_owner(Command::Decide(approval)).await;
    let state = fixture.take_snapshot().await;
    let sources = ["rye", "spelt", "headline", "fig"].map(|name| state.get_page(name).state.source);
    assert_eq!(sources, PageSource::ALL);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_answer_records_the_confidence_without_the_offset() {
    let fixture = Fixture::new().await;
    // Odds of 9, divided by 3.
    let safe = Proposal { category: BREAD, confidence: 0.75 };
    let logit_offset = -(3f32.ln());
    let page =
        CrawledPage { document: build_document("bagel"), safe, most_likely: safe, logit_offset };
    fixture
        .execute_as_owner(Command::AddCrawledPages { pages: vec![page], may_publish: true })
        .await;
    let change = fixture.execute_as_owner(answer_bagel(Confirm)).await;
    let answer = fixture.directory.store().get::<AuditAnswer>(&change).await.unwrap().unwrap();
    assert!((answer.raw_confidence - 0.9).abs() < 1e-5, "{answer:?}");
    assert_eq!((answer.source, answer.logit_offset), (PageSource::Crawl, logit_offset));
}

#[tokio::test(flavor = "multi_thread")]
async fn answers_about_private_pages_affect_only_private_placements() {
    let fixture = Fixture::new().await;
    fixture.execute_as_owner(import_placements("secret", 10, "Food/Secret", true)).await;
    fixture.answer_audit(Owner, Reject, 10).await;
    let [public, private] = fixture.get_import_offsets();
    assert!(public == 0.0 && private < -1.0, "{public} and {private}");
    let jobs = fixture.directory.store().list_jobs(JobQueue::Reclassification, 99).await.unwrap();
    let tasks: BTreeSet<_> = jobs.iter().map(|job| job.task.name()).collect();
    let get_name = |source| Task::ReclassifySource { source, private: true }.name();
    assert_eq!(tasks, PageSource::ALL.map(get_name).into());

    let moderator = fixture.get_actor(SportModerator).await;
    let report = fixture.directory.audit.build_report(&moderator, SPORT).unwrap();
    assert_eq!(report.counts, VerdictCounts::default());
    assert!(report.sources.iter().all(|source| source.logit_offset == 0.0));
    assert!(fixture.directory.audit.build_report(&moderator, FOOD).is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn hiding_a_page_withdraws_its_answer_from_the_public_offset() {
    let fixture = Fixture::new().await;
    fixture.execute_as_owner(import_placements("bread", 1, "Food/Bread", false)).await;
    fixture.answer_audit(Owner, Move(JAM), 1).await;
    let [offset, _] = fixture.get_import_offsets();
    assert!(offset < 0.0);
    let change = fixture.execute_as_owner(edit_listing("bread0", JAM, ListingEdit::Hide)).await;
    assert_eq!(fixture.get_import_offsets(), [0.0, offset]);
    fixture.execute_as_owner(Command::Undo(change)).await;
    assert_eq!(fixture.get_import_offsets(), [offset; 2]);
}

#[tokio::test(flavor = "multi_thread")]
async fn servers_that_share_a_store_agree_on_the_draw_and_the_offsets() {
    let backend = MemoryBackend::new_shared();
    let (first, _first_path) = open_directory(backend.open()).await;
    let (second, _second_path) = open_directory(backend.open()).await;
    let owner = &Actor::Owner;
    let get_state = async |directory: &Directory| {
        directory.replication.synchronize().await.unwrap();
        (
            directory.audit.draw_placement(owner).await.unwrap().unwrap().ticket,
            get_counts(directory, owner, CategoryId::ROOT),
            directory.state.get_logit_offset(PageSource::Import, false),
        )
    };
    first.commands.execute(owner, import_placements("golf", 9, "Sport", false)).await.unwrap();
    let initial = get_state(&second).await;
    let (_, change) = answer_next(&first, owner, Reject).await.unwrap();
    let answered = get_state(&second).await;
    assert!(answered.0 != initial.0 && answered.1 == [0, 1, 0] && answered.2 < 0.0, "{answered:?}");
    let (restarted, _restarted_path) = open_directory(backend.open()).await;
    assert_eq!(get_state(&restarted).await, answered);

    second.commands.execute(owner, Command::Undo(change)).await.unwrap();
    assert_eq!(get_state(&first).await, initial);
}

#[tokio::test(flavor = "multi_thread")]
async fn old_answers_leave_the_figure_and_new_answers_replace_their_offset() {
    let fixture = Fixture::new().await;
    fixture.execute_as_owner(import_placements("golf", 9, "Sport", false)).await;
    fixture.answer_audit(Owner, Reject, 5).await;
    let store = fixture.directory.store();
    let answers = store.get_all::<AuditAnswer>().await.unwrap();
    let write = fixture.directory.writer.write(|transaction| {
        for answer in answers {
            let created_at = answer.created_at - TimeDelta::days(181);
            transaction.put(&AuditAnswer { created_at, ..answer });
        }
    });
    write.await.unwrap();

    let (directory, _path) = open_directory(store.clone()).await;
    let get_offset = || directory.state.get_logit_offset(PageSource::Import, false);
    assert_eq!(get_counts(&directory, &Actor::Owner, CategoryId::ROOT), [0; 3]);
    assert!(get_offset() < -1.0);
    answer_next(&directory, &Actor::Owner, Confirm).await.unwrap();
    assert_eq!(get_offset(), 0.0);
}
