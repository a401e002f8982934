//! Splits text into lower-case words.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Calls `on_word` with every word's byte range in `text` and its lower-cased, normalized form.
///
/// `C++` and `C#` keep their suffixes. Scripts without spaces yield overlapping character bigrams.
pub fn tokenize(text: &str, mut on_word: impl FnMut(Range<usize>, &str)) {
    let bytes = text.as_bytes();
    let mut folded = String::new();
    let mut start = 0;
    while let Some(&byte) = bytes.get(start) {
        if byte.is_ascii() && !byte.is_ascii_alphanumeric() {
            start += 1;
            continue;
        }
        let mut end = start;
        let mut has_capital = false;
        while let Some(byte) = bytes.get(end).filter(|byte| byte.is_ascii_alphanumeric()) {
            has_capital |= byte.is_ascii_uppercase();
            end += 1;
        }
        if bytes.get(end).is_some_and(|byte| !byte.is_ascii()) {
            start = tokenize_non_ascii(text, start, &mut folded, &mut on_word);
            continue;
        }
        end += count_suffix_bytes(&bytes[end..]);
        let mut word = &text[start..end];
        if has_capital {
            folded.clear();
            folded.push_str(word);
            folded.make_ascii_lowercase();
            word = &folded;
        }
        on_word(start..end, word);
        start = end;
    }
}

/// The length of the `++` or `#` that ends a name.
#[inline]
fn count_suffix_bytes(rest: &[u8]) -> usize {
    match rest {
        [b'+', b'+', ..] => 2,
        [b'#', after @ ..] if !after.first().is_some_and(u8::is_ascii_alphanumeric) => 1,
        _ => 0,
    }
}

/// Handles the word, unspaced run or separator at `start`, and returns where it ends.
fn tokenize_non_ascii(
    text: &str,
    start: usize,
    folded: &mut String,
    on_word: &mut dyn FnMut(Range<usize>, &str),
) -> usize {
    let rest = &text[start..];
    let Some(first) = rest.chars().next() else {
        return text.len();
    };
    if !first.is_alphanumeric() {
        return start + first.len_utf8();
    }
    let unspaced = is_unspaced_script(first);
    let continues_word =
        |c: char| c.is_alphanumeric() && is_unspaced_script(c) == unspaced || is_combining_mark(c);
    let end = start + rest.find(|c| !continues_word(c)).unwrap_or(rest.len());
    let mut emit = |range: Range<usize>| {
        folded.clear();
        folded.extend(text[range.clone()].nfkc().flat_map(fold_case));
        on_word(range, folded);
    };
    let run = &text[start..end];
    if unspaced && run.len() > first.len_utf8() {
        let characters = || run.char_indices().map(|(offset, c)| (start + offset, c));
        for ((from, _), (offset, second)) in characters().zip(characters().skip(1)) {
            emit(from..offset + second.len_utf8());
        }
    } else {
        emit(start..end);
    }
    end
}

fn fold_case(c: char) -> std::char::ToLowercase {
    match c {
        // Unicode's own mapping leaves a second dot, which no Turkish word has.
        'İ' => 'i',
        // A capital sigma does not say whether it ends a word, so the two forms count as one.
        'ς' => 'σ',
        other => other,
    }
    .to_lowercase()
}

/// Whether the script of `c` is written without spaces, or with attached suffixes as in Korean.
pub fn is_unspaced_script(c: char) -> bool {
    matches!(c,
        '\u{0E00}'..='\u{0FFF}'     // Thai, Lao, Tibetan
        | '\u{1000}'..='\u{109F}'   // Burmese
        | '\u{1780}'..='\u{17FF}'   // Khmer
        | '\u{3005}'..='\u{30FF}'   // kana
        | '\u{3400}'..='\u{9FFF}'   // Han
        | '\u{AC00}'..='\u{D7AF}'   // Hangul
        | '\u{F900}'..='\u{FAFF}'   // Han, compatibility forms
        | '\u{FF66}'..='\u{FF9F}'   // half-width kana
        | '\u{20000}'..='\u{323AF}' // rare Han
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn join_tokens(text: &str) -> String {
        let mut found = Vec::new();
        tokenize(text, |_, word| found.push(word.to_owned()));
        found.join(" ")
    }

    #[test]
    fn splits_on_punctuation_and_folds_case() {
        assert_eq!(join_tokens("Rock'n'Roll—ÉTÉ, 2nd ﬁle"), "rock n roll été 2nd file");
        assert_eq!(join_tokens("C++, C# and page#top"), "c++ c# and page top");
        assert_eq!(join_tokens("cafe\u{301} İstanbul தமிழ்"), "café istanbul தமிழ்");
    }

    #[test]
    fn unspaced_scripts_yield_character_bigrams() {
        assert_eq!(join_tokens("東京都のRust入門、本"), "東京 京都 都の rust 入門 本");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn ranges_are_valid_and_increasing(text in "(\\PC|[a-cA-C #+東ก\u{301}]){0,40}") {
            let mut ranges = Vec::new();
            tokenize(&text, |range, _| ranges.push(range));
            prop_assert!(ranges.iter().all(|range| text.get(range.clone()).is_some_and(|w| !w.is_empty())));
            prop_assert!(ranges.is_sorted_by(|a, b| a.start < b.start));
        }
    }
}
