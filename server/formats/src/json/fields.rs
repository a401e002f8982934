//! Lenient conversion of the values of one JSON object, where their meaning is unambiguous.

use std::borrow::Cow;
use std::fmt;

use hamcod_core::{Attribution, CategoryPath, LinkEntry, truncate_text};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::ParseError;
use crate::context::ReadContext;
use crate::lines::decode_utf8;

const KEYS: [&str; 27] = [
    "url",
    "title",
    "description",
    "category",
    "text",
    "headings",
    "placed_by",
    "confidence",
    "provenance",
    "proposed",
    "private",
    "not_in",
    "vetoed",
    "added",
    "outside",
    "kind",
    "precision",
    "page",
    "featured",
    "held",
    "edited",
    "links",
    "former",
    "tags",
    "attribution",
    "note",
    "toolbar",
];
/// A split array uses many times its serialized size in memory.
const MAX_ARRAY_BYTES: usize = 1 << 20;

/// The known keys of an object, with their values still unparsed.
#[derive(Default)]
pub(super) struct Fields<'a> {
    values: Vec<Field<'a>>,
    /// The object's text.
    pub json: &'a str,
    /// Every other key, with its value.
    pub unknown: Vec<(Cow<'a, str>, &'a str)>,
    duplicate_key: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    key: &'static str,
    json: &'a str,
}

impl<'a> Fields<'a> {
    pub fn parse(row: &'a [u8]) -> Result<Self, ParseError> {
        let row = decode_utf8(row)?;
        // Concatenated files have a byte order mark between rows, and an unwrapped array has
        // trailing commas.
        let row = row.trim_start_matches('\u{feff}').trim_end().trim_end_matches(',');
        if !row.starts_with('{') {
            return Err(ParseError::NotAnObject);
        }
        let fields = Self { json: row, ..serde_json::from_str(row).map_err(convert_json_error)? };
        fields.duplicate_key.map_or(Ok(fields), |key| Err(ParseError::DuplicateField(key)))
    }

    /// Makes each unknown key that the owner has assigned a known one, and reports the others.
    pub fn apply_assignments(&mut self, context: &ReadContext) {
        for (key, json) in self.unknown.drain(..).filter(|(_, json)| !is_absent(json)) {
            match context.get_assignment(&key) {
                Some(field) => self.values.insert(0, Field { key: field.as_str(), json }),
                None if matches!(json, "[]" | "{}") => {}
                None if json.starts_with(['[', '{']) => context.record_ignored(&key, ""),
                None => context.record_ignored(&key, json.trim_matches('"')),
            }
        }
    }

    /// A null or an empty string counts as absent.
    pub fn get(&self, key: &str) -> Option<Field<'a>> {
        self.values.iter().copied().find(|field| field.key == key)
    }

    /// Applies `convert` to the field `key`, if it is present.
    pub fn convert_field<T>(
        &self,
        key: &str,
        convert: impl FnOnce(Field<'a>) -> Result<T, ParseError>,
    ) -> Result<Option<T>, ParseError> {
        self.get(key).map(convert).transpose()
    }
}

