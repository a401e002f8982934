//! Importing an uploaded file, and exporting.

use hamcod_core::{CategoryPath, format_count};
use leptos::prelude::*;

use super::content::TitledSection;
use super::field_assignments::{FieldAssignment, FieldAssignmentForm};
use super::form::{
    CategoryField, Checkbox, FormContext, PostForm, RadioGroup, RadioOption, SubmitButton,
};
use super::panel::Panel;
use super::tab::Tab;
use crate::components::children::EagerChildren;
use crate::components::form::{ErrorMessage, TextField};
use crate::{Links, routes};

const EXPORT_FORMATS: &[RadioOption<'_>] = &[
    RadioOption {
        value: "jsonl",
        label: "JSON Lines",
        description: "reads back with nothing lost",
    },
    RadioOption { value: "bookmarks", label: "Bookmarks", description: "for a browser" },
    RadioOption { value: "csv", label: "CSV", description: "for a spreadsheet" },
    RadioOption { value: "markdown", label: "Markdown", description: "as a list of links" },
];

pub const IMPORT_HINT: &str = "An export of a browser or a bookmark service, a zip file, a spreadsheet, a list of links, DMOZ or Curlie, WARC, mail or JSON Lines. Importing again adds only what is new.";

pub struct ImportExportPanel {
    pub can_import: bool,
}

pub struct UploadReport {
    pub id: u64,
    pub name: String,
    pub lines: Vec<String>,
    /// The fraction of the file that has been read, while reading is in progress.
    pub progress: Option<f32>,
    /// Whether the file has been previewed and not yet imported.
    pub is_ready: bool,
    pub is_done: bool,
    /// Whether the import left pages in the inbox.
    pub has_unfiled_pages: bool,
    /// The import's history entry.
    pub entry: Option<u64>,
    /// The number of its pages that the model filed.
    pub filed_count: u64,
    /// Whether some of its pages wait in the inbox.
    pub has_waiting_pages: bool,
    pub error: Option<String>,
    /// The first rows: title, category, and whether the row is private.
    pub samples: Vec<(String, CategoryPath, bool)>,
    pub skipped: Vec<String>,
    /// Empty unless they can be changed.
    pub assignments: Vec<FieldAssignment>,
}

#[component]
pub fn UploadForm<'a>(
    links: &'a Links,
    /// Additional fields.
    #[prop(optional)]
    children: Option<EagerChildren>,
) -> AnyView {
    view! {
        <form
            class="stack"
            method="post"
            enctype="multipart/form-data"
            action=links.build_url(routes::UPLOAD)
        >
            <label class="field">"A file" <input type="file" name="file" required /></label>
            {children.map(EagerChildren::into_inner)}
            <Checkbox name="public" label="Show bookmarks, mail and private rows to visitors" />
            <Checkbox name="review" label="Keep the model’s placements in the inbox for review" />
            <div class="buttons">
                <button class="primary">"Preview"</button>
            </div>
        </form>
    }
    .into_any()
}

impl Panel for ImportExportPanel {
    fn get_tab(&self) -> Tab {
        Tab::ImportExport
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let links = context.links;
        let import_section = self.can_import.then(|| {
            view! {
                <TitledSection title="Import" hint=IMPORT_HINT>
                    <UploadForm links>
                        <TextField label="Only this branch of it, as A/B/C" name="branch" />
                        <TextField label="Beneath this category, as A/B/C" name="into" />
                    </UploadForm>
                </TitledSection>
            }
        });
        view! {
            <div class="halves">
                {import_section} <TitledSection title="Export">
                    <PostForm context action=routes::EXPORT class="stack">
                        <RadioGroup name="format" legend="Format" options=EXPORT_FORMATS />
                        <CategoryField
                            links
                            id="exported"
                            label="A branch, or empty for all that you keep"
                        />
                        <Checkbox name="public" label="Only what visitors can see" />
                        <SubmitButton label="Download" />
                    </PostForm>
                </TitledSection>
            </div>
        }
        .into_any()
    }
}

