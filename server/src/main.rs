//! The `hamcod` binary. It parses the command line and wires the other crates together.

mod cli;
mod control;
mod storage;

use std::ffi::c_long;

const PURGE_DELAY_MS: c_long = 100;
const MIN_PURGE_KIB: c_long = 64;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // With its defaults, mimalloc retains much of the memory that training frees.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MS);
    mimalloc::option_set(mimalloc::sys::mi_option_arena_purge_min_size, MIN_PURGE_KIB);
    cli::main()
}
