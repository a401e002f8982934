//! History entries of several changes, and the pages of an entry.

use std::assert_matches;

use hamcod_core::{
    Actor, CategoryEdit, CategoryEntry, CategoryId, Command, Entry, HistoryEntry, ListingEdit,
    PageLocation,
};
use hamcod_directory::{ChangeGroup, Error, PageMove};

use crate::fixture::ActorName::{self, *};
use crate::fixture::*;

/// The first category that `import_batches` creates.
const CHEESE: CategoryId = CategoryId(SECRET.0 + 1);

/// Imports batches that share pages and categories, one of which adds nothing, and returns the import's group.
async fn import_batches(fixture: &Fixture) -> ChangeGroup {
    let cheese = CategoryEntry {
        path: "Food/Cheese".parse().unwrap(),
        description: "Made of milk".into(),
        ..CategoryEntry::default()
    };
    let batches = [
        vec![build_entry("brie", "Food/Cheese", false), build_entry("rye", "Food/Cheese", false)],
        vec![build_entry("brie", "Food/Cheese/Soft", false), Entry::Category(cheese)],
        vec![build_entry("plum", "Food/Jam", false)],
        vec![build_entry("feta", "Food/Cheese/Soft", false), build_entry("brie", "Sport", true)],
    ];
    let mut group = ChangeGroup::for_import("cheese.csv");
    for entries in batches {
        let commands = &fixture.directory.commands;
        commands
            .execute_in_group(&Actor::Owner, Command::Import(entries), &mut group)
            .await
            .unwrap();
    }
    group
}

async fn list_history(fixture: &Fixture) -> Vec<HistoryEntry> {
    fixture.directory.change_log.list_history(&Actor::Owner, None).await.unwrap().0
}

