//! Builds the command for an answer to the audit.

use hamcod_core::{AuditDecision, CategoryId, Command};
use hamcod_directory::{Directory, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AuditVerb {
    Right,
    Wrong,
    Move,
    OffTopic,
    Skip,
}

pub fn build_audit_command(
    directory: &Directory,
    verb: AuditVerb,
    ticket: &str,
    to: Option<CategoryId>,
) -> Result<Command> {
    let decision = match (verb, to) {
        (AuditVerb::Move, Some(to)) => AuditDecision::Move(to),
        (AuditVerb::Move, None) => {
            return Err(Error::Invalid("choose the category to move the page to".into()));
        }
        (_, Some(_)) => return Err(Error::Invalid("only `move` takes `to`".into())),
        (AuditVerb::Right, None) => AuditDecision::Confirm,
        (AuditVerb::Wrong, None) => AuditDecision::Reject,
        (AuditVerb::OffTopic, None) => AuditDecision::MarkOffTopic,
        (AuditVerb::Skip, None) => AuditDecision::Skip,
    };
    Ok(Command::Audit(directory.audit.parse_ticket(ticket)?, decision))
}
