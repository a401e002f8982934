//! Formatting of counts for messages.

/// `12,345`
pub fn format_number(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", format_number(number / 1000), number % 1000),
    }
}

/// `1 category`, `1,200 categories`
pub fn format_count(number: u64, singular: &str, plural: &str) -> String {
    format!("{} {}", format_number(number), if number == 1 { singular } else { plural })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_have_separators_and_the_right_noun() {
        assert_eq!(format_count(1, "site", "sites"), "1 site");
        assert_eq!(format_count(1_002_030, "site", "sites"), "1,002,030 sites");
    }
}
