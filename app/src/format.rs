//! Formatting of timestamps and confidences.

/// For example, `3 Jan 2027, 14:05 UTC`.
#[cfg(feature = "ssr")]
pub fn format_timestamp(time: hamcod_core::Time) -> String {
    time.format("%-d %b %Y, %H:%M UTC").to_string()
}

/// Never returns `0%` or `100%`, because the model is never certain.
pub fn format_percent(confidence: f32) -> String {
    match (confidence * 100.0).round() as u8 {
        0 => "<1%".into(),
        rounded => format!("{}%", rounded.min(99)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_confidence_without_zero_or_hundred_percent() {
        assert_eq!([0.004, 0.876, 1.0].map(format_percent), ["<1%", "88%", "99%"]);
    }
}
