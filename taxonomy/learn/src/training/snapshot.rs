//! A snapshot of the trainer's state.

use std::sync::Arc;

use super::corpus::Corpus;
use crate::Model;

/// An immutable model with its training corpus, for slow analyses that run while training
/// continues.
#[derive(Clone)]
pub struct TrainingSnapshot {
    pub(crate) model: Arc<Model>,
    pub(crate) corpus: Arc<Corpus>,
}
