//! Authenticates each request, finds its client address, and stores both in a `RequestContext`.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::HeaderMap;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use hamcod_core::Actor;
use hamcod_directory::settings::Network;
use hamcod_directory::{Directory, Error, Result};
use hamcod_store::TokenPurpose;

use super::error_pages::render_error;
use crate::error::HttpError;
use crate::extract::cookies::CookieKind;
use crate::extract::request_context::RequestContext;
use crate::request::{get_bearer_token, is_api_request};
use crate::state::AppState;

pub async fn authenticate(
    State(state): State<Arc<AppState>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Response {
    let client = get_client_address(
        peer.ip(),
        request.headers(),
        &state.services.directory.settings().trusted_proxies,
    );
    let mut context = RequestContext::new(state, client, request.headers());
    let headers = request.headers();
    let authentication = async {
        let actor = resolve_actor(context.directory(), headers).await?;
        // Read-your-writes: apply changes that the caller may have made through another server.
        if actor != Actor::Visitor {
            context.directory().replication.synchronize().await?;
        }
        Ok::<_, Error>(actor)
    };
    match authentication.await {
        Ok(actor) => context.actor = actor,
        Err(error) => {
            return render_error(
                &context,
                is_api_request(request.uri(), request.extensions()),
                HttpError(error).into_response(),
            )
            .await;
        }
    }
    request.extensions_mut().insert(context);
    next.run(request).await
}

async fn resolve_actor(directory: &Directory, headers: &HeaderMap) -> Result<Actor> {
    if let Some(token) = get_bearer_token(headers) {
        let user = directory
            .auth
            .authenticate(token, |purpose| matches!(purpose, TokenPurpose::Api(_)))
            .await?;
        return user.ok_or(Error::Unauthenticated("that API token is unknown, revoked or expired"));
    }
    for kind in [CookieKind::Session, CookieKind::Visitor] {
        if let Some(secret) = kind.get_secret(headers)
            && let Some(actor) =
                directory.auth.authenticate(&secret, |purpose| kind.accepts(purpose)).await?
        {
            return Ok(actor);
        }
    }
    Ok(Actor::Visitor)
}

/// Reads `X-Forwarded-For` from right to left, accepting an entry only if a trusted proxy added it.
fn get_client_address(peer: IpAddr, headers: &HeaderMap, proxies: &[Network]) -> IpAddr {
    let lines = headers
        .get_all("x-forwarded-for")
        .iter()
        .rev()
        .map(|line| line.to_str().unwrap_or_default());
    let mut forwarded_addresses = lines
        .flat_map(|line| line.rsplit(','))
        .map_while(|entry| entry.trim().parse::<IpAddr>().ok());
    let mut client = peer.to_canonical();
    while proxies.iter().any(|proxy| proxy.contains(client))
        && let Some(forwarded) = forwarded_addresses.next()
    {
        client = forwarded.to_canonical();
    }
    client
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uses_forwarded_address_only_from_trusted_proxy() {
        let mut headers = HeaderMap::new();
        headers.insert("x-forwarded-for", "192.0.2.1, 192.0.2.2".parse().unwrap());
        let peer: IpAddr = "127.0.0.1".parse().unwrap();
        assert_eq!(get_client_address(peer, &headers, &[]), peer);
        assert_eq!(
            get_client_address(peer, &headers, &[Network::Address(peer)]).to_string(),
            "192.0.2.2"
        );
    }
}
