//! Positive-unlabelled learning by nearest neighbours.
//!
//! A page's *support* is the share of its nearest neighbours, among exemplars and unlabelled pages,
//! that are exemplars of its predicted branch. Pages on a topic that the directory lacks are each
//! other's neighbours, and so have little.

use foldhash::HashMap;
use hamcod_core::CategoryId;
use rayon::prelude::*;

use super::exemplars::CompactVector;
use super::mixture::Normal;
use crate::simd::dispatch_simd;
use crate::svm::QuantizedVector;

const NEIGHBOUR_COUNT: usize = 20;
/// The weight of the cosine by embeddings, where that by terms has 1.
const EMBEDDING_WEIGHT: f32 = 0.67;
/// Support is relative to that of this many nearest exemplars of the branch. A batch that is all about one
/// category dilutes both alike, and so is not taken for off topic.
const REFERENCE_EXEMPLAR_COUNT: usize = 10;
/// Added to both supports, so that their ratio tends to 1 where exemplars are too sparse to tell.
const SUPPORT_SMOOTHING: f32 = 0.1;
/// A branch with fewer exemplars gives too little support to tell its pages from others.
const MIN_BRANCH_EXEMPLARS: usize = 3;
const PRIOR_SUPPORT: Normal = Normal { mean: 1.0, deviation: 0.5 };
/// Where categories are far apart, all exemplars have full support, though new pages do not.
const MIN_SUPPORT_DEVIATION: f32 = 0.25;
const PRIOR_EXEMPLAR_COUNT: f32 = 2.0;
/// Few off-topic pages have a higher relative support.
const HIGH_SUPPORT: f32 = 0.9;
/// The on-topic share that those few amount to.
const SHARE_BIAS: f32 = 0.1;
const MIN_HIGH_SUPPORT_RATE: f32 = 0.1;

#[derive(Clone, Copy)]
pub struct Support {
    pub absolute: f32,
    /// The absolute support of the branch's nearest exemplars.
    pub reference: f32,
    /// The ratio of the two, scaled so that its mean among exemplars is 1.
    pub relative: f32,
}

impl Support {
    pub fn is_high(self) -> bool {
        self.relative > HIGH_SUPPORT
    }
}

/// The points are the exemplars, followed by the unlabelled pages.
pub struct NeighbourIndex {
    /// For each feature id, the points that have it and their values.
    postings: HashMap<u32, Vec<(u32, f32)>>,
    /// The mean of the points' embeddings.
    centre: Vec<f32>,
    /// One for each point.
    centered_embeddings: Vec<QuantizedVector>,
    /// One for each exemplar.
    branches: Vec<CategoryId>,
    /// One for each exemplar, before it is made relative.
    exemplar_supports: Vec<f32>,
    /// Of the exemplars' relative supports.
    distribution: Normal,
    /// How often an on-topic page has a high support.
    high_support_rate: f32,
}

/// What is kept of one point's cosines to all others.
struct Neighbourhood {
    support: f32,
    /// Indices and weights.
    nearest_exemplars: Vec<(usize, f32)>,
    /// Whether the nearest of all exemplars is in the branch.
    is_nearest_in_branch: bool,
}

