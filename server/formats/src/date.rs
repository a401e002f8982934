//! Parses dates for every format, feeds included.

use std::sync::OnceLock;

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime, TimeDelta};
use hamcod_core::{Time, truncate_text};

use crate::ParseError;

const TIME_FORMATS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%p", "%I:%M%p"];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
/// Abbreviations of time zones, and their offsets in minutes. Of the meanings of one, the most
/// common is used, except for IST, which has none.
const ZONES: [(&str, i64); 19] = [
    ("z ut utc gmt wet", 0),
    ("cet met mez bst west wat", 60),
    ("cest mest mesz eet sast", 120),
    ("eest msk eat", 180),
    ("hkt sgt awst", 480),
    ("jst kst", 540),
    ("acst", 570),
    ("aest", 600),
    ("aedt", 660),
    ("nzst", 720),
    ("nzdt", 780),
    ("brt adt", -180),
    ("edt ast", -240),
    ("est cdt", -300),
    ("cst mdt", -360),
    ("mst pdt", -420),
    ("pst akdt", -480),
    ("akst", -540),
    ("hst", -600),
];
/// The spreadsheet serial number of 1970-01-01.
const UNIX_EPOCH_SERIAL: f64 = 25_569.0;

/// The order of day and month in a date such as `01/02/2024`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// Parses the dates of one file. An ambiguous date follows the order of an earlier, unambiguous one.
#[derive(Default)]
pub(crate) struct DateParser(OnceLock<DateOrder>);

impl DateParser {
    /// A time without an offset is in UTC.
    pub fn parse(&self, text: &str) -> Result<Time, ParseError> {
        if let Ok(time) = DateTime::parse_from_rfc3339(text) {
            return Ok(time.to_utc());
        }
        let set_order = |order, time| {
            self.0.get_or_init(|| order);
            Ok(time)
        };
        match [DateOrder::DayFirst, DateOrder::MonthFirst]
            .map(|order| parse_with_order(text, order))
        {
            [Some(day_first), Some(month_first)] => match self.0.get() {
                None if day_first != month_first => {
                    Err(ParseError::AmbiguousDate(truncate_text(text, 60)))
                }
                Some(DateOrder::MonthFirst) => Ok(month_first),
                _ => Ok(day_first),
            },
            [Some(time), None] => set_order(DateOrder::DayFirst, time),
            [None, Some(time)] => set_order(DateOrder::MonthFirst, time),
            [None, None] => Err(ParseError::InvalidValue {
                field: "date",
                expected: "such as 2024-05-31 or 31 May 2024",
                found: truncate_text(text, 60),
            }),
        }
    }
}

/// Returns `None` for an invalid or ambiguous date. A time without an offset is in UTC.
pub fn parse_date(text: &str) -> Option<Time> {
    DateParser::default().parse(text).ok()
}

/// Parses a Unix timestamp in seconds, milliseconds or microseconds. Browsers write 0 for a missing
/// date.
pub(crate) fn parse_unix_time(text: &str) -> Option<Time> {
    let number = text.trim().parse::<i64>().ok().filter(|&number| number != 0)?;
    match number.unsigned_abs() {
        ..100_000_000_000 => Time::from_timestamp(number, 0),
        100_000_000_000..100_000_000_000_000 => Time::from_timestamp_millis(number),
        _ => Time::from_timestamp_micros(number),
    }
    .filter(|time| (1000..=9999).contains(&time.year()))
}

fn parse_serial_date(days: f64) -> Option<Time> {
    let is_plausible = (10_000.0..100_000.0).contains(&days);
    let seconds = ((days - UNIX_EPOCH_SERIAL) * 86_400.0).round() as i64;
    Time::from_timestamp(seconds, 0).filter(|_| is_plausible)
}

fn parse_with_order(text: &str, order: DateOrder) -> Option<Time> {
    let text = text.trim();
    if let Ok(number) = text.parse::<f64>() {
        return match text.len() {
            8 if !text.contains('.') => {
                parse_date_time(&[&text[..4], &text[4..6], &text[6..]].join("-"), order)
            }
            _ if number < 1e8 => parse_serial_date(number),
            _ => parse_unix_time(text.split('.').next()?),
        };
    }
    parse_date_time(text, order)
}

