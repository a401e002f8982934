//! Builds the `ChangeSummary` that moderators read in the history.

use std::collections::BTreeSet;

use hamcod_core::{
    Action, AuditVerdict, CategoryEdit, CategoryId, Change, ChangePart, ChangeSummary, Document,
    FeedItemStatus, Learning, ListingEdit, ListingKey, PageId, SuggestionKind, Verdict,
    format_count, truncate_text,
};

use super::Draft;
use crate::commands::change_group::describe_reclassification;

/// What approving a suggestion did.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Applied(SuggestionKind),
    /// Forwarded to the moderators of this category.
    Forwarded(CategoryId),
}

impl Draft {
    /// Adds a page or feed item for the summary to name. With none added, it names all edited
    /// pages.
    pub fn add_subject(&mut self, id: PageId, document: &Document) {
        self.subjects
            .entry(self.page_aliases.resolve(id))
            .or_insert_with(|| truncate_text(&document.display_title(), 80));
    }

    /// Like [`Self::add_subject`], with this listing's title, because other listings may be
    /// private.
    pub fn add_listing_subject(&mut self, key: ListingKey) {
        if let Some(page) = self.pages.get(&key.page).and_then(|edit| edit.after.as_ref()) {
            let label = || truncate_text(&page.listing_document(key.category).display_title(), 80);
            self.subjects.entry(key.page).or_insert_with(label);
        }
    }

    /// `None` for a visitor's command, and for a reclassification that moved no listing.
    pub(super) fn build_summary(&mut self, change: &Change) -> Option<ChangeSummary> {
        let affects_model = change.changed_label_count > 0
            || !change.stale_nodes.is_empty()
            || change.action == Action::Import;
        let answers = std::mem::take(&mut self.model_answers);
        Some(ChangeSummary {
            change: self.number,
            created_at: self.now,
            author: self.actor.user_id(),
            scope: self.scope.unwrap_or(CategoryId::ROOT),
            summary: self.build_summary_text(change)?,
            is_undo: matches!(change.action, Action::Undo(_)),
            is_undone: false,
            can_be_undone: change.action.can_be_undone(),
            requires_admin: self.requires_admin || change.action.requires_admin(),
            agreements: std::mem::take(&mut self.agreements),
            parts: vec![ChangePart {
                change: self.number,
                page_count: change.count_reported_pages(),
            }],
            undone_part_count: 0,
            undo_entry: None,
            learning: affects_model.then(|| Learning { answers, ..Learning::default() }),
            causes: Vec::new(),
        })
    }

    /// The title with which `page` was added as a subject, in quotation marks.
    pub fn quote_subject(&self, page: PageId) -> String {
        format!(
            "“{}”",
            self.subjects.get(&self.page_aliases.resolve(page)).map_or("", String::as_str)
        )
    }

    fn build_summary_text(&self, change: &Change) -> Option<String> {
        let mut clauses = vec![self.describe_action(change)?];
        clauses.extend(self.summary_clauses.iter().cloned());
        if matches!(change.action, Action::Audit(..)) && !self.hidden_pages.is_empty() {
            clauses.push("it is hidden from visitors".into());
        }
        Some(clauses.join("; "))
    }

    /// One clause for each kind of outcome, in order of first occurrence.
    fn describe_outcomes(&self) -> String {
        let mut groups: Vec<(Outcome, BTreeSet<PageId>)> = Vec::new();
        for &(outcome, page) in &self.outcomes {
            match groups.iter_mut().find(|group| group.0 == outcome) {
                Some((_, pages)) => _ = pages.insert(page),
                None => groups.push((outcome, BTreeSet::from([page]))),
            }
        }
        let describe = |(outcome, pages): &(Outcome, BTreeSet<PageId>)| {
            let subject = match pages.first() {
                Some(&page) if pages.len() == 1 => self.quote_subject(page),
                _ => format_count(pages.len() as u64, "page", "pages"),
            };
            let hidden = self.describe_hidden(pages.iter());
            match *outcome {
                Outcome::Applied(SuggestionKind::Move) => {
                    format!("approved moving {subject}{hidden}")
                }
                Outcome::Applied(SuggestionKind::Flag) => format!("approved refiling {subject}"),
                Outcome::Applied(SuggestionKind::Delete) => format!("approved removing {subject}"),
                Outcome::Applied(SuggestionKind::Add | SuggestionKind::Vote) => {
                    format!("approved adding {subject}{hidden}")
                }
                Outcome::Forwarded(to) => {
                    format!("passed {subject} to the moderators of {}", self.describe_category(to))
                }
            }
        };
        let mut text = groups.iter().map(describe).collect::<Vec<_>>().join("; ");
        text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        text
    }

