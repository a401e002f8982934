//! What each actor may read.

use std::assert_matches;

use hamcod_core::{Actor, CategoryId, ListingEdit, ListingOrder, SuggestionState, VisibilityEdit};
use hamcod_directory::{Error, Export, Result};
use hamcod_formats::ExportFormat;

use crate::cases::edit_rye;
use crate::fixture::ActorName::{self, *};
use crate::fixture::*;

/// Each page, its category, and who may read it.
const PAGES: [(&str, CategoryId, &[ActorName]); 4] = [
    ("plum", JAM, EVERYONE),
    ("draft", JAM, FOOD_MODERATORS),
    ("diary", SECRET, FOOD_MODERATORS),
    ("spelt", CategoryId::ROOT, FOOD_MODERATORS),
];

async fn assert_readable_only_by(
    fixture: &Fixture,
    expected: &[ActorName],
    subject: &str,
    can_read: impl AsyncFn(&Actor) -> bool,
) {
    let mut actual = Vec::new();
    for &name in EVERYONE {
        if can_read(&fixture.get_actor(name).await).await {
            actual.push(name);
        }
    }
    assert_eq!(actual, expected, "who may read {subject}");
}

/// Hidden data must give the same error as missing data.
fn is_found<T>(result: Result<T>) -> bool {
    result.inspect_err(|error| assert_matches!(error, Error::NotFound(_))).is_ok()
}

/// Panics on any error other than a permission error.
fn discard_denial<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| assert!(is_permission_error(error), "{error:?}")).ok()
}

#[tokio::test(flavor = "multi_thread")]
async fn private_and_inbox_pages_are_hidden_from_lookups_and_lists() {
    let fixture = Fixture::new().await;
    let directory = &fixture.directory;
    for (name, category, expected) in PAGES {
        let id = get_page_id(name);
        assert_readable_only_by(&fixture, expected, name, async |actor| {
            let pages =
                directory.listing_cache.list_pages(category, ListingOrder::Best, actor.audience());
            let is_listed = pages.await.unwrap().contains(&id);
            let page = directory.queries.find_page(id, actor.audience()).await;
            assert_eq!(is_found(page), is_listed, "{name} for {actor:?}");
            is_listed
        })
        .await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_public_page_omits_its_private_listing() {
    let fixture = Fixture::new().await;
    fixture.execute_as_owner(edit_rye(ListingEdit::Copy(SECRET))).await;
    assert_readable_only_by(&fixture, FOOD_MODERATORS, "the private listing", async |actor| {
        let page = fixture.directory.queries.find_page(get_page_id("rye"), actor.audience()).await;
        page.unwrap().state.listing(SECRET).is_some()
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_private_category_is_not_found() {
    let fixture = Fixture::new().await;
    for (path, expected) in [("Food/Jam", EVERYONE), ("Food/Secret", FOOD_MODERATORS)] {
        assert_readable_only_by(&fixture, expected, path, async |actor| {
            let path = path.parse().unwrap();
            is_found(fixture.directory.queries.find_category(&path, actor.audience()))
        })
        .await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_export_omits_private_data() {
    let fixture = Fixture::new().await;
    let directory = &fixture.directory;
    let page_texts = PAGES.map(|(name, _, expected)| (name, expected));
    for (text, expected) in page_texts.into_iter().chain([("Secret", FOOD_MODERATORS)]) {
        assert_readable_only_by(&fixture, expected, text, async |actor| {
            let format = ExportFormat::Jsonl;
            let mut export =
                Export::new(directory, format, CategoryId::ROOT, actor.audience()).unwrap();
            let mut output = String::new();
            while let Some(chunk) = export.next_chunk(directory).await.unwrap() {
                output += &chunk;
            }
            output.contains(text)
        })
        .await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_suggestion_is_readable_only_by_its_moderators_once_confirmed() {
    let fixture = Fixture::new().await;
    let queries = &fixture.directory.queries;
    assert_readable_only_by(&fixture, FOOD_MODERATORS, "the suggestion", async |actor| {
        let pending =
            discard_denial(queries.list_suggestions(actor, SuggestionState::Pending).await);
        let pending_count = pending.map_or(0, |pending| pending.len() as u64);
        assert_eq!(queries.count_open_suggestions(actor, SuggestionState::Pending), pending_count);
        pending_count > 0
    })
    .await;
    assert_readable_only_by(&fixture, &[], "unconfirmed suggestions", async |actor| {
        queries.list_suggestions(actor, SuggestionState::Unconfirmed).await.is_ok()
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn history_shows_a_change_only_to_the_moderators_of_its_branch() {
    let fixture = Fixture::new().await;
    let change = fixture.execute_as_owner(edit_rye(ListingEdit::Hide)).await;
    assert_readable_only_by(&fixture, FOOD_MODERATORS, "the change", async |actor| {
        let history = discard_denial(fixture.directory.change_log.list_history(actor, None).await);
        history.is_some_and(|(entries, _)| entries.iter().any(|entry| entry.change == change))
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_visibility_preview_is_only_for_the_moderators_of_its_branch() {
    let fixture = Fixture::new().await;
    let commands = &fixture.directory.commands;
    assert_readable_only_by(&fixture, FOOD_MODERATORS, "the preview", async |actor| {
        let preview = commands.preview_visibility(actor, FOOD, VisibilityEdit::Publish).await;
        discard_denial(preview).is_some_and(|preview| preview.total == 2)
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_user_is_listed_only_for_admins_and_for_that_user() {
    let fixture = Fixture::new().await;
    assert_readable_only_by(&fixture, &[Owner, Admin, Member], "the member", async |actor| {
        let users = discard_denial(fixture.directory.auth.list_user_infos(actor).await);
        users.into_iter().flatten().any(|user| user.email == get_email(Member))
    })
    .await;
}