/// The time may precede the year, as in `Thu Mar 4 05:06:07 UTC 2021`.
fn parse_date_time(text: &str, order: DateOrder) -> Option<Time> {
    let text = text.to_ascii_lowercase();
    // A comment repeats the zone, as in `+0100 (CET)`.
    let text = text.split('(').next()?;
    let Some((date, rest)) = split_before_time(text) else {
        return Some(parse_calendar_date(text, order)?.and_time(NaiveTime::MIN).and_utc());
    };
    let (clock, rest) =
        rest.split_at(rest.find(|c| !matches!(c, '0'..='9' | ':' | '.')).unwrap_or(rest.len()));
    let mut date = date.strip_suffix('t').unwrap_or(date).to_owned();
    // Feeds write the hour after midnight as 24, without changing the day.
    let mut clock = clock.strip_prefix("24:").map_or(clock.to_owned(), |rest| format!("00:{rest}"));
    let mut offset = None;
    for word in rest.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty())
    {
        match word {
            "am" | "pm" => clock += word,
            _ if word.bytes().all(|byte| byte.is_ascii_digit()) => date.extend([" ", word]),
            // Only the first zone counts, as in `+0530 IST`.
            _ if offset.is_some_and(|offset| offset != 0) => {}
            _ => offset = Some(parse_offset_minutes(word)?),
        }
    }
    let time =
        TIME_FORMATS.iter().find_map(|format| NaiveTime::parse_from_str(&clock, format).ok())?;
    let local = parse_calendar_date(&date, order)?.and_time(time).and_utc();
    local.checked_sub_signed(TimeDelta::minutes(offset.unwrap_or(0)))
}

fn split_before_time(text: &str) -> Option<(&str, &str)> {
    let (before, after) = text.split_once(':')?;
    let date = before.trim_end_matches(|c: char| c.is_ascii_digit());
    // In a server log, a colon follows the year: `04/Mar/2021:08:06:07`.
    Some(if before.len() - date.len() == 4 { (before, after) } else { text.split_at(date.len()) })
}

/// Parses `cet`, `+01`, `+0100`, `+01:00` or `gmt+1`.
fn parse_offset_minutes(zone: &str) -> Option<i64> {
    let Some((name, digits)) = zone.split_once(['+', '-']) else {
        let is_named = |(names, _): &(&str, i64)| names.split(' ').any(|name| name == zone);
        return ZONES.into_iter().find(is_named).map(|(_, minutes)| minutes);
    };
    let digits = digits.replace(':', "");
    let number = i64::from(digits.parse::<u16>().ok()?);
    let (hours, minutes) =
        if digits.len() <= 2 { (number, 0) } else { (number / 100, number % 100) };
    let sign = if zone.contains('-') { -1 } else { 1 };
    let is_valid = matches!(name, "" | "gmt" | "utc") && hours < 24 && minutes < 60;
    is_valid.then_some(sign * (hours * 60 + minutes))
}

fn parse_calendar_date(text: &str, order: DateOrder) -> Option<NaiveDate> {
    let is_filler = |word: &str| {
        matches!(word, "" | "at" | "of") || WEEKDAYS.iter().any(|day| word.starts_with(day))
    };
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !is_filler(word));
    let is_month_name = |word: &str| word.starts_with(char::is_alphabetic);
    let [a, b, c] = match words.take(5).collect::<Vec<_>>()[..] {
        [a, b, c] => [a, b, c],
        // The weekday may be in another language.
        [weekday, a, b, c] if weekday.starts_with(char::is_alphabetic) => [a, b, c],
        _ => return None,
    };
    // Dot-separated dates are day-first in every locale.
    let is_day_first = is_month_name(b)
        || !is_month_name(a) && (order == DateOrder::DayFirst || text.contains('.'));
    let (year, month, day) = match a.len() {
        4 if !is_month_name(a) => (a, b, c),
        _ if is_day_first => (c, b, a),
        _ => (c, a, b),
    };
    let year_format = match year.len() {
        2 => "%y",
        4 => "%Y",
        _ => return None,
    };
    let (month, month_format) =
        if is_month_name(month) { (month.get(..3)?, "%b") } else { (month, "%m") };
    let day = day.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']);
    let format = format!("{year_format} {month_format} %d");
    NaiveDate::parse_from_str(&format!("{year} {month} {day}"), &format).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_one_time_is_equal() {
        for text in [
            "2021-03-04T05:06:07Z",
            "2021-03-04 05:06:07",
            "2021-03-04T06:06:07+0100",
            "2021-03-04 06:06:07 +01",
            "1614834367",
            "1614834367000",
            "1614834367.25",
            "04/Mar/2021:08:06:07 +0300",
            "Thu, 04 Mar 2021 06:06:07 CET",
            "Mon, 4 March 2021 00:06:07 EST",
            "Thu, 04 Mar 2021 10:36:07 +0530 IST",
            "Thu Mar 04 05:06:07 +0000 2021",
            "Thu Mar 04 2021 06:06:07 GMT+0100 (Central European Standard Time)",
            "March 3, 2021 at 9:06:07 PM PST",
            "4.3.2021 5:06:07",
            "gio, 04 mar 2021 24:06:07 -0500",
        ] {
            assert_eq!(
                parse_date(text).map(|time| time.timestamp()),
                Some(1_614_834_367),
                "{text}"
            );
        }
    }

    #[test]
    fn an_unknown_zone_or_an_ambiguous_order_gives_no_date() {
        for text in ["4 Mar 2021 05:06 XYZ", "2021-03-04 05:06 +9900", "03/04/2021", "soon", ""] {
            assert_eq!(parse_date(text), None, "{text}");
        }
    }
}
