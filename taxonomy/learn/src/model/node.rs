//! The classifier of one category.

use std::collections::BTreeSet;
use std::sync::Arc;

use hamcod_core::{CategoryId, PageId};
use serde::{Deserialize, Serialize};

use crate::features::ModelInput;
use crate::svm::Weights;

#[derive(Debug, Serialize, Deserialize)]
pub struct Node {
    /// The children, then the category itself if it has direct pages. At the root, that class is
    /// the off-topic one.
    pub classes: Vec<Class>,
    /// `None` if there is only one class.
    pub weights: Option<Weights>,
    /// Hash of the training data. While it is unchanged, retraining would give the same node.
    pub fingerprint: u64,
    /// The examples covered by the patch of `weights`, if there is one.
    pub recent: RecentChanges,
}

/// Examples changed since a node was last fully trained.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RecentChanges {
    pub pages: BTreeSet<PageId>,
    pub names: BTreeSet<CategoryId>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Class {
    pub category: CategoryId,
    /// Includes the category's name.
    pub example_count: u32,
}

/// One class's margin compared with those of the node's other classes, for one page.
#[derive(Clone, Copy, Debug)]
pub struct MarginComparison {
    /// Index of the best other class.
    pub competitor: usize,
    pub margin: f32,
    /// `margin` minus the competitor's margin.
    pub margin_gap: f32,
}

impl Node {
    pub fn example_count(&self) -> usize {
        self.classes.iter().map(|class| class.example_count as usize).sum()
    }

    pub fn find_class_index(&self, category: CategoryId) -> Option<usize> {
        self.classes.iter().position(|class| class.category == category)
    }

    /// Returns `None` if the node has no weights or no class for `category`. `margins` is a scratch
    /// buffer.
    pub fn compare_margins(
        &self,
        category: CategoryId,
        input: ModelInput,
        margins: &mut Vec<f32>,
    ) -> Option<MarginComparison> {
        let class = self.find_class_index(category)?;
        self.weights.as_ref()?.compute_margins(input, margins);
        let others = (0..self.classes.len()).filter(|&other| other != class);
        let competitor = others.max_by(|&a, &b| margins[a].total_cmp(&margins[b]))?;
        Some(MarginComparison {
            competitor,
            margin: margins[class],
            margin_gap: margins[class] - margins[competitor],
        })
    }
}

/// The node of each category that has children.
#[derive(Clone, Debug, Default)]
pub struct Nodes(Vec<Option<Arc<Node>>>);

impl Nodes {
    pub fn get(&self, category: CategoryId) -> Option<&Arc<Node>> {
        self.0.get(category.index())?.as_ref()
    }

    pub fn insert(&mut self, category: CategoryId, node: Arc<Node>) {
        self.0.resize(self.0.len().max(category.index() + 1), None);
        self.0[category.index()] = Some(node);
    }

    pub fn remove(&mut self, category: CategoryId) {
        self.0.get_mut(category.index()).map(Option::take);
    }

    pub fn iter(&self) -> impl Iterator<Item = (CategoryId, &Node)> {
        (0..).zip(&self.0).filter_map(|(id, node)| Some((CategoryId(id), node.as_deref()?)))
    }

    pub fn count_trained(&self) -> usize {
        self.iter().filter(|(_, node)| node.weights.is_some()).count()
    }
}
