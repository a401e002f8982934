//! The progress of downloading the embedding model and embedding the directory.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::format_number;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
#[schemars(rename = "VectorStatus")]
pub enum EmbeddingStatus {
    #[default]
    Off,
    Fetching {
        bytes: u64,
        #[serde(rename = "of")]
        total: u64,
    },
    Embedding {
        done: usize,
        #[serde(rename = "of")]
        total: usize,
    },
    On,
    /// Classification uses words only. Loading is retried every ten minutes.
    Failed {
        #[serde(rename = "cause")]
        error: String,
    },
}

impl EmbeddingStatus {
    pub const PREPARING: Self = Self::Fetching { bytes: 0, total: 0 };

    pub fn is_busy(&self) -> bool {
        self.get_progress().is_some()
    }

    pub fn get_progress(&self) -> Option<f64> {
        match *self {
            Self::Fetching { bytes, total } => Some(bytes as f64 / total.max(1) as f64),
            Self::Embedding { done, total } => Some(done as f64 / total.max(1) as f64),
            Self::Off | Self::On | Self::Failed { .. } => None,
        }
    }

    pub fn describe(&self) -> String {
        match *self {
            Self::Off => "Sentence vectors are off".into(),
            Self::Fetching { total: 0, .. } => "Getting the sentence model".into(),
            Self::Fetching { bytes, total } => {
                format!(
                    "Downloading the sentence model: {} of {} MB",
                    bytes / 1_000_000,
                    total / 1_000_000
                )
            }
            Self::Embedding { done, total } => {
                format!(
                    "Embedding: {} of {}",
                    format_number(done as u64),
                    format_number(total as u64)
                )
            }
            Self::On => "Sentence vectors are on".into(),
            Self::Failed { .. } => {
                "The sentence model cannot be had, so filing goes by words".into()
            }
        }
    }
}
