//! Converts a JSON record to entries, in HAMCOD's own layout or in a service's.

use hamcod_core::{
    CategoryEntry, CategoryPath, Document, Entry, EntryPlacement, PageEntry, PageId, PageUrl,
    Placement, Provenance, validate_note,
};
use serde_json::Value;

use super::fields::{Field, Fields, convert_json_error};
use crate::ParseError;
use crate::context::ReadContext;
use crate::layout::tree::{self, LabelledEntry};
use crate::layout::{Layout, normalize_key, services};
use crate::raw_entry::{RawEntry, validate_category_description};
use crate::table::is_http_url;

/// The keys under which Safari and Google Takeout export visited pages.
const HISTORY_KEYS: [&str; 2] = ["history", "browserhistory"];

pub(super) fn parse_record(row: &[u8], context: &ReadContext) -> Vec<LabelledEntry> {
    let parse = || {
        if let Some(url) = parse_bare_url(row) {
            let entry = RawEntry { url, ..RawEntry::default() }
                .into_page_entry(Ok(CategoryPath::default()));
            return Ok(vec![(None, entry)]);
        }
        let mut fields = Fields::parse(row)?;
        if let Some((layout, value)) = detect_layout(&fields)? {
            return Ok(tree::read_value(layout, &value, context));
        }
        fields.apply_assignments(context);
        Ok(vec![(None, parse_entry(&fields, context))])
    };
    parse().unwrap_or_else(|error| vec![(None, Err(error))])
}

/// Parses an item of an array of URLs.
fn parse_bare_url(row: &[u8]) -> Option<String> {
    row.starts_with(b"\"")
        .then(|| serde_json::from_slice::<String>(row).ok())?
        .filter(|text| is_http_url(text))
}

/// Returns `None` for a record in HAMCOD's own layout.
fn detect_layout(fields: &Fields) -> Result<Option<(&'static Layout, Value)>, ParseError> {
    let has_field = |key| fields.get(key).is_some();
    let has_own_keys = ["kind", "category", "placed_by"].into_iter().any(has_field);
    if has_own_keys && has_field("url")
        || fields.unknown.is_empty() && (has_own_keys || !has_field("links"))
    {
        return Ok(None);
    }
    let mut keys: Vec<_> = fields.unknown.iter().map(|(key, _)| normalize_key(key)).collect();
    let may_hold_links = !["kind", "url", "text"].into_iter().any(has_field);
    keys.extend(["url", "title"].into_iter().filter(|key| has_field(key)).map(String::from));
    if !may_hold_links && Layout::find(&services::JSON, &keys).is_none() {
        return Ok(None);
    }
    let value: Value = serde_json::from_str(fields.json).map_err(convert_json_error)?;
    for (key, value) in value.as_object().into_iter().flatten() {
        let key = normalize_key(key);
        if value.is_array() && HISTORY_KEYS.contains(&key.as_str()) && !has_field("title") {
            return Err(ParseError::BrowsingHistory);
        }
        let item_keys = value[0].as_object().into_iter().flat_map(|item| item.keys());
        keys.extend(item_keys.map(|item_key| key.clone() + &normalize_key(item_key)));
        keys.push(key);
    }
    let layout = Layout::find(&services::JSON, &keys).or_else(|| {
        tree::find_generic_layout(&value).filter(|layout| layout.nesting.is_none() || !has_own_keys)
    });
    Ok(layout.map(|layout| (layout, value)))
}

