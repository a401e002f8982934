//! Maps categories to the class labels of an experiment.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use hamcod_core::CategoryPath;
use hamcod_learn::LabelledDocument;
use serde::{Deserialize, Serialize};

/// A flat SVM's training time grows with pages × classes, and is impractical above this limit.
const MAX_PAGES_TIMES_CLASSES: usize = 100_000_000;

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
pub struct LabelOptions {
    /// Cut categories to this many levels
    #[arg(long, value_name = "LEVELS")]
    pub depth: Option<NonZeroUsize>,
    /// Set this category, with all beneath it, against the rest
    #[arg(long, value_name = "CATEGORY", conflicts_with = "depth")]
    pub class: Option<CategoryPath>,
}

impl LabelOptions {
    /// With `--class`, the root path is the label of the negative class.
    pub fn get_label(&self, category: &CategoryPath) -> CategoryPath {
        match &self.class {
            Some(class) if is_within(category, class) => class.clone(),
            Some(_) => CategoryPath::default(),
            None => category.prefix(self.depth.map_or(usize::MAX, NonZeroUsize::get)),
        }
    }

    pub fn get_labels(&self, pages: &[LabelledDocument]) -> Vec<CategoryPath> {
        pages.iter().map(|page| self.get_label(&page.category)).collect()
    }

    /// Fails if `labels` has fewer than two classes, or lacks the `--class` category.
    pub fn validate_labels(&self, labels: &[CategoryPath]) -> Result<()> {
        if let Some(class) = &self.class {
            ensure!(labels.contains(class), "no training page is in “{class}”");
        }
        ensure!(
            labels.iter().any(|label| *label != labels[0]),
            "all training pages are in one class, and at least two are needed"
        );
        Ok(())
    }
}

/// Returns the sorted distinct classes, and each label's index among them.
pub fn index_classes(labels: &[CategoryPath]) -> (Vec<CategoryPath>, Vec<usize>) {
    let classes: Vec<_> = labels.iter().collect::<BTreeSet<_>>().into_iter().cloned().collect();
    let class_indices = labels.iter().map(|label| classes.partition_point(|class| class < label));
    let class_indices = class_indices.collect();
    (classes, class_indices)
}

pub fn check_flat_size(page_count: usize, class_count: usize) -> Result<()> {
    ensure!(
        page_count.saturating_mul(class_count) <= MAX_PAGES_TIMES_CLASSES,
        "{page_count} pages in {class_count} classes are too many for a flat SVM, where their product may \
         be {MAX_PAGES_TIMES_CLASSES} at most; make fewer classes with --depth"
    );
    Ok(())
}

pub fn is_within(category: &CategoryPath, ancestor: &CategoryPath) -> bool {
    category.names().starts_with(ancestor.names())
}

pub fn format_class(class: &CategoryPath) -> String {
    if class.is_root() { "(other)".into() } else { class.to_string() }
}
