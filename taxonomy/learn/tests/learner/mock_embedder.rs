//! A deterministic mock embedder, based on lists of related words.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use hamcod_learn::{Embedder, Embedding};

/// Not a multiple of any SIMD width.
const DIMENSION_COUNT: usize = 131;
const TOPICS: [&str; 6] = [
    "bread dough flour loaf loaves baking bakery baguettes food brioche ciabatta",
    "cheese cheeses milk dairy curds brie rennet cheesemonger food gouda camembert",
    "football goals striker goalkeepers offside penalty league sport soccer midfielder",
    "tennis racket rackets serve backhand forehand court volley sport deuce tiebreak",
    "fencing sport sabre foil swordsmen",
    "mortgage loans banking",
];

/// Embeds a word as its own random vector plus a larger one shared with its topic.
#[derive(Default)]
pub struct MockEmbedder {
    pub name: &'static str,
    pub call_count: AtomicUsize,
}

impl MockEmbedder {
    pub fn with_name(name: &'static str) -> Arc<Self> {
        Arc::new(Self { name, ..Self::default() })
    }
}

impl Embedder for MockEmbedder {
    fn name(&self) -> &str {
        self.name
    }

    fn embed(&self, texts: &[String]) -> Vec<Embedding> {
        self.call_count.fetch_add(1, Ordering::Relaxed);
        texts.iter().map(|text| embed_text(&text.to_lowercase())).collect()
    }
}

fn embed_text(text: &str) -> Embedding {
    let mut sum = [0.0; DIMENSION_COUNT];
    let mut add_random_vector = |key: &str, weight: f32| {
        let seed = key.bytes().fold(0u64, |seed, byte| seed.wrapping_mul(131) ^ u64::from(byte));
        let mut rng = fastrand::Rng::with_seed(seed);
        sum.iter_mut().for_each(|value| *value += weight * (rng.f32() - 0.5));
    };
    for word in text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()) {
        add_random_vector(word, 1.0);
        let topics =
            TOPICS.iter().filter(|topic| topic.split(' ').any(|topic_word| topic_word == word));
        let topic_weight = 1.5 / topics.clone().count() as f32;
        topics.for_each(|topic| add_random_vector(topic, topic_weight));
    }
    Embedding::new(&sum)
}
