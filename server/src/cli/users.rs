//! `hamcod user`, `token` and `forget`

use anyhow::Result;
use hamcod_core::{Email, UserInfo};
use hamcod_directory::DataDirectory;
use serde_json::json;

use super::arguments::{TokenCommand, UserCommand};
use super::connection::{require_existing, send_request};
use super::output::Output;
use crate::control::requests::users::{
    AddUser, CreateToken, EraseVisitor, ListUsers, RemoveUser, RevokeToken,
};

pub async fn run_user_command(
    data_directory: &DataDirectory,
    command: UserCommand,
    output: Output,
) -> Result<()> {
    match command {
        UserCommand::Add { email, role, branch } => {
            let request = AddUser { email, role: role.into(), branch: branch.unwrap_or_default() };
            print_secret(send_request(data_directory, request).await?, "link", output)
        }
        UserCommand::List => {
            let users = send_request(require_existing(data_directory)?, ListUsers).await?;
            let lines = users.iter().map(describe_user).collect::<Vec<_>>().join("\n");
            output.print(
                if users.is_empty() { "There are no users." } else { &lines },
                &json!({ "items": users }),
            )
        }
        UserCommand::Remove { email } => {
            send_request(require_existing(data_directory)?, RemoveUser(email.clone())).await?;
            output.print(&format!("Removed {email}."), &json!({ "removed": email }))
        }
    }
}

pub async fn run_token_command(
    data_directory: &DataDirectory,
    command: TokenCommand,
    output: Output,
) -> Result<()> {
    match command {
        TokenCommand::Create { email } => print_secret(
            send_request(require_existing(data_directory)?, CreateToken(email)).await?,
            "token",
            output,
        ),
        TokenCommand::Revoke { id } => {
            send_request(require_existing(data_directory)?, RevokeToken(id.clone())).await?;
            output.print(&format!("Revoked {id}."), &json!({ "revoked": id }))
        }
    }
}

pub async fn erase_visitor(
    data_directory: &DataDirectory,
    email: Email,
    output: Output,
) -> Result<()> {
    send_request(require_existing(data_directory)?, EraseVisitor(email.clone())).await?;
    output.print(&format!("Erased {email}."), &json!({ "erased": email }))
}

fn describe_user(user: &UserInfo) -> String {
    let token_lines = user.tokens.iter().map(|token| {
        format!("\n  {}  {}, made {}", token.id, token.kind, token.created_at.date_naive())
    });
    format!("{}: {}{}", user.email, user.describe_role(), token_lines.collect::<String>())
}

fn print_secret(secret: String, name: &str, output: Output) -> Result<()> {
    output.print(&secret, &json!({ name: secret }))
}