impl NeighbourIndex {
    /// Each exemplar comes with its branch.
    pub fn new<'a>(
        exemplars: &[(CategoryId, &'a CompactVector)],
        unlabelled: impl Iterator<Item = &'a CompactVector>,
    ) -> Self {
        let points: Vec<_> =
            exemplars.iter().map(|&(_, vector)| vector).chain(unlabelled).collect();
        let mut postings = HashMap::<_, Vec<_>>::default();
        for (index, point) in (0..).zip(&points) {
            for feature in &point.features {
                postings.entry(feature.id()).or_default().push((index, feature.value()));
            }
        }
        let centre = compute_mean_embedding(&points);
        let mut this = Self {
            postings,
            centered_embeddings: points.iter().map(|point| center(point, &centre)).collect(),
            centre,
            branches: exemplars.iter().map(|&(branch, _)| branch).collect(),
            exemplar_supports: Vec::new(),
            distribution: PRIOR_SUPPORT,
            high_support_rate: 1.0,
        };
        let neighbourhoods: Vec<_> = (exemplars.par_iter().enumerate())
            .map(|(index, &(branch, vector))| this.find_neighbourhood(vector, branch, Some(index)))
            .collect();
        this.exemplar_supports = neighbourhoods.iter().map(|found| found.support).collect();
        let supports: Vec<_> =
            neighbourhoods.iter().map(|found| this.to_support(found).relative).collect();
        this.distribution = Normal::fit(&supports, PRIOR_SUPPORT, PRIOR_EXEMPLAR_COUNT);
        // An unlabelled page is judged in its predicted branch, so it compares with the exemplars
        // that would be predicted correctly.
        let comparable = neighbourhoods.iter().filter(|found| found.is_nearest_in_branch);
        let comparable: Vec<_> = comparable.map(|found| this.to_support(found)).collect();
        this.high_support_rate = compute_high_rate(&comparable).max(MIN_HIGH_SUPPORT_RATE);
        this
    }

    /// Estimates the on-topic share of unlabelled pages by comparing their upper tail with the
    /// exemplars'. The result can lie outside `0..=1`.
    pub fn estimate_share(&self, supports: &[Support]) -> f32 {
        compute_high_rate(supports) / self.high_support_rate - SHARE_BIAS
    }

    pub fn compute_mean_exemplar_support(&self) -> f32 {
        self.exemplar_supports.iter().sum::<f32>() / self.exemplar_supports.len().max(1) as f32
    }

    /// The deviation of the relative support among exemplars.
    pub fn get_support_deviation(&self) -> f32 {
        (self.distribution.deviation / self.distribution.mean).max(MIN_SUPPORT_DEVIATION)
    }

    /// Returns `None` if `branch` has too few exemplars. `unlabelled_index` is set if the page is one
    /// of the index's own.
    pub fn compute_support(
        &self,
        vector: &CompactVector,
        branch: CategoryId,
        unlabelled_index: Option<usize>,
    ) -> Option<Support> {
        self.branches.iter().filter(|&&other| other == branch).nth(MIN_BRANCH_EXEMPLARS - 1)?;
        let own_index = unlabelled_index.map(|index| self.branches.len() + index);
        Some(self.to_support(&self.find_neighbourhood(vector, branch, own_index)))
    }

    fn to_support(&self, neighbourhood: &Neighbourhood) -> Support {
        let Neighbourhood { support, nearest_exemplars, .. } = neighbourhood;
        let reference =
            compute_weighted_mean(nearest_exemplars, |index| self.exemplar_supports[index]);
        let ratio = (support + SUPPORT_SMOOTHING) / (reference + SUPPORT_SMOOTHING);
        Support { absolute: *support, reference, relative: ratio / self.distribution.mean }
    }

    fn find_neighbourhood(
        &self,
        vector: &CompactVector,
        branch: CategoryId,
        own_index: Option<usize>,
    ) -> Neighbourhood {
        let cosines = self.compute_cosines(vector);
        let is_supporting = |index: usize| self.branches.get(index) == Some(&branch);
        let others = (0..cosines.len()).filter(|&index| Some(index) != own_index);
        let neighbours = find_nearest(others.clone(), &cosines, NEIGHBOUR_COUNT);
        let exemplars = others.take_while(|&index| index < self.branches.len());
        let nearest = exemplars.clone().max_by(|&a, &b| cosines[a].total_cmp(&cosines[b]));
        let exemplars = exemplars.filter(|&index| is_supporting(index));
        Neighbourhood {
            is_nearest_in_branch: nearest.is_some_and(is_supporting),
            support: compute_weighted_mean(&neighbours, |index| is_supporting(index).into()),
            nearest_exemplars: find_nearest(exemplars, &cosines, REFERENCE_EXEMPLAR_COUNT),
        }
    }

    /// Returns, for each point, the weighted sum of the cosines by terms and by embeddings.
    fn compute_cosines(&self, vector: &CompactVector) -> Vec<f32> {
        let embedding = center(vector, &self.centre);

        let mut cosines = Vec::with_capacity(self.centered_embeddings.len());
        dispatch_simd(
            #[inline(always)]
            || {
                for other in &self.centered_embeddings {
                    cosines.push(EMBEDDING_WEIGHT * embedding.cosine(other));
                }
            },
        );
        for feature in &vector.features {
            for &(index, value) in self.postings.get(&feature.id()).into_iter().flatten() {
                cosines[index as usize] += feature.value() * value;
            }
        }
        cosines
    }
}

/// Returns the `count` of `indices` with the highest cosines, each with its weight.
fn find_nearest(
    indices: impl Iterator<Item = usize>,
    cosines: &[f32],
    count: usize,
) -> Vec<(usize, f32)> {
    let mut indices: Vec<_> = indices.collect();
    if indices.len() > count {
        indices.select_nth_unstable_by(count, |&a, &b| cosines[b].total_cmp(&cosines[a]));
    }
    indices.iter().take(count).map(|&index| (index, cosines[index].max(0.0).powi(2))).collect()
}

fn compute_high_rate(supports: &[Support]) -> f32 {
    supports.iter().filter(|support| support.is_high()).count() as f32
        / supports.len().max(1) as f32
}

fn compute_weighted_mean(points: &[(usize, f32)], get_value: impl Fn(usize) -> f32) -> f32 {
    let total_weight: f32 = points.iter().map(|&(_, weight)| weight).sum();
    let sum: f32 = points.iter().map(|&(index, weight)| weight * get_value(index)).sum();
    sum / total_weight.max(f32::MIN_POSITIVE)
}

fn center(vector: &CompactVector, centre: &[f32]) -> QuantizedVector {
    vector
        .get_embedding()
        .map_or_default(|embedding| QuantizedVector::from_centered(centre, &embedding))
}

fn compute_mean_embedding(points: &[&CompactVector]) -> Vec<f32> {
    let embeddings: Vec<_> = points.iter().filter_map(|point| point.get_embedding()).collect();
    let mut mean = vec![0.0; embeddings.first().map_or(0, |first| first.0.len())];
    for embedding in &embeddings {
        let scale = embedding.unit_scale() / embeddings.len() as f32;
        mean.iter_mut().zip(&*embedding.0).for_each(|(sum, &byte)| *sum += f32::from(byte) * scale);
    }
    mean
}
