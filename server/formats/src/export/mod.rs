//! Writes entries in a format that [`Reader`](crate::Reader) reads back.

mod bookmarks;
pub(crate) mod markdown;
pub(crate) mod table;

use std::io::{self, BufWriter, Write};

use hamcod_core::{CategoryEntry, CategoryPath, Entry, EntryPlacement, PageEntry};
use serde::{Deserialize, Serialize};

use crate::json::write_jsonl;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    #[default]
    Jsonl,
    Bookmarks,
    Csv,
    Markdown,
}

impl ExportFormat {
    pub const ALL: [Self; 4] = [Self::Jsonl, Self::Bookmarks, Self::Csv, Self::Markdown];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Jsonl => "jsonl",
            Self::Bookmarks => "html",
            Self::Csv => "csv",
            Self::Markdown => "md",
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Jsonl => "application/jsonl",
            Self::Bookmarks => "text/html; charset=utf-8",
            Self::Csv => "text/csv; charset=utf-8",
            Self::Markdown => "text/markdown; charset=utf-8",
        }
    }

    /// Returns `None` for JSON Lines, whose rows are independent.
    fn create_layout(self) -> Option<Box<dyn TreeLayout>> {
        match self {
            Self::Jsonl => None,
            Self::Bookmarks => Some(Box::new(bookmarks::Bookmarks::default())),
            Self::Csv => Some(Box::new(table::Table)),
            Self::Markdown => Some(Box::new(markdown::Markdown)),
        }
    }
}

/// Serializes a depth-first traversal of the category tree.
trait TreeLayout: Send + Sync {
    fn write_header(&self, out: &mut dyn Write, title: &str) -> io::Result<()>;
    fn open_category(&mut self, out: &mut dyn Write, category: &CategoryEntry) -> io::Result<()>;
    fn write_page(
        &mut self,
        out: &mut dyn Write,
        page: &PageEntry,
        path: &CategoryPath,
    ) -> io::Result<()>;
    /// A `depth` of 0 ends the file.
    fn close_category(&mut self, _out: &mut dyn Write, _depth: usize) -> io::Result<()> {
        Ok(())
    }
}

/// A buffered, streaming writer of entries.
///
/// JSON Lines accepts them in any order. The other formats require tree order: the inbox's pages,
/// then each category, its pages and its children, with the toolbar's categories last.
/// They omit removed pages and off-topic examples.
pub struct Writer<W: Write> {
    /// `None` for JSON Lines.
    tree: Option<TreeWriter>,
    out: BufWriter<W>,
}

struct TreeWriter {
    layout: Box<dyn TreeLayout>,
    current: CategoryPath,
}

impl<W: Write> Writer<W> {
    pub fn new(format: ExportFormat, title: &str, out: W) -> io::Result<Self> {
        let mut out = BufWriter::with_capacity(64 << 10, out);
        let layout = format.create_layout();
        layout.iter().try_for_each(|layout| layout.write_header(&mut out, title))?;
        Ok(Self {
            tree: layout.map(|layout| TreeWriter { layout, current: CategoryPath::default() }),
            out,
        })
    }

    pub fn write(&mut self, entry: &Entry) -> io::Result<()> {
        let Some(tree) = &mut self.tree else {
            return write_jsonl(&mut self.out, entry);
        };
        let page = match entry {
            Entry::Page(page) => page,
            Entry::Category(category) => return tree.enter_category(&mut self.out, category),
            Entry::Removed(_) => return Ok(()),
        };
        let path = match &page.placement {
            EntryPlacement::Listed { category, .. } => category,
            EntryPlacement::Unclassified | EntryPlacement::Inbox { .. } => &CategoryPath::default(),
            EntryPlacement::OffTopic(_) => return Ok(()),
        };
        if *path != tree.current {
            let path = path.clone();
            let private = page.private;
            tree.enter_category(
                &mut self.out,
                &CategoryEntry { path, private, ..CategoryEntry::default() },
            )?;
        }
        tree.layout.write_page(&mut self.out, page, path)
    }

    /// Ends the file and returns the underlying writer.
    pub fn finish(mut self) -> io::Result<W> {
        if let Some(TreeWriter { layout, current }) = &mut self.tree {
            let mut open = (0..=current.names().len()).rev();
            open.try_for_each(|depth| layout.close_category(&mut self.out, depth))?;
        }
        self.out.flush()?;
        Ok(self.out.into_inner()?)
    }
}

impl TreeWriter {
    /// Also opens any ancestors that were not written, as in the export of one branch.
    fn enter_category(&mut self, out: &mut dyn Write, category: &CategoryEntry) -> io::Result<()> {
        let layout = &mut self.layout;
        let current_names = self.current.names();
        let target_names = category.path.names();
        let common_depth = current_names
            .iter()
            .zip(target_names)
            .take_while(|(current_names, target_names)| current_names == target_names)
            .count();
        if common_depth == target_names.len() && common_depth < current_names.len() {
            let message = format!("an entry of “/{}” came after its children", category.path);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        (common_depth + 1..=current_names.len())
            .rev()
            .try_for_each(|depth| layout.close_category(out, depth))?;
        for depth in common_depth + 1..target_names.len() {
            let path = category.path.prefix(depth);
            let private = category.private;
            layout.open_category(out, &CategoryEntry { path, private, ..Default::default() })?;
        }
        if common_depth < target_names.len() {
            layout.open_category(out, category)?;
        }
        self.current.clone_from(&category.path);
        Ok(())
    }
}

/// The model's confidence, if it chose the page's category.
fn get_machine_confidence(page: &PageEntry) -> Option<f32> {
    match &page.placement {
        EntryPlacement::Listed { placement, .. } => placement.confidence(),
        _ => None,
    }
}

/// A page with neither URL nor description uses its label as the title, because these formats omit
/// the text.
fn get_export_title(page: &PageEntry) -> String {
    let document = &page.document;
    let has_url_or_description = document.url.is_some() || !document.description.is_empty();
    if has_url_or_description { document.title.clone() } else { document.display_title() }
}
