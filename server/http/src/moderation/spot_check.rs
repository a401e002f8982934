//! The page on which moderators answer the audit.

use axum::response::Response;
use hamcod_app::moderation::SpotCheckPanel;

use super::edits::{EditForm, execute_form};
use crate::actions::audit::{AuditVerb, build_audit_command};
use crate::error::HttpResult;
use crate::extract::form::FormData;
use crate::extract::moderator_context::ModeratorContext;
use crate::extract::path::PathParams;
use crate::extract::roles::Moderator;
use crate::queries::audit::{draw_placement, load_measured_precision};

pub async fn show_spot_check(moderator: ModeratorContext) -> HttpResult<Response> {
    let placement = draw_placement(&moderator.context).await?;
    let precision = load_measured_precision(&moderator.context, moderator.category)?;
    moderator.render(SpotCheckPanel { precision, placement }).await
}

pub async fn answer_spot_check(
    Moderator(context): Moderator,
    PathParams(verb): PathParams<AuditVerb>,
    FormData(form, raw_form): FormData<EditForm>,
) -> Response {
    execute_form(&context, &form, &raw_form, |params| {
        let ticket = raw_form.get("ticket").unwrap_or_default();
        build_audit_command(context.directory(), verb, ticket, params.to)
    })
    .await
}
