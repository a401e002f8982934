//! Seeded public and private rows that share a vocabulary.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::build_url;

pub const PUBLIC_CATEGORIES: [&str; 7] = [
    "Food/Bread",
    "Food/Cheese",
    "Food/Fruit",
    "Sport/Cycling",
    "Sport/Tennis",
    "Arts",
    "Arts/Music",
];
/// Their names sort before, between and after the public ones. Some are children of public leaves.
pub const PRIVATE_CATEGORIES: [&str; 6] =
    ["Accounts", "Food/Cake", "Food/Bread/Family", "Gifts/Rings", "Gifts/Toys", "Sport/Yoga"];
pub const PAGES_PER_CATEGORY: usize = 16;
/// In each public category, the pages with a lower index may also have a private listing or wording.
pub const DUPLICATED_PAGE_COUNT: usize = 6;
const WORDS_PER_TOPIC: usize = 9;
const TOPIC_COUNT: usize = PUBLIC_CATEGORIES.len() + PRIVATE_CATEGORIES.len();

/// Topic `i` is that of the `i`th public category; the private categories' topics follow.
pub struct Generator {
    rng: Rng,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed) }
    }

    /// Three to five words of `topic`, and two of any of the first `topic_count` topics.
    fn generate_text(&mut self, topic: usize, topic_count: usize) -> String {
        let mut topics = vec![topic; self.rng.usize(3..6)];
        topics.extend([(); 2].map(|()| self.rng.usize(..topic_count)));
        let words =
            topics.into_iter().map(|topic| get_word(topic, self.rng.usize(..WORDS_PER_TOPIC)));
        words.collect::<Vec<_>>().join(" ")
    }

    pub fn generate_public_text(&mut self) -> String {
        let topic = self.rng.usize(..PUBLIC_CATEGORIES.len());
        self.generate_text(topic, PUBLIC_CATEGORIES.len())
    }

    pub fn generate_any_text(&mut self) -> String {
        let topic = self.rng.usize(..TOPIC_COUNT);
        self.generate_text(topic, TOPIC_COUNT)
    }

    /// The listings of every public category, in the order of `PUBLIC_CATEGORIES`.
    pub fn generate_public_listings(&mut self) -> Vec<Value> {
        let mut rows = Vec::new();
        for (topic, category) in PUBLIC_CATEGORIES.into_iter().enumerate() {
            for index in 0..PAGES_PER_CATEGORY {
                let text = self.generate_text(topic, PUBLIC_CATEGORIES.len());
                rows.push(make_row(&get_public_name(topic, index), &text, category));
            }
        }
        rows
    }

    /// Unfiled pages, machine placements and off-topic examples.
    pub fn generate_unfiled_rows(&mut self, prefix: &str) -> Vec<Value> {
        let generate_row = |index: usize| {
            let mut row = make_row(&format!("{prefix} {index}"), &self.generate_public_text(), "");
            match index % 8 {
                0 => row["outside"] = true.into(),
                1 => {
                    row["category"] = "Arts".into();
                    row["placed_by"] = "machine".into();
                }
                // The public model knows few of these words or none.
                2 | 3 => row["description"] = self.generate_any_text().into(),
                _ => {}
            }
            row
        };
        (0..16).map(generate_row).collect()
    }

    /// Private listings in private and public categories, inbox pages, corrections and off-topic
    /// examples. The first row is always a listing in the first private category.
    pub fn generate_private_rows(&mut self, prefix: &str, count: usize) -> Vec<Value> {
        let generate_row = |index: usize| {
            let topic =
                if index == 0 { PUBLIC_CATEGORIES.len() } else { self.rng.usize(..TOPIC_COUNT) };
            let text = self.generate_text(topic, TOPIC_COUNT);
            let category = self.choose_category(topic);
            let mut row = make_row(&format!("{prefix} {index}"), &text, category);
            row["private"] = true.into();
            if index % 3 == 2 {
                row["category"] = Value::Null;
                match self.rng.u8(..3) {
                    0 => row["outside"] = true.into(),
                    1 => row["not_in"] = json!([category]),
                    _ => {}
                }
            }
            row
        };
        (0..count).map(generate_row).collect()
    }

    /// The category of `topic`. A public topic gets a random public category in a third of the calls,
    /// so that private listings contradict the public ones.
    fn choose_category(&mut self, topic: usize) -> &'static str {
        match topic.checked_sub(PUBLIC_CATEGORIES.len()) {
            Some(index) => PRIVATE_CATEGORIES[index],
            None if self.rng.u8(..3) == 0 => self.rng.choice(PUBLIC_CATEGORIES).unwrap(),
            None => PUBLIC_CATEGORIES[topic],
        }
    }

    /// Private listings of public pages, in other categories than their public ones.
    pub fn generate_private_duplicates(&mut self, count: usize) -> Vec<Value> {
        let generate_row = |_| {
            let topic = self.rng.usize(..PUBLIC_CATEGORIES.len());
            let name = get_public_name(topic, self.rng.usize(..DUPLICATED_PAGE_COUNT));
            let other_topic = (topic + self.rng.usize(1..TOPIC_COUNT)) % TOPIC_COUNT;
            let category = PUBLIC_CATEGORIES.iter().chain(&PRIVATE_CATEGORIES).nth(other_topic);
            let mut row = make_row(&name, &self.generate_any_text(), category.unwrap());
            row["title"] = self.generate_any_text().into();
            row["tags"] = json!([get_word(other_topic, 0)]);
            row["private"] = true.into();
            row
        };
        (0..count).map(generate_row).collect()
    }

    /// Each private category, with a description and a link to a public category.
    pub fn generate_private_categories(&mut self) -> Vec<Value> {
        let generate_row = |category| {
            json!({
                "kind": "category",
                "category": category,
                "private": true,
                "description": self.generate_any_text(),
                "links": [{ "category": self.rng.choice(PUBLIC_CATEGORIES) }],
            })
        };
        PRIVATE_CATEGORIES.map(generate_row).into()
    }

    /// Inserts each of `private` at a random index, with some before all public rows.
    pub fn interleave_rows(&mut self, mut rows: Vec<Value>, private: Vec<Value>) -> Vec<Value> {
        for row in private {
            let index = if self.rng.u8(..4) == 0 { 0 } else { self.rng.usize(..=rows.len()) };
            rows.insert(index, row);
        }
        rows
    }
}

pub fn get_public_name(topic: usize, index: usize) -> String {
    format!("Site {topic}x{index}")
}

/// A distinct pronounceable word for each pair of arguments.
pub fn get_word(topic: usize, index: usize) -> String {
    let mut rng = Rng::with_seed((topic * WORDS_PER_TOPIC + index) as u64);
    let mut choose = |letters: &str| rng.choice(letters.chars().collect::<Vec<_>>()).unwrap();
    (0..7).map(|position| choose(if position % 2 == 0 { "bdfgkmptvz" } else { "aiou" })).collect()
}

/// All rows have the same date, so that the order of the newest listings consists of ties.
fn make_row(name: &str, description: &str, category: &str) -> Value {
    json!({
        "url": build_url(name),
        "title": name,
        "description": description,
        "category": category,
        "added": "2020-01-01",
    })
}
