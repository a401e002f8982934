//! The spam classifier.

use hamcod_core::Document;
use hamcod_learn::SpamClassifier;

use crate::fixture::create_page;
use crate::synthetic::{generate_pages, generate_texts};

const SPAM_TOPIC: u64 = 9;

fn generate_ham(count: usize, seed: u64) -> Vec<Document> {
    (0..4).flat_map(|topic| generate_pages(topic, count, seed)).collect()
}

fn count_flagged(classifier: &SpamClassifier, documents: &[Document]) -> usize {
    documents.iter().filter(|document| classifier.is_spam(document)).count()
}

#[test]
fn flags_similar_spam_and_no_ham() {
    let classifier =
        SpamClassifier::fit(&generate_pages(SPAM_TOPIC, 10, 1), &generate_ham(50, 1), &[]);
    assert!(count_flagged(&classifier, &generate_pages(SPAM_TOPIC, 50, 2)) >= 48);
    assert_eq!(count_flagged(&classifier, &generate_ham(50, 2)), 0);
}

#[test]
fn unrelated_pages_pass_after_training_on_spam_only() {
    let classifier = SpamClassifier::fit(&generate_pages(SPAM_TOPIC, 30, 1), &[], &[]);
    assert_eq!(
        count_flagged(&classifier, &[create_page(""), create_page("Sourdough bread recipes")]),
        0
    );
}

#[test]
fn flags_nothing_with_too_few_spam_examples() {
    let spam = generate_pages(SPAM_TOPIC, 2, 1);
    assert_eq!(count_flagged(&SpamClassifier::fit(&spam, &generate_ham(10, 1), &[]), &spam), 0);
    assert_eq!(count_flagged(&SpamClassifier::default(), &spam), 0);
}

#[test]
fn three_examples_suffice_for_repeats() {
    let spam = generate_pages(SPAM_TOPIC, 3, 1);
    for listings in [generate_ham(250, 1), generate_ham(5, 1)] {
        let classifier = SpamClassifier::fit(&spam, &[], &listings);
        assert_eq!(count_flagged(&classifier, &spam), 3);
        assert_eq!(count_flagged(&classifier, &generate_ham(50, 2)), 0);
    }
}

#[test]
fn ham_in_the_style_of_spam_passes_after_training_on_listings() {
    // Words that all submissions use, and no listing does.
    const STYLE_TOPIC: u64 = 8;
    let generate_submissions = |topic, seed| -> Vec<_> {
        let style_texts = generate_texts(STYLE_TOPIC, 100, seed);
        (generate_texts(topic, 100, seed).iter().zip(style_texts))
            .map(|(text, style_text)| create_page(&format!("{text} {style_text}")))
            .collect()
    };
    let spam = generate_submissions(SPAM_TOPIC, 1);
    let classifier = SpamClassifier::fit(&spam, &[], &generate_ham(250, 1));
    assert!(count_flagged(&classifier, &generate_submissions(SPAM_TOPIC, 2)) >= 95);
    assert_eq!(count_flagged(&classifier, &generate_submissions(7, 3)), 0);
}

#[test]
fn stop_words_and_number_formats_identify_spam() {
    let generate_messages = |suffix: &str, seed| -> Vec<_> {
        let pages = generate_ham(5, seed);
        pages.iter().map(|page| create_page(&format!("{} {suffix}", page.description))).collect()
    };
    let classifier = SpamClassifier::fit(
        &generate_messages("this is just for you: £150!!", 1),
        &generate_messages("and then there were 150", 2),
        &[],
    );
    let spam = generate_messages("This is just for you: £275!!", 3);
    assert_eq!(count_flagged(&classifier, &spam), spam.len());
    assert_eq!(count_flagged(&classifier, &generate_messages("and then there were 275", 4)), 0);
}
