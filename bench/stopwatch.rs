//! Timing helpers that print Markdown table rows.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use hamcod_tests::Server;

const WAIT_TIMEOUT: Duration = Duration::from_secs(1800);

/// Records the duration and the server's peak memory of operations that run once.
pub struct Stopwatch<'a> {
    server: &'a Server,
    rows: RefCell<Vec<String>>,
}

impl<'a> Stopwatch<'a> {
    pub fn new(server: &'a Server) -> Self {
        Self { server, rows: RefCell::default() }
    }

    pub async fn time<T>(&self, name: &str, work: impl Future<Output = T>) -> T {
        self.server.reset_peak_memory();
        let started = Instant::now();
        let result = work.await;
        let seconds = started.elapsed().as_secs_f64();
        let peak = self.server.read_memory_mb("VmHWM");
        let row = format!("| {name} | {seconds:.2} | {} |", peak.unwrap_or_default());
        eprintln!("{row}");
        self.rows.borrow_mut().push(row);
        result
    }

    pub fn print(&self) {
        println!("\n| Longer work | Seconds | The server's peak memory, MB |\n|---|---|---|");
        println!("{}", self.rows.borrow().join("\n"));
    }
}

pub async fn poll_until(is_done: impl AsyncFn() -> bool) {
    let started = Instant::now();
    while !is_done().await {
        assert!(started.elapsed() < WAIT_TIMEOUT, "timed out after {WAIT_TIMEOUT:?}");
        // Polling costs CPU time, so the interval grows with the elapsed time.
        tokio::time::sleep((started.elapsed() / 50).max(Duration::from_millis(5))).await;
    }
}

/// Calls `work` with each index in `0..rounds`, and prints the latencies.
pub async fn time_rounds<T>(name: &str, rounds: usize, work: impl AsyncFn(usize) -> T) {
    let mut times = Vec::new();
    for round in 0..rounds {
        let started = Instant::now();
        work(round).await;
        times.push(started.elapsed());
    }
    print_latencies(name, times);
}

/// The median, the 99th percentile and the maximum, in milliseconds.
pub fn compute_percentiles(mut times: Vec<Duration>) -> [f64; 3] {
    times.sort_unstable();
    let get_percentile = |percent| times.get(times.len().saturating_sub(1) * percent / 100);
    [50, 99, 100]
        .map(|percent| get_percentile(percent).map_or(f64::NAN, |time| time.as_secs_f64() * 1000.0))
}

pub fn print_latencies(name: &str, times: Vec<Duration>) {
    let [median, p99, _] = compute_percentiles(times);
    println!("| {name} | {median:.2} | {p99:.2} |");
}
