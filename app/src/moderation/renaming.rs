//! Find and replace in category names, with its preview.

use hamcod_core::{CategoryId, CategoryPath, format_count, format_number};
use leptos::prelude::*;

use super::category_navigation::CurrentCategory;
use super::content::{EmptyState, IntroParagraph};
use super::form::{FormContext, PostForm, SubmitButton};
use super::panel::Panel;
use super::tab::Tab;
use crate::components::form::{ErrorMessage, HiddenInput, TextField};
use crate::routes;

pub struct ReplacePanel {
    /// Only its descendants are renamed.
    pub category: CurrentCategory,
    pub find: String,
    pub replacement: String,
    /// Why `find` or `replacement` is invalid.
    pub error: Option<String>,
    /// `None` if there is no valid text to find.
    pub rows: Option<Vec<RenameRow>>,
    /// Whether more names match than one change takes.
    pub is_truncated: bool,
}

pub struct RenameRow {
    pub category: CategoryId,
    pub path: CategoryPath,
    pub new_name: String,
    /// A row with a warning is unchecked at first.
    pub warning: Option<String>,
    pub can_be_renamed: bool,
}

impl Panel for ReplacePanel {
    fn get_tab(&self) -> Tab {
        Tab::Replace
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let path = &self.category.path;
        let scope =
            if path.is_root() { "the whole directory".into() } else { path.to_breadcrumbs() };
        let action = routes::build_category_replace_path(self.category.id);
        let preview = match self.rows.as_deref() {
            None => ().into_any(),
            Some([]) => view! { <EmptyState text="No name would change." /> }.into_any(),
            Some(rows) => self.render_preview(context, &action, rows),
        };
        view! {
            <IntroParagraph text=format!(
                "Replace text in the names of the categories in {scope}. Case matters, and old addresses go on working.",
            ) />
            <form class="line replace" action=context.links.build_url(&action)>
                <TextField label="Find" name="find" value=&self.find />
                <TextField label="Replace with" name="replace" value=&self.replacement />
                <SubmitButton label="Preview" />
            </form>
            <ErrorMessage message=self.error.clone() />
            {preview}
        }
        .into_any()
    }
}

impl ReplacePanel {
    fn render_preview(
        &self,
        context: FormContext<'_>,
        action: &str,
        rows: &[RenameRow],
    ) -> AnyView {
        let editor_path = routes::build_category_editor_path(self.category.id);
        let context = FormContext { return_path: &editor_path, ..context };
        let (flagged, plain): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.warning.is_some());
        let mut heading = format_count(rows.len() as u64, "name matches", "names match");
        if !flagged.is_empty() {
            heading += &format!(", {} with a conflict", format_number(flagged.len() as u64));
        }
        let truncation_notice = self.is_truncated.then(|| {
            view! { <p class="tip">"More match than one change can take. Repeat it for the rest."</p> }
        });
        view! {
            {truncation_notice}
            <PostForm context action class="stack">
                <HiddenInput name="find" value=&self.find />
                <HiddenInput name="replace" value=&self.replacement />
                <h2>{heading}</h2>
                <ul class="ticked renames">
                    {flagged.into_iter().chain(plain).map(render_row).collect_view()}
                </ul>
                <div class="buttons pinned">
                    <button class="primary">"Rename the ticked"</button>
                    <small>"One Undo takes it all back."</small>
                </div>
            </PostForm>
        }
        .into_any()
    }
}

fn render_row(row: &RenameRow) -> AnyView {
    let is_checked = row.warning.is_none();
    let is_disabled = !row.can_be_renamed;
    view! {
        <li>
            <input
                type="checkbox"
                name="category"
                value=row.category.to_string()
                checked=is_checked
                disabled=is_disabled
                aria-label=format!("Rename {}", row.path.to_breadcrumbs())
            />
            <div class="heading">
                <span>
                    {format!("{} → ", row.path.name())} <strong>{row.new_name.clone()}</strong>
                </span>
                <small>{row.path.parent().to_breadcrumbs()}</small>
                {row.warning.clone().map(|text| view! { <p class="failure">{text}</p> })}
            </div>
        </li>
    }
    .into_any()
}
