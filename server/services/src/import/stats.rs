//! The counts that an import reports.

use hamcod_core::{CategoryId, IgnoredField, Tree, format_count, format_number};
use hamcod_directory::{Directory, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "ImportTally")]
pub struct ImportStats {
    /// The detected format of the last file.
    pub format: &'static str,
    /// The rows about pages: the sum of the next three.
    pub read: u64,
    pub added: u64,
    pub duplicates: u64,
    pub skipped: u64,
    /// The columns and keys that had values, and were not imported.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<IgnoredField>,
    /// In the whole directory, as are `inbox` and `private`.
    pub categories: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inbox: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub private: Option<u64>,
    /// The import's number in history, unless it changed nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<u64>,
    #[serde(flatten)]
    pub filing: Option<FilingReport>,
}

/// What the model did with the pages that an import added.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct FilingReport {
    /// The added pages that the model has listed.
    pub filed: u64,
    /// The added pages that are in the inbox.
    pub waiting: u64,
    /// The page that lists the `filed` pages, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filed_url: Option<String>,
}

impl FilingReport {
    /// `import` is the number of the import's history entry.
    pub async fn load(directory: &Directory, import: u64) -> Result<Self> {
        let counts = directory.history.count_import_placements(import).await?;
        let build_url = || directory.state.get_public_links().build_filed_queue_url(Some(import));
        Ok(Self {
            filed: counts.filed_count,
            waiting: counts.inbox_count,
            filed_url: (counts.filed_count > 0).then(build_url),
        })
    }

    /// `None` if the file had a category for every page.
    fn describe(&self) -> Option<String> {
        let filed = format_count(self.filed, "page", "pages");
        let waiting = format_number(self.waiting);
        match (self.filed, self.waiting) {
            (0, 0) => None,
            (_, 0) => Some(format!("The model filed {filed}.")),
            _ => Some(format!("The model filed {filed}, and left {waiting} in the inbox.")),
        }
    }
}

impl ImportStats {
    pub(super) fn add_ignored_fields(&mut self, fields: Vec<IgnoredField>) {
        for field in fields {
            if self.ignored.iter().all(|known| known.name != field.name) {
                self.ignored.push(field);
            }
        }
    }

    /// One sentence per line.
    pub fn format_report(&self, is_dry_run: bool) -> String {
        let (added, has) = if is_dry_run { ("to add", "would have") } else { ("added", "has") };
        let mut text = format!(
            "Read {} as {}: {}, {}, {}.\nThe directory {has} {}.",
            format_count(self.read, "row", "rows"),
            self.format,
            format_count(self.added, added, added),
            format_count(self.duplicates, "duplicate", "duplicates"),
            format_count(self.skipped, "skipped", "skipped"),
            format_count(self.categories, "category", "categories"),
        );
        if !self.ignored.is_empty() {
            let names: Vec<_> =
                self.ignored.iter().map(|field| format!("“{}”", field.name)).collect();
            text += &format!("\nColumns and keys not imported: {}.", names.join(", "));
        }
        if let Some(sentence) = self.filing.as_ref().and_then(FilingReport::describe) {
            text += &format!("\n{sentence}");
        }
        let waiting = self.filing.as_ref().map(|filing| filing.waiting);
        if let Some(inbox @ 1..) = self.inbox.filter(|&inbox| Some(inbox) != waiting) {
            text += &format!(
                "\n{} in the desk’s inbox.",
                format_count(inbox, "page waits", "pages wait")
            );
        }
        if let Some(private @ 1..) = self.private {
            text += &format!(
                "\n{} hidden from visitors until published, under Categories in the desk or by “hamcod publish”.",
                format_count(private, "listing is", "listings are")
            );
        }
        text
    }
}

#[derive(Serialize, Deserialize)]
pub struct DirectoryTotals {
    pub inbox_count: u64,
    /// Private listings.
    pub private_count: u64,
}

impl DirectoryTotals {
    pub fn from_tree(tree: &Tree) -> Self {
        Self {
            inbox_count: tree.inbox_count(),
            private_count: tree.subtree_counts(CategoryId::ROOT).private.unsigned_abs(),
        }
    }
}
