//! The precision target, on generated pages whose topic is often ambiguous.

use hamcod_core::{CategoryPath, Document};
use hamcod_learn::{LabelledDocument, Settings, Trainer, build_examples, evaluate};

use crate::fixture::create_page;

/// Four branches of four leaves. Each word is drawn from the page's leaf, its branch, or any leaf.
fn generate_rows(count: usize, seed: u64) -> Vec<LabelledDocument> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut row = || {
        let leaf = rng.u32(..16);
        let mut word = || {
            let topic = [leaf, leaf / 4 * 4 + rng.u32(..4), rng.u32(..16)][rng.usize(..3)];
            format!("{} ", (topic * 20 + rng.u32(..20)).wrapping_mul(2_654_435_761) >> 12)
        };
        let document = create_page(&(0..8).map(|_| word()).collect::<String>());
        let category = CategoryPath::new([leaf / 4, leaf % 4].map(|name| name.to_string()));
        LabelledDocument { document, category: category.expect("a valid path") }
    };
    (0..count).map(|_| row()).collect()
}

#[test]
fn precision_target_is_met_at_the_cost_of_depth() {
    let [loose, strict] = [0.85, 0.97].map(|precision| {
        let settings = Settings { precision, ..Settings::default() };
        let scores =
            evaluate(generate_rows(6000, 1), Vec::new(), generate_rows(3000, 2), &settings);
        assert!(scores.precision > f64::from(precision) * 100.0 - 2.0, "{scores:?}");
        scores
    });
    assert!(loose.exact < 85.0, "the pages are too easy to test anything: {loose:?}");
    assert!(loose.useful_depth > strict.useful_depth + 5.0, "{loose:?} {strict:?}");
    assert!(strict.useful_depth > 50.0, "{strict:?}");
}

#[test]
fn branch_can_raise_its_precision_target_without_retraining() {
    let (mut tree, examples) = build_examples(generate_rows(3000, 1), Vec::new());
    let mut trainer = Trainer::fit(&tree, &examples, &Settings::default());
    let documents: Vec<Document> =
        generate_rows(1000, 2).into_iter().map(|row| row.document).collect();
    let before = trainer.model().classify_all(&documents);

    let mut strict = tree.categories().next().cloned().expect("a top category");
    let branch = strict.id;
    strict.precision = Some(0.99);
    tree.upsert_category(strict);
    assert_eq!(trainer.update(&tree, Vec::new()), []);
    let after = trainer.model().classify_all(&documents);
    let changed: Vec<_> =
        before.iter().zip(&after).filter(|(a, b)| a.assigned != b.assigned).collect();
    assert!(changed.len() > 20);
    for (before, after) in changed {
        assert!(tree.is_within(before.assigned.category, branch));
        assert!(tree.is_within(before.assigned.category, after.assigned.category));
    }
}

#[test]
fn metrics_match_their_definitions() {
    let row = |path: &str, text: &str| LabelledDocument {
        document: create_page(text),
        category: path.parse().expect("a valid path"),
    };
    let train =
        (0..20).flat_map(|_| [row("T/A/X", "apple"), row("T/A/Y", "pear"), row("T/B", "oak")]);
    let test =
        vec![row("T/A/X", "apple"), row("T/A/X", "pear"), row("T/B", "oak"), row("T/B", "zxqv")];
    let scores = evaluate(train.collect(), Vec::new(), test, &Settings::default());
    assert_eq!((scores.exact, scores.top_level, scores.hierarchical_f1), (50.0, 75.0, 77.78));
    assert_eq!((scores.filed, scores.precision, scores.useful_depth), (75.0, 66.67, 50.0));
}
