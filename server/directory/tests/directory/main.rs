//! Tests of the directory's commands and queries on an in-memory store.

#![allow(clippy::unwrap_used, reason = "test helpers fail by panicking")]

mod audit;
mod cases;
mod commands;
mod fixture;
mod history;
mod queries;
mod snapshot;
mod undo;
