//! A moderator's edits to the tree. Commands run one at a time, so two moves cannot make a cycle.

use std::collections::HashSet;

use hamcod_core::{
    Action, Audience, Category, CategoryEdit, CategoryId, CategoryLink, CategoryPath, Document,
    ListingKey, ListingSummary, Page, PlacementError, Provenance, SplitPart, Tombstone,
    TreeEditError, format_count, normalize_whitespace,
};

use super::Commands;
use super::draft::Draft;
use super::renaming::replace_in_names;
use crate::error::{Error, Result};

const MAX_LINKS: usize = 200;
pub const MAX_SPLIT_PARTS: usize = 2000;
pub(super) const MAX_PAGES_PER_SPLIT: usize = 20_000;

impl Commands {
    /// Also returns the number of listings that it published or hid.
    pub(super) async fn edit_category(
        &self,
        draft: &mut Draft,
        id: CategoryId,
        edit: CategoryEdit,
    ) -> Result<(Action, usize)> {
        let mut listing_count = 0;
        draft.require_moderator(id)?;
        let parent = require_live_category(draft, id)?.parent;
        // A category's name and position belong to the moderators of its parent.
        if let CategoryEdit::Rename(_)
        | CategoryEdit::Move(_)
        | CategoryEdit::Merge(_)
        | CategoryEdit::Delete = edit
        {
            draft.require_moderator(parent)?;
        }
        match &edit {
            CategoryEdit::Create { name, description } => {
                let name = validate_name(name)?;
                let description = validate_description(description)?;
                draft.tree.validate_category(&Category::new(draft.tree.next_id(), id, &name))?;
                let child = draft.create_child(id, &name, false)?;
                draft.update_category(child, |child| child.description = description)?;
            }
            CategoryEdit::SetDescription(description) => {
                let description = validate_description(description)?;
                draft.update_category(id, |category| category.description = description)?;
            }
            CategoryEdit::Rename(name) => {
                let name = validate_name(name)?;
                update_with_redirect(draft, id, |category| category.name = name)?;
            }
            &CategoryEdit::Move(to) => {
                check_destination(draft, id, to)?;
                update_with_redirect(draft, id, |category| category.parent = to)?;
            }
            &CategoryEdit::Merge(into) => {
                check_destination(draft, id, into)?;
                self.merge_categories(draft, id, into).await?;
            }
            CategoryEdit::Delete => update_with_redirect(draft, id, |category| {
                category.tombstone = Some(Tombstone::Deleted)
            })?,
            CategoryEdit::Link(link) => add_link(draft, id, link)?,
            &CategoryEdit::Unlink(to) => {
                let mut links = require_live_category(draft, id)?.links.clone();
                links.retain(|link| draft.tree.resolve_merges(link.to) != to);
                draft.update_category(id, |category| category.links = links)?;
            }
            CategoryEdit::ReplaceInNames { find, replacement, categories } => {
                replace_in_names(draft, id, find, replacement, categories)?
            }
            CategoryEdit::Split(parts) => self.split_category(draft, id, parts).await?,
            CategoryEdit::SetPrecision(_) if id.is_root() => {
                let message =
                    "the whole directory's precision is a setting: put `precision` in hamcod.toml";
                return Err(Error::Invalid(message.into()));
            }
            &CategoryEdit::SetPrecision(precision) => {
                draft.update_category(id, |category| category.precision = precision)?;
            }
            &CategoryEdit::SetVisibility(edit) => {
                listing_count = self.apply_visibility(draft, id, edit).await?
            }
        }
        Ok((Action::EditCategory(id, edit), listing_count))
    }

    /// Subcategories with the same name are merged recursively.
    async fn merge_categories(
        &self,
        draft: &mut Draft,
        from: CategoryId,
        into: CategoryId,
    ) -> Result<()> {
        if into.is_root() {
            return Err(PlacementError::AtRoot.into());
        }
        if draft.tree.is_within(into, from) {
            return Err(TreeEditError::Cycle.into());
        }
        let mut pairs = vec![(from, into)];
        let mut index = 0;
        while let Some(&(source, into)) = pairs.get(index) {
            for child in draft.tree.children(source).to_vec() {
                match draft.tree.find_child(into, draft.tree.name(child)) {
                    Some(namesake) if !draft.tree.is_within(from, namesake) => {
                        pairs.push((child, namesake))
                    }
                    _ => update_with_redirect(draft, child, |child| child.parent = into)?,
                }
            }
            index += 1;
        }
        for (source, into) in pairs.into_iter().rev() {
            check_destination(draft, source, into)?;
            for page in draft.load_category_pages(&self.state.store, source).await? {
                draft.require_page(page)?.state.edit_listings(|listing| {
                    if listing.category == source {
                        listing.category = into;
                    }
                });
            }
            let old = require_live_category(draft, source)?.clone();
            draft.update_category(into, |target| {
                let is_new = |link: &CategoryLink| {
                    link.to != into && target.links.iter().all(|existing| existing.to != link.to)
                };
                let links: Vec<_> = old.links.into_iter().filter(is_new).collect();
                target.attribution = target.attribution.take().or(old.attribution);
                if !old.private {
                    target.links.extend(links);
                    if target.description.is_empty() {
                        target.description = old.description;
                    }
                }
            })?;
            update_with_redirect(draft, source, |category| {
                category.tombstone = Some(Tombstone::MergedInto(into))
            })?;
        }
        Ok(())
    }

