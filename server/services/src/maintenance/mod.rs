//! The backup file format and the consistency check.

pub mod backup;
mod check;
#[cfg(test)]
mod golden_checkpoints;

pub use self::check::{CheckReport, Maintenance};
