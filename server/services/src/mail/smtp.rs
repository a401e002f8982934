//! Delivers one message over SMTP. It drives the dialogue itself, because the meaning of a failure
//! depends on the stage at which it occurs.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{AsyncSmtpConnection, TlsParameters};
use lettre::transport::smtp::commands::{Data, Mail, Rcpt};
use lettre::transport::smtp::extension::{ClientId, Extension, MailBodyParameter, MailParameter};
use lettre::transport::smtp::response::Severity;
use lettre::transport::smtp::{self, SMTP_PORT, SUBMISSION_PORT, SUBMISSIONS_PORT};
use lettre::{Address, Message};
use percent_encoding::percent_decode_str;
use tokio::time::timeout;
use url::{Host, Url};

/// For everything up to the server's answer to `DATA`.
const ENVELOPE_TIMEOUT: Duration = Duration::from_secs(60);
/// For the message and its acknowledgement (RFC 5321, section 4.5.3.2.6).
const MESSAGE_TIMEOUT: Duration = Duration::from_secs(600);
const QUIT_TIMEOUT: Duration = Duration::from_secs(2);
pub(super) const MAX_DELIVERY_TIME: Duration =
    ENVELOPE_TIMEOUT.saturating_add(MESSAGE_TIMEOUT).saturating_add(QUIT_TIMEOUT);

/// The context of an error that concerns this message or its recipient, which a retry will not fix.
#[derive(Debug, thiserror::Error)]
#[error("the mail server rejects this recipient or message")]
pub(super) struct PermanentRejection;

pub(super) struct SmtpClient {
    host: String,
    port: u16,
    security: Security,
    credentials: Option<Credentials>,
    hello_name: ClientId,
}

enum Security {
    None,
    Tls(TlsParameters),
    StartTls { parameters: TlsParameters, is_required: bool },
}

#[derive(Clone, Copy, Debug)]
enum Stage {
    Recipient,
    Message,
}

impl SmtpClient {
    /// The name in `EHLO` is the path of `url` if it has one, and otherwise `public_host`.
    pub fn from_url(url: &str, public_host: Option<Host>) -> Result<Self> {
        let url = Url::parse(url)?;
        ensure!(url.fragment().is_none(), "write a # in a password as %23");
        let host = Host::parse(url.host_str().context("it has no host")?)?.to_string();
        let host = host.trim_matches(['[', ']']).to_owned();
        let get_parameters = || TlsParameters::new(host.clone());
        let (security, default_port) = match (url.scheme(), url.query()) {
            ("smtp", None) => (Security::None, SMTP_PORT),
            ("smtp", Some(query @ ("tls=required" | "tls=opportunistic"))) => {
                let is_required = query == "tls=required";
                (Security::StartTls { parameters: get_parameters()?, is_required }, SUBMISSION_PORT)
            }
            ("smtps", _) => (Security::Tls(get_parameters()?), SUBMISSIONS_PORT),
            _ => bail!("its scheme or query is unknown"),
        };
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let credentials = url
            .password()
            .map(|password| Credentials::new(decode(url.username()), decode(password)));
        let hello_name = match (url.path().trim_matches('/'), public_host) {
            ("", Some(Host::Domain(name))) => ClientId::Domain(name),
            ("", Some(Host::Ipv4(address))) => ClientId::Ipv4(address),
            ("", Some(Host::Ipv6(address))) => ClientId::Ipv6(address),
            ("", None) => ClientId::default(),
            (name, _) => ClientId::Domain(name.into()),
        };
        Ok(Self {
            host,
            port: url.port().unwrap_or(default_port),
            security,
            credentials,
            hello_name,
        })
    }

    /// A message that is sent but never acknowledged counts as delivered, since a retry could
    /// deliver it again.
    pub async fn send_message(
        &self,
        from: &Address,
        to: &Address,
        message: &Message,
    ) -> Result<()> {
        let bytes = message.formatted();
        let mut connection =
            timeout(ENVELOPE_TIMEOUT, self.send_envelope(from, to, &bytes)).await.with_context(
                || format!("the mail server did not answer within {ENVELOPE_TIMEOUT:?}"),
            )??;
        match timeout(MESSAGE_TIMEOUT, connection.message(&bytes)).await {
            Ok(result) => drop(result.map_err(|error| Stage::Message.convert_error(error))?),
            Err(_) => tracing::warn!(
                "the mail server did not acknowledge a mail within {MESSAGE_TIMEOUT:?}; it is not sent again"
            ),
        }
        let _ = timeout(QUIT_TIMEOUT, connection.quit()).await;
        Ok(())
    }

