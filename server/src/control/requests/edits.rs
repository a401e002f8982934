//! Requests that change listings and categories.

use anyhow::Result;
use hamcod_core::{Actor, CategoryEdit, CategoryPath, Command, VisibilityEdit};
use hamcod_directory::{Error, VisibilityPreview, VisibilityReport};
use serde::{Deserialize, Serialize};

use super::Request;
use crate::control::session::ControlSession;

#[derive(Serialize, Deserialize)]
pub struct PreviewVisibility {
    pub branch: CategoryPath,
    pub edit: VisibilityEdit,
}

impl Request for PreviewVisibility {
    type Response = VisibilityPreview;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        let branch = session.find_category(&self.branch)?;
        Ok(session
            .directory()
            .commands
            .preview_visibility(&Actor::Owner, branch, self.edit)
            .await?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct SetVisibility {
    pub branch: CategoryPath,
    pub edit: VisibilityEdit,
}

impl Request for SetVisibility {
    type Response = VisibilityReport;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        let branch = session.find_category(&self.branch)?;
        let report =
            session.directory().commands.set_visibility(&Actor::Owner, branch, self.edit).await?;
        session.wait_until_synchronized().await?;
        Ok(report)
    }
}

/// The response is the number and the summary of the undo.
#[derive(Serialize, Deserialize)]
pub struct UndoChange(pub u64);

impl Request for UndoChange {
    type Response = (u64, String);

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        let change = session.execute_command(Command::Undo(self.0)).await?.change;
        let entry = session.directory().change_log.get_history_entry(&Actor::Owner, change).await?;
        session.wait_until_synchronized().await?;
        Ok((change, entry.map(|entry| entry.summary).unwrap_or_default()))
    }
}

#[derive(Serialize, Deserialize)]
pub struct SetPrecision {
    pub branch: CategoryPath,
    pub precision: Option<f32>,
}

impl Request for SetPrecision {
    type Response = ();

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        let branch = session.find_category(&self.branch)?;
        let edit = CategoryEdit::SetPrecision(self.precision);
        match session.execute_command(Command::EditCategory(branch, edit)).await {
            Ok(_) | Err(Error::Unchanged) => session.wait_until_synchronized().await.map(drop),
            Err(error) => Err(error.into()),
        }
    }
}