    async fn split_category(
        &self,
        draft: &mut Draft,
        id: CategoryId,
        parts: &[SplitPart],
    ) -> Result<()> {
        let pages: Vec<_> = parts.iter().flat_map(|part| &part.pages).copied().collect();
        if parts.len() > MAX_SPLIT_PARTS || pages.len() > MAX_PAGES_PER_SPLIT {
            return Err(Error::Invalid(format!(
                "a split makes at most {MAX_SPLIT_PARTS} categories, for at most {MAX_PAGES_PER_SPLIT} pages"
            )));
        }
        draft.load_pages(&self.state.store, pages).await?;
        // A page that has left `id`, or that a person has placed, since the proposal is skipped.
        let mut planned = Vec::new();
        let mut private_paths = HashSet::new();
        for part in parts {
            let mut summaries = Vec::new();
            for &page in &part.pages {
                summaries
                    .extend(draft.get_page_mut(page).and_then(|page| find_split_source(page, id)));
            }
            // The name may describe private pages, and an empty category would be public.
            if summaries.is_empty() && !part.pages.is_empty() {
                continue;
            }
            let mut names = part.parent_path.names().to_vec();
            names.push(validate_name(&part.name)?);
            // A split of a category keeps its public listings visible.
            if id.is_root() && summaries.iter().any(|summary| summary.private) {
                private_paths.extend((1..=names.len()).map(|depth| names[..depth].to_vec()));
            }
            planned.push((names, &part.description, summaries));
        }
        let mut moved_count = 0;
        for (names, description, summaries) in planned {
            let mut child = id;
            for (index, name) in names.iter().enumerate() {
                child =
                    draft.create_child(child, name, private_paths.contains(&names[..=index]))?;
            }
            if require_live_category(draft, child)?.description.is_empty() {
                let description = validate_description(description)?;
                draft.update_category(child, |child| child.description = description)?;
            }
            for summary in summaries {
                // Another part may have named the page first.
                let page = draft.require_page(summary.page)?;
                if find_split_source(page, id).is_some() {
                    page.state.move_listing(summary.category, child, Provenance::Bulk)?;
                    draft.add_listing_subject(ListingKey { page: summary.page, category: child });
                    moved_count += u64::from(![id, child].contains(&summary.category));
                }
            }
        }
        if moved_count > 0 {
            let pages = format_count(moved_count, "page", "pages");
            draft.summary_clauses.push(format!("moved {pages} that the model had filed"));
        }
        Ok(())
    }
}

/// The listing of `page` that a split of `category` moves. At the root, that is an inbox page or a
/// listing that the model placed.
fn find_split_source(page: &Page, category: CategoryId) -> Option<ListingSummary> {
    page.listing_summaries().into_iter().find(|summary| {
        summary.category == category || (category.is_root() && summary.proposal.is_some())
    })
}

fn require_live_category(draft: &Draft, id: CategoryId) -> Result<&Category, TreeEditError> {
    draft.tree.get(id).ok_or_else(|| TreeEditError::Deleted(draft.tree.path(id)))
}

/// Applies `edit`, and adds a redirect if it changes the category's position.
pub(super) fn update_with_redirect(
    draft: &mut Draft,
    id: CategoryId,
    edit: impl FnOnce(&mut Category),
) -> Result<(), TreeEditError> {
    draft.update_category(id, |category| {
        let old = category.clone();
        category.add_redirect();
        edit(category);
        if category.has_same_position_as(&old) {
            *category = old;
        }
    })
}

fn check_destination(draft: &mut Draft, id: CategoryId, to: CategoryId) -> Result<()> {
    draft.require_moderator(to)?;
    require_live_category(draft, to)?;
    if draft.tree.subtree_counts(id).public > 0 && !draft.tree.is_visible(to, Audience::Visitors) {
        return Err(Error::Invalid(format!(
            "“{}” is private, and public listings would show it to visitors; publish it first",
            draft.tree.path(to)
        )));
    }
    Ok(())
}

fn add_link(draft: &mut Draft, id: CategoryId, link: &CategoryLink) -> Result<()> {
    let name = link.name.as_deref().map(validate_name).transpose()?;
    if link.to == id || link.to.is_root() {
        return Err(Error::Invalid("a link leads to another category".into()));
    }
    if require_live_category(draft, id)?.links.len() >= MAX_LINKS {
        return Err(Error::Invalid(format!("a category has at most {MAX_LINKS} links")));
    }
    Ok(draft.update_category(id, |category| {
        category.links.retain(|old| old.to != link.to);
        category.links.push(CategoryLink { to: link.to, name });
    })?)
}

/// Returns `name` with normalized white space.
pub fn validate_name(name: &str) -> Result<String> {
    match CategoryPath::new([name])?.name() {
        "" => Err(Error::Invalid("a category needs a name".into())),
        name => Ok(name.to_owned()),
    }
}

fn validate_description(description: &str) -> Result<String> {
    let limit = Document::MAX_DESCRIPTION_BYTES;
    let too_long = || Error::Invalid(format!("the description is longer than {limit} bytes"));
    (description.len() <= limit).then(|| normalize_whitespace(description)).ok_or_else(too_long)
}
