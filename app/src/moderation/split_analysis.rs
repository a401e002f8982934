//! The splits and merges that the model proposes for one category.

use hamcod_core::{CategoryId, PageId, format_count};
use leptos::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::category_navigation::{CategoryNavigation, CategoryRef, CategoryTab, CurrentCategory};
use super::chart::{Bar, BarChart};
use super::content::{EmptyState, LoadingMessage, TitledSection};
use super::form::{
    ActionButton, CategoryNameInput, FormContext, PostForm, ProposedCategoryCheckbox, SubmitButton,
};
use super::panel::Panel;
use super::tab::Tab;
use crate::components::form::HiddenInput;
use crate::components::prediction::{ConfidenceMeter, TermList};
use crate::format::format_percent;
use crate::routes;

/// Each optional field is `None` while the model is computing it.
pub struct SplitAnalysisPanel {
    pub category: CurrentCategory,
    pub subcategories: Option<Vec<SubcategoryProposal>>,
    pub cohesions: Option<Vec<Bar>>,
    pub merge_candidates: Option<Vec<MergeCandidate>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename = "ProposedPart")]
pub struct SubcategoryProposal {
    pub name: String,
    pub terms: Vec<String>,
    pub pages: Vec<PageId>,
    /// The titles of the most typical pages.
    pub examples: Vec<String>,
    pub cohesion: f32,
}

/// Two sibling categories that the model confuses.
pub struct MergeCandidate {
    pub smaller: CategoryRef,
    pub larger: CategoryRef,
    pub confusion_rate: f32,
}

impl Panel for SplitAnalysisPanel {
    fn get_tab(&self) -> Tab {
        Tab::Categories
    }

    fn get_title(&self) -> String {
        self.category.get_title()
    }

    fn is_loading(&self) -> bool {
        self.subcategories.is_none() || self.merge_candidates.is_none()
    }

    fn render_body(self: Box<Self>, context: FormContext<'_>) -> AnyView {
        let category = &self.category;
        let navigation = view! { <CategoryNavigation links=context.links category current_tab=CategoryTab::SplitAnalysis /> };
        // No form is shown while the page reloads itself, because a reload would clear its inputs.
        let (Some(subcategories), Some(cohesions), Some(merge_candidates)) =
            (self.subcategories, self.cohesions, self.merge_candidates)
        else {
            return view! {
                {navigation}
                <LoadingMessage />
            }
            .into_any();
        };
        let split_section = (!category.id.is_root()).then(|| {
            view! {
                <TitledSection
                    title="Split this category"
                    hint="Rename these, or untick those that you do not want. Their listings then stay here."
                >
                    {render_split_form(context, category.id, subcategories)}
                </TitledSection>
            }
        });
        view! {
            {navigation}
            {split_section}
            <TitledSection title="Might merge">
                {render_merge_candidates(context, &merge_candidates)}
            </TitledSection>
            <TitledSection
                title="Cohesion"
                hint="How alike each category’s pages are, the loosest first. A loose one may want splitting."
            >
                <BarChart bars=cohesions />
            </TitledSection>
        }
        .into_any()
    }
}

fn render_split_form(
    context: FormContext<'_>,
    category: CategoryId,
    subcategories: Vec<SubcategoryProposal>,
) -> AnyView {
    if subcategories.is_empty() {
        let text = "It has too few listings of its own to split, or they fall into no groups.";
        return view! { <EmptyState text /> }.into_any();
    }
    let editor_path = routes::build_category_editor_path(category);
    let context = FormContext { return_path: &editor_path, ..context };
    let items = subcategories.into_iter().enumerate().map(render_subcategory);
    view! {
        <PostForm
            context
            action=routes::build_category_action_path(category, "split")
            class="stack"
        >
            <ul class="ticked">{items.collect_view()}</ul>
            <SubmitButton label="Create the ticked subcategories" />
        </PostForm>
    }
    .into_any()
}

fn render_subcategory((index, subcategory): (usize, SubcategoryProposal)) -> AnyView {
    let field_key = index.to_string();
    let page_ids: Vec<_> = subcategory.pages.iter().map(ToString::to_string).collect();
    let listing_count = format_count(page_ids.len() as u64, "listing", "listings");
    let name = subcategory.name;
    view! {
        <li>
            <ProposedCategoryCheckbox field_key=&field_key name=&name />
            <div class="part">
                <CategoryNameInput field_key=&field_key value=name.clone() />
                <HiddenInput name=format!("pages-{field_key}") value=page_ids.join(",") />
                <TermList terms=subcategory.terms />
                <p>{format!("{listing_count}, such as {}", subcategory.examples.join(" · "))}</p>
            </div>
            <ConfidenceMeter confidence=Some(subcategory.cohesion) />
        </li>
    }
    .into_any()
}

fn render_merge_candidates(context: FormContext<'_>, candidates: &[MergeCandidate]) -> AnyView {
    if candidates.is_empty() {
        return view! { <EmptyState text="The model can tell its subcategories apart." /> }
            .into_any();
    }
    let render_candidate = |candidate: &MergeCandidate| {
        let source_name = candidate.smaller.path.name();
        let target_name = candidate.larger.path.name();
        let confusion_rate = format_percent(candidate.confusion_rate);
        let action = routes::build_category_action_path(candidate.smaller.id, "merge");
        view! {
            <li>
                <p>
                    {format!(
                        "{source_name} and {target_name}: {confusion_rate} of their pages are taken for the other’s",
                    )}
                </p>
                <PostForm context action=action.clone()>
                    <HiddenInput name="choice" value=candidate.larger.path.to_string() />
                    <ActionButton context action label=format!("Merge into {target_name}") />
                </PostForm>
            </li>
        }
    };
    view! { <ul class="rows">{candidates.iter().map(render_candidate).collect_view()}</ul> }
        .into_any()
}
