//! Proposed subcategories, and cohesion.

use hamcod_core::Tree;
use hamcod_learn::{Model, Settings, Trainer};

use crate::fixture::create_page;
use crate::mock_embedder::MockEmbedder;
use crate::synthetic::{generate_pages, generate_texts, is_topic_word};

#[test]
fn split_finds_the_topics_and_names_each_from_its_words() {
    let documents = [
        generate_pages(0, 60, 1),
        generate_pages(1, 45, 1),
        generate_pages(2, 30, 1),
        vec![create_page("")],
    ]
    .concat();
    let parts = Model::default().propose_subcategories(&documents);
    assert_eq!(parts, Model::default().propose_subcategories(&documents));
    assert_eq!(parts.len(), 3, "{parts:?}");
    for ((topic, part), expected_range) in (0..).zip(&parts).zip([0..60, 60..105, 105..135]) {
        assert!(part.members.iter().all(|member| expected_range.contains(member)), "{part:?}");
        assert!(part.members.len() * 10 >= expected_range.len() * 9, "{part:?}");
        assert!(part.name.split([',', ' ']).take(1).all(|word| is_topic_word(topic, word)));
        assert!(part.cohesion > 0.3 && part.terms.len() > 3, "{part:?}");
    }
}

#[test]
fn embeddings_assign_pages_that_share_no_word_with_the_others() {
    let generate_with_word = |topic, word| {
        generate_texts(topic, 40, 1)
            .into_iter()
            .map(move |text| create_page(&format!("{word} {word} {text}")))
    };
    let documents: Vec<_> = generate_with_word(0, "dough")
        .chain(generate_with_word(1, "racket"))
        .chain([create_page("brioche")])
        .collect();
    let is_grouped_with_first = |model: &Model| {
        let parts = model.propose_subcategories(&documents);
        assert_eq!(parts.len(), 2, "{parts:?}");
        parts
            .into_iter()
            .find(|part| part.members.contains(&80))
            .map(|part| part.members.contains(&0))
    };
    let trainer = Trainer::fit_with_embedder(
        &Tree::default(),
        &[],
        &Settings::default(),
        Some(MockEmbedder::with_name("a")),
    );
    assert_eq!(
        (is_grouped_with_first(&Model::default()), is_grouped_with_first(&trainer.model())),
        (None, Some(true))
    );
}

#[test]
fn pages_on_one_topic_or_too_few_are_not_split() {
    let too_few = [generate_pages(0, 3, 1), generate_pages(1, 3, 1)].concat();
    let copies = vec![create_page("the same words again"); 50];
    let blanks = vec![create_page(""); 50];
    for documents in [generate_pages(0, 200, 1), too_few, copies, blanks, Vec::new()] {
        assert_eq!(Model::default().propose_subcategories(&documents), []);
    }
}

/// Copies of a few pages give the SVD a matrix of low rank, and k-means fewer points than clusters.
#[test]
fn duplicates_of_one_page_stay_together() {
    let mut part_count = 0;
    for seed in 0..40 {
        let topic_count = 2 + seed as usize % 5;
        let copies = 4 + seed as usize;
        let originals = (0..topic_count as u64).flat_map(|topic| generate_pages(topic, 1, seed));
        let documents: Vec<_> = originals.flat_map(|page| vec![page; copies]).collect();
        for part in Model::default().propose_subcategories(&documents) {
            assert_eq!(part.members.len() % copies, 0, "{part:?}");
            part_count += 1;
        }
    }
    assert!(part_count > 0);
}

#[test]
fn mixed_category_is_less_cohesive_than_a_pure_one() {
    let mixed = (1..6).flat_map(|topic| generate_pages(topic, 8, 1)).collect();
    let groups = [
        generate_pages(0, 40, 1),
        mixed,
        generate_pages(7, 2, 1),
        vec![create_page(""); 5],
        Vec::new(),
    ];
    let cohesions = Model::default().compute_cohesions(&groups);
    let [Some(pure), Some(mixed), None, None, None] = cohesions[..] else {
        panic!("{cohesions:?}");
    };
    assert!(pure > mixed + 0.15 && pure <= 1.0, "{cohesions:?}");
}
