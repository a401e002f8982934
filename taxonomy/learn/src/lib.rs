//! Classifies pages into a taxonomy with a tree of one-vs-rest linear SVMs.
//!
//! A [`Trainer`] turns [`Example`]s into an immutable [`Model`], which returns a
//! [`CategoryPrediction`] for any document. `docs/classifier.md` describes the method.

mod baseline;
mod binary_svm;
mod budget;
mod counts;
mod diversity;
mod drift;
mod embedding;
mod error;
mod evaluation;
mod features;
mod int_map;
mod latent;
mod model;
mod ranking;
mod recommendations;
mod settings;
mod simd;
mod spam;
mod svm;
pub mod text;
mod training;

pub use baseline::{BaselineSvm, SparseVector};
pub use drift::{AuditObservation, PrecisionEstimate, fit_logit_offsets, shift_confidence};
pub use embedding::{Embedder, Embedding, embedding_text};
pub use error::Error;
pub use evaluation::{
    Evaluation, LabelledDocument, build_examples, evaluate, evaluate_with_embedder,
};
pub use latent::{
    ProposedSubcategory, Topic, TopicPosition, TreeExtension, extend_tree, propose_tree,
};
pub use model::{BatchProfile, CategoryPrediction, ClassifyOptions, LevelExplanation, Model};
pub use ranking::{
    FeedbackMetrics, RankedItem, RankingOrder, RelevanceFeedback, RelevanceLabel, RelevanceRanker,
    RemainingEstimate,
};
pub use recommendations::{
    ConfusionMatrix, LabelAudit, LabelQuery, QueryStrategy, SuspectedMislabel, UncertaintyKind,
};
pub use settings::Settings;
pub use spam::SpamClassifier;
pub use training::{
    Example, Trainer, TrainingSnapshot, Update, list_affected_nodes, list_category_texts,
};
