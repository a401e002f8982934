//! Builds listing and category edits from a verb and its parameters.

use hamcod_core::{
    AcceptedProposal, CategoryEdit, CategoryId, CategoryLink, CategoryPath, Command, Document,
    ListingEdit, ListingSummary, PageId, PageUrl, SplitPart, normalize_whitespace,
};
use hamcod_directory::settings::precision_from_percent;
use hamcod_directory::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::extract::request_context::RequestContext;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ListingVerb {
    Edit,
    Note,
    Move,
    Copy,
    Remove,
    OffTopic,
    Feature,
    Unfeature,
    Publish,
    Hide,
    Tag,
    Untag,
    Confirm,
    SendToInbox,
}

impl ListingVerb {
    /// Whether the verb can change `listing`, whatever its parameters are.
    pub fn applies_to(self, listing: &ListingSummary) -> bool {
        let is_listed = !listing.category.is_root();
        match self {
            Self::Confirm => is_listed && listing.proposal.is_some(),
            Self::Copy | Self::SendToInbox => is_listed,
            Self::Feature => is_listed && !listing.featured,
            Self::Unfeature => listing.featured,
            Self::Publish => listing.private,
            Self::Hide => !listing.private,
            Self::Untag => !listing.tags.is_empty(),
            Self::Edit | Self::Note | Self::Move | Self::Remove | Self::OffTopic | Self::Tag => {
                true
            }
        }
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CategoryVerb {
    Create,
    Describe,
    Rename,
    Move,
    Merge,
    Delete,
    Link,
    Unlink,
    Split,
    Precision,
}

/// The parameters of all verbs. Each verb reads its own, and fails if a required one is missing.
#[derive(Default)]
pub struct EditParams {
    pub to: Option<CategoryId>,
    pub name: String,
    pub url: Option<PageUrl>,
    pub title: Option<String>,
    pub description: Option<String>,
    /// In percent.
    pub precision: Option<f32>,
    pub parts: Vec<SplitPart>,
    /// Each may be several, separated by commas.
    pub tags: Option<Vec<String>>,
    pub note: Option<String>,
}

impl EditParams {
    pub fn require_destination(&self) -> Result<CategoryId> {
        self.to.ok_or_else(|| Error::Invalid("choose a category first".into()))
    }

    fn require_tags(&self) -> Result<Vec<String>> {
        let tags =
            self.tags.as_deref().map(parse_tags).transpose()?.filter(|tags| !tags.is_empty());
        tags.ok_or_else(|| Error::Invalid("give at least one tag".into()))
    }

    pub fn into_listing_edit(self, verb: ListingVerb) -> Result<ListingEdit> {
        Ok(match verb {
            ListingVerb::Edit => ListingEdit::EditText {
                url: self.url,
                title: self.title,
                description: self.description,
                tags: self.tags.as_deref().map(parse_tags).transpose()?,
            },
            ListingVerb::Note => {
                ListingEdit::SetNote(self.note.ok_or_else(|| Error::Invalid("give a note".into()))?)
            }
            ListingVerb::Move => ListingEdit::Move(self.require_destination()?),
            ListingVerb::Copy => ListingEdit::Copy(self.require_destination()?),
            ListingVerb::Remove => ListingEdit::Remove,
            ListingVerb::OffTopic => ListingEdit::MarkOffTopic,
            ListingVerb::Feature => ListingEdit::SetFeatured(true),
            ListingVerb::Unfeature => ListingEdit::SetFeatured(false),
            ListingVerb::Publish => ListingEdit::Publish,
            ListingVerb::Hide => ListingEdit::Hide,
            ListingVerb::Tag => ListingEdit::AddTags(self.require_tags()?),
            ListingVerb::Untag => ListingEdit::RemoveTags(self.require_tags()?),
            ListingVerb::Confirm => ListingEdit::Confirm,
            ListingVerb::SendToInbox => ListingEdit::SendToInbox,
        })
    }

    pub fn into_category_edit(self, verb: CategoryVerb) -> Result<CategoryEdit> {
        let missing_field_error = |field: &str| Error::Invalid(format!("give {field}"));
        Ok(match verb {
            CategoryVerb::Create => CategoryEdit::Create {
                name: self.name,
                description: self.description.unwrap_or_default(),
            },
            CategoryVerb::Describe => CategoryEdit::SetDescription(
                self.description.ok_or_else(|| missing_field_error("a description"))?,
            ),
            CategoryVerb::Rename => CategoryEdit::Rename(self.name),
            CategoryVerb::Move => CategoryEdit::Move(self.require_destination()?),
            CategoryVerb::Merge => CategoryEdit::Merge(self.require_destination()?),
            CategoryVerb::Delete => CategoryEdit::Delete,
            CategoryVerb::Link => CategoryEdit::Link(CategoryLink {
                to: self.require_destination()?,
                name: Some(self.name).filter(|name| !name.trim().is_empty()),
            }),
            CategoryVerb::Unlink => CategoryEdit::Unlink(self.require_destination()?),
            CategoryVerb::Split if self.parts.is_empty() => {
                return Err(missing_field_error("at least one subcategory"));
            }
            CategoryVerb::Split => CategoryEdit::Split(self.parts),
            CategoryVerb::Precision => {
                let precision = self.precision.map(precision_from_percent).transpose();
                CategoryEdit::SetPrecision(
                    precision.map_err(|error| Error::Invalid(error.to_string()))?,
                )
            }
        })
    }
}

/// Each of `lists` may be several tags, separated by commas.
pub fn parse_tags(lists: &[String]) -> Result<Vec<String>> {
    let limit = Document::MAX_TAGS_BYTES;
    if lists.iter().map(String::len).sum::<usize>() > limit {
        return Err(Error::Invalid(format!("the tags are longer than {limit} bytes")));
    }
    let tags = lists.iter().flat_map(|tags| tags.split(','));
    let tags = tags.map(|tag| normalize_whitespace(tag.trim().trim_start_matches('#')));
    Ok(tags.filter(|tag| !tag.is_empty()).collect())
}

/// Makes a move or a split also record the pages that the moderator left out of it.
pub fn exclude_pages(command: Command, excluded: Vec<PageId>) -> Result<Command> {
    let accepted = match command {
        command if excluded.is_empty() => return Ok(command),
        Command::EditListings(listings, ListingEdit::Move(to)) => {
            AcceptedProposal::Group(listings, to)
        }
        Command::EditCategory(id, CategoryEdit::Split(parts)) => AcceptedProposal::Tree(id, parts),
        _ => return Err(Error::Invalid("only `move` and `split` take `excluded`".into())),
    };
    Ok(Command::AcceptProposal { accepted, excluded })
}

/// Replaces the longest prefix of a typed `path` that resolves to a category with that category's
/// path, so that another case or a former name creates no duplicate.
pub fn resolve_existing_prefix(
    context: &RequestContext,
    path: CategoryPath,
) -> Result<CategoryPath> {
    let directory = context.directory();
    for depth in (1..=path.names().len()).rev() {
        if let Ok(id) = directory.queries.find_category(&path.prefix(depth), context.audience()) {
            let suffix = CategoryPath::new(&path.names()[depth..])?;
            return Ok(directory.tree().path(id).join(&suffix)?);
        }
    }
    Ok(path)
}
