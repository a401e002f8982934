//! Serializes an entry as one line of JSON.

use std::io::{self, Write};
use std::ops::Not;

use hamcod_core::{
    Attribution, CategoryEntry, CategoryPath, Document, Entry, EntryPlacement, LinkEntry,
    PageEntry, PageId, Placement, Provenance, Time,
};
use serde::Serialize;

/// Writes one line, which reads back as the same entry.
pub(crate) fn write_jsonl(out: &mut impl Write, entry: &Entry) -> io::Result<()> {
    let root = CategoryPath::default();
    let line = match entry {
        Entry::Page(page) => Line::Page(PageLine::from_page(page, &root)),
        Entry::Category(CategoryEntry {
            path,
            description,
            precision,
            private,
            links,
            attribution,
            redirects: former,
            in_toolbar,
        }) => {
            let precision = *precision;
            let private = *private;
            Line::Category {
                category: path,
                description,
                precision,
                private,
                links,
                attribution,
                redirects: former,
                toolbar: *in_toolbar,
            }
        }
        Entry::Removed(page) => Line::Removed { page: *page },
    };
    serde_json::to_writer(&mut *out, &line)?;
    out.write_all(b"\n")
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum Line<'a> {
    Category {
        category: &'a CategoryPath,
        #[serde(skip_serializing_if = "str::is_empty")]
        description: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        precision: Option<f32>,
        #[serde(skip_serializing_if = "Not::not")]
        private: bool,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        links: &'a [LinkEntry],
        #[serde(skip_serializing_if = "Option::is_none")]
        attribution: &'a Option<Attribution>,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        #[serde(rename = "former")]
        redirects: &'a [CategoryPath],
        #[serde(skip_serializing_if = "Not::not")]
        toolbar: bool,
    },
    Removed {
        page: PageId,
    },
    #[serde(untagged)]
    Page(PageLine<'a>),
}

#[derive(Serialize)]
struct PageLine<'a> {
    #[serde(flatten)]
    document: &'a Document,
    #[serde(flatten)]
    status: StatusFields<'a>,
    #[serde(skip_serializing_if = "Not::not")]
    private: bool,
    #[serde(skip_serializing_if = "Not::not")]
    featured: bool,
    #[serde(skip_serializing_if = "Not::not")]
    held: bool,
    #[serde(skip_serializing_if = "Not::not")]
    edited: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    not_in: &'a [CategoryPath],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    vetoed: &'a [CategoryPath],
    #[serde(skip_serializing_if = "Option::is_none")]
    added: Option<Time>,
    #[serde(skip_serializing_if = "str::is_empty")]
    note: &'a str,
    #[serde(skip_serializing_if = "Not::not")]
    toolbar: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum StatusFields<'a> {
    Unfiled {},
    Listed {
        category: &'a CategoryPath,
        placed_by: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        confidence: Option<f32>,
        #[serde(skip_serializing_if = "is_imported")]
        provenance: Provenance,
    },
    Inbox {
        category: &'a CategoryPath,
        proposed: &'a CategoryPath,
    },
    OffTopic {
        #[serde(rename = "outside")]
        off_topic: bool,
        #[serde(skip_serializing_if = "is_imported")]
        provenance: Provenance,
    },
}

fn is_imported(provenance: &Provenance) -> bool {
    *provenance == Provenance::Imported
}

impl<'a> PageLine<'a> {
    fn from_page(page: &'a PageEntry, root: &'a CategoryPath) -> Self {
        let status = match &page.placement {
            EntryPlacement::Unclassified => StatusFields::Unfiled {},
            EntryPlacement::Listed { category, placement } => StatusFields::Listed {
                category,
                placed_by: placement.placed_by(),
                confidence: placement.confidence(),
                provenance: match *placement {
                    Placement::Machine { .. } => Provenance::Imported,
                    Placement::Person(provenance) => provenance,
                },
            },
            EntryPlacement::Inbox { proposed } => StatusFields::Inbox { category: root, proposed },
            &EntryPlacement::OffTopic(provenance) => {
                StatusFields::OffTopic { off_topic: true, provenance }
            }
        };
        let PageEntry {
            document,
            private,
            featured,
            held,
            edited,
            excluded_categories: not_in,
            vetoed_categories: vetoed,
            added_at: added,
            note,
            in_toolbar,
            placement: _,
        } = page;
        Self {
            document,
            status,
            private: *private,
            featured: *featured,
            held: *held,
            edited: *edited,
            not_in,
            vetoed,
            added: *added,
            note,
            toolbar: *in_toolbar,
        }
    }
}
