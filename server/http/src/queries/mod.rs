//! Reads that assemble view data, shared by `pages`, `moderation` and `api`.

pub mod audit;
pub mod browse;
pub mod categories;
pub mod classification;
pub mod duplicates;
pub mod health;
pub mod health_figures;
pub mod history;
pub mod inbox;
pub mod links;
pub mod review_lists;
pub mod search;
pub mod selection;
pub mod suggestions;
pub mod tree_proposals;
