//! Questions a category name that differs from a sibling's only in case.

use std::collections::HashMap;

use hamcod_core::{
    AcceptedProposal, CategoryEdit, CategoryId, Command, SplitPart, Tree, normalize_whitespace,
};
use hamcod_directory::{Error, RenameIssue};

use crate::extract::form::{RawForm, TYPED_CATEGORY_FIELD};
use crate::extract::request_context::RequestContext;
use crate::form_error::{FormError, FormResult};

const OVERRIDE_FIELD: &str = "allow_similar_name";

/// Fails if `command` would create such a pair of names, unless the form confirms it.
pub fn check_similar_names(
    context: &RequestContext,
    command: &Command,
    raw_form: &RawForm,
) -> FormResult<()> {
    if raw_form.get(OVERRIDE_FIELD).is_some() {
        return Ok(());
    }
    let tree = context.directory().tree();
    // The command rejects a parent outside the branch, whose children may be private.
    let is_moderated = |parent| context.actor.moderates(&tree, parent);
    let find_variant = |parent, name: &str, except| {
        find_existing_variant(&tree, parent, name, except).filter(|_| is_moderated(parent))
    };
    let conflict = match *command {
        Command::EditCategory(id, CategoryEdit::Create { ref name, .. }) => {
            find_variant(id, name, None).map(|variant| ("name".to_owned(), variant))
        }
        Command::EditCategory(id, CategoryEdit::Rename(ref name)) => tree
            .parent(id)
            .and_then(|parent| find_variant(parent, name, Some(id)))
            .map(|variant| ("name".to_owned(), variant)),
        Command::EditCategory(id, CategoryEdit::Move(to)) if is_moderated(id) => {
            find_variant(to, tree.name(id), Some(id))
                .map(|variant| (TYPED_CATEGORY_FIELD.to_owned(), variant))
        }
        Command::EditCategory(id, CategoryEdit::Split(ref parts))
        | Command::AcceptProposal { accepted: AcceptedProposal::Tree(id, ref parts), .. }
            if is_moderated(id) =>
        {
            find_variant_in_split(&tree, id, parts)
                .map(|(name, variant)| (find_name_field(raw_form, &name), variant))
        }
        _ => None,
    };
    let Some((field, variant)) = conflict else { return Ok(()) };
    let message = RenameIssue::CaseVariant(variant).to_string();
    let mut error = FormError::from(Error::Conflict(message));
    error.details.field = Some(field);
    error.details.override_checkbox = Some((OVERRIDE_FIELD, "Keep both names"));
    Err(error)
}

/// `None` also if a child has exactly that name, which the command reports or reuses.
fn find_existing_variant(
    tree: &Tree,
    parent: CategoryId,
    name: &str,
    except: Option<CategoryId>,
) -> Option<String> {
    let name = normalize_whitespace(name);
    let variant = tree.find_case_variant(parent, &name, except)?;
    tree.find_child(parent, &name).is_none().then(|| tree.name(variant).to_owned())
}

/// The first name in `parts` that has a variant in the tree or in an earlier part, and that variant.
fn find_variant_in_split(
    tree: &Tree,
    category: CategoryId,
    parts: &[SplitPart],
) -> Option<(String, String)> {
    let mut new_names = HashMap::new();
    for part in parts {
        let mut names = part.parent_path.names().to_vec();
        names.push(normalize_whitespace(&part.name));
        let mut parent = Some(category);
        for (depth, name) in names.iter().enumerate() {
            let existing =
                parent.and_then(|parent| find_existing_variant(tree, parent, name, None));
            parent = parent.and_then(|parent| tree.find_child(parent, name));
            let key = (names[..depth].to_vec(), name.to_lowercase());
            let earlier = new_names.entry(key).or_insert_with(|| name.clone());
            let earlier = (parent.is_none() && earlier != name).then(|| earlier.clone());
            if let Some(variant) = existing.or(earlier) {
                return Some((name.clone(), variant));
            }
        }
    }
    None
}

/// The field of the checked part that is called `name`. Empty if there is none.
fn find_name_field(raw_form: &RawForm, name: &str) -> String {
    let positions = raw_form.parse_list::<String>("part").unwrap_or_default();
    let mut fields = positions.iter().map(|position| format!("name-{position}"));
    let has_name = |field: &String| {
        raw_form.get(field).is_some_and(|value| normalize_whitespace(value) == name)
    };
    fields.find(has_name).unwrap_or_default()
}
