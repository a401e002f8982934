//! `lab compare`: compares the tree classifier with other classifiers.

mod baselines;
mod hierarchies;

use std::num::NonZeroUsize;
use std::time::Instant;

use anyhow::Result;
use hamcod_core::CategoryPath;
use hamcod_learn::LabelledDocument;
use serde::Serialize;
use serde_json::json;

use self::baselines::{Baseline, BaselineDataset, MAX_PAGES};
use crate::classes::{LabelOptions, check_flat_size, index_classes, is_within};
use crate::folds::sample_pages;
use crate::metrics::{ClassMetrics, Scores, format_percent};
use crate::table::Table;
use crate::tree::{self, collect_categories};
use crate::vectors::{FeatureOptions, SelectionOptions};
use crate::{CommandOutput, SplitArgs};

#[derive(Debug, clap::Args)]
pub struct CompareArgs {
    #[command(flatten)]
    pub(crate) split: SplitArgs,
    /// Cut categories to this many levels
    #[arg(long, value_name = "LEVELS")]
    depth: Option<NonZeroUsize>,
    /// Also find this one class: in one step, and in two by way of its parent
    #[arg(long, value_name = "CATEGORY")]
    rare: Option<CategoryPath>,
    /// Group the rare class with this category for the first step, instead of its parent
    #[arg(long, value_name = "CATEGORY", requires = "rare")]
    via: Vec<CategoryPath>,
    /// Decides the sample of a large collection
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    features: FeatureOptions,
    #[command(flatten)]
    selection: SelectionOptions,
}

#[derive(Serialize)]
struct MethodResult {
    method: &'static str,
    #[serde(flatten)]
    scores: Scores,
    /// Training time plus prediction time.
    seconds: f64,
    #[serde(skip)]
    predicted: Vec<CategoryPath>,
}

impl MethodResult {
    fn measure(
        method: &'static str,
        expected: &[CategoryPath],
        predict: impl FnOnce() -> Result<Vec<CategoryPath>>,
    ) -> Result<Self> {
        let start = Instant::now();
        let predicted = predict()?;
        let seconds = start.elapsed().as_secs_f64();
        Ok(Self {
            method,
            scores: Scores::from_predictions(expected, &predicted),
            seconds,
            predicted,
        })
    }
}

impl CompareArgs {
    pub(crate) fn run(
        &self,
        mut train: Vec<LabelledDocument>,
        mut test: Vec<LabelledDocument>,
    ) -> Result<CommandOutput> {
        let labelling = LabelOptions { depth: self.depth, class: None };
        train
            .iter_mut()
            .chain(&mut test)
            .for_each(|page| page.category = labelling.get_label(&page.category));
        let labels = collect_categories(&train);
        let expected = collect_categories(&test);
        labelling.validate_labels(&labels)?;
        check_flat_size(train.len(), index_classes(&labels).0.len())?;
        let rare_task = self
            .rare
            .as_ref()
            .map(|rare| hierarchies::RareClassTask::new(rare, &self.via, &train))
            .transpose()?;
        let [train_sample, test_sample] =
            [&train, &test].map(|pages| sample_pages(pages, MAX_PAGES, self.seed));
        let dataset =
            BaselineDataset::new(&train_sample, &test_sample, self.features, self.selection)?;

        let full_results = [
            MethodResult::measure("Tree of SVMs", &expected, || {
                Ok(tree::train_and_predict(train.clone(), &test).most_likely)
            })?,
            MethodResult::measure("Flat SVM", &expected, || {
                hierarchies::predict_flat(&train, &test)
            })?,
        ];
        let mut text = format!(
            "With the classifier's own features: {} training pages, {} test pages\n\n{}",
            train.len(),
            test.len(),
            format_results(&full_results)
        );
        let mut json = json!({ "train_pages": train.len(), "test_pages": test.len(), "methods": full_results });

        if let Some(rare_task) = rare_task {
            let is_rare = |category| is_within(category, rare_task.rare);
            let multiclass = full_results
                .iter()
                .map(|result| (result.method, result.predicted.iter().map(is_rare).collect()));
            let binary = [
                ("One step", rare_task.predict_one_step(&train, &test)?),
                ("Two steps", rare_task.predict_two_steps(&train, &test)?),
            ];
            let mut table = Table::new(["", "Precision", "Recall", "F1"]);
            for (method, predicted) in multiclass.chain(binary) {
                let pairs = expected.iter().map(is_rare).zip(predicted);
                let metrics = ClassMetrics::from_pairs(pairs.map(|(expected, predicted)| {
                    (expected.then_some(()), predicted.then_some(()))
                }));
                table.push_row(method, metrics.to_cells());
                json["rare"][method] = json!(metrics);
            }
            text += &format!("\n\nFinding {}\n\n{}", rare_task.rare, table.to_text());
        }

        let mut baselines = Vec::new();
        let mut skipped = Vec::new();
        let sample_expected = collect_categories(&test_sample);
        for baseline in Baseline::ALL {
            match MethodResult::measure(baseline.name(), &sample_expected, || {
                dataset.predict(baseline)
            }) {
                Ok(result) => baselines.push(result),
                Err(error) => skipped.push(format!("{} was left out: {error}.", baseline.name())),
            }
        }
        let train_pages = train_sample.len();
        let test_pages = test_sample.len();
        let term_count = dataset.term_count;
        let is_sampled = train_pages < train.len() || test_pages < test.len();
        text += &format!(
            "\n\nWith {term_count} selected terms: {}{train_pages} training pages, {test_pages} test pages\n\n{}",
            if is_sampled { "a sample of " } else { "" },
            format_results(&baselines)
        );
        skipped.iter().for_each(|note| text += &format!("\n{note}"));
        json["selected"] = json!({ "terms": term_count, "train_pages": train_pages, "test_pages": test_pages,
            "methods": baselines, "skipped": skipped });
        Ok(CommandOutput { text, json })
    }
}

fn format_results(results: &[MethodResult]) -> String {
    let mut table = Table::new(["", "Accuracy", "Macro F1", "Seconds"]);
    for MethodResult { method, scores, seconds, .. } in results {
        table.push_row(
            method,
            [
                format_percent(scores.accuracy),
                format_percent(scores.macro_f1),
                format!("{seconds:.2}"),
            ],
        );
    }
    table.to_text()
}
