//! One history entry, with its pages and what the model learned from it.

use hamcod_app::moderation::{
    AnswerRow, HistoryEntryPanel, LearningView, Location, LocationKind, ModelAnswerView, PageLabel,
    PageMoveRow,
};
use hamcod_app::{CategoryChoice, Pagination};
use hamcod_core::{Document, ModelAnswer, PageLocation, Tree};
use hamcod_directory::{AnswerComparison, LearningReport, PageDescription, PageMove, Result};

use crate::extract::request_context::RequestContext;

const MOVES_PER_PAGE: usize = 50;

pub async fn load_history_entry(
    context: &RequestContext,
    change: u64,
    requested_page: Option<usize>,
) -> Result<HistoryEntryPanel> {
    let directory = context.directory();
    let actor = &context.actor;
    let details = directory.history.find_entry(actor, change).await?;
    let page_count = details.count_pages() as u64;
    let pagination = Pagination::new(requested_page, page_count, MOVES_PER_PAGE);
    let range = (pagination.page - 1) * MOVES_PER_PAGE..pagination.page * MOVES_PER_PAGE;
    let moves = directory.history.list_page_moves(actor, &details, range).await?;
    let learning = directory.history.build_learning_report(actor, &details).await?;
    let filed_count = if details.is_import {
        directory.audit.list_filed_pages(actor, Some(change)).await?.len() as u64
    } else {
        0
    };
    let tree = directory.tree();
    Ok(HistoryEntryPanel {
        entry: details.entry,
        undo_entry: details.undo_entry,
        causes: details.causes,
        filed_count,
        page_count,
        moves: convert_moves(moves, &tree),
        pagination,
        learning: learning.map(|report| convert_learning(report, &tree)),
    })
}

fn convert_moves(moves: Vec<PageMove>, tree: &Tree) -> Vec<PageMoveRow> {
    let convert_move = |PageMove { page, from, to, reasons }| PageMoveRow {
        page: convert_page(page),
        from: convert_location(&from, tree),
        to: convert_location(&to, tree),
        reasons,
    };
    moves.into_iter().map(convert_move).collect()
}

fn convert_page(PageDescription { id, document, is_available }: PageDescription) -> PageLabel {
    let title = document.as_ref().map(Document::display_title);
    PageLabel { id, title, url: document.and_then(|document| document.url), is_available }
}

fn convert_location(location: &PageLocation, tree: &Tree) -> Location {
    Location {
        kind: match location {
            PageLocation::Listed(_) => LocationKind::Listed,
            PageLocation::Filed(_) => LocationKind::Filed,
            PageLocation::Inbox(_) => LocationKind::Inbox,
            PageLocation::OffTopic => LocationKind::OffTopic,
            PageLocation::Removed => LocationKind::Removed,
            PageLocation::Absent => LocationKind::Absent,
            PageLocation::Unknown => LocationKind::Unknown,
        },
        categories: location.list_categories().into_iter().map(|id| tree.path(id)).collect(),
        confidence: location.get_proposal().map(|proposal| proposal.confidence),
    }
}

fn convert_learning(report: LearningReport, tree: &Tree) -> LearningView {
    let convert_answer = |ModelAnswer { most_likely, category_confidence }| ModelAnswerView {
        most_likely: CategoryChoice {
            path: tree.path(most_likely.category),
            confidence: (!most_likely.category.is_root()).then_some(most_likely.confidence),
        },
        category_confidence,
    };
    let convert_comparison = |AnswerComparison { page, category, before, after }| AnswerRow {
        page: convert_page(page),
        category: tree.path(category),
        before: convert_answer(before),
        after: after.map(convert_answer),
    };
    LearningView {
        is_pending: report.is_pending,
        answers: report.answers.into_iter().map(convert_comparison).collect(),
        moves: convert_moves(report.moves, tree),
        has_more_moves: report.has_more_moves,
        reclassifications: report.reclassifications,
        has_other_causes: report.has_other_causes,
    }
}
