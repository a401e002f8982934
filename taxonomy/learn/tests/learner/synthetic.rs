//! Synthetic pages of random words, each on one numbered topic.

use hamcod_core::Document;

use crate::fixture::{TestDirectory, create_page};

const WORDS_PER_TOPIC: u64 = 15;
/// The topic whose words every page uses.
const COMMON_TOPIC: u64 = 1000;

fn generate_word(topic: u64, number: u64) -> String {
    let mut rng = fastrand::Rng::with_seed(topic * WORDS_PER_TOPIC + number);
    (0..7).map(|_| rng.lowercase()).collect()
}

pub fn is_topic_word(topic: u64, word: &str) -> bool {
    (0..WORDS_PER_TOPIC).any(|number| generate_word(topic, number).eq_ignore_ascii_case(word))
}

/// Each text has five words of `topic` and three common words.
pub fn generate_texts(topic: u64, count: usize, seed: u64) -> Vec<String> {
    let mut rng = fastrand::Rng::with_seed(seed << 16 | topic);
    let sources = [topic, topic, COMMON_TOPIC, topic, COMMON_TOPIC, topic, topic, COMMON_TOPIC];
    (0..count)
        .map(|_| sources.map(|source| generate_word(source, rng.u64(..WORDS_PER_TOPIC))).join(" "))
        .collect()
}

pub fn generate_pages(topic: u64, count: usize, seed: u64) -> Vec<Document> {
    generate_texts(topic, count, seed).iter().map(|text| create_page(text)).collect()
}

impl TestDirectory {
    /// Forty pages of each topic, in order.
    pub fn from_topics(topics: &[(&str, u64)]) -> Self {
        let mut directory = Self::default();
        for (seed, &(path, topic)) in (100..).zip(topics) {
            generate_texts(topic, 40, seed)
                .iter()
                .for_each(|text| directory.add_listing(path, text));
        }
        directory
    }
}
