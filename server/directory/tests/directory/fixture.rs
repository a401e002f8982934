//! A seeded directory with one actor for each role.

use std::sync::Arc;

use chrono::Utc;
use hamcod_core::{
    Actor, CategoryEdit, CategoryEntry, CategoryId, CategoryLink, Command, CrawledPage, Document,
    Email, Entry, EntryPlacement, FeedItem, ListingEdit, ListingKey, PageEntry, PageId, Placement,
    Proposal, Provenance, Role, SuggestedChange, SuggestionId,
};
use hamcod_directory::settings::Settings;
use hamcod_directory::{DataDirectory, Directory, Error, Result};
use hamcod_store::{Store, TokenPurpose};
use tempfile::TempDir;

use self::ActorName::*;
use crate::snapshot::Snapshot;

pub const FOOD: CategoryId = CategoryId(1);
pub const BREAD: CategoryId = CategoryId(2);
pub const JAM: CategoryId = CategoryId(3);
pub const EMPTY: CategoryId = CategoryId(4);
pub const SPORT: CategoryId = CategoryId(5);
pub const SECRET: CategoryId = CategoryId(6);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ActorName {
    Owner,
    Admin,
    /// Moderates the whole directory.
    Editor,
    FoodModerator,
    SportModerator,
    Member,
    VerifiedVisitor,
    Anonymous,
}

pub const EVERYONE: &[ActorName] =
    &[Owner, Admin, Editor, FoodModerator, SportModerator, Member, VerifiedVisitor, Anonymous];
pub const ADMINS: &[ActorName] = &[Owner, Admin];
pub const EDITORS: &[ActorName] = &[Owner, Admin, Editor];
pub const FOOD_MODERATORS: &[ActorName] = &[Owner, Admin, Editor, FoodModerator];

pub struct Fixture {
    pub directory: Arc<Directory>,
    /// Pending: the verified visitor suggests moving "rye" from Bread to Jam.
    pub suggestion: SuggestionId,
    /// Confirms an unconfirmed suggestion to delete "plum".
    pub confirmation_token: String,
    _data_directory: TempDir,
}

impl Fixture {
    /// Lists "rye" in Food/Bread, "plum" in Food/Jam, "golf" in Sport and, privately, "draft" in
    /// Food/Jam and "diary" in Food/Secret. "spelt" is in the inbox with a proposal for Food/Bread,
    /// and "headline" is an unread feed item. The verified visitor has voted for "rye", and
    /// Food/Jam links to Food/Bread.
    pub async fn new() -> Self {
        let temporary_directory = tempfile::tempdir().unwrap();
        let data_directory = DataDirectory::new(temporary_directory.path().into());
        let directory = Directory::open(Store::in_memory(), &data_directory, Settings::default());
        let mut fixture = Self {
            directory: directory.await.unwrap(),
            suggestion: SuggestionId(0),
            confirmation_token: String::new(),
            _data_directory: temporary_directory,
        };
        fixture.seed_pages().await;
        fixture.seed_users().await;
        fixture.seed_suggestions().await;
        fixture
    }

    async fn seed_pages(&self) {
        let categories = ["Food/Bread", "Food/Jam", "Food/Empty", "Sport"].map(|path| {
            Entry::Category(CategoryEntry { path: path.parse().unwrap(), ..Default::default() })
        });
        let pages = [
            build_entry("rye", "Food/Bread", false),
            build_entry("plum", "Food/Jam", false),
            build_entry("golf", "Sport", false),
            build_entry("draft", "Food/Jam", true),
            build_entry("diary", "Food/Secret", true),
        ];
        self.execute_as_owner(Command::Import(categories.into_iter().chain(pages).collect())).await;
        let link = CategoryEdit::Link(CategoryLink { to: BREAD, name: None });
        self.execute_as_owner(Command::EditCategory(JAM, link)).await;
        self.execute_as_owner(add_crawled_page("spelt", false)).await;
        let item = FeedItem::new(get_page_id("headline"), build_document("headline"), Utc::now());
        self.directory.writer.write(|transaction| transaction.put(&item)).await.unwrap();
    }

    async fn seed_users(&self) {
        for (name, role) in [
            (Admin, Role::Admin),
            (Editor, Role::Moderator { branch: CategoryId::ROOT }),
            (FoodModerator, Role::Moderator { branch: FOOD }),
            (SportModerator, Role::Moderator { branch: SPORT }),
            (Member, Role::Member),
        ] {
            self.execute_as_owner(Command::AddUser { email: get_email(name), role }).await;
        }
    }

