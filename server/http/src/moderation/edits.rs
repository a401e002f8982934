//! The forms that run one command, and redirect back to their page with an Undo button.

use std::collections::BTreeSet;
use std::time::Duration;

use axum::response::Response;
use hamcod_app::routes;
use hamcod_core::{
    CategoryId, CategoryPath, Command, Decision, Document, DocumentError, ListingEdit, ListingKey,
    PageId, PageUrl, SplitPart, SuggestionId, Verdict,
};
use hamcod_directory::{Error, MAX_SPLIT_PARTS, Result, validate_name};
use serde::Deserialize;

use super::form_origin::FormOrigin;
use super::similar_names::check_similar_names;
use crate::actions::edits::{
    CategoryVerb, EditParams, ListingVerb, exclude_pages, resolve_existing_prefix,
};
use crate::extract::form::{FormData, RawForm, TYPED_CATEGORY_FIELD, deserialize_flag};
use crate::extract::path::PathParams;
use crate::extract::request_context::RequestContext;
use crate::extract::roles::Moderator;
use crate::form_error::{FieldResultExt, FormResult};

/// How long a form on the search page waits for the index to reflect its change.
const INDEXING_TIMEOUT: Duration = Duration::from_secs(2);

/// The fixed fields of all these forms. Each verb reads its own.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct EditForm {
    name: String,
    url: Option<String>,
    title: Option<String>,
    description: Option<String>,
    tags: Option<String>,
    note: Option<String>,
    /// In percent.
    precision: String,
    /// An empty category picker means the root, instead of no destination.
    #[serde(rename = "top", deserialize_with = "deserialize_flag")]
    allows_root: bool,
    #[serde(flatten)]
    origin: FormOrigin,
}

pub async fn decide_suggestions(
    Moderator(context): Moderator,
    PathParams(verdict): PathParams<Verdict>,
    FormData(form, raw_form): FormData<EditForm>,
) -> Response {
    execute_form(&context, &form, &raw_form, |params| {
        let mut ids = raw_form.parse_list("suggestion")?;
        // Postpone the whole review item, including the competing suggestions.
        if verdict == Verdict::Postpone {
            ids.extend(raw_form.parse_list::<u64>("rival")?);
        }
        let suggestions = ids.into_iter().map(SuggestionId).collect();
        let to =
            raw_form.has_category_picker().then(|| params.require_destination()).transpose()?;
        Ok(Command::Decide(Decision { suggestions, verdict, to }))
    })
    .await
}

pub async fn edit_listings(
    Moderator(context): Moderator,
    PathParams(verb): PathParams<ListingVerb>,
    FormData(form, raw_form): FormData<EditForm>,
) -> Response {
    if raw_form.get("spot").or(raw_form.get("offered")).is_none() {
        return form.origin.build_error_response(Error::Invalid("tick at least one page".into()));
    }
    execute_form(&context, &form, &raw_form, |params| {
        let listings: Vec<ListingKey> = raw_form.parse_list("spot")?;
        let excluded =
            find_unchecked_pages(&raw_form, listings.iter().map(|listing| listing.page))?;
        exclude_pages(Command::EditListings(listings, params.into_listing_edit(verb)?), excluded)
    })
    .await
}

pub async fn edit_category(
    Moderator(context): Moderator,
    PathParams((category, verb)): PathParams<(CategoryId, CategoryVerb)>,
    FormData(form, raw_form): FormData<EditForm>,
) -> Response {
    execute_form(&context, &form, &raw_form, |params| {
        let checked = params.parts.iter().flat_map(|part| &part.pages).copied();
        let excluded = find_unchecked_pages(&raw_form, checked)?;
        exclude_pages(Command::EditCategory(category, params.into_category_edit(verb)?), excluded)
    })
    .await
}

/// A browser omits an unchecked checkbox, so the form also lists every page that it offered.
fn find_unchecked_pages(
    raw_form: &RawForm,
    checked: impl Iterator<Item = PageId>,
) -> Result<Vec<PageId>> {
    let checked: BTreeSet<_> = checked.collect();
    let mut offered = raw_form.parse_list("offered")?;
    offered.retain(|page| !checked.contains(page));
    Ok(offered)
}

pub async fn undo_change(
    Moderator(context): Moderator,
    PathParams(change): PathParams<u64>,
    FormData(form, raw_form): FormData<EditForm>,
) -> Response {
    execute_form(&context, &form, &raw_form, |_| Ok(Command::Undo(change))).await
}

