//! Editing a category.

use hamcod_core::{CategoryPath, format_count, format_number};
use leptos::prelude::*;

use super::category_navigation::{CategoryNavigation, CategoryRef, CategoryTab, CurrentCategory};
use super::content::TitledSection;
use super::form::{ActionButton, FormContext, InlineCategoryField, PostForm, SubmitButton};
use super::panel::Panel;
use super::tab::Tab;
use crate::components::form::{HiddenInput, TextAreaField, TextField};
use crate::components::navigation::{BreakableName, CategoryLink};
use crate::{Links, routes};

pub struct CategoryEditor {
    pub category: CurrentCategory,
    pub description: String,
    pub children: Vec<CategoryRef>,
    /// The descendants with the most listings of their own.
    pub largest_descendants: Vec<CategoryRef>,
    /// An @link if it has a name, and otherwise a see-also link.
    pub links: Vec<(CategoryPath, Option<String>)>,
    /// A percentage, or empty. `None` if the viewer may not set it.
    pub precision: Option<String>,
    pub is_empty: bool,
    /// The number of listings in the subtree that visitors cannot see.
    pub private_count: u64,
    /// At the root, the number of private pages in the inbox.
    pub private_inbox_count: u64,
    pub public_count: u64,
    /// Whether visitors can see the category itself.
    pub is_visible: bool,
    /// The categories in the subtree that have too few training examples.
    pub undertrained: Vec<CategoryRef>,
}

impl Panel for CategoryEditor {
    fn get_tab(&self) -> Tab {
        Tab::Categories
    }

    fn get_title(&self) -> String {
        self.category.get_title()
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let links = context.links;
        let category = &self.category;
        let is_root = category.id.is_root();
        // The notice comes first if the category itself needs examples.
        let notice = self.render_examples_notice(links);
        let needs_examples = self.undertrained.first().is_some_and(|first| first.id == category.id);
        let (top_notice, bottom_notice) =
            if needs_examples { (notice, None) } else { (None, notice) };
        view! {
            <CategoryNavigation links category current_tab=CategoryTab::Editor />
            {top_notice}
            {self.render_children_section(context)}
            {bottom_notice}
            {(!self.largest_descendants.is_empty()).then(|| self.render_largest_section(links))}
            <div class="halves">
                {(!is_root).then(|| self.render_text_section(context))}
                {(!category.ancestors.is_empty()).then(|| self.render_move_section(context))}
                {(!is_root).then(|| self.render_links_section(context))}
                {self.render_precision_section(context)} {self.render_visibility_section(links)}
            </div>
        }
        .into_any()
    }
}

impl CategoryEditor {
    fn build_action_path(&self, verb: &str) -> String {
        routes::build_category_action_path(self.category.id, verb)
    }

    fn render_examples_notice(&self, links: &Links) -> Option<AnyView> {
        let notice = match &self.undertrained[..] {
            [] => return None,
            [only] if only.id == self.category.id => view! {
                <p class="tip">
                    "This category needs examples. Until you file a few pages here, the model goes mostly by its name and description. "
                    <a href=links
                        .build_url(
                            &routes::build_inbox_group_path(only.id),
                        )>"See what it would put here"</a>
                </p>
            }
            .into_any(),
            categories => view! {
                <TitledSection
                    title="In need of examples"
                    hint="The model goes mostly by their names and descriptions. File a few pages in each."
                >
                    <CategoryGrid links categories tab=CategoryTab::Editor shows_full_paths=true />
                </TitledSection>
            }
            .into_any(),
        };
        Some(notice)
    }

    fn render_children_section(&self, context: FormContext<'_>) -> AnyView {
        let replace_link = (!self.children.is_empty()).then(|| {
            let href =
                context.links.build_url(&routes::build_category_replace_path(self.category.id));
            view! {
                <a class="edit" href=href>
                    "Replace text in their names…"
                </a>
            }
        });
        view! {
            <TitledSection title="Subcategories">
                <CategoryGrid
                    links=context.links
                    categories=&self.children
                    tab=CategoryTab::Editor
                />
                <PostForm context action=self.build_action_path("create") class="line pair">
                    <TextField label="A new subcategory" name="name" />
                    <TextField label="What belongs in it" name="description" />
                    <SubmitButton label="Create" />
                </PostForm>
                {replace_link}
            </TitledSection>
        }
        .into_any()
    }

    fn render_largest_section(&self, links: &Links) -> AnyView {
        view! {
            <TitledSection
                title="Crowded"
                hint="These hold the most listings of their own. The model can propose subcategories."
            >
                <CategoryGrid
                    links
                    categories=&self.largest_descendants
                    tab=CategoryTab::SplitAnalysis
                    shows_full_paths=true
                />
            </TitledSection>
        }
        .into_any()
    }

    fn render_precision_section(&self, context: FormContext<'_>) -> Option<AnyView> {
        let value = self.precision.as_deref().filter(|_| !self.category.id.is_root())?;
        let hint = "How often the model must be right when it files here. Empty follows the category above.";
        let section = view! {
            <TitledSection title="Precision" hint>
                <PostForm context action=self.build_action_path("precision") class="line">
                    <TextField label="Percent, from 50 to 99.9" name="precision" value />
                    <SubmitButton label="Set" />
                </PostForm>
            </TitledSection>
        };
        Some(section.into_any())
    }

