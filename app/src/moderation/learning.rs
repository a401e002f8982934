//! What the model learned from a change.

use hamcod_core::CategoryPath;
use leptos::prelude::*;

use super::content::{EmptyState, TitledSection};
use super::page_moves::{PageLabel, PageMoveRow, PageMoveTable, PageTitle};
use crate::components::navigation::CategoryName;
use crate::components::prediction::ConfidenceMeter;
use crate::{CategoryChoice, Links, routes};

pub struct LearningView {
    /// The model has not finished training on the change and filing again.
    pub is_pending: bool,
    pub answers: Vec<AnswerRow>,
    /// The first pages that the model moved after training on the change.
    pub moves: Vec<PageMoveRow>,
    pub has_more_moves: bool,
    /// The model's history entries that hold those moves, if the reader may open them.
    pub reclassifications: Vec<u64>,
    pub has_other_causes: bool,
}

pub struct AnswerRow {
    pub page: PageLabel,
    /// The category that the person chose, or took the page from.
    pub category: CategoryPath,
    pub before: ModelAnswerView,
    /// `None` until the model has trained on the change.
    pub after: Option<ModelAnswerView>,
}

pub struct ModelAnswerView {
    /// The root if the model has no answer.
    pub most_likely: CategoryChoice,
    /// The confidence in [`AnswerRow::category`].
    pub category_confidence: f32,
}

#[component]
pub fn AnswerSection<'a>(links: &'a Links, answers: Vec<AnswerRow>) -> Option<AnyView> {
    let hint = "The model’s answer before this change, and its answer now.";
    (!answers.is_empty()).then(|| {
        view! {
            <TitledSection title="What the model learned" hint>
                {answers.iter().map(|row| render_answer_row(links, row)).collect_view()}
            </TitledSection>
        }
        .into_any()
    })
}

fn render_answer_row(links: &Links, row: &AnswerRow) -> AnyView {
    let render_answer = |label: &'static str, answer: Option<&ModelAnswerView>| {
        let content = answer.map_or_else(
            || view! { <dd>"The model is still training."</dd> }.into_any(),
            |answer| render_confidences(answer, &row.category),
        );
        view! {
            <div>
                <dt>{label}</dt>
                {content}
            </div>
        }
    };
    view! {
        <div class="answer">
            <h3>
                <PageTitle links page=&row.page />
            </h3>
            <dl>
                {render_answer("Before", Some(&row.before))}
                {render_answer("Now", row.after.as_ref())}
            </dl>
        </div>
    }
    .into_any()
}

/// The most likely category, and then `category` if that is another one.
fn render_confidences(answer: &ModelAnswerView, category: &CategoryPath) -> AnyView {
    let render_line = |path: &CategoryPath, confidence: Option<f32>| {
        view! {
            <dd>
                <CategoryName path />
                <ConfidenceMeter confidence />
            </dd>
        }
        .into_any()
    };
    let CategoryChoice { path, confidence } = &answer.most_likely;
    let first_line = if path.is_root() {
        view! { <dd>"No category"</dd> }.into_any()
    } else {
        render_line(path, *confidence)
    };
    let second_line =
        (path != category).then(|| render_line(category, Some(answer.category_confidence)));
    (first_line, second_line).into_any()
}

#[component]
pub fn ConsequenceSection<'a>(links: &'a Links, learning: LearningView) -> AnyView {
    let LearningView { is_pending, moves, has_more_moves, reclassifications, .. } = learning;
    let mut hint = "After training on this change, the model looked again at its own placements and at the inbox.".to_owned();
    if learning.has_other_causes {
        hint +=
            " It trained on other changes at the same time, which may explain some of these moves.";
    }
    if has_more_moves {
        hint += &format!(" These are the first {}.", moves.len());
    }
    let content = if !moves.is_empty() {
        view! { <PageMoveTable links rows=moves /> }.into_any()
    } else if is_pending {
        view! { <EmptyState text="The model has not finished yet." /> }.into_any()
    } else {
        view! { <EmptyState text="No page moved because of this change." /> }.into_any()
    };
    let render_link = |change: u64| {
        view! {
            <a class="edit" href=links.build_url(&routes::build_history_entry_path(change))>
                {format!("See or undo all of the model’s moves in change {change}")}
            </a>
        }
    };
    view! {
        <TitledSection title="Pages that the model then moved" hint>
            {content}
            {reclassifications.into_iter().map(render_link).collect_view()}
        </TitledSection>
    }
    .into_any()
}
