//! The form that assigns an upload's unrecognised columns and keys to fields.

use hamcod_core::ImportField;
use leptos::prelude::*;

use super::content::TitledSection;
use super::form::{FormContext, PostForm, SubmitButton};
use crate::components::form::HiddenInput;
use crate::routes;

pub struct FieldAssignment {
    /// The column or key.
    pub name: String,
    pub example: String,
    /// `None` if it is not imported.
    pub field: Option<ImportField>,
}

/// Renders nothing if `assignments` is empty.
#[component]
pub fn FieldAssignmentForm<'a>(
    context: FormContext<'a>,
    upload: u64,
    assignments: Vec<FieldAssignment>,
) -> Option<AnyView> {
    let rows: Vec<_> = assignments.into_iter().enumerate().map(render_row).collect();
    (!rows.is_empty()).then(|| {
        view! {
            <TitledSection
                title="Other columns and keys"
                hint="These were not recognised. Choose a field for any that you want to keep."
            >
                <PostForm context action=routes::build_upload_fields_path(upload) class="stack">
                    <ul class="rows field-assignments">{rows}</ul>
                    <SubmitButton label="Update the preview" />
                </PostForm>
            </TitledSection>
        }
        .into_any()
    })
}

fn render_row(
    (index, FieldAssignment { name, example, field }): (usize, FieldAssignment),
) -> AnyView {
    let id = format!("field-{index}");
    let render_option = |option: ImportField| {
        let is_selected = field == Some(option);
        view! {
            <option value=option.as_str() selected=is_selected>
                {get_label(option)}
            </option>
        }
    };
    view! {
        <li>
            <HiddenInput name=format!("name-{index}") value=name.clone() />
            <label for=id.clone()>{name} " " <small>{example}</small></label>
            <select id=id.clone() name=id.clone()>
                <option value="">"Do not import"</option>
                {ImportField::ALL.map(render_option)}
            </select>
        </li>
    }
    .into_any()
}

fn get_label(field: ImportField) -> &'static str {
    match field {
        ImportField::Url => "Address",
        ImportField::Title => "Title",
        ImportField::Description => "Description",
        ImportField::Text => "Full text",
        ImportField::Note => "Private note",
        ImportField::Tags => "Tags",
        ImportField::Category => "Category",
        ImportField::Added => "Date added",
        ImportField::Private => "Private (yes or no)",
    }
}
