//! Tests of the code paths for very large directories.

use hamcod_core::{CategoryPath, Provenance};

use super::*;

fn ensure_town(tree: &mut Tree, region: usize, town: usize) -> CategoryId {
    let names = [format!("Land{region}"), format!("Town{town}")];
    tree.get_or_create_path(
        &CategoryPath::new(names.iter().map(String::as_str)).expect("a valid path"),
    )
}

fn make_document(description: &str) -> Document {
    Document { description: description.into(), ..Document::default() }
}

fn make_example(description: &str, category: CategoryId, provenance: Provenance) -> Example {
    let document = make_document(description);
    Example {
        page: document.id(),
        document,
        label: TrainingLabel::Positive(vec![(category, provenance)]),
    }
}

/// Generates enough regions for the root to be patched, with two towns each.
fn generate_dataset() -> (Tree, Vec<Example>) {
    let mut tree = Tree::default();
    let example = |number: usize| {
        let region = number % 400;
        let town = number / 400 % 2;
        let text = format!("Visit {number}ville in county{region} on river{town}");
        make_example(&text, ensure_town(&mut tree, region, town), Provenance::Imported)
    };
    let examples = (0..8000).map(example).collect();
    (tree, examples)
}

fn predict_category(trainer: &Trainer, text: &str) -> CategoryId {
    trainer.model.classify(&make_document(text), &[]).get_top_proposal().category
}

fn is_patched(trainer: &Trainer) -> bool {
    let root = trainer.model.classifiers.get(CategoryId::ROOT).expect("it has children");
    !(root.recent.pages.is_empty() && root.recent.names.is_empty())
}

fn serialize_model(trainer: &Trainer) -> Vec<u8> {
    let mut bytes = Vec::new();
    trainer.model.write(&mut bytes).expect("a vector takes any write");
    bytes
}

#[test]
fn reduced_budget_shrinks_model_and_keeps_predictions() {
    let (mut tree, examples) = generate_dataset();
    let [standard, reduced] = [MemoryBudget::Standard, MemoryBudget::Reduced].map(|budget| {
        Trainer::fit_with_budget(budget, &tree, &examples, &Settings::default(), None)
    });
    assert!(2 * serialize_model(&reduced).len() < serialize_model(&standard).len());
    let loaded = Model::read(&serialize_model(&reduced)[..], None).expect("just written");
    for region in 0..400 {
        let answer = loaded.classify(&make_document(&format!("county{region} river1")), &[]);
        assert_eq!(answer.get_top_proposal().category, ensure_town(&mut tree, region, 1));
    }
}

#[test]
fn patched_node_adds_and_removes_examples_after_resume() {
    let (mut tree, mut examples) = generate_dataset();
    let mut first = Trainer::fit(&tree, &examples, &Settings::default());
    let [original, corrected] = [3, 25].map(|region| ensure_town(&mut tree, region, 0));
    let texts = ["A fair in county3 on river0", "A market in county3 on river0"];
    let [fair, market] = texts.map(|text| make_example(text, corrected, Provenance::Chosen));
    let parent = tree.parent(corrected).expect("a land");
    assert_eq!(first.update(&tree, vec![Update::Upsert(fair.clone())]), [CategoryId::ROOT, parent]);
    assert!(is_patched(&first));
    assert_eq!(predict_category(&first, texts[0]), corrected);
    assert_eq!(predict_category(&first, "Visit 3ville in county3 on river0"), original);

    examples.push(fair.clone());
    let loaded = Arc::new(Model::read(&serialize_model(&first)[..], None).expect("just written"));
    let resumed = Trainer::resume(loaded, &tree, examples.chunks(3000));
    for mut trainer in [first, resumed] {
        trainer.update(&tree, vec![Update::Upsert(market.clone())]);
        assert_eq!(texts.map(|text| predict_category(&trainer, text)), [corrected; 2]);
        trainer.update(&tree, [&fair, &market].map(|item| Update::Remove(item.page)).to_vec());
        assert_eq!(texts.map(|text| predict_category(&trainer, text)), [original; 2]);
    }
}

#[test]
fn large_node_is_patched_for_new_name_and_retrained_for_new_structure() {
    let (mut tree, examples) = generate_dataset();
    let mut trainer = Trainer::fit(&tree, &examples, &Settings::default());
    let new = ensure_town(&mut tree, 7, 555);
    trainer.update(&tree, Vec::new());
    assert!(is_patched(&trainer));
    assert_eq!(predict_category(&trainer, "Town555"), new);

    let moved = ensure_town(&mut tree, 9, 0);
    let region = ensure_town(&mut tree, 7, 0);
    let mut categories: Vec<_> = tree.categories().cloned().collect();
    categories.iter_mut().filter(|item| item.id == moved).for_each(|item| item.parent = region);
    let mut tree = Tree::from_categories(categories).expect("still a tree");
    trainer.update(&tree, Vec::new());
    assert!(!is_patched(&trainer));
    assert_eq!(predict_category(&trainer, "Visit 9ville in county9 on river0"), moved);

    let new = ensure_town(&mut tree, 777, 0);
    trainer.update(&tree, Vec::new());
    assert!(!is_patched(&trainer));
    assert_eq!(predict_category(&trainer, "Land777"), new);
}

#[test]
fn batched_audit_holds_out_each_page_once_and_proposes_across_batches() {
    let mut tree = Tree::default();
    let text = |number, region, town| {
        format!("Visit {number}ville in county{region} near hill{region} and brook{region}x{town}")
    };
    let mut examples: Vec<_> = (0..600)
        .map(|number| {
            let region = number % 6;
            let town = number / 6 % 2;
            make_example(
                &text(number, region, town),
                ensure_town(&mut tree, region, town),
                Provenance::Imported,
            )
        })
        .collect();
    let [correct, wrong] = [0, 5].map(|region| ensure_town(&mut tree, region, 0));
    let region = tree.parent(correct).expect("a land");
    let mislabelled = make_example(&text(600, 0, 0), wrong, Provenance::Imported);
    examples.extend([
        mislabelled.clone(),
        make_example("All about county0", region, Provenance::Chosen),
    ]);
    let snapshot = Trainer::fit(&tree, &examples, &Settings::default()).snapshot();
    // With the smallest batches, each region is a sampled large node too.
    for batch_page_count in [PAGES_PER_BATCH, 250, 60] {
        let review = snapshot.audit_labels_in_batches(&tree, batch_page_count);
        let counted =
            |node| review.confusion_matrices[&node].cells.iter().map(|cell| cell.2).sum::<u32>();
        assert_eq!([CategoryId::ROOT, region].map(counted), [602, 101], "{batch_page_count}");
        let disputes =
            review.mislabels.iter().map(|item| (item.page, item.listed, item.proposed.category));
        assert_eq!(
            disputes.collect::<Vec<_>>(),
            [(mislabelled.page, wrong, correct)],
            "{batch_page_count}"
        );
    }
}
