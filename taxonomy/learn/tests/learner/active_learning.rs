//! Which pages active learning selects for labelling.

use hamcod_core::{Document, Tree};
use hamcod_learn::{QueryStrategy, Settings, Trainer, TrainingSnapshot, UncertaintyKind};

use crate::fixture::{BREAD, TestDirectory, create_page};
use crate::synthetic::{generate_pages, generate_texts};

fn create_directory() -> TestDirectory {
    TestDirectory::from_topics(&[("A", 0), ("B", 1), ("C", 2)])
}

fn select_indices(
    snapshot: &TrainingSnapshot,
    strategy: QueryStrategy,
    pool: &[Document],
    limit: usize,
) -> Vec<usize> {
    snapshot.select_queries_with(strategy, pool, limit).iter().map(|query| query.index).collect()
}

#[test]
fn page_between_two_categories_is_selected_first() {
    let mut directory = create_directory();
    let mut pool = [generate_pages(0, 10, 1), generate_pages(1, 10, 1)].concat();
    pool.insert(
        7,
        create_page(&[generate_texts(0, 1, 2), generate_texts(1, 1, 2)].concat().join(" ")),
    );
    let queries = directory.fit_trainer().snapshot().select_queries(&pool, 3);
    let [top, bottom] = ["A", "B"].map(|path| directory.ensure_category(path));
    assert_eq!(
        (queries[0].index, queries[0].uncertainty),
        (7, UncertaintyKind::HalvesDisagree { top, bottom })
    );
    assert_eq!((queries.len(), queries[1].uncertainty), (3, UncertaintyKind::NearMargin));
}

#[test]
fn diverse_batch_has_no_duplicates() {
    // With one category all pages are equally uncertain, so only diversity distinguishes them.
    let snapshot = TestDirectory::from_listings(&[("Bread", &BREAD)]).fit_trainer().snapshot();
    let pool = ["sourdough", "sourdough", "yeast", "yeast"].map(create_page);
    let selects_duplicate = |diverse| {
        let selected = select_indices(
            &snapshot,
            QueryStrategy { use_diversity: diverse, ..QueryStrategy::MARGIN },
            &pool,
            2,
        );
        pool[selected[0]] == pool[selected[1]]
    };
    assert!(selects_duplicate(false) && !selects_duplicate(true));
}

#[test]
fn words_frequent_in_the_pool_are_selected_first() {
    let snapshot = create_directory().fit_trainer().snapshot();
    let pool = ["medieval pottery", "quantum lattice", "quantum spin", "quantum spin glass"];
    let selected = select_indices(&snapshot, QueryStrategy::BEST, &pool.map(create_page), 1);
    assert!(pool[selected[0]].starts_with("quantum spin"), "{selected:?}");
}

#[test]
fn empty_model_selects_every_page_once_and_a_blank_one_last() {
    let snapshot = Trainer::fit(&Tree::default(), &[], &Settings::default()).snapshot();
    assert_eq!(snapshot.select_queries(&[], 5), []);
    let pool = ["", "ünïcödé wörds", "日本語のページ"].map(create_page);
    let selected = select_indices(&snapshot, QueryStrategy::BEST, &pool, usize::MAX);
    std::assert_matches!(selected[..], [1, 2, 0] | [2, 1, 0]);
    assert_eq!(snapshot.select_queries(&pool, 0), []);
}
