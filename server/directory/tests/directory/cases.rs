//! One case for each kind of command and edit.

use hamcod_core::{
    AcceptedProposal, CategoryEdit, CategoryId, CategoryLink, Command, Decision, Document,
    FeedItemStatus, LinkIssue, ListingEdit, ListingKey, PageStatus, Proposal, Role, SplitPart,
    SuggestedChange, SuggestionState, Tombstone, Verdict, VisibilityEdit,
};

use crate::fixture::ActorName::{self, *};
use crate::fixture::*;
use crate::snapshot::Snapshot;

pub struct Case {
    /// Every other actor is denied.
    pub allowed: &'static [ActorName],
    pub build_command: fn(&Fixture) -> Command,
    /// False before the command, and true after it.
    pub has_effect: fn(&Snapshot) -> bool,
}

impl Case {
    fn new(
        allowed: &'static [ActorName],
        build_command: fn(&Fixture) -> Command,
        has_effect: fn(&Snapshot) -> bool,
    ) -> Self {
        Self { allowed, build_command, has_effect }
    }

    pub fn list_denied(&self) -> impl Iterator<Item = ActorName> {
        EVERYONE.iter().copied().filter(|name| !self.allowed.contains(name))
    }
}

pub fn list_undoable_cases() -> impl Iterator<Item = Case> {
    [list_ingest_cases(), list_listing_cases(), list_category_cases(), list_review_cases()]
        .into_iter()
        .flatten()
}

fn list_ingest_cases() -> Vec<Case> {
    vec![
        Case::new(
            ADMINS,
            |_| Command::Import(vec![build_entry("brie", "Food/Cheese", false)]),
            |state| is_listed_in_child(state, "brie", FOOD, "Cheese"),
        ),
        Case::new(
            ADMINS,
            |_| add_crawled_page("bagel", true),
            |state| state.list_categories("bagel") == [BREAD],
        ),
        Case::new(
            ADMINS,
            |_| {
                let fetched = Document { text: "Sourdough".into(), ..build_document("rye") };
                Command::AddFetchedText(vec![(fetched.id(), fetched)])
            },
            |state| state.get_page("rye").document.text == "Sourdough",
        ),
        Case::new(
            EDITORS,
            |_| review_feed_item(FeedItemStatus::Accepted),
            |state| {
                state.content.feed_items[0].review.status == FeedItemStatus::Accepted
                    && state.find_page("headline").is_some()
            },
        ),
    ]
}

fn list_listing_cases() -> Vec<Case> {
    let case = |build_command, has_effect| Case::new(FOOD_MODERATORS, build_command, has_effect);
    vec![
        case(
            |_| {
                let document = build_document("bagel");
                Command::AddListing { document, category: BREAD, private: false }
            },
            |state| state.list_categories("bagel") == [BREAD],
        ),
        case(
            |_| {
                let title = Some("Rye bread".into());
                edit_rye(ListingEdit::EditText { url: None, title, description: None, tags: None })
            },
            |state| state.get_page("rye").document.title == "Rye bread",
        ),
        case(
            |_| {
                let url = build_document("pumpernickel").url;
                edit_rye(ListingEdit::EditText { url, title: None, description: None, tags: None })
            },
            |state| {
                state.list_categories("pumpernickel") == [BREAD]
                    && state.get_page("pumpernickel").votes.count() == 1
                    && state.get_page("rye").state.status == PageStatus::Removed
            },
        ),
        case(|_| edit_rye(ListingEdit::Move(JAM)), |state| state.list_categories("rye") == [JAM]),
        case(
            |_| edit_listing("spelt", CategoryId::ROOT, ListingEdit::Move(JAM)),
            |state| state.list_categories("spelt") == [JAM],
        ),
        case(
            |_| edit_rye(ListingEdit::Copy(JAM)),
            |state| state.list_categories("rye") == [BREAD, JAM],
        ),
        case(
            |_| edit_rye(ListingEdit::Remove),
            |state| state.get_page("rye").state.status == PageStatus::Removed,
        ),
        case(
            |_| edit_rye(ListingEdit::MarkOffTopic),
            |state| matches!(state.get_page("rye").state.status, PageStatus::OffTopic(_)),
        ),
        case(
            |_| edit_rye(ListingEdit::SetFeatured(true)),
            |state| state.get_first_listing("rye").featured,
        ),
        case(
            |_| edit_rye(ListingEdit::Hide),
            |state| state.get_first_listing("rye").private && state.get_category(BREAD).private,
        ),
        case(
            |_| edit_listing("diary", SECRET, ListingEdit::Publish),
            |state| {
                !state.get_first_listing("diary").private && !state.get_category(SECRET).private
            },
        ),
        case(
            |_| edit_rye(ListingEdit::DismissIssue(LinkIssue::Dead)),
            |state| state.get_first_listing("rye").has_dismissed(&LinkIssue::Dead),
        ),
    ]
}

