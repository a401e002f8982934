//! Filters such as `site:example.org`. All but `link:` are ranges of terms in one field.

use std::fmt::Write;
use std::ops::Range;

use chrono::NaiveDate;
use hamcod_core::{LinkIssue, Page, PageStatus, fold_accents};
use hamcod_directory::{Error, Result};

use super::terms::get_prefix_range;

pub const INBOX_TERM: &str = "placed:inbox";
/// The names of the filters that only moderators may use.
pub const MODERATOR_FILTERS: [&str; 7] =
    ["placed", "confidence", "is", "link", "after", "before", "import"];

pub enum Filter {
    Terms(Range<String>),
    /// Has a private listing, or has a public one.
    Privacy {
        is_private: bool,
    },
    /// Has an undismissed link issue of this [`LinkIssue::rank`], or of any.
    LinkIssue(Option<usize>),
}

impl Filter {
    fn from_term(term: String) -> Self {
        Self::Terms(get_term_range(&term))
    }

    pub fn from_tag(tag: &str) -> Self {
        Self::from_term(format_tag_term(tag))
    }

    /// `host` and its subdomains.
    pub fn from_host(host: &str) -> Self {
        Self::from_term(format!("site:{host}"))
    }

    /// `name` is one of [`MODERATOR_FILTERS`].
    pub fn parse(name: &str, value: &str) -> Result<Self> {
        let parse_date = || value.parse::<NaiveDate>().ok().map(|date| format!("added:{date}"));
        let all_dates = get_prefix_range("added:");
        let (filter, expected) = match name {
            "placed" => (
                matches!(value, "person" | "machine" | "inbox")
                    .then(|| Self::from_term(format!("placed:{value}"))),
                "person, machine or inbox",
            ),
            "is" => (
                matches!(value, "private" | "public")
                    .then(|| Self::Privacy { is_private: value == "private" }),
                "private or public",
            ),
            "confidence" => (parse_confidence(value), "a bound in percent, such as <80 or >=95"),
            "link" => (
                parse_link_issue(value),
                "dead, failing, moved, parked, blocked, changed-topic or problem",
            ),
            "after" => (
                parse_date().map(|start| Self::Terms(start..all_dates.end)),
                "a date, such as 2027-01-31",
            ),
            "before" => (
                parse_date().map(|end| Self::Terms(all_dates.start..end)),
                "a date, such as 2027-01-31",
            ),
            _ => (
                value.parse().ok().map(|number: u64| Self::from_term(format!("import:{number}"))),
                "the number of an import in the history",
            ),
        };
        filter.ok_or_else(|| Error::Invalid(format!("“{name}:” takes {expected}, not “{value}”")))
    }
}

fn get_term_range(term: &str) -> Range<String> {
    term.to_owned()..format!("{term}\0")
}

pub fn get_privacy_term(is_private: bool) -> &'static str {
    if is_private { "is:private" } else { "is:public" }
}

/// Three digits, so that the terms sort by value.
fn format_confidence_term(percent: u8) -> String {
    format!("confidence:{percent:03}")
}

fn parse_confidence(value: &str) -> Option<Filter> {
    let (comparison, number) = value.split_at(value.find(|c: char| c.is_ascii_digit())?);
    let percent =
        number.trim_end_matches('%').parse().ok().filter(|&percent: &u8| percent <= 100)?;
    let (start, end) = match comparison {
        "<" => (0, percent),
        "<=" => (0, percent + 1),
        ">" => (percent + 1, u8::MAX),
        ">=" => (percent, u8::MAX),
        "" => (percent, percent + 1),
        _ => return None,
    };
    Some(Filter::Terms(format_confidence_term(start)..format_confidence_term(end)))
}

fn parse_link_issue(value: &str) -> Option<Filter> {
    let name = value.replace('-', " ");
    let rank = LinkIssue::NAMES.iter().position(|other| other.eq_ignore_ascii_case(&name));
    (rank.is_some() || value == "problem").then_some(Filter::LinkIssue(rank))
}

fn format_tag_term(tag: &str) -> String {
    let folded = fold_accents(&tag.trim_start_matches('#').to_lowercase()).into_owned();
    format!("tag:{}", folded.split_whitespace().collect::<Vec<_>>().join("-"))
}

/// The host at the start of a URL's canonical key.
pub fn get_host(url_key: &str) -> &str {
    url_key.split(['/', ':', '?', '#']).next().unwrap_or_default()
}

/// The terms that filters match in `page`, separated by spaces.
pub fn format_filter_terms<'a>(
    page: &Page,
    url_key: &str,
    tags: impl Iterator<Item = &'a str>,
) -> String {
    let mut terms = format!("added:{}", page.added_at.date_naive());
    let mut add_term = |prefix: &str, term: &str| terms.extend([" ", prefix, term]);
    let host = Some(get_host(url_key)).filter(|host| !host.is_empty());
    for domain in std::iter::successors(host, |domain| Some(domain.split_once('.')?.1)) {
        add_term("site:", domain);
    }
    tags.for_each(|tag| add_term("", &format_tag_term(tag)));
    for listing in page.state.listings() {
        add_term("placed:", listing.placement.placed_by());
        add_term("", get_privacy_term(listing.private));
    }
    if let PageStatus::Inbox(_) = page.state.status {
        add_term("", INBOX_TERM);
        add_term("", get_privacy_term(page.state.private));
    }
    if let Some(proposal) = page.state.model_proposal().filter(|to| !to.category.is_root()) {
        // Rounded as pages show it.
        add_term(
            "",
            &format_confidence_term((proposal.confidence * 100.0).round().min(99.0) as u8),
        );
    }
    if let Some(import) = page.import {
        let _ = write!(terms, " import:{import}");
    }
    terms
}
