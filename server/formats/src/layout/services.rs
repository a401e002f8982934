//! The layouts of browsers' and services' exports. To support another service, add it here.

use hamcod_core::ImportField::{
    Added, Category, Description, Note, Private, Tags, Text, Title, Url,
};

use super::Syntax::{
    self, CategoryId, Doi, File, Html, JsonArray, Negated, Plain, SeparatedBy, UnixTime,
    WindowsTime,
};
use super::{Layout, Nesting};

pub(crate) const TAG_LIST: Syntax = SeparatedBy(&[',', ';', '|']);
const WORD_LIST: Syntax = SeparatedBy(&[' ']);
const SINGLE_NAME: Syntax = SeparatedBy(&[]);
const READING_STATES: &[&str] = &["unread", "archive", "read archive", "starred"];

const PERSONAL: Layout = Layout {
    name: "",
    signature: &[],
    mappings: &[],
    is_personal: true,
    states: &[],
    nesting: None,
};
const TREE: Nesting = Nesting { child_keys: &[], link_keys: &[], category_table: None };

/// The names in a table or a JSON record of no known service.
pub(crate) const GENERIC: Layout = Layout {
    name: "",
    signature: &[],
    mappings: &[
        (
            "url link href uri website webaddress siteurl pageurl websiteurl urls links address site",
            Url,
            Plain,
        ),
        ("title name pagetitle sitename sitetitle", Title, Plain),
        ("description desc summary excerpt notes comment comments", Description, Plain),
        ("note personalnote privatenote notes comment comments", Note, Plain),
        ("text body content", Text, Plain),
        ("tags tag keywords labels tagsname", Tags, TAG_LIST),
        (
            "added dateadded adddate timeadded addedon addedat savedat created createdat datecreated date",
            Added,
            Plain,
        ),
        ("category folder", Category, Plain),
        ("private isprivate", Private, Plain),
        ("public ispublic shared", Private, Negated),
    ],
    is_personal: false,
    states: &["unsorted"],
    nesting: None,
};

/// A JSON object of no known service that contains links.
pub(crate) const GENERIC_TREE: Layout =
    Layout { name: "JSON list of links", is_personal: true, nesting: Some(TREE), ..GENERIC };

/// The attributes of a link in a bookmarks file or an HTML list.
pub(crate) const ANCHOR: Layout = Layout {
    mappings: &[
        ("href", Url, Plain),
        ("description", Description, Plain),
        ("note notes", Note, Plain),
        ("tags", Tags, Plain),
        ("adddate timeadded", Added, UnixTime),
        ("private", Private, Plain),
    ],
    states: READING_STATES,
    ..PERSONAL
};

pub(crate) static TABLES: [Layout; 5] = [
    Layout {
        name: "Instapaper CSV",
        signature: &["url", "selection", "folder"],
        mappings: &[
            ("url", Url, Plain),
            ("title", Title, Plain),
            ("selection", Description, Plain),
            ("folder", Category, SINGLE_NAME),
            ("timestamp", Added, UnixTime),
            ("tags", Tags, JsonArray),
        ],
        states: READING_STATES,
        ..PERSONAL
    },
    Layout {
        name: "Pocket CSV",
        signature: &["url", "timeadded", "status"],
        mappings: &[
            ("url", Url, Plain),
            ("title", Title, Plain),
            ("timeadded", Added, UnixTime),
            ("tags", Tags, SeparatedBy(&['|'])),
        ],
        ..PERSONAL
    },
    Layout {
        name: "Raindrop CSV",
        signature: &["url", "note", "excerpt", "created"],
        mappings: &[
            ("url", Url, Plain),
            ("title", Title, Plain),
            ("excerpt", Description, Plain),
            ("note highlights", Note, Plain),
            ("folder", Category, Plain),
            ("tags", Tags, Plain),
            ("created", Added, Plain),
        ],
        states: &["unsorted"],
        ..PERSONAL
    },
    Layout {
        name: "Zotero CSV",
        signature: &["key", "itemtype", "title"],
        mappings: &[
            ("url", Url, Plain),
            ("doi", Url, Doi),
            ("title", Title, Plain),
            ("abstractnote", Description, Plain),
            ("notes", Note, Html),
            ("manualtags automatictags", Tags, SeparatedBy(&[';'])),
            ("dateadded", Added, Plain),
        ],
        ..PERSONAL
    },
    Layout {
        name: "LibGuides CSV",
        signature: &["name", "url", "altnameskeywords"],
        mappings: &[
            ("url", Url, Plain),
            ("name", Title, Plain),
            ("description", Description, Html),
            ("moreinfo", Text, Html),
            ("internalnote internalnotes", Note, Html),
            ("altnameskeywords", Tags, TAG_LIST),
            ("subjects", Category, SeparatedBy(&[';', '\n'])),
            ("created", Added, Plain),
        ],
        is_personal: false,
        ..PERSONAL
    },
];