fn list_category_cases() -> Vec<Case> {
    let case = |build_command, has_effect| Case::new(FOOD_MODERATORS, build_command, has_effect);
    vec![
        case(|_| create_category("Cheese"), |state| state.find_child(FOOD, "Cheese").is_some()),
        case(
            |_| edit_bread(CategoryEdit::SetDescription("Baked".into())),
            |state| state.get_category(BREAD).description == "Baked",
        ),
        case(
            |_| edit_bread(CategoryEdit::Rename("Loaves".into())),
            |state| state.get_category(BREAD).name == "Loaves",
        ),
        case(
            |_| edit_bread(CategoryEdit::Move(JAM)),
            |state| state.get_category(BREAD).parent == JAM,
        ),
        case(
            |_| edit_bread(CategoryEdit::Merge(JAM)),
            |state| {
                state.get_category(BREAD).tombstone == Some(Tombstone::MergedInto(JAM))
                    && state.list_categories("rye") == [JAM]
            },
        ),
        case(
            |_| Command::EditCategory(EMPTY, CategoryEdit::Delete),
            |state| state.get_category(EMPTY).tombstone == Some(Tombstone::Deleted),
        ),
        case(
            |_| edit_bread(CategoryEdit::Link(CategoryLink { to: SPORT, name: None })),
            |state| state.get_category(BREAD).links == [CategoryLink { to: SPORT, name: None }],
        ),
        case(
            |_| Command::EditCategory(JAM, CategoryEdit::Unlink(BREAD)),
            |state| state.get_category(JAM).links.is_empty(),
        ),
        case(
            |_| edit_bread(CategoryEdit::Split(build_split_parts())),
            |state| is_listed_in_child(state, "rye", BREAD, "Dark"),
        ),
        case(
            |_| Command::EditCategory(FOOD, CategoryEdit::SetVisibility(VisibilityEdit::Publish)),
            |state| ["draft", "diary"].iter().all(|name| !state.get_first_listing(name).private),
        ),
        case(
            |_| Command::EditCategory(FOOD, CategoryEdit::SetVisibility(VisibilityEdit::Hide)),
            |state| state.get_category(FOOD).private && state.get_first_listing("plum").private,
        ),
        // A branch's own name and position belong to the moderators of its parent.
        Case::new(
            EDITORS,
            |_| Command::EditCategory(FOOD, CategoryEdit::Rename("Eating".into())),
            |state| state.get_category(FOOD).name == "Eating",
        ),
        Case::new(
            EDITORS,
            |_| edit_bread(CategoryEdit::Move(SPORT)),
            |state| state.get_category(BREAD).parent == SPORT,
        ),
        Case::new(
            ADMINS,
            |_| edit_bread(CategoryEdit::SetPrecision(Some(0.75))),
            |state| state.get_category(BREAD).precision == Some(0.75),
        ),
    ]
}

