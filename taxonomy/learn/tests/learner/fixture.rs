//! Small directories used as training fixtures.

use hamcod_core::{Category, CategoryId, CategoryPath, Document, Provenance, TrainingLabel, Tree};
use hamcod_learn::{Example, Model, Settings, Trainer};

pub const BREAD: [&str; 5] = [
    "Sourdough bread recipes with flour, water and a starter",
    "How to knead dough and bake a crusty loaf of bread",
    "Rye flour and yeast for baking bread at home",
    "A bakery's guide to proofing dough for baguettes",
    "Baking wholemeal loaves in a hot oven",
];
pub const CHEESE: [&str; 5] = [
    "Making cheese from raw milk with rennet",
    "Aged cheddar and other hard cheeses from the dairy",
    "Soft goat cheese: curds, whey and ripening",
    "A cheesemonger explains brie and its rind",
    "Blue cheese ripened in caves, from sheep milk",
];
pub const FOOTBALL: [&str; 5] = [
    "Football league tables, fixtures and goals",
    "The striker scored two goals in the football cup final",
    "Coaching drills for goalkeepers and defenders",
    "Football club news, transfers and match reports",
    "Referees explain offside and penalty kicks in a match",
];
pub const TENNIS: [&str; 5] = [
    "Tennis rackets and strings reviewed",
    "Improve your serve and backhand on the tennis court",
    "Wimbledon tennis tournament draws and seeds",
    "Clay court tactics for doubles players",
    "Forehand and volley lessons with a new racket",
];

#[derive(Default)]
pub struct TestDirectory {
    pub tree: Tree,
    pub examples: Vec<Example>,
}

pub fn create_page(description: &str) -> Document {
    Document { description: description.into(), ..Document::default() }
}

pub fn create_example(description: &str, training_label: TrainingLabel) -> Example {
    let document = create_page(description);
    Example { page: document.id(), document, label: training_label }
}

pub fn create_imported_label(category: CategoryId) -> TrainingLabel {
    TrainingLabel::Positive(vec![(category, Provenance::Imported)])
}

pub fn create_chosen_label(category: CategoryId) -> TrainingLabel {
    TrainingLabel::Positive(vec![(category, Provenance::Chosen)])
}

pub fn serialize_model(model: &Model) -> Vec<u8> {
    let mut bytes = Vec::new();
    model.write(&mut bytes).expect("writing to a Vec cannot fail");
    bytes
}

impl TestDirectory {
    pub fn from_listings(listings: &[(&str, &[&str])]) -> Self {
        let mut directory = Self::default();
        for &(path, descriptions) in listings {
            directory.ensure_category(path);
            descriptions.iter().for_each(|description| directory.add_listing(path, description));
        }
        directory
    }

    pub fn with_food_and_sport() -> Self {
        Self::from_listings(&[
            ("Food/Bread", &BREAD),
            ("Food/Cheese", &CHEESE),
            ("Sport/Football", &FOOTBALL),
            ("Sport/Tennis", &TENNIS),
        ])
    }

    /// Town `n` has the path `{prefix}{n}`, and its pages contain the word `county{n}`.
    pub fn add_town_listings(&mut self, prefix: &str, town_count: usize, page_count: usize) {
        for (number, town) in (0..page_count).zip((0..town_count).cycle()) {
            self.add_listing(
                &format!("{prefix}{town}"),
                &format!("Visit {number}ville in county{town}"),
            );
        }
    }

    pub fn ensure_category(&mut self, path: &str) -> CategoryId {
        self.tree.get_or_create_path(&CategoryPath::new(path.split('/')).expect("a valid path"))
    }

    pub fn edit_category(&mut self, id: CategoryId, change: impl FnOnce(&mut Category)) {
        let mut category = self.tree.get(id).cloned().expect("a category of the tree");
        change(&mut category);
        self.tree.upsert_category(category);
    }

    pub fn add_listing(&mut self, path: &str, description: &str) {
        let training_label = create_imported_label(self.ensure_category(path));
        self.examples.push(create_example(description, training_label));
    }

    pub fn fit_trainer(&self) -> Trainer {
        Trainer::fit(&self.tree, &self.examples, &Settings::default())
    }

    /// Returns the path under which `model` files `text`, which is empty for the inbox.
    pub fn predict_filed_path(&self, model: &Model, text: &str) -> String {
        self.tree.path(model.classify(&create_page(text), &[]).assigned.category).to_string()
    }

    pub fn predict_best_path(&self, model: &Model, text: &str) -> String {
        self.tree
            .path(model.classify(&create_page(text), &[]).get_top_proposal().category)
            .to_string()
    }
}
