//! Undo and redo, their permissions, and conflicts with later changes.

use std::assert_matches;

use hamcod_core::{CategoryEdit, CategoryId, Command, FeedItemStatus, ListingEdit, Verdict};
use hamcod_directory::Error;

use crate::cases::*;
use crate::fixture::ActorName::*;
use crate::fixture::*;

#[tokio::test(flavor = "multi_thread")]
async fn undo_and_redo_restore_the_content_exactly() {
    for case in list_undoable_cases() {
        for &name in case.allowed {
            let fixture = Fixture::new().await;
            let get_content = async || fixture.take_snapshot().await.to_restorable_content();
            let command = (case.build_command)(&fixture);
            let context = format!("{name:?}: {command:?}");
            let before = get_content().await;
            let change = fixture.execute(name, command).await.expect(&context);
            let after = get_content().await;

            let undo = fixture.execute(name, Command::Undo(change)).await.expect(&context);
            assert_eq!(get_content().await, before, "undo of {context}");
            let error = fixture.assert_fails(name, Command::Undo(change)).await;
            assert_matches!(error, Error::Conflict(_), "second undo of {context}");

            fixture.execute(name, Command::Undo(undo)).await.expect(&context);
            assert_eq!(get_content().await, after, "redo of {context}");

            fixture.execute(name, Command::Undo(change)).await.expect(&context);
            assert_eq!(get_content().await, before, "undo after redo of {context}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn undo_and_redo_are_denied_to_actors_who_may_not_execute_the_command() {
    for case in list_undoable_cases() {
        let fixture = Fixture::new().await;
        let command = (case.build_command)(&fixture);
        // Editors manage the crawler, so they may undo the changes that it makes as the owner.
        let is_crawl_result =
            matches!(command, Command::AddCrawledPages { .. } | Command::AddFetchedText(_));
        let mut change = fixture.execute_as_owner(command).await;
        for _ in ["undo", "redo"] {
            for name in case.list_denied().filter(|&name| name != Editor || !is_crawl_result) {
                fixture.assert_denied(name, Command::Undo(change)).await;
            }
            change = fixture.execute_as_owner(Command::Undo(change)).await;
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_irreversible_command_cannot_be_undone() {
    for case in list_irreversible_cases() {
        let fixture = Fixture::new().await;
        let change = fixture.execute(Admin, (case.build_command)(&fixture)).await.unwrap();
        let error = fixture.assert_fails(Admin, Command::Undo(change)).await;
        // A change that has no summary is not in the history.
        assert_matches!(error, Error::Invalid(_) | Error::NotFound(_));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_conflicting_later_change_blocks_an_undo_until_it_is_undone() {
    const CREATED: CategoryId = CategoryId(SECRET.0 + 1);
    let conflicts: [fn(&Fixture) -> [Command; 2]; 7] = [
        |_| [edit_rye(ListingEdit::SetFeatured(true)), edit_rye(ListingEdit::Move(JAM))],
        |_| ["Loaves", "Rolls"].map(|name| edit_bread(CategoryEdit::Rename(name.into()))),
        |_| [create_category("Cheese"), edit_rye(ListingEdit::Move(CREATED))],
        |_| [edit_bread(CategoryEdit::Merge(JAM)), edit_listing("rye", JAM, ListingEdit::Remove)],
        |_| {
            let import = Command::Import(vec![build_entry("fig", "Food/Jam", false)]);
            [import, edit_listing("fig", JAM, ListingEdit::SetFeatured(true))]
        },
        |_| [FeedItemStatus::Dismissed, FeedItemStatus::Accepted].map(review_feed_item),
        |fixture| {
            [Verdict::Postpone, Verdict::Reject].map(|verdict| decide_suggestion(fixture, verdict))
        },
    ];
    for build_commands in conflicts {
        let fixture = Fixture::new().await;
        let expected = fixture.take_snapshot().await.to_restorable_content();
        let [first, later] = build_commands(&fixture);
        let context = format!("{first:?}, then {later:?}");
        let first = fixture.execute_as_owner(first).await;
        let later = fixture.execute_as_owner(later).await;
        let error = fixture.assert_fails(Owner, Command::Undo(first)).await;
        assert_matches!(error, Error::Conflict(_), "{context}");

        fixture.execute(Owner, Command::Undo(later)).await.expect(&context);
        fixture.execute(Owner, Command::Undo(first)).await.expect(&context);
        assert_eq!(fixture.take_snapshot().await.to_restorable_content(), expected, "{context}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_undo_keeps_an_unrelated_later_change() {
    let fixture = Fixture::new().await;
    let change = fixture.execute_as_owner(edit_rye(ListingEdit::Move(JAM))).await;
    fixture.execute_as_owner(edit_listing("plum", JAM, ListingEdit::SetFeatured(true))).await;
    fixture.execute_as_owner(Command::Undo(change)).await;
    let state = fixture.take_snapshot().await;
    assert_eq!(state.list_categories("rye"), [BREAD]);
    assert!(state.get_first_listing("plum").featured);
}

#[tokio::test(flavor = "multi_thread")]
async fn undoing_the_placement_of_an_inbox_page_vetoes_that_category() {
    let fixture = Fixture::new().await;
    let command = edit_listing("spelt", CategoryId::ROOT, ListingEdit::Move(JAM));
    let change = fixture.execute_as_owner(command).await;
    fixture.execute_as_owner(Command::Undo(change)).await;
    assert_eq!(fixture.take_snapshot().await.get_page("spelt").state.vetoed_categories, [JAM]);
}
