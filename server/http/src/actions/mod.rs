//! The actions that both `moderation` and `api` offer, most of them selected by a verb in the URL.

pub mod audit;
pub mod edits;
pub mod embeddings;
pub mod export;
pub mod health_csv;
pub mod news;
pub mod users;
