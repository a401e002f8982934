use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::{Audience, Tombstone};

fn parse_path(text: &str) -> CategoryPath {
    text.parse().unwrap()
}

fn edit_category(
    tree: &mut Tree,
    id: CategoryId,
    edit: impl FnOnce(&mut Category),
) -> Result<(), TreeEditError> {
    let mut category = tree.get_including_deleted(id).unwrap().clone();
    category.add_redirect();
    edit(&mut category);
    tree.validate_category(&category).map(|()| tree.upsert_category(category))
}

#[test]
fn names_are_unique_among_siblings_only() {
    let mut tree = Tree::default();
    let first = tree.get_or_create_path(&parse_path("Arts/News"));
    let second = tree.get_or_create_path(&parse_path("Sports/News"));
    assert_ne!(first, second);
    assert_eq!(first, tree.get_or_create_path(&parse_path("Arts/News")));
    let arts = tree.get_or_create_path(&parse_path("Arts"));
    let result = edit_category(&mut tree, second, |news| news.parent = arts);
    assert_eq!(result, Err(TreeEditError::NameTaken(parse_path("Arts/News"))));
}

#[test]
fn exact_name_takes_precedence_over_case_insensitive_match() {
    let mut tree = Tree::default();
    let (upper, lower) =
        (tree.get_or_create_path(&parse_path("GO")), tree.get_or_create_path(&parse_path("Go")));
    assert_eq!(tree.find_by_path(&parse_path("Go")), Some(lower));
    assert_eq!(tree.find_by_path(&parse_path("go")), Some(upper));
    assert_eq!(tree.find_by_path(&parse_path("Went")), None);
}

#[test]
fn private_branch_is_visible_only_to_its_moderators() {
    let mut tree = Tree::default();
    let [mail, letters, drafts, arts] = ["Mail", "Mail/Letters", "Mail/Drafts", "Arts"]
        .map(|path| tree.get_or_create_path(&parse_path(path)));
    edit_category(&mut tree, mail, |mail| mail.private = true).unwrap();
    let get_visibility = |audience| [mail, letters, drafts].map(|id| tree.is_visible(id, audience));
    assert_eq!(get_visibility(Audience::Visitors), [false; 3]);
    assert_eq!(get_visibility(Audience::ModeratorsOf(arts)), [false; 3]);
    assert_eq!(get_visibility(Audience::ModeratorsOf(letters)), [true, true, false]);
    assert_eq!(get_visibility(Audience::ADMINS), [true; 3]);
}

#[test]
fn old_paths_resolve_after_renames_moves_and_merges() {
    let mut tree = Tree::default();
    let [food, bread, rye, baking] = ["Food", "Food/Bread", "Food/Bread/Rye", "Baking"]
        .map(|path| tree.get_or_create_path(&parse_path(path)));
    edit_category(&mut tree, food, |food| food.name = "Eating".into()).unwrap();
    edit_category(&mut tree, rye, |rye| rye.parent = baking).unwrap();
    edit_category(&mut tree, bread, |bread| bread.tombstone = Some(Tombstone::MergedInto(baking)))
        .unwrap();
    assert_eq!(tree.resolve_path(&parse_path("food/Bread")), Some(baking));
    assert_eq!(tree.resolve_path(&parse_path("Food/Bread/Rye")), Some(rye));
    edit_category(&mut tree, rye, |rye| rye.tombstone = Some(Tombstone::Deleted)).unwrap();
    assert_eq!((tree.find_live_category(rye), tree.path(rye)), (baking, parse_path("Baking/Rye")));
    assert_eq!(tree.find_by_path(&parse_path("Baking/Rye")), None);
}

#[test]
fn orphaned_category_is_rejected() {
    let orphan = Category::new(CategoryId(2), CategoryId(1), "Lost");
    assert_eq!(Tree::from_categories(vec![orphan]).err(), Some(TreeError::Detached(CategoryId(2))));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn totals_stay_consistent_after_moves_and_reload(
        paths in prop::collection::vec("[aAb](/[aAb]){0,3}", 1..30),
        moves in prop::collection::vec(any::<(u32, u32)>(), 0..20),
    ) {
        let (mut tree, mut listed) = (Tree::default(), Vec::new());
        for path in &paths {
            let id = tree.get_or_create_path(&parse_path(path));
            prop_assert_eq!(tree.path(id), parse_path(path));
            edit_category(&mut tree, id, |category| category.direct_counts += ListingCounts::from_privacy(false)).unwrap();
            listed.push(id);
        }
        let size = tree.next_id().0;
        for (id, parent) in moves {
            let _ = edit_category(&mut tree, CategoryId(id % size), |moved| moved.parent = CategoryId(parent % size));
        }
        let mut stored: Vec<Category> = tree.categories_including_deleted().cloned().collect();
        stored.reverse();
        let reopened = Tree::from_categories(stored).unwrap();
        prop_assert_eq!(tree.subtree(CategoryId::ROOT).count(), size as usize);
        for id in tree.subtree(CategoryId::ROOT) {
            let in_subtree = listed.iter().filter(|&&path| tree.is_within(path, id));
            prop_assert_eq!(tree.subtree_counts(id).public, in_subtree.count() as i64);
            prop_assert_eq!(reopened.subtree_counts(id), tree.subtree_counts(id));
            prop_assert_eq!(reopened.children(id), tree.children(id));
        }
    }
}
