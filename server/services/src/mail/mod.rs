//! Sends email over SMTP, or writes it to a directory.

pub mod queue;
mod smtp;
mod templates;

use anyhow::{Context, Result};
use hamcod_core::Email;
use hamcod_directory::Directory;
use hamcod_directory::settings::Settings;
use hamcod_store::EmailKind;
use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::message::{Mailbox, Message};
use lettre::{Address, AsyncFileTransport, AsyncTransport, Tokio1Executor};
use url::Host;

use self::smtp::{PermanentRejection, SmtpClient};
use self::templates::RenderedEmail;

pub struct Mailer {
    from: Mailbox,
    /// The public host, or else the sender's domain.
    message_id_host: String,
    transport: Transport,
}

enum Transport {
    Smtp(Box<SmtpClient>),
    /// For local testing. Each link is also printed.
    File(AsyncFileTransport<Tokio1Executor>),
}

impl Mailer {
    /// `None` if no mail transport is configured.
    pub fn new(settings: &Settings) -> Result<Option<Self>> {
        let public_host = settings.public_url.as_ref().and_then(|url| Some(url.host()?.to_owned()));
        let (transport, from) = match (&settings.smtp_url, &settings.mail_directory) {
            (Some(url), _) => {
                // The URL may hold a password, so the message does not repeat it.
                let smtp = SmtpClient::from_url(url, public_host.clone())
                    .context("smtp_url must be like smtps://user:password@host or smtp://host:587?tls=required")?;
                let from = settings
                    .mail_from
                    .as_deref()
                    .context("smtp_url is set, so mail_from must be set too")?;
                (Transport::Smtp(Box::new(smtp)), from)
            }
            (None, Some(path)) => {
                std::fs::create_dir_all(path)
                    .with_context(|| format!("cannot create {}", path.display()))?;
                let from = settings.mail_from.as_deref().unwrap_or("directory@localhost");
                (Transport::File(AsyncFileTransport::new(path)), from)
            }
            (None, None) => return Ok(None),
        };
        let mut from: Mailbox =
            from.parse().with_context(|| format!("mail_from “{from}” is not an email address"))?;
        from.name.get_or_insert_with(|| hamcod_core::normalize_whitespace(&settings.name));
        from.email = encode_domain(&from.email)?;
        let message_id_host = match public_host {
            Some(Host::Domain(name)) => name,
            _ => from.email.domain().to_owned(),
        };
        Ok(Some(Self { from, message_id_host, transport }))
    }

    /// Renders the email at delivery time, so that its token is fresh however long it was queued.
    pub async fn deliver(&self, directory: &Directory, kind: &EmailKind) -> Result<()> {
        let Some(email) = templates::render_email(directory, kind).await? else {
            return Ok(());
        };
        let decision = email.decision;
        self.send(email).await?;
        if let Some((suggestion, change)) = decision {
            directory.suggestions.record_outcome_mail(suggestion, change).await?;
        }
        Ok(())
    }

    /// Sends a test email to `to`, or else to the sender. Returns the recipient.
    pub async fn send_test(&self, settings: &Settings, to: Option<Email>) -> Result<Email> {
        let to = to.map_or_else(|| self.from.email.to_string().parse(), Ok)?;
        self.send(templates::render_test_email(settings, to.clone())).await.map(|()| to)
    }

    async fn send(
        &self,
        RenderedEmail { to, subject, body, link, .. }: RenderedEmail,
    ) -> Result<()> {
        // Suppresses automatic replies (RFC 3834).
        let auto_submitted = HeaderValue::new(
            HeaderName::new_from_ascii_str("Auto-Submitted"),
            "auto-generated".into(),
        );
        let recipient = encode_domain(&to.as_str().parse()?).context(PermanentRejection)?;
        let message = Message::builder()
            .from(self.from.clone())
            .to(Mailbox::new(None, recipient.clone()))
            .subject(hamcod_core::normalize_whitespace(&subject))
            .message_id(Some(format!("<{:032x}@{}>", fastrand::u128(..), self.message_id_host)))
            .raw_header(auto_submitted)
            .header(ContentType::TEXT_PLAIN)
            .body(body)?;
        match &self.transport {
            Transport::Smtp(smtp) => {
                smtp.send_message(&self.from.email, &recipient, &message).await?
            }
            Transport::File(transport) => {
                transport.send(message).await?;
                println!("Mail to {to}, “{subject}”: {link}");
            }
        }
        Ok(())
    }
}

/// Converts an internationalized domain to Punycode, which every mail server accepts.
fn encode_domain(address: &Address) -> Result<Address> {
    if address.domain().is_ascii() {
        return Ok(address.clone());
    }
    Ok(Address::new(address.user(), Host::parse(address.domain())?.to_string())?)
}

/// Whether `error` is a permanent rejection, as opposed to a transient failure.
pub fn is_permanent_rejection(error: &anyhow::Error) -> bool {
    error.is::<PermanentRejection>() || error.is::<lettre::address::AddressError>()
}
