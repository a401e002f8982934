//! The public pages. Each module holds a page's data and its view.

mod add;
mod category;
mod category_choice;
mod classify;
mod confirm;
mod details;
mod home;
mod news;
mod notice;
mod search;
mod search_help;
mod sign_in;
mod suggest;

pub use add::{AddSiteCategoryPage, AddSiteDetailsPage};
pub use category::{CategoryPage, Subcategory};
pub use category_choice::CategoryChoicePage;
pub use classify::{ClassifyPage, ClassifyResult};
pub use confirm::ConfirmPage;
pub use details::DetailsPage;
pub use home::{HomePage, HomeSection};
pub use news::{NewsItem, NewsPage};
pub use notice::{NoticeKind, NoticePage};
pub use search::{HighlightedText, SearchPage, SearchResultItem};
pub use search_help::{FilterGroup, FilterOption};
pub use sign_in::{SignInConfirmPage, SignInRequestPage};
pub use suggest::SuggestionPage;

pub use crate::components::prediction::DecisionStep;
pub use crate::components::suggestion::SuggestionSummary;
pub use crate::islands::site_fields::SiteInput;
