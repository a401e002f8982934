//! Maps words to stems, applying the configured stop words and stem exceptions.

use serde::{Deserialize, Serialize};

use crate::Settings;
use crate::budget::MemoryBudget;
use crate::int_map::IntMap;
use crate::text::{self, Language, hash};

/// Caches the stems of the training words, because stemming dominates the time per word.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lexicon {
    stems: IntMap,
    has_stop_words: bool,
    pub budget: MemoryBudget,
}

/// Stored instead of a stem for a configured stop word.
const IGNORED: u32 = u32::MAX;

impl Lexicon {
    pub fn new(settings: &Settings, budget: MemoryBudget) -> Self {
        let mut stems = IntMap::default();
        for (list, is_ignored) in [(&settings.stem_exceptions, false), (&settings.stop_words, true)]
        {
            for entry in list {
                text::tokenize(entry, |_, word| {
                    let word = hash::hash_text(word);
                    for language in Language::ALL {
                        // Hashed again, to distinguish "Spring" from the stem of "springs".
                        let unstemmed_key = hash::to_key(hash::mix(word, 1));
                        *stems.entry(compute_key(word, language)) =
                            if is_ignored { IGNORED } else { unstemmed_key };
                    }
                });
            }
        }
        Self { stems, has_stop_words: !settings.stop_words.is_empty(), budget }
    }

    #[inline]
    pub fn prefetch(&self, hash: u64, language: Language) {
        self.stems.prefetch(compute_key(hash, language));
    }

    /// Whether `hash` is that of a configured stop word.
    #[inline]
    pub fn is_ignored(&self, hash: u64) -> bool {
        self.has_stop_words && self.stems.get(compute_key(hash, Language::default())) == IGNORED
    }

    /// Returns the hash of the stem, or `None` for an ignored word. Unknown words are cached in
    /// `new`.
    #[inline]
    pub fn get_stem_hash(
        &self,
        word: &str,
        hash: u64,
        language: Language,
        new: &mut Self,
    ) -> Option<u32> {
        let key = compute_key(hash, language);
        let stem = match self.stems.get(key) {
            0 => new.cache_stem(key, word, language),
            stem => stem,
        };
        (stem != IGNORED).then_some(stem)
    }

    fn cache_stem(&mut self, key: u32, word: &str, language: Language) -> u32 {
        let stem = self.stems.entry(key);
        if *stem == 0 {
            *stem = hash::to_key(hash::hash_text(&text::stem(language, word)));
        }
        *stem
    }

    pub fn merge(&mut self, other: &Self) {
        self.stems.merge(&other.stems, |_, stem| stem);
    }
}

#[inline]
fn compute_key(word: u64, language: Language) -> u32 {
    hash::to_key(word.rotate_right(language as u32))
}
