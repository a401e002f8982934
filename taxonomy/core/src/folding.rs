//! Accent folding, so that a word can be found from any keyboard.

use std::borrow::Cow;

use deunicode::deunicode_char;
use unicode_normalization::UnicodeNormalization;

/// Removes optional marks from the lowercase `text`, and spells Latin letters in ASCII. Other scripts
/// are not transliterated, since unrelated words would then collide.
pub fn fold_accents(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let mut folded = String::with_capacity(text.len());
    for character in text.nfkd().filter(|&character| !is_optional_mark(character)).nfc() {
        match spell_in_ascii(character) {
            Some(letters) => folded.extend(letters.chars().map(|c| c.to_ascii_lowercase())),
            None => folded.push(character),
        }
    }
    Cow::Owned(folded)
}

/// In the scripts that are not listed, a combining mark is a vowel or changes the consonant.
fn is_optional_mark(character: char) -> bool {
    matches!(character,
        '\u{0300}'..='\u{036F}'                             // Latin, Greek and Cyrillic accents
        | '\u{0591}'..='\u{05BD}' | '\u{05BF}'..='\u{05C7}' // Hebrew points and cantillation
        | '\u{0640}' | '\u{064B}'..='\u{065F}' | '\u{0670}' // Arabic tatweel and vowel signs
    )
}

/// For the Latin letters that have no decomposition, such as ł, ø, ß and œ.
fn spell_in_ascii(letter: char) -> Option<&'static str> {
    let is_latin = matches!(letter, '\u{00C0}'..='\u{02AF}' | '\u{1E00}'..='\u{1EFF}');
    let is_word = |text: &&str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_alphabetic());
    deunicode_char(letter).filter(|_| is_latin).filter(is_word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folds_optional_marks_and_latin_letters() {
        assert_eq!(
            fold_accents("łódź københavn fußball œuvres"),
            "lodz kobenhavn fussball oeuvres"
        );
        assert_eq!(fold_accents("שָׁלוֹם كِتَاب ёлка ｶﾞｲﾄﾞ"), "שלום كتاب елка ガイド");
    }

    #[test]
    fn keeps_marks_that_distinguish_words() {
        for word in ["ガイド", "தமிழ்", "हिंदी", "책"] {
            assert_eq!(fold_accents(word), word);
        }
    }
}
