//! Requests about users, tokens and visitors.

use anyhow::Result;
use hamcod_core::{Actor, CategoryPath, Command, Email, UserInfo};
use hamcod_directory::RoleName;
use hamcod_store::TokenPurpose;
use serde::{Deserialize, Serialize};

use super::Request;
use crate::control::session::ControlSession;

/// The response is a sign-in link.
#[derive(Serialize, Deserialize)]
pub struct AddUser {
    pub email: Email,
    pub role: RoleName,
    pub branch: CategoryPath,
}

impl Request for AddUser {
    type Response = String;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        let role = self.role.into_role(session.find_category(&self.branch)?)?;
        Ok(session.directory().auth.invite_user(&Actor::Owner, self.email, role).await?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct RemoveUser(pub Email);

impl Request for RemoveUser {
    type Response = ();

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        session.execute_command(Command::RemoveUser(self.0)).await?;
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
pub struct ListUsers;

impl Request for ListUsers {
    type Response = Vec<UserInfo>;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        Ok(session.directory().auth.list_user_infos(&Actor::Owner).await?)
    }
}

/// The response is the token's secret.
#[derive(Serialize, Deserialize)]
pub struct CreateToken(pub Email);

impl Request for CreateToken {
    type Response = String;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        let user = session.directory().queries.find_user(&self.0).await?;
        Ok(session.directory().auth.issue_token(TokenPurpose::Api(user.id)).await?)
    }
}

/// By its id.
#[derive(Serialize, Deserialize)]
pub struct RevokeToken(pub String);

impl Request for RevokeToken {
    type Response = ();

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        Ok(session.directory().auth.revoke_token_by_id(&Actor::Owner, &self.0).await?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct EraseVisitor(pub Email);

impl Request for EraseVisitor {
    type Response = ();

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        session.execute_command(Command::EraseVisitor(self.0)).await?;
        Ok(())
    }
}
