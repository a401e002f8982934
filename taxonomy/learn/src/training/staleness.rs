//! Tracks the nodes that an update may have to retrain, and their changed examples.

use std::collections::{BTreeMap, BTreeSet};

use hamcod_core::{CategoryId, PageId, Tree};

use super::corpus::TrainingPage;
use super::targets::collect_label_targets;
use crate::model::{RecentChanges, TreeSnapshot};

#[derive(Default)]
pub struct StaleNodes {
    pub nodes: BTreeMap<CategoryId, RecentChanges>,
    /// The nodes at which a category of any size moved to another class or was removed.
    pub restructured: BTreeSet<CategoryId>,
}

impl StaleNodes {
    pub fn record_page_change(
        &mut self,
        tree: &Tree,
        id: PageId,
        before: Option<&TrainingPage>,
        after: Option<&TrainingPage>,
    ) {
        let text_key = |page: &TrainingPage| (page.vector.digest, page.text_vector.is_some());
        let is_text_changed = before.map(text_key) != after.map(text_key);
        let [before, after] = [before, after].map(|page| {
            let mut targets = Vec::new();
            page.inspect(|page| collect_label_targets(tree, &page.label, &mut targets));
            targets
        });
        for target in before.iter().chain(&after) {
            if is_text_changed || before.contains(target) != after.contains(target) {
                self.nodes.entry(target.node).or_default().pages.insert(id);
            }
        }
    }

    pub fn record_tree_changes(&mut self, before: &TreeSnapshot, after: &TreeSnapshot) {
        for category in before.iter_differences(after) {
            let [previous, current] =
                [before, after].map(|tree_snapshot| tree_snapshot.list_path_edges(category));
            self.nodes.entry(category).or_default();
            for &(node, _) in previous.iter().chain(&current) {
                self.nodes.entry(node).or_default().names.insert(category);
            }
            if !previous.is_empty() {
                let changed = previous
                    .iter()
                    .chain(&current)
                    .filter(|step| previous.contains(step) != current.contains(step));
                self.restructured.extend(changed.map(|&(node, _)| node));
            }
        }
    }
}
