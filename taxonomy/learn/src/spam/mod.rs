//! The spam classifier: one SVM of spam against legitimate submissions (ham) and listings.

mod ngrams;

use hamcod_core::Document;

use self::ngrams::extract_ngrams;
use crate::binary_svm::{BinarySample, BinarySvm, compute_squared_norm};
use crate::budget::MemoryBudget;
use crate::features::{DocumentFrequencies, Feature, Term, Vocabulary};

const MIN_SPAM_EXAMPLES: usize = 3;
/// All listings together weigh at most as much as this many submissions. They differ in style from
/// what visitors write, so at full weight the SVM learns that every informal text is spam.
const MAX_TOTAL_LISTING_WEIGHT: f32 = 35.0;
const PASSES: usize = 10;
/// The threshold applies to the margin without the intercept, so that a text of unknown n-grams
/// passes however much of the training data is spam.
const MIN_THRESHOLD: f32 = 0.15;
/// Added to `MIN_THRESHOLD`, scaled by the square root of spam's fraction of the training weight.
/// The less ham there is, the more of ordinary language the SVM attributes to spam.
const MAX_THRESHOLD_INCREASE: f32 = 0.58;

/// The default flags nothing.
#[derive(Debug, Default)]
pub struct SpamClassifier {
    vocabulary: Vocabulary,
    svm: BinarySvm,
    threshold: f32,
}

impl SpamClassifier {
    /// `spam` and `ham` are submissions. `listings` supplement `ham`, of which a new directory has
    /// little. With fewer than three `spam` documents, the result flags nothing.
    pub fn fit(spam: &[Document], ham: &[Document], listings: &[Document]) -> Self {
        if spam.len() < MIN_SPAM_EXAMPLES {
            return Self::default();
        }
        let submission_terms = spam.iter().chain(ham).map(extract_ngrams);
        let listing_terms = listings.iter().map(|listing| extract_ngrams(&to_submission(listing)));
        let terms: Vec<_> = submission_terms.chain(listing_terms).collect();
        let mut frequencies = DocumentFrequencies::default();
        terms.iter().for_each(|terms| frequencies.add_page(terms));
        terms[..spam.len()].iter().for_each(|terms| frequencies.pin_terms(terms));
        let vocabulary = Vocabulary::new(frequencies, MemoryBudget::Standard);
        let vectors: Vec<_> =
            terms.into_iter().map(|terms| vectorize_terms(&vocabulary, &terms)).collect();

        let listing_weight = (MAX_TOTAL_LISTING_WEIGHT / listings.len() as f32).min(1.0);
        let samples: Vec<_> = (vectors.iter().enumerate())
            .map(|(index, features)| BinarySample {
                features,
                squared_norm: compute_squared_norm(features),
                is_positive: index < spam.len(),
                cost: if index < spam.len() + ham.len() { 1.0 } else { listing_weight },
            })
            .collect();
        let total_weight: f32 = samples.iter().map(|sample| sample.cost).sum();
        let spam_fraction = spam.len() as f32 / total_weight;
        Self {
            svm: train_svm(&samples, vocabulary.len()),
            vocabulary,
            threshold: MIN_THRESHOLD + MAX_THRESHOLD_INCREASE * spam_fraction.sqrt(),
        }
    }

    /// Whether `document` is classified as spam.
    pub fn is_spam(&self, document: &Document) -> bool {
        let features = vectorize_terms(&self.vocabulary, &extract_ngrams(document));
        self.svm.compute_dot_product(&features) > self.threshold
    }
}

/// Keeps only the fields that a visitor would submit for `listing`.
fn to_submission(listing: &Document) -> Document {
    Document {
        url: listing.url.clone(),
        title: listing.title.clone(),
        description: listing.summary(),
        ..Document::default()
    }
}

fn train_svm(samples: &[BinarySample], feature_count: usize) -> BinarySvm {
    let mut svm = BinarySvm::new(vec![0.0; feature_count]);
    let mut samples: Vec<_> = samples.iter().map(|&sample| (sample, 0.0)).collect();
    let mut rng = fastrand::Rng::with_seed(0);
    for _ in 0..PASSES {
        rng.shuffle(&mut samples);
        samples.iter_mut().for_each(|(sample, dual)| svm.update_dual(*sample, dual));
    }
    svm
}

fn vectorize_terms(vocabulary: &Vocabulary, terms: &[Term]) -> Vec<Feature> {
    let mut vector = Vec::new();
    vocabulary.vectorize(terms, &mut vector);
    vector
}
