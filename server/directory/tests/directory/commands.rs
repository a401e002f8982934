//! The effect of each command, and who may execute it.

use hamcod_core::{Command, Decision, ListingEdit, SuggestionId, SuggestionState, Verdict};

use crate::cases::{edit_rye, list_irreversible_cases, list_undoable_cases};
use crate::fixture::ActorName::*;
use crate::fixture::{BREAD, Fixture, SPORT};

#[tokio::test(flavor = "multi_thread")]
async fn each_command_takes_effect_for_each_allowed_actor() {
    for case in list_undoable_cases().chain(list_irreversible_cases()) {
        for &name in case.allowed {
            let fixture = Fixture::new().await;
            let command = (case.build_command)(&fixture);
            let context = format!("{name:?}: {command:?}");
            assert!(!(case.has_effect)(&fixture.take_snapshot().await), "before {context}");
            fixture.execute(name, command).await.expect(&context);
            assert!((case.has_effect)(&fixture.take_snapshot().await), "after {context}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_command_is_denied_to_every_other_actor_and_changes_nothing() {
    let fixture = Fixture::new().await;
    for case in list_undoable_cases().chain(list_irreversible_cases()) {
        for name in case.list_denied() {
            fixture.assert_denied(name, (case.build_command)(&fixture)).await;
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_move_between_branches_needs_the_moderators_of_both() {
    let fixture = Fixture::new().await;
    let move_to_sport = edit_rye(ListingEdit::Move(SPORT));
    fixture.assert_denied(SportModerator, move_to_sport.clone()).await;

    let forwarded = SuggestionId(fixture.execute(FoodModerator, move_to_sport).await.unwrap());
    let state = fixture.take_snapshot().await;
    assert_eq!(state.list_categories("rye"), [BREAD]);
    assert_eq!(state.count_suggestions(SuggestionState::Pending), 2);

    let approval = Command::Decide(Decision::new(forwarded, Verdict::Approve));
    fixture.assert_denied(FoodModerator, approval.clone()).await;
    fixture.execute(SportModerator, approval).await.unwrap();
    assert_eq!(fixture.take_snapshot().await.list_categories("rye"), [SPORT]);
}
