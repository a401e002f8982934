//! Audits listings by cross-validation.

use std::collections::BTreeMap;

use foldhash::HashMap;
use hamcod_core::{CategoryId, PageId, Proposal, Provenance, TrainingLabel, Tree};
use rayon::prelude::*;

use super::ConfusionMatrix;
use crate::model::{MarginComparison, Predictor, compute_step_cost};
use crate::svm::Polarity;
use crate::training::{
    NodeTarget, PAGES_PER_BATCH, TrainingPage, TrainingSnapshot, collect_label_targets,
    for_each_held_out_batch,
};
use crate::{CategoryPrediction, Model};

const MAX_MISLABELS: usize = 2000;
/// Minimum confidence of the proposed category.
const MIN_CONFIDENCE: f32 = 0.5;
/// Minimum amount by which the cost of the listing's path exceeds that of the best path.
const MIN_EXCESS_COST: f32 = 3.0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LabelAudit {
    /// Sorted by descending probability of a wrong label.
    pub mislabels: Vec<SuspectedMislabel>,
    /// One matrix for each category with more than one class.
    pub confusion_matrices: BTreeMap<CategoryId, ConfusionMatrix>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SuspectedMislabel {
    pub page: PageId,
    pub listed: CategoryId,
    pub proposed: Proposal,
}

/// A node on a page's path, its actual class and its predicted class.
type NodeOutcome = [CategoryId; 3];

/// The result for one held-out page.
#[derive(Default)]
struct PageAudit {
    outcomes: Vec<NodeOutcome>,
    /// Each with its ranking score.
    mislabels: Vec<(f32, SuspectedMislabel)>,
}

impl TrainingSnapshot {
    /// Retrains the tree once per fold. `tree` may be newer than the snapshot.
    pub fn audit_labels(&self, tree: &Tree) -> LabelAudit {
        self.audit_labels_in_batches(tree, PAGES_PER_BATCH)
    }

    pub(crate) fn audit_labels_in_batches(&self, tree: &Tree, batch_page_count: u32) -> LabelAudit {
        let mut counts = BTreeMap::<_, u32>::new();
        let mut mislabels = Vec::new();
        for_each_held_out_batch(
            tree,
            &self.corpus,
            &self.model,
            batch_page_count,
            |model, pages| {
                let audits = pages.par_iter().map_init(
                    || PageAuditor::new(tree, model),
                    |auditor, &(id, page)| auditor.audit_page(id, page),
                );
                for audit in audits.collect::<Vec<_>>() {
                    audit.outcomes.into_iter().for_each(|key| *counts.entry(key).or_default() += 1);
                    mislabels.extend(audit.mislabels);
                }
            },
        );
        mislabels.sort_by(|a, b| b.0.total_cmp(&a.0));
        let strongest = mislabels.into_iter().take(MAX_MISLABELS).map(|(_, mislabel)| mislabel);
        LabelAudit {
            mislabels: strongest.collect(),
            confusion_matrices: build_confusion_matrices(tree, &self.model, &counts),
        }
    }
}

fn build_confusion_matrices(
    tree: &Tree,
    model: &Model,
    counts: &BTreeMap<NodeOutcome, u32>,
) -> BTreeMap<CategoryId, ConfusionMatrix> {
    let build_matrix = |category| {
        let node = model.classifiers.get(category).filter(|node| node.weights.is_some())?;
        let mut classes: Vec<_> = node.classes.iter().map(|class| class.category).collect();
        classes.retain(|&id| {
            id == category || tree.get(id).is_some_and(|child| child.parent == category)
        });
        let indices = classes.iter().copied().zip(0..).collect::<HashMap<_, _>>();
        let node_counts = counts.range([category, CategoryId::ROOT, CategoryId::ROOT]..);
        let to_cell = |([_, actual, predicted], &count): (&NodeOutcome, _)| {
            Some((*indices.get(actual)?, *indices.get(predicted)?, count))
        };
        let mut cells: Vec<_> =
            node_counts.take_while(|(key, _)| key[0] == category).filter_map(to_cell).collect();
        cells.sort_unstable();
        let has_parent_class = classes.last() == Some(&category);
        Some((category, ConfusionMatrix { classes, cells, has_parent_class }))
    };
    tree.subtree(CategoryId::ROOT).filter_map(build_matrix).collect()
}

/// Audits pages sequentially, reusing its buffers.
struct PageAuditor<'a> {
    tree: &'a Tree,
    model: &'a Model,
    predictor: Predictor<'a>,
    targets: Vec<NodeTarget>,
    /// One for each multi-class node on the page's labelled paths.
    comparisons: Vec<(NodeTarget, MarginComparison)>,
    margins: Vec<f32>,
}

