//! The models that are offered by name.

use crate::{ENGLISH_MODEL, MULTILINGUAL_MODEL, STATIC_ENGLISH_MODEL, STATIC_MULTILINGUAL_MODEL};

pub struct ModelInfo {
    pub name: &'static str,
    /// Its purpose and download size, for an admin.
    pub description: &'static str,
}

pub const MODELS: &[ModelInfo] = &[
    ModelInfo { name: ENGLISH_MODEL, description: "English, 90 MB" },
    ModelInfo { name: MULTILINGUAL_MODEL, description: "Many languages, 480 MB, half as fast" },
    ModelInfo {
        name: STATIC_ENGLISH_MODEL,
        description: "English, 130 MB, much faster but less accurate",
    },
    ModelInfo {
        name: STATIC_MULTILINGUAL_MODEL,
        description: "Many languages, 510 MB, much faster but less accurate",
    },
];
