//! The training vectors of one node.

use std::cell::RefCell;

use crate::features::Feature;
use crate::int_map::prefetch;

/// Prior probability that two pages with a feature have the same class.
const PRIOR_PURITY: f32 = 0.25;
/// Weight of `PRIOR_PURITY`, in pages.
const PRIOR_PSEUDO_COUNT: f32 = 3.0;

/// Features are renumbered, so that the node's weights stay in cache, and scaled by class purity:
/// "library" is discriminative at the root, but not under Programming.
pub struct NodeVectors {
    /// The vocabulary's id for each of the node's features.
    pub ids: Vec<u32>,
    /// Document frequency of each feature among the pages with a class.
    pub page_counts: Vec<f32>,
    /// The scale factor of each feature.
    pub scales: Vec<f32>,
    /// One representative scaled value of each feature.
    pub values: Vec<f32>,
    features: Vec<Feature>,
    starts: Vec<usize>,
}

/// The distribution of one feature over the classes.
#[derive(Clone, Copy, Default)]
struct ClassDistribution {
    pages: f32,
    /// Number of pairs of its pages that have the same class.
    pairs: f32,
    /// The class of its latest page, and its pages so far in that class.
    class: u32,
    in_class: f32,
}

impl NodeVectors {
    /// `pages` must be sorted by class. Pages without a class do not affect the scales. The
    /// vectors' root mean square norm is multiplied by `norm_factor`.
    pub fn new(
        pages: &[(&[Feature], Option<u32>)],
        vocabulary_size: usize,
        norm_factor: f32,
    ) -> Self {
        let mut vectors = Self::from_renumbered(pages, vocabulary_size);
        let mut distributions = vec![ClassDistribution::default(); vectors.ids.len()];
        for (index, &(_, class)) in pages.iter().enumerate() {
            let Some(class) = class else { continue };
            for feature in vectors.get_features(index) {
                let distribution = &mut distributions[feature.index()];
                let in_class = distribution.in_class * f32::from(distribution.class == class);
                let pages = distribution.pages + 1.0;
                let pairs = distribution.pairs + in_class;
                *distribution = ClassDistribution { pages, pairs, class, in_class: in_class + 1.0 };
            }
        }
        vectors.page_counts = distributions.iter().map(|distribution| distribution.pages).collect();
        vectors.rescale(
            distributions.iter().map(|distribution| distribution.compute_purity().sqrt()).collect(),
            norm_factor,
        );
        vectors
    }

    pub fn get_features(&self, index: usize) -> &[Feature] {
        &self.features[self.starts[index]..self.starts[index + 1]]
    }

    fn from_renumbered(pages: &[(&[Feature], Option<u32>)], vocabulary_size: usize) -> Self {
        thread_local! {
            /// The one-based local id of each feature. All zero between calls.
            static LOCAL_IDS: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
        }
        let entry_count: usize = pages.iter().map(|(features, _)| features.len()).sum();
        let mut ids = vec![0; entry_count.min(vocabulary_size) + 1];
        let mut features = Vec::with_capacity(entry_count);
        let mut starts = vec![0];
        LOCAL_IDS.with_borrow_mut(|local_ids| {
            local_ids.resize(vocabulary_size, 0);
            let mut count = 0;
            for (index, (page, _)) in pages.iter().enumerate() {
                if let Some((upcoming, _)) = pages.get(index + 2) {
                    prefetch_start(upcoming);
                }
                let start = features.len();
                features.extend_from_slice(page);
                page.iter().for_each(|feature| prefetch(local_ids, feature.index()));
                for feature in &mut features[start..] {
                    // Avoids a branch on whether the feature is new.
                    let local_id = &mut local_ids[feature.index()];
                    let is_new = u32::from(*local_id == 0);
                    ids[count as usize] = feature.id();
                    count += is_new;
                    *local_id += is_new * count;
                    *feature = feature.with_id(*local_id - 1);
                }
                starts.push(features.len());
            }
            ids.truncate(count as usize);
            ids.iter().for_each(|&id| local_ids[id as usize] = 0);
        });
        Self {
            ids,
            page_counts: Vec::new(),
            scales: Vec::new(),
            values: Vec::new(),
            features,
            starts,
        }
    }

    /// Applies `scales`, renormalized so that the root mean square norm changes by `norm_factor`.
    fn rescale(&mut self, mut scales: Vec<f32>, norm_factor: f32) {
        let mut before = f32::MIN_POSITIVE;
        let mut after = f32::MIN_POSITIVE;
        for feature in self.features.iter().step_by(self.features.len() / 20_000 + 1) {
            before += feature.value().powi(2);
            after += (feature.value() * scales[feature.index()]).powi(2);
        }
        let correction = norm_factor * (before / after).sqrt();
        scales.iter_mut().for_each(|scale| *scale *= correction);
        self.values = vec![0.0; scales.len()];
        for feature in &mut self.features {
            let value = feature.value() * scales[feature.index()];
            self.values[feature.index()] = value;
            *feature = Feature::new(feature.id(), value);
        }
        self.scales = scales;
    }
}

impl ClassDistribution {
    /// Returns the smoothed probability that two pages with the feature have the same class.
    fn compute_purity(&self) -> f32 {
        let pages = self.pages.max(1.0);
        (2.0 * self.pairs / pages + PRIOR_PSEUDO_COUNT * PRIOR_PURITY)
            / (pages - 1.0 + PRIOR_PSEUDO_COUNT)
    }
}

/// Prefetches the first cache lines of `features`. The hardware prefetcher loads the rest.
#[inline(always)]
pub fn prefetch_start(features: &[Feature]) {
    (0..8).for_each(|line| prefetch(features, 16 * line));
}
