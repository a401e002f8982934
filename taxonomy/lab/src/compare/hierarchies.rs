//! Runs the production trainer on restructured category trees.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use hamcod_core::{CategoryPath, truncate_text};
use hamcod_learn::LabelledDocument;

use crate::classes::{index_classes, is_within};
use crate::tree::{collect_categories, train_and_predict};

/// Trains and predicts with every category as a child of the root.
pub fn predict_flat(
    train: &[LabelledDocument],
    test: &[LabelledDocument],
) -> Result<Vec<CategoryPath>> {
    let (classes, class_indices) = index_classes(&collect_categories(train));
    // Category names are training input, so they are kept. The index keeps truncated names unique.
    let flatten = |(index, class): (usize, &CategoryPath)| match class.names().len() {
        1 => Ok(class.clone()),
        _ => {
            CategoryPath::new([format!("{} {index}", truncate_text(&class.to_breadcrumbs(), 180))])
        }
    };
    let flat_classes = classes.iter().enumerate().map(flatten).collect::<Result<Vec<_>, _>>()?;
    let original: BTreeMap<_, _> = flat_classes.iter().zip(classes).collect();
    let predicted =
        predict_with_labels(train, class_indices.iter().map(|&index| &flat_classes[index]), test);
    Ok(predicted
        .iter()
        .map(|category| original.get(category).cloned().unwrap_or_default())
        .collect())
}

/// Binary detection of a rare class, either directly or through a wider group that contains it.
pub struct RareClassTask<'a> {
    pub rare: &'a CategoryPath,
    group: Vec<CategoryPath>,
}

impl<'a> RareClassTask<'a> {
    pub fn new(
        rare: &'a CategoryPath,
        via: &[CategoryPath],
        train: &[LabelledDocument],
    ) -> Result<Self> {
        for class in via.iter().chain([rare]) {
            let has_pages = train.iter().any(|page| is_within(&page.category, class));
            ensure!(has_pages, "no training page is in “{class}”");
        }
        let rare_task =
            Self { rare, group: if via.is_empty() { vec![rare.parent()] } else { via.to_vec() } };
        ensure!(
            [0, 1].iter().all(|&partition| train
                .iter()
                .any(|page| rare_task.get_partition(page) == partition)),
            "two steps need a group that holds more than “{rare}” and less than everything; \
             name its other categories with --via"
        );
        Ok(rare_task)
    }

    /// Returns 0 for a page outside the group, 1 for the rest of the group, and 2 for the rare class.
    fn get_partition(&self, page: &LabelledDocument) -> usize {
        if is_within(&page.category, self.rare) {
            2
        } else {
            usize::from(self.group.iter().any(|class| is_within(&page.category, class)))
        }
    }

    pub fn predict_one_step(
        &self,
        train: &[LabelledDocument],
        test: &[LabelledDocument],
    ) -> Result<Vec<bool>> {
        self.predict_rare(["out", "out", "in"], train, test)
    }

    pub fn predict_two_steps(
        &self,
        train: &[LabelledDocument],
        test: &[LabelledDocument],
    ) -> Result<Vec<bool>> {
        self.predict_rare(["out", "in/out", "in/in"], train, test)
    }

    /// `paths` holds the training category of each partition, as numbered by `get_partition`.
    fn predict_rare(
        &self,
        paths: [&str; 3],
        train: &[LabelledDocument],
        test: &[LabelledDocument],
    ) -> Result<Vec<bool>> {
        let labels = paths.into_iter().map(str::parse).collect::<Result<Vec<CategoryPath>, _>>()?;
        let predicted = predict_with_labels(
            train,
            train.iter().map(|page| &labels[self.get_partition(page)]),
            test,
        );
        Ok(predicted.iter().map(|category| *category == labels[2]).collect())
    }
}

fn predict_with_labels<'a>(
    train: &[LabelledDocument],
    labels: impl Iterator<Item = &'a CategoryPath>,
    test: &[LabelledDocument],
) -> Vec<CategoryPath> {
    let relabel = |(page, label): (&LabelledDocument, &CategoryPath)| LabelledDocument {
        document: page.document.clone(),
        category: label.clone(),
    };
    train_and_predict(train.iter().zip(labels).map(relabel).collect(), test).most_likely
}
