//! The data that is available to every page.

use hamcod_core::{Attribution, CategoryPath};

use crate::Links;

/// The site's settings and the current viewer.
#[derive(Clone, Debug)]
pub struct LayoutContext {
    pub site_name: String,
    pub tagline: String,
    pub links: Links,
    /// The base URL of the stylesheet and the islands.
    pub assets_url: String,
    /// False in a binary built without Trunk, whose pages use plain forms only.
    pub has_islands: bool,
    pub attributions: Vec<Attribution>,
    pub viewer: Viewer,
}

#[derive(Clone, Debug, Default)]
pub struct Viewer {
    pub account: Account,
    /// The branch that the viewer moderates.
    pub branch: Option<CategoryPath>,
    pub is_admin: bool,
    /// False if the directory is private and the viewer is not signed in.
    pub can_read: bool,
    pub has_news: bool,
    pub can_suggest: bool,
    pub can_vote: bool,
}

#[derive(Clone, Debug, Default)]
pub enum Account {
    #[default]
    Anonymous,
    /// A visitor who has confirmed this email address.
    VerifiedVisitor(String),
    User(String),
    /// The directory's only user, who has no email address.
    SoleOwner,
}

impl Viewer {
    pub fn moderates(&self, path: &CategoryPath) -> bool {
        self.branch.as_ref().is_some_and(|branch| path.names().starts_with(branch.names()))
    }
}
