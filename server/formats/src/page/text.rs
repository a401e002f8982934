//! Plain text and Markdown.

use hamcod_core::Document;

/// The maximum length of a title that the body follows directly.
const MAX_ADJACENT_TITLE_CHARS: usize = 50;
/// The maximum length of a title that is a heading, underlined or followed by a blank line.
const MAX_SEPARATED_TITLE_CHARS: usize = 120;

pub(super) fn parse_text(text: &str) -> Document {
    let text = normalize_text(text);
    let (title, body) = split_title(&text).unwrap_or(("", &text));
    Document { title: title.into(), text: body.into(), ..Document::default() }
}

/// Normalizes line endings and whitespace, so that the page id does not depend on how `text` was
/// saved.
pub(super) fn normalize_text(text: &str) -> String {
    let text = text.replace("\r\n", "\n");
    let lines: Vec<&str> = text.split(['\n', '\r']).map(str::trim_end).collect();
    lines.join("\n").trim_matches(|c: char| c.is_whitespace() || c.is_control()).to_owned()
}

fn split_title(text: &str) -> Option<(&str, &str)> {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    let (second, below) = rest.split_once('\n').unwrap_or((rest, ""));
    // A blank line, or an underline.
    let has_gap = second.chars().all(|c| matches!(c, '=' | '-'));
    let is_separated = has_gap || first.starts_with("# ");
    let limit = if is_separated { MAX_SEPARATED_TITLE_CHARS } else { MAX_ADJACENT_TITLE_CHARS };
    let title = first.trim_start_matches('#').trim_start();
    let is_title = title.chars().nth(limit).is_none()
        && title.contains(char::is_alphabetic)
        && !title.ends_with([',', ';', '.']);
    is_title.then(|| (title, if has_gap { below } else { rest }.trim_start()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_first_line_is_the_title() {
        for text in
            ["Rye\nA grain.", "\nRye \r\n\r\nA grain.\r\n", "# Rye\nA grain.", "Rye\n===\nA grain."]
        {
            let document = parse_text(text);
            assert_eq!((&*document.title, &*document.text), ("Rye", "A grain."), "{text:?}");
        }
    }

    #[test]
    fn the_first_line_of_prose_is_not_a_title() {
        let wrapped = "Rye is a grass that is grown as a grain and as a cover crop in\ncold lands.";
        for text in [wrapped, "Dear reader,\n\nRye is a grain.", "1997\n\nRye.", "It is a grain."] {
            let document = parse_text(text);
            assert_eq!((&*document.title, &*document.text), ("", text));
        }
    }
}
