//! Standard classifiers on the selected terms. smartcore needs dense matrices, hence the size
//! limits.

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use hamcod_core::CategoryPath;
use hamcod_learn::{BaselineSvm, LabelledDocument, SparseVector};
use rayon::prelude::*;
use smartcore::algorithm::neighbour::KNNAlgorithmName;
use smartcore::error::Failed;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::naive_bayes::multinomial::MultinomialNB;
use smartcore::neighbors::knn_classifier::{KNNClassifier, KNNClassifierParameters};
use smartcore::numbers::basenum::Number;
use smartcore::svm::Kernels;
use smartcore::svm::svc::{SVC, SVCParameters};
use smartcore::tree::decision_tree_classifier::{
    DecisionTreeClassifier, DecisionTreeClassifierParameters,
};

use crate::classes::index_classes;
use crate::tree::collect_categories;
use crate::vectors::{
    Dictionary, FeatureOptions, InvertedIndex, SelectionOptions, TermWeighting, count_terms,
};

/// Applies to the training set and the test set separately.
pub const MAX_PAGES: usize = 1000;
const MAX_TERMS: usize = 500;
const DEFAULT_TERM_COUNT: usize = 200;
const MAX_KERNEL_CLASSES: usize = 20;
const NEIGHBOUR_COUNT: usize = 5;
const MAX_TREE_DEPTH: u16 = 30;

#[derive(Clone, Copy)]
pub enum Baseline {
    LinearSvm,
    KernelSvc,
    NaiveBayes,
    NearestNeighbours,
    DecisionTree,
}

impl Baseline {
    pub const ALL: [Self; 5] = [
        Self::LinearSvm,
        Self::KernelSvc,
        Self::NaiveBayes,
        Self::NearestNeighbours,
        Self::DecisionTree,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::LinearSvm => "Linear SVM",
            Self::KernelSvc => "Kernel SVC",
            Self::NaiveBayes => "Naive Bayes",
            Self::NearestNeighbours => "Nearest neighbours",
            Self::DecisionTree => "Decision tree",
        }
    }
}

/// Arrays hold the training set, then the test set.
pub struct BaselineDataset {
    pub term_count: usize,
    class_paths: Vec<CategoryPath>,
    classes: Vec<usize>,
    vectors: [Vec<SparseVector>; 2],
    counts: [Vec<SparseVector>; 2],
}

impl BaselineDataset {
    pub fn new(
        train: &[LabelledDocument],
        test: &[LabelledDocument],
        features: FeatureOptions,
        mut selection: SelectionOptions,
    ) -> Result<Self> {
        let keep = selection.keep.map_or(DEFAULT_TERM_COUNT, NonZeroUsize::get);
        ensure!(
            keep <= MAX_TERMS,
            "--keep may be {MAX_TERMS} at most, as these classifiers are dense"
        );
        // smartcore's SVC panics if there are more columns than rows.
        selection.keep = NonZeroUsize::new(keep.min(train.len()));
        let (class_paths, classes) = index_classes(&collect_categories(train));
        let term_counts = [train, test].map(|pages| count_terms(pages, features.pairs));
        let dictionary =
            Dictionary::fit(&InvertedIndex::new(&term_counts[0]), &classes, selection)?;
        let [vectors, counts] = [features.values, TermWeighting::Count].map(|values| {
            term_counts.each_ref().map(|term_counts| dictionary.vectorize(term_counts, values))
        });
        Ok(Self { term_count: dictionary.entries.len(), class_paths, classes, vectors, counts })
    }

    pub fn predict(&self, baseline: Baseline) -> Result<Vec<CategoryPath>> {
        ensure!(self.class_paths.len() > 1, "the sample has only one class");
        let [train, test] = self.to_dense(&self.vectors, f64::from)?;
        let classes = &self.classes;
        let predicted = match baseline {
            Baseline::LinearSvm => BaselineSvm { cost: 1.0, balanced: false }.predict(
                &self.vectors[0],
                classes,
                &self.vectors[1],
            ),
            Baseline::KernelSvc => self.predict_kernel_svc(&train, &test)?,
            Baseline::NaiveBayes => {
                let [train, test] = self.to_dense(&self.counts, |count| count as u64)?;
                MultinomialNB::fit(&train, classes, Default::default())?.predict(&test)?
            }
            Baseline::NearestNeighbours => {
                let parameters = KNNClassifierParameters::default()
                    .with_k(NEIGHBOUR_COUNT.min(classes.len()))
                    .with_algorithm(KNNAlgorithmName::LinearSearch);
                KNNClassifier::fit(&train, classes, parameters)?.predict(&test)?
            }
            Baseline::DecisionTree => {
                let parameters =
                    DecisionTreeClassifierParameters::default().with_max_depth(MAX_TREE_DEPTH);
                DecisionTreeClassifier::fit(&train, classes, parameters)?.predict(&test)?
            }
        };
        Ok(predicted.into_iter().map(|class| self.class_paths[class].clone()).collect())
    }

    /// One-vs-rest, because smartcore's one-vs-one voting breaks ties randomly.
    fn predict_kernel_svc(
        &self,
        train: &DenseMatrix<f64>,
        test: &DenseMatrix<f64>,
    ) -> Result<Vec<usize>> {
        let count = self.class_paths.len();
        ensure!(
            count <= MAX_KERNEL_CLASSES,
            "it takes {MAX_KERNEL_CLASSES} classes at most, and there are {count}"
        );
        let sum_of_squares: f32 =
            self.vectors[0].iter().flatten().map(|(_, value)| value * value).sum();
        let gamma = self.classes.len() as f64 / f64::from(sum_of_squares);
        let compute_margins = |class| {
            let signs: Vec<i32> = self
                .classes
                .iter()
                .map(|&page_class| if page_class == class { 1 } else { -1 })
                .collect();
            let parameters = SVCParameters::default()
                .with_kernel(Kernels::rbf().with_gamma(gamma))
                .with_seed(Some(1));
            SVC::fit(train, &signs, &parameters)?.decision_function(test)
        };
        let margins =
            (0..count).into_par_iter().map(compute_margins).collect::<Result<Vec<_>, _>>()?;
        let best_class =
            |page: usize| (0..count).max_by(|&a, &b| margins[a][page].total_cmp(&margins[b][page]));
        Ok((0..self.vectors[1].len()).filter_map(best_class).collect())
    }

    fn to_dense<T: Number>(
        &self,
        sets: &[Vec<SparseVector>; 2],
        convert: fn(f32) -> T,
    ) -> Result<[DenseMatrix<T>; 2], Failed> {
        let [train, test] = sets.each_ref().map(|vectors| {
            let mut values = vec![T::zero(); vectors.len() * self.term_count];
            for (row, vector) in values.chunks_mut(self.term_count).zip(vectors) {
                vector.iter().for_each(|&(id, value)| row[id as usize] = convert(value));
            }
            DenseMatrix::new(vectors.len(), self.term_count, values, false)
        });
        Ok([train?, test?])
    }
}
