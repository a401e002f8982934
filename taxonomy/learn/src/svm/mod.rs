//! The one-vs-rest linear SVMs of a node, solved and applied together.

mod block;
mod centered_embeddings;
mod compact;
mod dense;
mod duals;
mod embedding_solver;
mod embedding_weights;
mod kernel;
mod patch;
mod prior;
mod problem;
mod quantized;
mod row;
mod solver;
mod sparse;
mod vectors;
mod weights;

pub use duals::Duals;
pub use problem::Problem;
pub use quantized::QuantizedVector;
pub use row::{Polarity, Row};
pub use solver::{Sample, Solver, compute_dual_step};
pub use weights::Weights;
