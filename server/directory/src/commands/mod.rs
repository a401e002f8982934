//! The single path by which a command is authorized, applied, logged and committed.

mod acceptance;
mod audit;
mod batch_key;
mod categories;
mod change_group;
mod classification;
mod crawl_results;
mod draft;
mod duplicates;
mod feed_items;
mod ingest;
mod listings;
mod model_answers;
mod moderation;
mod publishing;
mod renaming;
mod saving;
mod suggestions;
mod undo;
mod undo_check;
mod undo_placements;
mod url_change;
mod users;
mod visitors;
mod votes;

use std::sync::Arc;

use hamcod_core::{Action, Actor, Command};

pub use self::batch_key::BatchKey;
pub use self::categories::{MAX_SPLIT_PARTS, validate_name};
pub use self::change_group::ChangeGroup;
pub use self::crawl_results::classify_crawled_page;
use self::draft::Draft;
pub use self::ingest::DryRun;
pub use self::listings::MAX_LISTINGS_PER_EDIT;
pub(crate) use self::model_answers::compute_model_answer;
pub use self::publishing::{VisibilityPreview, VisibilityReport};
pub use self::renaming::{MAX_RENAMES, Rename, RenameIssue, RenamePreview};
use crate::change_log::ChangeLog;
use crate::error::{Error, Result};
use crate::listing_cache::ListingCache;
use crate::queries::Queries;
use crate::state::DirectoryState;
use crate::writer::{StoreWriter, WriteGuard};

const COMMAND_PANICKED: &str = "a command panicked";
const IMPORT_BATCHES_PER_INDEXING: u64 = 25;

pub struct Receipt {
    /// The change's number in the change log. For an undo, the number of its history entry.
    pub change: u64,
    /// For an import, the rows that added something; for publishing or hiding, the listings
    /// changed.
    pub affected_count: usize,
}

/// Executes commands, one at a time.
pub struct Commands {
    state: Arc<DirectoryState>,
    change_log: Arc<ChangeLog>,
    queries: Arc<Queries>,
    listing_cache: Arc<ListingCache>,
    writer: Arc<StoreWriter>,
}

impl Commands {
    pub(crate) fn new(
        state: Arc<DirectoryState>,
        change_log: Arc<ChangeLog>,
        queries: Arc<Queries>,
        listing_cache: Arc<ListingCache>,
        writer: Arc<StoreWriter>,
    ) -> Self {
        Self { state, change_log, queries, listing_cache, writer }
    }

    /// Returns once the change is durable.
    pub async fn execute(self: &Arc<Self>, actor: &Actor, command: Command) -> Result<Receipt> {
        self.execute_in_group(actor, command, &mut ChangeGroup::default()).await
    }

    /// Like [`Self::execute`], but all commands of `group` share one history entry.
    pub async fn execute_in_group(
        self: &Arc<Self>,
        actor: &Actor,
        command: Command,
        group: &mut ChangeGroup,
    ) -> Result<Receipt> {
        if !actor.can_execute(&command) {
            return Err(Error::permission_denied(actor));
        }
        // Spawned, so that cancelling the caller cannot interrupt it between the commit and the
        // update of memory.
        let this = self.clone();
        let actor = actor.clone();
        let current_group = group.clone();
        let execution = tokio::spawn(async move {
            match command {
                Command::Undo(number) => this.undo_entry(actor, number).await,
                command => this.execute_exclusively(actor, command, current_group).await,
            }
        });
        let (receipt, updated_group) = execution.await??;
        *group = updated_group;
        Ok(receipt)
    }

    async fn execute_exclusively(
        &self,
        actor: Actor,
        command: Command,
        group: ChangeGroup,
    ) -> Result<(Receipt, ChangeGroup)> {
        let mut guard = self.writer.lock().await?;
        let writer = &mut guard.writer;
        // Cleared below. After a panic it stays set, because the tree has not been restored.
        writer.failure = Some(COMMAND_PANICKED.into());
        let mut draft = Draft::new(
            std::mem::take(&mut writer.tree),
            self.state.page_aliases.clone(),
            actor,
            self.state.last_change() + 1,
        );
        draft.group = group;
        let applied = self.apply_command(&mut draft, command).await;
        let committed = match applied {
            Ok((action, affected_count)) => {
                let committed = self.commit_draft(&mut guard, &mut draft, action).await;
                committed.map(|()| Receipt { change: draft.number, affected_count })
            }
            Err(error) => Err(error),
        };
        let needs_rollback = committed.is_err() && draft.has_changed_tree();
        guard.writer.tree = if needs_rollback { (*self.state.tree()).clone() } else { draft.tree };
        guard.writer.failure.take_if(|failure| failure == COMMAND_PANICKED);
        Ok((committed?, draft.group))
    }

