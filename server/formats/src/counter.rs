//! Progress counters.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// A counter that a parser increments and the reader observes. Clones share the value.
#[derive(Clone, Default)]
pub(crate) struct SharedCounter(Arc<AtomicU64>);

impl SharedCounter {
    pub fn add(&self, amount: usize) {
        self.0.fetch_add(amount as u64, Ordering::Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// Adds the number of bytes read from `input` to `bytes`.
pub(crate) struct CountingReader<R> {
    pub input: R,
    pub bytes: SharedCounter,
}

impl<R: Read> Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer).inspect(|&length| self.bytes.add(length))
    }
}
