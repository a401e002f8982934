//! Tests of the learner through its public API.

mod active_learning;
mod category_fit;
mod classification;
mod corrections;
mod drift;
mod embeddings;
mod fixture;
mod mock_embedder;
mod open_set;
mod precision;
mod ranking;
mod review;
mod serialization;
mod spam;
mod split;
mod synthetic;
mod tree_changes;
mod tree_extension;
mod tree_proposal;
