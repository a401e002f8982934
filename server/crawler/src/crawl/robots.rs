//! Parses and caches `robots.txt` files (RFC 9309).

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use hamcod_core::{PageUrl, normalize_escapes};
use texting_robots::Robot;

use super::SkipReason;
use super::sitemap::DEFAULT_PATH;
use crate::urls::{parse_http_url, resolve_page_url};
use crate::{FetchError, FetchResponse, ROBOT_NAME};

const MAX_FILE_BYTES: usize = 500 << 10;
/// Each rule with a `$` is compiled to a regular expression of some kilobytes.
const MAX_ANCHORED_RULES: usize = 1000;
const MAX_CACHED_SITES: usize = 1000;
const CACHE_TTL: Duration = Duration::from_secs(24 * 3600);

pub(super) struct Rules {
    robot: Robot,
    pub delay: Duration,
    /// The sitemaps that the file lists, or `/sitemap.xml` if it lists none.
    pub sitemaps: Vec<PageUrl>,
}

impl Rules {
    /// A missing file allows everything. One that the site fails to serve is an error.
    pub fn from_response(fetched: FetchResponse) -> Result<Self, FetchError> {
        let base = parse_http_url(&fetched.url)?;
        let is_missing = matches!(fetched.status, 400..500) && fetched.status != 429;
        let mut file = if is_missing { Vec::new() } else { fetched.error_for_status()?.body };
        file.truncate(MAX_FILE_BYTES);
        let lines = file.split(|byte| matches!(byte, b'\n' | b'\r' | 0));
        if lines.filter(|line| line.contains(&b'$')).count() > MAX_ANCHORED_RULES {
            return Err(FetchError::from_read_error("it has too many patterns"));
        }
        let mut robot = Robot::new(ROBOT_NAME, normalize_rules(&file).as_bytes())
            .map_err(FetchError::from_read_error)?;
        let delay = Duration::try_from_secs_f32(robot.delay.unwrap_or_default());
        let delay = delay.unwrap_or(CACHE_TTL).min(CACHE_TTL);
        if robot.sitemaps.is_empty() {
            robot.sitemaps.push(DEFAULT_PATH.into());
        }
        let sitemaps = robot.sitemaps.drain(..).filter_map(|url| resolve_page_url(&base, &url));
        let sitemaps = sitemaps.take(super::sitemap::MAX_PER_HOST).collect();
        Ok(Self { robot, delay, sitemaps })
    }
}

/// texting_robots compares escapes literally, and reads an empty `Disallow:` as `Allow: /`, which
/// overrides `Disallow: /`. Its replacement has no effect, but still ends the list of user agents.
fn normalize_rules(file: &[u8]) -> String {
    let file = String::from_utf8_lossy(file);
    let normalize_line = |line: &str| {
        let statement = line.split('#').next().unwrap_or_default().trim().to_ascii_lowercase();
        let is_empty_rule = statement.starts_with("di")
            && statement.trim_start_matches(char::is_alphabetic).trim() == ":";
        format!(
            "{}\n",
            if is_empty_rule { "Allow: /robots.txt".into() } else { normalize_escapes(line) }
        )
    };
    file.split(['\n', '\r']).map(normalize_line).collect()
}

/// The `robots.txt` URL for `url`. There is one for each scheme, host and port.
pub(super) fn get_robots_url(url: &PageUrl) -> Option<PageUrl> {
    texting_robots::get_robots_url(url.as_str()).ok()?.parse().ok()
}

/// Recently fetched rules. A site whose file could not be read is skipped, with the cached reason.
#[derive(Default)]
pub(super) struct RobotsCache {
    sites: HashMap<String, Result<Rules, SkipReason>>,
    insertion_order: VecDeque<(Instant, String)>,
}

impl RobotsCache {
    /// Returns `None` if `robots_url` is not cached and must be fetched first.
    pub fn check_permission(
        &mut self,
        robots_url: &PageUrl,
        url: &PageUrl,
    ) -> Option<Result<(), SkipReason>> {
        while let Some((fetched_at, oldest)) = self.insertion_order.front()
            && (self.insertion_order.len() > MAX_CACHED_SITES || fetched_at.elapsed() > CACHE_TTL)
        {
            self.sites.remove(oldest);
            self.insertion_order.pop_front();
        }
        Some(match self.sites.get(robots_url.as_str())? {
            Ok(rules) if rules.robot.allowed(&normalize_escapes(url.as_str())) => Ok(()),
            Ok(_) => Err(SkipReason::Robots),
            Err(reason) => Err(*reason),
        })
    }

    pub fn insert(&mut self, robots_url: &PageUrl, rules: Result<Rules, SkipReason>) {
        self.sites.insert(robots_url.to_string(), rules);
        self.insertion_order.push_back((Instant::now(), robots_url.to_string()));
    }
}