    async fn apply_command(&self, draft: &mut Draft, command: Command) -> Result<(Action, usize)> {
        let action = match command {
            Command::Import(entries) => {
                return Ok((Action::Import, self.import_entries(draft, entries).await?));
            }
            Command::AddCrawledPages { pages, may_publish } => {
                self.add_crawled_pages(draft, pages, may_publish).await?
            }
            Command::AddFetchedText(texts) => self.add_fetched_text(draft, texts).await?,
            Command::ReviewFeedItems(items, state) => {
                self.review_feed_items(draft, items, state).await?
            }
            Command::Reclassify(pages) => self.reclassify_pages(draft, pages).await?,
            Command::Suggest { change, note, email, is_suspected_spam, duplicate_of } => {
                self.record_suggestion(draft, change, note, email, is_suspected_spam, duplicate_of)
                    .await?
            }
            Command::Confirm { token } => self.confirm_suggestion(draft, &token).await?,
            Command::Vote { page, has_vote } => self.record_vote(draft, page, has_vote).await?,
            Command::Decide(decision) => self.decide_suggestions(draft, decision).await?,
            Command::AddListing { document, category, private } => {
                self.add_listing(draft, document, category, private).await?
            }
            Command::SaveLink(link) => self.save_link(draft, link).await?,
            Command::EditListings(keys, edit) => self.edit_listings(draft, keys, edit).await?,
            Command::MergeDuplicates(merges) => self.merge_duplicates(draft, merges).await?,
            Command::EditCategory(id, edit) => return self.edit_category(draft, id, edit).await,
            Command::AcceptProposal { accepted, excluded } => {
                self.accept_proposal(draft, accepted, excluded).await?
            }
            Command::Audit(key, decision) => self.answer_audit(draft, key, decision).await?,
            Command::Undo(change) => self.undo_last_part(draft, change).await?,
            Command::AddUser { email, role } => self.add_user(draft, email, role).await?,
            Command::RemoveUser(email) => self.remove_user(draft, &email).await?,
            Command::EraseVisitor(email) => self.erase_visitor(draft, &email).await?,
        };
        Ok((action, 0))
    }

    async fn commit_draft(
        &self,
        guard: &mut WriteGuard,
        draft: &mut Draft,
        action: Action,
    ) -> Result<()> {
        self.record_model_answers(draft, &action);
        let change = draft.finish(action)?;
        self.check_branches_remain(draft, &change).await?;
        if change.affected_pages().next().is_none()
            && change.affected_categories().next().is_none()
            && change.previous_privacy.is_empty()
        {
            match change.action {
                Action::Import | Action::AddFetchedText | Action::Reclassify => return Ok(()),
                Action::AddCrawledPages
                | Action::EditListings(_)
                | Action::MergeDuplicates
                | Action::SaveLink
                | Action::EditCategory(..) => {
                    return Err(Error::Unchanged);
                }
                _ => {}
            }
        }
        self.write_history_entry(draft, &change).await?;
        let audit_answers = draft.write_audit_answers(&self.state.get_audit_answers(), &change);
        let transaction = std::mem::take(&mut draft.transaction);
        self.writer.commit(guard, transaction, Some(&change), &draft.tree).await?;
        {
            let mut published = self.state.published.write();
            published.last_change = change.number;
            if !change.decided_suggestions.is_empty() {
                published.last_decision = change.number;
            }
            published.update_open_suggestions(std::mem::take(&mut draft.suggestions));
            if let Some(audit_answers) = audit_answers {
                published.audit_answers = Arc::new(audit_answers);
                self.state.signals.reclassification.notify_one();
            }
            if change.affected_categories().any(|id| {
                draft
                    .tree
                    .get_including_deleted(id)
                    .is_some_and(|category| category.attribution.is_some())
            }) {
                published.attributions = draft.tree.attributions();
            }
            if draft.has_changed_tree() {
                draft.apply_to_tree(Arc::make_mut(&mut published.tree));
            }
        }
        let is_import = change.action == Action::Import;
        self.listing_cache.apply_changes(std::mem::take(&mut draft.listing_changes), is_import);
        // An import, or its undo, is embedded and trains once, at its end. It is indexed in large
        // batches, which leaves fewer segments to merge.
        if !is_import && !draft.group.has_more_parts {
            self.state.signals.notify_change_consumers();
            self.state.signals.mail.notify_one();
        } else if change.number.is_multiple_of(IMPORT_BATCHES_PER_INDEXING) {
            self.state.signals.search.notify_one();
        }
        Ok(())
    }
}
