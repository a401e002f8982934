//! Find and replace in the names of a branch's categories.

use std::collections::HashMap;

use hamcod_core::{Actor, CategoryId, CategoryPath, Tree};

use super::Commands;
use super::categories::{update_with_redirect, validate_name};
use super::draft::Draft;
use crate::error::{Error, Result};

pub const MAX_RENAMES: usize = 5000;

pub struct RenamePreview {
    /// The categories whose name would change, in tree order.
    pub renames: Vec<Rename>,
    /// Whether more than [`MAX_RENAMES`] match.
    pub is_truncated: bool,
}

pub struct Rename {
    pub category: CategoryId,
    pub path: CategoryPath,
    pub new_name: String,
    pub issue: Option<RenameIssue>,
}

#[derive(Debug, thiserror::Error)]
pub enum RenameIssue {
    /// The command would fail, for this reason.
    #[error("{0}")]
    Rejected(String),
    /// A sibling has, or would get, this name, which differs only in case.
    #[error("this name differs only in case from “{0}”, in the same category")]
    CaseVariant(String),
}

impl Commands {
    /// Lists the descendants of `branch` whose name contains `find`. Changes nothing.
    pub fn preview_renames(
        &self,
        actor: &Actor,
        branch: CategoryId,
        find: &str,
        replacement: &str,
    ) -> Result<RenamePreview> {
        validate_pattern(find, replacement)?;
        let tree = self.state.tree();
        if !actor.moderates(&tree, branch) {
            return Err(Error::outside_branch());
        }
        let mut renames = Vec::new();
        let mut new_names = HashMap::new();
        for id in tree.subtree(branch).skip(1).filter(|&id| tree.name(id).contains(find)) {
            let replaced = tree.name(id).replace(find, replacement);
            let (new_name, issue) = match validate_name(&replaced) {
                Ok(name) if name == tree.name(id) => continue,
                Ok(name) => {
                    let issue = find_name_conflict(&tree, id, &name, &mut new_names);
                    (name, issue)
                }
                Err(error) => (replaced, Some(RenameIssue::Rejected(error.to_string()))),
            };
            if renames.len() == MAX_RENAMES {
                return Ok(RenamePreview { renames, is_truncated: true });
            }
            renames.push(Rename { category: id, path: tree.path(id), new_name, issue });
        }
        Ok(RenamePreview { renames, is_truncated: false })
    }
}

/// `new_names` holds the names of the earlier renames by parent and lowercase name, and receives
/// `name`.
fn find_name_conflict(
    tree: &Tree,
    id: CategoryId,
    name: &str,
    new_names: &mut HashMap<(CategoryId, String), Vec<String>>,
) -> Option<RenameIssue> {
    let parent = tree.parent(id)?;
    let earlier = new_names.entry((parent, name.to_lowercase())).or_default();
    if tree.find_child(parent, name).is_some() || earlier.iter().any(|other| other == name) {
        return Some(RenameIssue::Rejected("another category here has that name".into()));
    }
    let existing = tree.find_case_variant(parent, name, Some(id));
    let variant = existing.map(|id| tree.name(id).to_owned()).or_else(|| earlier.first().cloned());
    earlier.push(name.to_owned());
    variant.map(RenameIssue::CaseVariant)
}

pub(super) fn replace_in_names(
    draft: &mut Draft,
    branch: CategoryId,
    find: &str,
    replacement: &str,
    categories: &[CategoryId],
) -> Result<()> {
    validate_pattern(find, replacement)?;
    if !(1..=MAX_RENAMES).contains(&categories.len()) {
        return Err(Error::Invalid(format!("choose from 1 to {MAX_RENAMES} categories")));
    }
    let mut categories = categories.to_vec();
    categories.sort_unstable();
    categories.dedup();
    for id in categories {
        if id == branch || !draft.tree.is_within(id, branch) {
            return Err(Error::Conflict(
                "a category has left this branch since the preview, so nothing was renamed".into(),
            ));
        }
        let name = validate_name(&draft.tree.name(id).replace(find, replacement))?;
        update_with_redirect(draft, id, |category| category.name = name)?;
    }
    Ok(())
}

fn validate_pattern(find: &str, replacement: &str) -> Result<()> {
    let limit = CategoryPath::MAX_NAME_CHARS;
    if find.is_empty() {
        return Err(Error::Invalid("enter the text to find".into()));
    }
    if [find, replacement].iter().any(|text| text.chars().count() > limit) {
        return Err(Error::Invalid(format!(
            "the text to find and its replacement have at most {limit} characters each"
        )));
    }
    Ok(())
}
