use super::*;

fn create_tree() -> (Tree, [CategoryId; 3]) {
    let mut tree = Tree::default();
    let ids =
        ["Food", "Food/Bread", "Sport"].map(|path| tree.get_or_create_path(&path.parse().unwrap()));
    (tree, ids)
}

fn create_proposal(category: CategoryId, confidence: f32) -> Proposal {
    Proposal { category, confidence }
}

fn create_manual_listing(category: CategoryId, provenance: Provenance) -> Listing {
    Listing::new(category, Placement::Person(provenance), false)
}

fn create_auto_classified_state(category: CategoryId) -> PageState {
    let mut state = PageState::default();
    state.set_machine_listing(create_proposal(category, 0.9));
    state
}

#[test]
fn model_does_not_move_a_manual_listing() {
    let (tree, [food, _, sport]) = create_tree();
    let mut state = PageState::default();
    state.add_listing(create_manual_listing(food, Provenance::Imported)).unwrap();
    let before = state.clone();
    state.apply_classification(
        &tree,
        create_proposal(sport, 1.0),
        create_proposal(sport, 1.0),
        |_| 0.0,
    );
    assert_eq!(state, before);
}

#[test]
fn model_moves_its_listing_only_deeper_or_past_a_confidence_threshold() {
    let (tree, [food, bread, sport]) = create_tree();
    let reclassify = |from, safe: Proposal, confidence: f32| {
        let mut state = create_auto_classified_state(from);
        state.apply_classification(&tree, safe, safe, |_| confidence);
        state.listings()[0].category
    };
    assert_eq!(reclassify(food, create_proposal(sport, 0.52), 0.45), food);
    assert_eq!(reclassify(food, create_proposal(sport, 0.9), 0.05), sport);
    assert_eq!(reclassify(food, create_proposal(bread, 0.8), 0.95), bread);
    assert_eq!(reclassify(food, Proposal::NONE, 0.0), food, "it never unpublishes");
    assert_eq!(reclassify(bread, create_proposal(food, 0.99), 0.6), bread);
    assert_eq!(reclassify(bread, create_proposal(food, 0.99), 0.2), food);
}

#[test]
fn flag_adds_a_negative_label_and_excludes_the_category() {
    let (tree, [food, _, sport]) = create_tree();
    let mut state = create_auto_classified_state(food);
    assert_eq!(state.training_label(), None);
    state.flag_listing(food);
    assert_eq!(state.training_label(), Some(TrainingLabel::Negative(vec![food])));
    state.apply_classification(
        &tree,
        create_proposal(food, 0.9),
        create_proposal(sport, 0.1),
        |_| 0.0,
    );
    assert_eq!(state.status, PageStatus::Inbox(create_proposal(sport, 0.1)));
}

#[test]
fn stale_move_overrides_the_model_but_not_a_person() {
    let (_, [food, bread, sport]) = create_tree();
    let mut state = create_auto_classified_state(bread);
    state.move_listing(food, sport, Provenance::Chosen).unwrap();
    assert_eq!(
        state.training_label(),
        Some(TrainingLabel::Positive(vec![(sport, Provenance::Chosen)]))
    );

    let expected = state.clone();
    assert_eq!(state.move_listing(food, sport, Provenance::Chosen), Ok(()), "it is there already");
    assert_eq!(state.move_listing(food, bread, Provenance::Chosen), Err(PlacementError::NotListed));
    assert_eq!(state.remove_listing(food), Err(PlacementError::NotListed));
    assert_eq!(
        state.move_listing(sport, CategoryId::ROOT, Provenance::Chosen),
        Err(PlacementError::AtRoot)
    );
    assert_eq!(state, expected);
}

#[test]
fn removing_the_last_listing_removes_the_page() {
    let (_, [food, _, sport]) = create_tree();
    let mut state = PageState::default();
    state.add_listing(create_manual_listing(food, Provenance::Imported)).unwrap();
    state.add_listing(create_manual_listing(sport, Provenance::Chosen)).unwrap();
    state.remove_listing(food).unwrap();
    assert_eq!(
        state.training_label(),
        Some(TrainingLabel::Positive(vec![(sport, Provenance::Chosen)]))
    );
    state.remove_listing(sport).unwrap();
    assert_eq!((state.training_label(), state.status), (None, PageStatus::Removed));
}

#[test]
fn model_does_not_place_in_a_vetoed_subtree() {
    let (tree, [food, bread, sport]) = create_tree();
    let mut state = PageState::default();
    state.veto_category(food);
    assert_eq!(state.training_label(), None);
    state.apply_classification(
        &tree,
        create_proposal(bread, 0.99),
        create_proposal(bread, 0.99),
        |_| 0.0,
    );
    assert_eq!(state.status, PageStatus::Inbox(create_proposal(bread, 0.99)));
    state.apply_classification(
        &tree,
        create_proposal(sport, 0.99),
        create_proposal(sport, 0.99),
        |_| 0.0,
    );
    assert!(state.listing(sport).is_some());
}

#[test]
fn an_excluded_page_stays_in_the_inbox() {
    let (tree, [food, bread, _]) = create_tree();
    let mut state = create_auto_classified_state(bread);
    state.exclude_from(bread);
    state.apply_classification(
        &tree,
        create_proposal(food, 0.99),
        create_proposal(food, 0.99),
        |_| 0.0,
    );
    assert_eq!(state.status, PageStatus::Inbox(create_proposal(food, 0.99)));
}
