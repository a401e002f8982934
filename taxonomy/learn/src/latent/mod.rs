//! Unsupervised topic analysis: proposes or extends a tree, splits a large category, and measures a
//! category's cohesion.

mod assignment;
mod category_examples;
mod clusters;
mod cohesion;
mod communities;
mod extension;
mod frequencies;
mod generic_words;
mod group;
mod joint_vector;
mod lsa;
mod merging;
mod naming;
mod neighbours;
mod page;
mod point;
mod split;
mod term;
mod tf_idf;
mod tokens;
mod tree;
mod vector_index;

pub use extension::{TopicPosition, TreeExtension, extend_tree};
pub use split::ProposedSubcategory;
pub use tree::{Topic, propose_tree};

fn select_by_index<T: Copy>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| items[index]).collect()
}

/// Returns a deterministic random sample of at most `limit` items.
fn sample_items<T>(items: &[T], limit: usize) -> Vec<&T> {
    let mut sample: Vec<_> = items.iter().collect();
    fastrand::Rng::with_seed(1).shuffle(&mut sample);
    sample.truncate(limit);
    sample
}
