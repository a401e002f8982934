// Helpers are test code too.
#![allow(clippy::unwrap_used)]

mod download;
mod fixture;
mod loading;
mod reference;
mod selection;
mod static_model;
