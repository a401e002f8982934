//! Proposes subcategories for a large category.

use hamcod_core::Document;

use super::clusters::{Clusters, MIN_CLUSTER_SIZE, MembershipThresholds};
use super::cohesion::compute_cohesion;
use super::lsa::LsaModel;
use super::naming::ClusterLabeler;
use super::page::Page;
use crate::Model;

const MIN_PAGES: usize = 2 * MIN_CLUSTER_SIZE;
const MAX_SUBCATEGORIES: usize = 20;
const MAX_DIMENSIONS: usize = 24;
const THRESHOLDS: MembershipThresholds = MembershipThresholds { cosine: 0.5, cosine_gap: 0.1 };

#[derive(Clone, Debug, PartialEq)]
pub struct ProposedSubcategory {
    pub name: String,
    /// The most distinctive words, in their original spelling.
    pub terms: Vec<String>,
    /// Document indices, the most typical first.
    pub members: Vec<usize>,
    /// From 0 to 1.
    pub cohesion: f32,
}

impl Model {
    /// Returns the subcategories, largest first, omitting pages that fit none. The result is empty
    /// if there are too few pages or no significant word co-occurrence.
    pub fn propose_subcategories(&self, documents: &[Document]) -> Vec<ProposedSubcategory> {
        self.find_subcategories(documents)
            .filter(|subcategories| subcategories.len() > 1)
            .unwrap_or_default()
    }

    fn find_subcategories(&self, documents: &[Document]) -> Option<Vec<ProposedSubcategory>> {
        if documents.len() < MIN_PAGES {
            return None;
        }
        let embedder = self.embedder.as_deref();
        let pages =
            Page::from_documents(&documents.iter().collect::<Vec<_>>(), &self.lexicon, embedder);
        let pages: Vec<_> = pages.iter().collect();
        let dimensions = LsaModel::count_significant_dimensions(&pages, self)
            .filter(|&dimensions| dimensions > 1)?
            .min(MAX_DIMENSIONS);
        let lsa = LsaModel::fit(&pages, self)?;
        let points = lsa.project_pages(&pages);
        let counts = 2..=MAX_SUBCATEGORIES.min(dimensions + 1);
        let groups =
            Clusters::assign_points(&lsa.project_smoothed(&pages), dimensions, counts, THRESHOLDS);

        let mut labeler = ClusterLabeler::new(&pages, self, embedder);
        let to_subcategory = |members: Vec<usize>| {
            let cohesion = compute_cohesion(members.iter().map(|&page| points[page]))?;
            let label = labeler.label_cluster(&members, 0.0)?;
            Some(ProposedSubcategory { name: label.name, terms: label.terms, members, cohesion })
        };
        Some(groups.into_iter().filter_map(to_subcategory).collect())
    }
}
