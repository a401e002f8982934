//! Load at a fixed rate. Latency is measured from each request's scheduled time, so it includes the
//! delay of a server that falls behind.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use futures::future::join_all;
use hamcod_tests::DataDirectory;

use crate::requests::RequestKind;
use crate::stopwatch::compute_percentiles;

const CONNECTION_COUNT: usize = 32;
const LOAD_DURATION: Duration = Duration::from_secs(10);
const RATE_DURING_REFIT: u32 = 200;

/// If `rate` is `None`, each connection sends its next request as soon as it has a response.
async fn generate_load(
    kind: &RequestKind<'_>,
    rate: Option<u32>,
    should_continue: impl Fn(Duration) -> bool,
) -> Vec<Duration> {
    let started = Instant::now();
    let sent_count = Cell::new(0);
    let times = RefCell::new(Vec::new());
    let connection = async |_| {
        while should_continue(started.elapsed()) {
            let index = sent_count.replace(sent_count.get() + 1);
            let scheduled_at =
                rate.map_or_else(Instant::now, |rate| started + Duration::from_secs(index) / rate);
            if rate.is_some() {
                tokio::time::sleep_until(scheduled_at.into()).await;
            }
            (kind.next)().send().await.unwrap().error_for_status().unwrap().bytes().await.unwrap();
            times.borrow_mut().push(scheduled_at.elapsed());
        }
    };
    join_all((0..CONNECTION_COUNT).map(connection)).await;
    times.into_inner()
}

pub async fn time_under_load(phase: &str, kinds: &[RequestKind<'_>]) {
    println!(
        "\n| Under load, {phase} | A second | Median, ms | 99th percentile, ms | The most a second |\n|---|---|---|---|---|"
    );
    for (kind, rate) in kinds.iter().filter_map(|kind| Some((kind, kind.rate?))) {
        let [median, p99, _] = compute_percentiles(
            generate_load(kind, Some(rate), |elapsed| elapsed < LOAD_DURATION).await,
        );
        let max_rate = generate_load(kind, None, |elapsed| elapsed < LOAD_DURATION / 2).await.len()
            as u64
            / (LOAD_DURATION / 2).as_secs();
        println!("| {} | {rate} | {median:.1} | {p99:.1} | {max_rate} |", kind.name);
    }
}

pub async fn time_during_refit(browsing: &RequestKind<'_>, directory: &DataDirectory) {
    let mut command = directory.build_command(&["train"]);
    let started = Instant::now();
    let refit =
        std::thread::spawn(move || (command.output().unwrap().status.success(), started.elapsed()));
    let [median, p99, max] = compute_percentiles(
        generate_load(browsing, Some(RATE_DURING_REFIT), |_| !refit.is_finished()).await,
    );
    let (succeeded, duration) = refit.join().unwrap();
    assert!(succeeded);
    println!(
        "A full refit takes {duration:.1?} beside {RATE_DURING_REFIT} category pages a second, which take {median:.1} ms at the \
         median, {p99:.1} at the 99th percentile and {max:.1} at most."
    );
}
