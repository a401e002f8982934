//! The entries of the moderation menu.

use hamcod_core::CategoryPath;

use crate::{Account, Viewer, routes};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tab {
    Suggestions,
    Inbox,
    Organise,
    Spam,
    Picks,
    Feeds,
    Crawler,
    LinkIssues,
    Filed,
    SpotCheck,
    ActiveLearning,
    Misfiled,
    Duplicates,
    Categories,
    Replace,
    Embeddings,
    Health,
    History,
    Users,
    ImportExport,
    SavedLinks,
}

impl Tab {
    /// The menu's groups, each with its label.
    pub(super) const GROUPS: [(&str, &[Self]); 5] = [
        ("Review", &[Self::Inbox, Self::Filed, Self::Suggestions, Self::Spam, Self::Picks]),
        (
            "Check",
            &[
                Self::SpotCheck,
                Self::Misfiled,
                Self::ActiveLearning,
                Self::Duplicates,
                Self::LinkIssues,
            ],
        ),
        ("Organise", &[Self::Categories, Self::Replace, Self::Organise]),
        ("Add pages", &[Self::SavedLinks, Self::ImportExport, Self::Crawler, Self::Feeds]),
        ("Manage", &[Self::History, Self::Health, Self::Users, Self::Embeddings]),
    ];

    /// Whether `viewer` sees the tab when it has no pending items.
    pub(super) fn is_shown_by_default(self, viewer: &Viewer) -> bool {
        let is_sole_owner = matches!(viewer.account, Account::SoleOwner);
        match self {
            Self::Suggestions | Self::Spam | Self::Picks | Self::Users if is_sole_owner => false,
            Self::Organise | Self::Embeddings => viewer.is_admin,
            Self::Picks | Self::Feeds | Self::Crawler | Self::SavedLinks => {
                viewer.moderates(&CategoryPath::default())
            }
            _ => true,
        }
    }

    /// Returns the tab whose path is the longest prefix of `path`.
    pub fn find_by_path(path: &str) -> Option<Self> {
        let tabs = Self::GROUPS.into_iter().flat_map(|(_, tabs)| tabs).copied();
        tabs.filter(|tab| path.starts_with(tab.get_path())).max_by_key(|tab| tab.get_path().len())
    }

    pub fn get_path(self) -> &'static str {
        self.get_path_and_label().0
    }

    pub fn get_label(self) -> &'static str {
        self.get_path_and_label().1
    }

    fn get_path_and_label(self) -> (&'static str, &'static str) {
        match self {
            Self::Suggestions => (routes::SUGGESTIONS, "Suggestions"),
            Self::Inbox => (routes::INBOX, "Inbox"),
            Self::Organise => (routes::ORGANISE, "Propose categories"),
            Self::Embeddings => (routes::EMBEDDINGS, "Model settings"),
            Self::Spam => (routes::SPAM, "Suspected spam"),
            Self::Picks => (routes::PICKS, "Feed items"),
            Self::Feeds => (routes::FEEDS, "Feeds"),
            Self::Crawler => (routes::CRAWLER, "Crawl sites"),
            Self::LinkIssues => (routes::LINK_ISSUES, "Broken links"),
            Self::Filed => (routes::FILED, "Filed by the model"),
            Self::SpotCheck => (routes::SPOT_CHECK, "Spot check"),
            Self::ActiveLearning => (routes::TEACH, "Teach the model"),
            Self::Misfiled => (routes::MISFILED, "Probably misfiled"),
            Self::Duplicates => (routes::DUPLICATES, "Duplicates"),
            Self::Replace => (routes::REPLACE, "Find and replace"),
            Self::Categories => (routes::CATEGORIES, "Categories"),
            Self::Health => (routes::HEALTH, "Health"),
            Self::History => (routes::HISTORY, "History"),
            Self::ImportExport => (routes::IMPORT_EXPORT, "Import and export"),
            Self::SavedLinks => (routes::SAVED_LINKS, "Saved links"),
            Self::Users => (routes::USERS, "People"),
        }
    }
}