impl<'a> PageAuditor<'a> {
    fn new(tree: &'a Tree, model: &'a Model) -> Self {
        Self {
            tree,
            model,
            predictor: Predictor::new(model),
            targets: Vec::new(),
            comparisons: Vec::new(),
            margins: Vec::new(),
        }
    }

    fn audit_page(&mut self, id: PageId, page: &'a TrainingPage) -> PageAudit {
        let input = page.vector.as_input();
        collect_label_targets(self.tree, &page.label, &mut self.targets);
        let steps = self.targets.iter().filter(|target| target.polarity == Polarity::Positive);
        self.comparisons.clear();
        self.comparisons.extend(steps.filter_map(|&target| {
            let node = self.model.classifiers.get(target.node)?;
            Some((target, node.compare_margins(target.class, input, &mut self.margins)?))
        }));
        let outcomes = self
            .comparisons
            .iter()
            .filter_map(|&(target, comparison)| self.get_outcome(target, comparison));

        let mut audit = PageAudit { outcomes: outcomes.collect(), mislabels: Vec::new() };
        if let TrainingLabel::Positive(listings) = &page.label
            && audit.outcomes.iter().any(|[_, actual, predicted]| actual != predicted)
            && let (prediction, best_cost) = self.predictor.classify_input(input)
            && let Some(proposed) = self.find_conflicting_proposal(&prediction, listings)
        {
            for &(listed, _) in
                listings.iter().filter(|(_, provenance)| *provenance != Provenance::Chosen)
            {
                let excess = self.compute_path_cost(listed) - best_cost;
                if excess >= MIN_EXCESS_COST {
                    let score = excess * proposed.confidence;
                    audit.mislabels.push((score, SuspectedMislabel { page: id, listed, proposed }));
                }
            }
        }
        audit
    }

    /// For a page listed under two classes of a node, either prediction is correct.
    fn get_outcome(
        &self,
        NodeTarget { node, class, .. }: NodeTarget,
        comparison: MarginComparison,
    ) -> Option<NodeOutcome> {
        let competitor = self.model.classifiers.get(node)?.classes[comparison.competitor].category;
        let is_correct = comparison.margin_gap > 0.0
            || self
                .comparisons
                .iter()
                .any(|(other, _)| (other.node, other.class) == (node, competitor));
        Some([node, class, if is_correct { class } else { competitor }])
    }

    /// Returns the predicted category, unless it contains one of `listings`.
    fn find_conflicting_proposal(
        &self,
        prediction: &CategoryPrediction,
        listings: &[(CategoryId, Provenance)],
    ) -> Option<Proposal> {
        let is_confident = |proposal: &Proposal| proposal.confidence >= MIN_CONFIDENCE;
        let proposed =
            [prediction.get_top_proposal(), prediction.assigned].into_iter().find(is_confident)?;
        let agrees = listings.iter().any(|&(id, _)| self.tree.is_within(id, proposed.category));
        (!agrees && !prediction.off_topic).then_some(proposed)
    }

    fn compute_path_cost(&self, listed: CategoryId) -> f32 {
        let is_on_path = |step: &NodeTarget| {
            let is_terminal = step.class == step.node;
            if is_terminal { listed == step.class } else { self.tree.is_within(listed, step.class) }
        };
        let path = self.comparisons.iter().filter(|(step, _)| is_on_path(step));
        path.map(|(_, comparison)| compute_step_cost(comparison.margin)).sum()
    }
}
