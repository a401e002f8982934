//! The caller of a command or query, and the branch that they moderate.

use crate::{CategoryId, Email, Role, Tree, User, UserId, VerifiedVisitor};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Actor {
    /// Anyone with access to the data directory: the command line and background workers.
    Owner,
    User(User),
    /// A visitor who has confirmed their email address in this browser.
    VerifiedVisitor(VerifiedVisitor),
    #[default]
    Visitor,
}

/// Determines which private listings and inbox pages a query returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Audience {
    Visitors,
    ModeratorsOf(CategoryId),
}

impl Actor {
    pub fn role(&self) -> Option<Role> {
        match self {
            Self::Owner => Some(Role::Admin),
            Self::User(user) => Some(user.role),
            Self::VerifiedVisitor(_) | Self::Visitor => None,
        }
    }

    pub fn user_id(&self) -> Option<UserId> {
        match self {
            Self::User(user) => Some(user.id),
            Self::Owner | Self::VerifiedVisitor(_) | Self::Visitor => None,
        }
    }

    pub fn email(&self) -> Option<&Email> {
        match self {
            Self::User(User { email, .. })
            | Self::VerifiedVisitor(VerifiedVisitor { email, .. }) => Some(email),
            Self::Owner | Self::Visitor => None,
        }
    }

    pub fn is_admin(&self) -> bool {
        self.role() == Some(Role::Admin)
    }

    /// The branch that they moderate.
    pub fn branch(&self) -> Option<CategoryId> {
        self.role().and_then(Role::branch)
    }

    /// Whether they moderate the whole tree, which feeds, picks and the crawler require because
    /// those belong to no branch.
    pub fn is_editor(&self) -> bool {
        self.branch() == Some(CategoryId::ROOT)
    }

    pub fn audience(&self) -> Audience {
        self.branch().map_or(Audience::Visitors, Audience::ModeratorsOf)
    }

    pub fn moderates(&self, tree: &Tree, category: CategoryId) -> bool {
        self.audience().moderates(tree, category)
    }
}

impl Audience {
    pub const ADMINS: Self = Self::ModeratorsOf(CategoryId::ROOT);

    /// Whether `category` is in the audience's branch. A deleted or merged category is resolved to
    /// a live one first.
    pub fn moderates(self, tree: &Tree, category: CategoryId) -> bool {
        matches!(self, Self::ModeratorsOf(branch) if tree.is_within(tree.find_live_category(category), branch))
    }
}