impl Panel for UploadReport {
    fn get_tab(&self) -> Tab {
        Tab::ImportExport
    }

    fn get_title(&self) -> String {
        format!("{} {}", if self.is_done { "Imported" } else { "Import" }, self.name)
    }

    fn is_loading(&self) -> bool {
        self.progress.is_some()
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let links = context.links;
        let entry_links = self.render_entry_links(links);
        let progress_bar = self.progress.map(|fraction| {
            view! { <progress value=format!("{fraction:.2}") aria-label="Read so far"></progress> }
        });
        let import_form = self.is_ready.then(|| {
            view! {
                <PostForm context action=routes::build_upload_report_path(self.id) class="buttons">
                    <button class="primary">"Import it"</button>
                    <small>"Nothing has changed yet."</small>
                </PostForm>
            }
        });
        let next_link = self.is_done.then(|| {
            let (path, label) = if self.has_unfiled_pages {
                (routes::ORGANISE, "Organise the unfiled pages")
            } else {
                ("/", "See the directory")
            };
            view! {
                <p class="invitation">
                    <a class="button primary" href=links.build_url(path)>
                        {label}
                    </a>
                </p>
            }
        });
        let retry_link = self.error.is_some().then(|| {
            view! {
                <p class="invitation">
                    <a class="button" href=links.build_url(routes::IMPORT_EXPORT)>
                        "Upload another file"
                    </a>
                </p>
            }
        });
        let lines = self.lines.into_iter().map(|line| view! { <p class="lead">{line}</p> });
        let sample_rows = self.samples.into_iter().map(render_sample_row);
        let skipped_rows = self.skipped.into_iter().map(|row| {
            view! {
                <li>
                    <p>{row}</p>
                </li>
            }
            .into_any()
        });
        view! {
            {lines.collect_view()}
            {progress_bar}
            <ErrorMessage message=self.error />
            {import_form}
            {entry_links}
            {next_link}
            {retry_link}
            <FieldAssignmentForm context upload=self.id assignments=self.assignments />
            {render_row_list("Its first rows", sample_rows.collect())}
            {render_row_list("Skipped rows", skipped_rows.collect())}
        }
        .into_any()
    }
}

impl UploadReport {
    /// Links to what the finished import did.
    fn render_entry_links(&self, links: &Links) -> Option<AnyView> {
        let entry = self.entry.filter(|_| self.progress.is_none())?;
        let filed_link = (self.filed_count > 0).then(|| {
            let pages = format_count(self.filed_count, "page", "pages");
            let label = format!("Review the {pages} that the model filed");
            (links.build_filed_queue_url(Some(entry)), label)
        });
        let inbox_link = (self.has_waiting_pages)
            .then(|| (links.build_url(routes::INBOX), "Open the inbox".to_owned()));
        let entry_url = links.build_url(&routes::build_history_entry_path(entry));
        let entry_link = Some((entry_url, "See or undo the import".to_owned()));
        let render_link = |(href, label): (String, String)| {
            view! {
                <a class="button" href=href>
                    {label}
                </a>
            }
        };
        let buttons = [filed_link, inbox_link, entry_link].into_iter().flatten().map(render_link);
        Some(
            view! { <div class="buttons report-actions">{buttons.collect_view()}</div> }.into_any(),
        )
    }
}

fn render_sample_row((title, path, is_private): (String, CategoryPath, bool)) -> AnyView {
    let category =
        if path.is_root() { "For the model to file".into() } else { path.to_breadcrumbs() };
    view! {
        <li>
            <p>{title} " " {is_private.then(|| view! { <span class="badge">"Private"</span> })}</p>
            <small>{category}</small>
        </li>
    }
    .into_any()
}

fn render_row_list(title: &'static str, rows: Vec<AnyView>) -> Option<AnyView> {
    (!rows.is_empty()).then(|| {
        view! {
            <TitledSection title>
                <ul class="rows">{rows}</ul>
            </TitledSection>
        }
        .into_any()
    })
}