    fn render_visibility_section(&self, links: &Links) -> AnyView {
        let mut hint = match (self.is_visible, self.private_count) {
            (true, 0) => "Visitors can see every listing here.".to_owned(),
            (true, count) => {
                format!(
                    "{} hidden from visitors.",
                    format_count(count, "listing is", "listings are")
                )
            }
            (false, 0) => "This category is hidden from visitors.".to_owned(),
            (false, count) => format!(
                "This category and its {} are hidden from visitors.",
                format_count(count, "listing", "listings")
            ),
        };
        if self.private_inbox_count > 0 {
            hint += &format!(
                " The inbox holds {}.",
                format_count(self.private_inbox_count, "private page", "private pages")
            );
        }
        let id = self.category.id;
        let can_publish = self.private_count + self.private_inbox_count > 0 || !self.is_visible;
        let can_hide = self.public_count > 0 || self.is_visible && !id.is_root();
        let render_link = |path: String, label: &'static str| {
            view! {
                <a class="button" href=links.build_url(&path)>
                    {label}
                </a>
            }
        };
        view! {
            <TitledSection title="Visibility" hint>
                <div class="buttons">
                    {can_publish
                        .then(|| render_link(
                            routes::build_category_publish_path(id),
                            "Publish…",
                        ))}
                    {can_hide
                        .then(|| render_link(
                            routes::build_category_hide_path(id),
                            "Hide from visitors…",
                        ))}
                </div>
            </TitledSection>
        }
        .into_any()
    }

    fn render_text_section(&self, context: FormContext<'_>) -> AnyView {
        let rename_form = (!self.category.ancestors.is_empty()).then(|| {
            view! {
                <PostForm context action=self.build_action_path("rename") class="line">
                    <TextField label="Name" name="name" value=self.category.path.name() />
                    <SubmitButton label="Rename" />
                </PostForm>
            }
        });
        view! {
            <TitledSection title="Words" hint="Visitors read these, and so does the model.">
                {rename_form}
                <PostForm context action=self.build_action_path("describe") class="stack">
                    <TextAreaField label="Description" name="description" value=&self.description />
                    <SubmitButton label="Save" />
                </PostForm>
            </TitledSection>
        }
        .into_any()
    }

    fn render_move_section(&self, context: FormContext<'_>) -> AnyView {
        let links = context.links;
        let ancestors = &self.category.ancestors;
        let can_move_to_root =
            ancestors.len() > 1 && ancestors.first().is_some_and(|first| first.id.is_root());
        let move_to_root_button = can_move_to_root.then(|| {
            view! {
                <HiddenInput name="top" value="yes" />
                <ActionButton
                    context
                    action=self.build_action_path("move")
                    label="Make it a top category"
                />
            }
        });
        let delete_button = self.is_empty.then(|| {
            view! { <ActionButton context action=self.build_action_path("delete") label="Delete" /> }
        });
        view! {
            <TitledSection
                title="Place"
                hint="Its old address goes on working. Only an empty category can be deleted."
            >
                <PostForm context action=self.build_action_path("move")>
                    <InlineCategoryField
                        links
                        id="move"
                        label="Move it beneath"
                        button_label="Move"
                    />
                </PostForm>
                <PostForm context action=self.build_action_path("merge")>
                    <InlineCategoryField
                        links
                        id="merge"
                        label="Merge it into"
                        button_label="Merge"
                    />
                </PostForm>
                <PostForm context action=self.build_action_path("delete") class="buttons">
                    {move_to_root_button}
                    {delete_button}
                </PostForm>
            </TitledSection>
        }
        .into_any()
    }

    fn render_links_section(&self, context: FormContext<'_>) -> AnyView {
        let links = context.links;
        let render_link = |(path, name): &(CategoryPath, Option<String>)| {
            let prefix = name
                .as_ref()
                .map_or_else(|| "See also ".to_owned(), |name| format!("{name}@ leads to "));
            view! {
                <li>
                    <p>{prefix} <CategoryLink links path /></p>
                    <PostForm context action=self.build_action_path("unlink")>
                        <HiddenInput name="choice" value=path.to_string() />
                        <SubmitButton label="Unlink" />
                    </PostForm>
                </li>
            }
        };
        view! {
            <TitledSection
                title="Links"
                hint="A link with a name stands among the subcategories; one without is a see-also link."
            >
                <ul class="rows">{self.links.iter().map(render_link).collect_view()}</ul>
                <PostForm context action=self.build_action_path("link") class="stack">
                    <TextField label="Name, for an @link" name="name" />
                    <InlineCategoryField links id="link" label="Link to" button_label="Link" />
                </PostForm>
            </TitledSection>
        }
        .into_any()
    }
}

/// Links to `tab` of each category, with its listing count.
#[component]
fn CategoryGrid<'a>(
    links: &'a Links,
    categories: &'a [CategoryRef],
    tab: CategoryTab,
    #[prop(optional)] shows_full_paths: bool,
) -> AnyView {
    let render_category = |category: &CategoryRef| {
        let path = &category.path;
        let label = if shows_full_paths { path.to_breadcrumbs() } else { path.name().to_owned() };
        view! {
            <li>
                <a href=tab.build_url(links, category.id)>
                    <span>
                        <BreakableName name=&label />
                    </span>
                    <span class="count">{format_number(category.count)}</span>
                </a>
            </li>
        }
    };
    view! { <ul class="subcategories">{categories.iter().map(render_category).collect_view()}</ul> }
        .into_any()
}
