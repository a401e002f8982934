//! Estimates how much a page's label would help to classify the rest of the pool. With short texts,
//! most errors come from words that are rare in labelled pages, so those frequent in the pool have
//! priority.

use foldhash::HashMap;

use super::candidate::Candidate;
use crate::training::TrainingSnapshot;

/// Pool weight of a stem that occurs in no other page of the pool.
const MIN_POOL_WEIGHT: f32 = 0.01;
/// A stem's gain is divided by `1 + labelled_count` to this power.
const SATURATION_EXPONENT: f32 = 1.5;

pub struct Coverage {
    stems: HashMap<u32, StemFrequency>,
}

#[derive(Clone, Copy, Default)]
struct StemFrequency {
    /// Sum of the squared uncertainties of the pool's pages with the stem.
    pool_weight: f32,
    /// Number of labelled or already selected pages with the stem.
    labelled_count: f32,
}

impl Coverage {
    pub fn new(pool: &[Candidate], snapshot: &TrainingSnapshot) -> Self {
        let vocabulary = &snapshot.model.vocabulary;
        let mut labelled_count = vec![0u32; vocabulary.len()];
        for page in snapshot.corpus.pages.values() {
            page.vector.features.iter().for_each(|feature| labelled_count[feature.index()] += 1);
        }
        let mut stems = HashMap::default();
        for candidate in pool {
            for stem in &candidate.stems {
                let frequency = stems.entry(stem.key).or_insert_with(|| {
                    let page_count =
                        vocabulary.get_id(stem.key).map_or(0, |id| labelled_count[id as usize]);
                    StemFrequency { pool_weight: 0.0, labelled_count: page_count as f32 }
                });
                frequency.pool_weight += candidate.uncertainty.powi(2);
            }
        }
        Self { stems }
    }

    pub fn compute_gain(&self, candidate: &Candidate) -> f32 {
        let gains = candidate.stems.iter().filter_map(|stem| {
            let StemFrequency { pool_weight, labelled_count } = self.stems.get(&stem.key)?;
            let other_weight = (pool_weight - candidate.uncertainty.powi(2)).max(MIN_POOL_WEIGHT);
            Some(stem.weight * other_weight / (1.0 + labelled_count).powf(SATURATION_EXPONENT))
        });
        gains.sum()
    }

    pub fn add_page(&mut self, candidate: &Candidate) {
        for stem in &candidate.stems {
            self.stems.entry(stem.key).or_default().labelled_count += 1.0;
        }
    }
}