pub(super) async fn execute_form(
    context: &RequestContext,
    form: &EditForm,
    raw_form: &RawForm,
    build_command: impl FnOnce(EditParams) -> Result<Command>,
) -> Response {
    let to = match raw_form.resolve_category(context) {
        Ok(to) => Some(to).filter(|to| !to.is_root() || form.allows_root),
        Err(choice_page) => return *choice_page,
    };
    let execution = async {
        let command = build_command(parse_edit_params(context, form, raw_form, to)?)?;
        check_similar_names(context, &command, raw_form)?;
        let return_url = match &command {
            // A new URL gives the page a new id.
            Command::EditListings(_, ListingEdit::EditText { url: Some(url), .. })
                if form.origin.is_page_editor() =>
            {
                context.links().build_url(&routes::build_page_editor_path(
                    context.directory().state.page_aliases.resolve(PageId::from_url(url)),
                ))
            }
            _ => context.links().build_url(&form.origin.get_return_path()),
        };
        let change = context.directory().commands.execute(&context.actor, command).await?.change;
        if form.origin.is_search_page() {
            wait_for_indexing(context).await;
        }
        FormResult::Ok(form.origin.redirect_with_undo(&return_url, change))
    };
    let result = match find_main_field(raw_form) {
        Some(name) => execution.await.in_field(name),
        None => execution.await,
    };
    result.unwrap_or_else(|error| form.origin.build_error_response(error))
}

/// The field that an error of the command itself is about.
fn find_main_field(raw_form: &RawForm) -> Option<&'static str> {
    if raw_form.has_category_picker() {
        return Some(TYPED_CATEGORY_FIELD);
    }
    let names = ["tags", "note", "precision", "name"];
    names
        .into_iter()
        .find(|name| raw_form.get(name).is_some())
        .filter(|_| raw_form.get("title").is_none())
}

async fn wait_for_indexing(context: &RequestContext) {
    let search = context.services().search.clone();
    // Spawned, so that the timeout cannot interrupt it. The search worker reports any failure.
    let indexing = tokio::spawn(async move { search.catch_up().await });
    let _ = tokio::time::timeout(INDEXING_TIMEOUT, indexing).await;
}

fn parse_edit_params(
    context: &RequestContext,
    form: &EditForm,
    raw_form: &RawForm,
    to: Option<CategoryId>,
) -> FormResult<EditParams> {
    CategoryPath::new([&form.name]).in_field("name")?;
    let document = Document {
        title: form.title.clone().unwrap_or_default(),
        description: form.description.clone().unwrap_or_default(),
        ..Document::default()
    };
    if let Err(DocumentError::TooLong { field, limit }) = document.validate() {
        let error = Error::Invalid(format!("the {field} is longer than {limit} bytes"));
        return Err(error).in_field(field);
    }
    let percent = form.precision.trim().trim_end_matches('%').replace(',', ".");
    let precision = (!percent.is_empty()).then(|| percent.trim().parse()).transpose();
    Ok(EditParams {
        to,
        name: form.name.clone(),
        url: form.url.as_deref().map(str::parse::<PageUrl>).transpose().in_field("url")?,
        title: form.title.clone(),
        description: form.description.clone(),
        precision: precision
            .map_err(|_| Error::Invalid(format!("“{percent}” is not a percentage")))?,
        parts: parse_split_parts(context, raw_form)?,
        tags: form.tags.clone().map(|tags| vec![tags]),
        note: form.note.clone(),
    })
}

/// Parses the checked parts of a split. Position `2.5` is a child of `2`, and is used only if `2`
/// is checked too. A top-level position can name a parent, which is created if it is missing.
fn parse_split_parts(context: &RequestContext, raw_form: &RawForm) -> FormResult<Vec<SplitPart>> {
    let checked = raw_form.parse_list::<String>("part")?;
    let mut parts = Vec::<SplitPart>::new();
    let distinct: BTreeSet<_> = checked.iter().map(String::as_str).collect();
    if checked.len() > distinct.len().min(MAX_SPLIT_PARTS)
        || checked.iter().any(|position| position.len() > 64)
    {
        return Err(Error::Invalid(format!(
            "a split has at most {MAX_SPLIT_PARTS} parts, each ticked once"
        ))
        .into());
    }
    let get_field = |name: &str, position: &str| {
        raw_form.get(&format!("{name}-{position}")).unwrap_or_default().to_owned()
    };
    for position in &checked {
        let ancestors: Vec<_> =
            position.match_indices('.').map(|(dot, _)| &position[..dot]).collect();
        let top_level = ancestors.first().copied().unwrap_or(position);
        let pages = raw_form.parse_list(&format!("pages-{position}"))?;
        let description = get_field("about", position);
        // A part without checked pages would become an empty category named after them.
        let has_content = !pages.is_empty() || !description.is_empty();
        if !has_content || !ancestors.iter().all(|ancestor| distinct.contains(ancestor)) {
            continue;
        }
        for &level in ancestors.iter().chain([&position.as_str()]) {
            validate_name(&get_field("name", level)).in_field(&format!("name-{level}"))?;
        }
        let parent = get_field("parent", top_level).parse::<CategoryPath>();
        let parent = parent.in_field(&format!("parent-{top_level}"))?;
        let parent = resolve_existing_prefix(context, parent)?;
        let names = ancestors.iter().map(|ancestor| get_field("name", ancestor));
        parts.push(SplitPart {
            parent_path: parent.join(&CategoryPath::new(names)?)?,
            name: get_field("name", position),
            description,
            pages,
        });
    }
    Ok(parts)
}
