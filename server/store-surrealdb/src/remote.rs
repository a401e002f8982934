//! The store on a SurrealDB server, which other processes may share.

use std::time::Duration;

use hamcod_store::{DatabaseUrl, Error};
use surrealdb::Surreal;
use surrealdb::engine::remote::ws::{Client, Ws, Wss};
use surrealdb::opt::auth::{Database, Root};
use surrealdb::opt::{Config, WebsocketConfig};

use crate::client::retry_on_conflict;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

pub(crate) async fn connect_to_server(url: &DatabaseUrl) -> Result<Surreal<Client>, Error> {
    let open_error = |reason: String| Error::Open { location: url.to_string(), reason };
    let result = tokio::time::timeout(CONNECT_TIMEOUT, sign_in(url)).await;
    result
        .map_err(|_| open_error("it does not answer".into()))?
        .map_err(|error| open_error(error.to_string()))
}

async fn sign_in(url: &DatabaseUrl) -> surrealdb::Result<Surreal<Client>> {
    let config = Config::new().websocket(WebsocketConfig::new().max_message_size(None))?;
    let client = if url.uses_tls() {
        Surreal::new::<Wss>((url.host(), config)).await?
    } else {
        Surreal::new::<Ws>((url.host(), config)).await?
    };
    let [namespace, database] = url.get_namespace_and_database();
    let (username, password) = (url.username(), url.password());
    // The URL does not say whether the user is a root user or a database user.
    let root = Root { username: username.clone(), password: password.clone() };
    if !username.is_empty() && client.signin(root).await.is_err() {
        let namespace = namespace.clone();
        let database = database.clone();
        client.signin(Database { namespace, database, username, password }).await?;
    }
    // Servers that start concurrently conflict when each creates the database.
    retry_on_conflict(|| async { client.use_ns(&namespace).use_db(&database).await }).await?;
    Ok(client)
}
