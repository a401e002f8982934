//! `lab cross-validate`: a linear SVM on folds of one collection.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use hamcod_learn::{BaselineSvm, LabelledDocument};
use serde::Serialize;
use serde_json::json;

use crate::classes::{LabelOptions, check_flat_size, index_classes};
use crate::metrics::{SampleStats, Scores, to_percent};
use crate::table::Table;
use crate::vectors::{
    Dictionary, FeatureOptions, InvertedIndex, SelectionOptions, TermCounts, count_terms,
};
use crate::{CommandOutput, folds};

#[derive(Debug, clap::Args)]
pub struct CrossValidateArgs {
    /// Any collection: a file or a folder tree
    #[arg(value_name = "PATH")]
    pub(crate) source: PathBuf,
    /// How many folds
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(2..=100))]
    folds: u8,
    /// Keep each host's pages in one fold, instead of spreading each class evenly
    #[arg(long)]
    by_host: bool,
    /// The values of C to try
    #[arg(long, short, value_name = "C,…", value_delimiter = ',', default_value = "0.01,0.1,1,10,100", value_parser = parse_cost)]
    cost: Vec<f32>,
    /// Make each class's pages together cost as much as the rest
    #[arg(long)]
    balance: bool,
    /// Shuffle the labels first, as a control: the scores should fall to chance
    #[arg(long)]
    shuffle_labels: bool,
    /// Decides the folds and the shuffle
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    labelling: LabelOptions,
    #[command(flatten)]
    features: FeatureOptions,
    #[command(flatten)]
    selection: SelectionOptions,
}

#[derive(Serialize)]
struct CostTrial {
    cost: f64,
    accuracy: SampleStats,
    macro_f1: SampleStats,
    folds: Vec<Scores>,
}

fn parse_cost(text: &str) -> Result<f32> {
    let cost = text.parse()?;
    let range = BaselineSvm::COSTS;
    ensure!(range.contains(&cost), "C must be from {} to {}", range.start(), range.end());
    Ok(cost)
}

impl CrossValidateArgs {
    pub(crate) fn run(&self, pages: &[LabelledDocument]) -> Result<CommandOutput> {
        let labels = self.labelling.get_labels(pages);
        self.labelling.validate_labels(&labels)?;
        let (class_paths, mut classes) = index_classes(&labels);
        check_flat_size(pages.len(), class_paths.len())?;
        if self.shuffle_labels {
            // The seed differs from the folds', so that labels and fold assignment are
            // uncorrelated.
            fastrand::Rng::with_seed(!self.seed).shuffle(&mut classes);
        }
        let fold_count = usize::from(self.folds);
        let (page_folds, strategy) = if self.by_host {
            (folds::assign_by_host(pages, fold_count, self.seed)?, "grouped by host")
        } else {
            (folds::assign_stratified(&classes, fold_count, self.seed)?, "stratified")
        };
        let term_counts = count_terms(pages, self.features.pairs);
        let score_fold = |fold| {
            let select_pages = |held_out| {
                let members =
                    (0..pages.len()).filter(|&page| (page_folds[page] == fold) == held_out);
                members.map(|page| (&term_counts[page], classes[page])).unzip()
            };
            self.score_costs(select_pages(false), select_pages(true))
        };
        let scores = (0..fold_count).map(score_fold).collect::<Result<Vec<_>>>()?;
        let trials: Vec<_> = (self.cost.iter().enumerate())
            .map(|(index, &cost)| {
                CostTrial::new(cost, scores.iter().map(|fold| fold[index]).collect())
            })
            .collect();

        let mut class_sizes = vec![0; class_paths.len()];
        classes.iter().for_each(|&class| class_sizes[class] += 1);
        let baseline = to_percent(class_sizes.into_iter().max().unwrap_or(0), pages.len());
        let fold_pages: Vec<_> = (0..fold_count)
            .map(|fold| page_folds.iter().filter(|&&page_fold| page_fold == fold).count())
            .collect();
        let best = trials.iter().rev().max_by(|a, b| a.accuracy.mean.total_cmp(&b.accuracy.mean));
        let best = best.map_or(1.0, |trial| trial.cost);
        let text = format!(
            "{} pages in {} classes. Folds, {strategy}: {fold_pages:?}\n\n{}\n\n\
             Most accurate: C = {best}. Always answering the largest class scores {baseline:.1}.",
            pages.len(),
            class_paths.len(),
            build_table(&trials).to_text(),
        );
        let json = json!({ "pages": pages.len(), "classes": class_paths.len(), "fold_pages": fold_pages,
            "trials": trials, "best_cost": best, "baseline": baseline });
        Ok(CommandOutput { text, json })
    }

    /// Returns the scores for each value of C. Terms, IDF and class weights are fitted on the
    /// training pages only.
    fn score_costs(
        &self,
        (train, classes): (Vec<&TermCounts>, Vec<usize>),
        (test, expected): (Vec<&TermCounts>, Vec<usize>),
    ) -> Result<Vec<Scores>> {
        let dictionary =
            Dictionary::fit(&InvertedIndex::new(train.iter().copied()), &classes, self.selection)?;
        let [train, test] = [train, test]
            .map(|term_counts| dictionary.vectorize(term_counts, self.features.values));
        let predict =
            |&cost| BaselineSvm { cost, balanced: self.balance }.predict(&train, &classes, &test);
        Ok(self
            .cost
            .iter()
            .map(|cost| Scores::from_predictions(&expected, &predict(cost)))
            .collect())
    }
}

impl CostTrial {
    fn new(cost: f32, folds: Vec<Scores>) -> Self {
        let summarize = |metric: fn(&Scores) -> f64| {
            SampleStats::from_samples(&folds.iter().map(metric).collect::<Vec<_>>())
        };
        let accuracy = summarize(|fold| fold.accuracy);
        let macro_f1 = summarize(|fold| fold.macro_f1);
        // Rounded, because the `f32` 0.1 would print as 0.10000000149 in `f64`.
        Self { cost: (f64::from(cost) * 1e5).round() / 1e5, accuracy, macro_f1, folds }
    }
}

fn build_table(trials: &[CostTrial]) -> Table {
    let mut table = Table::new(["C", "Accuracy", "Macro F1"]);
    let format_cell = |SampleStats { mean, deviation }| format!("{mean:.1} ± {deviation:4.1}");
    trials.iter().for_each(|trial| {
        table.push_row(trial.cost, [trial.accuracy, trial.macro_f1].map(format_cell))
    });
    table
}
