//! Builds deduplication keys from titles that are distinctive enough to identify an item.

use std::collections::HashSet;
use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;

use crate::pattern;

const MIN_DISTINCTIVE_WORDS: usize = 4;
/// Chinese and Japanese have no spaces to count words by.
const CJK_CHARS_PER_WORD: usize = 3;

const LANGUAGES: [&str; 12] =
    ["en", "es", "de", "fr", "pt", "it", "nl", "sv", "da", "no", "ru", "tr"];
/// Words typical of the titles of recurring posts.
const GENERIC_TITLE_WORDS: &str = "
    daily weekly monthly quarterly annual today day week weekend month year morning evening
    monday tuesday wednesday thursday friday saturday sunday
    january february march april may june july august september october november december
    jan feb mar apr jun jul aug sep sept oct nov dec happy merry christmas holidays welcome hello
    new news latest top best update updates roundup round recap digest briefing summary review
    newsletter bulletin report edition issue episode part volume links reading stories headlines
    release released notes version available changelog announcement status scheduled maintenance
    open thread discussion general questions community meeting minutes agenda blog post podcast";

static COMMON_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let stop_words = LANGUAGES.into_iter().flat_map(stop_words::get).copied();
    stop_words.chain(GENERIC_TITLE_WORDS.split_whitespace()).collect()
});

/// Equal for titles that differ only in letter case, punctuation and spacing. `None` if `title` is
/// generic.
pub(crate) fn build_title_key(title: &str) -> Option<String> {
    let folded = title.nfkc().collect::<String>().to_lowercase();
    // `+` and `#` distinguish C from C++ and C#.
    let words = pattern!(r"\w+[+#]*").find_iter(&folded).map(|word| word.as_str());
    let words: Vec<&str> = words.collect();
    let distinctive: HashSet<&str> =
        words.iter().copied().filter(|word| is_distinctive(word)).collect();
    let cjk_char_count = pattern!(r"[\p{Han}\p{Hiragana}\p{Katakana}]").find_iter(&folded).count();
    (distinctive.len().max(cjk_char_count / CJK_CHARS_PER_WORD) >= MIN_DISTINCTIVE_WORDS)
        .then(|| words.join(" "))
}

fn is_distinctive(word: &str) -> bool {
    word.chars().count() > 1 && !word.contains(char::is_numeric) && !COMMON_WORDS.contains(word)
}