fn parse_entry(fields: &Fields, context: &ReadContext) -> Result<Entry, ParseError> {
    let Some(kind) = fields.get("kind") else {
        return parse_page(fields, context);
    };
    match kind.as_unquoted().to_ascii_lowercase().as_str() {
        "category" => parse_category(fields),
        "removed" => fields
            .convert_field("page", parse_page_id)?
            .map(Entry::Removed)
            .ok_or(ParseError::MissingField("page")),
        "page" => parse_page(fields, context),
        // Other programs have a `kind` of their own.
        _ if fields.get("url").or(fields.get("title")).is_some() => parse_page(fields, context),
        _ => Err(kind.build_type_error(r#""page", "category" or "removed""#)),
    }
}

fn parse_page(fields: &Fields, context: &ReadContext) -> Result<Entry, ParseError> {
    let document = Document {
        url: fields.convert_field("url", parse_url)?.flatten(),
        title: read_text(fields, "title")?,
        description: read_text(fields, "description")?,
        headings: fields
            .convert_field("headings", Field::to_multiline_text)?
            .unwrap_or_default()
            .into_owned(),
        text: read_text(fields, "text")?,
        tags: fields.convert_field("tags", Field::to_tags)?.unwrap_or_default(),
    };

    Ok(Entry::Page(Box::new(PageEntry {
        document: document.validate()?,
        placement: parse_page_status(fields)?,
        private: read_flag(fields, "private")?,
        featured: read_flag(fields, "featured")?,
        held: read_flag(fields, "held")?,
        edited: read_flag(fields, "edited")?,
        excluded_categories: read_categories(fields, "not_in")?,
        vetoed_categories: read_categories(fields, "vetoed")?,
        added_at: fields.convert_field("added", |field| context.dates.parse(&field.to_text()?))?,
        note: validate_note(
            &fields.convert_field("note", Field::to_multiline_text)?.unwrap_or_default(),
        )?,
        in_toolbar: read_flag(fields, "toolbar")?,
    })))
}

fn read_categories(fields: &Fields, key: &str) -> Result<Vec<CategoryPath>, ParseError> {
    let mut categories = fields.convert_field(key, Field::to_categories)?.unwrap_or_default();
    categories.retain(|category| !category.is_root());
    Ok(categories)
}

fn parse_page_status(fields: &Fields) -> Result<EntryPlacement, ParseError> {
    if read_flag(fields, "outside")? {
        return Ok(EntryPlacement::OffTopic(parse_provenance(fields)?));
    }
    let category = fields.convert_field("category", Field::to_category)?.unwrap_or_default();
    if !category.is_root() {
        return Ok(EntryPlacement::Listed { category, placement: parse_placement(fields)? });
    }
    let proposed = fields.convert_field("proposed", Field::to_category)?;
    Ok(proposed.map_or(EntryPlacement::Unclassified, |proposed| EntryPlacement::Inbox { proposed }))
}

fn parse_placement(fields: &Fields) -> Result<Placement, ParseError> {
    let is_machine = |field: Field| {
        field.parse_choice(&[("person", false), ("machine", true)], r#""person" or "machine""#)
    };
    if fields.convert_field("placed_by", is_machine)? == Some(true) {
        let confidence = fields.convert_field("confidence", Field::to_fraction)?.unwrap_or(0.0);
        return Ok(Placement::Machine { confidence });
    }
    Ok(Placement::Person(parse_provenance(fields)?))
}

fn parse_provenance(fields: &Fields) -> Result<Provenance, ParseError> {
    use Provenance::{Bulk, Chosen, Imported};
    let words = [("imported", Imported), ("chosen", Chosen), ("bulk", Bulk)];
    let choose = |field: Field| field.parse_choice(&words, r#""imported", "chosen" or "bulk""#);
    Ok(fields.convert_field("provenance", choose)?.unwrap_or(Imported))
}

fn parse_category(fields: &Fields) -> Result<Entry, ParseError> {
    let path = fields
        .convert_field("category", Field::to_category)?
        .ok_or(ParseError::MissingField("category"))?;
    Ok(Entry::Category(CategoryEntry {
        path,
        description: validate_category_description(read_text(fields, "description")?)?,
        precision: fields.convert_field("precision", Field::to_fraction)?,
        private: read_flag(fields, "private")?,
        links: fields.convert_field("links", Field::to_links)?.unwrap_or_default(),
        attribution: fields.convert_field("attribution", Field::to_attribution)?,
        redirects: fields.convert_field("former", Field::to_categories)?.unwrap_or_default(),
        in_toolbar: read_flag(fields, "toolbar")?,
    }))
}

fn parse_page_id(field: Field) -> Result<PageId, ParseError> {
    let digits = field.as_unquoted();
    let id = digits.parse().ok().filter(|id: &PageId| id.to_string().eq_ignore_ascii_case(digits));
    id.ok_or_else(|| field.build_type_error("a page's id of 16 hexadecimal digits"))
}

fn parse_url(field: Field) -> Result<Option<PageUrl>, ParseError> {
    let text = field.to_text()?;
    Ok(if text.trim().is_empty() { None } else { Some(text.parse()?) })
}

fn read_flag(fields: &Fields, key: &str) -> Result<bool, ParseError> {
    Ok(fields.convert_field(key, Field::to_bool)?.unwrap_or(false))
}

fn read_text(fields: &Fields, key: &str) -> Result<String, ParseError> {
    Ok(fields.convert_field(key, Field::to_text)?.unwrap_or_default().into_owned())
}