    async fn seed_suggestions(&mut self) {
        let page = get_page_id("rye");
        let vote = SuggestedChange::Vote { page, from: BREAD };
        let token = self.suggest_by_mail(vote, get_email(VerifiedVisitor)).await;
        self.execute(Anonymous, Command::Confirm { token }).await.unwrap();

        let command = suggest_change(SuggestedChange::Move { page, from: BREAD, to: JAM }, None);
        self.suggestion = SuggestionId(self.execute(VerifiedVisitor, command).await.unwrap());

        let deletion = SuggestedChange::Delete { page: get_page_id("plum"), from: JAM };
        self.confirmation_token = self.suggest_by_mail(deletion, get_email(Anonymous)).await;
    }

    /// Returns the token that the confirmation mail would contain.
    async fn suggest_by_mail(&self, change: SuggestedChange, email: Email) -> String {
        let number = self.execute(Anonymous, suggest_change(change, Some(email))).await.unwrap();
        self.directory.auth.issue_token(TokenPurpose::Confirm(SuggestionId(number))).await.unwrap()
    }

    pub async fn get_actor(&self, name: ActorName) -> Actor {
        let store = self.directory.store();
        let email = get_email(name);
        match name {
            Owner => Actor::Owner,
            Anonymous => Actor::Visitor,
            VerifiedVisitor => {
                Actor::VerifiedVisitor(store.find_visitor_by_email(&email).await.unwrap().unwrap())
            }
            _ => Actor::User(store.find_user_by_email(&email).await.unwrap().unwrap()),
        }
    }

    /// Returns the number of the change.
    pub async fn execute(&self, name: ActorName, command: Command) -> Result<u64> {
        let actor = self.get_actor(name).await;
        Ok(self.directory.commands.execute(&actor, command).await?.change)
    }

    pub async fn execute_as_owner(&self, command: Command) -> u64 {
        let context = format!("{command:?}");
        self.execute(Owner, command).await.expect(&context)
    }

    pub async fn take_snapshot(&self) -> Snapshot {
        Snapshot::from_directory(&self.directory).await
    }

    /// Asserts that `command` fails and changes nothing, and returns its error.
    pub async fn assert_fails(&self, name: ActorName, command: Command) -> Error {
        let context = format!("{name:?}: {command:?}");
        let before = self.take_snapshot().await;
        let error = self.execute(name, command).await.expect_err(&context);
        assert_eq!(self.take_snapshot().await, before, "{context}");
        error
    }

    pub async fn assert_denied(&self, name: ActorName, command: Command) {
        let context = format!("{name:?}: {command:?}");
        let error = self.assert_fails(name, command).await;
        assert!(is_permission_error(&error), "{context}: {error:?}");
    }
}

pub fn is_permission_error(error: &Error) -> bool {
    matches!(error, Error::Forbidden(_) | Error::Unauthenticated(_))
}

pub fn get_email(name: ActorName) -> Email {
    format!("{name:?}@example.org").parse().unwrap()
}

pub fn build_document(name: &str) -> Document {
    let url = format!("https://example.org/{name}").parse().unwrap();
    Document { url: Some(url), title: name.into(), ..Document::default() }
}

pub fn get_page_id(name: &str) -> PageId {
    build_document(name).id()
}

pub fn build_entry(name: &str, path: &str, private: bool) -> Entry {
    let category = path.parse().unwrap();
    let placement = Placement::Person(Provenance::Imported);
    Entry::Page(Box::new(PageEntry {
        document: build_document(name),
        placement: EntryPlacement::Listed { category, placement },
        private,
        ..PageEntry::default()
    }))
}

/// The page is classified as Food/Bread.
pub fn add_crawled_page(name: &str, may_publish: bool) -> Command {
    let proposal = Proposal { category: BREAD, confidence: 0.9 };
    let page = CrawledPage {
        document: build_document(name),
        safe: proposal,
        most_likely: proposal,
        logit_offset: 0.0,
    };
    Command::AddCrawledPages { pages: vec![page], may_publish }
}

pub fn edit_listing(name: &str, category: CategoryId, edit: ListingEdit) -> Command {
    Command::EditListings(vec![ListingKey { page: get_page_id(name), category }], edit)
}

pub fn suggest_change(change: SuggestedChange, email: Option<Email>) -> Command {
    let note = String::new();
    Command::Suggest { change, note, email, is_suspected_spam: false, duplicate_of: None }
}
