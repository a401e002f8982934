//! Writes a failed submission's values and message into its form in a rendered page.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use html_escape::{encode_double_quoted_attribute, encode_text};
use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

use crate::extract::form::{CHECKED_CATEGORY_FIELD, TYPED_CATEGORY_FIELD};
use crate::form_error::FormErrorDetails;

const MESSAGE_ID: &str = "form-error";
/// These describe where a form is, and so do not identify it.
const NAVIGATION_FIELDS: [&str; 3] = ["at", "back", "origin"];

pub struct FailedSubmission {
    /// The URL that the form was submitted to.
    pub action: String,
    pub fields: Vec<(String, String)>,
    pub message: String,
    pub details: FormErrorDetails,
}

impl FailedSubmission {
    pub fn get_field(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|field| field.0 == name).map(|field| field.1.as_str())
    }
}

#[derive(Default)]
struct ParsedForm {
    /// The offset after the `<form>` tag.
    content_offset: usize,
    /// The form's own action, and those of its buttons.
    actions: Vec<String>,
    hidden_fields: Vec<(String, String)>,
    controls: Vec<Control>,
}

/// A visible `<input>` or a `<textarea>`.
struct Control {
    is_textarea: bool,
    attributes: BTreeMap<String, String>,
    /// The start tag and, for a textarea, its content.
    range: Range<usize>,
    /// Where its message goes. That is outside its label, whose text is its name, and outside its
    /// island, which must match the browser's rendering.
    message_offset: usize,
}

/// `None` if `page` has no form with visible fields that could have made `submission`.
pub fn fill_form(page: &str, submission: &FailedSubmission) -> Option<String> {
    let pairs = submission.fields.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let submitted: HashSet<_> = pairs.clone().collect();
    let mut values: HashMap<_, _> = pairs.rev().collect();
    let form = parse_forms(page).into_iter().find(|form| {
        let mut hidden_fields = form.hidden_fields.iter();
        !form.controls.is_empty()
            && form.actions.contains(&submission.action)
            && hidden_fields.all(|(name, value)| submitted.contains(&(name, value)))
    })?;
    // A category that was chosen on the "Which category?" page has no radio button here.
    if let Some(&choice) = values.get(CHECKED_CATEGORY_FIELD)
        && values.get(TYPED_CATEGORY_FIELD).is_none_or(|typed| typed.is_empty())
        && form.controls.iter().all(|control| control.get_attribute("value") != Some(choice))
    {
        values.insert(TYPED_CATEGORY_FIELD, choice);
    }

    let mut invalid_field = submission.details.field.as_deref();
    let mut message_offset = form.content_offset;
    let mut replacements = Vec::new();
    for mut control in form.controls {
        let name = control.get_attribute("name").unwrap_or_default().to_owned();
        if invalid_field.take_if(|field| *field == name).is_some() {
            message_offset = control.message_offset;
            control.set_attribute("aria-invalid", "true");
            control.set_attribute("aria-describedby", MESSAGE_ID);
            control.set_attribute("autofocus", "");
        }
        let value = values.get(name.as_str()).copied();
        let mut content = None;
        match control.get_attribute("type") {
            Some("checkbox" | "radio") => {
                let own_value = control.get_attribute("value").unwrap_or("on");
                if submitted.contains(&(&name, own_value)) {
                    control.set_attribute("checked", "");
                } else {
                    control.attributes.remove("checked");
                }
            }
            Some("file") => {}
            _ if control.is_textarea => content = value,
            _ => value.into_iter().for_each(|value| control.set_attribute("value", value)),
        }
        replacements.push((control.range.clone(), control.to_html(content)));
    }
    replacements.push((message_offset..message_offset, render_message(submission)));
    replacements.sort_by_key(|(range, _)| (range.start, range.end));

    let mut filled = String::with_capacity(page.len());
    let mut offset = 0;
    for (range, html) in replacements {
        filled.push_str(page.get(offset..range.start)?);
        filled.push_str(&html);
        offset = range.end;
    }
    Some(filled + page.get(offset..)?)
}

