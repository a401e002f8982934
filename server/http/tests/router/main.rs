//! Tests of the real router, in process and on an in-memory store.

mod audit;
mod bulk;
mod duplicates;
mod errors;
mod form_errors;
mod health;
mod history;
mod notes;
mod organise;
mod protocol;
mod renaming;
mod roles;
mod rows;
mod search;
mod security;
mod test_app;