fn list_review_cases() -> Vec<Case> {
    let case = |build_command, has_effect| Case::new(FOOD_MODERATORS, build_command, has_effect);
    vec![
        case(
            |fixture| decide_suggestion(fixture, Verdict::Approve),
            |state| {
                state.count_suggestions(SuggestionState::Approved) == 1
                    && state.list_categories("rye") == [JAM]
            },
        ),
        case(
            |fixture| decide_suggestion(fixture, Verdict::Reject),
            |state| {
                state.count_suggestions(SuggestionState::Rejected) == 1
                    && state.list_categories("rye") == [BREAD]
            },
        ),
        case(
            |fixture| decide_suggestion(fixture, Verdict::Spam),
            |state| state.count_suggestions(SuggestionState::Spam) == 1,
        ),
        case(
            |fixture| decide_suggestion(fixture, Verdict::Postpone),
            |state| state.content.suggestions[0].postponed_at.is_some(),
        ),
        case(
            |_| {
                let key = ListingKey { page: get_page_id("spelt"), category: CategoryId::ROOT };
                Command::AcceptProposal {
                    accepted: AcceptedProposal::Group(vec![key], BREAD),
                    excluded: vec![],
                }
            },
            |state| state.list_categories("spelt") == [BREAD],
        ),
        case(
            |_| Command::AcceptProposal {
                accepted: AcceptedProposal::Group(vec![], BREAD),
                excluded: vec![get_page_id("spelt")],
            },
            |state| state.get_page("spelt").state.excluded_categories == [BREAD],
        ),
        case(
            |_| Command::AcceptProposal {
                accepted: AcceptedProposal::Tree(BREAD, build_split_parts()),
                excluded: vec![],
            },
            |state| is_listed_in_child(state, "rye", BREAD, "Dark"),
        ),
    ]
}

pub fn list_irreversible_cases() -> Vec<Case> {
    vec![
        // The untrained model withdraws the proposal.
        Case::new(
            ADMINS,
            |_| Command::Reclassify(vec![get_page_id("spelt")]),
            |state| state.get_page("spelt").state.status == PageStatus::Inbox(Proposal::NONE),
        ),
        Case::new(
            EVERYONE,
            |_| {
                suggest_change(
                    SuggestedChange::Add { document: build_document("fig"), to: JAM },
                    None,
                )
            },
            |state| state.count_suggestions(SuggestionState::Pending) == 2,
        ),
        Case::new(
            EVERYONE,
            |fixture| Command::Confirm { token: fixture.confirmation_token.clone() },
            |state| state.count_suggestions(SuggestionState::Pending) == 2,
        ),
        Case::new(
            &[Admin, Editor, FoodModerator, SportModerator, Member, VerifiedVisitor],
            |_| Command::Vote { page: get_page_id("plum"), has_vote: true },
            |state| state.get_page("plum").votes.count() == 1,
        ),
        Case::new(
            ADMINS,
            |_| Command::AddUser { email: get_email(Anonymous), role: Role::Member },
            |state| state.users.iter().any(|user| user.email == get_email(Anonymous)),
        ),
        Case::new(
            ADMINS,
            |_| Command::AddUser { email: get_email(Member), role: Role::Admin },
            |state| state.users.iter().filter(|user| user.role == Role::Admin).count() == 2,
        ),
        Case::new(
            ADMINS,
            |_| Command::RemoveUser(get_email(Member)),
            |state| state.users.iter().all(|user| user.email != get_email(Member)),
        ),
        Case::new(
            &[Owner, Admin, VerifiedVisitor],
            |_| Command::EraseVisitor(get_email(VerifiedVisitor)),
            |state| state.visitors.is_empty() && state.get_page("rye").votes.count() == 0,
        ),
        // A verified visitor may erase only their own address.
        Case::new(
            ADMINS,
            |_| Command::EraseVisitor(get_email(Anonymous)),
            |state| state.count_suggestions(SuggestionState::Unconfirmed) == 0,
        ),
    ]
}

pub fn edit_rye(edit: ListingEdit) -> Command {
    edit_listing("rye", BREAD, edit)
}

pub fn edit_bread(edit: CategoryEdit) -> Command {
    Command::EditCategory(BREAD, edit)
}

pub fn create_category(name: &str) -> Command {
    let edit = CategoryEdit::Create { name: name.into(), description: String::new() };
    Command::EditCategory(FOOD, edit)
}

pub fn decide_suggestion(fixture: &Fixture, verdict: Verdict) -> Command {
    Command::Decide(Decision::new(fixture.suggestion, verdict))
}

pub fn review_feed_item(status: FeedItemStatus) -> Command {
    Command::ReviewFeedItems(vec![(get_page_id("headline"), None)], status)
}

fn build_split_parts() -> Vec<SplitPart> {
    vec![SplitPart {
        parent_path: Default::default(),
        name: "Dark".into(),
        description: String::new(),
        pages: vec![get_page_id("rye")],
    }]
}

fn is_listed_in_child(state: &Snapshot, page: &str, parent: CategoryId, child: &str) -> bool {
    state.find_child(parent, child).is_some_and(|child| state.list_categories(page) == [child.id])
}
