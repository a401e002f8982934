//! Response types for data that pages also show. They are separate from the view types, so that a
//! change to a page cannot change the API.

use hamcod_app::moderation as view;
use hamcod_core::{CategoryPath, PageId};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
pub struct CategoryChoice {
    category: CategoryPath,
    confidence: Option<f32>,
}

#[derive(Serialize, JsonSchema)]
pub struct ChartBar {
    label: String,
    link: Option<String>,
    /// From 0 to 1; `null` where there is nothing to measure.
    length: Option<f32>,
    figure: String,
}

/// Counts of pages by the category that people chose and the one that the model predicts.
#[derive(Serialize, JsonSchema)]
pub struct ConfusionMatrix {
    /// Each class's name, and the link to its own charts.
    classes: Vec<(String, Option<String>)>,
    counts: Vec<Vec<u64>>,
}

#[derive(Serialize, JsonSchema)]
pub struct ProposedSubcategory {
    name: String,
    terms: Vec<String>,
    pages: Vec<PageId>,
    /// The titles of the most typical pages.
    examples: Vec<String>,
    cohesion: f32,
}

#[derive(Serialize, JsonSchema)]
pub struct ProposedCategory {
    name: String,
    /// The path of a top-level topic's parent in the existing tree.
    within: CategoryPath,
    /// Whether the category exists already, so that only its pages are proposed.
    exists: bool,
    description: String,
    terms: Vec<String>,
    /// Each page's id and title, the most typical first.
    pages: Vec<(PageId, String)>,
    /// The id and current category of each of `pages` that the model has filed.
    listed: Vec<(PageId, CategoryPath)>,
    /// Whether its pages are private, which makes a new category private too.
    private: bool,
    children: Vec<ProposedCategory>,
}

/// The estimated number of unread items worth keeping, with a 95% interval.
#[derive(Serialize, JsonSchema)]
pub struct RemainingEstimate {
    #[serde(rename = "fewest")]
    lower_bound: usize,
    #[serde(rename = "likely")]
    estimate: usize,
    #[serde(rename = "most")]
    upper_bound: usize,
    #[serde(rename = "draws")]
    sample_size: usize,
}

pub fn convert_all<T, U: From<T>>(values: impl IntoIterator<Item = T>) -> Vec<U> {
    values.into_iter().map(U::from).collect()
}

impl From<hamcod_app::CategoryChoice> for CategoryChoice {
    fn from(choice: hamcod_app::CategoryChoice) -> Self {
        Self { category: choice.path, confidence: choice.confidence }
    }
}

impl From<view::Bar> for ChartBar {
    fn from(bar: view::Bar) -> Self {
        Self { label: bar.label, link: bar.link, length: bar.length, figure: bar.value_label }
    }
}

impl From<view::ConfusionTable> for ConfusionMatrix {
    fn from(matrix: view::ConfusionTable) -> Self {
        Self { classes: matrix.classes, counts: matrix.counts }
    }
}

impl From<view::SubcategoryProposal> for ProposedSubcategory {
    fn from(part: view::SubcategoryProposal) -> Self {
        Self {
            name: part.name,
            terms: part.terms,
            pages: part.pages,
            examples: part.examples,
            cohesion: part.cohesion,
        }
    }
}

impl From<view::ProposedTopic> for ProposedCategory {
    fn from(topic: view::ProposedTopic) -> Self {
        let to_listed = |page: &view::ProposedPage| Some((page.id, page.current_category.clone()?));
        Self {
            name: topic.name,
            within: topic.parent_path,
            exists: topic.exists,
            listed: topic.pages.iter().filter_map(to_listed).collect(),
            description: topic.description,
            terms: topic.terms,
            pages: topic.pages.into_iter().map(|page| (page.id, page.title)).collect(),
            private: topic.private,
            children: convert_all(topic.children),
        }
    }
}

impl From<hamcod_learn::RemainingEstimate> for RemainingEstimate {
    fn from(remaining: hamcod_learn::RemainingEstimate) -> Self {
        Self {
            lower_bound: remaining.lower_bound,
            estimate: remaining.median,
            upper_bound: remaining.upper_bound,
            sample_size: remaining.sample_count,
        }
    }
}