fn render_message(submission: &FailedSubmission) -> String {
    let checkbox = submission.details.override_checkbox.map(|(name, label)| {
        format!(r#"<label class="tick"><input type="checkbox" name="{name}">{label}</label>"#)
    });
    format!(
        r#"<div class="field-error"><span id="{MESSAGE_ID}" role="alert">{}</span>{}</div>"#,
        encode_text(&submission.message),
        checkbox.unwrap_or_default()
    )
}

fn parse_forms(page: &str) -> Vec<ParsedForm> {
    let mut forms = Vec::new();
    let mut open_form = None::<ParsedForm>;
    // For each open label or island, the number of controls before it.
    let mut wrappers = Vec::new();
    for Ok(token) in Tokenizer::new_with_emitter(page, DefaultEmitter::<usize>::new_with_span()) {
        match (token, &mut open_form) {
            (Token::StartTag(tag), None) if **tag.name == *b"form" => {
                let actions = read_attributes(&tag).remove("action").into_iter().collect();
                let content_offset = tag.span.end;
                open_form = Some(ParsedForm { content_offset, actions, ..ParsedForm::default() });
            }
            (Token::StartTag(tag), Some(form)) => match tag.name.as_slice() {
                b"label" | b"leptos-island" => wrappers.push(form.controls.len()),
                b"button" => form.actions.extend(read_attributes(&tag).remove("formaction")),
                b"input" | b"textarea" => form.add_field(&tag),
                _ => {}
            },
            (Token::EndTag(tag), Some(form)) => match tag.name.as_slice() {
                b"label" | b"leptos-island" => {
                    let first = wrappers.pop().unwrap_or(form.controls.len());
                    for control in form.controls.iter_mut().skip(first) {
                        control.message_offset = tag.span.end;
                    }
                }
                b"textarea" => {
                    if let Some(control) = form.controls.last_mut() {
                        control.range.end = tag.span.start;
                        control.message_offset = tag.span.end;
                    }
                }
                b"form" => forms.extend(open_form.take()),
                _ => {}
            },
            _ => {}
        }
    }
    forms
}

fn read_attributes(tag: &StartTag<usize>) -> BTreeMap<String, String> {
    let decode = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    tag.attributes.iter().map(|(name, value)| (decode(name), decode(value))).collect()
}

impl ParsedForm {
    fn add_field(&mut self, tag: &StartTag<usize>) {
        let control = Control {
            is_textarea: **tag.name == *b"textarea",
            attributes: read_attributes(tag),
            range: tag.span.start..tag.span.end,
            message_offset: tag.span.end,
        };
        let Some(name) = control.get_attribute("name") else { return };
        if control.get_attribute("type") != Some("hidden") {
            self.controls.push(control);
        } else if !NAVIGATION_FIELDS.contains(&name) {
            let value = control.get_attribute("value").unwrap_or_default();
            self.hidden_fields.push((name.to_owned(), value.to_owned()));
        }
    }
}

impl Control {
    fn get_attribute(&self, name: &str) -> Option<&str> {
        self.attributes.get(name).map(String::as_str)
    }

    fn set_attribute(&mut self, name: &str, value: &str) {
        self.attributes.insert(name.to_owned(), value.to_owned());
    }

    /// The start tag, followed by `content`.
    fn to_html(&self, content: Option<&str>) -> String {
        let tag_name = if self.is_textarea { "textarea" } else { "input" };
        let format_attribute = |(name, value): (&String, &String)| {
            format!(r#" {name}="{}""#, encode_double_quoted_attribute(value))
        };
        let attributes: String = self.attributes.iter().map(format_attribute).collect();
        format!("<{tag_name}{attributes}>{}", encode_text(content.unwrap_or_default()))
    }
}
