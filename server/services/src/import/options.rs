//! The options of an import and of an export.

use hamcod_core::{
    Audience, CategoryPath, Entry, EntryPlacement, PageEntry, PathError, Provenance,
};
use hamcod_directory::{Directory, Export, Result};
use hamcod_formats::{ExportFormat, FieldAssignments};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ImportOptions {
    /// Take only this branch of the file, as A/B/C
    pub branch: Option<CategoryPath>,
    /// Put everything beneath this category, as A/B/C
    pub into: Option<CategoryPath>,
    /// Show the pages to visitors even if they are bookmarks or mail, or marked private
    pub public: bool,
    /// List nothing: keep the pages as examples of what does not belong here
    pub outside: bool,
    /// Have the model only propose categories: its placements wait in the inbox for review
    pub review: bool,
    /// A query string cannot hold a map, so the API sets these with a call of their own.
    #[serde(skip)]
    pub fields: FieldAssignments,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExportOptions {
    pub format: ExportFormatName,
    /// Only this branch, as A/B/C
    pub branch: Option<CategoryPath>,
    /// Only what visitors can see
    pub public: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormatName {
    #[default]
    Jsonl,
    #[serde(alias = "html")]
    Bookmarks,
    Csv,
    #[serde(alias = "md")]
    Markdown,
}

impl ImportOptions {
    /// `entry` with the options applied; `None` if they filter it out.
    pub(super) fn apply_to(&self, entry: Entry) -> Result<Option<Entry>, PathError> {
        let Some(mut entry) =
            entry.restrict_to_branch(self.branch.as_ref().unwrap_or(&CategoryPath::default()))
        else {
            return Ok(None);
        };
        match &mut entry {
            Entry::Page(page) if self.outside => {
                (page.placement, page.excluded_categories) =
                    (EntryPlacement::OffTopic(Provenance::Imported), Vec::new())
            }
            Entry::Page(page) => {
                page.private &= !self.public;
                if self.review {
                    hold_for_review(page);
                }
            }
            _ if self.outside => return Ok(None),
            Entry::Category(category) => category.private &= !self.public,
            Entry::Removed(_) => {}
        }
        match &self.into {
            Some(into) => entry.prepend_path(into).map(Some),
            None => Ok(Some(entry)),
        }
    }
}

/// Keeps the page in the inbox, unless the row has a person's decision.
fn hold_for_review(page: &mut PageEntry) {
    let is_manual = match page.placement {
        EntryPlacement::Listed { placement, .. } => !placement.is_machine(),
        EntryPlacement::OffTopic(_) => true,
        EntryPlacement::Unclassified | EntryPlacement::Inbox { .. } => false,
    };
    if !is_manual {
        page.placement = EntryPlacement::Unclassified;
        page.held = true;
    }
}

impl ExportOptions {
    pub fn file_format(&self) -> ExportFormat {
        match self.format {
            ExportFormatName::Jsonl => ExportFormat::Jsonl,
            ExportFormatName::Bookmarks => ExportFormat::Bookmarks,
            ExportFormatName::Csv => ExportFormat::Csv,
            ExportFormatName::Markdown => ExportFormat::Markdown,
        }
    }

    /// Starts an export of at most what `audience` may read.
    pub fn start_export(&self, directory: &Directory, audience: Audience) -> Result<Export> {
        let branch =
            directory.queries.find_category(&self.branch.clone().unwrap_or_default(), audience)?;
        Export::new(
            directory,
            self.file_format(),
            branch,
            if self.public { Audience::Visitors } else { audience },
        )
    }
}
