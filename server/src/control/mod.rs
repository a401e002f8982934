//! How a command reaches the directory.
//!
//! The embedded store admits one process. The process that holds the data directory's lock listens
//! on a Unix socket there, and every command sends its requests to that socket, even if it holds
//! the lock itself. So there is one code path, whether or not a server is running.

mod channel;
mod client;
pub mod requests;
mod server;
mod session;
mod socket;

pub use client::{ControlClient, acquire_lock, get_served_url};
pub use server::ControlServer;
