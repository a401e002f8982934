//! Derives a page's URL or title from its file name.

use hamcod_core::PageUrl;

use crate::file_name::FileName;

const GENERIC_STEMS: [&str; 5] = ["index", "default", "untitled", "readme", "stdin"];

/// Saved pages are named `http:^^host^path`, or `http_^^host^path` where a colon is not allowed.
pub(super) fn parse_url(name: &FileName) -> Option<PageUrl> {
    let (scheme, rest) = name.name.split_once("^^")?;
    format!("{}://{}", scheme.strip_suffix([':', '_'])?, rest.replace('^', "/")).parse().ok()
}

/// Converts `name` to words, unless it is generic, a serial number or a code.
pub(super) fn derive_title(name: &FileName) -> Option<String> {
    let stem = name.name.rsplit_once('.').map_or(name.name.as_str(), |(stem, _)| stem);
    let words: Vec<&str> = stem.split(['_', '-', ' ']).filter(|word| !word.is_empty()).collect();
    let is_word = |word: &&str| word.chars().count() > 1 && word.chars().all(char::is_alphabetic);
    let is_year = |word: &str| word.len() == 4 && matches!(word.parse(), Ok(1900..2100_u16));
    let is_serial =
        |word: &&str| word.bytes().filter(u8::is_ascii_digit).count() > 2 && !is_year(word);
    let is_descriptive = words.iter().any(is_word)
        && !words.iter().any(is_serial)
        && !GENERIC_STEMS.iter().any(|generic| stem.eq_ignore_ascii_case(generic));
    is_descriptive.then(|| hamcod_core::normalize_whitespace(&words.join(" ")))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn build_file_name(name: &str) -> FileName {
        FileName::from_path(Some(Path::new(name)))
    }

    #[test]
    fn carets_are_decoded_as_slashes() {
        let url = |name| parse_url(&build_file_name(name)).map(String::from);
        assert_eq!(
            url("http:^^example.org:81^~ada^").as_deref(),
            Some("http://example.org:81/~ada/")
        );
        assert_eq!(url("ftp_^^example.org^a.html.gz").as_deref(), Some("ftp://example.org/a.html"));
        assert_eq!(url("file:^^home^a.html"), None);
        assert_eq!(url("example.org"), None);
    }

    #[test]
    fn only_names_made_of_words_are_titles() {
        assert_eq!(
            derive_title(&build_file_name("bread_baking-2024.txt.gz")).as_deref(),
            Some("bread baking 2024")
        );
        for name in ["54187", "doc7.txt", "sport_001.txt", "9f3a1c.txt", "INDEX.html", "a.txt"] {
            assert_eq!(derive_title(&build_file_name(name)), None, "{name}");
        }
    }
}