async fn list_moves(fixture: &Fixture, name: ActorName, change: u64) -> Vec<PageMove> {
    let actor = fixture.get_actor(name).await;
    let history = &fixture.directory.history;
    let details = history.find_entry(&actor, change).await.unwrap();
    history.list_page_moves(&actor, &details, 0..details.count_pages()).await.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn an_import_of_several_batches_is_one_entry_with_one_undo_and_one_redo() {
    let fixture = Fixture::new().await;
    let get_content = async || fixture.take_snapshot().await.to_restorable_content();
    let entry_count = list_history(&fixture).await.len();
    let before = get_content().await;
    let import = import_batches(&fixture).await.entry().unwrap();
    let after = get_content().await;
    let state = fixture.take_snapshot().await;
    assert_eq!(state.get_page("feta").import, Some(import));
    assert_ne!(state.get_page("rye").import, Some(import), "the page existed already");

    let undo = fixture.execute_as_owner(Command::Undo(import)).await;
    assert_eq!(get_content().await, before);
    assert_matches!(fixture.assert_fails(Owner, Command::Undo(import)).await, Error::Conflict(_));
    let moves = list_moves(&fixture, Owner, import).await;
    let created = moves.iter().filter(|row| row.from == PageLocation::Absent);
    let titles: Vec<_> = created.map(|row| &row.page.document.as_ref().unwrap().title).collect();
    assert_eq!(titles, ["brie", "feta"], "deleted pages keep their titles");

    fixture.execute_as_owner(Command::Undo(undo)).await;
    assert_eq!(get_content().await, after);
    let history = list_history(&fixture).await;
    let new_entries: Vec<_> = (history[..history.len() - entry_count].iter())
        .map(|entry| (entry.summary.as_str(), entry.is_undone))
        .collect();
    let expected = [
        ("Redid: Imported 3 pages from cheese.csv", false),
        ("Undid: Imported 3 pages from cheese.csv", true),
        ("Imported 3 pages from cheese.csv", false),
    ];
    assert_eq!(new_entries, expected);

    fixture.execute_as_owner(Command::Undo(import)).await;
    assert_eq!(get_content().await, before);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_conflict_with_the_first_batch_prevents_the_undo_of_every_batch() {
    let create_child = CategoryEdit::Create { name: "Blue".into(), description: String::new() };
    for later_command in [
        edit_listing("rye", CHEESE, ListingEdit::SetFeatured(true)),
        edit_listing("plum", JAM, ListingEdit::Move(CHEESE)),
        Command::EditCategory(CHEESE, create_child),
        Command::EditCategory(CHEESE, CategoryEdit::SetDescription("Ripe".into())),
    ] {
        let fixture = Fixture::new().await;
        let import = import_batches(&fixture).await.entry().unwrap();
        let later = fixture.execute_as_owner(later_command).await;
        let error = fixture.assert_fails(Owner, Command::Undo(import)).await;
        assert_matches!(error, Error::Conflict(_));

        fixture.execute_as_owner(Command::Undo(later)).await;
        fixture.execute_as_owner(Command::Undo(import)).await;
        assert!(fixture.take_snapshot().await.find_page("brie").is_none());
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_conflict_with_the_last_batch_prevents_the_redo_of_every_batch() {
    let fixture = Fixture::new().await;
    let import = import_batches(&fixture).await.entry().unwrap();
    let undo = fixture.execute_as_owner(Command::Undo(import)).await;
    fixture.execute_as_owner(Command::Import(vec![build_entry("feta", "Sport", false)])).await;
    assert_matches!(fixture.assert_fails(Owner, Command::Undo(undo)).await, Error::Conflict(_));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_undo_that_stops_part_of_the_way_says_so_and_can_be_completed() {
    let fixture = Fixture::new().await;
    let commands = &fixture.directory.commands;
    let mut group = ChangeGroup::for_import("jam.csv");
    let mut import_batch = async |path| {
        let command = Command::Import(vec![build_entry("fig", path, false)]);
        commands.execute_in_group(&Actor::Owner, command, &mut group).await.unwrap().change
    };
    let import = import_batch("Food/Jam").await;
    // Between two batches of the same page, so that only the first batch's own commit finds it.
    let edit = edit_listing("fig", JAM, ListingEdit::SetFeatured(true));
    let edit = fixture.execute_as_owner(edit).await;
    import_batch("Sport").await;

    let error = fixture.execute(Owner, Command::Undo(import)).await.unwrap_err();
    assert!(error.to_string().starts_with("the undo stopped part of the way"), "{error}");
    let history = list_history(&fixture).await;
    assert!(history[0].summary.ends_with("jam.csv; 1 of 2 batches so far"), "{history:?}");
    assert!(history[2].is_partly_undone && history[2].can_be_undone, "{history:?}");

    fixture.execute_as_owner(Command::Undo(edit)).await;
    assert_eq!(fixture.execute_as_owner(Command::Undo(import)).await, history[0].change);
    assert!(fixture.take_snapshot().await.find_page("fig").is_none());
    let history = list_history(&fixture).await;
    assert!(history[1].summary.ends_with("from jam.csv") && history[3].is_undone, "{history:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_import_cannot_continue_after_its_undo() {
    let fixture = Fixture::new().await;
    let mut group = import_batches(&fixture).await;
    fixture.execute_as_owner(Command::Undo(group.entry().unwrap())).await;
    let before = fixture.take_snapshot().await;
    let command = Command::Import(vec![build_entry("edam", "Food/Hard", false)]);
    let result =
        fixture.directory.commands.execute_in_group(&Actor::Owner, command, &mut group).await;
    assert_matches!(result.err(), Some(Error::Conflict(_)));
    assert_eq!(fixture.take_snapshot().await, before);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_entry_shows_a_branch_moderator_no_private_listing_of_another_branch() {
    let fixture = Fixture::new().await;
    let import = Command::Import(vec![build_entry("rye", "Sport", true)]);
    let import = fixture.execute_as_owner(import).await;
    let change = edit_listing("rye", BREAD, ListingEdit::Move(JAM));
    let change = fixture.execute_as_owner(change).await;
    for (name, from, to) in
        [(FoodModerator, vec![BREAD], vec![JAM]), (Editor, vec![BREAD, SPORT], vec![SPORT, JAM])]
    {
        let moves = list_moves(&fixture, name, change).await;
        assert_eq!([&moves[0].from, &moves[0].to], [from, to].map(PageLocation::Listed).each_ref());
    }
    for (name, change) in [(SportModerator, change), (FoodModerator, import), (Anonymous, change)] {
        let actor = fixture.get_actor(name).await;
        let result = fixture.directory.history.find_entry(&actor, change).await;
        assert_matches!(result.err(), Some(Error::NotFound(_)));
    }
}
