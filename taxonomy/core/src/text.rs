//! Normalization and truncation of user input.

/// Replaces every run of white space or control characters with one space, and trims the ends.
pub fn normalize_whitespace(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    for word in words.filter(|word| !word.is_empty()) {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);
    }
    line
}

/// Truncates `text` to one line of at most `max_chars` characters plus an ellipsis, at a word
/// boundary if possible.
pub fn truncate_text(text: &str, max_chars: usize) -> String {
    // Only a prefix of a long text can appear in the result.
    let prefix = &text[..text.floor_char_boundary(max_chars.saturating_mul(16))];
    let line = normalize_whitespace(prefix);
    let Some((end, _)) = line.char_indices().nth(max_chars) else {
        return if prefix.len() < text.len() { line + "…" } else { line };
    };
    let end = line[..end].rfind(' ').filter(|&space| space > end / 2).unwrap_or(end);
    format!("{}…", line[..end].trim_end_matches([',', ';', ':', '.']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn white_space_and_control_characters_collapse() {
        assert_eq!(normalize_whitespace("  a\r\n\tb\u{0}c\u{a0}"), "a b c");
    }

    #[test]
    fn long_text_is_truncated_at_a_word_boundary() {
        assert_eq!(truncate_text("one two three", 13), "one two three");
        assert_eq!(truncate_text("one two, three", 11), "one two…");
        assert_eq!(truncate_text("日本語の文章です", 3), "日本語…");
    }
}