    async fn send_envelope(
        &self,
        from: &Address,
        to: &Address,
        message: &[u8],
    ) -> Result<AsyncSmtpConnection> {
        let mut connection = self.connect().await?;
        let supports = |extension| connection.server_info().supports_feature(extension);
        let mut parameters = Vec::new();
        if !from.user().is_ascii() || !to.user().is_ascii() {
            if !supports(Extension::SmtpUtfEight) {
                return Err(anyhow::anyhow!("it lacks SMTPUTF8").context(PermanentRejection));
            }
            parameters.push(MailParameter::SmtpUtfEight);
        }
        if !message.is_ascii() && supports(Extension::EightBitMime) {
            parameters.push(MailParameter::Body(MailBodyParameter::EightBitMime));
        }
        connection
            .command(Mail::new(Some(from.clone()), parameters))
            .await
            .context("the sender was refused")?;
        let recipient = connection.command(Rcpt::new(to.clone(), Vec::new())).await;
        recipient.map_err(|error| Stage::Recipient.convert_error(error))?;
        let response =
            connection.command(Data).await.map_err(|error| Stage::Message.convert_error(error))?;
        let code = response.code();
        ensure!(code.severity == Severity::PositiveIntermediate, "the answer to DATA was {code}");
        Ok(connection)
    }

    async fn connect(&self) -> Result<AsyncSmtpConnection, smtp::Error> {
        let tls = if let Security::Tls(parameters) = &self.security {
            Some(parameters.clone())
        } else {
            None
        };
        let address = (self.host.as_str(), self.port);
        let mut connection =
            AsyncSmtpConnection::connect_tokio1(address, None, &self.hello_name, tls, None).await?;
        if let Security::StartTls { parameters, is_required } = &self.security
            && (*is_required || connection.can_starttls())
        {
            connection.starttls(parameters.clone(), &self.hello_name).await?;
        }
        if let Some(credentials) = &self.credentials {
            connection.auth(DEFAULT_MECHANISMS, credentials).await?;
        }
        Ok(connection)
    }
}

impl Stage {
    fn convert_error(self, error: smtp::Error) -> anyhow::Error {
        let text = std::error::Error::source(&error).map(ToString::to_string).unwrap_or_default();
        let is_permanent = error.status().is_some_and(|code| self.is_permanent(code.into(), &text));
        let error = anyhow::Error::from(error);
        if is_permanent { error.context(PermanentRejection) } else { error }
    }

    /// A reply about the sender, a policy or a quota is not permanent, since the owner or time can
    /// fix it. Servers give such replies at every stage, with an enhanced status code (RFC 3463).
    fn is_permanent(self, code: u16, text: &str) -> bool {
        let enhanced_code = text
            .split_whitespace()
            .next()
            .and_then(|word| word.strip_prefix("5.")?.split_once('.'));
        match (self, enhanced_code) {
            _ if code < 500 => false,
            // The sender's address.
            (_, Some(("1", "7" | "8"))) => false,
            // The recipient's address, a disabled mailbox, a message that is too large, its content.
            (_, Some(("1" | "6", _) | ("2", "1" | "3") | ("3", "4"))) => true,
            // Exchange's code for an unknown recipient.
            (Self::Recipient, Some(("4", "1"))) => true,
            (Self::Recipient, Some(("5", _))) => matches!(code, 501 | 553),
            (Self::Recipient, None | Some(("0", _))) => matches!(code, 501 | 550 | 551 | 553),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_reply_about_the_recipient_or_the_message_is_permanent() {
        for (stage, code, text, expected) in [
            (Stage::Recipient, 550, "5.1.1 No such user", true),
            (Stage::Recipient, 550, "No such user", true),
            (Stage::Recipient, 501, "5.1.3 Bad recipient address syntax", true),
            (Stage::Recipient, 501, "5.5.4 Invalid address", true),
            (Stage::Recipient, 501, "Syntax error", true),
            (Stage::Recipient, 450, "4.2.0 Greylisted", false),
            (Stage::Recipient, 550, "5.4.5 Daily sending quota exceeded", false),
            (Stage::Recipient, 550, "5.1.8 Sender address rejected", false),
            (Stage::Recipient, 554, "5.7.1 Relay access denied", false),
            (Stage::Recipient, 504, "5.5.2 Helo command rejected", false),
            (Stage::Message, 550, "5.4.5 Daily sending quota exceeded", false),
            (Stage::Message, 550, "Quota exceeded", false),
            (Stage::Message, 552, "5.3.4 Message too big", true),
        ] {
            assert_eq!(stage.is_permanent(code, text), expected, "{stage:?} {code} {text}");
        }
    }
}