const PINBOARD: Layout = Layout {
    name: "Pinboard JSON",
    signature: &["href", "extended"],
    mappings: &[
        ("href", Url, Plain),
        ("description", Title, Plain),
        ("extended", Description, Plain),
        ("tags tag", Tags, WORD_LIST),
        ("time", Added, Plain),
        ("private", Private, Plain),
        ("shared", Private, Negated),
    ],
    ..PERSONAL
};

/// The directories beside an Omnivore export that its layout reads.
pub(crate) const OMNIVORE_DIRECTORIES: [&str; 2] = ["content", "highlights"];

pub(crate) static JSON: [Layout; 9] = [
    PINBOARD,
    Layout {
        name: "Wallabag JSON",
        signature: &["url", "isarchived", "isstarred"],
        mappings: &[
            ("url", Url, Plain),
            ("title", Title, Plain),
            ("content", Text, Html),
            ("annotationsquote annotationstext", Note, Plain),
            ("tags tagslabel", Tags, Plain),
            ("createdat", Added, Plain),
            ("ispublic", Private, Negated),
        ],
        ..PERSONAL
    },
    Layout {
        name: "Omnivore JSON",
        signature: &["url", "slug", "savedat"],
        mappings: &[
            ("url", Url, Plain),
            ("title", Title, Plain),
            ("description", Description, Plain),
            ("slug", Text, File { directory: OMNIVORE_DIRECTORIES[0], extension: "html" }),
            ("slug", Note, File { directory: OMNIVORE_DIRECTORIES[1], extension: "md" }),
            ("labels labelsname", Tags, Plain),
            ("savedat", Added, Plain),
        ],
        ..PERSONAL
    },
    Layout {
        name: "Delicious JSON",
        signature: &["url", "created", "owner", "others"],
        mappings: &[
            ("url", Url, Plain),
            ("title", Title, Plain),
            ("description", Description, Plain),
            ("tags", Tags, Plain),
            ("created", Added, UnixTime),
            ("private", Private, Plain),
        ],
        ..PERSONAL
    },
    Layout {
        name: "Pocket highlights",
        signature: &["url", "highlights"],
        mappings: &[("url", Url, Plain), ("title", Title, Plain), ("highlightsquote", Note, Plain)],
        ..PERSONAL
    },
    Layout {
        name: "Chrome bookmarks",
        signature: &["roots", "version"],
        mappings: &[("url", Url, Plain), ("name", Title, Plain), ("dateadded", Added, WindowsTime)],
        nesting: Some(TREE.with_child_keys(&[
            "roots",
            "bookmarkbar",
            "other",
            "synced",
            // Opera's further roots.
            "customroot",
            "speeddial",
            "unsorted",
            "userroot",
            "children",
        ])),
        ..PERSONAL
    },
    Layout {
        name: "Firefox bookmarks",
        signature: &["root", "type", "children"],
        mappings: &[
            ("uri", Url, Plain),
            ("title", Title, Plain),
            ("tags", Tags, Plain),
            ("dateadded", Added, UnixTime),
        ],
        nesting: Some(TREE.with_child_keys(&["children"])),
        ..PERSONAL
    },
    Layout {
        name: "Karakeep JSON",
        signature: &["bookmarks", "bookmarkscontent"],
        mappings: &[
            ("contenturl url", Url, Plain),
            ("title", Title, Plain),
            ("contenttext", Text, Plain),
            ("note", Note, Plain),
            ("tags", Tags, Plain),
            ("lists", Category, CategoryId),
            ("createdat", Added, UnixTime),
        ],
        nesting: Some(Nesting {
            child_keys: &["bookmarks"],
            link_keys: &["bookmarks"],
            category_table: Some("lists"),
        }),
        ..PERSONAL
    },
    Layout {
        name: "Linkwarden JSON",
        signature: &["collections", "username"],
        mappings: &[
            ("url", Url, Plain),
            ("name", Title, Plain),
            ("description", Description, Plain),
            ("textcontent", Text, Plain),
            ("tagsname", Tags, Plain),
            ("importdate createdat", Added, Plain),
            ("ispublic", Private, Negated),
        ],
        states: &["unorganized"],
        nesting: Some(Nesting {
            child_keys: &["collections", "links"],
            link_keys: &["links"],
            category_table: Some("collections"),
        }),
        ..PERSONAL
    },
];

/// The signature of each is its root element.
pub(crate) static XML: [Layout; 2] = [
    Layout {
        name: "Pinboard XML",
        signature: &["posts"],
        nesting: Some(TREE.with_child_keys(&["posts", "post"])),
        ..PINBOARD
    },
    Layout {
        name: "XBEL bookmarks",
        signature: &["xbel"],
        mappings: &[
            ("href", Url, Plain),
            ("title", Title, Plain),
            ("desc", Description, Plain),
            ("tags", Tags, Plain),
            ("added", Added, Plain),
        ],
        nesting: Some(TREE.with_child_keys(&["xbel", "folder", "bookmark"])),
        ..PERSONAL
    },
];

impl Nesting {
    const fn with_child_keys(self, child_keys: &'static [&'static str]) -> Self {
        Self { child_keys, ..self }
    }
}
