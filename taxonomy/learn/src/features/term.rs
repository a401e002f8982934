//! A hashed term with its weight.

use crate::text::hash;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Term {
    /// Never zero. The lowest bit is set for a stem.
    pub key: u32,
    pub weight: f32,
}

/// Terms of different kinds have different keys, even for the same text.
#[derive(Clone, Copy, PartialEq)]
pub enum TermKind {
    Stem,
    /// The unstemmed word.
    SurfaceForm,
    TitleWord,
    UrlWord,
    Bigram,
    CharNgram,
    /// A host, or a host with the first segments of its path.
    Site,
    UrlShape,
    NumberShape,
}

impl Term {
    #[inline]
    pub fn new(kind: TermKind, content: u64, weight: f32) -> Self {
        let key = hash::mix(content, (kind as u64) << 60) as u32;
        Self { key: if kind == TermKind::Stem { key | 1 } else { (key & !1).max(2) }, weight }
    }

    /// Returns the term key for a stem hash from the lexicon.
    pub fn compute_stem_key(stem: u32) -> u32 {
        Self::new(TermKind::Stem, stem.into(), 0.0).key
    }

    #[inline]
    pub fn is_stem(key: u32) -> bool {
        key & 1 == 1
    }
}