    /// A suffix that says how many of `pages` were given a private listing.
    fn describe_hidden<'a>(&self, pages: impl ExactSizeIterator<Item = &'a PageId>) -> String {
        let page_count = pages.len();
        match pages
            .filter(|page| self.hidden_pages.contains(&self.page_aliases.resolve(**page)))
            .count()
        {
            0 => String::new(),
            count if count == page_count => ", hidden from visitors".into(),
            count => format!(", {count} of them hidden from visitors"),
        }
    }

    fn describe_subjects(&self, singular: &str, plural: &str) -> String {
        match self.subjects.first_key_value() {
            Some((_, label)) if self.subjects.len() == 1 => format!("“{label}”"),
            _ => format_count(self.subjects.len() as u64, singular, plural),
        }
    }

    fn describe_category(&self, id: CategoryId) -> String {
        if id.is_root() { "the top".into() } else { self.tree.path(id).to_breadcrumbs() }
    }

    fn describe_action(&self, change: &Change) -> Option<String> {
        let subject = self.describe_subjects("page", "pages");
        let items = self.describe_subjects("item", "items");
        let suggestions =
            format_count(change.decided_suggestions.len() as u64, "suggestion", "suggestions");
        let hidden = self.describe_hidden(self.subjects.keys());
        Some(match &change.action {
            _ if self.omits_summary => return None,
            Action::Suggest | Action::Confirm | Action::Vote => return None,
            Action::Undo(_) => format!("Undid: {}", self.original_summary),
            Action::Redo(_) => format!("Redid: {}", self.original_summary),
            Action::Import => self.group.describe_import(&subject),
            Action::AddCrawledPages => format!("The spider found {subject}"),
            Action::AddFetchedText => format!("Fetched the text of {subject}"),
            Action::Reclassify => {
                let moved_count = change.count_reported_pages() as u64;
                return (moved_count > 0).then(|| describe_reclassification(moved_count));
            }
            Action::ReviewFeedItems(FeedItemStatus::Accepted) => format!("Kept {items}"),
            Action::ReviewFeedItems(FeedItemStatus::Rejected) => format!("Rejected {items}"),
            Action::ReviewFeedItems(FeedItemStatus::Dismissed | FeedItemStatus::Unread) => {
                format!("Set {items} aside, unread")
            }
            Action::ReviewFeedItems(FeedItemStatus::Published) => {
                format!("Published {items} from a feed")
            }
            Action::Decide(Verdict::Approve) | Action::Forward(_) => self.describe_outcomes(),
            Action::Decide(Verdict::Reject) => format!("Rejected {suggestions} about {subject}"),
            Action::Decide(Verdict::OffTopic) => format!("Rejected {subject} as off topic"),
            Action::Decide(Verdict::Spam) => format!("Rejected {suggestions} as spam"),
            Action::Decide(Verdict::Postpone) => format!("Postponed {subject}"),
            Action::Decide(Verdict::Rescue) => format!("Rescued {subject} from the spam gate"),

            Action::EditListings(edit) => match edit {
                ListingEdit::EditText { url: Some(url), .. }
                    if change.affected_pages().count() > 1 =>
                {
                    format!("Edited {subject}, which is now at {url}")
                }
                ListingEdit::EditText { .. } => format!("Edited {subject}"),
                &ListingEdit::Move(to) => {
                    format!("Filed {subject} in {}{hidden}", self.describe_category(to))
                }
                &ListingEdit::Copy(to) => {
                    format!("Also listed {subject} in {}{hidden}", self.describe_category(to))
                }
                ListingEdit::SetNote(_) => format!("Edited the note on {subject}"),
                ListingEdit::Remove => format!("Removed {subject}"),
                ListingEdit::MarkOffTopic => format!("Turned {subject} away as off topic"),
                ListingEdit::SetFeatured(true) => format!("Featured {subject}"),
                ListingEdit::SetFeatured(false) => format!("Stopped featuring {subject}"),
                ListingEdit::Publish => format!("Published {subject}"),
                ListingEdit::DismissIssue(issue) => {
                    format!("Dismissed the link warning “{}” for {subject}", issue.name())
                }
                ListingEdit::Hide => format!("Hid {subject} from visitors"),
                ListingEdit::AddTags(tags) => format!("Tagged {subject} {}", format_tags(tags)),
                ListingEdit::RemoveTags(tags) => {
                    format!("Removed {} from {subject}", format_tags(tags))
                }
                ListingEdit::Confirm => format!("Confirmed the category of {subject}"),
                ListingEdit::SendToInbox => format!("Sent {subject} to the inbox"),
            },
            Action::SaveLink => format!("Saved {subject}"),
            Action::MergeDuplicates => format!("Merged the duplicates of {subject}{hidden}"),
            Action::EditCategory(id, edit) => self.describe_category_edit(*id, edit),
            &Action::Audit(category, verdict) => {
                let category = self.describe_category(category);
                match verdict {
                    AuditVerdict::Right => format!("Spot check: {subject} belongs in {category}"),
                    AuditVerdict::Wrong => {
                        format!("Spot check: {subject} does not belong in {category}")
                    }
                    AuditVerdict::Skipped => format!("Spot check: skipped {subject}"),
                }
            }
            Action::AddUser => "Added a user, or changed their role".into(),
            Action::RemoveUser => "Removed a user".into(),
            Action::EraseVisitor => "Erased a reader’s address".into(),
        })
    }

    fn describe_category_edit(&self, id: CategoryId, edit: &CategoryEdit) -> String {
        let revision = self
            .category_revisions
            .iter()
            .find(|revision| revision.before.id == id && !id.is_root());
        let name = revision
            .map_or_else(|| self.describe_category(id), |revision| revision.before.name.clone());
        match edit {
            CategoryEdit::Create { name: child, .. } if id.is_root() => format!("Created {child}"),
            CategoryEdit::Create { name: child, .. } => format!("Created {child} in {name}"),
            CategoryEdit::SetDescription(_) => format!("Described {name}"),
            CategoryEdit::Rename(new) => format!("Renamed {name} to {new}"),
            &CategoryEdit::Move(to) => format!("Moved {name} to {}", self.describe_category(to)),
            &CategoryEdit::Merge(into) => {
                format!("Merged {name} into {}", self.describe_category(into))
            }
            CategoryEdit::Delete => format!("Deleted {name}"),
            CategoryEdit::Link(link) => {
                format!("Linked {name} to {}", self.describe_category(link.to))
            }
            &CategoryEdit::Unlink(to) => {
                format!("Unlinked {name} from {}", self.describe_category(to))
            }
            CategoryEdit::Split(_) if id.is_root() => {
                let created_count = self.list_new_categories().len() as u64;
                let created = format_count(created_count, "category", "categories");
                let pages = self.describe_subjects("page", "pages");
                let hidden = self.describe_hidden(self.subjects.keys());
                if self.subjects.is_empty() {
                    format!("Created {created}")
                } else if created_count == 0 {
                    format!("Filed {pages}{hidden}")
                } else {
                    format!("Created {created}, and filed {pages}{hidden}")
                }
            }
            CategoryEdit::Split(parts) => {
                let names: Vec<_> = parts.iter().map(|part| part.name.as_str()).collect();
                format!("Split {name} into {}", names.join(", "))
            }
            CategoryEdit::ReplaceInNames { find, replacement, .. } => {
                let count = self.category_revisions.len() as u64;
                let names = format_count(count, "category name", "category names");
                format!("Replaced “{find}” with “{replacement}” in {names}")
            }
            CategoryEdit::SetPrecision(_) => format!("Set the precision of {name}"),
            CategoryEdit::SetVisibility(edit) => {
                let pages = self.describe_subjects("page", "pages");
                let target = match (self.subjects.is_empty(), id.is_root()) {
                    (true, true) => "the empty categories".into(),
                    (true, false) => name,
                    (false, true) => pages,
                    (false, false) => format!("{pages} in {name}"),
                };
                if edit.is_private() {
                    format!("Hid {target} from visitors")
                } else {
                    format!("Published {target}")
                }
            }
        }
    }
}

fn format_tags(tags: &[String]) -> String {
    tags.iter().map(|tag| format!("#{tag}")).collect::<Vec<_>>().join(", ")
}
