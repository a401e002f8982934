//! The languages with a stemmer, their stop words, and language detection.

use std::borrow::Cow;
use std::sync::LazyLock;

use hamcod_core::Document;
use rust_stemmers::{Algorithm, Stemmer};

use super::{hash, tokenize};
use crate::int_map::IntMap;

macro_rules! languages {
    ($($name:ident $code:literal),*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub enum Language {
            #[default]
            $($name),*
        }

        impl Language {
            pub const ALL: [Self; [$($code),*].len()] = [$(Self::$name),*];

            /// The two letters of ISO 639-1.
            pub fn code(self) -> &'static str {
                match self { $(Self::$name => $code),* }
            }

            fn algorithm(self) -> Algorithm {
                match self { $(Self::$name => Algorithm::$name),* }
            }
        }
    };
}

// A tie between languages goes to the earlier one.
languages!(
    English "en", Spanish "es", German "de", French "fr", Portuguese "pt", Italian "it",
    Dutch "nl", Swedish "sv", Danish "da", Norwegian "no", Finnish "fi", Turkish "tr",
    Romanian "ro", Hungarian "hu", Russian "ru", Greek "el", Arabic "ar", Tamil "ta"
);

/// The stop-word lists lack Tamil. These are its most frequent conjunctions and pronouns.
const TAMIL_STOP_WORDS: &[&str] =
    &["ஒரு", "மற்றும்", "இந்த", "அந்த", "இது", "அது", "என்று", "என", "அல்லது", "ஆனால்", "அவர்", "உள்ள"];

/// For each stop word, the languages in which it is one.
static STOP_WORDS: LazyLock<IntMap> = LazyLock::new(|| {
    let mut table = IntMap::with_capacity(1 << 13);
    for language in Language::ALL {
        let list = match language {
            Language::Tamil => TAMIL_STOP_WORDS,
            other => stop_words::get(other.code()),
        };
        for entry in list {
            tokenize(entry, |_, word| {
                // Most lone Latin letters are as likely to be names: C, D, R.
                if word.len() > 1 || matches!(word, "a" | "s" | "t") {
                    *table.entry(hash::to_key(hash::hash_text(word))) |= 1 << language as u32;
                }
            });
        }
    }
    table
});

impl Language {
    /// Returns the only supported language that uses the script of `letter`.
    fn from_script(letter: char) -> Option<Self> {
        match letter {
            '\u{0370}'..='\u{03FF}' => Some(Self::Greek),
            '\u{0400}'..='\u{04FF}' => Some(Self::Russian),
            '\u{0600}'..='\u{06FF}' => Some(Self::Arabic),
            '\u{0B80}'..='\u{0BFF}' => Some(Self::Tamil),
            _ => None,
        }
    }
}

/// A bit set of languages.
#[derive(Clone, Copy, Debug, Default)]
pub struct LanguageSet(u32);

impl LanguageSet {
    /// Returns the languages in which the word with this hash is a stop word.
    #[inline]
    pub fn from_stop_word(word: u64) -> Self {
        Self(STOP_WORDS.get(hash::to_key(word)))
    }

    #[inline]
    pub fn contains(self, language: Language) -> bool {
        self.0 >> language as u32 & 1 == 1
    }

    /// Whether the set is nonempty and does not contain `language`.
    #[inline]
    pub fn excludes(self, language: Language) -> bool {
        (self.0 != 0) & !self.contains(language)
    }
}

/// Detects a language by counting stop words and scripts, with one lookup per word.
#[derive(Default)]
pub struct LanguageDetector {
    votes: [u32; Language::ALL.len()],
    has_accents: bool,
}

impl LanguageDetector {
    #[inline]
    pub fn add_word(&mut self, word: &str, stop_word_languages: LanguageSet) {
        let mut languages = stop_word_languages.0;
        if !word.is_ascii() {
            match word.chars().next().and_then(Language::from_script) {
                Some(language) => languages = 1 << language as u32,
                None => self.has_accents = true,
            }
        }
        while languages != 0 {
            self.votes[languages.trailing_zeros() as usize] += 1;
            languages &= languages - 1;
        }
    }

    pub fn detect(&self) -> Language {
        let votes = |language: Language| self.votes[language as usize];
        let leader = Language::ALL.into_iter().rev().max_by_key(|&language| votes(language));
        let leader = leader.unwrap_or_default();
        // One foreign stop word in plain letters is more often a name: Los Angeles, Van Halen.
        let has_own_script = leader as usize >= Language::Russian as usize;
        if votes(leader) > 1 || self.has_accents || has_own_script {
            leader
        } else {
            Language::English
        }
    }
}

/// Detects the language of `document`. The default is English.
pub fn detect_language(document: &Document) -> Language {
    const SAMPLE_BYTES: usize = 2000;
    let mut detector = LanguageDetector::default();
    for field in [&document.title, &document.description, &document.headings, &document.text] {
        tokenize(&field[..field.floor_char_boundary(SAMPLE_BYTES)], |_, word| {
            detector.add_word(word, LanguageSet::from_stop_word(hash::hash_text(word)));
        });
    }
    detector.detect()
}

/// Whether `word`, as normalized by [`tokenize`], is a stop word in `language`.
pub fn is_stop_word(language: Language, word: &str) -> bool {
    LanguageSet::from_stop_word(hash::hash_text(word)).contains(language)
}

/// Returns the stem of `word`, as normalized by [`tokenize`].
pub fn stem(language: Language, word: &str) -> Cow<'_, str> {
    // Nothing this long is a word, and some stemmers take quadratic time.
    const MAX_WORD_BYTES: usize = 96;
    if word.len() > MAX_WORD_BYTES {
        return Cow::Borrowed(word);
    }
    Stemmer::create(language.algorithm()).stem(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn detects_every_language_from_one_sentence() {
        let sentences = [
            "The best recipes for bread in Los Angeles",
            "Las mejores recetas de pan para los que cocinan con su familia",
            "Die besten Rezepte für Brot und Kuchen",
            "Les meilleures recettes de pain pour toute la famille",
            "As melhores receitas de pão para quem não tem tempo",
            "Le migliori ricette per il pane della nonna",
            "De beste recepten voor brood van het hele land",
            "De bästa recepten för bröd och kakor är här",
            "Nogle af de bedste opskrifter på brød og hvad du skal bruge",
            "Noen av de beste oppskriftene på brød og hva du ikke trenger",
            "Parhaat reseptit ovat täällä, mutta ne eivät ole vaikeita",
            "Ekmek için en iyi tarifler ve daha çok bilgi",
            "Cele mai bune rețete pentru pâine sunt aici",
            "A legjobb receptek és egy kenyér, amely nem nehéz",
            "Лучшие рецепты хлеба",
            "Συνταγές ψωμιού",
            "أفضل وصفات الخبز",
            "சிறந்த சமையல் குறிப்புகள்",
        ];
        for (language, sentence) in Language::ALL.into_iter().zip(sentences) {
            let document = Document { description: sentence.into(), ..Document::default() };
            assert_eq!(detect_language(&document), language, "{sentence}");
        }
        assert_eq!(detect_language(&Document::default()), Language::English);
    }

    #[test]
    fn inflected_forms_share_a_stem() {
        for (language, one, other) in [
            (Language::English, "recipes", "recipe"),
            (Language::German, "häuser", "haus"),
            (Language::Russian, "рецепты", "рецептов"),
            (Language::Greek, "δρόμοσ", "δρόμου"),
        ] {
            assert_eq!(stem(language, one), stem(language, other));
        }
    }
}
