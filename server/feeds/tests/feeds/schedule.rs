use std::time::Duration;

use hamcod_feeds::{Failure, Item, Schedule};

use crate::{build_item, time_at_hour};

fn get_delay_minutes(schedule: &Schedule, now: i64) -> i64 {
    (schedule.next_fetch() - time_at_hour(now)).num_minutes()
}

fn build_schedule(hours: &[i64]) -> Schedule {
    let mut schedule = Schedule::default();
    schedule.record_success(
        &hours.iter().copied().map(build_item).collect::<Vec<Item>>(),
        time_at_hour(0),
    );
    schedule
}

#[test]
fn a_feed_is_fetched_twice_for_each_post_within_limits() {
    assert!(Schedule::default().next_fetch() < time_at_hour(0));
    assert_eq!(get_delay_minutes(&build_schedule(&[-4, -8, -12, -16, -90_000]), 0), 120);
    assert_eq!(get_delay_minutes(&build_schedule(&[0, 0, 50]), 0), 15);
    assert_eq!(get_delay_minutes(&build_schedule(&[-200, -400]), 0), 12 * 60);
    assert_eq!(get_delay_minutes(&build_schedule(&[]), 0), 12 * 60);
}

#[test]
fn inactivity_lengthens_the_interval_and_new_items_shorten_it() {
    let mut schedule = build_schedule(&[-1, -2, -3, -4]);
    schedule.record_success(&[], time_at_hour(22));
    assert_eq!(get_delay_minutes(&schedule, 22), 360);
    schedule.record_success(&vec![Item::default(); 5], time_at_hour(28));
    assert_eq!(get_delay_minutes(&schedule, 28), 15);
}

#[test]
fn failures_double_the_delay_until_a_fetch_succeeds() {
    let mut schedule = build_schedule(&[-1]);
    let mut delays = Vec::new();
    for now in 0..100 {
        schedule.record_failure(&format!("failure {now}"), None, time_at_hour(now));
        delays.push(get_delay_minutes(&schedule, now));
    }
    assert_eq!((&delays[..7], delays[99]), (&[30, 60, 120, 240, 480, 960, 1440][..], 1440));

    schedule = serde_json::from_str(&serde_json::to_string(&schedule).unwrap()).unwrap();
    let expected = Failure { reason: "failure 99".into(), count: 100, since: time_at_hour(0) };
    assert_eq!(schedule.failure(), Some(&expected));
    schedule.record_success(&[], time_at_hour(100));
    assert_eq!(schedule.failure(), None);
}

#[test]
fn retry_after_only_lengthens_the_delay() {
    for (seconds, minutes) in [(1, 30), (3 * 86_400, 3 * 1440), (u64::MAX, 30 * 1440)] {
        let mut schedule = Schedule::default();
        schedule.record_failure(
            "too many requests",
            Some(Duration::from_secs(seconds)),
            time_at_hour(0),
        );
        assert_eq!(get_delay_minutes(&schedule, 0), minutes);
    }
}