impl<'a> Field<'a> {
    /// A string, or a number as it was written.
    pub fn to_text(self) -> Result<Cow<'a, str>, ParseError> {
        match self.json.as_bytes().first() {
            Some(b'"') => unquote(self.json).map_err(|_| self.build_type_error("valid Unicode")),
            Some(b'-' | b'0'..=b'9') => Ok(self.json.into()),
            _ if self.json == "null" => Ok("".into()),
            _ => Err(self.build_type_error("text")),
        }
    }

    /// A string, or an array of strings joined with newlines.
    pub fn to_multiline_text(self) -> Result<Cow<'a, str>, ParseError> {
        self.to_text_array()?.map_or_else(|| self.to_text(), |lines| Ok(lines.join("\n").into()))
    }

    pub fn to_category(self) -> Result<CategoryPath, ParseError> {
        let expected = |_| self.build_type_error(r#"["A", "B"] or "A/B""#);
        Ok(match self.to_text_array().map_err(expected)? {
            Some(names) => CategoryPath::new(names)?,
            None => self.to_text().map_err(expected)?.parse()?,
        })
    }

    pub fn to_categories(self) -> Result<Vec<CategoryPath>, ParseError> {
        self.to_array()?.unwrap_or(vec![self]).into_iter().map(Self::to_category).collect()
    }

    pub fn to_links(self) -> Result<Vec<LinkEntry>, ParseError> {
        let link = |item: Self| {
            serde_json::from_str(item.json)
                .map_err(|_| item.build_type_error(r#"[{"category": ["A", "B"], "name": "B"}]"#))
        };
        self.to_array()?.unwrap_or(vec![self]).into_iter().map(link).collect()
    }

    /// An array, or one comma-separated string.
    pub fn to_tags(self) -> Result<Vec<String>, ParseError> {
        Ok(match self.to_text_array()? {
            Some(tags) => tags.into_iter().map(Cow::into_owned).collect(),
            None => self.to_text()?.split(',').map(str::to_owned).collect(),
        })
    }

    pub fn to_attribution(self) -> Result<Attribution, ParseError> {
        serde_json::from_str(self.json).map_err(|_| {
            self.build_type_error(r#"{"text": "By Ada", "url": "https://example.org"}"#)
        })
    }

    pub fn to_bool(self) -> Result<bool, ParseError> {
        let yes = ["true", "yes", "1"].map(|word| (word, true));
        let no = ["false", "no", "0"].map(|word| (word, false));
        self.parse_choice([yes, no].as_flattened(), "true or false")
    }

    pub fn parse_choice<T: Copy>(
        self,
        words: &[(&str, T)],
        expected: &'static str,
    ) -> Result<T, ParseError> {
        let chosen = words.iter().find(|(word, _)| self.as_unquoted().eq_ignore_ascii_case(word));
        chosen.map(|&(_, value)| value).ok_or_else(|| self.build_type_error(expected))
    }

    pub fn to_fraction(self) -> Result<f32, ParseError> {
        let fraction =
            self.as_unquoted().parse().ok().filter(|number| (0.0..=1.0).contains(number));
        fraction.ok_or_else(|| self.build_type_error("a number from 0 to 1"))
    }

    /// The value without its quotes. Escapes are not decoded.
    pub fn as_unquoted(self) -> &'a str {
        self.json.trim_matches(['"', ' '])
    }

    pub fn build_type_error(self, expected: &'static str) -> ParseError {
        ParseError::InvalidValue { field: self.key, expected, found: truncate_text(self.json, 60) }
    }

    fn to_text_array(self) -> Result<Option<Vec<Cow<'a, str>>>, ParseError> {
        self.to_array()?.map(|items| items.into_iter().map(Self::to_text).collect()).transpose()
    }

    /// Returns `None` if the value is not an array.
    fn to_array(self) -> Result<Option<Vec<Self>>, ParseError> {
        if !self.json.starts_with('[') {
            return Ok(None);
        }
        if self.json.len() > MAX_ARRAY_BYTES {
            return Err(self.build_type_error("an array of at most 1 MiB"));
        }
        let items: Vec<&RawValue> = serde_json::from_str(self.json).map_err(convert_json_error)?;
        Ok(Some(items.into_iter().map(|item| Self { json: item.get(), ..self }).collect()))
    }
}

fn is_absent(json: &str) -> bool {
    matches!(json, "null" | "\"\"")
}

fn unquote(json: &str) -> serde_json::Result<Cow<'_, str>> {
    if json.contains('\\') {
        serde_json::from_str::<String>(json).map(Cow::Owned)
    } else {
        Ok(json.trim_matches('"').into())
    }
}

/// `error` counts lines from the start of the row, which must not be confused with the line in the
/// file.
pub(super) fn convert_json_error(error: serde_json::Error) -> ParseError {
    ParseError::Json(match error.line() {
        _ if error.is_eof() => "the row ends before its closing brace".into(),
        1 => error.to_string().replace(" line 1 ", " "),
        _ => format!("{error} of the row"),
    })
}

/// `Placed By` and `placedBy` both mean `placed_by`.
fn find_known_key(raw_key: &str) -> Option<&'static str> {
    fn normalize_key(key: &str) -> impl Iterator<Item = u8> {
        key.bytes().filter(|byte| !b"\"_- ".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    KEYS.into_iter().find(|key| normalize_key(key).eq(normalize_key(raw_key)))
}

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut object: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = object.next_entry::<&RawValue, &RawValue>()? {
            let json = value.get();
            let Some(key) = find_known_key(key.get()) else {
                self.unknown.push((unquote(key.get()).unwrap_or_default(), json));
                continue;
            };
            match self.get(key) {
                _ if is_absent(json) => {}
                None => self.values.push(Field { key, json }),
                Some(earlier) if earlier.json == json => {}
                Some(_) => self.duplicate_key = Some(key),
            }
        }
        Ok(self)
    }
}
