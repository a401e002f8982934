//! The list of duplicate pages, and its merge form.

use axum::response::Response;
use hamcod_core::{Command, PageMerge};
use hamcod_directory::{Error, Result};

use super::edits::{EditForm, execute_form};
use crate::error::HttpResult;
use crate::extract::form::{FormData, RawForm};
use crate::extract::moderator_context::{ModeratorContext, REVIEW_ITEMS_PER_PAGE};
use crate::extract::roles::Moderator;
use crate::queries::duplicates::load_duplicates;

pub async fn show_duplicates(moderator: ModeratorContext) -> HttpResult<Response> {
    moderator.render(load_duplicates(&moderator).await?).await
}

pub async fn merge_duplicates(
    Moderator(context): Moderator,
    FormData(form, raw_form): FormData<EditForm>,
) -> Response {
    execute_form(&context, &form, &raw_form, |_| {
        let groups = raw_form.parse_list("group")?.into_iter().take(REVIEW_ITEMS_PER_PAGE);
        let merges = groups.map(|index| parse_merge(&raw_form, index));
        Ok(Command::MergeDuplicates(merges.collect::<Result<_>>()?))
    })
    .await
}

fn parse_merge(raw_form: &RawForm, group_index: usize) -> Result<PageMerge> {
    let kept = raw_form.parse_list(&format!("keep-{group_index}"))?.pop();
    let kept = kept.ok_or_else(|| Error::Invalid("choose the address to keep".into()))?;
    let mut duplicates = raw_form.parse_list(&format!("pages-{group_index}"))?;
    duplicates.retain(|&page| page != kept);
    Ok(PageMerge { kept, duplicates })
}
